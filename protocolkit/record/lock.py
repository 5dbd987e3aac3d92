"""The lock beside a protocol: reading it, comparing the protocol with it, and adding a version."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version as get_installed_version
from pathlib import Path
from typing import Any

from msgspec import convert

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.plan.fingerprint import compute_plan_fingerprint, compute_stored_fingerprint, convert_plan_to_json
from protocolkit.plan.model import Plan
from protocolkit.protocol.source import Source
from protocolkit.record.changes import Difference, find_source_differences
from protocolkit.record.corrections import amend_plan, correct_plan, describe_correction, describe_fault
from protocolkit.record.draft import Draft
from protocolkit.record.hash_chain import Entry, HashChain, get_utc_timestamp
from protocolkit.record.history import PLAN_FILE, Version, find_correcting_version, get_plan_file, parse_versions
from protocolkit.record.known_faults import Fault, find_faults
from protocolkit.record.ledger import LedgerEntry, read_ledger
from protocolkit.record.post_hoc import partition_plan
from protocolkit.record.repair import resolve_source
from protocolkit.record.storage import acquire_file_lock, build_file_error

MAX_LISTED_CHANGES = 30
_METHODS_KEY_PATH = ("choice_of_methods",)  # what an amendment of an unchanged protocol changes
_PROSE_KEYS = ("front", "ethics", "accepted")  # the parts of a Plan on which its size cannot depend


@dataclass(frozen=True)
class Lock:
    """The lock and the ledger of a protocol. `versions` is empty if the protocol is not locked."""

    file: HashChain
    entries: list[Entry]
    versions: list[Version]
    runs: list[LedgerEntry]

    @classmethod
    def load(cls, protocol: Path) -> Lock:
        """Read and check the lock and the ledger beside `protocol`."""
        file = HashChain(protocol.with_suffix(".lock"), "lock")
        runs = read_ledger(protocol)
        entries = file.read_entries()
        lock = cls(file, entries, parse_versions(file, entries), runs)
        for run in runs:
            if run.lock and run.lock[:1] == lock.hashes[:1] and run.lock != lock.hashes[: len(run.lock)]:
                raise file.build_damage_error(f"it lacks the version {len(run.lock)} that was run on {run.time[:10]}")
        return lock

    @property
    def hashes(self) -> tuple[str, ...]:
        return tuple(version.hash for version in self.versions)

    @property
    def prespecified_version(self) -> int:
        """The number of the last version from before any data were analysed, or 0.

        It also consults the ledger, since a version may have been added in a directory without the ledger.
        """
        for version in self.versions:
            if version.after_data or any(run.time < version.time and version.hash not in run.lock for run in self.runs):
                return version.version - 1
        return len(self.versions)

    @property
    def has_results(self) -> bool:
        """Whether an output directory beside the lock holds a real run of it, even if the ledger is lost."""
        for path in self.file.path.parent.glob(f"*/{PLAN_FILE}"):
            with suppress(StudyError):
                for run in get_plan_file(path.parent).read_entries():
                    if self.entries and run.get("lock", [])[:1] == self.entries[:1] and not run.get("simulated"):
                        return True
        return False

    @property
    def source(self) -> Source:
        return self.get_source(len(self.versions))

    def get_source(self, number: int) -> Source:
        return Source(str(self.file.path), "\n".join(self.versions[number - 1].source))

    def get_plan(self, number: int) -> tuple[Plan, dict[str, Any], str]:
        """Return the Plan that is run for the version `number`, its JSON, and the release that resolved it."""
        if (later := find_correcting_version(self.versions, number)) and later.correction:
            return later.correction.plan, self.entries[later.version - 1]["correction"]["plan"], later.release
        return self.versions[number - 1].plan, self.entries[number - 1]["plan"], self.versions[number - 1].release

    def find_version_faults(self, number: int) -> list[Fault]:
        """Return the faults that keep the version `number` from being run."""
        plan, _, release = self.get_plan(number)
        return [fault for fault in find_faults(plan, release) if fault.needs_amendment]

    def find_faults(self) -> list[Fault]:
        """Return the faults of the last version and of the prespecified one, each once."""
        numbers = filter(None, (self.prespecified_version, len(self.versions)))
        return list(dict.fromkeys(fault for number in numbers for fault in self.find_version_faults(number)))

    def require_no_faults(self, draft: Draft) -> None:
        if faults := self.find_faults():
            findings = [describe_fault(fault, draft.path, bool(self.runs)) for fault in faults]
            raise StudyError(*draft.build_error().findings, *findings)

    def _has_same_fingerprint(self, draft: Draft) -> bool:
        return draft.resolved is not None and compute_plan_fingerprint(draft.resolved) == self.versions[-1].fingerprint

    def find_differences(self, draft: Draft) -> list[Difference]:
        """Return the differences of `draft` from the last version, ignoring this release's new defaults and checks."""
        if tuple(draft.document.source.lines) == self.versions[-1].source or self._has_same_fingerprint(draft):
            return []
        if not draft.document.values:
            raise draft.build_error()
        edits = find_source_differences(self.source, draft.document.source)
        if substantive := [difference for difference in edits if not difference.may_be_cosmetic]:
            return substantive
        reread_plan = resolve_source(self.source)
        if draft.resolved is None:
            if reread_plan:  # the errors are the draft's own
                raise draft.build_error()
            return edits
        return (
            []
            if reread_plan and compute_plan_fingerprint(reread_plan) == compute_plan_fingerprint(draft.resolved)
            else edits
        )

    def find_outdated_names(self, draft: Draft) -> list[str]:
        """Return the analyses and hypotheses of an unchanged `draft` for which this release has other methods."""
        if draft.resolved is None or self._has_same_fingerprint(draft):
            return []
        partition = partition_plan(self.versions[-1].plan, draft.resolved)
        return list(filter(None, [*partition.analyses.values(), *partition.hypotheses.values()]))

    def require_unchanged(self, draft: Draft) -> None:
        if not (edits := self.find_differences(draft)):
            return
        last = self.versions[-1]
        name = draft.path.name
        lines = [f"The protocol has changed since version {last.version} was locked on {last.time[:10]}:"]
        lines += [f"  - {difference.to_change()}" for difference in edits[:MAX_LISTED_CHANGES]]
        if len(edits) > MAX_LISTED_CHANGES:
            lines.append(f"  - and {len(edits) - MAX_LISTED_CHANGES} more")
        remedy = (
            f"Either revert the protocol (its locked text is in {self.file.path.name}), or record an amendment: "
            f'protocolkit lock {name} --amend "reason"'
        )
        if self.runs:
            remedy += "\n  Data have been analysed, so what an amendment adds or changes is reported as post hoc."
        changed = Finding(rule="protocol-changed", file=str(draft.path), message="\n".join(lines), remedy=remedy)
        faults = [describe_fault(fault, draft.path, bool(self.runs)) for fault in self.find_faults()]
        raise StudyError(*draft.build_error().findings, *faults, changed)


def lock_protocol(
    draft: Draft, reason: str | None, compute_size: Callable[[Plan], Mapping[str, Any] | None]
) -> tuple[Lock, bool]:
    """Lock `draft`, or amend its lock for `reason`. Return the lock, and whether a version was added."""
    with acquire_file_lock(draft.path.with_suffix(".lock")):
        lock = Lock.load(draft.path)
        if reason is None and lock.versions:
            lock.require_unchanged(draft)
            lock.require_no_faults(draft)
            return lock, False
        stored = convert_plan_to_json(draft.plan)
        faults = lock.find_faults()
        version_count = len(lock.versions)
        edits = [] if reason is None else _validate_amendment(lock, draft, reason)
        previous_plan = lock.entries[-1]["plan"] if lock.entries else {}
        if previous_plan and not any(difference.key_path == _METHODS_KEY_PATH for difference in edits):
            latest_faults = lock.find_version_faults(version_count)
            stored = amend_plan(previous_plan, lock.source, stored, draft.document.source, edits, latest_faults)
        is_reworded = not faults and all(
            value == previous_plan.get(key) for key, value in stored.items() if key not in _PROSE_KEYS
        )
        size = lock.versions[-1].size if is_reworded else compute_size(convert(stored, Plan))
        changes = [*map(describe_correction, faults), *(difference.to_change() for difference in edits)]
        after_data = bool(read_ledger(draft.path)) or lock.prespecified_version < version_count or lock.has_results
        entry = {
            "version": version_count + 1,
            "time": get_utc_timestamp(),
            "reason": reason and reason.strip(),
            "after_data": after_data,
            "fingerprint": compute_stored_fingerprint(stored),
            "release": get_installed_version("protocolkit"),
            "changes": [asdict(change) for change in changes],
            "source": draft.document.source.lines,
            "plan": stored,
            "size": size,
            "correction": _correct_prespecified_plan(lock, draft) if after_data else None,
        }
        lock.file.append_entry(lock.entries, entry)
        return Lock.load(draft.path), True


def _correct_prespecified_plan(lock: Lock, draft: Draft) -> dict[str, Any] | None:
    if not ((number := lock.prespecified_version) and (faults := lock.find_version_faults(number))):
        return None
    correction = correct_plan(lock.get_plan(number)[1], lock.get_source(number), draft.document.source, faults)
    if correction is None:
        message = f"Cannot apply this amendment to version {number}, which was prespecified and must be corrected."
        raise build_file_error(
            "lock", draft.path, message, "Amend with the correction alone first, and then with the rest."
        )
    return {"version": number, **correction}


def _validate_amendment(lock: Lock, draft: Draft, reason: str) -> list[Difference]:
    """Return the differences that an amendment records. Raise StudyError if there are none, or `reason` is invalid."""
    if not lock.versions:
        raise build_file_error(
            "lock", draft.path, "The protocol has no lock to amend.", "Lock it first, without --amend."
        )
    if not (reason.strip() and " ".join(reason.split()).isprintable()):
        raise build_file_error(
            "lock", draft.path, "An amendment needs a reason, in plain text.", "The report will print it."
        )
    if not ((edits := lock.find_differences(draft)) or lock.find_faults()):
        if lock.find_outdated_names(draft):
            return [
                Difference(
                    _METHODS_KEY_PATH,
                    "as locked",
                    f"the defaults of protocolkit {get_installed_version('protocolkit')}",
                )
            ]
        message = f"The plan is as it was locked in version {len(lock.versions)}, so there is nothing to amend."
        raise build_file_error(
            "lock", draft.path, message, "Comments, layout, and registration or approval numbers need none."
        )
    return edits
