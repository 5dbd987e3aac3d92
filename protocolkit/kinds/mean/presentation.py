from __future__ import annotations

from protocolkit.kinds.mean.spec import Details, Options
from protocolkit.presentation import distributions, estimate_blocks
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, cite_exhibits
from protocolkit.presentation.grammar import join_sentences
from protocolkit.presentation.number_format import format_significant


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    name = context.analysis.outcomes[0]
    summary = context.details["summary"]
    if not summary["n"]:
        return cite_exhibits(estimate_blocks.format_default_headline(context))
    q1, q3 = (context.get_formatter("median").format_number(summary[key]) for key in ("q1", "q3"))
    spread = f"the standard deviation was {format_significant(summary['sd'])}, and the quartiles were {q1} and {q3}"
    text = join_sentences(
        estimate_blocks.describe_estimates(context, ["mean", "median"]), spread if summary["n"] > 1 else None
    )
    columns = {"": context.plot_data["values"]}
    caption = context.format_caption(f"distribution of {context.get_label(name)}")
    return cite_exhibits(
        text, distributions.build_dot_figure(caption, columns, context.format_axis_label(name), context.unit)
    )
