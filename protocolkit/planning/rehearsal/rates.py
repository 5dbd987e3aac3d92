"""Power, type I error, coverage and bias, as `rehearse --json` prints them. Memory does not grow with replicates."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.engine.claims import apply_safeguard
from protocolkit.engine.normal_approximation import get_estimand_link
from protocolkit.estimation.sizing.model import SizingError, SizingModel
from protocolkit.plan.model import Hypothesis, Plan
from protocolkit.planning.rehearsal.rehearsal_types import (
    HypothesisRates,
    OperatingCharacteristics,
    RehearsalRates,
    RehearsalResult,
    StudyRates,
)
from protocolkit.planning.rehearsal.warnings import generate_rehearsal_warnings
from protocolkit.planning.simulation.chunks import run_in_chunks
from protocolkit.planning.simulation.cohort import Cohort
from protocolkit.planning.simulation.design import ClusterDistribution, SimulationDesign, check_row_limit
from protocolkit.planning.simulation.scenario import (
    compute_study_work,
    compute_true_value,
    get_null_boundaries,
    replace_true_value,
)
from protocolkit.planning.simulation.selection import Selection
from protocolkit.planning.simulation.study_simulator import (
    EstimatesByLook,
    StoppingResult,
    apply_stopping_rules,
    build_cohorts,
    compute_nominal_alpha,
    estimate_hypotheses,
    get_look_fractions,
    merge_estimates,
    simulate_estimates,
)
from protocolkit.planning.size.assumptions import list_size_cautions
from protocolkit.planning.size.study_size import build_sizing_models, build_unsizable_finding, count_clusters
from protocolkit.resolver.hypotheses import list_gates
from protocolkit.stats.numerics import as_float_array

MIN_REPLICATES = 2000
DEFAULT_REPLICATES = 10_000
_MAX_DEFAULT_WORK = 20_000_000

ProgressCallback = Callable[[int, int], None]  # (completed replicates, total replicates)
Sums = Counter[Any]  # keyed by the name of a statistic, a look index or a null boundary


@dataclass(frozen=True)
class _HypothesisCounter:
    """Counts the successes, coverage and errors of one hypothesis."""

    hypothesis: Hypothesis
    model: SizingModel
    design: SimulationDesign
    true_value: float | None
    null_cohorts: dict[float, Cohort]  # its analysis alone, with the true value on each boundary of the claim

    def compute_sums(self, estimates: EstimatesByLook, stopping: StoppingResult) -> Sums:
        plan = self.model.plan
        name = self.hypothesis.name
        sums = Sums(power=int(stopping.met[name].sum()), supported=int(stopping.supported[name].sum()))
        if self.true_value is None:
            return sums
        estimand = plan.get_estimand(self.hypothesis)
        by_look = [look_estimates[name] for look_estimates in estimates]
        limits = [
            apply_safeguard(self.hypothesis.claim, estimate).compute_interval(self.compute_confidence(look))
            for look, estimate in enumerate(by_look)
        ]
        lower, upper = (stopping.select_at_final_look([pair[side] for pair in limits]) for side in (0, 1))
        with np.errstate(all="ignore"):
            link = get_estimand_link(estimand).forward
            errors = link(stopping.select_at_final_look([estimate.value for estimate in by_look])) - link(
                as_float_array(self.true_value)
            )
        errors = errors[np.isfinite(errors)]
        covered_count = int(np.sum((lower <= self.true_value) & (self.true_value <= upper)))
        not_estimable_count = int(np.isnan(lower).sum())
        sums.update(coverage=covered_count, not_estimable=not_estimable_count, finite=len(errors))
        sums.update({"errors": errors.sum(), "squares": np.sum(errors**2)})
        return sums

    def compute_confidence(self, look: int) -> float:
        """Return the confidence level of the reported interval, or of the repeated interval at an interim `look`."""
        plan = self.model.plan
        hypothesis = self.hypothesis
        if (alpha := compute_nominal_alpha(plan, hypothesis, look)) is not None:
            return hypothesis.claim.compute_confidence_level(alpha)
        return plan.get_estimand(hypothesis).confidence or plan.confidence


def _build_counters(plan: Plan, models: Mapping[str, SizingModel], participants: int) -> list[_HypothesisCounter]:
    counters = []
    for name, model in models.items():
        hypothesis = plan.hypotheses[name]
        try:
            null_models = {
                value: replace_true_value(model, hypothesis.estimate, value)
                for value in get_null_boundaries(hypothesis.claim)
            }
            truth = None if hypothesis.estimate in model.compound else compute_true_value(model, hypothesis.estimate)
        except SizingError as error:
            raise StudyError(build_unsizable_finding(hypothesis, error)) from error
        check_row_limit(
            participants, 1 if model.has_cluster_variable else ClusterDistribution.from_assumptions(model).mean
        )
        nulls = {
            value: Cohort([null_model], participants, get_look_fractions(plan))
            for value, null_model in null_models.items()
            if null_model
        }
        design = SimulationDesign.from_analysed(model, participants * Selection.from_model(model).proportion)
        counters.append(_HypothesisCounter(hypothesis, model, design, truth, nulls))
    return counters


def simulate_rehearsal(
    plan: Plan, participants: int, replicates: int | None, progress: ProgressCallback
) -> RehearsalResult:
    """Simulate `replicates` studies of `participants`, and call `progress` after each chunk.

    Analyses that share participants get one simulated data set. If `replicates` is None, it depends on the cost.
    """
    models, unsized = build_sizing_models(plan)
    if not models:
        return {"participants": participants, "replicates": 0, "hypotheses": {}, "unsized": unsized, "warnings": []}
    counters = _build_counters(plan, models, participants)
    study_sums = Sums()
    sums = {name: Sums() for name in models}
    work = [
        compute_study_work(counter.model, counter.design, counter.hypothesis.estimate) * len(get_look_fractions(plan))
        for counter in counters
    ]
    if replicates is None:
        total_work = sum(cost * (1 + len(counter.null_cohorts)) for cost, counter in zip(work, counters, strict=True))
        replicates = DEFAULT_REPLICATES if total_work * DEFAULT_REPLICATES <= _MAX_DEFAULT_WORK else MIN_REPLICATES
    try:
        cohorts = build_cohorts(models.values(), participants, get_look_fractions(plan))
        for chunk_study_sums, chunk_sums in run_in_chunks(
            partial(_simulate_chunk, plan, cohorts, counters), replicates, max(work)
        ):
            study_sums.update(chunk_study_sums)
            for name, hypothesis_sums in chunk_sums.items():
                sums[name].update(hypothesis_sums)
            progress(study_sums["studies"], replicates)
    except SizingError as error:
        raise StudyError(Finding(rule="impossible-assumption", message=str(error))) from error
    study_rates: StudyRates = {}
    primary = [name for name, hypothesis in plan.hypotheses.items() if hypothesis.role == "primary"]
    if len(primary) > 1 and not set(primary) & set(unsized):
        study_rates["all_primary"] = study_sums["all_primary"] / replicates
    if plan.design.interim:
        stop_proportions = [study_sums[look] / replicates for look in range(len(get_look_fractions(plan)))]
        expected = participants * float(np.dot(stop_proportions, get_look_fractions(plan)))
        study_rates["interim"] = {"stops": stop_proportions, "expected_participants": expected}
    result: RehearsalRates = {
        "participants": participants,
        **count_clusters(plan, next(iter(models.values())), participants),
        "replicates": replicates,
        "hypotheses": {
            counter.hypothesis.name: _compute_rates(counter, sums[counter.hypothesis.name], replicates, unsized)
            for counter in counters
        },
        "unsized": unsized,
        **study_rates,
    }
    size_cautions = dict.fromkeys(caution for model in models.values() for caution in list_size_cautions(model))
    return {**result, "warnings": [*generate_rehearsal_warnings(plan, result), *size_cautions]}


def _simulate_chunk(
    plan: Plan, cohorts: list[Cohort], counters: list[_HypothesisCounter], study_count: int, chunk: int
) -> tuple[Sums, dict[str, Sums]]:
    hypotheses = [counter.hypothesis for counter in counters]
    estimates = simulate_estimates(plan, cohorts, hypotheses, study_count, "rehearsal", chunk)
    stopping = apply_stopping_rules(plan, estimates, study_count)
    primary = [stopping.supported[name] for name, hypothesis in plan.hypotheses.items() if hypothesis.role == "primary"]
    study_sums = Sums(stopping.look.tolist(), studies=study_count, all_primary=int(np.all(primary, axis=0).sum()))
    sums = {counter.hypothesis.name: counter.compute_sums(estimates, stopping) for counter in counters}
    for counter in counters:
        name = counter.hypothesis.name
        for value, null_cohort in counter.null_cohorts.items():
            under_null = merge_estimates(
                estimates, estimate_hypotheses(null_cohort, hypotheses, study_count, f"{name} at {value}", chunk)
            )
            sums[name][value] = int(apply_stopping_rules(plan, under_null, study_count).rejected[name].sum())
    return study_sums, sums


def _compute_rates(
    counter: _HypothesisCounter, sums: Sums, replicates: int, unsized: Mapping[str, str]
) -> HypothesisRates:
    plan = counter.model.plan
    hypothesis = counter.hypothesis
    has_value = counter.true_value is not None

    def compute_error(rate: float) -> float:
        return math.sqrt(rate * (1 - rate) / replicates)

    power = sums["power"] / replicates
    type_i_error = max((sums[value] / replicates for value in counter.null_cohorts), default=None)
    coverage = sums["coverage"] / replicates if has_value else None
    rates = OperatingCharacteristics(power=power, type_i_error=type_i_error, coverage=coverage, bias=None)
    errors = OperatingCharacteristics(
        power=compute_error(power),
        type_i_error=None if type_i_error is None else compute_error(type_i_error),
        coverage=None if coverage is None else compute_error(coverage),
        bias=None,
    )
    if (finite_count := sums["finite"]) > 1:
        bias = float(sums["errors"] / finite_count)
        rates["bias"] = bias
        errors["bias"] = math.sqrt(max(0, sums["squares"] / finite_count - bias**2) / (finite_count - 1))
    is_blocked = bool(set(list_gates(hypothesis, plan.hypotheses, plan.multiplicity)) & set(unsized))
    return {
        **rates,
        "monte_carlo_error": errors,
        "supported": None if is_blocked else sums["supported"] / replicates,
        "not_estimable": sums["not_estimable"] / replicates if has_value else None,
        "true_value": counter.true_value,
        "bias_scale": "log" if plan.get_estimand(hypothesis).scale == "ratio" else "plain",
        "target_power": 1 - hypothesis.beta if hypothesis.is_test else None,
        "alpha": hypothesis.alpha if hypothesis.is_test else None,
        "confidence": _compute_nominal_confidence(plan, counter) if has_value else None,
    }


def _compute_nominal_confidence(plan: Plan, counter: _HypothesisCounter) -> float:
    hypothesis = counter.hypothesis
    is_repeated = plan.design.interim and hypothesis.is_test
    return (
        hypothesis.claim.compute_confidence_level(plan.compute_initial_alpha(hypothesis))
        if is_repeated
        else counter.compute_confidence(0)
    )
