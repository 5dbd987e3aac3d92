"""Locks and runs of release 0.2.0 whose methods had a fault, or whose protocol is now an error."""

import json
import shutil

import pytest
from record_support import Study
from support import ROOT

import protocolkit
from protocolkit import StudyError

SAMPLES = ROOT / "tests/record/samples"
NAME_CLUSTER = [
    ("method: cluster", "method: cluster, cluster: clinic"),
    (
        "variables:\n",
        "variables:\n  clinic: {type: nominal, levels: [C0, C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11]}\n",
    ),
]
REPAIRS = {"clusters-ignored": NAME_CLUSTER, "pooled-variance": [], "pair-corrected-twice": []}


def open_sample(directory, name, has_data=True):
    """Return the stored study `name` and its stored results."""
    study = Study(directory)
    shutil.unpack_archive(SAMPLES / f"corrected-0.2.0/{name}.zip", directory)
    stored = json.loads((study.out / "results.json").read_text("utf-8"))
    if not has_data:
        study.ledger.unlink()
        shutil.rmtree(study.out)
    return study, stored


def apply_edits(study, edits):
    for old, new in edits:
        study.edit(old, new)
    return study


def run_as_draft(study, directory):
    draft = Study(directory, study.path.read_text())
    shutil.copy(study.data, draft.data)
    return draft.run()


@pytest.mark.parametrize("code", REPAIRS)
def test_faulty_lock_warns_refuses_run_and_names_fault_in_verify(tmp_path, code):
    study, _ = open_sample(tmp_path, code)
    (finding,) = (finding for finding in study.load().check().findings if finding.rule == "corrected-fault")
    assert finding.severity == "warning" and code in finding.message
    ledger = study.ledger.read_bytes()
    for step in (study.run, study.load().render):
        with pytest.raises(StudyError, match=r"lock study\.yaml --amend"):
            step()
    assert study.ledger.read_bytes() == ledger
    verification = protocolkit.verify(study.out, study.data)
    assert [finding.rule for finding in verification.findings] == ["corrected-fault"]
    assert not verification.ok and code in str(verification) and verification.number_count > 20
    study.edit('"n": 120', '"n": 121', study.out / "results.json")
    assert "analyses/baseline/n: stored 121" in str(protocolkit.verify(study.out, study.data))


def test_faulty_lock_still_randomizes(tmp_path):
    study, _ = open_sample(tmp_path, "clusters-ignored")
    assert len(study.load().randomize().files[0].read_text().splitlines()) == 1 + 12


@pytest.mark.parametrize("has_data", [True, False])
@pytest.mark.parametrize("code", REPAIRS)
def test_amendment_replaces_faulty_method_and_stays_prespecified(tmp_path, code, has_data):
    study, stored = open_sample(tmp_path / "study", code, has_data)
    locked = apply_edits(study, REPAIRS[code]).lock("A fault was corrected")
    assert not locked.post_hoc and ("H1" in locked.corrected) == has_data
    values = study.run()
    expected = run_as_draft(study, tmp_path / "draft")
    assert list(values["analyses"]) == list(stored["analyses"])
    assert values["hypotheses"]["H1"]["p"] == expected["hypotheses"]["H1"]["p"] != stored["hypotheses"]["H1"]["p"]
    assert values["hypotheses"]["H1"]["prespecified"] and values["hypotheses"]["H1"].get("corrected", False) == has_data
    assert "corrected" not in values["analyses"]["baseline"]
    assert [row["fault"] for row in values["departures"] if row["code"] == "correction"] == [code] * has_data
    assert not any(row["code"] == "earlier-analysis" for row in values["departures"])
    verification = protocolkit.verify(study.out, study.data)
    assert verification.ok and [finding.rule for finding in verification.findings] == ["correction"] * has_data
    assert "corrected-fault" not in repr(study.load().check())
    with pytest.raises(StudyError, match="nothing to amend"):
        study.lock("Again")
    study.edit("invented study", "imagined study").lock("A better title")
    assert study.run()["hypotheses"] == values["hypotheses"]


@pytest.mark.parametrize("code", ["clusters-ignored", "pooled-variance"])
@pytest.mark.parametrize(
    "edits",
    [
        [("outcome: after", "outcome: error")],
        [("outcome: after", "outcome: late"), ("  after: {", "  late: {column: after, missing: [0.5], ")],
    ],
)
def test_other_edit_in_correcting_amendment_is_post_hoc(tmp_path, code, edits):
    honest, _ = open_sample(tmp_path / "honest", code)
    apply_edits(honest, REPAIRS[code]).lock("A fault was corrected")
    study, _ = open_sample(tmp_path / "study", code)
    locked = apply_edits(study, [*REPAIRS[code], *edits]).lock("A fault was corrected")
    assert locked.post_hoc == ["main_post_hoc", "H1_post_hoc"]
    assert study.run()["hypotheses"]["H1"] == honest.run()["hypotheses"]["H1"]


def test_verify_of_short_final_look_names_fault(tmp_path):
    study, _ = open_sample(tmp_path, "early-final-look")
    (finding,) = protocolkit.verify(study.out, study.data).findings
    assert finding.rule == "corrected-fault" and "early-final-look" in finding.message


def test_verify_of_misread_file_names_corrected_reading(tmp_path):
    study, _ = open_sample(tmp_path, "summary-row")
    finding, *_ = protocolkit.verify(study.out, study.data).findings
    assert finding.rule == "corrected-fault" and "was read as a record" in finding.message


def test_verify_of_file_that_is_now_refused_does_not_say_data_differ(tmp_path):
    study, _ = open_sample(tmp_path, "ids-differing-in-case")
    with pytest.raises(StudyError, match="run-refused") as raised:
        protocolkit.verify(study.out, study.data)
    assert "data-differ" not in str(raised.value)


@pytest.mark.parametrize("name", ["icc-without-readers", "effect-without-scale", "key-without-effect"])
def test_valid_lock_whose_protocol_is_now_an_error_still_works(tmp_path, name):
    study, stored = open_sample(tmp_path / "study", name)
    assert not Study(tmp_path / "draft", study.path.read_text()).load().check().ok
    protocol = study.load()
    assert protocol.check().ok and protocol.check(study.data).ok and not protocol.lock().is_new
    assert protocol.size().participants == 120
    assert protocol.sheet() and protocol.render("protocol", tmp_path / "documents", ["html"])
    assert protocolkit.verify(study.out, study.data).findings == []
    assert study.run()["hypotheses"]["H1"]["p"] == pytest.approx(stored["hypotheses"]["H1"]["p"])


def test_amendment_that_mends_error_keeps_other_locked_methods(tmp_path):
    study, stored = open_sample(tmp_path, "icc-without-readers", has_data=False)
    study.edit("kind: icc", "kind: icc, readers: fixed").lock("The readers are fixed")
    actual, expected = (
        values["analyses"]["groups"]["estimates"]["mean_difference"] for values in (study.run(), stored)
    )
    assert (actual["method"], actual["p"]) == (expected["method"], pytest.approx(expected["p"]))


def test_verify_of_earlier_resampling_allows_monte_carlo_error_and_says_so(tmp_path):
    shutil.unpack_archive(SAMPLES / "release-0.2.0/contract-accuracy-partly-verified.zip", tmp_path)
    verification = protocolkit.verify(tmp_path / "run", tmp_path / "data.csv")
    assert verification.ok and "within their Monte Carlo error" in str(verification)
    stored = json.loads((path := tmp_path / "run/results.json").read_text("utf-8"))
    records = (record for analysis in stored["analyses"].values() for record in analysis["estimates"].values())
    record = next(record for record in records if record["method"].endswith("draws"))
    record["lower"] = record["value"]
    path.write_text(json.dumps(stored))
    assert "/lower: stored" in str(protocolkit.verify(tmp_path / "run", tmp_path / "data.csv"))
