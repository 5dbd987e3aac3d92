"""REDCap exports 0 for every checkbox of a form that nobody has opened. Such a 0 is missing, not negative."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from protocolkit.data.arrays import matches
from protocolkit.data.cells import Sheet
from protocolkit.data.log import Log, named
from protocolkit.data.readers.layout import declared
from protocolkit.data.readers.redcap_forms import Form, find_form
from protocolkit.data.table import Column
from protocolkit.plan.model import Plan

_DECIMALS = "([.,]0+)?"  # pandas saves 1 as 1.0 in a column with an empty cell


def blank_unopened_forms(plan: Plan, log: Log, sheet: Sheet) -> Sheet:
    if plan.data.redcap_incomplete == "unchecked":
        return sheet
    columns = dict(sheet.columns)
    for key, variable in declared(plan).items():
        form = find_form(log.header_keys, key)
        if form is None or not {key, *form.columns} <= columns.keys():
            continue
        is_unopened, is_certain = _find_unopened(sheet, form)
        is_unopened &= matches(columns[key].texts, f"^0{_DECIMALS}$")
        if is_certain or plan.data.redcap_incomplete == "missing":
            columns[key] = columns[key].blank(is_unopened)
            what = f"values of {variable.name} read as missing because their REDCap form was not filled in"
            log.count(what, is_unopened.sum(), correction="redcap_unopened_form")
        else:
            cause = f"`{form.status}` is 0" if form.status else "the export lacks the form's `_complete` column"
            problem = f"{named(variable)} is a checkbox whose 0 may come from an unopened form, as {cause}"
            remedy = "Write `redcap_incomplete: missing` or `redcap_incomplete: unchecked` under `data`."
            log.report_rows(sheet.rows[is_unopened], problem, remedy)
    return replace(sheet, columns=columns)


def _find_unopened(sheet: Sheet, form: Form) -> tuple[Column, bool]:
    """Return the incomplete rows with nothing entered, and whether a saved form would look different."""
    is_incomplete = np.ones(len(sheet.rows), dtype=bool)
    if form.status:
        is_incomplete = matches(sheet.columns[form.status].texts, f"^(0{_DECIMALS}|NA)?$")
    has_entry, has_field = np.zeros((2, len(sheet.rows)), dtype=bool)
    for key in form.checkboxes:
        has_entry |= matches(sheet.columns[key].texts, f"^1{_DECIMALS}$")
    for key in form.fields:
        has_field |= ~matches(sheet.columns[key].texts, "^(NA)?$")
    has_entry |= has_field
    is_status_kept = not np.any(is_incomplete & has_entry) and not is_incomplete.all()
    always_has_field = bool(has_entry.any() and has_field[has_entry].all())
    return is_incomplete & ~has_entry, is_status_kept or always_has_field
