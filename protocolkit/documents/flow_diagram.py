"""Layout and drawing of a flow diagram: a trunk of steps with exclusions at its side, which may fork into columns."""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from protocolkit.presentation.blocks import FULL_WIDTH, Figure
from protocolkit.presentation.plotting import ACCENT_COLOUR, GREY, TEXT_COLOUR

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

# Lengths are in inches.
LINE_HEIGHT = 0.142
PADDING = 0.06
ARROW_LENGTH = 0.2
MAX_HEIGHT = 8.0
CHARACTERS_PER_INCH = 17
FONT_SIZE = 8  # points
MAX_BOX_WIDTH = 2.9
MIN_BOX_WIDTH = 1.5


@dataclass(frozen=True)
class Box:
    title: str
    lines: Sequence[str] = ()
    is_exclusion: bool = False  # counts those who leave the flow at this step


@dataclass(frozen=True)
class _PositionedBox:
    centre: float
    top: float
    width: float
    lines: list[tuple[str, bool]]  # and whether each is bold
    is_exclusion: bool

    @property
    def bottom(self) -> float:
        return self.top + LINE_HEIGHT * len(self.lines) + 2 * PADDING


def _position_box(box: Box, centre: float, top: float, width: float) -> _PositionedBox:
    wrap_width = max(int((width - 2 * PADDING) * CHARACTERS_PER_INCH), 8)
    title = [(line, True) for line in textwrap.wrap(box.title, int(wrap_width * 0.93))]
    lines = [
        (part, False)
        for line in box.lines
        for part in textwrap.wrap(line, wrap_width, subsequent_indent="  " if box.is_exclusion else "")
    ]
    return _PositionedBox(centre, top, width, title + lines, box.is_exclusion)


def _compute_box_width(boxes: Iterable[Box], max_width: float) -> float:
    character_count = max((len(line) for box in boxes for line in (box.title, *box.lines)), default=0)
    return min(max(1.1 * character_count / CHARACTERS_PER_INCH + 3 * PADDING, MIN_BOX_WIDTH), max_width)


def build_flow_diagram(caption: str, trunk: Sequence[Box], columns: Sequence[Sequence[Box]] = ()) -> Figure:
    """Lay out `trunk` above `columns`, which must all have the same number of boxes."""
    boxes: list[_PositionedBox] = []
    paths: list[list[tuple[float, float]]] = []  # each ends in an arrowhead
    middle = FULL_WIDTH / 2 if columns or not any(box.is_exclusion for box in trunk) else 2.2
    y = previous_bottom = 0.02
    width, side_width = (
        _compute_box_width([box for box in trunk if box.is_exclusion is side], MAX_BOX_WIDTH) for side in (False, True)
    )
    for box in trunk:
        if box.is_exclusion:
            boxes.append(_position_box(box, middle + 0.37 + side_width / 2, y - ARROW_LENGTH / 2, side_width))
            arrow_y = (boxes[-1].top + boxes[-1].bottom) / 2
            paths.append([(middle, arrow_y), (middle + 0.37, arrow_y)])
            y = boxes[-1].bottom + ARROW_LENGTH / 2
        else:
            if boxes:
                paths.append([(middle, previous_bottom), (middle, y)])
            boxes.append(_position_box(box, middle, y, width))
            previous_bottom = boxes[-1].bottom
            y = previous_bottom + ARROW_LENGTH
    pitch = min(FULL_WIDTH / max(len(columns), 1), _compute_box_width(itertools.chain(*columns), MAX_BOX_WIDTH) + 0.2)
    centres = [middle + pitch * (index - (len(columns) - 1) / 2) for index in range(len(columns))]
    starts = [
        [(middle, previous_bottom), (middle, y - ARROW_LENGTH / 2), (centre, y - ARROW_LENGTH / 2)]
        for centre in centres
    ]
    y += ARROW_LENGTH / 2
    for row in zip(*columns, strict=True):
        row_boxes = [_position_box(box, centre, y, pitch - 0.2) for box, centre in zip(row, centres, strict=True)]
        paths += [[*start, (centre, y)] for start, centre in zip(starts, centres, strict=True)]
        starts = [[(box.centre, box.bottom)] for box in row_boxes]
        boxes += row_boxes
        y = max(box.bottom for box in row_boxes) + ARROW_LENGTH
    height = max(box.bottom for box in boxes) + 0.04
    return Figure(
        caption, lambda canvas: _draw_diagram(canvas, boxes, paths, height), (FULL_WIDTH, min(height, MAX_HEIGHT))
    )


def _draw_diagram(
    canvas: Canvas, boxes: list[_PositionedBox], paths: list[list[tuple[float, float]]], height: float
) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Polygon, Rectangle
    from matplotlib.transforms import Affine2D

    canvas.set_layout_engine(None)
    inches = Affine2D().scale(1 / FULL_WIDTH, -1 / height).translate(0, 1) + canvas.transFigure
    for path in paths:
        (previous_x, _), (x, y) = path[-2:]
        head = (
            [(x - 0.03, y - 0.07), (x + 0.03, y - 0.07)]
            if previous_x == x
            else [(x - 0.07, y - 0.03), (x - 0.07, y + 0.03)]
        )
        canvas.add_artist(
            Line2D([p[0] for p in path], [p[1] for p in path], color=TEXT_COLOUR, linewidth=0.6, transform=inches)
        )
        canvas.add_artist(Polygon([(x, y), *head], color=TEXT_COLOUR, linewidth=0, transform=inches))
    font_size = FONT_SIZE * min(1, MAX_HEIGHT / height)
    for box in boxes:
        left = box.centre - box.width / 2
        face, edge = ("white", GREY) if box.is_exclusion else ("#f0f4f8", ACCENT_COLOUR)
        frame = Rectangle(
            (left, box.top), box.width, box.bottom - box.top, facecolor=face, edgecolor=edge, linewidth=0.7
        )
        frame.set_transform(inches)
        canvas.add_artist(frame)
        x, align = (left + PADDING + 0.02, "left") if box.is_exclusion else (box.centre, "center")
        for index, (line, is_bold) in enumerate(box.lines):
            y = box.top + PADDING + LINE_HEIGHT * (index + 0.76)
            weight = "bold" if is_bold else "normal"
            canvas.text(x, y, line, ha=align, fontsize=font_size, fontweight=weight, transform=inches)
