"""Which level a spelling means, in a protocol and in a data file alike."""

from __future__ import annotations

import math
import unicodedata
from datetime import date

from protocolkit.plan.model import Variable

EPOCH = date(1970, 1, 1)


def fold_text(text: str) -> str:
    """Return `text` without case or outer spaces, as headers and levels are compared."""
    return unicodedata.normalize("NFC", text.strip()).casefold()


def parse_finite_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None


def parse_iso_date(text: str) -> float | None:
    """Return the ISO date `text` as days since 1970, or None."""
    try:
        return float((date.fromisoformat(text) - EPOCH).days)
    except ValueError:
        return None


def find_level_index(variable: Variable, text: str) -> int | None:
    """Return the index of the level that `text` spells (1.1 is not 1.10), or of the only one with its number."""
    folded_text = fold_text(text)
    for index, level in enumerate(variable.levels):
        if folded_text in map(fold_text, level.spellings):
            return index
    if (number := parse_finite_number(folded_text)) is None:
        return None
    matches = [
        index for index, level in enumerate(variable.levels) if number in map(parse_finite_number, level.spellings)
    ]
    return matches[0] if len(matches) == 1 else None


def get_level_numbers(variable: Variable) -> tuple[float, ...] | None:
    """Return the number that each level stands for, if every label or every code is one."""
    for position in (0, -1):
        numbers = [parse_finite_number(level.spellings[position]) for level in variable.levels]
        if None not in numbers:
            return tuple(number for number in numbers if number is not None)
    return None
