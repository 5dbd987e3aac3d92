"""Fill in the result of a participant without any lesion, for analyses that roll lesions up to the participant."""

from __future__ import annotations

from collections.abc import MutableMapping

import numpy as np

from protocolkit.data.read_log import ReadLog
from protocolkit.data.table import Column
from protocolkit.plan.model import Analysis, Plan, Variable


def fill_placeholders(
    plan: Plan, log: ReadLog, columns: MutableMapping[str, Column], placeholders: Column, rows: Column
) -> None:
    """Apply `data.redcap_no_repeat`. The export does not say whether no lesion was found, or none was looked for."""
    unit = plan.data.redcap_instrument or plan.design.unit
    for name, analyses in _map_rolled_up_results(plan).items():
        variable = plan.variables[name]
        values = columns.get(variable.name)
        if values is None or plan.data.redcap_no_repeat == "missing":
            continue
        is_absent = placeholders & np.isnan(values)
        if plan.data.redcap_no_repeat is None:
            problem = f"`{variable.name}` is rolled up to the participant, but some records are without any {unit}"
            remedy = "Write `redcap_no_repeat: negative` or `redcap_no_repeat: missing` under `data`."
            log.report_rows(rows[is_absent], problem, remedy)
        elif not np.isnan(negative := _get_negative_value(variable, analyses)):
            columns[variable.name] = np.where(is_absent, negative, values)
            log.count_adjustment(
                f"participants without any {unit} counted as negative in {variable.name}", is_absent.sum()
            )


def _map_rolled_up_results(plan: Plan) -> dict[str, list[Analysis]]:
    """Return the analyses that roll each of the rows' variables up to the participant, by variable name."""
    uses: dict[str, list[Analysis]] = {}
    for analysis in plan.analyses.values():
        names = (*(analysis.outcomes or analysis.needs), analysis.reference or "")
        for variable in filter(None, map(plan.variables.get, names)):
            is_result = variable.type not in ("id", "nominal", "date") and not variable.per_participant
            if is_result and analysis.rollup and analysis.rolled_up_to == (plan.participant_id,):
                uses.setdefault(variable.name, []).append(analysis)
    return uses


def _get_negative_value(variable: Variable, analyses: list[Analysis]) -> float:
    """Return the result of a participant without a lesion, or NaN for a measurement that needs a lesion."""
    if variable.type == "binary":
        return 0.0
    if all(analysis.rollup == "sum" for analysis in analyses):
        return 0.0
    if all(analysis.reference and analysis.rollup == "max" for analysis in analyses):  # the lowest score
        return min(variable.range[0], 0.0) if variable.range else 0.0
    return np.nan
