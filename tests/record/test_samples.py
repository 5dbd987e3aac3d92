"""What a release has stored must open whole in every later one. The samples are never regenerated."""

import json
import shutil

import pytest
from support import ROOT

import protocolkit

SAMPLES = sorted(path.parent for path in ROOT.glob("tests/record/samples/*/study.lock"))


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def directory(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "sample")


def test_samples_exist():
    assert SAMPLES


def test_run_of_stored_lock_and_ledger_replaces_stored_output(directory):
    stored = json.loads((directory / "run/results.json").read_text(encoding="utf-8"))
    protocol = protocolkit.load(directory / "study.yaml")
    assert not protocol.lock().is_new
    results = protocol.run(directory / "data.csv")
    results.render(directory / "run", ["json"])
    assert results.to_dict()["protocol"] == stored["protocol"]
    assert list(results.to_dict()["hypotheses"]) == ["H1", "H2", "H1_post_hoc"]
    assert len(json.loads((directory / "study.ledger").read_text())["entries"]) == 3


def test_verify_of_stored_run_has_no_findings(directory):
    assert protocolkit.verify(directory / "run", directory / "data.csv").findings == []


@pytest.mark.parametrize("method", ["block", "minimization"])
def test_randomize_with_stored_secret_reproduces_stored_list(directory, method):
    (path,) = directory.glob(f"{method}-allocation/concealed/*.csv")
    stored = path.read_bytes()
    path.unlink()
    protocolkit.load(directory / f"{method}.yaml").randomize(secret=directory / "secret.txt", participants=12)
    assert path.read_bytes() == stored


@pytest.fixture
def earlier_protocol(tmp_path):
    """The protocol of a study that was locked, and run, before there were safeguards."""
    return shutil.copytree(ROOT / "tests/record/samples/before-safeguards", tmp_path / "sample") / "readers.yaml"


def remove_run_records(path):
    path.with_suffix(".ledger").unlink()
    shutil.rmtree(path.with_name("run"))


def amend_and_run(path, *edit):
    path.write_text(path.read_text().replace(*edit or ("", "")))
    locked = protocolkit.load(path).lock("A reason")
    return locked, protocolkit.load(path).run(path.with_name("data.csv")).to_dict()


def test_earlier_lock_verifies_and_check_uses_locked_methods(earlier_protocol):
    assert protocolkit.verify(earlier_protocol.with_name("run"), earlier_protocol.with_name("data.csv")).findings == []
    messages = {finding.rule: finding.message for finding in protocolkit.load(earlier_protocol).check().findings}
    assert "optimistic-reader-goal" in messages and "`main`, `sites` and `H1`" in messages["lock"]


@pytest.mark.parametrize("is_before_data", [True, False])
@pytest.mark.parametrize(
    "edit",
    [("main: {", "main: {label: Readers, "), ("are accurate", "do well"), ("first: {", "first: {label: Size, ")],
)
def test_amend_wording_of_earlier_lock_keeps_methods(earlier_protocol, edit, is_before_data):
    stored = json.loads((earlier_protocol.parent / "run/results.json").read_text(encoding="utf-8"))
    if is_before_data:
        remove_run_records(earlier_protocol)
    locked, values = amend_and_run(earlier_protocol, *edit)
    expected = {**stored["hypotheses"]["H1"], "direction": "higher"}
    assert not locked.post_hoc and values["hypotheses"] == {"H1": pytest.approx(expected)}
    assert values["analyses"]["sites"]["estimates"]["mean_difference.north.south"]["method"] == "welch-clustered"


def test_amend_analysis_of_earlier_lock_adds_safeguards(earlier_protocol):
    remove_run_records(earlier_protocol)
    _, values = amend_and_run(earlier_protocol, "main: {", "main: {readers: fixed, ")
    assert values["hypotheses"]["H1"]["method"] == "mean-auc-logit"


def test_amend_unchanged_protocol_adopts_new_methods(earlier_protocol):
    remove_run_records(earlier_protocol)
    locked, values = amend_and_run(earlier_protocol)
    assert "Choice of methods" in locked.latest.changes[0] and not locked.post_hoc
    assert values["analyses"]["main"]["estimates"]["auc.ct"]["method"] == "obuchowski-rockette-two"


def test_amend_to_new_methods_after_data_is_post_hoc(earlier_protocol):
    locked, values = amend_and_run(earlier_protocol)
    assert "H1_post_hoc" in locked.post_hoc and values["analyses"]["main_post_hoc"]["amends"] == "main"
    assert "lock" not in {finding.rule for finding in protocolkit.load(earlier_protocol).check().findings}


@pytest.mark.parametrize(
    "archive", sorted(ROOT.glob("tests/record/samples/release-*/*.zip")), ids=lambda path: path.stem
)
def test_stored_study_of_every_kind_verifies_and_runs_after_any_correction(tmp_path, archive):
    shutil.unpack_archive(archive, tmp_path)
    path = tmp_path / "protocol.yaml"
    data = tmp_path / "data.csv"
    verification = protocolkit.verify(tmp_path / "run", data)
    assert {finding.rule for finding in verification.findings if finding.severity == "error"} <= {"corrected-fault"}
    assert verification.number_count > 100
    if any(finding.rule == "corrected-fault" for finding in protocolkit.load(path).check().findings):
        assert not verification.ok
        assert not protocolkit.load(path).lock("A fault was corrected").post_hoc
    stored = json.loads((tmp_path / "run/results.json").read_text(encoding="utf-8"))
    values = protocolkit.load(path).run(data).to_dict()
    assert list(values["analyses"]) == list(stored["analyses"])
    assert not any(row["code"] == "earlier-analysis" for row in values["departures"])
