from __future__ import annotations

from protocolkit.kinds.icc.spec import Details, Options
from protocolkit.presentation import estimate_blocks
from protocolkit.presentation.agreement_plots import build_readings_figure
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, cite_exhibits

_FORMS = {
    "absolute": "two-way, absolute agreement",
    "consistency": "two-way, consistency",
    "one-way": "one-way random effects",
}


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    table = estimate_blocks.build_estimates_table(
        context, note=f"ICC, intraclass correlation ({_FORMS[context.analysis.method]})."
    )
    figures = [build_readings_figure(context, context.analysis.wording["labels"])] if context.result["n"] else []
    return cite_exhibits(estimate_blocks.format_default_headline(context), table, *figures)
