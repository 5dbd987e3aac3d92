"""Means of independent groups."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from protocolkit.estimation import numeric
from protocolkit.kinds.compare_groups.grouped_rows import EMPTY_COMPARED_GROUP, GroupedSample, build_null_test
from protocolkit.stats import anova, clusters, permutation, post_hoc
from protocolkit.stats.estimate import Estimate, Test
from protocolkit.stats.inference import NO_VARIATION, build_wald_estimate
from protocolkit.stats.moments import Moments, clear_rounding_error, compute_moments
from protocolkit.stats.numerics import as_float_array, divide

ONE_ROW = "a group has a single row"


def compare_unadjusted(groups: GroupedSample) -> dict[str, Estimate]:
    method = groups.analysis.method
    group_count = len(groups.samples)
    is_clustered = groups.sample.participant is not None
    summaries = [compute_moments(groups.values, sample.weights) for sample in groups.samples]
    estimates = groups.estimate_groups(
        "mean", lambda group: numeric.estimate_sample_mean(groups.samples[group], groups.values, EMPTY_COMPARED_GROUP)
    )

    def estimate_difference(first: int, second: int) -> Estimate:
        first_moments = summaries[first]
        second_moments = summaries[second]
        if is_clustered:
            method_id = "welch-cr2" if groups.analysis.uses_method("welch-cr2") else "welch-clustered"
            sides = ((groups.samples[first], groups.values), (groups.samples[second], groups.values))
            variance, df = numeric.compute_difference_variance(*sides, by_cr2=method_id == "welch-cr2")
            variance = clear_rounding_error(variance, np.abs(first_moments.mean) + first_moments.sd)
            return numeric.build_t_estimate(
                first_moments.mean - second_moments.mean, variance, df, method_id, clusters.TOO_FEW_CLUSTERS
            )
        return (
            _estimate_pooled_difference(first_moments, second_moments, summaries)
            if method in ("student", "anova")
            else _estimate_welch_difference(first_moments, second_moments)
        )

    if group_count == 2:
        result = estimate_difference(0, 1)
        if method == "permutation":
            first_weights, second_weights = (sample.weights for sample in groups.samples)
            test = permutation.run_group_permutation_test(
                groups.values, first_weights, second_weights, lambda: groups.sample.open_random_stream("permutation")
            )
            result = result.attach_test(test)
        return estimates | add_hedges_g(groups, result)
    estimates |= groups.estimate_overall(lambda: _compute_overall_test(groups, summaries))
    if is_clustered:
        return estimates | groups.estimate_holm_pairs("mean_difference", estimate_difference, 0)
    method_id = "tukey" if method == "anova" else "games-howell"
    return estimates | groups.estimate_pairs(
        "mean_difference",
        lambda *pair: post_hoc.apply_studentized_range(
            estimate_difference(*pair), len(groups.nonempty_samples), method_id
        ),
    )


def _estimate_welch_difference(first: Moments, second: Moments) -> Estimate:
    variances = [first.variance_of_mean, second.variance_of_mean]
    df = anova.compute_satterthwaite_df(variances, [first.n - 1, second.n - 1])
    return numeric.build_t_estimate(first.mean - second.mean, variances[0] + variances[1], df, "welch", ONE_ROW)


def _estimate_pooled_difference(first: Moments, second: Moments, all_groups: list[Moments]) -> Estimate:
    variance, df = anova.compute_pooled_variance(all_groups)
    variance = variance * (divide(1, first.n) + divide(1, second.n))
    return numeric.build_t_estimate(first.mean - second.mean, variance, df, "student", ONE_ROW)


def _compute_overall_test(groups: GroupedSample, summaries: list[Moments]) -> Test:
    if groups.sample.participant is not None:
        return numeric.run_clustered_means_test(
            [(sample, groups.values) for sample in groups.nonempty_samples], "overall-clustered"
        )
    if groups.analysis.method == "anova":
        return anova.run_one_way_anova(summaries, "anova")
    statistics = as_float_array([(summary.mean, summary.variance_of_mean, summary.n - 1) for summary in summaries])
    means, variances, dfs = statistics.swapaxes(0, 1)
    return anova.run_welch_anova(means, variances, dfs, "welch-anova")


def add_hedges_g(groups: GroupedSample, difference: Estimate) -> dict[str, Estimate]:
    """Return `difference` and Hedges' g, which scales it by the outcome's pooled SD and shares its test."""
    estimates = groups.estimate_pairs("mean_difference", lambda *_: difference)
    if not groups.has_measure("hedges_g"):
        return estimates
    variance, df = anova.compute_pooled_variance(
        [compute_moments(groups.values, sample.weights) for sample in groups.samples]
    )
    scale = anova.compute_hedges_correction(df) / np.sqrt(variance)
    value = difference.value * scale
    difference_df = as_float_array(difference.df)
    hedges_g = build_wald_estimate(
        value,
        np.sqrt((as_float_array(difference.se) * scale) ** 2 + value**2 / (2 * difference_df)),
        "hedges-g",
        df=difference_df,
    )
    hedges_g = replace(hedges_g, test=build_null_test(difference, 0), reason=difference.reason)
    hedges_g = hedges_g.mask_not_estimable(variance == 0, NO_VARIATION).mask_not_estimable(
        df < 2, "it needs at least four rows"
    )
    return estimates | groups.estimate_pairs("hedges_g", lambda *_: hedges_g)
