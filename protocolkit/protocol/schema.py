"""The JSON Schema, and its nodes with references resolved."""

from __future__ import annotations

import json
import posixpath
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from protocolkit.files import list_package_files

Json = dict[str, Any]


@cache
def load_schema(name: str) -> Json:
    schema: Json = json.loads(files("protocolkit.schemas").joinpath(name).read_text("utf-8"))
    return schema


def list_kind_names() -> list[str]:
    paths = list_package_files(files("protocolkit.schemas").joinpath("kinds"), ".json")
    return sorted(path.name.removesuffix(".json") for path in paths)


@dataclass(frozen=True)
class SchemaNode:
    """The schema of one value: a subschema and every `$ref` target, each with the name of its file."""

    parts: tuple[tuple[Json, str], ...]

    @classmethod
    def from_schema(cls, schema: Json, file: str) -> SchemaNode:
        if "$ref" not in schema:
            return cls(((schema, file),))
        path, _, pointer = schema["$ref"].partition("#")
        target_file = posixpath.normpath(posixpath.join(posixpath.dirname(file), path)) if path else file
        target = load_schema(target_file)
        for key in pointer.split("/")[1:]:
            target = target[key]
        return cls(((schema, file), *cls.from_schema(target, target_file).parts))

    @classmethod
    def from_file(cls, name: str) -> SchemaNode:
        return cls.from_schema(load_schema(name), name)

    def get(self, keyword: str) -> Any:
        return next((schema[keyword] for schema, _ in self.parts if keyword in schema), None)

    @property
    def types(self) -> list[str]:
        declared = self.get("type")
        return [declared] if isinstance(declared, str) else list(declared)

    @property
    def required(self) -> list[str]:
        return [key for schema, _ in self.parts for key in schema.get("required", ())]

    def get_properties(self) -> dict[str, SchemaNode]:
        return {
            key: SchemaNode.from_schema(subschema, file)
            for schema, file in self.parts
            for key, subschema in schema.get("properties", {}).items()
        }

    def get_child(self, keyword: str) -> SchemaNode | None:
        """Return the node under `keyword`: `items`, `additionalProperties` or `propertyNames`."""
        return next(
            (SchemaNode.from_schema(schema[keyword], file) for schema, file in self.parts if schema.get(keyword)), None
        )

    def with_kind(self, kind: str) -> SchemaNode:
        return SchemaNode(self.parts + SchemaNode.from_file(f"kinds/{kind}.json").parts)
