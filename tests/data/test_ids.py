"""Ids that are alike, rounded or undeclared. All data are invented."""

import pytest
from support import run_analyses

from protocolkit.diagnostics import StudyError

STUDY = "id: {type: id}, x: {type: continuous}"


@pytest.mark.parametrize(("first", "second"), [("L02", "l02"), ("É1", "é1"), ("É1", "e\u03011")])
def test_ids_that_differ_in_case_are_refused_until_the_protocol_decides(read, first, second):
    text = f"id,x\n{first},1\nK1,2\n{second},3\n"
    assert f"`{first}` in row 2\n    `{second}` in row 4" in read.get_error(STUDY, text, unit="lesion")
    assert read(STUDY, text, "id_case: ignore", unit="lesion").participant.tolist() == [1, 0, 1]
    assert len(set(read(STUDY, text, "id_case: distinguish", unit="lesion").participant)) == 3
    assert "is repeated" in read.get_error(STUDY, text, "id_case: ignore")


def test_long_ids_whose_last_digits_a_spreadsheet_zeroed_are_refused(read):
    def build_csv(ending):
        return "id,x\n" + "".join(f"12345678901234{digit}{ending},1\n" for digit in range(6))

    assert "rounded" in read.get_error(STUDY, build_csv("000"))
    assert len(read(STUDY, build_csv("007"))) == 6


def build_long_csv(header, ids):
    return f"{header},x\n" + "".join(f"{text},{index % 7}\n" for index, text in enumerate(ids))


@pytest.mark.parametrize(
    ("header", "ids"),
    [("Patient ID", [1, 1, 2, 3, 3, 3, 4]), ("hasta", [*range(10)] * 3), ("subject", [*range(3000)] * 2)],
)
def test_undeclared_id_that_repeats_is_refused(read, header, ids):
    text = build_long_csv(header, ids)
    assert f"`{header}` repeats" in read.get_error("x: {type: count}", text)
    assert len(read("x: {type: count}", text, "one_row_per_participant: true")) == len(ids)


@pytest.mark.parametrize(
    ("header", "ids"),
    [("id", [*range(20), 3, 7]), ("centre", [1, 2, 3] * 10), ("age", [50, 50, 51, 52, 52, 52, 53, 54, 55, 56, 57, 57])],
)
def test_few_repeats_or_a_grouping_column_are_no_evidence(read, header, ids):
    assert len(read("x: {type: count}", build_long_csv(header, ids))) == len(ids)


def test_undeclared_id_is_found_by_its_visits(read):
    rows = [(f"A{person}", visit) for person in range(9) for visit in range(1 + person % 3)]
    text = "row,hasta,visit,x\n" + "".join(f"{index},{name},{visit},4\n" for index, (name, visit) in enumerate(rows))
    assert "`hasta` repeats" in read.get_error("x: {type: count}", text)


def test_more_than_twice_the_planned_rows_without_an_id_is_refused():
    text = """
    design: {type: cohort}
    participants: {planned: 3}
    variables: {x: {type: count}}
    analyses: {all: {kind: describe, variables: [x]}}
    """
    assert run_analyses(text, {"x": [4] * 6})["flow"]["participants"] == 6
    with pytest.raises(StudyError, match=r"7 rows .* `participants.planned` is 3"):
        run_analyses(text, {"x": [4] * 7})


@pytest.mark.parametrize("header", ["pair", "Site ID", "scan date"])
def test_groups_of_equal_size_are_no_undeclared_id(read, header):
    assert len(read("x: {type: count}", build_long_csv(header, [*range(12)] * 2))) == 24


def test_column_with_planned_number_of_values_is_refused_as_undeclared_id():
    text = """
    design: {type: cohort}
    participants: {planned: 12}
    variables: {x: {type: count}}
    analyses: {all: {kind: describe, variables: [x]}}
    """
    ids = [f"S{person}" for person in range(12) for _ in range(1 + person % 3)]
    with pytest.raises(StudyError, match="`Kennung` repeats"):
        run_analyses(text, {"Kennung": ids, "x": [4] * len(ids)})
