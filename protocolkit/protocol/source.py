"""A YAML file as text and as nodes, within limits of size and nesting."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NoReturn

import yaml

from protocolkit.diagnostics import Finding, Severity, StudyError
from protocolkit.files import decode_text, read_bytes

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_NODES = 100_000
EXCERPT_WIDTH = 140
_NO_BREAK_SPACE = "The line has a no-break space, as pasted text often does.", "Delete its spaces, and type them again."


@dataclass(frozen=True)
class Source:
    name: str
    text: str

    @classmethod
    def read(cls, path: Path) -> Source:
        content = read_bytes(path, MAX_BYTES)
        try:
            text = decode_text(content)
        except UnicodeError:
            text = "\0"
        if "\0" in text or text.startswith("{\\rtf"):
            remedy = "Is it the right file? Save it as plain text in UTF-8, not as a document or a workbook."
            cls(str(path), "").raise_error(1, "The file is not plain text.", remedy)
        return cls(str(path), _normalize_newlines(text))

    @classmethod
    def from_text(cls, name: str, text: str) -> Source:
        """Return `text` as a Source called `name`, under the size limit of a file."""
        if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
            cls(name, "").raise_error(1, f"The text is larger than the limit of {MAX_BYTES / 1e6:g} MB.", "Shorten it.")
        text = _normalize_newlines(text).removeprefix("\ufeff")
        if surrogate := re.search("[\ud800-\udfff]", text):
            line = text.count("\n", 0, surrogate.start()) + 1
            cls(name, "").raise_error(line, "The line is not valid Unicode.", "Type it again as plain text.")
        return cls(name, text)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def build_finding(
        self,
        rule: str,
        line: int,
        message: str,
        remedy: str,
        severity: Severity = "error",
        key_path: tuple[str | int, ...] | None = None,
    ) -> Finding:
        excerpt = self.lines[line - 1].rstrip()[:EXCERPT_WIDTH] if line <= len(self.lines) else None
        return Finding(
            rule=rule,
            message=message,
            remedy=remedy,
            severity=severity,
            file=self.name,
            line=line,
            excerpt=excerpt,
            key_path=key_path,
        )

    def raise_error(self, line: int, message: str, remedy: str) -> NoReturn:
        raise StudyError(self.build_finding("schema", line, message, remedy)) from None

    def parse_nodes(self) -> yaml.Node:
        try:
            self._check_limits()
            root: yaml.Node | None = yaml.compose(self.text, yaml.CSafeLoader)
        except yaml.MarkedYAMLError as error:
            self._raise_syntax_error(error)
        except yaml.reader.ReaderError as error:
            line = self.text.encode().count(b"\n", 0, error.position) + 1
            self.raise_error(line, "The line holds an invisible control character.", "Type it again as plain text.")
        if root is None:
            self.raise_error(1, "The file is empty.", "A protocol begins with the line `protocolkit: 1`.")
        _expand_merge_keys(root)
        return root

    def _check_limits(self) -> None:
        """Enforce `MAX_DEPTH` and `MAX_NODES` on the event stream, before any alias is expanded."""
        open_collections: list[tuple[str | None, int]] = []
        anchor_sizes: dict[str | None, int] = {}
        node_count = 0
        for event in yaml.parse(self.text, yaml.CSafeLoader):
            line = event.start_mark.line + 1 if event.start_mark else 1
            if getattr(event, "tag", None):
                self.raise_error(
                    line, "A value cannot begin with `!`.", "Put text in quotes; in a condition, write `not`."
                )
            if isinstance(event, yaml.ScalarEvent) and not event.style and re.fullmatch(r"\xa0\s*\w+", event.value):
                self.raise_error(line, *_NO_BREAK_SPACE)
            if isinstance(event, yaml.AliasEvent):
                node_count += anchor_sizes.get(event.anchor, 1)
            elif isinstance(event, yaml.ScalarEvent):
                anchor_sizes[event.anchor] = 1 + len(event.value) // 100
                node_count += anchor_sizes[event.anchor]
            elif isinstance(event, yaml.CollectionStartEvent):
                open_collections.append((event.anchor, node_count))
                anchor_sizes[event.anchor] = MAX_NODES  # an alias inside its own anchor is infinite
                node_count += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, count_before = open_collections.pop()
                anchor_sizes[anchor] = node_count - count_before
            if len(open_collections) > MAX_DEPTH:
                self.raise_error(line, f"The file is nested more than {MAX_DEPTH} levels deep.", "Check its brackets.")
            if node_count > MAX_NODES:
                message = f"With its aliases written out, the file holds more than {MAX_NODES:,} values."
                self.raise_error(line, message, "Shorten it, or use fewer aliases.")

    def _raise_syntax_error(self, error: yaml.MarkedYAMLError) -> NoReturn:
        problem = error.problem or ""
        context = error.context or ""
        is_unclosed = "flow" in context or "quoted" in context or "simple key" in context
        mark = (error.context_mark if is_unclosed else None) or error.problem_mark
        line = min(mark.line + 1 if mark else 1, len(self.lines))
        if error.problem_mark and error.problem_mark.line < len(self.lines):
            text = self.lines[error.problem_mark.line]
            if "\t" in text[: len(text) - len(text.lstrip())]:
                self.raise_error(
                    error.problem_mark.line + 1, "The line is indented with a tab.", "Indent it with spaces."
                )
        for line_number in (line - 1, line):
            if re.match(r" *\xa0|[^:]*:\xa0", self.lines[line_number - 1] if line_number else ""):
                self.raise_error(line_number, *_NO_BREAK_SPACE)
        if "another document" in problem:
            self.raise_error(line, "The line `---` would begin a second document.", "Remove it, or put # before it.")
        character = self.lines[line - 1][mark.column :][:1] if mark else ""
        if self.lines[line - 1].startswith("```"):
            problem = "backticks belong to the page that it was copied from"
            remedy = "Remove the line."
        elif "cannot start any token" in problem and character.strip():
            problem = f"a value cannot begin with {character}"
            remedy = f'Put all of the value in quotes: "{character}...".'
        elif "block scalar" in context:
            remedy = 'Put a value that begins with > or |, or with a quotation mark, wholly in quotes: "> 40 years".'
        elif "flow" in context:
            remedy = "Close each { and [, and put text that holds a comma, colon or bracket in quotes."
        elif "quoted" in context:
            remedy = "Close the quotation mark. Text that holds a backslash needs single quotes."
        elif "simple key" in context:
            remedy = "Write `key: value`, with a space after the colon."
        else:
            remedy = (
                "Indent the line like its neighbours. If its text holds a colon, or begins with a sign "
                "such as > or *, put all of that text in quotes."
            )
        self.raise_error(line, f"This is not valid YAML: {problem}.", remedy)


def _normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _expand_merge_keys(node: yaml.Node) -> None:
    """Expand each `<<: *name` under `node` in place. PyYAML's own merging would hide a duplicate key."""
    if isinstance(node, yaml.SequenceNode):
        for child in node.value:
            _expand_merge_keys(child)
    elif isinstance(node, yaml.MappingNode):
        pairs = []
        explicit_keys = {str(key.value) for key, _ in node.value}
        for key, child in node.value:
            _expand_merge_keys(child)
            if key.tag.endswith(":merge") and isinstance(child, yaml.MappingNode):
                pairs += [pair for pair in child.value if str(pair[0].value) not in explicit_keys]
            else:
                pairs.append((key, child))
        node.value = pairs
