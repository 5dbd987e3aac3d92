"""Every other key of the schema changes a document, a result or the review, or `check` refuses it."""

import json
from functools import cache

import pytest
import yaml
from document_support import capture_articles, format_article
from schema_support import PROTOCOL_SCHEMA, REFUSED, find_ignored_values, invent_incomplete_data, load_values
from support import PROTOCOL_HEADER

import protocolkit
from protocolkit import StudyError
from protocolkit.rendering.layout import DOCUMENTS

TRIAL = """
investigators: [{name: Principal Investigator}]
design:
  type: randomized-trial
  allocation: {variable: arm, method: block}
  interim: {looks: [0.5, 1], boundary: pocock}
participants: {planned: 40}
index_tests: {scan: {}}
reference_standard: {variable: disease}
schedule: [{visit: Baseline}]
exclusions: [{reason: Too young, when: age < 5}]
populations: {adults: {where: age > 18}}
variables:
  patient: {type: id}
  arm: {type: nominal, levels: [new, usual]}
  site: {type: nominal, levels: [north, south]}
  age: {type: continuous}
  scan: {type: binary}
  disease: {type: binary}
hypotheses:
  H1: {statement: The ages differ, estimate: main.mean_difference, claim: difference}
  H2: {statement: The scan is sensitive, estimate: scans.sensitivity, claim: {above: 0.2}}
analyses:
  main: {kind: compare-groups, outcome: age, by: arm, groups: [new, usual]}
  scans: {kind: accuracy, test: scan}
  adults: {kind: mean, variable: age, population: adults}
"""
VALUES = yaml.safe_load(PROTOCOL_HEADER + TRIAL)
# The entries of a list or of a mapping by name stand for all.
ENTRIES = {
    "investigators": 0,
    "schedule": 0,
    "exclusions": 0,
    "index_tests": "scan",
    "populations": "adults",
    "hypotheses": "H1",
}
# Keys that the tests of their own subject cover, with the reason why this protocol cannot show their effect.
COVERED_ELSEWHERE = {
    ("variables",): "they tell how the file is read",
    ("data",): "they tell how the file is read",
    ("analyses",): "test_analysis_keys.py",
    ("seed",): "it needs a resampled method",
    ("references",): "an entry is printed where it is cited",
    ("accepted",): "it needs a warning to accept",
    ("populations", "adults", "expected"): "test_design_keys.py",
    ("beta",): "test_design_keys.py",
    ("hypotheses", "H1", "beta"): "test_design_keys.py",
    ("index_tests", "scan", "variables"): "it needs partial verification, or a test that is also a variable of its own",
    ("exclusions", 0, "stage"): "it shows only in the flow diagram, which is not drawn here",
    ("exclusions", 0, "unit"): "it needs rows that share a participant",
}
CANDIDATES = {
    "start": ["2027-03-01"],
    "end": ["2027-03-01"],
    "date": ["2027-03-01"],
    "completion": ["2027-03-01"],
    "ratio": ["3:1"],
    "block_sizes": [[4, 6]],
    "negligible": [[-1, 1]],
    "priors": [{"sceptical": {"mean": 0, "sd": 1}}],
    "sections": [{"Funding of scans": "text"}],
    "interventions": [{"new": "text"}],
    "alpha": [0.01],
    "beta": [0.05],
    "confidence": [0.9],
    "expected_loss": [0.05],
}


def list_keys(schema, key_path=()):
    """Yield the path and the schema of each key that holds no further named keys."""
    if len(key_path) == 1 and key_path[0] in ENTRIES:
        schema = schema.get_child("items") or schema.get_child("additionalProperties")
        key_path = (*key_path, ENTRIES[key_path[0]])
    if key_path in COVERED_ELSEWHERE:
        return
    if not (properties := schema.get_properties()) or key_path[-1:] in (("claim",), ("interim",)):
        yield key_path, schema
        return
    for key, part in properties.items():
        yield from list_keys(part, (*key_path, key))


KEYS = dict(list_keys(PROTOCOL_SCHEMA))


@cache
def get_data():
    return invent_incomplete_data(load_values(VALUES).plan, 44)


@pytest.mark.parametrize("key_path", KEYS, ids=lambda key_path: ".".join(map(str, key_path)))
def test_key_changes_output_or_is_refused(key_path, tmp_path, monkeypatch):
    articles = capture_articles(monkeypatch)
    directories = (tmp_path / str(index) for index in range(1000))

    def evaluate(values):
        (directory := next(directories)).mkdir()
        (directory / "study.yaml").write_text(json.dumps(values), "utf-8")
        protocol = protocolkit.load(directory / "study.yaml")
        articles.clear()
        try:
            protocol.run(get_data()).render(directory / "out", ["html"])
            for document in DOCUMENTS:
                protocol.render(document, directory / document, ["html"])
        except StudyError:
            return REFUSED
        check = protocol.check()
        return (*map(format_article, articles), *(finding.message for finding in check.findings), check.efficacy)

    assert not find_ignored_values(VALUES, key_path, KEYS[key_path], evaluate, CANDIDATES.get(key_path[-1]))
