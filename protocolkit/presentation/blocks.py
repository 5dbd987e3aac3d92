"""The format-neutral blocks of a document.

Text is a plain string, and is never read as markup. Citations, cross-references and emphasis are marks inside it,
delimited by Unicode noncharacters, so f-strings can compose them.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MARK_OPEN = "\ufdd0"
MARK_SEPARATOR = "\ufdd1"
MARK_CLOSE = "\ufdd2"
FULL_WIDTH = 6.6  # inches: the width of the text on a page
MAX_FIGURE_HEIGHT = 8.3  # inches; leaves space for the caption
_exhibit_counter = itertools.count()


def build_mark(kind: str, content: str) -> str:
    return f"{MARK_OPEN}{kind}{MARK_SEPARATOR}{content}{MARK_CLOSE}"


def mark_citation(*keys: str) -> str:
    """Return a numbered citation of `keys`, which name references in the protocol or in templates/methods."""
    return build_mark("cite", ",".join(keys))


def mark_gap(subject: str) -> str:
    """Return the placeholder "[Not stated: `subject`]" for information that the protocol omits."""
    return build_mark("gap", subject)


def mark_strong(text: str) -> str:
    return build_mark("strong", text)


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: str = "body"  # or kicker, title, byline, note, notice, lead-in, signature


@dataclass(frozen=True)
class Items:
    entries: Sequence[str]
    numbered: bool = False
    style: str = "body"  # or references, working


@dataclass(frozen=True)
class Fields:
    """Labelled entries, as in a structured abstract or a form."""

    entries: Sequence[tuple[str, str]]
    style: str = "form"  # or abstract; "form record" stays on one page


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]  # a short row is filled with empty cells; a single cell spans the table, as a subheading
    indent: bool = False
    bold: bool = False


@dataclass(frozen=True, eq=False)
class Exhibit:
    caption: str  # understandable alone, without its number
    key: str = field(init=False, default_factory=lambda: f"exhibit-{next(_exhibit_counter)}")

    @property
    def ref(self) -> str:
        """A cross-reference mark, which is rendered as "Table 2" or "Figure 3"."""
        return build_mark("ref", self.key)

    def replace_caption(self, caption: str) -> Self:
        """Return a copy with `caption` and the same `key`, so that existing cross-references still resolve."""
        copy = replace(self, caption=caption)
        object.__setattr__(copy, "key", self.key)
        return copy


@dataclass(frozen=True, eq=False)
class Table(Exhibit):
    header: Sequence[str]  # a line break in a cell is kept
    rows: Sequence[Row | Sequence[str]]
    note: str = ""
    text_columns: int = 1  # how many columns at the left hold words; the others hold numbers
    spanners: Sequence[tuple[str, int]] = ()  # a header above the header: its text and the columns that it covers
    widths: Sequence[float] = ()  # each column's percentage of the page, where the content should not decide
    is_supplementary: bool = False  # too long for the main text: printed last, as Table S1

    @property
    def body(self) -> list[Row]:
        return [row if isinstance(row, Row) else Row(row) for row in self.rows]


@dataclass(frozen=True, eq=False)
class Figure(Exhibit):
    draw: Callable[[Canvas], object]  # is given an empty matplotlib figure, with `plotting.STYLE` applied
    size: tuple[float, float] = (4.6, 3.4)  # inches, at most FULL_WIDTH by MAX_FIGURE_HEIGHT


@dataclass(frozen=True)
class Anchor:
    """Marks the next block as the answer to topics of a reporting checklist."""

    topics: str  # keys of review.topics.TOPICS, between spaces


@dataclass(frozen=True)
class References:
    """The position of the reference list and its heading. Both are omitted if nothing is cited."""


Block = Heading | Paragraph | Items | Fields | Table | Figure | Anchor | References
# The result of the filter `kind` in HTML templates, which users may replace.
BLOCK_KINDS: Mapping[type, str] = {
    Heading: "heading",
    Paragraph: "paragraph",
    Items: "items",
    Fields: "fields",
    Table: "table",
    Figure: "figure",
    Anchor: "anchor",
    References: "references",
}


def cite_exhibits(text: str, *exhibits: Table | Figure) -> list[Block]:
    """Return a paragraph of `text` that ends in "(Table 2, Figure 3).", followed by the `exhibits`."""
    if exhibits:
        text = f"{text.removesuffix('.')} ({', '.join(exhibit.ref for exhibit in exhibits)})."
    return [Paragraph(text), *exhibits]
