"""Comparisons through a model. Its terms are the intercept, each group but the first, and then the covariates."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import special

from protocolkit.estimation import numeric
from protocolkit.estimation.design_matrix import build_design_matrix, get_cluster_starts
from protocolkit.kinds.compare_groups import means, proportions
from protocolkit.kinds.compare_groups.grouped_rows import GroupedSample
from protocolkit.stats import anova, clusters, two_proportions
from protocolkit.stats.estimate import Estimate, Test, build_chi_square_test, build_f_test
from protocolkit.stats.inference import IDENTITY, LOG, LOGIT, build_wald_estimate
from protocolkit.stats.linear_models import fit_linear, fit_logistic
from protocolkit.stats.matrices import compute_linear_predictor, multiply_matrix_vector
from protocolkit.stats.model_fits import ModelFit
from protocolkit.stats.moments import compute_moments
from protocolkit.stats.numerics import Array, as_float_array, divide
from protocolkit.stats.two_proportions import TwoByTwoTable

_CONTRASTS = {
    "risk_difference": (IDENTITY, two_proportions.estimate_risk_difference),
    "risk_ratio": (LOG, two_proportions.estimate_risk_ratio),
    "odds_ratio": (LOGIT, two_proportions.estimate_odds_ratio),
}


def build_group_design(groups: GroupedSample) -> Array:
    sample = groups.sample
    analysis = groups.analysis
    by = sample.variables[str(analysis.by)]
    indicators = [sample[by.name] == by.labels.index(level) for level in analysis.groups[1:]]
    covariates = [*analysis.options["strata"], *analysis.options["adjust"]]
    return np.nan_to_num(build_design_matrix(sample, covariates, indicators), posinf=0, copy=False)


def _build_group_indicator(design: Array, group: int) -> Array:
    """Return the vector of terms that is 1 for `group`. It is all zeros for the first group."""
    return as_float_array(np.arange(design.shape[1]) == (group or -1))


def compute_terms_at_means(groups: GroupedSample, design: Array, group: int) -> Array:
    """Return the terms of a row in `group`, with the covariates at their means."""
    terms = np.nan_to_num(
        divide(multiply_matrix_vector(design, groups.sample.weights), groups.sample.sum_rows()[:, None])
    )
    terms[:, 1 : len(groups.samples)] = 0
    return as_float_array(terms + _build_group_indicator(design, group))


def _estimate_difference(fit: ModelFit, design: Array, first: int, second: int, method: str) -> Estimate:
    return fit.estimate_contrast(_build_group_indicator(design, first) - _build_group_indicator(design, second), method)


def compute_joint_test(fit: ModelFit, terms: range, method: str) -> Test:
    """Return the Wald test that the coefficients of `terms` are all zero."""
    contrasts = np.eye(fit.solution.shape[1])[terms]
    rotated = contrasts @ fit.basis.to_terms
    statistic = anova.compute_wald_statistic(
        multiply_matrix_vector(rotated, fit.solution), rotated @ fit.variance @ rotated.mT
    )
    for contrast in contrasts:
        statistic = np.where(np.isnan(fit.estimate_contrast(contrast, method).compute_p_value(0)), np.nan, statistic)
    if fit.sandwich:  # the approximate Hotelling test of Pustejovsky and Tipton (2018)
        wishart_df = fit.sandwich.compute_df(rotated)
        df = wishart_df - len(terms) + 1
        return build_f_test(method, statistic * divide(df, wishart_df * len(terms)), len(terms), df)
    if fit.df is None:
        return build_chi_square_test(method, statistic, len(terms))
    return build_f_test(method, statistic / len(terms), len(terms), fit.df)


def estimate_overall(groups: GroupedSample, fit: ModelFit) -> dict[str, Estimate]:
    return groups.estimate_overall(
        lambda: compute_joint_test(fit, range(1, len(groups.samples)), groups.analysis.estimands["overall"].method)
    )


def fit_linear_model(groups: GroupedSample, design: Array) -> ModelFit:
    return fit_linear(design, groups.values, groups.sample.weights, get_cluster_starts(groups.sample))


def fit_logistic_model(groups: GroupedSample) -> tuple[ModelFit, Array]:
    design = build_group_design(groups)
    return fit_logistic(design, groups.values, groups.sample.weights, get_cluster_starts(groups.sample)), design


def compare_by_ancova(groups: GroupedSample) -> dict[str, Estimate]:
    design = build_group_design(groups)
    method = groups.analysis.method
    if method == "ancova-hc2":
        fit = fit_linear(design, groups.values, groups.sample.weights, sandwich="HC2")
    else:
        fit = fit_linear_model(groups, design)
    estimates = groups.estimate_groups(
        "mean", lambda group: fit.estimate_contrast(compute_terms_at_means(groups, design, group), method)
    )
    if len(groups.samples) == 2:
        return estimates | means.add_hedges_g(groups, _estimate_difference(fit, design, 0, 1, method))
    pairs = groups.estimate_holm_pairs(
        "mean_difference", lambda first, second: _estimate_difference(fit, design, first, second, method), 0
    )
    return estimates | estimate_overall(groups, fit) | pairs


def compare_conditional_odds(groups: GroupedSample) -> dict[str, Estimate]:
    """Return the model's conditional odds ratios, because a case-control sample cannot be standardized."""
    fit, design = fit_logistic_model(groups)

    def estimate_odds_ratio(first: int, second: int) -> Estimate:
        return _exponentiate_estimate(_estimate_difference(fit, design, first, second, "conditional-odds"))

    return estimate_overall(groups, fit) | groups.estimate_holm_pairs("odds_ratio", estimate_odds_ratio, 1)


def _exponentiate_estimate(logarithm: Estimate) -> Estimate:
    ratio = logarithm.apply_transform(np.exp, np.log)
    return replace(ratio, se=ratio.value * as_float_array(logarithm.se))


def compare_standardized_risks(groups: GroupedSample) -> dict[str, Estimate]:
    """Estimate each group's risk as the mean over all rows of the risk predicted in that group."""
    fit, design = fit_logistic_model(groups)
    sample = groups.sample
    group_count = len(groups.samples)
    without_group = design.copy()
    without_group[:, 1:group_count] = 0
    row_weights = np.nan_to_num(divide(sample.weights, sample.sum_rows()[:, None]))
    baseline = compute_linear_predictor(fit.coefficients, without_group)
    risks = []
    gradients = []
    for group in range(group_count):
        risk = special.expit(baseline + (fit.coefficients @ _build_group_indicator(design, group))[:, None])
        slopes = row_weights * risk * (1 - risk)
        risks.append(risk)
        gradients.append(
            multiply_matrix_vector(without_group, slopes)
            + slopes.sum(axis=-1, keepdims=True) * _build_group_indicator(design, group)
        )
    marginal_risks = [np.sum(row_weights * risk, axis=-1) for risk in risks]
    if fit.df is None:
        # Fitted risks lie nearer to the outcomes than true ones, so each coefficient costs a df, as in ANCOVA.
        df = sample.sum_rows() - fit.basis.rank
        fit = replace(fit, df=df, variance=fit.variance * (sample.sum_rows() / np.maximum(df, 1))[:, None, None])

    def compute_variance(slopes: dict[int, Array]) -> tuple[Array, Array]:
        """Return the delta-method variance, including covariate sampling, and the gradient for these `slopes`."""
        gradient = np.nan_to_num(
            as_float_array(sum(slope[:, None] * gradients[group] for group, slope in slopes.items()))
        )
        row_values = as_float_array(sum(slope[:, None] * risks[group] for group, slope in slopes.items()))
        return fit.compute_standard_error(gradient) ** 2 + _compute_variance_of_mean(groups, row_values), gradient

    def estimate_proportion(group: int) -> Estimate:
        variance, gradient = compute_variance({group: np.ones(1)})
        return fit.mask_unsupported(
            build_wald_estimate(marginal_risks[group], np.sqrt(variance), "standardization", link=LOGIT, df=fit.df),
            gradient,
        )

    def estimate_contrast(measure: str, first: int = 0, second: int = 1) -> Estimate:
        """Return the score interval on effective sizes, because the Wald variance vanishes near risks of 0 and 1."""
        link, estimate_score_contrast = _CONTRASTS[measure]
        slopes = {first: link.derivative(marginal_risks[first]), second: -link.derivative(marginal_risks[second])}
        variance, gradient = compute_variance(slopes)
        binomial_variance = sum(
            divide(slopes[group] ** 2 * marginal_risks[group] * (1 - marginal_risks[group]), groups.sizes[group])
            for group in slopes
        )
        n1, n2 = (groups.sizes[group] * divide(binomial_variance, variance) for group in slopes)
        table = TwoByTwoTable(marginal_risks[first] * n1, n1, marginal_risks[second] * n2, n2, fit.df)
        return fit.mask_unsupported(estimate_score_contrast(table, "standardization"), gradient)

    estimates = groups.estimate_groups("proportion", estimate_proportion)
    if group_count > 2:
        pairs = groups.estimate_holm_pairs(
            "risk_difference", lambda *pair: estimate_contrast("risk_difference", *pair), 0
        )
        return estimates | estimate_overall(groups, fit) | pairs
    return estimates | proportions.estimate_two_by_two(groups, estimate_contrast)


def _compute_variance_of_mean(groups: GroupedSample, values: Array) -> Array:
    if groups.sample.participant is None:
        return compute_moments(values, groups.sample.weights).variance_of_mean
    return clusters.compute_cluster_variance(*numeric.compute_mean_influences(groups.sample, values))
