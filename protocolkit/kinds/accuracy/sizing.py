from __future__ import annotations

from typing import Any

from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.model import (
    CellProbabilities,
    Formula,
    SampleSizeUnit,
    SizingError,
    SizingModel,
    SizingTarget,
)
from protocolkit.estimation.sizing.proportions import build_binary_cells, derive_one_proportion_formula
from protocolkit.kinds.accuracy.measures import compute_expected_measures
from protocolkit.kinds.accuracy.spec import Options
from protocolkit.plan.model import Analysis, Plan
from protocolkit.stats.numerics import as_float_array, bisect

# For each measure of one disease state, the key of `assume` that determines it.
RATE_BY_MEASURE = {
    "sensitivity": "sensitivity",
    "naive_sensitivity": "sensitivity",
    "false_negative_rate": "sensitivity",
    "specificity": "specificity",
    "naive_specificity": "specificity",
    "false_positive_rate": "specificity",
}
_RATES = ("sensitivity", "specificity")
DEFAULT_RATE = 0.85  # for a rate that `assume` omits; no claim may depend on it
_EPSILON = 1e-6


class AccuracyModel(SizingModel[Options]):
    """The sizing model of one test. The models of two tests inherit its handling of each test's measures."""

    def get_assumed_rates(self, rate: str) -> list[float]:
        """Return the assumed sensitivity or specificity, as `rate` selects, of each test or group."""
        return [self.assume.get(rate, DEFAULT_RATE)]

    def build_rate_override(self, rate: str, side_index: int, value: float) -> dict[str, Any] | None:
        return {rate: value}

    def dilute(self, dilution: Dilution) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        for rate in filter(self.assume.__contains__, _RATES):
            diluted = []
            for side_index, assumed_rate in enumerate(self.get_assumed_rates(rate)):
                outcome_index = side_index % len(self.analysis.outcomes)
                if rate == "sensitivity":
                    diluted.append(dilution.apply(assumed_rate, outcome_index, diseased=True))
                else:
                    diluted.append(1 - dilution.apply(1 - assumed_rate, outcome_index))
            changes[rate] = diluted if len(diluted) > 1 else diluted[0]
        return changes

    def parse_estimate_name(self, estimate: str) -> tuple[str, int]:
        """Split `estimate` into its measure name and the index of its test or group."""
        for side_index, name in enumerate(self.analysis.groups or self.analysis.outcomes):
            if estimate.endswith(f".{name}"):
                return estimate.removesuffix(f".{name}"), side_index
        return estimate, 0

    def get_sample_size_unit(self, estimate: str) -> SampleSizeUnit:
        measure = self.parse_estimate_name(estimate)[0].removesuffix("_difference")
        rate = RATE_BY_MEASURE.get(measure)
        required_keys = () if measure == "prevalence" else (rate,) if rate else _RATES
        if missing_keys := [key for key in required_keys if key not in self.assume]:
            raise SizingError(f"Add `{missing_keys[0]}` to `assume`.")
        return SampleSizeUnit(diseased=None if rate is None else rate == "sensitivity")

    def compute_cell_probabilities(self, group: int, diseased: bool) -> CellProbabilities:
        return build_binary_cells(
            self.get_assumed_rates("sensitivity")[group]
            if diseased
            else 1 - self.get_assumed_rates("specificity")[group]
        )

    def compute_measures(self, side_index: int, **changes: float) -> dict[str, float]:
        rates = {rate: self.get_assumed_rates(rate)[side_index] for rate in _RATES} | changes
        values = compute_expected_measures(
            rates["sensitivity"], rates["specificity"], self.assume["prevalence"], self.analysis.options["prevalences"]
        )
        return {**values, **{f"naive_{rate}": value for rate, value in rates.items()}}

    def get_true_value(self, estimate: str) -> float:
        measure, side_index = self.parse_estimate_name(estimate)
        return self.compute_measures(side_index)[measure]

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        """Solve one rate for `value`. If `estimate` depends on both rates, try the more influential one first."""
        measure, side_index = self.parse_estimate_name(estimate)
        if measure == "prevalence":
            return {"prevalence": value} if 0 < value < 1 else None
        candidate_rates = _RATES if measure.startswith(("npv", "negative")) else _RATES[::-1]
        for rate in [RATE_BY_MEASURE[measure]] if measure in RATE_BY_MEASURE else candidate_rates:
            if (solution := self._solve_rate(measure, side_index, rate, value)) is not None:
                return self.build_rate_override(rate, side_index, solution)
        return None

    def _solve_rate(self, measure: str, side_index: int, rate: str, value: float) -> float | None:
        def is_below(candidate: float) -> bool:
            return self.compute_measures(side_index, **{rate: float(candidate)})[measure] < value

        if (starts_below := is_below(_EPSILON)) == is_below(1 - _EPSILON):
            return None
        return round(
            float(bisect(lambda x: as_float_array(is_below(float(x)) == starts_below), _EPSILON, 1 - _EPSILON)), 12
        )

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        measure, side_index = self.parse_estimate_name(target.estimate)
        is_single_proportion = measure in RATE_BY_MEASURE or measure in ("accuracy", "prevalence")
        if not is_single_proportion or self.ratios[side_index % len(self.ratios)] != 1:
            return None
        return derive_one_proportion_formula(target, self.get_true_value(target.estimate))

    def list_caveats(self) -> tuple[str, ...]:
        missing_keys = [rate for rate in _RATES if rate not in self.assume]
        messages = (
            f"No {rate} is assumed. Simulated data have {DEFAULT_RATE:.0%}, on which no claim depends."
            for rate in missing_keys
        )
        return tuple(messages)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return AccuracyModel(plan, analysis)
