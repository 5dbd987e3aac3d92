"""Copies of a locked protocol that were saved under another name in its directory, and perhaps edited."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from protocolkit.diagnostics import StudyError
from protocolkit.record.hash_chain import HashChain
from protocolkit.record.history import Version, parse_versions


def find_fingerprints_of_copies(protocol: Path) -> set[str]:
    """Return the fingerprints in the lock of `protocol`, and in each lock beside it that has had one of its titles."""
    titles = {version.plan.front.title for version in _read_versions(protocol.with_suffix(".lock"))}
    fingerprints: set[str] = set()
    for path in protocol.parent.glob("*.lock"):
        versions = _read_versions(path)
        if any(version.plan.front.title in titles for version in versions):
            fingerprints.update(version.fingerprint for version in versions)
    return fingerprints


def _read_versions(path: Path) -> list[Version]:
    with suppress(StudyError):  # another program's lock, or a damaged one
        file = HashChain(path, "lock")
        return parse_versions(file, file.read_entries())
    return []
