"""Summary, legend and note rows. All data are invented."""

import numpy as np
import pandas as pd
import pytest
from support import load_protocol
from workbooks import replace_in_part, xlsx

from protocolkit.data.loader import read_table

SIZES = [12, 18, 9, 21, 14, 17]  # sum 91, mean 15.17, SD 4.36
WITH_ID = "id: {type: id}, x: {type: continuous, unit: mm}, y: {type: binary}"
WITHOUT_ID = "x: {type: continuous}"
ROWS = [f"P{number},{size},{number % 2}" for number, size in enumerate(SIZES, 1)]


def build_csv(*rows):
    return "\n".join(["id,x,y", *rows]) + "\n"


@pytest.mark.parametrize("position", [0, 3, 6])
@pytest.mark.parametrize("row", ["Toplam,91,3", "Ortalama,15.17,0.5", "Mean (n = 6),15.2,", ",91,3", "合計,91,"])
def test_summary_row_in_any_wording_and_position_is_skipped(read, row, position):
    table = read(WITH_ID, build_csv(*ROWS[:position], row, *ROWS[position:]))
    assert table.columns["x"].tolist() == SIZES
    assert (table.file_rows, table.corrections) == ({"rows": 7, "skipped": {"summary": 1}}, {"non_record_row"})


def test_subtotals_and_extremes_beside_a_summary_are_skipped(read):
    rows = [*ROWS[:3], "Ara toplam,39,", *ROWS[3:], "Ara toplam,52,", "En az,9,", "Sapma,4.36,"]
    assert read.get_values(WITH_ID, build_csv(*rows)) == SIZES


@pytest.mark.parametrize("row", ["Total,95,", "Mittelwert Frauen,16.3,", "Site B,,", "Ortalama,16.3,1"])
def test_unproven_summary_row_is_refused_until_the_protocol_decides(read, row):
    text = build_csv(*ROWS[:3], row, *ROWS[3:])
    assert "`summary_rows: exclude`" in read.get_error(WITH_ID, text)
    assert read.get_values(WITH_ID, text, "summary_rows: exclude") == SIZES
    assert len(read(WITH_ID, text, "summary_rows: include")) == 7


@pytest.mark.parametrize("row", ["P7,91,1", "P7b,21,0", "P 7,15,1", "extra,30,1", "P7,,"])
def test_record_that_resembles_a_summary_is_read(read, row):
    assert len(read(WITH_ID, build_csv(*ROWS, row))) == 7


def test_unknown_statistic_below_a_summary_is_refused(read):
    assert "`Q1` in row 9" in read.get_error(WITH_ID, build_csv(*ROWS, "Total,91,", "Q1,12.5,"))


@pytest.mark.parametrize("footer", ["Ortalama,62", "\nOrtalama,73", "N = 5,73"])
def test_unproven_footer_below_names_is_refused(read, footer):
    text = f"id,x\nAnn,52\nBen,58\nCy,61\nDi,66\nEd,73\n{footer}\n"
    assert "summary" in read.get_error("id: {type: id}, x: {type: count}", text)


def test_participant_named_like_a_statistic_is_read(read):
    assert read.get_values(WITH_ID, build_csv("Ann,12,1", "Min,9,0", "Eve,9,0", "Max,12,1")) == [12, 9, 9, 12]
    assert "`Max` in row 5" in read.get_error(WITH_ID, build_csv("Ann,12,1", "Ben,9,0", "Eve,9,0", "Max,30,1"))


def test_random_tables_lose_no_row_and_are_not_refused(read):
    random = np.random.default_rng(0)
    for row_count in random.integers(2, 15, 60):
        values = random.integers(1, 30, row_count)
        text = "name,x\n" + "".join(f"{'abcdefghijklmnop'[index]},{value}\n" for index, value in enumerate(values))
        assert read.get_values(WITHOUT_ID, text) == values.tolist()


@pytest.mark.parametrize("row_count", [6, 3000])
def test_unlabelled_total_without_an_id_is_skipped_after_a_gap_and_refused_otherwise(read, row_count):
    values = SIZES * (row_count // 6)
    body = "x\n" + "".join(f"{value}\n" for value in values)
    assert read.get_values(WITHOUT_ID, f"{body}\n{sum(values)}\n") == values
    assert "summary" in read.get_error(WITHOUT_ID, f"{body}{sum(values)}\n")


@pytest.mark.parametrize(
    "legend",
    [',,"0 = no, 1 = yes"', ",(mm),yes/no", ",-,", ",,0 absent 1 present", "Patient,mm,", "Patient,Diameter,Cancer"],
)
def test_legend_below_the_header_is_skipped(read, legend):
    table = read(WITH_ID, build_csv(legend, *ROWS))
    assert (table.columns["x"].tolist(), table.file_rows["skipped"]) == (SIZES, {"legend": 1})


def test_faulty_first_record_is_not_taken_for_a_legend(read):
    assert "`(pending)` in row 2" in read.get_error(WITH_ID, build_csv("P0,(pending),unsure", *ROWS))
    assert "`about 11` in row 2" in read.get_error(WITHOUT_ID, "x\nabout 11\n12\n")


@pytest.mark.parametrize("note", ["Notes:,,", "*excluded,,", "n=6,,", "Exported on Monday", ',,"1 = malignant"'])
def test_note_below_the_table_is_skipped(read, note):
    assert read.get_values(WITH_ID, build_csv(*ROWS, "", note)) == SIZES


@pytest.mark.parametrize("formula", ["=QUARTILE(A2:A7,1)", "=SUBTOTAL(101,Table1[x])", '=COUNTIF($A$2:$A$7,">9")/6'])
def test_formula_over_other_rows_is_skipped_with_what_is_computed_from_it(read, formula):
    content = xlsx([["x"], *([size] for size in SIZES), [formula], ["=A8*2"]])
    assert read.get_values(WITHOUT_ID, content, name="data.xlsx") == SIZES


def test_record_with_an_imputed_mean_is_refused_and_not_skipped(read):
    content = xlsx([["id", "x", "y"], ["P1", 10, 1], ["P2", 20, 0], ["P3", "=AVERAGE(B2:B3)", 1]])
    content = replace_in_part(content, "xl/worksheets/sheet1.xml", b"<v></v>", b"<v>15</v>")
    assert "`P3` in row 4" in read.get_error(WITH_ID, content, name="data.xlsx")
    assert read.get_values(WITH_ID, content, "summary_rows: include", name="data.xlsx") == [10, 20, 15]


def test_formulas_filled_down_below_the_records_are_skipped(read):
    content = xlsx([["size", "x"], [12, "=A2*0+1"], [18, "=A3*0+1"], [None, "=A4*0+1"], [None, "=A5*0+1"]])
    content = replace_in_part(content, "xl/worksheets/sheet1.xml", b"<v></v>", b"<v>1</v>")
    table = read(WITHOUT_ID, content, name="data.xlsx")
    assert (len(table), table.file_rows["skipped"]) == (2, {"formulas_only": 2})


@pytest.mark.parametrize("row", [",30", "extra,30"])
def test_record_that_equals_sum_of_few_rows_is_refused_and_not_skipped(read, row):
    assert "`summary_rows" in read.get_error("id: {type: id}, x: {type: count}", f"id,x\nP1,12\nP2,18\n{row}\nP4,9\n")


@pytest.mark.parametrize("position", [0, 3])
def test_id_without_digit_and_with_ordinary_values_is_read(read, position):
    assert len(read(WITH_ID, build_csv(*ROWS[:position], "pilot,11,", *ROWS[position:]))) == 7


@pytest.mark.parametrize(
    "text",
    [
        "name,x\nAnn,missing: refused\nBen,3\nCy,4\n",
        "x\n(not done)\n3\n4\n",
        "name,x\nAnn,3\nBen,4\nCy,9\nMaria del Rio,\n",
    ],
)
def test_record_without_measurement_is_not_skipped_as_legend_or_note(read, text):
    assert "`summary_rows" in read.get_error(WITHOUT_ID, text)


def test_sum_that_is_also_a_binary_code_is_refused(read):
    text = "id,y\n1,1\n2,0\n3,0\n4,0\nPositives,1\n"
    assert "`Positives` in row 6" in read.get_error("id: {type: id}, y: {type: binary}", text)


@pytest.mark.parametrize("footer", ["Ortalama,57,21", "n,12,12"])
def test_rounded_means_or_counts_below_names_are_refused(read, footer):
    rows = [f"{name}nn,{45 + 2 * index + index % 3},{15 + index}.1" for index, name in enumerate("ABCDEFGHIJKL")]
    text = "\n".join(["id,x,y", *rows, footer])
    assert "in row 14" in read.get_error("id: {type: id}, x: {type: count}, y: {type: continuous}", text)


@pytest.mark.parametrize("name", ["NLST", "Min et al."])
def test_last_study_named_without_year_is_read(name):
    text = """
    design: {type: systematic-review}
    variables: {study: {type: id}, x: {type: count}}
    analyses: {all: {kind: describe, variables: [x]}}
    """
    columns = {"study": ["Ames 2010", "Bell 2012", "Cole 2015", name], "x": [10, 12, 20, 31]}
    assert len(read_table(load_protocol(text).plan, pd.DataFrame(columns))) == 4
