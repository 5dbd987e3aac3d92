"""Blocks of a short summary, and their rendering as terminal text or notebook HTML."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

_LINE_WIDTH = 100


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class TextBlock:
    """A lead sentence, with indented lines under it."""

    lead: str
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class TableBlock:
    """A table with labels in its first column and numbers in the others."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


SummaryBlock = Heading | TextBlock | TableBlock


def format_rate(proportion: float, decimals: int = 1) -> str:
    """Format a computed `proportion`, without rounding it to 0% or 100%."""
    resolution = 10.0**-decimals
    if 0 < 100 * proportion < resolution / 2:
        return f"< {resolution:g}%"
    return (
        f"> {100 - resolution:g}%" if 100 * proportion >= 100 - resolution / 2 else f"{100 * proportion:.{decimals}f}%"
    )


def format_stated_percent(proportion: float) -> str:
    """Format a `proportion` that the protocol states, without trailing zeros: 80%, or 2.5%."""
    return f"{100 * proportion:.4g}%"


def format_summary_text(blocks: Iterable[SummaryBlock]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            text = textwrap.fill(block.text, _LINE_WIDTH)
            parts.append(f"\n{text}\n{'-' * min(_LINE_WIDTH, len(block.text))}")
        elif isinstance(block, TextBlock):
            lines = (
                textwrap.fill(line, _LINE_WIDTH, initial_indent="  ", subsequent_indent=" " * 6) for line in block.lines
            )
            parts.append("\n".join([textwrap.fill(block.lead, _LINE_WIDTH), *lines]))
        else:
            rows = [block.header, *block.rows]
            label_width, *number_widths = (max(map(len, column)) for column in zip(*rows, strict=True))
            aligned = ([row[0].ljust(label_width), *map(str.rjust, row[1:], number_widths)] for row in rows)
            parts.append("\n".join(("  " + "  ".join(row)).rstrip() for row in aligned))
    return "\n\n".join(parts)


def format_summary_html(blocks: Iterable[SummaryBlock]) -> str:
    def wrap_in_tags(tag: str, texts: Iterable[str]) -> str:
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(wrap_in_tags("h4", [block.text]))
        elif isinstance(block, TextBlock):
            parts.append(
                wrap_in_tags("p", [block.lead]) + (f"<ul>{wrap_in_tags('li', block.lines)}</ul>" if block.lines else "")
            )
        else:
            body = "".join(f"<tr>{wrap_in_tags('td', row)}</tr>" for row in block.rows)
            parts.append(
                f"<table><thead><tr>{wrap_in_tags('th', block.header)}</tr></thead><tbody>{body}</tbody></table>"
            )
    return "\n".join(parts)
