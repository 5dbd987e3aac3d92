"""Fieller's interval for the ratio of two positive estimates."""

from __future__ import annotations

import numpy as np

from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import NO_VARIATION
from protocolkit.stats.numerics import (
    Array,
    ArrayOrFloat,
    ArrayPair,
    as_float_array,
    compute_both_tails,
    compute_critical_value,
    divide,
)


def estimate_ratio(numerator: Array, denominator: Array, covariance: Array, df: Array, method: str) -> Estimate:
    """Return the ratios r for which a t test keeps `numerator` - r `denominator` = 0.

    `covariance` has the shape (batch, 2, 2). At r = 1 the test is that of the difference.
    """
    numerator_variance = covariance[:, 0, 0]
    cross = covariance[:, 0, 1]
    denominator_variance = covariance[:, 1, 1]

    def compute_se(ratio: ArrayOrFloat) -> Array:
        return as_float_array(
            np.sqrt(np.maximum(numerator_variance - 2 * ratio * cross + ratio**2 * denominator_variance, 0))
        )

    def compute_statistic(null: float) -> Array:
        return divide(numerator - null * denominator, compute_se(null))

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        squared = compute_critical_value(tail, df) ** 2
        a = denominator**2 - squared * denominator_variance
        c = numerator**2 - squared * numerator_variance
        b = numerator * denominator - squared * cross
        root = b + np.sqrt(np.maximum(b**2 - a * c, 0))  # of a r² - 2 b r + c = 0
        return np.where(c <= 0, 0, divide(c, root)), np.where(a <= 0, np.inf, divide(root, a))

    value = divide(numerator, denominator)
    estimate = Estimate(
        value=value,
        method=method,
        se=divide(compute_se(value), denominator),
        df=df,
        limits=compute_limits,
        tails=lambda null: compute_both_tails(compute_statistic(null), df),
        statistic=compute_statistic,
    )
    return estimate.mask_interval(~(compute_se(1) > 0), NO_VARIATION)
