from __future__ import annotations

import numpy as np

from protocolkit.estimation.readings import (
    NO_COMPLETE_CASES,
    NOT_POSITIVE,
    bootstrap_statistics,
    compute_readings_plot_data,
    estimate_clustered_root_mean,
    get_reading_columns,
    subtract_readings,
    sum_features,
)
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.repeatability.spec import COEFFICIENT_PER_SD, Options
from protocolkit.plan.model import Analysis
from protocolkit.stats.dispersion import estimate_standard_deviation
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import widen_interval
from protocolkit.stats.numerics import Array, as_float_array, divide
from protocolkit.stats.transforms import exponentiate_estimate, scale_estimate

compute_plot_data = compute_readings_plot_data


def _compute_within_variance(repeats: Array) -> Array:
    return as_float_array(np.var(subtract_readings(repeats, repeats[0]), axis=0, ddof=1))


def _compute_root_mean_squares(sums: Array) -> dict[str, Array]:
    return {"sd": np.sqrt(divide(sums[..., 1], sums[..., 0])), "cv": np.sqrt(divide(sums[..., 2], sums[..., 0]))}


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    repeats = np.stack(np.broadcast_arrays(*get_reading_columns(sample, analysis)))
    is_log = analysis.options["log"]
    means = repeats.mean(axis=0)
    minimum = repeats.min(axis=0)
    variance = _compute_within_variance(repeats)
    features = (
        np.ones_like(means),
        _compute_within_variance(np.log(np.where(repeats > 0, repeats, 1))) if is_log else variance,
        variance / np.where(means > 0, means, 1) ** 2,
    )
    df = sample.sum_rows() * (len(repeats) - 1)
    if sample.participant is None:
        values = _compute_root_mean_squares(sum_features(sample, features))
        spreads = {
            name: estimate_standard_deviation(value, df, "repeatability-chi-square") for name, value in values.items()
        }
    else:
        resampled = bootstrap_statistics(sample, features, _compute_root_mean_squares)
        spreads = {
            name: widen_interval(sd, estimate_clustered_root_mean(sample, squares, df, sd.method))
            for (name, sd), squares in zip(resampled.items(), features[1:], strict=True)
        }
    sd = spreads["sd"].mask_not_estimable(is_log and sample.sum_rows(minimum <= 0) > 0, NOT_POSITIVE)
    has_no_cv = sample.sum_rows((minimum < 0) | (means == 0)) > 0
    estimates = {
        "within_subject_sd": sd,
        "within_subject_cv": spreads["cv"].mask_not_estimable(
            has_no_cv, "a measurement is negative, or a subject's mean is zero"
        ),
        "repeatability_coefficient": scale_estimate(sd, COEFFICIENT_PER_SD),
    }
    if is_log:
        estimates["repeatability_ratio"] = exponentiate_estimate(estimates["repeatability_coefficient"])
    return {
        name: result.mask_not_estimable(sample.sum_rows() == 0, NO_COMPLETE_CASES) for name, result in estimates.items()
    }
