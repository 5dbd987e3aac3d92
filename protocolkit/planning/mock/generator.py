"""One simulated study under all assumptions. If two analyses model one variable, a primary one takes precedence."""

from __future__ import annotations

import zlib
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from protocolkit.data.flow import apply_exclusions
from protocolkit.data.table import Table
from protocolkit.estimation.sizing.model import SizingError, SizingModel
from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.plan.model import Plan
from protocolkit.planning.mock.columns import ColumnValues, MockColumns
from protocolkit.planning.mock.row_structure import Grain, RowStructure, get_grain, list_variable_sources
from protocolkit.planning.simulation.design import ClusterDistribution, apportion_total, round_down
from protocolkit.planning.simulation.samples import draw_outcome_columns
from protocolkit.planning.simulation.scenario import build_sizing_model
from protocolkit.stats.numerics import Array, as_float_array

_DIFFERENCE_KEYS = {"mean_difference", "bias", "within_subject_sd"}  # keys of `assume`


def generate_mock_columns(plan: Plan, participants: int) -> ColumnValues:
    """Return the columns of the mock file, coded as in a Table, with ids numbered from 1."""
    models = _build_models(plan)
    clustered = [model for model in models if model.analysis.clustered]
    units = (ClusterDistribution.from_assumptions(model) for model in clustered if not model.has_cluster_variable)
    randomized = (ClusterDistribution.from_assumptions(model) for model in clustered if "cluster_size" in model.assume)
    structure = RowStructure.from_plan(
        plan, participants, next(units, ClusterDistribution(2, 1)), next(randomized, None)
    )
    columns = MockColumns(plan, structure, np.random.default_rng([plan.seed, zlib.crc32(b"mock")]))
    if (allocation := plan.design.allocation) and allocation.variable:
        arms = plan.variables[allocation.variable].levels
        _allocate_levels(columns, allocation.variable, dict(enumerate(allocation.ratio_parts or [1] * len(arms))))
    for model in models:
        with suppress(SizingError):  # an analysis that no hypothesis names then gets unrelated values
            _apply_model(columns, model)
    is_lost = _add_flow_constraints(columns, models)
    columns.solve_constraints()
    _mark_indeterminate(columns, models)
    _clear_lost_outcomes(columns, models, is_lost)
    return columns.recorded


def _build_models(plan: Plan) -> list[SizingModel]:
    hypotheses = sorted(plan.hypotheses.values(), key=lambda hypothesis: hypothesis.role != "primary")
    models = []
    for name in dict.fromkeys([*(hypothesis.analysis for hypothesis in hypotheses), *plan.analyses]):
        with suppress(SizingError):
            models.append(build_sizing_model(plan, plan.analyses[name]))
    return [model for model in models if model]


def _allocate_levels(columns: MockColumns, name: str, ratios: dict[int, float]) -> None:
    """Assign participants, or randomized clusters, to the levels of `name` in the exact `ratios` and random order."""
    if columns.get_known_values(name) is None:
        structure = columns.structure
        grain: Grain = "cluster" if get_grain(columns.plan, structure.grains, name) == "cluster" else "participant"
        levels = np.repeat(
            as_float_array(list(ratios)), apportion_total(structure.count_groups(grain), list(ratios.values()))
        )
        columns.add_constraint(name, columns.random.permutation(levels)[structure.indices[grain]])


def _build_draw(columns: MockColumns, model: SizingModel, grain: Grain) -> RowSampler:
    """Return a Draw for `model` that reuses the groups and disease states which earlier analyses have fixed."""
    plan = columns.plan
    structure = columns.structure
    analysis = model.analysis
    first_rows = structure.find_first_rows(grain)
    group = np.zeros(structure.count_groups(grain), dtype=int)
    if analysis.by and analysis.groups:
        labels = plan.variables[analysis.by].labels
        _allocate_levels(columns, analysis.by, {labels.index(label): ratio for label, ratio in model.arms.items()})
        group_indices = np.array([analysis.groups.index(label) if label in analysis.groups else -1 for label in labels])
        group = group_indices[
            np.nan_to_num(as_float_array(columns.get_known_values(analysis.by))[first_rows]).astype(int)
        ] % len(analysis.groups)
    draw = RowSampler(
        random=columns.random,
        study_count=1,
        group=group,
        diseased=np.zeros((1, len(first_rows)), dtype=bool),
        participant=structure.indices["cluster"][first_rows],
        clustering=ClusterDistribution.from_assumptions(model).clustering,
    )
    if (reference := analysis.reference) is None or (prevalence := model.prevalence) is None:
        return draw
    if plan.design.is_case_control:
        _allocate_levels(columns, reference, {1: prevalence, 0: 1 - prevalence})
    if columns.get_known_values(reference) is None:
        is_shared = get_grain(plan, structure.grains, reference) == "participant" and not model.has_cluster_variable
        diseased = (
            replace(draw, clustering=1 if is_shared else draw.clustering, matched=[]).draw_uniform()[0] < prevalence
        )
        columns.add_constraint(reference, as_float_array(diseased)[structure.indices[grain]])
    return replace(
        draw, diseased=structure.aggregate_any(grain, as_float_array(columns.get_known_values(reference)) == 1)[None]
    )


def _apply_model(columns: MockColumns, model: SizingModel) -> None:
    """Constrain the outcome columns of `model` that are not yet fixed."""
    is_rolled_up = len(model.analysis.rolled_up_to or ()) == 1
    grain: Grain = "unit" if model.analysis.clustered and not is_rolled_up else "participant"
    draw = _build_draw(columns, model, grain)

    def draw_outcomes() -> ColumnValues:
        """Draw outcomes that match the assumed values, so that the mock report is a typical one."""
        return {
            name: np.broadcast_to(column, draw.shape)[0]
            for name, column in draw_outcome_columns(model, replace(draw, matched=[])).items()
        }

    def redraw(name: str) -> Array:
        return _expand_to_rows(columns, model, draw_outcomes(), grain)[name]

    for name, values in _expand_to_rows(
        columns, model, _align_with_known_column(columns, model, draw, draw_outcomes(), grain), grain
    ).items():
        if columns.get_known_values(name) is None:
            columns.add_constraint(name, values, partial(redraw, name))


def _align_with_known_column(
    columns: MockColumns, model: SizingModel, draw: RowSampler, outcomes: ColumnValues, grain: Grain
) -> ColumnValues:
    """Reorder `outcomes` to match the ranks of a column that is already fixed, which preserves their correlation."""
    candidates = ((name, columns.get_known_values(name)) for name in outcomes if name in columns.plan.variables)
    name, known = next(((name, known) for name, known in candidates if known is not None), ("", None))
    if known is None:
        return outcomes
    known = known[columns.structure.find_first_rows(grain)]
    strata = (draw.group, draw.diseased[0])
    order = np.empty(len(known), dtype=int)
    order[np.lexsort((known, *strata))] = np.lexsort((outcomes[name], *strata))
    shift = known - outcomes[name][order] if _DIFFERENCE_KEYS & set(model.assume) else 0
    is_shifted = {
        name: columns.plan.variables[name].type == "continuous" for name in outcomes.keys() & columns.plan.variables
    }
    return {name: values[order] + shift * is_shifted.get(name, False) for name, values in outcomes.items()}


def _expand_to_rows(columns: MockColumns, model: SizingModel, outcomes: ColumnValues, grain: Grain) -> ColumnValues:
    """Expand `outcomes` from `grain` to rows, undoing any pivot. Readings outside the pivot repeat its first."""
    rows = {name: values[columns.structure.indices[grain]] for name, values in outcomes.items()}
    if pivot := model.analysis.pivot:
        rows[pivot.value] = rows[pivot.columns[0]]
        across = [(columns.plan.variables[name].labels, columns.get_known_values(name)) for name in pivot.across]
        for name, cell in zip(pivot.columns, pivot.cells, strict=True):
            matches = [known == labels.index(label) for (labels, known), label in zip(across, cell, strict=True)]
            rows[pivot.value] = np.where(np.all(matches, axis=0), rows.pop(name), rows[pivot.value])
    return rows


def _add_flow_constraints(columns: MockColumns, models: list[SizingModel]) -> Array:
    """Distribute the expected loss over the exclusions, and constrain the populations. Return the lost rows."""
    plan = columns.plan
    structure = columns.structure
    participants = structure.count_groups("participant")
    participant_indices = structure.indices["participant"]
    rank = columns.random.permutation(participants)[participant_indices]
    is_lost = rank >= round_down(participants * (1 - plan.participants.expected_loss))
    filters = {model.analysis.where for model in models if model.analysis.role == "primary"}
    if len(filters) == 1 and (where := filters.pop()):
        columns.add_expression_constraint(where, np.ones(len(structure), dtype=bool))
    keeps_lost = any(model.analysis.if_missing != "exclude" and model.analysis.role == "primary" for model in models)
    excluded = np.zeros_like(is_lost) if keeps_lost else is_lost
    for index, exclusion in enumerate(plan.exclusions):
        columns.add_expression_constraint(exclusion.when, excluded & (rank % len(plan.exclusions) == index))
    rank = columns.random.permutation(participants)[participant_indices]
    for population in plan.populations.values():
        columns.add_expression_constraint(population.where, rank < participants * population.expected)
    return np.asarray(is_lost)


def _mark_indeterminate(columns: MockColumns, models: list[SizingModel]) -> None:
    """Make the proportion `assume.indeterminate` of each outcome indeterminate, in the column that declares it."""
    plan = columns.plan
    structure = columns.structure
    proportions: dict[str, float] = {}
    for model in (model for model in models if model.assume.get("indeterminate")):
        analysis = model.analysis
        for outcome in [analysis.pivot.value] if analysis.pivot else analysis.outcomes:
            if source := next(
                (name for name in list_variable_sources(plan, outcome) if plan.variables[name].indeterminate), None
            ):
                proportions.setdefault(source, model.assume["indeterminate"])
    for name, proportion in proportions.items():
        count = structure.count_groups(structure.grains[name])
        is_indeterminate = columns.random.permutation(count) < round(proportion * count)
        columns.recorded[name] = np.where(
            is_indeterminate[structure.indices[structure.grains[name]]], np.inf, columns.recorded[name]
        )


def _clear_lost_outcomes(columns: MockColumns, models: list[SizingModel], is_lost: Array) -> None:
    """Set the primary outcomes to missing in the rows `is_lost` that meet no exclusion."""
    plan = columns.plan
    structure = columns.structure
    table = Table(
        columns=columns.evaluate_columns(),
        participant=structure.indices["participant"],
        row_numbers=structure.indices["row"],
        name="",
        sha256="",
    )
    rows = is_lost & apply_exclusions(plan, table)[0]
    for analysis in (model.analysis for model in models if model.analysis.role == "primary"):
        for outcome in [analysis.pivot.value] if analysis.pivot else analysis.outcomes:
            for name in set(list_variable_sources(plan, outcome)) - set(structure.key_columns):
                columns.recorded[name] = np.where(rows, np.nan, columns.recorded[name])
