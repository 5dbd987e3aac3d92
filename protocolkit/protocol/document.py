"""Conversion of YAML nodes to plain values under the schema, with a finding for every violation."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import yaml

from protocolkit.diagnostics import Finding, Severity, StudyError, format_list, suggest_name
from protocolkit.protocol.constraints import find_constraint_violations
from protocolkit.protocol.schema import SchemaNode, list_kind_names
from protocolkit.protocol.source import Source

KeyPath = tuple[str | int, ...]

_NUMBER = re.compile(r"[-+]?([0-9]{1,20}\.?[0-9]{0,30}|\.[0-9]{1,30})([eE][-+]?[0-9]{1,2})?")
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_TYPE_NAMES = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "keys with their values",
}
_COMMA_REMEDY = (
    "Inside braces a comma ends the value. Put text with a comma in quotes, and write decimals with a point."
)
_SPLIT_NUMBER_REMEDY = (
    "Put text with a comma in quotes, and write numbers with a decimal point and no separator of thousands. "
    "If these are two entries, put a space after the comma."
)
_NO_KEYS_MESSAGE = "The file needs keys with their values, such as `title: My study`, but has none."
_INVALID = object()


@dataclass
class Document:
    """A protocol's values. An invalid value is omitted, and its key path is in `invalid_paths`."""

    source: Source
    values: dict[str, Any] = field(default_factory=dict)
    line_numbers: dict[KeyPath, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    invalid_paths: set[KeyPath] = field(default_factory=set)

    def get_line_number(self, key_path: KeyPath) -> int:
        """Return the line number of `key_path`, or of its nearest ancestor in the file."""
        return next(
            (
                self.line_numbers[key_path[:end]]
                for end in range(len(key_path), 0, -1)
                if key_path[:end] in self.line_numbers
            ),
            1,
        )

    def build_finding(
        self, rule: str, key_path: KeyPath, message: str, remedy: str, severity: Severity = "error"
    ) -> Finding:
        return self.source.build_finding(rule, self.get_line_number(key_path), message, remedy, severity, key_path)

    def report_error(self, rule: str, key_path: KeyPath, message: str, remedy: str) -> None:
        """Add an error at `key_path`, and mark it and its ancestors as invalid."""
        self.findings.append(self.build_finding(rule, key_path, message, remedy))
        self.invalid_paths.update(key_path[:end] for end in range(len(key_path) + 1))

    def iter_texts(self) -> Iterator[tuple[KeyPath, str]]:
        """Yield `(key_path, text)` for every string value."""
        return _iter_texts(self.values, ())

    def list_declared_names(self, section: str) -> list[str]:
        """Return the names under the top-level key `section`, including invalid entries."""
        return [str(key_path[1]) for key_path in self.line_numbers if len(key_path) == 2 and key_path[0] == section]


def read_document(source: Source, schema: str = "protocol.json") -> Document:
    """Read `source` under `schema`. Raise StudyError for invalid YAML; other errors become findings."""
    reader = _Reader(Document(source))
    if not isinstance(root := source.parse_nodes(), yaml.MappingNode):
        remedy = "Is it the right file? On a command line, the protocol comes before the data."
        raise StudyError(Finding(rule="schema", file=source.name, line=1, message=_NO_KEYS_MESSAGE, remedy=remedy))
    values = reader.read_node(root, SchemaNode.from_file(schema), ())
    reader.document.values = {} if values is _INVALID else values
    # Without these sections, every name that refers to them would be a further error.
    if schema == "protocol.json" and not {"variables", "analyses"} <= values.keys():
        raise StudyError(*reader.document.findings)
    reader.check_names()
    return reader.document


@dataclass
class _Reader:
    document: Document
    names: list[tuple[str, str, KeyPath]] = field(default_factory=list)

    def read_node(self, node: yaml.Node, schema_node: SchemaNode, key_path: KeyPath) -> Any:
        self.document.line_numbers.setdefault(key_path, node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode) and "object" in schema_node.types:
            value = self._read_mapping(node, schema_node, key_path)
        elif isinstance(node, yaml.SequenceNode) and (item := schema_node.get_child("items")):
            if split := _find_split_number(node):
                message = (
                    f"`{_format_key_path(key_path)}` would be split at the comma, into `{split[0]}` and `{split[1]}`."
                )
                return self._report_invalid(key_path, message, _SPLIT_NUMBER_REMEDY)
            value = [self.read_node(child, item, (*key_path, index)) for index, child in enumerate(node.value)]
            if "object" in item.types:  # the other entries keep their indices, and are checked further
                value = [{} if child is _INVALID else child for child in value]
            elif any(child is _INVALID for child in value):
                return _INVALID
        elif (
            not isinstance(node, yaml.ScalarNode) or (value := _parse_scalar(node.value, schema_node.types)) is _INVALID
        ):
            return self._report_invalid(key_path, *_describe_type_error(node, schema_node, _format_key_path(key_path)))
        if value is _INVALID or (isinstance(value, dict) and key_path in self.document.invalid_paths):
            return value
        for message, remedy in find_constraint_violations(_format_key_path(key_path), value, schema_node):
            return self._report_invalid(key_path, message, remedy)
        if isinstance(value, str) and self._is_truncated_by_comment(node, schema_node):
            remedy = "Put the text in quotes. If it is meant as a comment, write a space after the #."
            return self._report_invalid(
                key_path, f"`{_format_key_path(key_path)}` would end at the #, which begins a comment.", remedy
            )
        if isinstance(value, str) and (section := schema_node.get("x-names")):
            self.names.append((section, value, key_path))
        return [value] if isinstance(value, str) and schema_node.get("x-one-or-list") else value

    def _is_truncated_by_comment(self, node: yaml.Node, schema_node: SchemaNode) -> bool:
        """Return whether a YAML comment truncates the text of `node`, as in `Grant #123`."""
        end_lines = self.document.source.lines[node.end_mark.line :][:1]
        is_plain = isinstance(node, yaml.ScalarNode) and not node.style
        is_free_text = not (schema_node.get("enum") or schema_node.get("x-names"))
        return (
            is_plain and is_free_text and any(re.match(r" #[0-9]", line[node.end_mark.column :]) for line in end_lines)
        )

    def _read_mapping(self, node: yaml.MappingNode, schema_node: SchemaNode, key_path: KeyPath) -> Any:
        entries = self._collect_entries(node, key_path)
        if "kind" in schema_node.required:
            kind = entries.get("kind")
            if kind is None:
                return self._report_invalid(
                    key_path, f"`{_format_key_path(key_path)}` has no `kind`.", suggest_name("", list_kind_names())
                )
            if kind.value not in list_kind_names():
                word = kind.value if isinstance(kind.value, str) else "…"
                return self._report_invalid(
                    (*key_path, "kind"), f"No analysis has the kind `{word}`.", suggest_name(word, list_kind_names())
                )
            schema_node = schema_node.with_kind(kind.value)
        properties = schema_node.get_properties()
        additional_schema = schema_node.get_child("additionalProperties")
        key_schema = schema_node.get_child("propertyNames")
        values = {
            key: child_schema.get("default")
            for key, child_schema in properties.items()
            if child_schema.get("default") is not None
        }
        matched_keys = set()
        previous_key = ""
        is_after_comma = False
        for key, child in entries.items():
            for _, remedy in find_constraint_violations(key, key, key_schema) if key_schema else ():
                self._report_invalid((*key_path, key), f"`{key}` cannot be a name here.", remedy)
            if (child_schema := properties.get(key, additional_schema)) is None:
                remedy = _build_unknown_key_remedy(key, child, node, properties, previous_key)
                if not (is_after_comma and remedy == _COMMA_REMEDY):  # one text can have many commas
                    self._report_invalid((*key_path, key), f"{_format_subject(key_path)} has no key `{key}`.", remedy)
                is_after_comma = remedy == _COMMA_REMEDY
                matched_keys.update(re.findall(r"Did you mean `(.*)`", remedy))
            elif key not in properties or not _is_blank(child, child_schema.types):
                matched_keys.add(previous_key := key)
                if (value := self.read_node(child, child_schema, (*key_path, key))) is not _INVALID:
                    values[key] = value
        if missing_keys := [f"`{key}`" for key in schema_node.required if key not in matched_keys]:
            self._report_invalid(
                key_path,
                f"{_format_subject(key_path)} lacks {format_list(missing_keys)}.",
                f"Add {format_list(missing_keys)}.",
            )
        return values if not key_path or all(key in values for key in schema_node.required) else _INVALID

    def _collect_entries(self, node: yaml.MappingNode, key_path: KeyPath) -> dict[str, yaml.Node]:
        entries: dict[str, yaml.Node] = {}
        for key, child in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self._report_invalid(
                    key_path, f"`{_format_key_path(key_path)}` has a list or braces for a key.", "Put text in quotes."
                )
            elif key.value in entries:
                first_line = self.document.line_numbers[(*key_path, key.value)]
                message = f"`{key.value}` is given twice, here and on line {first_line}."
                duplicate = self.document.source.build_finding(
                    "schema", key.start_mark.line + 1, message, "Keep one of them.", key_path=(*key_path, key.value)
                )
                self.document.findings.append(duplicate)
            else:
                entries[key.value] = child
                self.document.line_numbers[(*key_path, key.value)] = key.start_mark.line + 1
        return entries

    def _report_invalid(self, key_path: KeyPath, message: str, remedy: str) -> object:
        self.document.report_error("schema", key_path, message, remedy)
        return _INVALID

    def check_names(self) -> None:
        declared = {
            section: dict.fromkeys(self.document.list_declared_names(section))
            for section in {section for section, _, _ in self.names}
        }
        for section, name, key_path in self.names:
            if name not in declared[section]:
                message = f"`{name}` is not declared under `{section}`."
                self.document.report_error("unknown-name", key_path, message, suggest_name(name, declared[section]))


def _iter_texts(value: Any, key_path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield key_path, value
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _iter_texts(child, (*key_path, key))


def _find_split_number(node: yaml.SequenceNode) -> tuple[str, str] | None:
    """Return two entries of `node` that look like one number cut at its comma, as in `[1,5, 12]` but not `[1,2,3]`."""
    neighbours = list(pairwise(node.value))
    adjacent = [(left, right) for left, right in neighbours if left.end_mark.index + 1 == right.start_mark.index]
    for left, right in adjacent:
        if not all(isinstance(part, yaml.ScalarNode) and not part.style for part in (left, right)):
            continue
        has_padding = re.match(r"0\d", right.value) and not re.match(r"0\d", str(node.value[0].value))
        is_suspect = len(adjacent) < len(neighbours) or " " in left.value + right.value or has_padding
        if is_suspect and left.value[-1:].isdigit() and right.value[:1].isdigit():
            return left.value, right.value
    return None


def _parse_scalar(text: str, types: list[str]) -> Any:
    if _NUMBER.fullmatch(text):
        if "number" in types:
            return float(text)
        if "integer" in types and float(text).is_integer():
            return int(float(text))
    if "boolean" in types and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    return text if "string" in types else _INVALID


def _is_blank(node: yaml.Node, types: Sequence[str] = ("string",)) -> bool:
    """Return whether `node` is empty, or is `null` where `types` allows no string."""
    is_null = node.tag.endswith(":null") and "string" not in types
    return isinstance(node, yaml.ScalarNode) and not node.style and (is_null or not node.value)


def _format_subject(key_path: KeyPath) -> str:
    return f"`{_format_key_path(key_path)}`" if key_path else "The file"


def _format_key_path(key_path: KeyPath) -> str:
    return ".".join(key for key in key_path if isinstance(key, str)) or "the file"


def _describe_type_error(node: yaml.Node, schema_node: SchemaNode, name: str) -> tuple[str, str]:
    types = schema_node.types
    expected = format_list((_TYPE_NAMES[kind] for kind in types), "or")
    if not isinstance(node, yaml.ScalarNode):
        actual = _TYPE_NAMES["array" if isinstance(node, yaml.SequenceNode) else "object"]
        remedy = "Put text that holds a colon or brackets in quotes." if "string" in types else f"Write {expected}."
        remedy = "Write each entry as `name: ...`, with no dash before it." if types == ["object"] else remedy
        return f"`{name}` needs {expected}, but has {actual}.", remedy
    text = node.value
    if "number" in types and _NUMBER.fullmatch(with_point := text.replace(",", ".")):
        remedy = f"Write it with a decimal point: {with_point}."
    elif "number" in types and text.endswith("%") and _NUMBER.fullmatch(percent := text[:-1].strip()):
        remedy = f"Write a percentage as a fraction: {float(percent) / 100:g}."
    elif "number" in types and _NUMBER.fullmatch(signed := re.sub("^[−–]", "-", text)):
        remedy = f"Write the minus sign as a hyphen: {signed}."
    elif keys := list((schema_node.get_child("items") or schema_node).get_properties())[:3]:
        entry = "{" + ", ".join(f"{key}: ..." for key in keys) + "}"
        remedy = f"Write it with its keys, such as {f'[{entry}]' if 'array' in types else entry}."
    elif types == ["array"]:
        items = re.sub(r"^([0-9.]+) ?(?:-|–|to) ?([0-9.]+)$", r"\1, \2", text[:60])
        remedy = f"Write a list in brackets, with commas between its entries: [{items}]."
    else:
        remedy = f"Write {expected}."
    return f"`{name}` needs {expected}, but {f'is `{text[:60]}`' if text else 'is empty'}.", remedy


def _build_unknown_key_remedy(
    key: str, value: yaml.Node, mapping: yaml.MappingNode, properties: dict[str, SchemaNode], previous_key: str
) -> str:
    """Return the remedy for the unknown `key`. `previous_key` is the last known key before it."""
    if mapping.flow_style and _is_blank(value):
        if ":" in key:
            return "Put a space after the colon."
        return _COMMA_REMEDY
    if key == "power" and "beta" in properties:
        return "Write `beta`, which is 1 minus the power: 0.20 for 80%."
    if parent_keys := [name for name, schema_node in properties.items() if key in schema_node.get_properties()]:
        parent_key = previous_key if previous_key in parent_keys else parent_keys[0]
        return f"It belongs under `{parent_key}`: put it there, indented."
    remedy = suggest_name(key, properties)
    if not remedy.startswith("Did") and previous_key and properties[previous_key].get_child("additionalProperties"):
        return f"If it is an entry of `{previous_key}`, indent it. Otherwise: {remedy}"
    return remedy
