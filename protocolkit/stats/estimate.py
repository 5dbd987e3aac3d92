"""The one interface of every result: a value, an interval at any level, and a p value against any null.

Every array has the batch as its only axis. What cannot be estimated is NaN, and `reason` says why.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal

import numpy as np
from scipy import special

from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, compute_both_tails

Side = Literal["two-sided", "above", "below"]


def _select_p_value(tails: ArrayPair, side: Side) -> Array:
    above, below = tails
    return (
        above
        if side == "above"
        else below
        if side == "below"
        else as_float_array(np.minimum(1, 2 * np.minimum(above, below)))
    )


def _mask_pair(mask: Array, pair: ArrayPair) -> ArrayPair:
    return np.where(mask, np.nan, pair[0]), np.where(mask, np.nan, pair[1])


def _get_nan_pair(_: ArrayOrFloat) -> ArrayPair:
    return as_float_array([np.nan]), as_float_array([np.nan])


@dataclass(frozen=True, kw_only=True)
class Test:
    """A test against no effect. Its p values are computed only when asked for."""

    __test__ = False  # prevents collection by pytest

    method: str
    tails: Callable[[], ArrayPair] | None = None  # one-sided p values for "above" and "below"
    two_sided: Callable[[], Array] | None = None  # where it is not twice the smaller tail
    statistic: Array | None = None
    df: ArrayOrFloat | tuple[ArrayOrFloat, ArrayOrFloat] | None = None
    p_floor: Callable[[], Array] | None = None  # of a Monte Carlo test: its p value if no draw is as extreme

    def compute_p_value(self, side: Side = "two-sided") -> Array:
        if side == "two-sided" and self.two_sided:
            return self.two_sided()
        return _select_p_value(self.tails() if self.tails else _get_nan_pair(0), side)


def build_z_test(method: str, z: Array, df: ArrayOrFloat | None = None) -> Test:
    """Return a normal test of `z`, or a t test if `df` is given."""
    return Test(method=method, tails=lambda: compute_both_tails(z, df), statistic=z, df=df)


def build_squared_z_test(method: str, z: Array) -> Test:
    """Return a normal test that reports `z`² as a chi-square on 1 df, and keeps its one-sided p values."""
    return replace(build_z_test(method, z), statistic=z**2, df=1)


def build_chi_square_test(method: str, statistic: Array, df: ArrayOrFloat) -> Test:
    return Test(
        method=method, two_sided=lambda: as_float_array(special.chdtrc(df, statistic)), statistic=statistic, df=df
    )


def build_f_test(method: str, statistic: Array, first_df: ArrayOrFloat, second_df: ArrayOrFloat) -> Test:
    """Return an F test. An infinite `statistic` results from zero within-group variance, and has no p value."""
    statistic = np.where(np.isfinite(statistic) & (second_df > 0), np.maximum(statistic, 0), np.nan)
    return Test(
        method=method,
        two_sided=lambda: as_float_array(special.fdtrc(first_df, second_df, statistic)),
        statistic=statistic,
        df=(first_df, second_df),
    )


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A point estimate, with an optional interval and test. `protocolkit.stats.inference` builds the intervals."""

    value: Array
    method: str
    limits: Callable[[ArrayOrFloat], ArrayPair] = _get_nan_pair  # from the probability in each tail
    tails: Callable[[float], ArrayPair] = _get_nan_pair  # from a null value: one-sided p values for "above" and "below"
    statistic: Callable[[float], Array] | None = None  # from a null value
    test: Test | None = None  # the declared test, where it is not the one that the interval inverts
    safeguard: Callable[[], Estimate] | None = None  # the second interval that `Estimand.safeguard` names
    claim_estimate: Callable[[], Estimate] | None = None  # by the method that `Estimand.claim_method` names
    tail_floor: Callable[[], Array] | None = None  # if resampled: the one-sided p where no replicate reaches the null
    se: Array | None = None  # on the untransformed scale, even for a ratio
    df: ArrayOrFloat | None = None
    count: Array | None = None
    total: Array | None = None
    effective_total: Array | None = None  # of one proportion: its total divided by the design effect
    reason: str | None = None  # completes "not estimable, because ..."; meant for a batch of one

    def compute_interval(self, level: ArrayOrFloat) -> ArrayPair:
        with np.errstate(all="ignore"):
            return self.limits((1 - level) / 2)

    def compute_p_value(self, null: float, side: Side = "two-sided") -> Array:
        """Return the p value against `null`, by the test that the interval inverts."""
        with np.errstate(all="ignore"):
            return _select_p_value(self.tails(null), side)

    def compute_no_effect_p_value(self, null: float | None, side: Side = "two-sided") -> Array:
        """Return the p value of the declared `test`, or against `null` if there is none."""
        if self.test is None:
            return as_float_array([np.nan]) if null is None else self.compute_p_value(null, side)
        with np.errstate(all="ignore"):
            return self.test.compute_p_value(side)

    def is_p_bound(self, p: float | None, sides: int = 2) -> bool:
        """Return whether `p`, of one study, is the floor that resampling allows, and so only an upper bound."""
        with np.errstate(all="ignore"):
            floors = [] if self.tail_floor is None else [sides * self.tail_floor()]
            if self.test and self.test.p_floor:
                floors.append(self.test.p_floor())
        return p is not None and p < 1 and any(np.isclose(p, floor, rtol=1e-9, atol=0).all() for floor in floors)

    def attach_test(self, test: Test | None) -> Estimate:
        return replace(self, test=test)

    def attach_safeguard(self, safeguard: Callable[[], Estimate]) -> Estimate:
        return replace(self, safeguard=cache(safeguard))

    def attach_claim_estimate(self, claim_estimate: Callable[[], Estimate]) -> Estimate:
        return replace(self, claim_estimate=cache(claim_estimate))

    def attach_small_sample_interval(self, build_estimate: Callable[[], Estimate]) -> Estimate:
        """Attach one interval as both `claim_estimate` and the `safeguard` that older locks pair with the usual one."""
        return self.attach_safeguard(build_estimate).attach_claim_estimate(build_estimate)

    def mask_interval(self, mask: Array, reason: str) -> Estimate:
        """Set the interval to NaN where `mask` is true. The value, the declared test and an earlier reason are kept."""
        if not np.any(mask):
            return self
        statistic = self.statistic
        claim_estimate = self.claim_estimate
        return replace(
            self,
            claim_estimate=claim_estimate and cache(lambda: claim_estimate().mask_interval(mask, reason)),
            limits=lambda tail: _mask_pair(mask, self.limits(tail)),
            tails=lambda null: _mask_pair(mask, self.tails(null)),
            statistic=statistic and (lambda null: np.where(mask, np.nan, statistic(null))),
            se=None if self.se is None else np.where(mask, np.nan, self.se),
            reason=self.reason or reason,
        )

    def mask_not_estimable(self, condition: Array | bool, reason: str) -> Estimate:
        """Set the value, interval and test to NaN where `condition` is true. `reason` replaces an earlier one."""
        if not np.any(condition):
            return self
        mask = np.asarray(condition)
        test = self.test
        if test:
            tails = test.tails
            two_sided = test.two_sided
            test = replace(
                test,
                tails=tails and (lambda: _mask_pair(mask, tails())),
                two_sided=two_sided and (lambda: np.where(mask, np.nan, two_sided())),
                statistic=None if test.statistic is None else np.where(mask, np.nan, test.statistic),
            )
        masked = self.mask_interval(mask, reason)
        claim_estimate = self.claim_estimate
        if claim_estimate:
            masked = masked.attach_claim_estimate(lambda: claim_estimate().mask_not_estimable(mask, reason))
        return replace(masked, value=np.where(mask, np.nan, self.value), test=test, reason=reason)

    def apply_transform(
        self, forward: Callable[[Array], Array], inverse: Callable[[float], ArrayOrFloat], is_increasing: bool = True
    ) -> Estimate:
        """Return the estimate under the monotone function `forward`, such as exp. The caller sets a new `se`."""
        order = slice(None, None, 1 if is_increasing else -1)

        def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
            lower, upper = self.limits(tail)[order]
            return forward(lower), forward(upper)

        def compute_tails(null: float) -> ArrayPair:
            above, below = self.tails(float(inverse(null)))[order]
            return above, below

        with np.errstate(all="ignore"):
            value = forward(self.value)
        test = self.test if is_increasing else None
        safeguard = self.safeguard
        result = Estimate(
            value=value, method=self.method, limits=compute_limits, tails=compute_tails, test=test, reason=self.reason
        )
        result = replace(result, tail_floor=self.tail_floor)
        if claim_estimate := self.claim_estimate:
            result = result.attach_claim_estimate(
                lambda: claim_estimate().apply_transform(forward, inverse, is_increasing)
            )
        return (
            result.attach_safeguard(lambda: safeguard().apply_transform(forward, inverse, is_increasing))
            if safeguard
            else result
        )


def build_test_only_estimate(test: Test) -> Estimate:
    return Estimate(value=as_float_array([np.nan]), method=test.method, test=test)


def build_not_estimable(method: str, reason: str) -> Estimate:
    return Estimate(value=as_float_array([np.nan]), method=method, reason=reason)


def select_estimate(condition: Array, build_alternative: Callable[[], Estimate], default: Estimate) -> Estimate:
    """Return `default`, with the interval and p values of `build_alternative()` where `condition` is true."""
    if not np.any(condition):
        return default
    alternative = build_alternative()
    if np.all(condition):
        return alternative

    def select_pair(field_name: str, argument: ArrayOrFloat) -> ArrayPair:
        first = getattr(alternative, field_name)(argument)
        second = getattr(default, field_name)(argument)
        return np.where(condition, first[0], second[0]), np.where(condition, first[1], second[1])

    return replace(default, limits=partial(select_pair, "limits"), tails=partial(select_pair, "tails"), statistic=None)
