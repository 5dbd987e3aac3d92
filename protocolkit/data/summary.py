"""Summarize the completeness of a data file. No value is shown, so a study stays blinded."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from protocolkit.data.arrow_arrays import factorize_texts, match_regex
from protocolkit.data.loader import ReadResult
from protocolkit.data.read_log import EXCLUDED_ROWS, ReadLog, quote_name
from protocolkit.data.special_values import INVALID
from protocolkit.data.table import count_distinct
from protocolkit.diagnostics import Finding
from protocolkit.plan.model import Plan


@dataclass(frozen=True)
class Completeness:
    recorded: int  # an indeterminate result counts here, since its rate is itself a result
    missing: int
    faulty: int


@dataclass(frozen=True, kw_only=True)
class DataSummary:
    file: str
    sha256: str
    rows: int
    participants: int
    completeness: Mapping[str, Completeness]  # of a `per: participant` variable, by participant
    adjustments: Mapping[str, int]

    def __str__(self) -> str:
        width = max(map(len, ["variable", *self.completeness]))
        participant_clause = f" of {self.participants:,} participants" if self.participants != self.rows else ""
        noun = "rows" if self.rows > 1 else "row"
        lines = [
            f"{self.file} has {self.rows:,} {noun}{participant_clause}.",
            f"  {'variable':<{width}}{'recorded':>11}{'missing':>11}{'faulty':>11}{'complete':>11}",
        ]
        for name, entry in self.completeness.items():
            counts = (entry.recorded, entry.missing, entry.faulty)
            percent = 100 * entry.recorded // sum(counts)  # rounded down, so that 100% means complete
            cells = "".join(f"{count:>11,}" for count in counts)
            lines.append(f"  {name:<{width}}{cells}{percent:>10}%")
        if self.adjustments:
            lines += [
                "On reading:",
                *(f"  {description}: {count:,}" for description, count in self.adjustments.items()),
            ]
        return "\n".join(lines)


def summarize_data(plan: Plan, result: ReadResult) -> DataSummary:
    table = result.table
    first_rows = np.unique(table.participant, return_index=True)[1] if plan.design.is_clustered else slice(None)
    units = slice(None) if table.placeholders is None else ~table.placeholders
    completeness = {}
    for name, variable in plan.variables.items():
        if name in table.columns:
            values = table.columns[name][first_rows if variable.per_participant else units]
            missing_count = int(np.isnan(values).sum())
            invalid_count = int(np.sum(values == INVALID))
            completeness[name] = Completeness(len(values) - missing_count - invalid_count, missing_count, invalid_count)
    skipped = table.file_rows.get("skipped", {})
    return DataSummary(
        file=table.name,
        sha256=table.sha256,
        rows=len(table.participant[units]),
        participants=count_distinct(table.participant),
        completeness=completeness,
        adjustments={
            **table.adjustments,
            **{description: skipped[cause] for cause, description in EXCLUDED_ROWS.items() if cause in skipped},
        },
    )


def find_similar_ids(plan: Plan, result: ReadResult) -> list[Finding]:
    """Return a warning for ids that differ only in leading zeros, such as 007 and 7."""
    name = plan.participant_id or ""
    log = ReadLog(result.table.name)
    if name not in result.cells:
        return []
    cells = result.cells[name]
    if not match_regex(cells.texts, "^0").any():
        return []
    unique_texts, codes = factorize_texts(cells.texts)
    _, groups = factorize_texts(pc.utf8_ltrim(unique_texts, "0"))
    is_similar = (np.bincount(groups)[groups] > 1)[codes] & cells.is_filled
    problem = f"Ids in {quote_name(plan.variables[name])} differ only in leading zeros, and are different participants"
    log.report_cells(cells, is_similar, problem, "If they are one participant, spell the id alike in every row.")
    return [replace(finding, severity="warning") for finding in log.findings]
