"""One proportion needs a sentence, and no table."""

from __future__ import annotations

from protocolkit.kinds.proportion.spec import Details, Options
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Paragraph
from protocolkit.presentation.estimate_blocks import format_default_headline


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    return [Paragraph(format_default_headline(context))]
