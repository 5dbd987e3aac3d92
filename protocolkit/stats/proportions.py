"""One proportion."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import special

from protocolkit.stats import clusters
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import NO_VARIATION, build_wald_estimate
from protocolkit.stats.numerics import (
    Array,
    ArrayOrFloat,
    ArrayPair,
    compute_both_tails,
    compute_critical_value,
    compute_positive_sqrt,
    compute_z_statistic,
    divide,
)


def compute_wilson_interval(proportion: Array, size: Array, critical: ArrayOrFloat) -> ArrayPair:
    centre = 2 * size * proportion + critical**2
    margin = critical * np.sqrt(critical**2 + 4 * size * proportion * (1 - proportion))
    lower = (centre - margin) / (2 * (size + critical**2))
    upper = (centre + margin) / (2 * (size + critical**2))
    return np.where(proportion == 0, 0.0, lower), np.where(proportion == 1, 1.0, upper)


def _build_wilson_estimate(proportion: Array, size: Array, method: str, df: Array | None = None) -> Estimate:
    def compute_statistic(null: float) -> Array:
        return compute_z_statistic(proportion - null, divide(null * (1 - null), size))

    return Estimate(
        value=proportion,
        method=method,
        limits=lambda tail: compute_wilson_interval(proportion, size, compute_critical_value(tail, df)),
        tails=lambda null: compute_both_tails(compute_statistic(null), df),
        statistic=compute_statistic,
        df=df,
    )


def compute_binomial_tails(count: Array, total: Array, probability: float) -> ArrayPair:
    """Return P(X >= `count`) and P(X <= `count`)."""
    at_least = np.where(count > 0, special.betainc(count, total - count + 1, probability), 1.0)
    return at_least, np.where(count < total, special.betainc(total - count, count + 1, 1 - probability), 1.0)


def _build_clopper_pearson_estimate(count: Array, total: Array) -> Estimate:
    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        lower = np.where(count > 0, special.betaincinv(count, total - count + 1, tail), 0.0)
        return lower, np.where(count < total, 1 - special.betaincinv(total - count, count + 1, tail), 1.0)

    return Estimate(
        value=divide(count, total),
        method="clopper-pearson",
        limits=compute_limits,
        tails=lambda null: compute_binomial_tails(count, total, null),
    )


def estimate_proportion(count: Array, total: Array, method: str = "wilson") -> Estimate:
    """Estimate `count` / `total` by wilson, clopper-pearson or wald-proportion. The caller handles a zero `total`."""
    observed = divide(count, total)
    se = np.sqrt(divide(np.maximum(observed * (1 - observed), 0), total))
    if method == "wald-proportion":
        estimate = build_wald_estimate(observed, se, method, bounds=(0, 1))
    else:
        estimate = (
            _build_clopper_pearson_estimate(count, total)
            if method == "clopper-pearson"
            else _build_wilson_estimate(observed, total, method)
        )
    return replace(estimate, se=np.where(se > 0, se, np.nan), count=count, total=total, effective_total=total)


def estimate_exact_on_effective_size(proportion: Array, se: Array, df: Array | None = None) -> Estimate:
    """Return the Clopper-Pearson interval of the binomial `proportion` that has `se`, widened to match t on `df`."""
    size = divide(
        proportion * (1 - proportion), (se * compute_critical_value(0.025, df) / compute_critical_value(0.025)) ** 2
    )
    return _build_clopper_pearson_estimate(proportion * size, size).mask_interval(
        ~((size > 0) & np.isfinite(size)), NO_VARIATION
    )


def estimate_clustered_proportion(counts: Array, sizes: Array) -> Estimate:
    participants = clusters.count_clusters(sizes)
    variance = clusters.compute_cluster_variance(clusters.compute_influences(counts, sizes), participants)
    return estimate_wilson_on_effective_size(counts.sum(axis=-1), sizes.sum(axis=-1), variance, participants)


def estimate_wilson_on_effective_size(count: Array, total: Array, variance: Array, participants: Array) -> Estimate:
    """Return Wilson's t interval on the effective size that `variance` implies; at 0% or 100%, on `participants`."""
    proportion = divide(count, total)
    is_at_boundary = (count == 0) | (count == total)
    effective_size = np.where(
        is_at_boundary, participants, np.minimum(total, divide(proportion * (1 - proportion), variance))
    )
    estimate = replace(
        _build_wilson_estimate(proportion, effective_size, "wilson-clustered", df=participants - 1),
        se=compute_positive_sqrt(variance),
        count=count,
        total=total,
        effective_total=effective_size,
    )
    return estimate.mask_interval(participants < 2, clusters.TOO_FEW_CLUSTERS)
