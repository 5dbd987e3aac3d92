"""Means and risks in a cluster-randomized trial: a linear model with the CR2 variance and Bell-McCaffrey df."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from protocolkit.estimation import binary
from protocolkit.estimation.design_matrix import get_cluster_starts
from protocolkit.estimation.numeric import fit_means, sum_by_cluster
from protocolkit.kinds.compare_groups import adjusted_models, means, proportions
from protocolkit.kinds.compare_groups.grouped_rows import EMPTY_COMPARED_GROUP, GroupedSample, build_null_test
from protocolkit.stats import clusters, fieller
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import LOGIT, build_wald_estimate
from protocolkit.stats.linear_models import fit_linear
from protocolkit.stats.model_fits import ModelFit
from protocolkit.stats.moments import compute_moments
from protocolkit.stats.numerics import Array, as_float_array, divide

_RISK_TOLERANCE = 1e-12  # rounding error in a fitted risk
_EXTREME_RISK = "the model puts the risk of a group at or beyond 0% or 100%"


def compare_unadjusted(groups: GroupedSample) -> dict[str, Estimate]:
    fit, group_terms = fit_means([(group_sample, groups.values) for group_sample in groups.samples])
    method = "cluster-difference"
    if groups.outcome.type == "binary":
        is_event = groups.values == 1
        group_estimates = groups.estimate_groups(
            "proportion",
            lambda group: binary.estimate_row_proportion(
                groups.samples[group], is_event, "wilson", EMPTY_COMPARED_GROUP
            ),
        )
    else:
        group_estimates = groups.estimate_groups(
            "mean", lambda group: fit.estimate_contrast(group_terms[group], method)
        )
    return group_estimates | _estimate_contrasts(groups, fit, group_terms, method)


def compare_adjusted(groups: GroupedSample) -> dict[str, Estimate]:
    design = adjusted_models.build_group_design(groups)
    method = "cluster-linear"
    fit = fit_linear(design, groups.values, groups.sample.weights, get_cluster_starts(groups.sample), "CR2")
    group_terms = [
        adjusted_models.compute_terms_at_means(groups, design, group) for group in range(len(groups.samples))
    ]

    def estimate_risk(group: int) -> Estimate:
        risk = fit.estimate_contrast(group_terms[group], method)
        logit_estimate = build_wald_estimate(risk.value, as_float_array(risk.se), method, link=LOGIT, df=risk.df)
        is_outside = (risk.value < _RISK_TOLERANCE) | (risk.value > 1 - _RISK_TOLERANCE)
        return replace(logit_estimate, reason=risk.reason).mask_not_estimable(is_outside, _EXTREME_RISK)

    group_estimates = groups.estimate_groups("mean", lambda group: fit.estimate_contrast(group_terms[group], method))
    return (
        group_estimates
        | groups.estimate_groups("proportion", estimate_risk)
        | _estimate_contrasts(groups, fit, group_terms, method)
    )


def _estimate_contrasts(
    groups: GroupedSample, fit: ModelFit, group_terms: list[Array], method: str
) -> dict[str, Estimate]:
    """Return the contrasts. `group_terms` holds, for each group, the terms at which the model gives its mean."""
    is_binary = groups.outcome.type == "binary"

    def estimate_difference(first: int, second: int) -> Estimate:
        bounds = (-1, 1) if is_binary else (-np.inf, np.inf)
        return fit.estimate_contrast(group_terms[first] - group_terms[second], method, bounds)

    if len(group_terms) > 2:
        pairs = groups.estimate_holm_pairs(
            "risk_difference" if is_binary else "mean_difference", estimate_difference, 0
        )
        return adjusted_models.estimate_overall(groups, fit) | pairs
    difference = estimate_difference(0, 1)
    if not is_binary:
        return means.add_hedges_g(groups, difference)
    return proportions.estimate_two_by_two(
        groups,
        lambda measure: (
            difference if measure == "risk_difference" else _estimate_ratio(measure, fit, group_terms, difference)
        ),
    )


def _estimate_ratio(measure: str, fit: ModelFit, group_terms: list[Array], difference: Estimate) -> Estimate:
    """Return the risk ratio or odds ratio of the fitted risks. Its test of no effect is that of `difference`."""
    terms = np.stack(np.broadcast_arrays(*map(np.atleast_2d, group_terms)), axis=1)
    risks = np.sum(terms * fit.coefficients[:, None], axis=-1)
    for bound in (0, 1):
        risks = np.where(np.abs(risks - bound) < _RISK_TOLERANCE, bound, risks)
    first, second = risks.T
    ratio_terms = (first, second)
    gradients = terms @ fit.basis.to_terms
    is_extreme = np.any(risks == 0, axis=-1)
    if measure == "odds_ratio":
        ratio_terms = (first * (1 - second), second * (1 - first))
        is_extreme = is_extreme | np.any(risks == 1, axis=-1)
        gradients = np.moveaxis(np.array([[1 - second, -first], [-second, 1 - first]]), -1, 0) @ gradients
    covariance = gradients @ fit.variance @ gradients.mT
    ratio = fieller.estimate_ratio(*ratio_terms, covariance, as_float_array(difference.df), "cluster-ratio")
    reason = difference.reason or _EXTREME_RISK
    ratio = replace(ratio, reason=None).mask_interval(is_extreme | np.isnan(as_float_array(difference.se)), reason)
    ratio = ratio.mask_not_estimable(np.isnan(difference.value) | np.any((risks < 0) | (risks > 1), axis=-1), reason)
    return ratio.attach_test(build_null_test(difference, 0))


def estimate_icc(groups: GroupedSample) -> Estimate:
    """Return the outcome's intraclass correlation from the analysis of variance of clusters within arms."""
    sizes, totals = sum_by_cluster([(group_sample, groups.values) for group_sample in groups.samples])
    group_sizes = sizes.sum(axis=1, keepdims=True)
    cell_count = np.count_nonzero(sizes, axis=(1, 2))
    deviations = divide(totals, sizes) - divide(totals.sum(axis=1, keepdims=True), group_sizes)
    between = np.nansum(sizes * deviations**2, axis=(1, 2))
    squares = np.nansum(
        [compute_moments(groups.values, group_sample.weights).sum_of_squares for group_sample in groups.samples], axis=0
    )
    row_count = group_sizes.sum(axis=(1, 2))
    df = cell_count - np.count_nonzero(group_sizes, axis=(1, 2))
    within = divide(np.maximum(squares - between, 0), row_count - cell_count)
    typical_size = divide(row_count - np.nansum(divide(sizes**2, group_sizes), axis=(1, 2)), df)
    value = divide(divide(between, df) - within, divide(between, df) + (typical_size - 1) * within)
    icc = Estimate(value=value, method="cluster-icc").mask_not_estimable(
        squares == 0, "the outcome does not vary within arms"
    )
    return icc.mask_not_estimable(row_count == cell_count, "every cluster has a single row").mask_not_estimable(
        df < 1, clusters.TOO_FEW_CLUSTERS
    )
