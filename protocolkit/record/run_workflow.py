"""The steps of a run, from the checks of its lock to the entries for its ledger."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from protocolkit.plan.model import Plan
from protocolkit.plan.results import Departure
from protocolkit.record import earlier_runs
from protocolkit.record.allocation import read_restart_reasons
from protocolkit.record.conduct_files import ConductFiles
from protocolkit.record.departures import describe_earlier_analysis
from protocolkit.record.draft import Draft
from protocolkit.record.effective_plan import compute_size, require_runnable
from protocolkit.record.ledger import LedgerEntry, append_to_ledger, read_ledger
from protocolkit.record.lock import Lock
from protocolkit.record.orphans import require_no_orphans
from protocolkit.record.run_inputs import RunInputs, count_looks

if TYPE_CHECKING:
    import pandas as pd

    from protocolkit.record.run import Run


def list_earlier_analyses(draft: Draft, plan: Plan) -> list[Departure]:
    """Return the rows of `departures` that the last run in the ledger has for earlier analyses."""
    if len(runs := read_ledger(draft.path)) < 2:
        return []
    reasons = ConductFiles.load(draft.path, plan.front.references).conduct.get("earlier_analyses", ())
    analyses = earlier_runs.list_earlier_analyses(runs[:-1], runs[-1], count_looks(plan), reasons)
    return [describe_earlier_analysis(analysis, count_looks(plan)) for analysis in analyses if not analysis.is_stop]


@dataclass(frozen=True, kw_only=True)
class PreparedRun:
    """A run whose results have not been shown. Call `write_ledger` before showing or writing them."""

    run: Run
    protocol_path: Path
    entries: list[LedgerEntry]  # for the ledger
    fingerprints: frozenset[str]  # of every version of the study's plan

    def write_ledger(self) -> None:
        if self.entries:
            append_to_ledger(self.protocol_path, self.entries)


def prepare_run(draft: Draft, source: Path | pd.DataFrame, look: int | None = None) -> PreparedRun:
    """Check every input, and run the locked plan, or the draft if there is no lock. It writes nothing."""
    require_no_orphans(draft.path)
    lock = Lock.load(draft.path)
    enrolment = None
    if lock.versions:
        require_runnable(draft, lock)
    elif draft.plan.design.interim and not draft.plan.participants.planned:
        enrolment = (compute_size(draft.plan) or {}).get("participants")
    inputs = RunInputs.from_draft(draft, lock, look)
    conduct = ConductFiles.load(draft.path, inputs.plan.front.references).conduct
    from protocolkit.record.rehearsal_data import is_rehearsal_data
    from protocolkit.record.run import execute_run, read_run_data

    run_data = read_run_data(inputs, source)
    is_simulated = is_rehearsal_data(inputs.plan, source, run_data.table)
    unrecorded = [] if is_simulated else earlier_runs.find_unrecorded_runs(lock, run_data.build_ledger_entry(inputs))
    if unrecorded:
        lock = replace(lock, runs=sorted([*lock.runs, *unrecorded], key=lambda run: run.time))
        lock.require_no_faults(draft)
        is_same_plan = lock.prespecified_version == inputs.settings.prespecified
        inputs = RunInputs.from_draft(draft, lock, look)
        run_data = run_data if is_same_plan else read_run_data(inputs, source)
    reasons = conduct.get("earlier_analyses", ())
    look_count = count_looks(run_data.partition.prespecified)
    earlier_runs.check_reason_dates(lock, reasons)
    earlier = earlier_runs.list_earlier_analyses(lock.runs, run_data.build_ledger_entry(inputs), look_count, reasons)
    inputs = inputs.replace_settings(
        enrolment=enrolment,
        simulated=is_simulated,
        restarts=read_restart_reasons(draft.path),
        is_stopped=bool(conduct.get("stopped", "").strip()),
        earlier_analyses=() if is_simulated else earlier,
    )
    completed_run = execute_run(inputs, run_data)
    fingerprints = {run.fingerprint for run in lock.runs if not run.is_of_other_plan}
    return PreparedRun(
        run=completed_run,
        protocol_path=draft.path,
        entries=[] if is_simulated else [*unrecorded, completed_run.ledger_entry],
        fingerprints=frozenset(
            {inputs.fingerprint, *fingerprints, *(version.fingerprint for version in lock.versions)}
        ),
    )
