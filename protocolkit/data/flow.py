"""Apply the exclusions in order, and count the flow of participants."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from protocolkit.data.evaluate import evaluate_condition
from protocolkit.data.table import Column, Table, count_distinct
from protocolkit.plan.model import Plan


@dataclass(frozen=True)
class _FlowCounter:
    """Counts the rows, participants and clusters of a row mask, in all and by arm."""

    plan: Plan
    table: Table
    arm: str | None

    def count(self, is_included: Column) -> dict[str, Any]:
        table = self.table
        design = self.plan.design
        counts: dict[str, Any] = {}
        for noun in ("rows", "participants", "clusters") if design.cluster_variable else ("rows", "participants"):
            counts[noun] = self._count_units(noun, is_included)
            if self.arm and (noun != "participants" or design.is_clustered):
                counts["by_arm" if noun == "rows" else f"{noun}_by_arm"] = {
                    label: self._count_units(noun, is_included & (table.columns[self.arm] == index))
                    for index, label in enumerate(self.plan.variables[self.arm].labels)
                }
        return counts

    def _count_units(self, noun: str, mask: Column) -> int:
        if noun == "rows":
            return int(exclude_placeholders(self.table, mask).sum())
        if noun == "participants":
            return count_distinct(self.table.participant[mask])
        clusters = self.table.columns[str(self.plan.design.cluster_variable)][mask]
        return len(np.unique(clusters[np.isfinite(clusters)]))


def apply_exclusions(plan: Plan, table: Table) -> tuple[Column, dict[str, Any]]:
    """Return the mask of the included rows of `table`, and the `flow` of results.json."""
    is_included = np.ones(len(table), dtype=bool)
    allocation = plan.design.allocation
    group_variables = (analysis.by for analysis in plan.analyses.values() if analysis.groups)
    arm = (allocation and allocation.variable) or next(group_variables, None)
    has_arms = arm and plan.variables[arm].levels and plan.design.type == "randomized-trial"
    counter = _FlowCounter(plan, table, arm if has_arms else None)
    remaining = counter.count(is_included)
    flow = {**remaining, "excluded": []}
    if table.file_rows:
        flow["file"] = dict(table.file_rows)
    for exclusion in plan.exclusions:
        condition = evaluate_condition(exclusion.when, plan.variables, table.columns, len(table))
        is_excluded = condition == 1
        if exclusion.unit == "participant":
            is_excluded = np.isin(table.participant, table.participant[is_excluded])
        is_included = is_included & ~is_excluded
        before = remaining
        remaining = counter.count(is_included)
        flow["excluded"].append(
            {
                "reason": exclusion.reason,
                "stage": exclusion.stage,
                **_subtract_counts(before, remaining),
                "unknown": int(exclude_placeholders(table, is_included & ~np.isfinite(condition)).sum()),
            }
        )
    flow.update({"analysed" if key == "rows" else f"analysed_{key}": count for key, count in remaining.items()})
    if table.placeholders is not None:
        flow["participants_without_rows"] = int(table.placeholders.sum())
        flow["analysed_participants_without_rows"] = int(np.sum(table.placeholders & is_included))
    if has_arms:
        flow["arm"] = arm
    return is_included, flow


def exclude_placeholders(table: Table, mask: Column) -> Column:
    return mask if table.placeholders is None else mask & ~table.placeholders


def _subtract_counts(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _subtract_counts(count, after[key]) if isinstance(count, dict) else count - after[key]
        for key, count in before.items()
    }
