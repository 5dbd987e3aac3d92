"""Comparison of two results.json values by their codes and numbers. Display text may be reworded by any release."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

RELATIVE_TOLERANCE = 1e-6  # far above rounding between machines, and far below any digit that a report prints
ABSOLUTE_TOLERANCE = 1e-9
MAX_LISTED_PAIRS = 12
ABSENT = object()
WITHHELD = object()  # stands for an estimate that an earlier release stored and this one withholds

KeyPath = tuple[str, ...]

# The keys whose strings are identifiers. Any other string is display text.
_CODE_KEYS = frozenset(
    {"kind", "method", "test", "safeguard", "role", "stage", "boundary", "code", "fault"}
    | {"verdict", "decision", "conclusion", "direction", "infinite"}
    | {"estimate", "amends", "arm", "date", "data", "sha256", "prespecified_sha256"}
)
_ADJUSTMENTS = ("data", "adjustments")


@dataclass(frozen=True)
class ValuePair:
    key_path: KeyPath
    stored: Any
    recomputed: Any

    @property
    def is_equal(self) -> bool:
        stored = self.stored
        recomputed = self.recomputed
        if is_number(stored) and isinstance(recomputed, float):
            return math.isclose(stored, recomputed, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
        if isinstance(stored, str) and isinstance(recomputed, str) and not _is_code(self.key_path):
            return True
        return bool(stored == recomputed) and is_number(stored) == is_number(recomputed)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_code(key_path: KeyPath) -> bool:
    """Return whether `key_path` holds an identifier. The `method` of an assumption check is display text."""
    keys = [key for key in key_path if not key.isdecimal()]
    return keys[-1] in _CODE_KEYS and keys[-2:-1] != ["checks"]


def pair_values(stored: Any, recomputed: Any, is_other_release: bool, key_path: KeyPath = ()) -> Iterator[ValuePair]:
    """Yield the leaves of `stored` and `recomputed`. Another release may add keys, but no analysis or hypothesis."""
    if key_path == _ADJUSTMENTS and isinstance(stored, dict) and isinstance(recomputed, dict):
        if is_other_release:  # its keys are display text, and releases count different adjustments
            return
        stored, recomputed = (sorted(filter(is_number, counts.values())) for counts in (stored, recomputed))
    if isinstance(stored, list) and isinstance(recomputed, list):
        stored, recomputed = (
            {str(index): item for index, item in enumerate(items, 1)} for items in (stored, recomputed)
        )
        may_add = is_other_release and key_path[-1] == "checks"
    else:
        may_add = is_other_release and key_path not in (("analyses",), ("hypotheses",))
    if not (isinstance(stored, dict) and isinstance(recomputed, dict)):
        yield ValuePair(key_path, stored, recomputed)
        return
    if is_other_release and recomputed.get("withheld") is True and "withheld" not in stored:
        yield ValuePair(key_path, stored, WITHHELD)
        return
    for key in stored if may_add else {**stored, **recomputed}:
        yield from pair_values(stored.get(key, ABSENT), recomputed.get(key, ABSENT), is_other_release, (*key_path, key))


def format_pairs(heading: str, pairs: list[ValuePair]) -> str:
    lines = [
        f"  - {'/'.join(pair.key_path)}: stored {_format_value(pair.stored)}, "
        f"recomputed {_format_value(pair.recomputed)}"
        for pair in pairs[:MAX_LISTED_PAIRS]
    ]
    if len(pairs) > MAX_LISTED_PAIRS:
        lines.append(f"  - and {len(pairs) - MAX_LISTED_PAIRS:,} more")
    return "\n".join([heading, *lines])


def _format_value(value: Any) -> str:
    if value is ABSENT:
        return "absent"
    if isinstance(value, dict | list):
        return "present"
    return f"{value:.10g}" if is_number(value) else json.dumps(value)[:80]
