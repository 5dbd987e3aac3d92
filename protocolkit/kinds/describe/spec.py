from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NotRequired, TypedDict

from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import CATEGORICAL, NUMERIC, Analysis, AnalysisSpec, Estimand, Scale, Variable

SUMMARIES = {
    "mean": "mean",
    "sd": "standard deviation",
    "median": "median",
    "q1": "first quartile",
    "q3": "third quartile",
    "min": "minimum",
    "max": "maximum",
}
_TITLES_BY_ROLE = {"safety": "Safety outcomes", "primary": "Primary outcomes"}
_SUBGROUP_SUMMARY_PREFIXES = ("mean.", "sd.", "median.", "proportion.")


class Options(TypedDict):
    variables: Sequence[str]
    by: str | None


class TableColumn(TypedDict):
    group: str | None  # None for the overall column
    rows: int
    participants: int
    withheld: NotRequired[bool]


class Details(TypedDict):
    columns: list[TableColumn]


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    remedy = "Derive a number from it, such as the days between two dates."
    variables = resolver.resolve_variables("variables", *CATEGORICAL, *NUMERIC, remedy=remedy)
    by = resolver.resolve_variable("by", *CATEGORICAL) if "by" in resolver.entry else None
    estimands: dict[str, Estimand] = {}
    for group in (None, *(by.labels if by else ())):
        for variable in variables:
            for name, label, scale in list_summaries(variable):
                if (key := name if group is None else f"{name}.{group}") in estimands:
                    message = f"Two summaries would both be named `{key}`."
                    resolver.refuse("schema", "variables", message, "Give one of the levels another label.")
                estimands[key] = Estimand(
                    label=label if group is None else f"{label} ({group})",
                    scale=scale,
                    method="summary",
                    gives="value",
                    main="subgroups" in resolver.entry and name.startswith(_SUBGROUP_SUMMARY_PREFIXES),
                    unit=variable.unit if scale == "number" else None,
                )
    return AnalysisSpec(
        title=_TITLES_BY_ROLE.get(resolver.entry.get("role", ""), "Characteristics of the study sample"),
        method="summary",
        estimands=estimands,
        needs=(),
        options={"variables": [variable.name for variable in variables], "by": by.name if by else None},
    )


def list_summaries(variable: Variable) -> Iterator[tuple[str, str, Scale]]:
    """Yield the name, label and scale of each summary of `variable`."""
    if variable.type in NUMERIC:
        for name, noun in SUMMARIES.items():
            yield f"{name}.{variable.name}", f"{noun} of {variable.label}", "number"
    elif variable.type == "binary":
        yield f"proportion.{variable.name}", f"proportion with {variable.event}", "proportion"
    else:
        for level in variable.labels:
            yield f"proportion.{variable.name}.{level}", f"proportion with {variable.label}: {level}", "proportion"
    yield f"missing.{variable.name}", f"number of missing values of {variable.label}", "count"
    yield f"indeterminate.{variable.name}", f"number of indeterminate values of {variable.label}", "count"


def is_baseline(analysis: Analysis) -> bool:
    """Return whether `analysis` describes the sample. A description with a role of its own describes outcomes."""
    return analysis.kind == "describe" and analysis.role == "secondary"
