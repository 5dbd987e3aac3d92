"""Weighted means, variances and quantiles along the last axis. A row that weighs 0 may hold any value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from protocolkit.stats.numerics import Array, ArrayOrFloat, as_float_array, divide

_RELATIVE_TOLERANCE = 1e-11  # an SD below this fraction of the values is rounding error


@dataclass(frozen=True)
class Moments:
    n: Array
    mean: Array
    sum_of_squares: Array  # the sum of squared deviations: exactly 0 for constant values

    @property
    def variance(self) -> Array:
        return np.where(self.n > 1, divide(self.sum_of_squares, self.n - 1), np.nan)

    @property
    def sd(self) -> Array:
        return as_float_array(np.sqrt(self.variance))

    @property
    def variance_of_mean(self) -> Array:
        return divide(self.variance, self.n)


def compute_weighted_sum(weights: Array, values: Array) -> Array:
    return as_float_array(np.einsum("...r,...r->...", weights, values))


def clear_rounding_error(variance: Array, magnitude: ArrayOrFloat) -> Array:
    """Return `variance`, or zero where it is within the rounding error of numbers of `magnitude`."""
    return np.where(variance <= (_RELATIVE_TOLERANCE * magnitude) ** 2, 0.0, variance)


def clear_unweighted_values(values: Array, weights: Array) -> Array:
    """Return `values` with rows of zero weight set to 0 if any value is not finite, so that products are finite."""
    return values if np.isfinite(values).all() else np.where(weights > 0, values, 0.0)


def compute_moments(values: Array, weights: Array) -> Moments:
    values = clear_unweighted_values(as_float_array(values), weights)
    n = as_float_array(weights.sum(axis=-1))
    mean = divide(compute_weighted_sum(weights, values), n)
    deviations = values - mean[..., None]
    squares = as_float_array(np.einsum("...r,...r,...r->...", weights, deviations, deviations))
    return Moments(n + np.zeros_like(mean), mean, clear_rounding_error(squares, mean * np.sqrt(n)))


def sort_weighted_values(values: Array, weights: Array) -> tuple[Array, Array]:
    """Return `values` in ascending order and their cumulative `weights`, both broadcast to the batch."""
    order = np.argsort(values, axis=-1)
    cumulative_weights = np.cumsum(np.take_along_axis(weights, order, axis=-1), axis=-1)
    return np.broadcast_to(np.take_along_axis(values, order, axis=-1), cumulative_weights.shape), cumulative_weights


def get_value_at_rank(sorted_values: Array, cumulative_weights: Array, rank: Array) -> Array:
    """Return the first of `sorted_values` at which `cumulative_weights` reaches `rank`; NaN if out of range."""
    if not sorted_values.shape[-1]:
        return np.full(len(sorted_values), np.nan)
    index = np.sum(cumulative_weights < rank[:, None], axis=-1, keepdims=True)
    values = np.take_along_axis(sorted_values, np.minimum(index, sorted_values.shape[-1] - 1), axis=-1)[:, 0]
    return np.where((rank > 0) & (rank <= cumulative_weights[:, -1]), values, np.nan)


def compute_quantiles(values: Array, weights: Array, probabilities: Sequence[float]) -> list[Array]:
    """Return Hyndman and Fan's type 2 quantiles, which average at a step. `probabilities` lie in (0, 1)."""
    sorted_values, cumulative_weights = sort_weighted_values(values, weights)
    total = as_float_array(cumulative_weights[:, -1:].sum(axis=-1))
    return [
        sum(
            get_value_at_rank(sorted_values, cumulative_weights, total * probability * factor)
            for factor in (1 - 1e-12, 1 + 1e-12)
        )
        / as_float_array(2)
        for probability in probabilities
    ]
