"""Read a data file or a DataFrame into a Table."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from protocolkit.data.arrow_arrays import get_text_bytes, take_texts
from protocolkit.data.cells import Cells, Sheet, stack_sheets
from protocolkit.data.convert import convert_columns
from protocolkit.data.derive import derive_columns
from protocolkit.data.ids import normalize_ids
from protocolkit.data.placeholders import fill_placeholders
from protocolkit.data.read_log import ReadLog
from protocolkit.data.readers import dataframes, layout, statistical_formats, text, workbook
from protocolkit.data.redcap import flatten_redcap_export
from protocolkit.data.redcap_checkboxes import blank_unopened_forms
from protocolkit.data.row_consistency import assign_participants, check_key, fill_participant_values
from protocolkit.data.rows import select_records
from protocolkit.data.table import Column, Table
from protocolkit.data.undeclared_ids import check_rows_are_participants
from protocolkit.diagnostics import Finding, StudyError
from protocolkit.files import read_bytes
from protocolkit.plan.model import Plan

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ReadResult:
    """A table and its findings. If there is any finding, the table may lack columns or hold INVALID."""

    table: Table
    findings: list[Finding]
    cells: dict[str, Cells]


def read_table(plan: Plan, source: Path | pd.DataFrame, content: bytes | None = None) -> Table:
    """Return the table in `source`. Raise StudyError with all of its findings if there is any."""
    result = read_data(plan, source, content)
    if result.findings:
        raise StudyError(*result.findings)
    return result.table


def read_data(plan: Plan, source: Path | pd.DataFrame, content: bytes | None = None) -> ReadResult:
    """Return the table in `source` with its findings. Raise StudyError only if no row can be read.

    If `content` is given, it is the file's bytes, and the path `source` only gives its name and format.
    """
    log = ReadLog(str(source) if isinstance(source, Path) else "the DataFrame")
    if isinstance(source, Path):
        sheets, sha256 = _read_file(plan, log, source, content)
    else:
        sheets, sha256 = _read_frame(plan, log, source)
    sheet = stack_sheets([select_records(plan, log, sheet) for sheet in sheets])
    if not len(sheet.rows):
        layout.raise_empty_data(log)
    sheet, placeholders = flatten_redcap_export(plan, log, sheet)
    check_rows_are_participants(plan, log, sheet)
    cells = {}
    for variable in plan.variables.values():
        if not variable.formula and (raw_cells := sheet.columns.get(layout.normalize_header(variable.column))):
            cells[variable.name] = normalize_ids(plan, log, variable, raw_cells) if variable.type == "id" else raw_cells
    columns = convert_columns(plan, log, cells, sheet.separator)
    participant = assign_participants(plan, log, cells, columns, sheet.rows)
    fill_participant_values(plan, log, cells, columns, participant)
    columns = derive_columns(plan, log, columns, sheet.rows)
    is_unit = np.ones(len(sheet.rows), dtype=bool) if placeholders is None else ~placeholders
    check_key(plan, log, cells, columns, sheet.rows, is_unit)
    if placeholders is not None:
        fill_placeholders(plan, log, columns, placeholders, sheet.rows)
    table = Table(
        columns=columns,
        participant=participant,
        row_numbers=sheet.rows,
        name=log.file,
        sha256=sha256,
        adjustments=dict(log.adjustments),
        headers=frozenset(log.header_keys),
        corrections=frozenset(log.corrections),
        placeholders=placeholders,
        file_rows=_summarize_file_rows(log, int(is_unit.sum())),
    )
    if plan.design.type == "systematic-review":  # its ids name publications, not people
        ids = [name for name in cells if plan.variables[name].type == "id"]
        table = replace(table, id_texts={name: _list_id_texts(cells[name], columns[name]) for name in ids})
    return ReadResult(table, log.findings, cells)


def _summarize_file_rows(log: ReadLog, row_count: int) -> dict[str, Any]:
    """Return `flow.file`, which leads from the number of rows in the file to the `row_count` of the table."""
    if not (log.skipped or log.added_visits):
        return {}
    optional = {"skipped_participants": log.skipped_participants, "added_visits": log.added_visits}
    return {
        "rows": row_count + log.skipped.total() - log.added_visits,
        "skipped": dict(log.skipped),
        **{key: count for key, count in optional.items() if count},
    }


def _read_file(plan: Plan, log: ReadLog, path: Path, content: bytes | None) -> tuple[list[Sheet], str]:
    if content is None:
        content = read_bytes(path, layout.MAX_BYTES)
    suffix = path.suffix.lower()
    if not content:
        layout.raise_empty_data(log)
    if suffix in workbook.WORKBOOK_SUFFIXES:
        sheets = workbook.read_workbook(plan, log, content, suffix)
    elif suffix in statistical_formats.STATISTICAL_FORMATS:
        sheets = [statistical_formats.read_statistical_file(plan, log, content, suffix)]
    elif suffix == ".parquet":
        sheets = [dataframes.read_parquet(plan, log, content)]
    else:
        sheets = [text.read_text(plan, log, content)]
    return [blank_unopened_forms(plan, log, sheet) for sheet in sheets], hashlib.sha256(content).hexdigest()


def _read_frame(plan: Plan, log: ReadLog, frame: pd.DataFrame) -> tuple[list[Sheet], str]:
    """Return the sheet of `frame`, and the SHA-256 of its declared cells as text, whatever their dtypes."""
    sheet = blank_unopened_forms(plan, log, dataframes.read_frame(plan, log, frame))
    digest = hashlib.sha256()
    for key in sorted(
        sheet.columns.keys() & {*layout.get_declared_columns(plan), layout.REDCAP_INSTRUMENT, layout.REDCAP_EVENT}
    ):
        content, offsets = get_text_bytes(sheet.columns[key].texts)
        lengths = np.diff(offsets).astype("<i8")
        digest.update(f"{key}\0{len(lengths)}\0".encode() + lengths.tobytes())
        digest.update(content.data)
    return [sheet], digest.hexdigest()


def _list_id_texts(cells: Cells, codes: Column) -> tuple[str, ...]:
    indices = np.flatnonzero(np.isfinite(codes))
    return tuple(take_texts(cells.texts, indices[np.unique(codes[indices], return_index=True)[1]]).to_pylist())
