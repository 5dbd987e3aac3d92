from __future__ import annotations

import numpy as np

from protocolkit.estimation import assumption_checks, numeric
from protocolkit.estimation.sample import NO_VALUE, Sample
from protocolkit.estimation.single_mean import estimate_single_mean
from protocolkit.kinds.mean.spec import Details, Options
from protocolkit.plan.model import Analysis
from protocolkit.stats import clusters, order_statistics
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import build_wald_estimate
from protocolkit.stats.moments import compute_quantiles
from protocolkit.stats.numerics import Array, divide
from protocolkit.stats.rank_null_distributions import build_clustered_sign_null, build_sign_null


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    values = sample[analysis.outcomes[0]]
    row_count = sample.sum_rows()
    mean = estimate_single_mean(sample, analysis, values, NO_VALUE)
    if (known_sd := analysis.options["sd"]) is not None:
        mean = build_wald_estimate(mean.value, divide(known_sd, np.sqrt(row_count)), "z").mask_not_estimable(
            row_count == 0, NO_VALUE
        )
    if "median" not in analysis.estimands:
        return {"mean": mean}
    return {"mean": mean, "median": _estimate_median(sample, values).mask_not_estimable(row_count == 0, NO_VALUE)}


def _estimate_median(sample: Sample, values: Array) -> Estimate:
    if sample.participant is None:
        return order_statistics.estimate_median(values, sample.weights, build_sign_null(sample.sum_rows()), "median")
    (middle,) = compute_quantiles(values, sample.weights, [0.5])
    influences, participant_count = numeric.compute_mean_influences(sample, np.sign(values - middle[:, None]) / 2)
    null = build_clustered_sign_null(
        sample.sum_rows(), clusters.compute_cluster_variance(influences, participant_count), participant_count - 1
    )
    median = order_statistics.estimate_median(values, sample.weights, null, "median-clustered")
    return median.mask_interval(participant_count < 2, clusters.TOO_FEW_CLUSTERS)


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    values = compute_plot_data(sample, analysis)["values"]
    label = sample.variables[analysis.outcomes[0]].label
    return {
        "summary": numeric.summarize_values(values),
        "checks": [assumption_checks.check_normality(f"normality of {label}", values, analysis.clustered)],
    }


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Array]:
    return {"values": sample[analysis.outcomes[0]][0]}
