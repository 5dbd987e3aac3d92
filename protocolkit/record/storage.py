"""Utilities of the stored formats: hashes, JSON encoding, errors and file locks."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.files import translate_os_errors

LOCK_TIMEOUT_SECONDS = 60


def compute_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def encode_json(value: Any) -> bytes:
    return (json.dumps(value, indent=1, allow_nan=False, ensure_ascii=False) + "\n").encode()


def build_file_error(rule: str, path: Path, message: str, remedy: str) -> StudyError:
    return StudyError(Finding(rule=rule, file=str(path), message=message, remedy=remedy))


@contextmanager
def acquire_file_lock(path: Path) -> Iterator[None]:
    """Hold an exclusive lock on `path`. Raise StudyError after `LOCK_TIMEOUT_SECONDS`. The OS releases it on exit."""
    from filelock import FileLock, Timeout

    file_lock = FileLock(path.with_name(f".{path.name}.busy"), timeout=LOCK_TIMEOUT_SECONDS)
    with translate_os_errors(path, "write"):
        try:
            file_lock.acquire()
        except Timeout:
            raise build_file_error(
                "file", path, "Another command is writing this file.", "Try again when it ends."
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows deletes no open file; there, `release` deletes it
            Path(file_lock.lock_file).unlink()  # filelock detects this, and a waiting process retries
        file_lock.release()
