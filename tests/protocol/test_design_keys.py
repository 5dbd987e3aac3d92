"""Every assumption and every key of the design changes the sample size of every kind, or is refused."""

import json
from functools import cache

import pytest
import yaml
from schema_support import ANALYSIS_SCHEMA, PROTOCOL_SCHEMA, REFUSED, find_ignored_values, load_values, set_key

from protocolkit import StudyError
from protocolkit.protocol.schema import list_kind_names

VARIABLES = """
patient: {type: id}
arm: {type: nominal, levels: [new, usual], per: participant}
adhered: {type: binary, per: participant}
disease: {type: binary}
ct: {type: binary, indeterminate: [unclear]}
mr: {type: binary, indeterminate: [unclear]}
first: {type: continuous}
second: {type: continuous}
third: {type: continuous}
fourth: {type: continuous}
"""
GROUPS = "by: arm, groups: [new, usual]"
# The estimate, the claim and the analysis. Effects are large, so that the studies are quick to simulate.
STUDIES = {
    "mean": ("mean", "{above: 0}", "kind: mean, variable: first, assume: {mean: 1, sd: 2}"),
    "proportion": ("proportion", "{above: 0.5}", "kind: proportion, variable: ct, assume: {proportion: 0.8}"),
    "means": (
        "mean_difference",
        "difference",
        f"kind: compare-groups, outcome: first, {GROUPS}, assume: {{means: [1.5, 0], sd: 2}}",
    ),
    "risks": (
        "risk_difference",
        "difference",
        f"kind: compare-groups, outcome: ct, {GROUPS}, assume: {{proportions: [0.8, 0.4]}}",
    ),
    "paired": (
        "mean_difference",
        "difference",
        "kind: compare-paired, variables: [first, second], assume: {mean_difference: 1, sd: 2}",
    ),
    "correlation": (
        "correlation",
        "difference",
        "kind: correlation, variables: [first, second], assume: {correlation: 0.5}",
    ),
    "regression": (
        "coefficient.arm.usual",
        "difference",
        "kind: regression, outcome: first, predictors: [arm], assume: {coefficient: 1.5, sd: 2}",
    ),
    "survival": (
        "hazard_ratio",
        "difference",
        f"kind: survival, time: first, event: disease, {GROUPS}, assume: {{hazard_ratio: 0.4, event_probability: 0.8}}",
    ),
    "reference": (
        "percentile.97.5",
        "{half_width: 1}",
        "kind: reference-interval, variable: first, method: normal, assume: {mean: 10, sd: 2}",
    ),
    "accuracy": (
        "sensitivity",
        "{above: 0.5}",
        "kind: accuracy, test: ct, assume: {sensitivity: 0.9, specificity: 0.8, prevalence: 0.5}",
    ),
    "two-tests": (
        "sensitivity_difference",
        "difference",
        "kind: compare-accuracy, tests: [mr, ct], "
        "assume: {sensitivity: [0.9, 0.5], specificity: [0.8, 0.8], prevalence: 0.5}",
    ),
    "roc": ("auc", "difference", "kind: roc, test: first, assume: {auc: 0.75, prevalence: 0.5}"),
    "readers": (
        "auc_difference",
        "difference",
        "kind: reader-study, ratings: {aided: {A: first, B: second}, unaided: {A: third, B: fourth}}, "
        "readers: fixed, assume: {auc: [0.9, 0.75], prevalence: 0.5}",
    ),
    "kappa": ("kappa", "{above: 0.3}", "kind: kappa, raters: [ct, mr], assume: {kappa: 0.7, proportions: [0.5, 0.5]}"),
    "icc": ("icc", "{above: 0.5}", "kind: icc, raters: [first, second], form: consistency, assume: {icc: 0.8}"),
    "limits": ("bias", "{within: [-1, 1]}", "kind: bland-altman, variables: [first, second], assume: {bias: 0, sd: 2}"),
    "repeatability": (
        "within_subject_sd",
        "{below: 3}",
        "kind: repeatability, variables: [first, second], assume: {within_subject_sd: 2}",
    ),
}
DESIGN_KEYS = {
    ("alpha",): [0.01],
    ("beta",): [0.05],
    ("participants", "expected_loss"): [0.3],
    ("design", "allocation", "ratio"): ["3:1"],
    ("design", "interim"): [{"looks": [0.3, 0.6, 1], "boundary": "pocock"}],
    ("hypotheses", "H1", "alpha"): [0.005],
    ("hypotheses", "H1", "beta"): [0.05],
    ("analyses", "main", "population"): ["adherent"],
}


def build_study(name):
    estimate, claim, analysis = STUDIES[name]
    return {
        "protocolkit": 1,
        "title": "An invented study",
        "design": {"type": "randomized-trial", "allocation": {"variable": "arm", "method": "block"}},
        "reference_standard": {"variable": "disease"},
        "populations": {"adherent": {"where": "adhered", "expected": 0.7}},
        "variables": yaml.safe_load(VARIABLES),
        "hypotheses": {"H1": {"statement": "It holds", "estimate": f"main.{estimate}", "claim": yaml.safe_load(claim)}},
        "analyses": {"main": yaml.safe_load(f"{{{analysis}}}")},
    }


@cache
def compute_size(text):
    try:
        size = load_values(json.loads(text)).size().to_dict()
    except StudyError:
        return REFUSED
    entry = size["hypotheses"]["H1"]
    return size["participants"], entry.get("power"), entry["formula"]["n"]


def evaluate(values):
    return compute_size(json.dumps(values))


def get_schema(values, key_path):
    schema = PROTOCOL_SCHEMA
    for key in key_path:
        schema = schema.get_properties().get(key) or schema.get_child("additionalProperties")
        schema = schema.with_kind(values["analyses"][key]["kind"]) if "kind" in schema.required else schema
    return schema


def test_every_kind_with_assumptions_has_a_study():
    expected = {kind for kind in list_kind_names() if "assume" in ANALYSIS_SCHEMA.with_kind(kind).get_properties()}
    assert {build_study(name)["analyses"]["main"]["kind"] for name in STUDIES} == expected


@pytest.mark.parametrize("name", STUDIES)
def test_assumption_changes_size_or_is_refused(name):
    values = build_study(name)
    key_path = ("analyses", "main", "assume")
    assert evaluate(values) != REFUSED
    given = values["analyses"]["main"]["assume"]
    ignored = {
        key: groups
        for key, schema in get_schema(values, key_path).get_properties().items()
        if key != "source" and (key not in given or schema.get("enum"))
        if (groups := find_ignored_values(values, (*key_path, key), schema, evaluate))
    }
    assert not ignored, json.dumps(ignored)


@pytest.mark.parametrize("name", STUDIES)
def test_design_key_changes_size_or_is_refused(name):
    values = build_study(name)
    skipped = set() if "arm" in STUDIES[name][2] else {("design", "allocation", "ratio")}  # the arms are pooled
    if "half_width" in STUDIES[name][1]:
        skipped |= {("alpha",), ("beta",)}  # they serve the study's tests
    ignored = [
        key_path
        for key_path, candidates in DESIGN_KEYS.items()
        if key_path not in skipped
        and find_ignored_values(values, key_path, get_schema(values, key_path), evaluate, candidates)
    ]
    assert not ignored, json.dumps(ignored)


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.parametrize("is_randomized", [False, True], ids=["rows-within-participants", "randomized-clusters"])
def test_clustering_raises_size_or_is_refused(name, is_randomized):
    values = build_study(name)
    if is_randomized:
        values["variables"]["clinic"] = {"type": "id"}
        values["design"]["allocation"] |= {"method": "cluster", "cluster": "clinic"}
    else:
        values["design"]["unit"] = "lesion"
    values["analyses"]["main"]["assume"]["cluster_size" if is_randomized else "units_per_participant"] = 4
    low, high = (evaluate(set_key(values, ("analyses", "main", "assume", "clustering"), rho)) for rho in (0.01, 0.6))
    assert (low, high) == (REFUSED, REFUSED) or high[0] > 1.2 * low[0]
