from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from protocolkit.estimation.sizing.model import Formula, SizingError, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.estimation.sizing.readings import compute_sd_power, derive_sd_formula, draw_true_values
from protocolkit.kinds.repeatability.spec import COEFFICIENT_PER_SD, Options
from protocolkit.plan.model import Analysis, Plan
from protocolkit.stats.numerics import Array

SD = "within_subject_sd"
CV = "within_subject_cv"


def _convert_from_sd(estimate: str, sd: float) -> float:
    multiple = sd if estimate in (SD, CV) else COEFFICIENT_PER_SD * sd
    return math.exp(min(multiple, 700)) if estimate == "repeatability_ratio" else multiple


def _convert_to_sd(estimate: str, value: float) -> float:
    multiple = math.log(value) if estimate == "repeatability_ratio" else value
    return multiple if estimate in (SD, CV) else multiple / COEFFICIENT_PER_SD


class RepeatabilityModel(SizingModel[Options]):
    def _get_assumed_spread(self, estimate: str) -> float:
        """Return the assumed SD or CV that determines `estimate`. On the log scale, either gives the other."""
        key, other = (CV, SD) if estimate == CV else (SD, CV)
        if key in self.assume:
            return float(self.assume[key])
        if not self.analysis.options["log"]:
            raise SizingError(f"A claim about `{estimate}` needs `{key}` under `assume`. Add it.")
        square = self.assume[other] ** 2
        return math.sqrt(math.log1p(square) if key == SD else math.expm1(min(square, 700)))

    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        names = self.analysis.outcomes
        sd = self.assume.get(SD)
        cv = self.assume.get(CV)
        variable = self.plan.variables[self.analysis.variables[0]]
        if self.analysis.options["log"]:
            truth = np.abs(draw_true_values(draw, variable))
            return {name: truth * np.exp(self._get_assumed_spread(SD) * draw.draw_normal()) for name in names}
        truth = draw_true_values(draw, variable, sd or 0)
        if sd and cv:
            truth *= sd / cv / np.sqrt(np.mean(truth**2))
        return {
            name: np.abs(truth * (1 + cv * draw.draw_normal())) if cv else truth + sd * draw.draw_normal()
            for name in names
        }

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        factor = _convert_to_sd(estimate, value) / self._get_assumed_spread(estimate) if value > 0 else 0
        if factor <= 0:
            return None
        scaled = {key: factor * self.assume[key] for key in (SD, CV) if key in self.assume}
        return {**scaled, CV if estimate == CV else SD: _convert_to_sd(estimate, value)}

    def get_true_value(self, estimate: str) -> float:
        return _convert_from_sd(estimate, self._get_assumed_spread(estimate))

    def derive_formula(self, target: SizingTarget) -> Formula:
        df_per_case = len(self.analysis.outcomes) - 1
        estimate = target.estimate
        df_formula = f"n (k − 1) for k = {df_per_case + 1} repeats", lambda n: n * df_per_case
        return derive_sd_formula(
            target,
            self._get_assumed_spread(estimate),
            df_formula,
            partial(_convert_from_sd, estimate),
            partial(_convert_to_sd, estimate),
        )

    def compute_power(self, target: SizingTarget, n: int) -> float | None:
        is_exact = self.analysis.options["log"] or CV not in self.assume
        if target.estimate == CV or not is_exact:
            return None
        df = n * (len(self.analysis.outcomes) - 1)
        return compute_sd_power(target, self._get_assumed_spread(SD), df, partial(_convert_to_sd, target.estimate))

    def list_caveats(self) -> tuple[str, ...]:
        is_proportional = self.analysis.options["log"] or CV in self.assume
        relation = "grow in proportion to" if is_proportional else "do not depend on"
        return (f"Errors are normal, and {relation} the true value.",)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return RepeatabilityModel(plan, analysis)
