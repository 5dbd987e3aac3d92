"""Detect files with several rows per participant but no declared id, where each row would count as a participant."""

from __future__ import annotations

import re

import numpy as np
import pyarrow.compute as pc

from protocolkit.data.arrow_arrays import factorize_texts, filter_texts, to_numpy
from protocolkit.data.cells import Cells, Sheet
from protocolkit.data.read_log import ReadLog, quote_cell
from protocolkit.data.readers.layout import (
    LEADING_COLUMNS,
    get_declared_columns,
    is_person_header,
    is_visit_header,
    normalize_header,
)
from protocolkit.plan.model import Plan

_MAX_ROWS_PER_PLANNED = 2
_SAMPLE_ROWS = 2000
_MIN_UNNAMED_IDS = 8
_MAX_ROWS_PER_ID = 100
_PLAN_TOLERANCE = 0.2  # the proportion by which enrolment may differ from `participants.planned`
_GROUP_HEADER = re.compile(r"(\w+[ _])?(site|cent(re|er)|hospital|clinic|ward|cluster|block|pair|date)[ _]?(id|no)?")


def check_rows_are_participants(plan: Plan, log: ReadLog, sheet: Sheet) -> None:
    if plan.participant_id or plan.data.one_row_per_participant or plan.design.type == "systematic-review":
        return
    row_count = len(sheet.rows)
    planned = plan.participants.planned
    columns = {normalize_header(sheet.first_column.header): sheet.first_column, **sheet.columns}
    visits = [cells for key, cells in columns.items() if is_visit_header(key)]
    candidates = (
        cells
        for key, cells in columns.items()
        if key not in get_declared_columns(plan)
        and not (is_visit_header(key) or _GROUP_HEADER.fullmatch(key))
        and (is_person_header(key) or key in log.header_keys[:LEADING_COLUMNS] or cells is sheet.first_column)
    )
    repeated = next((cells for cells in candidates if _is_repeated_id(cells, planned, visits)), None)
    if repeated is not None:
        message = (
            f"No id is declared, so each of the {row_count:,} rows would count as a participant, but the column "
            f"{quote_cell(repeated.header)} repeats its values like an id in long format."
        )
    elif planned and row_count > _MAX_ROWS_PER_PLANNED * planned:
        message = (
            f"No id is declared, so each of the {row_count:,} rows would count as a participant, but "
            f"`participants.planned` is {planned:,}."
        )
    else:
        return
    remedy = (
        "Declare the participant's column with `type: id`, and say what a row is as `design.unit`, such as visit. "
        "If each row is a different participant, write `one_row_per_participant: true` under `data`."
    )
    log.report_error(message, remedy)


def _is_repeated_id(cells: Cells, planned: int | None, visits: list[Cells]) -> bool:
    """Return whether `cells` repeat like ids in long format, testing the values in the first `_SAMPLE_ROWS`."""
    texts = filter_texts(cells.texts, cells.is_filled)
    is_sampled = len(texts) > _SAMPLE_ROWS
    if is_sampled:
        texts = filter_texts(texts, to_numpy(pc.is_in(texts, value_set=texts[:_SAMPLE_ROWS].unique())))
    sizes = np.bincount(factorize_texts(texts)[1])
    if len(sizes) < 3 or sizes.mean() > _MAX_ROWS_PER_ID:
        return False
    repeat_count = len(texts) - len(sizes)
    if is_person_header(normalize_header(cells.header)):
        exceeds_plan = planned is not None and not is_sampled and len(sizes) <= planned < len(texts)
        return repeat_count > (0 if exceeds_plan else max(2, len(texts) / 10))
    if repeat_count > len(texts) / 4 and any(_has_one_row_per_visit(cells, visit) for visit in visits):
        return True
    if planned and not is_sampled and abs(len(sizes) - planned) <= _PLAN_TOLERANCE * planned < repeat_count / 2:
        return True  # about as many values as participants were planned, in far more rows
    # Under any other header only a regular pattern counts: many values, nearly all with the same few rows.
    modal_size = int(np.bincount(sizes).argmax())
    is_regular = modal_size > 1 and np.mean(sizes == modal_size) >= 0.8
    return bool(is_regular and len(sizes) >= max(_MIN_UNNAMED_IDS, 2 * modal_size))


def _has_one_row_per_visit(ids: Cells, visits: Cells) -> bool:
    """Return whether the few values of `visits` tell apart the rows of each value of `ids`."""
    names, visit = factorize_texts(visits.texts[:_SAMPLE_ROWS])
    pairs = factorize_texts(ids.texts[:_SAMPLE_ROWS])[1] * len(names) + visit
    return 3 * len(names) <= len(pairs) == len(np.unique(pairs))
