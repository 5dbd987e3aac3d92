"""Shared spec code of `accuracy`, `compare-accuracy` and `roc`. It needs no numerical library."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from protocolkit.diagnostics import format_list
from protocolkit.estimation.group_names import format_group_name
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import CATEGORICAL, Variable, VariableType

UNCORRECTED = "verification-uncorrected"


@dataclass(frozen=True)
class ComparisonSide:
    """One test, or one group's use of it: a column of the table of results."""

    suffix: str  # of its estimates' names: ".mr", or empty if it is the only one
    subject: str  # "CT", or "CT (sex: male)"
    heading: str | None = None


@dataclass(frozen=True)
class ComparisonLayout:
    tests: tuple[Variable, ...]
    by: Variable | None = None
    groups: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(test.name for test in self.tests)

    @property
    def sides(self) -> list[ComparisonSide]:
        first = self.tests[0]
        if self.by:
            return [
                ComparisonSide(
                    f".{group}", f"{first.label} ({self.by.label}: {group})", format_group_name(self.by, group)
                )
                for group in self.groups
            ]
        if len(self.tests) == 1:
            return [ComparisonSide("", first.label)]
        return [ComparisonSide(f".{test.name}", test.label, test.label) for test in self.tests]

    @property
    def subject(self) -> str:
        tests = format_list(test.label for test in self.tests)
        return f"{tests} by {self.by.label}" if self.by else tests

    def format_difference_label(self, measure: str, first: ComparisonSide, second: ComparisonSide) -> str:
        if self.by:
            return f"difference in {measure} of {self.tests[0].label} ({self.by.label}: {' minus '.join(self.groups)})"
        return f"difference in {measure} ({first.subject} minus {second.subject})"


def resolve_comparison_layout(resolver: AnalysisResolver, *types: VariableType, remedy: str = "") -> ComparisonLayout:
    """Resolve the layout from `tests`, from `test` with `by` and `groups`, or from `test` alone."""
    if "tests" in resolver.entry:
        resolver.forbid_keys(
            "test", "by", "groups", because="with `tests`, which compares tests in the same participants"
        )
        return ComparisonLayout(tuple(resolver.resolve_variables("tests", *types, remedy=remedy)))
    if "test" not in resolver.entry:
        remedy = "Add `test`, or `tests: [first, second]` to compare two in the same participants."
        resolver.refuse("schema", (), f"`analyses.{resolver.name}` names no test.", remedy)
    test = resolver.resolve_variable("test", *types, remedy=remedy)
    if "by" not in resolver.entry:
        resolver.forbid_keys("groups", because="without `by`")
        return ComparisonLayout((test,))
    by, groups = resolver.resolve_groups()
    if len(groups) != 2:
        remedy = f"Pick two with `groups`, or replace `by` with `subgroups: [{by.name}]` to see every level."
        resolver.refuse("schema", "by", f"`{resolver.name}` compares two groups, not {len(groups)}.", remedy)
    return ComparisonLayout((test,), by, groups)


def resolve_reference_standard(resolver: AnalysisResolver, compared: ComparisonLayout) -> Variable:
    reference = resolver.resolve_reference()
    names = [*compared.names, *([compared.by.name] if compared.by else []), reference.name]
    if repeated := [name for name in names if names.count(name) > 1]:
        message = f"`{repeated[0]}` can be only one of the test, the groups and the reference standard."
        resolver.refuse("wrong-type", (), message, "Name another variable.")
    return reference


def resolve_verification_variables(resolver: AnalysisResolver, reference: Variable) -> tuple[str, ...]:
    """Return the variables within whose joint levels partial verification is corrected; empty if it is not."""
    study = resolver.study
    if study.reference_standard.verification != "partial":
        return ()
    names = study.reference_standard.verified_by or _list_binary_index_tests(resolver)
    if not names:
        return ()
    if reference.name in names:
        message = f"`{reference.name}` is the reference standard, so it cannot decide who is verified."
        remedy = "Name those variables, and not the reference standard itself, in `reference_standard.verified_by`."
        resolver.refuse("schema", (), message, remedy)
    if resolver.rolls_up and not reference.per_participant:
        message = (
            "Under partial verification one verified row can make a unit diseased, but only all can make it healthy."
            " That would bias the results of rolled-up rows."
        )
        resolver.refuse("wrong-type", "unit", message, "Remove `unit`, or record the reference `per: participant`.")
    _check_unverified_rows_kept(resolver, reference)
    for name in names:
        if (variable_type := resolver.resolve_named_variable(name, ()).type) not in CATEGORICAL:
            message = (
                f"`{name}` in `reference_standard.verified_by` is {variable_type}, but the correction needs levels."
            )
            resolver.refuse("wrong-type", (), message, "Derive the cutoff or bands that decide who is verified.")
    return tuple(names)


def list_bias_notes(resolver: AnalysisResolver, verification_variables: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Return the note for partial verification that no `verification_variables` correct."""
    is_uncorrected = resolver.study.reference_standard.verification == "partial" and not verification_variables
    return (UNCORRECTED,) if is_uncorrected else ()


def _check_unverified_rows_kept(resolver: AnalysisResolver, reference: Variable) -> None:
    """Reject a filter on a missing `reference`, under which uncorrected estimates would be reported as corrected."""
    values = resolver.study.document.values
    population = values.get("populations", {}).get(resolver.entry.get("population"), {})
    filters = [
        resolver.entry.get("where"),
        population.get("where"),
        *(exclusion["when"] for exclusion in values.get("exclusions", ())),
    ]
    if any(re.search(rf"\bmissing\s*\(\s*{re.escape(reference.name)}\s*\)", text or "") for text in filters):
        message = f"Rows are selected by `missing({reference.name})`, but the correction needs the unverified ones."
        resolver.refuse("schema", (), message, "Under partial verification, remove that exclusion or condition.")


def _list_binary_index_tests(resolver: AnalysisResolver) -> Sequence[str]:
    """Return the binary variables of `index_tests`; if there are none, those that any analysis uses as a test."""
    study = resolver.study
    declared = [name for test in study.index_tests.values() for name in test.variables]
    analysed = [
        name
        for entry in study.document.values["analyses"].values()
        for name in (entry.get("test"), *entry.get("tests", ()))
    ]
    binary = [name for name, variable in study.variables.items() if variable.type == "binary"]
    return [name for name in binary if name in declared] or [name for name in binary if name in analysed]


def build_row_selection(
    compared: ComparisonLayout, reference: Variable, verification_variables: tuple[str, ...]
) -> dict[str, Any]:
    """Return the `AnalysisSpec` fields that select rows. Partial verification keeps rows without a `reference`."""
    by = compared.by.name if compared.by else None
    needs = (*compared.names, *filter(None, [by]), *([] if verification_variables else [reference.name]))
    return {
        "needs": needs,
        "outcomes": compared.names,
        "reference": reference.name,
        "by": by,
        "groups": compared.groups,
    }


def list_assumed_aucs(assume: Mapping[str, Any]) -> list[float]:
    """Return `assume["auc"]`, which may be one number, as a new list."""
    return list(assume["auc"]) if isinstance(assume["auc"], list) else [assume["auc"]]
