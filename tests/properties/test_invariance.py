"""Transformations that must not change a result, for every analysis of the contract protocols."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import yaml
from support import ROOT, invent_data, load_protocol

from protocolkit.data.loader import read_table
from protocolkit.engine.analysis_units import build_analysis_units
from protocolkit.engine.missing_data import build_analysis_sample
from protocolkit.engine.pipeline import compute_analysis_estimates
from protocolkit.engine.serialization import serialize_estimate as make_record

PROTOCOLS = sorted((ROOT / "tests/kinds/contract").glob("*.yaml"))
parametrize_protocols = pytest.mark.parametrize("path", PROTOCOLS, ids=lambda path: path.stem)
PAIRS = ("groups", "tests", "variables", "modalities", "raters", "direction", "events", "totals", "means", "sds")
LIMITS = ("value", "lower", "upper")
FACTOR = 1000


def load_plan(path, change=lambda entry: entry):
    document = {
        key: part for key, part in yaml.safe_load(path.read_bytes()).items() if key not in ("protocolkit", "title")
    }
    document["analyses"] = {name: change(entry) for name, entry in document["analyses"].items()}
    return load_protocol(yaml.safe_dump(document, sort_keys=False)).plan


def build_samples(plan):
    table = read_table(plan, invent_data(plan, 50, seed=4))
    all_rows = np.ones(len(next(iter(table.columns.values()))), dtype=bool)
    return {
        name: build_analysis_sample(plan, build_analysis_units(plan, table, all_rows, analysis), analysis)[0]
        for name, analysis in plan.analyses.items()
    }


def compute_records(sample, analysis):
    estimates = compute_analysis_estimates(sample, analysis)
    return {name: make_record(estimates[name], estimand, 0.95) for name, estimand in analysis.estimands.items()}


@cache
def run_study(path):
    """Return each analysis of the protocol at `path`, with its sample and its records."""
    plan = load_plan(path)
    return [
        (plan.analyses[name], sample, compute_records(sample, plan.analyses[name]))
        for name, sample in build_samples(plan).items()
    ]


def get_numbers(record, keys):
    return np.array([np.inf if key in record.get("infinite", ()) else record.get(key) for key in keys], dtype=float)


def is_close(actual, expected):
    return np.allclose(actual, expected, rtol=1e-5, atol=1e-9, equal_nan=True)


def is_random(record):
    return any(word in record["method"] + record.get("test", "") for word in ("bootstrap", "draws", "permutation"))


def swap_pairs(entry):
    pairs = {key: entry[key][::-1] for key in PAIRS if isinstance(entry.get(key), list) and len(entry[key]) == 2}
    if len(entry.get("ratings", ())) == 2:
        pairs["ratings"] = dict(reversed(entry["ratings"].items()))
    return {**entry, **pairs}


def mirror_limits(name, analysis, limits):
    """Return the value and limits that are expected after swapping the pair."""
    stem = name.removeprefix("unadjusted_").partition(".")[0]
    estimand = analysis.estimands[name]
    reversed_limits = limits[[0, 2, 1]]
    if stem in ("probability_of_superiority", "proportion_higher"):
        return 1 - reversed_limits
    is_contrast = stem.endswith(("_difference", "_ratio", "_limit")) and not stem.startswith(
        ("least", "repeat", "diagnostic")
    )
    if (
        is_contrast
        or stem in ("hedges_g", "shift", "pooled", "prediction_interval", "limits")
        or name in ("bias", "proportional_bias")
    ):
        with np.errstate(divide="ignore"):
            return 1 / reversed_limits if estimand.scale == "ratio" else -reversed_limits
    return limits


@parametrize_protocols
def test_swapping_groups_or_tests_mirrors_result(path):
    other = load_plan(path, swap_pairs)
    samples = build_samples(other)
    mismatches = []
    for analysis, _, before in run_study(path):
        if other.analyses[analysis.name] == analysis:
            continue
        after = compute_records(samples[analysis.name], other.analyses[analysis.name])
        for name, record in before.items():
            counterpart = after[{"lower_limit": "upper_limit", "upper_limit": "lower_limit"}.get(name, name)]
            expected = [*mirror_limits(name, analysis, get_numbers(record, LIMITS)), *get_numbers(record, ["p"])]
            compared = slice(1 if is_random(record) else None)
            if not is_close(get_numbers(counterpart, (*LIMITS, "p"))[compared], expected[compared]):
                mismatches.append((analysis.name, name, record, counterpart))
    assert not mismatches


@parametrize_protocols
def test_rescaling_measurements_preserves_result(path):
    mismatches = []
    for analysis, sample, before in run_study(path):
        measured = [name for name in sample.columns if sample.variables[name].type == "continuous"]
        if not measured or analysis.method == "z":  # whose known SD is in the old unit, as are `at` and `predict`
            continue
        if analysis.options.get("effect_scale") == "ratio":  # a published ratio has no unit
            continue
        columns = {**sample.columns, **{name: sample[name] * FACTOR for name in measured}}
        after = compute_records(replace(sample, columns=columns), analysis)
        for name, record in before.items():
            if name.startswith(("prediction.", "survival.")):
                continue
            old = get_numbers(record, LIMITS)
            new = get_numbers(after[name], LIMITS)
            if analysis.estimands[name].scale == "ratio" and analysis.kind in ("regression", "meta-effect"):
                is_scaled = True  # a ratio for each unit is exp of a coefficient, which is itself compared
            else:
                powers = range(-2, 3) if analysis.estimands[name].scale == "number" else [0]
                is_scaled = any(is_close(new / FACTOR**power, old) for power in powers)
            if not is_scaled or not is_close(get_numbers(after[name], ["p"]), get_numbers(record, ["p"])):
                mismatches.append((analysis.name, name, record, after[name]))
    assert not mismatches


# Their values themselves change a little with copies: by a small-sample factor, by ties, or by a prior of half a row.
APPROXIMATE_ESTIMATES = ("hedges_g", "icc", "hazard_ratio", "sensitivity_at_specificity", "partial_auc")
# The variance of independent rows is a floor under these errors, which the first copies take away. More gain nothing.
FLOORED_METHODS = (
    "differences-sd-repeated",
    "limits-of-agreement-repeated",
    "normal-limits",
    "icc-jackknife-clustered",
)


def compute_copied_records(sample, analysis, copy_count):
    return compute_records(next(replace(sample, weights=copy_count * sample.weights).iterate_studies()), analysis)


@parametrize_protocols
def test_copying_lesions_preserves_standard_error(path):
    mismatches = []
    keys = ("se", "log_se")
    for analysis, sample, before in run_study(path):
        for name, record in (compute_copied_records(sample, analysis, 3) if analysis.clustered else {}).items():
            is_floored = record["method"] in FLOORED_METHODS
            other = compute_copied_records(sample, analysis, 9)[name] if is_floored else before[name]
            tolerance = 0.03 if is_floored or any(word in name for word in APPROXIMATE_ESTIMATES) else 1e-6
            if not np.allclose(
                get_numbers(record, keys), get_numbers(other, keys), rtol=tolerance, atol=0, equal_nan=True
            ):
                mismatches.append((analysis.name, name, record, other))
    assert not mismatches
