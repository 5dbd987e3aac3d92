"""Whole studies, simulated from `assume` and decided by the code that `run` uses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from protocolkit.engine.claims import decide_hypotheses, is_study_stopped
from protocolkit.engine.interim import compute_planned_boundary, compute_planned_levels
from protocolkit.engine.pipeline import compute_analysis_estimates, select_estimands
from protocolkit.estimation.sizing.model import SizingModel
from protocolkit.plan.model import Hypothesis, Plan
from protocolkit.planning.simulation.cohort import Cohort, group_by_cohort
from protocolkit.stats.estimate import Estimate, build_not_estimable
from protocolkit.stats.numerics import Array

EstimatesByLook = list[dict[str, Estimate]]  # for each look, by hypothesis


@dataclass(frozen=True)
class StoppingResult:
    """The decisions of a batch of studies, each at the look that ended it."""

    look: Array  # zero-based index of the final look
    met: Mapping[str, Array]  # whether each claim is met, before gatekeeping
    supported: Mapping[str, Array]
    rejected: Mapping[str, Array]  # whether its test rejects, on either side of the null

    def select_at_final_look(self, by_look: list[Array]) -> Array:
        return _select_by_look(self.look, by_look)


def _select_by_look(look: Array, by_look: list[Array]) -> Array:
    return np.asarray(np.array([np.broadcast_to(values, look.shape) for values in by_look])[look, np.arange(len(look))])


def get_look_fractions(plan: Plan) -> tuple[float, ...]:
    return plan.design.interim.looks if plan.design.interim else (1.0,)


def compute_nominal_alpha(plan: Plan, hypothesis: Hypothesis, look: int) -> float | None:
    interim = plan.design.interim
    return (
        compute_planned_boundary(plan, interim, hypothesis, look + 1).nominal_alpha
        if interim and hypothesis.is_test
        else None
    )


def estimate_hypotheses(
    cohort: Cohort,
    hypotheses: Sequence[Hypothesis],
    study_count: int,
    purpose: str,
    chunk: int,
    only_values: bool = False,
) -> EstimatesByLook:
    """Return the estimates of those `hypotheses` that are about an analysis of `cohort`, in a batch of its studies."""
    samples = cohort.simulate(study_count, purpose, chunk)
    estimates: EstimatesByLook = [{} for _ in range(cohort.look_count)]
    for model in cohort.models:
        names = {
            hypothesis.name: hypothesis.estimate
            for hypothesis in hypotheses
            if hypothesis.analysis == model.analysis.name
        }
        analysis = select_estimands(model.analysis, set(names.values()))
        for look_estimates, sample in zip(estimates, samples[analysis.name], strict=True):
            results = compute_analysis_estimates(replace(sample, only_values=only_values), analysis)
            look_estimates.update({name: results[estimate] for name, estimate in names.items()})
    return estimates


def simulate_estimates(
    plan: Plan, cohorts: Iterable[Cohort], hypotheses: Sequence[Hypothesis], study_count: int, purpose: str, chunk: int
) -> EstimatesByLook:
    """Return the estimates of every hypothesis of `plan`. Only `hypotheses` are simulated."""
    estimates = build_placeholder_estimates(plan)
    for cohort in cohorts:
        estimates = merge_estimates(estimates, estimate_hypotheses(cohort, hypotheses, study_count, purpose, chunk))
    return estimates


def build_cohorts(models: Iterable[SizingModel], participants: int, fractions: Sequence[float]) -> list[Cohort]:
    return [Cohort(members, participants, fractions) for members in group_by_cohort(models)]


def merge_estimates(first: EstimatesByLook, second: EstimatesByLook) -> EstimatesByLook:
    return [base | overrides for base, overrides in zip(first, second, strict=True)]


def build_placeholder_estimates(plan: Plan) -> EstimatesByLook:
    """Return not-estimable estimates: a hypothesis that is not simulated uses its alpha, and is never supported."""
    return [
        dict.fromkeys(plan.hypotheses, build_not_estimable("", "nothing is assumed")) for _ in get_look_fractions(plan)
    ]


def apply_stopping_rules(plan: Plan, estimates: EstimatesByLook, study_count: int) -> StoppingResult:
    """Decide every look of `study_count` studies, and return each study's decisions at the look that ends it."""
    decisions = [
        decide_hypotheses(plan, look_estimates, compute_planned_levels(plan, look))
        for look, look_estimates in enumerate(estimates, 1)
    ]
    stopped = [
        np.broadcast_to(is_study_stopped(plan, look_decisions), study_count) for look_decisions in decisions[:-1]
    ]
    final_look = np.argmax([*stopped, np.ones(study_count, dtype=bool)], axis=0)
    return StoppingResult(
        final_look,
        {
            name: _select_by_look(final_look, [decision[name].is_met for decision in decisions])
            for name in plan.hypotheses
        },
        {
            name: _select_by_look(final_look, [decision[name].is_supported for decision in decisions])
            for name in plan.hypotheses
        },
        {
            name: _select_by_look(
                final_look, [decision[name].is_met | decision[name].is_opposite for decision in decisions]
            )
            for name in plan.hypotheses
        },
    )
