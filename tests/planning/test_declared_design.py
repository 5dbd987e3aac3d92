"""`size` and `rehearse` under clusters, shared participants and policies. Every study here is invented."""

import math

import numpy as np
import pytest
from scipy import stats

from protocolkit.diagnostics import StudyError
from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.planning.mock.csv_file import build_mock_csv
from protocolkit.planning.mock.report import analyse_mock_csv
from protocolkit.planning.simulation.study_simulator import build_cohorts
from protocolkit.planning.size.study_size import build_sizing_models
from tests.planning.test_size import compute_score_power
from tests.support import load_protocol

VARIABLES = """
reference_standard: {variable: disease}
populations: {adherent: {where: adhered, expected: 0.8}, others: {where: not adhered, expected: 0.2}}
variables:
  patient: {type: id, per: participant}
  clinic: {type: id}
  arm: {type: nominal, levels: [new, old]}
  dose: {type: nominal, levels: [high, low, none]}
  disease: {type: binary}
  adhered: {type: binary}
  cured: {type: binary}
  mr: {type: binary, indeterminate: [unclear]}
  ct: {type: binary, indeterminate: [unclear]}
  score: {type: continuous}
  age: {type: continuous}
  months: {type: continuous, range: [0, 60]}
"""
DIAGNOSTIC = "type: diagnostic-accuracy"
SEGMENTS = "type: diagnostic-accuracy, unit: segment"
TRIAL = "type: randomized-trial, allocation: {variable: arm, method: block}"
CLUSTER_TRIAL = "type: randomized-trial, allocation: {variable: arm, method: cluster, cluster: clinic}"
BY_ARM = "kind: compare-groups, by: arm, groups: [new, old]"
CLUSTER_MEANS = f"{BY_ARM}, outcome: score, assume: {{means: [55, 50], sd: 10, cluster_size: 20, clustering: 0.05}}"
SURVIVAL = """kind: survival, time: months, event: cured, by: arm, groups: [new, old],
    assume: {hazard_ratio: 0.5, event_probability: 0.5}"""
LOSS = "participants: {expected_loss: 0.2}"


def load_study(design, *claims, extra=""):
    """Each of `claims` is (analysis, estimate, claim), and becomes the analysis aN with the hypothesis HN."""
    hypotheses = "".join(
        f"\n  H{index}: {{statement: Invented, estimate: a{index}.{estimate}, claim: {claim}}}"
        for index, (_, estimate, claim) in enumerate(claims, 1)
    )
    analyses = "".join(f"\n  a{index}: {{{entry[0]}}}" for index, entry in enumerate(claims, 1))
    return load_protocol(f"{VARIABLES}design: {{{design}}}\n{extra}\nhypotheses:{hypotheses}\nanalyses:{analyses}\n")


def compute_size(design, *claims, extra=""):
    return load_study(design, *claims, extra=extra).size().to_dict()


def compute_t_power(effect, group_size):
    df = 2 * group_size - 2
    return stats.nct.sf(stats.t.isf(0.025, df), df, effect * math.sqrt(group_size / 2))


def test_size_of_auc_falls_below_cautious_formula_and_keeps_power():
    study = load_study(
        DIAGNOSTIC, ("kind: roc, test: score, assume: {auc: 0.9, prevalence: 0.5}", "auc", "{above: 0.8}")
    )
    size = study.size()
    entry = size.to_dict()["hypotheses"]["H1"]
    assert entry["n"] < 0.8 * entry["formula"]["n"]
    assert f"AUC: {entry['formula']['n']} participants" in str(size)
    assert study.rehearse(4000, size.participants).to_dict()["hypotheses"]["H1"]["power"] == pytest.approx(
        0.8, abs=0.03
    )


def test_size_per_segment_counts_only_diseased_segments_in_design_effect():
    assume = "{sensitivity: 0.9, prevalence: 0.1, units_per_participant: 16, units_sd: 0, clustering: 0.2}"
    study = load_study(SEGMENTS, (f"kind: accuracy, test: mr, assume: {assume}", "sensitivity", "{above: 0.8}"))
    participants = study.size().participants
    assert participants < 0.6 * 112 / 0.1 * (1 + 15 * 0.2) / 16
    assert 0.78 < study.rehearse(2000, participants).to_dict()["hypotheses"]["H1"]["power"] < 0.86


@pytest.mark.parametrize(("policy", "diluted"), [("as-negative", [0.64, 0.48]), ("as-positive", [0.84, 0.68])])
def test_size_with_filled_losses_equals_size_of_diluted_proportions(policy, diluted):
    analysis = f"{BY_ARM}, outcome: cured, if_missing: {policy}, assume: {{proportions: [0.8, 0.6]}}"
    filled = compute_size(TRIAL, (analysis, "risk_difference", "difference"), extra=LOSS)
    plain = f"{BY_ARM}, outcome: cured, assume: {{proportions: {diluted}}}"
    assert filled["participants"] == compute_size(TRIAL, (plain, "risk_difference", "difference"))["participants"]
    assert filled["hypotheses"]["H1"]["assumptions"][0]["value"] == "80% and 60%"


@pytest.mark.parametrize(
    ("policy", "sensitivity", "specificity"),
    [("as-errors", 0.81, 0.72), ("as-positive", 0.91, 0.72), ("as-negative", 0.81, 0.82), ("exclude", 0.9, 0.8)],
)
def test_indeterminate_policy_sets_true_values_and_enrolment(policy, sensitivity, specificity):
    assume = "{sensitivity: 0.9, specificity: 0.8, prevalence: 0.5, indeterminate: 0.1}"
    analysis = f"kind: accuracy, test: mr, indeterminate: {policy}, assume: {assume}"
    size = compute_size(
        DIAGNOSTIC, *((analysis, rate, "{half_width: 0.05}") for rate in ("sensitivity", "specificity"))
    )
    first, second = size["hypotheses"].values()
    assert (first["true_value"], second["true_value"]) == pytest.approx((sensitivity, specificity))
    assert first["participants"] == math.ceil(first["n"] / 0.5 / (0.9 if policy == "exclude" else 1) - 1e-9)


def test_dilution_of_pair_matches_simulated_results():
    random = np.random.default_rng(1)
    results = np.array([(1, 1), (1, 0), (0, 1), (0, 0)])[random.choice(4, 400_000, p=[0.7, 0.2, 0.05, 0.05])]
    results = np.where(random.random(results.shape) < [0.1, 0.3], 0, results)
    results[random.random(len(results)) < 0.2] = 1
    dilution = Dilution(0.2, "as-positive", (0.1, 0.3), "as-errors")
    expected = [dilution.apply(0.9, 0, True), dilution.apply(0.75, 1, True)]
    assert results.mean(axis=0) == pytest.approx(expected, abs=0.003)
    discordance = dilution.apply_to_discordance([0.9, 0.75], 0.25, True)
    assert np.mean(results[:, 0] != results[:, 1]) == pytest.approx(discordance, abs=0.003)


def test_dilution_of_odds_ratio_matches_diluted_table():
    analysis = """kind: regression, outcome: cured, predictors: [adhered], if_missing: as-negative,
        assume: {odds_ratio: 9, event_probability: 0.5}"""
    size = compute_size(TRIAL, (analysis, "odds_ratio.adhered", "difference"), extra=LOSS)
    assert size["hypotheses"]["H1"]["true_value"] == pytest.approx((0.6 / 0.4) / (0.2 / 0.8))  # from 75% and 25%


def test_cohort_loses_all_rows_of_a_participant_together():
    analysis = """kind: proportion, variable: cured, if_missing: as-negative,
        assume: {proportion: 0.9, units_per_participant: 4, units_sd: 0, clustering: 0}"""
    plan = load_study(SEGMENTS, (analysis, "proportion", "{above: 0.6}"), extra=LOSS).plan
    (sample,) = build_cohorts(build_sizing_models(plan)[0].values(), 100, (1,))[0].simulate(200, "test", 0)["a1"]
    totals = sample.sum_by_participant(sample["cured"])
    assert np.mean(totals == 0) == pytest.approx(0.2, abs=0.01)
    assert totals.mean() == pytest.approx(4 * 0.9 * 0.8, abs=0.04)


def test_size_of_claim_impossible_after_dilution_names_policy():
    analysis = "kind: accuracy, test: mr, assume: {sensitivity: 0.85, prevalence: 0.4, indeterminate: 0.1}"
    with pytest.raises(StudyError, match=r"10% of results indeterminate and counted as errors.* 0\.765"):
        compute_size(DIAGNOSTIC, (analysis, "sensitivity", "{above: 0.8}"))


def test_size_of_equal_clusters_equals_t_test_on_cluster_means():
    size = compute_size(CLUSTER_TRIAL, (CLUSTER_MEANS, "mean_difference", "difference"))
    effect = 0.5 / math.sqrt((1 + 19 * 0.05) / 20)
    per_arm = size["clusters"] // 2
    assert compute_t_power(effect, per_arm) >= 0.8 > compute_t_power(effect, per_arm - 1)
    assert size["hypotheses"]["H1"]["power"] == pytest.approx(compute_t_power(effect, per_arm), abs=1e-3)
    assert size["participants"] == 20 * size["clusters"]
    assert size["group_clusters"] == {"new": per_arm, "old": per_arm}


def test_size_of_unequal_clusters_with_loss_ratio_and_looks_has_stated_power():
    design = CLUSTER_TRIAL.replace("clinic}", "clinic, ratio: '2:1'}, interim: {looks: [0.5, 1], boundary: pocock}")
    analysis = CLUSTER_MEANS.replace("cluster_size: 20", "cluster_size: 10, cluster_size_sd: 7")
    study = load_study(design, (analysis, "mean_difference", "difference"), extra=LOSS)
    size = study.size().to_dict()
    rehearsal = study.rehearse(3000).to_dict()
    assert rehearsal["clusters"] == size["clusters"] == size["participants"] / 10
    assert rehearsal["hypotheses"]["H1"]["power"] == pytest.approx(size["hypotheses"]["H1"]["power"], abs=0.03)
    assert rehearsal["hypotheses"]["H1"]["type_i_error"] == pytest.approx(0.05, abs=0.02)


def test_size_where_id_is_cluster_counts_clusters_and_people():
    design = "type: randomized-trial, unit: visit, allocation: {variable: arm, method: cluster}"
    analysis = CLUSTER_MEANS.replace("cluster_size: 20", "units_per_participant: 20, units_sd: 0")
    size = compute_size(design, (analysis, "mean_difference", "difference"))
    named = compute_size(CLUSTER_TRIAL, (CLUSTER_MEANS, "mean_difference", "difference"))
    assert (size["participants"], size["clusters"]) == (named["clusters"], named["clusters"])
    assert size["people"] == named["participants"]


def test_size_of_cluster_trial_without_clustering_is_refused():
    with pytest.raises(StudyError, match="needs `clustering`"):
        compute_size(CLUSTER_TRIAL, (CLUSTER_MEANS.replace(", clustering: 0.05", ""), "mean_difference", "difference"))


def test_mock_file_has_randomized_clusters_and_indeterminate_results():
    analysis = f"""{BY_ARM}, outcome: mr,
        assume: {{proportions: [0.6, 0.4], cluster_size: 20, clustering: 0.3, indeterminate: 0.1}}"""
    plan = load_study(CLUSTER_TRIAL, (analysis, "risk_difference", "difference")).plan
    result = analyse_mock_csv(plan, build_mock_csv(plan, 800), 800).values["analyses"]["a1"]
    assert result["group_clusters"] == {"new": 20, "old": 20}
    assert result["left_out"] == {"indeterminate": 80}
    assert result["estimates"]["icc"]["value"] == pytest.approx(0.3, abs=0.12)


@pytest.mark.parametrize(
    ("outcome", "estimate"),
    [
        ("score, assume: {means: [0, 0], sd: 1}", "mean_difference"),
        ("cured, assume: {proportions: [0.5, 0.5]}", "risk_difference"),
    ],
)
def test_cohort_gives_populations_their_shared_participants(outcome, estimate):
    analyses = [
        f"{BY_ARM}, {population}outcome: {outcome}"
        for population in ("", "population: adherent, ", "population: others, ")
    ]
    plan = load_study(TRIAL, *((analysis, estimate, "{above: -0.3}") for analysis in analyses)).plan
    (cohort,) = build_cohorts(build_sizing_models(plan)[0].values(), 200, (0.5, 1))
    samples = cohort.simulate(50, "test", 0)
    for look, expected_rows in enumerate((100, 200)):
        everyone, adherent, others = (samples[name][look] for name in ("a1", "a2", "a3"))
        name = plan.analyses["a1"].outcomes[0]
        assert np.all(everyone.sum_rows() == expected_rows)
        assert everyone.sum_rows(everyone[name]) == pytest.approx(
            adherent.sum_rows(adherent[name]) + others.sum_rows(others[name])
        )
    assert np.all(samples["a2"][-1].sum_rows() == 160)


def test_cohort_gives_one_test_the_results_of_its_paired_analysis():
    single = "kind: accuracy, test: ct, assume: {sensitivity: 0.9, specificity: 0.8, prevalence: 0.4}"
    paired = """kind: compare-accuracy, tests: [mr, ct],
        assume: {sensitivity: [0.7, 0.9], specificity: [0.9, 0.8], prevalence: 0.4}"""
    plan = load_study(
        DIAGNOSTIC, (single, "sensitivity", "{above: 0.8}"), (paired, "sensitivity_difference", "difference")
    ).plan
    (cohort,) = build_cohorts(build_sizing_models(plan)[0].values(), 200, (1,))
    true_positives = [
        sample.sum_rows(sample["ct"] * sample["disease"]) for (sample,) in cohort.simulate(2000, "test", 0).values()
    ]
    assert np.array_equal(*true_positives)
    assert true_positives[0].mean() == pytest.approx(200 * 0.4 * 0.9, abs=0.6)


@pytest.mark.parametrize("margin", [-4, -1])  # simulated whole; and too large for that
def test_joint_power_of_nested_populations_matches_bivariate_normal(margin):
    analysis = f"{BY_ARM}, outcome: score, assume: {{means: [50, 50], sd: 10}}"
    claims = [
        (text, "mean_difference", f"{{above: {margin}}}") for text in (analysis, f"{analysis}, population: adherent")
    ]
    participants = compute_size(TRIAL, *claims, extra="multiplicity: all-required")["participants"]
    limits = [stats.norm.ppf(compute_t_power(-margin / 10, participants / 2 * proportion)) for proportion in (1, 0.8)]
    correlation = math.sqrt(0.8)
    joint_power = stats.multivariate_normal(cov=[[1, correlation], [correlation, 1]]).cdf(limits)
    assert joint_power == pytest.approx(0.8, abs=0.012)


def test_planned_power_averages_over_number_diseased():
    analysis = "kind: accuracy, test: mr, assume: {sensitivity: 0.9, prevalence: 0.3}"
    size = compute_size(DIAGNOSTIC, (analysis, "sensitivity", "{above: 0.8}"), extra="participants: {planned: 374}")
    exact = sum(stats.binom.pmf(count, 374, 0.3) * compute_score_power(count, 0.9, 0.8) for count in range(1, 375))
    assert size["hypotheses"]["H1"]["power"] == pytest.approx(exact, abs=0.008)


def test_size_of_pair_among_three_arms_is_corrected_once():
    analysis = "kind: compare-groups, by: dose, outcome: score, assume: {means: [55, 52, 50], sd: 10}"
    size = compute_size(TRIAL.replace("arm", "dose"), (analysis, "mean_difference.high.none", "difference"))
    assert size["participants"] == 3 * 64  # power.t.test(delta = 0.5, power = 0.8)


def test_size_of_regression_on_arm_follows_allocation_ratio():
    analysis = "kind: regression, outcome: score, predictors: [arm], assume: {coefficient: 2, sd: 10}"
    claim = (analysis, "coefficient.arm.old", "difference")
    equal, unequal = (compute_size(design, claim) for design in (TRIAL, TRIAL.replace("}", ", ratio: '3:1'}")))
    assert unequal["participants"] / equal["participants"] == pytest.approx(4 / 3, rel=0.03)


def test_size_with_where_takes_allocation_ratio_or_is_refused():
    analysis = "kind: mean, variable: score, where: {}, assume: {{mean: 5, sd: 10}}"
    design = TRIAL.replace("}", ", ratio: '2:1'}")
    size = compute_size(design, (analysis.format('arm == "old"'), "mean", "{above: 0}"))
    assert size["participants"] == 3 * 34  # power.t.test(delta = 0.5, power = 0.8, type = "one.sample")
    with pytest.raises(StudyError, match="Declare the condition under `populations`"):
        compute_size(design, (analysis.format("age > 60"), "mean", "{above: 0}"))


def test_looks_with_two_primary_hypotheses_are_sized_at_last_level():
    design = f"{TRIAL}, interim: {{looks: [0.5, 1], boundary: pocock}}"
    outcomes = [f"{BY_ARM}, outcome: {name}, assume: {{means: [53, 50], sd: 10}}" for name in ("score", "age")]
    claims = [(analysis, "mean_difference", "difference") for analysis in outcomes]
    interim = compute_size(design, *claims, extra="multiplicity: fixed-sequence")["hypotheses"]["H1"]["interim"]
    assert interim["inflation"] == pytest.approx(((2.178 + 0.8416) / (1.96 + 0.8416)) ** 2, abs=1e-3)  # Pocock's 2.178


def test_size_with_planned_events_reaches_them_or_reports_conflict():
    def compute_size_with_events(events, extra=""):
        design = f"{TRIAL}, interim: {{looks: [0.5, 1], boundary: obrien-fleming, events: {events}}}"
        return compute_size(design, (SURVIVAL, "hazard_ratio", "difference"), extra=extra)

    assert compute_size_with_events(100, LOSS)["participants"] == 250
    with pytest.raises(StudyError, match="ends the study at 40 events"):
        compute_size_with_events(40)
    entry = compute_size_with_events(40, "participants: {planned: 1000}")["hypotheses"]["H1"]
    assert entry["power"] == pytest.approx(stats.norm.cdf(math.log(2) * math.sqrt(10) - 1.96), abs=0.04)  # Schoenfeld
    assert entry["cautions"][0].startswith("The study ends at 40 events")


@pytest.mark.parametrize(
    ("design", "keys", "refused"),
    [
        (TRIAL, "clustering: 0.1", "clustering"),
        (TRIAL, "units_per_participant: 2", "units_per_participant"),
        (TRIAL, "cluster_size: 10", "cluster_size"),
        (TRIAL, "indeterminate: 0.1", "indeterminate"),
        (SEGMENTS, "clustering: 0.1", "clustering"),
        (SEGMENTS, "units_sd: 1", "units_sd"),
        (SEGMENTS, "units_per_participant: 1, units_sd: 1", "units_sd"),
        (SEGMENTS, "cluster_size: 10", "cluster_size"),
        (CLUSTER_TRIAL, "units_per_participant: 10", "units_per_participant"),
        (CLUSTER_TRIAL, "cluster_size_sd: 3", "cluster_size_sd"),
    ],
)
def test_check_refuses_assume_key_without_effect(design, keys, refused):
    analysis = f"kind: proportion, variable: cured, assume: {{proportion: 0.8, {keys}}}"
    with pytest.raises(StudyError, match=f"`assume.{refused}` does not apply"):
        compute_size(design, (analysis, "proportion", "{above: 0.6}"))
