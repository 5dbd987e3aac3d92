from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.formulas import VarianceTerm, derive_normal_formula, format_value
from protocolkit.estimation.sizing.model import Formula, SampleSizeUnit, SizingError, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.kinds.survival.spec import Options
from protocolkit.plan.model import Analysis, Claim, Plan
from protocolkit.stats.inference import LOG
from protocolkit.stats.numerics import Array, as_float_array, bisect

_DEFAULT_FOLLOW_UP = 60.0


def _compute_event_probability(hazard: Array) -> Array:
    return as_float_array(1 + np.exp(-hazard / 2) * np.expm1(-hazard / 2) / (hazard / 2))


class SurvivalModel(SizingModel[Options]):
    """Exponential times. Each participant is followed for between half of the study's length and all of it."""

    cost = 4.0

    @property
    def arms(self) -> dict[str, int]:
        if "first_group_share" not in self.assume:
            return super().arms
        proportion = Fraction(round(100 * self.assume["first_group_share"]), 100)
        return dict(
            zip(
                self.analysis.groups, (proportion.numerator, proportion.denominator - proportion.numerator), strict=True
            )
        )

    @cached_property
    def _hazards(self) -> Array:
        """The hazard of each group, with the study's length as the unit of time."""
        relative_hazards = as_float_array([self.assume["hazard_ratio"], 1])
        proportions = as_float_array(self.ratios) / sum(self.ratios)

        def has_too_few_events(log_hazard: Array) -> Array:
            probabilities = _compute_event_probability(np.exp(log_hazard) * relative_hazards)
            return np.asarray(probabilities @ proportions < self.assume["event_probability"])

        return as_float_array(np.exp(bisect(has_too_few_events, -30, 5)) * relative_hazards)

    def dilute(self, dilution: Dilution) -> dict[str, Any]:
        """Return the diluted assumptions. A loss is censoring or, if it counts as an event, a hazard in each group."""
        diluted = {"event_probability": dilution.apply(self.assume["event_probability"])}
        if not dilution.lost_value:
            return diluted
        weights = as_float_array(self.ratios) / sum(self.ratios)

        def has_too_few_events(added: Array) -> Array:
            return np.asarray(
                _compute_event_probability(self._hazards + added) @ weights < diluted["event_probability"]
            )

        first, second = self._hazards + bisect(has_too_few_events, 0, 100)
        return {**diluted, "hazard_ratio": float(first / second)}

    def draw_rows(self, draw: RowSampler) -> Mapping[str, Array]:
        time = self.plan.variables[self.analysis.options["time"]]
        study_length = (
            time.range[1] if time.range else 1.25 * max(self.analysis.options["at"], default=0) or _DEFAULT_FOLLOW_UP
        )
        event_times = np.log(1 - draw.draw_uniform()) / -draw.expand_group_values(self._hazards)
        censoring_times = 0.5 + 0.5 * draw.draw_uniform()
        observed = study_length * np.minimum(event_times, censoring_times)
        recorded = observed if time.type == "continuous" else np.ceil(observed)
        return {time.name: recorded, self.analysis.options["event"]: as_float_array(event_times <= censoring_times)}

    def get_true_value(self, estimate: str) -> float:
        if estimate not in ("hazard_ratio", "overall"):
            raise SizingError(
                f"`assume` sizes the hazard ratio and the log-rank test, but says nothing of `{estimate}`."
            )
        return float(self.assume["hazard_ratio"])

    def solve_assumptions(self, estimate: str, value: float) -> Mapping[str, Any] | None:
        if estimate == "overall":
            return {"hazard_ratio": self.assume["hazard_ratio"] ** value}
        return {"hazard_ratio": value} if estimate == "hazard_ratio" else None

    def get_sample_size_unit(self, estimate: str) -> SampleSizeUnit:
        return SampleSizeUnit(noun="events", proportion=self.assume["event_probability"])

    def derive_formula(self, target: SizingTarget) -> Formula:
        first = 1 / sum(self.ratios)
        working = (
            f"1 / (q(1 − q)) for the first group's share q = 1 / ({format_value(first)} × {format_value(1 - first)})"
        )
        ratio_target = target if target.claim.values else replace(target, claim=Claim("difference", (1.0,)))
        variance = VarianceTerm(1 / (first * (1 - first)), working)
        return derive_normal_formula(
            "Schoenfeld's formula", ratio_target, self.get_true_value(target.estimate), variance, link=LOG
        )

    def list_caveats(self) -> tuple[str, ...]:
        notes = ["Hazards are taken to be constant and proportional, and censoring to be unrelated to the event."]
        if self.analysis.options["adjust"]:
            notes.append(
                "The covariates are taken to be unrelated to the groups. If they confound, more events are needed."
            )
        return tuple(notes)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return SurvivalModel(plan, analysis)
