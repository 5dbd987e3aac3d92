"""The ROC curves of a reader study."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from protocolkit.kinds.reader_study.spec import Details, Options
from protocolkit.presentation import plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import FULL_WIDTH, MAX_FIGURE_HEIGHT, Figure
from protocolkit.presentation.diagnostic_plots import draw_roc_axes
from protocolkit.presentation.grammar import capitalize_first
from protocolkit.stats.numerics import ArrayPair

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_MAX_COLUMNS = 3


def compute_mean_curve(curves: Sequence[ArrayPair]) -> ArrayPair:
    """Average `curves` along lines perpendicular to the diagonal, so that the area is the mean of their areas."""
    positions = np.linspace(0, 2, 401)
    sensitivity = np.mean([np.interp(positions, x + y, y) for x, y in curves], axis=0)
    return positions - sensitivity, sensitivity


def _style_axes(axes: Axes, title: str) -> None:
    draw_roc_axes(axes)
    axes.set_title(plotting.wrap_text(capitalize_first(title), 26))


def build_roc_figure(context: AnalysisContext[Options, Details]) -> Figure:
    options = context.analysis.options
    modalities = options["modalities"]
    reader_count = len(options["readers"])
    algorithm = options["standalone"]
    has_summary = len(modalities) > 1
    panel_count = len(modalities) + has_summary
    column_count = 2 if panel_count == 4 else min(panel_count, _MAX_COLUMNS)
    row_count = -(-panel_count // column_count)

    def draw(canvas: Canvas) -> None:
        grid = canvas.subplots(row_count, column_count, squeeze=False).ravel()
        summary = grid[panel_count - 1]
        curves = [context.plot_data[column] for column in context.analysis.outcomes]
        for index, modality in enumerate(modalities):
            reader_curves = curves[index * reader_count : (index + 1) * reader_count]
            style = plotting.get_series_style(index)
            for curve in reader_curves:
                grid[index].plot(*curve, color=plotting.GREY, linewidth=0.5)
            for axes in {grid[index], summary}:
                axes.plot(
                    *compute_mean_curve(reader_curves),
                    **style,
                    linewidth=1.6,
                    label=plotting.wrap_text(capitalize_first(modality or "readers"), 18),
                )
            _style_axes(grid[index], modality if has_summary or not algorithm else "")
        if algorithm:
            label = plotting.wrap_text(capitalize_first(context.get_label(algorithm)), 18)
            summary.plot(*curves[-1], **plotting.get_series_style(len(modalities)), label=label)
        if has_summary:
            _style_axes(summary, "means and standalone" if algorithm else "means")
        if has_summary or algorithm:
            summary.legend(loc="lower right", fontsize=7, frameon=True, edgecolor="none", framealpha=0.9)
        for unused in grid[panel_count:]:
            unused.remove()

    caption = context.format_caption("Empirical ROC curves of each reader (thin lines) and their mean (thick lines)")
    size = (
        (3.2, 3.2)
        if panel_count == 1
        else (FULL_WIDTH * column_count / _MAX_COLUMNS, min(2.45 * row_count, MAX_FIGURE_HEIGHT))
    )
    return Figure(f"{caption}. The area under a mean curve is the readers' mean AUC.", draw, size)
