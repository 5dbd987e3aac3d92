"""Every earlier analysis of other data is disclosed, and no repetition of the same analysis is."""

import json
import shutil

import pandas as pd
import pytest
from record_support import DATA_CSV, Study

import protocolkit
from protocolkit import StudyError
from protocolkit.cli.main import main
from protocolkit.record.hash_chain import HashChain, extend_chain
from protocolkit.record.ledger import read_ledger
from protocolkit.rendering.layout import DOCUMENTS

HEADER, *ROWS = DATA_CSV.splitlines(keepends=True)
EDIT = ("P15,45,2,3", "P15,45,2,5")
INTERIM = "accuracy, interim: {looks: [0.5, 1], boundary: spending-pocock}}"


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path).edit("planned: 60", "planned: 50")


def list_departures(values):
    return [(row["code"], row.get("rows"), row["reason"]) for row in values["departures"]]


def run_rows(study, rows, look=None):
    study.data.write_text(HEADER + "".join(rows))
    study.out = study.directory / f"look-{look}"
    return study.run(look)


def test_run_after_edit_of_data_lists_earlier_analysis(study):
    first = study.lock_and_run()
    second = study.edit(*EDIT, study.data).run()
    (row,) = second["departures"]
    assert (row["code"], row["rows"], row["data"]) == ("earlier-analysis", 50, first["data"]["sha256"])
    assert row["date"] == read_ledger(study.path)[0].time[:10] and row["date"] in row["actual"]
    assert study.run() == second
    verification = protocolkit.verify(study.out, study.data)
    assert verification.ok and f"also analysed on {row['date']}" in repr(verification)
    study.data.write_text(DATA_CSV)
    assert [row["data"] for row in study.run()["departures"]] == [second["data"]["sha256"]]


def test_run_of_same_values_saved_otherwise_lists_nothing(study):
    study.lock_and_run()
    frame = pd.read_csv(study.data).assign(note="unused").iloc[::-1, ::-1]
    frame.to_excel(study.directory / "saved.xlsx", index=False)
    frame.to_csv(study.data, sep=";", index=False)
    for source in (study.data, study.directory / "saved.xlsx", frame):
        assert study.load().run(source).to_dict()["departures"] == []


def test_run_with_values_swapped_between_rows_lists_earlier_analysis(study):
    study.lock_and_run()
    study.edit("P0,30,1,5", "P0,30,1,1", study.data).edit("P49,79,2,1", "P49,79,2,5", study.data)
    assert list_departures(study.run()) == [("earlier-analysis", 50, None)]


def test_run_with_edited_post_hoc_variable_lists_earlier_analysis(study):
    study.lock_and_run()
    study.edit("  age:", "  size: {type: continuous}\n  age:").append_text(
        "  size: {kind: mean, variable: size}\n"
    ).lock("Size")
    frame = pd.read_csv(study.data).assign(size=range(50))
    for size, expected in ((frame["size"], False), (frame["size"] * 2, True)):
        departures = study.load().run(frame.assign(size=size)).to_dict()["departures"]
        assert any(row["code"] == "earlier-analysis" for row in departures) == expected


def test_reason_from_conduct_reaches_departures_and_documents(study):
    study.lock_and_run()
    conduct = study.directory / "conduct.yaml"
    conduct.write_text("earlier_analyses: [{date: 2001-01-01, reason: A score was mistyped}]")
    with pytest.raises(StudyError, match="no run has that date"):
        study.edit(*EDIT, study.data).run()
    for date in ("", f"date: {read_ledger(study.path)[0].time[:10]}, "):
        conduct.write_text(f"earlier_analyses: [{{{date}reason: A score was mistyped}}]")
        assert list_departures(study.run()) == [("earlier-analysis", 50, "A score was mistyped")]
    assert protocolkit.verify(study.out, study.data).ok
    study.load().run(study.data).render(study.out, ["html"], protocolkit.Layout(figures=()))
    report = (study.out / "report.html").read_text("utf-8")
    assert "A score was mistyped" in report and "run as prespecified" not in report
    for document in DOCUMENTS:
        path, *_ = study.load().render(
            document, study.directory / "documents", ["html"], protocolkit.Layout(figures=())
        )
        assert "A score was mistyped" in path.read_text("utf-8")


def test_ledger_without_row_counts_is_disclosed_by_date(study):
    study.lock_and_run()
    shutil.rmtree(study.out)
    (entry,) = json.loads(study.ledger.read_text())["entries"]
    old = {key: entry[key] for key in ("time", "data", "fingerprint", "lock", "look", "information")}
    study.ledger.write_bytes(HashChain(study.ledger, "ledger").serialize_entries(extend_chain([], old)))
    assert study.run()["departures"] == []
    assert list_departures(study.edit(*EDIT, study.data).run()) == [("earlier-analysis", None, None)]


def test_lost_ledger_is_restored_from_output_directory(study):
    study.lock_and_run()
    study.edit(*EDIT, study.data).run()
    study.ledger.unlink()
    assert len(study.edit("P16,46,1,3", "P16,46,1,5", study.data).run()["departures"]) == 2
    assert len(read_ledger(study.path)) == 3


def test_copy_of_protocol_under_other_name_inherits_earlier_analyses(study):
    study.lock_and_run()
    shutil.rmtree(study.out)
    study.path = shutil.copy(study.path, study.directory / "copy.yaml")
    study.lock()
    assert list_departures(study.edit(*EDIT, study.data).run()) == [("earlier-analysis", 50, None)]


@pytest.mark.parametrize("is_same_title", [True, False])
def test_edited_copy_on_edited_data_inherits_earlier_analyses_by_title(study, is_same_title):
    study.lock_and_run()
    shutil.rmtree(study.out)
    study.path = shutil.copy(study.path, study.directory / "copy.yaml")
    study.edit(*(("0.60", "0.55") if is_same_title else ("invented study", "imagined study"))).lock()
    values = study.edit(*EDIT, study.data).run()
    assert list_departures(values) == [("earlier-analysis", 50, None)] * is_same_title


def test_planned_look_is_no_departure_but_repeated_final_run_is(study):
    study.edit("accuracy}", INTERIM).lock()
    assert run_rows(study, ROWS[::2], look=1)["interim"]["decision"] == "continue"
    assert [row["code"] for row in run_rows(study, ROWS[:47])["departures"]] == ["enrolment"]
    assert list_departures(run_rows(study, ROWS)) == [("earlier-analysis", 47, None)]


def test_run_after_look_that_said_stop_is_departure(study):
    study.edit("accuracy}", INTERIM).edit("0.50", "0.10").edit("0.60", "0.10").lock()
    assert run_rows(study, ROWS[::2], look=1)["interim"]["decision"] == "stop"
    assert study.run(look=1)["departures"] == []
    assert list_departures(run_rows(study, ROWS)) == [("continued-after-stop", 25, None)]


def test_short_final_run_needs_recorded_stop(study):
    study.edit("accuracy}", INTERIM).lock()
    with pytest.raises(StudyError, match="`stopped` in conduct"):
        run_rows(study, ROWS[:35])
    assert not study.ledger.exists()
    (conduct := study.directory / "conduct.yaml").write_text("stopped: The scanner was withdrawn")
    assert study.run()["interim"]["stopped_early"]
    conduct.unlink()
    assert protocolkit.verify(study.out, study.data).ok


def test_typo_in_conduct_is_refused_before_ledger(study):
    (study.directory / "conduct.yaml").write_text("stoped: Early")
    with pytest.raises(StudyError, match="stoped"):
        study.load().run(study.data)
    assert not study.ledger.exists()


@pytest.mark.parametrize("option", ["--logo", "--templates", "--out"])
def test_run_command_with_bad_option_leaves_no_ledger(study, option):
    arguments = ["run", study.path, study.data, "--out", study.out, "--format", "html", option, study.data]
    assert main(list(map(str, arguments))) == 1
    assert not study.ledger.exists()


def test_run_command_prints_date_of_earlier_analysis(study, capsys):
    study.lock_and_run()
    study.edit(*EDIT, study.data)
    assert main(["run", str(study.path), str(study.data), "--out", str(study.out), "--format", "json"]) == 0
    assert f"also analysed on {read_ledger(study.path)[0].time[:10]}" in capsys.readouterr().out
