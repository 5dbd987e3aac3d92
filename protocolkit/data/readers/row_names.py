"""R's write.table starts each row with a row name, for which the header has no cell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from protocolkit.data.read_log import ReadLog
from protocolkit.data.readers.header import Header, count_values
from protocolkit.plan.model import Plan


def has_row_names(
    plan: Plan, log: ReadLog, top_bytes: bytes, header: Header, below: Sequence[Sequence[str]], separator: str
) -> bool:
    """Return whether the header belongs to the cells from the second on. `below` holds the first rows of data."""
    is_one_longer = bool(below) and 2 * sum(len(row) == len(header.texts) + 1 for row in below) > len(below)
    if not is_one_longer or not header.texts[0].strip() or plan.data.row_names is not None:
        return is_one_longer and bool(plan.data.row_names)
    names = [row[0] for row in below]
    if len(set(names)) < len(names):
        return False
    shifted_fit = sum(count_values(plan, header.texts, row[1:]) for row in below)
    unshifted_fit = sum(count_values(plan, header.texts, row) for row in below)
    # R quotes the header and the row names, but no number. Otherwise, the extra cell may be a trailing separator.
    mark = re.escape(separator.encode())
    is_quoted = re.match(rb'"[^\r\n]*"\r?\n"[^"\r\n]+"' + mark, top_bytes) is not None
    is_from_r = is_quoted and re.search(mark + rb"(-?[0-9]|NA)", top_bytes) is not None
    if shifted_fit < unshifted_fit:
        return False
    if is_from_r and (shifted_fit > unshifted_fit or _is_increasing(names)):
        log.corrections.add("row_names")
        return True
    has_two_counters = _is_increasing(names) and _is_increasing([row[1] for row in below if len(row) > 1])
    if (is_from_r and shifted_fit) or (names[0] == "1" and len(below) > 2 and has_two_counters):
        message = "Each row has one cell more than the header, which may be a row name in front or a separator behind."
        log.raise_error(message, "Write `row_names: true` or `row_names: false` under `data`.", header.end + 1)
    return False


def _is_increasing(texts: Sequence[str]) -> bool:
    are_integers = all(re.fullmatch("[0-9]{1,18}", text) for text in texts)
    return are_integers and all(int(first) < int(second) for first, second in pairwise(texts))
