"""The power of a contrast of two means under the CR2 variance with Bell and McCaffrey's df. HC2 is its special case."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from protocolkit.estimation.sizing.means import compute_t_power
from protocolkit.estimation.sizing.model import SizingTarget
from protocolkit.stats.numerics import Array, as_float_array, compute_critical_value


def _compute_cr2_moments(sizes: Array, total_variances: Array) -> Array:
    """Return the mean, and half the variance, of the CR2 variance of one group's mean.

    `sizes` are those of its clusters, and `total_variances` the variances of their normal totals. The residual totals
    have a covariance matrix that is diagonal plus rank two, so both traces take linear time.
    """
    leverages = sizes / sizes.sum()
    weights = 1 / ((1 - leverages) * sizes.sum() ** 2)
    vectors = np.array([leverages, total_variances])
    core = as_float_array([[total_variances.sum(), -1], [-1, 0]])
    diagonal = weights * total_variances
    update = weights * np.sum(vectors * (core @ vectors), axis=0)
    product = core @ (vectors * weights) @ vectors.T
    return as_float_array(
        [diagonal.sum() + update.sum(), diagonal @ (diagonal + 2 * update) + np.trace(product @ product)]
    )


def compute_robust_power(
    target: SizingTarget,
    difference: float,
    sds: Sequence[float],
    cluster_sizes: Sequence[Array],
    clustering: float,
    term_count: int = 0,
) -> float:
    """Return the power for two groups with `cluster_sizes`, adjusted for `term_count` terms that vary by row.

    The variance estimate is taken as a scaled chi-square variable with its true mean and variance. Each term costs a
    degree of freedom of the rows, and adds the variance of its chance imbalance.
    """
    row_count = sum(int(sizes.sum()) for sizes in cluster_sizes)
    residual_df = row_count - 2 - term_count
    if min(map(len, cluster_sizes)) < 2 or residual_df < 2:
        return 0.0
    variance = 0.0
    true_moments = np.zeros(2)
    working_moments = np.zeros(2)
    for sd, sizes in zip(sds, map(as_float_array, cluster_sizes), strict=True):
        total_variances = sd**2 * sizes * (1 + (sizes - 1) * clustering)
        variance += total_variances.sum() / sizes.sum() ** 2
        true_moments += _compute_cr2_moments(sizes, total_variances)
        working_moments += _compute_cr2_moments(sizes, sizes)
    df_factor = residual_df / (row_count - 2)
    variance_factor = 1 + term_count / (residual_df - 1)
    true_df, test_df = (df_factor * mean**2 / half_variance for mean, half_variance in (true_moments, working_moments))
    critical = float(compute_critical_value(target.tail, test_df)) * math.sqrt(true_moments[0] / variance)
    return compute_t_power(
        target, difference, math.sqrt(variance * variance_factor), max(1.0, true_df), critical=critical
    )
