"""Runs of a protocol that was given as text, and so has no lock, ledger or conduct files."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.record.draft import Draft
from protocolkit.record.effective_plan import compute_size

if TYPE_CHECKING:
    import pandas as pd

    from protocolkit.record.run import Run

PREVIEW_BANNER = "PREVIEW: not preregistered, and not recorded in the study's ledger"
PREVIEW_STAMP = "PREVIEW"
_REMEDY = "Save the protocol as a file, and open it with `load`."
PREVIEW_NOTE = Finding(
    rule="preview",
    severity="note",
    message="This protocol was given as text. No lock or ledger is read or written, and no result is preregistered.",
    remedy=_REMEDY,
)


def build_missing_path_error(step: str) -> StudyError:
    message = f"`{step}` needs the protocol's path, but this protocol was given as text."
    return StudyError(Finding(rule="preview", message=message, remedy=_REMEDY))


def run_preview(draft: Draft, data: Path | pd.DataFrame, look: int | None) -> Run:
    """Run `draft` on `data` as an unlocked plan, and mark the results as a preview. `draft.path` is never opened."""
    from protocolkit.record.hash_chain import HashChain
    from protocolkit.record.lock import Lock
    from protocolkit.record.rehearsal_data import is_rehearsal_data
    from protocolkit.record.run import execute_run, read_run_data
    from protocolkit.record.run_inputs import RunInputs

    plan = draft.plan
    size = compute_size(plan) if plan.design.interim and not plan.participants.planned else None
    inputs = RunInputs.from_draft(draft, Lock(HashChain(draft.path, "lock"), [], [], []), look)
    run_data = read_run_data(inputs, data)
    inputs = inputs.replace_settings(
        enrolment=size["participants"] if size else None, simulated=is_rehearsal_data(plan, data, run_data.table)
    )
    run = execute_run(inputs, run_data)
    return replace(run, values={**run.values, "protocol": {**run.values["protocol"], "preview": True}})
