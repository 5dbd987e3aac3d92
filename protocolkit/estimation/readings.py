"""Shared estimation code of the kinds with several readings of each case."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from protocolkit.estimation.readings_spec import BOOTSTRAP
from protocolkit.estimation.sample import DEFAULT_REPLICATES, Sample
from protocolkit.plan.model import Analysis
from protocolkit.stats import clusters
from protocolkit.stats.dispersion import estimate_standard_deviation
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import build_percentile_estimate
from protocolkit.stats.moments import clear_unweighted_values
from protocolkit.stats.numerics import (
    Array,
    ArrayPair,
    as_float_array,
    compute_critical_value,
    compute_upper_tail,
    divide,
)

NO_COMPLETE_CASES = "no case has all of its readings"
TOO_FEW_CASES = "it needs at least two cases"
NOT_POSITIVE = "a measurement is zero or negative"


def get_reading_columns(sample: Sample, analysis: Analysis) -> list[Array]:
    """Return each reading's column, with no NaN in the rows of zero weight."""
    return [clear_unweighted_values(sample[name], sample.weights) for name in analysis.outcomes]


def subtract_readings(first: Array, second: Array) -> Array:
    """Return `first` - `second`, or exactly 0 where they differ only by rounding error."""
    return np.where(np.abs(first - second) <= 1e-12 * np.abs(first), 0.0, first - second)


def sum_features(sample: Sample, features: Iterable[Array]) -> Array:
    """Return the weighted totals of `features`: shape (batch, features)."""
    return np.stack(np.broadcast_arrays(*(sample.sum_rows(feature) for feature in features)), axis=-1)


def bootstrap_statistics(
    sample: Sample, features: Iterable[Array], compute_statistics: Callable[[Array], Mapping[str, Array]]
) -> dict[str, Estimate]:
    """Bootstrap participants. `compute_statistics` takes the totals of `features` along its last axis."""
    features = list(features)
    values = compute_statistics(sum_features(sample, features))
    if sample.only_values:
        return {name: Estimate(value=value, method=BOOTSTRAP) for name, value in values.items()}
    batches = [
        compute_statistics(resampled_totals)
        for resampled_totals in sample.resample_totals(features, DEFAULT_REPLICATES)
    ]
    unit_count = sample.count_independent_units()

    def build_estimate(name: str, value: Array) -> Estimate:
        result = build_percentile_estimate(
            value, as_float_array(np.hstack([batch[name] for batch in batches])), BOOTSTRAP, clusters=unit_count
        )
        if np.any(unit_count < 2):
            return replace(result, reason=None).mask_interval(unit_count < 2, clusters.TOO_FEW_CLUSTERS)
        return result

    return {name: build_estimate(name, value) for name, value in values.items()}


def estimate_clustered_root_mean(sample: Sample, values: Array, max_df: Array, method: str) -> Estimate:
    """Estimate the square root of the mean of skewed positive `values`.

    Symmetric and percentile intervals lie too low, so this is the chi-square interval that has the mean's CR3 variance,
    on at most `max_df`, widened to match t.
    """
    sizes = sample.sum_by_participant()
    sums = sample.sum_by_participant(clear_unweighted_values(values, sample.weights))
    row_count = sizes.sum(axis=-1)
    t_df = clusters.count_clusters(sizes) - 1
    mean = divide(sums.sum(axis=-1), row_count)
    changes = divide(clusters.compute_influences(sums, sizes), 1 - divide(sizes, row_count[:, None]))
    chi_square_estimate = estimate_standard_deviation(
        np.sqrt(mean), np.fmin(max_df, divide(2 * mean**2, np.vecdot(changes, changes))), method
    )

    def compute_tails(null: float) -> ArrayPair:
        above, below = (
            compute_upper_tail(compute_critical_value(tail), t_df) for tail in chi_square_estimate.tails(null)
        )
        return above, below

    return replace(
        chi_square_estimate,
        limits=lambda tail: chi_square_estimate.limits(compute_upper_tail(compute_critical_value(tail, t_df))),
        tails=compute_tails,
    )


def compute_readings_plot_data(sample: Sample, analysis: Analysis) -> dict[str, Array]:
    return {"readings": np.concatenate([sample[name] for name in analysis.outcomes])}
