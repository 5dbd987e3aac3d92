"""Removal of the results and block sizes that an output directory must not hold while a study continues."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from protocolkit.kinds import get_kind
from protocolkit.plan.model import Plan
from protocolkit.plan.results import RunValues, StudyValues

_INTERIM_KEYS = {"kind", "method", "role", "unit", "n", "participants", "prespecified", "amends", "corrected"}


def is_continuing(values: StudyValues) -> bool:
    return values.get("interim", {}).get("decision") == "continue"


def withhold_interim_results(values: RunValues) -> dict[str, Any]:
    """Return `values` with only what an interim report shows: descriptions, safety, and the hypotheses' estimates."""
    claimed = {hypothesis["estimate"] for hypothesis in values["hypotheses"].values()}
    analyses: dict[str, Mapping[str, object]] = {}
    for name, result in values["analyses"].items():
        if get_kind(result["kind"]).tags.is_descriptive or result["role"] == "safety":
            analyses[name] = result
            continue
        estimates = {
            key: {field: value for field, value in record.items() if field in ("value", "method")}
            for key, record in result["estimates"].items()
            if f"{name}.{key}" in claimed
        }
        kept = {key: value for key, value in result.items() if key in _INTERIM_KEYS}
        analyses[name] = {**kept, "withheld": True, "estimates": estimates}
    return {**values, "analyses": analyses}


def has_block_sizes(plan: Plan) -> bool:
    return bool(plan.design.allocation and plan.design.allocation.block_sizes)


def conceal_block_sizes(settings: Mapping[str, Any], fingerprint: str) -> dict[str, Any]:
    """Return the entry `settings` of plan.json without block sizes and without the protocol's text."""
    concealed = deepcopy({**settings, "concealed_fingerprint": fingerprint})
    plans = [concealed["draft"]] if concealed["draft"] else []
    for entry in concealed["lock"]:
        entry["source"] = []
        plans += [entry["plan"], *([entry["correction"]["plan"]] if entry.get("correction") else [])]
    for plan in plans:
        (plan["design"]["allocation"] or {}).pop("block_sizes", None)
    return concealed
