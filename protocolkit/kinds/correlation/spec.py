from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from protocolkit.estimation.method import Method, index_methods
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import NUMERIC, AnalysisSpec, Estimand

if TYPE_CHECKING:
    from protocolkit.estimation.assumption_checks import AssumptionCheck

METHODS = index_methods(
    Method("pearson", link="atanh"),
    Method("spearman", link="atanh"),
    Method("pearson-bootstrap", link="atanh", resampling="clustered"),
    Method("spearman-bootstrap", link="atanh", resampling="clustered"),
)


class Options(TypedDict):
    """A correlation has no options."""


class Details(TypedDict, total=False):
    checks: list[AssumptionCheck]


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    remedy = "Use `compare-groups` to relate an outcome to categories."
    first, second = resolver.resolve_variables("variables", *NUMERIC, "ordinal", remedy=remedy)
    if is_ordinal := "ordinal" in (first.type, second.type):
        method = resolver.resolve_method("spearman", situation="to an ordinal variable, whose levels have no distances")
    else:
        method = resolver.resolve_method("pearson", "spearman")
    is_clustered = resolver.shares_participants()
    estimand = Estimand(
        label=f"{method.title()} correlation of {first.label} with {second.label}",
        scale="index",
        method=f"{method}-bootstrap" if is_clustered else method,
        test=None if is_clustered else "correlation-t",
        null=0,
        main=True,
        assumed=resolver.assume.get("correlation"),
    )
    rationale_notes = () if "method" in resolver.entry else ("why-spearman" if is_ordinal else "why-pearson",)
    return AnalysisSpec(
        title=f"Correlation of {first.label} with {second.label}",
        method=method,
        estimands={"correlation": estimand},
        needs=(first.name, second.name),
        outcomes=(first.name, second.name),
        notes=(*rationale_notes, *(("check-linearity",) if method == "pearson" else ())),
    )
