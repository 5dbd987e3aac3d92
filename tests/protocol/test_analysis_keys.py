"""Every key that the schema allows on an analysis changes its results, or `check` refuses it."""

import json
from functools import cache

import pytest
import yaml
from schema_support import (
    ANALYSIS_SCHEMA,
    REFUSED,
    extract_numbers,
    find_ignored_values,
    invent_incomplete_data,
    load_values,
)
from support import ROOT

from protocolkit import StudyError
from protocolkit.data.intake import read_table
from protocolkit.engine.analyse import analyse

CONTRACTS = {path.stem: yaml.safe_load(path.read_bytes()) for path in ROOT.glob("tests/analyses/contract/*.yaml")}
ANALYSES = sorted((stem, name) for stem, values in CONTRACTS.items() for name in values["analyses"])
# `label` and `role` place the analysis in documents; test_design_keys.py covers `assume`.
NOT_IN_RESULTS = {"kind", "label", "role", "assume"}
# Keys that are honoured, but cannot change the numbers of this analysis on these data.
VACUOUS = {
    ("meta-analysis", "given"): {"measure"},  # a given effect is pooled alike, and `measure` names it
    ("meta-analysis", "limits"): {"measure"},
    ("meta-analysis", "risks"): {"zero_cells"},  # no cell is zero
    ("meta-analysis", "stopped"): {"measure"},  # a zero cell makes it not estimable
    ("regression", "separated"): {"if_missing", "unit"},  # its outcome is derived from its one predictor
}


@cache
def load_contract(stem):
    """Return the protocol, with a filter to refer to and a code for indeterminate results, and its data."""
    values = json.loads(json.dumps(CONTRACTS[stem]))
    for entry in values["variables"].values():
        if entry["type"] in ("binary", "ordinal") and "from" not in entry:
            entry.setdefault("indeterminate", ["unclear"])
    values["variables"]["selection"] = {"type": "continuous", "range": [0, 1], "per": "participant"}
    values["variables"]["other_reference"] = {"type": "binary", "per": "participant"}
    values.setdefault("populations", {})["selected"] = {"where": "selection > 0.3"}
    values.pop("hypotheses", None)
    plan = load_values(values).plan
    return values, read_table(plan, invent_incomplete_data(plan, 60))


@pytest.mark.parametrize(("stem", "name"), ANALYSES)
def test_analysis_key_changes_results_or_is_refused(stem, name):
    values, table = load_contract(stem)
    values = {**values, "analyses": {name: values["analyses"][name]}}

    @cache
    def compute_results(text):
        try:
            return extract_numbers(analyse(load_values(json.loads(text)).plan, table).values["analyses"])
        except StudyError:
            return REFUSED

    def evaluate(variant):
        return compute_results(json.dumps(variant))

    assert evaluate(values) != REFUSED
    candidates = {"where": ["selection > 0.5"], "unit": [["other_reference"]], "reference": ["other_reference"]}
    skipped = NOT_IN_RESULTS | VACUOUS.get((stem, name), set())
    plan = load_values(values).plan
    if all(plan.variables[variable].per_participant for variable in plan.analyses[name].variables):
        skipped.add("unit")  # it has one row for each participant in any case
    ignored = {
        key: groups
        for key, schema in ANALYSIS_SCHEMA.with_kind(values["analyses"][name]["kind"]).properties().items()
        if key not in skipped
        and (groups := find_ignored_values(values, ("analyses", name, key), schema, evaluate, candidates.get(key)))
    }
    if ignored.get("method") == [["brunner-munzel", "brunner-munzel-wald"]]:
        del ignored["method"]  # they differ in how a hypothesis with a margin is decided, and there is none here
    assert not ignored, json.dumps(ignored)
