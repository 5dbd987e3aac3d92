"""An append-only JSON file, in which each entry holds the hash of the previous one."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from protocolkit.diagnostics import StudyError
from protocolkit.files import read_bytes, write_atomically
from protocolkit.record.storage import build_file_error, compute_sha256, encode_json

FORMAT_VERSION = 1
MAX_BYTES = 100_000_000

Entry = dict[str, Any]
ValueT = TypeVar("ValueT")


class _ChainFile(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    format_version: int
    entries: list[dict[str, Any]]
    last: str


def get_utc_timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _hash_entry(entry: Mapping[str, Any]) -> str:
    """Return the SHA-256 of `entry` as stored, including fields that this release does not know."""
    content = {key: value for key, value in entry.items() if key != "hash"}
    return compute_sha256(json.dumps(content, separators=(",", ":"), allow_nan=False).encode())


def extend_chain(entries: Sequence[Entry], content: Mapping[str, Any]) -> list[Entry]:
    """Return `entries` plus a new entry of `content`, with its `previous` and `hash` keys."""
    entry = json.loads(json.dumps({**content, "previous": entries[-1]["hash"] if entries else None}))
    return [*entries, {**entry, "hash": _hash_entry(entry)}]


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError
    return mapping


@dataclass(frozen=True)
class HashChain:
    path: Path
    kind: str
    remedy: str = "Restore it from a backup or from version control. It is not meant to be edited."

    def build_damage_error(self, cause: str) -> StudyError:
        return build_file_error(
            "damaged-record", self.path, f"The {self.kind} has been edited or damaged: {cause}.", self.remedy
        )

    def build_version_error(self) -> StudyError:
        message = f"The {self.kind} was written by a later release of protocolkit."
        return build_file_error("later-release", self.path, message, "Upgrade protocolkit.")

    def read_entries(self) -> list[Entry]:
        """Return the entries after checking their hashes, or [] if the file does not exist."""
        if not self.path.exists():
            return []
        try:
            values = json.loads(read_bytes(self.path, MAX_BYTES), object_pairs_hook=_reject_duplicate_keys)
            if values["format_version"] > FORMAT_VERSION:
                raise self.build_version_error()
            stored = msgspec.convert(values, _ChainFile)
            hashes = [_hash_entry(entry) for entry in stored.entries]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise self.build_damage_error("it is cut short, or not in its format") from None
        if (stored.format, stored.format_version) != (f"protocolkit {self.kind}", FORMAT_VERSION):
            raise self.build_damage_error("it is another kind of file")
        for index, entry in enumerate(stored.entries):
            if (entry.get("hash"), entry.get("previous")) != (hashes[index], hashes[index - 1] if index else None):
                raise self.build_damage_error(f"entry {index + 1} does not match its hash")
        if [stored.last] != hashes[-1:]:
            raise self.build_damage_error("its last entry is missing")
        return stored.entries

    def convert_value(self, value: Any, value_type: type[ValueT]) -> ValueT:
        try:
            return msgspec.convert(value, value_type)
        except msgspec.ValidationError as error:
            raise self.build_damage_error(str(error)) from None

    def serialize_entries(self, entries: Sequence[Entry]) -> bytes:
        head = {"format": f"protocolkit {self.kind}", "format_version": FORMAT_VERSION}
        return encode_json({**head, "entries": entries, "last": entries[-1]["hash"]})

    def append_entry(self, entries: Sequence[Entry], content: Mapping[str, Any]) -> list[Entry]:
        """Append `content` and return all entries. The caller must have held the file lock since it read `entries`."""
        new_entries = extend_chain(entries, content)
        if len(encoded := self.serialize_entries(new_entries)) > MAX_BYTES:
            message = f"The {self.kind} would pass the limit of {MAX_BYTES / 1e6:g} MB."
            raise build_file_error("file", self.path, message, "Nothing was added to it.")
        write_atomically(self.path, encoded)
        return new_entries
