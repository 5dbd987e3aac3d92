import json

import pandas as pd
from support import PROTOCOL_HEADER, load_protocol, run_cli

STUDY = """
design: {type: cohort, unit: lesion}
variables:
  patient: {type: id}
  age: {type: count, per: participant}
  size: {type: continuous, range: [1, 80]}
analyses: {all: {kind: describe, variables: [size]}}
"""
DATA = pd.DataFrame({"patient": ["A", "A", "B", "C"], "age": [53, 53, 67, None], "size": [41.5, None, 17.25, 33.75]})


def test_check_shows_completeness_and_no_value():
    check = load_protocol(STUDY).check(DATA)
    assert check.ok
    assert check.to_dict()["data"]["completeness"]["age"] == {"recorded": 2, "missing": 1, "faulty": 0}
    assert "4 rows of 3 participants" in str(check.data)
    assert not any(value in str(check.data) for value in ("53", "67", "41", "17", "33"))


def test_check_with_similar_ids_warns():
    check = load_protocol(STUDY).check(DATA.assign(patient=["007", "7", "B", "C"]))
    (finding,) = (finding for finding in check.findings if finding.rule == "data")
    assert (finding.severity, check.data.participants) == ("warning", 4)


def test_invalid_data_fails_check_and_run_writes_nothing(tmp_path):
    (tmp_path / "study.yaml").write_text(PROTOCOL_HEADER + STUDY)
    DATA.assign(size=[1, 158, 2, 3]).to_csv(tmp_path / "data.csv", index=False)
    checked = run_cli("check", "study.yaml", "data.csv", "--json", cwd=tmp_path)
    output = json.loads(checked.stdout)
    assert (checked.returncode, output["findings"][0]["line"]) == (1, 3)
    assert output["data"]["completeness"]["size"]["faulty"] == 1
    ran = run_cli("run", "study.yaml", "data.csv", cwd=tmp_path)
    assert (ran.returncode, "`158` in row 3" in ran.stderr) == (1, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "study.yaml"]
