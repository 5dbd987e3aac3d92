"""Tables and figures of how values are distributed, for the kinds that compare groups or measurements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from protocolkit.estimation.comparison_spec import compute_level_scores
from protocolkit.plan.model import Variable
from protocolkit.presentation import plotting
from protocolkit.presentation.blocks import FULL_WIDTH, MAX_FIGURE_HEIGHT, Figure, Table
from protocolkit.presentation.grammar import capitalize_first, pluralize_noun
from protocolkit.presentation.number_format import Record, compute_decimals, format_fixed
from protocolkit.stats.numerics import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

MAX_DOTS = 1500  # in one group
BOX_LEGEND = (
    "Boxes span the quartiles, with a line at the median; whiskers reach the furthest value within 1.5 box lengths."
)
_GOLDEN_RATIO_CONJUGATE = 0.6180339887


def _choose_decimals(summaries: Mapping[str, Record]) -> tuple[int, int]:
    """Return the decimals for means, from the smallest SD, and for quartiles, which get fewer if those are exact."""
    sds = [summary["sd"] for summary in summaries.values() if summary["sd"]]
    decimals = max(compute_decimals(min(sds), 2), int(min(sds) < 100)) if sds else 1
    quartiles = [
        summary[key] for summary in summaries.values() for key in ("q1", "median", "q3") if summary[key] is not None
    ]
    quartile_decimals = next(
        (count for count in range(decimals) if all(round(x, count) == x for x in quartiles)), decimals
    )
    return decimals, quartile_decimals


def build_summary_table(caption: str, heading: str, summaries: Mapping[str, Record], unit: str) -> Table:
    """Return a row for each group or measurement in `summaries`, whose counts are of `unit`."""
    decimals, quartile_decimals = _choose_decimals(summaries)
    rows = []
    for name, summary in summaries.items():
        median, q1, q3 = (format_fixed(summary[key], quartile_decimals) for key in ("median", "q1", "q3"))
        mean = f"{format_fixed(summary['mean'], decimals)} ({format_fixed(summary['sd'], decimals)})"
        rows.append(
            [
                capitalize_first(name),
                format_fixed(summary["n"]),
                *([mean, f"{median} ({q1} to {q3})"] if summary["n"] else []),
            ]
        )
    header = [capitalize_first(heading), capitalize_first(pluralize_noun(unit)), "Mean (SD)", "Median (quartiles)"]
    return Table(caption, header, rows, "SD, standard deviation.")


def format_median(value: float, variable: Variable, summaries: Mapping[str, Record]) -> str:
    """Format `value` as in the table of `summaries` or, for an ordinal `variable`, as one or two levels."""
    if not variable.levels:
        return format_fixed(value, _choose_decimals(summaries)[1]) + (f"\u00a0{variable.unit}" if variable.unit else "")
    scores = dict(sorted(zip(compute_level_scores(variable), variable.labels, strict=True)))
    if value in scores:
        return scores[value]
    below = max(score for score in scores if score < value)
    above = min(score for score in scores if score > value)
    return f"between {scores[below]} and {scores[above]}"


def compute_figure_width(column_count: int) -> float:
    return min(1.5 + 1.15 * column_count, FULL_WIDTH)


def label_columns(axes: Axes, names: Sequence[str], label: str) -> None:
    axes.set_xticks(
        range(len(names)), [plotting.wrap_text(capitalize_first(name), min(18, 80 // len(names))) for name in names]
    )
    axes.set(xlim=(-0.6, len(names) - 0.4), ylabel=plotting.wrap_text(label, 48))
    axes.tick_params(axis="x", length=0)


def draw_dots_and_boxes(axes: Axes, columns: Sequence[Array]) -> None:
    """Draw a box for each of `columns`, over a dot for each value or for `MAX_DOTS` evenly spaced ranks."""
    for index, column in enumerate(columns):
        if not len(column):
            continue
        values = np.sort(column)
        dots = values[np.linspace(0, len(values) - 1, min(len(values), MAX_DOTS)).round().astype(int)]
        plotting.draw_scatter(
            axes, index + 0.36 * ((np.arange(len(dots)) * _GOLDEN_RATIO_CONJUGATE + 0.5) % 1 - 0.5), dots, index
        )
        q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75], method="averaged_inverted_cdf")
        inliers = values[(values >= q1 - 1.5 * (q3 - q1)) & (values <= q3 + 1.5 * (q3 - q1))]
        box = {"q1": q1, "med": median, "q3": q3, "whislo": min(inliers[0], q1), "whishi": max(inliers[-1], q3)}
        thin, thick = ({"color": plotting.TEXT_COLOUR, "linewidth": width} for width in (0.8, 1.7))
        lines = {"boxprops": thin, "whiskerprops": thin, "capprops": thin, "medianprops": thick}
        axes.bxp([box], [index], widths=0.52, showfliers=False, manage_ticks=False, zorder=3, **lines)  # type: ignore[arg-type]


def format_dot_legend(columns: Sequence[Array], unit: str) -> str:
    if max(map(len, columns)) > MAX_DOTS:
        return f"Dots are up to {MAX_DOTS:,} values at evenly spaced ranks. {BOX_LEGEND}"
    return f"Each dot is one {unit}. {BOX_LEGEND}"


def build_dot_figure(caption: str, columns: Mapping[str, Array], label: str, unit: str) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        draw_dots_and_boxes(axes, list(columns.values()))
        label_columns(axes, list(columns), label)

    return Figure(
        f"{caption}. {format_dot_legend(list(columns.values()), unit)}", draw, (compute_figure_width(len(columns)), 3.1)
    )


def build_stacked_bar_figure(caption: str, counts: Mapping[str, Mapping[str, int]], title: str) -> Figure:
    """Return a bar for each group in `counts`, divided by outcome level from pale to dark."""
    levels = list(next(iter(counts.values())))
    table = np.array([list(level_counts.values()) for level_counts in counts.values()], dtype=float)
    proportions = table / np.maximum(table.sum(axis=1, keepdims=True), 1)

    def draw(canvas: Canvas) -> None:
        from matplotlib.colors import to_rgb

        axes = canvas.subplots()
        starts = np.cumsum(proportions, axis=1) - proportions
        for index, shade in enumerate(np.linspace(0, 1, len(levels))):
            colour = tuple(
                (1 - shade) * np.array(to_rgb(plotting.FILL_COLOUR)) + shade * np.array(to_rgb(plotting.ACCENT_COLOUR))
            )
            bars = axes.barh(
                range(len(table)), proportions[:, index], 0.62, starts[:, index], color=colour, edgecolor="white"
            )
            bars.set_label(f" {levels[index]}")  # the legend would hide a label that begins with an underscore
            texts = [
                format_fixed(n) if proportion > 0.045 else ""
                for n, proportion in zip(table[:, index], proportions[:, index], strict=True)
            ]
            axes.bar_label(
                bars, texts, label_type="center", color="white" if shade > 0.5 else plotting.TEXT_COLOUR, fontsize=7.5
            )
        axes.set_yticks(range(len(table)), [plotting.wrap_text(capitalize_first(name), 24) for name in counts])
        axes.set(xlim=(0, 1), ylim=(len(table) - 0.5, -0.5), xlabel="Percentage")
        axes.tick_params(axis="y", length=0)
        plotting.set_percent_axis(axes)
        column_count = max(1, min(len(levels), 66 // (6 + max(map(len, levels)))))
        canvas.legend(loc="outside upper center", ncols=column_count, title=title, handlelength=1.2, columnspacing=1.2)

    return Figure(
        f"{caption}. Numbers in the bars are counts.", draw, (5.6, min(1.3 + 0.42 * len(table), MAX_FIGURE_HEIGHT))
    )
