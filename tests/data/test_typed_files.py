import gzip
from datetime import date, datetime
from decimal import Decimal
from math import inf
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from workbooks import ods, xlsx

from protocolkit.data.readers import workbook_file

STUDY = "id: {type: id}, x: {type: continuous}, day: {type: date}, score: {type: ordinal, levels: [1, 2]}"
FRAME = pd.DataFrame(
    {"id": ["007", "7"], "x": [1.234, None], "day": [date(1970, 1, 3), date(1970, 2, 1)], "score": [2.0, None]}
)


WRITERS = {
    "xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": FRAME.to_parquet,
    "sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "zsav": lambda path: pyreadstat.write_sav(FRAME, path, compress=True),
    "dta": lambda path: pyreadstat.write_dta(FRAME, path),
    "xpt": lambda path: pyreadstat.write_xport(FRAME, path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_all_formats_give_same_table(read, tmp_path, suffix):
    WRITERS[suffix](tmp_path / f"data.{suffix}")
    table = read(STUDY, tmp_path / f"data.{suffix}", "decimal: ','")  # which does not apply to real numbers
    expected = {"id": [0, 1], "x": [1.234, np.nan], "day": [2, 31], "score": [1, np.nan]}
    np.testing.assert_equal(dict(table.columns), {**expected, "one": [1, 1]})
    assert table.row_numbers.tolist() == ([4, 5] if suffix == "xlsx" else [1, 2])


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods", "sav", "por", "dta", "sas7bdat", "xpt", "parquet"])
def test_file_with_wrong_suffix_is_refused(read, suffix):
    assert "cannot be read as" in read.get_error(STUDY, "id,x\nA,1\n" * 100, name=f"data.{suffix}")


@pytest.mark.parametrize(
    "values",
    [
        pd.Series([1 / 3, None]),
        pd.Series([23.1, None], dtype="float32"),
        pd.Series([3, None], dtype="Int64"),
        pd.Series([3, None], dtype="category"),
        pd.Series([Decimal("2.5"), pd.NA]),
        pd.Series(["2.5", None]),
    ],
)
def test_dataframe_numbers_are_exact(read, values):
    assert read.get_values("x: {type: continuous}", {"x": values}) == [float(str(values[0])), None]


def test_dataframe_booleans_timestamps_and_index_are_read(read):
    assert read.get_values("x: {type: binary, positive: 1, negative: 0}", {"x": [True, False]}) == [1, 0]
    assert read.get_values("x: {type: binary}", {"x": [True, None, 0.0, "yes"]}) == [1, None, 0, 1]
    late = pd.to_datetime(["1970-01-02 23:00", None]).tz_localize("America/New_York")
    assert read.get_values("x: {type: date}", {"x": late}) == [1, None]
    assert len(read(STUDY, FRAME.set_index("id"))) == 2
    assert "`inf` in row 2" in read.get_error("x: {type: continuous}", {"x": [1, inf]})


def test_dataframe_hash_depends_only_on_values(read):
    same = FRAME.astype({"id": object, "score": "Int64"}).iloc[:, ::-1].set_axis([5, 9]).assign(note="a")
    sliced = pd.concat([FRAME.iloc[::-1], FRAME]).iloc[2:]
    assert read(STUDY, FRAME).sha256 == read(STUDY, same).sha256 == read(STUDY, sliced).sha256
    assert read(STUDY, FRAME).sha256 != read(STUDY, FRAME.assign(id=["00", "77"])).sha256


def test_spss_labels_override_codes_and_user_missing_applies(read, tmp_path):
    path = tmp_path / "data.sav"
    frame = pd.DataFrame({"x": [1.0, 2, 8, 9], "age": [50.0, 998, 999, 60]})
    labels = {"x": {1: "no", 2: "yes", 8: "failed", 9: "refused"}}
    missing = {"x": [8, 9], "age": [{"lo": 990, "hi": 999}]}
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges=missing)
    table = read("x: {type: binary, indeterminate: [failed]}, age: {type: count}", path)
    np.testing.assert_equal([table.columns["x"], table.columns["age"]], [[0, 1, inf, np.nan], [50, np.nan, np.nan, 60]])
    assert table.adjustments["values of age read as missing because the file marks them so"] == 2


def test_codes_are_ignored_if_labels_contradict_protocol(read, tmp_path):
    path = tmp_path / "data.sav"
    pyreadstat.write_sav(pd.DataFrame({"x": [1.0, 0]}), path, variable_value_labels={"x": {1: "no", 0: "unsure"}})
    assert "`unsure` in row 2" in read.get_error("x: {type: binary}", path)


def test_stata_encoded_numbers_are_read_from_labels(read, tmp_path):
    pd.DataFrame({"x": pd.Categorical(["12.5", "40"])}).to_stata(tmp_path / "data.dta")
    assert read.get_values("x: {type: continuous}", tmp_path / "data.dta") == [12.5, 40]


def test_stata_float32_and_extended_missing_are_read(read, tmp_path):
    path = tmp_path / "data.dta"
    pd.DataFrame({"x": np.array([23.1], dtype="float32")}).to_stata(path)
    assert read.get_values("x: {type: continuous}", path) == [23.1]
    pyreadstat.write_dta(pd.DataFrame({"x": [1.5, "a"]}), path, missing_user_values={"x": ["a"]})
    assert read.get_values("x: {type: continuous}", path) == [1.5, None]


@pytest.mark.parametrize("percent", ["0%", "0.00%", "0.0%", "[>1]0%;0.000%"])
def test_percent_cell_with_percent_unit_is_scaled(read, percent):
    content = xlsx([["x"], [0.07]], lambda sheet: setattr(sheet["A2"], "number_format", percent))
    assert read.get_values("x: {type: continuous, unit: '%'}", content, name="data.xlsx") == [7]


def test_only_percent_formatted_cell_is_scaled(read):
    def apply_percent_format(sheet):
        sheet["A3"].number_format = "0%"
        sheet["A4"].number_format = '0.0"%"'

    content = xlsx([["x"], [0.5], [0.07], [30], ["12 %"]], apply_percent_format)
    assert read.get_values("x: {type: continuous, unit: '%'}", content, name="data.xlsx") == [0.5, 7, 30, 12]


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_declared_columns_are_found_among_undeclared_long_texts(read, tmp_path, suffix):
    frame = pd.DataFrame({"n": [1.0, 2], "note": ["a" * 900, ""], "id": ["b" * 600 + "2", "b" * 600 + "1"]})
    getattr(pyreadstat, f"write_{suffix}")(frame.assign(more="c" * 300, x=[5.0, 6]), path := tmp_path / f"d.{suffix}")
    columns = read("id: {type: id}, x: {type: continuous}", path).columns
    assert (columns["id"].tolist(), columns["x"].tolist()) == ([1, 0], [5, 6])


def test_merged_cell_fills_its_rows(read):
    content = xlsx([["id", "x"], ["A", 1], [None, 2], ["B", 3]], lambda sheet: sheet.merge_cells("A2:A3"))
    table = read("id: {type: id}, x: {type: count}", content, unit="lesion", name="data.xlsx")
    assert (table.participant.tolist(), list(table.adjustments.values())) == ([0, 0, 1], [1])


@pytest.mark.parametrize(
    ("variable", "cells", "expected_message"),
    [
        ("continuous", [1, "#DIV/0!"], "`#DIV/0!` in row 3"),
        ("continuous", [datetime(2027, 5, 12)], "`2027-05-12` in row 2"),
        ("continuous", [1.5, "1,234"], "thousands separator"),
        ("continuous", [1, "=A2*2"], "never been calculated: row 3"),
        ("date", [46460], "count of days"),
        ("date", [date(2027, 5, 3), "13/03/2027"], "swapped day and month"),
    ],
)
def test_ambiguous_workbook_cells_are_refused(read, variable, cells, expected_message):
    content = xlsx([["x", "other"], *([cell, 1] for cell in cells)])
    assert expected_message in read.get_error(f"x: {{type: {variable}}}", content, name="data.xlsx")


def test_first_or_named_sheet_is_read(read):
    content = xlsx([["Notes"]], lambda sheet: [sheet.parent.create_sheet("2023").append(["x"]), None])
    assert "`2023`" in read.get_error("x: {type: count}", content, name="data.xlsx")
    assert "empty" in read.get_error("x: {type: count}", content, "sheet: 2023", name="data.xlsx")
    assert "no sheet `2024`" in read.get_error("x: {type: count}", content, "sheet: 2024", name="data.xlsx")


def test_ods_sheet_is_read(read):
    header = '<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>'
    cell = '<table:table-cell office:value-type="percentage" office:value="0.45"/>'
    assert read.get_values("x: {type: continuous, range: [0, 1]}", ods([header, cell]), name="data.ods") == [0.45]
    merged = ods([header, cell.replace("/>", ' table:number-rows-spanned="2"/>'), "<table:covered-table-cell/>", cell])
    assert read.get_values("x: {type: continuous, unit: '%'}", merged, name="data.ods") == [45, 45, 45]


def test_oversized_workbook_is_refused(read, monkeypatch):
    far = xlsx([["x"], [1]], lambda sheet: sheet.cell(1_048_576, 16_384, 1))
    assert "stray cell" in read.get_error("x: {type: count}", far, name="data.xlsx")
    monkeypatch.setattr(workbook_file, "MAX_UNPACKED_BYTES", 1000)
    assert "unpacks to" in read.get_error("x: {type: count}", xlsx([["x"], [1]]), name="data.xlsx")


def test_sas7bdat_is_read(read):
    """Two invented rows, written by R's haven."""
    content = gzip.decompress(Path(__file__).with_name("invented.sas7bdat.gz").read_bytes())
    columns = read("id: {type: id}, x: {type: continuous}, d: {type: date}", content, name="data.sas7bdat").columns
    assert (columns["id"].tolist(), columns["x"][0], columns["d"][0]) == ([0, 1], 1.5, 19724)
    assert np.isnan([columns["x"][1], columns["d"][1]]).all()


@pytest.mark.parametrize(("offset", "byte"), [(180, 255), (200, 0)], ids=["crashes the library", "has no name"])
def test_damaged_spss_header_is_refused(read, tmp_path, offset, byte):
    pyreadstat.write_sav(
        pd.DataFrame({"x": [1.0], "y": [2.0]}), tmp_path / "a.sav", variable_value_labels={"x": {1: "a"}}
    )
    content = bytearray((tmp_path / "a.sav").read_bytes())
    content[offset] = byte
    assert "cannot be read as .sav" in read.get_error("x: {type: continuous}", bytes(content), name="data.sav")


def test_source_of_wrong_type_raises_type_error(read):
    with pytest.raises(TypeError, match="not list"):
        read("x: {type: continuous}", [1, 2])
