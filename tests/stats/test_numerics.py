import numpy as np
import pytest

from protocolkit.stats.numerics import bisect, find_decreasing_root

ROOTS = np.array([-0.999, -0.3, 0, 1e-7, 0.123456, 0.9])
SHAPES = {
    "steep": lambda x: np.tanh(3000 * (ROOTS - x)),
    "flat at its root": lambda x: (ROOTS - x) ** 3,
    "discontinuous": lambda x: np.where(x < ROOTS, np.inf, -1),
    "zero beyond its root": lambda x: np.maximum(ROOTS - x, 0),
    "NaN beyond its root": lambda x: np.where(x < ROOTS, 1, np.nan),
    "without a root": lambda x: ROOTS + 3 - x,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_find_decreasing_root_irregular_function_matches_bisection(shape):
    with np.errstate(all="ignore"):
        actual = find_decreasing_root(SHAPES[shape], -1.0, 1.0)
    assert actual == pytest.approx(bisect(lambda x: SHAPES[shape](x) > 0, -1.0, 1.0), abs=2e-11, rel=0)


def test_find_decreasing_root_smooth_function_takes_under_20_calls():
    calls = []
    actual = find_decreasing_root(lambda x: calls.append(x) or np.exp(ROOTS) - np.exp(x), -1.0, 1.0)
    assert actual == pytest.approx(ROOTS, abs=1e-15, rel=0)
    assert len(calls) < 20
