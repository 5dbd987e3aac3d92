"""One joint table for the categorical analyses that share outcomes. Each analysis keeps its own distribution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from protocolkit.estimation.sizing.model import SizingModel
from protocolkit.planning.simulation.samples import CellTable
from protocolkit.stats.numerics import Array, as_float_array

_MAX_JOINT_CELLS = 20_000
_MIN_PROBABILITY = 1e-12


@dataclass(frozen=True)
class JointTable:
    members: tuple[tuple[SizingModel, CellTable], ...]
    cell_indices: Array  # shape (joint cells, members): the cell of each member's own table
    probabilities: Array  # shape (arms, disease states, joint cells)

    def extend(self, model: SizingModel, table: CellTable, probabilities: Array) -> JointTable | None:
        """Return this table with `model` added, or None if it shares no column with a member.

        Shared columns agree as often as the two distributions allow, and always where these are equal. Given them,
        the other columns are independent.
        """
        shared_by_member = [
            [name for name in model.cell_columns if name in member.cell_columns] for member, _ in self.members
        ]
        index = max(reversed(range(len(self.members))), key=lambda member: len(shared_by_member[member]))
        shared = shared_by_member[index]
        host, host_table = self.members[index]
        if not shared or len(self.cell_indices) * len(table.values) > _MAX_JOINT_CELLS:
            return None
        host_values = host_table.values[self.cell_indices[:, index]][:, list(map(host.cell_columns.index, shared))]
        new_values = table.values[:, list(map(model.cell_columns.index, shared))]
        keys = np.unique(np.vstack([host_values, new_values]), axis=0, return_inverse=True)[1].ravel()
        host_keys, new_keys = np.split(keys, [len(host_values)])
        host_start, host_end, host_conditional = _partition_by_key(self.probabilities, host_keys)
        new_start, new_end, new_conditional = _partition_by_key(probabilities, new_keys)
        overlap = np.minimum(host_end[..., None], new_end[..., None, :]) - np.maximum(
            host_start[..., None], new_start[..., None, :]
        )
        joint = np.maximum(overlap, 0) * host_conditional[..., None] * new_conditional[..., None, :]
        joint_cells, new_cells = np.nonzero(joint.max(axis=(0, 1)) > _MIN_PROBABILITY)
        joint = joint[..., joint_cells, new_cells]
        return JointTable(
            (*self.members, (model, table)),
            np.column_stack([self.cell_indices[joint_cells], new_cells]),
            joint / joint.sum(axis=-1, keepdims=True),
        )


def _partition_by_key(probabilities: Array, keys: Array) -> tuple[Array, Array, Array]:
    """Return, for each cell, where its key starts and ends on the unit interval, and its probability given the key."""
    start = probabilities @ as_float_array(keys[:, None] < keys)
    end = probabilities @ as_float_array(keys[:, None] <= keys)
    return start, end, probabilities / np.maximum(end - start, _MIN_PROBABILITY)


def build_joint_tables(models: Sequence[SizingModel], group_indices: Sequence[Array]) -> list[JointTable]:
    """Return the tables of those `models` that have cells. `group_indices` maps each arm to a group of each model."""
    tables: list[JointTable] = []
    for model, groups in zip(models, group_indices, strict=True):
        if (table := CellTable.from_model(model)) is None:
            continue
        probabilities = table.probabilities[groups]
        for index, joint in enumerate(tables):
            if extended := joint.extend(model, table, probabilities):
                tables[index] = extended
                break
        else:
            tables.append(JointTable(((model, table),), np.arange(len(table.values))[:, None], probabilities))
    return tables
