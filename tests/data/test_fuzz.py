"""For any bytes, reading returns a valid table or raises StudyError."""

import random

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from protocolkit.data.loader import read_table
from protocolkit.diagnostics import StudyError

VARIABLES = (
    "id: {type: id}, age: {type: count, per: participant, missing: [999]}, day: {type: date}, result: {type: binary},"
    "x: {type: continuous, unit: '%', range: [0, 50], indeterminate: [failed]}, y: {type: continuous, from: x / age}"
)
TEXT = (
    "id,redcap_event_name,redcap_repeat_instrument,age,day,result,x\n"
    "A,a,,50,,,\nA,a,lesion,,2027-01-05,yes,1.5\nA,a,lesion,,13/01/2027,0,failed\nB,b,lesion,,,NA,2\n"
)
PIECES = [*',;\t"\n\r.-/: 019eE%\xa0−é\0', "\n\n", "id", "Total", "1,234", "1e999", "31 Feb 27", "lesion", "999"]
FRAME = pd.DataFrame({"id": ["A", "B"], "age": [50, 999], "day": "2027-01-05", "result": [1, 0], "x": [1.5, None]})
ROUNDS = 400


def is_read(plan, path, content):
    path.write_bytes(content)
    try:
        table = read_table(plan, path)
    except StudyError as error:
        assert all(finding.message and finding.remedy for finding in error.findings)
        return False
    assert set(table.columns) == set(plan.variables)
    assert all(len(column) == len(table) > 0 and not np.isneginf(column).any() for column in table.columns.values())
    return True


@pytest.mark.parametrize("unit", ["participant", "lesion"])
def test_read_mutated_text_returns_table_or_study_error(read, tmp_path, unit):
    plan = read.build_plan(VARIABLES, unit=unit)
    generator = random.Random(1)
    outcomes = set()
    for _ in range(ROUNDS):
        text = generator.choice([TEXT, FRAME.to_csv(index=False), FRAME.to_csv(sep=";", decimal=",")])
        for _ in range(generator.randint(1, 4)):
            index = generator.randrange(len(text) + 1)
            text = text[:index] + generator.choice(["", *PIECES]) + text[index + generator.choice([0, 0, 1, 3, 200]) :]
        outcomes.add(is_read(plan, tmp_path / "data.csv", text.encode(generator.choice(["utf-8", "utf-16"]))))
    assert outcomes == {True, False}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "sav", "dta", "xpt"])
def test_read_damaged_bytes_returns_table_or_study_error(read, tmp_path, suffix):
    plan = read.build_plan(VARIABLES)
    generator = random.Random(2)
    path = tmp_path / f"data.{suffix}"
    writers = {"csv": FRAME.to_csv, "xlsx": FRAME.to_excel, "parquet": FRAME.to_parquet}
    writers.get(suffix, lambda path: getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")(FRAME, path))(path)
    original = path.read_bytes()
    assert is_read(plan, path, original)
    for _ in range(ROUNDS // 8):
        content = bytearray(
            original[: generator.choice([len(original), len(original), generator.randrange(1, len(original))])]
        )
        for _ in range(generator.randint(1, 3)):
            content[generator.randrange(len(content))] = generator.randrange(256)
        is_read(plan, path, bytes(content))
