import json

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from support import ROOT

import protocolkit
from protocolkit.api.starters import list_designs
from protocolkit.protocol.schema import load_schema


def test_starters_cover_every_design():
    assert set(list_designs()) == {
        *load_schema("protocol.json")["properties"]["design"]["properties"]["type"]["enum"],
        "reader-study",
    }


@pytest.mark.parametrize("design", list_designs())
def test_starter_runs_but_cannot_be_locked(tmp_path, design):
    study = protocolkit.load(protocolkit.new(tmp_path, design))
    assert {finding.rule for finding in study.check().findings if finding.severity != "note"} == {"placeholder"}
    enrolment = study.size().participants
    assert study.rehearse(replicates=200, participants=enrolment).participants == enrolment
    assert "TODO" in study.render("protocol", tmp_path / "out", "html")[0].read_text("utf-8")
    with pytest.raises(protocolkit.StudyError, match="Nothing was locked"):
        study.lock()


def test_new_with_existing_protocol_raises_study_error(tmp_path):
    (tmp_path / "protocol.yaml").write_text("mine")
    with pytest.raises(protocolkit.StudyError, match="exists already"):
        protocolkit.new(tmp_path, "cohort")
    assert (tmp_path / "protocol.yaml").read_text() == "mine"


def test_new_writes_schema_that_validates_examples(tmp_path):
    path = protocolkit.new(tmp_path, "cohort")
    schema = tmp_path / path.read_text().splitlines()[0].partition("$schema=")[2]
    files = [
        (file.as_uri(), Resource.from_contents(json.loads(file.read_bytes()))) for file in schema.parent.rglob("*.json")
    ]
    editor = Draft202012Validator({"$ref": schema.as_uri()}, registry=Registry().with_resources(files))
    for example in ROOT.glob("protocols/examples/*/protocol.yaml"):
        values = protocolkit.load(example)._document.values
        assert [error.message for error in editor.iter_errors(values)] == []
    next(iter(values["analyses"].values()))["tset"] = "ct"
    assert not editor.is_valid(values)
