"""A cell that shows 45% holds 0.45. The variable's `unit` or `range` says which of the two is meant."""

from __future__ import annotations

import re

import numpy as np

from protocolkit.data.read_log import ReadLog, quote_name
from protocolkit.data.table import Column
from protocolkit.plan.model import Variable

_PERCENT_UNIT = re.compile(r"[%％]|\bpct\b|p(er|our|or) ?ci?ent|pro[csz]ent", re.IGNORECASE)
_FRACTION_UNIT = re.compile(r"fraction|proportion|ratio|probability|^1$", re.IGNORECASE)
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')  # quoted text, escapes, padding, fills and conditions
_MAX_FRACTION_RANGE = 10


def is_in_percent(variable: Variable) -> bool:
    return bool(_PERCENT_UNIT.search(variable.unit or ""))


def is_percent_format(number_format: str) -> bool:
    """Return whether a spreadsheet's `number_format` shows 100 times the cell's value."""
    return "%" in _LITERALS.sub("", number_format)


def should_scale_percentages(log: ReadLog, variable: Variable, stored: Column, plain: Column, rows: Column) -> bool:
    """Return whether the `stored` values of cells in a percent format are meant as they show, at 100 times as much.

    `plain` holds the column's other numbers, and `rows` the row numbers of `stored`.
    """
    highest = variable.range[1] if variable.range else None
    if is_in_percent(variable):
        is_scaled = True
    elif highest is not None:
        is_scaled = highest >= _MAX_FRACTION_RANGE or (highest > 1 and np.abs(stored).max() * 100 <= highest)
    elif len(plain) and np.median(np.abs(plain)) > 1 >= np.median(np.abs(stored)):
        is_scaled = True
    else:
        is_scaled = False
        if not _FRACTION_UNIT.search(variable.unit or ""):
            problem = f"{quote_name(variable)} has cells in a percent format, where 45% could mean 45 or 0.45"
            log.report_rows(rows, problem, "Give the variable `range: [0, 100]` for 45, or `range: [0, 1]` for 0.45.")
    if is_scaled:
        correction = None if variable.unit in ("%", "percent", "per cent") else "percent_format"
        log.count_adjustment(
            f"values of {variable.name} read as the percentage that their cell shows", len(stored), correction
        )
    return bool(is_scaled)
