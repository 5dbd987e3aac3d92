"""A protocol from text: the results of `load`, no file access, and a mark on every result."""

import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import DIAGNOSTIC, TRIAL

import protocolkit
from protocolkit import Layout, StudyError
from protocolkit.rendering.layout import DOCUMENTS

NO_FIGURES = Layout(figures=())


@contextmanager
def record_file_access(directory):
    """Yield a list of the paths that are opened or listed in `directory`, or opened for writing anywhere."""
    paths = []
    is_recording = True

    def record_event(event, arguments):
        if is_recording and event in ("open", "os.scandir", "os.listdir") and isinstance(arguments[0], str | Path):
            path = Path(arguments[0]).absolute()
            is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if path.is_relative_to(directory) or (is_write and not {"__pycache__", "matplotlib"} & set(path.parts)):
                paths.append(path)

    sys.addaudithook(record_event)  # a hook cannot be removed
    try:
        yield paths
    finally:
        is_recording = False


def test_loads_beside_locked_study_accesses_no_file(studies, monkeypatch):
    locked = studies.trial(conduct_yaml="stopped: The grant ended")
    locked.lock()
    data = studies.needles(104, 75, 70)
    monkeypatch.chdir(locked.path.parent)
    with record_file_access(locked.path.parent) as paths:
        protocol = protocolkit.loads(TRIAL)
        assert protocol.check(data).ok
        protocol.size().render_bytes()
        protocol.rehearse(replicates=20).render_bytes("html", NO_FIGURES)
        protocol.render_bytes("protocol", "html,docx,json", NO_FIGURES)
        files = protocol.run(data).render_bytes("html", NO_FIGURES)
        assert paths == []
        locked.run(data)
        assert locked.path.with_suffix(".lock") in paths
    assert b"The grant ended" not in files["report.html"]


@pytest.mark.parametrize("text", [TRIAL, TRIAL.replace("participants: {planned: 200}\n", "")], ids=["planned", "sized"])
def test_preview_equals_unlocked_run_except_for_its_mark(studies, text):
    data = studies.needles(52, 40, 35)
    actual = protocolkit.loads(text).run(data, look=1).to_dict()
    assert actual["protocol"].pop("preview") is True
    assert actual == studies.load(text).run(data, look=1).to_dict()


def test_preview_of_locked_study_is_marked_in_every_output(studies):
    locked = studies.diagnostic()
    locked.lock()
    results = protocolkit.loads(locked.path.read_text("utf-8")).run(studies.scans())
    files = results.render_bytes("html", Layout(figures=("svg",)))
    values = json.loads(files["results.json"])
    assert values["protocol"]["preview"] and not values["protocol"]["locked"]
    assert not any(entry["prespecified"] for key in ("analyses", "hypotheses") for entry in values[key].values())
    assert [name for name, content in files.items() if b"PREVIEW" not in content] == ["results.json"]
    assert b"The plan was not preregistered" in files["report.html"]
    assert repr(results).startswith("PREVIEW: not preregistered") and "PREVIEW" in results._repr_html_()


def test_check_of_loads_adds_only_preview_note(studies):
    findings = [(finding.rule, finding.line) for finding in protocolkit.loads(DIAGNOSTIC).check().findings]
    findings.remove(("preview", None))
    assert findings == [(finding.rule, finding.line) for finding in studies.diagnostic().check().findings]


@pytest.mark.parametrize("step", ["lock", "randomize", "sheet"])
def test_step_that_needs_path_raises_study_error(step, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(StudyError, match=f"`{step}` needs the protocol's path"):
        getattr(protocolkit.loads(TRIAL), step)()
    assert not list(tmp_path.iterdir())


def test_preview_results_write_no_run_directory(studies, tmp_path):
    with pytest.raises(StudyError, match="render_bytes"):
        protocolkit.loads(DIAGNOSTIC).run(studies.scans()).render(tmp_path, "json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("study.yaml", "needs keys"),
        ("a: \0", "control character"),
        ("a: \ud800", "not valid Unicode"),
        ("é" * 600_000, "larger than the limit"),
    ],
    ids=["empty", "path", "null", "surrogate", "oversized"],
)
def test_loads_with_invalid_text_reports_one_error(text, message):
    protocol = protocolkit.loads(text)
    (finding,) = protocol.check().findings
    assert message in finding.message and finding.file == "<text>"
    with pytest.raises(StudyError, match=message):
        protocol.size()


def test_loads_with_byte_order_mark_and_crlf_gives_same_plan():
    assert protocolkit.loads("\ufeff" + TRIAL.replace("\n", "\r\n")).plan == protocolkit.loads(TRIAL).plan


def test_loads_with_path_raises_type_error():
    with pytest.raises(TypeError, match="`load` reads a file"):
        protocolkit.loads(Path("study.yaml"))


@pytest.mark.parametrize("document", DOCUMENTS)
def test_document_of_loads_equals_document_of_unlocked_file(studies, document):
    expected = studies.diagnostic().render_bytes(document, "html,json", NO_FIGURES)
    assert protocolkit.loads(DIAGNOSTIC).render_bytes(document, "html,json", NO_FIGURES) == expected


def test_render_bytes_equals_files_that_render_writes(studies, tmp_path):
    protocol = studies.trial()
    results = protocol.run(studies.needles(104, 75, 70))
    options = {"formats": "json"}
    steps = [(protocol, options), (protocol.size(), {}), (protocol.rehearse(20), options), (results, options)]
    for step, keywords in steps:
        written = {path.name: path.read_bytes() for path in step.render(out=tmp_path, **keywords)}
        assert written and step.render_bytes(**keywords) == written
