"""An expression checked against the dictionary, and reduced to operations on numbers.

A level is its index, a condition 0 or 1, and a date its days since 1970.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from typing import Literal

from protocolkit.diagnostics import suggest_name
from protocolkit.plan.levels import find_level_index, fold_text, get_level_numbers, parse_finite_number, parse_iso_date
from protocolkit.plan.model import NUMERIC, Variable
from protocolkit.protocol.expressions import COMPARISONS, ExpressionError, Node, parse_expression

ValueType = Literal["number", "condition", "category", "date"]

BOOLEAN_LITERALS = {"true": 1.0, "false": 0.0}
_ARGUMENT_COUNTS = {"if": 3, "abs": 1, "log": 1, "sqrt": 1, "missing": 1, "indeterminate": 1}
_FUNCTIONS = (*_ARGUMENT_COUNTS, "min", "max", "mean")
_VALUE_TYPES: Mapping[str, ValueType] = {
    "binary": "condition",
    "continuous": "number",
    "count": "number",
    "date": "date",
}
_DATE_ARITHMETIC: Mapping[tuple[ValueType, str, ValueType], ValueType] = {
    ("date", "-", "date"): "number",
    ("date", "-", "number"): "date",
    ("date", "+", "number"): "date",
    ("number", "+", "date"): "date",
}


@dataclass(frozen=True)
class Term:
    """`operation` is a sign or function of the language, or one of constant, column, lookup, bands and level."""

    operation: str
    value_type: ValueType
    operands: tuple[Term, ...] = ()
    numbers: tuple[float, ...] = ()
    variable: Variable | None = None  # the column, or the owner of the levels


def list_expression_variables(expression: str) -> list[str]:
    return [name for name in dict.fromkeys(parse_expression(expression).iter_names()) if name not in BOOLEAN_LITERALS]


def compile_condition(expression: str, variables: Mapping[str, Variable]) -> Term:
    return _Compiler(variables).compile_boolean(parse_expression(expression))


def compile_derivation(variable: Variable, variables: Mapping[str, Variable]) -> Term:
    compiler, tree = _Compiler(variables), parse_expression(variable.formula or "")
    if variable.cuts:
        return Term("bands", "category", (compiler.compile_number(tree),), variable.cuts, variable)
    if variable.type in NUMERIC:
        return compiler.compile_number(tree)
    target = _build_column_term(variable)
    term = compiler.compile_term(tree, like=target)
    if target.value_type == "category" and term.value_type == "number" and (numbers := get_level_numbers(variable)):
        return Term("level", "category", (term,), numbers, variable)
    return _convert_term(term, target)


def _build_column_term(variable: Variable) -> Term:
    return Term("column", _VALUE_TYPES.get(variable.type, "category"), variable=variable)


def _describe_term(term: Term) -> str:
    if term.operation == "column" and term.variable:
        return f"the {term.variable.type} variable `{term.variable.name}`"
    return f"a {term.value_type}"


def _convert_term(term: Term, target: Term) -> Term:
    """Return `term` in the type of `target`, with the level indices of `target`."""
    if term.value_type == target.value_type == "category" and term.variable and target.variable:
        labels = [fold_text(label) for label in target.variable.labels]
        if all(fold_text(label) in labels for label in term.variable.labels):
            indices = tuple(float(labels.index(fold_text(label))) for label in term.variable.labels)
            return Term("lookup", "category", (term,), indices, target.variable)
    elif term.value_type == target.value_type:
        return term
    elif target.value_type == "number":
        return _convert_to_number(term)
    remedy = {
        "condition": "A yes or no needs a comparison, such as `score >= 4`.",
        "category": "Give both the same `levels`, or make bands of a number with `cuts`.",
        "date": 'Write a date in quotes, such as "2027-03-01".',
    }[target.value_type]
    raise ExpressionError(
        f"It gives {_describe_term(term)} where {_describe_term(target)} is meant.", remedy, "wrong-type"
    )


def _convert_to_number(term: Term) -> Term:
    if term.value_type in ("number", "condition"):
        return replace(term, value_type="number")
    if term.variable and term.variable.type == "ordinal" and (numbers := get_level_numbers(term.variable)):
        return Term("lookup", "number", (term,), numbers)
    remedy = "Subtract two dates to get days." if term.value_type == "date" else "Compare it with a level in quotes."
    raise ExpressionError(f"It uses {_describe_term(term)} as a number.", remedy, "wrong-type")


def _is_literal(node: Node) -> bool:
    return node.kind in ("number", "text")


@dataclass(frozen=True)
class _Compiler:
    variables: Mapping[str, Variable]

    def compile_term(self, node: Node, like: Term | None = None) -> Term:
        """Compile `node`. A literal takes its type and levels from `like`."""
        if _is_literal(node):
            return self._compile_literal(node, like)
        if node.kind == "name":
            return self._compile_name(node.word, like)
        if node.kind == "call":
            return self._compile_call(node, like)
        if node.word in ("and", "or", "not"):
            return Term(node.word, "condition", tuple(map(self.compile_boolean, node.operands)))
        if node.word == "in":
            value, *members = node.operands
            operands = self._compile_to_common_type([value, *members])
            return Term("in", "condition", operands)
        if node.word in COMPARISONS:
            operands = self._compile_to_common_type(list(node.operands), ordered=node.word not in ("==", "!="))
            return Term(node.word, "condition", operands)
        left, right = map(self.compile_term, node.operands)
        if sort := _DATE_ARITHMETIC.get((left.value_type, node.word, right.value_type)):
            return Term(node.word, sort, (left, right))
        return Term(node.word, "number", (_convert_to_number(left), _convert_to_number(right)))

    def compile_number(self, node: Node) -> Term:
        return _convert_to_number(self.compile_term(node, like=Term("constant", "number")))

    def compile_boolean(self, node: Node) -> Term:
        return _convert_term(self.compile_term(node), Term("constant", "condition"))

    def _compile_name(self, name: str, like: Term | None) -> Term:
        if name in self.variables:
            return _build_column_term(self.variables[name])
        if name in BOOLEAN_LITERALS:
            return Term("constant", "condition", numbers=(BOOLEAN_LITERALS[name],))
        is_level = like and like.variable and find_level_index(like.variable, name) is not None
        remedy = f'Put a level in quotes: "{name}".' if is_level else suggest_name(name, self.variables)
        raise ExpressionError(f"`{name}` is not declared under `variables`.", remedy, "unknown-name")

    def _compile_literal(self, node: Node, like: Term | None) -> Term:
        if like and like.value_type in ("category", "condition") and (variable := like.variable):
            index = find_level_index(variable, node.word)
            is_uncoded = all(
                parse_finite_number(spelling) is None for level in variable.levels for spelling in level.spellings
            )
            if like.value_type == "condition" and is_uncoded and node.word in ("0", "1"):
                index = int(node.word)
            if variable.type == "id" and not variable.levels:  # the ids are known only once there are data
                return Term("constant", "category", numbers=(-1,))
            if index is not None:
                return Term("constant", like.value_type, numbers=(index,), variable=variable)
            is_indeterminate = fold_text(node.word) in map(fold_text, variable.indeterminate)
            remedy = f"Write `indeterminate({variable.name})`." if is_indeterminate else ""
            message = f"`{variable.name}` has no level `{node.word}`."
            raise ExpressionError(message, remedy or suggest_name(node.word, variable.labels), "unknown-name")
        if node.kind == "number":
            return Term("constant", "number", numbers=(float(node.word),))
        if (days := parse_iso_date(node.word)) is not None:
            return Term("constant", "date", numbers=(days,))
        remedy = "Quotes are for a level of the variable beside it, or a date as year-month-day."
        raise ExpressionError(f'The text "{node.word}" has no meaning here.', remedy, "wrong-type")

    def _compile_to_common_type(
        self, nodes: list[Node], like: Term | None = None, ordered: bool = False
    ) -> tuple[Term, ...]:
        """Compile `nodes`, the operands of a comparison, an `if` or a `max`, to one type."""
        compiled: dict[int, Term] = {}
        for position in sorted(range(len(nodes)), key=lambda position: _is_literal(nodes[position])):
            compiled[position] = self.compile_term(nodes[position], like)
            if like is None or not _is_literal(nodes[position]):
                like = compiled[position]
        terms = [compiled[position] for position in range(len(nodes))]
        lead = next((term for term in terms if term.value_type == "date"), None)
        lead = lead or next((term for term in terms if term.value_type == "number"), terms[0])
        conformed = tuple(_convert_term(term, lead) for term in terms)
        if ordered and lead.value_type == "category":
            orders = {(term.variable.type, *term.variable.labels) for term in terms if term.variable}
            if len(orders) > 1 or orders.pop()[0] != "ordinal":
                remedy = "Use `==` or `in [...]`, or declare ordinal variables with the same `levels`."
                raise ExpressionError(f"It needs an order that {_describe_term(lead)} lacks.", remedy, "wrong-type")
        return conformed

    def _compile_call(self, node: Node, like: Term | None) -> Term:
        name, arguments = node.word, list(node.operands)
        if name not in _FUNCTIONS:
            remedy = "Subtract two dates to get days." if "date" in name.lower() else suggest_name(name, _FUNCTIONS)
            raise ExpressionError(f"The language has no function `{name}`.", remedy)
        if len(arguments) != (count := _ARGUMENT_COUNTS.get(name, len(arguments))):
            message = f"`{name}` takes {'one value' if count == 1 else 'a condition and two values'}."
            raise ExpressionError(message, f"It has {len(arguments)} here; decimals take a point.")
        if name in ("missing", "indeterminate"):
            return Term(name, "condition", (self.compile_term(arguments[0]),))
        if name == "if":
            if like and like.value_type in ("number", "category"):
                branches = tuple(_convert_term(self.compile_term(branch, like), like) for branch in arguments[1:])
            else:
                branches = self._compile_to_common_type(arguments[1:], like)
            return Term(
                name, branches[0].value_type, (self.compile_boolean(arguments[0]), *branches), (), branches[0].variable
            )
        if name in ("min", "max"):
            operands = self._compile_to_common_type(arguments, ordered=True)
            return Term(name, operands[0].value_type, operands, variable=operands[0].variable)
        return Term(name, "number", tuple(map(self.compile_number, arguments)))


def sort_derived_variables(variables: Mapping[str, Variable]) -> list[Variable]:
    """Return the derived variables, each after those that it uses."""
    inputs = {
        name: list_expression_variables(variable.formula) for name, variable in variables.items() if variable.formula
    }
    return [variables[name] for name in TopologicalSorter(inputs).static_order() if name in inputs]
