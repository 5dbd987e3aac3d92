"""Chance-corrected agreement on categories. Each rater's ratings are level indices of shape (batch, cases)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import cast

import numpy as np

from protocolkit.stats.estimate import Estimate
from protocolkit.stats.moments import clear_rounding_error, clear_unweighted_values, compute_moments
from protocolkit.stats.numerics import (
    Array,
    ArrayOrFloat,
    ArrayPair,
    as_float_array,
    compute_both_tails,
    compute_critical_value,
    compute_z_statistic,
    divide,
)
from protocolkit.stats.proportions import (
    compute_wilson_interval,
    estimate_exact_on_effective_size,
    estimate_proportion,
    estimate_wilson_on_effective_size,
)


@dataclass(frozen=True)
class Ratings:
    raters: Sequence[Array]
    loss: Array  # 1 minus the agreement weight of each pair of levels, which keeps perfect agreement exact

    def average_over_pairs(self, matrix: Array) -> Array:
        """Return, for each case, the mean of `matrix` over its pairs of ratings."""
        pairs = list(combinations(self.raters, 2))
        return as_float_array(sum(matrix[first, second] for first, second in pairs) / len(pairs))

    @cached_property
    def disagreement(self) -> Array:
        return self.average_over_pairs(self.loss)

    def iterate_features(self) -> Iterator[Array]:
        """Yield the features to sum over cases. Cohen's kappa has a margin per rater, and Fleiss's pools them."""
        yield self.disagreement
        for group in [[rater] for rater in self.raters] if len(self.raters) == 2 else [self.raters]:
            for level in range(len(self.loss)):
                yield as_float_array(sum(rater == level for rater in group) / len(group))

    def compute_margins(self, totals: Array) -> tuple[Array, Array, Array]:
        """Return the case count, and the level proportions of the first and the second rater of a pair."""
        first = totals[..., 1 : 1 + len(self.loss)]
        second = totals[..., -len(self.loss) :]
        cases = first.sum(axis=-1, keepdims=True)
        return cases[..., 0], divide(first, cases), divide(second, cases)

    def compute_chance_disagreement(self, totals: Array) -> dict[str, Array]:
        """Return the disagreement that each coefficient expects by chance."""
        _, first, second = self.compute_margins(totals)
        pooled = (first + second) / 2
        return {
            "kappa": np.vecdot(first @ self.loss, second),
            "gwet_ac": self._compute_gwet_disagreement(np.vecdot(pooled, pooled)),
        }

    def compute_coefficients(self, totals: Array) -> dict[str, Array]:
        observed = divide(totals[..., 0], self.compute_margins(totals)[0])
        return {
            name: 1 - divide(observed, expected) for name, expected in self.compute_chance_disagreement(totals).items()
        }

    def _compute_gwet_disagreement(self, same_level: Array) -> Array:
        levels = len(self.loss)
        return as_float_array(1 - np.sum(1 - self.loss) / (levels * (levels - 1)) * (1 - same_level))

    def compute_cohen_se(self, totals: Array, weights: Array) -> Array:
        """Return the standard error of Fleiss, Cohen and Everitt (1969), from the variance of the case influences."""
        cases, first, second = self.compute_margins(totals)
        expected = _take_by_rating(second @ self.loss, self.raters[0]) + _take_by_rating(
            first @ self.loss, self.raters[1]
        )
        influence = (1 - self.compute_coefficients(totals)["kappa"])[:, None] * expected - self.disagreement
        variance = clear_rounding_error(divide(compute_moments(influence, weights).sum_of_squares, cases), 1.0)
        return divide(np.sqrt(divide(variance, cases)), self.compute_chance_disagreement(totals)["kappa"])

    def compute_jackknife_se(self, name: str, totals: Array, weights: Array) -> Array:
        """Return the closed-form jackknife standard error of the coefficient `name`: Fleiss's kappa or Gwet's."""
        cases = self.compute_margins(totals)[0]
        observed = divide(totals[:, :1] - self.disagreement, cases[:, None] - 1)
        if name == "kappa":
            expected = self._compute_leave_one_out_means(self.loss, totals)
        else:
            expected = self._compute_gwet_disagreement(
                self._compute_leave_one_out_means(np.eye(len(self.loss)), totals)
            )
        left_out = clear_unweighted_values(1 - divide(observed, np.where(expected > 1e-13, expected, np.nan)), weights)
        return as_float_array(
            np.sqrt(
                clear_rounding_error(compute_moments(left_out, weights).sum_of_squares * divide(cases - 1, cases), 1.0)
            )
        )

    def _compute_leave_one_out_means(self, matrix: Array, totals: Array) -> Array:
        """Return the mean of `matrix` over two independent draws from the ratings of all other cases."""
        cases, first, second = self.compute_margins(totals)
        counts = (first + second) / 2 * cases[:, None]
        raters = len(self.raters)
        cross_term = sum(_take_by_rating(counts @ matrix, rater) for rater in self.raters) / raters
        self_term = (matrix[0, 0] + (raters - 1) * self.average_over_pairs(matrix)) / raters
        return divide(
            np.vecdot(counts @ matrix, counts)[:, None] - 2 * cross_term + self_term, (cases[:, None] - 1) ** 2
        )


def _take_by_rating(by_level: Array, rater: Array) -> Array:
    return np.take_along_axis(by_level, rater, axis=-1)


def estimate_perfect_agreement(case_count: Array, chance_disagreement: Array, method: str) -> Estimate:
    """Return a coefficient of 1, whose lower limit is from Wilson's upper limit for 0 of `case_count`."""

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        max_disagreement = compute_wilson_interval(np.zeros_like(case_count), case_count, compute_critical_value(tail))[
            1
        ]
        return np.maximum(1 - divide(max_disagreement, chance_disagreement), -1), np.ones_like(
            max_disagreement * chance_disagreement
        )

    def compute_tails(null: float) -> ArrayPair:
        disagreement = np.clip((1 - null) * chance_disagreement, 0, 1)
        z = compute_z_statistic(disagreement, divide(disagreement * (1 - disagreement), case_count))
        return compute_both_tails(z)

    return Estimate(value=np.ones_like(chance_disagreement), method=method, limits=compute_limits, tails=compute_tails)


def estimate_kappa_from_disagreement(
    ratings: Ratings, weights: Array, se: Array, chance_disagreement: Array
) -> Estimate:
    """Return kappa, 1 - disagreement / `chance_disagreement`, with an exact interval of the disagreement.

    `se` collapses where no two raters agree on a rare category, so the disagreement's standard error is its floor.
    """
    observed = compute_moments(ratings.disagreement, weights)
    disagreement = estimate_exact_on_effective_size(
        observed.mean, np.fmax(se * chance_disagreement, np.sqrt(observed.variance_of_mean))
    )

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        lower, upper = disagreement.limits(tail)
        return np.maximum(1 - divide(upper, chance_disagreement), -1), 1 - divide(lower, chance_disagreement)

    def compute_tails(null: float) -> ArrayPair:
        above, below = disagreement.tails(cast(float, np.clip((1 - null) * chance_disagreement, 0, 1)))  # per study
        return below, above

    return Estimate(
        value=1 - divide(observed.mean, chance_disagreement),
        method=disagreement.method,
        limits=compute_limits,
        tails=compute_tails,
    )


def estimate_pair_proportion(
    event_counts: Array, pairs: Array, weights: Array, rater_count: int, method: str
) -> Estimate:
    """Estimate the proportion `event_counts` / `pairs`, by Wilson's interval on the effective number of pairs.

    With over two raters a case is a cluster of pairs, and takes the factor m / (m - 1) and t as any cluster does.
    """
    count = np.vecdot(weights, event_counts)
    total = np.vecdot(weights, pairs)
    observed = divide(count, total)
    variance = divide(np.vecdot(weights, (event_counts - observed[:, None] * pairs) ** 2), total**2)
    cases = np.vecdot(weights, pairs > 0)
    is_at_boundary = (count == 0) | (count == total)
    if rater_count > 2:
        estimate = estimate_wilson_on_effective_size(
            count, total, variance * divide(cases, np.maximum(cases - 1, 1)), cases
        )
        return replace(estimate, method=method, reason=estimate.reason and "fewer than two cases contribute to it")
    effective = np.where(is_at_boundary, cases, np.fmin(total, divide(observed * (1 - observed), variance)))
    return replace(estimate_proportion(observed * effective, effective, method), count=count, total=total)
