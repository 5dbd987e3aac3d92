from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np

from protocolkit.estimation.sizing.formulas import VarianceTerm, derive_normal_formula, format_value
from protocolkit.estimation.sizing.model import Formula, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler, round_if_count
from protocolkit.kinds.reference_interval.spec import (
    MIN_SAMPLE_SIZE,
    Options,
    build_assumed_normal,
    compute_assumed_limit,
    format_percentile_name,
)
from protocolkit.plan.model import Analysis, Plan
from protocolkit.stats.numerics import Array, bisect
from protocolkit.stats.proportions import compute_binomial_tails


class ReferenceIntervalModel(SizingModel[Options]):
    cost = 0.7
    min_n = MIN_SAMPLE_SIZE

    @property
    def _is_log_scale(self) -> bool:
        return self.analysis.method == "log-normal"

    def _find_percent(self, estimate: str) -> float:
        groups = self.analysis.groups or [None]
        percents = self.analysis.options["percentiles"]
        return float(
            next(
                percent
                for percent in percents
                for group in groups
                if format_percentile_name(percent, group) == estimate
            )
        )

    def draw_rows(self, draw: RowSampler) -> Mapping[str, Array]:
        normal = build_assumed_normal(self.assume, self.analysis.method)
        name = self.analysis.outcomes[0]
        values = normal.mean + normal.stdev * draw.draw_normal()
        values = np.exp(values) if self._is_log_scale else values
        return {name: round_if_count(values, self.plan.variables[name])}

    def get_true_value(self, estimate: str) -> float:
        return compute_assumed_limit(self.assume, self.analysis.method, self._find_percent(estimate))

    def solve_assumptions(self, estimate: str, value: float) -> Mapping[str, Any] | None:
        limit = self.get_true_value(estimate)
        if not self._is_log_scale:
            return {"mean": self.assume["mean"] + value - limit}
        return {key: self.assume[key] * value / limit for key in ("mean", "sd")} if value > 0 else None

    def derive_formula(self, target: SizingTarget) -> Formula:
        proportion = self._find_percent(target.estimate) / 100
        limit = self.get_true_value(target.estimate)
        sd = build_assumed_normal(self.assume, self.analysis.method).stdev
        k = abs(NormalDist().inv_cdf(proportion))
        if self.analysis.method == "nonparametric":
            density = NormalDist().pdf(k)
            substitution = (
                f"{format_value(proportion)} × {format_value(1 - proportion)}"
                f" × {format_value(sd)}² / {format_value(density)}²"
            )
            working = f"p(1 − p) sd² / φ², with φ the normal density at the limit = {substitution}"
            variance = VarianceTerm(proportion * (1 - proportion) * sd**2 / density**2, working)
        else:
            spread, symbol = (sd * limit, "(limit × sd of the logarithms)") if self._is_log_scale else (sd, "sd")
            working = (
                f"(1 + k² / 2) {symbol}², for a limit k SDs from the mean"
                f" = (1 + {format_value(k)}² / 2) × {format_value(spread)}²"
            )
            variance = VarianceTerm((1 + k**2 / 2) * spread**2, working)
        formula = derive_normal_formula("the large-sample variance of a reference limit", target, limit, variance)
        if formula.n >= MIN_SAMPLE_SIZE:
            return formula
        return replace(
            formula,
            n=MIN_SAMPLE_SIZE,
            steps=(*formula.steps, f"n is raised to {MIN_SAMPLE_SIZE}, the fewest that CLSI EP28 advises"),
        )

    def compute_power(self, target: SizingTarget, n: int) -> float | None:
        """Return the minimum power of the binomial rank test from `n` to `n` + 10, as power is not monotonic."""
        if self.analysis.method != "nonparametric" or target.claim.form == "within":
            return None
        sizes = n + np.arange(11.0)
        proportion = self._find_percent(target.estimate) / 100
        probability = build_assumed_normal(self.assume, self.analysis.method).cdf(target.claim.values[0])
        if (
            probability < proportion
        ):  # count the values above the boundary instead, so that many always support the claim
            proportion = 1 - proportion
            probability = 1 - probability
        critical_counts = np.ceil(
            bisect(lambda count: compute_binomial_tails(count, sizes, proportion)[0] >= target.tail, 0 * sizes, sizes)
        )
        is_possible = proportion**sizes < target.tail
        return float(np.min(compute_binomial_tails(critical_counts, sizes, probability)[0] * is_possible))

    def list_caveats(self) -> tuple[str, ...]:
        caveat = f"The values are taken to be {'log-normal' if self._is_log_scale else 'normal'}"
        return (caveat + (", with the same mean and SD in each group." if self.analysis.groups else "."),)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return ReferenceIntervalModel(plan, analysis)
