"""Percentiles by rank, with intervals from the binomial distribution of ranks (CLSI EP28)."""

from __future__ import annotations

import math

import numpy as np

from protocolkit.stats.estimate import Estimate
from protocolkit.stats.moments import get_value_at_rank
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, bisect
from protocolkit.stats.proportions import compute_binomial_tails

_RANK_TOLERANCE = 1e-9


def compute_min_size_for_value(probability: float) -> int:
    return math.ceil(1 / min(probability, 1 - probability) - 1 - _RANK_TOLERANCE)


def compute_min_size_for_interval(probability: float, tail: float) -> int:
    return math.ceil(math.log(tail) / math.log(max(probability, 1 - probability)))


def compute_rank_percentile(sorted_values: Array, cumulative_weights: Array, probability: float) -> Array:
    """Interpolate at rank `probability` (n + 1); NaN if out of range. The rows come from `sort_weighted_values`."""
    rank = probability * (cumulative_weights[:, -1:].sum(axis=-1) + 1)
    below, above = (
        get_value_at_rank(sorted_values, cumulative_weights, integer_rank)
        for integer_rank in (np.floor(rank + _RANK_TOLERANCE), np.ceil(rank - _RANK_TOLERANCE))
    )
    return as_float_array(below + (rank - np.floor(rank + _RANK_TOLERANCE)) * (above - below))


def estimate_percentile(
    sorted_values: Array, cumulative_weights: Array, probability: float, method: str, design_effect: ArrayOrFloat = 1.0
) -> Estimate:
    """Estimate a percentile. A limit whose rank is out of range is NaN. `design_effect` divides the counts."""
    size = as_float_array(cumulative_weights[:, -1:].sum(axis=-1))

    def compute_count_tails(count: Array) -> ArrayPair:
        return compute_binomial_tails(count / design_effect, size / design_effect, probability)

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        lower_count = bisect(lambda count: compute_count_tails(count)[1] <= tail, 0 * size, size)
        upper_count = bisect(lambda count: compute_count_tails(count)[0] > tail, 0 * size, size)
        lower = np.where(
            compute_count_tails(0 * size)[1] <= tail,
            get_value_at_rank(sorted_values, cumulative_weights, np.floor(lower_count) + 1),
            np.nan,
        )
        upper = np.where(
            compute_count_tails(size)[0] <= tail,
            get_value_at_rank(sorted_values, cumulative_weights, np.ceil(upper_count)),
            np.nan,
        )
        return np.where(lower == upper, np.nan, lower), np.where(lower == upper, np.nan, upper)

    def compute_tails(null: float) -> ArrayPair:
        at_most, below = (
            np.max(cumulative_weights, axis=-1, where=mask, initial=0)
            for mask in (sorted_values <= null, sorted_values < null)
        )
        return compute_count_tails(at_most)[1], compute_count_tails(below)[0]

    return Estimate(
        value=compute_rank_percentile(sorted_values, cumulative_weights, probability),
        method=method,
        limits=compute_limits,
        tails=compute_tails,
    )
