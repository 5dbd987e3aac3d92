"""Two proportions in the same rows, from the counts of discordant pairs."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from protocolkit.stats import clusters
from protocolkit.stats.estimate import Estimate, Test, build_squared_z_test
from protocolkit.stats.inference import invert_score_test
from protocolkit.stats.numerics import (
    Array,
    ArrayOrFloat,
    as_float_array,
    compute_positive_sqrt,
    compute_z_statistic,
    divide,
)
from protocolkit.stats.proportions import compute_binomial_tails


def compute_restricted_variance(first_only: ArrayOrFloat, second_only: ArrayOrFloat, null: ArrayOrFloat) -> Array:
    """Return the variance of one pair's difference at the maximum likelihood estimate under `null` (Tango 1998)."""
    b = -first_only - second_only + (2 - first_only + second_only) * null
    second = (np.sqrt(np.maximum(b**2 + 8 * second_only * null * (1 - null), 0)) - b) / 4
    return as_float_array(2 * second + null * (1 - null))


def estimate_tango_difference(
    first_only: Array, second_only: Array, pairs: Array, method: str, df: Array | None = None
) -> Estimate:
    """Return the difference with Tango's score interval, which at zero is the uncorrected McNemar test."""
    first_rate = divide(first_only, pairs)
    second_rate = divide(second_only, pairs)
    difference = first_rate - second_rate

    def compute_score(null: ArrayOrFloat) -> Array:
        return compute_z_statistic(
            difference - null, divide(compute_restricted_variance(first_rate, second_rate, null), pairs)
        )

    variance = divide(first_rate + second_rate - difference**2, pairs)
    se = compute_positive_sqrt(variance)
    return invert_score_test(difference, compute_score, method, bounds=(-1, 1), se=se, df=df)


def compute_paired_design_effect(first_only: Array, second_only: Array, sizes: Array) -> tuple[Array, Array]:
    """Return the design effect and the cluster variance. All arguments are counts per participant."""
    first_count = first_only.sum(axis=-1)
    second_count = second_only.sum(axis=-1)
    pairs = sizes.sum(axis=-1)
    influences = clusters.compute_influences(first_only - second_only, sizes)
    variance = clusters.compute_cluster_variance(influences, clusters.count_clusters(sizes))
    independent = divide(
        divide(first_count + second_count, pairs) - divide(first_count - second_count, pairs) ** 2, pairs
    )
    effect = np.where(
        independent > 0, np.fmax(1, divide(variance, independent)), clusters.compute_max_design_effect(sizes)
    )
    return effect, variance


def estimate_clustered_tango_difference(first_only: Array, second_only: Array, sizes: Array) -> Estimate:
    effect, variance = compute_paired_design_effect(first_only, second_only, sizes)
    participants = clusters.count_clusters(sizes)
    first_count, second_count, pairs = (
        divide(counts.sum(axis=-1), effect) for counts in (first_only, second_only, sizes)
    )
    estimate = estimate_tango_difference(first_count, second_count, pairs, "tango-clustered", df=participants - 1)
    estimate = replace(estimate, se=compute_positive_sqrt(variance))
    return estimate.mask_interval(participants < 2, clusters.TOO_FEW_CLUSTERS)


def run_mcnemar_test(first_only: Array, second_only: Array, method: str) -> Test:
    """Return McNemar's test. `method` is mcnemar, mcnemar-exact or mcnemar-corrected."""
    discordant = first_only + second_only
    excess = first_only - second_only
    if method == "mcnemar-exact":
        return Test(method=method, tails=lambda: compute_binomial_tails(first_only, discordant, 0.5))
    if method == "mcnemar-corrected":
        excess = np.sign(excess) * np.maximum(np.abs(excess) - 1, 0)
    z = compute_z_statistic(excess, discordant)
    return build_squared_z_test(method, z)
