"""Select the rows of a sheet that are records, and count the others."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

import numpy as np

from protocolkit.data.arrow_arrays import equals_text, factorize_texts, filter_texts
from protocolkit.data.cells import Sheet
from protocolkit.data.non_data_rows import classify_rows, get_label_column
from protocolkit.data.read_log import ReadLog, quote_name
from protocolkit.data.readers.layout import get_declared_columns, get_id_key
from protocolkit.data.table import Column
from protocolkit.plan.model import Plan


def select_records(plan: Plan, log: ReadLog, sheet: Sheet) -> Sheet:
    sheet = _skip(log, sheet, "empty", sheet.is_empty)
    keys = [key for key in get_declared_columns(plan) if key in sheet.columns]
    # Without an id, a row that has only undeclared cells is a participant whose values are all missing.
    if get_id_key(plan, sheet):
        sheet = _skip(log, sheet, "no_values", ~reduce(np.logical_or, (sheet.columns[key].is_filled for key in keys)))
    sheet = _skip(log, sheet, "repeated_header", _find_repeated_headers(sheet, keys))
    if plan.data.summary_rows != "include":
        sheet = _skip(log, sheet, "formulas_only", sheet.has_row_in(sheet.marks.formulas_only))
        sheet = _skip_non_records(plan, log, sheet)
    sheet = _apply_marks(plan, log, sheet)
    _refuse_uncalculated(plan, log, sheet)
    return sheet


def _skip(log: ReadLog, sheet: Sheet, cause: str, mask: Column) -> Sheet:
    log.count_skipped(cause, mask.sum())
    return sheet.filter_rows(~mask)


def _find_repeated_headers(sheet: Sheet, keys: list[str]) -> Column:
    """Return the mask of the rows that repeat the header. With one column, such a row could be a level."""
    is_header = np.full(len(sheet.rows), len(keys) > 1)
    for key in keys:
        if is_header.any():
            cells = sheet.columns[key]
            is_header &= equals_text(cells.texts, cells.header.strip())
    return is_header


def _skip_non_records(plan: Plan, log: ReadLog, sheet: Sheet) -> Sheet:
    kinds = classify_rows(plan, sheet)
    is_skipped, is_doubtful = np.zeros((2, len(sheet.rows)), dtype=bool)
    for position, kind in kinds.items():
        is_skipped[position] = True
        is_doubtful[position] = kind == "doubtful" and plan.data.summary_rows is None
        log.count_skipped("summary" if kind == "doubtful" else kind, 1)
    problem = "A row may be a summary, a legend or a note, which must not be read as a record"
    remedy = "Write `summary_rows: exclude` under `data` to skip it, or `summary_rows: include` if it is a record."
    log.report_cells(get_label_column(plan, sheet) or sheet.first_column, is_doubtful, problem, remedy)
    return sheet.filter_rows(~is_skipped)


def _apply_marks(plan: Plan, log: ReadLog, sheet: Sheet) -> Sheet:
    """Apply `data.hidden_rows` and `data.struck_rows`. Report rows for which the protocol lacks that key."""
    marks = sheet.marks
    settings = plan.data
    original = sheet
    is_hidden = sheet.has_row_in(marks.hidden)
    if settings.hidden_rows == "exclude":
        sheet = _skip(log, sheet, "hidden", is_hidden)
    elif settings.hidden_rows == "include":
        log.count_adjustment("hidden rows read", is_hidden.sum())
    else:
        remedy = "Write `hidden_rows: include` or `hidden_rows: exclude` under `data`, or show the rows again."
        log.report_rows(
            sheet.rows[is_hidden], "The sheet has hidden or filtered rows, which may be meant to count", remedy
        )
    is_struck = sheet.has_row_in(np.concatenate([marks.struck, *marks.struck_cells.values()]))
    if settings.struck_rows == "exclude":
        sheet = _blank_struck_cells(log, _skip(log, sheet, "struck", sheet.has_row_in(marks.struck)))
    elif settings.struck_rows == "include":
        log.count_adjustment("rows with struck-through cells read", is_struck.sum())
    else:
        remedy = "Write `struck_rows: include` or `struck_rows: exclude` under `data`, or remove the strike-through."
        log.report_rows(sheet.rows[is_struck], "The sheet has struck-through cells, which may be withdrawn", remedy)
    if sheet is not original:
        log.skipped_participants += _count_participants(plan, original) - _count_participants(plan, sheet)
    return sheet


def _blank_struck_cells(log: ReadLog, sheet: Sheet) -> Sheet:
    columns = dict(sheet.columns)
    for key, rows in sheet.marks.struck_cells.items():
        is_struck = sheet.has_row_in(rows)
        columns[key] = columns[key].clear_cells(is_struck)
        log.count_adjustment("struck-through cells read as missing", is_struck.sum())
    return replace(sheet, columns=columns)


def _count_participants(plan: Plan, sheet: Sheet) -> int:
    if not (id_key := get_id_key(plan, sheet)):
        return len(sheet.rows)
    ids = sheet.columns[id_key]
    return len(factorize_texts(filter_texts(ids.texts, ids.is_filled))[0])


def _refuse_uncalculated(plan: Plan, log: ReadLog, sheet: Sheet) -> None:
    for key, rows in sheet.marks.uncalculated.items():
        problem = f"{quote_name(get_declared_columns(plan)[key])} has a formula that has never been calculated"
        remedy = "Open the workbook in a spreadsheet, recalculate it (Ctrl+Shift+F9 in LibreOffice), and save it."
        log.report_rows(sheet.rows[sheet.has_row_in(rows)], problem, remedy)
