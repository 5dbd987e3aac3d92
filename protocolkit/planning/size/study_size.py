"""The sample size of a whole study, as `size --json` prints it."""

from __future__ import annotations

import math
from collections.abc import Iterator

from protocolkit.diagnostics import Finding, StudyError, format_list
from protocolkit.estimation.sizing.model import SizingError, SizingModel
from protocolkit.plan.model import Hypothesis, Plan
from protocolkit.plan.plurals import pluralize_noun
from protocolkit.planning.simulation.design import ClusterDistribution, SimulationDesign, apportion_total
from protocolkit.planning.simulation.scenario import build_sizing_model, can_be_sized, dilute_model
from protocolkit.planning.simulation.selection import check_selection
from protocolkit.planning.size.assumptions import (
    describe_dilution,
    list_assumptions,
    list_size_cautions,
    list_size_caveats,
)
from protocolkit.planning.size.joint_power import compute_joint_size
from protocolkit.planning.size.power import PowerCalculator
from protocolkit.planning.size.requirement import SizeRequirement
from protocolkit.planning.size.search import MIN_N, compute_formula_n
from protocolkit.planning.size.sensitivity_analysis import (
    compute_choice_tables,
    compute_size_curve,
    compute_what_ifs,
    find_detectable_effect,
)
from protocolkit.planning.size.size_types import ClusterCounts, HypothesisSize, InflationStep, SizeTotals, StudySize
from protocolkit.planning.summary_blocks import format_rate


def build_unsizable_finding(hypothesis: Hypothesis, error: SizingError) -> Finding:
    message = f"`{hypothesis.name}` cannot be sized from `analyses.{hypothesis.analysis}.assume`."
    return Finding(rule="impossible-assumption", message=message, remedy=str(error))


def build_sizing_models(plan: Plan) -> tuple[dict[str, SizingModel], dict[str, str]]:
    """Return `(models, unsized)`: by hypothesis, its sizing model or the reason why it has none."""
    models = {}
    unsized = {}
    for name, hypothesis in plan.hypotheses.items():
        analysis = plan.analyses[hypothesis.analysis]
        try:
            if model := build_sizing_model(plan, analysis):
                model.get_sample_size_unit(hypothesis.estimate)
                check_selection(model)
                _check_clusters(model)
                models[name] = dilute_model(model)
            elif can_be_sized(analysis.kind):
                unsized[name] = f"The analysis `{analysis.name}` has no `assume`."
            else:
                unsized[name] = f"The kind `{analysis.kind}` has no model to size or simulate it by."
        except SizingError as error:
            unsized[name] = str(error)
    return models, unsized


def _check_clusters(model: SizingModel) -> None:
    """Raise Unsizable if `assume` would size a cluster-randomized trial as if individuals were randomized."""
    if not (model.plan.design.is_cluster_randomized and model.analysis.clustered):
        return
    assumed_keys = {"cluster_size" if key == "units_per_participant" else key for key in model.assume}
    if missing_keys := [f"`{key}`" for key in ("cluster_size", "clustering") if key not in assumed_keys]:
        raise SizingError(
            f"A cluster-randomized trial needs {format_list(missing_keys)} in `analyses.{model.analysis.name}.assume`."
        )
    ClusterDistribution.from_selection(model)


def count_clusters(plan: Plan, model: SizingModel | None, participants: int | None) -> ClusterCounts:
    """Return the clusters that hold `participants` in a cluster-randomized trial, as far as they are known.

    Where the rows' id is the cluster, `participants` already counts clusters, and `people` counts the rows.
    """
    if not plan.design.is_cluster_randomized or participants is None:
        return {}
    if model is None:
        return {"clusters": participants} if plan.design.cluster_variable in (None, plan.participant_id) else {}
    design = SimulationDesign.from_enrolment(model, participants)
    counts: ClusterCounts = {"clusters": design.unit_count if model.has_cluster_variable else participants}
    if model.arms:
        counts["group_clusters"] = dict(zip(model.arms, design.sizes, strict=True))
    if design.clusters and not model.has_cluster_variable:
        counts["people"] = round(participants * design.clusters.mean)
    return counts


def compute_study_size(plan: Plan, brief: bool = False) -> StudySize:
    """Return the sample size of `plan`. `brief` leaves `hypotheses` empty.

    `participants` is None if no hypothesis can be sized and no size is planned.
    """
    models, unsized = build_sizing_models(plan)
    requirements = []
    findings = []
    for name, model in models.items():
        try:
            requirement = SizeRequirement.from_hypothesis(model, plan.hypotheses[name])
            _check_events(plan, requirement)
            requirements.append(requirement)
        except SizingError as error:
            if plan.hypotheses[name].role == "primary":
                findings.append(build_unsizable_finding(plan.hypotheses[name], error))
            unsized[name] = str(error)
    if findings:
        raise StudyError(*findings)
    totals = _compute_required_size(plan, requirements)
    if (participants := totals["participants"]) is None:
        return {**totals, "hypotheses": {}, "unsized": unsized}
    driver = models.get(totals["driven_by"] or "")
    totals = {**totals, **count_clusters(plan, driver, participants)}
    if driver and (arms := totals.get("group_clusters") or driver.arms):
        totals["groups"] = dict(zip(arms, apportion_total(participants, list(arms.values())), strict=True))
    hypotheses = (
        {}
        if brief
        else {entry.hypothesis.name: _build_hypothesis_size(plan, entry, participants) for entry in requirements}
    )
    return {**totals, "hypotheses": hypotheses, "unsized": unsized}


def _check_events(plan: Plan, requirement: SizeRequirement) -> None:
    """Raise Unsizable if the study ends at too few events, since no enrolment then gives the power."""
    events = requirement.describe_events(requirement.participants)
    hypothesis = requirement.hypothesis
    if (
        events
        and events["planned"] < events["needed"]
        and hypothesis.role == "primary"
        and not plan.participants.planned
    ):
        power = format_rate(requirement.compute_smooth_power(requirement.participants), 0)
        raise SizingError(
            f"`design.interim.events` ends the study at {events['planned']:,} events, which give a power of {power}"
            f" whatever the enrolment. Raise it to {events['needed']:,}, or accept that power by setting"
            " `participants.planned`."
        )


def _list_design_cautions(plan: Plan, requirement: SizeRequirement, participants: int) -> Iterator[str]:
    """Yield what the design fixes at less than `requirement` needs."""
    name = requirement.hypothesis.name
    if events := requirement.describe_events(participants):
        if events["planned"] < events["needed"]:
            yield f"The study ends at {events['planned']:,} events, but {name} needs {events['needed']:,}."
        if events["expected"] < events["planned"]:
            yield f"Only {events['expected']:,} of the {events['planned']:,} planned events are expected in so many."
    cluster = plan.variables.get(plan.design.cluster_variable or "")
    clusters = count_clusters(plan, requirement.calculator.model, participants).get("clusters", 0)
    if cluster and 0 < len(cluster.levels) < clusters:
        yield f"The size takes {clusters:,} clusters, but the protocol lists only {len(cluster.levels):,}."


def _compute_required_size(plan: Plan, requirements: list[SizeRequirement]) -> SizeTotals:
    """Return the size that `requirements` need. Secondary hypotheses set it only if no primary one is sized."""
    primary = [requirement for requirement in requirements if requirement.hypothesis.role == "primary"]
    largest = max(primary or requirements, key=lambda requirement: requirement.participants, default=None)
    planned = plan.participants.planned
    if largest is None:
        return {"participants": planned or None, "planned": planned, "needed": None, "driven_by": None}
    totals: SizeTotals = {
        "participants": planned or largest.participants,
        "planned": planned,
        "needed": largest.participants,
        "driven_by": largest.hypothesis.name,
    }
    coprimary = [requirement for requirement in primary if requirement.hypothesis.is_test]
    if plan.multiplicity == "all-required" and len(coprimary) > 1:
        try:
            joint = compute_joint_size(plan, coprimary)
        except SizingError as error:
            raise StudyError(build_unsizable_finding(coprimary[0].hypothesis, error)) from error
        totals["joint"] = joint
        if joint["participants"] > largest.participants:
            totals["participants"] = planned or joint["participants"]
            totals["needed"] = joint["participants"]
            totals["driven_by"] = max(coprimary, key=lambda requirement: requirement.participants).hypothesis.name
    return totals


def describe_size_unit(calculator: PowerCalculator) -> str:
    """Return the unit that n counts, such as "participants with the disease in each group"."""
    size_unit = calculator.size_unit
    groups = calculator.model.analysis.groups
    description = size_unit.noun or pluralize_noun(calculator.model.analysis.unit)
    if size_unit.diseased is not None:
        description += " with the disease" if size_unit.diseased else " without the disease"
    if groups and size_unit.proportion is None:
        description += " in each group" if len(set(calculator.model.ratios)) == 1 else f" in the group {groups[0]}"
    return description


def _build_hypothesis_size(plan: Plan, requirement: SizeRequirement, participants: int) -> HypothesisSize:
    calculator = requirement.calculator
    search_result = requirement.search_result
    target = requirement.calculator.target
    inflated_size = float(search_result.n)
    inflations = []
    for step in requirement.inflations:
        inflated_size *= step.factor
        inflations.append(
            InflationStep(
                cause=step.cause, words=step.words, factor=step.factor, working=step.working, result=inflated_size
            )
        )
    entry: HypothesisSize = {
        "assumptions": list_assumptions(calculator.model),
        "source": calculator.model.assume.get("source"),
        "caveats": list_size_caveats(calculator.model),
        "cautions": [*list_size_cautions(calculator.model), *_list_design_cautions(plan, requirement, participants)],
        "true_value": calculator.true_value,
        "formula": {
            "name": calculator.formula.name,
            "n": compute_formula_n(calculator),
            "steps": list(calculator.formula.steps),
        },
        "n": search_result.n,
        "counts": describe_size_unit(calculator),
        "power": search_result.power,
        "power_at_n": search_result.power,
        "found_by": search_result.power_method,
        "simulated_studies": search_result.study_count,
        "inflations": inflations,
        "participants": requirement.participants,
        "what_ifs": compute_what_ifs(requirement),
        "choices": compute_choice_tables(requirement),
        "curve": compute_size_curve(requirement, participants),
    }
    if target.is_test:
        entry.update({"alpha": target.alpha, "sides": target.claim.sides, "target_power": target.power})
    else:
        entry.update({"confidence": target.confidence, "half_width": calculator.compute_half_width(search_result.n)})
    if dilution := describe_dilution(calculator.model):
        entry["dilution"] = dilution
    if events := requirement.describe_events(participants):
        entry["events"] = events
    entry = {**entry, **count_clusters(plan, calculator.model, requirement.participants)}
    if target.is_test and (requirement.calibration or events):
        entry["power"] = requirement.compute_smooth_power(requirement.participants)
    if looks := requirement.looks:
        entry["interim"] = {"looks": list(looks.fractions), "z": list(looks.z), "inflation": looks.inflation}
    if plan.participants.planned:
        entry["power"] = requirement.compute_power(participants)
        n = requirement.compute_effective_n(participants)
        entry["at_planned"] = {"n": requirement.count_expected_units(participants)}
        if target.is_test:
            entry["at_planned"]["detectable"] = find_detectable_effect(requirement, participants)
        else:
            width = calculator.compute_half_width(n) if n >= MIN_N else math.inf
            entry["at_planned"]["half_width"] = width if math.isfinite(width) else None
    return entry


def compute_known_size(plan: Plan) -> StudySize | None:
    """Return the sample size of `plan`, or None if nothing is assumed and no size is planned."""
    size = compute_study_size(plan)
    return None if size["participants"] is None else size
