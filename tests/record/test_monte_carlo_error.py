"""Resampled results under other seeds, and p values at their floor. All data are invented."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import load_protocol

from protocolkit.data.loader import read_table
from protocolkit.engine.pipeline import analyse_study, compute_analysis_estimates
from protocolkit.engine.serialization import serialize_estimate
from protocolkit.record.monte_carlo_error import compute_tolerances

STUDY = """
design: {{type: diagnostic-accuracy, unit: {unit}}}
reference_standard: {{variable: disease{verification}}}
variables:
  id: {{type: id}}
  disease: {{type: binary}}
  a: {{type: continuous}}
  b: {{type: continuous}}
  call: {{type: binary, from: a > 0.5}}
  other_call: {{type: binary, from: b > 0.5}}
analyses:
  main: {{kind: {analysis}}}
"""
PARTIAL = ", verification: partial, verified_by: [call]"
KAPPA = "kappa, raters: [call, other_call]"
PERMUTATION = "compare-groups, outcome: {}, by: disease, groups: [positive, negative], method: permutation"


def compute_estimates(unit, analysis, verification="", seed_count=1, row_count=90):
    index = np.arange(row_count)
    disease = 1 * (index * 7 % 11 < 4)
    scores = np.sin(index**2)
    columns = {
        "id": index if unit == "participant" else index // 3,
        "disease": disease.astype(str),
        "a": disease + scores,
    }
    columns["b"] = scores + 0.5 * np.cos(index**3)
    if verification:
        columns["disease"][(columns["a"] <= 0.5) & (index % 2 == 0)] = ""
    plan = load_protocol(STUDY.format(unit=unit, analysis=analysis, verification=verification)).plan
    sample = analyse_study(plan, read_table(plan, pd.DataFrame(columns))).samples["main"]
    resolved = plan.analyses["main"]
    return resolved, [compute_analysis_estimates(replace(sample, seed=(seed,)), resolved) for seed in range(seed_count)]


@pytest.mark.parametrize(
    ("unit", "analysis", "verification"),
    [
        ("participant", "roc, tests: [a, b], partial: [0.8, 1], at_specificity: 0.9", ""),
        ("participant", "accuracy, test: call", PARTIAL),
        ("participant", PERMUTATION.format("b"), ""),
        ("lesion", "roc, test: b", PARTIAL),
        ("lesion", KAPPA, ""),
        ("lesion", "correlation, variables: [a, b]", ""),
    ],
)
def test_compute_tolerances_covers_other_seeds(unit, analysis, verification):
    resolved, runs = compute_estimates(unit, analysis, verification, seed_count=8)
    varying_count = 0
    for name, estimand in resolved.estimands.items():
        stored, *others = (serialize_estimate(run[name], estimand, 0.95) for run in runs)
        tolerances = compute_tolerances(stored, resolved, 0.95)
        for key in {"value", "lower", "upper", "se", "log_se", "p"} & set(stored):
            assert all(other[key] == pytest.approx(stored[key], abs=tolerances.get(key, 0)) for other in others)
            varying_count += any(other[key] != stored[key] for other in others)
        if "lower" in tolerances and estimand.scale != "ratio":
            assert tolerances["lower"] < 0.25 * (stored["upper"] - stored["lower"])
    assert varying_count > 0


def test_compute_tolerances_without_resampling_is_empty():
    resolved, (estimates,) = compute_estimates("participant", KAPPA)
    assert (
        compute_tolerances(serialize_estimate(estimates["kappa"], resolved.estimands["kappa"], 0.95), resolved, 0.95)
        == {}
    )


@pytest.mark.parametrize(
    ("unit", "analysis", "name", "row_count", "expected"),
    [
        ("lesion", KAPPA, "kappa", 300, True),
        ("lesion", "correlation, variables: [a, b]", "correlation", 90, True),
        ("lesion", "icc, raters: [a, b], form: consistency", "icc_average", 90, True),
        ("participant", KAPPA, "kappa", 300, False),
        ("participant", "roc, test: a, method: bootstrap", "auc", 90, True),
        ("participant", "roc, test: b, method: bootstrap", "auc", 90, False),
        ("participant", PERMUTATION.format("a"), "mean_difference", 90, True),
        ("participant", PERMUTATION.format("a"), "mean_difference", 10, False),
        ("participant", PERMUTATION.format("b"), "mean_difference", 90, False),
    ],
)
def test_is_p_bound_only_at_resampling_floor(unit, analysis, name, row_count, expected):
    resolved, (estimates,) = compute_estimates(unit, analysis, row_count=row_count)
    p = estimates[name].compute_no_effect_p_value(resolved.estimands[name].null).item()
    assert estimates[name].is_p_bound(p) == expected
