"""Intervals for an area under a ROC curve, and for the difference of two, from their standard errors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from protocolkit.stats.estimate import Estimate, Test
from protocolkit.stats.inference import NO_VARIATION
from protocolkit.stats.numerics import (
    MAX_Z,
    Array,
    ArrayOrFloat,
    ArrayPair,
    as_float_array,
    bisect,
    compute_both_tails,
    compute_critical_value,
    divide,
)

_NEWCOMBE_ITERATIONS = 14


@dataclass(frozen=True)
class AucStatistics:
    """Arrays of shape (batch,). With clusters, `diseased` and `healthy` count the participants with such a row."""

    value: Array
    variance: Array
    diseased: Array
    healthy: Array
    df: Array | None = None

    @property
    def is_at_boundary(self) -> Array:
        return np.asarray((self.value == 0) | (self.value == 1))

    @property
    def se(self) -> Array:
        return compute_standard_error(self.variance)

    def get_complement(self) -> AucStatistics:
        return replace(self, value=1 - self.value)

    def build_lower_limit_function(self) -> Callable[[ArrayOrFloat], Array]:
        """Return the lower limit as a function of the critical value: logit, or Newcombe's (2006) score at 0 or 1."""
        centre = special.logit(self.value)
        logit_se = self._compute_logit_se()
        logit_se[self.value == 0] = 0
        perfect_indices = np.flatnonzero(self.value == 1)
        diseased = self.diseased[perfect_indices]
        healthy = self.healthy[perfect_indices]

        def compute_limit(critical: ArrayOrFloat) -> Array:
            lower = as_float_array(special.expit(centre - critical * logit_se))
            if perfect_indices.size:
                lower[perfect_indices] = _solve_newcombe_limit(
                    np.broadcast_to(critical, lower.shape)[perfect_indices], diseased, healthy
                )
            return lower

        return compute_limit

    def compute_statistic(self, null: float) -> Array:
        score = (self.value - null) / np.sqrt(
            null * (1 - null) * _compute_newcombe_factor(null, self.diseased, self.healthy)
        )
        return np.where(
            self.is_at_boundary, score, (special.logit(self.value) - special.logit(null)) / self._compute_logit_se()
        )

    def _compute_logit_se(self) -> Array:
        return divide(self.se, self.value * (1 - self.value))


def compute_standard_error(variance: Array) -> Array:
    """Return the square root of `variance`, or NaN where it is only rounding error."""
    return as_float_array(np.sqrt(np.where(variance > 1e-28, variance, np.nan)))


def _compute_newcombe_factor(area: ArrayOrFloat, diseased: Array, healthy: Array) -> Array:
    """Return Hanley and McNeil's variance over `area` (1 - `area`), at the mean group size (Newcombe's method 5)."""
    mean_size_less_one = (diseased + healthy) / 2 - 1
    return divide(1 + mean_size_less_one * ((1 - area) / (2 - area) + area / (1 + area)), diseased * healthy)


def _solve_newcombe_limit(critical: Array, diseased: Array, healthy: Array) -> Array:
    """Solve 1 - area = `critical`² area factor(area) by fixed-point iteration; the factor is nearly constant."""
    area = np.ones_like(critical)
    for _ in range(_NEWCOMBE_ITERATIONS):
        area = 1 / (1 + critical**2 * _compute_newcombe_factor(area, diseased, healthy))
    return as_float_array(area)


def _build_estimate(
    value: Array,
    se: Array,
    df: Array | None,
    method: str,
    limits: Callable[[Array], ArrayPair],
    statistic: Callable[[float], Array],
) -> Estimate:
    return Estimate(
        value=value,
        method=method,
        se=se,
        df=df,
        limits=lambda tail: limits(compute_critical_value(tail, df)),
        tails=lambda null: compute_both_tails(statistic(null), df),
        statistic=statistic,
    )


def _has_no_variance(area: AucStatistics) -> Array:
    return np.asarray(np.isnan(area.se) & ~area.is_at_boundary)


def estimate_auc_by_logit(area: AucStatistics, method: str) -> Estimate:
    def compute_limits(critical: Array) -> ArrayPair:
        return area.build_lower_limit_function()(critical), 1 - area.get_complement().build_lower_limit_function()(
            critical
        )

    estimate = _build_estimate(area.value, area.se, area.df, method, compute_limits, area.compute_statistic)
    return estimate.mask_interval(_has_no_variance(area), NO_VARIATION)


def _build_mover_margin_function(
    first: AucStatistics, second: AucStatistics, correlation: Array
) -> Callable[[ArrayOrFloat], Array]:
    """Return the distance of the MOVER lower limit from `first` - `second` (Zou and Donner 2008), as a function."""
    complement = second.get_complement()
    first_limit = first.build_lower_limit_function()
    second_limit = complement.build_lower_limit_function()

    def compute_margin(critical: ArrayOrFloat) -> Array:
        lower_margin = first.value - first_limit(critical)
        upper_margin = complement.value - second_limit(critical)
        return as_float_array(
            np.sqrt(
                np.maximum(
                    lower_margin * lower_margin + upper_margin * (upper_margin - 2 * correlation * lower_margin), 0
                )
            )
        )

    return compute_margin


def _select_auc(condition: Array, if_true: AucStatistics, if_false: AucStatistics) -> AucStatistics:
    field_names = ("value", "variance", "diseased", "healthy")
    return AucStatistics(
        *(np.where(condition, getattr(if_true, name), getattr(if_false, name)) for name in field_names)
    )


def estimate_mover_difference(
    first: AucStatistics, second: AucStatistics, variance: Array, df: Array | None, method: str
) -> Estimate:
    """Estimate `first` - `second`, whose variance is `variance`.

    The statistic is the critical value at which a limit equals the null.
    """
    difference = first.value - second.value
    is_at_boundary = first.is_at_boundary | second.is_at_boundary
    correlation = np.where(
        is_at_boundary, 0, divide(first.variance + second.variance - variance, 2 * first.se * second.se)
    )

    def compute_limits(critical: Array) -> ArrayPair:
        lower_margin = _build_mover_margin_function(first, second, correlation)
        upper_margin = _build_mover_margin_function(second, first, correlation)
        return np.maximum(difference - lower_margin(critical), -1), np.minimum(difference + upper_margin(critical), 1)

    def compute_statistic(null: float) -> Array:
        is_above = difference > null
        distance = np.abs(difference - null)
        margin = _build_mover_margin_function(
            _select_auc(is_above, first, second), _select_auc(is_above, second, first), correlation
        )
        critical = bisect(lambda critical: margin(critical) < distance, np.zeros_like(distance), MAX_Z)
        return as_float_array(critical * np.sign(difference - null))

    se = compute_standard_error(variance)
    estimate = _build_estimate(difference, se, df, method, compute_limits, compute_statistic)
    has_no_variance = _has_no_variance(first) | _has_no_variance(second) | (np.isnan(se) & ~is_at_boundary)
    return estimate.mask_interval(has_no_variance, NO_VARIATION)


def attach_test_if_identical(difference: Estimate, variance: Array) -> Estimate:
    """Attach p = 1 if both scores rank all rows identically, in which case `difference` has no interval."""
    if difference.reason is None or not np.all((difference.value == 0) & (variance <= 1e-28)):
        return difference
    tail = np.full_like(difference.value, 0.5)
    return difference.attach_test(Test(method=difference.method, tails=lambda: (tail, tail)))
