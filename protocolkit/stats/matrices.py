"""Matrix products over a batch. A design has the shape (batch, terms, rows)."""

from __future__ import annotations

import numpy as np

from protocolkit.stats.numerics import Array, as_float_array


def multiply_matrix_vector(matrices: Array, vectors: Array) -> Array:
    return as_float_array((matrices @ vectors[..., None])[..., 0])


def compute_linear_predictor(coefficients: Array, design: Array) -> Array:
    """Return the linear predictor of each row."""
    return as_float_array((coefficients[..., None, :] @ design)[..., 0, :])


def compute_cross_products(design: Array, weights: Array) -> Array:
    return as_float_array((design * weights[..., None, :]) @ design.mT)


def compute_quadratic_form(matrices: Array, vectors: Array) -> Array:
    return as_float_array(np.sum(vectors * multiply_matrix_vector(matrices, vectors), axis=-1))


def invert_symmetric(information: Array) -> Array:
    """Invert symmetric matrices. A small ridge handles numerically singular ones, as in a diverging fit."""
    ridge = 1e-15 * np.trace(information, axis1=-2, axis2=-1)[..., None, None] + 1e-300
    return as_float_array(np.linalg.inv(information + ridge * np.eye(information.shape[-1])))
