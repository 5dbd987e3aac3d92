"""Render docs/validation.md from the checks and the measured regions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import jinja2
import numpy as np

from benchmarks.validation.combinations.summary import MEASUREMENT_HEADER, Summary
from benchmarks.validation.outside import TOLERANCE, Check, load_r_values
from benchmarks.validation.regions import VIOLATIONS
from benchmarks.validation.simulation import RegionResult

_MIN_ESTIMABLE_RATE = 0.95


def format_cell(cell: Mapping[str, object]) -> str:
    return ", ".join(f"{key} {value}" for key, value in cell.items())


def _format_rate(result: RegionResult | None, rate: str) -> str:
    """Return the mean of `rate` over the region, in bold if it fails its limit, followed by its worst cell."""
    if result is None or np.isnan(mean := result.compute_mean(rate if rate == "coverage" else result.side)):
        return ""
    if rate == "coverage":
        worst = result.get_rates(rate).min()
        fails_limit = result.has_low_coverage
    else:
        worst = result.get_rates(result.side).max()
        fails_limit = result.has_excess_error
    emphasis = "**" if fails_limit else ""
    return f"{emphasis}{100 * mean:.1f}{emphasis} ({100 * worst:.1f})"


def _build_result_rows(results: Iterable[RegionResult]) -> list[list[str]]:
    pairs: dict[tuple[str, str], dict[bool, RegionResult]] = defaultdict(dict)
    for result in results:
        pairs[result.region, result.estimate][result.clustered] = result
    rows = []
    for (region, estimate), by_clustering in pairs.items():
        first = next(iter(by_clustering.values()))
        estimable = min(result.compute_mean("estimable") for result in by_clustering.values())
        remark = f" (given in {estimable:.0%})" if estimable < _MIN_ESTIMABLE_RATE else ""
        rates = [
            _format_rate(by_clustering.get(clustered), rate)
            for clustered in (False, True)
            for rate in ("coverage", "error")
        ]
        level = f"{100 * first.alpha:g}" if rates[1] else ""
        rows.append([region, f"`{estimate}`{remark}", level, *rates])
    return rows


def _build_shortfall_row(result: RegionResult) -> list[str]:
    cell, _ = result.cells[int(result.get_rates(result.side).argmax())]
    claim = f"`{result.side}`" if result.alpha < 0.05 else "`difference`"
    region = f"{result.region}, clustered" if result.clustered else result.region
    rates = [_format_rate(result, rate) for rate in ("coverage", "error")]
    return [
        region,
        f"`{result.estimate}`",
        f"`{result.method}`" if result.method else "",
        rates[0],
        claim,
        rates[1],
        format_cell(cell),
    ]


def _build_check_rows(checks: Iterable[Check]) -> list[list[str]]:
    """Return a row for each method, from the check that compares the most numbers."""
    by_method = defaultdict(list)
    for check in checks:
        for method in check.methods:
            by_method[method].append(check)
    rows = []
    for method, method_checks in sorted(by_method.items()):
        check = max(method_checks, key=lambda check: len(check.parts))
        numbers = ", ".join(f"{part} {value:.5g}" for part, value in zip(check.parts, check.expected, strict=True))
        difference = "" if check.difference <= TOLERANCE else f"{check.difference:.1%}"
        rows.append([f"`{method}`", f"`{check.estimate}`", numbers, check.source, difference])
    return rows


def render_page(
    checks: Sequence[Check], topics: Mapping[str, Sequence[RegionResult]], combinations: Summary | None = None
) -> str:
    results = [result for topic, topic_results in topics.items() if topic != VIOLATIONS for result in topic_results]
    text = Path(__file__).with_name("page.md.jinja").read_text(encoding="utf-8")
    return jinja2.Template(text, trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined).render(
        checks=checks,
        combinations=combinations,
        measurement_header=MEASUREMENT_HEADER,
        agreeing_count=sum(check.difference <= TOLERANCE for check in checks),
        matches=_build_check_rows(checks),
        versions=load_r_values()["versions"],
        results=results,
        low_coverage_count=sum(result.has_low_coverage for result in results),
        excess_error_count=sum(result.has_excess_error for result in results),
        shortfalls=[
            _build_shortfall_row(result) for result in results if result.has_low_coverage or result.has_excess_error
        ],
        topics={
            topic: _build_result_rows(topic_results) for topic, topic_results in topics.items() if topic != VIOLATIONS
        },
        violations=[[*row[:2], *row[3:5]] for row in _build_result_rows(topics.get(VIOLATIONS, ()))],
    )
