"""Compute the derived variables, and validate them like those that are read."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from protocolkit.data.convert import find_invalid_values, format_cell_value
from protocolkit.data.evaluate import evaluate_term
from protocolkit.data.read_log import MAX_LISTED, ReadLog, format_items
from protocolkit.data.special_values import INVALID
from protocolkit.data.table import Column
from protocolkit.plan.formulas import compile_derivation, list_expression_variables, sort_derived_variables
from protocolkit.plan.model import Plan


def derive_columns(plan: Plan, log: ReadLog, read_columns: Mapping[str, Column], rows: Column) -> dict[str, Column]:
    """Return `read_columns` and the derived columns. A value derived from an INVALID cell is INVALID, unreported."""
    columns = dict(read_columns)
    for variable in sort_derived_variables(plan.variables):
        name = variable.name
        formula = variable.formula or ""
        if any(input_name not in columns for input_name in list_expression_variables(formula)):
            continue
        inputs = [columns[input_name] for input_name in list_expression_variables(formula)]
        values = evaluate_term(compile_derivation(variable, plan.variables), columns, len(rows))
        values[np.any([column == INVALID for column in inputs], axis=0)] = INVALID
        is_undefined = np.isnan(values) & ~np.any([np.isnan(column) for column in inputs], axis=0)
        log.count_adjustment(
            f"values of {name} missing because the formula has no result, as in a division by 0", is_undefined.sum()
        )
        if variable.levels:
            is_invalid = values == -1
            log.report_rows(
                rows[is_invalid], f"`{name}`, from `{formula}`, is none of its levels", "Add the level to `levels`."
            )
            values[is_invalid] = INVALID
        for is_invalid, problem, _ in find_invalid_values(variable, values):
            positions = np.flatnonzero(is_invalid)
            items = [
                f"{format_cell_value(variable, values[index])} in row {rows[index]}" for index in positions[:MAX_LISTED]
            ]
            message = f"`{name}`, from `{formula}`, {problem}, but is:{format_items(items, len(positions))}"
            log.report_error(message, "Correct the values that it is from, or its declaration.", rows[positions[0]])
            values[is_invalid] = INVALID
        columns[name] = values
    return columns
