import numpy as np
import pandas as pd
import pytest
from support import find_errors, load_protocol

from protocolkit import StudyError
from protocolkit.data.loader import read_table
from protocolkit.engine.interim import Look
from protocolkit.engine.pipeline import analyse_study
from protocolkit.stats.sequential import compute_crossing_probabilities

STUDY = """\
design: {type: cohort, interim: {looks: [0.4, 0.75, 1], boundary: %s}}
participants: {planned: 200}
variables: {cured: {type: binary}}
hypotheses:
  H1: {statement: Most are cured, estimate: main.proportion, claim: {above: 0.5}, negligible: [0.45, 0.55]}
  S1: {statement: Not all are, estimate: main.proportion, claim: {below: 0.99}, role: secondary}
analyses: {main: {kind: proportion, variable: cured}}
"""


def analyse_look(look, cured, total, boundary="spending-obrien-fleming", **look_options):
    plan = load_protocol(STUDY % boundary).plan
    table = read_table(plan, pd.DataFrame({"cured": [1] * cured + [0] * (total - cured)}))
    return analyse_study(plan, table, Look(number=look, **look_options)).values


def test_look_below_boundary_continues_without_conclusion():
    values = analyse_look(1, 52, 80)
    primary = values["hypotheses"]["H1"]
    assert values["interim"]["decision"] == "continue"
    assert [hypothesis["verdict"] for hypothesis in values["hypotheses"].values()] == ["continue", "continue"]
    assert primary["interim"]["z"] == pytest.approx([3.35687, 2.34491, 2.01249], abs=5e-5)  # rpact
    assert primary["p"] < 0.025 < primary["adjusted_p"]
    assert primary["interval"]["lower"] < 0.5 < values["analyses"]["main"]["estimates"]["proportion"]["lower"]
    assert "conclusion" not in primary


def test_look_above_boundary_stops_study():
    values = analyse_look(1, 56, 80)
    assert (values["interim"]["decision"], values["hypotheses"]["H1"]["verdict"]) == ("stop", "supported")
    assert values["hypotheses"]["H1"]["interval"]["lower"] > 0.5


def test_final_look_accounts_for_spent_alpha():
    primary = analyse_look(None, 114, 200)["hypotheses"]["H1"]
    assert (primary["p"] < 0.025, primary["verdict"]) == (True, "not-supported")


def test_spending_boundary_uses_observed_information():
    interim = analyse_look(None, 120, 230, earlier={1: {"H1": 0.2}, 2: {"H1": 0.9}})["hypotheses"]["H1"]["interim"]
    assert interim["fractions"] == [0.2, 0.9, 1.15]
    assert compute_crossing_probabilities(interim["fractions"], interim["z"], 1).sum() == pytest.approx(0.025)
    assert interim["z"][1] == analyse_look(2, 90, 180, earlier={1: {"H1": 0.2}})["hypotheses"]["H1"]["interim"]["z"][1]


@pytest.mark.parametrize(
    ("look", "total", "boundary", "expected_message"),
    [
        (1, 130, "pocock", "holds only near 40%"),
        (None, 160, "pocock", "too little for the final analysis"),
        (None, 80, "spending-pocock", "without it, a run is the last look"),
        (2, 200, "spending-pocock", "this is the last look"),
        (4, 200, "pocock", "no look 4"),
    ],
)
def test_invalid_look_raises_study_error(look, total, boundary, expected_message):
    with pytest.raises(StudyError, match=expected_message):
        analyse_look(look, 50, total, boundary)


@pytest.mark.parametrize("boundary", ["spending-obrien-fleming", "obrien-fleming", "pocock", "haybittle-peto"])
@pytest.mark.parametrize("total", [60, 80, 130, 170])
def test_recorded_stop_keeps_unspent_alpha(boundary, total):
    values = analyse_look(None, total // 2, total, boundary, is_stopped=True)
    interim = values["hypotheses"]["H1"]["interim"]
    assert (values["interim"]["decision"], values["interim"]["stopped_early"]) == ("final", True)
    assert interim["fractions"] == [*(look for look in (0.4, 0.75) if look < total / 200), total / 200]
    assert compute_crossing_probabilities(interim["fractions"], interim["z"], 1).sum() <= 0.025 + 1e-9
    assert (
        interim["nominal_alpha"]
        < analyse_look(None, 100, 200, boundary)["hypotheses"]["H1"]["interim"]["nominal_alpha"] + 1e-9
    )


def test_recorded_stop_at_a_look_takes_its_boundary():
    interim = analyse_look(None, 52, 80, is_stopped=True, earlier={1: {"H1": 0.4}})["hypotheses"]["H1"]["interim"]
    assert interim["z"] == pytest.approx([3.35687], abs=5e-5)  # rpact


def test_recorded_stop_with_less_data_than_an_earlier_look_raises_study_error():
    with pytest.raises(StudyError, match="less than at an earlier look"):
        analyse_look(None, 30, 60, is_stopped=True, earlier={1: {"H1": 0.4}})


TRIAL = """\
design:
  type: randomized-trial
  allocation: {variable: arm, method: block, ratio: "2:1:1"}
  interim: {looks: [0.5, 1], boundary: spending-obrien-fleming%s}
participants: {planned: 400, expected_loss: 0.2}
variables:
  arm: {type: nominal, levels: [high, low, placebo]}
  diabetic: {type: binary}
  cured: {type: binary}
  months: {type: continuous}
hypotheses: {H1: {statement: They differ, estimate: main.%s, claim: difference}}
analyses: {main: {%s}}
"""
RISKS = "kind: compare-groups, outcome: cured, by: arm, groups: [high, placebo]"
SURVIVAL = "kind: survival, time: months, event: cured, by: arm, groups: [high, placebo]"
SIZED_SURVIVAL = f"{SURVIVAL}, assume: {{hazard_ratio: 0.5, event_probability: 0.75}}"


def make_half_trial():
    """Return 200 invented rows, in the ratio 2:1:1. In each arm a fifth lack the outcome, and 30% have the event."""
    index = np.arange(200)
    return pd.DataFrame(
        {
            "arm": np.repeat(["high", "high", "low", "placebo"], 50),
            "diabetic": index // 10 % 5 == 0,
            "cured": np.tile([1, 1, 1, 0, 0, 0, 0, 0, np.nan, np.nan], 20),
            "months": index % 37 + 1,
        }
    )


@pytest.mark.parametrize(
    ("events", "estimate", "analysis", "expected"),
    [
        ("", "risk_difference", RISKS, 0.5),
        ("", "risk_difference", f"{RISKS}, where: diabetic", 0.5),
        ("", "risk_difference", f"{RISKS}, where: 'arm != \"low\"'", 0.5),
        ("", "risk_difference", f"{RISKS}, if_missing: as-negative", 0.5),
        ("", "odds_ratio.arm.low", "kind: regression, outcome: cured, predictors: [arm]", 0.5),
        ("", "hazard_ratio", SIZED_SURVIVAL, 45 / 180),
        ("", "hazard_ratio", f"{SIZED_SURVIVAL}, if_missing: as-negative", 45 / 180),
        ("", "hazard_ratio", f"{SIZED_SURVIVAL}, if_missing: as-positive", 75 / 240),
        (", events: 100", "hazard_ratio", SURVIVAL, 0.45),
        (", events: 20", "hazard_ratio", f"{SURVIVAL}, where: diabetic", 0.45),
    ],
)
def test_information_is_relative_to_the_same_analysis_at_the_end(events, estimate, analysis, expected):
    plan = load_protocol(TRIAL % (events, estimate, analysis)).plan
    values = analyse_study(plan, read_table(plan, make_half_trial()), Look(number=1)).values
    assert values["hypotheses"]["H1"]["interim"]["information"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (TRIAL % ("", "hazard_ratio", SURVIVAL), "design.interim.events"),
        (TRIAL % (", events: 100", "risk_difference", RISKS), "`events` does not apply"),
        ((TRIAL % ("", "risk_difference", RISKS)).replace("planned: 400, ", ""), "participants.planned"),
    ],
)
def test_check_refuses_looks_without_planned_information(text, expected_message):
    (finding,) = find_errors(text)
    assert expected_message in str(finding)


TWO_OUTCOMES = """\
design: {type: cohort, interim: {looks: [0.5, 1], boundary: spending-obrien-fleming}}
participants: {planned: 200}
multiplicity: %s
variables: {first: {type: binary}, second: {type: binary}}
hypotheses:
  H1: {statement: Most have the first, estimate: one.proportion, claim: {differs_from: 0.5}, expected: higher}
  H2: {statement: Most have the second, estimate: two.proportion, claim: {differs_from: 0.5}}
analyses: {one: {kind: proportion, variable: first}, two: {kind: proportion, variable: second}}
"""


def analyse_two_outcomes(multiplicity, first, second, total=200, look=None):
    plan = load_protocol(TWO_OUTCOMES % multiplicity).plan
    frame = pd.DataFrame({"first": np.arange(total) < first, "second": np.arange(total) < second})
    return analyse_study(plan, read_table(plan, frame), Look(number=look)).values


@pytest.mark.parametrize(
    ("multiplicity", "first", "verdict", "nominal_alpha"),
    [
        ("holm", 140, "supported", 0.049),
        ("holm", 110, "not-supported", 0.025),
        ("bonferroni", 140, "not-supported", 0.025),
    ],
)
def test_holm_with_looks_passes_on_a_rejected_level(multiplicity, first, verdict, nominal_alpha):
    second = analyse_two_outcomes(multiplicity, first, 115)["hypotheses"]["H2"]
    assert (second["verdict"], second["p"]) == (verdict, pytest.approx(0.0339, abs=1e-4))
    assert second["interim"]["nominal_alpha"] == pytest.approx(nominal_alpha, abs=5e-4)
    assert (second["interval"]["lower"] > 0.5) == second["interim"]["crossed"] == (verdict == "supported")


def test_contradicted_primary_hypothesis_stops_the_study():
    values = analyse_two_outcomes("holm", 20, 50, total=100, look=1)
    assert (values["interim"]["decision"], values["hypotheses"]["H1"]["verdict"]) == ("stop", "contradicted")


@pytest.mark.parametrize(("pair", "expected"), [("high.placebo", 120 / 240), ("low.placebo", 40 / 160)])
def test_information_of_a_pair_counts_its_two_groups_only(pair, expected):
    analysis = RISKS.replace("[high, placebo]", "[high, low, placebo]")
    plan = load_protocol(TRIAL % ("", f"risk_difference.{pair}", analysis)).plan
    data = make_half_trial().query("arm != 'low' or cured != cured")  # every outcome of the low arm is missing
    values = analyse_study(plan, read_table(plan, data), Look(number=1)).values
    assert values["hypotheses"]["H1"]["interim"]["information"] == pytest.approx(expected)


def test_reversed_pair_suggests_the_same_two_groups():
    analysis = RISKS.replace("[high, placebo]", "[high, low, placebo]")
    (finding,) = find_errors(TRIAL % ("", "risk_difference.placebo.low", analysis))
    assert "`risk_difference.low.placebo`, and reverse" in finding.remedy
