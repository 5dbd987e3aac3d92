"""What a worksheet's values do not tell: hidden rows, strike-through, percent formats and formulas."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

Merge = tuple[tuple[int, int], tuple[int, int]]

MAX_SPARSE_AREA = 2_000_000  # cells; calamine allocates the whole rectangle, at 32 bytes a cell
_MAX_AREA_PER_VALUE = 50
_STRING = re.compile(r'"[^"]*"')
_OTHER_SHEET = re.compile(r"('[^']*'|[\w.\[\]]+)![$A-Z0-9:]+")
_REFERENCE = re.compile(r"(?<![\w.])\$?[A-Z]{1,3}\$?([0-9]+)(?::\$?[A-Z]{1,3}\$?([0-9]+))?(?![\w(])")


class CellStyle(NamedTuple):
    is_percent: bool = False
    is_struck: bool = False


@dataclass(frozen=True)
class Formula:
    is_aggregate: bool  # of several other rows, without its own
    source_rows: frozenset[int]  # the ends of its references, if none is to its own row
    is_local: bool  # whether it refers to cells, and only to those of its own sheet

    @classmethod
    def parse(cls, text: str, row: int) -> Formula:
        """`text` is in A1 notation, and `row` is the index of its cell's row."""
        text, external_count = _OTHER_SHEET.subn("", _STRING.sub("", text))
        spans = [(int(first) - 1, int(last or first) - 1) for first, last in _REFERENCE.findall(text)]
        is_table_row = "[@" in text or "#This Row" in text
        if is_table_row or "ROW(" in text or any(first <= row <= last for first, last in spans):
            return cls(False, frozenset(), not external_count)
        is_aggregate = "[" in text or any(first != last for first, last in spans)
        source_rows = frozenset(end for span in spans for end in span)
        return cls(is_aggregate, source_rows, bool(spans or is_aggregate) and not external_count)


@dataclass
class SheetFormats:
    """Rows and columns are indices from 0. Mappings are by column."""

    hidden_rows: list[int] = field(default_factory=list)
    struck: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    percent: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    formulas: defaultdict[int, dict[int, Formula]] = field(default_factory=lambda: defaultdict(dict))
    unread_formulas: defaultdict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # stored compiled
    uncalculated: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    merges: list[Merge] = field(default_factory=list)  # only where calamine does not report them
    has_conditional_strike: bool = False
    value_count: int = 0
    last_row: int = 0
    last_column: int = 0

    def add_cell(self, row: int, column: int, style: CellStyle) -> None:
        """Record a cell that holds a value."""
        self.value_count += 1
        if row > self.last_row:
            self.last_row = row
        if column > self.last_column:
            self.last_column = column
        if style.is_percent:
            self.percent[column].append(row)
        if style.is_struck:
            self.struck[column].append(row)

    @property
    def has_stray_cell(self) -> bool:
        return is_sparse(self.last_row + 1, self.last_column + 1, self.value_count)


def is_sparse(row_count: int, column_count: int, value_count: int) -> bool:
    return row_count * column_count > max(MAX_SPARSE_AREA, _MAX_AREA_PER_VALUE * value_count)
