"""The rows of the mock file: randomized clusters, participants, their units, and the readings of each unit."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from protocolkit.plan.formulas import list_expression_variables
from protocolkit.plan.model import Plan
from protocolkit.planning.simulation.design import ClusterDistribution, check_row_limit, round_down
from protocolkit.stats.numerics import Array, as_float_array

Grain = Literal["cluster", "participant", "unit", "row"]
GRAINS: tuple[Grain, ...] = ("cluster", "participant", "unit", "row")
_DEFAULT_CLUSTER_COUNT = 20


def list_expression_sources(plan: Plan, expression: str) -> list[str]:
    """Return the recorded columns from which `expression` is computed."""
    return list(
        dict.fromkeys(
            source for name in list_expression_variables(expression) for source in list_variable_sources(plan, name)
        )
    )


def list_variable_sources(plan: Plan, name: str) -> list[str]:
    formula = plan.variables[name].formula
    return list_expression_sources(plan, formula) if formula else [name]


@dataclass(frozen=True)
class RowStructure:
    indices: Mapping[Grain, Array]  # by grain, the group index of each row, ascending from 0
    key_columns: Mapping[str, Array]  # the columns that identify a row
    grains: Mapping[str, Grain]  # by column, the grain within which it is constant

    @classmethod
    def from_plan(
        cls,
        plan: Plan,
        participants: int,
        clusters: ClusterDistribution,
        randomized_clusters: ClusterDistribution | None = None,
    ) -> RowStructure:
        """Build rows. `clusters` gives units per participant; `randomized_clusters`, participants per cluster."""
        pivots = [analysis.pivot for analysis in plan.analyses.values() if analysis.pivot]
        crossed = list(
            dict.fromkeys(
                source for pivot in pivots for name in pivot.across for source in list_variable_sources(plan, name)
            )
        )
        crossed = [name for name in crossed if plan.variables[name].levels]
        within = [name for name in plan.data.key if name != plan.participant_id and name not in crossed]
        within = [name for name in within if not (plan.variables[name].per_participant or plan.variables[name].formula)]
        key_capacities = [len(plan.variables[name].levels) or 1000 for name in within]
        level_counts = [len(plan.variables[name].levels) for name in crossed]
        check_row_limit(participants, math.prod(level_counts) * (clusters.mean if plan.design.is_clustered else 1))
        sizes = clusters.compute_sizes(participants)
        if not plan.design.is_clustered or (not within and (plan.data.key or crossed)):
            sizes = np.ones(participants, dtype=int)
        elif within:
            sizes = np.minimum(sizes, math.prod(key_capacities))
        unit, reading = np.divmod(np.arange(sizes.sum() * math.prod(level_counts)), math.prod(level_counts))
        participant = np.repeat(np.arange(participants), sizes)[unit]
        unit_position = unit - (np.cumsum(sizes) - sizes)[participant]
        key_columns = dict(zip(crossed, np.unravel_index(reading, level_counts) if crossed else (), strict=True))
        for name, index in zip(
            within, np.unravel_index(unit_position, key_capacities, order="F") if within else (), strict=True
        ):
            variable = plan.variables[name]
            key_columns[name] = index + (
                0 if variable.levels else math.ceil(variable.range[0]) if variable.range else 1
            )
        cluster = participant
        if (cluster_name := plan.design.cluster_variable) and cluster_name != plan.participant_id:
            level_count = len(plan.variables[cluster_name].levels)
            cluster = _assign_clusters(participants, randomized_clusters, level_count)[participant]
            key_columns[cluster_name] = cluster if level_count else cluster + 1
        for name, variable in plan.variables.items():
            if variable.type == "id" and name not in key_columns:
                key_columns[name] = 1 + (
                    participant if variable.per_participant or name == plan.participant_id else unit
                )
        indices: dict[Grain, Array] = {
            "cluster": cluster,
            "participant": participant,
            "unit": unit,
            "row": np.arange(len(unit)),
        }
        return cls(
            indices, {name: as_float_array(column) for name, column in key_columns.items()}, _assign_grains(plan)
        )

    def __len__(self) -> int:
        return len(self.indices["row"])

    def count_groups(self, grain: Grain) -> int:
        return int(self.indices[grain][-1]) + 1

    def find_first_rows(self, grain: Grain) -> Array:
        """Return the index of the first row of each group at `grain`."""
        return np.flatnonzero(np.diff(self.indices[grain], prepend=-1))

    def aggregate_any(self, grain: Grain, mask: Array) -> Array:
        """Return, for each group at `grain`, whether `mask` is true in any of its rows."""
        return np.asarray(np.bincount(self.indices[grain], mask) > 0)


def _assign_clusters(participants: int, assumed: ClusterDistribution | None, level_count: int) -> Array:
    """Return each participant's cluster, ascending from 0. A nominal cluster variable has only `level_count`."""
    if assumed is None:
        assumed = ClusterDistribution(max(2.0, participants / (level_count or _DEFAULT_CLUSTER_COUNT)))
    count = max(2, min(round_down(participants / assumed.mean), level_count or participants))
    ends = np.cumsum(assumed.compute_sizes(count))
    clusters = np.searchsorted(ends / ends[-1], (np.arange(participants) + 0.5) / participants)
    return np.unique(clusters, return_inverse=True)[1]


def get_grain(plan: Plan, grains: Mapping[str, Grain], name: str) -> Grain:
    return max((grains[source] for source in list_variable_sources(plan, name)), key=GRAINS.index, default="row")


def _assign_grains(plan: Plan) -> dict[str, Grain]:
    """Return the grain of each variable. A participant belongs to one group, as in the sample size."""
    unit_variables = {plan.reference_standard.variable}
    participant_variables = {name for name, variable in plan.variables.items() if variable.per_participant}
    participant_variables.add(plan.design.allocation.variable or "" if plan.design.allocation else "")
    for analysis in plan.analyses.values():
        participant_variables.add(analysis.by or "")
        if pivot := analysis.pivot:
            unit_variables |= {*analysis.variables, *analysis.subgroups} - {pivot.value, *pivot.across}
        constant = set(analysis.options.get("constant", ()))
        (participant_variables if len(analysis.rolled_up_to or ()) == 1 else unit_variables).update(constant)
        if analysis.rolled_up_to:
            used = {*analysis.variables, *analysis.subgroups} - set(analysis.rolled_up_to[1:])
            participant_variables |= {name for name in used if plan.variables[name].type == "nominal"}
    grains: dict[str, Grain] = dict.fromkeys(plan.variables, "row")
    names_by_grain: dict[Grain, set[str | None]] = {"unit": unit_variables, "participant": set(participant_variables)}
    if (allocation := plan.design.allocation) and allocation.cluster:
        names_by_grain["cluster"] = {allocation.cluster, allocation.variable, *allocation.strata}
    for grain, names in names_by_grain.items():
        grains.update({source: grain for name in names if name for source in list_variable_sources(plan, name)})
    return grains
