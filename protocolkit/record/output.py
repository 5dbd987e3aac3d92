"""Output directories. A manifest lists the files that each command wrote, so no other is replaced or deleted."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.files import read_bytes, translate_os_errors, write_atomically
from protocolkit.record.storage import acquire_file_lock, build_file_error, compute_sha256, encode_json

MANIFEST_PATH = ".protocolkit/files.json"
MAX_MANIFEST_BYTES = 20_000_000
_BLINDED_PREFIX = "blinded-"  # the prefix of the name of a set that was written with --blinded

FileHashes = dict[
    str, list[str]
]  # of each file as it was last written, and as it was before, in case that write was killed


class Manifest(msgspec.Struct):
    format: Literal[1]
    sets: dict[str, FileHashes]


def check_output_directory(directory: Path, files: Mapping[str, bytes], is_blinded: bool = False) -> None:
    """Raise the StudyError that `write_output_directory` would raise for `directory`, without writing."""
    with translate_os_errors(directory, "write"):
        if not (
            existing := next(path for path in (directory, *directory.absolute().parents) if path.exists())
        ).is_dir():
            raise build_file_error(
                "file", existing, "Cannot write into this: it is a file.", "Name a directory with --out."
            )
        new = {file: [compute_sha256(content)] for file, content in files.items()}
        _list_replaced(directory, _read_manifest(directory / MANIFEST_PATH), _get_set_name(files, is_blinded), new)


def _get_set_name(files: Mapping[str, bytes], is_blinded: bool) -> str:
    stem = PurePosixPath(next(iter(files))).stem
    return f"{_BLINDED_PREFIX}{stem}" if is_blinded else stem


def _list_replaced(directory: Path, sets: Mapping[str, FileHashes], name: str, new: FileHashes) -> FileHashes:
    """Return the hashes of the files that the set `name` will replace. Blinded sets and others are never mixed."""
    is_blinded = name.startswith(_BLINDED_PREFIX)
    others = [file for key, hashes in sets.items() if key.startswith(_BLINDED_PREFIX) != is_blinded for file in hashes]
    if is_blinded:  # no manifest lists the files of a copied run, or a protocol
        others += [
            path.name for pattern in ("plan.json", "*.yaml", "*.yml") for path in sorted(directory.glob(pattern))
        ]
    if other := next(
        (file for file in others if is_inside_directory(directory, file) and (directory / file).exists()), None
    ):
        state, example = ("is not blinded", "submission") if is_blinded else ("is blinded", "results")
        message = f"This directory holds {other}, which {state}. Blinded documents need a directory of their own."
        raise build_file_error(
            "output", directory, message, f"Choose another directory, for instance with --out {example}."
        )
    return _hash_existing_files(
        directory,
        {file: hashes for file, hashes in sets.get(name, {}).items() if is_inside_directory(directory, file)},
        new,
    )


def write_output_directory(directory: Path, files: Mapping[str, bytes], is_blinded: bool = False) -> list[Path]:
    """Write `files`, keyed by relative path, to `directory`, replacing the previous files of the same set.

    The first is the main file, and its stem names the set: `results.json` replaces all that came with the last
    `results.json`, and leaves `protocol.pdf` alone. The main file is removed first and written last, so if the process
    is killed, an existing main file has exactly the files of its own set.
    """
    main_file = next(iter(files))
    name = _get_set_name(files, is_blinded)
    manifest_path = directory / MANIFEST_PATH
    staging = manifest_path.with_name("new")
    new = {file: [compute_sha256(content)] for file, content in files.items()}
    with translate_os_errors(directory, "write"):
        manifest_path.parent.mkdir(parents=True, exist_ok=True)

    def write_manifest(hashes: FileHashes) -> None:
        write_atomically(manifest_path, encode_json({"format": 1, "sets": {**sets, name: hashes}}))

    with acquire_file_lock(manifest_path), translate_os_errors(directory, "write"):
        sets = _read_manifest(manifest_path)
        existing = _list_replaced(directory, sets, name, new)
        changed = [file for file in files if file == main_file or existing.get(file) != new[file]]
        try:
            for index, file in enumerate(changed):  # stage every file first, so that a full disk changes nothing
                write_atomically(staging / str(index), files[file])
                (directory / file).parent.mkdir(parents=True, exist_ok=True)
            write_manifest({file: existing.get(file, []) + new.get(file, []) for file in {**existing, **new}})
            outgoing = sorted((file for file in existing if file in changed or file not in new), key=main_file.__ne__)
            _move_files(
                [(directory / file, staging / f"old-{index}") for index, file in enumerate(outgoing)]
                + [(staging / str(index), directory / file) for index, file in enumerate(changed)][::-1]
            )
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return [directory / file for file in files]


def _move_files(moves: list[tuple[Path, Path]]) -> None:
    """Apply each (source, target) of `moves`. Roll back on any error, such as Ctrl-C or an open file on Windows."""
    with ExitStack() as undo:
        for source, target in moves:
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()


def is_rehearsal_output(path: Path) -> bool:
    """Return whether `rehearse` wrote `path`, and the file has not been edited or moved since."""
    hashes = _read_manifest(path.parent / MANIFEST_PATH).get("rehearsal", {}).get(path.name)
    with translate_os_errors(path, "read"):
        return hashes is not None and compute_sha256(path.read_bytes()) in hashes


def read_file_hashes(directory: Path, name: str) -> dict[str, str]:
    """Return the hash of each file of the set `name` as it was last written."""
    return {
        file: hashes[-1] for file, hashes in _read_manifest(directory / MANIFEST_PATH).get(name, {}).items() if hashes
    }


def _read_manifest(path: Path) -> dict[str, FileHashes]:
    if not path.exists():
        return {}
    try:
        return msgspec.json.decode(read_bytes(path, MAX_MANIFEST_BYTES), type=Manifest).sets
    except (ValueError, RecursionError):
        message = "This list of the directory's files is damaged, or was written by a later release."
        raise build_file_error("output", path, message, "Choose another directory with --out.") from None


def is_inside_directory(directory: Path, file: str) -> bool:
    return "\0" not in file and (directory / file).parent.resolve().is_relative_to(directory.resolve())


def _hash_existing_files(directory: Path, old: FileHashes, new: FileHashes) -> FileHashes:
    """Return the hashes of the existing files in `old` or `new`. Raise StudyError if one matches neither."""
    existing = {}
    findings = []
    for file in {**old, **new}:
        path = directory / file
        if not (path.exists() or path.is_symlink()):
            continue
        digest = compute_sha256(path.read_bytes()) if path.is_file() and not path.is_symlink() else ""
        existing[file] = [digest]
        if digest not in old.get(file, []) + new.get(file, []):
            cause = "has been changed since it was written" if file in old else "was not written by this command"
            message = f"This file {cause}, so it is kept, and nothing was written."
            remedy = "Move or rename it, or choose another directory with --out."
            findings.append(Finding(rule="output", file=str(path), message=message, remedy=remedy))
    if findings:
        raise StudyError(*findings)
    return existing
