"""Check the constraints between rows: ids, the key, and `per: participant` values."""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping

import numpy as np

from protocolkit.data.cells import Cells
from protocolkit.data.read_log import MAX_LISTED, ReadLog, format_items, format_rows, quote_cell, quote_name
from protocolkit.data.special_values import INVALID
from protocolkit.data.table import Column
from protocolkit.diagnostics import format_list
from protocolkit.plan.model import Plan


def assign_participants(
    plan: Plan, log: ReadLog, cells: Mapping[str, Cells], columns: Mapping[str, Column], rows: Column
) -> Column:
    """Return each row's participant code. A row with a missing or invalid id is reported, and gets its own code."""
    name = plan.participant_id
    if name is None or name not in columns:
        return np.arange(len(rows))
    ids = columns[name]
    variable = plan.variables[name]
    log.report_rows(rows[np.isnan(ids)], f"The id {quote_name(variable)} is missing", "Enter it, or remove the row.")
    has_id = np.isfinite(ids)
    participant = np.where(has_id, ids, len(rows) + np.arange(len(rows))).astype(int)
    is_review = plan.design.type == "systematic-review"
    if not plan.design.is_clustered and not (is_review and plan.data.key):
        remedy = "Correct the id or remove the repeat. If a row is a lesion or a reading, say so as `design.unit`."
        remedy = "Tell the rows apart, or name what does so as `key` under `data`." if is_review else remedy
        problem = f"A row is one {plan.design.unit}, but an id in {quote_name(variable)} is repeated"
        log.report_cells(cells[name], np.bincount(participant)[participant] > 1, problem, remedy)
    return participant


def fill_participant_values(
    plan: Plan, log: ReadLog, cells: Mapping[str, Cells], columns: MutableMapping[str, Column], participant: Column
) -> None:
    """Copy each `per: participant` value in `columns` to the participant's other rows, and report conflicts."""
    ids = cells.get(plan.participant_id or "")
    if not plan.design.is_clustered or ids is None:
        return
    for name, value_cells in cells.items():
        variable = plan.variables[name]
        values = columns[name]
        if not variable.per_participant or name == plan.participant_id:
            continue
        has_value = ~np.isnan(values) & (values != INVALID)
        participant_values = np.full(participant.max() + 1, np.nan)
        participant_values[participant[has_value]] = values[has_value]
        conflicts = np.unique(participant[has_value & (values != participant_values[participant])])
        if len(conflicts):
            groups = [np.flatnonzero(has_value & (participant == code)) for code in conflicts[:MAX_LISTED]]
            items = [_format_conflict(ids, value_cells, values, group) for group in groups]
            details = format_items(items, len(conflicts))
            message = f"{quote_name(variable)} is `per: participant`, but differs within one:{details}"
            log.report_error(message, "Correct the value or the id, or remove `per`.", value_cells.rows[groups[0][0]])
        is_fillable = np.isnan(values) & ~np.isnan(participant_values[participant])
        log.count_adjustment(
            f"missing values of {name} filled in from the same participant's other rows", is_fillable.sum()
        )
        columns[name] = np.where(is_fillable, participant_values[participant], values)


def _format_conflict(ids: Cells, value_cells: Cells, values: Column, group: Column) -> str:
    first_rows = np.sort(group[np.unique(values[group], return_index=True)[1]])[:4]
    items = [f"{quote_cell(value_cells.get_text(index))} in row {value_cells.rows[index]}" for index in first_rows]
    return f"{quote_cell(ids.get_text(group[0]))} has {format_list(items)}"


def check_key(
    plan: Plan, log: ReadLog, cells: Mapping[str, Cells], columns: Mapping[str, Column], rows: Column, is_unit: Column
) -> None:
    """Report missing and duplicate values of `data.key`. `is_unit` is false for a placeholder, which needs no key."""
    key = plan.data.key
    if not key or any(name not in columns for name in key):
        return
    names = format_list(f"`{name}`" for name in key)
    for name in key:
        if name != plan.participant_id:
            problem = f"{quote_name(plan.variables[name])} is part of the `key`, but is missing"
            log.report_rows(rows[np.isnan(columns[name]) & is_unit], problem, "Enter it, or remove the row.")
    order = np.lexsort([columns[name] for name in reversed(key)])
    ordered = [columns[name][order] for name in key]
    is_duplicate = np.all([(values[1:] == values[:-1]) & (values[1:] != INVALID) for values in ordered], axis=0)
    if not is_duplicate.any():
        return
    group = np.cumsum(np.append(0, ~is_duplicate))
    duplicate_groups = np.unique(group[1:][is_duplicate])
    items = []
    for group_index in duplicate_groups[:MAX_LISTED]:
        members = order[group == group_index]
        values = ", ".join(quote_cell(cells[name].get_text(members[0])) for name in key if name in cells)
        items.append(f"{values} in {format_rows(rows[members])}")
    message = f"The `key` ({names}) must identify a row, but is repeated:{format_items(items, len(duplicate_groups))}"
    log.report_error(message, "Remove the repeat, or correct it.", rows[order[1:][is_duplicate]].min())
