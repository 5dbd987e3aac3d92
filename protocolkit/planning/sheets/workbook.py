"""The data-entry workbook: a sheet that checks what is typed, and the dictionary."""

from __future__ import annotations

import io
import re

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from protocolkit.data.export import append_rows, replace_control_characters
from protocolkit.diagnostics import Finding, StudyError
from protocolkit.plan.model import Plan, Variable
from protocolkit.planning.sheets.fields import (
    describe_allowed_values,
    format_entry_guidance,
    list_entry_variables,
    list_special_codes,
)

_LAST_ROW = 100_000  # the last row with data validation
_SERIAL_OF_1970 = 25_569
# Excel reports a workbook as corrupt if a validation text exceeds these lengths.
_MAX_TITLE_LENGTH = 32
_MAX_ERROR_LENGTH = 225
_MAX_PROMPT_LENGTH = 255
_SHEET_NAME = re.compile(r"(?!')[^\[\]:*?/\\\x00-\x1f]{1,31}(?<!')")
_FORMATS = {"continuous": "General", "count": "General", "date": "yyyy-mm-dd"}  # all else is text, so 007 stays 007
_DICTIONARY_COLUMN_WIDTHS = {
    "Column": 22,
    "Label": 32,
    "Type": 12,
    "Unit": 10,
    "Allowed values": 40,
    "Missing": 16,
    "Entered for each": 18,
    "Notes": 60,
}


def build_entry_workbook(plan: Plan) -> bytes:
    name = next(iter(plan.data.sheet_names), "Data")
    if not _SHEET_NAME.fullmatch(name):
        remedy = r"Give `sheet` under `data` at most 31 characters, and none of [ ] : * ? / \."
        raise StudyError(Finding(rule="schema", message=f"A workbook cannot have a sheet `{name}`.", remedy=remedy))
    workbook = Workbook()
    workbook.remove(workbook.worksheets[0])
    data, dictionary, lists = (workbook.create_sheet(title) for title in (name, "Dictionary", "Lists"))
    lists.sheet_state = "hidden"
    variables = list_entry_variables(plan)
    append_rows(data, [[variable.column for variable in variables]])
    for number, variable in enumerate(variables, 1):
        letter = get_column_letter(number)
        choices = [*variable.labels, *variable.indeterminate] if variable.levels else list_special_codes(plan, variable)
        append_rows(lists, [[variable.name, *choices]])
        cells = f"'{lists.title}'!$B${number}:${get_column_letter(len(choices) + 1)}${number}" if choices else None
        data.add_data_validation(_build_validation(plan, variable, letter, cells))
        column = data.column_dimensions[letter]
        column.number_format = _FORMATS.get(variable.type, "@")
        column.width = min(max(12, *(len(text) + 4 for text in (variable.column, *variable.labels))), 40)
    _write_dictionary(plan, dictionary)
    for sheet in (data, dictionary):
        _style_header(sheet)
    workbook.properties.title = replace_control_characters(plan.front.title)
    workbook.properties.creator = "protocolkit"
    stream = io.BytesIO()
    workbook.save(stream)
    return stream.getvalue()


def _build_validation(plan: Plan, variable: Variable, letter: str, choices: str | None) -> DataValidation:
    rule = DataValidation(allow_blank=True, showErrorMessage=True, showInputMessage=True)
    rule.add(f"{letter}2:{letter}{_LAST_ROW}")
    expected = f"{describe_allowed_values(variable)}."
    if variable.levels:
        rule.type = "list"
        rule.formula1 = choices
    elif variable.type != "id":
        _set_range_validation(rule, variable, f"{letter}2", choices)
    elif variable.name == plan.participant_id and plan.design.unit == "participant":
        rule.type = "custom"
        rule.formula1 = f"SUMPRODUCT(--EXACT({letter}$2:{letter}${_LAST_ROW},{letter}2))=1"
        expected += " One row for each participant."
    rule.promptTitle = rule.errorTitle = replace_control_characters(variable.label)[:_MAX_TITLE_LENGTH]
    rule.prompt = replace_control_characters(f"{expected} {format_entry_guidance(variable)}".strip())[
        :_MAX_PROMPT_LENGTH
    ]
    rule.error = replace_control_characters(f"{expected} Leave the cell empty if the value is missing.")[
        :_MAX_ERROR_LENGTH
    ]
    return rule


def _set_range_validation(rule: DataValidation, variable: Variable, cell: str, codes: str | None) -> None:
    low, high = variable.range or (-1e300, 1e300)
    if variable.type == "date":
        low, high = (end + _SERIAL_OF_1970 for end in variable.range) if variable.range else (61, 109_574)  # to 2199
    low = max(low, 0) if variable.type == "count" else low
    bounds = f"{low:.15G}", f"{high:.15G}"
    if codes:
        integer_test = f",{cell}=INT({cell})" if variable.type == "count" else ""
        is_value = f"IF(ISNUMBER({cell}),AND({cell}>={bounds[0]},{cell}<={bounds[1]}{integer_test}),FALSE)"
        rule.type = "custom"
        rule.formula1 = f'OR({is_value},SUMPRODUCT(--({codes}={cell}&""))>0)'
    else:
        rule.type = "date" if variable.type == "date" else "whole" if variable.type == "count" else "decimal"
        rule.operator = "between"
        rule.formula1, rule.formula2 = bounds


def _write_dictionary(plan: Plan, sheet: Worksheet) -> None:
    append_rows(sheet, [_DICTIONARY_COLUMN_WIDTHS])
    for variable in plan.variables.values():
        entry_unit = "participant" if variable.per_participant else plan.design.unit
        missing = ", ".join(["empty", *variable.missing, *plan.data.missing])
        row = [
            variable.column,
            variable.label,
            variable.type,
            variable.unit,
            describe_allowed_values(variable),
            missing,
            entry_unit,
        ]
        if variable.formula:
            row[-2:] = [None, "not entered"]
        derivation = f"Computed from {variable.formula}. " if variable.formula else ""
        append_rows(sheet, [[*row, derivation + format_entry_guidance(variable)]])
    for number, width in enumerate(_DICTIONARY_COLUMN_WIDTHS.values(), 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    for cells in sheet.iter_rows(min_row=2):
        for cell in cells:
            cell.alignment = Alignment(wrap_text=True, vertical="top")


def _style_header(sheet: Worksheet) -> None:
    sheet.freeze_panes = "B2"
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        cell.fill = PatternFill("solid", fgColor="DDE6F0")
