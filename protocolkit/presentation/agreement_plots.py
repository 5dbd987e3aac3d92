"""The figures that the kinds about agreement share."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from protocolkit.presentation import plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import FULL_WIDTH, Figure
from protocolkit.presentation.grammar import format_title
from protocolkit.stats.numerics import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_MAX_PANELS = 3


def format_axis_title(label: str, unit: str | None) -> str:
    return plotting.wrap_text(format_title(label, unit), 36)


def get_reading_unit(context: AnalysisContext) -> str | None:
    return context.plan.variables[context.analysis.variables[0]].unit


def draw_identity_scatter(axes: Axes, x: Array, y: Array, x_title: str, y_title: str) -> None:
    """Draw a scatter plot of `y` against `x` on equal axes, with the line of identity."""
    plotting.draw_scatter(axes, x, y)
    left, right = axes.get_xlim()
    bottom, top = axes.get_ylim()
    limits = min(left, bottom), max(right, top)
    axes.plot(limits, limits, **plotting.REFERENCE_LINE)
    axes.set(xlim=limits, ylim=limits, xlabel=x_title, ylabel=y_title, aspect="equal")
    axes.locator_params(nbins=5)


def draw_sd_against_mean(axes: Axes, readings: Array, unit: str | None) -> None:
    plotting.draw_scatter(axes, readings.mean(axis=0), readings.std(axis=0, ddof=1))
    axes.set(
        xlabel=format_axis_title("mean of the readings", unit), ylabel=format_axis_title("SD of the readings", unit)
    )
    axes.set_ylim(bottom=0)


def build_readings_figure(context: AnalysisContext, labels: Sequence[str]) -> Figure:
    """Plot each pair of readings against each other or, with more than three `labels`, each against their mean."""
    unit = get_reading_unit(context)
    pairs = list(combinations(range(len(labels)), 2))
    is_pairwise = len(pairs) <= _MAX_PANELS

    def draw(canvas: Canvas) -> None:
        readings = context.plot_data["readings"]
        if not is_pairwise:
            means = np.broadcast_to(readings.mean(axis=0), readings.shape).ravel()
            titles = format_axis_title("mean of the readings", unit), format_axis_title("single reading", unit)
            draw_identity_scatter(canvas.subplots(), means, readings.ravel(), *titles)
            return
        for axes, (y, x) in zip(canvas.subplots(1, len(pairs), squeeze=False)[0], pairs, strict=True):
            draw_identity_scatter(
                axes, readings[x], readings[y], format_axis_title(labels[x], unit), format_axis_title(labels[y], unit)
            )

    subject = "readings against each other" if is_pairwise else "each reading against the mean of its case"
    caption = (
        f"{context.format_caption(f'{context.analysis.label}: {subject}')}. The dashed line is the line of identity."
    )
    return Figure(caption, draw, (FULL_WIDTH, 2.4) if len(pairs) == _MAX_PANELS else (3.1, 3.0))
