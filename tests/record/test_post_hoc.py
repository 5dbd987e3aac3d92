import pytest
import yaml
from record_support import Study, build_trial_protocol
from support import ROOT

from protocolkit.record.post_hoc import partition_plan


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/kinds/contract/*.yaml")), ids=lambda path: path.stem)
def test_partition_plan_with_new_labels_has_no_post_hoc(tmp_path, path):
    text = path.read_text(encoding="utf-8")
    values = yaml.load(text, yaml.BaseLoader)
    values["variables"] = {name: {**entry, "label": f"New {name}"} for name, entry in values["variables"].items()}
    old, new = (Study(tmp_path, source_text).load().plan for source_text in (text, yaml.dump(values, sort_keys=False)))
    partition = partition_plan(old, new)
    assert (partition.amended, partition.prespecified.variables) == (None, new.variables)


STUDY = """
protocolkit: 1
title: Amended assumptions
design: {type: cohort}
variables: {d: {type: binary}, a: {type: binary}, b: {type: binary}}
analyses: {main: {%s}}
"""
PAIRED = "kind: compare-accuracy, tests: [a, b], reference: d"
MODEL = "kind: regression, outcome: d, predictors: [a, b]"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            PAIRED + ", assume: {sensitivity: [0.9, 0.8], prevalence: 0.4}",
            PAIRED + ", assume: {sensitivity: [0.9, 0.7], prevalence: 0.4}",
        ),
        (MODEL, MODEL + ", assume: {odds_ratio: 2, event_probability: 0.3}"),
    ],
)
def test_partition_plan_with_new_assumptions_has_no_post_hoc(tmp_path, before, after):
    old, new = (Study(tmp_path, STUDY % analysis).load().plan for analysis in (before, after))
    assert partition_plan(old, new).amended is None


@pytest.mark.parametrize(("old", "new"), [("cluster: clinic", "cluster: ward"), ("clinic: {", "clinic: {column: c, ")])
def test_partition_plan_with_changed_cluster_variable_makes_analysis_post_hoc(tmp_path, old, new):
    variables = "".join(f"  {name}: {{type: nominal, levels: [a, b, c, d]}}\n" for name in ("clinic", "ward"))
    study = Study(tmp_path, build_trial_protocol("{variable: arm, method: cluster, cluster: clinic}", variables))
    assert partition_plan(study.load().plan, study.edit(old, new).load().plan).analyses == {"main_post_hoc": "main"}
