"""Areas and their covariances from placements: DeLong's (1988), or Obuchowski's (1997) where rows are clustered."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from protocolkit.estimation.diagnostic import IndexTestSample
from protocolkit.stats.auc import AucStatistics
from protocolkit.stats.clusters import compute_bessel_factor, compute_effective_df, count_clusters
from protocolkit.stats.numerics import Array, as_float_array, divide
from protocolkit.stats.ranks import Ranking, compute_weight_below
from protocolkit.stats.roc import RocCurve


@dataclass(frozen=True)
class AucFit:
    area: AucStatistics
    part: IndexTestSample
    # Influence values. Independent rows: shape (batch, rows), whose weighted squares sum to the variance of the AUC.
    # Clustered rows: shape (3, batch, participants), whose squares sum to it.
    influence: Array

    def apply_effective_df(self) -> AucStatistics:
        """Return the area with the effective degrees of freedom of its clusters."""
        return replace(
            self.area, df=compute_effective_df(np.sum(self.influence**2, axis=0), as_float_array(self.area.df) + 1)
        )


def fit_auc(part: IndexTestSample, by_disease: Ranking, curve: RocCurve) -> AucFit:
    diseased = curve.diseased.sum(axis=-1, keepdims=True)
    healthy = curve.healthy.sum(axis=-1, keepdims=True)
    below = compute_weight_below(curve.healthy)
    above = diseased - compute_weight_below(curve.diseased)
    pair_weight = diseased * healthy
    # With fractional weights, rounding error must not move an AUC of 1 below 1.
    concordant_weight = np.vecdot(curve.diseased, below)[:, None]
    value = np.where(
        np.isclose(concordant_weight, pair_weight, rtol=1e-14, atol=0) & (pair_weight > 0),
        1,
        divide(concordant_weight, pair_weight),
    )
    scales = [1 / pair_weight] * 2
    if part.rows.participant is None:
        scales = [np.sqrt(compute_bessel_factor(size)) / pair_weight for size in (healthy, diseased)]
    by_step = np.hstack([(above - value * diseased) * scales[0], (below - value * healthy) * scales[1]])
    influence = by_disease.expand_to_rows(by_step)
    if part.rows.participant is None:
        return AucFit(
            AucStatistics(value[:, 0], part.rows.sum_rows(influence**2), diseased[:, 0], healthy[:, 0]), part, influence
        )
    return _fit_clustered_auc(part, value[:, 0], influence)


def _fit_clustered_auc(part: IndexTestSample, value: Array, row_influence: Array) -> AucFit:
    states = (part.disease, ~part.disease)
    sizes = [part.rows.sum_by_participant(state) for state in states]
    diseased, healthy, total_clusters = (count_clusters(size) for size in (*sizes, sizes[0] + sizes[1]))
    totals = [part.rows.sum_by_participant(row_influence * state) for state in states]
    # Obuchowski's three factors m / (m - 1), arranged as three sums of squares.
    common_factor = compute_bessel_factor(total_clusters)[:, None]
    extra_factors = [np.sqrt(compute_bessel_factor(count)[:, None] - common_factor) for count in (diseased, healthy)]
    influence = np.array(
        [totals[0] * extra_factors[0], totals[1] * extra_factors[1], (totals[0] + totals[1]) * np.sqrt(common_factor)]
    )
    return AucFit(
        AucStatistics(value, np.sum(influence**2, axis=(0, 2)), diseased, healthy, total_clusters - 1), part, influence
    )


def compute_difference_variance(first: AucFit, second: AucFit) -> Array:
    rows = first.part.rows
    if rows.participant is not None:
        return as_float_array(np.sum((first.influence - second.influence) ** 2, axis=(0, 2)))
    if rows is second.part.rows:
        return rows.sum_rows((first.influence - second.influence) ** 2)
    return as_float_array(first.area.variance + second.area.variance)
