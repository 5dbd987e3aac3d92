"""Rounding and number formats. An estimate is a record of results.json, and its Estimand decides its format."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_HALF_UP, Context, Decimal
from itertools import combinations
from typing import Any

from protocolkit.plan.model import SCALE_BOUNDS, Estimand

Record = Mapping[str, Any]
ValueAndLimits = tuple[float | None, float | None, float | None]  # a value, and its lower and upper limit
NOT_ESTIMABLE = "not estimable"
BLANK = "—"
_DECIMALS = {"proportion": 1, "points": 1, "probability": 3, "index": 2, "ratio": 2, "count": 0}
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
_MAX_EXTRA_DECIMALS = 10
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
MAX_PLAIN_RATIO = 1e6  # a ratio beyond it, or below its reciprocal, prints with a power of ten


def format_fixed(value: float | None, decimals: int = 0) -> str:
    """Format `value` to `decimals`, with a true minus sign and thousands separators. Halves round up."""
    if value is None or math.isnan(value):
        return BLANK
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    rounded = Decimal(f"{value:.14g}").quantize(Decimal(1).scaleb(-decimals), context=_ROUNDING)
    return f"{rounded if rounded else abs(rounded):,f}".replace("-", "−")


def format_unrounded(value: float) -> str:
    """Format an observed or declared `value` without rounding, with a true minus sign."""
    return f"{value:.10g}".replace("-", "−")


def compute_decimals(value: float | None, digits: int = 3) -> int:
    """Return the number of decimals that shows `value` to `digits` significant digits."""
    if not value or not math.isfinite(value):
        return 0
    return min(max(digits - 1 - math.floor(math.log10(abs(value))), 0), 10)


def format_significant(value: float | None, digits: int = 3) -> str:
    return format_fixed(value, compute_decimals(value, digits))


def format_statistic(value: float | None, decimals: int = 2) -> str:
    """Return `value` to `decimals`, or without any if it is a whole number such as a count."""
    return format_fixed(value, 0 if value is not None and float(value).is_integer() else decimals)


def _format_scientific(value: float) -> str:
    mantissa, exponent = f"{value:.1e}".split("e")
    return f"{mantissa}\u00a0×\u00a010{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def _parse_fixed(text: str) -> float:
    return float(text.replace("−", "-").replace(",", "").replace("∞", "inf").removesuffix("%"))


def _format_distinct(value: float, decimals: int, thresholds: Iterable[float]) -> str:
    """Format `value` to `decimals`, or more if rounding would reach or cross one of `thresholds`."""
    unequal_thresholds = [
        threshold for threshold in thresholds if not math.isclose(value, threshold, rel_tol=1e-9, abs_tol=1e-12)
    ]
    for decimal_count in range(decimals, decimals + 5):
        text = format_fixed(value, decimal_count)
        if all(
            (_parse_fixed(text) - round(threshold, 10)) * (value - threshold) > 0 for threshold in unequal_thresholds
        ):
            break
    return text


def format_percent(fraction: float | None, decimals: int = 1) -> str:
    return BLANK if fraction is None else f"{_format_distinct(100 * fraction, decimals, (0, 100))}%"


def format_planned_percent(fraction: float) -> str:
    """Format a `fraction` that the protocol sets, without trailing zeros: "95%", "97.5%"."""
    return f"{100 * fraction:.4g}%"


def format_level(level: float) -> str:
    """Return a confidence level as "95%" or "98.33%", and never as "100%"."""
    return f"{_format_distinct(100 * level, 2, [100]).rstrip('0').rstrip('.')}%"


def format_proportion(count: float, total: float) -> str:
    """Format `count` of `total` as a percentage with its fraction: "66.0% (124/188)"."""
    return f"{format_percent(count / total if total else None)} ({count:.0f}/{total:.0f})"


def format_p_value(p: float | None, alphas: Iterable[float] = (0.05,), is_bound: bool = False) -> str:
    """Return `p` to three decimals, or more where three would reach or cross one of `alphas`.

    With `is_bound`, `p` is the smallest value that a resampling method can give, and prints as an upper bound.
    """
    if p is None:
        return BLANK
    if p < 0.001 and not any(alpha <= p for alpha in alphas):
        return "<\u00a00.001"
    if is_bound:
        bounds = (Decimal(f"{p:.14g}").quantize(Decimal(1).scaleb(-digits), ROUND_CEILING) for digits in range(3, 16))
        return f"<\u00a0{next(bound for bound in bounds if not any(p < alpha < float(bound) for alpha in alphas)):f}"
    return ">\u00a00.999" if p > 0.999 else _format_distinct(p, 3, (0, *alphas))


def format_p_relation(p: float | None, alphas: Iterable[float] = (0.05,), is_bound: bool = False) -> str:
    text = format_p_value(p, alphas, is_bound)
    return "p not estimable" if p is None else f"p\u00a0{text}" if text[0] in "<>" else f"p\u00a0=\u00a0{text}"


def get_record_value(record: Record, key: str) -> float | None:
    """Return `record[key]`, a value or a limit, with any infinity restored that JSON cannot store."""
    if key in record.get("infinite", ()):
        return -math.inf if key == "lower" or record.get("upper") is not None else math.inf
    value: float | None = record.get(key)
    return value


def get_value_and_limits(record: Record) -> ValueAndLimits:
    return get_record_value(record, "value"), get_record_value(record, "lower"), get_record_value(record, "upper")


def _describe_absence(record: Record) -> str:
    return "not shown" if record.get("withheld") else NOT_ESTIMABLE


def choose_estimate_decimals(record: Record, estimand: Estimand) -> int:
    if estimand.scale != "number":
        return _DECIMALS[estimand.scale]
    lower = record.get("lower")
    upper = record.get("upper")
    if lower is not None and upper is not None and 0 < upper - lower < math.inf:
        return compute_decimals((upper - lower) / 2, 2)
    return compute_decimals(record.get("value"))


@dataclass(frozen=True)
class EstimateFormatter:
    """Formats the records of one estimand."""

    estimand: Estimand
    decimals: int
    confidence: float
    margins: tuple[float, ...] = ()  # margins, which no limit may be rounded onto

    @property
    def factor(self) -> int:
        return 100 if self.estimand.scale in ("proportion", "points") else 1

    @property
    def unit(self) -> str:
        return {"proportion": "%", "points": "percentage points"}.get(self.estimand.scale, self.estimand.unit or "")

    def get_level(self, record: Record) -> str:
        """Return the confidence level of the interval of `record`: "95%"."""
        return format_level(record.get("level") or self.estimand.confidence or self.confidence)

    def format_interval_name(self, record: Record) -> str:
        """Return "95% CI", or "99.7% repeated CI"."""
        return f"{self.get_level(record)} {'repeated CI' if record.get('is_repeated') else 'CI'}"

    def _is_scientific(self, value: float) -> bool:
        is_extreme = 0 < value < 1 / MAX_PLAIN_RATIO or MAX_PLAIN_RATIO < value < math.inf
        return self.estimand.scale == "ratio" and is_extreme

    def format_number(self, value: float | None, is_limit: bool = False, extra_decimals: int = 0) -> str:
        """Format `value` without its unit, except for a percent sign."""
        if value is None:
            return BLANK
        if self._is_scientific(value):
            return _format_scientific(value)
        decimals = self.decimals
        thresholds = [bound for bound in SCALE_BOUNDS[self.estimand.scale] if bound < math.inf]
        if self.estimand.scale == "ratio":
            decimals = 0 if value >= 100 else max(decimals, compute_decimals(value, 1))
        if is_limit:
            thresholds += [*self.margins, *([] if self.estimand.null is None else [self.estimand.null])]
        thresholds = [threshold * self.factor for threshold in thresholds if threshold > -math.inf]
        text = _format_distinct(value * self.factor, decimals + extra_decimals, thresholds)
        return f"{text}%" if self.unit == "%" else text

    def format_with_limits(self, record: Record) -> list[str]:
        """Return the value and both limits, with the fewest decimals that keep them distinct and in their order."""
        values = get_value_and_limits(record)
        for extra_decimals in range(_MAX_EXTRA_DECIMALS):
            texts = [self.format_number(value, index > 0, extra_decimals) for index, value in enumerate(values)]
            pairs = [
                (value, _parse_fixed(text))
                for value, text in zip(values, texts, strict=True)
                if value is not None and not self._is_scientific(value)
            ]
            decimal_counts = [len(text.removesuffix("%").partition(".")[2]) for text in texts]
            if self.estimand.scale == "ratio" and decimal_counts[0] < min(decimal_counts[1:]):
                continue  # "1.00" would say too little between 0.9999 and 1.0001
            if all(
                math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-12)
                or (first - second) * (first_printed - second_printed) > 0
                for (first, first_printed), (second, second_printed) in combinations(pairs, 2)
            ):
                break
        return texts

    def format_with_unit(self, record: Record) -> str:
        """Format the value of `record` with its unit."""
        text = self.format_with_limits(record)[0]
        return text if text == BLANK or self.unit in ("", "%") else f"{text}\u00a0{self.unit}"

    def format_interval(self, record: Record) -> str:
        _, lower, upper = get_value_and_limits(record)
        if lower is None and upper is None:
            return _describe_absence(record) if "lower" in record else ""
        if (lower, upper) == (-math.inf, math.inf):
            return "unbounded"
        _, lower_text, upper_text = self.format_with_limits(record)
        if side := record.get("limit_side"):
            return f"{side} limit {lower_text if side == 'lower' else upper_text}"
        return f"{lower_text} to {upper_text}"

    def format_interval_cell(self, record: Record, separator: str = " ") -> str:
        """Return the interval for a table, named where its level is not the one that the table gives."""
        interval = self.format_interval(record)
        return f"{self.format_interval_name(record)}{separator}{interval}" if "level" in record else interval

    def format_fraction(self, record: Record) -> str:
        has_fraction = self.estimand.scale == "proportion" and "count" in record and "total" in record
        return f"{record['count']:.0f}/{record['total']:.0f}" if has_fraction else ""

    def format_point(self, record: Record) -> str:
        """Format the value of `record` for a table: "66.0% (124/188)", "1.25"."""
        value = get_record_value(record, "value")
        fraction = self.format_fraction(record)
        if value is None:
            return _describe_absence(record) if "value" in record else ""
        return self.format_with_limits(record)[0] + (f" ({fraction})" if fraction else "")

    def format_cell(self, record: Record) -> str:
        """Format the value and interval of `record` for one table cell, without the unit."""
        if get_record_value(record, "value") is None or "lower" not in record:
            return self.format_point(record)
        separator = "\n" if self.format_fraction(record) or "level" in record else " "
        return f"{self.format_point(record)}{separator}[{self.format_interval_cell(record)}]"

    def format_text(self, record: Record, *extra_parts: str) -> str:
        """Format `record` as "66.0% (124/188; 95% CI 58.9% to 72.4%)". `extra_parts` go inside the parentheses."""
        value = get_record_value(record, "value")
        if value is None:
            return f"{_describe_absence(record)}, because {record['reason']}" if "reason" in record else NOT_ESTIMABLE
        interval = f"{self.format_interval_name(record)} {self.format_interval(record)}" if "lower" in record else ""
        brackets = "; ".join(part for part in (self.format_fraction(record), interval, *extra_parts) if part)
        return ("infinite" if value == math.inf else self.format_with_unit(record)) + (
            f" ({brackets})" if brackets else ""
        )
