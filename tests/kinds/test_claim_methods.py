"""The small-sample intervals that decide hypotheses, and the safeguards that older locks hold. Data are invented."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import find_errors, load_protocol, run_analyses

from protocolkit.data.loader import read_table
from protocolkit.engine.pipeline import analyse_study
from protocolkit.stats.two_proportions import TwoByTwoTable, estimate_risk_ratio

STUDY = """
design: {{type: diagnostic-accuracy, unit: {unit}}}
reference_standard: {{variable: disease}}
variables:
  id: {{type: id}}
  disease: {{type: binary}}
  a: {{type: continuous}}
  b: {{type: continuous}}
  c: {{type: continuous}}
  call: {{type: binary, from: a > 0.2}}
  time: {{type: continuous, from: 3 - a}}
analyses:
  main: {{kind: {analysis}}}
hypotheses:
  H1: {{statement: Invented, estimate: main.{estimate}, claim: {claim}}}
"""
INDEX = np.arange(60)
DISEASE = 1 * (INDEX * 7 % 11 < 5)
SCORES = {name: (DISEASE + np.sin(INDEX**power)).round(3) for name, power in zip("abc", (2, 3, 4), strict=True)}
ACCURACY = "accuracy, test: call, prevalences: [0.1]"
SURVIVAL = "survival, time: time, event: call, at: [2]"
TWO_READERS = "reader-study, ratings: {ct: {a: a, b: b}}"
READERS = "reader-study, ratings: {ct: {a: a, b: b, c: c}}"
# The hypothesis, its safeguard in release 0.2.0, and the p value and limits that this release stored.
LOCKED = [
    (("participant", ACCURACY, "negative_lr", "{above: 0.1}"), "ratio-corrected", [0.1244426, 0.06677668, 0.53807614]),
    (("participant", ACCURACY, "ppv_at.0.1", "{below: 0.4}"), "ratio-corrected", [0.011657464, 0.1517696, 0.37751857]),
    (
        ("participant", SURVIVAL, "survival.2", "{below: 0.9}"),
        "survival-exact",
        [0.00020138778, 0.60214149, 0.83925355],
    ),
    (("lesion", SURVIVAL, "survival.2", "{below: 0.9}"), "survival-exact", [0.00048708976, 0.5918567, 0.84578013]),
    (("lesion", SURVIVAL, "median", "{below: 2.7}"), "median-logit", [0.30589875, 2.159, None]),
    (("lesion", "roc, test: a", "auc", "{above: 0.7}"), "auc-effective-df", [0.0031797011, 0.77879054, 0.95384116]),
    (("participant", TWO_READERS, "auc.ct", "{above: 0.7}"), "two-readers-effective-df", [0.11278753, 0.091313659, 1]),
    (("participant", READERS, "auc.ct", "{above: 0.7}"), "mean-auc-effective-df", [0.04442637, 0.63629795, 0.96982805]),
]


def build_study(unit, analysis, estimate, claim):
    columns = {"id": INDEX if unit == "participant" else INDEX // 3, "disease": DISEASE, **SCORES}
    return STUDY.format(unit=unit, analysis=analysis, estimate=estimate, claim=claim), columns


@pytest.mark.parametrize(("study", "safeguard", "expected"), LOCKED)
def test_locked_safeguard_reproduces_released_result(study, safeguard, expected):
    text, columns = build_study(*study)
    plan = load_protocol(text).plan
    claim = replace(plan.hypotheses["H1"].claim, method=None, safeguard=safeguard)
    plan = replace(plan, hypotheses={"H1": replace(plan.hypotheses["H1"], claim=claim)})
    verdict = analyse_study(plan, read_table(plan, pd.DataFrame(columns))).values["hypotheses"]["H1"]
    assert [verdict["p"], verdict["interval"]["lower"], verdict["interval"]["upper"]] == pytest.approx(expected)


@pytest.mark.parametrize("study", [study for study, _, _ in LOCKED])
def test_new_plan_decides_by_one_interval(study):
    verdict = run_analyses(*build_study(*study))["hypotheses"]["H1"]
    assert verdict["method"] and "safeguard" not in verdict and "test_and_interval_disagree" not in verdict
    at_limit = build_study(*study[:3], f"{{above: {verdict['interval']['lower'] - 1e-9}}}")
    if study[2] != "median":  # whose p value is a step function
        assert run_analyses(*at_limit)["hypotheses"]["H1"]["p"] == pytest.approx(0.025, rel=1e-4)


@pytest.mark.parametrize(
    ("analysis", "interval", "estimate"),
    [
        (ACCURACY, "uncorrected", "npv_at.0.1"),
        (SURVIVAL, "log-log", "survival.2"),
        (READERS, "obuchowski-rockette", "auc.ct"),
    ],
)
def test_declared_interval_decides_by_usual_limits(analysis, interval, estimate):
    declared = f"{analysis}, interval: {interval}"
    usual = run_analyses(*build_study("participant", analysis, estimate, "{above: 0.5}"))["analyses"]["main"][
        "estimates"
    ]
    output = run_analyses(*build_study("participant", declared, estimate, f"{{above: {usual[estimate]['lower']}}}"))
    assert output["hypotheses"]["H1"]["p"] == pytest.approx(0.025) and "method" not in output["hypotheses"]["H1"]


def test_declared_interval_without_affected_hypothesis_is_refused():
    text, _ = build_study("participant", f"{ACCURACY}, interval: uncorrected", "sensitivity", "{above: 0.5}")
    assert "`interval` does not apply" in find_errors(text)[0].message


def test_survival_claim_without_censoring_equals_binomial_test():
    text, columns = build_study("participant", SURVIVAL, "survival.2", "{below: 0.9}")
    exact = stats.binomtest(int(np.sum(3 - SCORES["a"] > 2)), 60, 0.9, alternative="less")
    assert run_analyses(text, columns)["hypotheses"]["H1"]["p"] == pytest.approx(exact.pvalue)


@pytest.mark.parametrize(("time", "is_estimable"), [(0.5, True), (9, False)])
def test_survival_claim_outside_event_times_follows_usual_estimate(time, is_estimable):
    study = build_study("participant", SURVIVAL.replace("2", str(time)), f"survival.{time}", "{above: 0.1}")
    assert run_analyses(*study)["hypotheses"]["H1"]["p"] == (pytest.approx(0.1**60) if is_estimable else None)


def test_skewness_corrected_interval_of_all_small_tables_inverts_its_test():
    first, second = (counts.ravel() for counts in np.indices((13, 21), dtype=float))
    with np.errstate(all="ignore"):
        ratio = estimate_risk_ratio(TwoByTwoTable(first, 0 * first + 12, second, 0 * second + 20), "").claim_estimate()
    lower, upper = ratio.compute_interval(0.95)
    is_defined = first + second > 0
    assert np.all((lower <= ratio.value) & (ratio.value <= upper) & (lower < upper) | ~is_defined)
    for null in (0.02, 0.1, 0.5, 1, 3, 20):
        assert np.all(((ratio.compute_p_value(null) < 0.05) == ((null < lower) | (upper < null))) | ~is_defined)
