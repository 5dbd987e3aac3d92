"""Find the header, which may have two rows, and the name of each column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from protocolkit.data.read_log import ReadLog, quote_cell
from protocolkit.data.readers.layout import (
    build_header_keys,
    get_column_variables,
    get_declared_columns,
    normalize_header,
)
from protocolkit.plan.levels import find_level_index, parse_finite_number, parse_iso_date
from protocolkit.plan.model import Plan, Variable

Rows = Sequence[Sequence[str]]

_TWO_ROW_SEARCH_ROWS = 20
_JOINERS = (" / ", "/", " ", "_", " - ", ": ")  # between the two rows of a column's name


@dataclass(frozen=True)
class Header:
    texts: Sequence[str]
    start: int  # the index of its first row
    end: int  # the index of the first row below it, which is the number of its last row
    hit_count: int  # of declared columns


def find_header(plan: Plan, top: Rows) -> Header:
    """Return the row, or pair of rows, of `top` that names the most declared columns. Failing that, the fullest row."""
    expected = get_declared_columns(plan).keys()
    hit_counts = [len(expected & set(keys)) for keys in build_header_keys(plan, top)]
    scores = hit_counts if any(hit_counts) else [sum(bool(cell.strip()) for cell in row) for row in top]
    index = scores.index(max(scores))
    best = Header(top[index], index, index + 1, hit_counts[index])
    for start in sorted({*range(_TWO_ROW_SEARCH_ROWS), index - 1, index} & {*range(len(top) - 1)}):
        if best.hit_count == len(expected):
            break
        if len(top[start + 1]) < 2:
            continue
        texts = _join_rows(plan, top[start], top[start + 1])
        hit_count = len(expected & set(build_header_keys(plan, [texts])[0]))
        if hit_count > best.hit_count and not count_values(plan, texts, top[start + 1], ignore_names=True):
            best = Header(texts, start, start + 2, hit_count)
    return best


def _join_rows(plan: Plan, upper_row: Sequence[str], lower_row: Sequence[str]) -> list[str]:
    """Return a name for each column: the declared one among both rows together, the lower and the upper."""
    expected = get_declared_columns(plan)
    pairs = [(upper.strip(), lower.strip()) for upper, lower in zip_longest(upper_row, lower_row, fillvalue="")]
    texts = []
    group = ""
    for index, (upper, lower) in enumerate(pairs):
        group = upper or group  # a merged cell has its text in the leftmost column
        names = [*(f"{group}{joiner}{lower}" for joiner in _JOINERS), lower] if lower else []
        if not _spans_several_columns(pairs, index):
            names.append(upper)
        texts.append(next((name for name in names if normalize_header(name) in expected), lower or upper))
    return texts


def _spans_several_columns(pairs: Sequence[tuple[str, str]], index: int) -> bool:
    if index + 1 >= len(pairs):
        return False
    next_upper, next_lower = pairs[index + 1]
    return bool(pairs[index][1] and next_lower and not next_upper)


def count_values(plan: Plan, header: Sequence[str], row: Sequence[str], ignore_names: bool = False) -> int:
    """Return how many cells of `row` are values of their variable. `ignore_names` omits those that `header` ends in."""
    cells = zip(get_column_variables(plan, header), header, row, strict=False)
    return sum(
        _is_value(variable, text)
        for variable, name, text in cells
        if variable and not (ignore_names and name.endswith(text.strip()))
    )


def _is_value(variable: Variable, text: str) -> bool:
    if variable.levels:
        return find_level_index(variable, text) is not None
    read = parse_iso_date if variable.type == "date" else parse_finite_number
    return variable.type != "id" and read(text.replace(",", ".")) is not None


def check_header(plan: Plan, log: ReadLog, top: Rows, header: Header) -> None:
    """Count the rows above `header`. Refuse data among them, and a declared name that heads several columns."""
    variables = get_column_variables(plan, header.texts)
    value_column_count = sum(variable is not None and variable.type != "id" for variable in variables)
    for number, row in enumerate(top[: header.start], 1):
        if count_values(plan, header.texts, row) > max(1, value_column_count / 2):
            message = f"Row {number} holds data, but lies above the header in row {header.start + 1}."
            log.raise_error(message, "Move the header above all the data.", number)
    log.count_adjustment("rows above the header skipped", header.start)
    below = top[header.end] if header.end < len(top) else ()
    if count_values(plan, header.texts, below):
        return
    pairs = [(upper.strip(), lower.strip()) for upper, lower in zip_longest(header.texts, below, fillvalue="")]
    for index, variable in enumerate(variables):
        if variable and variable.type != "id" and _spans_several_columns(pairs, index):
            upper, lower = pairs[index]
            if normalize_header(lower) not in map(normalize_header, ("NA", *variable.missing, *plan.data.missing)):
                message = f"The header has two rows, and {quote_cell(upper)} stands over several columns."
                remedy = (
                    f"Name one by both rows, such as {quote_cell(f'column: {upper} / {lower}')} for `{variable.name}`."
                )
                log.raise_error(message, remedy, header.end)
