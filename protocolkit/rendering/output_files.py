"""An Article as the files of an output directory, built in memory."""

from __future__ import annotations

import io
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from protocolkit.data.export import encode_csv
from protocolkit.diagnostics import Finding, StudyError
from protocolkit.files import read_bytes
from protocolkit.presentation.blocks import Figure, Table
from protocolkit.rendering.article import Article
from protocolkit.rendering.figure_files import build_figure_exporter
from protocolkit.rendering.html_writer import MAX_ASSET_BYTES, build_page_renderer
from protocolkit.rendering.layout import Layout
from protocolkit.rendering.pagination import Arrangement
from protocolkit.rendering.pdf_client import PdfWorker
from protocolkit.rendering.pdf_writer import PdfJob


def render_article_files(article: Article, formats: Collection[str], layout: Layout) -> dict[str, bytes]:
    """Return files by relative path: `article` in each of `formats`, then its separate figures and tables."""
    if layout.templates and not layout.templates.is_dir():
        message = "The `--templates` directory does not exist."
        remedy = "Give `--templates` the directory that holds your templates."
        raise StudyError(Finding(rule="file", file=str(layout.templates), message=message, remedy=remedy))
    logo = _read_logo(layout.logo) if layout.logo and not layout.blinded else None
    render_page = build_page_renderer(article, layout, logo)
    documents: dict[str, bytes | None] = {"pdf": None, "html": None}
    with ExitStack() as stack:
        job = None
        if "pdf" in formats:
            job = PdfJob(article, render_page, layout.pdf_worker or stack.enter_context(PdfWorker()))
        exporters = {
            block_id: _build_checked_exporter(article, block_id, block)
            for block_id, block in article.blocks.items()
            if isinstance(block, Figure)
        }
        if job or "html" in formats:
            svg_figures = {block_id: export_figure("svg") for block_id, export_figure in exporters.items()}
            if job:
                job.submit_figures(svg_figures)
            documents["html"] = render_page(svg_figures, Arrangement(list(article.blocks))).encode()
        if "docx" in formats:
            from protocolkit.rendering.docx_writer import build_docx

            documents["docx"] = build_docx(
                article, layout, {block_id: export_figure("png") for block_id, export_figure in exporters.items()}, logo
            )
        figure_files = {
            block_id: {file_format: export_figure(file_format) for file_format in layout.figures}
            for block_id, export_figure in exporters.items()
        }
        documents["pdf"] = job.wait_for_pdf() if job else None
    if documents["pdf"] and "html" not in formats:
        del documents["html"]
    files = {f"{article.name}.{extension}": content for extension, content in documents.items() if content}
    return files | _build_exhibit_files(article, figure_files)


def _build_checked_exporter(article: Article, block_id: str, figure: Figure) -> Callable[[str], bytes]:
    """Return the exporter of `figure`, which raises any failure as a StudyError that names the figure."""
    export_figure = build_figure_exporter(figure, article.stamp, article.sanitize_text)

    def export_or_raise(file_format: str) -> bytes:
        try:
            return export_figure(file_format)
        except Exception as error:
            message = (
                f"{article.labels[block_id]} could not be drawn ({type(error).__name__}: {error}), "
                f"so nothing was written. Its caption is: {article.plain(figure.caption)}"
            )
            remedy = (
                "This is a fault of protocolkit; please report it. `--format json` gives every number without figures."
            )
            raise StudyError(Finding(rule="figure", message=message, remedy=remedy)) from error

    return export_or_raise


def _build_exhibit_files(article: Article, figure_files: Mapping[str, Mapping[str, bytes]]) -> dict[str, bytes]:
    """Return the table, figure and legend files. `figure_files` holds bytes by block id and then by format."""
    files = {}
    prefix = "" if article.name == "report" else f"{article.name}-"
    legends = []
    for block_id, label in article.labels.items():
        block = article.blocks[block_id]
        stem = "-".join(label.lower().split())
        if isinstance(block, Table):
            files[f"{prefix}tables/{stem}.csv"] = encode_csv(_iter_table_rows(article, label, block))
        elif isinstance(block, Figure) and figure_files[block_id]:
            files.update(
                {
                    f"{prefix}figures/{stem}.{file_format}": content
                    for file_format, content in figure_files[block_id].items()
                }
            )
            legends.append(article.plain(f"{label}. {block.caption}\n"))
    if legends:
        files[f"{prefix}figures/legends.txt"] = "\n".join([*filter(None, [article.banner]), *legends]).encode()
    return files


def _iter_table_rows(article: Article, label: str, table: Table) -> Iterator[list[str]]:
    spanners = [cell for text, span in table.spanners for cell in (text, *[""] * (span - 1))]
    rows = [[article.banner], [f"{label}. {table.caption}"], spanners, table.header, *(row.cells for row in table.body)]
    for cells in filter(any, [*rows, [table.note]]):
        yield [" ".join(article.plain(cell).split()) for cell in cells]


def _read_logo(path: Path) -> bytes:
    """Return the image at `path` as PNG, which every document format can embed."""
    from PIL import Image

    stream = io.BytesIO()
    try:
        with Image.open(io.BytesIO(read_bytes(path, MAX_ASSET_BYTES)), formats=["PNG", "JPEG"]) as image:
            image.thumbnail((1600, 400))
            image.convert("RGBA").save(stream, "PNG")
    except (OSError, Image.DecompressionBombError):
        message = "The logo cannot be read as a picture."
        remedy = "Give a PNG or JPEG file of ordinary size."
        raise StudyError(Finding(rule="file", file=str(path), message=message, remedy=remedy)) from None
    return stream.getvalue()
