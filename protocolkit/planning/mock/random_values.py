"""Plausible values for a variable of which nothing is assumed."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from protocolkit.estimation.sizing.random_draws import get_default_scale
from protocolkit.plan.formulas import Term, compile_derivation, list_expression_variables
from protocolkit.plan.levels import parse_iso_date
from protocolkit.plan.model import Plan, Variable
from protocolkit.stats.numerics import Array, as_float_array

_DEFAULT_START_DAY = 21_915  # 1 January 2030, where the protocol gives no period
_DAYS_BETWEEN_DATES = 7
_MIN_SKEWED_RANGE_RATIO = 20  # a range with high / low of at least this gets log-normal values


def _iterate_constants(term: Term) -> Iterator[float]:
    if term.operation in ("constant", "bands"):
        yield from term.numbers
    for operand in term.operands:
        yield from _iterate_constants(operand)


def _find_cutoff(plan: Plan, variable: Variable) -> float | None:
    """Return the median cutoff that formulas apply to `variable`. Values around it leave no subgroup empty."""
    categorized = (
        derived
        for derived in plan.variables.values()
        if derived.levels and list_expression_variables(derived.formula or "0") == [variable.name]
    )
    constants = [
        constant
        for derived in categorized
        for constant in _iterate_constants(compile_derivation(derived, plan.variables))
    ]
    return float(np.median(constants)) if constants else None


def draw_plausible_values(
    plan: Plan, variable: Variable, rng: np.random.Generator, arrival: Array, spread: float
) -> Array:
    """Draw one value of `variable` for each element of `arrival`, a fraction of the study period.

    A larger `spread` reaches rarer values.
    """
    if variable.levels:
        return as_float_array(rng.integers(len(variable.levels), size=len(arrival)))
    normal = spread * rng.standard_normal(len(arrival))
    if variable.type == "date":
        date_index = [other for other in plan.variables.values() if other.type == "date"].index(variable)
        start = parse_iso_date(plan.design.period.start or "") or _DEFAULT_START_DAY
        low, high = variable.range or (start, parse_iso_date(plan.design.period.end or "") or start + 365)
        days = low + arrival * (high - low) + _DAYS_BETWEEN_DATES * (date_index + normal * spread**2 / 4)
        return clip_and_round(days if variable.range else np.maximum(days, low), variable)
    mean, sd = get_default_scale(variable)
    cutoff = _find_cutoff(plan, variable)
    low, high = variable.range or (1, math.inf)
    if (
        low >= 0
        and high >= _MIN_SKEWED_RANGE_RATIO * low
        and (cutoff is None or cutoff > 0)
        and (low > 0 or cutoff or not variable.range)
    ):
        median = cutoff or (math.sqrt(low * high) if variable.range else mean if variable.type == "continuous" else 3)
        mean = median
        sd = median / 2
        values = median * np.exp(normal / 2)
    else:
        values = (mean if cutoff is None else cutoff) + sd * normal
    return clip_and_round(values, variable, sd)


def clip_and_round(values: Array, variable: Variable, resolution: float = 0) -> Array:
    """Clip `values` to the range of `variable`, and round them to the second significant digit of `resolution`."""
    if variable.levels:
        return values
    low, high = variable.range or (0 if variable.type == "count" else -np.inf, np.inf)
    if variable.type != "continuous":
        return as_float_array(np.clip(np.rint(values), np.ceil(low), np.floor(high)))
    return as_float_array(
        np.clip(values.round(1 - math.floor(math.log10(resolution))) if resolution > 0 else values, low, high)
    )
