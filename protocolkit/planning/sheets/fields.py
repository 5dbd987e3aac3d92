"""What the two data-entry sheets share: which variables are entered, and the words that guide their entry."""

from __future__ import annotations

from protocolkit.data.convert import format_cell_value
from protocolkit.data.readers.layout import get_declared_columns
from protocolkit.diagnostics import format_list
from protocolkit.plan.model import Plan, Variable


def list_entry_variables(plan: Plan) -> list[Variable]:
    """Return the variable of each column: the participant id, then the rest in declared order."""
    return sorted(get_declared_columns(plan).values(), key=lambda variable: variable.name != plan.participant_id)


def list_special_codes(plan: Plan, variable: Variable) -> list[str]:
    """Return the codes that a number or date column may hold besides its values."""
    return list(dict.fromkeys([*variable.indeterminate, *variable.recode, *variable.missing, *plan.data.missing]))


def describe_allowed_values(variable: Variable) -> str:
    if variable.levels:
        return format_list(variable.labels, "or")
    descriptions = {"id": "A code, never a name", "count": "A whole number", "date": "A date"}
    range_text = (
        " from {} to {}".format(*(format_cell_value(variable, end) for end in variable.range)) if variable.range else ""
    )
    return descriptions.get(variable.type, "A number") + range_text


def format_entry_guidance(variable: Variable) -> str:
    """Return the unit, timing, definition and indeterminate codes of `variable`, as short sentences."""
    parts = [
        variable.unit and f"In {variable.unit}",
        variable.time_frame and f"When: {variable.time_frame}",
        variable.definition,
        variable.indeterminate and f"Examined, with no usable answer: {format_list(variable.indeterminate, 'or')}",
    ]
    return " ".join(f"{' '.join(part.split()).rstrip('.')}." for part in parts if part)
