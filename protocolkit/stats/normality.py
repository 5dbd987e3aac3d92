"""The Shapiro-Wilk test by Royston's (1992) approximation. Importing scipy.stats for it would add 0.7 s to `run`."""

from __future__ import annotations

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from protocolkit.stats.numerics import Array

MAX_SHAPIRO_WILK_SIZE = 5000  # the approximation was fitted up to here
_LAST_WEIGHT_POLYNOMIAL = (0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056)
_PENULTIMATE_WEIGHT_POLYNOMIAL = (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633)


def compute_shapiro_wilk(values: Array) -> tuple[float, float]:
    """Return W and its p value, for 3 to `MAX_SHAPIRO_WILK_SIZE` `values` that are not all equal."""
    n = len(values)
    statistic = min(float(np.corrcoef(np.sort(values), _compute_weights(n))[0, 1] ** 2), 1 - 1e-15)
    if n == 3:
        return statistic, max(0.0, float(6 / np.pi * np.arcsin(np.sqrt(statistic)) - 2))
    distance = np.log1p(-statistic)
    if n <= 11:
        distance = -np.log(max(0.459 * n - 2.273 - distance, 1e-300))
        mean = polyval(n, (0.5440, -0.39978, 0.025054, -0.0006714))
        log_sd = polyval(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        mean = polyval(np.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_sd = polyval(np.log(n), (-0.4803, -0.082676, 0.0030302))
    return statistic, float(special.ndtr((mean - distance) / np.exp(log_sd)))


def _compute_weights(n: int) -> Array:
    scores: Array = special.ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    if n == 3:
        return scores
    corrections = (_LAST_WEIGHT_POLYNOMIAL,) if n <= 5 else (_PENULTIMATE_WEIGHT_POLYNOMIAL, _LAST_WEIGHT_POLYNOMIAL)
    ends = scores[-len(corrections) :] / np.linalg.norm(scores) + [polyval(n**-0.5, terms) for terms in corrections]
    middle = scores[len(ends) : -len(ends)]
    return np.concatenate([-ends[::-1], middle / np.linalg.norm(middle) * np.sqrt(1 - 2 * ends @ ends), ends])
