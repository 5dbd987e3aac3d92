"""Disclosure control: no summary describes one or two participants, directly or by subtraction from others."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from protocolkit.data.table import count_distinct
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.describe.estimation import select_columns
from protocolkit.kinds.describe.spec import Options, list_summaries
from protocolkit.plan.model import Analysis, Plan
from protocolkit.stats.numerics import Array

Key = TypeVar("Key")
MIN_PARTICIPANTS = 3
REASON = "it could disclose the data of one or two participants"


def withhold_small_groups(plan: Plan, analysis: Analysis[Options], sample: Sample, result: dict[str, Any]) -> None:
    """Blank the disclosing summaries in `result`, the entry of a `describe` analysis in results.json."""
    if plan.design.type == "systematic-review":  # its rows are published studies
        return
    columns = dict(select_columns(sample, analysis))
    design = plan.design
    is_id_cluster = design.is_cluster_randomized and design.cluster_variable in (None, plan.participant_id)
    is_small = partial(_is_small, None if is_id_cluster else sample.participant)
    withheld = {group for group, rows in columns.items() if is_small(rows)}
    if withheld and _is_described_elsewhere(plan, analysis):
        groups: dict[str | None, Array] = {group: rows for group, rows in columns.items() if group is not None}
        withheld = _add_complement(groups, withheld, [columns[None]], is_small)
    if withheld:
        withheld.add(None)
    _blank_summaries(sample, analysis, result["estimates"], withheld)
    for column in result["details"]["columns"]:
        if column["group"] in withheld:
            column["withheld"] = True
    for name, entry in result.get("subgroups", {}).items():
        levels = {label: sample[name][0] == index for index, label in enumerate(sample.variables[name].labels)}
        small_levels = {
            label for label, rows in levels.items() if any(is_small(rows & column) for column in columns.values())
        }
        withheld_levels = _add_complement(levels, small_levels, list(columns.values()), is_small)
        for label, level in entry["levels"].items():
            if label in withheld_levels:
                level["withheld"] = True
            groups_to_blank = set(columns) if label in withheld_levels else withheld
            _blank_summaries(sample, analysis, level["estimates"], groups_to_blank)


def _is_small(participant: Array | None, rows: Array) -> bool:
    """Return whether the mask `rows` selects one or two people. `participant` is None where each row is a person."""
    participant_count = int(rows.sum()) if participant is None else count_distinct(participant[rows])
    return 0 < participant_count < MIN_PARTICIPANTS


def _add_complement(
    parts: Mapping[Key, Array], withheld: set[Key], totals: Sequence[Array], is_small: Callable[[Array], bool]
) -> set[Key]:
    """Add the smallest other `parts` to `withheld`, until none of `totals` minus the published parts is small."""
    if not withheld:
        return withheld
    published = {key: rows for key, rows in parts.items() if key not in withheld}
    remainder = ~np.any([np.zeros_like(totals[0]), *published.values()], axis=0)
    for total in totals:
        if is_small(total & remainder) and (candidates := [key for key in published if (parts[key] & total).any()]):
            smallest = min(candidates, key=lambda key: parts[key].sum())
            return _add_complement(parts, {*withheld, smallest}, totals, is_small)
    return withheld


def _is_described_elsewhere(plan: Plan, analysis: Analysis[Options]) -> bool:
    """Return whether another `describe` analysis shares a variable, and so can give the overall column."""
    return any(
        other.kind == analysis.kind
        and name != analysis.name
        and {*other.options["variables"]} & {*analysis.options["variables"]}
        for name, other in plan.analyses.items()
    )


def _blank_summaries(
    sample: Sample, analysis: Analysis[Options], records: dict[str, Any], groups: set[str | None]
) -> None:
    """Replace the `records` of each column in `groups`, where None is the overall column."""
    for name in analysis.options["variables"]:
        for key, _, _ in list_summaries(sample.variables[name]):
            for group in groups:
                records[key if group is None else f"{key}.{group}"] = {
                    **dict.fromkeys(("value", "count", "total")),
                    "method": "summary",
                    "withheld": True,
                    "reason": REASON,
                }
