"""The WeasyPrint process, which serves pickled requests until its input ends. pdf_client.py starts it.

It imports nothing of protocolkit, so that it starts quickly. Nothing is fetched: a page may use only what it holds.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import io
import pickle
import signal
import sys
import warnings
from typing import Any

MISSING_PANGO = "missing Pango"
BLOCKED_URL = "blocked URL"
_WARM_UP_HTML = '<p style="font-family: serif">a <b>b</b><table style="font-family: sans-serif"><tr><th>c<td>d</table>'
_figures: dict[str, bytes] = {}  # each figure as SVG, by the URL in its placeholder
_blocked_urls: list[str] = []  # WeasyPrint silently skips a blocked URL inside an SVG


@functools.lru_cache(maxsize=1)
def _lay_out_document(html: str) -> Any:
    import weasyprint

    class Fetcher(weasyprint.URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in _figures:
                return weasyprint.urls.URLFetcherResponse(url, _figures[url], {"Content-Type": "image/svg+xml"})
            try:
                return super().fetch(url, headers)
            except Exception:
                _blocked_urls.append(url)
                raise

    fetcher = Fetcher(allowed_protocols={"data"}, fail_on_errors=True)
    return weasyprint.HTML(string=html, url_fetcher=fetcher).render()


def handle_request(html: str, figures: dict[str, bytes] | None) -> dict[str, Any]:
    """Return the vertical span of each element with an id on each page, and the PDF if `figures` is not None."""
    try:
        import weasyprint  # the package itself: a failed import leaves its submodules importable
    except OSError as error:
        return {MISSING_PANGO: str(error)}
    _figures.update(figures or {})
    with contextlib.suppress(weasyprint.urls.FatalURLFetchingError):
        document = _lay_out_document(html)
        pages = [{key: (box[1], box[3]) for key, box in page.anchors.items()} for page in document.pages]
        pdf = None if figures is None else document.write_pdf()
    response = {BLOCKED_URL: _blocked_urls[-1][:200]} if _blocked_urls else {"pages": pages, "pdf": pdf}
    if figures is not None or _blocked_urls:
        _lay_out_document.cache_clear()  # a layout keeps its figures, and the next document may have the same HTML
        _figures.clear()
        _blocked_urls.clear()
    return response


def _serve_requests() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and ends this process
    warnings.simplefilter("ignore")  # notes on optional libraries
    # Automatic collection takes 7% of this process's time, and a report is within 9% of its target in
    # docs/performance.md. One collection after each document frees its layout.
    gc.disable()
    responses = sys.stdout.buffer
    sys.stdout = io.StringIO()  # WeasyPrint prints its own advice on Pango
    handle_request(_WARM_UP_HTML, {})  # loads the library and the fonts while the parent is still computing
    with contextlib.suppress(EOFError, OSError):
        while True:
            responses.write(pickle.dumps(handle_request(*pickle.load(sys.stdin.buffer))))
            responses.flush()
            if not _lay_out_document.cache_info().currsize:
                gc.collect()


if __name__ == "__main__":
    _serve_requests()
