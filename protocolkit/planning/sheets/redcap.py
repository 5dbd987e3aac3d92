"""The REDCap data dictionary. Its raw export reads back under the same protocol."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from protocolkit.data.convert import format_cell_value
from protocolkit.data.export import encode_csv
from protocolkit.data.redcap_names import build_field_name, build_form_name, build_redcap_name, get_choice_code
from protocolkit.diagnostics import Finding, StudyError
from protocolkit.plan.levels import fold_text, parse_finite_number
from protocolkit.plan.model import Level, Plan, Variable
from protocolkit.planning.sheets.fields import describe_allowed_values, format_entry_guidance, list_entry_variables

HEADERS = (
    "Variable / Field Name",
    "Form Name",
    "Section Header",
    "Field Type",
    "Field Label",
    "Choices, Calculations, OR Slider Labels",
    "Field Note",
    "Text Validation Type OR Show Slider Number",
    "Text Validation Min",
    "Text Validation Max",
    "Identifier?",
    "Branching Logic (Show field only if...)",
    "Required Field?",
    "Custom Alignment",
    "Question Number (surveys only)",
    "Matrix Group Name",
    "Matrix Ranking?",
    "Field Annotation",
)
_VALIDATIONS = {"continuous": "number", "count": "integer", "date": "date_ymd"}
_PARTICIPANT_FORM = "participant"


def build_redcap_dictionary(plan: Plan) -> bytes:
    """Return the dictionary as CSV. A clustered design has a second form, to be made a repeating instrument."""
    variables = [
        variable
        for variable in list_entry_variables(plan)
        if not build_redcap_name(variable.column).startswith("redcap_")
    ]
    if plan.participant_id is None:
        variables.insert(0, Variable(name="record_id", type="id", label="Record ID", column="record_id"))
    _check_distinct((build_field_name(variable.column) for variable in variables), "columns")
    repeating_form = plan.data.redcap_instrument or (plan.design.unit if plan.design.is_clustered else None)
    participant_variables = [
        candidate
        for candidate in variables
        if candidate is variables[0] or candidate.per_participant or not repeating_form
    ]
    rows = [_build_field_row(variable, _PARTICIPANT_FORM) for variable in participant_variables]
    rows += [
        _build_field_row(variable, build_form_name(repeating_form or ""))
        for variable in variables
        if variable not in participant_variables
    ]
    return encode_csv([HEADERS, *([*row, *[""] * (len(HEADERS) - len(row))] for row in rows)])


def _build_field_row(variable: Variable, form: str) -> list[str]:
    leading_cells = [build_field_name(variable.column), form, ""]
    label = _escape_label(variable.label)
    note = _escape_label(format_entry_guidance(variable))
    if variable.levels:
        levels = [*variable.levels, *map(Level, variable.indeterminate)]
        _check_distinct(map(get_choice_code, levels), f"levels of `{variable.name}`")
        choices = " | ".join(
            f"{get_choice_code(level)}, {_escape_label(level.label).replace('|', '/')}" for level in levels
        )
        return [*leading_cells, "radio", label, choices, note]  # an unanswered checkbox would export as 0
    validation = _VALIDATIONS.get(variable.type, "")
    if any(
        variable.type == "date" or parse_finite_number(code) is None
        for code in (*variable.indeterminate, *variable.recode)
    ):
        return [
            *leading_cells,
            "text",
            label,
            "",
            f"{describe_allowed_values(variable)}. {note}".strip(),
        ]  # validation would refuse the codes
    bounds = [format_cell_value(variable, end) for end in variable.range or ()] or (
        ["0"] if variable.type == "count" else []
    )
    return [*leading_cells, "text", label, "", note, validation, *bounds]


def _escape_label(text: str) -> str:
    """Collapse whitespace and escape tags in `text`, since REDCap renders labels as HTML."""
    return re.sub(r"<(?=[A-Za-z/!?])", "&lt;", " ".join(text.split()))


def _check_distinct(names: Iterable[str], description: str) -> None:
    for name, count in Counter(map(fold_text, names)).items():
        if count > 1:
            message = f"Two {description} would both be `{name}` in REDCap."
            remedy = "Spell them so that they differ in a letter or a digit, or give the levels codes."
            raise StudyError(Finding(rule="schema", message=message, remedy=remedy))
