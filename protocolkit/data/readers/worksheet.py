"""The cells below the header of one worksheet, read as the user sees them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
from python_calamine import CalamineSheet, CellError

from protocolkit.data.cells import RowMarks, Sheet
from protocolkit.data.percentages import should_scale_percentages
from protocolkit.data.read_log import ReadLog
from protocolkit.data.readers import layout
from protocolkit.data.readers.header import Header
from protocolkit.data.readers.sheet_formats import SheetFormats
from protocolkit.data.readers.values import build_cells
from protocolkit.data.table import Column
from protocolkit.plan.model import NUMERIC, Plan, Variable

_UNCALCULATED = "=?"  # stands for a formula without a result, so that its row is not taken for an empty one


class Worksheet:
    """Rows are indices from the top of the sheet, and `values` holds those below the header by column."""

    def __init__(
        self, plan: Plan, log: ReadLog, sheet: CalamineSheet, formats: SheetFormats, header: Header, row_offset: int
    ) -> None:
        self.plan = plan
        self.log = log
        self.formats = formats
        self.header = header
        self.row_offset = row_offset  # added to the row numbers of a further sheet
        self.first_column = sheet.start[1] if sheet.start else 0
        self.sheet = sheet
        self.values: dict[int, list[Any]] = {}
        self.is_empty: list[bool] = []  # of each row, in all columns
        self.filled_down_rows: set[int] = set()

    def read(self, column_indices: Mapping[str, int]) -> Sheet:
        self._read_values({self.first_column, *column_indices.values()})
        variables = {
            key: variable for key, variable in layout.get_declared_columns(self.plan).items() if key in column_indices
        }
        columns = {key: column_indices[key] for key in variables}
        marks = self._find_marks(variables, columns)
        for key, variable in variables.items():
            if variable.type in NUMERIC and column_indices[key] in self.formats.percent:
                self._scale_percentages(variable, column_indices[key])
        self._fill_merges()
        rows = np.arange(len(self.is_empty)) + self.header.end + 1 + self.row_offset
        cells = {index: build_cells(self.header.texts[index], values, rows) for index, values in self.values.items()}
        has_value = np.any([column_cells.is_filled for column_cells in cells.values()], axis=0)
        return Sheet(
            columns={key: cells[index] for key, index in column_indices.items()},
            first_column=cells[self.first_column],
            rows=rows,
            is_empty=np.array(self.is_empty, dtype=bool) & ~has_value,
            marks=marks,
        )

    def _read_values(self, columns: set[int]) -> None:
        self.values = {index: [] for index in columns}
        # These rows begin at the sheet's first row, but at its first column that is in use.
        rows: Iterator[list[Any]] = self.sheet.iter_rows(preserve_errors=True)
        for row_index, row in islice(enumerate(rows), self.header.end, None):
            self.is_empty.append(all(isinstance(value, str) and not value.strip() for value in row))
            if self.formats.formulas and self._is_filled_down(row_index, row):
                self.filled_down_rows.add(row_index)
            for index, values in self.values.items():
                value = row[index - self.first_column]
                values.append(value.value if type(value) is CellError else value)
        for index, values in self.values.items():
            for row_index in self._select_body(self.formats.uncalculated.get(index, ())):
                if values[row_index - self.header.end] == "":
                    values[row_index - self.header.end] = _UNCALCULATED

    def _select_body(self, rows: Iterable[int]) -> list[int]:
        return [row for row in rows if 0 <= row - self.header.end < len(self.is_empty)]

    def _number_rows(self, rows: Iterable[int]) -> Column:
        return np.array([row + 1 + self.row_offset for row in sorted(self._select_body(rows))], dtype=int)

    def _is_filled(self, row: int, column: int) -> bool:
        return bool(self.values[column][row - self.header.end] != "")

    def _fill_merges(self) -> None:
        """Copy the value of a vertically merged cell to each of its rows."""
        for (top, left), (bottom, _) in self.formats.merges:
            values = self.values.get(left, [])
            first = top - self.header.end
            last = min(bottom - self.header.end, len(values) - 1)
            if 0 <= first < last and values[first] != "":
                values[first + 1 : last + 1] = [values[first]] * (last - first)
                self.log.count_adjustment("cells filled in from the merged cell above", last - first)

    def _scale_percentages(self, variable: Variable, column: int) -> None:
        values = self.values[column]
        start = self.header.end
        numbers = {index + start: value for index, value in enumerate(values) if type(value) in (int, float)}
        stored = {row: numbers.pop(row) for row in self.formats.percent[column] if row in numbers}
        formulas = self.formats.formulas.get(column, {})
        entered = {row: value for row, value in stored.items() if not (row in formulas and formulas[row].is_aggregate)}
        plain = np.array(list(numbers.values()))
        rows = self._number_rows(entered)
        if entered and should_scale_percentages(self.log, variable, np.array(list(entered.values())), plain, rows):
            for row, value in stored.items():
                values[row - start] = value * 100.0

    def _find_marks(self, variables: Mapping[str, Variable], columns: Mapping[str, int]) -> RowMarks:
        formats = self.formats
        if formats.has_conditional_strike and self.plan.data.struck_rows != "include":
            message = "The sheet has a conditional format that strikes cells through, which may mark withdrawn rows."
            self.log.report_error(
                message, "Write `struck_rows: include` under `data`, and state the rule under `exclusions`."
            )
        ids = [columns[key] for key, variable in variables.items() if variable.type == "id"]
        value_columns = [column for column in columns.values() if column not in ids]
        struck = {column: set(self._select_body(formats.struck.get(column, ()))) for column in self.values}
        # The first column names the row, unless it is a declared value itself.
        names = ids if self.first_column in value_columns else [*ids, self.first_column]
        struck_rows = {
            row
            for row in set().union(*(struck[column] for column in (*names, *value_columns)))
            if any(row in struck[column] for column in names)
            or all(row in struck[column] or not self._is_filled(row, column) for column in value_columns)
        }
        summaries = self._find_summary_formulas(value_columns)
        with_entry = (
            row
            for row in summaries
            for column in value_columns
            if row not in formats.formulas.get(column, ()) and self._is_entered_value(row, column)
        )
        return RowMarks(
            hidden=self._number_rows(formats.hidden_rows),
            struck=self._number_rows(struck_rows),
            struck_cells={key: self._number_rows(struck[column]) for key, column in columns.items() if struck[column]},
            summary_formulas=self._number_rows(summaries),
            mixed_summary_formulas=self._number_rows(set(with_entry)),
            unread_formulas=self._number_rows(self._find_unread_formulas(value_columns)),
            formulas_only=self._number_rows(self.filled_down_rows - summaries),
            uncalculated={
                key: self._number_rows(formats.uncalculated.get(index, ())) for key, index in columns.items()
            },
        )

    def _is_entered_value(self, row: int, column: int) -> bool:
        """Return whether a cell holds data. A text that is unique in its `column` counts as a formula's label."""
        value = self.values[column][row - self.header.end]
        return value != "" and (not isinstance(value, str) or self.values[column].count(value) > 1)

    def _find_summary_formulas(self, columns: list[int]) -> set[int]:
        """Return the rows in which one of `columns` aggregates other rows, or is computed from such a row."""
        formulas = [self.formats.formulas[column] for column in columns if column in self.formats.formulas]
        summaries: set[int] = set()
        for by_row in formulas:
            rows = self._select_body(row for row, formula in by_row.items() if formula.is_aggregate)
            if len(rows) <= 0.75 * len(self.is_empty):  # else it is how the column is computed
                summaries.update(rows)
        if not summaries:
            return summaries
        derived = (
            row
            for by_row in formulas
            for row, formula in by_row.items()
            if formula.source_rows and formula.source_rows <= summaries
        )
        return summaries.union(self._select_body(derived))

    def _find_unread_formulas(self, columns: list[int]) -> set[int]:
        """Return the rows that hold only formulas in `columns`, where other rows have an entry."""
        formulas = self.formats.unread_formulas
        entered = {
            row
            for column in (self.values if formulas else ())
            for row, value in enumerate(self.values[column], self.header.end)
            if value != "" and row not in formulas.get(column, ()) and (column in columns or type(value) is not str)
        }
        computed = {row for column in columns for row in self._select_body(formulas.get(column, ()))}
        return computed - entered if entered else set()

    def _is_filled_down(self, row_index: int, row: list[Any]) -> bool:
        """Return whether `row` holds no entry, only formulas that compute from its own empty cells."""
        formulas = self.formats.formulas
        for column, value in enumerate(row, self.first_column):
            if value != "" and row_index not in formulas.get(column, ()):
                return False
        row_formulas = [by_row[row_index] for by_row in formulas.values() if row_index in by_row]
        return all(formula.is_local for formula in row_formulas) and any(
            not formula.source_rows for formula in row_formulas
        )
