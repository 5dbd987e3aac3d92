"""Flatten a REDCap raw export, in which a record has one row for each event and one for each repeat.

A base row is one that is not a repeat of any instrument. A declared value in a dropped row is either copied to the
remaining rows or reported.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from protocolkit.data.arrow_arrays import equals_text, factorize_texts
from protocolkit.data.cells import Cells, Sheet
from protocolkit.data.read_log import ReadLog, quote_cell, quote_name
from protocolkit.data.readers.layout import (
    REDCAP_EVENT,
    REDCAP_INSTRUMENT,
    get_declared_columns,
    normalize_header,
    raise_empty_data,
)
from protocolkit.data.redcap_names import build_form_name, build_redcap_name
from protocolkit.data.redcap_visits import add_absent_visits, find_visits
from protocolkit.data.special_values import Codebook
from protocolkit.data.table import Column
from protocolkit.diagnostics import suggest_name
from protocolkit.plan.model import Plan, Variable


def flatten_redcap_export(plan: Plan, log: ReadLog, sheet: Sheet) -> tuple[Sheet, Column | None]:
    """Return one row for each unit of the study, and the mask of placeholders. Any other file is left as it is.

    A placeholder is the row that keeps a participant who has no unit, such as no lesion.
    """
    if sheet.columns.keys() & {REDCAP_EVENT, REDCAP_INSTRUMENT}:
        sheet = _blank_na(plan, sheet)
    repeats = _find_repeats(plan, log, sheet)
    if (_find_base_rows(sheet).all() and REDCAP_EVENT not in sheet.columns) or (
        REDCAP_INSTRUMENT in get_declared_columns(plan) and repeats is None
    ):
        return sheet, None
    should_join = repeats is None and not plan.design.is_clustered and REDCAP_EVENT not in get_declared_columns(plan)
    if repeats is None and plan.design.is_clustered:
        sheet = add_absent_visits(plan, log, sheet, _get_ids(plan, sheet), _find_visit_rows(plan, sheet))
    record = factorize_texts(_get_ids(plan, sheet).texts)[1]
    is_base = _find_base_rows(sheet)
    units = _find_first_rows(record, is_base) if should_join else _find_units(plan, log, sheet, repeats)
    if not units.any():
        raise_empty_data(log)
    placeholders = _find_first_rows(record, is_base) & ~np.isin(record, record[units])
    is_selected = units | placeholders
    export = _RedcapExport(
        log, sheet, record, is_base, units, is_selected, is_foreign=~is_base & (should_join | ~units)
    )
    columns = {}
    for key, variable in get_declared_columns(plan).items():
        if cells := sheet.columns.get(key):
            is_participant_level = should_join or _is_per_participant(plan, variable)
            columns[key] = (
                export.get_participant_cells(variable, cells)
                if is_participant_level
                else export.get_unit_cells(variable, cells)
            )
    log.count_skipped("redcap_joined", np.sum(is_base & ~is_selected))
    log.count_skipped("redcap_other_instrument", np.sum(~is_base & ~is_selected))
    flat = replace(sheet.filter_rows(is_selected), columns=columns)
    if not (plan.design.is_clustered and placeholders.any()):
        return flat, None
    log.count_skipped("redcap_joined", placeholders.sum())
    log.corrections.add("redcap_no_repeat")
    return flat, placeholders[is_selected]


def _blank_na(plan: Plan, sheet: Sheet) -> Sheet:
    """Clear the cells that hold NA, which R's write.csv saves for an empty cell."""
    variables = get_declared_columns(plan)
    columns = dict(sheet.columns)
    for key, cells in sheet.columns.items():
        code = Codebook(variables[key], plan.data.missing).find("NA") if key in variables else None
        if code is None or np.isnan(code.value):
            columns[key] = cells.clear_cells(equals_text(cells.texts, "NA"))
    return replace(sheet, columns=columns)


def _find_base_rows(sheet: Sheet) -> Column:
    """Return the mask of rows that are no repeat of any instrument."""
    instruments = sheet.columns.get(REDCAP_INSTRUMENT)
    return ~instruments.is_filled if instruments else np.ones(len(sheet.rows), dtype=bool)


def _find_first_rows(record: Column, is_base: Column) -> Column:
    """Return the mask of each record's first base row, or of its first row if it has none."""
    order = np.argsort(~is_base, kind="stable")
    is_first = np.zeros(len(record), dtype=bool)
    is_first[order[np.unique(record[order], return_index=True)[1]]] = True
    return is_first


def _find_visit_rows(plan: Plan, sheet: Sheet) -> Column:
    is_base = _find_base_rows(sheet)
    participant_columns = [
        cells for cells in _list_columns(plan, sheet, per_participant=True) if cells is not _get_ids(plan, sheet)
    ]
    has_participant_value = np.any([cells.is_filled for cells in participant_columns], axis=0) & is_base
    return is_base & find_visits(plan, sheet, is_base & _has_row_values(plan, sheet), has_participant_value)


def _find_units(plan: Plan, log: ReadLog, sheet: Sheet, repeats: Column | None) -> Column:
    """Return the mask of rows that are a unit of the study."""
    is_base = _find_base_rows(sheet)
    events = sheet.columns.get(REDCAP_EVENT)
    if repeats is None:
        visits = _find_visit_rows(plan, sheet)
        if np.any(visits & ~_has_row_values(plan, sheet)):
            log.corrections.add("redcap_blank_visit")
        return visits
    if events is None:
        return repeats
    # A form may be repeating in some events and not in others, where its fields are in the event's base row.
    event = factorize_texts(events.texts)[1]
    fields = [cells.is_filled for cells in _list_columns(plan, sheet) if cells.is_filled[repeats].any()]
    is_plain = is_base & ~np.isin(event, event[repeats])
    return np.asarray(repeats | (is_plain & np.isin(event, event[is_plain & np.any(fields, axis=0)])))


def _find_repeats(plan: Plan, log: ReadLog, sheet: Sheet) -> Column | None:
    """Return the mask of the repeats of `data.redcap_instrument`, or of an instrument named after the unit."""
    instrument = plan.data.redcap_instrument
    instruments = sheet.columns.get(REDCAP_INSTRUMENT)
    if instruments is None:
        if instrument:  # a flat file, such as the data-entry workbook, is fine; an export that lost the column is not
            problem = f"There is no column `{REDCAP_INSTRUMENT}`, and a row holds only a participant's own fields"
            log.report_rows(sheet.rows[~_has_row_values(plan, sheet)], problem, "Use the raw export as it is.")
        return None
    unique_texts, codes = factorize_texts(instruments.texts)
    names: list[str] = unique_texts.to_pylist()
    forms = (build_redcap_name(instrument or plan.design.unit), build_form_name(instrument or plan.design.unit))
    repeats = np.array([build_redcap_name(name) in forms for name in names])[codes]
    if instrument and not repeats.any():
        log.raise_error(
            f"The export has no repeat of the instrument `{instrument}`.", suggest_name(instrument, filter(None, names))
        )
    if repeats.any() or not plan.design.is_clustered or REDCAP_EVENT not in sheet.columns:
        return repeats if repeats.any() and (instrument or plan.design.is_clustered) else None
    # A variable in both base rows and repeats is of a form that repeats in some events only.
    shared = [
        cells.is_filled for cells in _list_columns(plan, sheet) if np.any(cells.is_filled & ~instruments.is_filled)
    ]
    candidates = np.unique(codes[instruments.is_filled & np.any(shared, axis=0)])
    return (
        np.asarray(codes == candidates[0])
        if len(candidates) == 1 and REDCAP_INSTRUMENT not in get_declared_columns(plan)
        else None
    )


def _get_ids(plan: Plan, sheet: Sheet) -> Cells:
    """Return the declared id column if it is complete, or else the first column, which holds REDCap's record id."""
    column = plan.variables[plan.participant_id].column if plan.participant_id else ""
    ids = sheet.columns.get(normalize_header(column))
    return ids if ids and ids.is_filled.all() else sheet.first_column


def _is_per_participant(plan: Plan, variable: Variable) -> bool:
    return variable.per_participant or variable.name == plan.participant_id


def _is_redcap_system_field(variable: Variable) -> bool:
    return normalize_header(variable.column).startswith("redcap_")


def _list_columns(plan: Plan, sheet: Sheet, per_participant: bool = False) -> list[Cells]:
    """Return the declared columns that belong to the row or, with `per_participant`, to the participant."""
    return [
        sheet.columns[key]
        for key, variable in get_declared_columns(plan).items()
        if key in sheet.columns
        and _is_per_participant(plan, variable) == per_participant
        and not _is_redcap_system_field(variable)
    ]


def _has_row_values(plan: Plan, sheet: Sheet) -> Column:
    """Return the mask of the rows that hold a value other than the participant's fields."""
    filled = [cells.is_filled for cells in _list_columns(plan, sheet)]
    return np.asarray(np.any(filled, axis=0)) if filled else np.ones(len(sheet.rows), dtype=bool)


@dataclass(frozen=True)
class _RedcapExport:
    log: ReadLog
    sheet: Sheet
    record: Column
    is_base: Column  # not a repeat of any instrument
    units: Column
    is_selected: Column  # the units and the placeholders
    is_foreign: Column  # a repeat of an instrument that does not give the rows

    def get_participant_cells(self, variable: Variable, cells: Cells) -> Cells:
        if self._is_of_another_instrument(variable, cells):
            return cells.take(np.flatnonzero(self.is_selected))
        return cells.take(self._find_source_rows(variable, cells, self.record, self.is_selected)[self.is_selected])

    def get_unit_cells(self, variable: Variable, cells: Cells) -> Cells:
        """Return each unit's value from its row, else from its event, else (for other events' fields) its record."""
        selected_cells = cells.take(np.flatnonzero(self.is_selected))
        if _is_redcap_system_field(variable):
            return selected_cells.clear_cells(~self.units[self.is_selected])
        if cells.is_filled.all() or self._is_of_another_instrument(variable, cells):
            return selected_cells
        if cells.is_filled[self.units].any():
            problem = f"{quote_name(variable)} has a value in a row that is not of its instrument"
            remedy = f"Correct `{REDCAP_INSTRUMENT}`, or declare the variable `per: participant`."
            self.log.report_rows(cells.rows[cells.is_filled & ~self.units], problem, remedy)
            return selected_cells
        events = self.sheet.columns.get(REDCAP_EVENT)
        event = factorize_texts(events.texts)[1] if events else np.zeros_like(self.record)
        visit = np.unique(self.record.astype(int) * len(event) + event, return_inverse=True)[1]
        is_collected = np.isin(event, event[cells.is_filled])
        in_event = self._find_source_rows(variable, cells, visit, self.units & is_collected)
        in_record = self._find_source_rows(variable, cells, self.record, self.is_selected & ~is_collected)
        return cells.take(np.where(is_collected, in_event, in_record)[self.is_selected])

    def _is_of_another_instrument(self, variable: Variable, cells: Cells) -> bool:
        if not cells.is_filled.any() or cells.is_filled[~self.is_foreign].any():
            return False
        instrument_name = self.sheet.columns[REDCAP_INSTRUMENT].get_text(np.argmax(cells.is_filled))
        remedy = "One repeating instrument can give the rows: name it as `redcap_instrument` under `data`."
        self.log.report_error(
            f"{quote_name(variable)} belongs to the repeating instrument {quote_cell(instrument_name)}.", remedy
        )
        return True

    def _find_source_rows(self, variable: Variable, cells: Cells, group: Column, is_required: Column) -> Column:
        """Return, for each row, the index of the row of its `group` that holds the value, or else its own index.

        Report conflicting values in the groups of the rows in `is_required`.
        """
        filled_rows = np.flatnonzero(cells.is_filled)
        source_row = np.full(len(group), -1)
        source_row[group[filled_rows]] = filled_rows
        value = factorize_texts(cells.texts)[1]
        conflicts = np.intersect1d(
            group[filled_rows[value[filled_rows] != value[source_row[group[filled_rows]]]]], group[is_required]
        )
        problem = f"{quote_name(variable)} differs between the REDCap rows of one record"
        remedy = "Export only the event that is meant, or declare a `design.unit` such as visit."
        self.log.report_cells(cells, np.isin(group, conflicts) & cells.is_filled, problem, remedy)
        return np.where(source_row[group] >= 0, source_row[group], np.arange(len(group)))
