"""Pooling the effects of studies, which lie along the last axis. A study that weighs 0 may hold any value."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protocolkit.stats.anova import compute_hedges_correction
from protocolkit.stats.estimate import Estimate, build_test_only_estimate, build_z_test
from protocolkit.stats.linear_models import fit_linear
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, bisect, divide

_TAU2_GRID = np.concatenate([[0], np.geomspace(1e-8, 1e2, 61)])  # tau² over a bound on the variance of the effects


def compute_log_risk_ratio(events: ArrayPair, totals: ArrayPair) -> ArrayPair:
    """Return the effect and its variance, as the other effect measures do."""
    a, c = events
    first, second = totals
    return np.log(divide(a * second, c * first)), divide(1, a) - divide(1, first) + divide(1, c) - divide(1, second)


def compute_log_odds_ratio(events: ArrayPair, totals: ArrayPair) -> ArrayPair:
    a, c = events
    b = totals[0] - events[0]
    d = totals[1] - events[1]
    return np.log(divide(a * d, b * c)), divide(1, a) + divide(1, b) + divide(1, c) + divide(1, d)


def compute_mean_difference(means: ArrayPair, sds: ArrayPair, totals: ArrayPair) -> ArrayPair:
    return means[0] - means[1], divide(sds[0] ** 2, totals[0]) + divide(sds[1] ** 2, totals[1])


def compute_hedges_g(means: ArrayPair, sds: ArrayPair, totals: ArrayPair) -> ArrayPair:
    """Return Hedges' g with the exact bias correction, and its large-sample variance."""
    df = totals[0] + totals[1] - 2
    pooled = np.sqrt(divide((totals[0] - 1) * sds[0] ** 2 + (totals[1] - 1) * sds[1] ** 2, df))
    g = compute_hedges_correction(df) * divide(means[0] - means[1], pooled)
    return g, divide(1, totals[0]) + divide(1, totals[1]) + g**2 / (2 * (df + 2))


@dataclass(frozen=True)
class PooledEffect:
    relative_weights: Array  # each study's weight
    mean: Array
    variance: Array
    q: Array  # the weighted sum of squares about the mean


@dataclass(frozen=True)
class StudyEffects:
    effects: Array
    variances: Array
    counts: Array  # how often each study occurs

    @classmethod
    def from_arrays(cls, effects: Array, variances: Array, counts: Array) -> StudyEffects:
        effects, variances, counts = np.broadcast_arrays(effects, variances, counts)
        return cls(np.where(counts > 0, effects, 0.0), np.where(counts > 0, variances, 1.0), counts)

    @cached_property
    def study_count(self) -> Array:
        return as_float_array(self.counts.sum(axis=-1))

    def pool_effects(self, tau2: ArrayOrFloat = 0.0) -> PooledEffect:
        weights = self.counts / (self.variances + as_float_array(tau2)[..., None])
        variance = divide(1, weights.sum(axis=-1))
        mean = np.sum(weights * self.effects, axis=-1) * variance
        q = np.sum(weights * (self.effects - mean[:, None]) ** 2, axis=-1)
        return PooledEffect(weights * variance[:, None], mean, variance, q)

    @cached_property
    def typical_variance(self) -> Array:
        """The typical within-study variance, as Higgins and Thompson define it for I²."""
        first, second = (np.sum(self.counts / self.variances**power, axis=-1) for power in (1, 2))
        return divide(self.study_count - 1, first - divide(second, first))

    def compute_dersimonian_laird_tau2(self) -> Array:
        return as_float_array(
            np.maximum(divide(self.pool_effects().q, self.study_count - 1) - 1, 0) * self.typical_variance
        )

    def compute_reml_tau2(self) -> Array:
        """Return the REML tau². The likelihood can be bimodal, so a grid search precedes the bisection."""

        def compute_deviance(tau2: Array) -> Array:
            pooled = self.pool_effects(tau2)
            log_determinant = np.sum(self.counts * np.log(self.variances + tau2[:, None]), axis=-1)
            return as_float_array(log_determinant - np.log(pooled.variance) + pooled.q)

        def is_likelihood_increasing(tau2: Array) -> Array:
            pooled = self.pool_effects(tau2)
            precision = 1 / (self.variances + tau2[:, None])
            squares = (self.effects - pooled.mean[:, None]) ** 2 + pooled.variance[:, None]
            return np.asarray(np.sum(self.counts * precision * (precision * squares - 1), axis=-1) > 0)

        bound = np.sum(self.counts * (self.effects - self.pool_effects().mean[:, None]) ** 2, axis=-1)
        best_index = np.argmin([compute_deviance(step * bound) for step in _TAU2_GRID], axis=0)
        low, high = (_TAU2_GRID[np.clip(best_index + offset, 0, len(_TAU2_GRID) - 1)] * bound for offset in (-1, 1))
        return np.where((low == 0) & ~is_likelihood_increasing(low), 0.0, bisect(is_likelihood_increasing, low, high))


def run_funnel_asymmetry_test(effects: Array, precisions: Array, counts: Array, method: str) -> Estimate:
    """Return the t test of the intercept in a regression of `effects` times `precisions` on `precisions`.

    The inverse standard error as the precision gives Egger's test; the square root of the effective size, Deeks'.
    """
    precisions = np.where(counts > 0, precisions, 0.0)
    fit = fit_linear(np.stack([np.ones_like(precisions), precisions], axis=1), effects * precisions, counts)
    intercept = fit.estimate_contrast(np.array([1.0, 0.0]), method)
    t = divide(intercept.value, as_float_array(intercept.se))
    test = build_test_only_estimate(build_z_test(method, t, fit.df)).mask_not_estimable(
        np.isnan(t), "the studies are alike in size, or in effect"
    )
    return test.mask_not_estimable(counts.sum(axis=-1) < 3, "it needs at least three studies")
