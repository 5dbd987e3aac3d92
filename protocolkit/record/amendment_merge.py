"""The merge of an amendment into the stored Plan, where this release would resolve the protocol differently."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from protocolkit.plan.fingerprint import KeyPath
from protocolkit.record.changes import Difference
from protocolkit.record.post_hoc import WORDING_KEYS, extract_numeric_settings

Json = dict[str, Any]


def merge_amended_plan(
    stored: Json, reread: Json, amended: Json, edits: Sequence[Difference], renewed: set[KeyPath]
) -> Json:
    """Return `amended` with the entries of `stored` that `edits` leave unchanged, except the key paths in `renewed`.

    `reread` is the stored version's text as this release resolves it. An edit of wording never changes a method.
    """
    edited = renewed | {edit.key_path[:2] for edit in edits if not _is_wording(edit)}

    def is_renewed(section: str, name: str) -> bool:
        if (section, name) in edited or name not in stored[section] or name not in reread[section]:
            return True
        entry = amended[section][name]
        has_renewed_analysis = section == "hypotheses" and is_renewed("analyses", entry["analysis"])
        return has_renewed_analysis or extract_numeric_settings(
            section, reread[section][name]
        ) != extract_numeric_settings(section, entry)

    merged = dict(amended)
    for key, value in amended.items():
        if key in WORDING_KEYS:
            merged[key] = {
                name: entry if is_renewed(key, name) else _merge_values(stored[key][name], reread[key][name], entry)
                for name, entry in value.items()
            }
        elif key in stored and reread[key] == value and all(key_path[:1] != (key,) for key_path in edited):
            merged[key] = stored[key]
    claims = merged["hypotheses"].values()
    is_consistent = all(claim["estimate"] in merged["analyses"][claim["analysis"]]["estimands"] for claim in claims)
    return merged if is_consistent else amended


def _is_wording(difference: Difference) -> bool:
    return len(difference.key_path) > 2 and difference.key_path[2] in WORDING_KEYS.get(str(difference.key_path[0]), ())


def _merge_values(stored: Any, reread: Any, amended: Any) -> Any:
    """Merge three ways: keep `stored` wherever `amended` equals `reread`."""
    if reread == amended:
        return stored
    if not all(isinstance(value, dict) for value in (stored, reread, amended)):
        return amended
    return {
        key: _merge_values(stored[key], reread[key], item) if key in stored and key in reread else item
        for key, item in amended.items()
    }
