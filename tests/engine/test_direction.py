"""The side of a result, and the level at which multiplicity decides it."""

import numpy as np
import pytest
from scipy import stats
from support import find_errors, run_analyses

STUDY = """\
design: {type: cohort}
multiplicity: %s
variables: {first: {type: continuous}, second: {type: continuous}}
hypotheses:
  H1: {statement: The first changes, estimate: one.mean, claim: %s}
  H2: {statement: The second rises, estimate: two.mean, claim: {above: 0}%s}
analyses: {one: {kind: mean, variable: first}, two: {kind: mean, variable: second}}
"""
NOISE = stats.norm.ppf((np.arange(25) + 0.5) / 25)


def get_hypotheses(first, second, claim="difference", more="", multiplicity="holm"):
    return run_analyses(STUDY % (multiplicity, claim, more), {"first": NOISE + first, "second": NOISE + second})[
        "hypotheses"
    ]


@pytest.mark.parametrize(
    ("shift", "claim", "verdict", "direction"),
    [
        (1, "difference, expected: higher", "supported", "higher"),
        (-1, "difference, expected: higher", "contradicted", "lower"),
        (1, "difference, expected: lower", "contradicted", "higher"),
        (0.1, "difference, expected: lower", "not-supported", "higher"),
        (1, "{differs_from: 2}, expected: lower", "supported", "lower"),
        (-1, "difference", "supported", "lower"),
        (1, "{below: 0}", "not-supported", "higher"),
    ],
)
def test_verdict_follows_the_expected_side_and_only_support_opens_a_gate(shift, claim, verdict, direction):
    hypotheses = get_hypotheses(shift, 1, claim, ", role: secondary")
    assert (hypotheses["H1"]["verdict"], hypotheses["H1"]["direction"]) == (verdict, direction)
    assert hypotheses["H2"]["verdict"] == ("supported" if verdict == "supported" else "not-tested")


@pytest.mark.parametrize("multiplicity", ["holm", "bonferroni", "all-required"])
@pytest.mark.parametrize("first", [0.1, 0.44, 0.5, 1])
@pytest.mark.parametrize("second", [0.1, 0.45, 0.6])
def test_deciding_interval_agrees_with_the_verdict(multiplicity, first, second):
    hypotheses = get_hypotheses(first, second, multiplicity=multiplicity)
    for entry, shift in zip(hypotheses.values(), (first, second), strict=True):
        level = entry.get("adjusted_interval", {"level": 0.95})["level"]
        lower = stats.ttest_1samp(NOISE + shift, 0).confidence_interval(level).low
        assert (lower > 0) == (entry["verdict"] == "supported")
        assert entry.get("adjusted_interval", {"lower": lower})["lower"] == pytest.approx(lower)


def test_expected_side_of_a_rank_test_with_zero_shift_comes_from_the_test():
    text = """\
    design: {type: cohort}
    variables: {arm: {type: nominal, levels: [a, b]}, visits: {type: continuous}}
    hypotheses: {H1: {statement: Fewer in a, estimate: main.shift, claim: difference, expected: lower}}
    analyses: {main: {kind: compare-groups, outcome: visits, by: arm, groups: [a, b], method: mann-whitney}}
    """
    values = run_analyses(text, {"arm": ["a"] * 100 + ["b"] * 100, "visits": [1] * 30 + [0] * 165 + [1] * 5})
    assert values["analyses"]["main"]["estimates"]["shift"]["value"] == 0
    assert values["hypotheses"]["H1"]["verdict"] == "contradicted"


@pytest.mark.parametrize(
    ("claim", "expected_message"),
    [
        ("{above: 0}, expected: higher", "needs a two-sided claim"),
        ("{half_width: 1}, alpha: 0.01", "`alpha` does not apply"),
        ("{half_width: 1}, beta: 0.1", "`beta` does not apply"),
    ],
)
def test_check_refuses_hypothesis_keys_without_effect(claim, expected_message):
    (finding,) = find_errors(STUDY % ("holm", claim, ""))
    assert expected_message in finding.message


def test_check_refuses_an_assumption_on_the_unexpected_side():
    text = STUDY % ("holm", "difference, expected: lower", "")
    (finding,) = find_errors(text.replace("variable: first}", "variable: first, assume: {mean: 1, sd: 2}}"))
    assert finding.rule == "impossible-assumption"
