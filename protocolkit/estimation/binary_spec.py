"""Method selection for the kinds with a binary outcome. Like every `spec.py`, it needs no numerical library."""

from __future__ import annotations

from protocolkit.plan.analysis_resolver import REMOVE_METHOD_REMEDY, AnalysisResolver

_PROPORTION_METHODS = {"wilson": "wilson", "exact": "clopper-pearson", "wald": "wald-proportion"}


def select_proportion_method(resolver: AnalysisResolver, method: str = "wilson") -> str:
    """Return the method id of a proportion, from the protocol's value `method`."""
    if method != "wilson":
        resolver.refuse_clusters(f"The `{method}` interval", REMOVE_METHOD_REMEDY)
    return "wilson-clustered" if resolver.shares_participants() else _PROPORTION_METHODS[method]


def select_contrast_method(resolver: AnalysisResolver) -> str:
    """Return the id of the default interval for a difference or ratio of two unpaired proportions."""
    return "miettinen-nurminen-clustered" if resolver.shares_participants() else "miettinen-nurminen"


def resolve_discordance(first: float, second: float, assumed: float | None) -> float:
    """Return the `assumed` proportion of discordant pairs; by default, that of independent results."""
    return first * (1 - second) + second * (1 - first) if assumed is None else assumed


def compute_discordance_range(first: float, second: float) -> tuple[float, float]:
    """Return the minimum and maximum proportion of discordant pairs for the marginals `first` and `second`."""
    return abs(first - second), min(first + second, 2 - first - second)
