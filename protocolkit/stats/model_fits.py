"""Shared by linear, logistic, Poisson and Cox fits: a well-conditioned basis, Newton's method and the fitted model.

A design has the shape (batch, terms, rows), and its first term is the intercept.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import NO_VARIATION, build_wald_estimate
from protocolkit.stats.matrices import (
    compute_cross_products,
    compute_linear_predictor,
    compute_quadratic_form,
    multiply_matrix_vector,
)
from protocolkit.stats.numerics import Array, as_float_array, divide
from protocolkit.stats.sandwich import FULL_LEVERAGE, Sandwich, compute_whitening, iterate_clusters

NO_ROWS = "no row has a value of every variable in the model"
NOT_IDENTIFIED = "a level that it involves has no rows, or its predictor is constant or follows from the others"
ONE_PARTICIPANT = "it rests on a single participant, whose variance cannot be estimated"
NOT_CONVERGED = "the model did not converge"
NO_RESIDUAL_DF = "there are no more participants than the model has coefficients"

_MIN_EIGENVALUE = 1e-11  # as an eigenvalue of a correlation matrix
_STEP_TOLERANCE = 1e-7  # as a Newton step on the standardized basis, after which the error is about its square


def sum_within_clusters(values: Array, starts: Array) -> Array:
    return as_float_array(np.add.reduceat(values, starts, axis=-1) if len(starts) else values)


@dataclass(frozen=True)
class Basis:
    """Uncorrelated combinations of the terms, with unit variance. Those that the rows do not span are zero.

    No aliased term is dropped, since that would silently change the meaning of the others (an empty baseline level
    would make another level the baseline). Each contrast is asked instead whether the rows identify it.
    """

    design: Array  # zero in rows that have no weight
    to_terms: Array  # the terms' coefficients are this times those of the basis
    unspanned: Array  # (batch, terms), true for the combinations that are zero

    @classmethod
    def from_design(cls, design: Array, weights: Array) -> Basis:
        relative_weights = np.nan_to_num(divide(weights, weights.sum(axis=-1, keepdims=True)))
        means = multiply_matrix_vector(design[:, 1:], relative_weights)
        centred = design[:, 1:] - means[..., None]
        covariance = compute_cross_products(centred, relative_weights)
        sds = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
        scale = np.where(sds > _MIN_EIGENVALUE * np.abs(means), sds, np.maximum(np.abs(means), 1))
        variances, eigenvectors = np.linalg.eigh(covariance / scale[:, :, None] / scale[:, None, :])
        is_flat = variances < _MIN_EIGENVALUE
        slopes = eigenvectors / scale[:, :, None] / np.sqrt(np.where(is_flat, 1, variances))[:, None, :]
        to_terms = np.zeros((len(means), design.shape[1], design.shape[1]))
        to_terms[:, 0, 0] = 1
        to_terms[:, 0, 1:] = -compute_linear_predictor(means, slopes)
        to_terms[:, 1:, 1:] = slopes
        rotated = np.ones((len(means), *design.shape[1:]))
        np.matmul(slopes.mT * ~is_flat[:, :, None], centred, out=rotated[:, 1:])
        rotated *= weights[:, None, :] > 0
        return cls(rotated, to_terms, np.column_stack([~rotated[:, 0].any(axis=-1), is_flat]))

    @property
    def rank(self) -> Array:
        return as_float_array(np.sum(~self.unspanned, axis=-1))

    @property
    def padding(self) -> Array:
        """The matrix that, added to the information, fixes the coefficients of unspanned combinations at zero."""
        return as_float_array(self.unspanned[:, :, None] * np.eye(self.unspanned.shape[1]))


@dataclass(frozen=True, kw_only=True)
class ModelFit:
    """A fitted model. A `contrast` has the shape (terms,) or (batch, terms), and weighs the terms' coefficients."""

    basis: Basis
    solution: Array  # coefficients of the basis
    variance: Array  # their covariance
    unsupported: Array  # a matrix that spans the directions for which a sandwich has no information
    df: Array | None  # of t; None for z
    sandwich: Sandwich | None = None  # HC2 or CR2, which gives each contrast its own df, and replaces `unsupported`
    failures: tuple[tuple[Array, str], ...] = ()  # studies that have no fit, with the reason
    unidentified: str = NOT_IDENTIFIED
    penalized: Array | bool = False  # where the fit is Firth's

    @property
    def coefficients(self) -> Array:
        """The coefficients. With aliased terms they are not unique, so check contrasts with `is_identified`."""
        return multiply_matrix_vector(self.basis.to_terms, self.solution)

    @property
    def predictor(self) -> Array:
        """The linear predictor of each row."""
        return compute_linear_predictor(self.solution, self.basis.design)

    def is_identified(self, contrast: Array) -> Array:
        squares = compute_linear_predictor(contrast, self.basis.to_terms) ** 2
        return np.asarray(np.sum(squares * self.basis.unspanned, axis=-1) <= 1e-14 * squares.sum(axis=-1))

    def compute_standard_error(self, contrast: Array) -> Array:
        """Return the standard error of `contrast`. With a gradient as the contrast, this is the delta method."""
        return np.sqrt(
            np.maximum(
                compute_quadratic_form(self.variance, compute_linear_predictor(contrast, self.basis.to_terms)), 0
            )
        )

    def mask_unsupported(self, estimate: Estimate, contrast: Array) -> Estimate:
        """Mask the interval or value of `estimate`, with a reason, where the fit cannot support `contrast`."""
        if self.df is not None and np.any(self.df < 1):
            estimate = replace(estimate, reason=None).mask_interval(self.df < 1, NO_RESIDUAL_DF)
        rotated = compute_linear_predictor(contrast, self.basis.to_terms)
        if self.sandwich:
            is_unsupported = self.sandwich.is_unsupported(rotated)
            estimate = (
                replace(estimate, reason=None) if is_unsupported.any() and estimate.reason == NO_VARIATION else estimate
            )
        else:
            scale = np.trace(self.unsupported, axis1=1, axis2=2) * np.sum(rotated**2, axis=-1)
            is_unsupported = compute_quadratic_form(self.unsupported, rotated) > 1e-12 * scale
        estimate = estimate.mask_interval(is_unsupported, ONE_PARTICIPANT)
        estimate = estimate.mask_not_estimable(~self.is_identified(contrast), self.unidentified)
        for failed, reason in self.failures:
            estimate = estimate.mask_not_estimable(failed, reason)
        return estimate.mask_not_estimable(np.asarray(~self.basis.design.any(axis=(1, 2))), NO_ROWS)

    def estimate_contrast(
        self, contrast: Array, method: str, bounds: tuple[float, float] = (-np.inf, np.inf)
    ) -> Estimate:
        """Return the linear combination `contrast` of the coefficients, with a Wald interval clipped to `bounds`."""
        value = np.sum(contrast * self.coefficients, axis=-1)
        df = self.df
        if self.sandwich:
            df = self.sandwich.compute_df(compute_linear_predictor(contrast, self.basis.to_terms)[:, None])
        return self.mask_unsupported(
            build_wald_estimate(value, self.compute_standard_error(contrast), method, df=df, bounds=bounds), contrast
        )


NewtonStep = Callable[[Array | slice, Array], tuple[Array, Array]]


def solve_by_newton(
    compute_step: NewtonStep, start: Array, max_iterations: int, tolerance: float = _STEP_TOLERANCE
) -> tuple[Array, Array]:
    """Return the solutions and which of them converged. Each iteration updates only the active studies.

    `compute_step(studies, solutions)` returns the change in each solution, and whether it proves there is no maximum.
    """
    solution = start.copy()
    converged = np.zeros(len(start), dtype=bool)
    active = np.arange(len(start))
    for _ in range(max_iterations):
        studies = slice(None) if len(active) == len(start) else active
        change, diverges = compute_step(studies, solution[studies])
        step_size = np.abs(change).max(axis=-1, initial=0) / (1 + np.abs(solution[studies]).max(axis=-1, initial=0))
        diverges = diverges | ~np.isfinite(step_size)
        solution[active] += np.where(np.isfinite(step_size)[:, None], change, 0)
        converged[active] = (step_size < tolerance) & ~diverges
        active = active[~(converged[active] | diverges)]
        if not len(active):
            break
    return solution, converged


class StepHalving:
    """Halves a step that lowered the likelihood, as Newton's method can overshoot with outlying rows."""

    def __init__(self, start: Array) -> None:
        self._best = np.full(len(start), -np.inf)
        self._last_step = np.zeros_like(start)

    def adjust_step(self, studies: Array | slice, log_likelihood: Array, change: Array) -> tuple[Array, Array]:
        """Return the change to apply at a point with `log_likelihood`, and whether the last step overshot."""
        best = self._best[studies]
        overshot = ~(log_likelihood >= best - 1e-10 * (1 + np.abs(best)))
        self._best[studies] = np.where(overshot, best, log_likelihood)
        self._last_step[studies] = np.where(overshot[:, None], self._last_step[studies] / 2, change)
        return np.where(overshot[:, None], -self._last_step[studies], change), overshot


def compute_cr3(
    design: Array, curvature: Array, scores: Array, information: Array, starts: Array
) -> tuple[Array, Array]:
    """Return the CR3 sandwich, and the directions that a single cluster determines.

    It sums the squared one-step changes in the coefficients as each cluster is left out. A row's information is its
    `curvature` times the square of its `design`; `starts` holds the first row of each cluster.
    """
    whitening = compute_whitening(information)
    batch, terms, _ = design.shape
    meat, unsupported = np.zeros((2, batch, terms, terms))
    for totals, leverage in iterate_clusters(design, curvature, scores, whitening, starts):
        is_high_leverage = np.trace(leverage, axis1=-2, axis2=-1) > 0.99
        eigenvalues, eigenvectors = np.linalg.eigh(leverage[is_high_leverage])
        projection = (eigenvectors * (eigenvalues > FULL_LEVERAGE)[:, None, :]) @ eigenvectors.mT
        leverage[is_high_leverage] -= projection
        np.add.at(unsupported, np.nonzero(is_high_leverage)[0], projection)
        changes = np.linalg.solve(np.eye(terms) - leverage, totals[..., None])[..., 0]
        meat += changes.mT @ changes
    return whitening @ meat @ whitening.mT, whitening @ unsupported @ whitening.mT
