"""Recognition of a rehearsal's data, wherever and in whatever format they were saved."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from protocolkit.data.digest import REHEARSAL_HEADER, compute_row_checksums
from protocolkit.data.loader import read_table
from protocolkit.data.readers.layout import get_declared_columns, normalize_header
from protocolkit.data.table import Table
from protocolkit.diagnostics import Finding, StudyError
from protocolkit.plan.model import Plan, Variable
from protocolkit.record.output import is_rehearsal_output

if TYPE_CHECKING:
    import pandas as pd

_CHECKSUM = Variable(name=REHEARSAL_HEADER, type="continuous", label=REHEARSAL_HEADER, column=REHEARSAL_HEADER)


def is_rehearsal_data(plan: Plan, source: Path | pd.DataFrame, table: Table) -> bool:
    """Return whether `table`, read from `source`, was simulated by `rehearse`.

    Raises StudyError if it has a rehearsal's column but other values: real data must not escape the ledger by it.
    """
    if isinstance(source, Path) and is_rehearsal_output(source):
        return True
    if normalize_header(REHEARSAL_HEADER) not in table.headers - get_declared_columns(plan).keys():
        return False
    with suppress(StudyError):
        marked = read_table(replace(plan, variables={**plan.variables, _CHECKSUM.name: _CHECKSUM}), source)
        if (marked.columns[_CHECKSUM.name] == compute_row_checksums(plan, marked.columns, len(marked))).all():
            return True
    message = (
        f"The data have a rehearsal's column `{REHEARSAL_HEADER}`, but not the values that `rehearse` writes for "
        "these variables. Nothing was analysed."
    )
    remedy = "For a rehearsal, run `rehearse` again and use its file unedited. If the data are real, remove the column."
    raise StudyError(Finding(rule="rehearsal-data", file=table.name, message=message, remedy=remedy))
