import numpy as np
import pytest
from scipy import stats

from protocolkit.stats import order_statistics, rank_tests
from protocolkit.stats.rank_null_distributions import build_sign_null
from protocolkit.stats.ranks import Ranking


def compute_limits(estimate, level=0.95):
    return [limit.item() for limit in estimate.compute_interval(level)]


@pytest.mark.parametrize("decimals", [0, 2, 12])
def test_unpaired_shift_equals_median_of_differences(decimals):
    random = np.random.default_rng(decimals)
    values = random.lognormal(2, 1, (1, 700)).round(decimals)
    weights = random.integers(0, 3, (1, 700))
    first = weights * (np.arange(700) < 300)
    second = weights * (np.arange(700) >= 300)
    first_values, second_values = (np.repeat(values[0], counts[0]) for counts in (first, second))
    shift = order_statistics.estimate_unpaired_shift(values, 1.0 * first, 1.0 * second)
    assert shift.value == pytest.approx(np.median(first_values[:, None] - second_values))
    for limit, side, outward in zip(compute_limits(shift), ("greater", "less"), (-1e-7, 1e-7), strict=True):
        outside, inside = (
            stats.mannwhitneyu(first_values - limit - step, second_values, alternative=side).pvalue
            for step in (outward, -outward)
        )
        assert outside < 0.025 <= inside


@pytest.mark.parametrize("decimals", [0, 12])
def test_paired_shift_equals_median_of_walsh_averages(decimals):
    random = np.random.default_rng(decimals)
    values = random.lognormal(3, 1, (1, 400)).round(decimals)
    weights = random.integers(0, 3, (1, 400))
    rows = np.repeat(values[0], weights[0])
    averages = ((rows[:, None] + rows) / 2)[np.triu_indices(len(rows))]
    assert order_statistics.estimate_paired_shift(values, 1.0 * weights).value == pytest.approx(np.median(averages))


def test_paired_shift_interval_matches_r():
    shift = order_statistics.estimate_paired_shift(np.array([[0.2, 1.1, -0.5, 1.4, 0.7, 1.9]]), np.ones((1, 6)))
    assert compute_limits(shift, 0.9) == pytest.approx([0.1, 1.5])


@pytest.mark.parametrize(("n", "expected"), [(5, [-np.inf, np.inf]), (6, [1, 6]), (20, [6, 15]), (100, [40, 61])])
def test_median_interval_uses_binomial_ranks(n, expected):
    median = order_statistics.estimate_median(
        np.arange(1.0, n + 1)[None], np.ones((1, n)), build_sign_null(np.array([1.0 * n])), ""
    )
    assert compute_limits(median) == expected


@pytest.mark.parametrize(
    ("n", "decimals", "method"), [(49, 12, "exact"), (50, 12, "asymptotic"), (15, 0, "asymptotic")]
)
def test_rank_tests_are_exact_only_for_small_untied_samples(n, decimals, method):
    values = np.random.default_rng(n).normal(0.4, 2, (1, 2 * n)).round(decimals)
    first = 1.0 * (np.arange(2 * n) < n)[None]
    between = stats.mannwhitneyu(values[0, :n], values[0, n:], method=method)
    assert rank_tests.run_mann_whitney_test(
        Ranking.from_values(values), first, 1 - first
    ).compute_p_value() == pytest.approx(between.pvalue)
    within = stats.wilcoxon(values[0, :n], method=method, correction=True)
    assert rank_tests.run_signed_rank_test(values, first).compute_p_value() == pytest.approx(within.pvalue)


@pytest.mark.parametrize("paired", [False, True])
def test_shift_enumerated_sums_match_search(paired):
    random = np.random.default_rng(0)
    values = random.normal(size=(9, 30)).round(1)
    weights = 1.0 * (random.random((9, 30)) < 0.7)

    def estimate_shift(values, weights):
        first = np.arange(weights.shape[1]) % 2
        if paired:
            return order_statistics.estimate_paired_shift(values, weights)
        return order_statistics.estimate_unpaired_shift(values, weights * first, weights * (1 - first))

    # One more study with weights of 2 sends the whole batch through the search.
    direct = estimate_shift(values, weights)
    searched = estimate_shift(values[[*range(9), 0]], np.vstack([weights, 2 * weights[0]]))
    for get_result in (
        lambda result: result.value,
        lambda result: result.compute_interval(0.8)[0],
        lambda result: result.compute_p_value(0.3),
    ):
        assert get_result(direct) == pytest.approx(get_result(searched)[:9])
