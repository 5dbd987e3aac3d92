from datetime import date
from itertools import product
from math import inf

import pytest

from protocolkit.data.export import encode_csv
from protocolkit.diagnostics import StudyError

NUMBER = "x: {type: continuous, unit: mm}"
DATE = "x: {type: date}"


def build_column_csv(*cells, separator=";"):
    return "".join(f'"{cell}"{separator}other\n' for cell in ("x", *cells))


def convert_to_days(*texts):
    return [(date.fromisoformat(text) - date(1970, 1, 1)).days for text in texts]


@pytest.mark.parametrize(
    ("cells", "settings", "expected"),
    [
        (["12,5", "1,234", "0,125"], "", [12.5, 1.234, 0.125]),
        (["12.5", "1.234", "1e-3", ".5", "7."], "", [12.5, 1.234, 0.001, 0.5, 7]),
        (["1,234.5", "1,234", "1,234,567"], "", [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234", "1,234"], "", [1234.5, 1234, 1.234]),
        (["1\u202f234,5", "1'234", "12 345"], "", [1234.5, 1234, 12345]),
        (["1.234", "1,234"], "decimal: ','", [1234, 1.234]),
        (["1.234", "1,234"], "decimal: '.'", [1.234, 1234]),
        (["−2", "+3", "\xa04\u200b", "12 mm", "１２"], "", [-2, 3, 4, 12, 12]),
        (["", "NA", "n.d.", "99,0", "9,999"], "missing: [n.d., 99, '9,999']", [None] * 5),
    ],
)
def test_number_formats_are_parsed(read, cells, settings, expected):
    assert read.get_values(NUMBER, build_column_csv(*cells), settings) == expected


@pytest.mark.parametrize(
    ("cells", "separator", "expected_message"),
    [
        (["1,234", "850"], ";", "thousands separator"),
        (["1,200", "95"], ";", "thousands separator"),
        (["1.234", "850"], ";", "thousands separator"),
        (["1,200", "95"], ";", "thousands separator"),
        (["1,234", "1.5"], ",", "thousands separator"),
        (["12,5", "3,5", "1.234"], ";", "thousands separator"),
        (["12,5"], ",", 'decimal: ","'),
        (["12,5", "3,5", "8.4"], ";", "`8.4` in row 4"),
        *(([text], ";", f"`{text}` in row 2") for text in ("None", "NaN", "inf", "1e999", "45%", "1.2 cm", "<5")),
        *(([text], ";", f"`{text}` in row 2") for text in ("1_000", "1 2", "1,23,4", "2²", "#DIV/0!", "0x10", "-")),
    ],
)
def test_ambiguous_number_is_refused(read, cells, separator, expected_message):
    assert expected_message in read.get_error(NUMBER, build_column_csv(*cells, separator=separator))


def test_decimal_mark_is_inferred_from_other_column(read):
    assert read.get_values(f"{NUMBER}, y: {{type: continuous}}", "x;y\n1,234;2,5\n") == [1.234]


def test_codes_are_applied_before_range_and_counted(read):
    variable = "x: {type: count, range: [0, 90], missing: [999], indeterminate: [failed, -1], recode: {'>90': 90}}"
    table = read(variable, build_column_csv("999.0", "Failed", "-1", ">90", ">90", "3"))
    assert table.columns["x"][1:].tolist() == [inf, inf, 90, 90, 3]
    assert table.adjustments == {"values of x read as missing by their code": 1, "values of x recoded": 2}


def test_recode_to_invalid_value_is_refused(read):
    assert "`recode` to a value" in read.get_error("x: {type: count, recode: {many: lots}}", build_column_csv("many"))
    assert "between 0 and 9" in read.get_error(
        "x: {type: count, range: [0, 9], recode: {many: 10}}", build_column_csv("many")
    )


def test_levels_match_as_text_then_as_numbers(read):
    variable = "x: {type: nominal, levels: [None, NA, 1.1, 1.10, 2, '1,000']}"
    assert read.get_values(variable, build_column_csv("none ", "NA", "1.10", "1.1", "2.0", "2,0", "")) == [
        0,
        1,
        3,
        2,
        4,
        4,
        None,
    ]
    assert "`1.100` in row 2\n    `1` in row 3" in read.get_error(variable, build_column_csv("1.100", "1"))
    assert "differ only as text" in read.get_error(variable, {"x": [1.1]})


def test_levels_escaped_by_export_are_read(read):
    content = encode_csv([["x"], ["-"], ["+"], ["++"]])
    assert read.get_values("x: {type: ordinal, levels: ['-', '+', '++']}", content) == [0, 1, 2]


def test_level_overrides_study_wide_missing_code(read):
    assert read.get_values("x: {type: ordinal, levels: [8, 9]}", build_column_csv("9", "99"), "missing: [9, 99]") == [
        1,
        None,
    ]


@pytest.mark.parametrize(
    "text",
    [
        *("2027-03-14", "2027/3/14", "20270314", "14.03.2027", "3/14/2027", "14 March 2027", "14MAR2027"),
        *("Mar 14, 2027", "2027-03-14T23:30:00-05:00", "2027-03-14 00:00:00", "3/14/2027 1:05 PM"),
    ],
)
def test_date_formats_are_parsed(read, text):
    assert read.get_values(DATE, build_column_csv(text, "")) == [*convert_to_days("2027-03-14"), None]


def test_date_order_comes_from_column_or_protocol(read):
    assert read.get_values(DATE, build_column_csv("01/02/2027", "13/02/2027")) == convert_to_days(
        "2027-02-01", "2027-02-13"
    )
    assert read.get_values(DATE, build_column_csv("01/02/2027", "02/13/2027")) == convert_to_days(
        "2027-01-02", "2027-02-13"
    )
    assert read.get_values(DATE, build_column_csv("01/02/2027"), "dates: month-first") == convert_to_days("2027-01-02")
    assert read.get_values(DATE, build_column_csv("02/02/2027")) == convert_to_days("2027-02-02")


@pytest.mark.parametrize(
    ("cells", "settings", "expected_message"),
    [
        (["01/02/2027", "2027-02-13"], "", "dates: day-first"),
        (["13/02/2027", "02/13/2027"], "", "mixes two orders"),
        (["13/02/2027"], "dates: month-first", "`13/02/2027` in row 2"),
        (["14/03/27"], "dates: day-first", "two digits"),
        (["46460"], "", "count of days"),
        (["2027-02-30"], "", "must be a date"),
        (["0227-02-03"], "", "must be a date"),
        (["2027-02"], "", "must be a date"),
    ],
)
def test_ambiguous_date_is_refused(read, cells, settings, expected_message):
    assert expected_message in read.get_error(DATE, build_column_csv(*cells), settings)


def test_range_resolves_century_but_not_date_order(read):
    born = "x: {type: date, range: [1930-01-01, 2020-12-31]}"
    assert read.get_values(born, build_column_csv("14/03/45", "14/03/05"), "dates: day-first") == convert_to_days(
        "1945-03-14", "2005-03-14"
    )
    assert "two digits" in read.get_error(born, build_column_csv("14/03/05"))


def test_dropped_time_of_day_is_counted(read):
    table = read(DATE, build_column_csv("2027-03-14 08:00", "2027-03-14 00:00:00"))
    assert table.adjustments == {"times of day dropped from the dates in x": 1}


def test_invalid_derived_values_are_refused(read):
    given = "a: {type: continuous}, b: {type: continuous}"
    text = "a,b\n1,2\n4,0\n6,2\n,2\n"
    table = read(f"{given}, x: {{type: continuous, from: a / b}}", text)
    assert list(table.adjustments.values()) == [1]
    assert "3 in row 4" in read.get_error(f"{given}, x: {{type: continuous, from: a / b, range: [0, 1]}}", text)
    assert "0.5 in row 2" in read.get_error(f"{given}, x: {{type: count, from: a / b}}", text)
    assert "none of its levels: row 4" in read.get_error(
        f"{given}, x: {{type: ordinal, levels: [1, 4], from: a}}", text
    )


def test_invalid_cell_gives_no_finding_for_derived_values(read):
    variables = "a: {type: count, range: [0, 5]}, x: {type: count, from: a + 1, range: [0, 6]}"
    assert read.get_error(variables, "a\n50\n").count("error") == 1


def test_number_syntax_matches_python_float(read):
    for text in map("".join, (letters for size in (1, 2, 3) for letters in product("-./1", repeat=size))):
        try:
            expected = float(text)
        except ValueError:
            assert "must be a number" in read.get_error(NUMBER, f"x,y\n2,a\n{text},a\n")
        else:
            assert read.get_values(NUMBER, f"x,y\n2,a\n{text},a\n") == [2, expected]


@pytest.mark.parametrize("settings", ["", "decimal: ','", "decimal: '.'"])
def test_decimal_mark_may_differ_by_column(read, settings):
    table = read(f"{NUMBER}, y: {{type: continuous}}", 'x,y\n"60,5",22.4\n"81,25",1.234\n', settings)
    assert (table.columns["x"].tolist(), table.columns["y"].tolist()) == ([60.5, 81.25], [22.4, 1.234])


def test_three_decimals_with_both_marks_require_range(read):
    text = "x;y\n1.234;22.4\n"
    other = "y: {type: continuous}"
    assert "`range`" in read.get_error(f"{NUMBER}, {other}", text, "decimal: ','")
    assert read.get_values(f"x: {{type: continuous, range: [0, 5]}}, {other}", text, "decimal: ','") == [1.234]
    assert read.get_values(f"x: {{type: continuous, range: [50, 5000]}}, {other}", text, "decimal: ','") == [1234]


def test_numbers_that_differ_by_rounding_error_are_tied(read):
    third = 1 / 3
    cells = [2.000000000000007, 1.9999999999997726, 2.0000001, third, third + 2e-16, 1700000000001.0, 1700000000002.0]
    assert read.get_values(NUMBER, {"x": cells}) == [2, 2, 2.0000001, third, third, 1700000000001, 1700000000002]


def test_study_wide_spellings_of_yes_and_no_apply_where_a_variable_has_none(read):
    variables = "x: {type: binary}, y: {type: binary, positive: nein, negative: ja}"
    table = read(variables, "x,y\nJa,ja\nnein,nein\nyes,ja\n", "positive: [ja, j], negative: nein")
    assert (table.columns["x"].tolist(), table.columns["y"].tolist()) == ([1, 0, 1], [0, 1, 0])
    assert read.get_values("x: {type: binary}", "x\n1\n2\n", "positive: 2, negative: 1") == [0, 1]
    with pytest.raises(StudyError, match=r"both `data.positive` and `data.negative`"):
        read.build_plan("x: {type: binary}", "positive: j, negative: J")
