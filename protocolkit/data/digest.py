"""Hashes of a table's values, which depend neither on the file's format nor on the order of its rows and columns."""

from __future__ import annotations

import zlib
from collections.abc import Iterable

import numpy as np

from protocolkit.data.table import Column, Columns
from protocolkit.plan.model import Plan

REHEARSAL_HEADER = "Simulated data"  # the column of a rehearsal's file that holds each row's checksum

_DROPPED_BITS = 28  # leaves seven significant digits, so that saving a file with 15 instead of 17 changes no hash
_CHUNK_ROWS = 16_000  # few enough for the CPU cache
_CHECKSUM_MIN = 100_000_000


def _mix_bits(bits: Column) -> None:
    """Apply the finalizer of SplitMix64 in place."""
    bits ^= bits >> 30
    bits *= 0xBF58476D1CE4E5B9
    bits ^= bits >> 27
    bits *= 0x94D049BB133111EB
    bits ^= bits >> 31


def hash_rows(columns: Columns, names: Iterable[str], hashes: Column) -> Column:
    """Return the uint64 row `hashes`, extended by the values of the columns `names`."""
    hashes = hashes.copy()
    for name in sorted(names):
        for start in range(0, len(hashes), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            values = np.add(columns[name][rows], 0.0, dtype=np.float64)  # gives -0.0 the bits of 0.0
            np.putmask(values, np.isnan(values), np.nan)
            chunk = hashes[rows]
            chunk += (values.view(np.uint64) + (1 << (_DROPPED_BITS - 1))) >> _DROPPED_BITS
            chunk += zlib.crc32(name.encode()) << 32
            _mix_bits(chunk)
    return hashes


def compute_digest(hashes: Column) -> str:
    return f"{int(hashes.sum(dtype=np.uint64)):016x}"


def compute_row_checksums(plan: Plan, columns: Columns, row_count: int) -> Column:
    """Return nine digits for each row. Ids are left out, since their codes change when rows are removed."""
    names = [name for name, variable in plan.variables.items() if not variable.formula and variable.type != "id"]
    rounded = {name: np.round(columns[name], 12) for name in names}  # as a rehearsal's file spells them
    hashes = hash_rows(rounded, names, np.zeros(row_count, np.uint64))
    return np.asarray(_CHECKSUM_MIN + hashes % (9 * _CHECKSUM_MIN))
