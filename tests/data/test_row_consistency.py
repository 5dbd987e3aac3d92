import numpy as np
import pytest
from support import load_protocol

from protocolkit.data.loader import read_table

PERSON = "id: {type: id}, x: {type: continuous}"
LESIONS = "id: {type: id}, age: {type: count, per: participant}, x: {type: continuous}"
EXPORT = """\
    id,redcap_repeat_instrument,redcap_repeat_instance,age,x,drug
    1,,,50,,
    1,nodule,1,,5,
    1,nodule,2,,6,
    1,medicine,1,,,aspirin
    2,,,60,,
    3,nodule,1,,7,
    3,,,70,,
"""


def test_id_codes_are_independent_of_row_order(read):
    assert read.get_values(PERSON, "id,x\n7,1\n007,1\n999,1\n7.0,1\n", "missing: [999]", of="id") == [1, 0, 3, 2]
    assert read.get_values(PERSON, "id,x\n7.0,1\n999,1\n007,1\n7,1\n", of="id") == [2, 3, 0, 1]


@pytest.mark.parametrize(
    ("ids", "expected_message"),
    [("A A", "`A` in rows 2 and 3"), ("A NA", "is missing: row 3"), ("A 1.23457E+12", "rounded"), ("A #REF!", "lost")],
)
def test_invalid_ids_are_refused(read, ids, expected_message):
    assert expected_message in read.get_error(PERSON, "id,x\n" + "".join(f"{text},1\n" for text in ids.split()))


def test_participant_value_fills_other_rows(read):
    table = read(f"{LESIONS}, old: {{type: binary, from: age > 55}}", "id,age,x\nA,,1\nB,50,2\nA,60,3\n", unit="lesion")
    assert (table.columns["age"].tolist(), table.columns["old"].tolist()) == ([60, 50, 60], [1, 0, 1])
    assert table.participant.tolist() == [0, 1, 0]
    assert list(table.adjustments.values()) == [1]


def test_conflicting_participant_values_are_refused(read):
    message = read.get_error(LESIONS, "id,age,x\nA,61,1\nB,50,2\nA,60,3\n", unit="lesion")
    assert "`A` has `61` in row 2 and `60` in row 4" in message


def test_duplicate_or_missing_key_is_refused(read):
    assert len(read(LESIONS, "id,age,x\nA,1,1\nA,1,2\nB,1,1\n", "key: [id, x]", unit="lesion")) == 3
    message = read.get_error(LESIONS, "id,age,x\nA,1,1\nB,1,1\nA,1,1.0\nB,1,\n", "key: [id, x]", unit="lesion")
    assert "`A`, `1` in rows 2 and 4" in message
    assert "part of the `key`, but is missing: row 5" in message


def test_id_texts_are_kept_only_for_review(read, tmp_path):
    assert not read(PERSON, "id,x\nZ 2001,1\nA 1999,2\n").id_texts
    review = "design: {type: systematic-review}\nanalyses: {a: {kind: describe, variables: [x]}}\n"
    table = read_table(load_protocol(f"{review}variables: {{{PERSON}}}").plan, tmp_path / "data.csv")
    assert [table.id_texts["id"][int(code)] for code in table.columns["id"]] == ["Z 2001", "A 1999"]


def test_redcap_repeats_inherit_participant_fields(read):
    table = read(LESIONS, EXPORT, "redcap_instrument: nodule", unit="lesion")
    assert (table.columns["age"].tolist(), table.columns["x"][~table.placeholders].tolist()) == (
        [50, 50, 60, 70],
        [5, 6, 7],
    )
    assert table.row_numbers.tolist() == [3, 4, 6, 7]
    assert table.file_rows == {"rows": 7, "skipped": {"redcap_joined": 3, "redcap_other_instrument": 1}}


def test_redcap_label_export_is_flattened(read):
    labelled = EXPORT.replace("redcap_repeat_instrument", "Repeat Instrument").replace("nodule", "Nodule")
    assert read.get_values(LESIONS, labelled, unit="nodule") == [5, 6, None, 7]


def test_invalid_inherited_value_is_reported_at_source_row(read):
    message = read.get_error(LESIONS, EXPORT.replace("50", "old"), "redcap_instrument: nodule", unit="lesion")
    assert "`old` in row 2\n" in message


def test_redcap_repeats_are_skipped_only_without_declared_values(read):
    assert read.get_values("id: {type: id}, x: {type: count, column: age}", EXPORT) == [50, 60, 70]
    assert "instrument `nodule`" in read.get_error(LESIONS, EXPORT)
    assert "Did you mean `nodule`?" in read.get_error(LESIONS, EXPORT, "redcap_instrument: nodules", unit="lesion")
    with_drug = f"{LESIONS}, drug: {{type: nominal, levels: [aspirin]}}"
    assert "`medicine`" in read.get_error(with_drug, EXPORT, "redcap_instrument: nodule", unit="lesion")


def test_redcap_events_are_joined_unless_they_conflict(read):
    events = "id,redcap_event_name,age,x\n1,first,50,\n1,later,,5\n2,first,60,\n"
    table = read(LESIONS, events)
    assert (table.columns["age"].tolist(), table.columns["x"][0]) == ([50, 60], 5)
    assert "differs between the REDCap rows" in read.get_error(LESIONS, events + "1,last,,6\n")
    assert read.get_values(LESIONS, events + "1,last,,6\n", unit="visit", of="age") == [50, 60, 50]


def test_redcap_repeat_prefers_fields_of_same_event(read):
    export = """\
        id,redcap_event_name,redcap_repeat_instrument,age,weight,x
        1,first,,50,80,
        1,first,nodule,,,5
        1,later,,,75,
        1,later,nodule,,,6
        2,first,,60,90,
        2,later,nodule,,,7
    """
    table = read(f"{LESIONS}, weight: {{type: count}}", export, "redcap_instrument: nodule", unit="lesion")
    np.testing.assert_equal([table.columns["age"], table.columns["weight"]], [[50, 50, 60], [80, 75, np.nan]])


@pytest.mark.parametrize("instrument", ["nodul", ""])
def test_redcap_row_with_edited_instrument_loses_no_value(read, instrument):
    edited = EXPORT.replace("1,nodule,2", f"1,{instrument},2")
    assert "not of its instrument: row 4" in read.get_error(LESIONS, edited, "redcap_instrument: nodule", unit="lesion")


def test_redcap_export_without_instrument_column_is_not_read_as_flat(read):
    assert len(read(LESIONS, "id,age,x\n1,50,5\n", "redcap_instrument: nodule", unit="lesion")) == 1
    assert "row 2" in read.get_error(LESIONS, "id,age,x\n1,50,\n1,,5\n", "redcap_instrument: nodule", unit="lesion")
