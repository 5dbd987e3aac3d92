"""The protocol of a combination, and the data that it describes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

import protocolkit
from benchmarks.validation.combinations import options
from benchmarks.validation.combinations.enrolment import Rows
from benchmarks.validation.combinations.forms import FORMS
from benchmarks.validation.combinations.options import Combination


def get_second_claim_target(combination: Combination) -> str | None:
    """Return what distinguishes the second hypothesis from the first, or None if there is only one."""
    form = FORMS[combination.form]
    if combination.multiplicity == "single":
        return None
    if combination.multiplicity == "nested":
        return "population"
    if form.compares_two_arms_with_control(combination):
        return "arm"
    return "specificity" if form.specificity_estimate else "outcome"


def _list_outcome_numbers(combination: Combination) -> tuple[int, ...]:
    return (1, 2) if get_second_claim_target(combination) == "outcome" else (1,)


def _number_variables(value: Any, combination: Combination, number: int) -> Any:
    """Append `number` to each of the form's variable names within `value`."""
    names = "|".join(FORMS[combination.form].variables)
    return yaml.safe_load(re.sub(rf"\b({names})\b", rf"\g<1>{number}", yaml.safe_dump(value, sort_keys=False)))


def _build_design(combination: Combination) -> dict[str, Any]:
    design: dict[str, Any] = {"type": "cohort"}
    if combination.allocation != "none":
        allocation = {"variable": "arm", "method": "block", "ratio": combination.allocation}
        if combination.clusters == "cluster-randomized":
            allocation.update(method="cluster", cluster="clinic")
        design.update(type="randomized-trial", allocation=allocation)
    if combination.clusters == "rows":
        design["unit"] = "lesion"
    if combination.looks != "none":
        design["interim"] = {"looks": list(combination.look_fractions), "boundary": combination.boundary}
    return design


def _build_variables(combination: Combination) -> dict[str, Any]:
    form = FORMS[combination.form]
    variables = {
        "patient": {"type": "id", "per": "participant"},
        "arm": {"type": "nominal", "levels": [*combination.arm_weights], "baseline": "control", "per": "participant"},
    }
    if combination.clusters == "cluster-randomized":
        variables["clinic"] = {"type": "id"}
    if combination.multiplicity == "nested":
        variables["adhered"] = {"type": "binary", "per": "participant"}
    if form.is_diagnostic:
        variables["disease"] = {"type": "binary"}
    for number in _list_outcome_numbers(combination):
        for name, variable_type in form.variables.items():
            variables[f"{name}{number}"] = {"type": variable_type}
            if combination.missing == "indeterminate" and name not in form.complete_variables:
                variables[f"{name}{number}"]["indeterminate"] = ["unclear"]
    return variables


def _build_analysis(combination: Combination, outcome_number: int = 1, arm: str = "first") -> dict[str, Any]:
    form = FORMS[combination.form]
    assume = dict(form.get_assumptions(form, combination))
    if combination.clusters == "rows":
        assume.update(units_per_participant=options.ROWS_PER_PARTICIPANT, clustering=combination.icc)
    if combination.clusters == "cluster-randomized":
        assume.update(
            cluster_size=options.CLUSTER_SIZE, cluster_size_sd=options.CLUSTER_SIZE_SD, clustering=combination.icc
        )
    if combination.missing == "indeterminate":
        assume["indeterminate"] = options.INDETERMINATE
    analysis = {"kind": form.kind, **_number_variables(dict(form.keys), combination, outcome_number)}
    if form.count_groups(combination) == 3:
        analysis.update(form.three_group_keys, groups=[*combination.arm_weights])
    elif "by" in analysis:
        analysis["groups"] = [arm, "control"]
    if combination.missing.startswith("as-"):
        analysis["if_missing"] = combination.missing
    return {**analysis, "assume": assume}


def _build_analyses(combination: Combination) -> tuple[dict[str, Any], list[str]]:
    """Return the analyses, and the estimate of each hypothesis."""
    form = FORMS[combination.form]
    target = get_second_claim_target(combination)
    main = _build_analysis(combination)
    estimate = _number_variables(form.estimate, combination, 1)
    if target is None:
        return {"main": main}, [f"main.{estimate}"]
    if target == "specificity":
        return {"main": main}, [f"main.{estimate}", f"main.{form.specificity_estimate}"]
    if form.count_groups(combination) == 3:
        return {"main": main}, [f"main.{estimate}.{arm}.control" for arm in ("first", "second")]
    outcome_number = 2 if target == "outcome" else 1
    other = _build_analysis(combination, outcome_number, "second" if target == "arm" else "first")
    if target == "population":
        other["population"] = "per_protocol"
    other_estimate = _number_variables(form.estimate, combination, outcome_number)
    return {"main": main, "other": other}, [f"main.{estimate}", f"other.{other_estimate}"]


def format_protocol(combination: Combination) -> str:
    form = FORMS[combination.form]
    analyses, estimates = _build_analyses(combination)
    protocol = {"protocolkit": 1, "title": "An invented study", "design": _build_design(combination)}
    if combination.loss:
        protocol["participants"] = {"expected_loss": combination.loss}
    if form.is_diagnostic:
        protocol["reference_standard"] = {"variable": "disease"}
    if combination.multiplicity == "nested":
        protocol["populations"] = {"per_protocol": {"where": "adhered", "expected": options.ADHERENCE}}
    if combination.multiplicity != "single":
        protocol["multiplicity"] = "all-required" if combination.requires_all else combination.multiplicity
    hypotheses = {
        f"H{index + 1}": {
            "statement": "An invented claim",
            "estimate": estimate,
            "claim": form.get_claim(form, combination, index),
        }
        for index, estimate in enumerate(estimates)
    }
    protocol.update(variables=_build_variables(combination), hypotheses=hypotheses, analyses=analyses)
    return yaml.safe_dump(protocol, sort_keys=False, default_flow_style=None, width=120)


def load_protocol(combination: Combination, directory: Path) -> Any:
    path = directory / "protocol.yaml"
    path.write_text(format_protocol(combination), encoding="utf-8")
    return protocolkit.load(path)


def _get_row_parameters(combination: Combination, rows: Rows, true_claims: Sequence[bool], number: int) -> np.ndarray:
    """Return the form's parameter in each row, for the outcomes whose names end in `number`."""
    form = FORMS[combination.form]
    target = get_second_claim_target(combination)
    is_second_claim = {"arm": rows.arm == 1, "specificity": ~rows.is_diseased}.get(target, number == 2)
    has_effect = np.where(is_second_claim, true_claims[-1], true_claims[0])
    parameters = np.where(has_effect, form.alternative, form.null) + np.zeros(rows.arm.shape)
    if form.control is None:
        return parameters
    return np.where(rows.arm <= (1 if target == "arm" else 0), parameters, form.control)


def draw_columns(combination: Combination, rows: Rows, true_claims: Sequence[bool]) -> dict[str, np.ndarray]:
    """Return every variable, coded as in a Table. A claim that is false in `true_claims` is at its boundary."""
    form = FORMS[combination.form]
    columns = {
        "patient": rows.participant,
        "clinic": rows.cluster,
        "arm": rows.arm,
        "disease": rows.is_diseased,
        "adhered": rows.draw_participant_flags(options.ADHERENCE),
    }
    is_lost = rows.draw_participant_flags(combination.loss)
    for number in _list_outcome_numbers(combination):
        outcomes = form.draw(rows, _get_row_parameters(combination, rows, true_claims, number))
        for name, values in zip(form.variables, outcomes, strict=True):
            if name not in form.complete_variables:
                if combination.missing == "indeterminate":
                    values = np.where(rows.generator.random(rows.shape) < options.INDETERMINATE, np.inf, values)
                values = np.where(is_lost, np.nan, values)
            elif name == form.time_variable:
                values = np.where(is_lost, rows.generator.uniform(0, 0.75, rows.shape), values)
            columns[f"{name}{number}"] = values
    return {name: np.broadcast_to(values, rows.shape).astype(float) for name, values in columns.items()}
