"""Parse cells as dates. The order of day and month, and the century, are never guessed."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pyarrow.compute as pc

from protocolkit.data.arrow_arrays import factorize_texts, map_texts, match_regex
from protocolkit.data.cells import Cells
from protocolkit.data.read_log import ReadLog, quote_cell, quote_name
from protocolkit.data.special_values import INVALID, Codebook, apply_codes
from protocolkit.data.table import Column
from protocolkit.plan.levels import EPOCH
from protocolkit.plan.model import Variable

_TIME = r"([0-9])(T|,? +|:)[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)? *([aApP][mM])? *(Z|UTC|[+-][0-9:]{2,5})?$"
_MIDNIGHT = r"[T ]0?0:00(:00(\.0+)?)?(Z|[+-][0-9:]+)?$"
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {spelling: number for number, name in enumerate(_MONTHS, 1) for spelling in (name, name[:3], name[:4])}
_DATE_PATTERNS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)\.?",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)\.?",
        r"(?P<day>\d\d?)(?:st|nd|rd|th)?[-/. ]{0,2}(?P<month>[a-z]{3,9})[-/., ]{0,2}(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9})[-/. ]{1,2}(?P<day>\d\d?)(?:st|nd|rd|th)?[-/., ]{1,2}(?P<year>\d{4}|\d\d)",
    )
]
_DATE_LIKE = r"^[0-9]{8}$|[0-9][-/.] ?[0-9]+[-/.]|[a-zA-Z]{3}.*[0-9]{2}$"  # a prefilter for _DATE_PATTERNS
_MIN_YEAR = 1800  # an earlier year is a typo, such as 0224
_ORDER_REMEDY = "Write `dates: day-first` or `dates: month-first` under `data`, or write dates as year-month-day."


@dataclass(frozen=True)
class _ParsedDate:
    """The days since the epoch that a text denotes under each order, or NaN where it is invalid."""

    day_first: float = np.nan
    month_first: float = np.nan
    needs_order: bool = False
    short_year: bool = False


def _compute_days(variable: Variable, year: str, month: int, day: int) -> float:
    """Return the days since the epoch, or NaN. A two-digit `year` must fit `variable.range` in exactly one century."""
    low, high = (variable.range or (1, 0)) if len(year) == 2 else (-np.inf, np.inf)
    candidates = []
    for full_year in [century + int(year) for century in (1800, 1900, 2000, 2100)] if len(year) == 2 else [int(year)]:
        try:
            days = (date(full_year, month, day) - EPOCH).days
        except ValueError:
            continue
        if full_year >= _MIN_YEAR and low <= days <= high:
            candidates.append(days)
    return candidates[0] if len(candidates) == 1 else np.nan


def _parse_date(variable: Variable, text: str) -> _ParsedDate:
    match = next(filter(None, (pattern.fullmatch(text.lower()) for pattern in _DATE_PATTERNS)), None)
    if match is None:
        return _ParsedDate()
    year = match["year"]
    if "first" in match.groupdict():
        first = int(match["first"])
        second = int(match["second"])
        return _ParsedDate(
            _compute_days(variable, year, second, first),
            _compute_days(variable, year, first, second),
            True,
            len(year) == 2,
        )
    month = int(match["month"]) if match["month"].isdigit() else _MONTH_NUMBERS.get(match["month"], 0)
    days = _compute_days(variable, year, month, int(match["day"]))
    return _ParsedDate(days, days, short_year=len(year) == 2)


def read_dates(log: ReadLog, codebook: Codebook, cells: Cells, order: str | None) -> Column:
    """Return `cells` as days since the epoch. `order` is `data.dates`, or None to infer it."""
    variable = codebook.variable
    name = quote_name(codebook.variable)
    unique_texts, codes = factorize_texts(cells.texts)
    has_time = match_regex(unique_texts, _TIME) & ~match_regex(unique_texts, _MIDNIGHT)
    log.count_adjustment(f"times of day dropped from the dates in {variable.name}", has_time[codes].sum())
    unique_texts, date_codes = factorize_texts(pc.replace_substring_regex(unique_texts, _TIME, r"\1"))
    codes = date_codes[codes]
    values, is_uncoded = apply_codes(log, codebook, cells, *codebook.find_codes(unique_texts, codes))
    parsed_dates, indices = map_texts(
        unique_texts, match_regex(unique_texts, _DATE_LIKE), partial(_parse_date, variable), _ParsedDate()
    )
    day_first, month_first, needs_order, short_year = (
        np.array([getattr(parsed, field) for parsed in parsed_dates])[indices[codes]]
        for field in ("day_first", "month_first", "needs_order", "short_year")
    )
    needs_order &= is_uncoded
    is_ambiguous = np.zeros_like(is_uncoded)
    is_declared = order is not None
    if order is None:
        order, is_ambiguous = _infer_date_order(log, name, cells, day_first, month_first, needs_order & ~short_year)
    days = day_first if order != "month-first" else month_first
    # 24/01/08 may also have its year first, so no column of such dates implies its order.
    lacks_century = is_uncoded & short_year & (np.isnan(days) | (needs_order & (not is_declared)))
    remedy = "Write years in full. Or give the variable a `range` of under a century, and `dates` under `data`."
    log.report_cells(cells, lacks_century, f"{name} has years of two digits, which can be read several ways", remedy)
    is_invalid = is_uncoded & np.isnan(days) & ~lacks_century & ~is_ambiguous
    remedy = "Write it as year-month-day, such as 2027-03-31, or declare the text under `missing`."
    if is_invalid.any() and match_regex(cells.take(np.flatnonzero(is_invalid)).texts, r"^[0-9]{5}([.,][0-9]+)?$").any():
        remedy += " A number of five digits is a spreadsheet's count of days: format the column as dates."
    log.report_cells(cells, is_invalid, f"{name} must be a date{f' ({order})' if order else ''}, but holds", remedy)
    _check_half_converted(log, name, cells, days, needs_order)
    return np.where(is_uncoded, np.where(is_invalid | is_ambiguous | lacks_century, INVALID, days), values)


def _infer_date_order(
    log: ReadLog, name: str, cells: Cells, day_first: Column, month_first: Column, needs_order: Column
) -> tuple[str | None, Column]:
    """Return the order that the column implies, or None, and the mask of the cells that remain ambiguous."""
    only_day = needs_order & np.isfinite(day_first) & np.isnan(month_first)
    only_month = needs_order & np.isnan(day_first) & np.isfinite(month_first)
    if only_day.any() and only_month.any():
        day_example, month_example = (
            f"{quote_cell(cells.get_text(index))} in row {cells.rows[index]}"
            for index in map(np.argmax, (only_day, only_month))
        )
        message = f"{name} mixes two orders: {day_example} has the day first, and {month_example} the month."
        log.report_error(
            message, "Check every date of the column, and write them as year-month-day.", cells.rows[only_day][0]
        )
        return None, needs_order
    if only_day.any() or only_month.any():
        return "day-first" if only_day.any() else "month-first", np.zeros_like(needs_order)
    is_ambiguous = needs_order & np.isfinite(day_first) & (day_first != month_first)
    if is_ambiguous.any():
        index = int(np.argmax(is_ambiguous))
        message = f"The dates in {name}, such as {quote_cell(cells.get_text(index))} in row {cells.rows[index]}, "
        log.report_error(message + "could have the day or the month first.", _ORDER_REMEDY, cells.rows[index])
    return None, is_ambiguous


def _check_half_converted(log: ReadLog, name: str, cells: Cells, days: Column, needs_order: Column) -> None:
    """Report a column in which a spreadsheet swapped days up to 12 with the month, and left the others as text."""
    is_valid = np.isfinite(days)
    is_typed = is_valid & cells.is_typed
    is_text = is_valid & needs_order
    if not (is_typed.any() and is_text.any()):
        return
    dates = np.where(is_valid, days, 0).astype("datetime64[D]")
    is_after_12th = (dates - dates.astype("datetime64[M]")).astype(int) >= 12
    if is_after_12th[is_text].all() and not is_after_12th[is_typed].any():
        problem = f"In {name}, only days after the 12th are text, so the spreadsheet may have swapped day and month in"
        log.report_cells(cells, is_typed, problem, "Check these against the source, and enter all as year-month-day.")
