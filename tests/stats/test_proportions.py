"""Expected values are from R's prop.test and binom.test, and its survey package."""

import numpy as np
import pytest
from scipy.stats import binom

from protocolkit.stats.proportions import estimate_clustered_proportion, estimate_proportion

COUNTS = np.array([0.0, 7, 20])
TOTALS = np.full(3, 20.0)


@pytest.mark.parametrize(
    ("method", "lower", "upper", "p"),
    [
        ("wilson", [0, 0.181191824, 0.838874842], [0.161125158, 0.567145723, 1], 0.0112394367),
        ("clopper-pearson", [0, 0.153909205, 0.831566529], [0.168433471, 0.592188535, 1], 0.0210289275),
    ],
)
def test_proportion_interval_and_p_value_match_r(method, lower, upper, p):
    estimate = estimate_proportion(COUNTS, TOTALS, method)
    assert np.array(estimate.compute_interval(0.95)) == pytest.approx(np.array([lower, upper]))
    assert estimate.compute_p_value(0.6, "below")[1] == pytest.approx(p)


def test_wald_proportion_at_boundary_has_no_interval():
    estimate = estimate_proportion(COUNTS, TOTALS, "wald-proportion")
    assert estimate.compute_interval(0.95)[0] == pytest.approx([np.nan, 0.140963, np.nan], abs=1e-6, nan_ok=True)
    assert estimate.reason


def test_clopper_pearson_coverage_is_at_least_nominal():
    counts = np.arange(21.0)
    true_proportions = np.linspace(0.01, 0.99, 99)[:, None]
    lower, upper = estimate_proportion(counts, np.full(21, 20.0), "clopper-pearson").compute_interval(0.95)
    assert (
        np.sum(
            binom.pmf(counts, 20, true_proportions) * ((lower <= true_proportions) & (true_proportions <= upper)),
            axis=1,
        ).min()
        >= 0.95
    )


def test_clustered_proportion_variance_equals_ratio_estimator():
    estimate = estimate_clustered_proportion(np.array([[2.0, 0, 3, 1, 1, 4, 0]]), np.array([[3.0, 2, 3, 1, 4, 4, 1]]))
    assert (estimate.se.item(), estimate.df.item()) == pytest.approx((0.168805812, 6))


@pytest.mark.parametrize(("counts", "effective"), [([2.0, 2, 2, 2], 4), ([0.0, 0, 0, 0], 4), ([1.0, 1, 1, 1], 8)])
def test_effective_size_is_cluster_count_at_boundary_and_at_most_row_count(counts, effective):
    assert estimate_clustered_proportion(np.array([counts]), np.full((1, 4), 2.0)).effective_total.item() == effective


def test_clustered_proportion_single_participant_has_no_interval():
    estimate = estimate_clustered_proportion(np.array([[2.0, 0]]), np.array([[3.0, 0]]))
    assert np.isnan(estimate.compute_interval(0.95)).all()
    assert "fewer than two" in estimate.reason
