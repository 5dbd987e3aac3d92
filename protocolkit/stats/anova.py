"""Tests that several means are equal. Groups, or repeated measures, lie along the first axis."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import special

from protocolkit.stats.estimate import Test, build_f_test
from protocolkit.stats.moments import Moments, compute_moments
from protocolkit.stats.numerics import Array, ArrayPair, as_float_array, divide


def compute_pooled_variance(groups: Sequence[Moments]) -> ArrayPair:
    """Return the variance within groups, and its degrees of freedom."""
    df = as_float_array(sum(np.maximum(group.n - 1, 0) for group in groups))
    return divide(sum(np.where(group.n > 0, group.sum_of_squares, 0) for group in groups), df), df


def compute_hedges_correction(df: Array) -> Array:
    """Return the exact bias correction of a standardized mean difference whose SD has `df` degrees of freedom."""
    return as_float_array(np.exp(special.gammaln(df / 2) - special.gammaln((df - 1) / 2)) / np.sqrt(df / 2))


def compute_satterthwaite_df(variances: Sequence[Array], dfs: Sequence[Array]) -> Array:
    """Return the degrees of freedom of a sum of independent `variances`."""
    return divide(
        sum(variances) ** 2, sum(divide(variance**2, df) for variance, df in zip(variances, dfs, strict=True))
    )


def compute_between_sum_of_squares(groups: Sequence[Moments]) -> ArrayPair:
    """Return the sum of squares between the non-empty `groups`, and its degrees of freedom."""
    sizes = np.array([group.n for group in groups])
    means = np.nan_to_num([group.mean for group in groups])
    grand_mean = divide(np.sum(sizes * means, axis=0), sizes.sum(axis=0))
    return np.sum(sizes * (means - grand_mean) ** 2, axis=0), np.count_nonzero(sizes, axis=0) - 1.0


def run_one_way_anova(groups: Sequence[Moments], method: str) -> Test:
    between, first_df = compute_between_sum_of_squares(groups)
    within, second_df = compute_pooled_variance(groups)
    return build_f_test(method, divide(between, first_df * within), first_df, second_df)


def run_welch_anova(means: Array, variances: Array, dfs: Array, method: str) -> Test:
    """Return the test of Welch (1951) from each mean's variance and df. NaN `means` are excluded."""
    is_present = ~np.isnan(means)
    group_count = as_float_array(is_present.sum(axis=0))
    weights = np.where(is_present, divide(1, variances), 0)
    means = np.nan_to_num(means)
    relative_weights = divide(weights, weights.sum(axis=0))
    between = divide(np.sum(weights * (means - np.sum(relative_weights * means, axis=0)) ** 2, axis=0), group_count - 1)
    correction = divide(np.sum(divide((1 - relative_weights) ** 2, dfs), axis=0, where=is_present), group_count**2 - 1)
    return build_f_test(
        method, between / (1 + 2 * (group_count - 2) * correction), group_count - 1, divide(1, 3 * correction)
    )


def compute_wald_statistic(contrasts: Array, covariance: Array) -> Array:
    """Return the statistic of `contrasts` (batch, q) with `covariance` (batch, q, q); NaN where that is singular."""
    eigenvalues, eigenvectors = np.linalg.eigh(np.nan_to_num(covariance, posinf=0, neginf=0))
    statistic = np.sum(divide(np.einsum("...i,...ij->...j", contrasts, eigenvectors) ** 2, eigenvalues), axis=-1)
    is_regular = (eigenvalues[..., 0] > 1e-12 * eigenvalues[..., -1]) & np.isfinite(covariance).all(axis=(-1, -2))
    return np.where(is_regular, statistic, np.nan)


def run_hotelling_test(means: Array, influences: Array, participant_count: Array, method: str) -> Test:
    """Return Hotelling's T² as an F test of `means` that share participants, from each participant's `influences`."""
    contrasts = (means[1:] - means[0]).T
    contrast_influences = influences[1:] - influences[0]
    covariance = (
        np.einsum("ibp,jbp->bij", contrast_influences, contrast_influences)
        * divide(participant_count, participant_count - 1)[:, None, None]
    )
    first_df = len(means) - 1
    scale = divide(participant_count - first_df, first_df * (participant_count - 1))
    return build_f_test(
        method, compute_wald_statistic(contrasts, covariance) * scale, first_df, participant_count - first_df
    )


def compute_repeated_measures_anova(values: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Return F, the row count and the Greenhouse-Geisser epsilon of `values` (measures, batch, rows)."""
    within = values - values.mean(axis=0)
    summaries = [compute_moments(measure, weights) for measure in within]
    deviations = np.array([measure - summary.mean[:, None] for measure, summary in zip(within, summaries, strict=True)])
    products = np.einsum("ibr,jbr->bij", deviations * weights, deviations)
    error = as_float_array(sum(summary.sum_of_squares for summary in summaries))
    n = summaries[0].n
    epsilon = divide(error**2, (len(values) - 1) * np.sum(products**2, axis=(1, 2)))
    return divide(compute_between_sum_of_squares(summaries)[0] * (n - 1), error), n, epsilon
