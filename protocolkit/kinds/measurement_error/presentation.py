from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from protocolkit.kinds.measurement_error.spec import Details, Options
from protocolkit.presentation import estimate_blocks, plotting
from protocolkit.presentation.agreement_plots import draw_identity_scatter
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import FULL_WIDTH, Block, Figure, cite_exhibits
from protocolkit.presentation.number_format import format_planned_percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    table = estimate_blocks.build_estimates_table(
        context, note="An error is the measured minus the true value; bias is their mean."
    )
    return cite_exhibits(
        estimate_blocks.format_default_headline(context),
        table,
        *([_build_figure(context)] if context.result["n"] else []),
    )


def _build_figure(context: AnalysisContext[Options, Details]) -> Figure:
    methods = context.analysis.outcomes
    truth = context.analysis.options["truth"]
    tolerance = context.analysis.options["tolerance"]

    def draw(canvas: Canvas) -> None:
        for axes, name in zip(canvas.subplots(1, len(methods), squeeze=False)[0], methods, strict=True):
            titles = (plotting.wrap_text(context.format_axis_label(variable)) for variable in (truth, name))
            draw_identity_scatter(axes, context.plot_data[truth], context.plot_data[name], *titles)
            if tolerance:
                x = np.array(axes.get_xlim())
                axes.fill_between(
                    x, x * (1 - tolerance), x * (1 + tolerance), color=plotting.FILL_COLOUR, lw=0, zorder=0
                )

    caption = f"{context.format_caption('Measured against true values')}. The dashed line is the line of identity"
    band = f", and the band lies within {format_planned_percent(tolerance)} of the true value" if tolerance else ""
    return Figure(f"{caption}{band}.", draw, (3.4 if len(methods) == 1 else FULL_WIDTH, 3.2))
