"""Read id columns. An id is text, and matches exactly: 007 is not 7."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from protocolkit.data.arrow_arrays import (
    TextArray,
    build_text_array,
    contains_character,
    factorize_texts,
    filter_texts,
    get_max_length,
    get_text_bytes,
    match_regex,
    rank_texts,
    take_texts,
    to_numpy,
)
from protocolkit.data.cells import Cells
from protocolkit.data.read_log import ReadLog, quote_name
from protocolkit.data.special_values import INVALID
from protocolkit.data.table import Column
from protocolkit.plan.model import Plan, Variable

_CORRUPTED_ID = r"^([0-9]([.,][0-9]+)?[eE]\+[0-9]+|#N/A|#[A-Z/0]+[!?]|##+)$"  # 1.23457E+12, #REF!
_SPREADSHEET_DIGITS = 15
_MIN_ZERO_PADDED_IDS = 5
_CASE_BIT = 0x20


def normalize_ids(plan: Plan, log: ReadLog, variable: Variable, cells: Cells) -> Cells:
    """Return the ids after any `recode` and `data.id_case`, and empty where missing."""
    changes = {**dict.fromkeys(("NA", *variable.missing, *cells.user_missing), ""), **variable.recode}
    change_indices = pc.index_in(cells.texts, value_set=build_text_array(list(changes)))
    is_changed = to_numpy(change_indices.is_valid())
    if is_changed.any():
        positions = np.arange(len(is_changed)) + len(changes)
        positions[is_changed] = to_numpy(change_indices.drop_null())
        texts = take_texts(pa.concat_arrays([build_text_array(list(changes.values())), cells.texts]), positions)
        cells = replace(cells, texts=texts)
        log.count_adjustment(f"values of {variable.name} recoded", np.sum(is_changed & cells.is_filled))
    return _apply_id_case(plan, log, variable, cells)


def _apply_id_case(plan: Plan, log: ReadLog, variable: Variable, cells: Cells) -> Cells:
    if plan.data.id_case == "distinguish" or not _has_letter_in_both_cases(cells.texts):
        return cells
    unique_texts, codes = factorize_texts(cells.texts)
    _, groups = factorize_texts(pc.utf8_lower(pc.utf8_normalize(unique_texts, "NFD")))  # an accent has two encodings
    has_case_variant = (np.bincount(groups)[groups] > 1)[codes]
    if plan.data.id_case is None or not has_case_variant.any():
        problem = f"Ids in {quote_name(variable)} differ only in letter case, and may or may not be the same"
        remedy = "Write `id_case: ignore` under `data` if they are the same, or `id_case: distinguish` if they are not."
        log.report_cells(cells, has_case_variant, problem, remedy)
        return cells
    order = np.argsort(rank_texts(unique_texts))  # makes the canonical spelling independent of the row order
    canonical = order[np.unique(groups[order], return_index=True)[1]][groups][codes]
    log.count_adjustment(
        f"values of {variable.name} read as the same id in another letter case", np.sum(canonical != codes)
    )
    return replace(cells, texts=take_texts(unique_texts, canonical))


def _has_letter_in_both_cases(texts: TextArray) -> bool:
    """Return False if `texts` cannot differ only in case. For a million ids, this saves 0.33 s of CPU time."""
    content, _ = get_text_bytes(texts)
    letters = content[content >= ord("A")] if content.max(initial=0) >= ord("a") else content[:0]
    is_used = np.bincount(letters, minlength=256) > 0
    upper = np.arange(ord("A"), ord("Z") + 1)
    return bool(is_used[128:].any() or np.any(is_used[upper] & is_used[upper | _CASE_BIT]))


def read_ids(log: ReadLog, variable: Variable, cells: Cells) -> Callable[[], Column]:
    """Return a function that gives the ids' codes. A thread sorts `cells` while the other columns are converted."""
    pool = ThreadPoolExecutor(1)
    future_ranks = pool.submit(rank_texts, cells.texts)
    pool.shutdown(wait=False)
    is_invalid = _find_rounded_ids(cells)
    problem = f"{quote_name(variable)} has ids that were rounded or lost on saving, so that two people may share one"
    log.report_cells(cells, is_invalid, problem, "Store the column as text, and enter or import the ids again.")
    first_rank = float(not cells.is_filled.all())
    return lambda: np.where(is_invalid, INVALID, np.where(cells.is_filled, future_ranks.result() - first_rank, np.nan))


def _find_rounded_ids(cells: Cells) -> Column:
    texts = cells.texts
    is_invalid = contains_character(texts, "+") | contains_character(texts, "#")
    if is_invalid.any():
        is_invalid = match_regex(texts, _CORRUPTED_ID).copy()
    if np.isfinite(cells.max_exact_integer):
        is_long = match_regex(texts, r"^-?[0-9]{8,}$")
        is_invalid[is_long] |= (
            np.abs(to_numpy(filter_texts(texts, is_long).cast(pa.float64()))) >= cells.max_exact_integer
        )
    elif get_max_length(texts) > _SPREADSHEET_DIGITS:  # a spreadsheet sets all further digits to 0
        is_long = match_regex(texts, rf"^[1-9][0-9]{{{_SPREADSHEET_DIGITS},}}$")
        long_ids = factorize_texts(filter_texts(texts, is_long))[0]
        if len(long_ids) >= _MIN_ZERO_PADDED_IDS and match_regex(long_ids, rf"^.{{{_SPREADSHEET_DIGITS}}}0+$").all():
            is_invalid |= is_long
    return is_invalid
