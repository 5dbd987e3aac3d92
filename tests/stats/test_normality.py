import numpy as np
import pytest
from scipy import stats

from protocolkit.estimation.assumption_checks import check_equal_variance, check_normality
from protocolkit.stats.normality import compute_shapiro_wilk


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 80, 3000])
def test_shapiro_wilk_matches_scipy(n):
    values = np.random.default_rng(n).gamma(60, size=n)
    assert compute_shapiro_wilk(values) == pytest.approx(tuple(stats.shapiro(values)), rel=1e-4)


def test_equal_variance_matches_scipy():
    groups = [np.random.default_rng(n).normal(0, n / 10, n) for n in (8, 15, 30)]
    check = check_equal_variance("Equal variances", groups)
    expected = stats.levene(*groups)
    assert (check["statistic"], check["p"]) == pytest.approx(tuple(expected))
    assert check["finding"] == "evidence of unequal variances"


def test_check_normality_clustered_or_constant_values_has_no_p_value():
    values = np.random.default_rng(0).lognormal(size=50)
    assert check_normality("Normality", values, clustered=True)["statistic"] == pytest.approx(stats.skew(values))
    assert "p" not in check_normality("Normality", values, clustered=True)
    assert "could not be checked" in check_normality("Normality", np.full(5, 0.1))["finding"]
