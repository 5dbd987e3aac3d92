"""Intraclass correlations from the analysis of variance of cases by raters (McGraw and Wong 1996)."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from protocolkit.stats.clusters import compute_effective_df
from protocolkit.stats.estimate import Estimate, Test
from protocolkit.stats.inference import NO_VARIATION, Link, build_wald_estimate
from protocolkit.stats.moments import clear_rounding_error, clear_unweighted_values, compute_moments
from protocolkit.stats.numerics import (
    Array,
    ArrayOrFloat,
    ArrayPair,
    as_float_array,
    bisect,
    compute_both_tails,
    compute_upper_tail,
    divide,
)

_CANCELLATION_TOLERANCE = 1e-13  # a sum of squares below this fraction of the total is rounding error
_MAX_Z = 7.0  # above it, 1 minus the tail probability loses precision
_MIN_DF = 0.1  # below it, the approximate interval can exclude its own estimate


def iterate_icc_features(readings: Sequence[Array]) -> Iterator[Array]:
    """Yield the features to sum for `MeanSquares.from_totals`. Centring on one value prevents cancellation."""
    origin = readings[0][:, :1]
    means = as_float_array(sum(reading - origin for reading in readings) / len(readings))
    yield from (np.ones_like(means), means, means**2)
    yield as_float_array(sum((reading - origin - means) ** 2 for reading in readings))
    yield from (reading - origin - means for reading in readings)


def compute_f_tails(statistic: Array, df: ArrayOrFloat, error_df: ArrayOrFloat) -> ArrayPair:
    return special.fdtrc(df, error_df, statistic), special.fdtr(df, error_df, statistic)


@dataclass(frozen=True)
class Jackknife:
    variance: Array
    df: Array
    bias: ArrayOrFloat = 0.0


@dataclass(frozen=True)
class MeanSquares:
    n: Array
    k: int
    cases: Array
    raters: Array  # equal to `error` in the forms that have no separate rater effect
    error: Array
    error_df: Array
    is_absolute: bool

    @classmethod
    def from_totals(cls, totals: Array, form: str) -> MeanSquares:
        n, means, squared_means, within = np.moveaxis(totals[..., :4], -1, 0)
        k = totals.shape[-1] - 4
        between = k * (squared_means - divide(means**2, n))
        offsets = divide(np.sum(totals[..., 4:] ** 2, axis=-1), n)
        residual, df = (within, n * (k - 1)) if form == "one-way" else (within - offsets, (n - 1) * (k - 1))
        between = np.where(between > _CANCELLATION_TOLERANCE * (k * squared_means + within), between, 0)
        error = divide(
            np.where(residual > _CANCELLATION_TOLERANCE * within + _CANCELLATION_TOLERANCE**2 * between, residual, 0),
            df,
        )
        is_absolute = form == "absolute"
        return cls(n, k, divide(between, n - 1), offsets / (k - 1) if is_absolute else error, error, df, is_absolute)

    def compute_icc(self, factor: ArrayOrFloat = 1.0) -> Array:
        """Return the ICC with the cases' mean square multiplied by `factor`. A quantile of F gives a limit."""
        cases = self.cases * factor
        return divide(cases - self.error, cases + (self.k - 1) * self.error + self._offset_variance * self.k)

    @property
    def _offset_variance(self) -> Array:
        return divide(self.raters - self.error, self.n)

    def _compute_expected_case_square(self, icc: ArrayOrFloat) -> ArrayPair:
        """Return the cases' mean square that `icc` implies, as its rater term and its error term."""
        odds = self.k * divide(icc, 1 - icc)
        return odds * self.raters / self.n, (1 + odds * (self.n - 1) / self.n) * self.error

    def estimate_icc(self, method: str) -> Estimate:
        df = self.error_df
        if self.is_absolute:  # Satterthwaite's
            rater_term, error_term = self._compute_expected_case_square(self.compute_icc())
            df = divide(self.cases**2, rater_term**2 / (self.k - 1) + divide(error_term**2, df))

        def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
            return self.compute_icc(special.fdtri(df, self.n - 1, tail)), self.compute_icc(
                1 / special.fdtri(self.n - 1, df, tail)
            )

        def compute_tails(null: float) -> ArrayPair:
            expected = np.maximum(np.add(*self._compute_expected_case_square(null)), 0)
            return compute_f_tails(divide(self.cases, expected), self.n - 1, df)

        estimate = Estimate(value=self.compute_icc(), method=method, limits=compute_limits, tails=compute_tails)
        return self._mask_degenerate(estimate, ~(df > _MIN_DF) | (self.cases == 0))

    def estimate_for_random_raters(self, method: str) -> Estimate:
        """Return the modified large-sample interval (Ionan and others 2014), which allows for few raters.

        The ICC exceeds a value if the cases' mean square exceeds what that value implies, so it bounds that difference.
        """
        dfs = self.n - 1, as_float_array(self.k - 1), self.error_df

        def build_rejection_test(tail: ArrayOrFloat, sign: int) -> Callable[[ArrayOrFloat], Array]:
            """Return a predicate: whether the ICC is significantly above a value, or below it if `sign` is -1."""
            lower_factors = [1 - df / special.chdtri(df, tail) for df in dfs]
            upper_factors = [df / special.chdtri(df, 1 - tail) - 1 for df in dfs]
            case_factor, *other_factors = (
                (lower_factors[0], *upper_factors[1:]) if sign > 0 else (upper_factors[0], *lower_factors[1:])
            )
            ratios = [special.fdtri(dfs[0], df, 1 - tail if sign > 0 else tail) for df in dfs[1:]]
            cross = [
                ((f - 1) ** 2 - (case_factor * f) ** 2 - factor**2) / f
                for f, factor in zip(ratios, other_factors, strict=True)
            ]

            def is_rejected(icc: ArrayOrFloat) -> Array:
                rater_term, error_term = self._compute_expected_case_square(icc)
                components = np.maximum(rater_term, 0), np.maximum(error_term + np.minimum(rater_term, 0), 0)
                terms = (
                    p * (p * factor**2 + c * self.cases)
                    for p, factor, c in zip(components, other_factors, cross, strict=True)
                )
                margin = np.sqrt(np.maximum((case_factor * self.cases) ** 2 + sum(terms), 0))
                return np.asarray(sign * (self.cases - components[0] - components[1]) > margin)

            return is_rejected

        def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
            is_below = build_rejection_test(tail, -1)
            return bisect(build_rejection_test(tail, 1), -1, self.compute_icc()), bisect(
                lambda icc: ~is_below(icc), self.compute_icc(), 1
            )

        def compute_tails(null: float) -> ArrayPair:
            is_above = self.compute_icc() > null

            def is_null_rejected(z: Array) -> Array:
                return np.where(
                    is_above,
                    build_rejection_test(compute_upper_tail(z), 1)(null),
                    build_rejection_test(compute_upper_tail(z), -1)(null),
                )

            z = bisect(is_null_rejected, np.zeros_like(self.cases), _MAX_Z, steps=40)
            return compute_both_tails(np.where(is_above, z, -z))

        return self._mask_degenerate(
            Estimate(value=self.compute_icc(), method=method, limits=compute_limits, tails=compute_tails),
            self.cases == 0,
        )

    def estimate_for_fixed_raters(self, jackknife: Jackknife, method: str) -> Estimate:
        """Return the t interval on Fisher's z, centered on the estimate less `jackknife.bias`."""
        value = self.compute_icc()
        link = build_fisher_link(self.k)
        z_se = np.sqrt(jackknife.variance)
        center = link.inverse(link.forward(value) - jackknife.bias)
        estimate = build_wald_estimate(
            center, divide(z_se, link.derivative(center)), method, link=link, df=jackknife.df
        )
        estimate = replace(estimate, value=value, se=divide(z_se, link.derivative(value)), reason=None)
        estimate = self._mask_degenerate(estimate, self.cases == 0)
        return estimate.mask_interval(~((z_se > 0) & np.isfinite(center)), "without one case, " + NO_VARIATION)

    def _mask_degenerate(self, estimate: Estimate, is_flat: Array) -> Estimate:
        estimate = estimate.mask_interval(self.compute_icc() == 1, "the readings agree perfectly, so " + NO_VARIATION)
        return estimate.mask_interval(is_flat, "the cases hardly differ on average")

    def run_zero_icc_test(self, method: str) -> Test:
        statistic = divide(self.cases, self.error)
        df = (self.n - 1, self.error_df)
        return Test(method=method, tails=lambda: compute_f_tails(statistic, *df), statistic=statistic, df=df)


def build_fisher_link(raters: int) -> Link:
    """Return Fisher's z for an ICC of `raters` readings: half the logarithm of the F ratio that it implies."""
    return Link(
        lambda icc: np.log(divide(np.maximum(1 + (raters - 1) * icc, 0), 1 - icc)) / 2,
        lambda z: 1 - raters / (np.exp(2 * z) + raters - 1),
        lambda icc: divide(raters / 2, (1 + (raters - 1) * icc) * (1 - icc)),
    )


def compute_jackknife(totals: Array, unit_totals: Array, counts: Array) -> Jackknife:
    """Return the jackknife of the absolute ICC on Fisher's z, with Satterthwaite's df.

    `unit_totals` has the shape (features, batch, units), and `counts` says how often each unit occurs.
    """
    squares = MeanSquares.from_totals(np.moveaxis(totals.T[:, :, None] - unit_totals, 0, -1), "absolute")
    link = build_fisher_link(squares.k)
    unit_count = counts.sum(axis=-1)
    left_out = clear_unweighted_values(link.forward(squares.compute_icc()), counts)
    summary = compute_moments(left_out, counts)
    return Jackknife(
        variance=clear_rounding_error(summary.sum_of_squares * divide(unit_count - 1, unit_count), 1.0),
        df=compute_effective_df(counts * (left_out - summary.mean[:, None]) ** 2, unit_count),
        bias=(unit_count - 1)
        * (summary.mean - link.forward(MeanSquares.from_totals(totals, "absolute").compute_icc())),
    )


def apply_spearman_brown(icc: ArrayOrFloat, readings: float) -> Array:
    """Return the ICC of a mean of `readings` values; the reciprocal of `readings` gives the inverse function.

    It tends to -inf as `icc` approaches -1 / (`readings` - 1).
    """
    return divide(readings * icc, np.maximum(1 + (readings - 1) * icc, 0))
