"""Sensitivity of the size: what-ifs, design choices, the power curve and the smallest detectable effect."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from protocolkit.engine.normal_approximation import get_estimand_link
from protocolkit.estimation.sizing.model import SizingError, SizingModel
from protocolkit.plan.hypothesis_text import format_planned_value
from protocolkit.plan.model import Claim
from protocolkit.planning.simulation.design import SimulationDesign
from protocolkit.planning.simulation.samples import CellTable
from protocolkit.planning.simulation.scenario import dilute_model, is_resampled, replace_assumptions, replace_true_value
from protocolkit.planning.size.assumptions import format_assumption
from protocolkit.planning.size.calibration import compute_design_power
from protocolkit.planning.size.enrolment import (
    list_analysis_inflations,
    list_enrolment_inflations,
    multiply_inflations,
    round_to_enrolled_groups,
)
from protocolkit.planning.size.power import PowerCalculator
from protocolkit.planning.size.requirement import SizeRequirement
from protocolkit.planning.size.search import MIN_N, compute_formula_n, search_sample_size
from protocolkit.planning.size.size_types import Choice, CurvePoint, Enrolment, WhatIf
from protocolkit.stats.numerics import as_float_array

_CLUSTER_SIZE_KEYS = ("units_per_participant", "cluster_size")
_SCALE_KEYS = ("sd", "within_subject_sd", "within_subject_cv", "predictor_sd", *_CLUSTER_SIZE_KEYS)
_PROPORTION_KEYS = ("prevalence", "event_probability", "discordance", "correlation", "clustering", "indeterminate")
_EFFECT_FACTORS = (0.8, 1.2)
_NUISANCE_FACTORS = (0.8, 1.2)
_CURVE_POINTS = 25
_BISECTIONS = 14


def _round_to_step(value: float, step: float) -> float:
    """Round `value` to the second significant digit of `step`."""
    return round(value, 1 - math.floor(math.log10(abs(step)))) if step else value


def _scale_effect(calculator: PowerCalculator, multiple: float) -> float:
    """Return the true value whose distance from the claim's boundary is `multiple` times the assumed distance."""
    if calculator.true_value is None:
        return multiple
    link = get_estimand_link(calculator.target.estimand)
    boundary, true_value = link.forward(as_float_array([calculator.nearest_boundary, calculator.true_value]))
    return float(link.inverse(boundary + multiple * (true_value - boundary)))


def _replace_effect(calculator: PowerCalculator, value: float) -> PowerCalculator | None:
    model = replace_true_value(calculator.model, calculator.target.estimate, value)
    return PowerCalculator(model, calculator.target) if model else None


def _scale_value(value: Any, factor: float) -> Any:
    if isinstance(value, Mapping):
        return {key: _scale_value(part, factor) for key, part in value.items()}
    return (
        [_scale_value(part, factor) for part in value] if isinstance(value, list | tuple) else round(value * factor, 10)
    )


def _generate_variants(calculator: PowerCalculator) -> Iterator[tuple[str, PowerCalculator | None]]:
    """Yield (label, calculator) for each change of one assumption. The calculator is None if it is impossible."""
    target = calculator.target
    estimand = calculator.target.estimand
    for multiple in () if target.estimate in calculator.model.compound else _EFFECT_FACTORS:
        if not target.is_test:
            width = round(target.claim.values[0] * multiple, 12)
            claim = Claim("half_width", (width,))
            yield (
                f"half-width: {format_planned_value(width, estimand, True)}",
                PowerCalculator(calculator.model, replace(target, claim=claim)),
            )
        elif calculator.true_value is None:
            yield f"differences: {multiple:g} times those assumed", _replace_effect(calculator, multiple)
        elif multiple < 1 or target.claim.form != "within":
            effect = _scale_effect(calculator, multiple)
            value = _round_to_step(effect, effect - calculator.true_value)
            yield f"true value: {format_planned_value(value, estimand)}", _replace_effect(calculator, value)
    is_noisy = is_resampled(calculator.model.analysis, estimand) and calculator.model.derive_formula(target) is None
    declared = calculator.model.declared or calculator.model
    for key in [key for key in declared.assume if key in _SCALE_KEYS + _PROPORTION_KEYS and not is_noisy]:
        for factor in _NUISANCE_FACTORS:
            value = _scale_value(declared.assume[key], factor)
            magnitudes = np.abs(list(value.values()) if isinstance(value, dict) else value)
            if (key in _PROPORTION_KEYS and magnitudes.max() >= 1) or (key in _CLUSTER_SIZE_KEYS and value < 1):
                continue
            model = replace_assumptions(declared, {key: value}, {})
            with suppress(SizingError):
                yield (
                    ": ".join(format_assumption(model, key)),
                    PowerCalculator(dilute_model(model), target, is_rough=True),
                )
    if target.is_test:
        power = 0.9 if target.power < 0.9 else 0.8
        yield f"power: {power:.0%}", PowerCalculator(calculator.model, replace(target, power=power))


def _count_participants(requirement: SizeRequirement, calculator: PowerCalculator, n: float) -> int:
    steps = list_analysis_inflations(calculator) + list_enrolment_inflations(calculator.model, requirement.looks)
    return round_to_enrolled_groups(calculator.model, n * multiply_inflations(steps) * requirement.calibration_factor)


def _count_enrolment(model: SizingModel, participants: int) -> Enrolment:
    if not model.has_cluster_variable:
        return {"participants": participants}
    return {"participants": participants, "clusters": SimulationDesign.from_enrolment(model, participants).unit_count}


def _compute_comparable_n(requirement: SizeRequirement, calculator: PowerCalculator) -> float:
    """Return the formula's n for `calculator`, scaled by the ratio of searched to formula n in `requirement`."""
    return requirement.search_result.n * max(MIN_N, calculator.formula.n) / max(MIN_N, requirement.calculator.formula.n)


def compute_what_ifs(requirement: SizeRequirement) -> list[WhatIf]:
    """Return the size after each single change, omitting changes that are impossible or have no effect."""
    rows: list[WhatIf] = []
    for label, calculator in _generate_variants(requirement.calculator):
        with suppress(SizingError):
            if calculator is None:
                continue
            calculator.check_feasibility()
            CellTable.from_model(calculator.model)  # this call and the next raise Unsizable for impossible assumptions
            compute_formula_n(calculator)
            n = round(_compute_comparable_n(requirement, calculator))
            if (participants := _count_participants(requirement, calculator, n)) != requirement.participants:
                rows.append({"change": label, "n": n, **_count_enrolment(calculator.model, participants)})
    return rows


def compute_choice_tables(requirement: SizeRequirement) -> dict[str, list[Choice]]:
    """Return, by key of `assume`, the size for each value of a design parameter, such as the number of readers."""
    tables: dict[str, list[Choice]] = {}
    for key, values in requirement.calculator.model.get_design_choices().items():
        for value in values:
            true_values = {requirement.hypothesis.estimate: requirement.calculator.true_value}
            calculator = PowerCalculator(
                replace_assumptions(requirement.calculator.model, {key: value}, true_values),
                requirement.calculator.target,
            )
            row: Choice = {"value": value, "n": None, "participants": None}
            with suppress(SizingError):
                has_closed_form = requirement.search_result.power_method == "distribution"
                n = (
                    search_sample_size(calculator).n
                    if has_closed_form
                    else round(_compute_comparable_n(requirement, calculator))
                )
                enrolment = _count_enrolment(calculator.model, _count_participants(requirement, calculator, n))
                row = {"value": value, "n": n, **enrolment}
            tables.setdefault(key, []).append(row)
    return tables


def list_curve_sizes(model: SizingModel, needed: int, study_size: int) -> list[int]:
    grid = np.linspace(min(needed, study_size) / 4, max(1.6 * needed, 1.1 * study_size), _CURVE_POINTS)
    return sorted({needed, study_size, *(round_to_enrolled_groups(model, size) for size in grid)})


def compute_size_curve(requirement: SizeRequirement, study_size: int) -> list[CurvePoint]:
    """Return the power, or for a precision claim the half-width, at enrolments around `study_size`."""
    required_size = requirement.participants
    calculator = requirement.calculator
    sizes = [
        size
        for size in list_curve_sizes(calculator.model, required_size, study_size)
        if size in (required_size, study_size) or requirement.compute_effective_n(size) > MIN_N
    ]
    if calculator.target.is_test:
        return [{"participants": size, "power": requirement.compute_smooth_power(size)} for size in sizes]
    width = calculator.compute_half_width(requirement.search_result.n)
    return [{"participants": size, "half_width": width * math.sqrt(required_size / size)} for size in sizes]


def find_detectable_effect(requirement: SizeRequirement, participants: int) -> float | None:
    """Return the true value nearest the claim's boundary that has the target power with `participants`, or None."""
    calculator = requirement.calculator
    n = round(requirement.compute_effective_n(participants) / (requirement.looks.inflation if requirement.looks else 1))
    if n < MIN_N or calculator.target.estimate in calculator.model.compound:
        return None
    power_method = calculator.select_power_method(n)
    search_result = requirement.search_result
    smooth_ratio = (
        search_result.smooth_n or search_result.n
    ) / search_result.n  # below 1 if the formula's n exceeds the target power

    def has_power(multiple: float) -> bool | None:
        with suppress(SizingError):
            if variant := _replace_effect(calculator, _scale_effect(calculator, multiple)):
                if requirement.calibration and requirement.calibration.power_method == "distribution":
                    analysed = requirement.count_analysed(participants)
                    return (
                        compute_design_power(variant, requirement.looks, "distribution", analysed)
                        >= calculator.target.power
                    )
                if power_method in ("distribution", "enumeration"):
                    return variant.compute_power(n, power_method) >= calculator.target.power
                return smooth_ratio * _compute_comparable_n(requirement, variant) <= n
        return None

    low = 0.0
    high = 4 * math.sqrt(search_result.n / n)
    best = None
    if calculator.target.claim.form == "within":
        high = sum(calculator.power_curve.distances) / 2 / calculator.power_curve.distance
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_powered = has_power(middle)
        if is_powered is False:
            low = middle
        else:
            high = middle
        if is_powered:
            best = middle
    return None if best is None else _scale_effect(calculator, best)
