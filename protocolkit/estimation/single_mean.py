"""One mean, by the method that `numeric_spec.select_single_mean_method` has declared."""

from __future__ import annotations

from protocolkit.estimation import numeric
from protocolkit.estimation.numeric_spec import CR2_MEAN
from protocolkit.estimation.sample import Sample
from protocolkit.plan.model import Analysis
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array


def estimate_single_mean(sample: Sample, analysis: Analysis, values: Array, if_empty: str) -> Estimate:
    """Return the mean of `values` with its t interval. `if_empty` is the reason where there is no row."""
    estimate_mean = numeric.estimate_mean_by_cr2 if analysis.uses_method(CR2_MEAN) else numeric.estimate_sample_mean
    return estimate_mean(sample, values, if_empty)
