"""Measurements on disk, one file for each combination. An entry is valid until the product or these modules change."""

from __future__ import annotations

import hashlib
from functools import cache
from pathlib import Path

import msgspec

from benchmarks.validation.combinations.measurement import Measurement, measure_combination
from benchmarks.validation.combinations.options import Combination

_REPOSITORY = Path(__file__).parents[3]
CACHE_DIRECTORY = _REPOSITORY / "out/validation"
_SOURCE_PATTERNS = ("protocolkit/**/*.py", "schemas/**/*.json", "benchmarks/validation/combinations/*.py")


class _Entry(msgspec.Struct):
    source_hash: str
    result: Measurement | str


@cache
def _hash_sources() -> str:
    paths = sorted(path for pattern in _SOURCE_PATTERNS for path in _REPOSITORY.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def load_or_measure(combination: Combination, directory: Path = CACHE_DIRECTORY) -> Measurement | str:
    """Return the result of `measure_combination`, from `directory` if it holds one for the current sources."""
    path = directory / f"{combination.name.replace(':', '-')}.json"
    if path.exists() and _hash_sources() in (text := path.read_text(encoding="utf-8")):
        return msgspec.json.decode(text, type=_Entry).result
    entry = _Entry(_hash_sources(), measure_combination(combination))
    directory.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.encode(entry))
    return entry.result
