"""Option combinations: row filters with readers and groups, subgroups with every kind, and claims without a null."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import PROTOCOL_HEADER, find_errors, run_analyses

import protocolkit

STUDY = """\
design: {type: cohort, unit: %s}
reference_standard: {variable: ill}
variables:
  case:   {type: id}
  ill:    {type: binary}
  reader: {type: nominal, levels: [A, B, C]}
  visit:  {type: ordinal, levels: [1, 2]}
  group:  {type: nominal, levels: [nobody, x, y, z]}
  size:   {type: continuous}
  other:  {type: continuous}
  nodes:  {type: count}
  grade:  {type: ordinal, levels: [1, 2, 3]}
analyses:
  main: {%s}
%s
"""
RANDOM = np.random.default_rng(4)
READINGS = pd.MultiIndex.from_product([range(30), list("ABC"), (1, 2)], names=["case", "reader", "visit"]).to_frame(
    False
)
READINGS = READINGS.assign(
    ill=READINGS.case % 2,
    group=np.array(list("xyz"))[READINGS.case % 3],
    size=READINGS.case / 10 + RANDOM.normal(size=180) - 1.3,
    other=READINGS.case / 10 + RANDOM.normal(size=180),
    nodes=RANDOM.poisson(2, 180),
    grade=RANDOM.integers(1, 4, 180),
)
PATIENTS = READINGS.assign(case=range(180))


def run_study(keys, extra_yaml="", data=PATIENTS):
    return run_analyses(STUDY % ("participant" if data is PATIENTS else "reading", keys, extra_yaml), data)


def get_estimates(keys, extra_yaml="", data=PATIENTS):
    return run_study(keys, extra_yaml, data)["analyses"]["main"]["estimates"]


@pytest.mark.parametrize(
    ("keys", "extra_yaml"),
    [
        ('where: visit == 1 and reader != "C"', ""),
        ("population: two", """populations: {two: {where: 'reader in ["A", "B"] and visit < 2'}}"""),
        ("where: not visit > 1", 'exclusions: [{reason: A trainee, when: reader == "C" or size > 99}]'),
        ('where: visit == 1 and reader != "C"', "data: {key: [case, reader, visit]}"),
    ],
)
@pytest.mark.parametrize("kind", ["kappa, rating: grade", "icc, rating: size", "reader-study, rating: size"])
def test_filter_on_readers_and_visit_equals_explicit_reader_levels(kind, keys, extra_yaml):
    chosen = get_estimates(f"kind: {kind}, reader: reader, reader_levels: [A, B], where: visit == 1", data=READINGS)
    assert get_estimates(f"kind: {kind}, reader: reader, {keys}", extra_yaml, READINGS) == chosen
    assert next(iter(chosen.values()))["lower"] is not None


def test_data_dependent_filter_keeps_all_readers():
    keys = 'kind: kappa, rating: grade, reader: reader, where: visit == 1 and (reader != "C" or size < 99)'
    assert run_study(keys, data=READINGS)["analyses"]["main"]["method"] == "fleiss"


@pytest.mark.parametrize("keys", ["size", "size, method: anova", "grade", "ill"])
@pytest.mark.parametrize("data", [PATIENTS, READINGS], ids=["independent", "clustered"])
def test_empty_group_changes_no_other_result(keys, data):
    keys = f"kind: compare-groups, by: group, outcome: {keys if data is PATIENTS else keys.partition(',')[0]}"
    all_groups = get_estimates(keys, data=data)
    chosen = get_estimates(f"{keys}, groups: [x, y, z]", data=data)
    assert chosen["overall"]["p"] > 0
    for name, actual in chosen.items():
        assert [all_groups[name].get(key) for key in ("p", "lower")] == pytest.approx(
            [actual.get("p"), actual.get("lower")]
        )


def test_id_named_like_unit_is_not_participant_id():
    text = STUDY.replace("variables:\n", "variables:\n  reading: {type: id}\n") % (
        "reading",
        "kind: mean, variable: size",
        "",
    )
    assert run_analyses(text, READINGS.assign(reading=range(180)))["flow"]["participants"] == 30


def test_describe_with_subgroups_gives_mean_by_level():
    levels = run_study("kind: describe, variables: [size], subgroups: [reader]")["analyses"]["main"]["subgroups"][
        "reader"
    ]
    expected = PATIENTS[PATIENTS.reader == "B"]["size"].mean()
    assert levels["levels"]["B"]["estimates"]["mean.size"]["value"] == pytest.approx(expected)


def test_mean_difference_claim_equals_one_sample_t_test():
    claim = "hypotheses: {H1: {statement: Words, estimate: main.mean, claim: difference}}"
    actual = run_study("kind: mean, variable: size", claim)["hypotheses"]["H1"]
    assert actual["p"] == pytest.approx(stats.ttest_1samp(PATIENTS["size"], 0).pvalue)


def test_correlation_interaction_uses_fisher_z():
    actual = run_study("kind: correlation, variables: [size, other], subgroups: [visit]")["analyses"]["main"][
        "subgroups"
    ]
    first, second = (np.arctanh(rows["size"].corr(rows.other)) for _, rows in PATIENTS.groupby("visit"))
    expected = 2 * stats.norm.sf(abs(first - second) / np.sqrt(2 / 87))
    assert actual["visit"]["interaction"]["correlation"]["p"] == pytest.approx(expected)


def test_ordinal_outcome_with_chi_square_matches_scipy():
    actual = get_estimates("kind: compare-groups, outcome: grade, by: reader, method: chi-square")["overall"]
    assert actual["p"] == pytest.approx(stats.chi2_contingency(pd.crosstab(PATIENTS.grade, PATIENTS.reader)).pvalue)


def test_adjusted_count_outcome_uses_ancova():
    keys = "kind: compare-groups, outcome: nodes, by: reader, groups: [A, B], adjust: [size]"
    assert get_estimates(keys) == get_estimates(f"{keys}, method: welch")


@pytest.mark.parametrize("kind", ["roc, test: size", "reader-study, rating: size, reader: reader"])
def test_indeterminate_scores_allow_only_exclude(kind):
    assert not find_errors(STUDY % ("reading", f"kind: {kind}, indeterminate: exclude", ""))
    assert find_errors(STUDY % ("reading", f"kind: {kind}, indeterminate: as-errors", ""))


def test_interaction_with_same_participants_equals_paired_t_test():
    actual = run_study("kind: mean, variable: size, subgroups: [visit]", data=READINGS)["analyses"]["main"]["subgroups"]
    means = READINGS.pivot_table("size", "case", "visit")
    assert actual["visit"]["interaction"]["mean"]["p"] == pytest.approx(stats.ttest_rel(means[1], means[2]).pvalue)


@pytest.mark.parametrize("kind", ["roc, test: size", "reader-study, rating: size, reader: reader"])
def test_report_states_uncorrected_partial_verification(kind, tmp_path):
    text = STUDY.replace("{variable: ill}", "{variable: ill, verification: partial}")
    (tmp_path / "study.yaml").write_text(PROTOCOL_HEADER + text % ("reading", f"kind: {kind}, where: visit == 1", ""))
    data = READINGS.assign(ill=READINGS.ill.where(READINGS.case > 4))
    protocolkit.load(tmp_path / "study.yaml").run(data).render(tmp_path / "out", ["html"])
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "not corrected for its bias" in report
    assert "no correction for partial verification" in report
