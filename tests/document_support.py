"""The text of documents, without the cost of drawing them."""

import re
from datetime import UTC, datetime
from functools import partial

from protocolkit.kinds import KINDS
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Heading, Table
from protocolkit.rendering import output_files
from protocolkit.rendering.article import iter_block_texts

TODAY = datetime.now(UTC)
# What depends on the day or on the installation.
VOLATILE = {
    re.compile(r"\b(protocolkit|numpy|scipy|pandas|python)\s\d+\.\d+[\w.]*\w"): r"\1 VERSION",
    re.compile(rf"\b{TODAY:%Y-%m-%d}\b|\b{TODAY.day}\s{TODAY:%B}\s{TODAY.year}\b"): "TODAY",
    re.compile(r"\b[0-9a-f]{64}\b"): "SHA256",
}


def format_article(article):
    lines = [article.banner] if article.banner else []
    for block_id, block in article.blocks.items():
        label = article.labels.get(block_id)
        if isinstance(block, Table):
            rows = [[text for text, _ in block.spanners], block.header, *(row.cells for row in block.body)]
            parts = [block.caption, *(" | ".join(cells) for cells in rows), block.note]
        else:
            parts = (
                [f"{'#' * block.level} {block.text}"] if isinstance(block, Heading) else list(iter_block_texts(block))
            )
        lines += ["", *([f"[{label}]"] if label else []), *(article.plain(part) for part in parts if part)]
    text = "\n".join(line.rstrip() for line in lines).strip() + "\n"
    for pattern, replacement in VOLATILE.items():
        text = pattern.sub(replacement, text)
    return text


def capture_articles(monkeypatch):
    """Return a list that receives each Article in place of its being written."""
    articles = []
    monkeypatch.setattr(
        output_files, "render_article_files", lambda article, *_: articles.append(article) or {"page.html": b""}
    )
    return articles


def build_result_blocks(outcome, name):
    """Return what the presenter of its kind prints for the analysis `name` of `outcome`, without its hypotheses."""
    analysis = outcome.plan.analyses[name]
    presenter = KINDS[analysis.kind].load_presenter()
    result, load_plot_data = outcome.values["analyses"][name], partial(outcome.compute_plot_data, name)
    return presenter.build_results(
        AnalysisContext(outcome.plan, analysis, result, presenter.estimate_hooks, load_plot_data)
    )
