from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from protocolkit.estimation import assumption_checks
from protocolkit.estimation.design_matrix import get_cluster_starts, stack_with_intercept
from protocolkit.estimation.parallel import run_tasks_in_order
from protocolkit.estimation.sample import DEFAULT_REPLICATES, Sample, iterate_chunk_sizes
from protocolkit.kinds.correlation.spec import Details, Options
from protocolkit.plan.model import Analysis
from protocolkit.stats import clusters, correlation
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import NO_VARIATION, build_lazy_estimate, build_percentile_estimate
from protocolkit.stats.linear_models import fit_linear
from protocolkit.stats.model_fits import ModelFit
from protocolkit.stats.moments import clear_unweighted_values
from protocolkit.stats.numerics import Array, as_float_array
from protocolkit.stats.ranks import Ranking

_LINE_POINT_COUNT = 41


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    value = _compute_coefficient(sample, analysis)
    if sample.participant is None:
        result = correlation.build_correlation_estimate(value, sample.sum_rows(), analysis.method)
    else:
        result = _estimate_by_bootstrap(value, sample, analysis)
    result = result.mask_not_estimable(np.isnan(value), "a variable has the same value in every row")
    return {
        "correlation": result.mask_not_estimable(sample.sum_rows() < 3, "it needs at least three rows with both values")
    }


def _compute_coefficient(sample: Sample, analysis: Analysis[Options]) -> Array:
    columns = [clear_unweighted_values(sample[name], sample.weights) for name in analysis.outcomes]
    if analysis.method != "pearson":
        columns = [Ranking.from_values(column).compute_midranks(sample.weights) for column in columns]
    return correlation.compute_correlation(columns[0], columns[1], sample.weights)


def _estimate_by_bootstrap(value: Array, sample: Sample, analysis: Analysis[Options]) -> Estimate:
    """Return `value` with a cluster bootstrap that runs only when an interval or a p value is requested."""
    method = f"{analysis.method}-bootstrap"
    participant_count = sample.count_independent_units()

    def draw_replicates(study: Sample) -> Array:
        if not study.weights.size:
            return np.full(DEFAULT_REPLICATES, np.nan)
        if analysis.method == "pearson":
            powers = correlation.compute_centred_powers(*(study[name] for name in analysis.outcomes))
            return np.concatenate(
                [
                    correlation.compute_correlation_from_totals(totals[0])
                    for totals in study.resample_totals(powers, DEFAULT_REPLICATES)
                ]
            )
        order = np.argsort(study[analysis.outcomes[0]][0])  # makes memory access sequential for one variable
        first, second = (Ranking.from_values(study[name][:, order]) for name in analysis.outcomes)
        participant_index = study.participant_index[order]
        draw = study.build_participant_sampler(
            lambda repeats: correlation.compute_rank_correlation(first, second, repeats.take(participant_index, -1))
        )
        return np.concatenate(
            list(run_tasks_in_order(map(draw, iterate_chunk_sizes(DEFAULT_REPLICATES, study.weights.size))))
        )

    @cache
    def estimate_percentiles() -> Estimate:
        return build_percentile_estimate(
            value,
            as_float_array([draw_replicates(study) for study in sample.iterate_studies()]),
            method,
            clusters=participant_count,
        )

    result = build_lazy_estimate(value, method, estimate_percentiles).mask_interval(
        participant_count < 2, clusters.TOO_FEW_CLUSTERS
    )
    return replace(result, reason=result.reason or NO_VARIATION)


def _fit_polynomial(sample: Sample, analysis: Analysis[Options], degree: int) -> tuple[ModelFit, float]:
    """Regress the second variable on powers of the centred first, up to `degree`. Return the fit and the centre."""
    x, y = (sample[name] for name in analysis.outcomes)
    centre = float(x.sum() / max(1, x.size))
    design = stack_with_intercept([(x - centre) ** power for power in range(1, degree + 1)])
    return fit_linear(design, y, sample.weights, get_cluster_starts(sample)), centre


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    if analysis.method != "pearson":
        return {}
    curvature = _fit_polynomial(sample, analysis, 2)[0].estimate_contrast(as_float_array([0, 0, 1]), "t")
    linearity = assumption_checks.build_check_from_coefficient(
        "linearity", "Test of a squared term", curvature, "a curve"
    )
    normality = [
        assumption_checks.check_normality(
            f"normality of {sample.variables[name].label}", sample[name][0], analysis.clustered
        )
        for name in analysis.outcomes
    ]
    return {"checks": [linearity, *normality]}


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Any]:
    """Return the points and, for Pearson's coefficient, the least-squares line as an estimate at each grid point."""
    x, y = (sample[name][0] for name in analysis.outcomes)
    if analysis.method != "pearson" or len(x) < 3:
        return {"x": x, "y": y}
    fit, centre = _fit_polynomial(sample, analysis, 1)
    grid = np.linspace(x.min(), x.max(), _LINE_POINT_COUNT)
    line = fit.estimate_contrast(np.column_stack([np.ones_like(grid), grid - centre]), "t")
    return {"x": x, "y": y, "grid": grid, "line": line}
