"""Simulation of the Sample that a kind's estimator receives, from a sizing model and a design."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from protocolkit.estimation.sample import Sample
from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.model import SizingModel
from protocolkit.estimation.sizing.random_draws import RowSampler, convert_to_variable_scale
from protocolkit.plan.model import Variable
from protocolkit.planning.simulation.design import SimulationDesign
from protocolkit.resolver.design import counts_events
from protocolkit.stats.numerics import Array, as_float_array


def derive_seed(model: SizingModel, purpose: str, chunk: int = 0) -> tuple[int, ...]:
    return model.plan.seed, zlib.crc32(model.analysis.name.encode()), zlib.crc32(purpose.encode()), chunk


def get_sample_variables(model: SizingModel) -> dict[str, Variable]:
    """Return the variables whose columns the estimator receives, after any pivot."""
    pivot = model.analysis.pivot
    variables = {name: model.plan.variables[name] for name in model.analysis.variables}
    return {**variables, **pivot.build_variables(variables[pivot.value])} if pivot else variables


def _list_input_columns(model: SizingModel) -> list[str]:
    pivot = model.analysis.pivot
    return [name for name in get_sample_variables(model) if not (pivot and name in (pivot.value, *pivot.across))]


def build_design_columns(model: SizingModel, group: Array, diseased: Array) -> dict[str, Array]:
    analysis = model.analysis
    columns = {}
    if analysis.by and analysis.groups:
        labels = model.plan.variables[analysis.by].labels
        columns[analysis.by] = as_float_array([labels.index(label) for label in analysis.groups])[None, group]
    if analysis.reference and model.prevalence is not None:
        columns[analysis.reference] = as_float_array(diseased)
    return columns


@dataclass(frozen=True)
class CellTable:
    """The joint distribution of the categorical outcomes, by group and disease state."""

    values: Array  # shape (cells, columns)
    probabilities: Array  # shape (groups, disease states, cells)

    @classmethod
    def from_model(cls, model: SizingModel) -> CellTable | None:
        states = (False,) if model.prevalence is None else (False, True)
        tables = [
            [model.compute_cell_probabilities(group, state) or {} for state in states]
            for group in range(len(model.ratios))
        ]
        if not (keys := list(tables[0][0])):
            return None
        probabilities = np.maximum([[[table[key] for key in keys] for table in group] for group in tables], 0.0)
        return cls(as_float_array(keys), probabilities / probabilities.sum(axis=-1, keepdims=True))

    def list_multinomials(self, model: SizingModel, design: SimulationDesign) -> list[tuple[int, Array]]:
        """Return the size, and the probabilities of all cells, of each independent multinomial of `design`."""
        multinomials = []
        prevalence = model.prevalence or 0
        for group, size in enumerate(design.sizes):
            if design.diseased is None:
                parts = [(size, [1 - prevalence, prevalence])]
            else:
                parts = [(size - design.diseased[group], [1, 0]), (design.diseased[group], [0, 1])]
            for count, states in parts:
                probabilities = np.zeros_like(self.probabilities)
                probabilities[group] = (
                    self.probabilities[group] * as_float_array(states)[: probabilities.shape[1], None]
                )
                multinomials.append((count, probabilities.ravel()))
        return multinomials

    def build_sample(self, model: SizingModel, counts: Array, seed: tuple[int, ...] = (0,)) -> Sample:
        group, diseased, cell = np.indices(self.probabilities.shape).reshape(3, -1)
        columns = {name: self.values[None, cell, index] for index, name in enumerate(model.cell_columns)}
        columns |= build_design_columns(model, group, diseased[None])
        return Sample(
            variables=get_sample_variables(model), columns=columns, recorded=columns, weights=counts, seed=seed
        )

    def draw_rows(self, model: SizingModel, draw: RowSampler) -> dict[str, Array]:
        cell = draw_cell_indices(self.probabilities, draw)
        return {name: self.values[:, index][cell] for index, name in enumerate(model.cell_columns)}


def draw_cell_indices(probabilities: Array, draw: RowSampler) -> Array:
    """Return a cell for each row of `draw`. `probabilities` has the shape (groups, disease states, cells)."""
    stratum = draw.group * probabilities.shape[1] + draw.diseased
    uniform = draw.draw_uniform()
    cell = np.zeros(draw.shape, dtype=np.intp)
    for limits in np.cumsum(probabilities, axis=-1).reshape(-1, probabilities.shape[-1]).T[:-1]:
        cell += uniform >= limits[stratum]
    return cell


def build_count_table(model: SizingModel, design: SimulationDesign) -> CellTable | None:
    """Return the cell table of `model`, or None if the analysis needs rows and not just cell counts."""
    cell_columns = {*model.cell_columns, model.analysis.by, model.analysis.reference}
    needs_rows = design.clusters or model.needs_clusters or set(_list_input_columns(model)) - cell_columns
    return None if needs_rows else CellTable.from_model(model)


def get_source_model(model: SizingModel, is_clustered: bool) -> SizingModel:
    """Return the model from which to draw rows.

    Replaced results are not clustered as the others are, so clustered rows are drawn as declared and then replaced.
    """
    return model.declared if model.declared and is_clustered and not counts_events(model.analysis) else model


def draw_outcome_columns(model: SizingModel, draw: RowSampler) -> Mapping[str, Array]:
    table = CellTable.from_model(model)
    return table.draw_rows(model, draw) if table else model.draw_rows(draw)


def simulate_sample(
    model: SizingModel, design: SimulationDesign, study_count: int, seed: tuple[int, ...], matched: bool = False
) -> Sample:
    """Simulate `study_count` studies of `design`. With `matched`, counts or moments equal the assumed ones."""
    rng = np.random.default_rng(seed)
    if table := build_count_table(model, design):
        multinomials = table.list_multinomials(model, design)
        if matched:
            return table.build_sample(
                model, as_float_array([sum(size * probabilities for size, probabilities in multinomials)]), seed
            )
        counts = np.zeros((study_count, table.probabilities.size))
        for size, probabilities in multinomials:
            counts[:, probabilities > 0] += rng.multinomial(size, probabilities[probabilities > 0], study_count)
        return table.build_sample(model, counts, seed)
    draw = design.draw_rows(model, rng, study_count, matched)
    outcomes = draw_outcome_columns(get_source_model(model, design.clusters is not None), draw)
    return build_row_sample(model, draw, outcomes, seed)


def build_row_sample(
    model: SizingModel,
    draw: RowSampler,
    outcomes: Mapping[str, Array],
    seed: tuple[int, ...],
    is_included: Array | None = None,
) -> Sample:
    """Return the rows `is_included` of `draw`, with `outcomes` and unrelated values for any other variable.

    `outcomes` are those of `get_source_model`.
    """
    variables = get_sample_variables(model)
    columns = {**build_design_columns(model, draw.group, draw.diseased), **outcomes}
    dilution = Dilution.from_analysis(model.plan, model.analysis)
    if dilution and get_source_model(model, draw.participant is not None) is not model:
        results = {name: columns[name] for name in model.analysis.outcomes}
        columns |= dilution.apply_to_rows(draw, results, loses_whole_ids=not model.has_cluster_variable)
    stride = 1
    for name in model.cluster_strata:  # randomization balances them between the arms
        if name in variables and name not in columns and draw.participant is not None:
            columns[name] = as_float_array(draw.participant // stride % len(variables[name].levels))[None]
            stride *= len(variables[name].levels)
    for name in _list_input_columns(model):
        if name not in columns:
            stream = draw.open_stream(f"covariate: {name}")
            if model.is_constant_in_cluster(name):
                stream = replace(stream, clustering=1)
            columns[name] = convert_to_variable_scale(stream.draw_normal(), variables[name])
    if is_included is not None and not is_included.all():
        columns = {name: np.compress(is_included, column, axis=-1) for name, column in columns.items()}
        draw = draw.select_rows(is_included)
    weights = np.ones((1, len(draw.group)))
    participant = np.arange(len(draw.group)) if draw.participant is None and model.needs_clusters else draw.participant
    return Sample(
        variables=variables, columns=columns, recorded=columns, weights=weights, participant=participant, seed=seed
    )
