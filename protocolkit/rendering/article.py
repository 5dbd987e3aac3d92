"""A whole document, with its tables, figures and references numbered. Every format is written from it."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from protocolkit.diagnostics import format_list
from protocolkit.presentation.blocks import (
    MARK_CLOSE,
    MARK_OPEN,
    MARK_SEPARATOR,
    Anchor,
    Block,
    Fields,
    Figure,
    Heading,
    Items,
    Paragraph,
    References,
    Table,
    build_mark,
)
from protocolkit.review.findings import PLACEHOLDER_PATTERN

_MARKUP_TOKEN = re.compile(f"{MARK_OPEN}(\\w+){MARK_SEPARATOR}|({MARK_CLOSE})|([^{MARK_OPEN}{MARK_CLOSE}]+)")
_CITATION = re.compile(f"{MARK_OPEN}cite{MARK_SEPARATOR}([^{MARK_CLOSE}]*)")
_CROSS_REFERENCE = f"{MARK_OPEN}ref{MARK_SEPARATOR}([^{MARK_CLOSE}]*){MARK_CLOSE}"
_CROSS_REFERENCE_LIST = re.compile(f"{_CROSS_REFERENCE}(, {_CROSS_REFERENCE})+")
_PLACEHOLDER_SENTENCE = re.compile(rf"({PLACEHOLDER_PATTERN.pattern}.*?(?:\.(?= |$)|$))")  # to the end of its sentence
_UNPRINTABLE = re.compile(f"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff{MARK_OPEN}{MARK_SEPARATOR}{MARK_CLOSE}]")


@dataclass(frozen=True)
class TextRun:
    """A span of text in one style."""

    text: str
    styles: tuple[str, ...] = ()  # of strong, em, code, gap, cite, ref, number, section, page
    target: str | None = None  # the id of the block that it links to


def iter_block_texts(block: Block) -> Iterator[str]:
    match block:
        case Heading() | Paragraph():
            yield block.text
        case Items():
            yield from block.entries
        case Fields():
            yield from itertools.chain.from_iterable(block.entries)
        case Table():
            yield from (block.caption, *block.header, *(cell for row in block.body for cell in row.cells), block.note)
        case Figure():
            yield block.caption


class Article:
    def __init__(
        self,
        *,
        name: str,
        title: str,
        blocks: Sequence[Block],
        references: Mapping[str, str],
        kind: str,
        banner: str = "",
        stamp: str = "",
        withheld: Mapping[str, str] | None = None,
    ) -> None:
        """`kind` and `banner` go on every page, and `stamp` on every figure. `withheld` maps names to replacements."""
        self.name = name
        self.kind = kind
        self.banner = banner
        self.stamp = stamp
        self._replacements = {" ".join(key.lower().split()): value for key, value in (withheld or {}).items()}
        names = (r"\s+".join(map(re.escape, key.split())) for key in sorted(self._replacements, key=len, reverse=True))
        self._withheld = re.compile(rf"(?<!\w)(?:{'|'.join(names)})(?!\w)", re.IGNORECASE) if withheld else None
        self.title = self.plain(title)
        keys = (
            key
            for block in blocks
            for text in iter_block_texts(block)
            for group in _CITATION.findall(text)
            for key in group.split(",")
        )
        cited_keys = list(dict.fromkeys(key for key in keys if key in references))
        self._citations = {key: number for number, key in enumerate(cited_keys, 1)}
        bibliography: list[Block] = []
        if cited_keys:
            bibliography = [
                Heading("References", 1),
                Items([references[key] for key in cited_keys], True, "references"),
            ]
        self.blocks: dict[str, Block] = {}  # by id
        self.labels: dict[str, str] = {}  # "Table 2", by id
        self._targets: dict[str, tuple[str, str]] = {}  # the block id and link text, by exhibit or topic
        self._number_blocks(
            [
                part
                for block in _move_supplement_last(blocks)
                for part in (bibliography if isinstance(block, References) else [block])
            ]
        )

    def _number_blocks(self, blocks: Sequence[Block]) -> None:
        counts = Counter[str]()
        section = "Title page"
        pending_topics = []
        for block in blocks:
            if isinstance(block, Anchor):
                pending_topics += block.topics.split()
                continue
            block_id = f"b{len(self.blocks)}"
            self.blocks[block_id] = block
            if isinstance(block, Heading):
                section = block.text
            elif isinstance(block, Table | Figure) and block.caption:
                noun = "Table" if isinstance(block, Table) else "Figure"
                series = f"{noun}\u00a0{'S' if _is_supplementary(block) else ''}"
                counts[series] += 1
                self.labels[block_id] = f"{series}{counts[series]}"
                self._targets[block.key] = block_id, self.labels[block_id]
            while pending_topics:
                self._targets.setdefault(pending_topics.pop(), (block_id, self.labels.get(block_id, section)))

    def sanitize_text(self, text: str) -> str:
        """Return `text` without unprintable characters, and with each withheld name replaced."""
        text = _UNPRINTABLE.sub("", text)
        if self._withheld is None:
            return text
        return self._withheld.sub(lambda match: self._replacements.get(" ".join(match[0].lower().split()), "…"), text)

    def plain(self, text: str) -> str:
        """Return `text` without markup."""
        return "".join(run.text for run in self.iter_runs(text))

    def _group_references(self, match: re.Match[str]) -> str:
        """Rewrite "Table 2, Table 3, Figure 1" as "Tables 2 and 3; Figure 1"."""
        groups: dict[str, list[str]] = {}
        for key in re.findall(_CROSS_REFERENCE, match[0]):
            groups.setdefault(self._targets[key][1].split()[0], []).append(key)
        return "; ".join(
            f"{word}s\u00a0{format_list(build_mark('number', key) for key in keys)}"
            if len(keys) > 1
            else build_mark("ref", keys[0])
            for word, keys in groups.items()
        )

    def iter_runs(self, text: str) -> Iterator[TextRun]:
        styles: tuple[str, ...] = ()
        for opening_style, closing_mark, content in _MARKUP_TOKEN.findall(
            _CROSS_REFERENCE_LIST.sub(self._group_references, text)
        ):
            if opening_style or closing_mark:
                styles = (*styles, opening_style) if opening_style else styles[:-1]
            elif "cite" in styles:
                numbers = {self._citations[key] for key in content.split(",") if key in self._citations}
                yield TextRun(f"\u00a0[{_format_ranges(sorted(numbers))}]", styles)
            elif styles and styles[-1] in ("ref", "number", "section", "page") and content in self._targets:
                target, target_text = self._targets[content]
                link_text = {"page": "", "number": target_text.rpartition("\u00a0")[2]}.get(
                    styles[-1], self.plain(target_text)
                )
                yield TextRun(link_text, styles, target)
            elif "gap" in styles:
                yield TextRun(f"[Not stated: {self.sanitize_text(content)}]", styles)
            else:
                parts = enumerate(_PLACEHOLDER_SENTENCE.split(content))
                yield from (
                    TextRun(self.sanitize_text(part), (*styles, "gap") if index % 2 else styles)
                    for index, part in parts
                    if part
                )


def _is_supplementary(block: Block) -> bool:
    return isinstance(block, Table) and block.is_supplementary


def _move_supplement_last(blocks: Sequence[Block]) -> list[Block]:
    tables = list(filter(_is_supplementary, blocks))
    heading = [Heading("Supplementary tables", 1, new_page=True)] if tables else []
    return [*itertools.filterfalse(_is_supplementary, blocks), *heading, *tables]


def _format_ranges(numbers: Sequence[int]) -> str:
    """Format sorted `numbers`, with three or more consecutive ones as a range."""
    spans = [[n for _, n in span] for _, span in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{span[0]}–{span[-1]}" if len(span) > 2 else ", ".join(map(str, span)) for span in spans)
