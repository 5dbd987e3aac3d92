import numpy as np
import pytest
from scipy import stats

from protocolkit.stats import permutation
from protocolkit.stats.random_stream import RandomStream


def open_stream():
    return RandomStream(0)


def run_group_test(values, size):
    first = 1.0 * (np.arange(len(values)) < size)[None]
    return permutation.run_group_permutation_test(values[None], first, 1 - first, open_stream)


@pytest.mark.parametrize("size", [3, 8])
def test_group_permutation_small_sample_matches_scipy(size):
    values = np.random.default_rng(size).lognormal(size=11).round(1)
    groups = values[:size], values[size:]
    one_sided = stats.permutation_test(groups, lambda a, b: a.mean() - b.mean(), alternative="greater")
    two_sided = stats.permutation_test(groups, lambda a, b: abs(a.mean() - b.mean()), alternative="greater")
    test = run_group_test(values, size)
    assert (test.compute_p_value("above"), test.compute_p_value()) == pytest.approx(
        (one_sided.pvalue, two_sided.pvalue)
    )


def test_sign_flip_all_positive_gives_minimum_p_value():
    test = permutation.run_sign_flip_test(np.array([[0.0, 1, 2, 2, 5, 0.1]]), np.ones((1, 6)), open_stream)
    assert (test.compute_p_value("above"), test.compute_p_value()) == (1 / 32, 2 / 32)


@pytest.mark.parametrize("size", [60, 700])
def test_permutation_large_sample_approximates_t_test(size):
    values = np.random.default_rng(1).normal(size=2 * size) + (np.arange(2 * size) < size) * 2 / np.sqrt(size)
    assert run_group_test(values, size).compute_p_value() == pytest.approx(
        stats.ttest_ind(values[:size], values[size:]).pvalue, abs=0.015
    )
    flips = permutation.run_sign_flip_test(values[None, :size], np.ones((1, size)), open_stream)
    assert flips.compute_p_value() == pytest.approx(stats.ttest_1samp(values[:size], 0).pvalue, abs=0.015)
