from __future__ import annotations

from typing import TypedDict

from protocolkit.estimation.binary_spec import select_proportion_method
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import AnalysisSpec, Estimand


class Options(TypedDict):
    """A proportion has no options."""


class Details(TypedDict):
    """A proportion has no details."""


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    variable = resolver.resolve_variable("variable", "binary")
    method = resolver.resolve_method("wilson", "exact", "wald")
    estimand = Estimand(
        label=f"proportion with {variable.event}",
        scale="proportion",
        method=select_proportion_method(resolver, method),
        main=True,
        assumed=resolver.assume.get("proportion"),
    )
    return AnalysisSpec(
        title=f"Proportion with {variable.event}",
        method=method,
        estimands={"proportion": estimand},
        needs=(variable.name,),
        outcomes=(variable.name,),
        has_extreme_cases=True,
    )
