from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np

from protocolkit.estimation.binary import estimate_group_contrast, estimate_paired_difference
from protocolkit.estimation.diagnostic import IndexTestSample, split_index_test_samples
from protocolkit.estimation.partial_verification import compute_verification_details
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.accuracy.estimation import aggregate_to_cells, estimate_test_measures, get_proportion_masks
from protocolkit.kinds.accuracy.measures import COMPARED_MEASURES
from protocolkit.kinds.compare_accuracy.spec import Details, Options
from protocolkit.plan.model import Analysis, Estimand
from protocolkit.stats import clusters
from protocolkit.stats.estimate import Estimate, build_z_test
from protocolkit.stats.numerics import Array, compute_positive_sqrt
from protocolkit.stats.predictive_values import estimate_paired_predictive_difference
from protocolkit.stats.two_proportions import TwoByTwoTable


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    sample = aggregate_to_cells(sample, analysis)
    estimates = estimate_test_measures(sample, analysis)
    first, second = split_index_test_samples(sample, analysis).values()
    for measure in COMPARED_MEASURES:
        if (name := f"{measure}_difference") in analysis.estimands and name not in estimates:
            estimate_difference = (
                _estimate_unpaired_difference
                if analysis.groups
                else _estimate_predictive_difference
                if measure in ("ppv", "npv")
                else _estimate_paired_difference
            )
            estimates[name] = estimate_difference(first, second, measure, analysis.estimands[name])
    return estimates


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    """Count the joint results of two paired tests in each disease state, or return the verification strata."""
    if analysis.groups or analysis.options["verified_by"]:
        return cast(Details, compute_verification_details(sample, analysis))
    first, second = split_index_test_samples(aggregate_to_cells(sample, analysis), analysis).values()
    first_positive = first.positive
    second_positive = second.positive
    patterns = {
        "both": first_positive & second_positive,
        "first_only": first_positive & ~second_positive,
        "second_only": second_positive & ~first_positive,
        "neither": ~first_positive & ~second_positive,
    }
    pairs = {
        state: {name: int(first.rows.sum_rows(pattern & state_mask).item()) for name, pattern in patterns.items()}
        for state, state_mask in (("diseased", first.disease), ("healthy", ~first.disease))
    }
    return {"pairs": pairs}


def _estimate_paired_difference(
    first: IndexTestSample, second: IndexTestSample, measure: str, estimand: Estimand
) -> Estimate:
    denominator_mask, success_mask, empty_reason = get_proportion_masks(first, measure)
    return estimate_paired_difference(
        first.rows.filter_rows(denominator_mask),
        success_mask,
        get_proportion_masks(second, measure)[1],
        estimand.test,
        empty_reason,
    )


def _estimate_unpaired_difference(
    first: IndexTestSample, second: IndexTestSample, measure: str, estimand: Estimand
) -> Estimate:
    denominator_mask, success_mask, empty_reason = get_proportion_masks(first, measure)
    groups = (first.rows.filter_rows(denominator_mask), second.rows.filter_rows(denominator_mask))
    empty_reason += " in one of the groups"
    if estimand.test != "miettinen-nurminen":
        return estimate_group_contrast(
            *groups, success_mask, "difference", estimand.method, empty_reason, estimand.test
        )
    wald, score = (
        estimate_group_contrast(*groups, success_mask, "difference", method, empty_reason)
        for method in (estimand.method, estimand.test)
    )
    return wald.attach_test(build_z_test(estimand.test, score.statistic(0))) if score.statistic else wald


def _estimate_predictive_difference(
    first: IndexTestSample, second: IndexTestSample, measure: str, estimand: Estimand
) -> Estimate:
    """Estimate a difference of paired predictive values, whose two denominators overlap."""
    rows = first.rows
    first_mask, success_mask, empty_reason = get_proportion_masks(first, measure)
    second_mask = get_proportion_masks(second, measure)[0]
    table = TwoByTwoTable(
        rows.sum_rows(first_mask & success_mask),
        rows.sum_rows(first_mask),
        rows.sum_rows(second_mask & success_mask),
        rows.sum_rows(second_mask),
    )
    cluster_count = (
        None if rows.participant is None else clusters.count_clusters(rows.sum_by_participant(first_mask | second_mask))
    )

    def compute_variance(first_proportion: Array, second_proportion: Array) -> Array:
        influence = first_mask * (success_mask - first_proportion[:, None]) / table.n1[:, None]
        influence = influence - second_mask * (success_mask - second_proportion[:, None]) / table.n2[:, None]
        if cluster_count is None:
            return rows.sum_rows(influence**2)
        return clusters.compute_cluster_variance(rows.sum_by_participant(influence), cluster_count)

    pooled = table.pooled_proportion
    observed_variance = compute_variance(*table.group_proportions)
    if cluster_count is None:
        result = estimate_paired_predictive_difference(table, compute_variance(pooled, pooled), 1.0, estimand.method)
    else:
        fallback_design_effect = clusters.compute_max_design_effect(rows.sum_by_participant(first_mask | second_mask))
        table = replace(table, df=cluster_count - 1)
        result = estimate_paired_predictive_difference(
            table, compute_variance(pooled, pooled), fallback_design_effect, estimand.method
        )
        result = result.mask_interval(cluster_count < 2, clusters.TOO_FEW_CLUSTERS)
    result = replace(result, se=compute_positive_sqrt(observed_variance))
    return result.mask_not_estimable(np.isnan(result.value), empty_reason.replace("the test", "one of the tests"))
