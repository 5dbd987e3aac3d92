import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests
from support import load_protocol, run_analyses

from protocolkit.engine.claims import decide_hypotheses
from protocolkit.engine.verdicts import classify_conclusion
from protocolkit.stats.estimate import Estimate

STUDY = """\
design: {type: cross-sectional}
variables: {found: {type: binary}}
analyses: {main: {kind: proportion, variable: found, method: %s}}
multiplicity: %s
hypotheses:
"""
TWO_SIDED = "claim: {differs_from: 0.5}"
ONE_SIDED = "claim: {above: 0.5}"


def build_protocol_text(rule, claims, method="wilson"):
    lines = (f"  H{n}: {{statement: Words, estimate: main.proportion, {claim}}}\n" for n, claim in enumerate(claims, 1))
    return STUDY % (method, rule) + "".join(lines)


def decide_from_p_values(rule, claims, p_values):
    """Return the decisions on estimates with the given `p_values`, each of which may be a batch."""
    plan = load_protocol(build_protocol_text(rule, claims)).plan
    estimates = {}
    for (name, hypothesis), p in zip(plan.hypotheses.items(), p_values, strict=True):
        tail = np.atleast_1d(p) / hypothesis.claim.sides
        estimates[name] = Estimate(value=tail, method="given", tails=lambda _, tail=tail: (tail, 1 - tail))
    return list(decide_hypotheses(plan, estimates).values())


def list_verdicts(*arguments):
    return [
        "yes" if decision.is_supported.item() else "no" if decision.is_tested.item() else "-"
        for decision in decide_from_p_values(*arguments)
    ]


@pytest.mark.parametrize("rule", ["holm", "bonferroni"])
def test_adjusted_p_values_of_batch_match_statsmodels(rule):
    p_values = np.random.default_rng(1).uniform(0, 0.3, (4, 50)).round(2)
    adjusted = np.array([decision.adjusted_p for decision in decide_from_p_values(rule, [TWO_SIDED] * 4, p_values)])
    assert adjusted == pytest.approx(np.array([multipletests(p, method=rule)[1] for p in p_values.T]).T)


def test_holm_orders_by_ratio_of_p_to_alpha():
    assert list_verdicts("holm", [ONE_SIDED, TWO_SIDED], [0.015, 0.02]) == ["yes", "yes"]
    assert list_verdicts("bonferroni", [ONE_SIDED, TWO_SIDED], [0.015, 0.02]) == ["no", "yes"]


def test_holm_with_nan_p_counts_member_without_supporting_it():
    assert list_verdicts("holm", [TWO_SIDED] * 2, [np.nan, 0.03]) == ["no", "no"]
    assert list_verdicts("holm", [TWO_SIDED] * 2, [np.nan, 0.02]) == ["no", "yes"]


def test_decide_with_closed_gate_leaves_hypothesis_untested():
    assert list_verdicts("fixed-sequence", [TWO_SIDED] * 3, [0.04, 0.06, 0.001]) == ["yes", "no", "-"]
    assert list_verdicts("all-required", [TWO_SIDED + ", after: H2", TWO_SIDED], [0.001, 0.06]) == ["-", "no"]
    with_secondaries = [TWO_SIDED, *[TWO_SIDED + ", role: secondary"] * 2]
    assert list_verdicts("holm", with_secondaries, [0.06, 0.001, 0.001]) == ["no", "-", "-"]
    assert list_verdicts("holm", with_secondaries, [0.04, 0.02, 0.06]) == ["yes", "yes", "no"]


def test_precision_claim_uses_no_alpha():
    values = run_analyses(
        build_protocol_text("holm", ["claim: {half_width: 0.035}", "claim: {differs_from: 0.9}"]),
        {"found": [1] * 98 + [0] * 2},
    )
    width, test = values["hypotheses"].values()
    assert width["verdict"] == "supported"
    assert test["adjusted_p"] == test["p"] == pytest.approx(0.0076608, rel=1e-4)  # R's prop.test


def test_hypothesis_with_custom_alpha_has_matching_interval():
    values = run_analyses(build_protocol_text("holm", [ONE_SIDED + ", alpha: 0.05"]), {"found": [1] * 59 + [0] * 41})
    hypothesis = values["hypotheses"]["H1"]
    assert hypothesis["verdict"] == "supported"
    assert hypothesis["interval"]["level"] == pytest.approx(0.9)
    assert values["analyses"]["main"]["estimates"]["proportion"]["lower"] < 0.5 < hypothesis["interval"]["lower"]


def test_beta_posteriors_match_joseph_and_reinhold():
    claim = "claim: {above: 0.9}, priors: {informed: {mean: 0.9, sd: 0.05}, flat: {beta: [1, 1]}}"
    posterior = run_analyses(build_protocol_text("holm", [claim], "exact"), {"found": [1] * 10})["hypotheses"]["H1"][
        "posterior"
    ]
    values = [posterior["informed"][key] for key in ("value", "lower", "upper", "probability")]
    assert values == pytest.approx([0.92222, 0.8291, 0.98042, 0.74761], rel=1e-4)
    assert posterior["flat"]["probability"] == pytest.approx(1 - 0.9**11)


@pytest.mark.parametrize(
    ("lower", "upper", "expected"),
    [
        (-1, 1, "no-important-effect"),
        (0.5, 1, "real-but-unimportant"),
        (-1, 3, "inconclusive"),
        (1, np.inf, "real-possibly-important"),
        (-5, -3, "important"),
        (np.nan, np.nan, None),
    ],
)
def test_classify_conclusion_covers_each_interval_position(lower, upper, expected):
    assert classify_conclusion(lower, upper, 0, (-2, 2)) == expected
