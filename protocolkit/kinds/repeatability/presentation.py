from __future__ import annotations

from protocolkit.kinds.repeatability.spec import Details, Options
from protocolkit.presentation import estimate_blocks
from protocolkit.presentation.agreement_plots import draw_sd_against_mean, get_reading_unit
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Figure, cite_exhibits


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    if context.analysis.options["log"]:
        interpretation = "The larger of two repeats over the smaller is expected to be under the repeatability ratio"
    else:
        interpretation = "Two repeats are expected to differ by less than the repeatability coefficient"
    table = estimate_blocks.build_estimates_table(
        context, note=f"SD, standard deviation. {interpretation} in 95% of pairs."
    )
    repeat_count = len(context.analysis.outcomes)
    subject = f"{context.analysis.label}: the spread of each case's {repeat_count} repeats against their mean"
    figure = Figure(
        f"{context.format_caption(subject)}. SD, standard deviation.",
        lambda canvas: draw_sd_against_mean(
            canvas.subplots(), context.plot_data["readings"], get_reading_unit(context)
        ),
        (4.4, 2.9),
    )
    return cite_exhibits(
        estimate_blocks.format_default_headline(context), table, *([figure] if context.result["n"] else [])
    )
