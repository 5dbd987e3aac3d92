import csv
import io
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import PROTOCOL_HEADER, load_protocol, run_cli

from protocolkit.data.export import encode_csv
from protocolkit.data.loader import read_table
from protocolkit.diagnostics import StudyError
from protocolkit.planning.sheets.redcap import build_redcap_dictionary
from protocolkit.planning.sheets.workbook import build_entry_workbook

STUDY = """
design: {type: cohort, unit: lesion}
variables:
  size: {type: continuous, unit: mm, range: [1, 80], column: Diamètre (mm), label: "=1+1"}
  patient: {type: id}
  sex: {type: nominal, levels: {1: female, 2: male}, per: participant}
  grade: {type: ordinal, levels: ["=low", "-1", "1.10", "very high | <b>"], indeterminate: [not seen]}
  cores: {type: count, missing: [99], recode: {many: 10}}
  scanned: {type: date, range: [2027-01-01, 2027-12-31]}
  large: {type: binary, from: size > 20}
analyses: {all: {kind: describe, variables: [size]}}
"""
PLAN = load_protocol(STUDY).plan
EXPECTED = {
    "patient": [0, 0, 0, 1, 1],
    "size": [12.5] * 5,
    "sex": [1] * 5,
    "grade": [0, 1, 2, 3, np.inf],
    "cores": [3] * 5,
    "scanned": [20820] * 5,
    "large": [0] * 5,
}
IDS = ["007", "007", "007", "7", "7"]


def test_entry_workbook_filled_from_its_lists_round_trips(tmp_path):
    workbook = openpyxl.load_workbook(io.BytesIO(build_entry_workbook(PLAN)))
    sheet = workbook.worksheets[0]
    assert [cell.value for cell in sheet[1]] == ["patient", "Diamètre (mm)", "sex", "grade", "cores", "scanned"]
    assert not any(cell.data_type == "f" for worksheet in workbook for row in worksheet.iter_rows() for cell in row)
    rules = {str(rule.sqref)[0]: rule for rule in sheet.data_validations.dataValidation}
    assert (rules["B"].type, rules["B"].formula1, rules["B"].formula2) == ("decimal", "1", "80")
    assert "mm" in rules["B"].prompt
    assert (rules["F"].type, rules["F"].formula1) == ("date", "46388")
    assert sheet.column_dimensions["A"].number_format == "@"
    grades = workbook["Lists"][rules["D"].formula1.split("!")[1].replace("$", "")][0]
    for patient, grade in zip(IDS, grades, strict=True):
        sheet.append([patient, 12.5, "male", grade.value, 3, date(2027, 1, 2)])
        sheet.cell(sheet.max_row, 4).data_type = "s"
    workbook.save(tmp_path / "filled.xlsx")
    table = read_table(PLAN, tmp_path / "filled.xlsx")
    np.testing.assert_equal(dict(table.columns), EXPECTED)
    assert not table.adjustments


def test_redcap_dictionary_export_round_trips():
    header, *rows = csv.reader(io.StringIO(build_redcap_dictionary(PLAN).decode("utf-8-sig")))
    assert {len(row) for row in (header, *rows)} == {18}
    fields = {row[0]: row for row in rows}
    assert [(row[0], row[1]) for row in rows[:3]] == [
        ("patient", "participant"),
        ("sex", "participant"),
        ("diametre_mm", "lesion"),
    ]
    assert fields["sex"][3:6] == ["radio", "sex", "1, female | 2, male"]
    assert fields["diametre_mm"][4:10] == ["'=1+1", "", "In mm.", "number", "1", "80"]
    assert "<b>" not in fields["grade"][5]
    codes = [choice.split(",")[0] for choice in fields["grade"][5].split(" | ")]
    repeats = {"patient": IDS, "redcap_repeat_instrument": "lesion", "grade": codes, "diametre_mm": 12.5, "cores": 3}
    participant_rows = pd.DataFrame({"patient": ["007", "7"], "sex": 2})
    export = pd.concat([participant_rows, pd.DataFrame(repeats).assign(scanned="2027-01-02")])
    np.testing.assert_equal(dict(read_table(PLAN, export).columns), EXPECTED)


def test_redcap_dictionary_with_colliding_names_raises_study_error():
    colliding = STUDY.replace("cores: {", "cores: {column: diametre mm, ")
    with pytest.raises(StudyError, match="diametre_mm"):
        build_redcap_dictionary(load_protocol(colliding).plan)


def test_sheet_command_with_filled_workbook_does_not_overwrite_it(tmp_path):
    (tmp_path / "study.yaml").write_text(PROTOCOL_HEADER + STUDY, encoding="utf-8")
    assert run_cli("sheet", "study.yaml", cwd=tmp_path).returncode == 0
    path = tmp_path / "data-entry.xlsx"
    workbook = openpyxl.load_workbook(path)
    workbook.worksheets[0].append(["A"])
    workbook.save(path)
    filled = path.read_bytes()
    assert run_cli("sheet", "study.yaml", cwd=tmp_path).returncode == 1
    assert path.read_bytes() == filled


def test_csv_export_escapes_formula_prefixes():
    text = encode_csv([["=A1", "+x", "-x", "@x", "\t=x", "-1.5", -2, "a=b", None]]).decode("utf-8-sig")
    assert text == "'=A1,'+x,'-x,'@x,'\t=x,-1.5,-2,a=b,\r\n"
