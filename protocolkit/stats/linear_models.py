"""Linear, logistic and Poisson regression over a batch.

Each takes a design of shape (batch, terms, rows) whose first term is the intercept, an outcome and frequency weights of
shape (batch, rows), and for clustered rows the first row of each cluster. Any of the batch axes may be 1.
These are not statsmodels' fits, because a sample size needs tens of thousands of them within a second.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import special

from protocolkit.stats.clusters import count_clusters
from protocolkit.stats.matrices import (
    compute_cross_products,
    compute_linear_predictor,
    invert_symmetric,
    multiply_matrix_vector,
)
from protocolkit.stats.model_fits import (
    NOT_CONVERGED,
    NOT_IDENTIFIED,
    Basis,
    ModelFit,
    StepHalving,
    compute_cr3,
    solve_by_newton,
    sum_within_clusters,
)
from protocolkit.stats.moments import compute_weighted_sum
from protocolkit.stats.numerics import Array, ArrayPair, as_float_array, divide
from protocolkit.stats.sandwich import FULL_LEVERAGE, Sandwich, compute_cr2, compute_hc2

SandwichType = Literal["HC2", "HC3", "CR2"]
CONSTANT_OUTCOME = "every row has the same outcome"
_PREDICTOR_TOLERANCE = 1e-7  # in a linear predictor
_MAX_ITERATIONS = 100
_MAX_FIRTH_ITERATIONS = 2000  # its steps shrink only geometrically


def fit_linear(
    design: Array, outcome: Array, weights: Array, clusters: Array | None = None, sandwich: SandwichType | None = None
) -> ModelFit:
    """Fit by least squares.

    `sandwich` may be HC2 or CR2; the default is the classical variance, or CR3 for clusters.
    """
    basis, outcome, weights = _prepare_inputs(design, outcome, weights, shares_basis=sandwich is not None)
    row_count = weights.sum(axis=-1)
    information = compute_cross_products(basis.design, weights) + basis.padding
    bread = invert_symmetric(information)
    solution = multiply_matrix_vector(bread, multiply_matrix_vector(basis.design, weights * outcome))
    residuals = outcome - compute_linear_predictor(solution, basis.design)
    is_exact = np.sum(weights * residuals**2, axis=-1) <= 1e-24 * np.sum(weights * outcome**2, axis=-1)
    residuals[is_exact] = 0
    if clusters is not None:
        return _build_clustered_fit(basis, solution, weights, weights, weights * residuals, clusters, sandwich)
    df = row_count - basis.rank
    if sandwich == "HC2":
        return _build_fit(basis, solution, compute_hc2(basis.design, weights, residuals, information), df)
    variance = bread * (np.sum(weights * residuals**2, axis=-1) / np.maximum(df, 1))[:, None, None]
    return ModelFit(basis=basis, solution=solution, variance=variance, unsupported=0 * bread, df=df)


def fit_logistic(
    design: Array, outcome: Array, weights: Array, clusters: Array | None = None, sandwich: SandwichType | None = None
) -> ModelFit:
    """Fit by maximum likelihood, or by Firth's penalized likelihood under separation."""
    basis, outcome, weights = _prepare_inputs(design, outcome, weights)
    padding = basis.padding
    signed_design = basis.design * (2 * outcome - 1)[:, None]
    proportion = divide(np.sum(weights * outcome, axis=-1), weights.sum(axis=-1))
    is_constant = ~((proportion > 0) & (proportion < 1))
    start = np.zeros(basis.unspanned.shape)
    start[:, 0] = special.logit(np.where(is_constant, 0.5, proportion))
    step_halving = StepHalving(start)

    def compute_step(studies: Array | slice, solution: Array) -> ArrayPair:
        signed = signed_design[studies]
        active_weights = weights[studies]
        likelihoods = _compute_expit(compute_linear_predictor(solution, signed))
        residuals = active_weights * (1 - likelihoods)
        change = multiply_matrix_vector(
            invert_symmetric(compute_cross_products(signed, residuals * likelihoods) + padding[studies]),
            multiply_matrix_vector(signed, residuals),
        )
        change, overshot = step_halving.adjust_step(
            studies, compute_weighted_sum(active_weights, np.log(likelihoods)), change
        )
        gain = compute_linear_predictor(change, signed)
        # A direction in which no row's likelihood falls is the definition of separation.
        return change, (gain.min(axis=-1, initial=0) > -_PREDICTOR_TOLERANCE) & (
            gain.max(axis=-1, initial=0) > 0.1
        ) & ~overshot

    solution, converged = solve_by_newton(compute_step, start, _MAX_ITERATIONS)
    # A maximum that is flat within rounding error does not converge either, and is treated as separation.
    if (penalized := ~converged).any():
        inputs = (array[penalized] for array in (basis.design, outcome, weights, padding))
        solution[penalized], converged[penalized] = _fit_firth(*inputs)
    mean = _compute_expit(compute_linear_predictor(solution, basis.design))
    curvature = weights * mean * (1 - mean)
    if clusters is None:
        variance = invert_symmetric(compute_cross_products(basis.design, curvature) + padding)
        fit = ModelFit(basis=basis, solution=solution, variance=variance, unsupported=0 * variance, df=None)
    else:
        fit = _build_clustered_fit(basis, solution, weights, curvature, weights * (outcome - mean), clusters, sandwich)
        if penalized.any():
            fit = _apply_variance_floor(fit, curvature, penalized)
    return replace(
        fit, penalized=penalized & ~is_constant, failures=((~converged, NOT_CONVERGED), (is_constant, CONSTANT_OUTCOME))
    )


def _compute_expit(logit: Array) -> Array:
    return as_float_array(1 / (1 + np.exp(np.minimum(-logit, 700))))  # several times faster than scipy's expit


def _fit_firth(design: Array, outcome: Array, weights: Array, padding: Array) -> ArrayPair:
    """Solve the modified score of Firth (1993), which adds half of each row's leverage to either outcome."""

    def compute_step(studies: Array | slice, solution: Array) -> ArrayPair:
        rotated = design[studies]
        active_weights = weights[studies]
        mean = _compute_expit(compute_linear_predictor(solution, rotated))
        variance = mean * (1 - mean)
        leverage = (
            active_weights
            * variance
            * _compute_predictor_variance(
                rotated, compute_cross_products(rotated, active_weights * variance) + padding[studies]
            )
        )
        score = multiply_matrix_vector(rotated, active_weights * (outcome[studies] - mean) + leverage * (0.5 - mean))
        change = multiply_matrix_vector(
            invert_symmetric(
                compute_cross_products(rotated, (active_weights + leverage) * variance) + padding[studies]
            ),
            score,
        )
        return change, np.zeros(len(change), dtype=bool)

    return solve_by_newton(compute_step, np.zeros(design.shape[:2]), _MAX_FIRTH_ITERATIONS)


def _compute_predictor_variance(design: Array, information: Array) -> Array:
    """Return the model-based variance of each row's linear predictor."""
    return as_float_array(np.sum(design * (invert_symmetric(information) @ design), axis=1))


def _apply_variance_floor(fit: ModelFit, curvature: Array, mask: Array) -> ModelFit:
    """Raise the variance to at least the model-based one where `mask` is true.

    Separated rows have almost no residuals, so a sandwich alone underestimates it.
    """
    cholesky = np.linalg.cholesky(compute_cross_products(fit.basis.design, curvature) + fit.basis.padding)
    ratios, eigenvectors = np.linalg.eigh(cholesky.mT @ fit.variance @ cholesky)
    inverse_transform = np.linalg.solve(cholesky.mT, eigenvectors)
    floored = (inverse_transform * np.maximum(ratios, 1)[:, None, :]) @ inverse_transform.mT
    return replace(fit, variance=np.where(mask[:, None, None], floored, fit.variance))


def fit_poisson(
    design: Array, outcome: Array, weights: Array, clusters: Array | None = None, sandwich: SandwichType | None = None
) -> ModelFit:
    """Fit with a robust variance. `sandwich` may be HC3 or CR2; the default is HC0, or CR3 for clusters."""
    basis, counts, weights = _prepare_inputs(design, outcome, weights)
    no_events = ~np.any(counts > 0, axis=-1)
    solution, converged, vanishing = _solve_poisson(basis, counts, weights)
    if (vanishing := vanishing & ~no_events[:, None]).any():
        # A level without events has a rate of zero. Its rows carry no information on the other coefficients.
        fit = fit_poisson(design, outcome, weights * ~vanishing, clusters, sandwich)
        return replace(fit, unidentified=f"a level that it involves has no events, or else {NOT_IDENTIFIED}")
    mean = np.exp(np.where(converged[:, None], compute_linear_predictor(solution, basis.design), 0))
    residuals = np.where(np.abs(counts - mean) > 1e-9 * mean, counts - mean, 0)
    if clusters is None:
        information = compute_cross_products(basis.design, weights * mean) + basis.padding
        bread = invert_symmetric(information)
        leverage = mean * _compute_predictor_variance(basis.design, information)
        df = None
        has_full_leverage = leverage > FULL_LEVERAGE
        if sandwich == "HC3":
            residuals = residuals / np.where(has_full_leverage, np.inf, 1 - leverage)
            df = weights.sum(axis=-1) - basis.rank
        variance, unsupported = (
            bread @ compute_cross_products(basis.design, row_weights) @ bread
            for row_weights in (weights * residuals**2, has_full_leverage * mean)
        )
        fit = ModelFit(basis=basis, solution=solution, variance=variance, unsupported=unsupported, df=df)
    else:
        fit = _build_clustered_fit(basis, solution, weights, weights * mean, weights * residuals, clusters, sandwich)
    return replace(fit, failures=((~converged, NOT_CONVERGED), (no_events, "every count is zero")))


def _solve_poisson(basis: Basis, counts: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Return the coefficients, which studies converged, and the rows whose fitted rate tends to zero."""
    padding = basis.padding
    vanishing = np.zeros(counts.shape, dtype=bool)

    def compute_step(studies: Array | slice, solution: Array) -> ArrayPair:
        rotated = basis.design[studies]
        active_weights = weights[studies]
        mean = np.exp(compute_linear_predictor(solution, rotated))
        information = compute_cross_products(rotated, active_weights * mean) + padding[studies]
        change = multiply_matrix_vector(
            invert_symmetric(information), multiply_matrix_vector(rotated, active_weights * (counts[studies] - mean))
        )
        predictor_change = compute_linear_predictor(change, rotated)
        lowers_likelihood = (
            np.where(counts[studies] > 0, np.abs(predictor_change), predictor_change) > _PREDICTOR_TOLERANCE
        )
        vanishing[studies] = (predictor_change < -0.1) & ~lowers_likelihood.any(axis=-1, keepdims=True)
        damping = np.maximum(1, predictor_change.max(axis=-1, initial=0) / 2)
        return change / damping[:, None], np.asarray(vanishing[studies].any(axis=-1))

    start = np.zeros(basis.unspanned.shape)
    average = divide(np.sum(weights * counts, axis=-1), weights.sum(axis=-1))
    start[:, 0] = np.log(np.where(average > 0, average, 1))
    return *solve_by_newton(compute_step, start, _MAX_ITERATIONS), vanishing


def _prepare_inputs(
    design: Array, outcome: Array, weights: Array, shares_basis: bool = False
) -> tuple[Basis, Array, Array]:
    """Return the basis, outcome and weights. With `shares_basis`, studies that differ only in `outcome` share one."""
    batch = max(map(len, (design, weights) if shares_basis else (design, outcome, weights)))
    weights = np.broadcast_to(weights, (batch, design.shape[-1]))
    return Basis.from_design(design, weights), np.where(weights > 0, outcome, 0.0), weights


def _build_fit(basis: Basis, solution: Array, sandwich: Sandwich, df: Array) -> ModelFit:
    variance = sandwich.variance
    return ModelFit(
        basis=basis, solution=solution, variance=variance, unsupported=0 * variance, df=df, sandwich=sandwich
    )


def _build_clustered_fit(
    basis: Basis,
    solution: Array,
    weights: Array,
    curvature: Array,
    residuals: Array,
    clusters: Array,
    sandwich: SandwichType | None,
) -> ModelFit:
    information = compute_cross_products(basis.design, curvature) + basis.padding
    participants = count_clusters(sum_within_clusters(weights, clusters))
    if sandwich == "CR2":
        cr2 = compute_cr2(basis.design, curvature, residuals, information, clusters)
        return _build_fit(basis, solution, cr2, participants)
    variance, unsupported = compute_cr3(
        basis.design, curvature, basis.design * residuals[:, None], information, clusters
    )
    return ModelFit(
        basis=basis, solution=solution, variance=variance, unsupported=unsupported, df=participants - basis.rank
    )
