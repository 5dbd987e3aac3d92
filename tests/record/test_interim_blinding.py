"""What an output directory may hold, and what it may replace."""

import json

import numpy as np
import pandas as pd
import pytest
from record_support import Study, build_trial_protocol

import protocolkit
from protocolkit import Layout, StudyError
from protocolkit.cli.main import main
from protocolkit.record.hash_chain import extend_chain
from protocolkit.record.history import get_plan_file

BLINDED = Layout(blinded=True, figures=())
ANALYSES = """\
  contrast: {kind: compare-groups, outcome: cured, by: arm, groups: [drug, placebo], subgroups: [sex]}
  harm: {kind: proportion, variable: cured, role: safety, where: arm == "drug" and site == "north"}
hypotheses:
  H1: {statement: The drug cures, estimate: contrast.risk_difference, claim: difference}
"""


@pytest.fixture
def sequential_study(tmp_path):
    allocation = "{variable: arm, method: block, block_sizes: [146, 182]}"
    study = Study(
        tmp_path,
        build_trial_protocol(allocation, more=", interim: {looks: [0.5, 1], boundary: spending-pocock}") + ANALYSES,
    )
    write_rows(study, 30)
    return study


def write_rows(study, row_count):
    index = np.arange(row_count)
    columns = {"arm": np.where(index % 2, "drug", "placebo"), "sex": 1 + index // 4 % 2, "site": "north"}
    pd.DataFrame({**columns, "cured": 1 * (index % 7 < 3)}).to_csv(study.data, index=False)


def test_continuing_look_withholds_analyses_and_still_verifies(sequential_study):
    sequential_study.lock()
    results = sequential_study.load().run(sequential_study.data, look=1)
    results.render(sequential_study.out, ["json"])
    stored = json.loads((sequential_study.out / "results.json").read_text())
    assert stored == json.loads(json.dumps(results.to_dict())) and stored["interim"]["decision"] == "continue"
    assert "placebo" not in json.dumps(stored["analyses"]) + repr(results)
    assert set(stored["analyses"]["contrast"]["estimates"]["risk_difference"]) == {"value", "method"}
    assert set(results.to_frame()["analysis"] + "." + results.to_frame()["estimate"]) == {
        "contrast.risk_difference",
        "harm.proportion",
    }
    assert protocolkit.verify(sequential_study.out, sequential_study.data).ok


@pytest.mark.parametrize("is_locked", [True, False])
def test_plan_file_conceals_block_sizes_until_final_run(sequential_study, is_locked):
    if is_locked:
        sequential_study.lock()
    fingerprint = sequential_study.run(look=1)["protocol"]["sha256"]
    assert "block_sizes" not in (sequential_study.out / "plan.json").read_text("utf-8")
    verification = protocolkit.verify(sequential_study.out, sequential_study.data)
    assert verification.ok and verification.fingerprint == fingerprint and "conceals" in str(verification)
    write_rows(sequential_study, 60)
    sequential_study.out = sequential_study.directory / "final"
    assert "placebo" in json.dumps(sequential_study.run()["analyses"])
    assert "block_sizes" in (sequential_study.out / "plan.json").read_text("utf-8")
    assert protocolkit.verify(sequential_study.out, sequential_study.data).findings == []
    file = get_plan_file(sequential_study.out)
    (entry,) = file.read_entries()
    del entry["hash"]
    file.path.write_bytes(file.serialize_entries(extend_chain([], {**entry, "concealed_fingerprint": fingerprint})))
    assert not protocolkit.verify(sequential_study.out, sequential_study.data).ok


def test_later_look_does_not_replace_earlier_look(sequential_study, capsys):
    first = sequential_study.run(look=1)
    write_rows(sequential_study, 60)
    arguments = ["run", sequential_study.path, sequential_study.data, "--out", sequential_study.out, "--format", "json"]
    ledger = sequential_study.ledger.read_bytes()
    assert main(list(map(str, arguments))) == 1
    assert "results of look 1" in capsys.readouterr().err
    assert json.loads((sequential_study.out / "results.json").read_text())["data"] == first["data"]
    assert sequential_study.ledger.read_bytes() == ledger


def test_other_study_does_not_replace_results_but_edited_draft_does(tmp_path):
    first = Study(tmp_path / "a")
    second = Study(tmp_path / "b").edit("invented", "other")
    first.run()
    stored = first.edit(">= 4", ">= 3").run()
    second.out = first.out
    with pytest.raises(StudyError, match="another study"):
        second.run()
    assert json.loads((first.out / "results.json").read_text())["protocol"] == stored["protocol"]


def test_blinded_directory_holds_nothing_unblinded(tmp_path):
    study = Study(tmp_path).append_text("investigators: [{name: Ada Quill, affiliation: Northfield Hospital}]\n")
    fingerprint = study.lock_and_run()["protocol"]["sha256"]
    results = study.load().run(study.data)
    directory = tmp_path / "submission"
    with pytest.raises(StudyError, match=r"results\.json, which is not blinded"):
        results.render(study.out, ["html"], BLINDED)
    with pytest.raises(StudyError, match=r"study\.yaml, which is not blinded"):
        results.render(study.directory, ["html"], BLINDED)
    for _ in range(2):
        results.render(directory, ["html"], BLINDED)
    study.load().render("protocol", directory, ["html"], BLINDED)
    content = b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file()).decode()
    assert "Methods" in content and not any(name in content for name in ("Quill", "Northfield", fingerprint))
    with pytest.raises(StudyError, match="which is blinded"):
        results.render(directory, ["json"])
    with pytest.raises(StudyError, match="cannot be blinded"):
        study.load().render("protocol", directory, ["html", "json"], BLINDED)


def test_sheet_is_written_beside_protocol_by_default(tmp_path, monkeypatch):
    study = Study(tmp_path / "study")
    monkeypatch.chdir(tmp_path)
    assert main(["sheet", str(study.path)]) == 0
    assert (study.directory / "data-entry.xlsx").is_file() and not (tmp_path / "out").exists()
    assert {path.parent for path in study.load().sheet()} == {study.directory}
