"""Find the visits among the events of a longitudinal REDCap export. A visit without values counts as missing."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from protocolkit.data.arrow_arrays import factorize_texts, take_texts
from protocolkit.data.cells import Cells, Sheet
from protocolkit.data.read_log import ReadLog
from protocolkit.data.readers.layout import REDCAP_EVENT, get_declared_columns
from protocolkit.data.table import Column
from protocolkit.plan.formulas import list_expression_variables
from protocolkit.plan.levels import find_level_index
from protocolkit.plan.model import Plan

_ARM = re.compile(r"(.*?)(_arm_[0-9]+)?", re.DOTALL)


def find_visits(plan: Plan, sheet: Sheet, has_values: Column, has_participant_value: Column) -> Column:
    """Return the mask of rows whose event collects the rows' variables.

    `has_values` marks rows that hold one of them, and `has_participant_value` rows with a `per: participant` value.
    """
    if REDCAP_EVENT not in sheet.columns:
        return has_values
    unique_texts, codes = factorize_texts(sheet.columns[REDCAP_EVENT].texts)
    names: list[str] = unique_texts.to_pylist()
    event = np.unique([_split_event(name)[0] for name in names], return_inverse=True)[1][codes]
    is_visit = np.isin(event, event[has_values])
    if variable := get_declared_columns(plan).get(REDCAP_EVENT):  # a declared event that nobody has filled in yet
        is_level = np.array([find_level_index(variable, name) is not None for name in names])[codes]
        is_visit |= is_level & ~np.isin(event, event[has_participant_value])
    return is_visit


def add_absent_visits(plan: Plan, log: ReadLog, sheet: Sheet, ids: Cells, is_visit: Column) -> Sheet:
    """Add an empty row for each visit that REDCap did not export, where `if_missing` has to count it."""
    variable = get_declared_columns(plan).get(REDCAP_EVENT)
    if variable is None or REDCAP_EVENT not in sheet.columns or not _fills_missing_visits(plan, variable.name):
        return sheet
    events = sheet.columns[REDCAP_EVENT]
    unique_texts, event = factorize_texts(events.texts)
    arm = np.unique([_split_event(name)[1] for name in unique_texts.to_pylist()], return_inverse=True)[1][event]
    record = factorize_texts(ids.texts)[1]
    id_rows = [np.arange(len(record))]  # the rows that give the id
    event_rows = [np.arange(len(record))]  # the rows that give the event
    for event_row in np.flatnonzero(is_visit)[np.unique(event[is_visit], return_index=True)[1]]:
        absent = np.flatnonzero((arm == arm[event_row]) & ~np.isin(record, record[event == event[event_row]]))
        id_rows.append(absent[np.unique(record[absent], return_index=True)[1]])
        event_rows.append(np.full(len(id_rows[-1]), event_row))
    extended = sheet.take(np.concatenate(id_rows))
    is_added = np.arange(len(extended.rows)) >= len(record)
    columns = {
        key: cells if sheet.columns[key] is ids else cells.clear_cells(is_added)
        for key, cells in extended.columns.items()
    }
    columns[REDCAP_EVENT] = replace(columns[REDCAP_EVENT], texts=take_texts(events.texts, np.concatenate(event_rows)))
    log.added_visits += int(is_added.sum())
    log.count_adjustment(
        "REDCap visits without a row counted as missing", is_added.sum(), correction="redcap_blank_visit"
    )
    return replace(extended, columns=columns)


def _fills_missing_visits(plan: Plan, event_name: str) -> bool:
    """Return whether an analysis with an `if_missing` policy chooses its rows by the event."""
    names = {event_name}
    names |= {
        name
        for name, variable in plan.variables.items()
        if variable.formula and event_name in list_expression_variables(variable.formula)
    }
    for analysis in plan.analyses.values():
        population = plan.populations[analysis.population].where if analysis.population else None
        used = {name for text in (analysis.where, population) if text for name in list_expression_variables(text)}
        if analysis.if_missing != "exclude" and names & {*used, *analysis.variables}:
            return True
    return False


def _split_event(name: str) -> tuple[str, str]:
    match = _ARM.fullmatch(name)
    return (match[1], match[2] or "") if match else (name, "")
