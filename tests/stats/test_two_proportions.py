"""Expected values are from R's ratesci (without skewness correction), chisq.test and fisher.test."""

import itertools

import numpy as np
import pytest
from scipy.special import xlogy

from protocolkit.stats import two_proportions


def build_table(*cells):
    return two_proportions.TwoByTwoTable(*(np.array([float(cell)]) for cell in cells))


@pytest.mark.parametrize(
    ("contrast", "cells", "expected"),
    [
        (two_proportions.estimate_risk_difference, (56, 70, 48, 80), (0.2, 0.05283, 0.33817)),
        (two_proportions.estimate_risk_difference, (12, 20, 14, 21), (-0.066667, -0.35024, 0.22571)),
        (two_proportions.estimate_risk_ratio, (65, 100, 15, 100), (4.3333, 2.7156, 7.1273)),
        (two_proportions.estimate_risk_ratio, (14, 25, 0, 25), (np.inf, 4.0616, np.inf)),
        (two_proportions.estimate_risk_ratio, (0, 25, 16, 25), (0, 0, 0.21449)),
        (two_proportions.estimate_odds_ratio, (65, 100, 15, 100), (10.524, 5.3173, 20.807)),
        (two_proportions.estimate_odds_ratio, (13, 13, 173, 1598), (np.inf, 27.733, np.inf)),
    ],
)
def test_score_intervals_match_r(contrast, cells, expected):
    estimate = contrast(build_table(*cells), "score")
    assert np.concatenate([estimate.value, *estimate.compute_interval(0.95)]) == pytest.approx(expected, rel=1e-4)


def test_restricted_estimates_maximize_the_likelihood():
    for x1, x2, difference in itertools.product((0, 3, 10), (0, 5, 14), (-0.7, -0.1, 0, 0.4)):

        def compute_log_likelihood(p1, x1=x1, x2=x2, difference=difference):
            p2 = np.clip(p1 - difference, 0, 1)
            return xlogy(x1, p1) + xlogy(10 - x1, 1 - p1) + xlogy(x2, p2) + xlogy(14 - x2, 1 - p2)

        grid = np.linspace(max(0, difference), min(1, 1 + difference), 2001)
        actual, _ = two_proportions.solve_restricted_difference(x1 / 10, x2 / 14, 1.4, difference)
        assert actual == pytest.approx(grid[compute_log_likelihood(grid).argmax()], abs=1e-3)


@pytest.mark.parametrize(
    ("contrast", "null"),
    [
        (two_proportions.estimate_risk_difference, 0),
        (two_proportions.estimate_risk_ratio, 1),
        (two_proportions.estimate_odds_ratio, 1),
    ],
)
def test_score_interval_all_small_tables_agrees_with_n_minus_1_test(contrast, null):
    x1, x2 = np.indices((7, 10), dtype=float).reshape(2, -1)[:, 1:-1]
    groups = two_proportions.TwoByTwoTable(x1, np.full_like(x1, 6), x2, np.full_like(x1, 9))
    estimate = contrast(groups, "score")
    lower, upper = estimate.compute_interval(0.95)
    assert np.all((lower <= estimate.value) & (estimate.value <= upper) & (lower < upper))
    assert estimate.statistic(null) ** 2 == pytest.approx(
        two_proportions.run_equality_test(groups, "chi-square").statistic * 14 / 15
    )
    assert np.array_equal(estimate.compute_p_value(null) < 0.05, (lower > null) | (upper < null))


@pytest.mark.parametrize(
    ("method", "side", "p"),
    [
        ("chi-square", "two-sided", 0.0187153643),
        ("chi-square-yates", "two-sided", 0.0419459264),
        ("fisher", "two-sided", 0.0277826702),
        ("fisher", "above", 0.0203334157),
    ],
)
def test_equality_test_matches_r(method, side, p):
    assert two_proportions.run_equality_test(build_table(12, 20, 5, 21), method).compute_p_value(
        side
    ).item() == pytest.approx(p)


@pytest.mark.parametrize("method", ["chi-square", "chi-square-yates", "fisher"])
def test_equality_test_without_events_returns_p_of_one(method):
    assert two_proportions.run_equality_test(build_table(0, 8, 0, 9), method).compute_p_value().item() == 1
