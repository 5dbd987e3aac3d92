"""Contrasts of two independent proportions, by the score of Miettinen and Nurminen (1985).

statsmodels' versions of these intervals are wrong, so the restricted estimates are solved here in closed form.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from protocolkit.stats.estimate import Estimate, Test, build_squared_z_test
from protocolkit.stats.inference import LOG, build_wald_estimate, invert_score_test
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, compute_z_statistic, divide

_FISHER_CELLS_PER_CHUNK = 2_000_000


@dataclass(frozen=True)
class TwoByTwoTable:
    """x1 of n1 against x2 of n2. Counts may be fractional (effective sizes), and `df` then gives t for z."""

    x1: Array
    n1: Array
    x2: Array
    n2: Array
    df: Array | None = None

    @property
    def group_proportions(self) -> ArrayPair:
        return divide(self.x1, self.n1), divide(self.x2, self.n2)

    @property
    def pooled_proportion(self) -> Array:
        return divide(self.x1 + self.x2, self.n1 + self.n2)

    @property
    def small_sample_factor(self) -> Array:
        total = self.n1 + self.n2
        return divide(total, np.maximum(total - 1, total / 2))  # the floor matters only for fractional counts

    def compute_variance(self, q1: Array, q2: Array, ratio: ArrayOrFloat = 1.0) -> Array:
        """Return the variance of p1 - `ratio` p2, at the true proportions `q1` and `q2`."""
        return as_float_array(divide(q1 * (1 - q1), self.n1) + ratio**2 * divide(q2 * (1 - q2), self.n2))

    def compute_information(self, q1: Array, q2: Array) -> Array:
        """Return the information about the log odds ratio, at the true proportions `q1` and `q2`."""
        return divide(1, divide(1, self.n1 * q1 * (1 - q1)) + divide(1, self.n2 * q2 * (1 - q2)))


def solve_restricted_difference(
    p1: ArrayOrFloat, p2: ArrayOrFloat, ratio: ArrayOrFloat, difference: ArrayOrFloat
) -> ArrayPair:
    """Return the maximum likelihood proportions that differ by `difference`: a cubic's root. `ratio` is n2 / n1."""
    a = 1 + ratio
    b = -(1 + ratio + p1 + ratio * p2 + difference * (ratio + 2))
    c = difference**2 + difference * (2 * p1 + ratio + 1) + p1 + ratio * p2
    d = -p1 * difference * (1 + difference)
    v = (b / (3 * a)) ** 3 - b * c / (6 * a**2) + d / (2 * a)
    u = np.sqrt(np.maximum((b / (3 * a)) ** 2 - c / (3 * a), 1e-100))
    angle = (np.pi + np.arccos(np.clip(v / u**3, -1, 1))) / 3
    first = np.clip(2 * u * np.cos(angle) - b / (3 * a), np.maximum(0, difference), np.minimum(1, 1 + difference))
    return first, first - difference


def solve_restricted_ratio(
    x1: ArrayOrFloat, n1: ArrayOrFloat, x2: ArrayOrFloat, n2: ArrayOrFloat, ratio: ArrayOrFloat
) -> ArrayPair:
    b = n1 * ratio + x1 + n2 + x2 * ratio
    second = divide(2 * (x1 + x2), b + np.sqrt(np.maximum(b**2 - 4 * (n1 + n2) * ratio * (x1 + x2), 0)))
    return second * ratio, second


def solve_restricted_odds_ratio(
    x1: ArrayOrFloat, n1: ArrayOrFloat, x2: ArrayOrFloat, n2: ArrayOrFloat, ratio: ArrayOrFloat
) -> ArrayPair:
    events = x1 + x2
    b = n1 * ratio + n2 - events * (ratio - 1)
    root = np.sqrt(np.maximum(b**2 + 4 * n2 * (ratio - 1) * events, 0))
    second = np.where(b > 0, divide(2 * events, b + root), divide(root - b, 2 * n2 * (ratio - 1)))  # no cancellation
    return divide(second * ratio, 1 + second * (ratio - 1)), second


def estimate_risk_difference(table: TwoByTwoTable, method: str, use_wald: bool = False) -> Estimate:
    p1, p2 = table.group_proportions

    def compute_score(null: ArrayOrFloat) -> Array:
        restricted = solve_restricted_difference(p1, p2, divide(table.n2, table.n1), null)
        return compute_z_statistic(p1 - p2 - null, table.compute_variance(*restricted) * table.small_sample_factor)

    se = np.sqrt(table.compute_variance(p1, p2))
    if use_wald:
        return build_wald_estimate(p1 - p2, se, method, df=table.df, bounds=(-1, 1))
    return invert_score_test(
        p1 - p2, compute_score, method, bounds=(-1, 1), se=np.where(se > 0, se, np.nan), df=table.df
    )


def estimate_risk_ratio(table: TwoByTwoTable, method: str, use_wald: bool = False) -> Estimate:
    p1, p2 = table.group_proportions

    def compute_score(null: ArrayOrFloat, correction: float = 0) -> Array:
        """Return z at `null`. The continuity `correction` is in counts of each group."""
        q1, q2 = solve_restricted_ratio(table.x1, table.n1, table.x2, table.n2, null)
        distance = p1 - null * p2
        if correction:
            adjustment = correction * (divide(1, table.n1) + divide(null, table.n2))
            distance = distance - np.clip(distance, -adjustment, adjustment)
        return compute_z_statistic(distance, table.compute_variance(q1, q2, null) * table.small_sample_factor)

    log_variance = divide(1 - p1, table.x1) + divide(1 - p2, table.x2)
    estimate = _build_ratio_estimate(divide(p1, p2), log_variance, None if use_wald else compute_score, table, method)
    invert_score = partial(invert_score_test, estimate.value, method=method, bounds=(0, np.inf), df=table.df)
    estimate = estimate.attach_safeguard(lambda: invert_score(partial(compute_score, correction=0.5)))
    return estimate.attach_claim_estimate(lambda: invert_score(partial(_compute_skewness_corrected_score, table)))


def _compute_skewness_corrected_score(table: TwoByTwoTable, ratio: ArrayOrFloat) -> Array:
    """Return the z that solves score = z + skewness (z² - 1) / 6 at the null `ratio` (Gart and Nam; Laud 2017)."""
    p1, p2 = table.group_proportions
    q1, q2 = solve_restricted_ratio(table.x1, table.n1, table.x2, table.n2, ratio)
    variance = np.maximum(table.compute_variance(q1, q2, ratio) * table.small_sample_factor, 0)
    first, second = (divide(q * (1 - q) * (1 - 2 * q), n**2) for q, n in ((q1, table.n1), (q2, table.n2)))
    correction = np.where(variance > 0, divide(first - ratio**3 * second, 6 * variance**1.5), 0)
    shifted = compute_z_statistic(p1 - ratio * p2, variance) + correction
    return as_float_array(2 * shifted / (1 + np.sqrt(np.maximum(1 + 4 * correction * shifted, 0))))


def estimate_odds_ratio(table: TwoByTwoTable, method: str, use_wald: bool = False) -> Estimate:
    x1 = table.x1
    n1 = table.n1
    x2 = table.x2
    n2 = table.n2

    def compute_score(null: ArrayOrFloat) -> Array:
        q1, q2 = solve_restricted_odds_ratio(x1, n1, x2, n2, null)
        return compute_z_statistic(x1 - n1 * q1, table.compute_information(q1, q2) * table.small_sample_factor)

    log_variance = divide(1, x1) + divide(1, n1 - x1) + divide(1, x2) + divide(1, n2 - x2)
    return _build_ratio_estimate(
        divide(x1 * (n2 - x2), x2 * (n1 - x1)), log_variance, None if use_wald else compute_score, table, method
    )


def _build_ratio_estimate(
    value: Array, log_variance: Array, score: Callable[[ArrayOrFloat], Array] | None, table: TwoByTwoTable, method: str
) -> Estimate:
    has_se = np.isfinite(log_variance) & (log_variance > 0)
    se = value * np.sqrt(np.where(has_se, log_variance, np.nan))
    if score:
        return invert_score_test(value, score, method, bounds=(0, np.inf), se=se, df=table.df)
    return build_wald_estimate(value, se, method, link=LOG, df=table.df)


def run_equality_test(table: TwoByTwoTable, method: str) -> Test:
    """Return the test `method`: chi-square, chi-square-yates or fisher. The intervals provide the score test."""
    if method == "fisher":
        return Test(
            method=method,
            tails=lambda: _compute_fisher_p_values(table)[:2],
            two_sided=lambda: _compute_fisher_p_values(table)[2],
        )
    p1, p2 = table.group_proportions
    pooled = table.pooled_proportion
    variance_factor = divide(1, table.n1) + divide(1, table.n2)
    distance = np.abs(p1 - p2)
    if method == "chi-square-yates":
        distance = np.maximum(distance - variance_factor / 2, 0)
    with np.errstate(invalid="ignore"):
        z = compute_z_statistic(np.sign(p1 - p2) * distance, pooled * (1 - pooled) * variance_factor)
    return build_squared_z_test(method, z)


def _compute_fisher_p_values(table: TwoByTwoTable) -> tuple[Array, Array, Array]:
    """Return both tails, and the probability of the tables that are no more probable than `table`."""
    cells = np.rint(np.stack(np.broadcast_arrays(table.x1, table.n1, table.x2, table.n2), axis=1)).astype(int)
    log_factorial = special.gammaln(np.arange(cells[:, [1, 3]].max() + 1) + 1)
    width = int(np.max(np.minimum(cells[:, 1], cells[:, 0] + cells[:, 2]))) + 1
    possible = np.arange(width)
    chunk_results = []
    for chunk in np.array_split(cells, 1 + min(len(cells) - 1, len(cells) * width // _FISHER_CELLS_PER_CHUNK)):
        x1, n1, x2, n2 = (column[:, None] for column in chunk.T)
        other = x1 + x2 - possible
        counts = (possible, n1 - possible, other, n2 - other)
        log_weights = -sum(np.where(count >= 0, log_factorial.take(count, mode="clip"), np.inf) for count in counts)
        probabilities = special.softmax(log_weights, axis=1)
        is_as_extreme = probabilities <= np.take_along_axis(probabilities, x1, axis=1) * (1 + 1e-7)
        chunk_results.append(
            [np.sum(probabilities, axis=1, where=mask) for mask in (possible >= x1, possible <= x1, is_as_extreme)]
        )
    above, below, two_sided = np.minimum(np.concatenate(chunk_results, axis=1), 1)
    return above, below, two_sided
