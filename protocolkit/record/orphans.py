"""The records beside a protocol, and those whose protocol was renamed or deleted."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from protocolkit.diagnostics import Finding, StudyError, format_list

_RECORD_SUFFIXES = (".lock", ".ledger", ".allocation")
_PROTOCOL_SUFFIXES = (".yaml", ".yml", ".txt")
_SIGNATURE = b'"format": "protocolkit '  # other programs write .lock files too
_HEAD_BYTES = 100


def locate_protocol(path: Path) -> Path:
    """Return the absolute path that names the records of `path`. A symbolic link shares those of its target."""
    with suppress(OSError, RuntimeError):  # reading the protocol reports a broken link
        if path.is_symlink() and not any(path.with_suffix(suffix).exists() for suffix in _RECORD_SUFFIXES):
            return path.resolve()
    return path.absolute()


def _is_record(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as stream:
        return _SIGNATURE in stream.read(_HEAD_BYTES)
    return False


def find_orphans(protocol: Path) -> list[Finding]:
    """Return an error for each name that has records, but no protocol, in the directory of `protocol`."""
    paths = sorted(protocol.parent.glob("*.*"))
    suffixes = (*_PROTOCOL_SUFFIXES, protocol.suffix.lower())
    owners = {protocol.stem, *(path.stem for path in paths if path.suffix.lower() in suffixes)}
    orphans: dict[str, list[str]] = {}
    for path in paths:
        if path.suffix in _RECORD_SUFFIXES and path.stem not in owners and _is_record(path):
            orphans.setdefault(path.stem, []).append(path.name)
    return [_describe_orphans(protocol, stem, names) for stem, names in orphans.items()]


def _describe_orphans(protocol: Path, stem: str, names: list[str]) -> Finding:
    if protocol.with_name(f"{stem}-allocation").is_dir():
        names = [*names, f"{stem}-allocation"]
    renames = {name: protocol.stem + name.removeprefix(stem) for name in names}
    adoption = "rename " + format_list(f"{old} to {new}" for old, new in renames.items())
    if any(protocol.with_name(name).exists() for name in renames.values()):
        adoption = f"keep a copy of the protocol as {stem}{protocol.suffix}, so that both sets of records count"
    message = f"This directory holds {format_list(names)}, but no protocol named {stem}{protocol.suffix}."
    remedy = f"If {protocol.name} is that study, {adoption}. Otherwise move them to another directory."
    return Finding(rule="orphaned-record", file=str(protocol), message=message, remedy=remedy)


def require_no_orphans(protocol: Path) -> None:
    if findings := find_orphans(protocol):
        raise StudyError(*findings)
