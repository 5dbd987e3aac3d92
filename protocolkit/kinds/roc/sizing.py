from __future__ import annotations

import math
from statistics import NormalDist
from typing import Any

from protocolkit.estimation.diagnostic_spec import list_assumed_aucs
from protocolkit.estimation.sizing.formulas import VarianceTerm, derive_normal_formula, format_value
from protocolkit.estimation.sizing.model import Formula, SampleSizeUnit, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler, compute_binormal_scores
from protocolkit.kinds.roc.spec import Options
from protocolkit.plan.model import Analysis, Plan
from protocolkit.stats.numerics import Array

_FORMULA_NAME = "Obuchowski's binormal variance of the AUC"
_EPSILON = 1e-6


def _compute_auc_covariance(first: float, second: float, correlation: float, ratio: float) -> float:
    """Return the covariance of two AUCs per diseased case (Obuchowski and McClish, 1997, with equal SDs).

    `ratio` is the number of healthy cases per diseased case. Equal AUCs with a `correlation` of 1 give the variance.
    """
    a, b = (math.sqrt(2) * NormalDist().inv_cdf(min(max(area, _EPSILON), 1 - _EPSILON)) for area in (first, second))
    terms = 8 * correlation * (1 + 1 / ratio) + correlation**2 * a * b * (5 + 1 / ratio)
    return 0.0099 * math.exp(-(a**2 + b**2) / 4) * terms


class RocModel(SizingModel[Options]):
    cost = 1.5
    contrasts_disease_states = True

    @property
    def areas(self) -> list[float]:
        return list_assumed_aucs(self.assume)

    @property
    def correlation(self) -> float:
        return float(self.assume.get("correlation", 0))

    def get_side_index(self, estimate: str) -> int:
        """Return the index of the test or group of `estimate`. A difference gives 0, the side that is solved for."""
        sides = self.analysis.groups or self.analysis.outcomes
        return int(len(sides) > 1 and estimate.partition(".")[2] == sides[1])

    def get_sample_size_unit(self, estimate: str) -> SampleSizeUnit:
        return SampleSizeUnit(diseased=True)

    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        tests = self.analysis.outcomes
        columns = {}
        latent = draw.draw_latent_scores(tests, self.correlation)
        for index, (test, normal) in enumerate(zip(tests, latent, strict=True)):
            area = draw.expand_group_values(self.areas) if self.analysis.groups else self.areas[index]
            if self.analysis.options["direction"][test] == "lower":
                normal = -normal
                area = 1 - area
            columns[test] = compute_binormal_scores(normal, draw.diseased, area, self.plan.variables[test])
        return columns

    def get_true_value(self, estimate: str) -> float | None:
        if estimate == "auc_difference":
            return self.areas[0] - self.areas[1]
        return self.areas[self.get_side_index(estimate)] if estimate.partition(".")[0] in ("auc", "naive_auc") else None

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        if self.get_true_value(estimate) is None:
            return None
        areas = self.areas
        areas[self.get_side_index(estimate)] = value + (areas[1] if estimate == "auc_difference" else 0)
        return {"auc": areas} if all(0 < area < 1 for area in areas) else None

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        value = self.get_true_value(target.estimate)
        side_index = self.get_side_index(target.estimate)
        if value is None or self.ratios[side_index % len(self.ratios)] != 1:
            return None
        ratio = 1 / self.assume["prevalence"] - 1
        steps = [
            f"κ = those without the disease for each with it = {format_value(ratio)}",
            "v(θ) = 0.0099 exp(−a²/2) (5a² + 8 + (a² + 8) / κ), where a = √2 Φ⁻¹(θ)",
        ]

        def compute_auc_variance(area: float) -> VarianceTerm:
            return VarianceTerm(_compute_auc_covariance(area, area, 1, ratio), f"v({format_value(area)})")

        def compute_difference_variance(difference: float) -> VarianceTerm:
            areas = (self.areas[1] + difference, self.areas[1])
            first, second = map(compute_auc_variance, areas)
            if self.analysis.groups:
                divisor_text = f" / {format_value(self.ratios[1])}" if self.ratios[1] != 1 else ""
                numbers_text = f"{format_value(first.value)} + {format_value(second.value)}{divisor_text}"
                working = f"{first.derivation} + {second.derivation}{divisor_text} = {numbers_text}"
                return VarianceTerm(first.value + second.value / self.ratios[1], working)
            pair_covariance = _compute_auc_covariance(*areas, self.correlation, ratio)
            numbers_text = (
                f"{format_value(first.value)} + {format_value(second.value)} − 2 × {format_value(pair_covariance)}"
            )
            return VarianceTerm(
                first.value + second.value - 2 * pair_covariance,
                f"{first.derivation} + {second.derivation} − 2c = {numbers_text}",
            )

        compute_variance = compute_difference_variance if target.estimate == "auc_difference" else compute_auc_variance
        if compute_variance is compute_difference_variance and not self.analysis.groups:
            covariance_formula = "c = 0.0099 exp(−(a1² + a2²) / 4) (8r (1 + 1/κ) + r² a1 a2 (5 + 1/κ))"
            steps.append(f"{covariance_formula}, where r = {format_value(self.correlation)} is the correlation")
        return derive_normal_formula(
            _FORMULA_NAME, target, value, compute_variance(value), compute_variance
        ).prepend_steps(*steps)

    def list_caveats(self) -> tuple[str, ...]:
        lacks_correlation = len(self.analysis.outcomes) > 1 and "correlation" not in self.assume
        correlation_notes = (
            ("The two scores are taken to be uncorrelated within a disease state.",) if lacks_correlation else ()
        )
        binormal_note = "Scores are binormal, with the same spread with and without the disease."
        return (binormal_note, *correlation_notes)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return RocModel(plan, analysis)
