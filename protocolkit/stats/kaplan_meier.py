"""Kaplan-Meier curves with log-log intervals, over a batch."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from protocolkit.stats.clusters import compute_bessel_factor
from protocolkit.stats.estimate import Estimate, select_estimate
from protocolkit.stats.inference import LOGIT, Link, build_wald_estimate
from protocolkit.stats.numerics import (
    Array,
    ArrayOrFloat,
    ArrayPair,
    as_float_array,
    compute_critical_value,
    compute_upper_tail,
    divide,
)
from protocolkit.stats.proportions import estimate_exact_on_effective_size, estimate_proportion
from protocolkit.stats.risk_sets import RiskSets, compute_reverse_cumsum, find_run_bounds, shift_right, take_rows

LOG_LOG = Link(lambda s: -np.log(-np.log(s)), lambda x: np.exp(-np.exp(-x)), lambda s: -1 / (s * np.log(s)))
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class SurvivalCurve:
    """One group's curve just after each row's time, with the shape (batch, 1 + rows); the first entry is its start."""

    time: Array
    survival: Array
    variance: Array  # of the logarithm of survival, for intervals: never less than Greenwood's
    se_variance: Array  # for the standard error
    remaining: Array  # the participants who are still followed after the row
    end: Array  # the last time of follow-up; negative without rows
    df: Array | None

    @classmethod
    def from_risk_sets(cls, sets: RiskSets, member: Array, participant: Array | None = None) -> SurvivalCurve:
        """Return the curve of the rows in `member`. `member` and `participant` are in the order of `sets`."""
        member = member & sets.present
        at_risk = np.maximum(compute_reverse_cumsum(1.0 * member), 1)
        has_event = member & sets.event
        # Tied events taken one at a time give the same product and sum as they do together.
        survival = sets.take_at_last_tie(np.cumprod(1 - has_event / at_risk, axis=-1))
        variance = sets.take_at_last_tie(np.cumsum(has_event / (at_risk * np.maximum(at_risk - 1, 1)), axis=-1))
        se_variance = variance
        is_exit = member
        df = None
        if participant is not None:
            jump = divide(has_event, np.maximum(sets.take_at_last_tie(at_risk - has_event), 1))
            se_variance, is_exit = _compute_jackknife_variance(sets, participant, member, jump, variance)
            df = is_exit.sum(axis=-1) - 1.0
            se_variance = se_variance * compute_bessel_factor(df + 1)[:, None]

        def prepend_value(values: Array, first: float) -> Array:
            return np.concatenate([np.full((len(values), 1), first), values], axis=-1)

        remaining = is_exit.sum(axis=-1, keepdims=True) - prepend_value(np.cumsum(is_exit, axis=-1), 0)
        end = np.max(sets.time, axis=-1, where=member, initial=-1)
        variances = prepend_value(np.maximum(se_variance, variance), 0), prepend_value(se_variance, 0)
        return cls(prepend_value(sets.time, -np.inf), prepend_value(survival, 1), *variances, remaining, end, df)

    def _get_last_value(self, values: Array, reached: Array) -> Array:
        return take_rows(values, np.maximum(reached.sum(axis=-1, keepdims=True), 1) - 1)[:, 0]

    def _find_first_time(self, condition: Array) -> Array:
        return as_float_array(np.min(self.time, axis=-1, where=condition, initial=np.inf))

    def compute_confidence_band(self, level: float) -> ArrayPair:
        """Return the pointwise limits at `level`, for a batch of one."""
        return self._build_wald_estimate(self.survival[0], self.variance[0], "").compute_interval(level)

    def _build_wald_estimate(self, survival: Array, variance: Array, method: str) -> Estimate:
        return build_wald_estimate(survival, survival * np.sqrt(variance), method, link=LOG_LOG, df=self.df)

    def estimate_survival(self, time: float, method: str) -> Estimate:
        curves = (self.survival, self.variance, self.se_variance)
        survival, variance, se_variance = (self._get_last_value(curve, self.time <= time) for curve in curves)
        estimate = replace(
            self._build_wald_estimate(survival, variance, method),
            se=self._build_wald_estimate(survival, se_variance, method).se,
        )
        if np.any(is_zero := survival == 0):
            estimate = replace(estimate, reason=None).mask_interval(is_zero, "the curve has fallen to zero")

        def build_no_event_estimate() -> Estimate:
            at_risk = self._get_last_value(self.remaining, self.time < time)
            return replace(
                estimate_proportion(at_risk, at_risk, "clopper-pearson"),
                method=method,
                count=None,
                total=None,
                effective_total=None,
            )

        def build_exact_estimate() -> Estimate:
            exact = estimate_exact_on_effective_size(survival, survival * np.sqrt(variance), self.df)
            return replace(
                select_estimate(survival == 1, build_no_event_estimate, exact), value=survival, reason=estimate.reason
            )

        estimate = select_estimate(survival == 1, build_no_event_estimate, estimate)
        estimate = estimate.attach_small_sample_interval(build_exact_estimate)
        return estimate.mask_not_estimable((time > self.end) & ~is_zero, "nobody was followed for that long")

    def estimate_median(self, method: str) -> Estimate:
        return self._estimate_median_with_link(method, LOG_LOG).attach_small_sample_interval(
            lambda: self._estimate_median_with_link(method, LOGIT)
        )

    def _estimate_median_with_link(self, method: str, link: Link) -> Estimate:
        """Return the median with the Brookmeyer-Crowley interval: the times at which the band contains 0.5."""
        reach_time, crossing_time = (
            self._find_first_time(self.survival < 0.5 + offset) for offset in (_TOLERANCE, -_TOLERANCE)
        )
        value = np.where(
            np.isfinite(crossing_time),
            (reach_time + crossing_time) / 2,
            np.where(np.isfinite(reach_time), reach_time, np.nan),
        )
        with np.errstate(all="ignore"):
            link_se = self.survival * np.sqrt(self.variance) * link.derivative(self.survival)
            z = (link.forward(self.survival) - link.forward(as_float_array(0.5))) / link_se
        z = np.minimum.accumulate(np.where(self.survival == 1, np.inf, np.where(self.survival == 0, 0, z)), axis=-1)

        def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
            critical = compute_critical_value(tail, self.df)[..., None]
            lower = self._find_first_time(z <= critical)
            upper = self._find_first_time(z <= -critical)
            is_valid = (lower < upper) & np.isfinite(critical[..., 0])
            return np.where(is_valid, lower, np.nan), np.where(is_valid, upper, np.nan)

        def compute_tails(null: float) -> ArrayPair:
            z_at_null = self._get_last_value(z, self.time <= null)
            # Before any event the curve has no variance, and only its absence among those followed is evidence.
            above = np.where(
                np.isposinf(z_at_null),
                0.5 ** self._get_last_value(self.remaining, self.time < null),
                compute_upper_tail(z_at_null, self.df),
            )
            return np.where(null > self.end, 1.0, above), compute_upper_tail(
                -self._get_last_value(z, self.time < null), self.df
            )

        tie_reason = "the events fall on too few different times"
        reason = (
            "the curve stays above one half, so the median was not reached" if np.isnan(value).any() else tie_reason
        )
        return Estimate(value=value, method=method, limits=compute_limits, tails=compute_tails, reason=reason)


def _compute_jackknife_variance(
    sets: RiskSets, participant: Array, member: Array, jump: Array, greenwood: Array
) -> ArrayPair:
    """Return the infinitesimal jackknife variance over participants at every time, and each one's exit row.

    A participant's influence is c - k G: c sums over its rows that have ended, k counts its others, and G is
    Greenwood's sum. So running totals of c², ck and k² give the sum of squares at every time in one pass.
    """
    order = np.argsort(participant, axis=-1, kind="stable")
    cluster, is_member, term = (
        take_rows(values, order) for values in (participant, 1.0 * member, member * (jump - greenwood))
    )
    first, last = find_run_bounds(cluster != shift_right(cluster, -1))
    terms = np.cumsum(term, axis=-1)
    rows = np.cumsum(is_member, axis=-1)
    c = terms - take_rows(terms - term, first)
    k = take_rows(rows, last) - rows
    inverse_order = np.argsort(order, axis=-1)
    squares = np.cumsum(take_rows(c**2 - (c - term) ** 2, inverse_order), axis=-1)
    products = np.cumsum(take_rows(c * k - (c - term) * (k + is_member), inverse_order), axis=-1)
    k_decrements = np.cumsum(take_rows((k + is_member) ** 2 - k**2, inverse_order), axis=-1)
    variance = sets.take_at_last_tie(
        squares - 2 * greenwood * products + greenwood**2 * (k_decrements[:, -1:] - k_decrements)
    )
    return np.where(variance > _TOLERANCE * greenwood, variance, 0.0), take_rows(
        (is_member > 0) & (k == 0), inverse_order
    )
