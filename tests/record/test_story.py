"""From draft to verification, through the command."""

import json

from record_support import Study
from support import run_cli


def test_cli_lock_amend_run_and_verify_end_to_end(tmp_path):
    study = Study(tmp_path)

    def run_and_capture(*arguments, status=0):
        process = run_cli(*arguments, cwd=tmp_path)
        assert process.returncode == status and "Traceback" not in process.stderr, process.stderr
        return process.stdout + process.stderr

    run = ("run", "study.yaml", "data.csv", "--format")
    assert "version 1" in run_and_capture("lock", "study.yaml")
    study.edit("0.60", "0.65")
    assert "version 2" in (lock_output := run_and_capture("lock", "study.yaml", "--amend", "A higher goal"))
    run_and_capture(*run, "json")
    first = json.loads((study.out / "results.json").read_text())

    study.append_text().edit(">= 4", ">= 3")
    assert "Analysis common was added" in run_and_capture(*run, "json", status=1)
    assert "post hoc: main_post_hoc, common" in run_and_capture("lock", "study.yaml", "--amend", "A reviewer asked")
    run_and_capture(*run, "json")
    last = json.loads((study.out / "results.json").read_text())
    assert {name: entry["prespecified"] for name, entry in last["analyses"].items()} == {
        "baseline": True,
        "main": True,
        "main_post_hoc": False,
        "common": False,
    }
    assert last["hypotheses"]["H1"] == first["hypotheses"]["H1"]
    assert [entry["after_data"] for entry in last["protocol"]["amendments"]] == [False, True]
    assert last["protocol"]["prespecified_sha256"] in lock_output

    assert last["protocol"]["prespecified_sha256"] in run_and_capture("verify", "out", "data.csv")
    study.edit('"value": 0.75', '"value": 0.85', study.out / "results.json")
    assert "analyses/main/estimates/sensitivity/value" in run_and_capture("verify", "out", "data.csv", status=1)
