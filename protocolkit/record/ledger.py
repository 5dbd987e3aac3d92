"""The ledger beside a protocol: when real data were analysed, and under which plan."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from protocolkit.diagnostics import StudyError
from protocolkit.record.hash_chain import HashChain
from protocolkit.record.storage import acquire_file_lock


@dataclass(frozen=True, kw_only=True)
class LedgerEntry:
    time: str
    data: str  # its SHA-256
    fingerprint: str
    lock: tuple[str, ...]  # the hash of each version that the lock then had
    look: int | None = None
    information: dict[str, float] = field(default_factory=dict)  # by hypothesis
    decision: str | None = None  # at an interim look
    is_of_other_plan: bool = False  # another protocol in the directory analysed these data before the lock
    rows: int | None = None
    digests: dict[str, str] = field(default_factory=dict)  # of the values, by a hash of the variables that it covers

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.time, self.data, self.fingerprint

    def has_same_data(self, other: LedgerEntry) -> bool:
        """Return whether `other` analysed the same values, perhaps from a file that was saved again."""
        shared = {key: self.digests[key] == other.digests[key] for key in self.digests.keys() & other.digests.keys()}
        if self.data == other.data:  # a DataFrame's SHA-256 covers only the prespecified variables
            return all(is_equal for key, is_equal in shared.items() if "/" in key)
        return bool(shared) and all(shared.values())


def _get_ledger(protocol: Path) -> HashChain:
    return HashChain(protocol.with_suffix(".ledger"), "ledger")


def read_ledger(protocol: Path) -> list[LedgerEntry]:
    ledger = _get_ledger(protocol)
    return ledger.convert_value(ledger.read_entries(), list[LedgerEntry])


def read_sibling_ledgers(protocol: Path) -> dict[str, list[LedgerEntry]]:
    """Return the runs of the other ledgers beside `protocol`, by file name. One may be of a renamed copy of it."""
    runs = {}
    for path in sorted(set(protocol.parent.glob("*.ledger")) - {_get_ledger(protocol).path}):
        with suppress(StudyError):  # it is damaged, or another program's file
            runs[path.name] = read_ledger(path)
    return runs


def append_to_ledger(protocol: Path, runs: Sequence[LedgerEntry]) -> None:
    ledger = _get_ledger(protocol)
    try:
        with acquire_file_lock(ledger.path):
            entries = ledger.read_entries()
            for run in runs:
                entries = ledger.append_entry(entries, asdict(run))
    except StudyError as error:
        explanation = "No result is given until the run is recorded in this ledger, beside the protocol."
        raise error.prefix_remedies(explanation) from None
