"""The check that a run may replace the one in an output directory."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec

from protocolkit.files import read_bytes
from protocolkit.record.hash_chain import MAX_BYTES
from protocolkit.record.run import RESULTS_FILE
from protocolkit.record.storage import build_file_error


class _Identity(msgspec.Struct):
    """The parts of results.json that say which study, data and look it is of."""

    protocol: dict[str, Any]
    data: dict[str, Any]
    interim: dict[str, Any] = {}


def check_replaceable(directory: Path, values: Mapping[str, Any], fingerprints: Collection[str]) -> None:
    """Raise StudyError unless the run in `directory` is simulated, or of the same look as `values` and the same study.

    `fingerprints` are those of every version of this study's plan.
    """
    if not (path := directory / RESULTS_FILE).is_file():
        return
    try:
        old = msgspec.json.decode(read_bytes(path, MAX_BYTES), type=_Identity)
    except (ValueError, RecursionError):
        return  # `write_output_directory` refuses a file that it did not write
    new = msgspec.convert(values, _Identity)
    old_look, new_look = (
        None if run.interim.get("decision") == "final" else run.interim.get("look") for run in (old, new)
    )
    if old.data.get("simulated"):
        return
    if str(old.protocol.get("sha256")) not in fingerprints:
        content = "the results of another study"
        example = "out-2"
    elif new.data.get("simulated"):
        content = "the results of real data"
        example = "rehearsal"
    elif old_look != new_look:
        content = f"the results of look {old_look}" if old_look else "the final results"
        example = f"look-{new_look}" if new_look else "final"
    else:
        return
    message = f"This directory holds {content}, which this run would replace. Nothing was written."
    raise build_file_error(
        "output", directory, message, f"Choose another directory, for instance with --out {example}."
    )
