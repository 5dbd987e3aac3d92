import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special

from protocolkit.stats.linear_models import fit_linear, fit_logistic, fit_poisson


def build_design(*columns):
    return np.array([[np.ones(len(columns[0])), *columns]], dtype=float)


def fit_and_estimate(fit, x, y, clusters=None):
    with np.errstate(all="ignore"):
        model = fit(x, np.array([y], dtype=float), np.ones((1, len(y))), clusters)
        return model, [model.estimate_contrast(contrast, "") for contrast in np.eye(x.shape[1])]


def get_field_values(estimates, field_name="value"):
    return [getattr(estimate, field_name).item() for estimate in estimates]


def simulate_data(rows=80, seed=1):
    random = np.random.default_rng(seed)
    x = build_design(random.normal(2000, 3, rows), random.integers(0, 2, rows))
    score = 0.2 * (x[0, 1] - 2000) + 0.5 * x[0, 2]
    outcomes = (
        score + random.normal(size=rows),
        random.random(rows) < special.expit(score),
        random.poisson(np.exp(score)),
    )
    return x, dict(zip((fit_linear, fit_logistic, fit_poisson), outcomes, strict=True))


@pytest.mark.parametrize(
    ("fit", "family", "covariance"),
    [(fit_linear, "Gaussian", "nonrobust"), (fit_logistic, "Binomial", "nonrobust"), (fit_poisson, "Poisson", "HC0")],
)
def test_fits_match_statsmodels(fit, family, covariance):
    x, outcomes = simulate_data()
    expected = sm.GLM(1.0 * outcomes[fit], x[0].T, getattr(sm.families, family)()).fit(cov_type=covariance, tol=1e-12)
    _, estimates = fit_and_estimate(fit, x, outcomes[fit])
    assert get_field_values(estimates) == pytest.approx(expected.params, rel=1e-7)
    assert get_field_values(estimates, "se") == pytest.approx(expected.bse, rel=1e-6)


def test_fit_linear_cr3_equals_cluster_jackknife():
    x, outcomes = simulate_data()
    y = outcomes[fit_linear]
    starts = np.array([0, 1, 5, 12, 20, 33, 40, 55, 61, 70])
    cluster = np.searchsorted(starts, np.arange(80), side="right")
    model, estimates = fit_and_estimate(fit_linear, x, y, starts)
    leave_one_out = [
        np.linalg.lstsq(x[0].T[cluster != cluster_index], y[cluster != cluster_index])[0]
        for cluster_index in range(1, 11)
    ]
    assert get_field_values(estimates, "se") == pytest.approx(
        np.sqrt(np.sum((leave_one_out - model.coefficients) ** 2, axis=0))
    )
    assert model.df == 7


def test_fit_linear_single_cluster_level_has_no_interval():
    x, outcomes = simulate_data()
    x = build_design(x[0, 1], np.arange(80) < 4)
    _, (_, slope, level) = fit_and_estimate(fit_linear, x, outcomes[fit_linear], np.arange(0, 80, 4))
    assert np.isfinite([slope.se, level.value]).all()
    assert np.isnan(level.se) and "single participant" in level.reason


def test_firth_two_by_two_table_adds_half_to_each_cell():
    model, estimates = fit_and_estimate(fit_logistic, build_design([1] * 10 + [0] * 20), [1] * 25 + [0] * 5)
    assert model.penalized
    assert get_field_values(estimates) == pytest.approx([np.log(15.5 / 5.5), np.log(10.5 / 0.5 * 5.5 / 15.5)], rel=1e-6)


def test_firth_separated_data_maximizes_penalized_likelihood():
    x = build_design(np.arange(20.0), np.arange(20) % 3)
    y = np.arange(20) > 7

    def compute_loss(coefficients):
        mean = special.expit(coefficients @ x[0])
        information = x[0] * mean * (1 - mean) @ x[0].T
        return -np.log(np.where(y, mean, 1 - mean)).sum() - np.linalg.slogdet(information)[1] / 2

    expected = optimize.minimize(
        compute_loss, np.zeros(3), method="Nelder-Mead", options={"xatol": 1e-8, "fatol": 1e-14}
    ).x
    assert get_field_values(fit_and_estimate(fit_logistic, x, y)[1]) == pytest.approx(expected, rel=1e-4)


def test_fit_logistic_separation_matches_linear_program():
    random = np.random.default_rng(4)
    x = np.stack([np.ones((150, 14)), random.standard_t(3, (150, 14)), random.random((150, 14)) < 0.3], axis=1)
    y = 1.0 * (random.random((150, 14)) < special.expit(2 * x[:, 1] + x[:, 2]))
    signed = (x * (2 * y - 1)[:, None]).mT
    separates = [optimize.linprog(-rows.sum(0), -rows, np.zeros(14), bounds=(-1, 1)).fun < -1e-7 for rows in signed]
    model = fit_logistic(x, y, np.ones((1, 14)))
    assert 30 < sum(separates) < 140
    assert model.penalized.tolist() == separates
    assert not any(failed.any() for failed, _ in model.failures)


def test_fit_linear_empty_baseline_leaves_levels_unidentified():
    x, outcomes = simulate_data()
    model, estimates = fit_and_estimate(fit_linear, build_design(x[0, 1], x[0, 2], 1 - x[0, 2]), outcomes[fit_linear])
    _, (_, slope, difference) = fit_and_estimate(fit_linear, x, outcomes[fit_linear])
    assert np.isnan(get_field_values(estimates)).tolist() == [True, False, True, True]
    assert get_field_values(
        [estimates[1], model.estimate_contrast(np.array([0, 0, 1, -1]), "")], "se"
    ) == pytest.approx(get_field_values([slope, difference], "se"))


def test_fit_poisson_level_without_events_keeps_other_rate_ratios():
    level = np.repeat([0, 1, 2], 4)
    _, estimates = fit_and_estimate(
        fit_poisson, build_design(level == 1, level == 2), [1, 2, 0, 1, 3, 5, 2, 2, 0, 0, 0, 0]
    )
    assert get_field_values(estimates) == pytest.approx([0, np.log(3), np.nan], nan_ok=True, abs=1e-9)
    assert "no events" in estimates[2].reason


@pytest.mark.parametrize("fit", [fit_linear, fit_logistic, fit_poisson])
@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("rows", [0, 1, 6])
def test_fit_constant_or_empty_data_reports_reason(fit, clustered, rows):
    _, estimates = fit_and_estimate(
        fit, build_design(np.arange(rows)), [1] * rows, np.arange(rows) if clustered else None
    )
    assert all(np.isnan(estimate.se) and estimate.reason for estimate in estimates)
