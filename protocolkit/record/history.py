"""The versions of a plan, as a lock and an output directory store them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version as get_installed_version
from pathlib import Path
from typing import Any

from protocolkit.plan.fingerprint import compute_stored_fingerprint
from protocolkit.plan.model import Plan
from protocolkit.record.changes import Change
from protocolkit.record.hash_chain import Entry, HashChain

PLAN_FILE = "plan.json"
PROOF_OF_DATE_NOTE = (
    "A lock is the investigators' own record; the proof of its date is the fingerprint deposited with a registry or "
    "an ethics board."
)


@dataclass(frozen=True, kw_only=True)
class Correction:
    """The Plan that is run in place of a prespecified one whose faults were corrected after data had been analysed."""

    version: int  # the prespecified one
    plan: Plan
    analyses: tuple[str, ...]  # those that were replaced
    hypotheses: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Version:
    version: int
    time: str
    reason: str | None
    after_data: bool
    fingerprint: str
    release: str
    changes: tuple[Change, ...]
    source: tuple[str, ...]
    plan: Plan
    size: Mapping[str, Any] | None
    hash: str
    correction: Correction | None = None


@dataclass(frozen=True, kw_only=True)
class Amendment:
    """One version, for documents. Version 1 has no reason and no changes."""

    version: int
    date: str
    reason: str | None
    fingerprint: str
    after_data: bool
    changes: list[str]
    change_records: tuple[Change, ...] = ()  # what `changes` holds as sentences


def get_plan_file(directory: Path) -> HashChain:
    return HashChain(
        directory / PLAN_FILE, "plan of a run", "Get the directory again from its source, or repeat the run."
    )


def parse_versions(file: HashChain, entries: Sequence[Entry], is_concealed: bool = False) -> list[Version]:
    """Return `entries` as Versions. Raise StudyError if a plan does not match its fingerprint.

    Anyone can recompute the chain's hashes, but cannot alter a deposited fingerprint.
    """
    if any(
        _parse_minor_release(str(entry.get("release"))) > _parse_minor_release(get_installed_version("protocolkit"))
        for entry in entries
    ):
        raise file.build_version_error()
    versions = file.convert_value(entries, list[Version])
    for number, (version, entry) in enumerate(zip(versions, entries, strict=True), 1):
        if version.version != number or not (
            is_concealed or version.fingerprint == compute_stored_fingerprint(entry["plan"])
        ):
            raise file.build_damage_error(f"the plan of version {number} does not match its fingerprint")
    return versions


def find_correcting_version(versions: Sequence[Version], number: int) -> Version | None:
    """Return the last of `versions` that corrects the version `number`."""
    return next((later for later in versions[::-1] if later.correction and later.correction.version == number), None)


def _parse_minor_release(release: str) -> list[int]:
    return [int(part) for part in re.findall(r"[0-9]{1,9}", release)[:2]]


def list_amendments(versions: Sequence[Version], prespecified: int) -> list[Amendment]:
    """Return `versions` as Amendments. `prespecified` is the number of the last version before the data, or 0."""
    return [
        Amendment(
            version=version.version,
            date=version.time[:10],
            reason=version.reason,
            fingerprint=version.fingerprint,
            after_data=version.version > prespecified,
            changes=[str(change) for change in version.changes],
            change_records=version.changes,
        )
        for version in versions
    ]
