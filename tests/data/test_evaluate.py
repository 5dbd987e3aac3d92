from math import inf, nan

import numpy as np
import pytest

from protocolkit.data.evaluate import evaluate_condition

GIVEN = (
    "a: {type: continuous, indeterminate: [i]}, b: {type: continuous},"
    "grade: {type: ordinal, levels: {0: low, 5: mid, 9: high}}, day: {type: date}"
)
TEXT = "a,b,grade,day\n1.2,0.9,low,2027-02-27\n4,0,high,2027-03-01\n,2,mid,\ni,2,,2028-03-01\n"


@pytest.mark.parametrize(
    ("kind", "formula", "expected"),
    [
        ("continuous", "a - b", [0.3, 4, nan, inf]),
        ("continuous", "-b ^ 2 + 2 * 3", [5.19, 6, 2, 2]),
        ("continuous", "a / b", [1.333333333333, nan, nan, inf]),
        ("continuous", "log(b / b) + sqrt(abs(0 - 4))", [2, nan, 2, 2]),
        ("continuous", "max(a, b) + min(a, b) - mean(a, b)", [1.05, 2, nan, inf]),
        ("continuous", "if(b > 1, b, a)", [1.2, 4, 2, 2]),
        ("continuous", "if(a > 2, 1, 0)", [0, 1, nan, inf]),
        ("continuous", "day - '2027-02-28'", [-1, 1, nan, 367]),
        ("binary", "a - b >= 0.3", [1, 1, nan, inf]),
        ("binary", "a > 2 and b < 1", [0, 1, 0, 0]),
        ("binary", "a > 2 or b > 1", [0, 1, 1, 1]),
        ("binary", "a > 2 or b < 1", [1, 1, nan, inf]),
        ("binary", "not a == 4", [1, 0, nan, inf]),
        ("binary", "grade >= 'mid'", [0, 1, 1, nan]),
        ("binary", "grade in ['low', 9]", [1, 1, 0, nan]),
        ("binary", "missing(a)", [0, 0, 1, 0]),
        ("binary", "indeterminate(a)", [0, 0, 0, 1]),
        ("ordinal, cuts: [0.3, 4], levels: [s, m, l]", "a - b", [1, 2, nan, inf]),
    ],
)
def test_evaluate_formula_gives_expected_values(read, kind, formula, expected):
    table = read(f'{GIVEN}, x: {{type: {kind}, from: "{formula}"}}', TEXT)
    np.testing.assert_allclose(table.columns["x"], expected, rtol=1e-12)


def test_evaluate_difference_of_decimals_meets_cutoff_exactly(read):
    plan = read.build_plan("x: {type: continuous}, y: {type: continuous}")
    tenths = np.arange(3, 3000)
    columns = {"x": tenths / 10, "y": (tenths - 3) / 10}
    assert evaluate_condition("x - y == 0.3", plan.variables, columns, len(tenths)).all()
    assert not evaluate_condition("x - y > 0.3 or x - y < 0.3", plan.variables, columns, len(tenths)).any()
