"""The `variance` key of a linear model. It needs no numerical library."""

from __future__ import annotations

from protocolkit.plan.analysis_resolver import AnalysisResolver


def resolve_variance(resolver: AnalysisResolver, default: str) -> str:
    """Return `robust` or `classical`: the declared `variance`, else `default`. Clustered rows are always robust."""
    if resolver.entry.get("variance") == "classical":
        remedy = "Remove `variance`: the default allows for clusters."
        resolver.refuse_clusters("`variance: classical`", remedy, key="variance")
    return "robust" if resolver.shares_participants() else str(resolver.entry.get("variance", default))
