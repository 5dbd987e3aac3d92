from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from protocolkit.estimation.numeric_spec import select_single_mean_method
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import NUMERIC, AnalysisSpec, Estimand

if TYPE_CHECKING:
    from protocolkit.estimation.assumption_checks import AssumptionCheck


class Options(TypedDict):
    sd: float | None  # the known SD of `method: z`


class Details(TypedDict):
    summary: dict[str, float]
    checks: list[AssumptionCheck]


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    remedy = "Use `describe` for its levels, or `proportion` for a binary variable."
    variable = resolver.resolve_variable("variable", *NUMERIC, remedy=remedy)
    method = resolver.resolve_method("t", "z")
    if method == "z":
        resolver.require_keys("sd")
        resolver.refuse_clusters("The method `z`", "Remove `method` and `sd`: the default allows for clusters.")
    else:
        resolver.forbid_keys("sd", because="without `method: z`, as the t interval takes its SD from the data")
    mean = Estimand(
        label=f"mean {variable.label}",
        scale="number",
        unit=variable.unit,
        method="z" if method == "z" else select_single_mean_method(resolver),
        main=True,
        assumed=resolver.assume.get("mean"),
    )
    median = Estimand(
        label=f"median {variable.label}",
        scale="number",
        unit=variable.unit,
        method="median-clustered" if resolver.shares_participants() else "median",
        assumed=resolver.assume.get("mean"),
    )
    return AnalysisSpec(
        title=f"Mean {variable.label}",
        method=method,
        estimands={"mean": mean, "median": median},
        needs=(variable.name,),
        outcomes=(variable.name,),
        notes=("check-normality",),
        options={"sd": resolver.entry.get("sd")},
    )
