from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from protocolkit.diagnostics import format_list
from protocolkit.kinds.reference_interval.spec import Details, Options, format_percentile_name
from protocolkit.presentation import estimate_blocks, plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import MAX_FIGURE_HEIGHT, Block, Figure, cite_exhibits
from protocolkit.presentation.grammar import capitalize_first, format_count, pluralize_noun

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MAX_ESTIMATES_PER_SENTENCE = 4
_MAX_PANELS = 8
_MAX_BINS = 60


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    return estimate_blocks.describe_estimates(context, context.main_estimate_names[:_MAX_ESTIMATES_PER_SENTENCE])


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    sizes = context.details["sizes"]
    note = "; ".join(f"{group}, {format_count(size, context.unit)}" for group, size in sizes.items() if group)
    figures = [_build_histograms(context)] if context.result["n"] and len(sizes) <= _MAX_PANELS else []
    return cite_exhibits(format_headline(context), estimate_blocks.build_estimates_table(context, note=note), *figures)


def _build_histograms(context: AnalysisContext[Options, Details]) -> Figure:
    variable = context.analysis.outcomes[0]
    groups = context.plot_data

    def draw(canvas: Canvas) -> None:
        all_values = np.concatenate(list(groups.values()))
        edges = np.histogram_bin_edges(all_values, min(_MAX_BINS, int(2 * np.sqrt(len(all_values) / len(groups))) + 1))
        if np.all(all_values % 1 == 0):  # with integer data, each bin must span the same number of integers
            width = np.ceil(edges[1] - edges[0])
            edges = np.arange(all_values.min() - 0.5, all_values.max() + width, width)
        panels = canvas.subplots(len(groups), sharex=True, squeeze=False)[:, 0]
        for axes, (group, values) in zip(panels, groups.items(), strict=True):
            axes.stairs(np.histogram(values, edges)[0], edges, fill=True, color=plotting.ACCENT_COLOUR, alpha=0.45)
            for percent in context.analysis.options["percentiles"]:
                name = format_percentile_name(percent, group or None)
                value, lower, upper = context.get_value_and_limits(name)
                if lower is not None and upper is not None:
                    band = (edges[0] if lower == -np.inf else lower, edges[-1] if upper == np.inf else upper)
                    axes.axvspan(*band, color=plotting.GREY, alpha=0.2, linewidth=0)
                if value is not None:
                    axes.axvline(value, color=plotting.TEXT_COLOUR, linestyle="--", linewidth=0.9)
                    axes.annotate(
                        context.format_point(name),
                        (value, 1),
                        (0, 2),
                        axes.get_xaxis_transform(),
                        "offset points",
                        ha="center",
                        fontsize=8,
                    )
            axes.set_ylabel(capitalize_first(pluralize_noun(context.unit)))
            axes.set_title(capitalize_first(group), pad=14)
        panels[-1].set_xlabel(context.format_axis_label(variable))

    subject = f"Distribution of {context.get_label(variable)}" + (
        f", by {context.get_label(context.analysis.by)}" if context.analysis.by else ""
    )
    level = format_list(dict.fromkeys(map(context.get_level, context.main_estimate_names)), "or")
    legend = f"Dashed lines are the reference limits, and grey bands their {level} confidence intervals."
    return Figure(
        f"{context.format_caption(subject)}. {legend}", draw, (5.0, min(1.4 + 1.5 * len(groups), MAX_FIGURE_HEIGHT))
    )
