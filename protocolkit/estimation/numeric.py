"""Means from rows, clustered or not: shared by every kind with a numeric outcome."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from protocolkit.estimation.comparison_spec import compute_level_scores
from protocolkit.estimation.sample import Sample
from protocolkit.stats import anova, clusters
from protocolkit.stats.dispersion import DifferenceMoments, summarize_repeated_differences
from protocolkit.stats.estimate import Estimate, Test
from protocolkit.stats.inference import build_wald_estimate
from protocolkit.stats.linear_models import fit_linear
from protocolkit.stats.model_fits import ModelFit
from protocolkit.stats.moments import clear_rounding_error, clear_unweighted_values, compute_moments, compute_quantiles
from protocolkit.stats.numerics import Array, ArrayPair, as_float_array, divide

WeightedValues = tuple[Sample, Array]  # a subset of the rows of one clustered sample, and values to average over them
TOO_FEW_VALUES = "it needs at least two values"


def estimate_sample_mean(sample: Sample, values: Array, if_empty: str) -> Estimate:
    """Estimate the mean of `values` by `t` or `t-clustered`. `if_empty` is the reason if there are no rows."""
    summary = compute_moments(values, sample.weights)
    if sample.participant is None:
        method = "t"
        unit_count = summary.n
        variance = summary.variance_of_mean
        too_few_reason = TOO_FEW_VALUES
    else:
        influences, unit_count = compute_mean_influences(sample, values)
        variance = clear_rounding_error(
            clusters.compute_cluster_variance(influences, unit_count), np.abs(summary.mean) + summary.sd
        )
        method = "t-clustered"
        too_few_reason = clusters.TOO_FEW_CLUSTERS
    return build_t_estimate(summary.mean, variance, unit_count - 1, method, too_few_reason).mask_not_estimable(
        summary.n == 0, if_empty
    )


def estimate_mean_by_cr2(sample: Sample, values: Array, if_empty: str) -> Estimate:
    """Return the mean of clustered rows by the method `t-cr2`, which keeps its level with few, unequal clusters."""
    fit, (setting,) = fit_means([(sample, values)])
    return fit.estimate_contrast(setting, "t-cr2").mask_not_estimable(sample.sum_rows() == 0, if_empty)


def fit_means(sides: Sequence[WeightedValues]) -> tuple[ModelFit, list[Array]]:
    """Return the model of one mean for each of `sides`, and the terms at which it gives each mean.

    It is fitted to the mean of each side in each cluster, which gives the results of a fit to the rows.
    """
    sizes, totals = sum_by_cluster(sides)
    count = len(sides)
    cluster_count = sizes.shape[1]
    settings = np.eye(count)
    settings[:, 0] = 1
    design = np.tile(settings.T, cluster_count)[None]
    outcome = (totals / np.where(sizes > 0, sizes, 1)).reshape(len(totals), -1)
    fit = fit_linear(design, outcome, sizes.reshape(len(sizes), -1), np.arange(cluster_count) * count, "CR2")
    return fit, list(settings)


def sum_by_cluster(sides: Sequence[WeightedValues]) -> ArrayPair:
    """Return the row counts and the totals of the values, each of shape (batch, clusters, sides)."""
    sizes = np.stack([rows.sum_by_participant() for rows, _ in sides], axis=-1)
    totals = np.stack(
        [rows.sum_by_participant(clear_unweighted_values(values, rows.weights)) for rows, values in sides], axis=-1
    )
    return sizes, totals


def compute_mean_influences(sample: Sample, values: Array) -> ArrayPair:
    """Return each participant's influence on the mean of `values`, and the participant count. For clustered rows."""
    sizes = sample.sum_by_participant()
    totals = sample.sum_by_participant(clear_unweighted_values(values, sample.weights))
    return clusters.compute_influences(totals, sizes), clusters.count_clusters(sizes)


def build_t_estimate(value: Array, variance: Array, df: Array, method: str, no_df_reason: str) -> Estimate:
    """Return `value` with a t interval. `no_df_reason` is the reason where `df` is not positive."""
    estimate = build_wald_estimate(value, np.sqrt(variance), method, df=df)
    has_no_df = ~(df > 0) & ~(variance == 0)
    return (
        replace(estimate, reason=no_df_reason).mask_interval(has_no_df, no_df_reason) if has_no_df.any() else estimate
    )


@dataclass(frozen=True)
class _MeanInfluences:
    """Influences on the means of several sides, which are the first axis of the per-side arrays."""

    influences: Array
    counts: Array  # of participants
    total_count: Array
    effective_counts: Array  # this and the next field determine the degrees of freedom
    total_effective_count: Array

    @classmethod
    def from_sides(cls, sides: Sequence[WeightedValues], by_cr2: bool) -> _MeanInfluences:
        """Build from `sides`. `by_cr2` corrects unequal clusters for leverage, and counts effective participants."""
        side_influences, participants = zip(*(compute_mean_influences(*side) for side in sides), strict=True)
        influences = as_float_array(np.broadcast_arrays(*side_influences))
        counts = as_float_array(participants)
        sizes = as_float_array([rows.sum_by_participant() for rows, _ in sides])
        total_count = clusters.count_clusters(sizes.sum(axis=0))
        if not by_cr2:
            return cls(influences, counts, total_count, counts, total_count)
        leverage = divide(sizes, sizes.sum(axis=-1, keepdims=True))
        influences = influences * np.sqrt(divide(1 - divide(1, counts)[..., None], 1 - leverage))
        total_effective_count = divide(sizes.sum(axis=(0, -1)), clusters.compute_max_design_effect(sizes.sum(axis=0)))
        return cls(influences, counts, total_count, divide(1, np.sum(leverage**2, axis=-1)), total_effective_count)

    @property
    def is_shared(self) -> Array:
        return np.asarray(self.counts.sum(axis=0) > self.total_count)


def compute_difference_variance(first: WeightedValues, second: WeightedValues, by_cr2: bool = False) -> ArrayPair:
    """Return the cluster variance of a difference of means, and its df: Welch's if no participant is in both."""
    errors = _MeanInfluences.from_sides([first, second], by_cr2)
    side_variances = clusters.compute_cluster_variance(errors.influences, errors.counts)
    joint = clusters.compute_cluster_variance(errors.influences[0] - errors.influences[1], errors.total_count)
    variance = np.where(errors.is_shared, joint, side_variances.sum(axis=0))
    welch_df = anova.compute_satterthwaite_df(list(side_variances), list(errors.effective_counts - 1))
    df = np.where(errors.is_shared, errors.total_effective_count - 1, welch_df)
    has_enough_clusters = errors.counts.min(axis=0) > 1
    return np.where(has_enough_clusters, variance, np.nan), np.where(has_enough_clusters, df, np.nan)


def run_clustered_means_test(sides: Sequence[WeightedValues], method: str) -> Test:
    """Return Hotelling's test if `sides` share participants, else Welch's on their cluster variances."""
    errors = _MeanInfluences.from_sides(sides, by_cr2=True)  # else unequal clusters make both reject too often
    summaries = [compute_moments(values, rows.weights) for rows, values in sides]
    means = as_float_array(np.broadcast_arrays(*(summary.mean for summary in summaries)))
    magnitude = np.nan_to_num([np.abs(summary.mean) + summary.sd for summary in summaries]).max(axis=0)
    influences = np.where(clear_rounding_error(errors.influences**2, magnitude[:, None]) == 0, 0, errors.influences)
    if errors.is_shared.any():
        means = np.where(errors.counts > 1, means, np.nan)
        return anova.run_hotelling_test(means, influences, errors.total_effective_count, method)
    variances = clusters.compute_cluster_variance(influences, errors.counts)
    return anova.run_welch_anova(means, variances, errors.effective_counts - 1, method)


def compute_difference_moments(sample: Sample, values: Array) -> DifferenceMoments:
    """Return the mean and SD of `values`, with the df and size for limits of agreement and reference limits."""
    summary = compute_moments(values, sample.weights)
    if sample.participant is None:
        size = sample.sum_rows()  # one for a whole batch of simulations, which then needs few noncentral quantiles
        return DifferenceMoments(summary.mean, summary.sd, size - 1, size)
    centred = values - summary.mean[:, None]
    squares = sample.sum_by_participant(centred**2)
    deviations = sample.sum_by_participant(centred)
    return summarize_repeated_differences(summary.mean, squares, deviations, sample.sum_by_participant())


def get_numeric_scores(sample: Sample, name: str) -> Array:
    """Return the column `name`, with the levels of an ordinal one replaced by their scores."""
    if sample.variables[name].type != "ordinal":
        return sample[name]
    return as_float_array(compute_level_scores(sample.variables[name])).take(
        np.nan_to_num(sample[name], posinf=0).astype(int)
    )


def compute_sample_median(sample: Sample, name: str) -> Estimate:
    return Estimate(
        value=compute_quantiles(get_numeric_scores(sample, name), sample.weights, [0.5])[0], method="sample-median"
    )


def summarize_values(values: Array) -> dict[str, float]:
    """Return the summary statistics of the 1-D `values`, for `details`."""
    weights = np.ones((1, len(values)))
    value_moments = compute_moments(values[None], weights)
    q1, median, q3 = compute_quantiles(values[None], weights, [0.25, 0.5, 0.75])
    statistics = {"mean": value_moments.mean, "sd": value_moments.sd, "median": median, "q1": q1, "q3": q3}
    return {"n": len(values), **{name: statistic.item() for name, statistic in statistics.items()}}
