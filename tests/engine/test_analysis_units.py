import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from support import run_analyses

from protocolkit import StudyError

STUDY = """\
design: {type: diagnostic-accuracy, unit: lesion}
reference_standard: {variable: ill}
variables:
  patient: {type: id}
  vessel:  {type: nominal, levels: [left, right]}
  ill:     {type: binary}
  ct:      {type: binary, indeterminate: ["?"]}
populations: {left: {where: vessel == "left"}}
analyses:
  main: {%s}
"""
LESIONS = pd.DataFrame(
    [
        ("A", "left", "1", "0"),
        ("B", "left", "1", "1"),
        ("A", "right", "0", "1"),  # a false alarm beside a missed lesion
        ("C", "left", "0", "0"),
        ("C", "left", "0", "?"),
        ("C", "right", "0", ""),
        ("D", "", "0", "0"),
        ("E", "right", "1", ""),
    ],
    columns=["patient", "vessel", "ill", "ct"],
)


def run_analysis(keys, data=LESIONS):
    return run_analyses(STUDY % keys, data)["analyses"]["main"]


def get_count_and_total(result, name):
    return result["estimates"][name]["count"], result["estimates"][name]["total"]


def test_rollup_when_located_counts_only_diseased_lesions():
    assert get_count_and_total(run_analysis("kind: accuracy, test: ct, unit: participant"), "sensitivity") == (1, 2)
    assert get_count_and_total(
        run_analysis("kind: accuracy, test: ct, unit: participant, located: false"), "sensitivity"
    ) == (2, 2)


def test_rollup_ranks_indeterminate_above_missing_under_each_policy():
    result = run_analysis("kind: accuracy, test: ct, unit: participant")
    assert result["cross_tables"]["ct"]["indeterminate"]["negative"] == 1
    others = {
        policy: get_count_and_total(variant, "specificity") for policy, variant in result["if_indeterminate"].items()
    }
    assert get_count_and_total(result, "specificity") == (1, 2)
    assert others == {"exclude": (1, 1), "as-positive": (1, 2), "as-negative": (2, 2)}


def test_rollup_to_vessels_keeps_clustering_and_counts_all_rows():
    result = run_analysis("kind: proportion, variable: ct, unit: [patient, vessel]")
    assert (result["unit"], result["n"], result["participants"]) == ("vessel", 3, 2)
    assert result["left_out"] == {"unit_unknown": 1, "missing": 2, "indeterminate": 1}
    assert result["estimates"]["proportion"]["method"] == "wilson-clustered"


def test_population_filter_omits_row_with_unknown_value():
    assert run_analysis("kind: proportion, variable: ill, population: left")["left_out"] == {
        "population": 3,
        "population_unknown": 1,
    }


def test_missing_outcomes_give_best_and_worst_case():
    extremes = run_analysis("kind: accuracy, test: ct, role: primary")["if_missing"]
    assert [get_count_and_total(extremes[case], "sensitivity") for case in ("highest", "lowest")] == [(2, 3), (1, 3)]
    assert [get_count_and_total(extremes[case], "specificity") for case in ("highest", "lowest")] == [(3, 5), (2, 5)]
    assert get_count_and_total(
        run_analysis("kind: proportion, variable: ct, if_missing: as-positive"), "proportion"
    ) == (4, 7)


def test_rollup_with_varying_category_raises_study_error():
    with pytest.raises(StudyError, match="are one participant but differ in `vessel`"):
        run_analysis("kind: proportion, variable: ct, unit: participant, subgroups: [vessel]")


def test_interaction_of_independent_proportions_equals_pearson_test():
    table = [[18, 2], [55, 25]]
    data = pd.DataFrame(
        {"vessel": np.repeat(["left", "right"], [20, 80]), "ct": np.repeat([1, 0, 1, 0], np.ravel(table))}
    )
    result = run_analysis(
        "kind: proportion, variable: ct, unit: participant, subgroups: [vessel]", data.assign(patient=range(100), ill=1)
    )
    expected = chi2_contingency(table, correction=False).pvalue
    assert result["subgroups"]["vessel"]["interaction"]["proportion"]["p"] == pytest.approx(expected)


def test_interaction_with_shared_participants_approximates_mcnemar_test():
    left = np.repeat([1, 1, 0, 0], [40, 12, 3, 45])
    right = np.repeat([1, 0, 1, 0], [40, 12, 3, 45])
    data = {"patient": [*range(100)] * 2, "vessel": np.repeat(["left", "right"], 100), "ct": [*left, *right], "ill": 1}
    p = run_analysis("kind: proportion, variable: ct, subgroups: [vessel]", data)["subgroups"]["vessel"]["interaction"][
        "proportion"
    ]["p"]
    assert p == pytest.approx(0.0201, abs=0.004)  # McNemar's test; as independent groups p would be 0.20
