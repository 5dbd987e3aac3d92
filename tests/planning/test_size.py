"""`size` against values from outside, and against its defining properties."""

import json
import math

import pytest
from scipy import stats

from protocolkit.diagnostics import StudyError
from tests.support import PROTOCOL_HEADER, load_protocol, run_cli

ACCURACY = """
design: {{type: diagnostic-accuracy{design}}}
reference_standard: {{variable: disease}}
variables:
  patient: {{type: id}}
  disease: {{type: binary}}
  mr: {{type: binary}}
  ct: {{type: binary}}
  uptake: {{type: continuous}}
  washout: {{type: continuous}}
  arm: {{type: nominal, levels: [new, old]}}
  agent: {{type: nominal, levels: [A, B, C]}}
hypotheses:
  H1: {{statement: First, estimate: main.{estimate}, claim: {claim}}}
  {second}
analyses:
  main: {analysis}
  bare: {{kind: accuracy, test: ct}}
{extra}
"""
ONE_TEST = "{kind: accuracy, test: mr, assume: {sensitivity: 0.9, specificity: 0.85, prevalence: 0.3}}"
PAIRED = """{kind: compare-accuracy, tests: [mr, ct], assume: {sensitivity: [0.9, 0.78], specificity: [0.92, 0.92],
    prevalence: 0.4, discordance: {diseased: 0.2, healthy: 0.1}}}"""
MEANS = """{kind: compare-groups, outcome: uptake, by: arm, groups: [new, old], method: student,
    assume: {means: [30, 40], sd: 20}}"""


def format_protocol(analysis=ONE_TEST, estimate="sensitivity", claim="{above: 0.8}", design="", second="", extra=""):
    return ACCURACY.format(analysis=analysis, estimate=estimate, claim=claim, design=design, second=second, extra=extra)


def compute_size(*arguments, **parts):
    return load_protocol(format_protocol(*arguments, **parts)).size().to_dict()


def compute_h1_size(*arguments, **parts):
    return compute_size(*arguments, **parts)["hypotheses"]["H1"]


def compute_score_power(n, true_value, null_value):
    critical = n * null_value + stats.norm.isf(0.025) * math.sqrt(n * null_value * (1 - null_value))
    return stats.binom.sf(math.floor(critical), n, true_value)


def test_size_by_enumeration_keeps_power_for_ten_more_sizes():
    entry = compute_h1_size()
    assert (entry["formula"]["n"], entry["n"], entry["participants"]) == (108, 112, 374)  # 108 is rpact's
    assert entry["power"] == pytest.approx(compute_score_power(112, 0.9, 0.8), abs=1e-7)
    assert compute_score_power(108, 0.9, 0.8) > 0.8 > compute_score_power(111, 0.9, 0.8)
    assert entry["counts"] == "participants with the disease"


@pytest.mark.parametrize(
    ("analysis", "estimate", "claim", "formula"),
    [
        (ONE_TEST, "sensitivity", "{half_width: 0.05}", 139),  # presize
        (PAIRED.replace("diseased: 0.2, ", ""), "sensitivity_difference", "difference", 149),  # Connor
        (PAIRED, "specificity_difference", "{above: -0.1}", 104),  # Nam
        (PAIRED, "sensitivity_difference", "{half_width: 0.08}", 112),
        ("{kind: roc, test: uptake, assume: {auc: 0.7, prevalence: 0.25}}", "auc", "{half_width: 0.05}", 158),
        ("{kind: proportion, variable: mr, assume: {proportion: 0.75}}", "proportion", "{half_width: 0.05}", 289),
    ],
)
def test_formula_n_matches_reference_values(analysis, estimate, claim, formula):
    entry = compute_h1_size(analysis, estimate, claim)
    assert entry["formula"]["n"] == formula


@pytest.mark.parametrize(
    ("rates", "claim", "formula"), [("0.3, 0.5", "difference", 93), ("0.85, 0.85", "{above: -0.1}", 207)]
)
def test_formula_n_of_two_groups_matches_rpact(rates, claim, formula):
    assume = f"{{sensitivity: [{rates}], prevalence: 0.5}}"
    analysis = f"{{kind: compare-accuracy, test: mr, by: arm, groups: [new, old], assume: {assume}}}"
    entry = compute_h1_size(analysis, "sensitivity_difference", claim)
    assert entry["formula"]["n"] == formula  # rpact
    assert entry["participants"] == 4 * entry["n"]


def test_exact_mcnemar_power_equals_sum_over_discordant_pairs():
    entry = compute_h1_size(
        PAIRED.replace("tests:", "method: mcnemar-exact, tests:"), "sensitivity_difference", "difference"
    )
    n = entry["n"]
    power = 0
    for pairs in range(1, n + 1):
        critical_count = stats.binom.ppf(0.025, pairs, 0.5) - 1
        power += stats.binom.pmf(pairs, n, 0.2) * (
            stats.binom.cdf(critical_count, pairs, 0.2) + stats.binom.cdf(critical_count, pairs, 0.8)
        )
    assert entry["power"] == pytest.approx(power, abs=1e-6)
    assert n > entry["formula"]["n"]


def test_size_by_simulation_is_stable_across_seeds():
    analysis = "{kind: roc, test: uptake, assume: {auc: 0.9, prevalence: 0.5}}"
    entries = [compute_h1_size(analysis, "auc", "{above: 0.8}", extra=f"seed: {seed}") for seed in (1, 2, 2)]
    assert entries[1] == entries[2]
    assert entries[0]["n"] == pytest.approx(entries[1]["n"], abs=1)
    assert entries[0]["found_by"] == "simulation"


def test_formula_n_of_auc_matches_proc():
    entry = compute_h1_size("{kind: roc, test: uptake, assume: {auc: 0.7, prevalence: 0.25}}", "auc", "difference")
    assert entry["formula"]["n"] == 21  # pROC::power.roc.test
    assert 21 <= entry["n"] <= 24 and entry["found_by"] == "simulation"


def test_size_applies_each_inflation_once():
    analysis = ONE_TEST.replace("0.3}", "0.3, units_per_participant: 3, clustering: 0.2}, population: kept")
    extra = "participants: {expected_loss: 0.1}\npopulations: {kept: {where: ct, expected: 0.8}}"
    entry = compute_h1_size(analysis, claim="{half_width: 0.05}", design=", unit: lesion", extra=extra)
    expected = entry["n"] / 0.3 * (1 + (3 + 2 / 3 - 1) * 0.2) / 3 / 0.8 / 0.9
    assert entry["participants"] == math.ceil(expected)
    assert entry["inflations"][-1]["result"] == pytest.approx(expected)


def test_size_rounding_ignores_floating_point_error():
    analysis = "{kind: mean, variable: uptake, method: z, sd: 7, assume: {mean: 25, sd: 7}}"
    entry = compute_h1_size(analysis, "mean", "{half_width: 3}", extra="participants: {expected_loss: 0.3}")
    assert (entry["n"], entry["participants"]) == (21, 30)


def test_size_with_few_clusters_exceeds_design_effect():
    analysis = """{kind: mean, variable: uptake,
        assume: {mean: 5, sd: 10, units_per_participant: 8, units_sd: 0, clustering: 0.1}}"""
    entry = compute_h1_size(analysis, "mean", "{above: 0}", design=", unit: lesion")

    def compute_power(m):  # a t test on the participants' means
        return stats.nct.sf(stats.t.isf(0.025, m - 1), m - 1, 0.5 * math.sqrt(8 * m / 1.7))

    assert compute_power(entry["participants"]) > 0.79 > compute_power(entry["participants"] - 1)
    assert entry["inflations"][-1]["cause"] == "few-clusters"


def test_size_with_unequal_groups_and_interim_looks_matches_rpact():
    design = ", allocation: {variable: arm, method: simple, ratio: '2:1'}, interim: {looks: [0.5, 1], boundary: pocock}"
    result = compute_size(MEANS, "mean_difference", "difference", design=design)
    entry = result["hypotheses"]["H1"]
    assert entry["interim"]["z"] == pytest.approx([2.178, 2.178], abs=1e-3)
    assert entry["interim"]["inflation"] == pytest.approx(1.110, abs=1e-3)  # rpact
    assert entry["n"] == 96 and result["groups"] == {"new": 107, "old": 54}


def test_size_with_multiplicity_has_expected_alpha_and_joint_power():
    second = "H2: {statement: Second, estimate: main.specificity, claim: {above: 0.78}}"
    holm, joint = (compute_size(second=second, extra=f"multiplicity: {rule}") for rule in ("holm", "all-required"))
    assert holm["hypotheses"]["H1"]["alpha"] == 0.0125 and joint["hypotheses"]["H1"]["alpha"] == 0.025
    total = joint["participants"]
    power = sum(
        stats.binom.pmf(diseased, total, 0.3)
        * compute_score_power(diseased, 0.9, 0.8)
        * compute_score_power(total - diseased, 0.85, 0.78)
        for diseased in range(1, total)
    )
    assert joint["joint"]["power"] == pytest.approx(power, abs=0.01) and 0.79 < power < 0.81
    assert total > max(entry["participants"] for entry in joint["hypotheses"].values())


def test_joint_size_with_implied_claim_is_not_inflated():
    second = "H2: {statement: Second, estimate: main.mean_difference, claim: {below: 0.5}}"
    result = compute_size(MEANS, "mean_difference", "{below: 0}", second=second, extra="multiplicity: all-required")
    assert result["participants"] == pytest.approx(128, abs=2)


def test_planned_size_gives_power_and_detectable_effect():
    result = compute_size(
        MEANS, "mean_difference", "difference", extra="participants: {planned: 100, expected_loss: 0.2}"
    )
    entry = result["hypotheses"]["H1"]
    assert (result["participants"], result["needed"]) == (100, 160)
    assert entry["power"] == pytest.approx(0.5981, abs=2e-4)  # power.t.test with 40 in each group
    assert entry["at_planned"]["detectable"] == pytest.approx(-12.686, abs=0.01)


def test_what_if_approximates_size_of_changed_protocol():
    rows = {
        row["change"]: row["participants"]
        for row in compute_h1_size(MEANS, "mean_difference", "difference")["what_ifs"]
    }
    for change, (old, new) in {"standard deviation: 24": ("sd: 20", "sd: 24"), "true value: −8": ("30", "32")}.items():
        changed = compute_size(MEANS.replace(old, new), "mean_difference", "difference")
        assert rows[change] == pytest.approx(changed["participants"], rel=0.02)


def test_size_without_assumption_is_unsized_or_raises_study_error():
    result = compute_size(second="H2: {statement: Second, estimate: bare.sensitivity, claim: {above: 0.5}}")
    assert list(result["hypotheses"]) == ["H1"] and "no `assume`" in result["unsized"]["H2"]
    with pytest.raises(StudyError, match="Add `specificity` to `assume`"):
        compute_size(ONE_TEST.replace("specificity: 0.85, ", ""), "ppv", "{above: 0.5}")


def test_size_is_not_set_by_secondary_hypothesis():
    result = compute_size(
        second="H2: {statement: Second, role: secondary, estimate: main.specificity, claim: {above: 0.83}}"
    )
    assert result["participants"] == 374 < result["hypotheses"]["H2"]["participants"]


def test_size_above_limit_raises_study_error():
    with pytest.raises(StudyError, match="10,000,000"):
        compute_size(claim="{above: 0.89999}")


def test_size_outputs_include_derivation_json_html_and_frame(tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text(PROTOCOL_HEADER + format_protocol(), encoding="utf-8")
    assert json.loads(run_cli("size", path, "--json").stdout)["driven_by"] == "H1"
    result = load_protocol(
        format_protocol(second="H2: {statement: <b>, estimate: main.npv, claim: {half_width: 0.05}}")
    ).size()
    assert "(1.96 × √0.16 + 0.84162 × √0.09)² / 0.1² = 107.4" in str(result)
    assert "112 ÷ 0.3 = 373.33" in str(result)
    assert "&lt;b&gt;" in result._repr_html_()
    assert result.to_frame()["formula_n"][0] == 108
    assert [written.name for written in result.render(tmp_path / "out")] == ["size.json", "size.txt"]


def test_planned_size_with_no_analysed_participant_has_zero_power():
    entry = compute_h1_size(extra="participants: {planned: 3}")
    assert (entry["power"], entry["at_planned"]) == (0, {"n": 0, "detectable": None})


KAPPA = "{{kind: kappa, raters: [mr, ct], assume: {{kappa: 0.8, proportions: [0.3, 0.7]{}}}}}"


def test_n_of_bootstrapped_kappa_is_unchanged_by_clusters():
    plain = compute_h1_size(KAPPA.format(""), "kappa", "{above: 0.6}")
    lesions = KAPPA.format(", units_per_participant: 2, clustering: 0.3")
    clustered = compute_h1_size(lesions, "kappa", "{above: 0.6}", design=", unit: lesion")
    assert (clustered["n"], clustered["power_at_n"]) == (plain["n"], pytest.approx(plain["power"]))
    assert clustered["participants"] == pytest.approx(plain["n"] * 1.45 / 2, rel=0.06)


def test_formula_n_of_kappa_uses_null_and_alternative_variances():
    def compute_kappa_sd(kappa, proportion=0.3):  # Bloch and Kraemer's closed form for two categories
        prevalence_term = kappa * (2 - kappa) / (2 * proportion * (1 - proportion))
        return math.sqrt((1 - kappa) * ((1 - kappa) * (1 - 2 * kappa) + prevalence_term))

    expected = (
        (stats.norm.isf(0.025) * compute_kappa_sd(0.6) + stats.norm.isf(0.2) * compute_kappa_sd(0.8)) / 0.2
    ) ** 2
    assert compute_h1_size(KAPPA.format(""), "kappa", "{above: 0.6}")["formula"]["n"] == math.ceil(expected)


@pytest.mark.parametrize(("assumed", "claim"), [(0.8, "{above: 0.75}"), (0.75, "{below: 0.8}")])
def test_large_sample_power_of_correlation_matches_fisher_z(assumed, claim):
    analysis = f"{{kind: correlation, variables: [uptake, washout], assume: {{correlation: {assumed}}}}}"
    entry = compute_h1_size(analysis, "correlation", claim)
    drift = (math.atanh(0.8) - math.atanh(0.75)) * math.sqrt(501 - 3)
    assert (entry["found_by"], entry["n"]) == ("large-sample", 501)
    assert entry["power"] == pytest.approx(stats.norm.cdf(drift - 1.96), abs=0.003)


def test_power_of_fisher_test_in_large_groups_matches_enumeration():
    analysis = """{kind: compare-groups, outcome: mr, by: arm, groups: [new, old], method: fisher,
    assume: {proportions: [0.45, 0.6]}}"""
    entry = compute_h1_size(analysis, "risk_difference", "difference")
    assert (entry["n"], entry["power"]) == (183, pytest.approx(0.8002, abs=1e-4))  # by summing over every table


def test_detectable_effect_with_conservative_formula_has_target_power():
    def compute_size_at_auc(area):
        assume = f"{{auc: [{area}, 0.7], prevalence: 0.25, correlation: 0.5}}"
        analysis = f"{{kind: roc, tests: [uptake, washout], assume: {assume}}}"
        return compute_h1_size(analysis, "auc_difference", "difference", extra="participants: {planned: 200}")

    assert compute_size_at_auc(round(0.7 + compute_size_at_auc(0.8)["at_planned"]["detectable"], 4))[
        "power"
    ] == pytest.approx(0.8, abs=0.03)


def test_planned_n_is_not_reduced_by_calibration():
    analysis = "{kind: accuracy, test: mr, assume: {sensitivity: 0.95, prevalence: 0.2}}"
    entry = compute_h1_size(analysis, claim="{above: 0.6}", extra="participants: {planned: 60}")
    assert "chance" in [step["cause"] for step in entry["inflations"]]
    exact = sum(stats.binom.pmf(n, 60, 0.2) * compute_score_power(n, 0.95, 0.6) for n in range(1, 61))
    assert (entry["at_planned"]["n"], entry["power"]) == (12, pytest.approx(exact, abs=0.01))


def test_size_with_too_few_readers_reports_required_reader_count():
    def load_reader_study(readers):
        return load_protocol(f"""
design: {{type: diagnostic-accuracy, unit: reading}}
reference_standard: {{variable: disease}}
variables:
  patient: {{type: id}}
  disease: {{type: binary}}
  score: {{type: continuous}}
  reader: {{type: nominal, levels: {[f"R{index}" for index in range(readers)]}}}
  scan: {{type: nominal, levels: [mr, ct]}}
hypotheses:
  H1: {{statement: First, estimate: main.auc_difference, claim: difference}}
analyses:
  main: {{kind: reader-study, rating: score, reader: reader, modality: scan, modalities: [mr, ct],
    assume: {{auc: [0.88, 0.8], prevalence: 0.5, variability: large}}}}
""")

    with pytest.raises(StudyError, match="it takes 7 to need fewer than 1,000 cases"):
        load_reader_study(5).size()
    assert load_reader_study(7).size().to_dict()["participants"] < 1000


def test_size_of_ppv_in_case_control_study_raises_study_error():
    text = ACCURACY.format(
        design=", sampling: case-control", estimate="ppv", claim="{above: 0.5}", second="", analysis=ONE_TEST, extra=""
    )
    with pytest.raises(StudyError, match="case-control study of any size cannot give the positive predictive value"):
        load_protocol(text).size()
