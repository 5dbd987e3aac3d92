import json
import shutil

import pytest
from record_support import DATA_CSV, Study, build_trial_protocol

import protocolkit
from protocolkit import StudyError
from protocolkit.record import lock as lock_module
from protocolkit.record.output import write_output_directory


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


def get_post_hoc_names(values):
    return {name for name, entry in {**values["analyses"], **values["hypotheses"]}.items() if not entry["prespecified"]}


def add_post_hoc_suffix(*names):
    return {f"{name}_post_hoc" for name in names}


EVERYTHING = {"baseline", "main", "H1", "H2"}
H3 = "  H3: {statement: PPV, estimate: main.ppv, claim: {above: 0.5}}\nanalyses:"


def test_run_before_lock_makes_everything_post_hoc(study):
    values = study.run()
    assert (values["protocol"]["locked"], get_post_hoc_names(values)) == (False, EVERYTHING)
    assert study.lock().latest.after_data
    study.ledger.unlink()
    values = study.run()
    assert (values["protocol"]["prespecified_version"], get_post_hoc_names(values)) == (None, EVERYTHING)


def test_lock_after_check_or_rejected_data_is_before_data(study):
    study.load().check()
    with pytest.raises(StudyError):
        study.edit("P1,31", "P1,old", study.data).run()
    assert not study.lock().latest.after_data


def test_run_of_rehearsal_file_is_simulated_until_edited(study):
    _, study.data = write_output_directory(study.out, {"rehearsal.json": b"{}", "mock.csv": DATA_CSV.encode()})
    assert study.run()["data"]["simulated"] and not study.ledger.exists()
    assert protocolkit.verify(study.out, study.data).ok
    assert "simulated" not in study.edit("P0,30", "P0,31", study.data).run()["data"] and study.ledger.exists()


def test_amendment_before_data_is_prespecified(study):
    study.lock()
    study.edit(">= 4", ">= 3").lock("A lower cutoff")
    values = study.run()
    assert (values["protocol"]["version"], get_post_hoc_names(values)) == (2, set())
    assert values["analyses"]["main"]["estimates"]["sensitivity"]["value"] == 18 / 20
    assert [row["what"] for row in values["departures"]] == ["Enrolment"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (">= 4", ">= 3", add_post_hoc_suffix("main", "H1", "H2")),
        ("age > 90", "age > 70", add_post_hoc_suffix(*EVERYTHING)),
        ("design:", "alpha: 0.1\ndesign:", add_post_hoc_suffix("H1", "H2")),
        ("design:", "confidence: 0.9\ndesign:", add_post_hoc_suffix(*EVERYTHING)),
        ("design:", "multiplicity: all-required\ndesign:", add_post_hoc_suffix("H1", "H2")),
        (
            "disease: {type: binary}",
            "disease: {type: binary, positive: 0, negative: 1}",
            add_post_hoc_suffix("main", "H1", "H2"),
        ),
        ("test: ct", "test: ct, where: age > 35", add_post_hoc_suffix("main", "H1", "H2")),
        (
            "disease: {type: binary",
            "disease: {time_frame: One year, type: binary",
            add_post_hoc_suffix("main", "H1", "H2"),
        ),
        ("0.50", "0.40", add_post_hoc_suffix("H1")),
        ("{above: 0.60}", "{above: 0.60}, role: secondary", add_post_hoc_suffix("H1", "H2")),
        ("  H2", "  # H2", add_post_hoc_suffix("H1")),
        ("analyses:", H3, {"H3"}),
        ("  main:", "  common: {kind: proportion, variable: disease}\n  main:", {"common"}),
        ("  baseline", "  # baseline", set()),
        ("label: CT", "label: Computed tomography", set()),
        ("Over 90", "Very old", set()),
        ("invented study", "imagined study", set()),
    ],
)
def test_amendment_after_data_makes_only_affected_entries_post_hoc(study, old, new, expected):
    before = study.lock_and_run()
    assert set(study.edit(old, new).lock("After a look at the data").post_hoc) == expected
    after = study.run()
    assert get_post_hoc_names(after) == expected
    for section in ("analyses", "hypotheses"):
        assert {name: after[section][name] for name in before[section]} == before[section]
    assert after["flow"] == before["flow"]
    assert after["departures"][0]["reason"] == "After a look at the data"
    assert protocolkit.verify(study.out, study.data).ok


def test_post_hoc_result_equals_result_of_amended_plan(study, tmp_path):
    study.lock_and_run()
    study.edit(">= 4", ">= 3").edit("age > 90", "age > 70").edit("analyses:", H3).lock("Second thoughts")
    values = study.run()
    alone = Study(tmp_path / "alone", study.path.read_text()).run()
    assert values["analyses"]["main_post_hoc"] == {**alone["analyses"]["main"], "amends": "main"}
    assert values["hypotheses"]["H3"] == {**alone["hypotheses"]["H3"], "estimate": "main_post_hoc.ppv"}
    assert values["analyses"]["main"]["estimates"]["sensitivity"]["value"] == 15 / 20
    assert (values["flow"]["analysed"], values["post_hoc"]["flow"]["analysed"]) == (50, 41)


def test_post_hoc_name_avoids_existing_names(study):
    study.append_text("  main_post_hoc: {kind: proportion, variable: disease}\n").lock_and_run()
    study.edit("test: ct", "test: ct, method: exact").lock("Exact")
    analyses = study.run()["analyses"]
    assert analyses["main_post_hoc"]["kind"] == "proportion"
    assert analyses["main_post_hoc_post_hoc"]["amends"] == "main"


def test_amendment_without_ledger_is_still_after_data(study, tmp_path, monkeypatch):
    study.lock_and_run()
    elsewhere = Study(tmp_path / "elsewhere")
    shutil.copy(study.lock_path, elsewhere.lock_path)
    monkeypatch.setattr(lock_module, "get_utc_timestamp", lambda: "2999-01-01T00:00:00Z")
    assert not elsewhere.append_text().lock("One more").latest.after_data
    shutil.copy(elsewhere.lock_path, study.lock_path)
    assert get_post_hoc_names(study.append_text().run()) == {"common"}


def test_run_with_wrong_clock_is_repeatable(study, monkeypatch):
    monkeypatch.setattr(lock_module, "get_utc_timestamp", lambda: "2999-01-01T00:00:00Z")
    assert study.lock_and_run() == study.run()


def test_run_with_new_header_and_level_keeps_prespecified_results(study):
    before = study.lock_and_run()
    study.edit("id,age,", "id,Age (years),", study.data).edit("P0,30,1", "P0,30,3", study.data)
    study.edit("range:", "column: Age (years), range:").edit("2: south", "2: south, 3: east").lock("A third site")
    after = study.run()
    assert get_post_hoc_names(after) == add_post_hoc_suffix("baseline")
    assert after["hypotheses"] == before["hypotheses"]
    assert after["analyses"]["baseline"]["estimates"]["missing.site"]["value"] == 1
    assert "Reading of the data file" in [row["what"] for row in after["departures"]]


def test_run_without_prespecified_column_raises_study_error(study):
    study.lock_and_run()
    study.edit("site,", "other,", study.data).edit("  site:", "  # site:").edit("[age, site]", "[age]").lock("No site")
    with pytest.raises(StudyError, match="Version 1 was prespecified"):
        study.run()


def test_enrolment_departure_counts_after_screening(study):
    study.edit("planned: 60", "planned: 50")
    assert study.run()["departures"] == []
    (row,) = study.edit("age > 90", "age > 70, stage: screening").run()["departures"]
    assert (row["planned"], row["actual"]) == ("50 participants", "41 participants")


def test_run_at_other_time_writes_same_bytes(study, tmp_path, monkeypatch):
    study.lock_and_run()
    study.run()
    monkeypatch.setattr(lock_module, "get_utc_timestamp", lambda: "2001-01-01T00:00:00Z")
    (other := Study(tmp_path / "other")).lock_and_run()
    assert (other.out / "results.json").read_bytes() == (study.out / "results.json").read_bytes()


def test_run_stores_no_data_row_in_output_or_ledger(study):
    study.lock_and_run()
    assert not any(b"P17" in path.read_bytes() for path in (study.ledger, *study.out.glob("*.json")))


def test_run_after_chdir_finds_lock(study, monkeypatch):
    study.lock_and_run()
    monkeypatch.chdir(study.directory)
    protocol = protocolkit.load("study.yaml")
    monkeypatch.chdir(study.out)
    assert protocol.run(study.data).to_dict()["protocol"]["locked"]


def test_run_with_unwritable_ledger_gives_no_result(study):
    study.ledger.mkdir()
    with pytest.raises(StudyError, match=r"study\.ledger"):
        study.run()
    assert not study.out.exists()


def test_spending_boundary_uses_information_of_earlier_look(study):
    interim = "accuracy, interim: {looks: [0.5, 1], boundary: spending-pocock}}"
    study.edit("accuracy}", interim).lock()
    header, *rows = DATA_CSV.splitlines(keepends=True)
    for earlier_count, look_rows in enumerate((rows[::3], rows[::2])):
        study.data.write_text(header + "".join(look_rows))
        assert len(study.run(look=1)["departures"]) == earlier_count
    study.data.write_text(DATA_CSV)
    study.out = study.directory / "final"
    (study.directory / "conduct.yaml").write_text("stopped: The funding ended")
    last = study.run()
    assert last["hypotheses"]["H1"]["interim"]["fractions"] == pytest.approx([25 / 60, 50 / 60])
    assert "2 different data files" in last["departures"][-2]["actual"]
    study.append_text().edit("0.50", "0.40").lock("Second thoughts")
    assert study.run()["hypotheses"]["H1"] == last["hypotheses"]["H1"]
    assert len(json.loads(study.ledger.read_text())["entries"]) == 4
    study.ledger.unlink()
    assert protocolkit.verify(study.out, study.data).ok


def test_run_of_renamed_protocol_copy_is_not_prespecified(tmp_path, monkeypatch):
    first, second, companion = (Study(tmp_path) for _ in range(3))
    for study, name in ((second, "study-v2.yaml"), (companion, "companion.yaml")):
        study.path = tmp_path / name
        study.out = tmp_path / f"out-{name}"
        study.path.write_text(first.path.read_text().replace("score >= 4", "score >= 3"))
    companion.lock()
    first.lock_and_run()
    monkeypatch.setattr("protocolkit.record.lock.get_utc_timestamp", lambda: "2999-01-01T00:00:00Z")
    assert "study.ledger" in repr(second.lock())
    assert not second.run()["analyses"]["main"]["prespecified"]
    assert companion.run()["analyses"]["main"]["prespecified"]
    assert not second.edit("P0,", "Q0,", second.data).run()["analyses"]["main"]["prespecified"]


def test_run_with_new_header_adopts_no_other_amendment(tmp_path):
    study = Study(tmp_path)
    before = study.lock_and_run()["analyses"]["main"]
    study.edit("range: [18, 100]", "column: years").edit("id,age", "id,years", study.data)
    study.edit("4, 5]}", "4, 5], recode: {3: 4}}").lock("Another export")
    after = study.run()["analyses"]
    assert after["main"] == before
    assert after["main_post_hoc"]["estimates"]["sensitivity"]["count"] == 18


def test_allocation_restart_is_listed_as_departure(tmp_path):
    study = Study(tmp_path, build_trial_protocol("{variable: arm, method: block}"))
    study.data.write_text("arm,sex,site,cured\n" + "drug,1,north,1\n" * 60)
    study.load().randomize()
    study.load().randomize(restart="The list was seen")
    study.load().randomize(participants=90)
    assert [(row["what"], row["reason"]) for row in study.run()["departures"]] == [("Allocation", "The list was seen")]
    assert protocolkit.verify(study.out, study.data).ok
    assert not list(tmp_path.rglob("*.busy"))


def test_check_after_edit_of_locked_protocol_warns(tmp_path):
    study = Study(tmp_path)
    study.lock()
    assert "protocol-changed" not in repr(study.load().check())
    check = study.edit("score >= 4", "score >= 3").load().check()
    assert check.ok and "warning [protocol-changed]" in repr(check)


def test_amendment_with_lost_ledger_detects_run_from_output_directory(tmp_path):
    study = Study(tmp_path)
    study.lock_and_run()
    study.ledger.unlink()
    study.edit("score >= 4", "score >= 3").lock("Another cutoff")
    assert study.run()["protocol"]["prespecified_version"] == 1
