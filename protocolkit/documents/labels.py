"""Replace the names of variables and analyses with their labels in expressions and amendments."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from protocolkit.kinds import get_kind
from protocolkit.plan.model import Analysis, Plan
from protocolkit.record.changes import ABSENT, Change

_OPERATORS = {">=": "≥", "<=": "≤", "==": "=", "!=": "≠", "*": "×", "-": "−"}
_UNKNOWN = re.compile(r"\b(not )?(missing|indeterminate)\((\w+)\)")
_LEVEL = re.compile(r"""\s*([=!])=\s*(?=["'])""")
_TOKENS = re.compile(r"""("[^"]*"|'[^']*'|[0-9.]+[eE][-+]?[0-9]+|\w+(?![\w(])|[<>=!]=|[*-])""")

# A lock stores the subject and the entries of a change only as text.
_SUBJECT = re.compile(r"(Variable|Analysis) ([^,]+)")
_ENTRY = re.compile(r"(^|; )(\w+): ([^;]*)")
_EXPRESSION_KEYS = {"from", "when", "where", "derivation", "condition"}
# Values of other keys are quoted as they were written, even where they happen to be a variable's name.
_VARIABLE_KEYS = {
    *("variable", "variables", "outcome", "by", "test", "tests", "reference", "time", "event", "predictors", "adjust"),
    *("strata", "subgroups", "raters", "rating", "ratings", "reader", "modality", "standalone"),
}


def format_expression(plan: Plan, expression: str) -> str:
    """Return `expression` with labels for variable names, and with mathematical signs for operators."""
    replacements = {name: variable.label for name, variable in plan.variables.items()} | _OPERATORS

    def replace_token(match: re.Match[str]) -> str:
        return f"“{match[0][1:-1]}”" if match[0][0] in "\"'" else replacements.get(match[0], match[0])

    with_verbs = _LEVEL.sub(lambda match: " is " if match[1] == "=" else " is not ", expression)
    return _TOKENS.sub(replace_token, _UNKNOWN.sub(r"\3 is \1\2", with_verbs))


def disambiguate_labels(plan: Plan) -> Plan:
    """Return a copy of `plan` in which analyses that share a label have a distinguishing suffix."""
    analyses_by_label: dict[str, list[Analysis]] = {}
    for analysis in plan.analyses.values():
        analyses_by_label.setdefault(analysis.label.casefold(), []).append(analysis)
    labels = {
        analysis.name: analysis.label + suffix
        for duplicates in analyses_by_label.values()
        for analysis, suffix in zip(duplicates, _build_suffixes(plan, duplicates), strict=True)
    }
    analyses = {
        name: _relabel_estimands(plan, replace(analysis, label=labels[name]))
        for name, analysis in plan.analyses.items()
    }
    return replace(plan, analyses=analyses)


def _build_suffixes(plan: Plan, analyses: Sequence[Analysis]) -> list[str]:
    traits: list[Callable[[Analysis], str]] = [
        lambda analysis: f", per {analysis.unit}",
        lambda analysis: f", in the {analysis.population.replace('_', ' ')} population" if analysis.population else "",
        lambda analysis: f", where {format_expression(plan, analysis.where)}" if analysis.where else "",
    ]
    differing = [trait for trait in traits if len(set(map(trait, analyses))) > 1]
    suffixes = ["".join(trait(analysis) for trait in differing) for analysis in analyses]
    return [
        suffix + (f", {analysis.name.replace('_', ' ')}" if suffixes.count(suffix) > 1 else "")
        for analysis, suffix in zip(analyses, suffixes, strict=True)
    ]


def format_change_subject(plan: Plan, subject: str) -> str:
    """Format "Variable ct_score, range" as "Variable “CT score”, range". A name that `plan` lacks is kept."""
    match = _SUBJECT.match(subject)
    entry = match and (plan.variables if match[1] == "Variable" else plan.analyses).get(match[2])
    return f"{match[1]} “{entry.label}”{subject[match.end() :]}" if match and entry else subject


def _format_side(plan: Plan, subject: str, value: str) -> str:
    """Format `value`, the old or new side of a change to `subject`: the value of one key, or a whole entry."""
    if value == ABSENT:
        return value
    if subject.split()[0].rstrip(",") not in ("Variable", "Analysis", "Hypothesis", "Exclusion", "Population"):
        return value
    if ", " in subject:
        return _format_value(plan, subject.partition(", ")[2], value)
    return _ENTRY.sub(lambda match: f"{match[1]}{match[2]}: {_format_value(plan, match[2], match[3])}", value)


def _format_value(plan: Plan, key: str, value: str) -> str:
    if key in _EXPRESSION_KEYS:
        return format_expression(plan, value)
    if key in _VARIABLE_KEYS:
        return ", ".join(plan.variables[name].label if name in plan.variables else name for name in value.split(", "))
    analysis, _, name = value.partition(".")
    if key == "estimate" and analysis in plan.analyses and name in plan.analyses[analysis].estimands:
        return f"{plan.analyses[analysis].estimands[name].label}, in {plan.analyses[analysis].label}"
    return value


def format_change(plan: Plan, change: Change) -> str:
    """Return the sentence of `change`, with labels for the names in its subject and its values."""
    if change.fault:
        return str(change)
    old, new = format_change_sides(plan, change.what, change.planned, change.actual)
    return str(Change(format_change_subject(plan, change.what), old, new))


def format_change_sides(plan: Plan, subject: str, old: str, new: str) -> tuple[str, str]:
    """Return `old` and `new` with labels for names, or unchanged if the labels would make them equal."""
    labelled_sides = _format_side(plan, subject, old), _format_side(plan, subject, new)
    return (old, new) if labelled_sides[0] == labelled_sides[1] else labelled_sides


def _relabel_estimands(plan: Plan, analysis: Analysis) -> Analysis:
    relabel = get_kind(analysis.kind).load_presenter().relabel_estimands
    return relabel(plan, analysis) if relabel else analysis
