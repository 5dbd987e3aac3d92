"""HTML to PDF. A second process lays out the pages while this one draws the figures."""

from __future__ import annotations

import logging
import platform
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.presentation.blocks import Figure
from protocolkit.rendering import pdf_worker
from protocolkit.rendering.article import Article
from protocolkit.rendering.pagination import Arrangement, PageSpans, find_best_arrangement, select_blocks_to_measure
from protocolkit.rendering.pdf_client import PdfWorker

if TYPE_CHECKING:
    from protocolkit.rendering.html_writer import PageRenderer

# WeasyPrint fetches a picture inside an SVG only when it prints, so the layout need not wait for the figures.
_PLACEHOLDER_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="{0}in" height="{1}in" viewBox="0 0 {0} {1}">'
    '<image width="{0}" height="{1}" href="{2}"/></svg>'
)
_FIGURE_URL_SCHEME = "figure:"
_CONDA_ADVICE = (
    "install protocolkit in a conda environment after `conda install -c conda-forge weasyprint`, which brings Pango"
)
_PANGO_COMMANDS = {
    "Darwin": "`brew install pango`",
    "Linux": "`sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` (Debian, Ubuntu) "
    "or `sudo dnf install pango` (Fedora)",
}


class _MissingPangoError(Exception):
    pass


class PdfJob:
    """One document, laid out in the background with a placeholder for each figure.

    Call `submit_figures`, then `wait_for_pdf`.
    """

    def __init__(self, article: Article, render_page: PageRenderer, worker: PdfWorker) -> None:
        self._blocks = article.blocks
        self._worker = worker
        placeholders = {
            block_id: _PLACEHOLDER_SVG.format(*block.size, _FIGURE_URL_SCHEME + block_id).encode()
            for block_id, block in self._blocks.items()
            if isinstance(block, Figure)
        }
        self._render_page = partial(render_page, placeholders)
        self._executor = ThreadPoolExecutor(max_workers=1)  # it only waits for the worker, one request at a time
        initial_html = self._render_page(Arrangement(select_blocks_to_measure(self._blocks)))
        self._html = self._executor.submit(self._arrange_pages, initial_html)

    def submit_figures(self, figures: Mapping[str, bytes]) -> None:
        """Request the PDF. `figures` holds each figure as SVG, by the id of its block."""
        figures_by_url = {_FIGURE_URL_SCHEME + block_id: svg for block_id, svg in figures.items()}
        self._response = self._executor.submit(lambda: self._send_request(self._html.result(), figures_by_url))
        self._executor.shutdown(wait=False)

    def wait_for_pdf(self) -> bytes | None:
        """Return the PDF. If Pango cannot be loaded, log a warning and return None."""
        try:
            return bytes(self._response.result()["pdf"])
        except _MissingPangoError as error:
            command = _PANGO_COMMANDS.get(platform.system())
            advice = f"To get it, {f'run {command}; or ' if command else ''}{_CONDA_ADVICE}."
            message = (
                "No PDF was written, because Pango could not be loaded (%s). %s The HTML file holds the same document."
            )
            logging.getLogger("protocolkit").warning(message, error, advice)
            return None

    def _arrange_pages(self, initial_html: str) -> str:
        """Return the HTML of the best arrangement. `initial_html` has the blocks to measure, in reading order."""
        best = find_best_arrangement(
            self._blocks,
            self._measure_pages(initial_html),
            lambda arrangement: self._measure_pages(self._render_page(arrangement)),
        )
        html = self._render_page(best)
        self._send_request(html)  # the worker caches this layout while the figures are still being drawn
        return html

    def _measure_pages(self, html: str) -> PageSpans:
        pages = self._send_request(html)["pages"]
        return [{block_id: span for block_id, span in page.items() if block_id in self._blocks} for page in pages]

    def _send_request(self, html: str, figures: Mapping[str, bytes] | None = None) -> dict[str, Any]:
        response = self._worker.send_request(html, figures)
        if pdf_worker.MISSING_PANGO in response:
            raise _MissingPangoError(response[pdf_worker.MISSING_PANGO])
        if pdf_worker.BLOCKED_URL in response:
            url = response[pdf_worker.BLOCKED_URL]
            message = f"The stylesheet or a template refers to something outside itself: {url}."
            raise StudyError(Finding(rule="template", message=message, remedy="Embed it as a `data:` address."))
        return response
