"""Two proportions within strata. The counts of a `TwoByTwoTable` here have the shape (batch, strata)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from protocolkit.stats.estimate import Estimate, Test, build_chi_square_test, build_squared_z_test, select_estimate
from protocolkit.stats.inference import LOG, build_wald_estimate, invert_score_test
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, compute_z_statistic, divide
from protocolkit.stats.proportions import estimate_proportion
from protocolkit.stats.two_proportions import (
    TwoByTwoTable,
    solve_restricted_difference,
    solve_restricted_odds_ratio,
    solve_restricted_ratio,
)


@dataclass(frozen=True)
class StratifiedTable:
    table: TwoByTwoTable

    @cached_property
    def weights(self) -> Array:
        """The Mantel-Haenszel weights; zero for a stratum with an empty group."""
        return np.nan_to_num(divide(self.table.n1 * self.table.n2, self.table.n1 + self.table.n2))

    def _sum_weighted(self, values: ArrayOrFloat, power: int = 1) -> Array:
        return as_float_array(np.sum(self.weights**power * values, axis=-1, where=self.weights > 0))

    @cached_property
    def group_proportions(self) -> ArrayPair:
        """Each group's proportion, under the same stratum weights."""
        first, second = (
            divide(self._sum_weighted(proportion), self._sum_weighted(1)) for proportion in self.table.group_proportions
        )
        return first, second

    def estimate_proportions(self) -> list[Estimate]:
        """Return each group's proportion with Wilson's interval on the effective size under the weights."""
        sizes = [
            divide(self._sum_weighted(1) ** 2, self._sum_weighted(divide(1, n), 2))
            for n in (self.table.n1, self.table.n2)
        ]
        return [
            replace(estimate_proportion(p * size, size), method="mantel-haenszel-proportion", count=None, total=None)
            for p, size in zip(self.group_proportions, sizes, strict=True)
        ]

    def _compute_variance(self, q1: Array, q2: Array, ratio: ArrayOrFloat = 1.0) -> Array:
        """Return the variance of the weighted mean of p1 - `ratio` p2, at the true proportions `q1` and `q2`."""
        stratum_variances = self.table.compute_variance(q1, q2, ratio)
        return divide(
            self._sum_weighted(stratum_variances * self.table.small_sample_factor, 2), self._sum_weighted(1) ** 2
        )

    def estimate_risk_difference(self) -> Estimate:
        """Invert the stratified score of Miettinen and Nurminen, which at zero is the Mantel-Haenszel test."""
        table = self.table
        value = self.group_proportions[0] - self.group_proportions[1]

        def compute_score(null: ArrayOrFloat) -> Array:
            restricted = solve_restricted_difference(
                *table.group_proportions, divide(table.n2, table.n1), as_float_array(null)[..., None]
            )
            return compute_z_statistic(value - null, self._compute_variance(*restricted))

        se = np.sqrt(
            self._compute_variance(
                *solve_restricted_difference(*table.group_proportions, table.n2 / table.n1, value[:, None])
            )
        )
        return invert_score_test(
            value, compute_score, "mantel-haenszel", bounds=(-1, 1), se=np.where(se > 1e-7, se, np.nan)
        )

    def estimate_risk_ratio(self) -> Estimate:
        table = self.table
        first, second = self.group_proportions

        def compute_score(null: ArrayOrFloat) -> Array:
            ratio = as_float_array(null)[..., None]
            restricted = solve_restricted_ratio(table.x1, table.n1, table.x2, table.n2, ratio)
            return compute_z_statistic(first - null * second, self._compute_variance(*restricted, ratio))

        return invert_score_test(divide(first, second), compute_score, "mantel-haenszel", bounds=(0, np.inf))

    @cached_property
    def _odds(self) -> ArrayPair:
        p1, p2 = self.table.group_proportions
        return p1 * (1 - p2), p2 * (1 - p1)

    def estimate_odds_ratio(self) -> Estimate:
        """Estimate with the Robins-Breslow-Greenland variance; at zero or infinity, with Sato's (1990) score limit."""
        table = self.table
        numerators, denominators = self._odds
        numerator = self._sum_weighted(numerators)
        denominator = self._sum_weighted(denominators)
        row_counts = table.n1 + table.n2
        concordance = divide(table.x1 + table.n2 - table.x2, row_counts)
        value = divide(numerator, denominator)
        log_variance = (
            self._sum_weighted(concordance * numerators) / numerator**2
            + self._sum_weighted(concordance * denominators + (1 - concordance) * numerators)
            / (numerator * denominator)
            + self._sum_weighted((1 - concordance) * denominators) / denominator**2
        ) / 2
        sato_variance = self._sum_weighted(
            (1 - concordance + 1 / row_counts) * numerators + (concordance + 1 / row_counts) * denominators
        )

        def compute_score(null: ArrayOrFloat) -> Array:
            return compute_z_statistic(numerator - null * denominator, null * sato_variance)

        method = "mantel-haenszel-odds-ratio"
        wald_estimate = build_wald_estimate(value, value * np.sqrt(log_variance), method, link=LOG)
        return select_estimate(
            (value == 0) | np.isinf(value),
            lambda: invert_score_test(value, compute_score, method, bounds=(0, np.inf)),
            wald_estimate,
        )

    def run_association_test(self) -> Test:
        pooled = self.table.pooled_proportion
        z = compute_z_statistic(
            self.group_proportions[0] - self.group_proportions[1], self._compute_variance(pooled, pooled)
        )
        return build_squared_z_test("mantel-haenszel", z)

    def run_homogeneity_test(self) -> Test:
        """Return the Breslow-Day test that the strata have a common odds ratio."""
        table = self.table
        common = divide(*map(self._sum_weighted, self._odds))
        q1, q2 = solve_restricted_odds_ratio(table.x1, table.n1, table.x2, table.n2, common[:, None])
        variance = table.compute_information(q1, q2)
        is_informative = variance > 1e-9
        statistic = np.sum(divide((table.x1 - table.n1 * q1) ** 2, variance), axis=-1, where=is_informative)
        df = is_informative.sum(axis=-1) - 1
        return build_chi_square_test("Breslow-Day test", np.where(df > 0, statistic, np.nan), df)
