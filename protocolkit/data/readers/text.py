"""CSV and TSV files."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, reduce
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from protocolkit.data.arrow_arrays import (
    TextArray,
    build_text_array,
    filter_texts,
    is_filled,
    match_regex,
    take_texts,
    trim_texts,
)
from protocolkit.data.cells import Cells, Sheet
from protocolkit.data.read_log import ReadLog
from protocolkit.data.readers import layout
from protocolkit.data.readers.header import check_header, find_header
from protocolkit.data.readers.ragged_rows import RaggedRowChecker
from protocolkit.data.readers.row_names import has_row_names
from protocolkit.data.table import Column
from protocolkit.files import decode_text
from protocolkit.plan.model import Plan

SEPARATORS = ",;\t|"
_TOP_BYTES = 1_000_000
_BLOCK_BYTES = 8_000_000  # also the longest row

RaggedRows = dict[int, str]


def read_text(plan: Plan, log: ReadLog, content: bytes) -> Sheet:
    content = _convert_to_utf8(plan, log, content)
    line_count = _count_lines(content)
    layout.check_size(log, line_count - 1, 1)
    separator, top = _detect_separator(plan, log, content)
    detected = find_header(plan, top)
    start = detected.end - 1
    below = [row for row in top[detected.end :] if "".join(row).strip()]
    if has_row_names(plan, log, content[:_TOP_BYTES], detected, below, separator):
        detected = replace(detected, texts=["", *detected.texts])
    header = detected.texts
    column_indices = layout.locate_declared_columns(plan, log, header, start + 1)
    check_header(plan, log, top, detected)
    named_count = max(position for position, text in enumerate(header) if text.strip()) + 1
    # Rows may all end in a separator that the header lacks, or the reverse.
    widths = Counter(len(row) for row in below if len(row) >= named_count and not "".join(row[len(header) :]).strip())
    width = max(widths, key=lambda width: (widths[width], width == len(header)), default=len(header))
    layout.check_size(log, line_count - start - 1, width)
    required = {0, *column_indices.values(), *range(len(header), width)}
    checker = RaggedRowChecker(plan, header[:named_count], below, separator)
    get_column, rows = _parse_body(log, content, checker, width, start + 1, required)
    columns = {index: get_column(index) for index in required}

    if width > len(header):
        extra_cells = (is_filled(columns[index]) for index in range(len(header), width))
        _report_ragged(log, rows[reduce(np.logical_or, extra_cells)], separator)
    if b'"' in content and line_count > len(rows) + start + 1 + log.skipped["empty"]:
        _report_unclosed_quotes(log, map(get_column, range(width)), rows, checker)
    is_empty = ~reduce(np.logical_or, map(is_filled, columns.values()))
    for index in set(range(width)) - required:
        if is_empty.any():
            is_empty &= ~is_filled(get_column(index))
    is_typed = np.zeros(len(rows), dtype=bool)
    return Sheet(
        columns={key: Cells(header[index], columns[index], rows, is_typed) for key, index in column_indices.items()},
        first_column=Cells(header[0], columns[0], rows, is_typed),
        rows=rows,
        is_empty=is_empty,
        separator=separator,
    )


def _count_lines(content: bytes) -> int:
    """Return the number of lines in `content`, with any mixture of line endings."""
    lone_returns = content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else 0
    return content.count(b"\n") + lone_returns + (not content.endswith((b"\n", b"\r")))


def _convert_to_utf8(plan: Plan, log: ReadLog, content: bytes) -> bytes:
    remedy = "Save it as CSV in UTF-8, or name its encoding under `data`, such as `encoding: windows-1250`."
    try:
        if plan.data.encoding or not content.isascii():
            content = decode_text(content, plan.data.encoding).encode()
    except UnicodeError:
        log.raise_error(f"The file is not text in {plan.data.encoding or 'UTF-8, UTF-16 or Windows-1252'}.", remedy)
    if b"\0" in content:
        log.raise_error("The file is not plain text.", f"{remedy} A workbook needs its own ending, such as .xlsx.")
    return content


def _detect_separator(plan: Plan, log: ReadLog, content: bytes) -> tuple[str, list[list[str]]]:
    """Return the separator with which a row names the most declared columns, and the first rows."""
    text = content[:_TOP_BYTES].decode(errors="ignore")
    if not text.strip(f'{SEPARATORS}" \r\n'):
        layout.raise_empty_data(log)
    top_rows = {separator: _parse_top_rows(text, separator) for separator in SEPARATORS}

    def score_separator(separator: str) -> tuple[int, int, bool]:
        if not top_rows[separator]:
            return -1, 0, False
        header = find_header(plan, top_rows[separator])
        width = len(header.texts)
        # In a single column, a comma can only be a decimal mark.
        return header.hit_count, width, width == 1 and separator == ";"

    separator = max(SEPARATORS, key=score_separator)
    if not top_rows[separator]:
        log.raise_error(
            "The first row is too long to be a header.", "Look for a quotation mark that is never closed.", 1
        )
    return separator, top_rows[separator]


def _parse_top_rows(text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    try:
        rows.extend(islice(reader, layout.HEADER_SEARCH_ROWS))
    except csv.Error:  # an enormous cell; the rows before it are enough
        return rows
    return rows


def _read_arrow_columns(
    log: ReadLog, content: bytes, separator: str, width: int, indices: Iterable[int]
) -> tuple[dict[int, Any], RaggedRows]:
    """Return the columns at `indices` as chunked arrays, and the text of each row not `width` wide, by row number."""
    ragged_texts = {}

    def skip_ragged_row(row: Any) -> str:
        ragged_texts[row.number] = row.text
        return "skip"

    names = list(map(str, range(width)))
    types = dict.fromkeys(map(str, indices), pa.large_string())
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=skip_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types), check_utf8=False),
        )
    except pa.ArrowInvalid:
        message = f"A row is longer than the limit of {_BLOCK_BYTES / 1e6:g} MB."
        log.raise_error(message, "Look for a quotation mark that is never closed.")
    return dict(zip(map(int, types), table.columns, strict=True)), ragged_texts


def _parse_body(
    log: ReadLog, content: bytes, checker: RaggedRowChecker, width: int, header_row: int, required: set[int]
) -> tuple[Callable[[int], TextArray], Column]:
    """Return `(get_column, row_numbers)` for the rows after `header_row`.

    The columns that are not in `required` are parsed on first use.
    """
    separator = checker.separator
    table, ragged_texts = _read_arrow_columns(log, content, separator, width, required)
    get_other_columns = cache(
        lambda: _read_arrow_columns(log, content, separator, width, set(range(width)) - required)[0]
    )
    last_row = len(table[0]) + len(ragged_texts)
    rows = (
        np.delete(np.arange(1, last_row + 1), np.array(list(ragged_texts), dtype=int) - 1)
        if ragged_texts
        else np.arange(1, last_row + 1)
    )
    body_start = int(np.searchsorted(rows, header_row, side="right"))

    padded_rows = {}
    ragged = []
    for number in (number for number in ragged_texts if number > header_row):
        cells = next(iter(_parse_top_rows(ragged_texts[number], separator)), [])
        is_truncated = number == last_row and len(cells) < width and not content.endswith((b"\n", b"\r"))
        if not ragged_texts[number].strip(f'{separator}" \t\x1a'):
            log.count_skipped("empty", 1)
        elif not is_truncated and checker.is_aligned(cells):
            padded_rows[number] = [*cells, *[""] * width][:width]
        else:
            ragged.append(number)
    _report_ragged(log, np.array(ragged), separator)
    log.count_adjustment("rows read with more or fewer empty cells at their end than the others", len(padded_rows))
    rows = rows[body_start:]
    if padded_rows:
        order = np.argsort(rows := np.append(rows, list(padded_rows)))
        rows = rows[order]

    @cache
    def get_column(index: int) -> TextArray:
        texts = (table if index in required else get_other_columns()).pop(index)[body_start:].combine_chunks()
        if padded_rows:
            texts = take_texts(
                pa.concat_arrays([texts, build_text_array([cells[index] for cells in padded_rows.values()])]), order
            )
        return trim_texts(texts)

    return get_column, rows


def _report_ragged(log: ReadLog, rows: Column, separator: str) -> None:
    mark = "a tab" if separator == "\t" else f"`{separator}`"
    remedy = f"Give every row one cell for each header, and put a value that holds {mark} in quotes."
    remedy += " If every row starts with a row name that has no header, write `row_names: true` under `data`."
    log.report_rows(rows, "Values may be in the wrong columns, since a row has too many or too few cells", remedy)


def _report_unclosed_quotes(
    log: ReadLog, columns: Iterable[TextArray], rows: Column, checker: RaggedRowChecker
) -> None:
    """Report the cells of `columns` that contain whole records, as after an unmatched quotation mark."""
    mark = re.escape(checker.separator).replace("\\\t", "\t")
    row_pattern = rf"[\r\n]([^\r\n{mark}]*{mark}){{{min(len(checker.columns) - 1, 100)}}}"
    contains_record = np.zeros(len(rows), dtype=bool)
    for texts in columns:
        is_candidate = match_regex(texts, row_pattern)
        cells = filter_texts(texts, is_candidate).to_pylist()
        contains_record[is_candidate] |= np.array(
            [any(map(checker.is_record, cell.splitlines()[1:])) for cell in cells], bool
        )
    problem = "A quotation mark is not closed, so that one cell takes in the rows below it"
    log.report_rows(rows[contains_record], problem, "Remove the mark or close it.")
