from __future__ import annotations

from dataclasses import replace

import numpy as np

from protocolkit.estimation import assumption_checks
from protocolkit.estimation.design_matrix import get_cluster_starts, stack_with_intercept
from protocolkit.estimation.numeric import compute_difference_moments
from protocolkit.estimation.readings import NOT_POSITIVE, get_reading_columns, subtract_readings
from protocolkit.estimation.sample import Sample
from protocolkit.estimation.single_mean import estimate_single_mean
from protocolkit.kinds.bland_altman.spec import Details, Options
from protocolkit.plan.model import Analysis
from protocolkit.stats import clusters
from protocolkit.stats.dispersion import combine_agreement_limits, estimate_standard_deviation
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.linear_models import fit_linear
from protocolkit.stats.numerics import Array
from protocolkit.stats.transforms import exponentiate_estimate, scale_estimate

NO_PAIR = "no row has both measurements"
ONE_PAIR = "it needs at least two pairs"


def _compute_differences(sample: Sample, analysis: Analysis[Options]) -> tuple[Array, Array, Array]:
    """Return `(differences, means, is_invalid)` by pair. The ratio scale takes logarithms of the measurements first."""
    first, second = get_reading_columns(sample, analysis)
    scale = analysis.options["scale"]
    minimum = np.minimum(first, second)
    if scale == "ratio":
        first, second = (np.log(np.where(minimum > 0, values, 1)) for values in (first, second))
    differences = subtract_readings(first, second)
    means = (first + second) / 2
    if scale == "percent":
        return 100 * differences / np.where(means > 0, means, 1), means, (minimum < 0) | (means == 0)
    return differences, means, (minimum <= 0) & (scale == "ratio")


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    differences, means, is_invalid = _compute_differences(sample, analysis)
    spread = compute_difference_moments(sample, differences)
    multiplier = analysis.options["multiplier"]
    pair_count = sample.sum_rows()
    unit_count = sample.count_independent_units()
    too_few_reason, method_suffix = (
        (ONE_PAIR, "") if sample.participant is None else (clusters.TOO_FEW_CLUSTERS, "-repeated")
    )
    sd = estimate_standard_deviation(spread.sd, spread.df, f"differences-sd{method_suffix}").mask_not_estimable(
        unit_count < 2, too_few_reason
    )
    lower, upper = (
        spread.estimate_limit(side * multiplier, f"limits-of-agreement{method_suffix}").mask_not_estimable(
            unit_count < 2, too_few_reason
        )
        for side in (-1, 1)
    )
    estimates = {
        "bias": estimate_single_mean(sample, analysis, differences, NO_PAIR),
        "lower_limit": lower,
        "upper_limit": upper,
        "limits": combine_agreement_limits(lower, upper),
    }
    if analysis.options["scale"] == "ratio":
        estimates = {name: exponentiate_estimate(result) for name, result in estimates.items()}
    estimates.update(sd=sd, least_detectable_difference=scale_estimate(sd, multiplier))
    if "proportional_bias" in analysis.estimands:
        estimates["proportional_bias"] = _estimate_slope(
            sample, differences, means, f"proportional-bias{method_suffix}"
        )
    has_invalid_pair = sample.sum_rows(is_invalid) > 0
    return {
        name: result.mask_not_estimable(has_invalid_pair, NOT_POSITIVE).mask_not_estimable(pair_count == 0, NO_PAIR)
        for name, result in estimates.items()
    }


def _estimate_slope(sample: Sample, values: Array, means: Array, method: str) -> Estimate:
    fit = fit_linear(stack_with_intercept([means]), values, sample.weights, get_cluster_starts(sample))
    return replace(fit, unidentified="every pair has the same mean").estimate_contrast(np.array([0.0, 1.0]), method)


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Array]:
    differences, means, is_invalid = (values[0] for values in _compute_differences(sample, analysis))
    if analysis.options["scale"] == "ratio":
        differences = np.exp(differences)
        means = np.exp(means)
    readings = np.concatenate([sample[name] for name in analysis.outcomes])
    return {"differences": differences[~is_invalid], "means": means[~is_invalid], "readings": readings}


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    """Return the number of pairs outside the limits, and the checks of normality and constant spread."""
    differences, means, is_invalid = _compute_differences(sample, analysis)
    estimates = compute_estimates(sample, analysis)
    if is_invalid.any() or not estimates["sd"].value.item() > 0:
        return {}
    deviations = differences - differences.mean()
    residuals = deviations - np.nan_to_num(estimates["proportional_bias"].value) * (means - means.mean())
    trend = _estimate_slope(sample, np.abs(residuals), means, "constant-spread")
    departure = "a spread that changes with the size of the measurement"
    return {
        "outside_limits": int(np.sum(np.abs(deviations) > estimates["least_detectable_difference"].value)),
        "checks": [
            assumption_checks.check_normality(
                "normality of the differences", differences[0], sample.participant is not None
            ),
            assumption_checks.build_check_from_coefficient(
                "constant spread of the differences", trend.method, trend, departure
            ),
        ],
    }
