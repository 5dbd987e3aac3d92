from __future__ import annotations

import math
from typing import Any

from protocolkit.estimation.sizing import means
from protocolkit.estimation.sizing.formulas import VarianceTerm, derive_normal_formula, format_value
from protocolkit.estimation.sizing.model import Formula, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.kinds.mean.spec import Options
from protocolkit.plan.model import Analysis, Plan, Variable
from protocolkit.stats.numerics import Array


class MeanModel(SizingModel[Options]):
    @property
    def variable(self) -> Variable:
        return self.plan.variables[self.analysis.outcomes[0]]

    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        values = self.assume["mean"] + self.assume["sd"] * draw.open_stream(self.variable.name).draw_normal()
        return {self.variable.name: means.discretize_values(values, self.variable)}

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any]:
        return {"mean": value}

    def derive_formula(self, target: SizingTarget) -> Formula:
        mean = self.assume["mean"]
        sd = self.assume["sd"]
        if target.estimate == "median":
            variance = VarianceTerm(math.pi / 2 * sd**2, f"π SD² / 2 = π × {format_value(sd)}² / 2")
            return derive_normal_formula("the large-sample variance of a median", target, mean, variance)
        if self.analysis.method == "z":
            return derive_normal_formula(
                "the normal distribution", target, mean, VarianceTerm(sd**2, f"SD² = {format_value(sd)}²")
            )
        return means.derive_one_mean_formula(target, mean, sd)

    def compute_power(self, target: SizingTarget, n: int) -> float | None:
        if self.variable.type != "continuous":
            return None
        if target.estimate == "median":
            return means.compute_sign_test_power(target, self.assume["mean"], self.assume["sd"], n)
        mean = self.assume["mean"]
        se = self.assume["sd"] / math.sqrt(n)
        if (known_sd := self.analysis.options["sd"]) is None:
            return means.compute_t_power(target, mean, se, n - 1)
        margin = target.z_alpha * known_sd / math.sqrt(n)
        return float(means.compute_support_probability(target, mean, se, margin))

    def list_caveats(self) -> tuple[str, ...]:
        return ("Values are normal." if self.variable.type == "continuous" else "Counts are rounded normal values.",)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return MeanModel(plan, analysis)
