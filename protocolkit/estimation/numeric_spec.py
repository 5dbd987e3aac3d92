"""Method selection for the kinds with a numeric outcome. It needs no numerical library."""

from __future__ import annotations

from protocolkit.plan.analysis_resolver import AnalysisResolver

CR2_MEAN = "t-cr2"


def select_mean_method(resolver: AnalysisResolver) -> str:
    """Return the id of the method that `numeric.estimate_sample_mean` will run."""
    return "t-clustered" if resolver.shares_participants() else "t"


def select_single_mean_method(resolver: AnalysisResolver) -> str:
    """Return the method id for `single_mean.estimate_single_mean`. Randomized clusters can be few and unequal."""
    return CR2_MEAN if resolver.shares_randomized_clusters() else select_mean_method(resolver)
