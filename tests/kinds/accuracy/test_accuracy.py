"""Expected values are from R's prop.test, ratesci and DTComPair, on published tables."""

import pytest
from diagnostic_support import build_approx, build_protocol_text, expand_counts, get_value_and_limits, run_main_analysis
from support import find_errors, load_protocol

AT_3_PERCENT = "kind: accuracy, test: a, prevalences: [0.03]"


def build_table(tp, fn, fp, tn):
    return expand_counts("d a", {(1, 1): tp, (1, 0): fn, (0, 1): fp, (0, 0): tn})


def test_accuracy_of_mammography_example_matches_r():
    estimates = run_main_analysis(AT_3_PERCENT, build_table(4750, 250, 1000, 4000))
    assert get_value_and_limits(estimates["sensitivity"]) == build_approx(0.95, 0.94361, 0.9557)
    assert get_value_and_limits(estimates["npv"]) == build_approx(0.94118, 0.9337, 0.94786)
    assert get_value_and_limits(estimates["negative_lr"]) == build_approx(0.0625, 0.055328, 0.07055)
    assert get_value_and_limits(estimates["ppv_at.0.03"]) == build_approx(0.12809, 0.12199, 0.13445)
    assert get_value_and_limits(estimates["npv_at.0.03"]) == pytest.approx((0.99807, 0.99782, 0.99829), abs=1e-5)


def test_ppv_at_prevalence_without_false_positives_uses_score_limit():
    estimates = run_main_analysis(AT_3_PERCENT, build_table(14, 11, 0, 25))
    odds = 4.0616 * 3 / 97
    assert get_value_and_limits(estimates["positive_lr"]) == (None, build_approx(4.0616), None)
    assert get_value_and_limits(estimates["ppv_at.0.03"]) == build_approx(1, odds / (1 + odds), 1)


def test_accuracy_under_case_control_sampling_omits_prevalence_dependent_measures():
    estimates = run_main_analysis(AT_3_PERCENT, build_table(19, 6, 10, 15), design="sampling: case-control")
    missing_names = {name for name, record in estimates.items() if record["value"] is None}
    assert missing_names == {"ppv", "npv", "accuracy", "prevalence"}
    assert "case-control" in estimates["ppv"]["reason"]


@pytest.mark.parametrize(
    ("cells", "name", "reason"),
    [
        ((0, 0, 3, 4), "npv_at.0.03", "reference standard is never positive"),
        ((3, 4, 0, 0), "positive_lr", "reference standard is never negative"),
        ((0, 3, 0, 4), "ppv", "test is never positive"),
        ((0, 3, 0, 4), "ppv_at.0.03", "same result in every row"),
    ],
)
def test_measure_with_empty_margin_reports_reason(cells, name, reason):
    record = run_main_analysis(AT_3_PERCENT, build_table(*cells))[name]
    assert get_value_and_limits(record) == (None, None, None)
    assert reason in record["reason"]


def test_assumed_measures_equal_estimates_of_matching_table():
    assume = "assume: {sensitivity: 0.95, specificity: 0.8, prevalence: 0.5}"
    estimands = load_protocol(build_protocol_text(f"{AT_3_PERCENT}, {assume}")).plan.analyses["main"].estimands
    observed = run_main_analysis(AT_3_PERCENT, build_table(95, 5, 20, 80))
    assert {name: estimand.assumed for name, estimand in estimands.items()} == build_approx(
        {k: v["value"] for k, v in observed.items()}
    )


def test_index_test_equal_to_reference_is_refused():
    assert [finding.rule for finding in find_errors(build_protocol_text("kind: accuracy, test: d"))] == ["wrong-type"]
