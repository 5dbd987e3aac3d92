"""The output of every reader: the cells of the declared columns, as text."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import SupportsInt

import numpy as np
import pyarrow as pa

from protocolkit.data.arrow_arrays import TextArray, build_text_array, is_filled, take_texts
from protocolkit.data.table import Column

_build_empty_indices = partial(np.zeros, 0, dtype=int)


@dataclass(frozen=True)
class Cells:
    header: str
    texts: TextArray  # trimmed
    rows: Column  # each cell's row number, as the user sees it
    is_typed: Column  # whether the file holds a number or date there, formatted with a decimal point or as ISO
    labels: Mapping[str, str] = field(default_factory=dict)  # the file's value labels, by code
    user_missing: frozenset[str] = frozenset()  # the values that the file itself marks as missing
    max_exact_integer: float = math.inf  # the column's storage type rounds larger integers

    @cached_property
    def is_filled(self) -> Column:
        return is_filled(self.texts)

    def get_text(self, position: SupportsInt) -> str:
        return str(self.texts[int(position)].as_py())

    def take(self, positions: Column) -> Cells:
        return replace(
            self, texts=take_texts(self.texts, positions), rows=self.rows[positions], is_typed=self.is_typed[positions]
        )

    def clear_cells(self, mask: Column) -> Cells:
        """Return these cells with those in `mask` emptied."""
        if not mask.any():
            return self
        positions = np.where(mask, len(mask), np.arange(len(mask)))
        return replace(self, texts=take_texts(pa.concat_arrays([self.texts, build_text_array([""])]), positions))


@dataclass(frozen=True, kw_only=True)
class RowMarks:
    """Sorted row numbers that a workbook marks by format or formula. Mappings are by header key."""

    hidden: Column = field(default_factory=_build_empty_indices)
    struck: Column = field(default_factory=_build_empty_indices)  # the id, or every value, is struck through
    struck_cells: Mapping[str, Column] = field(default_factory=dict)
    summary_formulas: Column = field(default_factory=_build_empty_indices)  # a declared cell aggregates other rows
    mixed_summary_formulas: Column = field(
        default_factory=_build_empty_indices
    )  # those that also hold an entered value
    unread_formulas: Column = field(
        default_factory=_build_empty_indices
    )  # formulas of unknown text, where others have entries
    formulas_only: Column = field(
        default_factory=_build_empty_indices
    )  # filled-down formulas without any entered value
    uncalculated: Mapping[str, Column] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Sheet:
    columns: Mapping[str, Cells]  # by header key: the declared ones, and those that say how to read them
    first_column: Cells  # the leftmost column, declared or not
    rows: Column
    is_empty: Column  # mask of the rows that are blank in every column; only in text files and workbooks
    separator: str | None = None  # of a text file
    marks: RowMarks = field(default_factory=RowMarks)

    def has_row_in(self, row_numbers: Column) -> Column:
        return np.isin(self.rows, row_numbers) if len(row_numbers) else np.zeros(len(self.rows), dtype=bool)

    def filter_rows(self, mask: Column) -> Sheet:
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def take(self, positions: Column) -> Sheet:
        return replace(
            self,
            columns={header: cells.take(positions) for header, cells in self.columns.items()},
            first_column=self.first_column.take(positions),
            rows=self.rows[positions],
            is_empty=self.is_empty[positions],
        )


def stack_sheets(sheets: Sequence[Sheet]) -> Sheet:
    """Return the rows of all `sheets`, in the columns that they share."""
    if len(sheets) == 1:
        return sheets[0]
    keys = [key for key in sheets[0].columns if all(key in sheet.columns for sheet in sheets)]
    first = _stack_cells([sheet.first_column for sheet in sheets])
    return Sheet(
        columns={key: _stack_cells([sheet.columns[key] for sheet in sheets]) for key in keys},
        first_column=first,
        rows=first.rows,
        is_empty=np.concatenate([sheet.is_empty for sheet in sheets]),
    )


def _stack_cells(parts: Sequence[Cells]) -> Cells:
    return Cells(
        parts[0].header,
        pa.concat_arrays([part.texts for part in parts]),
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.is_typed for part in parts]),
        {code: label for part in parts for code, label in part.labels.items()},
    )
