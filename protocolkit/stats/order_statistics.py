"""The median and the Hodges-Lehmann shifts, with the intervals that invert the sign and rank tests."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from protocolkit.stats.estimate import Estimate
from protocolkit.stats.moments import compute_weighted_sum, get_value_at_rank, sort_weighted_values
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair
from protocolkit.stats.pair_sums import PairSums, build_pair_sums
from protocolkit.stats.rank_null_distributions import (
    RankNullDistribution,
    build_mann_whitney_null,
    build_signed_rank_null,
)
from protocolkit.stats.ranks import Ranking

TIED_LIMITS = "so many values tie that both limits would be the same"


def _invert_rank_test(
    select_by_rank: Callable[[Array], Array],
    count_values: Callable[[float], ArrayPair],
    null: RankNullDistribution,
    method: str,
) -> Estimate:
    """Return the median with its interval. `count_values(x)` returns the numbers of values <= x and >= x."""

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        critical_rank = null.find_critical_rank(tail)
        lower = np.where(critical_rank > 0, select_by_rank(critical_rank), -np.inf)
        upper = np.where(critical_rank > 0, select_by_rank(null.total + 1 - critical_rank), np.inf)
        is_tied = np.isclose(lower, upper, rtol=1e-10, atol=0)
        return np.where(is_tied, np.nan, lower), np.where(is_tied, np.nan, upper)

    def compute_tails(value: float) -> ArrayPair:
        at_most, at_least = count_values(value)
        return null.cdf(at_most), null.cdf(at_least)

    middle = (select_by_rank(np.ceil(null.total / 2)) + select_by_rank(np.floor(null.total / 2) + 1)) / 2
    return Estimate(value=middle, method=method, limits=compute_limits, tails=compute_tails, reason=TIED_LIMITS)


def estimate_median(values: Array, weights: Array, null: RankNullDistribution, method: str) -> Estimate:
    sorted_values, cumulative_weights = sort_weighted_values(values, weights)
    return _invert_rank_test(
        lambda rank: get_value_at_rank(sorted_values, cumulative_weights, rank),
        lambda value: (compute_weighted_sum(weights, values <= value), compute_weighted_sum(weights, values >= value)),
        null,
        method,
    )


def _estimate_hodges_lehmann(sums: PairSums, null: RankNullDistribution, method: str) -> Estimate:
    def count_values(value: float) -> ArrayPair:
        at_most, below = sums.count_sums(value)
        return at_most, null.total - below

    return _invert_rank_test(sums.select_by_rank, count_values, null, method)


def estimate_unpaired_shift(values: Array, first: Array, second: Array) -> Estimate:
    """Estimate the median of all differences between the rows with the weights `first` and `second`."""
    ranking = Ranking.from_values(values)
    ties = ranking.compute_tie_correction(first) + ranking.compute_tie_correction(
        second
    )  # only ties within a group remain after a shift
    null = build_mann_whitney_null(
        first.sum(axis=-1), second.sum(axis=-1), ties, ranking.compute_tie_correction(first + second) == 0
    )
    return _estimate_hodges_lehmann(build_pair_sums((values, first), (-values, second)), null, "hodges-lehmann")


def estimate_paired_shift(differences: Array, weights: Array) -> Estimate:
    """Estimate the median of the Walsh averages. Zero `differences` are kept; dropping them overstates the shift."""
    ties = Ranking.from_values(differences).compute_tie_correction(weights)
    null = build_signed_rank_null(weights.sum(axis=-1), ties, ties == 0)
    return _estimate_hodges_lehmann(build_pair_sums((differences / 2, weights)), null, "hodges-lehmann-paired")
