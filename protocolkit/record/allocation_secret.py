"""The secret key of an allocation, and the directory that conceals its lists."""

from __future__ import annotations

import re
import secrets
from pathlib import Path

from protocolkit.files import read_bytes, translate_os_errors, write_atomically
from protocolkit.record.storage import build_file_error

_HEADER = "protocolkit secret 1"
_MAX_BYTES = 1000


def create_concealed_directory(directory: Path) -> None:
    """Create `directory`, readable by its owner only and ignored by git."""
    with translate_os_errors(directory, "write"):
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (directory / ".gitignore").exists():
        write_atomically(directory / ".gitignore", b"*\n")


def create_secret(path: Path) -> None:
    write_atomically(path, f"{_HEADER}\n{secrets.token_hex(32)}\n".encode())


def read_secret(path: Path) -> bytes:
    if not (match := re.fullmatch(rf"{_HEADER}\s+([0-9a-f]{{64}})\s*".encode(), read_bytes(path, _MAX_BYTES))):
        raise build_file_error(
            "allocation", path, "This is not a secret that protocolkit wrote.", "Restore it from a backup."
        )
    return bytes.fromhex(match[1].decode())
