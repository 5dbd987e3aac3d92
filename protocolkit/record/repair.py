"""A locked protocol that this release refuses, with only those later edits that it needs to be valid again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from itertools import chain, combinations, islice
from typing import Any

import yaml

from protocolkit.diagnostics import StudyError
from protocolkit.plan.fingerprint import KeyPath
from protocolkit.plan.model import Plan
from protocolkit.protocol.document import read_document
from protocolkit.protocol.source import Source
from protocolkit.record.changes import read_written_values
from protocolkit.resolver.plan import resolve_plan

_EDIT_DEPTH = 3  # one edit is one key of a variable or an analysis, or of `design.allocation`
_MAX_SUBSETS = 300


def resolve_source(source: Source) -> Plan | None:
    with suppress(StudyError):
        return resolve_plan(read_document(source))
    return None


def repair_source(locked: Source, amended: Source) -> tuple[Plan | None, list[KeyPath]]:
    """Return the Plan of `locked` with the fewest edits of `amended` that remove its errors, and their key paths."""
    if plan := resolve_source(locked):
        return plan, []
    old = read_written_values(locked)
    new = read_written_values(amended)
    edits = dict(_list_edits(old, new, ()))

    def resolve_with(key_paths: Iterable[KeyPath]) -> Plan | None:
        values = deepcopy(old)
        for *parents, key in key_paths:
            mapping = values
            for parent in parents:
                mapping = mapping[parent]
            if (value := edits[(*parents, key)]) is None:
                del mapping[key]
            else:
                mapping[key] = value
        return resolve_source(Source(locked.name, yaml.dump(values, Dumper=yaml.CSafeDumper, sort_keys=False)))

    required = list(edits)
    for key_path in reversed(edits):  # what uses a name is usually written after it
        if resolve_with(remaining := [other for other in required if other != key_path]):
            required = remaining
    # Edits that need each other, such as a renamed variable and its uses, can only be dropped together.
    subsets = chain.from_iterable(combinations(required, count) for count in range(1, len(required)))
    required = next((list(subset) for subset in islice(subsets, _MAX_SUBSETS) if resolve_with(subset)), required)
    return resolve_with(required), required


def _list_edits(old: Any, new: Any, key_path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(old, dict) and isinstance(new, dict) and len(key_path) < _EDIT_DEPTH:
        for key in {**old, **new}:
            yield from _list_edits(old.get(key), new.get(key), (*key_path, key))
    elif old != new:
        yield key_path, new
