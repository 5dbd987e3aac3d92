"""The randomized cluster of each row, and the consistency checks within a cluster."""

from __future__ import annotations

from typing import NoReturn

import numpy as np

from protocolkit.data.table import Column, Table
from protocolkit.diagnostics import Finding, StudyError, format_list
from protocolkit.plan.model import Plan

_MAX_LISTED_ROWS = 6


def get_cluster_codes(plan: Plan, table: Table, kept: Column) -> Column | None:
    """Return an integer code of each row's cluster, or None unless the trial is cluster-randomized.

    Raise StudyError if a `kept` row has no cluster, or if a participant has two clusters or a cluster two arms.
    """
    allocation = plan.design.allocation
    name = plan.design.cluster_variable
    if allocation is None or not plan.design.is_cluster_randomized:
        return None
    if name is None and not plan.design.is_clustered:  # only a lock of release 0.2.0 can lack both
        return None
    codes = table.participant
    if name is not None:
        values = table.columns[name]
        if (is_unknown := kept & ~np.isfinite(values)).any():
            problem = f"The randomized cluster `{name}` is missing in {_format_rows(table, is_unknown)}."
            remedy = f"Enter it, or leave such rows out under `exclusions` with `when: missing({name})`."
            _raise_data_error(table, problem, remedy)
        if (rows := _find_conflict(table.participant, values, kept)) is not None:
            problem = f"One participant has two values of the randomized cluster `{name}`"
            remedy = "Correct the cluster, or give participants ids that are unique across clusters."
            _raise_data_error(table, f"{problem}: {_format_conflict(table, *rows)}.", remedy)
        codes = np.where(kept, values, 0).astype(int)
    if allocation.variable and (rows := _find_conflict(codes, table.columns[allocation.variable], kept)) is not None:
        cluster = name or plan.participant_id
        problem = f"The arm `{allocation.variable}` varies within one cluster of `{cluster}`"
        remedy = "Whole clusters were randomized, so give every row the arm to which its cluster was allocated."
        _raise_data_error(table, f"{problem}: {_format_conflict(table, *rows)}.", remedy)
    return codes


def _find_conflict(codes: Column, values: Column, kept: Column) -> tuple[Column, Column] | None:
    """Return masks of the commonest value and of the others, for the first of `codes` whose `values` differ."""
    is_known = kept & np.isfinite(values)
    last_values = np.zeros(codes.max(initial=0) + 1)
    last_values[codes[is_known]] = values[is_known]
    differs = is_known & (values != last_values[codes])
    if not differs.any():
        return None
    rows = is_known & (codes == codes[differs.argmax()])
    is_commonest = values == np.bincount(values[rows].astype(int)).argmax()
    return rows & is_commonest, rows & ~is_commonest


def _format_conflict(table: Table, commonest: Column, others: Column) -> str:
    return f"compare {_format_rows(table, others)} with {_format_rows(table, commonest)}"


def _format_rows(table: Table, mask: Column) -> str:
    numbers = np.sort(table.row_numbers[mask])
    listed = [str(number) for number in numbers[:_MAX_LISTED_ROWS]]
    if len(numbers) > len(listed):
        listed.append(f"{len(numbers) - len(listed):,} more")
    return f"{'row' if len(numbers) == 1 else 'rows'} {format_list(listed)}"


def _raise_data_error(table: Table, message: str, remedy: str) -> NoReturn:
    raise StudyError(Finding(rule="data", file=table.name, message=message, remedy=remedy))
