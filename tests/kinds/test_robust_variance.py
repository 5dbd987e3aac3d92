"""HC2, HC3, CR2 and hypotheses on pairs, on invented data. Expected figures are from R's clubSandwich and sandwich."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special
from support import find_errors, load_protocol, run_analyses

from protocolkit.data.loader import read_table
from protocolkit.engine.pipeline import analyse_study
from protocolkit.estimation.numeric import estimate_mean_by_cr2
from protocolkit.estimation.sample import Sample
from protocolkit.plan.model import Safeguard

COHORT = "type: cohort"
TRIAL = "type: randomized-trial"
CLUSTERS = f"{TRIAL}, allocation: {{variable: arm, method: cluster, cluster: clinic}}"
CLINIC_AS_ID = f"{TRIAL}, unit: patient, allocation: {{variable: arm, method: cluster}}"
ALL = "kind: compare-groups, by: arm"
TWO = f"{ALL}, groups: [a, b]"
MODEL = "kind: regression, predictors: [arm, age]"


def build_rows():
    index = np.arange(60)
    clinic = np.repeat(np.arange(12), [2, 9, 4, 7, 3, 5, 8, 1, 6, 4, 9, 2])
    age = 40 + index * 17 % 31
    return pd.DataFrame(
        {
            "patient": index,
            "clinic": clinic,
            "arm": np.take(list("abc"), clinic % 3),
            "age": age,
            "male": (index * 7 % 5 < 2).astype(int),
            "score": index**2 * 7 % 23 * (1 + (clinic % 3 == 0)) + clinic * 5 % 7 * 3 + age // 4,
            "better": ((index**2 + clinic) % 7 < 3).astype(int),
            "visits": (index**2 * 3 + clinic) % 6,
        }
    )


def format_protocol(design, keys, claim=None):
    patient = "" if "unit:" in design else "patient: {type: id, per: participant}"
    clinic = "clinic: {type: id}" if "cluster" in design or "unit:" in design else ""
    hypotheses = f"hypotheses: {{H1: {{statement: It holds, estimate: it.{claim}}}}}" if claim else ""
    return f"""\
    design: {{{design}}}
    variables:
      {patient}
      {clinic}
      arm: {{type: nominal, levels: [a, b, c]}}
      age: {{type: continuous}}
      male: {{type: binary}}
      score: {{type: continuous}}
      better: {{type: binary}}
      visits: {{type: count}}
    analyses: {{it: {{{keys}}}}}
    {hypotheses}
    """


def get_estimates(design, keys, rows=None):
    return run_analyses(format_protocol(design, keys), build_rows() if rows is None else rows)["analyses"]["it"][
        "estimates"
    ]


def get_hypothesis(design, keys, claim):
    return run_analyses(format_protocol(design, keys, claim), build_rows())["hypotheses"]["H1"]


@pytest.mark.parametrize(
    ("design", "keys", "name", "expected"),
    [
        (COHORT, f"{TWO}, outcome: score, adjust: [age]", "mean_difference", (5.71677305, 3.29240929, 39.283748)),
        (COHORT, f"{TWO}, outcome: score, adjust: [age]", "mean.b", (37.0685527, 1.63190735, 20.6576813)),
        (TRIAL, f"{MODEL}, outcome: score", "coefficient.age", (0.400185015, 0.136683315, 31.7046283)),
        (COHORT, f"{MODEL}, outcome: score, variance: robust", "coefficient.age", (0.400185015, 0.1366833, 31.70463)),
        (COHORT, f"{MODEL}, outcome: visits", "coefficient.age", (-0.00322560351, 0.00988808528, 56)),
        (CLUSTERS, f"{TWO}, outcome: score", "mean_difference", (5.2987013, 6.42788196, 4.15633091)),
        (CLINIC_AS_ID, f"{TWO}, outcome: score", "mean_difference", (5.2987013, 6.42788196, 4.15633091)),
        (CLUSTERS, f"{TWO}, outcome: score", "mean.b", (37.2727273, 4.06191732, 1.84252808)),
        (CLUSTERS, f"{TWO}, outcome: score, adjust: [age]", "mean_difference", (5.71677305, 6.3427856, 4.16596372)),
        (CLUSTERS, f"{TWO}, outcome: better", "risk_difference", (0.0627705628, 0.137347283, 4.15633091)),
        (CLUSTERS, f"{TWO}, outcome: better, adjust: [age]", "risk_difference", (0.0741906, 0.1560638, 4.165964)),
        (
            CLUSTERS,
            "kind: compare-groups, outcome: score, by: male, groups: [positive, negative]",
            "mean_difference",
            (-1.81944444, 1.96894574, 8.49237731),
        ),
        (CLUSTERS, f"{TWO}, outcome: visits", "probability_of_superiority", (0.25974026, 0.0222582068, 4.15633091)),
        (CLUSTERS, f"{MODEL}, outcome: score", "coefficient.age", (0.400185015, 0.122830787, 8.4295728)),
        # For these two, R was given the weighted least squares problem of the last iteration.
        (CLUSTERS, f"{MODEL}, outcome: better", "coefficient.age", (0.0370172853, 0.0295415277, 8.48710234)),
        (CLUSTERS, f"{MODEL}, outcome: visits", "coefficient.age", (-0.00322560351, 0.0177643716, 7.87810191)),
    ],
)
def test_value_se_and_df_match_r(design, keys, name, expected):
    estimate = get_estimates(design, keys)[name]
    assert (estimate["value"], estimate["se"], estimate["df"]) == approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("design", "keys", "expected"),
    [
        (COHORT, "outcome: score, adjust: [age]", (3.154558, 40.0079856, 0.0534382581)),
        (CLUSTERS, "outcome: score", (0.533124723, 4.04233811, 0.623033458)),
        (CLUSTERS, "outcome: better, adjust: [age]", (0.520226393, 4.05023666, 0.629380724)),
    ],
)
def test_overall_test_matches_approximate_hotelling_in_r(design, keys, expected):
    overall = get_estimates(design, f"{ALL}, {keys}")["overall"]
    assert (overall["statistic"], overall["df"][1], overall["p"]) == approx(expected, rel=1e-6)


def test_icc_matches_analysis_of_variance_in_r():
    assert get_estimates(CLUSTERS, f"{TWO}, outcome: score")["icc"]["value"] == approx(0.528335321)


def test_cluster_ratio_limits_invert_risk_difference_test():
    estimates = get_estimates(CLUSTERS, f"{TWO}, outcome: better")
    limits = [estimates[name][key] for name in ("risk_ratio", "odds_ratio") for key in ("lower", "upper")]
    assert limits == approx([0.135572839, 3.15525143, 0.0651108273, 9.77569693])  # by uniroot
    keys = f"{TWO}, outcome: better, adjust: [age]"
    confidence = 1 - get_estimates(CLUSTERS, keys)["risk_difference"]["p"]
    plan = replace(load_protocol(format_protocol(CLUSTERS, keys)).plan, confidence=confidence)
    estimates = analyse_study(plan, read_table(plan, build_rows())).values["analyses"]["it"]["estimates"]
    names = ("risk_difference", "risk_ratio", "odds_ratio")
    assert [estimates[name]["lower"] for name in names] == approx([0, 1, 1], abs=1e-7)
    assert len({estimates[name]["p"] for name in names}) == 1


def test_cluster_ratio_without_events_in_an_arm_has_no_interval():
    rows = build_rows()
    estimates = get_estimates(CLUSTERS, f"{TWO}, outcome: better", rows.assign(better=rows.better * (rows.arm == "b")))
    ratio = estimates["risk_ratio"]
    assert (ratio["value"], ratio["upper"], ratio["p"]) == (0, None, estimates["risk_difference"]["p"])
    assert "0%" in ratio["reason"]


@pytest.mark.parametrize("keys", ["outcome: score", "outcome: better, adjust: [age]"])
def test_arm_of_one_cluster_has_no_interval(keys):
    estimates = get_estimates(CLUSTERS, f"{TWO}, {keys}", build_rows().query("arm != 'b' or clinic == 1"))
    for name in estimates.keys() & {"mean_difference", "risk_difference", "risk_ratio"}:
        assert (estimates[name]["lower"], estimates[name]["p"]) == (None, None)
        assert "single cluster" in estimates[name]["reason"]


def test_robust_interval_with_single_row_stratum_is_unchanged():
    rows = build_rows().assign(male=np.arange(60) == 0).astype({"male": int})
    keys = f"{TWO}, outcome: score, strata: [male]"
    estimates = get_estimates(COHORT, keys, rows)
    expected = get_estimates(COHORT, keys, rows[1:])
    assert estimates["mean_difference"] == approx(expected["mean_difference"])
    assert estimates["mean.a"]["lower"] < estimates["mean.a"]["value"]


@pytest.mark.parametrize(
    ("design", "keys"),
    [
        (COHORT, f"{TWO}, outcome: score, variance: robust"),
        (COHORT, f"{TWO}, outcome: better, adjust: [age], variance: robust"),
        (COHORT, f"{TWO}, outcome: visits, strata: [male], variance: classical"),
        (COHORT, f"{MODEL}, outcome: visits, variance: classical"),
        (COHORT, f"{MODEL}, outcome: better, variance: robust"),
        (CLUSTERS, f"{MODEL}, outcome: score, variance: classical"),
        (f"{COHORT}, unit: lesion", f"{TWO}, outcome: score, adjust: [age], variance: classical"),
        (CLUSTERS, f"{TWO}, outcome: better, interval: score"),
        (CLUSTERS, f"{TWO}, outcome: better, method: score"),
    ],
)
def test_check_with_inapplicable_key_reports_error(design, keys):
    (finding,) = find_errors(format_protocol(design, keys))
    assert finding.message.startswith(f"`{keys.rpartition(', ')[2].partition(':')[0]}")


@pytest.mark.parametrize(
    ("design", "keys", "name", "methods"),
    [
        (COHORT, "outcome: score", "mean_difference", None),
        (COHORT, "outcome: score", "mean_difference", ("anova", "student")),
        (COHORT, "outcome: score, adjust: [age]", "mean_difference", None),
        (COHORT, "outcome: score, adjust: [age]", "unadjusted_mean_difference", None),
        (COHORT, "outcome: score, strata: [male], variance: classical", "mean_difference", None),
        (COHORT, "outcome: visits", "probability_of_superiority", None),
        (COHORT, "outcome: better", "risk_difference", None),
        (COHORT, "outcome: better", "risk_difference", ("fisher", "fisher")),
        (COHORT, "outcome: better", "risk_difference", ("chi-square", "chi-square")),
        (COHORT, "outcome: better, strata: [male]", "risk_difference", None),
        (COHORT, "outcome: better, adjust: [age]", "risk_difference", None),
        ("type: case-control", "outcome: better", "odds_ratio", None),
        ("type: case-control", "outcome: better, strata: [male]", "odds_ratio", None),
        ("type: case-control", "outcome: better, adjust: [age]", "odds_ratio", None),
        (f"{COHORT}, unit: lesion", "outcome: score", "mean_difference", None),
        (f"{COHORT}, unit: lesion", "outcome: score, adjust: [age]", "mean_difference", None),
        (f"{COHORT}, unit: lesion", "outcome: visits", "probability_of_superiority", None),
        (f"{COHORT}, unit: lesion", "outcome: better", "risk_difference", None),
        (f"{COHORT}, unit: lesion", "outcome: better, strata: [male]", "risk_difference", None),
        (CLUSTERS, "outcome: score", "mean_difference", None),
        (CLUSTERS, "outcome: better, adjust: [age]", "risk_difference", None),
        (CLUSTERS, "outcome: visits", "probability_of_superiority", None),
    ],
)
@pytest.mark.parametrize("claim", ["difference", "{above: 0.3}"])
def test_pair_hypothesis_equals_two_group_analysis(design, keys, name, methods, claim):
    all_groups_method, two_group_method = [f", method: {method}" for method in methods] if methods else ("", "")
    pair = get_hypothesis(design, f"{ALL}, {keys}{all_groups_method}", f"{name}.b.c, claim: {claim}")
    expected = get_hypothesis(design, f"{ALL}, groups: [b, c], {keys}{two_group_method}", f"{name}, claim: {claim}")
    assert 0 < pair["p"] == approx(expected["p"], rel=1e-6)


@pytest.mark.parametrize("method", ["brunner-munzel", "mann-whitney", "brunner-munzel-wald"])
def test_margin_of_superiority_is_decided_on_the_logit_scale_unless_wald(method):
    keys = f"{TWO}, outcome: score, method: {method}"
    name = "probability_of_superiority"
    usual = get_estimates(COHORT, f"{TWO}, outcome: score, method: brunner-munzel")[name]
    value = usual["value"]
    statistic = (usual["value"] - 0.4) / usual["se"]
    if method != "brunner-munzel-wald":
        statistic = (special.logit(value) - special.logit(0.4)) * value * (1 - value) / usual["se"]
    hypothesis = get_hypothesis(COHORT, keys, f"{name}, claim: {{above: 0.4}}")
    assert hypothesis["p"] == approx(special.stdtr(usual["df"], -statistic))
    assert get_hypothesis(COHORT, keys, f"{name}, claim: difference")["p"] == get_estimates(COHORT, keys)[name]["p"]


def test_odds_ratio_with_overflow_has_p_value_and_reason():
    rows = build_rows()
    keys = f"{MODEL}, outcome: better"
    ratio = get_estimates(COHORT, keys, rows.assign(age=rows.age / 1e6))["odds_ratio.age"]
    assert ratio["value"] is None and "rescaled" in ratio["reason"]
    assert ratio["p"] == approx(get_estimates(COHORT, keys)["odds_ratio.age"]["p"])


def test_stored_poisson_method_keeps_hc0_and_its_safeguard():
    claim = "rate_ratio.age, claim: difference"
    plan = load_protocol(format_protocol(COHORT, f"{MODEL}, outcome: visits", claim)).plan
    analysis = plan.analyses["it"]
    hypothesis = plan.hypotheses["H1"]
    old = {"method": "poisson-regression", "safeguard": Safeguard("poisson-hc3", "all")}
    stored = replace(
        plan,
        analyses={"it": replace(analysis, estimands={k: replace(v, **old) for k, v in analysis.estimands.items()})},
        hypotheses={"H1": replace(hypothesis, claim=replace(hypothesis.claim, safeguard="poisson-hc3"))},
    )
    values = analyse_study(stored, read_table(stored, build_rows())).values
    assert values["analyses"]["it"]["estimates"]["coefficient.age"]["se"] == approx(0.00910380068)
    assert values["hypotheses"]["H1"]["p"] == approx(get_hypothesis(COHORT, f"{MODEL}, outcome: visits", claim)["p"])


def test_single_mean_by_cr2_matches_r():
    rows = build_rows().query("arm == 'b'")
    sample = Sample(variables={}, columns={}, weights=np.ones((1, len(rows))), participant=rows.clinic.to_numpy())
    mean = estimate_mean_by_cr2(sample, rows.score.to_numpy(float)[None], "")
    assert np.concatenate([mean.value, mean.se, mean.df]) == approx([37.2727273, 4.06191732, 1.84252808])
