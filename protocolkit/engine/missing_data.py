"""Construction of an analysis's Sample under its policies for missing and indeterminate values."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from protocolkit.data.table import count_distinct
from protocolkit.engine.analysis_units import AnalysisUnits
from protocolkit.estimation.sample import Sample
from protocolkit.plan.model import Analysis, Plan
from protocolkit.plan.results import CrossTable, SampleCounts
from protocolkit.stats.numerics import Array, ArrayOrFloat

INDETERMINATE_POLICIES = ("as-errors", "exclude", "as-positive", "as-negative")
# Internal policies, which impute missing outcomes so as to maximize or minimize the estimates.
EXTREME_CASE_POLICIES = ("highest", "lowest")
_CONSTANT_FILL_VALUES = {"as-positive": 1.0, "as-negative": 0.0}


def list_binary_outcomes(units: AnalysisUnits, analysis: Analysis) -> list[str]:
    return [name for name in analysis.outcomes if units.variables[name].type == "binary"]


def build_analysis_sample(plan: Plan, units: AnalysisUnits, analysis: Analysis) -> tuple[Sample, SampleCounts]:
    """Return the Sample of `units`, and the counts of its included and omitted units."""
    left_out = dict(units.left_out)
    if analysis.groups:
        by = units.variables[str(analysis.by)]
        group = units.columns[by.name]
        is_other_group = np.isfinite(group) & ~np.isin(group, [by.labels.index(label) for label in analysis.groups])
        left_out["other_groups"] = int(is_other_group.sum())
        units = units.filter_rows(~is_other_group)
    columns = dict(units.columns)
    outcomes = list_binary_outcomes(units, analysis)
    is_missing, is_indeterminate = np.zeros((2, len(units.participant)), dtype=bool)
    for name in dict.fromkeys((*analysis.needs, *outcomes)):
        for predicate, policy, is_dropped in (
            (np.isnan, analysis.if_missing, is_missing),
            (np.isinf, analysis.indeterminate, is_indeterminate),
        ):
            if not (is_unknown := predicate(units.columns[name])).any():
                continue
            if name in outcomes and policy != "exclude":
                columns[name] = np.where(is_unknown, _compute_fill_values(units, analysis, name, policy), columns[name])
            elif name in analysis.needs:
                is_dropped |= is_unknown
    left_out.update(missing=int(is_missing.sum()), indeterminate=int(np.sum(is_indeterminate & ~is_missing)))
    is_usable = ~(is_missing | is_indeterminate)
    kept = slice(None) if is_usable.all() else is_usable
    participant = units.participant[kept]
    cluster = None if units.cluster is None else units.cluster[kept]
    independent_unit = cluster if "cluster" in analysis.options else participant
    sample = Sample(
        variables=units.variables,
        columns={name: column[kept][None] for name, column in columns.items()},
        recorded={name: column[kept][None] for name, column in units.columns.items()},
        weights=np.ones((1, len(participant))),
        participant=independent_unit if analysis.clustered else None,
        seed=(plan.seed, zlib.crc32(analysis.name.encode())),
    )
    counts: dict[str, Any] = {
        "n": len(participant),
        "participants": count_distinct(participant),
        **({} if cluster is None else {"clusters": count_distinct(cluster)}),
        "left_out": {cause: count for cause, count in left_out.items() if count},
        "missing": _count_unknown_values(units, analysis, np.isnan),
        "indeterminate": _count_unknown_values(units, analysis, np.isinf),
    }
    codes = {"participants": participant if plan.design.is_clustered else None, "clusters": cluster}
    if analysis.groups:
        counts |= _count_by_level(sample, str(analysis.by), analysis.groups, "group", codes)
    arm = plan.design.allocation and plan.design.allocation.variable
    if arm and arm in sample.columns and arm != analysis.by:
        counts |= _count_by_level(sample, arm, sample.variables[arm].labels, "arm", codes)
    return sample, cast(SampleCounts, counts)


def _count_by_level(
    sample: Sample, name: str, labels: Sequence[str], prefix: str, codes: Mapping[str, Array | None]
) -> dict[str, dict[str, int]]:
    """Return the row count in each of `labels` of the variable `name`, and the distinct count of each of `codes`."""
    masks = {label: sample[name][0] == sample.variables[name].labels.index(label) for label in labels}
    counts = {f"{prefix}s": {label: int(mask.sum()) for label, mask in masks.items()}}
    for key, column in codes.items():
        if column is not None:
            counts[f"{prefix}_{key}"] = {label: count_distinct(column[mask]) for label, mask in masks.items()}
    return counts


def _count_unknown_values(units: AnalysisUnits, analysis: Analysis, predicate: np.ufunc) -> dict[str, int]:
    names = dict.fromkeys((*analysis.needs, *analysis.outcomes, *filter(None, [analysis.reference])))
    return {name: count for name in names if (count := int(predicate(units.columns[name]).sum()))}


def _compute_fill_values(units: AnalysisUnits, analysis: Analysis, name: str, policy: str) -> ArrayOrFloat:
    """Return the values that `policy` imputes for the binary outcome `name`."""
    if policy in _CONSTANT_FILL_VALUES:
        return _CONSTANT_FILL_VALUES[policy]
    favourable: Array = units.columns[analysis.reference] if analysis.reference else np.ones(1)
    if policy == "as-errors":
        return 1 - favourable
    if analysis.groups:
        by = units.variables[str(analysis.by)]
        is_first = units.columns[by.name] == by.labels.index(analysis.groups[0])
    else:
        is_first = np.array([name in (analysis.first_outcomes or analysis.outcomes[:1])])
    return np.where(is_first == (policy == "highest"), favourable, 1 - favourable)


def compute_cross_tables(units: AnalysisUnits, analysis: Analysis) -> dict[str, CrossTable]:
    """Cross-tabulate each binary test with the reference standard as recorded, before any imputation."""
    if analysis.reference is None or analysis.pivot:
        return {}
    states = ("negative", "positive", "indeterminate", "missing")

    def encode_states(name: str) -> Array:
        return np.nan_to_num(units.columns[name], nan=3, posinf=2).astype(int)

    tables = {}
    for name in list_binary_outcomes(units, analysis):
        counts = (
            np.bincount(4 * encode_states(name) + encode_states(analysis.reference), minlength=16)
            .reshape(4, 4)
            .tolist()
        )
        tables[name] = {result: dict(zip(states, row, strict=True)) for result, row in zip(states, counts, strict=True)}
    return tables
