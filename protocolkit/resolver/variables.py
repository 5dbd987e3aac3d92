"""The `variables` of a protocol, resolved and checked."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from graphlib import CycleError
from typing import Any

from protocolkit.diagnostics import format_list, suggest_name
from protocolkit.plan.formulas import (
    BOOLEAN_LITERALS,
    compile_condition,
    compile_derivation,
    list_expression_variables,
    sort_derived_variables,
)
from protocolkit.plan.levels import find_level_index, fold_text, parse_iso_date
from protocolkit.plan.model import CATEGORICAL, NUMERIC, Level, Variable
from protocolkit.protocol.document import Document, KeyPath
from protocolkit.protocol.expressions import ExpressionError

MAX_LEVELS = 1000
_BINARY_SPELLINGS = {"negative": ["negative", "no", "false", "0"], "positive": ["positive", "yes", "true", "1"]}
_TYPES_OF_KEY = {
    "positive": ("binary",),
    "negative": ("binary",),
    "levels": ("nominal", "ordinal"),
    "cuts": ("nominal", "ordinal"),
    "baseline": ("nominal", "ordinal"),
    "range": (*NUMERIC, "date"),
    "from": (*CATEGORICAL, *NUMERIC, "date"),
}


def resolve_variables(document: Document) -> dict[str, Variable]:
    """Return the variables that have no error."""
    entries = document.values.get("variables", {})
    _check_binary_spellings(document)
    variables = {
        name: _resolve_variable(document, name, entry)
        for name, entry in entries.items()
        if ("variables", name) not in document.invalid_paths
    }
    variables = {
        name: variable for name, variable in variables.items() if ("variables", name) not in document.invalid_paths
    }
    derived = [
        variable
        for name, variable in variables.items()
        if variable.formula is not None
        and check_expression(document, ("variables", name, "from"), variable.formula, variables, variable)
    ]
    try:
        order = sort_derived_variables({variable.name: variable for variable in derived})
    except CycleError as error:
        cycle = error.args[1][1:]
        message = f"{format_list(f'`{name}`' for name in cycle)} cannot be derived in a circle."
        document.report_error(
            "expression", ("variables", cycle[0], "from"), message, "Read one of them from the data file."
        )
        return variables
    for variable in order:
        inputs = list_expression_variables(variable.formula or "")
        if inputs and all(variables[name].per_participant for name in inputs):
            variables[variable.name] = replace(variable, per_participant=True)
    return variables


def check_expression(
    document: Document, key_path: KeyPath, text: str, variables: Mapping[str, Variable], derived: Variable | None = None
) -> bool:
    """Return whether `text` is a valid condition, or formula of `derived`. Bad variables are not reported twice."""
    try:
        if any(
            name not in variables and ("variables", name) in document.line_numbers
            for name in list_expression_variables(text)
        ):
            return False
        _refuse_ids(
            document, key_path, [variables[name] for name in list_expression_variables(text) if name in variables]
        )
        if derived:
            compile_derivation(derived, variables)
        else:
            compile_condition(text, variables)
    except ExpressionError as error:
        document.report_error(error.rule, key_path, f"In `{text[:80].strip()}`: {error.message}", error.remedy)
        return False
    return True


def _refuse_ids(document: Document, key_path: KeyPath, used: list[Variable]) -> None:
    """Refuse an id among `used`, except in the `where` of a review, whose ids name studies."""
    if key_path[-1] == "where" and document.values.get("design", {}).get("type") == "systematic-review":
        return
    if name := next((variable.name for variable in used if variable.type == "id"), None):
        message = f"`{name}` is an id, and no document may name a participant."
        raise ExpressionError(message, "Mark the rows in a binary column, and use that.", "wrong-type")


def _resolve_variable(document: Document, name: str, entry: dict[str, Any]) -> Variable:
    def report(key: str, message: str, remedy: str, rule: str = "schema") -> None:
        document.report_error(rule, ("variables", name, key), message, remedy)

    if name in BOOLEAN_LITERALS:
        report("type", f"`{name}` is a word of the expression language.", "Rename it, and give its `column`.")
    for key, types in _TYPES_OF_KEY.items():
        if key in entry and entry["type"] not in types:
            message = f"`{name}` is {entry['type']}, but `{key}` is for {format_list(types, 'or')} variables."
            report(key, message, f"Remove `{key}`, or change the type.")
    variable = Variable(
        name=name,
        type=entry["type"],
        label=entry.get("label", name.replace("_", " ")),
        column=entry.get("column", name),
        definition=entry.get("definition"),
        time_frame=entry.get("time_frame"),
        unit=entry.get("unit"),
        levels=_resolve_levels(entry, {} if "from" in entry else document.values.get("data", {})),
        range=_resolve_range(entry, report) if "range" in entry else None,
        missing=tuple(entry.get("missing", ())),
        indeterminate=tuple(entry.get("indeterminate", ())),
        recode=entry.get("recode", {}),
        per_participant="per" in entry,
        formula=entry.get("from"),
        cuts=tuple(entry.get("cuts", ())),
    )
    _check_levels(variable, report)
    for key in ("column", "missing", "recode", "indeterminate"):
        if key in entry and "from" in entry:
            report(
                key, f"`{name}` is derived, so `{key}` has nothing to apply to.", "Move it to the variable it is from."
            )
    if variable.type not in ("nominal", "ordinal") or not variable.levels:
        return variable
    baseline = find_level_index(variable, entry.get("baseline", variable.labels[0]))
    if baseline is None:
        remedy = suggest_name(entry["baseline"], variable.labels)
        report("baseline", f"`{name}` has no level `{entry['baseline']}`.", remedy, "unknown-name")
    return replace(variable, baseline=variable.labels[baseline or 0])


def _check_binary_spellings(document: Document) -> None:
    settings = document.values.get("data", {})
    meanings: dict[str, str] = {}
    for key in ("positive", "negative", "missing"):
        for spelling in settings.get(key, ()):
            if (other := meanings.setdefault(fold_text(spelling), key)) != key:
                message = f"`{spelling}` is listed under both `data.{other}` and `data.{key}`."
                document.report_error("schema", ("data", key), message, "Remove it from one of them.")


def _get_default_spellings(side: str, entry: Mapping[str, Any], settings: Mapping[str, Any]) -> list[str]:
    """Return the spellings of `side`, less those to which `entry`, or else the study's `settings`, gives a meaning."""
    own = {fold_text(text) for key in _BINARY_SPELLINGS for text in entry.get(key, ())}
    codes = {fold_text(text) for key in ("missing", "indeterminate") for text in entry.get(key, ())}
    opposite = {fold_text(text) for key in _BINARY_SPELLINGS if key != side for text in settings.get(key, ())}
    usual = [text for text in _BINARY_SPELLINGS[side] if text not in own | opposite]
    added = {fold_text(text): text for text in settings.get(side, ()) if fold_text(text) not in {*own, *codes, *usual}}
    return [*usual[:1], *added.values(), *usual[1:]]


def _resolve_levels(entry: dict[str, Any], settings: Mapping[str, Any]) -> tuple[Level, ...]:
    if entry["type"] == "binary":
        sides = [entry.get(side) or _get_default_spellings(side, entry, settings) for side in _BINARY_SPELLINGS]
        return tuple(Level(spellings[0], tuple(spellings[1:])) for spellings in sides if spellings)
    levels = entry.get("levels", [])
    if isinstance(levels, list):
        return tuple(map(Level, levels))
    codes: dict[str, list[str]] = {}
    for code, label in levels.items():
        codes.setdefault(label or code, []).append(code)
    return tuple(Level(label, tuple(spellings)) for label, spellings in codes.items())


def _resolve_range(entry: dict[str, Any], report: Callable[[str, str, str], None]) -> tuple[float, float] | None:
    is_date = entry["type"] == "date"
    low, high = (parse_iso_date(str(end)) if is_date else end for end in entry["range"])
    if isinstance(low, float) and isinstance(high, float) and low < high:
        return low, high
    example = "[2027-01-01, 2028-12-31]" if is_date else "[0.5, 100]"
    report("range", "`range` needs the lowest possible value, then the highest.", f"Write it like {example}.")
    return None


def _check_levels(variable: Variable, report: Callable[[str, str, str], None]) -> None:
    name = variable.name
    if variable.type in CATEGORICAL and not (2 if variable.type == "binary" else 1) <= len(variable.levels):
        report("levels", f"`{name}` is {variable.type}, but lacks its levels.", "List them: `levels: [mild, severe]`.")
    elif len(variable.levels) > MAX_LEVELS:
        report("levels", f"`{name}` has more than {MAX_LEVELS:,} levels.", "Merge levels, or declare it as an id.")
    elif variable.cuts and (variable.formula is None or len(variable.levels) != len(variable.cuts) + 1):
        message = f"The cuts of `{name}` need a `from`, and {len(variable.cuts) + 1} `levels` to name their bands."
        report("cuts", message, "Give one level more than there are cuts.")
    meanings = [*(level.spellings for level in variable.levels), variable.missing, variable.indeterminate]
    seen: set[str] = set()
    for spellings in meanings:
        for spelling in spellings:
            if fold_text(spelling) in seen:
                message = f"`{spelling}` has two meanings in `{name}`."
                report("levels", message, "Give each level and code its own spelling; case does not count.")
                return
        seen.update(map(fold_text, spellings))
