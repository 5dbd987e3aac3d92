"""No visit or participant of a REDCap export vanishes. All data are invented."""

import csv
import io

import pandas as pd
import pytest
from support import protocol, results

from protocolkit.planning.sheets.redcap import redcap_dictionary
from protocolkit.problems import StudyError

VISITS = """
design: {type: cohort, unit: visit}
variables:
  id: {type: id}
  age: {type: count, per: participant}
  visit: {type: nominal, column: redcap_event_name, levels: [month_6_arm_1]}
  healed: {type: binary}
analyses: {main: {kind: proportion, variable: healed, where: visit == "month_6_arm_1", if_missing: %s}}
"""
LESIONS = """
design: {type: diagnostic-accuracy, unit: lesion}
variables:
  id: {type: id}
  cancer: {type: binary, per: participant}
  ct: {type: binary, per: participant}
  score: {type: ordinal, levels: [1, 2, 3]}
  mri: {type: binary, from: score >= 2}
data: {key: [id, score], %s}
analyses:
  ct: {kind: accuracy, test: ct, reference: cancer}
  lesions: {kind: proportion, variable: mri, if_missing: as-negative}
"""
ROLLED_UP = "  mri: {kind: accuracy, test: mri, reference: cancer, unit: participant}\n"
LESION_EXPORT = "id,redcap_repeat_instrument,cancer,ct,score\n1,,1,1,\n1,lesion,,,3\n1,lesion,,,1\n2,,0,1,\n2,lesion,,,2\n3,,0,0,\n4,,0,0,\n"  # fmt: skip # noqa: E501


def analyse_csv(text, export):
    return results(text, pd.read_csv(io.StringIO(export), dtype=str, keep_default_na=False))


def get_fraction(values, analysis, estimate):
    record = values["analyses"][analysis]["estimates"][estimate]
    return record["count"], record["total"]


@pytest.mark.parametrize("empty", ["", "NA"])
def test_blank_or_absent_visit_is_missing(empty):
    export = (
        "id,redcap_event_name,age,healed\n1,entry_arm_1,50,_\n1,month_6_arm_1,_,1\n"
        "2,entry_arm_1,60,_\n2,month_6_arm_1,_,_\n3,entry_arm_1,70,_\n"
    ).replace(",_", f",{empty}")
    values = analyse_csv(VISITS % "as-negative", export)
    assert get_fraction(values, "main", "proportion") == (1, 3)
    assert values["flow"]["file"] == {"rows": 5, "skipped": {"redcap_joined": 3}, "added_visits": 1}
    values = analyse_csv(VISITS % "exclude", export)
    assert (values["flow"]["participants"], values["flow"]["participants_without_rows"]) == (3, 1)
    assert values["analyses"]["main"]["left_out"] == {"missing": 1}


def test_participant_without_a_lesion_counts_per_participant_and_not_per_lesion():
    values = analyse_csv(LESIONS % "", LESION_EXPORT)
    assert get_fraction(values, "ct", "specificity") == (2, 3)
    assert get_fraction(values, "lesions", "proportion") == (2, 3)
    assert [values["flow"][key] for key in ("participants", "rows", "participants_without_rows")] == [4, 3, 2]


def test_rollup_over_no_lesion_is_refused_until_the_protocol_decides():
    with pytest.raises(StudyError, match="without any lesion: rows 6 and 7"):
        analyse_csv(LESIONS % "" + ROLLED_UP, LESION_EXPORT)
    for setting, expected in (("negative", (2, 3)), ("missing", (0, 1))):
        values = analyse_csv(LESIONS % f"redcap_no_repeat: {setting}" + ROLLED_UP, LESION_EXPORT)
        assert get_fraction(values, "mri", "specificity") == expected
        assert get_fraction(values, "lesions", "proportion") == (2, 3)


def test_negative_participant_has_the_lowest_score_and_no_measurement():
    text = (LESIONS % "redcap_no_repeat: negative").replace("ordinal, levels: [1, 2, 3]", "count")
    curve = analyse_csv(text + "  main: {kind: roc, test: score, reference: cancer, unit: participant}", LESION_EXPORT)
    mean = analyse_csv(text + "  main: {kind: mean, variable: score, unit: participant, rollup: max}", LESION_EXPORT)
    assert (curve["analyses"]["main"]["n"], mean["analyses"]["main"]["estimates"]["mean"]["value"]) == (4, 2.5)


@pytest.mark.parametrize("settings", ["", "redcap_instrument: scan"])
def test_form_that_repeats_in_some_events_gives_all_its_rows(read, settings):
    export = "id,redcap_event_name,redcap_repeat_instrument,x\n1,first,,10\n1,later,scan,20\n1,later,,\n2,first,,\n"
    assert read.values("id: {type: id}, x: {type: count}", export, settings, unit="visit") == [10, 20, None]


CHECKBOX = "id: {type: id}, x: {type: binary, column: sign___1}"
FORM = "id,entry_complete,reader,sign___1,sign___2,reading_complete\n1,2,%s,1,0,%s\n2,2,%s,0,0,%s\n3,2,,0,0,0\n"


@pytest.mark.parametrize("fields", [("", 2, "", 2), ("A", 0, "B", 0)], ids=["by status", "by another field"])
def test_checkbox_of_an_unopened_form_is_missing(read, fields):
    assert read.values(CHECKBOX, FORM % fields) == [1, 0, None]


def test_unchecked_box_without_evidence_is_refused_until_the_protocol_decides(read):
    export = FORM % ("", 0, "", 0)
    assert "unopened form, as `reading_complete` is 0: rows 3 and 4" in read.refusal(CHECKBOX, export)
    assert read.values(CHECKBOX, export, "redcap_incomplete: unchecked") == [1, 0, 0]
    assert read.values(CHECKBOX, export, "redcap_incomplete: missing") == [1, None, None]


def test_redcap_dictionary_avoids_reserved_names_and_reads_back(read):
    variables, unit = "case: {type: id}, x: {type: count, column: scan_complete}", "lesion_" * 10
    _, *rows = csv.reader(io.StringIO(redcap_dictionary(read.plan(variables, unit=unit)).decode("utf-8-sig")))
    assert [row[0] for row in rows] == ["case_field", "scan_complete_field"]
    assert len(form := rows[1][1]) <= 64
    for header in ("case_field,scan_complete_field", "case,scan_complete"):
        assert read.values(variables, f"{header},redcap_repeat_instrument\n1,,\n1,5,{form}\n", unit=unit) == [5]


def test_check_counts_no_placeholder_as_a_lesion():
    summary = protocol(LESIONS % "").check(pd.read_csv(io.StringIO(LESION_EXPORT))).data
    assert (summary.rows, summary.participants, summary.completeness["score"].missing) == (3, 4, 0)


def test_checkbox_of_an_unopened_form_saved_with_decimals_is_missing(read):
    export = "id,sign___1,sign___2,reading_complete\n1,1.0,0.0,2.0\n2,0.0,0.0,2.0\n3,0.0,0.0,0.0\n"
    assert read.values(CHECKBOX, export) == [1, 0, None]


def test_unchecked_box_without_status_column_is_refused_until_the_protocol_decides(read):
    export = "id,sign___1,sign___2\n1,1,0\n2,0,1\n3,0,0\n"
    assert "lacks the form's `_complete` column: row 4" in read.refusal(CHECKBOX, export)
    assert read.values(CHECKBOX, export, "redcap_incomplete: unchecked") == [1, 0, 0]
    assert read.values(CHECKBOX, export, "redcap_incomplete: missing") == [1, 0, None]
