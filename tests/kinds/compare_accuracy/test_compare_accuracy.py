"""Expected values are from R's DTComPair, PropCIs, ratesci and fisher.test."""

import numpy as np
import pytest
from diagnostic_support import (
    build_approx,
    build_protocol_text,
    compute_coverage,
    draw_binormal_studies,
    estimate_batch,
    expand_counts,
    get_value_and_limits,
    run_main_analysis,
)
from scipy.special import ndtr
from support import find_errors, load_protocol

from protocolkit.kinds.accuracy.measures import compute_expected_measures
from protocolkit.kinds.compare_accuracy.sizing import build_sizing_model

PAIRED = "kind: compare-accuracy, tests: [a, b]"
BY_GROUP = "kind: compare-accuracy, test: a, by: g, groups: [south, north]"
PAIRS = expand_counts("d a b", dict(zip(np.ndindex(2, 2, 2), (155, 22, 53, 31, 32, 22, 78, 319), strict=True)))


def test_paired_comparison_matches_dtcompair():
    estimates = run_main_analysis(PAIRED, PAIRS)
    assert get_value_and_limits(estimates["sensitivity_difference"]) == build_approx(0.12417, 0.08275, 0.16732)
    assert estimates["specificity_difference"]["p"] == build_approx(0.00034416)
    assert (estimates["ppv_difference"]["value"], estimates["ppv_difference"]["p"]) == build_approx(-0.040118, 0.016857)
    assert (estimates["npv_difference"]["value"], estimates["npv_difference"]["p"]) == build_approx(0.11215, 2.4724e-05)
    assert get_value_and_limits(estimates["ppv.b"]) == build_approx(0.86548, 0.82824, 0.89567)


def test_ppv_difference_interval_inverts_leisenring_test():
    estimate = estimate_batch(PAIRED, {name: PAIRS[name].to_numpy()[None] for name in PAIRS}, ["ppv_difference"])
    assert estimate["ppv_difference"].compute_interval(1 - 0.016857)[1].item() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("clustered", [False, True])
def test_paired_difference_intervals_have_nominal_coverage(clustered):
    participant_index = np.arange(120) // (4 if clustered else 1)
    studies = draw_binormal_studies(np.random.default_rng(1), 2000, participant_index, 0.4 * clustered)
    first, second = (compute_expected_measures(ndtr(mean - 0.7), ndtr(0.7), 0.5) for mean in (1.5, 1.1))
    names = {f"{measure}_difference": measure for measure in ("sensitivity", "ppv", "npv")}
    estimates = estimate_batch(PAIRED, studies, names, participant_index if clustered else None)
    for name, measure in names.items():
        assert 0.935 < compute_coverage(estimates[name], first[measure] - second[measure]) < 0.975


def test_differences_of_identical_tests_have_p_of_one_and_no_zero_width_interval():
    estimates = run_main_analysis(PAIRED, PAIRS.assign(b=PAIRS["a"]))
    assert estimates["sensitivity_difference"]["p"] == estimates["ppv_difference"]["p"] == 1
    assert estimates["sensitivity_difference"]["upper"] > 0
    assert get_value_and_limits(estimates["ppv_difference"]) == (0, None, None)


def test_ppv_difference_of_perfect_values_has_interval():
    difference = run_main_analysis(PAIRED, expand_counts("d a b", {(1, 1, 1): 9, (1, 1, 0): 3, (0, 0, 0): 10}))[
        "ppv_difference"
    ]
    assert difference["lower"] < -0.2 < 0.2 < difference["upper"]


@pytest.mark.parametrize(("extra_keys", "p"), [("", 0.66171), ("method: fisher", 0.75132), ("interval: wald", 0.66171)])
def test_group_difference_is_first_minus_second(extra_keys, p):
    counts = {("south", 1, 1): 12, ("south", 1, 0): 8, ("north", 1, 1): 14, ("north", 1, 0): 7, ("north", 0, 0): 5}
    estimates = run_main_analysis(f"{BY_GROUP}, {extra_keys}", expand_counts("g d a", counts))
    difference = estimates["sensitivity_difference"]
    assert (difference["value"], difference["p"]) == build_approx(-0.066667, p)
    assert difference["lower"] == build_approx(-0.36123 if "wald" in extra_keys else -0.35024)
    assert "never negative in one of the groups" in estimates["specificity_difference"]["reason"]


def test_discordance_defaults_to_independent_errors():
    plan = load_protocol(build_protocol_text(f"{PAIRED}, assume: {{sensitivity: [0.9, 0.8], prevalence: 0.4}}")).plan
    assert build_sizing_model(plan, plan.analyses["main"]).compute_discordance("sensitivity") == build_approx(0.26)
    assert plan.analyses["main"].estimands["sensitivity_difference"].assumed == build_approx(0.1)


@pytest.mark.parametrize(
    ("analysis", "rule"),
    [
        ("kind: compare-accuracy, test: a", "schema"),
        (f"{PAIRED}, by: g", "schema"),
        (f"{PAIRED}, method: fisher", "wrong-type"),
        (f"{PAIRED}, method: mcnemar-exact", "unclustered-method"),
        (f"{BY_GROUP}, interval: wald", "unclustered-method"),
        (
            f"{PAIRED}, assume: {{sensitivity: [0.9, 0.7], prevalence: 0.4, discordance: {{diseased: 0.1}}}}",
            "impossible-assumption",
        ),
        (
            f"{PAIRED}, assume: {{sensitivity: [0.9, 0.7], prevalence: 0.4, discordance: {{diseased: 0.5}}}}",
            "impossible-assumption",
        ),
    ],
)
def test_invalid_comparison_is_refused(analysis, rule):
    assert [finding.rule for finding in find_errors(build_protocol_text(analysis, design="unit: lesion"))] == [rule]
