import numpy as np
import pytest
from pytest import approx
from support import find_errors, run_analyses

TABLE = np.array([[20, 5, 0], [3, 15, 4], [1, 2, 10]])
GRADE = "{type: ordinal, levels: [0, 1, 2]}"


def build_protocol_text(keys, variable=GRADE, unit="participant"):
    return f"""
    design: {{type: agreement, unit: {unit}}}
    variables:
      id: {{type: id}}
      reader: {{type: nominal, levels: [x, y, z]}}
      a: {variable}
      b: {variable}
      c: {variable}
    analyses:
      main: {{kind: kappa, {keys}}}
    """


def run_kappa(keys, a, b=None, c=None, variable=GRADE, unit="participant", **extra_columns):
    data = {
        "id": range(len(a)),
        "reader": "x",
        "a": a,
        "b": a if b is None else b,
        "c": a if c is None else c,
        **extra_columns,
    }
    return run_analyses(build_protocol_text(keys, variable, unit), data)["analyses"]["main"]


def expand_table():
    return np.divmod(np.repeat(np.arange(9), TABLE.ravel()), 3)


@pytest.mark.parametrize(("weights", "value", "se"), [("none", 0.6143959, 0.0862706), ("quadratic", 0.75, 0.072494)])
def test_cohen_kappa_matches_r_and_statsmodels(weights, value, se):
    result = run_kappa(f"raters: [a, b], weights: {weights}", *expand_table())
    kappa = result["estimates"]["kappa"]
    assert (kappa["value"], kappa["se"]) == approx((value, se))
    assert kappa["lower"] == approx(np.tanh(np.arctanh(value) - 1.959964 * se / (1 - value**2)))
    assert result["details"]["table"] == TABLE.tolist()


def compute_reference_coefficients(ratings, weights):
    counts = np.stack([(ratings == level).sum(axis=0) for level in range(3)], axis=1)
    observed = np.mean(np.sum(counts * (counts @ weights - 1), axis=1)) / 6
    proportions = counts.mean(axis=0) / 3
    chance_agreement = np.array(
        [proportions @ weights @ proportions, weights.sum() / 6 * proportions @ (1 - proportions)]
    )
    return (observed - chance_agreement) / (1 - chance_agreement)


def test_closed_form_jackknife_equals_explicit_leave_one_out():
    ratings = np.vstack([*expand_table(), np.random.default_rng(0).integers(0, 3, 60)])
    weights = 1 - np.abs(np.subtract.outer(range(3), range(3))) / 2
    leave_one_out = np.array(
        [compute_reference_coefficients(np.delete(ratings, case, axis=1), weights) for case in range(60)]
    )
    estimates = run_kappa("raters: [a, b, c]", *ratings)["estimates"]
    assert [estimates[name]["value"] for name in ("kappa", "gwet_ac")] == approx(
        compute_reference_coefficients(ratings, weights)
    )
    assert [estimates[name]["se"] for name in ("kappa", "gwet_ac")] == approx(np.sqrt(59 * leave_one_out.var(axis=0)))


def test_specific_agreement_of_binary_ratings_matches_counts():
    a, b = np.divmod(np.repeat(np.arange(4), [121, 12, 10, 7]), 2)
    estimates = run_kappa("raters: [a, b]", a, b, variable="{type: binary}")["estimates"]
    assert (estimates["positive_agreement"]["count"], estimates["positive_agreement"]["total"]) == (14, 36)
    assert estimates["negative_agreement"]["value"] == approx(242 / 264)
    assert (estimates["agreement"]["lower"], estimates["agreement"]["upper"]) == approx(
        (0.7879, 0.9011), abs=1e-4
    )  # Wilson


def test_kappa_with_full_agreement_has_lower_limit():
    kappa = run_kappa("raters: [a, b], weights: none", [0, 1] * 15)["estimates"]["kappa"]
    assert (kappa["value"], kappa["lower"], kappa["upper"]) == approx((1, 1 - 2 * 3.841459 / 33.841459, 1))


def test_kappa_without_variation_reports_reason():
    assert "one category" in run_kappa("raters: [a, b]", [1] * 9)["estimates"]["kappa"]["reason"]
    constant_rater = run_kappa("raters: [a, b]", [1] * 9, [0, 1, 2] * 3)["estimates"]["kappa"]
    assert constant_rater["value"] == approx(0, abs=1e-12) and constant_rater["lower"] is None
    lone_case = run_kappa("raters: [a, b, c]", [0] * 9 + [1], [0] * 10)["estimates"]["kappa"]
    assert "all cases but one" in lone_case["reason"]


def test_kappa_of_long_layout_equals_wide_layout():
    a, b = expand_table()
    long_columns = {"id": [*range(60)] * 2, "reader": ["x"] * 60 + ["z"] * 60}
    result = run_kappa("rating: a, reader: reader, reader_levels: [x, z]", [*a, *b], unit="reading", **long_columns)
    assert result["n"] == 60
    assert result["estimates"]["kappa"] == approx(run_kappa("raters: [a, b]", a, b)["estimates"]["kappa"])


def test_kappa_with_duplicated_rows_in_participant_gains_no_precision():
    a, b = expand_table()
    single = run_kappa("raters: [a, b]", a, b)["estimates"]["kappa"]
    copied = run_kappa("raters: [a, b]", a.repeat(5), b.repeat(5), unit="lesion", id=np.arange(60).repeat(5))
    assert copied["estimates"]["kappa"]["value"] == approx(single["value"])
    assert copied["estimates"]["kappa"]["se"] == approx(single["se"], rel=0.1)


@pytest.mark.parametrize(
    ("keys", "expected_message"),
    [
        ("label: Nothing", "names no readings"),
        ("raters: [a, reader]", "differ in type or levels"),
        ("raters: [a, b], rating: a", "does not apply"),
        ("raters: [a, b], weights: square", "cannot be"),
        ("raters: [a, b], weights: [[1, 0], [0, 1]]", "not 3 by 3"),
        ("raters: [a, b], weights: [[0, 1, 1], [1, 0, 1], [1, 1, 0]]", "diagonal"),
        ("raters: [a, b], weights: [[1, 1, 0], [0, 1, 0], [0, 0, 1]]", "not symmetric"),
        ("raters: [a, b], assume: {kappa: 0.5, proportions: [0.5, 0.3, 0.3]}", "add up to 1.1"),
        ("rating: a, reader: reader", "a row for each participant"),
    ],
)
def test_invalid_kappa_analysis_is_refused(keys, expected_message):
    (finding,) = find_errors(build_protocol_text(keys))
    assert expected_message in finding.message
