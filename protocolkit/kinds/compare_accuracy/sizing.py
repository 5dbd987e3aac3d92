from __future__ import annotations

from typing import Any

from protocolkit.estimation.binary_spec import compute_discordance_range, resolve_discordance
from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.model import CellProbabilities, Formula, SizingModel, SizingTarget
from protocolkit.estimation.sizing.proportions import (
    build_paired_cells,
    derive_paired_formula,
    derive_two_proportions_formula,
    solve_paired_proportions,
)
from protocolkit.kinds.accuracy.sizing import DEFAULT_RATE, RATE_BY_MEASURE, AccuracyModel
from protocolkit.kinds.compare_accuracy.spec import Options
from protocolkit.plan.model import Analysis, Plan

_STATES = {"sensitivity": "diseased", "specificity": "healthy"}


def _parse_difference_measure(estimate: str) -> str | None:
    return estimate.removesuffix("_difference") if estimate.endswith("_difference") and "." not in estimate else None


class UnpairedAccuracyModel(AccuracyModel):
    def get_assumed_rates(self, rate: str) -> list[float]:
        return list(self.assume.get(rate, [DEFAULT_RATE] * 2))

    def build_rate_override(self, rate: str, side_index: int, value: float) -> dict[str, Any] | None:
        return {
            rate: [
                value if index == side_index else assumed_rate
                for index, assumed_rate in enumerate(self.get_assumed_rates(rate))
            ]
        }

    def get_true_value(self, estimate: str) -> float:
        if measure := _parse_difference_measure(estimate):
            return self.compute_measures(0)[measure] - self.compute_measures(1)[measure]
        return super().get_true_value(estimate)

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        if measure := _parse_difference_measure(estimate):
            return super().solve_assumptions(measure, self.compute_measures(1)[measure] + value)
        return super().solve_assumptions(estimate, value)

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        if (measure := _parse_difference_measure(target.estimate)) in ("sensitivity", "specificity", "accuracy"):
            return self.build_contrast_formula(
                target, measure, *(self.compute_measures(side_index)[measure] for side_index in (0, 1))
            )
        return super().derive_formula(target)

    def build_contrast_formula(self, target: SizingTarget, measure: str, first: float, second: float) -> Formula | None:
        return derive_two_proportions_formula(target, first, second, self.ratios[1], "difference")


class PairedAccuracyModel(UnpairedAccuracyModel):
    def compute_discordance(self, measure: str) -> float:
        if measure == "accuracy":
            prevalence: float = self.assume["prevalence"]
            return prevalence * self.compute_discordance("sensitivity") + (1 - prevalence) * self.compute_discordance(
                "specificity"
            )
        first, second = self.get_assumed_rates(measure)
        return resolve_discordance(first, second, self.assume.get("discordance", {}).get(_STATES[measure]))

    def _build_pair_override(self, rate: str, pair: list[float], discordance: float) -> dict[str, Any]:
        return {rate: pair, "discordance": {**self.assume.get("discordance", {}), _STATES[rate]: discordance}}

    def build_rate_override(self, rate: str, side_index: int, value: float) -> dict[str, Any]:
        pair = self.get_assumed_rates(rate)
        pair[side_index] = value
        minimum, maximum = compute_discordance_range(*pair)
        return self._build_pair_override(rate, pair, min(max(self.compute_discordance(rate), minimum), maximum))

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        if (rate := _parse_difference_measure(estimate)) not in RATE_BY_MEASURE:
            return super().solve_assumptions(estimate, value)
        assert rate
        solution = solve_paired_proportions(self.get_assumed_rates(rate)[1], self.compute_discordance(rate), value)
        return None if solution is None else self._build_pair_override(rate, *solution)

    def _get_positive_probabilities(self, rate: str) -> list[float]:
        return [
            assumed_rate if rate == "sensitivity" else 1 - assumed_rate for assumed_rate in self.get_assumed_rates(rate)
        ]

    def dilute(self, dilution: Dilution) -> dict[str, Any]:
        discordance = {
            state: dilution.apply_to_discordance(
                self._get_positive_probabilities(rate), self.compute_discordance(rate), state == "diseased"
            )
            for rate, state in _STATES.items()
            if rate in self.assume
        }
        return {**super().dilute(dilution), "discordance": discordance}

    def compute_cell_probabilities(self, group: int, diseased: bool) -> CellProbabilities:
        rate = "sensitivity" if diseased else "specificity"
        first, second = self._get_positive_probabilities(rate)
        return build_paired_cells(first, second, self.compute_discordance(rate))

    def build_contrast_formula(self, target: SizingTarget, measure: str, first: float, second: float) -> Formula:
        return derive_paired_formula(target, first, second, self.compute_discordance(measure))

    def list_caveats(self) -> tuple[str, ...]:
        declared_discordance = self.assume.get("discordance", {})
        messages = (
            f"Among the {state}, the tests are taken to err independently, and so to disagree in"
            f" {100 * self.compute_discordance(rate):.3g}%."
            for rate, state in _STATES.items()
            if rate in self.assume and state not in declared_discordance
        )
        return (*messages, *super().list_caveats())


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return UnpairedAccuracyModel(plan, analysis) if analysis.groups else PairedAccuracyModel(plan, analysis)
