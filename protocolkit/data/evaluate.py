"""Evaluate the expression language on columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from protocolkit.data.table import INDETERMINATE, Column, Columns
from protocolkit.plan.formulas import Term, compile_condition
from protocolkit.plan.model import Variable

# Doubles hold 15 digits. Keeping 13 makes 1.2 - 0.9 equal to 0.3, for cutoffs and for ties alike.
_DIGITS = 13
_TOLERANCE = 1e-12


def evaluate_term(term: Term, columns: Columns, row_count: int) -> Column:
    """Return `term` for each row. An unmatched `level` is -1, and an undefined result such as 1 / 0 is NaN."""
    with np.errstate(all="ignore"):
        values = _compute_term(term, columns)
        if term.operation in ("*", "/", "^", "mean"):
            values = _round_significant(values, np.abs(values))
        return np.array(np.broadcast_to(values, row_count), dtype=float)


def evaluate_condition(expression: str, variables: Mapping[str, Variable], columns: Columns, row_count: int) -> Column:
    """Return `expression` for each row: 1, 0, or a non-finite value if it is unknown."""
    return evaluate_term(compile_condition(expression, variables), columns, row_count)


def _round_significant(values: Column, magnitude: Column) -> Column:
    scale = 10.0 ** np.clip(_DIGITS - np.ceil(np.log10(magnitude)), 0, 22)
    return np.where(np.isfinite(values) & (magnitude > 1e-9), np.rint(values * scale) / scale, values)


def _add_rounded(left: Column, right: Column) -> Column:
    return _round_significant(left + right, np.maximum(np.abs(left), np.abs(right)))


def _is_equal(left: Column, right: Column | float) -> Column:
    return np.asarray(np.abs(left - right) <= _TOLERANCE * np.abs(right))


def _is_at_least(left: Column, right: Column | float) -> Column:
    return np.asarray(left >= right - _TOLERANCE * np.abs(right))


_OPERATIONS: Mapping[str, Callable[..., Column]] = {
    "+": _add_rounded,
    "-": lambda left, right: _add_rounded(left, -right),
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "==": _is_equal,
    "!=": lambda left, right: ~_is_equal(left, right),
    ">=": _is_at_least,
    "<=": lambda left, right: _is_at_least(right, left),
    "<": lambda left, right: ~_is_at_least(left, right),
    ">": lambda left, right: ~_is_at_least(right, left),
    "in": lambda value, *members: reduce(np.logical_or, (_is_equal(value, member) for member in members)),
    "not": lambda value: 1 - value,
    "and": np.minimum,
    "or": np.maximum,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "mean": lambda *values: reduce(_add_rounded, values) / len(values),
    "abs": np.abs,
    "log": np.log,
    "sqrt": np.sqrt,
}


def _compute_term(term: Term, columns: Columns) -> Column:
    if term.operation == "constant":
        return np.array(term.numbers[0], dtype=float)
    if term.operation == "column" and term.variable:
        return columns[term.variable.name]
    operands = [_compute_term(operand, columns) for operand in term.operands]
    first = operands[0]
    if term.operation in ("missing", "indeterminate"):
        return np.asarray(np.isnan(first) if term.operation == "missing" else np.isinf(first), dtype=float)
    if term.operation == "if":
        return np.where(first == 1, operands[1], np.where(first == 0, operands[2], first))
    result = np.asarray(_apply_operation(term, operands), dtype=float)
    is_known = reduce(np.logical_and, map(np.isfinite, [result, *operands]))
    if not is_known.all():
        is_indeterminate = reduce(np.logical_or, map(np.isinf, operands))
        result = np.where(is_known, result, np.where(is_indeterminate, INDETERMINATE, np.nan))
    if term.operation in ("and", "or"):
        dominant_value = float(term.operation == "or")
        result = np.where((first == dominant_value) | (operands[1] == dominant_value), dominant_value, result)
    return result


def _apply_operation(term: Term, operands: list[Column]) -> Column:
    first = operands[0]
    if term.operation == "lookup":
        return np.asarray(np.take(term.numbers, np.where(np.isfinite(first), first, 0).astype(int)))
    if term.operation == "bands":
        return np.asarray(sum(_is_at_least(first, cut).astype(int) for cut in term.numbers))
    if term.operation == "level":
        return np.select([_is_equal(first, number) for number in term.numbers], range(len(term.numbers)), -1)
    return _OPERATIONS[term.operation](*operands)
