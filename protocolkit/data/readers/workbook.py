"""Select and read the sheets of an Excel or OpenDocument workbook that hold the data."""

from __future__ import annotations

from dataclasses import dataclass

from python_calamine import CalamineSheet

from protocolkit.data.cells import Sheet
from protocolkit.data.read_log import ReadLog, quote_cell
from protocolkit.data.readers import layout
from protocolkit.data.readers.header import Header, Rows, check_header, count_values, find_header
from protocolkit.data.readers.sheet_formats import SheetFormats
from protocolkit.data.readers.values import convert_to_text
from protocolkit.data.readers.workbook_file import WorkbookFile
from protocolkit.data.readers.worksheet import Worksheet
from protocolkit.diagnostics import format_list, suggest_name
from protocolkit.plan.levels import fold_text
from protocolkit.plan.model import Plan

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class _Candidate:
    sheet: CalamineSheet
    formats: SheetFormats
    top: Rows
    header: Header

    @classmethod
    def load(cls, plan: Plan, file: WorkbookFile, name: str) -> _Candidate:
        sheet, formats = file.load_sheet(name)
        layout.check_size(file.log, 0, sheet.total_width)
        top = [
            list(map(convert_to_text, row))
            for row in sheet.to_python(skip_empty_area=False, nrows=layout.HEADER_SEARCH_ROWS)
        ]
        return cls(sheet, formats, top, find_header(plan, top or [[]]))

    def has_data(self, plan: Plan) -> bool:
        """Return whether it has most of the declared columns, with a value below them."""
        header = self.header
        below = self.top[self.header.end :]
        if 2 * header.hit_count <= len(layout.get_declared_columns(plan)):
            return False
        if header.hit_count > 1:
            return any(cell.strip() for row in below for cell in row)
        return any(count_values(plan, header.texts, row) for row in below)


def read_workbook(plan: Plan, log: ReadLog, content: bytes, suffix: str) -> list[Sheet]:
    file = WorkbookFile(log, content, suffix)
    if plan.data.sheet_names:
        chosen = [_Candidate.load(plan, file, _find_sheet_name(log, file, name)) for name in plan.data.sheet_names]
    else:
        chosen = [_choose_sheet(plan, log, file)]
    # Each further sheet is numbered from a round number on, so that a row number also names its sheet.
    step = 10 ** max(3, *(len(str((candidate.sheet.end or (0, 0))[0] + 1)) for candidate in chosen))
    if len(chosen) > 1:
        starts = (
            f"{index * step + 1} is row 1 of {quote_cell(candidate.sheet.name)}"
            for index, candidate in enumerate(chosen)
        )
        log.row_note = f"Row {format_list(starts)}."
    layout.check_size(
        log,
        sum(candidate.sheet.total_height for candidate in chosen),
        max(candidate.sheet.total_width for candidate in chosen),
    )
    other_names = [name for name in file.visible_names if len(chosen) == 1 and name != chosen[0].sheet.name]
    hint = (
        f"If the data are on {format_list(map(quote_cell, other_names[:8]), 'or')}, name that `sheet` under `data`."
        if other_names
        else ""
    )
    return [_read_sheet(plan, log, candidate, index * step, hint) for index, candidate in enumerate(chosen)]


def _find_sheet_name(log: ReadLog, file: WorkbookFile, expected: str) -> str:
    names = [name for name in file.names if fold_text(name) == fold_text(expected)]
    if not names:
        log.raise_error(f"The workbook has no sheet `{expected}`.", suggest_name(expected, file.names))
    return names[0]


def _choose_sheet(plan: Plan, log: ReadLog, file: WorkbookFile) -> _Candidate:
    """Return the only visible sheet that holds the data, or else the first."""
    if not file.visible_names:
        layout.raise_empty_data(log)
    chosen = _Candidate.load(plan, file, file.visible_names[0])
    names = [chosen.sheet.name] if chosen.has_data(plan) else []
    for name in file.visible_names[1:]:
        candidate = _Candidate.load(plan, file, name)
        if candidate.has_data(plan):
            names.append(name)
            chosen = candidate
    if len(names) > 1:
        message = f"The sheets {format_list(map(quote_cell, names[:8]))} each hold data under the declared headers."
        remedy = "Name the one to read as `sheet` under `data`, or list all that belong to the study: `sheet: [A, B]`."
        log.raise_error(message, remedy)
    return chosen


def _read_sheet(plan: Plan, log: ReadLog, candidate: _Candidate, row_offset: int, hint: str) -> Sheet:
    sheet = candidate.sheet
    header = candidate.header
    if not candidate.top:
        log.raise_error(f"The sheet {quote_cell(sheet.name)} is empty.", hint or "Enter the data below a header row.")
    column_indices = layout.locate_declared_columns(plan, log, header.texts, header.end + row_offset, hint)
    check_header(plan, log, candidate.top, header)
    return Worksheet(plan, log, sheet, candidate.formats, header, row_offset).read(column_indices)
