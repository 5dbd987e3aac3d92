"""The size that one hypothesis needs, and its power at a given enrolment."""

from __future__ import annotations

from dataclasses import dataclass

from protocolkit.estimation.sizing.model import SizingError, SizingModel, SizingTarget
from protocolkit.plan.model import Hypothesis, Plan
from protocolkit.planning.simulation.design import count_participants_for_events, round_down, round_up
from protocolkit.planning.simulation.selection import Selection, get_planned_events
from protocolkit.planning.size.calibration import (
    Calibration,
    calibrate_size,
    compute_design_power,
    has_random_disease,
    select_design_power_method,
)
from protocolkit.planning.size.enrolment import (
    Inflation,
    SequentialDesign,
    list_analysis_inflations,
    list_enrolment_inflations,
    multiply_inflations,
    round_to_enrolled_groups,
)
from protocolkit.planning.size.power import PowerCalculator
from protocolkit.planning.size.search import MIN_N, SizeSearchResult, compute_precision_probability, search_sample_size
from protocolkit.planning.size.size_types import EventCounts


def build_sizing_target(plan: Plan, hypothesis: Hypothesis) -> SizingTarget:
    estimand = plan.get_estimand(hypothesis)
    return SizingTarget(
        estimate=hypothesis.estimate,
        estimand=estimand,
        claim=hypothesis.claim,
        alpha=plan.compute_initial_alpha(hypothesis),
        power=1 - hypothesis.beta,
        confidence=estimand.confidence or plan.confidence,
        expected=hypothesis.expected,
    )


@dataclass(frozen=True)
class SizeRequirement:
    hypothesis: Hypothesis
    calculator: PowerCalculator
    search_result: SizeSearchResult
    inflations: list[Inflation]
    looks: SequentialDesign | None
    calibration: Calibration | None
    calibration_factor: float  # the inflation due to `calibration`; 1 if there is none

    @classmethod
    def from_hypothesis(cls, model: SizingModel, hypothesis: Hypothesis) -> SizeRequirement:
        if model.plan.requires_cohort(hypothesis):
            raise SizingError(
                f"A case-control study of any size cannot give the "
                f"{model.plan.get_estimand(hypothesis).label}, since the"
                " investigators choose the share of cases. Claim an odds ratio, a sensitivity or a specificity."
            )
        calculator = PowerCalculator(model, build_sizing_target(model.plan, hypothesis))
        looks = SequentialDesign.from_hypothesis(model.plan, hypothesis)
        steps = list_analysis_inflations(calculator)
        calculator.check_feasibility()
        search_result = search_sample_size(calculator)
        analysed = search_result.n * multiply_inflations(steps) * (looks.inflation if looks else 1)
        calibration = calibrate_size(calculator, looks, search_result.n, analysed)
        corrections = [calibration.to_inflation(calculator, analysed)] if calibration else []
        steps += corrections + list_enrolment_inflations(model, looks)
        return cls(hypothesis, calculator, search_result, steps, looks, calibration, multiply_inflations(corrections))

    @property
    def participants(self) -> int:
        """The number to enrol: enough for the target power, and for any `design.interim.events`."""
        participants_for_events = count_participants_for_events(self.calculator.model) or 0
        return round_to_enrolled_groups(
            self.calculator.model,
            max(self.search_result.n * multiply_inflations(self.inflations), participants_for_events),
        )

    def describe_events(self, participants: int) -> EventCounts | None:
        """Return the events that `design.interim.events` plans, that the power needs, and that `participants` give."""
        model = self.calculator.model
        if (planned := get_planned_events(model)) is None or not self.hypothesis.is_test:
            return None
        events_per_participant = planned / (count_participants_for_events(model) or 1)
        needed = round_up(self.search_result.n * multiply_inflations(self.inflations) * events_per_participant)
        return {"planned": planned, "needed": needed, "expected": round_down(participants * events_per_participant)}

    def _cap_at_last_event(self, participants: float) -> float:
        return min(participants, count_participants_for_events(self.calculator.model) or participants)

    def _compute_exact_n(self, participants: float) -> float:
        looks_inflation = self.looks.inflation if self.looks else 1
        return self._cap_at_last_event(participants) / multiply_inflations(self.inflations) * looks_inflation

    def count_analysed(self, participants: float) -> float:
        return self._cap_at_last_event(participants) * Selection.from_model(self.calculator.model).proportion

    def compute_effective_n(self, participants: float) -> int:
        """Return the n of a fixed design that has the power of `participants` enrolled at the last look."""
        return round_down(self._compute_exact_n(participants))

    def count_expected_units(self, participants: int) -> int:
        """Return the expected number of the units that n counts among `participants` enrolled."""
        return round_down(self._compute_exact_n(participants) * self.calibration_factor)

    def _adjust_for_looks(self, power: float) -> float:
        return self.looks.compute_power(self.calculator, power) if self.looks else power

    def compute_smooth_power(self, participants: float) -> float:
        """Return the power of a test in the real design, smoothed and without a new simulation."""
        calculator = self.calculator
        calibration = self.calibration
        analysed = self.count_analysed(participants)
        if calibration is None or calibration.power is None:
            return self._adjust_for_looks(
                self.search_result.compute_smooth_power(calculator, self._compute_exact_n(participants))
            )
        if calibration.power_method == "distribution":
            return compute_design_power(calculator, self.looks, calibration.power_method, analysed)
        return calculator.power_curve.rescale_power(calibration.power, analysed / calibration.participants)

    def compute_power(self, participants: int) -> float | None:
        """Return the power of `participants` enrolled.

        For a precision claim, return the probability of meeting it, or None if that is too costly to compute.
        """
        calculator = self.calculator
        n = self.compute_effective_n(participants)
        analysed = self.count_analysed(participants)
        if n < MIN_N:
            return 0.0
        differs_from_fixed_design = calculator.model.analysis.clustered or (
            has_random_disease(calculator) and calculator.target.is_test
        )
        if differs_from_fixed_design and (power_method := select_design_power_method(calculator, analysed)):
            return compute_design_power(calculator, self.looks, power_method, analysed)
        return (
            self._adjust_for_looks(calculator.compute_power(n, calculator.select_power_method(n)))
            if calculator.target.is_test
            else compute_precision_probability(calculator, n).power
        )
