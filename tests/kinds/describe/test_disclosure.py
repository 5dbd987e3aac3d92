"""No description gives the data of one or two participants, directly or by subtraction. All data are invented."""

import json

import numpy as np
import pandas as pd
import pytest

import protocolkit

PROTOCOL = """
protocolkit: 1
title: An invented cohort
design: {type: cohort}
variables:
  patient: {type: id}
  age: {type: continuous}
  stroke: {type: binary}
  site: {type: nominal, levels: [a, b, c, d]}
  sex: {type: nominal, levels: [f, m, x]}
analyses:
  main: {kind: describe, variables: [age, stroke], by: site}
"""
SECOND_DESCRIPTION = "  overall: {kind: describe, variables: [age]}\n"


def run_description(directory, sites, source=PROTOCOL, **columns):
    (directory / "protocol.yaml").write_text(source, encoding="utf-8")
    count = len(sites)
    data = {
        "patient": range(count),
        "age": [97.25, *range(30, 29 + count)],
        "stroke": 1,
        "site": list(sites),
        "sex": "f",
    }
    return protocolkit.load(directory / "protocol.yaml").run(pd.DataFrame(data | columns))


def list_withheld_columns(results):
    columns = results.to_dict()["analyses"]["main"]["details"]["columns"]
    return [column["group"] for column in columns if column.get("withheld")]


@pytest.mark.parametrize("size", [1, 2])
def test_small_group_gives_only_its_count(tmp_path, size):
    results = run_description(tmp_path, "a" * size + "bbbbccc")
    result = results.to_dict()["analyses"]["main"]
    assert list_withheld_columns(results) == [None, "a"]
    assert result["details"]["columns"][1]["participants"] == size
    assert result["estimates"]["mean.age.b"]["value"] == 30.5 + size
    assert {result["estimates"]["proportion.stroke.a"][key] for key in ("value", "count", "total")} == {None}
    assert "97.25" not in json.dumps(result)
    results.render(tmp_path / "out", ["html"], protocolkit.Layout(figures=()))
    table = (tmp_path / "out/tables/table-1.csv").read_text("utf-8-sig")
    assert "97" not in table
    assert "withheld" in table


def test_group_of_three_is_described(tmp_path):
    results = run_description(tmp_path, "aaabbbb")
    assert list_withheld_columns(results) == []
    assert results.to_dict()["analyses"]["main"]["estimates"]["max.age.a"]["value"] == 97.25


def test_small_group_with_second_description_withholds_next_smallest(tmp_path):
    assert list_withheld_columns(run_description(tmp_path, "abbbbccc", PROTOCOL + SECOND_DESCRIPTION)) == [
        None,
        "a",
        "c",
    ]


def test_group_size_counts_participants_and_not_lesions(tmp_path):
    source = PROTOCOL.replace("type: cohort", "type: cohort, unit: lesion")
    results = run_description(tmp_path, "aaaaabbb", source, patient=[1, 1, 1, 2, 2, 3, 4, 5])
    assert list_withheld_columns(results) == [None, "a"]


@pytest.mark.parametrize("has_second_description", [False, True])
def test_no_linear_combination_of_published_means_gives_small_cell(tmp_path, has_second_description):
    source = PROTOCOL.replace("by: site", "by: site, subgroups: [sex]") + (
        SECOND_DESCRIPTION if has_second_description else ""
    )
    random = np.random.default_rng(5)
    protected_count = 0
    for _ in range(25):
        count = random.integers(8, 120)
        site = random.choice(list("abcd"), count, p=[0.5, 0.35, 0.1, 0.05])
        sex = random.choice(list("fmx"), count, p=[0.5, 0.4, 0.1])
        result = run_description(tmp_path, site, source, sex=sex).to_dict()["analyses"]["main"]
        all_rows = np.ones(count, dtype=bool)
        subsets = [
            (all_rows, result),
            *((sex == key, subset_result) for key, subset_result in result["subgroups"]["sex"]["levels"].items()),
        ]
        cells = [
            (
                rows & (site == group if group else all_rows),
                subset_result["estimates"][f"mean.age.{group}".rstrip(".")]["value"],
            )
            for rows, subset_result in subsets
            for group in ("", *"abcd")
        ]
        published = [rows for rows, mean in cells if mean is not None] + [
            all_rows if has_second_description else ~all_rows
        ]
        rank = np.linalg.matrix_rank(np.array(published, dtype=float))
        for rows in (rows for rows, _ in cells if 0 < rows.sum() < 3):
            protected_count += 1
            assert np.linalg.matrix_rank(np.array([*published, rows], dtype=float)) > rank
    assert protected_count > 25
