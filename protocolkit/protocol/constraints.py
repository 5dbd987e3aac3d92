"""The schema's constraints on a single value, with a message and a remedy for each."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from protocolkit.diagnostics import suggest_name
from protocolkit.protocol.schema import SchemaNode

_BOUNDS = {"minimum": "at least", "exclusiveMinimum": "above", "maximum": "at most", "exclusiveMaximum": "below"}
_LENGTHS = {"minItems": "at least", "minProperties": "at least", "maxItems": "at most", "maxProperties": "at most"}
_LOCAL_KEYWORDS = {"enum", "pattern", "minLength", "uniqueItems", "if", "then", "x-remedy", *_BOUNDS, *_LENGTHS}


def find_constraint_violations(name: str, value: Any, schema_node: SchemaNode) -> Iterator[tuple[str, str]]:
    """Yield `(message, remedy)` for each constraint that `value` violates. Its children are not checked."""
    local_schema = {
        key: rule for schema, _ in reversed(schema_node.parts) for key, rule in schema.items() if key in _LOCAL_KEYWORDS
    }
    if local_schema:
        for error in Draft202012Validator(local_schema).iter_errors(value):
            yield _describe_violation(name, value, error)
    if schema_node.get("x-ascending") and any(low >= high for low, high in pairwise(value)):
        yield f"The values of `{name}` do not rise from first to last.", "Put the lowest first, and none twice."


def _describe_violation(name: str, value: Any, error: ValidationError) -> tuple[str, str]:
    keyword = str(error.validator)
    limit = error.validator_value
    schema: Any = error.schema
    if keyword in _BOUNDS:
        looks_like_percent = "aximum" in keyword and schema[keyword] <= 1 < value < 100
        remedy = f"Write a percentage as a fraction: {value / 100:g}." if looks_like_percent else "Correct the value."
        return f"`{name}` is {value:g}, but must be {_BOUNDS[keyword]} {limit:g}.", remedy
    if keyword in _LENGTHS:
        comparison = (
            "exactly" if schema.get("min" + keyword[3:]) == schema.get("max" + keyword[3:]) else _LENGTHS[keyword]
        )
        message = (
            f"`{name}` has {len(value)} {'entry' if len(value) == 1 else 'entries'}, but needs {comparison} {limit}."
        )
        if keyword.startswith("min"):
            return message, "Add what is missing; commas separate entries."
        return message, "Remove the rest; decimals take a point."
    if keyword == "uniqueItems":
        duplicate = next(item for index, item in enumerate(value) if item in value[:index])
        return f"`{name}` lists `{duplicate}` twice.", "Remove one."
    if keyword == "minLength":
        return f"`{name}` is empty.", "Fill it in."
    return f"`{name}` cannot be `{value}`.", schema.get("x-remedy") or suggest_name(
        str(value), map(str, schema["enum"])
    )
