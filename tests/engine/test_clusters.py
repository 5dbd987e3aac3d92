"""Cluster randomization in the engine, on invented data."""

import numpy as np
import pandas as pd
import pytest
from support import find_errors, load_protocol, run_analyses

from protocolkit import StudyError
from protocolkit.data.loader import read_table
from protocolkit.engine.analysis_units import find_row_errors

VARIABLES = """\
  arm:   {type: nominal, levels: [new, usual]}
  sex:   {type: nominal, levels: [female, male], per: participant}
  age:   {type: continuous, per: participant}
  size:  {type: continuous}
  other: {type: continuous}
  seen:  {type: binary}
  ill:   {type: binary}
"""
TRIAL = (
    """\
design:
  type: randomized-trial
  unit: lesion
  allocation: {variable: arm, method: cluster, cluster: clinic}
variables:
  patient: {type: id, per: participant}
  clinic:  {type: id}
"""
    + VARIABLES
    + "analyses:\n  main: {%s}\n"
)
# The same rows with the clinic as their only id: what every estimator already treats as a cluster.
CLINIC_AS_ID = (
    "design: {type: cohort, unit: lesion}\nvariables:\n  clinic: {type: id}\n"
    + VARIABLES.replace(", per: participant", "")
    + "analyses:\n  main: {%s}\n"
)


def make_lesions():
    """Return 2 lesions for each of 96 patients, whose ids alternate between 12 clinics."""
    random = np.random.default_rng(1)
    patient = np.arange(96).repeat(2)
    clinic = patient % 12
    return pd.DataFrame(
        {
            "patient": patient,
            "clinic": clinic,
            "arm": np.where(clinic % 2, "new", "usual"),
            "sex": random.choice(["female", "male"], 96)[patient],
            "age": random.integers(40, 80, 96)[patient],
            **{name: (random.normal(20, 3, 12)[clinic] + random.normal(size=192)) for name in ("size", "other")},
            **{name: random.integers(0, 2, 192) for name in ("seen", "ill")},
        }
    )


def run_analysis(keys, data=None, text=TRIAL):
    return run_analyses(text % keys, make_lesions() if data is None else data)["analyses"]["main"]


def get_limits(result):
    return [estimate.get(key) for estimate in result["estimates"].values() for key in ("value", "lower", "upper", "p")]


@pytest.mark.parametrize(
    "keys",
    [
        "kind: proportion, variable: seen",
        "kind: compare-paired, variables: [seen, ill]",
        "kind: correlation, variables: [size, other]",
        "kind: survival, time: size, event: seen, at: [20]",
        "kind: accuracy, test: seen, reference: ill",
        "kind: roc, test: size, reference: ill",
        "kind: kappa, raters: [seen, ill]",
        "kind: bland-altman, variables: [size, other]",
        "kind: reference-interval, variable: size, method: normal",
    ],
)
def test_each_kind_uses_randomized_cluster_as_independent_unit(keys):
    result = run_analysis(keys)
    expected = run_analysis(keys, text=CLINIC_AS_ID)
    assert get_limits(result) == pytest.approx(get_limits(expected))
    assert (result["n"], result["participants"], result["clusters"]) == (192, 96, 12)


@pytest.mark.parametrize("keys", ["variable: age", "variable: size, unit: participant, rollup: mean"])
def test_rows_rolled_up_to_participants_stay_clustered(keys):
    result = run_analysis(f"kind: mean, {keys}")
    assert (result["n"], result["estimates"]["mean"]["method"]) == (96, "t-cr2")
    clinic_means = make_lesions().groupby("clinic")["age" if "age" in keys else "size"].mean()
    assert result["estimates"]["mean"]["se"] == pytest.approx(clinic_means.sem())


def test_counts_distinguish_rows_participants_and_clusters():
    result = run_analysis("kind: compare-groups, outcome: size, by: arm, groups: [new, usual], subgroups: [sex]")
    counts = [result[key]["new"] for key in ("groups", "group_participants", "group_clusters")]
    assert counts == [96, 48, 6]
    assert result["subgroups"]["sex"]["levels"]["male"]["clusters"] == 12
    model = run_analysis("kind: regression, outcome: size, predictors: [arm]")
    assert [model[key]["usual"] for key in ("arms", "arm_participants", "arm_clusters")] == counts


def test_describe_counts_participants():
    result = run_analysis("kind: describe, variables: [age, size]")
    assert [result["estimates"][name]["total"] for name in ("mean.age", "mean.size")] == [96, 192]


@pytest.mark.parametrize(
    ("column", "rows", "value", "expected"),
    [
        ("arm", [4, 5], "new", "varies within one cluster of `clinic`: compare rows 5 and 6 with rows 29, 30"),
        ("clinic", [4, 5], "", "`clinic` is missing in rows 5 and 6"),
        ("clinic", [5], "4", "two values of the randomized cluster `clinic`: compare row 6 with row 5"),
    ],
)
def test_inconsistent_cluster_raises_study_error(column, rows, value, expected):
    data = make_lesions().astype(str)
    data.loc[rows, column] = value
    plan = load_protocol(TRIAL % "kind: describe, variables: [size]").plan
    (finding,) = find_row_errors(plan, read_table(plan, data))
    assert expected in finding.message
    with pytest.raises(StudyError):
        run_analysis("kind: mean, variable: size", data)


@pytest.mark.parametrize(
    "keys",
    [
        "kind: compare-groups, outcome: size, by: arm, groups: [new, usual], method: student",
        "kind: proportion, variable: seen, unit: participant, method: exact",
        "kind: mean, variable: size, unit: [patient, clinic]",
        "kind: meta-accuracy, study: patient, tp: age, fp: size, fn: other, tn: patient",
    ],
)
def test_check_rejects_method_without_clustered_form(keys):
    assert find_errors(TRIAL % keys)


def test_check_rejects_cluster_as_covariate():
    text = TRIAL.replace("clinic:  {type: id}", "clinic: {type: nominal, levels: [a, b, c, d]}")
    (finding,) = find_errors(
        text % "kind: compare-groups, outcome: size, by: arm, groups: [new, usual], strata: [clinic]"
    )
    assert "design.allocation.cluster" in finding.message
