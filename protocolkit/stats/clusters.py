"""Variances for rows that share a participant. Arrays of totals have the shape (batch, participants)."""

from __future__ import annotations

import numpy as np

from protocolkit.stats.numerics import Array, as_float_array, divide

TOO_FEW_CLUSTERS = "fewer than two participants contribute to it"


def count_clusters(sizes: Array) -> Array:
    return as_float_array(np.count_nonzero(sizes, axis=-1))


def compute_influences(totals: Array, sizes: Array) -> Array:
    """Return each participant's contribution to the error of the mean, sum(`totals`) / sum(`sizes`)."""
    row_count = sizes.sum(axis=-1, keepdims=True)
    return divide(totals - divide(totals.sum(axis=-1, keepdims=True), row_count) * sizes, row_count)


def compute_bessel_factor(count: Array) -> Array:
    """Return `count` / (`count` - 1), or NaN if `count` is at most 1."""
    return np.where(count > 1, divide(count, count - 1), np.nan)


def compute_cluster_variance(influences: Array, clusters: Array) -> Array:
    """Return the ratio-estimator variance with Bessel's factor. For a contrast, subtract the `influences` first."""
    return as_float_array(np.sum(influences**2, axis=-1) * compute_bessel_factor(clusters))


def compute_effective_df(squares: Array, unit_count: Array) -> Array:
    """Return Satterthwaite's df of a variance that sums `squares`, one per unit. It is low if a few dominate."""
    total = squares.sum(axis=-1)
    sum_of_squares = (np.vecdot(squares, squares) - divide(total**2, unit_count)) * compute_bessel_factor(unit_count)
    return as_float_array(np.fmin(unit_count - 1, divide(2 * total**2, np.maximum(sum_of_squares, 0))))


def compute_max_design_effect(sizes: Array) -> Array:
    """Return the design effect of clusters of `sizes` at an intraclass correlation of 1."""
    return divide(np.sum(sizes**2, axis=-1), sizes.sum(axis=-1))
