"""What a report concludes from results that agree with, oppose or fail to show a claim. All data are invented."""

import re

import numpy as np
import pandas as pd
import pytest

from protocolkit.presentation.blocks import Fields, Table

TRIAL = """
protocolkit: 1
title: An invented trial
design: {{type: {design}}}
multiplicity: {multiplicity}
variables:
  arm: {{type: nominal, levels: [early, late]}}
  bleeding: {{type: binary}}
hypotheses: {{{hypotheses}}}
analyses:
  main: {{kind: compare-groups, outcome: bleeding, by: arm, groups: [early, late]}}
"""
HIGHER = "proportion with bleeding was higher in the early group than in the late group"
LOWER = HIGHER.replace("higher", "lower")


def run_trial(studies, event_counts, *claims, design="randomized-trial", multiplicity="holm"):
    """Return the results of 100 participants in each arm, of whom `event_counts` bled."""
    hypotheses = ", ".join(
        f"H{number}: {{statement: Statement {number}, estimate: main.risk_difference, claim: {claim}}}"
        for number, claim in enumerate(claims, 1)
    )
    text = TRIAL.format(design=design, multiplicity=multiplicity, hypotheses=hypotheses).replace("hypotheses: {}\n", "")
    bleeding = [int(index < count) for count in event_counts for index in range(100)]
    return studies.load(text).run(pd.DataFrame({"arm": ["early"] * 100 + ["late"] * 100, "bleeding": bleeding}))


def get_conclusion(results):
    article = results._build_report().build_article()
    abstract = next(
        block for block in article.blocks.values() if isinstance(block, Fields) and block.style == "abstract"
    )
    return " ".join(article.plain(dict(abstract.entries)["Conclusion"]).split())


def get_results_text(studies, results):
    return studies.words(results._build_report().build_results_article())


def get_table(results, first_heading):
    blocks = results._build_report().build_article().blocks.values()
    return next(block for block in blocks if isinstance(block, Table) and block.header[0] == first_heading)


@pytest.mark.parametrize(
    ("claim", "event_counts", "expected"),
    [
        ("difference, expected: lower", (10, 35), [LOWER, "“Statement 1” was supported"]),
        ("difference, expected: lower", (35, 10), [HIGHER, "was 25.0 percentage points", "opposite of the hypothesis"]),
        ("difference, expected: lower", (22, 20), ["no evidence of a difference", "was not supported"]),
        ("difference", (35, 10), [HIGHER]),
        ("{differs_from: 0.5}", (35, 10), ["which is lower than 50 percentage points"]),
        ("{below: 0}", (10, 35), [LOWER, "Superiority was shown", "“Statement 1” was supported"]),
        ("{below: 0}", (35, 10), [HIGHER, "opposite of the hypothesis"]),
        ("{below: 0}", (22, 20), [f"no evidence that the {LOWER}", "point estimate lies in the opposite direction"]),
        ("{below: 0}", (0, 0), ["no evidence", "was not supported"]),
        ("{below: 0.15}", (20, 20), ["Non-inferiority was shown", "“Statement 1” was supported"]),
        ("{below: 0.3}", (25, 10), [HIGHER, "Non-inferiority was shown", "“Statement 1” was supported"]),
        ("{below: 0.05}", (45, 10), [HIGHER, "Non-inferiority was not shown", "wrong side of the margin"]),
        ("{within: [-0.2, 0.2]}", (20, 20), ["Equivalence was shown", "“Statement 1” was supported"]),
        ("{within: [-0.05, 0.05]}", (10, 45), [LOWER, "Equivalence was not shown", "wrong side of the margin"]),
    ],
)
def test_conclusion_follows_estimate(studies, claim, event_counts, expected):
    conclusion = get_conclusion(run_trial(studies, event_counts, claim))
    assert [phrase for phrase in expected if phrase not in conclusion] == [], conclusion
    assert ("was supported" in conclusion) == any("was supported" in phrase for phrase in expected)
    assert not re.search("harm|benefit", conclusion)


def test_statement_without_direction_is_never_called_supported(studies):
    results = run_trial(studies, (35, 10), "difference")
    assert results.to_dict()["hypotheses"]["H1"]["verdict"] == "supported"
    assert "supported" not in (get_results_text(studies, results) + repr(results)).lower()
    assert f"H1 difference shown: The {HIGHER}" in repr(results)


def test_untested_hypothesis_has_no_p_value_on_any_scale(studies):
    results = run_trial(studies, (35, 10), "{below: 0}", "difference", multiplicity="fixed-sequence")
    assert [row[2] for row in get_table(results, "Hypothesis and claim").rows] == [">\u00a00.999", "—"]
    assert "0.001" not in get_results_text(studies, results)


def test_two_hypotheses_on_one_estimate_share_one_interval(studies):
    results = run_trial(studies, (10, 35), "{below: 0.1}", "{below: 0}, role: secondary, alpha: 0.005")
    intervals = re.findall(r"−25\.0\D{0,25}(?:95% CI )?(−[\d.]+ to −[\d.]+)", get_results_text(studies, results))
    assert len(intervals) > 3
    assert len(set(intervals)) == 1


def test_shared_interval_agrees_with_both_results(studies):
    results = run_trial(studies, (20, 34), "{below: 0.1}", "{below: 0}, role: secondary, alpha: 0.005")
    assert results.to_dict()["hypotheses"]["H2"]["verdict"] == "not-supported"
    cells = {row[1] for row in get_table(results, "Hypothesis and claim").rows}
    assert len(cells) == 1
    assert re.search(r"99% CI −[\d.]+ to \d", cells.pop())


@pytest.mark.parametrize(
    ("claims", "event_counts", "label", "interval_pattern"),
    [
        (["{below: 0}"], (10, 35), "to benefit (NNTB)", r"2\.8 to 7\.\d"),
        (["{below: 0}"], (35, 10), "to harm (NNTH)", r"2\.8 to 7\.\d"),
        (["{above: -0.1}"], (20, 25), "to harm (NNTH)", r"NNTH\s6\.\d to ∞ to NNTB\s1\d\.\d"),
        (["difference, expected: lower"], (35, 10), "for one more with bleeding", r"2\.8 to 7\.\d"),
        ([], (20, 25), "for one fewer with bleeding", r"6\.\d \(one fewer\) to ∞ to 1\d\.\d \(one more\)"),
    ],
)
def test_number_needed_to_treat_names_direction_only_if_known(studies, claims, event_counts, label, interval_pattern):
    row = get_table(run_trial(studies, event_counts, *claims), "Measure").rows[-1]
    assert row[:2] == [f"Number needed to treat {label}", f"{100 / abs(event_counts[0] - event_counts[1]):.1f}"]
    assert re.fullmatch(interval_pattern, row[2])


def test_infinite_ratio_with_deciding_interval_is_not_called_untested(studies):
    hypotheses = "H1: {statement: More bleed, estimate: main.risk_ratio, claim: {above: 1}, alpha: 0.01}"
    protocol = studies.load(TRIAL.format(design="cohort", multiplicity="holm", hypotheses=hypotheses))
    results = protocol.run(pd.DataFrame({"arm": ["early", "late"] * 30, "bleeding": [1, 0] * 12 + [0, 0] * 18}))
    assert re.search(r"infinite \(98% CI [\d.]+ to ∞; one-sided p < 0.001\)", get_conclusion(results))
    assert "No interval or test" not in get_results_text(studies, results)


def test_cohort_has_no_number_needed_to_treat(studies):
    assert "needed to treat" not in get_results_text(studies, run_trial(studies, (35, 10), design="cohort"))


@pytest.mark.parametrize(
    ("analysis", "estimate", "expected"),
    [
        (
            "survival, time: months, event: died, by: exposed, groups: [negative, positive]",
            "hazard_ratio",
            "was higher in the exposed negative group than in the exposed positive group",
        ),
        (
            "compare-groups, outcome: months, by: exposed, groups: [positive, negative], method: mann-whitney",
            "probability_of_superiority",
            "months tended to be higher in the exposed positive group than in the exposed negative group",
        ),
        ("compare-paired, variables: [noise, months]", "mean_difference", "was lower for noise than for months"),
        (
            "roc, tests: [noise, months], reference: exposed",
            "auc_difference",
            "AUC was lower for noise than for months",
        ),
        (
            "regression, outcome: exposed, predictors: [months]",
            "odds_ratio.months",
            "odds of exposed were higher with higher months than with lower months",
        ),
        (
            "regression, outcome: months, predictors: [exposed]",
            "coefficient.exposed",
            "was higher in the exposed positive group than in the exposed negative group",
        ),
        (
            "compare-groups, outcome: months, by: exposed, groups: [negative, positive], adjust: [noise]",
            "mean_difference",
            "was lower in the exposed negative group than in the exposed positive group after adjustment",
        ),
        ("correlation, variables: [months, reversed]", "correlation", "which is lower than 0"),
    ],
)
def test_conclusion_names_higher_side_for_each_kind(studies, analysis, estimate, expected):
    random = np.random.default_rng(5)
    exposed = np.arange(120) % 2
    months = random.gamma(4, 2 + 2 * exposed)
    columns = {"exposed": exposed, "died": 1, "months": months, "noise": random.normal(size=120)}
    protocol = studies.load(f"""
protocolkit: 1
title: An invented cohort in which the exposed live longer
design: {{type: cohort}}
variables:
  exposed: {{type: binary}}
  died: {{type: binary}}
  months: {{type: continuous}}
  noise: {{type: continuous}}
  reversed: {{type: continuous, from: noise - months}}
hypotheses: {{H1: {{statement: They differ, estimate: main.{estimate}, claim: difference}}}}
analyses: {{main: {{kind: {analysis}}}}}
""")
    results = protocol.run(pd.DataFrame(columns))
    assert expected in get_conclusion(results)
    assert "(negative versus positive)" not in get_results_text(studies, results)


def test_secondary_superiority_claim_does_not_define_benefit(studies):
    results = run_trial(studies, (35, 10), "difference", "{above: 0}, role: secondary")
    assert get_table(results, "Measure").rows[-1][0] == "Number needed to treat for one more with bleeding"


@pytest.mark.parametrize("claim", ["difference", "{below: 0}"])
def test_nominally_significant_result_is_not_called_no_evidence(studies, claim):
    conclusion = get_conclusion(run_trial(studies, (20, 34), f"{claim}, alpha: 0.005"))
    assert conclusion.startswith("There was insufficient evidence")


CLUSTER_TRIAL = """
protocolkit: 1
title: An invented cluster-randomized trial
design: {type: randomized-trial, %s}
variables:
  ward: {type: id}
  arm: {type: nominal, levels: [early, late], per: participant}
  bleeding: {type: binary}
hypotheses: {H1: {statement: They differ, estimate: main.risk_difference, claim: difference}}
analyses:
  main: {kind: compare-groups, outcome: bleeding, by: arm, groups: [early, late]}
"""
CLUSTER_DESIGNS = [
    "unit: patient, allocation: {variable: arm, method: cluster}",
    "allocation: {variable: arm, method: cluster, cluster: ward}",
]


def run_cluster_trial(studies, design, early_counts, late_counts):
    """Return the results of wards of 10 patients, with the given event count in each ward of each arm."""
    wards = [("early", count) for count in early_counts] + [("late", count) for count in late_counts]
    rows = [(ward, arm, int(index < count)) for ward, (arm, count) in enumerate(wards) for index in range(10)]
    return studies.load(CLUSTER_TRIAL % design).run(pd.DataFrame(rows, columns=["ward", "arm", "bleeding"]))


@pytest.mark.parametrize("design", CLUSTER_DESIGNS)
def test_arm_with_one_cluster_names_the_cluster_in_its_reason(studies, design):
    results = run_cluster_trial(studies, design, [3], [2, 5, 4])
    assert "a single cluster" in results.to_dict()["hypotheses"]["H1"]["reason"]
    assert "single participant" not in get_results_text(studies, results)


def test_ratio_with_p_value_and_no_interval_is_not_called_untested(studies):
    text = get_results_text(studies, run_cluster_trial(studies, CLUSTER_DESIGNS[1], [0, 0, 0], [2, 5, 4]))
    assert "No interval, because" in text
    assert "No interval or test" not in text
