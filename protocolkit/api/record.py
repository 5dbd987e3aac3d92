"""Locking and verifying. Each function imports what it needs, so that `check` stays fast."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from protocolkit.api.data import normalize_data_source
from protocolkit.diagnostics import Finding, StudyError, format_list
from protocolkit.record.effective_plan import compute_size
from protocolkit.record.orphans import require_no_orphans

if TYPE_CHECKING:
    import pandas as pd

    from protocolkit.record.draft import Draft
    from protocolkit.record.history import Amendment
    from protocolkit.record.lock import Lock
    from protocolkit.record.verify import Verification


@dataclass(frozen=True, kw_only=True, repr=False)
class Locked:
    path: Path
    latest: Amendment
    is_new: bool
    participants: int | None
    corrected: list[str]  # what was prespecified with a fault, and is run as corrected
    post_hoc: list[str]  # what this version has that was not prespecified
    neighbours: list[str]  # the ledgers of the other protocols in the directory

    def __repr__(self) -> str:
        from protocolkit.record.history import PROOF_OF_DATE_NOTE

        latest = self.latest
        opening = "Locked" if self.is_new else "Nothing has changed. The protocol is already locked"
        lines = [f"{opening} as version {latest.version} of {latest.date}, in {self.path}."]
        lines += [f"  - {change}" for change in latest.changes if self.is_new]
        if self.participants:
            lines.append(f"Sample size: {self.participants:,} participants")
        lines.append(f"Fingerprint (SHA-256): {latest.fingerprint}")
        if latest.after_data:
            lines.append("Data were analysed before this version, and the report will say so.")
        if self.corrected:
            lines.append(f"Corrected, and still prespecified: {format_list(self.corrected)}.")
        if self.post_hoc:
            lines.append(f"Reported as post hoc: {format_list(self.post_hoc)}.")
        if self.neighbours and not latest.after_data:
            lines.append(
                f"Data have been analysed under another protocol in this directory "
                f"({format_list(self.neighbours)}). On the "
                "same data, nothing here is prespecified. If this is the same study, amend that protocol instead."
            )
        return "\n".join([*lines, PROOF_OF_DATE_NOTE])


def lock_draft(draft: Draft, findings: Sequence[Finding], amend: str | None) -> Locked:
    """Lock `draft`, or amend its lock for the reason `amend`. `findings` are those of its check."""
    from protocolkit.record.history import list_amendments
    from protocolkit.record.ledger import read_sibling_ledgers
    from protocolkit.record.lock import lock_protocol

    require_no_orphans(draft.path)
    if blocking_findings := [
        finding for finding in findings if finding.severity == "error" or finding.rule == "placeholder"
    ]:
        summary = Finding(rule="lock", message="Nothing was locked.", remedy="Mend the above, and lock again.")
        raise StudyError(
            *blocking_findings, *(finding for finding in findings if finding.rule == "corrected-fault"), summary
        )
    lock, is_new = lock_protocol(draft, amend, compute_size)
    correction = lock.versions[-1].correction
    return Locked(
        path=lock.file.path,
        latest=list_amendments(lock.versions, lock.prespecified_version)[-1],
        is_new=is_new,
        participants=(lock.versions[-1].size or {}).get("participants"),
        corrected=[*correction.analyses, *correction.hypotheses] if correction else [],
        post_hoc=_list_post_hoc_names(lock),
        neighbours=list(read_sibling_ledgers(draft.path)),
    )


def _list_post_hoc_names(lock: Lock) -> list[str]:
    from protocolkit.record.post_hoc import partition_plan

    if not lock.prespecified_version:
        return ["every analysis and hypothesis"]
    parts = partition_plan(lock.get_plan(lock.prespecified_version)[0], lock.versions[-1].plan)
    return [*parts.analyses, *parts.hypotheses]


def verify(folder: str | PathLike[str], data: str | PathLike[str] | pd.DataFrame) -> Verification:
    """Recompute the run in the output directory `folder` from `data`, and compare the results."""
    from protocolkit.record.verify import verify_output_directory

    return verify_output_directory(Path(folder), normalize_data_source(data))
