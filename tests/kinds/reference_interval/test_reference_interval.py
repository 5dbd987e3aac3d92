import numpy as np
import pytest
from scipy import stats
from support import find_errors, load_protocol, run_analyses


def format_protocol(keys, clustered=False, extra_yaml=""):
    return f"""
    design: {{type: reference-interval{", unit: kidney" if clustered else ""}}}
    variables: {{v: {{type: continuous}}{", id: {type: id}" if clustered else ""}}}
    analyses:
      r: {{kind: reference-interval, variable: v, {keys}}}
    {extra_yaml}
    """


def compute_limits(values, keys="", **ids):
    estimates = run_analyses(format_protocol(keys, bool(ids)), {"v": values, **ids})["analyses"]["r"]["estimates"]
    return [[record[key] for key in ("value", "lower", "upper")] for record in estimates.values()], estimates


def test_limits_of_120_values_match_clsi_ranks():
    lower, upper = compute_limits(np.random.default_rng(0).permutation(120) + 1)[0]
    assert [*lower, *upper] == pytest.approx([3.025, 1, 7, 117.975, 114, 120])


def test_percentile_with_too_few_values_omits_outer_limit_then_value():
    (lower, _), estimates = compute_limits(np.arange(39) + 1)
    assert lower == [1, None, 4] and "119" in estimates["percentile.2.5"]["reason"]
    assert "at least 39" in compute_limits(np.arange(38))[1]["percentile.97.5"]["reason"]


def test_percentile_with_ties_omits_zero_width_interval():
    (lower, _), estimates = compute_limits(np.arange(400) % 4)
    assert lower == [0, None, None] and "tie" in estimates["percentile.2.5"]["reason"]


def test_normal_and_log_normal_limits_match_noncentral_t():
    values = np.random.default_rng(1).normal(3, 0.5, 30)
    k = stats.norm.ppf(0.975)
    multiples = np.array([k, *stats.nct.ppf([0.05, 0.95], 29, k * np.sqrt(30)) / np.sqrt(30)])
    expected = values.mean() + multiples * values.std(ddof=1)
    assert compute_limits(values, "method: normal")[0][1] == pytest.approx(expected)
    assert compute_limits(np.exp(values), "method: log-normal")[0][1] == pytest.approx(np.exp(expected))
    assert "no logarithm" in compute_limits([0, 1, 2], "method: log-normal")[1]["percentile.2.5"]["reason"]


@pytest.mark.parametrize("method", ["nonparametric", "normal"])
def test_interval_with_duplicated_rows_keeps_width(method):
    values = np.random.default_rng(2).normal(size=400)
    keys = f"method: {method}, percentiles: [90]"
    ((_, *single),), _ = compute_limits(values, keys)
    ((_, *tripled),), _ = compute_limits(values.repeat(3), keys, id=np.arange(400).repeat(3))
    assert np.ptp(tripled) == pytest.approx(np.ptp(single), rel=0.1)


def test_check_with_fractional_percentiles_reports_error():
    (error,) = find_errors(format_protocol("percentiles: [0.025, 0.975]"))
    assert "97.5" in error.remedy


@pytest.mark.parametrize(("width", "expected_n"), [(6, 120), (2, 388)])
def test_formula_size_is_at_least_120(width, expected_n):
    claim = f"hypotheses: {{H: {{statement: Precise, estimate: r.percentile.2.5, claim: {{half_width: {width}}}}}}}"
    size = load_protocol(format_protocol("method: normal, assume: {mean: 105, sd: 14}", extra_yaml=claim)).size()
    assert size.to_dict()["hypotheses"]["H"]["formula"]["n"] == expected_n


@pytest.mark.parametrize("claim", ["percentile.97.5, claim: {below: 125}", "percentile.2.5, claim: {above: 75}"])
def test_size_of_rank_claim_reaches_binomial_power(claim):
    hypothesis = f"hypotheses: {{H: {{statement: Bounded, estimate: r.{claim}}}}}"
    n = load_protocol(format_protocol("assume: {mean: 100, sd: 10}", extra_yaml=hypothesis)).size().participants
    max_count_beyond = stats.binom.ppf(0.025, n, 0.025) - 1
    assert 0.8 <= stats.binom.cdf(max_count_beyond, n, stats.norm.sf(2.5)) < 0.9
