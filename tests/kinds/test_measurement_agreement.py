"""ICC, Bland-Altman, repeatability and measurement error. The values from R are of the data written here."""

import numpy as np
import pytest
from pytest import approx
from support import find_errors, run_analyses

A = np.array([10.2, 11.5, 9.8, 14.1, 15.0, 12.2, 12.9, 13.4, 8.1, 9.0, 16.3, 15.2])
B = np.array([10.0, 10.9, 9.9, 12.8, 13.9, 12.5, 13.0, 13.9, 8.0, 8.4, 15.1, 14.6])
JUDGES = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]).T
PAIR = "kind: bland-altman, variables: [a, b]"


def build_protocol_text(keys, names="ab", unit="participant", extra_yaml=""):
    variables = ", ".join(f"{name}: {{type: continuous}}" for name in names)
    design = f"design: {{type: agreement, unit: {unit}}}\nvariables: {{id: {{type: id}}, {variables}}}"
    return f"{design}\nanalyses: {{main: {{{keys}}}}}\n{extra_yaml}"


def run_estimates(keys, *columns, participants=None):
    data = {**dict(zip("abcd", columns, strict=False)), "id": participants or range(len(columns[0]))}
    text = build_protocol_text(keys, "abcd"[: len(columns)], "pair" if participants else "participant")
    return run_analyses(text, data)["analyses"]["main"]["estimates"]


def get_value_and_limits(record):
    return record["value"], record["lower"], record["upper"]


@pytest.mark.parametrize(
    ("form", "single", "average"),
    [
        ("one-way", (0.1657418, -0.1329323, 0.7225601), (0.4427971, -0.8844422, 0.9124154)),
        ("absolute", (0.2897638, 0.01878651, 0.7610844), (0.6200506, 0.07113682, 0.9272320)),
        ("consistency", (0.7148407, 0.3424648, 0.9458583), (0.9093155, 0.6756747, 0.9858917)),
    ],
)
@pytest.mark.parametrize("origin", [0, 1e8])
def test_icc_matches_r_psych(form, single, average, origin):
    estimates = run_estimates(f"kind: icc, raters: [a, b, c, d], form: {form}", *(JUDGES + origin))
    assert get_value_and_limits(estimates["icc"]) == approx(single)
    assert get_value_and_limits(estimates["icc_average"]) == approx(average)
    assert estimates["icc"]["p"] == approx(2 * (0.1647688 if form == "one-way" else 0.0001345665))


def test_icc_with_random_readers_has_wider_interval():
    fixed, random = (
        run_estimates(f"kind: icc, raters: [a, b]{keys}", A, B)["icc"] for keys in ("", ", readers: random")
    )
    assert (random["value"], random["p"]) == (fixed["value"], fixed["p"])
    assert random["lower"] < fixed["lower"] < random["value"] < random["upper"] < 1


def test_constant_offset_lowers_only_absolute_icc():
    consistent = run_estimates("kind: icc, raters: [a, b], form: consistency", A, A + 2.1)["icc"]
    assert consistent["value"] == 1 and "agree perfectly" in consistent["reason"]
    value, lower, upper = get_value_and_limits(run_estimates("kind: icc, raters: [a, b]", A, A + 2.1)["icc"])
    assert lower < value < upper < 1


def test_bland_altman_matches_r():
    estimates = run_estimates(PAIR, A, B)
    assert get_value_and_limits(estimates["bias"])[1:] == approx((0.00904352, 0.7742898))
    assert get_value_and_limits(estimates["upper_limit"])[1:] == approx((1.1253521, 2.5165693))
    assert (estimates["limits"]["lower"], estimates["limits"]["upper"]) == approx(
        (estimates["lower_limit"]["lower"], 2.5165693)
    )
    assert (estimates["proportional_bias"]["value"], estimates["proportional_bias"]["p"]) == approx(
        (0.0894411, 0.2331788)
    )


def test_bland_altman_with_repeated_pairs_matches_r():
    estimates = run_estimates(PAIR, A, B, participants=[1, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5])
    assert (estimates["sd"]["value"], estimates["proportional_bias"]["se"]) == approx((0.6365635, 0.1037903))
    assert estimates["upper_limit"]["upper"] > 2.52


def test_bland_altman_with_one_pair_per_participant_equals_unclustered():
    plain = run_estimates(PAIR, A, B)
    repeated = run_estimates(PAIR, A, B, participants=[*range(12)])
    assert get_value_and_limits(repeated["lower_limit"]) == approx(get_value_and_limits(plain["lower_limit"]))


def test_bland_altman_ratio_equals_exponentiated_log_difference():
    ratio = run_estimates(f"{PAIR}, scale: ratio", A, B)
    logs = run_estimates(PAIR, np.log(A), np.log(B))
    assert get_value_and_limits(ratio["lower_limit"]) == approx(np.exp(get_value_and_limits(logs["lower_limit"])))
    assert "zero or negative" in run_estimates(f"{PAIR}, scale: ratio", A, B - 8)["bias"]["reason"]


def test_bland_altman_with_constant_difference_has_no_interval():
    estimates = run_estimates(PAIR, A + 0.1, A)
    assert (
        estimates["sd"]["value"] == 0
        and estimates["bias"]["lower"] is None
        and estimates["upper_limit"]["upper"] is None
    )


@pytest.mark.parametrize(
    ("claim", "rule"), [("{above: -2}", "wrong-type"), ("{within: [-1.5, 3]}", "impossible-assumption")]
)
def test_invalid_claim_on_limits_is_refused(claim, rule):
    hypothesis = f"hypotheses: {{H: {{statement: Close, estimate: main.limits, claim: {claim}}}}}"
    assert [
        finding.rule
        for finding in find_errors(build_protocol_text(f"{PAIR}, assume: {{bias: 0.2, sd: 1}}", extra_yaml=hypothesis))
    ] == [rule]


def test_repeatability_matches_r():
    estimates = run_estimates("kind: repeatability, variables: [a, b]", A, B)
    assert get_value_and_limits(estimates["within_subject_sd"]) == approx((0.4928658, 0.3534271, 0.8135908))
    assert estimates["repeatability_coefficient"]["upper"] == approx(1.96 * 2**0.5 * 0.8135908)
    assert estimates["within_subject_cv"]["value"] == approx(np.sqrt(np.mean(2 * ((A - B) / (A + B)) ** 2)))


def test_repeatability_on_log_scale_matches_r():
    estimates = run_estimates("kind: repeatability, variables: [a, b], scale: log", np.exp(A), np.exp(B))
    assert estimates["repeatability_ratio"]["value"] == approx(np.exp(1.96 * 2**0.5 * 0.4928658))
    negative = run_estimates("kind: repeatability, variables: [a, b]", A - 9, B - 9)
    assert negative["within_subject_cv"]["value"] is None and negative["within_subject_sd"]["value"] > 0


def test_error_at_tolerance_boundary_is_within_tolerance():
    keys = "kind: measurement-error, variables: [a, b], reference: c, tolerance: 0.1"
    estimates = run_estimates(keys, [1.1, 0.9, 3.3, 4], [1, 1.2, 3, 6], [1, 1, 3, 4])
    assert (estimates["within_tolerance.a"]["count"], estimates["within_tolerance.b"]["count"]) == (4, 2)
    assert estimates["bias.a"]["value"] == approx(0.075) and estimates["mean_absolute_error.b"]["lower"] > 0
    assert estimates["absolute_error_difference"]["value"] == approx(0.125 - 0.55)
