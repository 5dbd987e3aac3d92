"""The inputs of a run other than its data. An output directory stores them as plan.json."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from protocolkit.plan.fingerprint import compute_stored_fingerprint, convert_plan_to_json
from protocolkit.plan.model import Plan
from protocolkit.record.draft import Draft, RegistrationDetails
from protocolkit.record.earlier_runs import EarlierAnalysis
from protocolkit.record.hash_chain import Entry, HashChain, extend_chain
from protocolkit.record.history import Correction, Version, find_correcting_version, get_plan_file, parse_versions
from protocolkit.record.interim_blinding import conceal_block_sizes, has_block_sizes
from protocolkit.record.ledger import LedgerEntry
from protocolkit.record.lock import Lock

REVISION = 1  # of what a run records. Release 0.2.0 stored none, which reads as 0


@dataclass(frozen=True, kw_only=True)
class EarlierLook:
    look: int
    information: dict[str, float]  # by hypothesis, at its latest run
    data_files: int  # how many different ones were analysed as this look


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    revision: int = 0
    lock: list[Entry] = field(default_factory=list)
    draft: dict[str, Any] | None = None  # the Plan, if there is no lock
    prespecified: int = 0  # the number of the last version from before the data
    numbers: RegistrationDetails
    enrolment: int | None = None  # of a draft with interim looks, as it was sized
    look: int | None = None
    earlier: tuple[EarlierLook, ...] = ()
    simulated: bool = False  # the data are a rehearsal's
    restarts: tuple[str, ...] = ()  # the reason for each new draw of the allocation
    is_stopped: bool = False  # conduct.yaml says why the study ended
    earlier_analyses: tuple[EarlierAnalysis, ...] = ()
    # These three are set only as plan.json is written.
    run: LedgerEntry | None = None  # as the ledger has it
    files: dict[str, str] | None = None  # the SHA-256 of each other file of the run
    concealed_fingerprint: str | None = None  # of the latest Plan, if plan.json lacks its block sizes


@dataclass(frozen=True)
class RunInputs:
    settings: RunSettings
    versions: Sequence[Version]
    plan: Plan  # the latest
    fingerprint: str

    @classmethod
    def from_draft(cls, draft: Draft, lock: Lock, look: int | None) -> RunInputs:
        looks = count_looks(lock.versions[lock.prespecified_version - 1].plan if lock.versions else draft.plan)
        settings = RunSettings(
            revision=REVISION,
            lock=lock.entries,
            draft=None if lock.versions else convert_plan_to_json(draft.plan),
            prespecified=lock.prespecified_version,
            numbers=draft.registration_details,
            look=look,
            earlier=_list_earlier_looks(lock.runs, min(look or looks, looks)),
        )
        return cls._from_settings(lock.file, settings)

    @classmethod
    def load(cls, directory: Path) -> RunInputs:
        file = get_plan_file(directory)
        return cls._from_settings(file, file.convert_value(file.read_entries()[-1], RunSettings))

    @classmethod
    def _from_settings(cls, file: HashChain, settings: RunSettings) -> RunInputs:
        versions = parse_versions(file, settings.lock, is_concealed=settings.concealed_fingerprint is not None)
        if not 0 <= settings.prespecified <= sum(not version.after_data for version in versions):
            raise file.build_damage_error("it calls a version prespecified that is not")
        if versions:
            return cls(settings, versions, versions[-1].plan, versions[-1].fingerprint)
        plan = file.convert_value(settings.draft, Plan)
        return cls(
            settings, versions, plan, settings.concealed_fingerprint or compute_stored_fingerprint(settings.draft or {})
        )

    @property
    def prespecified_fingerprint(self) -> str | None:
        return self.versions[self.settings.prespecified - 1].fingerprint if self.settings.prespecified else None

    @property
    def correction(self) -> Correction | None:
        version = find_correcting_version(self.versions, self.settings.prespecified)
        return version.correction if version else None

    def replace_settings(self, **changes: Any) -> RunInputs:
        return replace(self, settings=replace(self.settings, **changes))

    def to_bytes(self, is_final: bool) -> bytes:
        """Return plan.json. Unless `is_final`, it has no block sizes, which would make allocations predictable."""
        entry = msgspec.to_builtins(self.settings)
        if not is_final and any(map(has_block_sizes, (self.plan, *(version.plan for version in self.versions)))):
            entry = conceal_block_sizes(entry, self.fingerprint)
        return get_plan_file(Path()).serialize_entries(extend_chain([], entry))


def count_looks(plan: Plan) -> int:
    return len(plan.design.interim.looks) if plan.design.interim else 0


def _list_earlier_looks(runs: Sequence[LedgerEntry], look: int) -> tuple[EarlierLook, ...]:
    by_look = {number: [run for run in runs if run.look == number] for number in range(1, look)}
    return tuple(
        EarlierLook(look=number, information=look_runs[-1].information, data_files=_count_data_sets(look_runs))
        for number, look_runs in by_look.items()
        if look_runs
    )


def _count_data_sets(runs: Sequence[LedgerEntry]) -> int:
    return sum(not any(map(run.has_same_data, runs[:index])) for index, run in enumerate(runs))
