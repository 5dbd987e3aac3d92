"""A Figure block as files."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from protocolkit.presentation.blocks import Figure
from protocolkit.presentation.plotting import STYLE

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_POINTS_PER_INCH = 72
# matplotlib's settings and font cache are global, and leaving a style context resets them for every thread.
_MATPLOTLIB_LOCK = threading.Lock()
# Without dates, so that the same figure gives the same bytes.
_SAVEFIG_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None, "Format": None, "Type": None}, "dpi": 300},
    "pdf": {"metadata": {"CreationDate": None}, "dpi": 600},
    "png": {"dpi": 300},
    "tiff": {"dpi": 600, "pil_kwargs": {"compression": "tiff_lzw"}},
}


def build_figure_exporter(
    figure: Figure, stamp: str = "", sanitize: Callable[[str], str] = str
) -> Callable[[str], bytes]:
    """Return a function from a file format to the bytes of `figure`. It draws once; `sanitize` edits each label."""
    import matplotlib.style

    get_canvas = cache(lambda: _draw_canvas(figure, stamp, sanitize))

    @cache
    def export_figure(file_format: str) -> bytes:
        stream = io.BytesIO()
        with _MATPLOTLIB_LOCK, matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's own fonts draw the text of an SVG
            get_canvas().savefig(stream, format=file_format, **_SAVEFIG_OPTIONS[file_format])
        return stream.getvalue()

    return export_figure


def _draw_canvas(figure: Figure, stamp: str, sanitize: Callable[[str], str]) -> Canvas:
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure as Canvas
    from matplotlib.text import Text

    canvas = Canvas(figsize=figure.size, layout="constrained", dpi=_POINTS_PER_INCH)
    FigureCanvasSVG(canvas)  # text is measured as the SVG will have it
    figure.draw(canvas)
    for label in canvas.findobj(Text):
        label.set_text(sanitize(label.get_text()))
    if stamp:
        canvas.suptitle(stamp, x=0.99, ha="right", color="#a8430a", fontsize=7, fontweight="bold")
    if canvas.axes and (engine := canvas.get_layout_engine()):
        engine.execute(canvas)  # savefig would draw everything one more time to do this
    canvas.set_layout_engine(None)
    return canvas
