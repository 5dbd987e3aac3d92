from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from protocolkit.estimation import assumption_checks
from protocolkit.estimation.design_matrix import (
    build_design_matrix,
    compute_term_values,
    get_cluster_starts,
    stack_with_intercept,
)
from protocolkit.estimation.method import get_method
from protocolkit.estimation.model_terms import build_model_terms
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.regression.spec import METHODS, RATIOS, Details, Options
from protocolkit.plan.model import NUMERIC, Analysis
from protocolkit.stats.estimate import Estimate, build_chi_square_test
from protocolkit.stats.inference import IDENTITY, LOG, LOGIT
from protocolkit.stats.linear_models import SandwichType, fit_linear, fit_logistic, fit_poisson
from protocolkit.stats.model_fits import NO_ROWS, ModelFit
from protocolkit.stats.moments import compute_moments
from protocolkit.stats.numerics import Array, as_float_array, divide
from protocolkit.stats.transforms import apply_inverse_link

_FITS = {"linear": fit_linear, "logistic": fit_logistic, "poisson": fit_poisson}
_LINKS = {"linear": IDENTITY, "logistic": LOGIT, "poisson": LOG}
_MIN_EVENTS_PER_COEFFICIENT = 10
_BAND_POINT_COUNT = 80
_OVERFLOW = "it overflows for one unit of the predictor, which must be rescaled to a smaller unit"


def _get_method_id(analysis: Analysis[Options]) -> str:
    return next(iter(analysis.estimands.values())).method


def _fit_model(
    sample: Sample, analysis: Analysis[Options], *extra_terms: Array, sandwich: SandwichType | None = None
) -> ModelFit:
    design = build_design_matrix(sample, analysis.options["predictors"], extra_terms)
    sandwich = sandwich or get_method(METHODS, _get_method_id(analysis)).sandwich
    outcome = sample[analysis.outcomes[0]]
    return _FITS[analysis.method](design, outcome, sample.weights, get_cluster_starts(sample), sandwich)


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    estimates = _estimate_from_fit(sample, analysis, _fit_model(sample, analysis))
    if _get_method_id(analysis) != "poisson-regression":
        return estimates
    # Only a lock of release 0.2.0 has this method: HC0, with HC3 as the safeguard of its claims.
    compute_hc3_estimates = cache(
        lambda: _estimate_from_fit(sample, analysis, _fit_model(sample, analysis, sandwich="HC3"))
    )
    return {
        name: usual.attach_safeguard(partial(lambda name: compute_hc3_estimates()[name], name))
        for name, usual in estimates.items()
    }


def _estimate_from_fit(sample: Sample, analysis: Analysis[Options], fit: ModelFit) -> dict[str, Estimate]:
    estimands = analysis.estimands
    terms = build_model_terms(sample.variables, analysis.options["predictors"])
    method = "firth" if np.all(fit.penalized) else _get_method_id(analysis)
    contrasts = np.eye(len(terms) + 1)
    estimates = {"intercept": fit.estimate_contrast(contrasts[0], method)} if "intercept" in estimands else {}
    for term, contrast in zip(terms, contrasts[1:], strict=True):
        coefficient_name = f"coefficient.{term.name}"
        ratio_name = f"{RATIOS.get(analysis.method)}.{term.name}"
        if coefficient_name in estimands or ratio_name in estimands:
            estimates[coefficient_name] = fit.estimate_contrast(contrast, method)
        if ratio_name in estimands:
            estimates[ratio_name] = apply_inverse_link(estimates[coefficient_name], LOG)
            if np.isinf(estimates[ratio_name].value).any():
                estimates[ratio_name] = replace(estimates[ratio_name], reason=_OVERFLOW)
    if "r_squared" in estimands:
        outcome = sample[analysis.outcomes[0]]
        total_squares = compute_moments(outcome, sample.weights).sum_of_squares
        r_squared = Estimate(
            value=1 - divide(sample.sum_rows((outcome - fit.predictor) ** 2), total_squares), method=method
        )
        estimates["r_squared"] = r_squared.mask_not_estimable(~(total_squares > 0), "the outcome does not vary")
    for number, predictor_values in enumerate(analysis.options["predict"], 1):
        if f"prediction.{number}" in estimands:
            estimates[f"prediction.{number}"] = _estimate_prediction(sample, analysis, fit, predictor_values, method)
    return estimates


def _estimate_mean_at(
    sample: Sample, analysis: Analysis[Options], fit: ModelFit, predictor_values: Mapping[str, Any], method: str
) -> Estimate:
    """Return the fitted mean at `predictor_values`: a scalar for each predictor or, in a batch of one, an array."""
    columns = {name: as_float_array(value).reshape(-1, 1) for name, value in predictor_values.items()}
    terms = build_model_terms(sample.variables, analysis.options["predictors"])
    contrast = stack_with_intercept([compute_term_values(term, columns) for term in terms])[..., 0]
    return apply_inverse_link(fit.estimate_contrast(contrast, method), _LINKS[analysis.method])


def _estimate_prediction(
    sample: Sample, analysis: Analysis[Options], fit: ModelFit, predictor_values: Mapping[str, float], method: str
) -> Estimate:
    mean = _estimate_mean_at(sample, analysis, fit, predictor_values, method)
    for name, value in predictor_values.items():
        if (variable := sample.variables[name]).type in NUMERIC:
            is_outside = (sample.sum_rows(sample[name] <= value) == 0) | (sample.sum_rows(sample[name] >= value) == 0)
            mean = mean.mask_not_estimable(
                is_outside, f"{value:.10g} lies outside the observed range of {variable.label}"
            )
    case_control_reason = "the investigators chose the numbers of cases and controls, so the data hold no absolute risk"
    return mean.mask_not_estimable(analysis.options["case_control"], case_control_reason).mask_not_estimable(
        sample.sum_rows() == 0, NO_ROWS
    )


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    outcome = sample[analysis.outcomes[0]][0]
    fit = _fit_model(sample, analysis)
    fitted = _LINKS[analysis.method].inverse(fit.predictor[0])
    rank = fit.basis.rank.item()
    result = Details(coefficients=int(rank), checks=[])
    if analysis.method != "linear":
        result["events"] = int(outcome.sum())
        result["firth"] = bool(np.all(fit.penalized))
    if len(outcome) <= rank or np.ptp(outcome) == 0:
        return result
    if analysis.method == "linear":
        result["residual_sd"] = np.sqrt(np.sum((outcome - fitted) ** 2) / (len(outcome) - rank))
        if not analysis.clustered and result["residual_sd"] > 1e-9 * np.ptp(outcome):
            result["checks"] = _check_residuals(fit, outcome - fitted)
    elif analysis.method == "logistic":
        result["checks"] = [
            _check_events_per_coefficient(min(outcome.sum(), len(outcome) - outcome.sum()) / max(rank - 1, 1))
        ]
    else:
        is_included = fit.basis.design[0, 0] > 0
        dispersion = divide(np.sum((outcome - fitted) ** 2 / fitted, where=is_included), is_included.sum() - rank)
        finding = "1 is Poisson variation; the robust variance allows for any other value"
        result["checks"] = [
            {
                "name": "dispersion",
                "method": "Pearson statistic over its df",
                "statistic": dispersion,
                "finding": finding,
            }
        ]
    for name in analysis.needs[1:]:
        if sample.variables[name].type in NUMERIC and len(np.unique(sample[name])) > 2:
            result["checks"].append(_check_linearity(sample, analysis, name))
    return result


def _check_events_per_coefficient(ratio: float) -> assumption_checks.AssumptionCheck:
    sufficient = f"at least {_MIN_EVENTS_PER_COEFFICIENT}"
    insufficient = f"fewer than {_MIN_EVENTS_PER_COEFFICIENT}, so odds ratios may be biased away from 1"
    finding = sufficient if ratio >= _MIN_EVENTS_PER_COEFFICIENT else insufficient
    return {
        "name": "events per coefficient",
        "method": "Count of the rarer outcome",
        "statistic": ratio,
        "finding": finding,
        "violated": bool(ratio < _MIN_EVENTS_PER_COEFFICIENT),
    }


def _check_residuals(fit: ModelFit, residuals: Array) -> list[assumption_checks.AssumptionCheck]:
    squares = residuals[None] ** 2
    ones = np.ones((1, len(residuals)))
    explained = compute_moments(fit_linear(fit.basis.design, squares, ones).predictor, ones).sum_of_squares
    statistic = len(residuals) * divide(explained, compute_moments(squares, ones).sum_of_squares)
    test = build_chi_square_test(
        "Breusch-Pagan test (studentized)", np.where(np.isinf(statistic), np.nan, statistic), fit.basis.rank - 1
    )
    variances = assumption_checks.build_check_from_test("equal variance of the residuals", test, "unequal variance")
    if fit.sandwich:
        variances.update(finding=f"{variances['finding']}; the robust variance allows for it", violated=False)
    return [assumption_checks.check_normality("normality of the residuals", residuals), variances]


def _check_linearity(sample: Sample, analysis: Analysis[Options], name: str) -> assumption_checks.AssumptionCheck:
    quadratic_fit = _fit_model(sample, analysis, (sample[name] - sample[name].mean()) ** 2)
    square = quadratic_fit.estimate_contrast(np.eye(quadratic_fit.solution.shape[1])[1], "")
    label = sample.variables[name].label
    return assumption_checks.build_check_from_coefficient(
        f"linearity in {label}", "Wald test of an added square", square, "curvature"
    )


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Any]:
    """Return the points and the fitted curve of each level, for one numeric and at most one categorical predictor."""
    variables = [sample.variables[name] for name in analysis.needs[1:]]
    numeric = [variable for variable in variables if not variable.levels]
    grouping = [variable for variable in variables if variable.levels]
    if len(numeric) != 1 or len(grouping) > 1 or analysis.options["case_control"]:
        return {}
    name = numeric[0].name
    fit = _fit_model(sample, analysis)
    curves = {}
    for index, label in enumerate(grouping[0].labels if grouping else [""]):
        rows = sample[grouping[0].name][0] == index if grouping else slice(None)
        x = sample[name][0, rows]
        y = sample[analysis.outcomes[0]][0, rows]
        if len(x):
            grid = np.linspace(x.min(), x.max(), _BAND_POINT_COUNT)
            mean = _estimate_mean_at(
                sample, analysis, fit, {name: grid, **{variable.name: index for variable in grouping}}, ""
            )
            curves[label] = {"x": x, "y": y, "grid": grid, "mean": mean}
    return {"predictor": name, "by": grouping[0].name if grouping else None, "curves": curves}
