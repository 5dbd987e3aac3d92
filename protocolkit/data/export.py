"""Write tables for spreadsheets, so that a text that begins with = + - or @ is not run as a formula."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from protocolkit.plan.levels import parse_finite_number

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

Value = str | float | None

_FORMULA_START = re.compile(r"\s*[=+\-@]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def encode_csv(rows: Iterable[Iterable[Value]]) -> bytes:
    """Return `rows` as CSV in UTF-8 with a BOM, which Excel needs. A formula-like text gets a leading apostrophe."""
    stream = io.StringIO()
    csv.writer(stream).writerows(map(_escape_formula, row) for row in rows)
    return stream.getvalue().encode("utf-8-sig")


def _escape_formula(value: Value) -> Value:
    is_formula = isinstance(value, str) and _FORMULA_START.match(value) and parse_finite_number(value) is None
    return f"'{value}" if is_formula else value


def replace_control_characters(text: str) -> str:
    """Return `text` with a space for each control character that XML forbids."""
    return _NOT_IN_XML.sub(" ", text)


def append_rows(sheet: Worksheet, rows: Iterable[Iterable[Value]]) -> None:
    """Add rows to an openpyxl sheet, which would otherwise store `=A1` as a formula and `#N/A` as an error."""
    from openpyxl.cell import Cell

    def build_cell(value: Value) -> Cell:
        cell = Cell(sheet, row=1, column=1)
        cell.value = replace_control_characters(value) if isinstance(value, str) else value
        if isinstance(value, str):
            cell.data_type = "s"
            cell.quotePrefix = bool(_FORMULA_START.match(value))  # keeps it text when the cell is edited
        return cell

    for row in rows:
        sheet.append([build_cell(value) for value in row])
