from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, TypedDict

from protocolkit.estimation.group_names import format_group_name
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import CATEGORICAL, NUMERIC, AnalysisSpec, Estimand

if TYPE_CHECKING:
    from protocolkit.estimation.assumption_checks import AssumptionCheck

CONFIDENCE = 0.90
MIN_SAMPLE_SIZE = 120  # CLSI EP28: the smallest sample whose ranks give both usual limits a 90% interval


class Options(TypedDict):
    percentiles: Sequence[float]  # in percent, ascending


class Details(TypedDict):
    sizes: dict[str, int]  # by group; the key is "" without groups
    checks: list[AssumptionCheck]


def format_percentile_name(percent: float, group: str | None) -> str:
    return f"percentile.{percent:.12g}" + ("" if group is None else f".{group}")


def format_ordinal(percent: float) -> str:
    text = f"{percent:.12g}"
    is_regular = "." in text or text[-2:-1] == "1"
    return text + ("th" if is_regular else {"1": "st", "2": "nd", "3": "rd"}.get(text[-1], "th"))


def build_assumed_normal(assume: Mapping[str, Any], method: str) -> NormalDist:
    """Return the assumed distribution of the values, or of their logarithms if `method` is `log-normal`."""
    if method != "log-normal":
        return NormalDist(assume["mean"], assume["sd"])
    variance = math.log1p((assume["sd"] / assume["mean"]) ** 2)
    return NormalDist(math.log(assume["mean"]) - variance / 2, math.sqrt(variance))


def compute_assumed_limit(assume: Mapping[str, Any], method: str, percent: float) -> float:
    limit = build_assumed_normal(assume, method).inv_cdf(percent / 100)
    return math.exp(limit) if method == "log-normal" else limit


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    variable = resolver.resolve_variable("variable", *NUMERIC)
    method = resolver.resolve_method("nonparametric", "normal", "log-normal")
    by = None
    if "by" in resolver.entry:
        by = resolver.resolve_variable("by", *CATEGORICAL, remedy="Make bands of it with `from` and `cuts`.")
    percents = sorted(resolver.entry.get("percentiles", [2.5, 97.5]))
    if 0.5 < percents[-1] < 1:
        remedy = f"Write {100 * percents[-1]:.10g} for the {format_ordinal(100 * percents[-1])} percentile."
        resolver.refuse("schema", "percentiles", "`percentiles` are in percent, but these look like fractions.", remedy)
    if method == "log-normal" and resolver.assume.get("mean", 1) <= 0:
        message = "A log-normal measurement has a mean above zero."
        resolver.refuse("impossible-assumption", ("assume", "mean"), message, "Give the mean of the values themselves.")
    headings: dict[str | None, str | None] = (
        {group: format_group_name(by, group) for group in by.labels} if by else {None: None}
    )
    estimands = {
        format_percentile_name(percent, group): Estimand(
            label=f"{format_ordinal(percent)} percentile of {variable.label}" + (f" ({heading})" if heading else ""),
            scale="number",
            method=f"{method}-limits",
            unit=variable.unit,
            main=True,
            confidence=CONFIDENCE,
            assumed=compute_assumed_limit(resolver.assume, method, percent) if resolver.assume else None,
            row=f"{format_ordinal(percent)} percentile",
            column=heading,
        )
        for group, heading in headings.items()
        for percent in percents
    }
    cluster_note = f"{'nonparametric' if method == 'nonparametric' else 'normal'}-limits-clustered"
    return AnalysisSpec(
        title=f"Reference limits of {variable.label}",
        method=method,
        estimands=estimands,
        needs=tuple(resolver.used),
        outcomes=(variable.name,),
        by=by.name if by else None,
        groups=tuple(by.labels) if by else (),
        notes=(*([cluster_note] if resolver.shares_participants() else []), "outliers-kept"),
        options={"percentiles": percents},
    )
