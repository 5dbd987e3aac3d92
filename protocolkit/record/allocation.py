"""The allocation record beside a protocol. It holds hashes of what was drawn, and reveals no assignment."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from protocolkit.data.export import encode_csv
from protocolkit.diagnostics import StudyError
from protocolkit.files import read_bytes, write_atomically
from protocolkit.planning.allocation.keyed_random import KeyedRandom
from protocolkit.planning.allocation.lists import AllocationRows
from protocolkit.planning.allocation.scheme import AllocationScheme
from protocolkit.record.allocation_secret import create_concealed_directory, create_secret, read_secret
from protocolkit.record.copies import find_fingerprints_of_copies
from protocolkit.record.hash_chain import MAX_BYTES, Entry, HashChain, get_utc_timestamp
from protocolkit.record.storage import acquire_file_lock, build_file_error, compute_sha256, encode_json

_RESTART_REMEDY = 'To abandon it and draw anew, which is recorded, add --restart "reason".'


@dataclass(frozen=True, kw_only=True)
class AllocationState:
    """The state of an allocation after one step."""

    time: str = ""
    round: int = 1
    reason: str | None = None  # for starting this round
    fingerprint: str  # of the plan
    secret: str  # its SHA-256
    scheme: str | None = None  # a keyed hash, since it covers the block sizes
    strata: dict[str, tuple[str, ...]] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # a keyed hash of each list, by its name
    minimized: int = 0


@dataclass
class AllocationSession:
    """One command's exclusive access to the allocation record."""

    record: HashChain
    entries: list[Entry]
    state: AllocationState
    draws: KeyedRandom
    output_directory: Path
    secret_path: Path

    @property
    def concealed_directory(self) -> Path:
        return self.output_directory / "concealed"

    def format_file_name(self, stem: str) -> str:
        return stem if self.state.round == 1 else f"round-{self.state.round}-{stem}"

    def save_state(self) -> None:
        saved = self.record.convert_value(self.entries[-1], AllocationState) if self.entries else None
        if saved is None or replace(self.state, time=saved.time) != saved:
            self.entries = self.record.append_entry(self.entries, asdict(replace(self.state, time=get_utc_timestamp())))

    def register_scheme(self, scheme: AllocationScheme, clusters: Sequence[str] = ()) -> None:
        """Record `scheme`. Raise StudyError if it changed within a round, other than by an added stratum."""
        fixed_settings = json.dumps(
            [scheme.method, scheme.slots, scheme.block_sizes, list(scheme.strata), list(clusters)]
        )
        digest = self.draws.derive_stream("scheme", fixed_settings).key.hex()
        keeps_strata = all(set(old) <= set(scheme.strata.get(name, ())) for name, old in self.state.strata.items())
        if self.state.scheme not in (None, digest) or not keeps_strata:
            message = (
                "An allocation has been drawn, and its method, arms, blocks, strata or clusters have since changed."
            )
            raise build_file_error("allocation", self.record.path, message, f"Revert the change. {_RESTART_REMEDY}")
        self.state = replace(self.state, scheme=digest, strata=dict(scheme.strata))

    def write_list(self, directory: Path, stem: str, rows: AllocationRows, formats: Sequence[str]) -> list[Path]:
        """Write `rows` to `directory`. Equal rows always get the same file name, and other rows never get it."""
        digest = self.draws.derive_stream("file", compute_sha256(json.dumps(rows).encode())).key.hex()
        names = (
            self.format_file_name(stem if count == 1 else f"{stem}-{count}")
            for count in range(1, len(self.state.files) + 2)
        )
        name = next(name for name in names if self.state.files.get(name, digest) == digest)
        contents = {
            directory / f"{name}.{extension}": encode_csv(rows) if extension == "csv" else encode_json({"rows": rows})
            for extension in formats
        }
        for path, content in contents.items():
            if path.exists() and read_bytes(path, MAX_BYTES) != content:
                message = "This file is not the list as it was drawn, and it is never overwritten."
                raise build_file_error(
                    "allocation", path, message, "For a clean copy, move it, or use --out and --secret."
                )
        self.state = replace(self.state, files={**self.state.files, name: digest})
        self.save_state()
        for path, content in contents.items():
            if not path.exists():
                write_atomically(path, content)
        return list(contents)


def _get_allocation_record(protocol: Path) -> HashChain:
    return HashChain(protocol.with_suffix(".allocation"), "allocation record")


def read_restart_reasons(protocol: Path) -> tuple[str, ...]:
    """Return the reason for each restart of the allocation of `protocol`."""
    record = _get_allocation_record(protocol)
    reasons = {
        state.round: state.reason for state in record.convert_value(record.read_entries(), list[AllocationState])
    }
    return tuple(filter(None, reasons.values()))


def _locate_secret(concealed: Path, round_number: int, is_new: bool) -> Path:
    """Return the path of the secret of a round. Release 0.2.0 kept the first secret in every round."""
    path = concealed / f"round-{round_number}-secret.txt"
    return path if is_new or path.exists() else concealed / "secret.txt"


def _require_no_randomized_copy(record_path: Path, fingerprint: str) -> None:
    """Raise StudyError if a copy of this protocol, under another name in its directory, has been randomized."""
    fingerprints = {fingerprint, *find_fingerprints_of_copies(record_path)}
    for path in sorted(record_path.parent.glob("*.allocation")):
        entries = []
        with suppress(StudyError):  # another study's record may be damaged
            entries = _get_allocation_record(path).read_entries()
        if any(entry.get("fingerprint") in fingerprints for entry in entries):
            message = f"This study has already been randomized under another name, as {path.name} records."
            remedy = f"Amend and use the protocol named {path.stem}. Another study needs its own title or directory."
            raise build_file_error("allocation", record_path, message, remedy)


@contextmanager
def open_allocation_session(
    protocol: Path, fingerprint: str, output_directory: Path, secret_path: Path | None, restart: str | None
) -> Iterator[AllocationSession]:
    """Yield a session that holds the file lock of the allocation record. `restart` is the reason for a new round."""
    record = _get_allocation_record(protocol)
    concealed_directory = output_directory / "concealed"
    with acquire_file_lock(record.path):
        entries = record.read_entries()
        last_state = record.convert_value(entries[-1], AllocationState) if entries else None
        if restart is not None and not (last_state and restart.strip() and restart.isprintable()):
            message = "--restart needs a reason, and an allocation that has been drawn."
            raise build_file_error("allocation", protocol, message, "Give the reason, or leave out --restart.")
        if restart and secret_path:
            message = "--restart draws a new secret, so it cannot be combined with --secret."
            raise build_file_error("allocation", protocol, message, "Leave out one of them.")
        if last_state is None:
            _require_no_randomized_copy(record.path, fingerprint)
        round_number = last_state.round + (1 if restart else 0) if last_state else 1
        path = secret_path or _locate_secret(concealed_directory, round_number, is_new=bool(restart))
        if last_state and not restart and not path.exists():
            message = f"An allocation has been drawn for this protocol, but its secret is not at {path}."
            raise build_file_error(
                "allocation", record.path, message, f"Use the same --out as then, or --secret. {_RESTART_REMEDY}"
            )
        if not (last_state or secret_path) and any(
            file.suffix in (".csv", ".json", ".log") for file in concealed_directory.glob("*")
        ):
            message = f"This directory holds another allocation, or {record.path.name} has been lost."
            remedy = "Give each study its own --out. To go on with this allocation, name its secret with --secret."
            raise build_file_error("allocation", concealed_directory, message, remedy)
        create_concealed_directory(concealed_directory)
        if not (secret_path or path.exists()):
            create_secret(path)
        key = read_secret(path)
        if restart and any(entry.get("secret") == compute_sha256(key) for entry in entries):
            raise build_file_error(
                "allocation", path, "This secret has been used in an earlier round.", "Remove this copy."
            )
        if last_state is None or restart:
            state = AllocationState(round=round_number, reason=restart, fingerprint="", secret=compute_sha256(key))
        elif (state := last_state).secret != compute_sha256(key):
            raise build_file_error(
                "allocation", path, "The allocation was drawn from another secret.", "Name it with --secret."
            )
        yield AllocationSession(
            record,
            entries,
            replace(state, fingerprint=fingerprint),
            KeyedRandom(key).derive_stream(state.round),
            output_directory,
            path,
        )
