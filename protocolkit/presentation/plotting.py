"""The figure style and shared plots. Series differ in line and marker, not in colour alone."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from protocolkit.presentation.blocks import MAX_FIGURE_HEIGHT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TEXT_COLOUR = "#1a1a1a"
ACCENT_COLOUR = "#17497a"
GREY = "#767676"
FILL_COLOUR = "#dfe6ee"
COLOURS = (ACCENT_COLOUR, "#d55e00", "#009e73", TEXT_COLOUR, "#cc79a7", "#56b4e9")  # after Okabe and Ito
LINE_STYLES = ("-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5)), (0, (8, 2)))
MARKERS = "osD^vP"
REFERENCE_LINE: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": (0, (3, 2)), "zorder": 1}
STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 8.5,
    "text.parse_math": False,  # a $ in a label is literal text
    "text.color": TEXT_COLOUR,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # or each drawing measures all the ticks again, to place the title
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 2.6,
    "pdf.fonttype": 42,  # TrueType, as journals reject Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "protocolkit",
}
MAX_VECTOR_POINTS = 400
MAX_UNBINNED_POINTS = 5000
DENSITY_BIN_COUNT = 160
_TITLE_WRAP_WIDTH = 78


def get_series_style(index: int, marker: bool = False) -> dict[str, Any]:
    """Return the keywords of `Axes.plot` for the series at `index`."""
    index %= len(COLOURS)
    return {"color": COLOURS[index], "linestyle": LINE_STYLES[index], **({"marker": MARKERS[index]} if marker else {})}


def wrap_text(text: str, width: int = 34) -> str:
    return "\n".join(textwrap.fill(line, width) for line in text.splitlines())


def draw_scatter(axes: Axes, x: ArrayLike, y: ArrayLike, index: int = 0, label: str | None = None) -> None:
    """Plot `y` against `x`: rasterized above `MAX_VECTOR_POINTS`, and binned by density above `MAX_UNBINNED_POINTS`."""
    points = np.column_stack([np.asarray(x, float), np.asarray(y, float)])
    points = points[np.isfinite(points).all(axis=1)]
    style = get_series_style(index, marker=True)
    if len(points) <= MAX_UNBINNED_POINTS:
        is_rasterized = len(points) > MAX_VECTOR_POINTS
        style.update(
            linestyle="",
            markersize=2.4 if is_rasterized else 3.8,
            markeredgewidth=0,
            alpha=0.45 if is_rasterized else 0.7,
        )
        axes.plot(*points.T, **style, label=label, rasterized=is_rasterized)
        return
    low = points.min(axis=0)
    span = np.ptp(points, axis=0)
    bins = np.rint((points - low) / np.where(span > 0, span, 1) * (DENSITY_BIN_COUNT - 1)).astype(int)
    counts = np.bincount(bins[:, 0] * DENSITY_BIN_COUNT + bins[:, 1])
    occupied_bins = np.flatnonzero(counts)
    centres = low + np.column_stack(np.divmod(occupied_bins, DENSITY_BIN_COUNT)) / (DENSITY_BIN_COUNT - 1) * span
    shade = np.interp(np.log1p(counts[occupied_bins]), [0, np.log1p(counts.max())], [0.2, 1])
    keywords: dict[str, Any] = {"color": style["color"], "marker": style["marker"], "alpha": shade}
    axes.scatter(centres[:, 0], centres[:, 1], s=5, linewidths=0, label=label, rasterized=True, **keywords)


def set_percent_axis(axes: Axes, which: Literal["x", "y"] = "x") -> None:
    """Label fractions as percentages. The sign belongs in the axis's title."""
    getattr(axes, f"{which}axis").set_major_formatter(
        lambda value, _: f"{round(100 * value, 8) + 0:g}".replace("-", "−")
    )


def set_log_axis(axes: Axes, which: Literal["x", "y"] = "x") -> None:
    """Make the axis `which` logarithmic, with plain tick labels. Call it after the data are drawn."""
    from matplotlib.ticker import LogLocator, MaxNLocator

    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    low, high = sorted(axis.get_view_interval())
    decades = math.log10(high / low)
    steps = (1, 2, 5) if decades < 2.6 else (1,)
    axis.set_major_locator(MaxNLocator(5) if decades < 0.8 else LogLocator(subs=steps, numticks=8))
    axis.set_major_formatter(lambda value, _: f"{value:g}")
    axis.set_minor_locator(MaxNLocator(1))
    axis.set_minor_formatter("")
    axes.tick_params(axis=which, which="minor", length=0)


@dataclass(frozen=True)
class ForestRow:
    """One row of a forest plot. A row with only a `label` is a subheading."""

    label: str
    value: float | None = None
    lower: float | None = None
    upper: float | None = None
    text: str = ""  # printed at the right
    weight: float | None = None  # sets the area of its square, relative to the other rows
    pooled: bool = False  # drawn as a diamond


def compute_forest_height(row_count: int) -> float:
    return min(0.75 + 0.23 * row_count, MAX_FIGURE_HEIGHT)


def compute_extra_title_height(label: str) -> float:
    """Return the height in inches that `label` needs beyond one line, as the axis title of a forest plot."""
    return 0.15 * wrap_text(label, _TITLE_WRAP_WIDTH).count("\n")


def draw_forest(
    axes: Axes,
    rows: Sequence[ForestRow],
    label: str,
    *,
    null: float | None = None,
    log: bool = False,
    percent: bool = False,
    limits: tuple[float, float] | None = None,
) -> None:
    """Draw `rows` from top to bottom. An interval that exceeds `limits` ends in an arrow."""
    values = [x for row in rows for x in (row.value, row.lower, row.upper)]
    drawable_values = [x for x in (*values, null) if x is not None and math.isfinite(x) and (x > 0 or not log)]
    if log:
        axes.set_xscale("log")
    if null is not None:
        axes.axvline(null, **REFERENCE_LINE)
    axes.update_datalim([(x, 0) for x in drawable_values or [1]])
    axes.autoscale_view()
    low, high = axes.set_xlim(limits or axes.get_xlim())
    max_weight = max((row.weight or 0 for row in rows), default=0)
    font_size = min(8.5, 480 / max(len(rows), 1))
    for y, row in enumerate(rows):
        _draw_forest_row(axes, y, row, low, high, 2.5 + 5.5 * math.sqrt(row.weight / max_weight) if row.weight else 5)
        font_weight = "bold" if row.pooled or (row.value is None and not row.text) else "normal"
        text_style: dict[str, Any] = {"xycoords": axes.get_yaxis_transform(), "textcoords": "offset points"}
        text_style.update(va="center", fontsize=font_size, fontweight=font_weight, annotation_clip=False)
        axes.annotate(wrap_text(row.label, 44), (0, y), (-6, 0), ha="right", linespacing=0.95, **text_style)
        axes.annotate(row.text.replace("\n", " "), (1, y), (8, 0), ha="left", **text_style)
    axes.set(ylim=(len(rows) - 0.4, -0.6), yticks=[], xlabel=wrap_text(label, _TITLE_WRAP_WIDTH))
    axes.spines["left"].set_visible(False)
    if log:
        set_log_axis(axes)
    if percent:
        set_percent_axis(axes)


def _draw_forest_row(axes: Axes, y: int, row: ForestRow, low: float, high: float, marker_size: float) -> None:
    if row.lower is not None and row.upper is not None:
        left = max(row.lower, low)
        right = min(row.upper, high)
        if row.pooled and row.value is not None:
            axes.fill([left, row.value, right, row.value], [y, y - 0.3, y, y + 0.3], color=TEXT_COLOUR, linewidth=0)
            return
        axes.plot([left, right], [y, y], color=ACCENT_COLOUR, solid_capstyle="butt")
        for end, unclipped_end, arrow in ((left, row.lower, "<"), (right, row.upper, ">")):
            if end != unclipped_end:
                axes.plot(end, y, arrow, color=ACCENT_COLOUR, markersize=3.5, clip_on=False)
    if row.value is not None and low <= row.value <= high:
        axes.plot(row.value, y, "s", color=ACCENT_COLOUR, markersize=marker_size, clip_on=False)
