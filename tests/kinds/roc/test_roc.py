"""Expected values are from R's pROC, or from a method's definition written out over all pairs."""

import numpy as np
import pandas as pd
import pytest
from diagnostic_support import (
    build_approx,
    build_protocol_text,
    compute_coverage,
    draw_binormal_studies,
    estimate_batch,
    get_value_and_limits,
    run_main_analysis,
)
from scipy.special import expit, logit, ndtr
from support import find_errors

DATA = pd.DataFrame(
    {
        "d": [1, 0, 1, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0, 0],
        "x": [7.1, 2, 4, 9.5, 4, 1.2, 3.3, 5, 6, 2, 3.3, 8, 0.4, 2.5, 6.5, 1],
        "grade": [4, 2, 3, 5, 1, 3, 2, 4, 5, 1, 2, 3, 3, 4, 2, 1],
    }
)
BOTH = "kind: roc, tests: [x, grade]"
Z = 1.959964


def test_delong_wald_matches_proc():
    estimates = run_main_analysis(f"{BOTH}, method: delong-wald, partial: [0.7, 1], at_specificity: 0.8", DATA)
    assert get_value_and_limits(estimates["auc.x"]) == build_approx(0.825397, 0.619473, 1)
    assert (*get_value_and_limits(estimates["auc_difference"]), estimates["auc_difference"]["p"]) == build_approx(
        -0.0238095, -0.251496, 0.203877, 0.837606
    )
    assert (estimates["partial_auc.x"]["value"], estimates["partial_auc.grade"]["value"]) == build_approx(
        0.159444, 0.178492
    )
    assert estimates["sensitivity_at_specificity.grade"]["value"] == build_approx(0.685714)
    assert (estimates["youden_cutoff.x"]["value"], estimates["youden_cutoff.grade"]["value"]) == (2.5, 3)


def test_default_intervals_are_logit_and_mover_on_proc_variances():
    areas = np.array([0.8253968, 0.8492063])
    standard_errors = np.array([0.1050651, 0.0939898])
    lower, upper = (expit(logit(areas) + sign * Z * standard_errors / (areas * (1 - areas))) for sign in (-1, 1))
    lower_distance = areas[0] - lower[0]
    upper_distance = upper[1] - areas[1]
    correlation = 0.00318878 / standard_errors.prod()
    estimates = run_main_analysis(BOTH, DATA)
    assert get_value_and_limits(estimates["auc.grade"]) == build_approx(areas[1], lower[1], upper[1])
    margin = np.sqrt(lower_distance**2 + upper_distance**2 - 2 * correlation * lower_distance * upper_distance)
    assert estimates["auc_difference"]["lower"] == build_approx(areas[0] - areas[1] - margin)


def test_auc_follows_declared_direction():
    baseline = run_main_analysis(BOTH, DATA)
    negated = run_main_analysis(f"{BOTH}, direction: [lower, higher]", DATA.assign(x=-DATA["x"]))
    assert negated["auc_difference"] == baseline["auc_difference"]
    assert negated["youden_cutoff.x"]["value"] == -2.5
    reversed_estimates = run_main_analysis(f"{BOTH}, direction: lower", DATA)
    assert reversed_estimates["auc.grade"]["value"] == build_approx(1 - 0.849206)
    assert "chance" in reversed_estimates["youden_cutoff.x"]["reason"]


@pytest.mark.parametrize(("direction", "expected"), [("higher", (1, 0.91927, 1)), ("lower", (0, 0, 0.08073))])
def test_auc_of_separated_groups_uses_newcombe_interval(direction, expected):
    data = {"d": [0] * 25 + [1] * 25, "x": range(50), "y": range(50)}
    estimates = run_main_analysis(f"kind: roc, tests: [x, y], direction: {direction}", data)
    assert get_value_and_limits(estimates["auc.x"]) == build_approx(*expected)
    assert get_value_and_limits(estimates["auc_difference"]) == build_approx(0, -0.08073, 0.08073)


@pytest.mark.parametrize("method", ["delong", "delong-wald", "bootstrap"])
@pytest.mark.parametrize(
    ("change", "reason"),
    [({"x": 3}, "no variation"), ({"d": [0] * 2 + [1] + [0] * 13}, "fewer than two"), ({"d": 0}, "never positive")],
)
def test_auc_without_interval_reports_reason(method, change, reason):
    record = run_main_analysis(f"kind: roc, test: x, method: {method}", DATA.assign(**change))["auc"]
    assert (record["lower"], record["p"]) == (None, None)
    assert reason in record["reason"]


def test_auc_difference_of_equally_ranked_scores_is_zero():
    record = run_main_analysis("kind: roc, tests: [x, y]", DATA.assign(y=DATA["x"] ** 2))["auc_difference"]
    assert (*get_value_and_limits(record), record["p"]) == (0, None, None, 1)


def test_clustered_auc_uses_obuchowski_variance():
    participant_index = np.array([0, 0, 0, 1, 1, 2, 3, 3, 3, 3, 4, 5, 6, 6, 7, 7])
    is_diseased = DATA["d"].to_numpy() == 1
    x, grade = (
        (1 + np.sign(np.subtract.outer(v[is_diseased], v[~is_diseased]))) / 2 for v in DATA[["x", "grade"]].to_numpy().T
    )
    estimates = run_main_analysis(BOTH, DATA.assign(id=participant_index))
    for name, concordance in (("auc.x", x), ("auc_difference", x - grade)):
        a = (
            np.bincount(participant_index[is_diseased], concordance.mean(axis=1) - concordance.mean(), 8)
            / is_diseased.sum()
        )
        b = (
            np.bincount(participant_index[~is_diseased], concordance.mean(axis=0) - concordance.mean(), 8)
            / (~is_diseased).sum()
        )
        m = len(set(participant_index[is_diseased]))
        n = len(set(participant_index[~is_diseased]))
        assert estimates[name]["se"] ** 2 == build_approx(a @ a * m / (m - 1) + b @ b * n / (n - 1) + 2 * a @ b * 8 / 7)


@pytest.mark.parametrize("clustered", [False, True])
def test_default_intervals_have_nominal_coverage(clustered):
    participant_index = np.arange(90) // (3 if clustered else 1)
    studies = draw_binormal_studies(np.random.default_rng(1), 3000, participant_index, 0.5 * clustered)
    estimates = estimate_batch(
        "kind: roc, tests: [x, y]", studies, ["auc.x", "auc_difference"], participant_index if clustered else None
    )
    first, second = ndtr(np.array([1.5, 1.1]) / 2**0.5)
    assert 0.935 < compute_coverage(estimates["auc.x"], first) < 0.97
    assert 0.935 < compute_coverage(estimates["auc_difference"], first - second) < 0.97


@pytest.mark.parametrize("form", ["tests: [x, y]", "test: x, by: g, groups: [north, south]"])
@pytest.mark.parametrize("layout", ["distinct", "tied", "clustered"])
def test_bootstrap_agrees_with_variance_formula(form, layout):
    participant_index = np.arange(900) // 3
    study = draw_binormal_studies(np.random.default_rng(2), 1, participant_index, 0.6)
    data = pd.DataFrame({name: 1 * study[name][0] for name in "dxy"}).assign(g=["north", "south"] * 450)
    data = {"distinct": data, "tied": data.round(), "clustered": data.assign(id=participant_index)}[layout]
    delong, resampled = (
        run_main_analysis(f"kind: roc, {form}, method: {method}", data) for method in ("delong-wald", "bootstrap")
    )
    se = delong["auc_difference"]["se"]
    assert resampled["auc_difference"]["se"] == pytest.approx(se, rel=0.06)
    assert get_value_and_limits(resampled["auc_difference"]) == pytest.approx(
        get_value_and_limits(delong["auc_difference"]), abs=0.25 * se
    )


def test_lower_limit_at_high_specificity_has_nominal_error_rate():
    studies = draw_binormal_studies(np.random.default_rng(1), 600, np.arange(50))
    name = "sensitivity_at_specificity"
    estimate = estimate_batch("kind: roc, test: x, at_specificity: 0.95, replicates: 200", studies, [name])[name]
    assert np.mean(estimate.compute_interval(0.95)[0] > ndtr(1.5 - 1.644854)) < 0.035


def test_three_scores_are_compared_in_pairs():
    estimates = run_main_analysis("kind: roc, tests: [x, y, grade]", DATA.assign(y=range(16)))
    assert estimates["auc_difference.x.grade"] == run_main_analysis(BOTH, DATA)["auc_difference"]


@pytest.mark.parametrize(
    ("keys", "rule"),
    [
        ("test: g", "wrong-type"),
        ("test: x, replicates: 500", "schema"),
        ("test: x, direction: [higher, lower]", "schema"),
        ("test: x, direction: up", "schema"),
        ("tests: [x, y], direction: [higher, lower], unit: participant", "wrong-type"),
        ("tests: [x, y], assume: {auc: 0.8, prevalence: 0.3}", "schema"),
        ("test: x, assume: {auc: 0.8, prevalence: 0.3, correlation: 0.5}", "schema"),
    ],
)
def test_invalid_roc_analysis_is_refused(keys, rule):
    assert [
        finding.rule for finding in find_errors(build_protocol_text(f"kind: roc, {keys}", design="unit: lesion"))
    ] == [rule]
