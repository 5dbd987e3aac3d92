"""Correlation coefficients of weighted rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy import special

from protocolkit.stats.estimate import Estimate, build_z_test
from protocolkit.stats.inference import ATANH, build_wald_estimate
from protocolkit.stats.moments import compute_moments
from protocolkit.stats.numerics import Array, ArrayPair, divide
from protocolkit.stats.ranks import Ranking

_CONTINUOUS_LEVEL_COUNT = 100  # approximates a continuous variable


def compute_correlation(first: Array, second: Array, weights: Array) -> Array:
    """Return Pearson's correlation of `first` and `second`; NaN where either is constant."""
    first_moments = compute_moments(first, weights)
    second_moments = compute_moments(second, weights)
    products = np.einsum(
        "...r,...r,...r->...", weights, first - first_moments.mean[:, None], second - second_moments.mean[:, None]
    )
    return _normalize_products(products, first_moments.sum_of_squares, second_moments.sum_of_squares)


def compute_centred_powers(first: Array, second: Array) -> list[Array]:
    """Return the features to sum for `compute_correlation_from_totals`. Centring prevents cancellation."""
    x = first - first.mean()
    y = second - second.mean()
    return [np.ones_like(x), x, y, x * x, y * y, x * y]


def compute_correlation_from_totals(totals: Array) -> Array:
    """Return the correlation from `totals` of `compute_centred_powers`, which lie along the last axis."""
    n, x, y, xx, yy, xy = np.moveaxis(totals, -1, 0)
    squares = [np.where(raw - total**2 / n > 1e-11 * raw, raw - total**2 / n, 0) for total, raw in ((x, xx), (y, yy))]
    return _normalize_products(xy - x * y / n, *squares)


def compute_rank_correlation(first_ranking: Ranking, second_ranking: Ranking, repeats: Array) -> Array:
    """Return Spearman's correlation under the integer bootstrap weights `repeats`, which keep rank sums exact."""

    def centre_ranks(ranking: Ranking) -> ArrayPair:
        counts = ranking.sum_by_rank(repeats)
        cumulative_weights = np.cumsum(counts.astype(np.int64), axis=-1)
        centred_ranks = cumulative_weights - (counts + cumulative_weights[..., -1:]) / 2
        return ranking.expand_to_rows(centred_ranks), np.vecdot(counts * centred_ranks, centred_ranks)

    first, first_squares = centre_ranks(first_ranking)
    second, second_squares = centre_ranks(second_ranking)
    return _normalize_products(np.vecdot(repeats * first, second), first_squares, second_squares)


def _normalize_products(products: Array, first_squares: Array, second_squares: Array) -> Array:
    value = np.where(
        first_squares * second_squares > 0, divide(products, np.sqrt(first_squares * second_squares)), np.nan
    )
    return np.where(np.abs(value) > 1 - 1e-13, np.sign(value), value)


def build_correlation_estimate(value: Array, n: Array, method: str) -> Estimate:
    """Return `value` with Fisher's z interval (Bonett and Wright's variance for `spearman`) and the t test of zero."""
    variance = divide(1 + value**2 / 2 if method == "spearman" else 1, n - 3)
    estimate = replace(build_wald_estimate(value, np.sqrt(variance) * (1 - value**2), method, link=ATANH), reason=None)
    estimate = estimate.mask_interval(n <= 3, "an interval needs at least four pairs")
    estimate = estimate.mask_interval(np.abs(value) == 1, "the correlation is perfect, which leaves no interval")
    statistic = value * np.sqrt(divide(n - 2, 1 - value**2))
    return estimate.attach_test(build_z_test("correlation-t", statistic, n - 2))


def convert_pearson_to_spearman(correlation: float, first_levels: int, second_levels: int) -> float:
    """Return Spearman's correlation of two normal variables cut into equally likely levels (0: not cut).

    A midrank is then a sum of step functions. The covariance of two is the integral of the bivariate normal density
    over the correlation.
    """
    if not (first_levels or second_levels):
        return float(6 / np.pi * np.arcsin(correlation / 2))
    x, y = (
        special.ndtri(np.arange(1, k) / k)
        for k in (first_levels or _CONTINUOUS_LEVEL_COUNT, second_levels or _CONTINUOUS_LEVEL_COUNT)
    )
    nodes, weights = leggauss(16)
    angles = (np.arcsin(correlation) * (nodes + 1) / 2)[:, None, None]
    x = x[:, None]
    densities = np.exp((2 * x * y * np.sin(angles) - x**2 - y**2) / (2 * np.cos(angles) ** 2)) / (2 * np.pi)
    covariance = np.arcsin(correlation) / 2 * weights @ densities.sum(axis=(1, 2))
    return float(12 * covariance / np.sqrt(((len(x) + 1) ** 2 - 1) * ((len(y) + 1) ** 2 - 1)))
