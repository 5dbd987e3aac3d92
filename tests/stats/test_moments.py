import numpy as np
import pytest

from protocolkit.stats.moments import compute_moments, compute_quantiles


def test_moments_frequency_weights_equal_repeated_rows():
    random = np.random.default_rng(0)
    values = random.normal(size=(1, 12)).round(1)
    weights = random.integers(0, 3, (20, 12)).astype(float)
    summary = compute_moments(values, weights)
    actual = np.array(compute_quantiles(values, weights, [0.1, 0.25, 0.5]))
    for study, counts in enumerate(weights):
        rows = np.repeat(values[0], counts.astype(int))
        assert (summary.mean[study], summary.sd[study]) == pytest.approx((rows.mean(), rows.std(ddof=1)))
        assert actual[:, study] == pytest.approx(np.quantile(rows, [0.1, 0.25, 0.5], method="averaged_inverted_cdf"))


def test_moments_zero_weight_ignores_nonfinite_values():
    values = np.array([[1, np.nan, 3, np.inf]])
    weights = np.array([[1.0, 0, 1, 0]])
    assert compute_moments(values, weights).variance == 2
    assert compute_quantiles(values, weights, [0.5]) == [2]


def test_moments_rounding_error_gives_zero_variance():
    assert compute_moments(np.array([[1.2 - 0.9, 2.2 - 1.9, 0.3]]), np.ones((1, 3))).variance == 0


@pytest.mark.parametrize("rows", [0, 3])
def test_moments_empty_sample_returns_nan(rows):
    values = np.ones((1, rows))
    weights = np.zeros((1, rows))
    assert np.isnan([compute_moments(values, weights).mean, *compute_quantiles(values, weights, [0.5])]).all()
