"""Textbook sizes from R, and each form's size against a rehearsal of the analysis itself."""

import pytest
from support import load_protocol

TWO = "kind: compare-groups, by: arm, groups: [a, b]"
ALL = "kind: compare-groups, by: arm"
PAIRS = "kind: compare-paired, variables:"
CHANGE = "assume: {mean_difference: 0.7, sd: 1.2}"


def build_protocol(entry, estimate, claim="difference"):
    return load_protocol(f"""
    design: {{type: cohort}}
    variables:
      arm:   {{type: nominal, levels: [a, b, c]}}
      site:  {{type: nominal, levels: [north, south]}}
      x:     {{type: continuous}}
      y:     {{type: continuous}}
      z:     {{type: continuous}}
      grade: {{type: ordinal, levels: [1, 2, 3, 4]}}
      again: {{type: ordinal, levels: [1, 2, 3, 4]}}
      found: {{type: binary}}
    hypotheses: {{H: {{statement: As claimed, estimate: it.{estimate}, claim: {claim}}}}}
    analyses: {{it: {{{entry}}}}}
    """)


@pytest.mark.parametrize(
    ("entry", "estimate", "claim", "n"),
    [
        ("kind: mean, variable: y, assume: {mean: 54, sd: 10}", "mean", "{differs_from: 50}", 52),
        (f"{TWO}, outcome: y, assume: {{means: [4, 10], sd: 2}}, method: student", "mean_difference", "difference", 4),
        (f"{TWO}, outcome: y, assume: {{means: [5, 5], sd: 20}}", "mean_difference", "{within: [-10, 10]}", 86),
        (f"{ALL}, outcome: y, assume: {{means: [50, 55, 60], sd: 15}}, method: anova", "overall", "difference", 45),
        ("kind: correlation, variables: [x, y], assume: {correlation: 0.3}", "correlation", "{half_width: 0.15}", 145),
    ],
)
def test_formula_size_matches_r(entry, estimate, claim, n):
    assert build_protocol(entry, estimate, claim).size().to_frame()["formula_n"].item() == n


@pytest.mark.parametrize(
    ("entry", "estimate", "claim"),
    [
        ("kind: mean, variable: y, assume: {mean: 5, sd: 2}", "median", "{above: 4}"),
        (f"{TWO}, outcome: y, assume: {{means: [6, 4], sd: [1, 3]}}", "mean_difference", "difference"),
        (f"{TWO}, outcome: y, adjust: [x, z], assume: {{means: [7, 4], sd: 2}}", "mean_difference", "{above: 0}"),
        (f"{TWO}, outcome: grade, assume: {{means: [3, 2.4], sd: 1}}", "probability_of_superiority", "{above: 0.45}"),
        (f"{ALL}, outcome: found, assume: {{proportions: [0.7, 0.3, 0.3]}}", "risk_difference.a.b", "{above: 0.05}"),
        (f"{PAIRS} [grade, again], {CHANGE}", "proportion_higher", "difference"),
        (f"{PAIRS} [x, y, z], assume: {{means: [5, 4, 4], sd: 1.5}}", "overall", "difference"),
        ("kind: correlation, variables: [grade, y], assume: {correlation: 0.5}", "correlation", "{above: 0.2}"),
    ],
)
def test_rehearsal_at_computed_size_has_nominal_power_and_level(entry, estimate, claim):
    rehearsed = build_protocol(entry, estimate, claim).rehearse().to_frame().iloc[0]
    assert 0.77 < rehearsed["power"] < 0.89
    assert rehearsed["type_i_error"] < (0.065 if claim == "difference" else 0.036)
