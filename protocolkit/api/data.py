"""Checking a data file, and writing the data-entry sheets."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from protocolkit.api.check import Check
from protocolkit.diagnostics import SEVERITIES, StudyError
from protocolkit.plan.model import Plan

if TYPE_CHECKING:
    import pandas as pd


def normalize_data_source(data: str | PathLike[str] | pd.DataFrame) -> Path | pd.DataFrame:
    return Path(data) if isinstance(data, str | PathLike) else data


def check_data(plan: Plan, check: Check, data: str | PathLike[str] | pd.DataFrame) -> Check:
    """Return `check` with the findings and the completeness of `data` added. Nothing is estimated."""
    from protocolkit.data.loader import read_data
    from protocolkit.data.summary import find_similar_ids, summarize_data
    from protocolkit.engine.analysis_units import find_row_errors

    try:
        reading = read_data(plan, normalize_data_source(data))
    except StudyError as error:
        data_findings = list(error.findings)
        summary = None
    else:
        data_findings = [*(reading.findings or find_row_errors(plan, reading.table)), *find_similar_ids(plan, reading)]
        summary = summarize_data(plan, reading)
    findings = sorted([*data_findings, *check.findings], key=lambda finding: SEVERITIES.index(finding.severity))
    return replace(check, findings=findings, data=summary)


def write_sheets(plan: Plan, output_directory: Path) -> list[Path]:
    """Write the workbook and the REDCap dictionary of `plan`. An edited workbook is never replaced."""
    from protocolkit.planning.sheets.redcap import build_redcap_dictionary
    from protocolkit.planning.sheets.workbook import build_entry_workbook
    from protocolkit.record.output import write_output_directory

    return write_output_directory(
        output_directory,
        {"data-entry.xlsx": build_entry_workbook(plan), "redcap-dictionary.csv": build_redcap_dictionary(plan)},
    )
