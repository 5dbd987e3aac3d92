"""Splitting a table that is too wide for the page."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from protocolkit.presentation.blocks import Table

MAX_LINE_CHARACTERS = 112
PADDING = 2
MIN_TEXT_COLUMN_CHARACTERS = 14


def split_into_panels(table: Table, strip_markup: Callable[[str], str]) -> list[Table]:
    """Split `table` by columns into tables that fit the page. Each repeats the first column."""
    rows = [row.cells for row in table.body if len(row.cells) > 1]
    widths = [0] * len(table.header)
    for cells in (table.header, *rows):
        for index, cell in enumerate(cells):
            words = strip_markup(cell).replace(" to ", "_to_").replace("\n", " ").split(" ")
            widths[index] = max(widths[index], PADDING + max(map(len, words)))
    if table.widths or sum(widths[1:]) + max(widths[0], MIN_TEXT_COLUMN_CHARACTERS) <= MAX_LINE_CHARACTERS:
        return [table]
    groups = list[list[int]]()
    remaining_width = 0
    for index, width in list(enumerate(widths))[1:]:
        if width > remaining_width:
            groups.append([0])
            remaining_width = MAX_LINE_CHARACTERS - max(widths[0], MIN_TEXT_COLUMN_CHARACTERS)
        groups[-1].append(index)
        remaining_width -= width
    return [_select_columns(table, group) for group in groups] or [table]


def _select_columns(table: Table, column_indices: list[int]) -> Table:
    spanner_texts = [text for text, span in table.spanners for _ in range(span)]
    padding = [""] * len(table.header)
    return replace(
        table,
        header=[table.header[index] for index in column_indices],
        rows=[
            row
            if len(row.cells) == 1
            else replace(row, cells=[[*row.cells, *padding][index] for index in column_indices])
            for row in table.body
        ],
        text_columns=sum(index < table.text_columns for index in column_indices),
        spanners=[
            (text, len(list(run)))
            for text, run in groupby(spanner_texts[index] for index in column_indices if spanner_texts)
        ],
    )
