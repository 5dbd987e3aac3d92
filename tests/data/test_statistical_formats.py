"""Value labels, missing values and display formats of SPSS, Stata and SAS files. All data are invented."""

from datetime import date
from math import inf

import numpy as np
import pandas as pd
import pyreadstat
import pytest

NUMBER = "x: {type: continuous}"
DAYS_SINCE_1960 = (date(2024, 3, 1) - date(1960, 1, 1)).days
SECONDS_SINCE_1582 = (date(2024, 3, 1) - date(1582, 10, 14)).days * 86_400


@pytest.fixture
def write(tmp_path):
    def write_file(suffix, values, **options):
        path = tmp_path / f"data.{suffix}"
        writer = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
        writer(pd.DataFrame({"x": values}), path, **{key: {"x": value} for key, value in options.items()})
        return path

    return write_file


def test_extended_missing_value_is_not_the_level_with_its_letter(read, write):
    path = write("dta", [1, 2, "m", "f"], missing_user_values=["m", "f"], variable_value_labels={1: "M", 2: "F"})
    assert read.get_values("x: {type: nominal, levels: [F, M]}", path) == [1, 0, None, None]
    assert read("x: {type: nominal, levels: [F, M]}", path).corrections == {"extended_missing"}
    path = write("dta", [1, 2, "m", "f"], missing_user_values=["m", "f"])
    assert read.get_values("x: {type: count, indeterminate: [.m]}", path) == [1, 2, inf, None]
    assert "is missing: rows 3 and 4" in read.get_error("x: {type: id}", path)


def test_column_of_only_missing_values_is_read(read, write):
    assert read.get_values(NUMBER, write("dta", ["a", "b", 1.5], missing_user_values=["a", "b"])) == [None, None, 1.5]


@pytest.mark.parametrize("label", ["Unknown", "not recorded", "999 = missing", "Don't know"])
def test_value_labelled_unknown_is_missing(read, write, label):
    assert read.get_values(NUMBER, write("sav", [50.0, 999], variable_value_labels={999: label})) == [50, None]


def test_binary_zero_labelled_unknown_is_not_negative(read, write):
    path = write("sav", [0.0, 1, 2], variable_value_labels={0: "unknown", 1: "yes", 2: "no"})
    assert read.get_values("x: {type: binary}", path) == [None, 1, 0]


@pytest.mark.parametrize("code", [99.0, -1.0, 5000.0])
def test_labelled_number_outside_the_others_is_refused_until_declared(read, write, code):
    path = write("sav", [50.0, 61, 72, code], variable_value_labels={code: "bilinmiyor"})
    assert "= bilinmiyor` in row 4" in read.get_error(NUMBER, path)
    assert read.get_values(NUMBER, path, f"missing: [{code}]")[3] is None
    assert read.get_values(f"x: {{type: continuous, recode: {{{code}: {code}}}}}", path)[3] == code


def test_labelled_ends_of_a_scale_are_values(read, write):
    labels = {0: "no pain", 10: "worst pain", 99: "99 or more"}
    assert read.get_values(NUMBER, write("sav", [0.0, 4, 5, 6, 10, 99], variable_value_labels=labels)) == [
        0,
        4,
        5,
        6,
        10,
        99,
    ]


def test_measurements_stored_as_labels_are_never_read_as_their_codes(read, write):
    path = write("dta", [1, 2], variable_value_labels={1: "10,5", 2: "4,5"})
    assert read.get_values(NUMBER, path) == [10.5, 4.5]
    path = write("dta", [1, 2], variable_value_labels={1: "12 mm", 2: "<5"})
    assert "`<5` in row 2" in read.get_error("x: {type: continuous, unit: mm}", path)


@pytest.mark.parametrize(
    ("suffix", "display_format", "value"),
    [
        *(("dta", name, DAYS_SINCE_1960) for name in ("%td", "%tdnn/dd/CCYY", "%-tdMon_DD", "%dD_m_Y")),
        ("dta", "%tcDDmonCCYY_HH:MM", (DAYS_SINCE_1960 + 0.5) * 86_400_000),
        ("dta", "%tC", (DAYS_SINCE_1960 + 1) * 86_400_000 + 26_000),  # 27 leap seconds: one second before midnight
        *(("sav", name, SECONDS_SINCE_1582) for name in ("ADATE10", "EDATE8", "SDATE10", "JDATE7", "MOYR8")),
        ("sav", "DATETIME23.2", SECONDS_SINCE_1582 + 3600),
        *(("xpt", name, DAYS_SINCE_1960) for name in ("DDMMYYP10", "WORDDATE18", "E8601DA10", "MONYY7", "YEAR4")),
        ("xpt", "E8601DT19", DAYS_SINCE_1960 * 86_400 + 3600),
    ],
)
def test_every_date_format_gives_the_same_day(read, write, suffix, display_format, value):
    path = write(suffix, [float(value), None], variable_format=display_format)
    assert read.get_values("x: {type: date}", path) == [(date(2024, 3, 1) - date(1970, 1, 1)).days, None]


def test_time_or_month_is_read_neither_as_seconds_nor_as_days(read, write):
    assert "`1:30:00`" in read.get_error(NUMBER, write("sav", [5400.0], variable_format="TIME8"))
    assert "must be a date" in read.get_error("x: {type: date}", write("dta", [770.0], variable_format="%tm"))


def test_user_missing_range_of_dates_is_missing(read, write):
    late = SECONDS_SINCE_1582 + 86_400.0
    path = write("sav", [late - 86_400, late], variable_format="DATE11", missing_ranges=[{"lo": late, "hi": late * 2}])
    assert read.get_values("x: {type: date}", path)[1] is None


def test_sas_percent_format_is_read_as_it_shows(read, write):
    assert read.get_values("x: {type: continuous, unit: '%'}", write("xpt", [0.07], variable_format="PERCENT8")) == [7]


@pytest.mark.parametrize("encoding", ["latin-1", "latin_1", "windows-1252"])
def test_declared_encoding_applies_to_stata(read, tmp_path, encoding):
    pd.DataFrame({"x": ["bénin"]}).to_stata(tmp_path / "data.dta", version=114)
    assert read.get_values("x: {type: nominal, levels: [bénin]}", tmp_path / "data.dta", f"encoding: {encoding}") == [0]


def test_ids_past_the_precision_of_their_type_are_refused(read, tmp_path):
    frame = pd.DataFrame({"x": np.array([16_777_215, 202_300_001], dtype="float32")})
    frame.to_stata(tmp_path / "data.dta")
    for source in (frame, tmp_path / "data.dta", {"x": [1.0, 2.0**53 + 1]}):
        message = read.get_error("x: {type: id}", source)
        assert ("rounded" in message, "in row 2" in message, "in row 1" in message) == (True, True, False)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([50.0, 60, 70, 0], {0: "nicht gemessen"}),
        ([5.0, 60, 70, 0], {0: "age unknown"}),
        ([50.0, 60, 130, 99], {99: "verweigert"}),
        ([1.0, 2, 3, 9], {1: "schlecht", 5: "gut", 9: "weiss nicht"}),
    ],
)
def test_labelled_code_near_the_measurements_is_refused(read, write, values, labels):
    assert "in row 4" in read.get_error(NUMBER, write("sav", values, variable_value_labels=labels))


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0.0, 40, 50, 70], {0: "no pain", 100: "worst pain"}),
        ([0.0, 2, 20, 35], {0: "never smoked"}),
        ([1.0, 4, 7, 9], {1: "poor", 9: "excellent"}),
        ([50.0, 60, 70, 90], {90: ">89"}),
    ],
)
def test_labelled_measurement_is_read_as_its_code(read, write, values, labels):
    assert read.get_values(NUMBER, write("sav", values, variable_value_labels=labels)) == values


@pytest.mark.parametrize("labels", [["1,200.5", "2,000.5"], ["1200.5 minutes", "2000.5 minutes"]])
def test_label_with_thousands_or_long_unit_replaces_its_code(read, write, labels):
    path = write("dta", [1, 2], variable_value_labels=dict(enumerate(labels, 1)))
    assert read.get_values("x: {type: continuous, unit: minutes}", path) == [1200.5, 2000.5]
