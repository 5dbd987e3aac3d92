"""A Plan as JSON, and its SHA-256 fingerprint.

Fingerprints are deposited with registries, so the canonical form must never change. It works on JSON alone, and
depends neither on today's Plan nor on today's grammar. docs/preregistration.md specifies it.
"""

from __future__ import annotations

import hashlib
import json
import re
from typing import Any

import msgspec

from protocolkit.plan.model import Plan

KeyPath = tuple[str | int, ...]

_EXPRESSIONS = {  # by section and key, in a Plan and in a protocol
    ("variables", "formula"),
    ("variables", "from"),
    ("exclusions", "when"),
    ("populations", "where"),
    ("analyses", "where"),
}
_ADDED_LATER = {("front", "registration"), ("registration",), ("ethics", "approval")}
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[\w.]+|[<>=!]=|\S""")


def convert_plan_to_json(plan: Plan) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(msgspec.json.encode(plan))
    return stored


def compute_plan_fingerprint(plan: Plan) -> str:
    """Return the fingerprint of a draft. A locked plan keeps the fingerprint of the JSON that was stored."""
    return compute_stored_fingerprint(convert_plan_to_json(plan))


def compute_stored_fingerprint(stored: dict[str, Any]) -> str:
    plan = canonicalize_json(stored)
    if plan["multiplicity"] == "fixed-sequence":
        plan["sequence"] = [
            name
            for name, entry in plan["hypotheses"].items()
            if entry["role"] == "primary" and entry["claim"]["form"] != "half_width"
        ]
    return hashlib.sha256(json.dumps(plan, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def canonicalize_json(value: Any, key_path: KeyPath = ()) -> Any:
    """Return `value`, the JSON of a Plan or protocol, without layout, registration and approval numbers."""
    if isinstance(value, dict):
        kept = {key: part for key, part in value.items() if part is not None and (*key_path, key) not in _ADDED_LATER}
        return {key: canonicalize_json(part, (*key_path, key)) for key, part in kept.items()}
    if isinstance(value, list):
        return [canonicalize_json(part, (*key_path, index)) for index, part in enumerate(value)]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, str):
        return value
    if len(key_path) == 3 and key_path[::2] in _EXPRESSIONS:
        return " ".join(f'"{token[1:-1]}"' if token[0] == "'" else token for token in _TOKEN.findall(value))
    return " ".join(line.strip() for line in value.split("\n") if line.strip())
