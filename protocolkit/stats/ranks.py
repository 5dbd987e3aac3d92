"""Ranks and placements of weighted, tied values. Values are sorted once, and then serve any number of weights.

Rows lie along the last axis. The leading axes of values and weights broadcast against each other.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from protocolkit.stats.numerics import Array, as_float_array, divide

_MAX_FLATTENED_ROWS = 2000  # up to this many, one `bincount` call for the whole batch is faster


@dataclass(frozen=True)
class Placements:
    """Two sets of rows against each other, a tie counting as half. Arrays of rows hold a value for every row."""

    area: Array  # the probability that a row of the first set exceeds one of the second; NaN if either is empty
    first: Array  # the proportion of the second set below the row. Its mean over the first set is `area`
    second: Array  # the proportion of the first set above the row. Its mean over the second set is `area`


@dataclass(frozen=True)
class Ranking:
    """Each row's 0-based rank among the distinct values. A row of weight 0 may hold any value, including NaN."""

    dense_rank: Array
    rank_count: int  # the number of ranks, which may include unused ones

    @classmethod
    def from_values(cls, values: Array) -> Ranking:
        order = _flatten_indices(np.argsort(values, axis=-1), values.shape[-1])
        sorted_values = values.take(order)
        sorted_ranks = np.zeros(values.shape, dtype=np.intp)
        np.not_equal(sorted_values[..., 1:], sorted_values[..., :-1], out=sorted_ranks[..., 1:], casting="unsafe")
        np.cumsum(sorted_ranks, axis=-1, out=sorted_ranks)
        dense_rank = np.empty(values.size, dtype=np.intp)
        dense_rank[order] = sorted_ranks
        return cls(dense_rank.reshape(values.shape), int(sorted_ranks[..., -1:].max(initial=0)) + 1)

    @classmethod
    def from_levels(cls, indices: Array, level_count: int) -> Ranking:
        """Rank an ordinal or binary column by its level `indices`, without sorting."""
        return cls(np.where(np.isfinite(indices), indices, 0).astype(np.intp), level_count)

    @classmethod
    def from_column(cls, values: Array, level_count: int) -> Ranking:
        """Rank a column. `level_count` is 0 if it is numeric."""
        return cls.from_levels(values, level_count) if level_count else cls.from_values(values)

    def sum_by_rank(self, weights: Array | None) -> Array:
        """Return the total of `weights` at each rank, or the row count if it is None: shape (..., ranks)."""
        dense_rank, weights = (
            (self.dense_rank, None) if weights is None else np.broadcast_arrays(self.dense_rank, weights)
        )
        shape = (*dense_rank.shape[:-1], self.rank_count)
        if dense_rank.ndim == 2 and len(dense_rank) > 1 and dense_rank.shape[-1] > _MAX_FLATTENED_ROWS:
            study_totals = np.empty(shape)
            for study, study_ranks in enumerate(dense_rank):
                study_totals[study] = np.bincount(
                    study_ranks, None if weights is None else weights[study], minlength=self.rank_count
                )
            return study_totals
        totals = np.bincount(
            _flatten_indices(dense_rank, self.rank_count).ravel(),
            None if weights is None else weights.ravel(),
            minlength=math.prod(shape),
        )
        return as_float_array(totals.reshape(shape))

    def expand_to_rows(self, by_rank: Array) -> Array:
        """Return, for each row, the entry of `by_rank` at its rank."""
        if self.dense_rank.size == self.dense_rank.shape[-1]:
            return by_rank.take(self.dense_rank.ravel(), axis=-1)
        return by_rank.take(
            _flatten_indices(
                np.broadcast_to(self.dense_rank, (*by_rank.shape[:-1], self.dense_rank.shape[-1])), self.rank_count
            )
        )

    def compute_midranks(self, weights: Array) -> Array:
        """Return the 1-based midranks. A row of weight w counts as w tied rows."""
        return self.expand_to_rows(compute_weight_below(self.sum_by_rank(weights)) + 0.5)

    def compute_tie_correction(self, weights: Array) -> Array:
        """Return the sum of t³ - t over sets of t tied rows, which corrects the variance of a rank test."""
        counts = self.sum_by_rank(weights)
        return as_float_array(np.sum(counts * (counts * counts - 1), axis=-1))

    def compute_placements(self, first_weights: Array, second_weights: Array) -> Placements:
        first = self.sum_by_rank(first_weights)
        second = self.sum_by_rank(second_weights)
        first_size = first.sum(axis=-1, keepdims=True)
        second_size = second.sum(axis=-1, keepdims=True)
        below = compute_weight_below(second)
        above = first_size - compute_weight_below(first)
        area = divide(np.vecdot(first, below), (first_size * second_size)[..., 0])
        return Placements(
            area, self.expand_to_rows(divide(below, second_size)), self.expand_to_rows(divide(above, first_size))
        )


def compute_weight_below(rank_weights: Array) -> Array:
    """Return, for each rank, the weight of the lower ranks plus half of its own."""
    return as_float_array(np.cumsum(rank_weights, axis=-1) - rank_weights / 2)


def _flatten_indices(indices: Array, width: int) -> Array:
    """Convert `indices` along a last axis of length `width` to indices into the flattened array."""
    leading = indices.shape[:-1]
    return indices if math.prod(leading) == 1 else indices + width * np.arange(math.prod(leading)).reshape(*leading, 1)
