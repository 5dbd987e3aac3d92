"""A user's Markdown as blocks. HTML, images and links are not part of the grammar, so they stay text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from protocolkit.presentation.blocks import (
    MARK_CLOSE,
    MARK_OPEN,
    MARK_SEPARATOR,
    Block,
    Heading,
    Items,
    Paragraph,
    Table,
    build_mark,
    mark_citation,
)
from protocolkit.protocol.citations import CITATION_GROUP, CITATION_KEY

USER_REFERENCE_PREFIX = "own:"  # distinguishes the protocol's reference keys from those of the methods
_MARK_DELIMITERS = re.compile(f"[{MARK_OPEN}{MARK_SEPARATOR}{MARK_CLOSE}]")
_CITATION = re.compile(rf"\s?({CITATION_GROUP.pattern})")


@cache
def _get_parser() -> MarkdownIt:
    return MarkdownIt("zero").enable(["backticks", "emphasis", "escape", "heading", "list", "newline", "table"])


def mark_citations(text: str, prefix: str = USER_REFERENCE_PREFIX) -> str:
    return _CITATION.sub(lambda match: mark_citation(*(prefix + key for key in CITATION_KEY.findall(match[1]))), text)


def strip_citations(text: str) -> str:
    return _CITATION.sub("", text)


def parse_inline(text: str) -> str:
    """Parse `text` as one Markdown paragraph, with emphasis and citations as marks."""
    return _extract_text(SyntaxTreeNode(_get_parser().parseInline(_MARK_DELIMITERS.sub("", text).strip())))


def parse_markdown(text: str, level: int = 2) -> list[Block]:
    """Parse `text` into blocks. Its top-level headings get `level`."""
    nodes = SyntaxTreeNode(_get_parser().parse(_MARK_DELIMITERS.sub("", text))).children
    top_level = min((int(node.tag[1]) for node in nodes if node.type == "heading"), default=1)
    blocks: list[Block] = []
    for node in nodes:
        if node.type == "heading":
            blocks.append(Heading(_extract_text(node), min(level + int(node.tag[1]) - top_level, 3)))
        elif node.type == "table":
            header, *rows = ([_extract_text(cell) for cell in row.children] for row in node.walk() if row.type == "tr")
            blocks.append(Table("", header, rows, text_columns=len(header)))
        elif node.type.endswith("_list"):
            blocks.append(Items([_extract_text(item) for item in node.children], node.type == "ordered_list"))
        else:
            blocks.append(Paragraph(_extract_text(node)))
    return blocks


def _extract_text(node: SyntaxTreeNode) -> str:
    return mark_citations("".join(_iter_fragments(node))).strip()


def _iter_fragments(node: SyntaxTreeNode) -> Iterator[str]:
    for child in node.children:
        if child.type == "text":
            yield child.content
        elif child.type == "code_inline":
            yield build_mark("code", child.content)
        elif child.type in ("strong", "em"):
            yield build_mark(child.type, "".join(_iter_fragments(child)))
        else:
            yield {"softbreak": " ", "hardbreak": "\n", "list_item": "\n– "}.get(child.type, "")
            yield from _iter_fragments(child)
