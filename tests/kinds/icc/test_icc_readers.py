"""`readers` of an absolute ICC. Data are invented; the values from R are in benchmarks/validation/outside."""

import numpy as np
import pytest
from support import find_errors, run_analyses

STUDY = """
design: {{type: agreement, unit: {unit}}}
variables: {{id: {{type: id}}, a: {{type: continuous}}, b: {{type: continuous}}}}
analyses:
  main: {{kind: icc, raters: [a, b], {keys}}}
hypotheses:
  H1: {{statement: Invented, estimate: main.icc, claim: {{above: 0.75}}}}
"""
INDEX = np.arange(60)
FIRST = 30 + 10 * np.sin(INDEX**2)
SECOND = FIRST + 3 + np.cos(INDEX**3)


def compute_icc(first, second, ids=None, unit="participant"):
    columns = {"id": np.arange(len(first)) if ids is None else ids, "a": first, "b": second}
    return run_analyses(STUDY.format(unit=unit, keys="readers: fixed"), columns)["analyses"]["main"]["estimates"]["icc"]


@pytest.mark.parametrize(("keys", "is_refused"), [("form: absolute", True), ("form: consistency", False)])
def test_hypothesis_without_readers_is_refused_for_absolute_form(keys, is_refused):
    findings = find_errors(STUDY.format(unit="participant", keys=keys))
    assert ["`readers`" in finding.message for finding in findings] == ([True] if is_refused else [])


def test_fixed_readers_with_constant_offset_have_narrow_interval():
    icc = compute_icc(FIRST, SECOND)
    assert icc["method"] == "icc-jackknife" and 0.85 < icc["lower"] < icc["value"] < icc["upper"] < 0.95


def test_duplicated_cases_of_one_participant_add_no_precision():
    single = compute_icc(FIRST, SECOND)
    tripled = compute_icc(FIRST.repeat(3), SECOND.repeat(3), INDEX.repeat(3), "lesion")
    assert tripled["method"] == "icc-jackknife-clustered" and tripled["se"] == pytest.approx(single["se"], rel=0.03)


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ([1, 2, 3, 4], [1, 2, 3, 4], "agree perfectly"),
        ([1, 2, 3, 4], [1, 2, 3, 5], "without one case"),
        ([1, 5], [2, 4], "needs three"),
    ],
)
def test_jackknife_of_degenerate_readings_gives_reason(first, second, reason):
    icc = compute_icc(first, second)
    assert icc["value"] > 0 and icc["lower"] is None and reason in icc["reason"]
