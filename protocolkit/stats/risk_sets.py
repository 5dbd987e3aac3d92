"""Sorted event times and their ties, for Kaplan-Meier curves, the log-rank test and Cox's model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protocolkit.stats.numerics import Array, as_float_array

_TIE_TOLERANCE = 1e-10  # relative; far above the error of a subtraction, and far below any clock's resolution


def take_rows(values: Array, index: Array) -> Array:
    """Gather along the last axis. `index` has the shape (batch, rows); `values` may have a middle axis of terms."""
    if len(index) == 1:
        return np.asarray(np.take(values, index[0], axis=-1))
    return np.take_along_axis(values, index if values.ndim == 2 else index[:, None], axis=-1)


def compute_reverse_cumsum(values: Array) -> Array:
    """Return, for each row, the sum of `values` over it and all later rows."""
    return as_float_array(np.cumsum(values[..., ::-1], axis=-1)[..., ::-1])


def shift_right(values: Array, fill_value: float = 0.0) -> Array:
    """Return the previous row's value, with `fill_value` in the first row."""
    return np.concatenate([np.full((*values.shape[:-1], 1), fill_value), values], axis=-1)[..., :-1]


def find_run_bounds(is_start: Array) -> tuple[Array, Array]:
    """Return the first and last index of each row's run, where `is_start` marks the start of each run."""
    index = np.arange(is_start.shape[-1])
    ends = np.where(np.roll(is_start, -1, axis=-1), index, len(index))
    first = np.maximum.accumulate(np.where(is_start, index, 0), axis=-1)
    return first, np.minimum.accumulate(ends[:, ::-1], axis=-1)[:, ::-1]


def merge_close_times(times: Array, fixed_times: Sequence[float]) -> Array:
    """Return `times` with each run of nearly equal values set to its lowest, or to the one of `fixed_times` in it."""
    distinct = np.unique(np.append(times, fixed_times))
    is_close = np.diff(distinct, prepend=-np.inf) < _TIE_TOLERANCE * distinct
    if not is_close.any():
        return times
    run_index = np.cumsum(~is_close) - 1
    run_values = distinct[~is_close]
    run_values[run_index[np.searchsorted(distinct, fixed_times)]] = fixed_times
    return as_float_array(run_values[run_index[np.searchsorted(distinct, times)]])


@dataclass(frozen=True)
class RiskSets:
    """Each array has the shape (batch, rows): ascending in time, with events ahead of censorings at the same time.

    A row that weighs w is repeated w times, since Efron's rule for ties needs each event singly.
    """

    source: Array  # each row's index in the input
    time: Array  # -1 in the rows that only pad a smaller study
    event: Array
    present: Array

    @classmethod
    def from_times(cls, time: Array, event: Array, weights: Array) -> RiskSets:
        time, event, weights = np.broadcast_arrays(time, event == 1, weights)
        source = None
        if np.any((weights != 0) & (weights != 1)):
            counts = np.rint(weights).astype(int)
            totals = counts.sum(axis=-1, keepdims=True)
            weights = np.arange(totals.max()) < totals
            source = np.zeros(weights.shape, dtype=int)
            source[weights] = np.repeat(np.indices(counts.shape)[1].ravel(), counts.ravel())
            time = take_rows(time, source)
            event = take_rows(event, source)
        present = weights > 0
        # Floats that are not negative sort as their bits do, which leaves the sign's bit free to order the ties.
        bits = as_float_array(np.abs(time)).view(np.uint64)
        order = np.argsort(np.where(present, (bits << 1 | ~event) + 1, 0), axis=-1)
        present = take_rows(present, order)
        time = np.where(present, take_rows(time, order), -1.0)
        return cls(
            order if source is None else take_rows(source, order), time, take_rows(event, order) & present, present
        )

    def sort_values(self, values: Array) -> Array:
        """Reorder `values` from the input order to that of the risk sets."""
        return take_rows(values, self.source)

    def select_studies(self, studies: Array | slice) -> RiskSets:
        if isinstance(studies, slice):
            return self
        return RiskSets(self.source[studies], self.time[studies], self.event[studies], self.present[studies])

    @cached_property
    def _ties(self) -> tuple[Array, Array] | None:
        """The first and last of the events that each one ties with; None if no two events tie."""
        tied = self.event & (self.time == shift_right(self.time, np.nan))
        return find_run_bounds(~tied) if tied.any() else None

    def take_at_first_tie(self, values: Array) -> Array:
        """Return, for each row, the entry of `values` at the first event that it ties with."""
        return values if self._ties is None else take_rows(values, self._ties[0])

    def take_at_last_tie(self, values: Array) -> Array:
        return values if self._ties is None else take_rows(values, self._ties[1])

    def sum_at_risk(self, values: Array) -> Array:
        """Return, for each event, the sum of `values` over the rows at risk at its time."""
        return self.take_at_first_tie(compute_reverse_cumsum(values))

    @cached_property
    def tied_events(self) -> Array:
        """For each event, the number of events at its time."""
        return np.ones(self.time.shape) if self._ties is None else self._ties[1] - self._ties[0] + 1.0

    @cached_property
    def _efron_fraction(self) -> Array:
        """The fraction of a row's tied events that Efron's rule treats as having already occurred."""
        index = np.arange(self.time.shape[-1])[None]
        return as_float_array(
            (index - self.take_at_first_tie(np.broadcast_to(index, self.time.shape))) / self.tied_events
        )

    def compute_efron_sums(self, values: Array) -> Array:
        """Return `sum_at_risk` of `values` under Efron's rule."""
        sums = compute_reverse_cumsum(values)
        if self._ties is None:
            return sums
        fraction = self._efron_fraction if values.ndim == 2 else self._efron_fraction[:, None]
        later_sums = shift_right(sums[..., ::-1])[..., ::-1]
        return as_float_array(
            (1 - fraction) * self.take_at_first_tie(sums) + fraction * self.take_at_last_tie(later_sums)
        )

    def compute_efron_exposures(self, values: Array) -> Array:
        """Transpose `compute_efron_sums`: sum `values` over the events for which each row is at risk."""
        if self._ties is None:
            return as_float_array(np.cumsum(values, axis=-1))
        late = values * (self._efron_fraction if values.ndim == 2 else self._efron_fraction[:, None])
        return as_float_array(
            self.take_at_last_tie(np.cumsum(values - late, axis=-1))
            + self.take_at_first_tie(shift_right(np.cumsum(late, axis=-1)))
        )

    def average_over_ties(self, values: Array) -> Array:
        """Return, for each event, the mean of `values` (batch, terms, rows) over the events at its time."""
        if self._ties is None:
            return values
        cumulative = np.cumsum(values, axis=-1)
        return as_float_array(
            (self.take_at_last_tie(cumulative) - self.take_at_first_tie(cumulative - values))
            / self.tied_events[:, None]
        )

    def restore_row_order(self, values: Array, row_count: int) -> Array:
        """Return `values` in input order, summed over each row's repeats: shape (batch, terms, `row_count`)."""
        batch, terms, _ = values.shape
        index = self.source[:, None] + row_count * np.arange(batch * terms).reshape(batch, terms, 1)
        sums = np.bincount(index.ravel(), (values * self.present[:, None]).ravel(), batch * terms * row_count)
        return as_float_array(sums.reshape(batch, terms, row_count))
