"""English capitalization, punctuation and grammatical number."""

from __future__ import annotations

import re

from protocolkit.plan.plurals import pluralize_noun as pluralize_noun  # presenters take all their words from here
from protocolkit.presentation.blocks import MARK_CLOSE, MARK_OPEN, MARK_SEPARATOR

_CITATION_MARK = f"{MARK_OPEN}cite{MARK_SEPARATOR}[^{MARK_CLOSE}]*{MARK_CLOSE}"
_GAP_MARK = f"{MARK_OPEN}gap{MARK_SEPARATOR}[^{MARK_CLOSE}]*{MARK_CLOSE}"
_TERMINAL_PUNCTUATION = re.compile(f"[.?!][\"'”’){MARK_CLOSE}]*({_CITATION_MARK})?$|{_GAP_MARK}$")


def capitalize_first(text: str) -> str:
    """Capitalize the first letter of `text`, unless its first word is case-sensitive, such as eGFR, pH or t."""
    first_word = re.split(r"[\s-]", text, maxsplit=1)[0]
    if first_word in ("t", "z", "p"):
        return text
    return text if first_word[1:] != first_word[1:].lower() or not text[:1].isascii() else text[:1].upper() + text[1:]


def format_title(label: str, unit: str | None) -> str:
    """Return `label` with `unit` for an axis or a column: "Diameter (mm)"."""
    return capitalize_first(label) + (
        "" if not unit or unit == label else f", {unit}" if label.endswith(")") else f" ({unit})"
    )


def format_sentence(text: str) -> str:
    """Return `text` with a capital first letter and terminal punctuation."""
    text = capitalize_first(text.strip())
    return text if not text or _TERMINAL_PUNCTUATION.search(text) else f"{text}."


def join_sentences(*parts: str | None) -> str:
    return " ".join(format_sentence(part) for part in parts if part)


def format_count(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun if count == 1 else pluralize_noun(noun)}"


def conjugate_was(count: float) -> str:
    return "was" if count == 1 else "were"
