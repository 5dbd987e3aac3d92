"""Proportions and their contrasts from rows, clustered or not: shared by every kind with a binary outcome."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from protocolkit.estimation.sample import Sample
from protocolkit.stats import clusters, paired_proportions, proportions, two_proportions
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array, compute_positive_sqrt, divide
from protocolkit.stats.two_proportions import TwoByTwoTable

IDENTICAL_OUTCOMES = "both groups have the same outcome in every row"
_CONTRAST_ESTIMATORS = {
    "difference": two_proportions.estimate_risk_difference,
    "ratio": two_proportions.estimate_risk_ratio,
    "odds_ratio": two_proportions.estimate_odds_ratio,
}


def estimate_row_proportion(sample: Sample, is_event: Array, method: str, if_empty: str) -> Estimate:
    """Estimate the proportion of rows in which `is_event` is true. `if_empty` is the reason if there are no rows."""
    if sample.participant is None:
        estimate = proportions.estimate_proportion(sample.sum_rows(is_event), sample.sum_rows(), method)
    else:
        estimate = proportions.estimate_clustered_proportion(
            sample.sum_by_participant(is_event), sample.sum_by_participant()
        )
    return estimate.mask_not_estimable(np.isnan(estimate.value), if_empty)


def estimate_paired_difference(
    sample: Sample, first: Array, second: Array, test: str | None, if_empty: str
) -> Estimate:
    """Estimate the proportion of rows in which `first` is true minus that in which `second` is."""
    first_only = first & ~second
    second_only = second & ~first
    if sample.participant is None:
        first_count = sample.sum_rows(first_only)
        second_count = sample.sum_rows(second_only)
        estimate = paired_proportions.estimate_tango_difference(first_count, second_count, sample.sum_rows(), "tango")
        estimate = estimate.attach_test(
            paired_proportions.run_mcnemar_test(first_count, second_count, test) if test else None
        )
    else:
        counts = (sample.sum_by_participant(rows) for rows in (first_only, second_only, 1.0))
        estimate = paired_proportions.estimate_clustered_tango_difference(*counts)
    return estimate.mask_not_estimable(np.isnan(estimate.value), if_empty)


def estimate_group_contrast(
    first: Sample, second: Sample, is_event: Array, measure: str, method: str, if_empty: str, test: str | None = None
) -> Estimate:
    """Estimate the `measure` (difference, ratio or odds_ratio) of `is_event` between two disjoint subsamples."""
    table = TwoByTwoTable(first.sum_rows(is_event), first.sum_rows(), second.sum_rows(is_event), second.sum_rows())
    if first.participant is None:
        estimate = _CONTRAST_ESTIMATORS[measure](table, method, method == "wald-contrast")
        estimate = estimate.attach_test(two_proportions.run_equality_test(table, test) if test else None)
    else:
        estimate = _estimate_clustered_contrast(first, second, is_event, table, measure, method)
    is_undefined = np.isnan(estimate.value)
    if estimate.test:  # the declared test stands even where the ratio is 0 / 0
        estimate = estimate.mask_interval(is_undefined, IDENTICAL_OUTCOMES)
    else:
        estimate = estimate.mask_not_estimable(is_undefined, IDENTICAL_OUTCOMES)
    return estimate.mask_not_estimable((table.n1 == 0) | (table.n2 == 0), if_empty)


def _estimate_clustered_contrast(
    first: Sample, second: Sample, is_event: Array, table: TwoByTwoTable, measure: str, method: str
) -> Estimate:
    """Return the score interval on counts divided by the contrast's design effect, as for paired proportions."""
    sizes = [group.sum_by_participant() for group in (first, second)]
    participants = clusters.count_clusters(sizes[0] + sizes[1])
    influences = []
    independent = []
    max_effects = []
    with np.errstate(all="ignore"):
        for group, size, p, row_count in zip(
            (first, second), sizes, table.group_proportions, (table.n1, table.n2), strict=True
        ):
            slope = {"difference": np.ones_like(p), "ratio": 1 / p, "odds_ratio": 1 / (p * (1 - p))}[measure]
            bessel_root = np.sqrt(divide(clusters.count_clusters(size), clusters.count_clusters(size) - 1))
            influences.append(
                clusters.compute_influences(group.sum_by_participant(is_event), size) * (slope * bessel_root)[:, None]
            )
            independent.append(slope**2 * p * (1 - p) / row_count)
            # A group at 0% or 100% carries no information on the intraclass correlation.
            max_effects.append(np.where(p * (1 - p) == 0, clusters.compute_max_design_effect(size), 0))
        variance = np.sum((influences[0] - influences[1]) ** 2, axis=-1)
        effect = np.fmax(1, variance / (independent[0] + independent[1]))
        is_undefined = ~np.isfinite(variance)
        group_effects = [
            _compute_design_effect(group, is_event) if is_undefined.any() else effect for group in (first, second)
        ]
        first_effect, second_effect = (
            np.where(max_effect > 0, max_effect, np.where(is_undefined, group_effect, effect))
            for max_effect, group_effect in zip(max_effects, group_effects, strict=True)
        )
        min_cluster_count = np.minimum(*map(clusters.count_clusters, sizes))
        # Groups of different participants have a mean each.
        df = np.where(np.any((sizes[0] > 0) & (sizes[1] > 0), axis=-1), participants - 1, participants - 2)
        effective_table = TwoByTwoTable(
            table.x1 / first_effect, table.n1 / first_effect, table.x2 / second_effect, table.n2 / second_effect, df
        )
        estimate = _CONTRAST_ESTIMATORS[measure](effective_table, method, False)
        se = compute_positive_sqrt(variance) * (1 if measure == "difference" else estimate.value)
    return replace(estimate, se=se).mask_interval(min_cluster_count < 2, clusters.TOO_FEW_CLUSTERS)


def _compute_design_effect(group: Sample, is_event: Array) -> Array:
    estimate = proportions.estimate_clustered_proportion(group.sum_by_participant(is_event), group.sum_by_participant())
    return divide(group.sum_rows(), np.asarray(estimate.effective_total))
