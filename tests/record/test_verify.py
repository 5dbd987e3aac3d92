import json
import re
import shutil

import pytest
from record_support import DATA_CSV, Study

import protocolkit
from protocolkit import StudyError
from protocolkit.record.output import write_output_directory
from protocolkit.record.run import execute_run
from protocolkit.record.storage import compute_sha256


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path)
    study.lock_and_run()
    return study


def verify_after_edit(study, edit=lambda values: None):
    path = study.out / "results.json"
    values = json.loads(path.read_text())
    edit(values)
    path.write_text(json.dumps(values))
    return protocolkit.verify(study.out, study.data)


def list_rules(verification):
    return [finding.rule for finding in verification.findings]


def get_sensitivity(values):
    return values["analyses"]["main"]["estimates"]["sensitivity"]


def test_verify_needs_only_output_and_data_and_writes_nothing(study):
    for path in (study.path, study.lock_path, study.ledger):
        path.unlink()
    before = sorted(study.directory.rglob("*"))
    verification = protocolkit.verify(study.out, study.data)
    assert verification.ok and verification.number_count > 100
    assert sorted(study.directory.rglob("*")) == before


def patch_recomputed_values(monkeypatch, edit):
    """Make this release give other values than the stored ones."""

    def execute_edited(*arguments):
        run = execute_run(*arguments)
        edit(run.values)
        return run

    monkeypatch.setattr("protocolkit.record.verify.execute_run", execute_edited)


def test_verify_with_rounding_noise_passes(study, monkeypatch):
    patch_recomputed_values(monkeypatch, lambda values: get_sensitivity(values).update(value=0.75 + 1e-10))
    assert verify_after_edit(study).ok


def test_verify_with_edited_text_in_results_names_file(study):
    assert list_rules(verify_after_edit(study, lambda values: values["departures"][0].update(actual="60"))) == [
        "file-differs"
    ]


@pytest.mark.parametrize("name", ["report.html", "tables/table-1.csv", "report.docx"])
def test_verify_with_edited_document_names_file(study, name):
    documents = {"report.html": b"p = 0.19", "tables/table-1.csv": b"0.19"}
    write_output_directory(study.out, study.load().run(study.data)._run.build_files(documents))
    assert protocolkit.verify(study.out, study.data).findings == []
    (study.out / name).write_bytes(b"0.0003")
    shutil.rmtree(study.out / ".protocolkit")
    verification = protocolkit.verify(study.out, study.data)
    assert not verification.ok
    assert [(finding.rule, finding.file) for finding in verification.findings] == [
        ("file-differs", str(study.out / name))
    ]
    (study.out / name).unlink()
    assert protocolkit.verify(study.out, study.data).ok


@pytest.mark.parametrize("edits_hash", [False, True])
def test_verify_with_other_data_shows_no_result(study, edits_hash):
    study.edit("P0,30,1,5", "P0,30,1,1", study.data)
    other_hash = {"sha256": compute_sha256(study.data.read_bytes())} if edits_hash else {}
    verification = verify_after_edit(study, lambda values: values["data"].update(other_hash))
    assert not verification.ok and list_rules(verification)[0] == "data-differ"
    assert not re.search(r"0\.7|sensitivity|verdict|recomputed", str(verification))


@pytest.mark.parametrize(
    ("edit", "expected_message"),
    [
        (
            lambda values: get_sensitivity(values).update(value=0.7501),
            "sensitivity/value: stored 0.7501, recomputed 0.75",
        ),
        (lambda values: get_sensitivity(values).update(value=float("nan")), "stored nan"),
        (lambda values: get_sensitivity(values).pop("lower"), "sensitivity/lower: stored absent"),
        (lambda values: values["hypotheses"]["H2"].update(verdict="not-supported"), "H2/verdict"),
        (lambda values: values["hypotheses"]["H1"].update(prespecified=1), "H1/prespecified"),
        (lambda values: values["departures"].clear(), "departures/1"),
    ],
)
def test_verify_with_edited_result_names_key_path(study, edit, expected_message):
    verification = verify_after_edit(study, edit)
    assert list_rules(verification) == ["results-differ"] and expected_message in str(verification)


def test_verify_in_later_release_allows_new_keys_but_no_missing_hypothesis(study, monkeypatch):
    patch_recomputed_values(monkeypatch, lambda values: values.update(added=1))
    assert not verify_after_edit(study).ok
    monkeypatch.setattr("protocolkit.record.verify.get_installed_version", lambda name: "99.0")
    assert verify_after_edit(study).ok
    assert list_rules(verify_after_edit(study, lambda values: values["hypotheses"].pop("H1"))) == ["results-differ"]


def test_verify_with_other_data_reports_data_differ(study):
    study.data.write_text(DATA_CSV + "\n")
    assert list_rules(verify_after_edit(study)) == ["data-differ"] and verify_after_edit(study).ok
    study.edit("P0,", "Q0,", study.data)
    assert not verify_after_edit(study).ok and "same numbers" in str(verify_after_edit(study))
    study.edit("Q0,", "P0,", study.data)
    study.edit("P0,30,1,5", "P0,30,1,1", study.data)
    assert list_rules(verify_after_edit(study)) == ["data-differ"] and not verify_after_edit(study).ok
    with pytest.raises(StudyError, match="data-differ"):
        verify_after_edit(study.edit("score", "other", study.data))


def test_verify_with_other_plan_reports_plan_differs(study, tmp_path):
    (other := Study(tmp_path / "other").edit("invented", "imagined")).lock_and_run()
    (study.out / "plan.json").write_bytes((other.out / "plan.json").read_bytes())
    assert list_rules(verify_after_edit(study)) == ["plan-differs"]
    with pytest.raises(StudyError, match="plan of a run has been edited"):
        verify_after_edit(study.edit("score >= 4", "score >= 3", study.out / "plan.json"))


@pytest.mark.parametrize("content", [b"", b"[]", b'{"data": 1}', b"\xff"])
def test_verify_with_unreadable_results_raises_study_error(study, content):
    (study.out / "results.json").write_bytes(content)
    with pytest.raises(StudyError, match="edited or cut short"):
        protocolkit.verify(study.out, study.data)


def test_verify_skips_summary_that_only_this_release_withholds(study, monkeypatch):
    withheld = {"value": None, "withheld": True}
    patch_recomputed_values(
        monkeypatch, lambda values: values["analyses"]["main"]["estimates"].update(sensitivity=withheld)
    )
    monkeypatch.setattr("protocolkit.record.verify.get_installed_version", lambda name: "99.0")
    verification = verify_after_edit(study)
    assert verification.ok and list_rules(verification) == ["small-groups"] and "0.75" not in str(verification)
