"""What a contrast compares, in words that can say which side was higher."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from protocolkit.estimation.comparison_spec import iterate_pairs
from protocolkit.estimation.group_names import format_group_name
from protocolkit.presentation.analysis_context import AnalysisContext


@dataclass(frozen=True)
class Contrast:
    """An estimate above its null value means that `subject` is higher for `first` than for `second`."""

    subject: str  # "the mean pain score"
    preposition: str
    first: str  # "the video group"
    second: str
    verb: str = "was"
    qualifier: str = ""

    def describe_side(self, side: str) -> str:
        """Return "the mean pain score was higher in the video group than in the leaflet group"."""
        sides = f"{self.preposition} {self.first} than {self.preposition} {self.second}"
        return f"{self.subject} {self.verb} {side} {sides}{self.qualifier}"

    def describe_difference(self) -> str:
        return f"a difference in {self.subject} between {self.first} and {self.second}{self.qualifier}"


def find_contrast(
    context: AnalysisContext, name: str, hook: Callable[[AnalysisContext, str], Contrast | None] | None
) -> Contrast | None:
    """Return the contrast of the estimate `name` from the presenter's `hook`, or None if it has no two sides."""
    estimand = context.analysis.estimands[name]
    contrast = hook(context, name) if hook and estimand.null is not None and estimand.gives == "interval" else None
    if contrast and _is_adjusted(context, name):  # the crude values can lie in the other order
        return replace(contrast, qualifier=" after adjustment")
    return contrast


def _is_adjusted(context: AnalysisContext, name: str) -> bool:
    options = context.analysis.options
    has_covariates = options.get("adjust") or options.get("strata") or len(options.get("predictors", ())) > 1
    return bool(has_covariates) and not name.startswith("unadjusted_")


def format_group(context: AnalysisContext, level: str) -> str:
    """Return the name of a level of the analysis's `by`: "video", or "diabetes positive"."""
    return format_group_name(context.plan.variables[str(context.analysis.by)], level)


def find_pair(name: str, keys: Sequence[str]) -> tuple[str, str] | None:
    """Return the two of `keys` that the estimate `name` compares."""
    name_suffix = name.removeprefix(name.partition(".")[0])
    return next(
        ((keys[first], keys[second]) for suffix, first, second in iterate_pairs(keys) if suffix == name_suffix), None
    )


def build_level_contrast(context: AnalysisContext, subject: str, levels: Sequence[str], verb: str = "was") -> Contrast:
    first, second = (f"the {format_group(context, level)} group" for level in levels)
    return Contrast(subject, "in", first, second, verb)
