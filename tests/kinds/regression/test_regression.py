"""Expected values are from R's lm and glm on the invented rows of `DATA`."""

import numpy as np
import pytest
from support import find_errors, load_protocol, run_analyses

ROW = np.arange(40)
DATA = {
    "arm": np.where(ROW % 3 == 0, "a", "b"),
    "x": ROW * 7 % 11,
    "y": ROW * 13 % 17 + 4 * (ROW % 3 != 0),
    "e": 1 * (ROW % 5 != 4),
}


def format_protocol(keys, baseline="b", design="cohort", extra_yaml=""):
    return f"""
    design: {{type: {design}}}
    variables:
      arm: {{type: nominal, levels: [a, b, c], baseline: {baseline}}}
      x: {{type: continuous}}
      twice: {{type: continuous, from: 2 * x}}
      high: {{type: binary, from: x > 5}}
      y: {{type: continuous}}
      e: {{type: binary}}
    analyses:
      r: {{kind: regression, {keys}}}
    {extra_yaml}
    """


def run_regression(keys, **options):
    return run_analyses(format_protocol(keys, **options), DATA)["analyses"]["r"]


def get_value_and_limits(record):
    return [record[key] for key in ("value", "lower", "upper")]


def test_linear_model_predictions_and_checks_match_r():
    actual = run_regression(
        'outcome: y, predictors: [x, arm, "x:arm"], predict: [{x: 3, arm: a}, {x: 11, arm: a}, {x: 3, arm: c}]'
    )
    estimates = actual["estimates"]
    interaction = actual["estimates"]["coefficient.x:arm.a"]
    assert [interaction[key] for key in ("value", "se", "p")] == pytest.approx([0.6484064, 0.5127339, 0.2141384])
    assert estimates["r_squared"]["value"] == pytest.approx(0.1360306)
    assert get_value_and_limits(estimates["prediction.1"]) == pytest.approx([7.401961, 4.079415, 10.72451])
    assert "outside the observed range" in estimates["prediction.2"]["reason"]
    assert estimates["prediction.3"]["value"] is estimates["coefficient.arm.c"]["value"] is None
    normality, variance, linearity = actual["details"]["checks"]
    assert [normality["p"], variance["statistic"], linearity["p"]] == pytest.approx(
        [0.036026, 2.028497, 0.645571], rel=1e-4
    )


def test_logistic_model_matches_r_and_omits_case_control_prediction():
    keys = "outcome: e, predictors: [x, arm], predict: [{x: 3, arm: a}]"
    actual = run_regression(keys)["estimates"]
    case_control = run_regression(keys, design="case-control")["estimates"]
    assert get_value_and_limits(actual["odds_ratio.arm.a"]) == pytest.approx(
        [0.9284224, 0.1805206, 4.7749018], rel=1e-4
    )
    assert get_value_and_limits(actual["prediction.1"]) == pytest.approx([0.8410788, 0.5332797, 0.9608056], rel=1e-4)
    assert case_control["odds_ratio.arm.a"] == actual["odds_ratio.arm.a"]
    assert "no absolute risk" in case_control["prediction.1"]["reason"]


def test_baseline_sets_reference_level():
    b, a, c = (run_regression("outcome: y, predictors: [arm]", baseline=level)["estimates"] for level in "bac")
    assert b["coefficient.arm.a"]["value"] == pytest.approx(-a["coefficient.arm.b"]["value"])
    assert c["coefficient.arm.a"]["value"] is c["coefficient.arm.b"]["value"] is None


def test_collinear_predictors_leave_other_coefficients_estimable():
    actual, reduced = (
        run_regression(f"outcome: y, predictors: [{names}]")["estimates"] for names in ("arm, x, twice", "arm, x")
    )
    assert get_value_and_limits(actual["coefficient.arm.a"]) == pytest.approx(
        get_value_and_limits(reduced["coefficient.arm.a"])
    )
    assert all("follows from the others" in actual[f"coefficient.{name}"]["reason"] for name in ("x", "twice"))


def test_logistic_model_with_separation_reports_firth():
    actual = run_regression("outcome: high, predictors: [x]")
    assert actual["details"]["firth"] and actual["estimates"]["odds_ratio.x"]["method"] == "firth"
    assert not run_regression("outcome: e, predictors: [x]")["details"]["firth"]


@pytest.mark.parametrize(
    ("keys", "expected_text"),
    [
        ("outcome: arm, predictors: [x]", "is nominal"),
        ("outcome: y, predictors: [y]", "another part"),
        ('outcome: y, predictors: [x, "x:arm"]', "without `arm`"),
        ('outcome: y, predictors: [x, "x:x"]', "twice"),
        ("outcome: y, predictors: [x, arm], predict: [{x: 1}]", "no value of `arm`"),
        ("outcome: y, predictors: [x], predict: [{x: many}]", "no number"),
        ("outcome: y, predictors: [x], assume: {odds_ratio: 2, sd: 1, predictor_sd: 1}", "does not apply"),
        ("outcome: e, predictors: [x], assume: {odds_ratio: 2, event_probability: 0.5}", "lacks `predictor_sd`"),
        ("outcome: e, predictors: [high], assume: {odds_ratio: 2, event_probability: 0.5, predictor_sd: 1}", "0.5"),
    ],
)
def test_check_with_invalid_regression_keys_reports_error(keys, expected_text):
    (error,) = find_errors(format_protocol(keys))
    assert expected_text in error.message


@pytest.mark.parametrize(
    ("keys", "estimate", "expected_n"),
    [
        # Hsieh, Bloch and Larsen's formulas, by hand.
        (
            "outcome: y, predictors: [high, x], "
            "assume: {coefficient: 2, sd: 4, predictor_sd: 1.5, predictor_r_squared: 0.5}",
            "coefficient.x",
            39,
        ),
        ("outcome: e, predictors: [high], assume: {odds_ratio: 4, event_probability: 0.5}", "odds_ratio.high", 66),
    ],
)
def test_size_for_claimed_term_matches_formula_and_reaches_power(keys, estimate, expected_n):
    claim = f"hypotheses: {{H: {{statement: It matters, estimate: r.{estimate}, claim: difference}}}}"
    planned = load_protocol(format_protocol(keys, extra_yaml=claim))
    assert planned.size().to_dict()["hypotheses"]["H"]["formula"]["n"] == expected_n
    rehearsed = planned.rehearse(2000).to_dict()["hypotheses"]["H"]
    assert 0.77 < rehearsed["power"] < 0.88 and 0.03 < rehearsed["type_i_error"] < 0.07
