"""Odds and rate ratios beside their coefficients, and those whose predictor has too large or too small a unit."""

from __future__ import annotations

import math
from collections.abc import Mapping

from protocolkit.diagnostics import format_list
from protocolkit.estimation.model_terms import build_model_terms
from protocolkit.kinds.regression.spec import RATIOS, Options
from protocolkit.plan.model import Analysis, Plan, Variable
from protocolkit.presentation import number_format
from protocolkit.presentation.hypothesis_results import (
    LEVEL_KEYS,
    METHOD_KEYS,
    TEST_KEYS,
    copy_keys,
    drop_keys,
    replace_limits,
)
from protocolkit.presentation.number_format import MAX_PLAIN_RATIO, Record

_MIN_READABLE_LOG_RATIO = 0.01
_MAX_EXPONENT = 709


def _get_numeric_factors(plan: Plan, analysis: Analysis[Options]) -> dict[str, list[Variable]]:
    """Return the numeric predictors of each ratio that has any, by the name of its term."""
    if analysis.method not in RATIOS:
        return {}
    terms = build_model_terms(plan.variables, analysis.options["predictors"])
    factors = {term.name: [variable for variable, _ in term.factors if not variable.levels] for term in terms}
    return {name: variables for name, variables in factors.items() if variables}


def _get_magnitude(records: Mapping[str, Record], term_name: str) -> float | None:
    """Return the absolute value of a coefficient plus two standard errors: about its outer confidence limit."""
    record = records.get(f"coefficient.{term_name}", {})
    return None if record.get("value") is None else abs(record["value"]) + 2 * record.get("se", 0)


def withhold_extreme_ratios(
    plan: Plan, analysis: Analysis[Options], records: Mapping[str, Record]
) -> Mapping[str, Record]:
    """Return `records`, without the value and limits of any ratio per unit that passes `MAX_PLAIN_RATIO`."""
    withheld = {}
    for term_name, variables in _get_numeric_factors(plan, analysis).items():
        if (_get_magnitude(records, term_name) or 0) > math.log(MAX_PLAIN_RATIO):
            name = f"{RATIOS[analysis.method]}.{term_name}"
            labels = format_list(variable.label for variable in variables)
            reason = f"it is too extreme per unit of {labels}, which should be rescaled to a smaller unit"
            blank_fields = {
                "value": None,
                "lower": None,
                "upper": None,
                "infinite": (),
                "withheld": True,
                "reason": reason,
            }
            withheld[name] = {**records[name], **blank_fields}
    return {**records, **withheld}


def advise_larger_unit(plan: Plan, analysis: Analysis[Options], records: Mapping[str, Record]) -> str:
    """Return a table's note on ratios that lie within 1% of 1 with both their limits, or ""."""
    labels = dict.fromkeys(
        variable.label
        for term_name, variables in _get_numeric_factors(plan, analysis).items()
        if (_get_magnitude(records, term_name) or math.inf) < _MIN_READABLE_LOG_RATIO
        for variable in variables
    )
    if not labels:
        return ""
    return (
        f"the ratio per unit of {format_list(labels)} is close to 1, and is easier to read if rescaled to a larger unit"
    )


def derive_counterpart_record(
    analysis: Analysis[Options], usual_records: Mapping[str, Record], name: str, record: Record
) -> dict[str, Record]:
    """Return the ratio of the claimed coefficient `name`, or the reverse, with the interval of `record`."""
    measure, _, suffix = name.partition(".")
    ratio = RATIOS.get(analysis.method)
    if not ratio or measure not in ("coefficient", ratio):
        return {}
    counterpart_name = f"{'coefficient' if measure == ratio else ratio}.{suffix}"
    convert = _compute_log if measure == ratio else _compute_exp
    counterpart = drop_keys(
        usual_records[counterpart_name], (*TEST_KEYS, *(key for key in METHOD_KEYS if key not in record))
    )
    if number_format.get_value_and_limits(record) != number_format.get_value_and_limits(
        usual_records[name]
    ) and not counterpart.get("withheld"):
        limits = [number_format.get_record_value(record, side) for side in ("lower", "upper")]
        counterpart = replace_limits(counterpart, *(None if limit is None else convert(limit) for limit in limits))
    return {counterpart_name: counterpart | copy_keys(record, (*LEVEL_KEYS, "p", "decision"))}


def _compute_log(value: float) -> float:
    return math.log(value) if value > 0 else -math.inf


def _compute_exp(value: float) -> float:
    return math.exp(value) if value < _MAX_EXPONENT else math.inf
