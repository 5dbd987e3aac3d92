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
from scipy.stats import beta
from support import find_errors, load_protocol

PARTIAL = "verification: partial"
SINGLE_TEST = "kind: accuracy, test: a"
PAIRED = "kind: compare-accuracy, tests: [a, b]"
# All positives are verified, and one negative in five.
ONE_TEST = {(1, "1"): 80, (1, "0"): 20, (0, "1"): 4, (0, "0"): 56, (0, ""): 240}


def test_begg_greenes_correction_matches_worked_example():
    estimates = run_main_analysis(SINGLE_TEST, expand_counts("a d", ONE_TEST), standard=PARTIAL)
    values = [estimates[name]["value"] for name in ("sensitivity", "specificity", "prevalence", "negative_lr")]
    assert values == build_approx([0.8, 280 / 300, 0.25, 0.2 / (280 / 300)])
    assert (estimates["naive_sensitivity"]["count"], estimates["naive_sensitivity"]["total"]) == (80, 84)
    assert (estimates["npv"]["lower"], estimates["npv"]["upper"]) == pytest.approx(
        beta.interval(0.95, 56.5, 4.5), abs=0.002
    )


def test_indeterminate_result_forms_separate_stratum():
    data = expand_counts("a d", {**ONE_TEST, ("unclear", "1"): 5, ("unclear", "0"): 5, ("unclear", ""): 10})
    assert run_main_analysis(SINGLE_TEST, data, standard=PARTIAL)["sensitivity"]["value"] == build_approx(80 / 110)


def test_corrected_interval_contains_estimate_of_one():
    estimates = run_main_analysis(SINGLE_TEST, expand_counts("a d", {**ONE_TEST, (0, "1"): 0}), standard=PARTIAL)
    assert get_value_and_limits(estimates["sensitivity"]) == (1, pytest.approx(0.87, abs=0.02), 1)


def test_single_discordant_pair_is_not_significant():
    data = expand_counts("a b d", {(1, 1, "1"): 30, (1, 0, "1"): 1, (1, 1, "0"): 5, (0, 0, "0"): 20, (0, 0, ""): 20})
    assert run_main_analysis(PAIRED, data, standard=PARTIAL)["sensitivity_difference"]["p"] > 0.2


@pytest.mark.parametrize("change", [{(0, "1"): 0, (0, "0"): 0}, dict.fromkeys(list(ONE_TEST)[:4], 0)])
@pytest.mark.parametrize(("analysis", "name"), [(SINGLE_TEST, "sensitivity"), ("kind: roc, test: x", "auc")])
def test_stratum_without_verified_rows_gives_no_estimate(change, analysis, name):
    data = expand_counts("a d", {**ONE_TEST, **change})
    record = run_main_analysis(analysis, data.assign(x=data.index % 7), standard=f"{PARTIAL}, verified_by: [a]")[name]
    assert get_value_and_limits(record) == (None, None, None)
    assert "nobody was verified" in record["reason"]


@pytest.mark.parametrize("clustered", [False, True])
def test_corrected_estimates_are_unbiased_and_naive_estimates_are_biased(clustered):
    generator = np.random.default_rng(1)
    participant_index = np.arange(300) // (3 if clustered else 1)
    studies = draw_binormal_studies(generator, 100, participant_index, 0.4 * clustered, prevalence=0.3)
    studies["d"] = np.where(studies["a"] | studies["b"] | (generator.random((100, 300)) < 0.25), studies["d"], np.nan)
    truths = {
        "sensitivity.a": ndtr(0.8),
        "specificity_difference": 0,
        "sensitivity_difference": ndtr(0.8) - ndtr(0.4),
        "auc.y": ndtr(1.1 / 2**0.5),
    }
    estimates = {}
    settings = {"standard": f"{PARTIAL}, verified_by: [a, b]", "participant": participant_index if clustered else None}
    for analysis in (PAIRED, "kind: roc, tests: [x, y], replicates: 300"):
        estimates.update(estimate_batch(analysis, studies, [*truths, "naive_sensitivity.a", "naive_auc.y"], **settings))
    for name, truth in truths.items():
        assert estimates[name].value.mean() == pytest.approx(truth, abs=0.02)
        assert compute_coverage(estimates[name], truth) >= 0.88
    assert estimates["naive_sensitivity.a"].value.mean() > truths["sensitivity.a"] + 0.06
    assert estimates["naive_auc.y"].value.mean() < truths["auc.y"] - 0.04


def test_verified_by_defaults_to_all_binary_index_tests():
    tests = "index_tests: {one: {variables: [a, x]}, two: {variables: [b]}}"
    plan = load_protocol(build_protocol_text(SINGLE_TEST, standard=PARTIAL, extra_yaml=tests)).plan
    assert plan.analyses["main"].options["verified_by"] == ["a", "b"]


@pytest.mark.parametrize(
    ("analysis", "standard", "expected_message"),
    [
        ("kind: roc, test: x", "verified_by: [d]", "who is verified"),
        (SINGLE_TEST, "verified_by: [x]", "needs levels"),
        (f"{SINGLE_TEST}, unit: participant", "", "rolled-up"),
        (f"{PAIRED}, method: mcnemar", "", "its own method"),
        (f"{SINGLE_TEST}, where: not missing(d)", "", "needs the unverified"),
    ],
)
def test_uncorrectable_analysis_is_refused(analysis, standard, expected_message):
    (finding,) = find_errors(build_protocol_text(analysis, design="unit: lesion", standard=f"{PARTIAL}, {standard}"))
    assert expected_message in finding.message
