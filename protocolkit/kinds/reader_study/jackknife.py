"""The closed-form jackknife of one reader's figure of merit, over cases or participants."""

from __future__ import annotations

import numpy as np

from protocolkit.estimation.sample import Sample
from protocolkit.stats.moments import clear_unweighted_values
from protocolkit.stats.numerics import Array, as_float_array, divide
from protocolkit.stats.obuchowski_rockette import JackknifedMetric
from protocolkit.stats.ranks import Ranking


def compute_mean_jackknife(sample: Sample, values: Array) -> JackknifedMetric:
    values = clear_unweighted_values(as_float_array(values), sample.weights)
    row_count = sample.sum_rows()[:, None]
    mean = divide(sample.sum_rows(values), row_count[:, 0])
    deviations = values - mean[:, None]
    if sample.participant is None:
        sizes = as_float_array(1)
        counts = sample.weights
    else:
        sizes = sample.sum_by_participant()
        deviations = sample.sum_by_participant(deviations)
        counts = as_float_array(sizes > 0)
    return JackknifedMetric.from_leave_one_out(
        mean, mean[:, None] - deviations / np.where(row_count > sizes, row_count - sizes, np.nan), counts
    )


def compute_auc_jackknife(sample: Sample, ranking: Ranking, disease: Array) -> JackknifedMetric:
    diseased = sample.filter_rows(disease)
    healthy = sample.filter_rows(~disease)
    placements = ranking.compute_placements(diseased.weights, healthy.weights)
    diseased_count = diseased.sum_rows()[:, None]
    healthy_count = healthy.sum_rows()[:, None]
    area = placements.area[:, None]
    if sample.participant is None:
        remaining_count = np.where(disease, diseased_count, healthy_count) - 1
        change = (area - np.where(disease, placements.first, placements.second)) / np.where(
            remaining_count > 0, remaining_count, np.nan
        )
        return JackknifedMetric.from_leave_one_out(placements.area, area + change, sample.weights)
    # Omitting a participant removes every pair with one of their rows. Within-participant pairs are removed twice.
    removed_pairs = diseased.sum_by_participant(placements.first) * healthy_count
    removed_pairs += healthy.sum_by_participant(placements.second) * diseased_count
    concordant_pairs = (
        area * diseased_count * healthy_count
        - removed_pairs
        + _count_concordant_within_participant(diseased, healthy, ranking)
    )
    remaining_pairs = (diseased_count - diseased.sum_by_participant()) * (healthy_count - healthy.sum_by_participant())
    leave_one_out_aucs = concordant_pairs / np.where(remaining_pairs > 0, remaining_pairs, np.nan)
    return JackknifedMetric.from_leave_one_out(
        placements.area, leave_one_out_aucs, as_float_array(sample.sum_by_participant() > 0)
    )


def _count_concordant_within_participant(diseased: Sample, healthy: Sample, ranking: Ranking) -> Array:
    """Return each participant's number of concordant within-participant pairs, by ranking within participant."""
    nested = Ranking.from_values(diseased.participant_index * ranking.rank_count + ranking.dense_rank)
    below = diseased.sum_by_participant(nested.compute_midranks(healthy.weights) - 0.5)
    sizes = healthy.sum_by_participant()
    return as_float_array(below - diseased.sum_by_participant() * (np.cumsum(sizes, axis=-1) - sizes))
