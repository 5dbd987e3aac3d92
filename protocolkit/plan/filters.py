"""Which levels of a variable a row filter lets through, as far as the protocol alone can tell."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping

from protocolkit.plan.formulas import Term, compile_condition
from protocolkit.plan.model import Variable
from protocolkit.protocol.expressions import ExpressionError

_OPERATIONS: Mapping[str, Callable[..., float]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda value, *members: value in members,
    "not": operator.not_,
    "and": min,
    "or": max,
}


def find_levels_with_result(
    result: bool, expression: str, variable: Variable, variables: Mapping[str, Variable]
) -> set[str]:
    """Return the labels of `variable` at which `expression` equals `result`, whatever the other variables are."""
    try:
        term = compile_condition(expression, variables)
    except ExpressionError:  # it is reported where it stands
        return set()
    return {
        label for index, label in enumerate(variable.labels) if _evaluate_at_level(term, variable.name, index) == result
    }


def _evaluate_at_level(term: Term, name: str, level: int) -> float | None:
    """Return the value of `term` where the variable `name` is `level`, or None if it depends on another variable."""
    if term.operation == "constant":
        return term.numbers[0]
    if term.operation == "column":
        return level if term.variable and term.variable.name == name else None
    operands = [_evaluate_at_level(operand, name, level) for operand in term.operands]
    if term.operation in ("and", "or") and (decisive := term.operation == "or") in operands:
        return decisive
    if term.operation == "lookup" and operands[0] is not None:
        return term.numbers[int(operands[0])]
    if None in operands or term.operation not in _OPERATIONS:
        return None
    return _OPERATIONS[term.operation](*operands)
