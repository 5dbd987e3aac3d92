from __future__ import annotations

from dataclasses import replace

import numpy as np

from protocolkit.estimation.binary import estimate_row_proportion
from protocolkit.estimation.numeric import estimate_sample_mean
from protocolkit.estimation.readings import NO_COMPLETE_CASES, estimate_clustered_root_mean, subtract_readings
from protocolkit.estimation.sample import Sample
from protocolkit.estimation.single_mean import estimate_single_mean
from protocolkit.kinds.measurement_error.spec import Options
from protocolkit.plan.model import Analysis
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import LOG, build_wald_estimate, widen_interval
from protocolkit.stats.moments import compute_moments
from protocolkit.stats.numerics import Array, as_float_array, divide


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    truth = sample[analysis.options["truth"]]
    tolerance = analysis.options["tolerance"]
    errors = {name: subtract_readings(sample[name], truth) for name in analysis.outcomes}
    estimates = {}
    for name, error in errors.items():
        estimates[f"bias.{name}"] = estimate_single_mean(sample, analysis, error, NO_COMPLETE_CASES)
        estimates[f"mean_absolute_error.{name}"] = _estimate_mean_absolute_error(sample, np.abs(error))
        if tolerance:
            is_within = np.abs(error) <= tolerance * np.abs(truth) * (1 + 1e-9)  # 1.1 is within 10% of 1
            estimates[f"within_tolerance.{name}"] = estimate_row_proportion(
                sample, is_within, "wilson", NO_COMPLETE_CASES
            )
    if len(errors) == 2:
        first, second = map(np.abs, errors.values())
        estimates["absolute_error_difference"] = estimate_single_mean(
            sample, analysis, subtract_readings(first, second), NO_COMPLETE_CASES
        )
    return estimates


def _estimate_mean_absolute_error(sample: Sample, errors: Array) -> Estimate:
    """Estimate the mean of `errors` on the log scale, since skewness makes a symmetric upper limit too low."""
    absolute = estimate_sample_mean(sample, errors, NO_COMPLETE_CASES)
    result = build_wald_estimate(
        absolute.value, as_float_array(absolute.se), "absolute-error-log", link=LOG, df=absolute.df
    )
    if sample.participant is not None:
        df_if_independent = divide(2 * absolute.value**2, compute_moments(errors, sample.weights).variance_of_mean)
        root_estimate = estimate_clustered_root_mean(sample, errors, df_if_independent, result.method)
        result = widen_interval(result, root_estimate.apply_transform(np.square, lambda null: np.sqrt(max(null, 0))))
    return replace(result, reason=absolute.reason)


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Array]:
    return {name: sample[name][0] for name in analysis.needs}
