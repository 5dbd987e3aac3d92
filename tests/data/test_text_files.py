import hashlib
import sys
from subprocess import run

import pytest

from protocolkit.data.loader import read_table
from protocolkit.data.readers import layout
from protocolkit.data.special_values import Codebook

STUDY = "id: {type: id}, x: {type: continuous, column: Größe – mm}, y: {type: nominal, levels: [bénin, ≥5]}"
CLEAN = "id,Größe – mm,y\nA,1.5,bénin\nB,20,bénin\n"
TWO = "id: {type: id}, x: {type: continuous}, y: {type: continuous}"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace(",", "|").encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", ",\n").encode(),
        CLEAN.replace("y\n", "y,,\n").encode(),
        CLEAN.replace("bénin\n", "bénin,\n").encode(),
        CLEAN.replace(",", " ,\xa0").upper().encode(),
        CLEAN.replace("Größe – mm", '"Größe\n– mm"').encode(),
        CLEAN.rstrip().encode(),
        f"sep=,\nA study; of things, by us\n\n{CLEAN}\n,,\n \n".encode(),
    ],
)
def test_csv_dialects_and_encodings_give_same_table(read, content):
    table = read(STUDY, content)
    assert (table.columns["x"].tolist(), table.columns["y"].tolist()) == ([1.5, 20], [0, 0])
    assert table.sha256 == hashlib.sha256(content).hexdigest()


def test_utf8_with_many_symbols_is_not_read_as_windows_1252(read):
    assert read.get_values("x: {type: nominal, levels: [≥5, ±1]}", "x\n≥5\n±1\n") == [0, 1]


def test_declared_encoding_is_used_and_wrong_one_is_reported(read):
    assert read.get_values(STUDY, CLEAN.encode("mac-roman"), "encoding: mac-roman") == [1.5, 20]
    assert "not text in utf-8" in read.get_error(STUDY, CLEAN.encode("cp1252"), "encoding: utf-8")


def test_row_numbers_match_spreadsheet_and_skipped_rows_are_counted(read):
    table = read(TWO, 'Title\n\nid,x,y,note\nA,1,2,"two\nlines"\n\n,,,\nid,x,y,note\n,,,call back\nB,3,4,\n')
    assert table.row_numbers.tolist() == [4, 9]
    assert table.adjustments == {
        "rows above the header skipped": 2,
        "empty rows skipped": 2,
        "repeats of the header row skipped": 1,
        "rows with nothing in any declared column skipped": 1,
    }


def test_row_with_only_undeclared_cells_is_participant_without_id(read):
    assert read.get_values("x: {type: continuous}", "n,x\n1,5\n2,\n,\n") == [5, None]
    assert read.get_values("x: {type: continuous}", "x,a,b\n5,,\n,,seen\n, ,\n6,,,\n") == [5, None, 6]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("id,x,y\nA,1,2\nB,12,5,3\nC,1,2\n", "too many or too few cells: row 3"),
        ("id,x,y\nA,1,2\nB,12,5,\nC,1,2\n", "too many or too few cells: row 3"),
        ("id,x,y\nA,1,2\nB,1", "too many or too few cells: row 3"),
        ("id,x,y\nA,1,2,\nB,12,5,3\nC,1,2,\n", "too many or too few cells: row 3"),
        ("id,x,y\n1,A,1,2\n2,B,1,2\n", "too many or too few cells: rows 2 and 3"),
        ('id,x,y,note\nA,1,2,"large\nB,1,2,\nC,1,2,5" wide\nD,1,2,\n', "takes in the rows below it: row 2"),
        ('id,x,y,note\nA,1,2,"large\nB,1,2,', "takes in the rows below it: row 2"),
        ('id,x,y,note\r\nA,1,2,"large\rB,1,2,\r\n', "takes in the rows below it: row 2"),
        ("id,x,y\nA,1,2\nB,3,4\nTotal,5,9\n", "`Total` in row 4"),
        ("id,x,y\nA,1,2\nB,3,4\n,5,9\n", "The id `id` is missing: row 4"),
        ("A,1,2\nid,x,y\nK,3,4\n", "Row 1 holds data"),
        ("id,x,y,X\nA,1,2,3\n", "`x` is repeated, in columns 2 and 4"),
        ("id,x,yy\nA,1,2\n", "Did you mean `yy`?"),
        ("A,1,2\nB,3,4\n", "None of the declared columns"),
        ("id,x,y\n", "empty"),
        ("\n,,\n", "empty"),
        ("id,x,y\nA,1,\0\n", "not plain text"),
    ],
)
def test_ambiguous_table_is_refused(read, text, expected_message):
    assert expected_message in read.get_error(TWO, text)


def test_total_label_in_undeclared_column_is_detected(read):
    assert "`Mean:` in row 4" in read.get_error("x: {type: continuous}", "name,x\na,1\nb,3\nMean:,2\n")
    assert read.get_values("x: {type: continuous}", "resection,x\ntotal,1\npartial,3\ntotal,2\n") == [1, 3, 2]


def test_all_findings_are_reported_by_cause(read):
    variables = "id: {type: id}, x: {type: count, range: [0, 9]}, y: {type: binary}, z: {type: date}"
    message = read.get_error(variables, "id,x,y\nA,ten,1\nB,12,maybe\nB,ten,maybe\nC,1.5,0\n")
    for part in ("`z` is absent", "`ten` in rows 2 and 4", "`12` in row 3", "`1.5` in row 5", "`B` in rows 3 and 4"):
        assert part in message
    assert message.count("error [data]") == 6


@pytest.mark.parametrize(("limit", "noun"), [("MAX_ROWS", "rows"), ("MAX_COLUMNS", "columns"), ("MAX_CELLS", "cells")])
def test_file_over_size_limit_is_refused(read, monkeypatch, limit, noun):
    monkeypatch.setattr(layout, limit, 2)
    assert f"{noun}; the limit is 2" in read.get_error(TWO, "id,x,y\nA,1,2\nB,1,2\nC,1,2\n")


def test_read_table_with_content_needs_no_file(read, tmp_path):
    table = read_table(read.build_plan(STUDY), tmp_path / "absent.csv", CLEAN.encode())
    assert table.columns["x"].tolist() == [1.5, 20]
    assert table.sha256 == read(STUDY, CLEAN).sha256


def test_two_thousand_columns_are_read(read):
    header = ",".join(f"c{number}" for number in range(2000))
    assert read.get_values("x: {type: count}", f"{header},x\n{'1,' * 2000}7\n") == [7]


def test_check_of_text_file_imports_no_pandas_or_scipy(tmp_path):
    (tmp_path / "p.yaml").write_text(
        "{protocolkit: 1, title: T, design: {type: cohort}, analyses: {a: {kind: describe, variables: [x]}},"
        "variables: {id: {type: id}, x: {type: count, missing: [9]}, y: {type: binary}, z: {type: date}}}"
    )
    (tmp_path / "d.csv").write_text("id;x;y;z\nA;1 000;yes;31/01/2027\n\nB;9;NA;\n")
    code = (
        "import sys, protocolkit; assert protocolkit.load('p.yaml').check('d.csv').ok;"
        "sys.exit('pandas' in sys.modules or 'scipy' in sys.modules)"
    )
    assert run([sys.executable, "-c", code], cwd=tmp_path, check=False).returncode == 0


MIXED = "id: {type: id}, x: {type: continuous}, y: {type: binary}"


@pytest.mark.parametrize(
    "text",
    [
        "id,x,y\nA,1,yes\nB,2,no,\nC,3,no\n",
        "id,x,y\nA,1,yes,\nB,2,no\nC,3,no,\n",
        "id,x,y\n1,1.0,1\n2,2.0,0,\n3,3.0,0\n",
        "id;x;y\nA;1;1\nB;2;0;;\nC;3;0\n",
        "id,x,y,note\nA,1,yes,\nB,2,no\nC,3,no,small\n",
    ],
)
def test_ragged_row_without_possible_shift_is_read(read, text):
    table = read(MIXED, text)
    assert (table.columns["x"].tolist(), table.columns["y"].tolist()) == ([1, 2, 3], [1, 0, 0])
    assert (table.row_numbers.tolist(), list(table.adjustments.values())) == ([2, 3, 4], [1])


@pytest.mark.parametrize(
    "text",
    [
        "id,x,y\nA,1,1\nB,12,0,\nC,1,1\n",
        "id,x,y\nA,1,1\nB,1\nC,1,1\n",
        "id,x,y\nA,1,1\nB,13",
        "id,name,town,x,y\nA,a,b,1,1\nB,Doe,J,,1,\nC,a,b,1,1\n",
    ],
    ids=["decimal comma", "cell left out", "cut off", "comma in a text"],
)
def test_ragged_row_with_possible_shift_is_refused(read, text):
    assert "too many or too few cells: row 3" in read.get_error(MIXED, text)


def test_three_decimals_are_resolved_by_separator_or_range(read):
    assert read.get_values(MIXED, "id;x;y\nA;1,234;1\nB;2,345;0\n") == [1.234, 2.345]
    tabs = "id\tx\ty\nA\t1.234\t1\n"
    assert read.get_values(MIXED.replace("continuous", "continuous, range: [0, 4]"), tabs) == [1.234]
    assert "thousands separator" in read.get_error(MIXED, tabs)


def test_invalid_column_is_not_looked_up_cell_by_cell(read, monkeypatch):
    asked = []
    monkeypatch.setattr(Codebook, "find", lambda _, text: asked.append(text))
    refusal = read.get_error(MIXED, "id,x,y\n" + "".join(f"{row},P{row},{row}.5\n" for row in range(500)))
    assert (refusal.count("and 480 more"), asked) == (2, [])


def test_quoted_note_with_as_many_commas_as_a_row_is_read(read):
    text = 'id,x,y,note\nA,1,2,"CT.\nNo effusion, no nodes, no emphysema, one nodule"\nB,3,4,\n'
    assert read.get_values(TWO, text) == [1, 3]


@pytest.mark.parametrize("comment", ["", '"seen"'])
def test_quoted_row_names_do_not_shift_the_columns(read, comment):
    text = f'"id" "x" "y" "comment"\n"1" 101 61 12 {comment}\n"4" 102 55 18 {comment}\n'.replace(" ", "\t")
    assert read.get_values(TWO, text) == [61, 55]


def test_unquoted_row_names_are_refused_until_the_protocol_decides(read):
    text = "id,x,y,comment\n1,101,61,12,\n2,102,55,18,\n3,103,70,9,\n"
    assert "`row_names: true`" in read.get_error(TWO, text)
    assert read.get_values(TWO, text, "row_names: true") == [61, 55, 70]
    assert read.get_values(TWO, text, "row_names: false") == [101, 102, 103]


@pytest.mark.parametrize("names", ["31", "ab"])
def test_quoted_row_names_out_of_order_are_refused_until_the_protocol_decides(read, names):
    text = '"id","x","y","comment"\n"{}",101,61,12,\n"{}",102,55,18,\n'.format(*names)
    assert "`row_names: true`" in read.get_error(TWO, text)
    assert read.get_values(TWO, text, "row_names: true") == [61, 55]
