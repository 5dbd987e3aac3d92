"""The earlier runs of a study that a report must disclose, including those that its own ledger lacks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from protocolkit.diagnostics import StudyError, format_list
from protocolkit.record.copies import find_fingerprints_of_copies
from protocolkit.record.history import PLAN_FILE, get_plan_file
from protocolkit.record.ledger import LedgerEntry, read_sibling_ledgers
from protocolkit.record.lock import Lock
from protocolkit.record.storage import build_file_error


@dataclass(frozen=True, kw_only=True)
class EarlierAnalysis:
    run: LedgerEntry  # the first run of these data as this look
    is_stop: bool = False  # it met the rule for stopping, and the study went on
    reason: str | None = None  # from conduct.yaml


@dataclass(frozen=True, kw_only=True)
class _StoredRuns:
    """The runs that a plan.json records."""

    run: LedgerEntry | None = None
    earlier_analyses: tuple[EarlierAnalysis, ...] = ()
    simulated: bool = False


def _read_runs_elsewhere(lock: Lock) -> Iterator[LedgerEntry]:
    """Yield the runs in the other ledgers and in the output directories beside `lock`."""
    for runs in read_sibling_ledgers(lock.file.path).values():
        yield from runs
    for path in sorted(lock.file.path.parent.glob(f"*/{PLAN_FILE}")):
        with suppress(StudyError):
            file = get_plan_file(path.parent)
            for stored in file.convert_value(file.read_entries(), list[_StoredRuns]):
                if stored.run and not stored.simulated:
                    yield from (*(earlier.run for earlier in stored.earlier_analyses), stored.run)


def find_unrecorded_runs(lock: Lock, current: LedgerEntry) -> list[LedgerEntry]:
    """Return the runs that the ledger lacks: those of this study, and those of the `current` data before its lock.

    They exist if the ledger was lost, or if the protocol was copied under another name.
    """
    fingerprints = {current.fingerprint, *find_fingerprints_of_copies(lock.file.path)}
    prespecified = lock.versions[lock.prespecified_version - 1] if lock.prespecified_version else None
    recorded = {run.identity for run in lock.runs}
    unrecorded = {}
    for run in _read_runs_elsewhere(lock):
        shared_versions = tuple(
            lock_hash for lock_hash, run_hash in zip(lock.hashes, run.lock, strict=False) if lock_hash == run_hash
        )
        if run.fingerprint in fingerprints or shared_versions:
            unrecorded[run.identity] = replace(run, lock=shared_versions)
        elif prespecified and run.time < prespecified.time and run.has_same_data(current):
            unrecorded[run.identity] = replace(
                run, lock=(), look=None, information={}, decision=None, is_of_other_plan=True
            )
    return sorted((run for key, run in unrecorded.items() if key not in recorded), key=lambda run: run.time)


def list_earlier_analyses(
    runs: Sequence[LedgerEntry], current: LedgerEntry, look_count: int, reasons: Sequence[Mapping[str, Any]]
) -> tuple[EarlierAnalysis, ...]:
    """Return one entry for each data set and look in `runs`, other than `current` and the planned looks before it.

    `look_count` is the number of planned looks, or 0. `reasons` is `earlier_analyses` of conduct.yaml.
    """

    def get_look(run: LedgerEntry) -> int:
        return min(run.look or look_count, look_count)

    groups = [[current]]
    for run in runs:
        matches = (group for group in groups if get_look(group[0]) == get_look(run) and group[0].has_same_data(run))
        if group := next(matches, None):
            group.append(run)
        else:
            groups.append([run])
    planned = {get_look(run): run for run in runs if get_look(run) < get_look(current)}
    reason_by_date = {entry.get("date"): entry["reason"] for entry in reasons}
    analyses = []
    for group in groups[1:]:
        is_stop = get_look(group[0]) < get_look(current) and any(run.decision == "stop" for run in group)
        if is_stop or planned.get(get_look(group[0])) not in group:
            reason = reason_by_date.get(group[0].time[:10], reason_by_date.get(None))
            analyses.append(EarlierAnalysis(run=group[0], is_stop=is_stop, reason=reason))
    return tuple(analyses)


def check_reason_dates(lock: Lock, reasons: Sequence[Mapping[str, Any]]) -> None:
    """Raise StudyError if an entry of `earlier_analyses` would be ignored, since no run or another has its date."""
    dates = sorted({run.time[:10] for run in lock.runs})
    reason_dates = [entry.get("date") for entry in reasons]
    path = lock.file.path.with_name("conduct.yaml")
    for date in reason_dates:
        if reason_dates.count(date) > 1:
            message = f"`earlier_analyses` has several entries {f'for {date}' if date else 'without a `date`'}."
            raise build_file_error("schema", path, message, "Join their reasons in one entry.")
        if date and date not in dates:
            remedy = f"The ledger has runs on {format_list(dates)} (UTC)." if dates else "The ledger has no run."
            raise build_file_error(
                "schema", path, f"`earlier_analyses` names {date}, but no run has that date.", remedy
            )
