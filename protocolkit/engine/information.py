"""The information fraction of an analysis: its observed information over that planned for the end."""

from __future__ import annotations

import numpy as np

from protocolkit.data.evaluate import evaluate_condition
from protocolkit.data.table import Table, count_distinct
from protocolkit.plan.assumptions import compute_determinate_proportion
from protocolkit.plan.model import Analysis, Plan
from protocolkit.plan.results import SampleCounts
from protocolkit.resolver.design import counts_events
from protocolkit.stats.numerics import Array


def compute_information(
    plan: Plan,
    analysis: Analysis,
    counts: SampleCounts,
    event_count: int,
    table: Table,
    kept: Array,
    enrolment: int | None,
) -> float | None:
    """Return the information fraction of `analysis`, or None if the planned information is unknown.

    `counts` and `event_count` describe its sample. `kept` marks the rows of `table` that pass the exclusions.
    """
    is_by_events = counts_events(analysis)
    assume = analysis.assume or {}
    observed = event_count if is_by_events else counts["participants"]
    if is_by_events and plan.design.interim and plan.design.interim.events:
        return observed / plan.design.interim.events
    if enrolment is None or (is_by_events and "event_probability" not in assume):
        return None
    expected = (
        enrolment
        * plan.compute_analysed_proportion(analysis)
        * _compute_selected_proportion(plan, analysis, table, kept)
    )
    determinate = compute_determinate_proportion(analysis, plan.variables)
    rows_per_participant = (counts["n"] + counts["left_out"].get("indeterminate", 0)) / max(counts["participants"], 1)
    rows_per_participant = assume.get(
        "units_per_participant", rows_per_participant if analysis.unit != "participant" else 1
    )
    if plan.design.cluster_variable is None:  # the rows' id may be the randomized cluster
        rows_per_participant = assume.get("cluster_size", rows_per_participant)
    if is_by_events:
        loss = 0 if analysis.if_missing == "exclude" else plan.participants.expected_loss
        event_probability = (1 - loss) * assume["event_probability"] + loss * (analysis.if_missing == "as-positive")
        expected *= rows_per_participant * determinate * event_probability
    elif determinate < 1:  # a participant counts while any row is determinate
        row_counts = np.bincount(table.participant[kept])
        is_by_table_row = analysis.rolled_up_to is None and row_counts.any()
        expected *= 1 - float(
            np.mean((1 - determinate) ** (row_counts[row_counts > 0] if is_by_table_row else rows_per_participant))
        )
    return observed / expected if observed else 0.0


def _compute_selected_proportion(plan: Plan, analysis: Analysis, table: Table, kept: Array) -> float:
    """Return the proportion of participants that `groups` and `where` select.

    The allocation ratio fixes that of randomized arms. Any other is taken to stay as it is in `table`.
    """

    def find_matching_rows(expression: str) -> Array:
        return np.asarray(evaluate_condition(expression, plan.variables, table.columns, len(table)) == 1)

    eligible = kept & find_matching_rows(plan.populations[analysis.population].where) if analysis.population else kept
    selected = eligible
    allocated_proportion = 1.0
    if analysis.by and analysis.groups:
        labels = plan.variables[analysis.by].labels
        allocation = plan.design.allocation
        indices = [labels.index(label) for label in analysis.groups]
        group = table.columns[analysis.by]
        selected = eligible & (np.isin(group, indices) | ~np.isfinite(group))
        if allocation and allocation.variable == analysis.by:
            ratio = allocation.ratio_parts or (1,) * len(labels)
            eligible = selected
            allocated_proportion = sum(ratio[index] for index in indices) / sum(ratio)
    if analysis.where:
        selected = selected & find_matching_rows(analysis.where)
    return (
        allocated_proportion
        * count_distinct(table.participant[selected])
        / max(count_distinct(table.participant[eligible]), 1)
    )
