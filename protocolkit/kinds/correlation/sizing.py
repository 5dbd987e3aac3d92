from __future__ import annotations

import math
from typing import Any, ClassVar

from protocolkit.estimation.sizing.formulas import VarianceTerm, derive_normal_formula, format_value
from protocolkit.estimation.sizing.means import invert_monotone_function
from protocolkit.estimation.sizing.model import Formula, SizingError, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler, convert_to_variable_scale
from protocolkit.kinds.correlation.spec import Options
from protocolkit.plan.model import Analysis, Plan
from protocolkit.stats.correlation import convert_pearson_to_spearman
from protocolkit.stats.inference import ATANH
from protocolkit.stats.numerics import Array


class CorrelationModel(SizingModel[Options]):
    cost: ClassVar[float] = 2.0

    def _compute_latent_correlation(self) -> float:
        """Return the correlation of the latent normal values that gives the variables the assumed coefficient."""
        assumed: float = self.assume["correlation"]
        if self.analysis.method == "pearson":
            return assumed
        first, second = (len(self.plan.variables[name].levels) for name in self.analysis.outcomes)
        latent_correlation = invert_monotone_function(
            lambda normal: convert_pearson_to_spearman(normal, first, second), assumed, -1, 1
        )
        if latent_correlation is None:
            raise SizingError("Variables with so few levels cannot be so closely correlated. Lower `correlation`.")
        return latent_correlation

    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        columns = zip(
            self.analysis.outcomes, draw.draw_correlated_normals(2, self._compute_latent_correlation()), strict=True
        )
        return {name: convert_to_variable_scale(normal, self.plan.variables[name]) for name, normal in columns}

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        return {"correlation": value} if -1 < value < 1 else None

    def _compute_variance(self) -> VarianceTerm:
        value = self.assume["correlation"]
        if self.analysis.method == "pearson":
            return VarianceTerm(1, "the variance of atanh r, times n − 3,")
        return VarianceTerm(1 + value**2 / 2, f"1 + r² / 2 = 1 + {format_value(abs(value))}² / 2")

    def derive_formula(self, target: SizingTarget) -> Formula:
        name = "Fisher's z transformation"
        formula = derive_normal_formula(
            name, target, self.assume["correlation"], self._compute_variance(), link=ATANH, extra=3
        )
        return formula.prepend_steps(
            "The transformed scale is atanh r = ln((1 + r) / (1 − r)) / 2, whose slope is 1 / (1 − r²)"
        )

    def compute_half_width(self, target: SizingTarget, n: int) -> float:
        if n <= 3:
            return math.inf
        centre = math.atanh(self.assume["correlation"])
        margin = target.z_alpha * math.sqrt(self._compute_variance().value / (n - 3))
        return (math.tanh(centre + margin) - math.tanh(centre - margin)) / 2

    def list_caveats(self) -> tuple[str, ...]:
        return ("The two variables are jointly normal, or cut from such values into equally likely levels.",)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return CorrelationModel(plan, analysis)
