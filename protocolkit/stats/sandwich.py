"""Sandwich variances that correct for leverage, and the degrees of freedom of Bell and McCaffrey (2002).

A design has the shape (batch, terms, rows). A row's information is its `curvature` times the square of
its design. Multiplied by `whitening`, the design has the identity as its information.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from protocolkit.stats.matrices import (
    compute_cross_products,
    compute_linear_predictor,
    compute_quadratic_form,
    invert_symmetric,
)
from protocolkit.stats.numerics import Array, as_float_array, divide

FULL_LEVERAGE = 1 - 1e-8  # beyond it one unit alone determines a direction, and leaves no residual in it
_CLUSTER_CELLS_PER_CHUNK = 1_000_000
_DF_CELLS_PER_CHUNK = 40_000
_MIN_UNITS_PER_CHUNK = 256
# The proportion of a contrast's model-based variance that may lie in such directions. An adjusted mean has a little
# there whenever a stratum has one member, while a group of one has nearly all.
_ROW_TOLERANCE = 0.1
_CLUSTER_TOLERANCE = 0.01


@dataclass(frozen=True, kw_only=True)
class Sandwich:
    """The covariance of the coefficients, with the leverages of the independent units (rows or clusters)."""

    variance: Array
    whitening: Array
    roots: Array  # (batch, terms, directions, units): eigenvectors of a unit's information, times sqrt(leverage)
    leverage: Array  # (batch, directions, units)
    weights: Array  # (batch, units): how often each unit occurs
    unsupported: Array  # the projection, in whitened terms, on the directions that have full leverage
    tolerance: float

    @cached_property
    def inflation(self) -> Array:
        return _compute_inflation(self.leverage)

    def is_unsupported(self, contrast: Array) -> Array:
        """Return where `contrast`, of shape (batch, terms), rests on units that leave no residual."""
        whitened = compute_linear_predictor(contrast, self.whitening)
        return np.asarray(
            compute_quadratic_form(self.unsupported, whitened) > self.tolerance * np.sum(whitened**2, axis=-1)
        )

    def compute_df(self, contrasts: Array) -> Array:
        """Return the df of the Wishart distribution that matches the variance of `contrasts` (batch, count, terms).

        For one contrast it is Bell and McCaffrey's df, and for several that of Pustejovsky and Tipton (2018).
        """
        if len(contrasts) > len(self.roots) == 1:  # the points of a confidence band, in one study
            return np.concatenate([self.compute_df(contrast[None]) for contrast in contrasts])
        whitened = np.nan_to_num(contrasts @ self.whitening)
        count = contrasts.shape[1]
        expected, eigenvectors = np.linalg.eigh(whitened @ whitened.mT - whitened @ self.unsupported @ whitened.mT)
        whitened = divide(eigenvectors.mT @ whitened, np.sqrt(np.where(expected > 0, expected, np.nan))[..., None])
        pairs = list(itertools.combinations_with_replacement(range(count), 2))
        batch, terms, directions, unit_count = self.roots.shape
        total = np.zeros(batch)
        grams = np.zeros((len(pairs), batch, terms, terms))
        chunk_size = max(_MIN_UNITS_PER_CHUNK, _DF_CELLS_PER_CHUNK // (batch * terms * directions))
        for start in range(0, unit_count, chunk_size):
            roots, inflation, leverage, weights = (
                array[..., start : start + chunk_size]
                for array in (self.roots, self.inflation, self.leverage, self.weights)
            )
            loads = (whitened @ roots.reshape(batch, terms, -1)).reshape(batch, count, directions, -1) * inflation[
                :, None
            ]
            projections = np.einsum("bcdu,bpdu->cbpu", loads, roots)
            total += _sum_diagonal(np.sum(loads**2, axis=1), leverage, weights)
            for gram, (first, second) in zip(grams, pairs, strict=True):
                gram += (projections[first] * weights[:, None]) @ projections[second].mT
                diagonal = _sum_diagonal(loads[:, first] * loads[:, second], leverage, weights)
                total += diagonal if first == second else 2 * diagonal
        repeats = as_float_array([1 if first == second else 2 for first, second in pairs])
        return divide(count * (count + 1), total + repeats @ np.sum(grams * (grams + grams.mT), axis=(2, 3)))


def _sum_diagonal(products: Array, leverage: Array, weights: Array) -> Array:
    """Return what the diagonal of the units' Gram matrix adds to its squares, beyond the units' projections."""
    diagonal = products.sum(axis=1)
    return as_float_array(np.vecdot(weights * diagonal, diagonal - 2 * np.sum(products * leverage, axis=1)))


def _compute_inflation(leverage: Array) -> Array:
    """Return (1 - leverage) ** -0.5, or 0 at full leverage as a generalized inverse does."""
    return as_float_array((leverage < FULL_LEVERAGE) / np.sqrt(1 - np.minimum(leverage, FULL_LEVERAGE)))


def compute_whitening(information: Array) -> Array:
    return as_float_array(np.linalg.cholesky(invert_symmetric(information)))


def compute_hc2(design: Array, weights: Array, residuals: Array, information: Array) -> Sandwich:
    """Return the HC2 sandwich of a linear model, in which a row with a frequency weight is so many units."""
    whitening = compute_whitening(information)
    whitened = whitening.mT @ design
    leverage = np.einsum("bpr,bpr->br", whitened, whitened)
    unsupported = weights * (leverage >= FULL_LEVERAGE)
    meat = compute_cross_products(whitened, weights * (residuals * _compute_inflation(leverage)) ** 2)
    return Sandwich(
        variance=whitening @ meat @ whitening.mT,
        whitening=whitening,
        roots=whitened[:, :, None],
        leverage=leverage[:, None],
        weights=weights,
        unsupported=compute_cross_products(whitened, unsupported) if unsupported.any() else np.zeros_like(meat),
        tolerance=_ROW_TOLERANCE,
    )


def compute_cr2(design: Array, curvature: Array, residuals: Array, information: Array, starts: Array) -> Sandwich:
    """Return the CR2 sandwich. `residuals` are weighted, and `starts` holds the first row of each cluster."""
    whitening = compute_whitening(information)
    terms = design.shape[1]
    chunks = list(iterate_clusters(design, curvature, design * residuals[:, None], whitening, starts))
    scores = np.zeros((len(residuals), 1, terms))
    blocks = np.zeros((len(design), 1, terms, terms))
    if chunks:  # a sample without rows has none
        scores, blocks = (np.concatenate(parts, axis=1) for parts in zip(*chunks, strict=True))
    leverage, eigenvectors = np.linalg.eigh(blocks)
    leverage = np.maximum(leverage, 0)
    changes = np.einsum(
        "bupd,bud->bup", eigenvectors, np.einsum("bupd,bup->bud", eigenvectors, scores) * _compute_inflation(leverage)
    )
    # Residuals that cancel within every cluster leave only rounding errors.
    scale = divide(np.vecdot(residuals, residuals), curvature.sum(axis=-1))
    changes[np.sum(changes**2, axis=(1, 2)) <= 1e-22 * scale] = 0
    roots = np.moveaxis(eigenvectors * np.sqrt(leverage)[:, :, None], 1, -1)
    unsupported = (roots * (leverage.mT >= FULL_LEVERAGE)[:, None]).reshape(len(roots), terms, -1)
    return Sandwich(
        variance=whitening @ changes.mT @ changes @ whitening.mT,
        whitening=whitening,
        roots=roots,
        leverage=leverage.mT,
        weights=np.ones((1, roots.shape[-1])),
        unsupported=unsupported @ unsupported.mT,
        tolerance=_CLUSTER_TOLERANCE,
    )


def iterate_clusters(
    design: Array, curvature: Array, scores: Array, whitening: Array, starts: Array
) -> Iterator[tuple[Array, Array]]:
    """Yield, for a chunk of clusters, each one's whitened score (batch, clusters, terms) and information."""
    edges = np.append(starts, design.shape[-1])
    chunk_size = max(1, _CLUSTER_CELLS_PER_CHUNK * len(starts) // max(1, design.size * design.shape[1]))
    for first in range(0, len(starts), chunk_size):
        chunk_edges = edges[first : first + chunk_size + 1]
        rows = slice(chunk_edges[0], chunk_edges[-1])
        offsets = chunk_edges[:-1] - chunk_edges[0]
        whitened = whitening.mT @ design[..., rows]
        totals = np.add.reduceat(whitening.mT @ scores[..., rows], offsets, axis=-1).mT
        if len(offsets) == 1:
            yield totals, compute_cross_products(whitened, curvature[:, rows])[:, None]
        else:
            products = (whitened * curvature[:, None, rows])[:, :, None] * whitened[:, None]
            yield totals, np.moveaxis(np.add.reduceat(products, offsets, axis=-1), -1, 1)
