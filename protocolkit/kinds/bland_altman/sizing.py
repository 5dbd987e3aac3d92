from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from protocolkit.estimation.sizing.formulas import (
    VarianceTerm,
    compute_claim_power,
    derive_normal_formula,
    format_value,
    solve_sample_size,
)
from protocolkit.estimation.sizing.means import derive_one_mean_formula
from protocolkit.estimation.sizing.model import Formula, SampleSizeUnit, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.estimation.sizing.readings import (
    compute_sd_power,
    compute_variance_ratio_quantiles,
    derive_sd_formula,
    draw_true_values,
)
from protocolkit.kinds.bland_altman.spec import Options, compute_expected_agreement
from protocolkit.plan.model import Analysis, Plan
from protocolkit.stats.dispersion import DifferenceMoments, compute_noncentral_t_cdf
from protocolkit.stats.inference import IDENTITY, LOG, Link
from protocolkit.stats.numerics import Array, as_float_array, compute_critical_value

_SIDES = {"bias": (0, 0), "lower_limit": (-1, -1), "upper_limit": (1, 1), "limits": (-1, 1)}


class BlandAltmanModel(SizingModel[Options]):
    compound = ("limits",)

    @property
    def _link(self) -> Link:
        return LOG if self.analysis.options["scale"] == "ratio" else IDENTITY

    @property
    def _multiplier(self) -> float:
        return float(self.analysis.options["multiplier"])

    def _get_sd_multiple(self, estimate: str) -> float | None:
        return {"sd": 1, "least_detectable_difference": self._multiplier}.get(estimate)

    def _compute_z_score(self, value: float) -> float:
        """Return the signed distance of `value` from the assumed bias, in SDs on the link scale."""
        bias, transformed = self._link.forward(as_float_array([self.assume["bias"], value]))
        return float((transformed - bias) / self.assume["sd"])

    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        first, second = self.analysis.outcomes
        scale = self.analysis.options["scale"]
        sd = self.assume["sd"]
        half_difference = (self._link.forward(as_float_array(self.assume["bias"])) + sd * draw.draw_normal()) / 2
        means = draw_true_values(draw, self.plan.variables[first], sd * (scale == "difference"))
        if scale == "ratio":
            return {first: np.abs(means) * np.exp(half_difference), second: np.abs(means) * np.exp(-half_difference)}
        if scale == "percent":
            means = np.abs(means)
            half_difference = means * np.clip(half_difference / 100, -1, 1)
        return {first: means + half_difference, second: means - half_difference}

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        """Solve the SD or the bias for `value`. For `limits`, shift the bias until the nearer limit equals `value`."""
        if sd_multiple := self._get_sd_multiple(estimate):
            return {"sd": value / sd_multiple} if value > 0 else None
        if estimate not in _SIDES or (self._link is LOG and value <= 0):
            return None
        side = _SIDES[estimate][value > self.assume["bias"]]
        bias = self._link.forward(as_float_array(value)) - side * self._multiplier * self.assume["sd"]
        return {"bias": float(self._link.inverse(bias))}

    def get_true_value(self, estimate: str) -> float:
        return compute_expected_agreement(self.assume["bias"], self.assume["sd"], self._multiplier, self._link is LOG)[
            estimate
        ]

    def get_sample_size_unit(self, estimate: str) -> SampleSizeUnit:
        return SampleSizeUnit(noun="pairs")

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        estimate = target.estimate
        sd = self.assume["sd"]
        if sd_multiple := self._get_sd_multiple(estimate):
            return derive_sd_formula(
                target, sd, ("n − 1", lambda n: n - 1), lambda x: x * sd_multiple, lambda x: x / sd_multiple
            )
        if estimate == "limits":
            return self._build_lu_formula(target)
        if estimate == "proportional_bias":
            return None
        if estimate == "bias" and target.is_test:
            bias, *nulls = map(float, self._link.forward(as_float_array([self.assume["bias"], *target.claim.values])))
            return derive_one_mean_formula(replace(target, claim=replace(target.claim, values=tuple(nulls))), bias, sd)
        factor = 1 if estimate == "bias" else max(3, 1 + self._multiplier**2 / 2)
        factor_text = f"{format_value(factor)} × " if factor > 1 else ""
        variance = VarianceTerm(factor * sd**2, f"{factor_text}SD² = {factor_text}{format_value(sd)}²")
        name = "the variance of a mean" if estimate == "bias" else "Bland and Altman's variance of a limit"
        return derive_normal_formula(name, target, self.get_true_value(estimate), variance, link=self._link)

    def _build_lu_formula(self, target: SizingTarget) -> Formula:
        distances = [abs(self._compute_z_score(value)) - self._multiplier for value in target.claim.values]

        def compute_se(n: float) -> float:
            return math.sqrt(1 / n + self._multiplier**2 / (2 * (n - 1)))

        def compute_lu_power(n: float) -> float:
            critical = compute_critical_value(target.tail, n - 1)
            return 1 - float(
                np.sum(
                    compute_noncentral_t_cdf(critical, as_float_array(n - 1), as_float_array(distances) / compute_se(n))
                )
            )

        n = solve_sample_size(compute_lu_power, target.power, min_size=3)
        steps = (
            f"δa and δb = the room between each limit and its margin, in SDs ="
            f" {format_value(distances[0])} and {format_value(distances[1])}",
            f"e = the standard error of a limit, in SDs = √(1 / n + {format_value(self._multiplier)}² / (2 (n − 1)))",
            "βa and βb = the chances that t on n − 1 df, with noncentrality δ / e, is under its critical value",
            f"1 − βa − βb = {target.power:.4g} at n = {format_value(n)}, where e = {format_value(compute_se(n))}",
        )
        return Formula("the method of Lu et al. (2016)", n, steps)

    def compute_power(self, target: SizingTarget, n: int) -> float | None:
        if sd_multiple := self._get_sd_multiple(target.estimate):
            return compute_sd_power(target, self.assume["sd"], n - 1, lambda value: value / sd_multiple)
        return self._compute_location_power(target, n) if target.estimate in _SIDES else None

    def _compute_location_power(self, target: SizingTarget, n: float) -> float:
        """Return the power for the bias or a limit: normal given the sample SD, and averaged over its distribution."""
        standardized = DifferenceMoments(as_float_array(0), as_float_array(1), as_float_array(n - 1), as_float_array(n))
        low, high = (
            standardized.estimate_limit(side * self._multiplier, "").limits(target.tail)
            for side in _SIDES[target.estimate]
        )
        sds = np.sqrt(compute_variance_ratio_quantiles(n - 1))
        probabilities = compute_claim_power(
            target.claim,
            lambda null: special.ndtr((low[0] * sds - self._compute_z_score(null)) * math.sqrt(n)),
            lambda null: special.ndtr((self._compute_z_score(null) - high[1] * sds) * math.sqrt(n)),
        )
        return float(probabilities.mean())

    def list_caveats(self) -> tuple[str, ...]:
        return ("Differences are normal, and do not depend on the size of the measurement.",)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return BlandAltmanModel(plan, analysis)
