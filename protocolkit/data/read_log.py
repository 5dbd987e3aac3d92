"""The log of reading one file: its findings, grouped by cause, and what was skipped or changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn, SupportsInt

import numpy as np

from protocolkit.data.arrow_arrays import factorize_texts, take_texts
from protocolkit.data.cells import Cells
from protocolkit.data.table import Column
from protocolkit.diagnostics import Finding, StudyError, format_list
from protocolkit.plan.levels import fold_text
from protocolkit.plan.model import Variable

MAX_LISTED = 20
_MAX_QUOTED_LENGTH = 60
SKIPPED_ROWS = {
    "empty": "empty rows skipped",
    "no_values": "rows with nothing in any declared column skipped",
    "repeated_header": "repeats of the header row skipped",
    "summary": "summary rows skipped",
    "legend": "legend rows skipped",
    "note": "notes skipped",
    "formulas_only": "rows with formulas but no entered value skipped",
    "redcap_joined": "REDCap rows of a participant's own fields joined to the other rows",
    "redcap_other_instrument": "REDCap rows of other repeating instruments skipped",
}
# These are records, so that documents report them in the flow and not among the adjustments.
EXCLUDED_ROWS = {"hidden": "hidden rows left out", "struck": "struck-through rows left out"}
_NON_RECORDS = ("summary", "legend", "note", "formulas_only")


def quote_cell(text: str) -> str:
    """Return `text` in backticks, truncated and without control characters."""
    visible = "".join(character if character.isprintable() else " " for character in text[:_MAX_QUOTED_LENGTH])
    ellipsis = "..." if len(text) > _MAX_QUOTED_LENGTH else ""
    return f"`{visible}{ellipsis}`" if text else "an empty cell"


def format_rows(rows: Column | Sequence[int]) -> str:
    numbers = np.unique(rows)
    omitted = [f"{len(numbers) - MAX_LISTED:,} more"] if len(numbers) > MAX_LISTED else []
    noun = "rows" if len(numbers) > 1 else "row"
    return f"{noun} {format_list([*map(str, numbers[:MAX_LISTED]), *omitted])}"


def quote_name(variable: Variable) -> str:
    """Return the name of `variable` in backticks, followed by its column if that differs."""
    is_same_name = fold_text(variable.column) == fold_text(variable.name)
    return f"`{variable.name}`" if is_same_name else f"`{variable.name}` (column `{variable.column}`)"


def format_items(items: Sequence[str], total: int) -> str:
    """Return `items` as indented lines, and how many of `total` are omitted."""
    omitted = [f"and {total - len(items):,} more"] if total > len(items) else []
    return "".join(f"\n    {item}" for item in [*items, *omitted])


@dataclass
class ReadLog:
    file: str
    findings: list[Finding] = field(default_factory=list)
    adjustments: Counter[str] = field(default_factory=Counter)  # these reach reports, so they quote no cell
    skipped: Counter[str] = field(default_factory=Counter)  # rows below the header, by cause
    skipped_participants: int = 0
    added_visits: int = 0
    corrections: set[str] = field(default_factory=set)  # keys of CORRECTIONS
    header_keys: list[str] = field(default_factory=list)  # of every column of the file, in order
    row_note: str = ""  # explains the row numbers, where several sheets are read

    def report_error(self, message: str, remedy: str, row: int | None = None) -> None:
        line = None if row is None else int(row)
        if line is not None and self.row_note:
            remedy = f"{remedy} {self.row_note}"
        self.findings.append(Finding(rule="data", file=self.file, line=line, message=message, remedy=remedy))

    def raise_error(self, message: str, remedy: str, row: int | None = None) -> NoReturn:
        """Record a fatal error, and raise StudyError with all findings so far."""
        self.report_error(message, remedy, row)
        raise StudyError(*self.findings)

    def report_rows(self, rows: Column, problem: str, remedy: str) -> None:
        if len(rows):
            self.report_error(f"{problem}: {format_rows(rows)}.", remedy, rows.min())

    def report_cells(self, cells: Cells, mask: Column, problem: str, remedy: str) -> None:
        """Record one finding for the `cells` in `mask`, with a line for each unique value."""
        positions = np.flatnonzero(mask)
        if not len(positions):
            return
        texts, codes = factorize_texts(take_texts(cells.texts, positions))
        rows = cells.rows[positions]
        items = [
            f"{quote_cell(text)} in {format_rows(rows[codes == code])}"
            for code, text in enumerate(texts[:MAX_LISTED].to_pylist())
        ]
        self.report_error(f"{problem}:{format_items(items, len(texts))}", remedy, rows.min())

    def count_adjustment(self, description: str, number: SupportsInt, correction: str | None = None) -> None:
        if number:
            self.adjustments[description] += int(number)
            if correction:
                self.corrections.add(correction)

    def count_skipped(self, cause: str, row_count: SupportsInt) -> None:
        """Count rows that are not analysed as rows. `cause` is a key of SKIPPED_ROWS or EXCLUDED_ROWS."""
        if row_count:
            self.skipped[cause] += int(row_count)
        if cause not in EXCLUDED_ROWS:
            self.count_adjustment(SKIPPED_ROWS[cause], row_count, "non_record_row" if cause in _NON_RECORDS else None)
