"""The proportion of those enrolled that an analysis is expected to use."""

from __future__ import annotations

from dataclasses import dataclass

from protocolkit.estimation.sizing.model import SizingError, SizingModel
from protocolkit.plan.assumptions import compute_determinate_proportion
from protocolkit.plan.filters import find_levels_with_result
from protocolkit.plan.formulas import list_expression_variables
from protocolkit.resolver.design import counts_events


@dataclass(frozen=True)
class Selection:
    population: float
    arms: float  # that a `where` on the randomized arm selects
    retained: float  # that are not lost; 1 where `if_missing` keeps the lost in the analysis
    determinate: float

    @classmethod
    def from_model(cls, model: SizingModel) -> Selection:
        plan = model.plan
        analysis = model.analysis
        population = plan.populations[analysis.population].expected if analysis.population else 1.0
        retained = 1 - plan.participants.expected_loss if analysis.if_missing == "exclude" else 1.0
        determinate = compute_determinate_proportion(analysis, plan.variables)
        return cls(population, compute_where_proportion(model) or 1.0, retained, determinate)

    @property
    def proportion(self) -> float:
        return self.population * self.arms * self.retained * self.determinate


def compute_where_proportion(model: SizingModel) -> float | None:
    """Return the proportion that `where` selects, or None unless the allocation ratio gives it."""
    plan = model.plan
    analysis = model.analysis
    allocation = model.plan.design.allocation
    if analysis.where is None:
        return 1.0
    if not allocation or not allocation.variable or list_expression_variables(analysis.where) != [allocation.variable]:
        return None
    arm = plan.variables[allocation.variable]
    selected = find_levels_with_result(True, analysis.where, arm, plan.variables)
    if analysis.by == arm.name:
        return 1.0 if selected >= set(analysis.groups) else None
    if not selected or model.has_cluster_variable:
        return None
    ratio = dict(zip(arm.labels, allocation.ratio_parts or [1] * len(arm.labels), strict=True))
    return sum(ratio[label] for label in selected) / sum(ratio.values())


def check_selection(model: SizingModel) -> None:
    """Raise Unsizable if neither a population's `expected` nor `units_per_participant` can allow for `where`."""
    analysis = model.analysis
    is_allowed_for = Selection.from_model(model).population < 1 or "units_per_participant" in model.assume
    if compute_where_proportion(model) is None and not is_allowed_for:
        raise SizingError(
            f"The proportion of participants that `analyses.{analysis.name}.where` selects is unknown. Declare the"
            " condition under `populations` with its `expected` proportion, and name it as the `population`."
        )


def get_planned_events(model: SizingModel) -> int | None:
    """Return `design.interim.events` if it counts the events of this analysis."""
    plan = model.plan
    analysis = model.analysis
    is_primary = any(hypothesis.analysis == analysis.name for hypothesis in plan.list_family("primary"))
    return plan.design.interim.events if plan.design.interim and is_primary and counts_events(analysis) else None
