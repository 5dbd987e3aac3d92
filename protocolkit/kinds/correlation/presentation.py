from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from protocolkit.kinds.correlation.spec import Details, Options
from protocolkit.presentation import estimate_blocks, plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Figure, cite_exhibits

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    return cite_exhibits(
        estimate_blocks.format_default_headline(context),
        *([_build_scatter_plot(context)] if context.result["n"] else []),
    )


def _build_scatter_plot(context: AnalysisContext[Options, Details]) -> Figure:
    data = context.plot_data
    names = context.analysis.outcomes
    levels = [context.plan.variables[name].labels for name in names]

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        order = np.lexsort((data["y"], data["x"]))
        jitter = np.random.default_rng(0).uniform(-0.18, 0.18, (2, len(order)))
        x, y = (
            data[key][order] + (shift if labels else 0) for key, labels, shift in zip("xy", levels, jitter, strict=True)
        )
        plotting.draw_scatter(axes, x, y)
        if "line" in data:
            band = data["line"].compute_interval(context.plan.confidence)
            axes.fill_between(data["grid"], *band, color=plotting.FILL_COLOUR, linewidth=0, zorder=0)
            axes.plot(data["grid"], data["line"].value, color=plotting.TEXT_COLOUR)
        for axis, name, labels in zip((axes.xaxis, axes.yaxis), names, levels, strict=True):
            axis.set_label_text(plotting.wrap_text(context.format_axis_label(name), 52))
            if labels:
                axis.set_ticks(range(len(labels)), [plotting.wrap_text(level, 12) for level in labels])

    caption = context.format_caption(f"{context.get_label(names[1])} against {context.get_label(names[0])}") + "."
    if "line" in data:
        caption += f" The line is the least-squares fit, and the band its {context.confidence} confidence interval."
    if any(levels):
        caption += " Points are spread a little around their level so that ties can be seen."
    return Figure(caption, draw)
