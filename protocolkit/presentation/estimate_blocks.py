"""The default sentences, tables and forest plots of estimates, which each kind's presenter builds on."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from protocolkit.diagnostics import format_list
from protocolkit.presentation import plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import FULL_WIDTH, Figure, Table
from protocolkit.presentation.grammar import capitalize_first, format_sentence, format_title, join_sentences
from protocolkit.presentation.number_format import EstimateFormatter, format_fixed, format_statistic
from protocolkit.presentation.plotting import ForestRow

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def format_default_headline(context: AnalysisContext) -> str:
    return describe_estimates(context, context.main_estimate_names or list(context.analysis.estimands)[:1])


def describe_estimates(context: AnalysisContext, names: Iterable[str]) -> str:
    """Return "Among 188 lesions in 75 participants, the sensitivity of CT was ..., and the specificity was ..."."""
    clauses = [format_estimate_clause(context, name) for name in names]
    opening = ", and ".join(clauses[:2])
    return join_sentences(
        f"among {context.sample_description}, {opening}",
        *(", and ".join(clauses[i : i + 2]) for i in range(2, len(clauses), 2)),
    )


def format_estimate_clause(context: AnalysisContext, name: str) -> str:
    estimand = context.analysis.estimands[name]
    record = context.estimates[name]
    if estimand.gives != "test":
        return f"the {estimand.label} was {context.format_text(name, with_p_value=estimand.scale != 'probability')}"
    if "p" not in record:
        return f"the {estimand.label} is not reported, as its hypothesis was not tested"
    if record["p"] is None:
        return f"the {estimand.label} could not be made, because {record['reason']}"
    return f"the {estimand.label} gave {context.format_p_clause(name)}"


def format_test_statistic(context: AnalysisContext, name: str) -> str:
    """Return the test statistic of `name` with its degrees of freedom: "4.21 (df 2, 57)"."""
    record = context.estimates[name]
    if record.get("statistic") is None:
        return ""
    df = record.get("df")
    parts = [format_statistic(part, 1) for part in (df if isinstance(df, list) else [df]) if part]
    return format_fixed(record["statistic"], 2) + (f" (df {', '.join(parts)})" if parts else "")


def format_estimate_label(label: str, formatter: EstimateFormatter) -> str:
    return format_title(label, formatter.unit if formatter.unit != "%" else "")


def build_estimates_table(
    context: AnalysisContext, names: Iterable[str] | None = None, subject: str | None = None, note: str = ""
) -> Table:
    """Return a table with a row for each of `names`, or a grid if every estimand has a `row` and a `column`."""
    selected_names = list(context.analysis.estimands if names is None else names)
    is_grid = all(
        context.analysis.estimands[name].row and context.analysis.estimands[name].column for name in selected_names
    )
    header, rows = _build_grid_rows(context, selected_names) if is_grid else _build_list_rows(context, selected_names)
    has_p_column = len(header) <= 2 or any(row[-1] for row in rows)
    if not has_p_column:
        header = header[:-1]
        rows = [row[:-1] for row in rows]
    levels = format_list(_get_default_levels(context, selected_names), "or")
    legend = "CI, confidence interval."
    if is_grid:
        legend = f"Data in brackets are {levels} confidence intervals{context.level_caveat}."
    unit_note = (
        f"Estimates are per {context.unit}." if context.analysis.clustered and context.unit != "participant" else ""
    )
    decisions = context.describe_decisions(selected_names, has_p_values=has_p_column)
    notes = join_sentences(
        unit_note, legend if levels else "", note, decisions, describe_not_estimable(context, selected_names)
    )
    return Table(context.format_caption(subject), header, rows, notes)


def _get_default_levels(context: AnalysisContext, names: Sequence[str]) -> list[str]:
    """Return the confidence levels of `names`, apart from any that a hypothesis sets."""
    return list(
        dict.fromkeys(context.get_formatter(name).get_level({}) for name in names if "lower" in context.estimates[name])
    )


def _build_list_rows(context: AnalysisContext, names: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    row_labels = [context.analysis.estimands[name].row for name in names]
    has_unique_row_labels = all(row_labels) and len(set(row_labels)) == len(row_labels)
    levels = _get_default_levels(context, names)
    rows = []
    for name in names:
        formatter = context.get_formatter(name)
        interval = context.format_interval(name)
        label = format_estimate_label(
            str(formatter.estimand.row) if has_unique_row_labels else formatter.estimand.label, formatter
        )
        point = (
            format_test_statistic(context, name) if formatter.estimand.gives == "test" else context.format_point(name)
        )
        if context.get_value(name) is None and not context.get_value(name, "lower"):
            interval = ""
        if (
            interval
            and len(levels) > 1
            and "level" not in context.estimates[name]
            and formatter.get_level({}) != context.confidence
        ):
            interval += f" ({formatter.get_level({})} CI)"
        rows.append([label, point, interval, context.format_p_cell(name)])
    heading = name_interval_column(context, names, levels[0] if len(levels) == 1 else context.confidence)
    return ["Measure", "Estimate", heading, "p value"], rows


def name_interval_column(context: AnalysisContext, names: Sequence[str], level: str) -> str:
    """Return the heading over the intervals of `names`, of which some may name a level other than `level`."""
    has_other_level = any("level" in context.estimates[name] for name in names)
    return f"CI ({level} unless stated)" if has_other_level else f"{level} CI"


def _build_grid_rows(context: AnalysisContext, names: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    cells = {
        (str(context.analysis.estimands[name].row), str(context.analysis.estimands[name].column)): name
        for name in names
    }
    columns = list(dict.fromkeys(column for _, column in cells))
    units = {
        column: {context.get_formatter(name).unit for key, name in cells.items() if key[1] == column}
        for column in columns
    }
    rows = []
    for row in dict.fromkeys(row for row, _ in cells):
        row_names = [cells.get((row, column)) for column in columns]
        texts = [
            _format_grid_cell(context, name, len(units[c]) > 1) if name else ""
            for name, c in zip(row_names, columns, strict=True)
        ]
        # Only the last column is a contrast, whose p value compares the others.
        rows.append(
            [
                capitalize_first(row),
                *texts,
                context.format_p_cell(row_names[-1]) if row_names[-1] and _is_contrast(context, row_names) else "",
            ]
        )
    shared_units = {
        column: next(iter(column_units)) if len(column_units) == 1 else "" for column, column_units in units.items()
    }
    header = [
        capitalize_first(c) + (f"\n({shared_units[c]})" if shared_units[c] not in ("", "%") else "") for c in columns
    ]
    return ["Measure", *header, "p value"], rows


def _is_contrast(context: AnalysisContext, names: Sequence[str | None]) -> bool:
    nulls = [context.analysis.estimands[name].null for name in names if name]
    return len(nulls) == 1 or nulls[-1] != nulls[0] or context.analysis.estimands[str(names[-1])].gives == "test"


def _format_grid_cell(context: AnalysisContext, name: str, with_unit_suffix: bool) -> str:
    formatter = context.get_formatter(name)
    if formatter.estimand.gives == "test":
        return format_test_statistic(context, name)
    shows_unit = with_unit_suffix and formatter.unit not in ("", "%") and context.get_value(name) is not None
    return context.format_cell(name) + (f" {formatter.unit}" if shows_unit else "")


def describe_pairs(context: AnalysisContext) -> str:
    """Return the note on post hoc comparisons. A pair that bears a hypothesis is corrected as that hypothesis is."""
    has_claim_method = any(result.hypothesis.claim.method for result in context.hypothesis_results)
    pairs = "pairs without a hypothesis" if has_claim_method else "pairs"
    return f"p values of {pairs} are adjusted for the number of pairs, and their intervals are simultaneous"


def describe_not_estimable(context: AnalysisContext, names: Iterable[str]) -> str:
    """Return a table note with the reason for each of `names` that lacks a value, an interval or a test."""
    by_reason: dict[tuple[str, str], list[str]] = {}
    for name in names:
        record = context.estimates[name]
        if "reason" in record and context.get_value(name) is None:
            absence = "Not shown" if record.get("withheld") else "Not estimable"
            by_reason.setdefault((absence, record["reason"]), []).append(context.analysis.estimands[name].label)
        elif "reason" in record and math.isfinite(context.get_value(name) or 0):
            absence = "No interval or test" if record.get("p") is None else "No interval"
            by_reason.setdefault((absence, record["reason"]), []).append(context.analysis.estimands[name].label)
    return " ".join(
        format_sentence(f"{absence}, because {reason}" + (f": {format_list(labels)}" if len(labels) < 4 else ""))
        for (absence, reason), labels in by_reason.items()
    )


def build_forest_row(context: AnalysisContext, name: str, label: str | None = None, pooled: bool = False) -> ForestRow:
    title = capitalize_first(label or context.analysis.estimands[name].label)
    return ForestRow(title, *context.get_value_and_limits(name), context.format_cell(name), pooled=pooled)


def draw_estimate_forest(axes: Axes, rows: Sequence[ForestRow], formatter: EstimateFormatter, label: str) -> None:
    """Draw a forest plot of `rows` on the estimand's scale, with its unit appended to `label`."""
    estimand = formatter.estimand
    title = format_title(label, formatter.unit)
    plotting.draw_forest(
        axes, rows, title, null=estimand.null, log=estimand.scale == "ratio", percent=formatter.factor > 1
    )


def build_forest_figure(caption: str, rows: Sequence[ForestRow], formatter: EstimateFormatter, label: str) -> Figure:
    size = FULL_WIDTH, plotting.compute_forest_height(len(rows))
    return Figure(caption, lambda canvas: draw_estimate_forest(canvas.subplots(), rows, formatter, label), size)
