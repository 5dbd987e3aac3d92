"""Descriptive summaries. No claim can name one, so the batch is always one real study."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from protocolkit.estimation.sample import NO_VALUE, Sample
from protocolkit.kinds.describe.spec import SUMMARIES, Details, Options
from protocolkit.plan.model import NUMERIC, Analysis, Variable
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array, as_float_array, divide


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    estimates = {}
    for group, rows in select_columns(sample, analysis):
        for name in analysis.options["variables"]:
            variable = sample.variables[name]
            counted_rows = _select_first_row_per_participant(sample, rows) if variable.per_participant else rows
            for key, summary in _estimate_summaries(variable, sample[name][0][counted_rows]):
                estimates[key if group is None else f"{key}.{group}"] = summary
    return estimates


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    """Return the size of each column of the table, starting with the overall column."""
    return {
        "columns": [
            {
                "group": group,
                "rows": int(rows.sum()),
                "participants": int(_select_first_row_per_participant(sample, rows).sum()),
            }
            for group, rows in select_columns(sample, analysis)
        ]
    }


def select_columns(sample: Sample, analysis: Analysis[Options]) -> Iterator[tuple[str | None, Array]]:
    """Yield each column's group and row mask, starting with the overall column, whose group is None."""
    present = sample.weights[0] > 0
    yield None, present
    if by := analysis.options["by"]:
        for index, label in enumerate(sample.variables[by].labels):
            yield label, present & (sample[by][0] == index)


def _select_first_row_per_participant(sample: Sample, rows: Array) -> Array:
    if sample.participant is None:
        return rows
    first = rows.copy()
    first[rows] = np.diff(sample.participant[rows], prepend=-1) != 0
    return first


def _estimate_summaries(variable: Variable, column: Array) -> Iterator[tuple[str, Estimate]]:
    observed = column[np.isfinite(column)]
    total = as_float_array([len(observed)])
    if variable.type in NUMERIC:
        for name, value in zip(SUMMARIES, _compute_numeric_summaries(observed), strict=True):
            reason = "it needs two values" if len(observed) else NO_VALUE
            summary = Estimate(value=as_float_array([value]), method="summary", total=total)
            yield f"{name}.{variable.name}", summary.mask_not_estimable(np.isnan(value), reason)
    else:
        counts = as_float_array(np.bincount(observed.astype(int), minlength=len(variable.levels)))
        suffixes = {1: ""} if variable.type == "binary" else {i: f".{label}" for i, label in enumerate(variable.labels)}
        for index, suffix in suffixes.items():
            summary = Estimate(
                value=divide(counts[[index]], total), method="summary", count=counts[[index]], total=total
            )
            yield f"proportion.{variable.name}{suffix}", summary.mask_not_estimable(total == 0, NO_VALUE)
    for name, is_unknown in (("missing", np.isnan), ("indeterminate", np.isinf)):
        yield f"{name}.{variable.name}", Estimate(value=as_float_array([is_unknown(column).sum()]), method="summary")


def _compute_numeric_summaries(values: Array) -> list[float]:
    if not len(values):
        return [np.nan] * len(SUMMARIES)
    ordered = np.sort(values)
    median, q1, q3 = np.quantile(ordered, [0.5, 0.25, 0.75], method="averaged_inverted_cdf")  # Hyndman-Fan type 2
    sd = ordered.std(ddof=1) if len(values) > 1 else np.nan
    return [ordered.mean(), sd, median, q1, q3, ordered[0], ordered[-1]]
