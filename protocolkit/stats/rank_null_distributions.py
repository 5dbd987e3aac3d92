"""The null distributions of the sign, signed-rank and Mann-Whitney statistics, each symmetric on 0 to a total."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from protocolkit.stats.estimate import Test
from protocolkit.stats.numerics import Array, ArrayOrFloat, as_float_array, bisect, compute_upper_tail, divide
from protocolkit.stats.proportions import compute_binomial_tails

MIN_ASYMPTOTIC_SIZE = 50


@dataclass(frozen=True)
class RankNullDistribution:
    total: Array
    cdf: Callable[[Array], Array]  # P(statistic <= x)

    def build_test(self, statistic: Array, method: str) -> Test:
        return Test(
            method=method,
            tails=lambda: (self.cdf(self.total - statistic), self.cdf(statistic)),
            statistic=statistic,
        )

    def find_critical_rank(self, tail: ArrayOrFloat) -> Array:
        """Return the rank, from either end, of the confidence limits; 0 if no rank attains `tail`."""
        low = np.full_like(self.total + tail, -1)
        return as_float_array(np.rint(bisect(lambda count: self.cdf(np.floor(count)) < tail, low, self.total)))


def build_sign_null(n: Array) -> RankNullDistribution:
    return RankNullDistribution(n, lambda count: np.where(count < 0, 0, compute_binomial_tails(count, n, 0.5)[1]))


def build_clustered_sign_null(n: Array, variance: Array, df: Array) -> RankNullDistribution:
    """Return Woodruff's null. `variance`, of the proportion below the median, is floored at the binomial one."""
    sd = np.sqrt(np.fmax(variance * n**2, n / 4))
    return RankNullDistribution(
        n, lambda count: np.where(count < 0, 0, compute_upper_tail(divide(n / 2 - count - 0.5, sd), df))
    )


def build_signed_rank_null(n: Array, ties: Array, is_untied: Array) -> RankNullDistribution:
    """Return the null for `n` pairs. `ties` is the sum of t³ - t; `is_untied` means no ties and no zeros."""
    total = n * (n + 1) / 2
    return _build_exact_or_normal_null(
        total, total * (2 * n + 1) / 12 - ties / 48, is_untied, [n], _compute_signed_rank_cdf
    )


def build_mann_whitney_null(n1: Array, n2: Array, ties: Array, is_untied: Array) -> RankNullDistribution:
    row_count = n1 + n2
    variance = n1 * n2 / 12 * (row_count + 1 - divide(ties, row_count * (row_count - 1)))
    return _build_exact_or_normal_null(n1 * n2, variance, is_untied, [n1, n2], _compute_mann_whitney_cdf)


def _build_exact_or_normal_null(
    total: Array, variance: Array, is_untied: Array, sizes: list[Array], compute_exact_cdf: Callable[..., Array]
) -> RankNullDistribution:
    total, variance, is_untied, *sizes = np.broadcast_arrays(total, variance, is_untied, *sizes)
    shapes = np.rint(np.stack(sizes, axis=-1)).astype(int)
    is_exact = is_untied & (shapes < MIN_ASYMPTOTIC_SIZE).all(axis=-1)
    tables = [
        (is_exact & (shapes == shape).all(axis=-1), compute_exact_cdf(*shape.tolist()))
        for shape in np.unique(shapes[is_exact], axis=0)
    ]

    def compute_cdf(count: Array) -> Array:
        count = count + np.zeros_like(total)
        probability = compute_upper_tail(divide(total / 2 - count - 0.5, np.sqrt(np.maximum(variance, 0))))
        for studies, table in tables:
            probability[studies] = table.take(np.floor(np.nan_to_num(count[studies])).astype(int), mode="clip")
        return np.where(count < 0, 0, probability)

    return RankNullDistribution(total, compute_cdf)


@cache
def _compute_signed_rank_cdf(n: int) -> Array:
    probabilities = np.ones(1)
    for rank in range(1, n + 1):
        probabilities = (np.pad(probabilities, (0, rank)) + np.pad(probabilities, (rank, 0))) / 2
    return np.cumsum(probabilities)


@cache
def _compute_mann_whitney_cdf(n1: int, n2: int) -> Array:
    """Return the CDF from Gaussian binomial coefficients, in Python integers to prevent cancellation."""
    counts = np.zeros(n1 * n2 + 1, dtype=object)
    counts[0] = 1
    for size in range(1, n1 + 1):
        counts[n2 + size :] = counts[n2 + size :] - counts[: -n2 - size]
        for start in range(size):
            counts[start::size] = np.cumsum(counts[start::size])
    return as_float_array(np.cumsum(counts) / counts.sum())
