"""What `unit`, `rollup` and `located` apply to, on invented data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import find_errors, load_protocol, run_analyses

from protocolkit import StudyError
from protocolkit.data.loader import read_table
from protocolkit.engine.pipeline import analyse_study

STUDY = """\
design: {type: cohort, unit: lesion}
variables:
  patient: {type: id}
  side:    {type: nominal, levels: [left, right]}
  age:     {type: continuous}
  stage:   {type: ordinal, levels: [early, late]}
  smoker:  {type: binary}
  volume:  {type: continuous}
  seen:    {type: binary}
  ill:     {type: binary}
  months:  {type: continuous, per: participant}
  died:    {type: binary, per: participant}
analyses:
  main: {%s}
"""
TOTAL = "unit: participant, rollup: sum"
GROUPS = "by: side, groups: [left, right]"


def make_lesions():
    random = np.random.default_rng(1)
    patient = np.arange(20).repeat(np.arange(20) % 3 + 2)
    people = {
        "side": random.choice(["left", "right"], 20),
        "stage": random.choice(["early", "late"], 20),
        **{name: random.integers(40, 80, 20) for name in ("age", "months")},
        **{name: random.integers(0, 2, 20) for name in ("smoker", "died")},
    }
    lesions = {name: random.integers(0, 2, len(patient)) for name in ("seen", "ill")}
    columns = {name: values[patient] for name, values in people.items()}
    return pd.DataFrame({"patient": patient, "volume": random.uniform(1, 9, len(patient)), **columns, **lesions})


def test_rollup_sums_the_outcome_and_not_the_predictor():
    data = make_lesions()
    result = run_analyses(STUDY % f"kind: regression, outcome: volume, predictors: [age], {TOTAL}", data)
    people = data.groupby("patient").agg({"age": "first", "volume": "sum"})
    slope = result["analyses"]["main"]["estimates"]["coefficient.age"]["value"]
    assert slope == pytest.approx(np.polyfit(people.age, people.volume, 1)[0])


@pytest.mark.parametrize(
    ("keys", "column", "values"),
    [
        ("kind: regression, outcome: volume, predictors: [age, stage]", "age", [50, 51]),
        ("kind: regression, outcome: volume, predictors: [smoker]", "smoker", [0, 1]),
        (f"kind: compare-groups, outcome: volume, {GROUPS}, strata: [stage]", "stage", ["early", "late"]),
        (f"kind: survival, time: months, event: died, {GROUPS}, adjust: [age]", "age", [50, 51]),
        ("kind: accuracy, test: seen, reference: ill, subgroups: [smoker]", "smoker", [0, 1]),
        ("kind: describe, variables: [volume], by: smoker", "smoker", [0, 1]),
    ],
)
def test_covariate_that_varies_within_the_unit_is_a_data_error(keys, column, values):
    data = make_lesions()
    text = STUDY % f"{keys}, unit: participant"
    assert run_analyses(text, data)["analyses"]["main"]["n"] == 20
    data.loc[[0, 1], column] = values
    with pytest.raises(StudyError, match=f"rows 1 and 2 are one participant but differ in `{column}`"):
        run_analyses(text, data)


def test_stored_plan_without_constant_covariates_keeps_their_maximum():
    data = make_lesions()
    data.loc[0, "age"] = 90
    plan = load_protocol(STUDY % "kind: regression, outcome: volume, predictors: [age], unit: participant").plan
    analysis = plan.analyses["main"]
    options = {key: value for key, value in analysis.options.items() if key != "constant"}
    stored = replace(plan, analyses={"main": replace(analysis, options=options)})
    assert analyse_study(stored, read_table(stored, data)).samples["main"]["age"].max() == 90


@pytest.mark.parametrize("kind", ["correlation", "describe"])
def test_sum_of_a_value_repeated_in_every_unit_is_a_data_error(kind):
    text = STUDY % f"kind: {kind}, variables: [volume, age], {TOTAL}"
    with pytest.raises(StudyError, match="repeat one value of `age`"):
        run_analyses(text, make_lesions())
    assert run_analyses(text, make_lesions().assign(age=1))["analyses"]["main"]["n"] == 20  # this sum counts lesions


@pytest.mark.parametrize(
    ("keys", "key"),
    [
        ("kind: mean, variable: volume, rollup: sum", "rollup"),
        ("kind: mean, variable: months, unit: participant, rollup: max", "rollup"),
        ("kind: mean, variable: months, unit: [patient, side]", "unit"),
        ("kind: proportion, variable: seen, unit: participant, rollup: min", "rollup"),
        (f"kind: regression, outcome: seen, predictors: [age], {TOTAL}", "rollup"),
        (f"kind: survival, time: months, event: died, {GROUPS}, adjust: [age], {TOTAL}", "rollup"),
        ("kind: accuracy, test: seen, reference: ill, located: false", "located"),
        ("kind: accuracy, test: seen, reference: died, unit: participant, located: true", "located"),
        ("kind: accuracy, test: died, reference: ill, unit: participant, located: true", "located"),
        ("kind: mean, variable: volume, unit: participant, located: false", "located"),
    ],
)
def test_check_refuses_a_key_without_effect(keys, key):
    (finding,) = find_errors(STUDY % keys)
    assert finding.message.startswith(f"`{key}` does not apply")
