from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from protocolkit.estimation.sizing.formulas import (
    VarianceTerm,
    compute_claim_power,
    derive_normal_formula,
    format_value,
)
from protocolkit.estimation.sizing.model import Formula, SizingError, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler, get_default_scale
from protocolkit.kinds.icc.spec import JACKKNIFE_METHODS, Options
from protocolkit.plan.model import Analysis, Plan
from protocolkit.stats.inference import Link
from protocolkit.stats.intraclass import apply_spearman_brown
from protocolkit.stats.numerics import Array, ArrayOrFloat, as_float_array


class IccModel(SizingModel[Options]):
    @property
    def _rater_count(self) -> int:
        return len(self.analysis.outcomes)

    def _count_averaged_readings(self, estimate: str) -> int:
        return 1 if estimate == "icc" else self._rater_count

    def _compute_expected_f(self, estimate: str, value: ArrayOrFloat) -> Array:
        """Return the ratio of the expected mean squares between and within cases, if `estimate` equals `value`."""
        return as_float_array(1 + self._rater_count / self._count_averaged_readings(estimate) * value / (1 - value))

    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        mean, sd = get_default_scale(self.plan.variables[self.analysis.variables[0]])
        readings = draw.draw_correlated_normals(self._rater_count, self.assume["icc"])
        return {name: mean + sd * values for name, values in zip(self.analysis.outcomes, readings, strict=True)}

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        return (
            {"icc": float(apply_spearman_brown(value, 1 / self._count_averaged_readings(estimate)))}
            if 0 <= value < 1
            else None
        )

    def get_true_value(self, estimate: str) -> float:
        return float(apply_spearman_brown(self.assume["icc"], self._count_averaged_readings(estimate)))

    def derive_formula(self, target: SizingTarget) -> Formula:
        k = self._rater_count
        estimate = target.estimate
        icc = self.get_true_value(target.estimate)
        if not target.is_test:
            if estimate == "icc":
                symbols = "2 (1 − ρ)² (1 + (k − 1) ρ)² / (k (k − 1))"
                numbers = f"2 × {format_value(1 - icc)}² × {format_value(1 + (k - 1) * icc)}² / {k * (k - 1)}"
                value = 2 * ((1 - icc) * (1 + (k - 1) * icc)) ** 2 / (k * (k - 1))
            else:
                symbols = "2 k (1 − ρ)² / (k − 1)"
                numbers = f"2 × {k} × {format_value(1 - icc)}² / {k - 1}"
                value = 2 * k * (1 - icc) ** 2 / (k - 1)
            return derive_normal_formula(
                "Bonett's formula", target, icc, VarianceTerm(value, f"{symbols} = {numbers}"), extra=1
            )
        if self._compute_expected_f(estimate, target.claim.values[0]) <= 0:
            raise SizingError(f"An ICC of {k} raters cannot be as low as the claim's boundary. Correct the claim.")
        link = Link(lambda value: np.log(self._compute_expected_f(estimate, value)), as_float_array, np.ones_like)
        variance = VarianceTerm(2 * k / (k - 1), f"2 k / (k − 1) = 2 × {k} / {k - 1}")
        name = "the formula of Walter, Eliasziw and Donner"
        scale = "k ρ" if estimate == "icc" else "ρ"
        formula = derive_normal_formula(name, target, icc, variance, link=link, extra=1)
        return formula.prepend_steps(f"The transformed scale is ln(1 + {scale} / (1 − ρ)), with k = {k} raters")

    def compute_power(self, target: SizingTarget, n: int) -> float | None:
        if self.analysis.method == "absolute" or target.estimand.method in JACKKNIFE_METHODS:
            return None
        dfs = n - 1, (self._rater_count - 1) * (n if self.analysis.method == "one-way" else n - 1)
        true_f = self._compute_expected_f("icc", self.assume["icc"])

        def compute_lower_tail(quantile: float, null: float) -> Array:
            critical = special.fdtri(*dfs, quantile) * self._compute_expected_f(target.estimate, null)
            return as_float_array(special.fdtr(*dfs, critical / true_f))

        probability = compute_claim_power(
            target.claim,
            lambda null: 1 - compute_lower_tail(1 - target.tail, null),
            lambda null: compute_lower_tail(target.tail, null),
        )
        return float(probability)

    def list_caveats(self) -> tuple[str, ...]:
        offset_note = " Raters have no constant offsets; if they do, more cases or raters are needed."
        return ("Measurements are normal." + (offset_note if self.analysis.method == "absolute" else ""),)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return IccModel(plan, analysis)
