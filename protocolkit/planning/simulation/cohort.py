"""One simulated data set for all the analyses that share its participants, as it stands at each look."""

from __future__ import annotations

import math
import zlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from protocolkit.estimation.sample import Sample
from protocolkit.estimation.sizing.model import SizingModel
from protocolkit.planning.simulation.coupling import build_joint_tables
from protocolkit.planning.simulation.design import (
    ClusterDistribution,
    SimulationDesign,
    build_low_discrepancy_sequence,
    count_participants_for_events,
)
from protocolkit.planning.simulation.samples import (
    build_count_table,
    build_row_sample,
    draw_cell_indices,
    get_source_model,
)
from protocolkit.planning.simulation.selection import Selection
from protocolkit.stats.numerics import Array, as_float_array

# Steps that are independent of each other and of the one that orders cluster sizes.
_ARRIVAL_STEP = math.sqrt(2) - 1
_SELECTION_STEP = math.sqrt(3) - 1

Samples = dict[str, list[Sample]]  # by analysis, for each look


def group_by_cohort(models: Iterable[SizingModel]) -> list[list[SizingModel]]:
    """Return `models` in lists that have the same rows: equal arms, unit, clusters, disease and `where`."""
    cohorts: dict[Hashable, dict[str, SizingModel]] = {}
    for model in models:
        analysis = model.analysis
        arms = (analysis.by, frozenset(model.arms.items())) if model.arms else None
        rows = (analysis.unit, ClusterDistribution.from_assumptions(model)) if analysis.clustered else None
        disease = None if model.prevalence is None else (analysis.reference, model.prevalence)
        cohorts.setdefault((arms, rows, disease, analysis.where), {})[analysis.name] = model
    return [list(cohort.values()) for cohort in cohorts.values()]


class Cohort:
    """The `participants` enrolled, for `models` that `group_by_cohort` puts together, with looks at `fractions`."""

    def __init__(self, models: Sequence[SizingModel], participants: int, fractions: Sequence[float]) -> None:
        # An analysis of two tests is drawn before one of either test alone, which then takes that test's results.
        self.models = sorted(models, key=lambda model: -len(model.analysis.outcomes))
        self.participants = participants
        self.look_count = len(fractions)
        design = SimulationDesign.from_enrolment(self.models[0], participants)
        self.design = design
        arm_labels = list(self.models[0].arms)
        self.arm = np.repeat(np.arange(len(design.sizes)), design.sizes)[design.participant_indices]
        self.group_indices = [_get_group_indices(model, arm_labels) for model in self.models]
        self.sources = {model.analysis.name: get_source_model(model, bool(design.clusters)) for model in self.models}
        self.tables = build_joint_tables(
            list(self.sources.values()), [np.maximum(groups, 0) for groups in self.group_indices]
        )
        self.is_included = np.array(list(self._select_rows()))
        self.is_counted = all(build_count_table(model, design) for model in self.models)
        self.first_look = np.zeros(len(self.arm), dtype=int)
        if self.look_count > 1:
            arrival = _rank_within_arms(design.sizes, _ARRIVAL_STEP)[design.participant_indices]
            self.first_look = np.searchsorted(fractions, arrival, side="right")
        if self.is_counted:
            self.block_rows, self.block_sizes = self._find_blocks()

    def _select_rows(self) -> Iterator[Array]:
        """Yield the rows that each model analyses.

        All analyses lose the same participants. Different populations overlap as little as their sizes allow, which
        gives the lowest joint power.
        """
        first_model = self.models[0]
        design = self.design
        if first_model.has_cluster_variable:
            rank = _rank_within_arms(np.bincount(self.arm).tolist(), _SELECTION_STEP)
        else:
            rank = _rank_within_arms(design.sizes, _SELECTION_STEP)[design.participant_indices]
        retained = 1 - first_model.plan.participants.expected_loss
        is_lost = rank >= retained
        position = np.where(is_lost, (rank - retained) / (1 - retained or 1), rank / retained)
        starts: dict[str | None, float] = {}
        end = 0.0
        for model, groups in zip(self.models, self.group_indices, strict=True):
            selection = Selection.from_model(model)
            if model.analysis.population not in starts:
                starts[model.analysis.population] = end
                end += selection.population
            before_last_event = min(1.0, (count_participants_for_events(model) or math.inf) / self.participants)
            length = selection.proportion / selection.retained * before_last_event
            is_included = (position - starts[model.analysis.population]) % 1 < length
            if selection.retained < 1:
                is_included &= ~is_lost
            is_included &= groups[self.arm] >= 0
            if not is_included.any():  # an estimator needs a row, even to report that it has too few
                is_included[np.argmax(groups[self.arm] >= 0)] = True
            yield is_included

    def _find_blocks(self) -> tuple[Array, Array]:
        """Return the first row and the row count of each set of rows that differ only in their random results."""
        codes = self.arm * self.look_count + self.first_look
        for flags in (self.design.get_fixed_disease_states(), *self.is_included):
            codes = np.unique(2 * codes + flags, return_inverse=True)[1]
        _, rows, sizes = np.unique(codes, return_index=True, return_counts=True)
        is_used = self.is_included[:, rows].any(axis=0)
        return rows[is_used], sizes[is_used]

    def simulate(self, study_count: int, purpose: str, chunk: int) -> Samples:
        first_model = self.models[0]
        seed = (
            first_model.plan.seed,
            zlib.crc32(first_model.analysis.name.encode()),
            zlib.crc32(purpose.encode()),
            chunk,
        )
        return self._simulate_counts(study_count, seed) if self.is_counted else self._simulate_rows(study_count, seed)

    def _simulate_counts(self, study_count: int, seed: tuple[int, ...]) -> Samples:
        rng = np.random.default_rng(seed)
        prevalence = self.models[0].prevalence
        rows = self.block_rows
        sizes = np.broadcast_to(self.block_sizes, (study_count, len(rows)))
        if prevalence is None:
            sizes_by_state = sizes[..., None]
        else:
            is_fixed = self.design.diseased is not None
            diseased = rng.binomial(sizes, self.design.get_fixed_disease_states()[rows] if is_fixed else prevalence)
            sizes_by_state = np.stack([sizes - diseased, diseased], axis=-1)
        indices = {model.analysis.name: index for index, model in enumerate(self.models)}
        samples = {}
        for joint in self.tables:
            joint_counts = as_float_array(rng.multinomial(sizes_by_state, joint.probabilities[self.arm[rows]]))
            for (model, table), cells in zip(joint.members, joint.cell_indices.T, strict=True):
                index = indices[model.analysis.name]
                to_cells = np.eye(len(table.values))[cells]
                counts = np.zeros((self.look_count, study_count, *table.probabilities.shape))
                for block in np.flatnonzero(self.is_included[index, rows]):
                    group = self.group_indices[index][self.arm[rows[block]]]
                    block_counts = joint_counts[:, block].reshape(-1, len(cells)) @ to_cells
                    counts[self.first_look[rows[block]] :, :, group] += block_counts.reshape(
                        study_count, -1, len(table.values)
                    )
                samples[model.analysis.name] = [
                    table.build_sample(model, look_counts.reshape(study_count, -1), seed) for look_counts in counts
                ]
        return samples

    def _simulate_rows(self, study_count: int, seed: tuple[int, ...]) -> Samples:
        is_used = np.asarray(self.is_included.any(axis=0))
        draw = self.design.draw_rows(self.models[0], np.random.default_rng(seed), study_count).select_rows(is_used)
        draw = replace(draw, seed=seed, latent_scores={})
        categories = {}
        for joint in self.tables:
            stream = draw.open_stream(joint.members[0][0].cell_columns[0])
            joint_cells = draw_cell_indices(joint.probabilities, stream)
            for (model, table), cells in zip(joint.members, joint.cell_indices.T, strict=True):
                columns = zip(model.cell_columns, table.values[cells].T, strict=True)
                categories[model.analysis.name] = {name: values[joint_cells] for name, values in columns}
        samples = {}
        for model, groups, is_included in zip(self.models, self.group_indices, self.is_included, strict=True):
            analysis = model.analysis
            stream = draw.open_stream(f"{analysis.kind}: {', '.join(analysis.outcomes)}")
            stream = replace(stream, group=np.maximum(groups, 0)[draw.group])
            outcomes = categories.get(analysis.name) or self.sources[analysis.name].draw_rows(stream)
            sample = build_row_sample(model, stream, outcomes, seed, is_included[is_used])
            interim_samples = [
                sample.filter_rows(self.first_look[is_included] <= look) for look in range(self.look_count - 1)
            ]
            samples[analysis.name] = [*interim_samples, sample]
        return samples


def _get_group_indices(model: SizingModel, arm_labels: Sequence[str]) -> Array:
    """Return the index in `analysis.groups` of each arm, or -1 for an arm that the analysis leaves out."""
    groups = model.analysis.groups
    return np.array([groups.index(label) if label in groups else -1 for label in arm_labels] or [0])


def _rank_within_arms(sizes: Sequence[int], step: float) -> Array:
    return np.concatenate([build_low_discrepancy_sequence(size, step) for size in sizes])
