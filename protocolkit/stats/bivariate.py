"""The bivariate binomial mixed model of sensitivity and specificity, by adaptive Gauss-Hermite quadrature.

A study's two logits are the means plus L u, with u standard normal and L lower triangular. Any L gives a valid
covariance, so a variance of zero or a correlation of ±1 is an ordinary point for the optimizer.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import special

from protocolkit.stats.numerics import Array, ArrayPair, as_float_array

_NODE_COUNT = 21
_MAX_SD = 10.0  # above it the studies are completely separated, and the likelihood has no maximum
_MAX_MODE_ITERATIONS = 200


@dataclass(frozen=True)
class BivariateFit:
    """A fitted model. Index 0 is the logit sensitivity, and index 1 the logit specificity."""

    means: Array
    variance: Array  # of the two means
    between_study_covariance: Array  # the covariance between studies


@cache
def _build_quadrature_grid() -> ArrayPair:
    nodes, weights = np.polynomial.hermite_e.hermegauss(_NODE_COUNT)
    points = np.stack(np.meshgrid(nodes, nodes), axis=-1).reshape(-1, 2)
    return points, np.log(np.outer(weights, weights).ravel()) + np.sum(points**2, axis=-1) / 2


def _build_cholesky_factor(parameters: Array) -> Array:
    return np.array([[parameters[2], 0], [parameters[3], parameters[4]]])


def _compute_log_density(logits: Array, u: Array, correct: Array, totals: Array) -> Array:
    return as_float_array(np.sum(correct * logits - totals * np.logaddexp(0, logits) - u**2 / 2, axis=-1))


def _find_modes(means: Array, cholesky: Array, correct: Array, totals: Array) -> ArrayPair:
    """Return each study's posterior mode of u, and the curvature at the mode."""
    u = np.zeros(correct.shape)
    step_fraction = np.ones((len(correct), 1))
    for _ in range(_MAX_MODE_ITERATIONS):
        logits = means + u @ cholesky.T
        probability = special.expit(logits)
        curvature = np.eye(2) + cholesky.T @ ((totals * probability * (1 - probability))[:, :, None] * cholesky)
        step = np.linalg.solve(curvature, ((correct - totals * probability) @ cholesky - u)[..., None])[..., 0]
        if np.abs(step).max() < 1e-9:
            break
        candidate = u + step_fraction * step
        density = _compute_log_density(logits, u, correct, totals)
        candidate_density = _compute_log_density(means + candidate @ cholesky.T, candidate, correct, totals)
        is_improved = (candidate_density >= density - 1e-10 * np.abs(density))[:, None]
        u = np.where(is_improved, candidate, u)
        step_fraction = np.where(is_improved, 1, step_fraction / 4)
    return u, curvature


def _compute_derivatives(parameters: Array, correct: Array, totals: Array) -> tuple[float, Array, Array]:
    """Return the negative log likelihood, its gradient, and its Hessian by Louis's identity."""
    means = parameters[:2]
    cholesky = _build_cholesky_factor(parameters)
    points, log_weights = _build_quadrature_grid()
    modes, curvature = _find_modes(means, cholesky, correct, totals)
    node_scale = np.linalg.cholesky(np.linalg.inv(curvature))
    u = modes[:, None] + points @ node_scale.mT
    logits = means + u @ cholesky.T
    log_terms = _compute_log_density(logits, u, correct[:, None], totals[:, None]) + log_weights
    log_likelihoods = special.logsumexp(log_terms, axis=-1)
    posterior = np.exp(log_terms - log_likelihoods[:, None])
    probability = special.expit(logits)
    logit_index = [0, 1, 0, 1, 1]  # the logit that each parameter acts on; `factors` holds its multiplier
    factors = np.concatenate([np.ones_like(u), u[..., [0, 0, 1]]], axis=-1)
    scores = (correct[:, None] - totals[:, None] * probability)[..., logit_index] * factors
    expected = np.einsum("kq,kqi->ki", posterior, scores)
    deviations = (scores - expected[:, None]) * np.sqrt(posterior)[..., None]
    weighted = (
        factors * np.sqrt(totals[:, None] * probability * (1 - probability) * posterior[..., None])[..., logit_index]
    )
    complete, missing = (np.sum(matrix.mT @ matrix, axis=0) for matrix in (weighted, deviations))
    value = -float(np.sum(log_likelihoods + np.log(np.linalg.det(node_scale))))
    return value, -expected.sum(axis=0), complete * np.equal.outer(logit_index, logit_index) - missing


def fit_bivariate(correct: Array, totals: Array) -> BivariateFit | None:
    """Fit `correct` of `totals`, both (studies, 2); None if there is no maximum. An all-zero column is excluded."""
    return _fit_cached(as_float_array(correct).tobytes(), as_float_array(totals).tobytes())


@lru_cache(maxsize=8)  # the estimates, the details and the figures of an analysis each ask for the same fit
def _fit_cached(*tables: bytes) -> BivariateFit | None:
    from scipy.optimize import minimize

    correct, totals = (np.frombuffer(table).reshape(-1, 2) for table in tables)
    observed = special.logit((correct + 0.5) / (totals + 1))  # used only for the initial values
    start = np.array([*observed.mean(axis=0), observed[:, 0].std() + 0.1, 0, observed[:, 1].std() + 0.1])
    has_data = totals.sum(axis=0) > 0
    is_free = np.array([*has_data, has_data[0], has_data.all(), has_data[1]])

    def expand_parameters(values: Array) -> Array:
        parameters = np.zeros(5)
        parameters[is_free] = values
        return parameters

    @cache
    def evaluate_derivatives(values: tuple[float, ...]) -> tuple[float, Array, Array]:
        value, gradient, hessian = _compute_derivatives(expand_parameters(as_float_array(values)), correct, totals)
        return value, gradient[is_free], hessian[np.ix_(is_free, is_free)]

    solution = minimize(  # type: ignore[call-overload]  # the stubs lack trust-exact's options
        lambda values: evaluate_derivatives(tuple(values))[0],
        start[is_free],
        method="trust-exact",
        jac=lambda values: evaluate_derivatives(tuple(values))[1],
        hess=lambda values: evaluate_derivatives(tuple(values))[2],
        options={"gtol": 1e-8, "maxiter": 100, "max_trust_radius": 3.0},
    ).x
    _, gradient, hessian = evaluate_derivatives(tuple(solution))
    covariance = np.zeros((5, 5))
    # Where a variance is zero the correlation has no meaning, and the Hessian is singular in that direction alone.
    covariance[np.ix_(is_free, is_free)] = np.linalg.pinv(hessian, rcond=1e-9, hermitian=True)
    parameters = expand_parameters(solution)
    cholesky = _build_cholesky_factor(parameters)
    variances = np.diag(covariance)[:2][has_data]
    is_stationary = abs(expand_parameters(gradient) @ covariance @ expand_parameters(gradient)) < 1e-4
    if not (is_stationary and np.abs(cholesky).max() < _MAX_SD and np.all(variances > 0)):
        return None
    return BivariateFit(parameters[:2], covariance[:2, :2], cholesky @ cholesky.T)


def compute_confidence_region(centre: Array, covariance: Array, level: float, study_count: int) -> Array:
    """Return the sensitivities and specificities (2, points) on an ellipse of logits with an F-based radius."""
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    angles = np.linspace(0, 2 * np.pi, 241)
    radius = np.sqrt(2 * special.fdtri(2, study_count - 2, level))
    circle = radius * np.array([np.cos(angles), np.sin(angles)])
    return as_float_array(special.expit(centre[:, None] + eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)) @ circle))


def compute_summary_curve(fit: BivariateFit, specificities: Array) -> Array | None:
    """Return the HSROC sensitivities at `specificities`; None if either between-study SD is near zero."""
    sds = np.sqrt(np.diag(fit.between_study_covariance))
    if sds.min() < 0.01:
        return None
    return as_float_array(special.expit(fit.means[0] - sds[0] / sds[1] * (special.logit(specificities) - fit.means[1])))
