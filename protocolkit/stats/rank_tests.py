"""Rank tests on weighted, tied rows. A group is given by its rows' weights."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from protocolkit.stats.anova import compute_between_sum_of_squares
from protocolkit.stats.estimate import Test, build_chi_square_test, build_z_test
from protocolkit.stats.moments import Moments, compute_weighted_sum
from protocolkit.stats.numerics import Array, as_float_array, compute_z_statistic, divide
from protocolkit.stats.rank_null_distributions import build_mann_whitney_null, build_signed_rank_null
from protocolkit.stats.ranks import Ranking, compute_weight_below


def run_mann_whitney_test(ranking: Ranking, first: Array, second: Array) -> Test:
    """Return the test of U: the number of pairs in which `first` has the higher value, plus half of the ties."""
    statistic = np.vecdot(ranking.sum_by_rank(first), compute_weight_below(ranking.sum_by_rank(second)))
    ties = ranking.compute_tie_correction(first + second)
    return build_mann_whitney_null(first.sum(axis=-1), second.sum(axis=-1), ties, ties == 0).build_test(
        statistic, "mann-whitney"
    )


def run_signed_rank_test(differences: Array, weights: Array) -> Test:
    """Return the test of the rank sum of the positive `differences`. Zero differences are dropped."""
    ranking = Ranking.from_values(np.abs(differences))
    nonzero_weights = weights * (differences != 0)
    n = nonzero_weights.sum(axis=-1)
    ties = ranking.compute_tie_correction(nonzero_weights)
    null = build_signed_rank_null(n, ties, (ties == 0) & (n == weights.sum(axis=-1)))
    return null.build_test(
        compute_weighted_sum(nonzero_weights * (differences > 0), ranking.compute_midranks(nonzero_weights)), "wilcoxon"
    )


def run_kruskal_wallis_test(pooled: Moments, groups: Sequence[Moments]) -> Test:
    """Return the test from the moments of the midranks. The `pooled` variance includes the tie correction."""
    between, df = compute_between_sum_of_squares(groups)
    statistic = np.where(pooled.sum_of_squares > 0, divide(between, pooled.variance), 0)
    return build_chi_square_test("kruskal-wallis", np.where(df > 0, statistic, np.nan), df)


def run_dunn_test(pooled: Moments, first: Moments, second: Moments) -> Test:
    variance = pooled.variance * (divide(1, first.n) + divide(1, second.n))
    return build_z_test("dunn", compute_z_statistic(first.mean - second.mean, variance))


def rank_within_rows(values: Array) -> Array:
    """Return the centred midranks of `values` along the first axis."""
    return as_float_array([np.sum(np.sign(measure - values), axis=0) / 2 for measure in values])


def run_friedman_test(values: Array, weights: Array, method: str) -> Test:
    """Return the tie-corrected test of `values` (measures, batch, rows). On binary values it is Cochran's Q."""
    ranks = rank_within_rows(values)
    df = len(values) - 1
    between = np.sum(compute_weighted_sum(weights, ranks) ** 2, axis=0)
    total = compute_weighted_sum(weights, np.sum(ranks**2, axis=0))
    return build_chi_square_test(method, np.where(total > 0, divide(df * between, total), 0), df)


def run_van_elteren_test(
    ranking: Ranking, strata: Ranking, first: Array, second: Array
) -> tuple[Array, Array, Array, Test]:
    """Return the stratified probability of superiority (weights n1 n2 / (n + 1)), its variance and df, and the test."""
    within = Ranking.from_values(strata.dense_rank * ranking.rank_count + ranking.dense_rank)
    n1 = strata.sum_by_rank(first)
    n2 = strata.sum_by_rank(second)
    stratum_weights = n1 * n2 / (n1 + n2 + 1)
    stratum_weights = divide(stratum_weights, stratum_weights.sum(axis=-1, keepdims=True))

    def compute_below(weights: Array) -> Array:
        """Return, for each row, the weight below it in its stratum."""
        sizes = strata.sum_by_rank(weights)
        return as_float_array(
            within.compute_midranks(weights) - 0.5 - strata.expand_to_rows(np.cumsum(sizes, axis=-1) - sizes)
        )

    def compute_stratum_moments(values: Array, weights: Array) -> tuple[Array, Array]:
        """Return each stratum's mean and variance."""
        sizes = strata.sum_by_rank(weights)
        means = np.nan_to_num(divide(strata.sum_by_rank(weights * values), sizes))
        return means, divide(strata.sum_by_rank(weights * (values - strata.expand_to_rows(means)) ** 2), sizes - 1)

    mean_below, first_variance = compute_stratum_moments(compute_below(second), first)
    _, second_variance = compute_stratum_moments(compute_below(first), second)
    null_stratum_variance = divide(
        compute_stratum_moments(compute_below(first + second), first + second)[1], n1 * n2 * (n1 + n2)
    )
    # A group of one has no sample variance, so such a stratum takes its variance under the null.
    stratum_variance = np.where(
        np.minimum(n1, n2) > 1,
        divide(first_variance, n1 * n2**2) + divide(second_variance, n2 * n1**2),
        null_stratum_variance,
    )
    value = np.sum(stratum_weights * divide(mean_below, n2), axis=-1, where=stratum_weights != 0)
    variance, null_variance = (
        np.sum(stratum_weights**2 * component, axis=-1, where=stratum_weights != 0)
        for component in (stratum_variance, null_stratum_variance)
    )
    df = np.sum(np.maximum(n1 + n2 - 2, 1), axis=-1, where=stratum_weights > 0)
    return (
        value,
        variance,
        df,
        build_z_test("van-elteren", compute_z_statistic(np.round(value - 0.5, 14), null_variance)),
    )
