"""Merge numbers that differ only by floating-point error."""

from __future__ import annotations

import numpy as np

from protocolkit.data.read_log import ReadLog
from protocolkit.data.table import Column

MIN_INEXACT_LENGTH = 14  # characters; a shorter number cannot be within the tolerance of another
_TOLERANCE = 1e-12  # relative; 2021.3 - 2019.3 errs by about 1e-13
_DECIMALS = 6
_MAX_MAGNITUDE = 1e6


def merge_near_ties(log: ReadLog, numbers: Column) -> Column:
    """Return `numbers` with 2.000000000000007 as 2, and with each run of nearly equal values as the lowest of them."""
    tolerance = np.where(np.abs(numbers) < _MAX_MAGNITUDE, _TOLERANCE * np.abs(numbers), 0)
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = numbers.round(_DECIMALS)
        merged = np.where(np.abs(rounded - numbers) <= tolerance, rounded, numbers)
        ordered = np.sort(merged)
        gaps = np.diff(ordered)
    is_tied = (gaps <= _TOLERANCE * np.abs(ordered[1:])) & (np.abs(ordered[1:]) < _MAX_MAGNITUDE)
    if len(moved := np.flatnonzero(is_tied & (gaps > 0)) + 1):
        run_starts = np.flatnonzero(np.append(True, ~is_tied))
        targets = ordered[run_starts[np.searchsorted(run_starts, moved, side="right") - 1]]
        is_moved = np.isin(merged, ordered[moved])
        merged[is_moved] = targets[np.searchsorted(ordered[moved], merged[is_moved])]
    if np.any(merged != numbers):
        log.corrections.add("rounding_error")
    return merged
