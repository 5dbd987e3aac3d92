"""Where tables and figures go, so that no page is left half empty.

CSS cannot float a figure to the next page. So the pages are laid out once in reading order, and the measured heights
give a better order: what does not fit is made a little smaller, or moves to the top of the next page.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, islice, pairwise
from operator import itemgetter

from protocolkit.presentation.blocks import Block, Figure, Heading, Paragraph, Row, Table

PageSpans = Sequence[Mapping[str, tuple[float, float]]]  # the top and bottom of each block on each page, in CSS pixels
PIXELS_PER_INCH = 96
# Empty fractions of a page: the target, and the thresholds for a second and a third layout.
TARGET_GAP = 0.12
SECOND_LAYOUT_GAP = 0.18
THIRD_LAYOUT_GAP = 0.24
MIN_FIGURE_SCALE = 0.75
MAX_UNBROKEN_LINES = 16
MAX_UNBROKEN_TEXT_LINES = 6
MAX_UNBROKEN_GROUP_ROWS = 5
BLOCK_MARGIN = 14  # pixels between blocks
HEIGHT_TOLERANCE = 22  # pixels allowed for the error of the simulation
TWO_LINE_HEIGHT = 40  # pixels needed under a heading


@dataclass(frozen=True)
class Arrangement:
    order: Sequence[str]  # the ids of the blocks
    scales: Mapping[str, float] = field(default_factory=dict)


def is_kept_whole(block: Block) -> bool:
    """Return whether `block` must stay on one page. Tables of numbers may be longer than tables of text."""
    if not isinstance(block, Table):
        return isinstance(block, Figure)
    lines = sum(1 + max(cell.count("\n") + len(cell) // 70 for cell in row.cells) for row in block.body)
    return lines <= (MAX_UNBROKEN_TEXT_LINES if block.text_columns > 1 else MAX_UNBROKEN_LINES)


def find_keep_with_next_rows(rows: Sequence[Row]) -> set[int]:
    """Return the indices of `rows` that may not end a page: near the table's ends, and within a short group."""
    starts = [index for index, row in enumerate(rows) if not row.indent]
    indices = {0, 1, len(rows) - 2}
    for start, end in pairwise([*starts, len(rows)]):
        indices.update(range(start, end - 1) if end - start <= MAX_UNBROKEN_GROUP_ROWS else (start, end - 2))
    return indices - {len(rows) - 1}


def select_blocks_to_measure(blocks: Mapping[str, Block]) -> list[str]:
    """Return the ids of the `blocks` to lay out first.

    Trailing sections in which nothing can move are omitted if they hold a long table. Otherwise all are returned,
    so that the first layout can also be the last.
    """
    order = list(blocks)
    for index, block in reversed(list(enumerate(blocks.values()))):
        if is_kept_whole(block) or index < len(blocks) / 2:  # a full page must remain, to show the height of one
            break
        if isinstance(block, Heading) and block.level == 1:
            del order[index:]
    rest = list(blocks.values())[len(order) :]
    is_long = any(isinstance(block, Table) and len(block.rows) > MAX_UNBROKEN_LINES for block in rest)
    return order if is_long else list(blocks)


def _is_lead_in(block: Block) -> bool:
    return isinstance(block, Heading) or (
        isinstance(block, Paragraph) and (block.text.endswith(":") or block.style == "lead-in")
    )


def _find_content_bounds(pages: PageSpans) -> tuple[float, float]:
    spans = [span for page in pages for span in page.values()]
    return min(top for top, _ in spans), max(bottom for _, bottom in spans)


def compute_page_gaps(blocks: Mapping[str, Block], pages: PageSpans) -> list[float]:
    """Return the fractions of `pages` that are empty because a table or figure did not fit."""
    gap_fractions = [0.0]
    for page, next_page in pairwise(pages):
        next_blocks = (blocks[block_id] for block_id in sorted(next_page, key=next_page.__getitem__))
        if page and any(map(is_kept_whole, islice(dropwhile(_is_lead_in, next_blocks), 1))):
            top, bottom = _find_content_bounds(pages)
            gap_fractions.append((bottom - max(end for _, end in page.values())) / (bottom - top))
    return gap_fractions


def find_best_arrangement(
    blocks: Mapping[str, Block], pages: PageSpans, lay_out: Callable[[Arrangement], PageSpans]
) -> Arrangement:
    """Return the arrangement with the smallest gaps. `pages` is in reading order; `lay_out` runs at most twice."""
    latest = Arrangement(list(blocks))
    candidates = [(math.hypot(*compute_page_gaps(blocks, pages)), latest)]
    for max_gap in (SECOND_LAYOUT_GAP, THIRD_LAYOUT_GAP):
        if max(compute_page_gaps(blocks, pages)) <= max_gap:
            break
        latest = _rearrange_blocks({block_id: blocks[block_id] for block_id in latest.order}, pages, latest.scales)
        pages = lay_out(latest)
        candidates.append((math.hypot(*compute_page_gaps(blocks, pages)), latest))
    return min(reversed(candidates), key=itemgetter(0))[1]


def _rearrange_blocks(blocks: Mapping[str, Block], pages: PageSpans, scales: Mapping[str, float]) -> Arrangement:
    top, bottom = _find_content_bounds(pages)
    heights = dict.fromkeys(blocks, 0.0)  # each with the space below it
    for page in pages:
        spans = sorted(page.items(), key=lambda item: item[1])
        for (block_id, (start, end)), next_span in zip(spans, [*spans[1:], None], strict=True):
            heights[block_id] += (next_span[1][0] if next_span else end + BLOCK_MARGIN) - start
    measured = {block_id: bottom - end for page in pages for block_id, (_, end) in page.items()}
    page_start_ids = {min(page, key=page.__getitem__) for page in pages if page}
    simulation = _PageSimulation(
        blocks, heights, bottom - top + BLOCK_MARGIN, list(blocks), measured, page_start_ids, scales=dict(scales)
    )
    while simulation.pending_ids:
        block_id = simulation.pending_ids.pop(0)
        if (
            is_kept_whole(blocks[block_id])
            and not simulation.can_fit(block_id)
            and not simulation.shrink_figure(block_id)
        ):
            simulation.fill_page_before(block_id)
        simulation.append_block(block_id)
    return Arrangement(simulation.order, simulation.scales)


@dataclass
class _PageSimulation:
    blocks: Mapping[str, Block]
    heights: dict[str, float]
    page_height: float
    pending_ids: list[str]
    measured_space: Mapping[str, float]  # the height that was left after each block
    page_start_ids: set[str]  # the blocks that began a page
    is_as_measured: bool = True  # whether nothing has moved since the top of a page
    remaining_height: float = 0
    order: list[str] = field(default_factory=list)
    scales: dict[str, float] = field(default_factory=dict)

    def can_fit(self, block_id: str) -> bool:
        return (
            block_id not in self.page_start_ids
            if self.is_as_measured
            else self.heights[block_id] + HEIGHT_TOLERANCE <= self.remaining_height
        )

    def append_block(self, block_id: str) -> None:
        block = self.blocks[block_id]
        height = self.heights[block_id]
        required_height = (
            height
            if is_kept_whole(block)
            else height + TWO_LINE_HEIGHT
            if _is_lead_in(block)
            else min(height, TWO_LINE_HEIGHT)
        )
        if required_height > self.remaining_height or (isinstance(block, Heading) and block.new_page):
            self.remaining_height = self.page_height
            self.is_as_measured |= block_id in self.page_start_ids and list(self.blocks)[len(self.order)] == block_id
        self.remaining_height = (
            self.measured_space.get(block_id, self.remaining_height)
            if self.is_as_measured
            else (self.remaining_height - height) % self.page_height
        )
        self.order.append(block_id)

    def shrink_figure(self, block_id: str) -> bool:
        block = self.blocks[block_id]
        excess = max(self.heights[block_id] - self.remaining_height, 0) + HEIGHT_TOLERANCE
        if not isinstance(block, Figure):
            return False
        if (scale := self.scales.get(block_id, 1) - excess / (block.size[1] * PIXELS_PER_INCH)) < MIN_FIGURE_SCALE:
            return False
        self.scales[block_id] = scale
        self.is_as_measured = False
        self.heights[block_id] -= excess
        return True

    def fill_page_before(self, block_id: str) -> None:
        """Move later blocks before `block_id`. Exhibits stay in numbered order, and none passes a main heading."""
        advanced_ids = list[str]()
        remaining_height = self.remaining_height
        deferred = [type(self.blocks[block_id])]
        for other_id in self.pending_ids:
            block = self.blocks[other_id]
            is_full = remaining_height <= TARGET_GAP * self.page_height
            overflows = self.heights[other_id] + HEIGHT_TOLERANCE > remaining_height
            is_full_enough = is_full or (len(deferred) > 1 and remaining_height <= SECOND_LAYOUT_GAP * self.page_height)
            if isinstance(block, Heading) and (block.level == 1 or is_full_enough):
                break
            if is_full and (overflows or isinstance(block, Table | Figure)):
                break
            if type(block) in deferred or (overflows and is_kept_whole(block)):
                deferred.append(type(block))
            else:
                remaining_height -= self.heights[other_id]
                advanced_ids.append(other_id)
        while advanced_ids and _is_lead_in(self.blocks[advanced_ids[-1]]):
            advanced_ids.pop()
        for other_id in advanced_ids:
            self.is_as_measured = False
            self.pending_ids.remove(other_id)
            self.append_block(other_id)
