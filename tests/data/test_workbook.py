"""The formats, formulas, sheets and headers of workbooks. All data are invented."""

import gzip
import io
import json
import struct
import zipfile
from pathlib import Path

import pytest
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font
from support import PROTOCOL_HEADER, run_cli
from workbooks import ods, replace_in_part, xlsx

from protocolkit.data.readers.binary_formats import read_xlsb_formats

STUDY = "id: {type: id}, x: {type: continuous}"
ROWS = [["id", "x", "y"], ["P1", 10, 1], ["P2", 20, 2], ["P3", 35, 3], ["P4", 40, 4]]
XLSX = {"name": "data.xlsx"}


def hide_row(sheet):
    sheet.row_dimensions[3].hidden = True


def strike_row(sheet):
    sheet["A3"].font = Font(strike=True)


@pytest.mark.parametrize(("edit", "cause"), [(hide_row, "hidden"), (strike_row, "struck")])
def test_marked_row_is_refused_until_the_protocol_decides(read, edit, cause):
    content = xlsx(ROWS, edit)
    assert f"row 3.\n  Write `{cause}_rows: include`" in read.get_error(STUDY, content, **XLSX)
    assert read.get_values(STUDY, content, f"{cause}_rows: include", **XLSX) == [10, 20, 35, 40]
    table = read(STUDY, content, f"{cause}_rows: exclude", **XLSX)
    assert table.columns["x"].tolist() == [10, 35, 40]
    assert table.file_rows == {"rows": 4, "skipped": {cause: 1}, "skipped_participants": 1}


def test_locked_study_resolves_hidden_rows_by_amendment(tmp_path):
    analyses = "analyses: {main: {kind: mean, variable: x}}"
    text = f"{PROTOCOL_HEADER}design: {{type: cohort}}\nvariables: {{{STUDY}}}\n{analyses}\n"
    path = tmp_path / "study.yaml"
    path.write_text(text)
    (tmp_path / "all.xlsx").write_bytes(xlsx(ROWS))
    (tmp_path / "filtered.xlsx").write_bytes(xlsx(ROWS, hide_row))

    def run_study(data):
        return run_cli("run", "study.yaml", data, "--format", "json", "--out", data[:-5], cwd=tmp_path)

    assert run_cli("lock", "study.yaml", cwd=tmp_path).returncode == 0
    assert run_study("all.xlsx").returncode == 0
    assert "`hidden_rows: exclude`" in run_study("filtered.xlsx").stderr
    path.write_text(f"{text}data: {{hidden_rows: exclude}}\n")
    assert run_cli("lock", "study.yaml", "--amend", "One site withdrew", cwd=tmp_path).returncode == 0
    assert run_study("filtered.xlsx").returncode == 0
    values = json.loads((tmp_path / "filtered" / "results.json").read_text())
    assert (values["analyses"]["main"]["n"], values["flow"]["file"]["skipped"]) == (3, {"hidden": 1})


def test_struck_cell_is_missing_and_its_row_stays(read):
    content = xlsx(ROWS, lambda sheet: setattr(sheet["B3"], "font", Font(strike=True)))
    assert read.get_values(f"{STUDY}, y: {{type: count}}", content, "struck_rows: exclude", **XLSX) == [
        10,
        None,
        35,
        40,
    ]


@pytest.mark.parametrize("is_shared", [False, True])
def test_partly_struck_text_is_refused(read, is_shared):
    runs = b"<r><rPr><strike/></rPr><t>12</t></r><r><t>14</t></r>"
    cell = b't="s"><v>0</v>' if is_shared else b't="inlineStr"><is>%s</is>' % runs
    content = replace_in_part(xlsx(ROWS), "xl/worksheets/sheet1.xml", b't="n"><v>20</v>', cell)
    with zipfile.ZipFile(stream := io.BytesIO(content), "a") as archive:
        archive.writestr("xl/sharedStrings.xml", b"<sst><si>%s</si></sst>" % (runs if is_shared else b"<t/>"))
    assert "struck-through cells, which may be withdrawn: row 3" in read.get_error(STUDY, stream.getvalue(), **XLSX)


def test_marks_outside_the_records_are_ignored(read):
    def edit(sheet):
        sheet.row_dimensions[9].hidden = True
        sheet["C3"].font = Font(strike=True)

    assert len(read(STUDY, xlsx(ROWS, edit), **XLSX)) == 4


def test_conditional_strike_through_is_refused(read):
    rule = FormulaRule(formula=["$C2=2"], font=Font(strike=True))
    content = xlsx(ROWS, lambda sheet: sheet.conditional_formatting.add("A2:C5", rule))
    assert "conditional format" in read.get_error(STUDY, content, **XLSX)


def add_sheet(rows):
    def edit(sheet):
        other = sheet.parent.create_sheet("Site B")
        for row in rows:
            other.append(row)

    return edit


def test_second_sheet_with_the_same_headers_is_refused_until_named(read):
    content = xlsx(ROWS, add_sheet([["x", "id"], [50, "Q1"], [61, "Q2"], [111, "Total"]]))
    assert "`Sheet` and `Site B`" in read.get_error(STUDY, content, **XLSX)
    assert read.get_values(STUDY, content, "sheet: site b", **XLSX) == [50, 61]
    assert read.get_values(STUDY, content, "sheet: [Sheet, Site B]", **XLSX) == [10, 20, 35, 40, 50, 61]


def test_error_on_second_sheet_names_that_sheet(read):
    content = xlsx(ROWS, add_sheet([["id", "x"], ["Q1", "ten"]]))
    message = read.get_error(STUDY, content, "sheet: [Sheet, Site B]", **XLSX)
    assert "`ten` in row 1002" in message
    assert "1001 is row 1 of `Site B`" in message


def test_only_sheet_with_data_is_read_wherever_it_is(read):
    assert len(read(STUDY, xlsx([["Instructions"]], add_sheet(ROWS)), **XLSX)) == 4
    assert len(read(STUDY, xlsx(ROWS, add_sheet(ROWS[:1])), **XLSX)) == 4


TWO_ROWS = [["id", "Diameter", None, "Volume", None], [None, "R1", "R2", "R1", "R2"], ["P1", 1, 2, 3, 4]]


@pytest.mark.parametrize("name", ["data.xlsx", "data.csv"])
def test_column_is_named_by_both_header_rows(read, name):
    text = "".join(",".join(str(cell or "") for cell in row) + "\n" for row in TWO_ROWS)
    content = xlsx(TWO_ROWS) if name.endswith("xlsx") else text

    def declare(column):
        return f"id: {{type: id}}, x: {{type: count, column: {column}}}"

    assert read.get_values(declare("Volume / R2"), content, name=name) == [4]
    assert read.get_values(declare("diameter r1"), content, name=name) == [1]
    assert "`column: Upper / Lower`" in read.get_error(declare("R1"), content, name=name)
    assert "`column: Volume / R1`" in read.get_error(declare("Volume"), content, name=name)


@pytest.mark.parametrize(
    ("keys", "number_format", "cells", "expected"),
    [
        ("unit: '% stenosis'", "0%", [0.45, 0.5], [45, 0.5]),
        ("range: [0, 100]", "0%", [0.45, 16], [45, 16]),
        ("label: fat", "0%", [0.45, 16], [45, 16]),
        ("range: [0, 1]", "0%", [0.45, 0.5], [0.45, 0.5]),
        ("unit: '%'", "0_%", [45, 16], [45, 16]),
        ("unit: '%'", "0\\%", [45, 16], [45, 16]),
    ],
)
def test_percent_format_is_read_by_unit_range_or_neighbours(read, keys, number_format, cells, expected):
    content = xlsx(
        [["x"], *([cell] for cell in cells)], lambda sheet: setattr(sheet["A2"], "number_format", number_format)
    )
    assert read.get_values(f"x: {{type: continuous, {keys}}}", content, **XLSX) == expected


def test_percent_format_without_unit_or_range_is_refused(read):
    content = xlsx([["x"], [0.45]], lambda sheet: setattr(sheet["A2"], "number_format", "0%"))
    assert "45 or 0.45" in read.get_error("x: {type: continuous}", content, **XLSX)


def test_placeholder_zeros_are_refused_only_in_a_workbook_that_asks_for_calculation(read):
    content = xlsx([["size", "x"], [12, "=A2-12"], [18, "=A3-18"]])
    content = replace_in_part(content, "xl/worksheets/sheet1.xml", b"<v></v>", b"<v>0</v>")
    assert "never been calculated: rows 2 and 3" in read.get_error("x: {type: count}", content, **XLSX)
    saved = replace_in_part(content, "xl/workbook.xml", b'fullCalcOnLoad="1"', b"")
    assert read.get_values("x: {type: count}", saved, **XLSX) == [0, 0]


def test_boolean_among_numbers_is_refused(read):
    assert "`true` in row 3" in read.get_error("x: {type: count}", xlsx([["x"], [2], [True]]), **XLSX)
    assert read.get_values("x: {type: count}", xlsx([["x"], [False], [True]]), **XLSX) == [0, 1]


def test_stray_cell_is_refused_and_a_stray_format_is_not(read):
    content = xlsx(ROWS, lambda sheet: sheet.cell(1_048_576, 91, 1))
    assert "row 1048576 and column 91" in read.get_error(STUDY, content, **XLSX)
    formatted = xlsx(ROWS, lambda sheet: setattr(sheet.cell(1_048_576, 91), "font", Font(bold=True)))
    assert len(read(STUDY, formatted, **XLSX)) == 4


def test_ods_marks_and_formulas_are_detected(read):
    def number(value, attributes=""):
        return f'<table:table-cell office:value-type="float" office:value="{value}" {attributes}/>'

    styles = '<style:style style:name="s"><style:text-properties style:text-line-through-style="solid"/></style:style>'
    rows = [
        '<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>',
        number(10),
        f'<table:table-row table:visibility="filter" table:number-rows-repeated="2">{number(20)}</table:table-row>',
        number(30, 'table:style-name="s"'),
        number(45),
        number(20, 'table:formula="of:=MODE([.A2:.A6])"'),
    ]
    table = read("x: {type: count}", ods(rows, styles), "hidden_rows: exclude, struck_rows: exclude", name="data.ods")
    assert table.columns["x"].tolist() == [10, 45]
    assert table.file_rows["skipped"] == {"summary": 1, "hidden": 2, "struck": 1}


def test_xls_marks_and_percent_formats_are_detected(read):
    """Four invented rows, saved by LibreOffice: the second is hidden and the third struck through.

    Below them are a formula that was filled down too far, and a quartile.
    """
    content = gzip.decompress(Path(__file__).with_name("invented.xls.gz").read_bytes())
    study = "big: {type: binary}, x: {type: continuous, unit: '%'}"
    settings = "hidden_rows: exclude, struck_rows: exclude"
    assert "an empty cell in rows 6 and 7" in read.get_error(study, content, settings, name="data.xls")
    assert read.get_values(study, content, f"{settings}, summary_rows: exclude", name="data.xls") == [10, 40]


def test_read_xlsb_formats_finds_marks_and_percent_formats():
    def encode_record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def encode_string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def encode_row(index, flags, style):
        return encode_record(0, struct.pack("<IIHBB", index, 0, 300, 0, flags)) + encode_record(
            5, struct.pack("<IId", 1, style, 0.5)
        )

    fonts = encode_record(43, struct.pack("<HH", 220, 0)) + encode_record(43, struct.pack("<HH", 220, 8))
    styles = [
        encode_record(47, struct.pack("<HHH", 0, number_format, font))
        for number_format, font in ((0, 0), (9, 0), (0, 1))
    ]
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.bin", encode_record(156, bytes(8) + encode_string("r1") + encode_string("Data")))
        archive.writestr("xl/_rels/workbook.bin.rels", '<a><b Id="r1" Target="worksheets/sheet1.bin"/></a>')
        archive.writestr("xl/styles.bin", fonts + styles[0] + encode_record(617) + b"".join(styles))
        archive.writestr("xl/worksheets/sheet1.bin", encode_row(0, 0x10, 0) + encode_row(1, 0, 1) + encode_row(2, 0, 2))
        formats = read_xlsb_formats(archive, "Data")
    assert (formats.hidden_rows, formats.percent, formats.struck) == ([0], {1: [1]}, {1: [2]})


def test_percent_format_under_other_unit_is_never_assumed_to_be_a_fraction(read):
    content = xlsx([["x"], [0.45]], lambda sheet: setattr(sheet["A2"], "number_format", "0%"))
    for unit, expected in (("pct", 45), ("por ciento", 45), ("fraction", 0.45)):
        assert read.get_values(f"x: {{type: continuous, unit: {unit}}}", content, **XLSX) == [expected]
    assert "45 or 0.45" in read.get_error("x: {type: continuous, unit: yüzde}", content, **XLSX)


@pytest.mark.parametrize("column", ["MRI_long", "MRI - long", "MRI: long"])
def test_two_header_rows_may_be_joined_by_other_marks(read, column):
    content = xlsx([["CT", None, "MRI", None], ["long", "short", "long", "short"], [10, 5, 9, 4]])
    assert read.get_values(f"x: {{type: count, column: '{column}'}}", content, **XLSX) == [9]
