import numpy as np
import pytest

from protocolkit.stats.sequential import (
    compute_crossing_probabilities,
    compute_inflation_factor,
    compute_sequential_boundaries,
)

# From R's rpact: getDesignGroupSequential and getDesignCharacteristics.
RPACT = [
    ("haybittle-peto", (0.5, 1), 0.05, 2, 0.8, [3, 1.96729], 1.00314),
    ("obrien-fleming", (1 / 3, 2 / 3, 1), 0.05, 2, 0.8, [3.47109, 2.45443, 2.00404], 1.01741),
    ("pocock", (0.25, 0.5, 0.75, 1), 0.05, 2, 0.8, [2.3613] * 4, 1.20248),
    ("spending-obrien-fleming", (0.4, 0.75, 1), 0.025, 1, 0.8, [3.35687, 2.34491, 2.01249], 1.01866),
    ("spending-pocock", (0.3, 0.6, 1), 0.05, 2, 0.9, [2.31184, 2.32097, 2.26891], 1.14719),
]


@pytest.mark.parametrize(("family", "looks", "alpha", "sides", "power", "limits", "factor"), RPACT)
def test_boundaries_and_inflation_match_rpact(family, looks, alpha, sides, power, limits, factor):
    z = compute_sequential_boundaries(looks, family, alpha, sides)
    assert z == pytest.approx(limits, abs=5e-5)
    assert compute_inflation_factor(looks, z, alpha, sides, power) == pytest.approx(factor, abs=2e-4)


@pytest.mark.parametrize("family", [row[0] for row in RPACT])
def test_boundaries_simulated_null_crossing_rate_equals_alpha(family):
    looks = (0.05, 0.06, 0.5, 0.99, 1.0)
    z = compute_sequential_boundaries(looks, family, 0.05, 2)
    steps = np.random.default_rng(1).normal(size=(200_000, 5)) * np.sqrt(np.diff([0, *looks]))
    crossed = np.abs(steps.cumsum(axis=1) / np.sqrt(looks)) > z
    assert crossed.any(axis=1).mean() == pytest.approx(0.05, abs=0.0017)
    assert 2 * compute_crossing_probabilities(looks, z, 2).sum() == pytest.approx(0.05, abs=1e-7)


def test_spending_boundary_is_independent_of_later_looks():
    assert compute_sequential_boundaries((0.3, 1), "spending-pocock", 0.05, 2)[0] == pytest.approx(2.31184, abs=5e-5)
