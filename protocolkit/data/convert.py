"""Convert each declared column from text to floats, according to its variable's type."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta

import numpy as np

from protocolkit.data.arrow_arrays import factorize_texts
from protocolkit.data.cells import Cells
from protocolkit.data.dates import read_dates
from protocolkit.data.ids import read_ids
from protocolkit.data.numbers import DECIMAL_MARKS, NumberColumn
from protocolkit.data.read_log import ReadLog, quote_name
from protocolkit.data.special_values import INVALID, Codebook, apply_codes
from protocolkit.data.table import Column
from protocolkit.data.value_labels import apply_labels
from protocolkit.diagnostics import MAX_CHOICES_LISTED, format_list
from protocolkit.plan.levels import EPOCH, parse_finite_number
from protocolkit.plan.model import NUMERIC, Plan, Variable

_TOLERANCE = 1e-12


def convert_columns(plan: Plan, log: ReadLog, cells: dict[str, Cells], separator: str | None) -> dict[str, Column]:
    """Return the values of `cells` by variable name. A cell that is reported to `log` is INVALID."""
    columns: dict[str, Column] = {}
    number_columns: dict[str, NumberColumn] = {}
    ids: dict[str, Callable[[], Column]] = {}
    for name, raw_cells in cells.items():
        variable = plan.variables[name]
        if variable.type == "id":
            ids[name] = read_ids(log, variable, raw_cells)
            continue
        codebook = Codebook(variable, plan.data.missing)
        labelled = apply_labels(log, codebook, raw_cells)
        if variable.type in NUMERIC:
            number_columns[name] = NumberColumn.from_cells(log, codebook, labelled)
        elif variable.type == "date":
            columns[name] = read_dates(log, codebook, labelled, plan.data.dates)
        else:
            columns[name] = _read_levels(log, codebook, labelled)
    default = plan.data.decimal or ("." if separator == "," else None)
    marks = {
        mark
        for mark in DECIMAL_MARKS
        if mark != default and any(column.implies_mark(mark).any() for column in number_columns.values())
    }
    columns |= {
        name: column.read_values(log, plan.data.decimal, separator, marks) for name, column in number_columns.items()
    }
    columns |= {name: codes() for name, codes in ids.items()}
    for name, raw_cells in cells.items():
        for is_invalid, problem, remedy in find_invalid_values(plan.variables[name], columns[name]):
            log.report_cells(raw_cells, is_invalid, f"{quote_name(plan.variables[name])} {problem}, but holds", remedy)
            columns[name][is_invalid] = INVALID
    return {name: columns[name] for name in cells}


def find_invalid_values(variable: Variable, values: Column) -> list[tuple[Column, str, str]]:
    """Return `(mask, problem, remedy)` for each constraint of `variable` that some of `values` violate."""
    is_valid = np.isfinite(values)
    violations = []
    if variable.range:
        low, high = variable.range
        is_invalid = is_valid & ((values < low - _TOLERANCE * abs(low)) | (values > high + _TOLERANCE * abs(high)))
        unit = f" {variable.unit}" if variable.unit else ""
        limits = f"{format_cell_value(variable, low)} and {format_cell_value(variable, high)}{unit}"
        remedy = "Correct the value. If it is right, widen the `range`; if it is a code, declare it under `missing`."
        violations.append((is_invalid, f"must lie between {limits}", remedy))
        is_valid = is_valid & ~is_invalid
    if variable.type == "count":
        is_invalid = is_valid & ((values < 0) | (values != np.rint(values)))
        remedy = "Correct the value, declare it under `missing`, or make the variable `continuous`."
        violations.append((is_invalid, "is a count, so must be a whole number from 0 up", remedy))
    return [violation for violation in violations if violation[0].any()]


def format_cell_value(variable: Variable, value: float) -> str:
    is_date = variable.type == "date" and -700_000 < value < 2_900_000
    return str(EPOCH + timedelta(value)) if is_date else f"{value:.15g}"


def _read_levels(log: ReadLog, codebook: Codebook, cells: Cells) -> Column:
    variable = codebook.variable
    unique_texts, codes = factorize_texts(cells.texts)
    values, is_invalid = apply_codes(log, codebook, cells, *codebook.find_codes(unique_texts, codes))
    labels = [f"`{label}`" for label in variable.labels]
    choices = format_list(labels, "or") if len(labels) <= MAX_CHOICES_LISTED else f"one of its {len(labels)} levels"
    if variable.type == "binary" and "yes" in variable.levels[-1].spellings:
        choices = " or ".join("/".join(level.spellings) for level in variable.levels)
    level_keys = "`positive`, `negative`" if variable.type == "binary" else "`levels`"
    remedy = f"Correct the value, or declare it under {level_keys}, `missing`, `indeterminate` or `recode`."
    log.report_cells(cells, is_invalid, f"{quote_name(variable)} must be {choices}, but holds", remedy)
    if cells.is_typed.any():
        numbers = [parse_finite_number(text) for text in unique_texts.to_pylist()]
        is_shared = np.array([number is not None and number not in codebook.by_number for number in numbers])
        is_ambiguous = is_shared[codes] & cells.is_typed & ~is_invalid
        problem = (
            f"{quote_name(variable)} has levels that differ only as text, such as 1.1 and 1.10, but holds as a number"
        )
        log.report_cells(cells, is_ambiguous, problem, "Format the column as text, and enter these again.")
        is_invalid = is_invalid | is_ambiguous
    return np.where(is_invalid, INVALID, values)
