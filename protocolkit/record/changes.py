"""The differences between two texts of a protocol, in the study's terms.

The written values are compared, with no schema and no defaults, so a later release finds the same differences.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import yaml

from protocolkit.plan.fingerprint import KeyPath, canonicalize_json
from protocolkit.plan.levels import parse_finite_number
from protocolkit.protocol.source import Source

MAX_EXCERPT_LENGTH = 200
ABSENT = "not stated"

_SECTION_NOUNS = {
    "variables": "variable",
    "analyses": "analysis",
    "hypotheses": "hypothesis",
    "exclusions": "exclusion",
    "populations": "population",
    "index_tests": "index test",
    "investigators": "investigator",
    "references": "reference",
    "sections": "section",
}
_KEY_LABELS = {
    "from": "derivation",
    "when": "condition",
    "where": "condition",
    "assume": "assumptions",
    "planned": "size",
}
_CONCEALED_KEY = "block_sizes"


@dataclass(frozen=True)
class Change:
    what: str
    planned: str
    actual: str
    fault: str | None = None  # the code of the fault that it corrects; `planned` and `actual` are then sentences

    def __str__(self) -> str:
        if self.fault:
            return f"{self.what}: {self.planned} {self.actual}"
        if ABSENT in (self.planned, self.actual):
            verb, value = ("added", self.actual) if self.planned == ABSENT else ("removed", self.planned)
            return f"{self.what} was {verb} ({value})."
        return f"{self.what} was changed from “{self.planned}” to “{self.actual}”."


@dataclass(frozen=True)
class Difference:
    key_path: KeyPath
    old: Any
    new: Any
    is_order: bool = False
    may_be_cosmetic: bool = False  # 0.10 for 0.1, or keys in another order

    def to_change(self) -> Change:
        if _CONCEALED_KEY in self.key_path:
            return Change(_format_key_path(self.key_path), "concealed", "concealed, but different")
        old = _format_value(self.old)
        new = _format_value(self.new)
        common_length = next((index for index, (a, b) in enumerate(zip_longest(old, new)) if a != b), 0)
        start = max(0, common_length - MAX_EXCERPT_LENGTH // 4) if max(len(old), len(new)) > MAX_EXCERPT_LENGTH else 0
        what = _format_key_path(self.key_path) + (", order" if self.is_order else "")
        return Change(what, _format_excerpt(old, start), _format_excerpt(new, start))


def find_source_differences(old: Source, new: Source) -> list[Difference]:
    before = read_written_values(old)
    after = read_written_values(new)
    return list(_compare_values(before, after, (), is_sequence=after.get("multiplicity") == "fixed-sequence"))


def read_written_values(source: Source) -> Any:
    return _convert_node(source.parse_nodes())


def _convert_node(node: yaml.Node) -> Any:
    """Return the value of `node` with every scalar as text. A key without a value is omitted."""
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): _convert_node(item) for key, item in node.value if item.value != "" or item.style}
    return [_convert_node(item) for item in node.value] if isinstance(node, yaml.SequenceNode) else node.value


def _compare_values(old: Any, new: Any, key_path: KeyPath, is_sequence: bool) -> Iterator[Difference]:
    if len(key_path) == 1 and isinstance(old or new, dict):  # an added or removed section is listed entry by entry
        old = old or {}
        new = new or {}
    if isinstance(old, dict) and isinstance(new, dict):
        for key in canonicalize_json(dict.fromkeys((*old, *new), True), key_path):
            yield from _compare_values(old.get(key), new.get(key), (*key_path, key), is_sequence)
        if [key for key in old if key in new] != [key for key in new if key in old]:
            is_significant = (is_sequence and key_path == ("hypotheses",)) or bool(
                {"levels", "ratings"} & set(key_path[2:])
            )
            yield Difference(key_path, list(old), list(new), is_order=True, may_be_cosmetic=not is_significant)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and dict in map(type, old):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _compare_values(*pair, (*key_path, index), is_sequence)
    elif key_path == ("exclusions",) and (
        added_or_removed := list(_find_unmatched_items(old or [], new or [], key_path))
    ):
        yield from added_or_removed
    elif canonicalize_json(old, key_path) != canonicalize_json(new, key_path):
        number = parse_finite_number(old) if isinstance(old, str) else None
        is_same_number = number is not None and isinstance(new, str) and number == parse_finite_number(new)
        yield Difference(key_path, old, new, may_be_cosmetic=is_same_number)


def _find_unmatched_items(old: list[Any], new: list[Any], key_path: KeyPath) -> Iterator[Difference]:
    before = canonicalize_json(old, key_path)
    after = canonicalize_json(new, key_path)
    yield from (
        Difference((*key_path, index), old[index], None) for index, entry in enumerate(before) if entry not in after
    )
    yield from (
        Difference((*key_path, index), None, new[index]) for index, entry in enumerate(after) if entry not in before
    )


def _format_key_path(key_path: KeyPath) -> str:
    words = [str(key + 1) if isinstance(key, int) else key for key in key_path] or ["protocol"]
    if is_named := words[0] in _SECTION_NOUNS and len(words) > 1:
        words[:2] = [f"{_SECTION_NOUNS[words[0]]} {words[1]}"]
    words[is_named:] = [_KEY_LABELS.get(word, word).replace("_", " ") for word in words[is_named:]]
    text = ", ".join(words)
    return text[:1].upper() + text[1:]


def _format_value(value: Any, is_nested: bool = False) -> str:
    if isinstance(value, dict):
        text = "; ".join(f"{key}: {_format_value(item, True)}" for key, item in value.items() if key != _CONCEALED_KEY)
        return f"({text})" if is_nested else text
    if isinstance(value, list):
        return ", ".join(_format_value(item, True) for item in value) or "none"
    return ABSENT if value is None else " ".join(value.split())


def _format_excerpt(text: str, start: int) -> str:
    prefix = "…" if start > 0 else ""
    suffix = "…" if len(text) > start + MAX_EXCERPT_LENGTH else ""
    return prefix + text[start : start + MAX_EXCERPT_LENGTH] + suffix
