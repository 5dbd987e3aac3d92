"""Reading and writing whole files, with errors that a user can act on."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources.abc import Traversable
from pathlib import Path

from protocolkit.diagnostics import Finding, StudyError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK_BYTES = 1 << 20
_DEFAULT_REMEDY = "Check the path, the permissions and the free space, and that no other program has it open."
_REMEDIES: dict[type[OSError], str] = {
    FileNotFoundError: "Check its name and ending, and the folder that you are in. Put a name with spaces in quotes.",
    IsADirectoryError: "Name a file in that folder.",
}


@contextmanager
def translate_os_errors(path: Path, verb: str) -> Iterator[None]:
    """Raise an OSError from the block as a StudyError about `path`. `verb` names the operation."""
    try:
        yield
    except OSError as error:
        message = f"Cannot {verb} this file: {(error.strerror or str(error)).lower()}."
        remedy = _REMEDIES.get(type(error), _DEFAULT_REMEDY)
        raise StudyError(Finding(rule="file", file=str(path), message=message, remedy=remedy)) from None


def read_bytes(path: Path, limit: int) -> bytes:
    """Return the content of `path`. Raise StudyError if it is unreadable or larger than `limit` bytes."""
    with translate_os_errors(path, "read"), path.open("rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        # read(n) allocates n bytes. Pipes and devices have no size, and are read in blocks.
        blocks = [] if size > limit else [stream.read(size)]
        while size <= limit and (block := stream.read(_BLOCK_BYTES)):
            blocks.append(block)
            size += len(block)
    if size > limit:
        message = f"The file is larger than the limit of {limit / 1e6:g} MB."
        raise StudyError(Finding(rule="file", file=str(path), message=message, remedy="Is it the right file?"))
    return b"".join(blocks)


def list_package_files(directory: Traversable, suffix: str) -> list[Traversable]:
    """Return the files of `directory` that end in `suffix`, by name, without hidden ones such as `.DS_Store`."""
    paths = (path for path in directory.iterdir() if path.name.endswith(suffix) and not path.name.startswith("."))
    return sorted(paths, key=lambda path: path.name)


def decode_text(content: bytes, encoding: str | None = None) -> str:
    """Decode `content` as `encoding`, or else as one of `ENCODINGS`. Raise UnicodeError on failure."""
    if encoding or content.isascii():
        return content.decode(encoding or "ascii").removeprefix("\ufeff")
    from charset_normalizer import from_bytes

    # With a sample of one byte it judges by validity alone. Its statistics mistake tables that are rich in signs.
    match = from_bytes(
        content, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UnicodeError(f"The content is in none of {ENCODINGS}.")
    return str(match)


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path`. After a crash or a full disk, `path` holds either the old or the new content."""
    temporary_path = path.with_name(f".{path.name}.{os.urandom(6).hex()}.part")
    with translate_os_errors(path, "write"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary_path.open("xb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
