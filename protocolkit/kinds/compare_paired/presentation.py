from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from protocolkit.diagnostics import format_list
from protocolkit.kinds.compare_paired.spec import Details, Options
from protocolkit.plan.model import Variable
from protocolkit.presentation import distributions, estimate_blocks, plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Figure, Table, cite_exhibits
from protocolkit.presentation.contrasts import Contrast, find_pair
from protocolkit.presentation.grammar import capitalize_first, join_sentences
from protocolkit.presentation.number_format import format_fixed, format_proportion

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MAX_LINES = 200


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    """Return the main estimates. With two binary outcomes, their proportions precede the difference."""
    proportion_names = [
        name for name in context.estimates if name.startswith("proportion.") and len(context.analysis.outcomes) == 2
    ]
    return estimate_blocks.describe_estimates(context, dict.fromkeys([*proportion_names, *context.main_estimate_names]))


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    variables = [context.plan.variables[name] for name in context.analysis.outcomes]
    if not context.result["n"]:
        return cite_exhibits(format_headline(context))
    note = estimate_blocks.describe_pairs(context) if len(variables) > 2 else ""
    names = [name for name in context.estimates if not name.startswith("median.")]
    exhibits: list[Table | Figure] = [estimate_blocks.build_estimates_table(context, names, note=note)]
    subject = format_list(variable.label for variable in variables)
    if variables[0].type == "binary":
        exhibits += [_build_pairs_table(context, *variables)] if len(variables) == 2 else []
    elif variables[0].type == "ordinal":
        levels = variables[0].labels
        counts = {
            variable.label: dict(zip(levels, np.bincount(column.astype(int), minlength=len(levels)), strict=True))
            for variable, column in zip(variables, context.plot_data["values"], strict=True)
        }
        exhibits.append(
            distributions.build_stacked_bar_figure(
                context.format_caption(f"distribution of {subject}"), counts, "Level"
            )
        )
    else:
        summaries = {context.format_axis_label(name): summary for name, summary in context.details["summaries"].items()}
        summaries |= {"first minus second": context.details["differences"]} if len(variables) == 2 else {}
        summary_table = distributions.build_summary_table(
            context.format_caption(f"summary of {subject}"), "measurement", summaries, context.unit
        )
        exhibits = [summary_table, *exhibits, _build_paired_figure(context, variables, subject)]
    return cite_exhibits(join_sentences(format_headline(context), _describe_directions(context, variables)), *exhibits)


def _describe_directions(context: AnalysisContext[Options, Details], variables: list[Variable]) -> str:
    pairs = context.details.get("pairs", {})
    n = context.result["n"]
    if "higher" not in pairs:
        return ""
    higher, equal, lower = (format_proportion(pairs[key], n) for key in ("higher", "equal", "lower"))
    return f"{variables[0].label} was the higher in {higher}, the lower in {lower}, and the two were equal in {equal}"


def _build_pairs_table(context: AnalysisContext[Options, Details], first: Variable, second: Variable) -> Table:
    pairs = context.details["pairs"]
    cells = np.array([[pairs["both"], pairs["first"]], [pairs["second"], pairs["neither"]]])
    rows = [
        [capitalize_first(label), *map(format_fixed, (*counts, counts.sum()))]
        for label, counts in zip((*first.labels[::-1], "total"), (*cells, cells.sum(axis=0)), strict=True)
    ]
    return Table(
        context.format_caption(f"paired results of {first.label} and {second.label}"),
        [capitalize_first(first.label), *map(capitalize_first, second.labels[::-1]), "Total"],
        rows,
        spanners=[("", 1), (capitalize_first(second.label), 2), ("", 1)],
    )


def _build_paired_figure(context: AnalysisContext[Options, Details], variables: list[Variable], subject: str) -> Figure:
    values = context.plot_data["values"]
    unit = context.unit
    variable_count = len(variables)
    unit_suffix = next((f" ({variable.unit})" for variable in variables if variable.unit), "")
    order = np.lexsort(values)
    plotted_values = values[:, order[np.linspace(0, len(order) - 1, min(len(order), MAX_LINES)).round().astype(int)]]

    def draw(canvas: Canvas) -> None:
        panels = canvas.subplots(
            1, 2 if variable_count == 2 else 1, squeeze=False, width_ratios=[3, 2] if variable_count == 2 else None
        )[0]
        style = {**plotting.get_series_style(0, marker=True), "markersize": 3, "markeredgewidth": 0, "linewidth": 0.6}
        panels[0].plot(range(variable_count), plotted_values, **style, alpha=0.6 if len(order) < 50 else 0.3)
        distributions.label_columns(panels[0], [variable.label for variable in variables], f"Value{unit_suffix}")
        if variable_count == 2:
            panels[1].axhline(0, **plotting.REFERENCE_LINE)
            distributions.draw_dots_and_boxes(panels[1], [values[0] - values[1]])
            distributions.label_columns(panels[1], ["first minus second"], f"Difference{unit_suffix}")

    legend = f"Each line is one {unit}" + (f"; {MAX_LINES} are shown." if len(order) > MAX_LINES else ".")
    if variable_count == 2:
        legend += f" At the right are the differences. {distributions.format_dot_legend([values[0]], unit)}"
    width = 5.6 if variable_count == 2 else distributions.compute_figure_width(variable_count)
    return Figure(f"{context.format_caption(subject)}. {legend}", draw, (width, 3.1))


def find_contrast(context: AnalysisContext[Options, Details], name: str) -> Contrast | None:
    if (pair := find_pair(name, context.analysis.outcomes)) is None:
        return None
    first, second = (context.plan.variables[variable] for variable in pair)
    if first.type == "binary":
        return Contrast("the proportion", "with", first.event, second.event)
    if name.startswith("mean_difference"):
        return Contrast("the mean", "for", first.label, second.label)
    return Contrast("the values", "for", first.label, second.label, "tended to be")
