"""Order statistics of the sums of all pairs of values, in a batch of studies."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from protocolkit.stats.numerics import Array, ArrayPair, as_float_array

_MAX_ENUMERATED_SUMS = 20_000
_CELLS_PER_CHUNK = 500_000
_MAX_SEARCH_STEPS = 7000  # enough to cross the whole range of a float
_RELATIVE_TOLERANCE = 1e-13


@dataclass(frozen=True)
class PairSums:
    select_by_rank: Callable[[Array], Array]  # each study's sum at a 1-based rank
    count_sums: Callable[[float], ArrayPair]  # how many sums are at most, and how many below, a value


def build_pair_sums(first: ArrayPair, second: ArrayPair | None = None) -> PairSums:
    """Return the sums of `first` and `second`, each (values, weights). Without `second`, sum the rows i <= j."""
    sides = [np.broadcast_arrays(*side) for side in (first, second or first)]
    sizes = [int(weights.sum(axis=-1).max()) for _, weights in sides]
    has_unit_weights = all(np.all((weights == 0) | (weights == 1)) for _, weights in sides)
    if has_unit_weights and 0 < sizes[0] * sizes[1] <= _MAX_ENUMERATED_SUMS * (1 if second else 4):
        first_sorted, second_sorted = (
            np.sort(np.where(weights > 0, values, np.inf))[:, :size]
            for (values, weights), size in zip(sides, sizes, strict=True)
        )
        return _enumerate_pair_sums(first_sorted, second_sorted, is_walsh=second is None)
    tables = [
        [_FrequencyTable.from_values(*study) for study in zip(*side, strict=True)]
        for side in sides[: 2 if second else 1]
    ]
    studies = [_ImplicitSums(*pair, is_walsh=second is None) for pair in zip(tables[0], tables[-1], strict=True)]

    @cache
    def select_in_study(study: int, rank: float) -> float:
        return studies[study].select_by_rank(rank)

    def count_sums(value: float) -> ArrayPair:
        at_most, below = as_float_array([study.count_sums(value) for study in studies]).T
        return at_most, below

    return PairSums(
        lambda ranks: as_float_array([select_in_study(study, rank) for study, rank in enumerate(ranks)]), count_sums
    )


def _enumerate_pair_sums(first: Array, second: Array, is_walsh: bool) -> PairSums:
    """Enumerate the sums of small studies, in chunks. Infinity pads the rows that a study lacks."""
    rows, columns = np.triu_indices(first.shape[1])
    magnitude = sum(
        np.abs(side).max(axis=-1, keepdims=True, where=np.isfinite(side), initial=0) for side in (first, second)
    )
    tolerance = _RELATIVE_TOLERANCE * as_float_array(magnitude)
    chunk_size = max(1, _CELLS_PER_CHUNK // (first.shape[1] * second.shape[1]))

    def iterate_chunks() -> Iterator[tuple[slice, Array]]:
        for start in range(0, len(first), chunk_size):
            chunk = slice(start, start + chunk_size)
            if is_walsh:
                yield chunk, first[chunk].take(rows, axis=1) + second[chunk].take(columns, axis=1)
            else:
                yield chunk, (first[chunk, :, None] + second[chunk, None, :]).reshape(len(first[chunk]), -1)

    def select_by_rank(ranks: Array) -> Array:
        results = np.empty(len(ranks))
        for chunk, sums in iterate_chunks():
            indices = np.clip(ranks[chunk], 1, sums.shape[1]).astype(int) - 1
            if np.ptp(indices):
                sums.sort()
            else:
                sums.partition(indices[0])
            results[chunk] = sums[np.arange(len(sums)), indices]
        return np.where(np.isfinite(results) & (ranks > 0), results, np.nan)

    def count_sums(value: float) -> ArrayPair:
        results = [
            [np.count_nonzero(sums <= value + sign * tolerance[chunk], axis=-1) for sign in (1, -1)]
            for chunk, sums in iterate_chunks()
        ]
        at_most, below = as_float_array(np.concatenate(results, axis=1))
        return at_most, below

    return PairSums(select_by_rank, count_sums)


@dataclass(frozen=True)
class _FrequencyTable:
    """One study's distinct values, ascending."""

    values: Array
    weights: Array
    cumulative_weights: Array  # the weight of the first 0, 1, ... values

    @classmethod
    def from_values(cls, values: Array, weights: Array) -> _FrequencyTable:
        distinct, index = np.unique(values[weights > 0], return_inverse=True)
        totals = as_float_array(np.bincount(index, weights[weights > 0]))
        return cls(distinct, totals, np.append(0, np.cumsum(totals)))


@dataclass(frozen=True)
class _ImplicitSums:
    """All sums of a value from each table, never materialized: memory is linear, and time n log n."""

    first: _FrequencyTable
    second: _FrequencyTable
    is_walsh: bool  # both tallies are halves of the same values, and each pair i <= j counts once

    def _find_row_bounds(self, limit: float) -> Array:
        """Return, for each first value, the number of second values that give a sum of at most `limit`."""
        return np.searchsorted(self.second.values, limit - self.first.values, side="right")

    def _count_within_bounds(self, bounds: Array) -> float:
        count = self.first.weights @ self.second.cumulative_weights[bounds]
        return float((count + self.first.weights @ (bounds > np.arange(len(bounds)))) / 2 if self.is_walsh else count)

    @property
    def _magnitude(self) -> float:
        return float(sum(np.abs(tally.values[[0, -1]]).max() for tally in (self.first, self.second)))

    def count_sums(self, value: float) -> tuple[float, float]:
        """Return the numbers of sums <= `value` and < `value`, within the rounding tolerance."""
        if not (len(self.first.values) and len(self.second.values)):
            return 0, 0
        tolerance = _RELATIVE_TOLERANCE * self._magnitude
        return self._count_within_bounds(self._find_row_bounds(value + tolerance)), self._count_within_bounds(
            self._find_row_bounds(value - tolerance)
        )

    def select_by_rank(self, rank: float) -> float:
        first = self.first
        second = self.second
        start = np.zeros(len(first.values), dtype=int)
        stop = np.full(len(first.values), len(second.values))
        if not 0 < rank <= self._count_within_bounds(stop):
            return np.nan
        low = first.values[0] + second.values[0]
        high = first.values[-1] + second.values[-1]
        low_count = 0.0
        high_count = self._count_within_bounds(stop)
        for step in range(_MAX_SEARCH_STEPS):
            if np.sum(stop - start) <= _MAX_ENUMERATED_SUMS + 2 * len(start):
                break
            if (low + high) / 2 in (low, high):
                return float(high)
            # Clipped interpolation converges fast on smooth data; every third step bisects, to bound the worst case.
            fraction = np.clip((rank - low_count) / (high_count - low_count), 0.02, 0.98) if step % 3 else 0.5
            bounds = self._find_row_bounds(middle := low + fraction * (high - low))
            if (count := self._count_within_bounds(bounds)) >= rank:
                high = middle
                stop = bounds
                high_count = count
            else:
                low = middle
                start = bounds
                low_count = count
        widths = stop - start
        rows = np.repeat(np.arange(len(start)), widths)
        columns = np.arange(len(rows)) - (np.cumsum(widths) - stop)[rows]
        sums = first.values[rows] + second.values[columns]
        weights = first.weights[rows] * second.weights[columns]
        if self.is_walsh:
            weights = (weights + (rows == columns) * first.weights[rows]) / 2
        order = np.argsort(sums)
        index = np.searchsorted(np.cumsum(weights[order]), rank - low_count)
        return float(sums[order.take(index, mode="clip")])
