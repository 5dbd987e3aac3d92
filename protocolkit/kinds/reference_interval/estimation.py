from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import special

from protocolkit.estimation import assumption_checks
from protocolkit.estimation.numeric import compute_difference_moments
from protocolkit.estimation.sample import NO_VALUE, Sample
from protocolkit.kinds.reference_interval.spec import (
    CONFIDENCE,
    MIN_SAMPLE_SIZE,
    Details,
    Options,
    format_percentile_name,
)
from protocolkit.plan.model import Analysis
from protocolkit.stats import clusters, percentiles
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.moments import sort_weighted_values
from protocolkit.stats.numerics import Array, ArrayOrFloat, as_float_array, divide
from protocolkit.stats.transforms import exponentiate_estimate

_TUKEY_FENCE = 1.5
_MIN_TAIL_PROPORTION = 0.1  # a smaller tail has too few rows to estimate a design effect on its own


def _split_by_group(sample: Sample, analysis: Analysis[Options]) -> dict[str | None, Sample]:
    return dict(sample.split_groups(analysis).items()) if analysis.by else {None: sample}


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    estimates = {}
    method = f"{analysis.method}-limits"
    for group, group_sample in _split_by_group(sample, analysis).items():
        names = {format_percentile_name(percent, group): percent / 100 for percent in analysis.options["percentiles"]}
        if proportions := {name: proportion for name, proportion in names.items() if name in analysis.estimands}:
            estimate_limits = _estimate_rank_limits if analysis.method == "nonparametric" else _estimate_normal_limits
            limits = estimate_limits(
                group_sample, group_sample[analysis.outcomes[0]], list(proportions.values()), method
            )
            for name, limit in zip(proportions, limits, strict=True):
                if group_sample.participant is not None:
                    has_single_cluster = group_sample.count_independent_units() < 2
                    limit = limit.mask_interval(has_single_cluster, clusters.TOO_FEW_CLUSTERS)
                estimates[name] = limit.mask_not_estimable(group_sample.sum_rows() == 0, NO_VALUE)
    return estimates


def _estimate_rank_limits(sample: Sample, values: Array, proportions: list[float], method: str) -> list[Estimate]:
    ordered, cumulative_weights = sort_weighted_values(values, sample.weights)
    size = sample.sum_rows()
    limits = []
    for proportion in proportions:
        design_effect: ArrayOrFloat = 1.0
        if sample.participant is not None:
            clipped = float(np.clip(proportion, _MIN_TAIL_PROPORTION, 1 - _MIN_TAIL_PROPORTION))
            cuts = (
                percentiles.compute_rank_percentile(ordered, cumulative_weights, level)[:, None]
                for level in (proportion, clipped)
            )
            design_effect = np.maximum(*(_compute_design_effect(sample, values <= cut) for cut in cuts))
        min_size = percentiles.compute_min_size_for_interval(proportion, (1 - CONFIDENCE) / 2)
        few_reason = f"its outer confidence limit needs at least {min_size} independent values"
        tied_reason = "so many values tie that both confidence limits equal the estimate"
        limit = percentiles.estimate_percentile(ordered, cumulative_weights, proportion, method, design_effect)
        limit = replace(limit, reason=few_reason if np.any(size / design_effect < min_size) else tied_reason)
        no_value_reason = f"its rank needs at least {percentiles.compute_min_size_for_value(proportion)} values"
        limits.append(limit.mask_not_estimable(np.isnan(limit.value), no_value_reason))
    return limits


def _compute_design_effect(sample: Sample, is_below: Array) -> Array:
    sizes = sample.sum_by_participant()
    proportion = divide(sample.sum_rows(is_below), sample.sum_rows())
    influences = clusters.compute_influences(sample.sum_by_participant(is_below), sizes)
    variance = clusters.compute_cluster_variance(influences, clusters.count_clusters(sizes))
    return as_float_array(np.fmax(divide(variance * sample.sum_rows(), proportion * (1 - proportion)), 1))


def _estimate_normal_limits(sample: Sample, values: Array, proportions: list[float], method: str) -> list[Estimate]:
    is_log_scale = method == "log-normal-limits"
    scaled = np.log(np.where(values > 0, values, 1)) if is_log_scale else values
    spread = compute_difference_moments(sample, scaled)
    limits = [spread.estimate_limit(float(special.ndtri(proportion)), method) for proportion in proportions]
    limits = [
        limit.mask_not_estimable(np.isnan(spread.sd), "it needs values from at least two participants")
        for limit in limits
    ]
    if not is_log_scale:
        return limits
    reason = "a value is zero or negative, and so has no logarithm"
    return [
        exponentiate_estimate(limit).mask_not_estimable(sample.sum_rows(values <= 0) > 0, reason) for limit in limits
    ]


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Array]:
    group_samples = _split_by_group(sample, analysis).items()
    return {
        group or "": group_sample[analysis.outcomes[0]][group_sample.weights > 0]
        for group, group_sample in group_samples
    }


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    result = Details(sizes={}, checks=[])
    for group, values in compute_plot_data(sample, analysis).items():
        result["sizes"][group] = len(values)
        group_label = f" ({group})" if group else ""
        comparison = (
            f"{'at least' if len(values) >= MIN_SAMPLE_SIZE else 'fewer than'} the {MIN_SAMPLE_SIZE} recommended"
        )
        result["checks"].append(
            {
                "name": f"number of values{group_label}",
                "method": "CLSI EP28",
                "finding": f"{len(values):,}, {comparison}",
                "violated": len(values) < MIN_SAMPLE_SIZE,
            }
        )
        is_log_scale = analysis.method == "log-normal"
        if not len(values) or (is_log_scale and values.min() <= 0):
            continue
        scaled = np.log(values) if is_log_scale else values
        if analysis.method != "nonparametric":
            name = f"normality of the {'logarithms' if is_log_scale else 'values'}{group_label}"
            result["checks"].append(assumption_checks.check_normality(name, scaled, analysis.clustered))
        q1, q3 = np.quantile(scaled, [0.25, 0.75], method="averaged_inverted_cdf")
        outlier_count = int(np.sum(np.abs(scaled - (q1 + q3) / 2) > (_TUKEY_FENCE + 0.5) * (q3 - q1)))
        finding = f"{outlier_count:,} of {len(values):,} values beyond them" + (", and kept" if outlier_count else "")
        result["checks"].append({"name": f"outliers{group_label}", "method": "Tukey's fences", "finding": finding})
    return result
