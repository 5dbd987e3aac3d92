"""The inflation factors between n and the number to enrol."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from protocolkit.engine.interim import compute_planned_boundary
from protocolkit.estimation.sizing.formulas import format_value
from protocolkit.estimation.sizing.model import SizingModel
from protocolkit.plan.model import Hypothesis, Plan
from protocolkit.plan.plurals import pluralize_noun
from protocolkit.planning.simulation.design import (
    ClusterDistribution,
    compute_counted_proportion,
    get_disease_clustering,
    round_up,
)
from protocolkit.planning.simulation.selection import Selection
from protocolkit.planning.size.power import PowerCalculator
from protocolkit.planning.summary_blocks import format_stated_percent
from protocolkit.stats.numerics import compute_critical_value, compute_upper_tail
from protocolkit.stats.sequential import compute_crossing_probabilities, compute_inflation_factor

# For a precision claim, the textbook design effect of all a participant's rows is used unless it exceeds that of the
# rows in one disease state by this factor.
_WIDTH_DESIGN_EFFECT_TOLERANCE = 1.5


@dataclass(frozen=True)
class Inflation:
    cause: str  # an id
    words: str
    factor: float
    working: str  # "÷ 0.9"

    @classmethod
    def from_divisor(cls, cause: str, description: str, divisor: float) -> Inflation:
        return cls(cause, description, 1 / divisor, f"÷ {format_value(divisor)}")

    @classmethod
    def from_factor(cls, cause: str, description: str, factor: float) -> Inflation:
        return cls(cause, description, factor, f"× {format_value(factor)}")


@dataclass(frozen=True)
class SequentialDesign:
    """The interim looks and boundaries of one hypothesis."""

    fractions: tuple[float, ...]
    z: tuple[float, ...]
    sides: int
    inflation: float
    stops_alone: bool  # whether crossing its boundary ends the study; otherwise the last look retests it

    @classmethod
    def from_hypothesis(cls, plan: Plan, hypothesis: Hypothesis) -> SequentialDesign | None:
        if not (interim := plan.design.interim) or not hypothesis.is_test:
            return None
        z = compute_planned_boundary(plan, interim, hypothesis, 1).z
        sides = hypothesis.claim.sides
        stops_alone = [other for other in plan.hypotheses.values() if other.role == "primary"] == [hypothesis]
        deciding_looks = slice(0 if stops_alone else -1, None)
        factor = compute_inflation_factor(
            interim.looks[deciding_looks],
            z[deciding_looks],
            plan.compute_initial_alpha(hypothesis),
            sides,
            1 - hypothesis.beta,
        )
        return cls(interim.looks, z, sides, factor, stops_alone)

    @property
    def _deciding_looks(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The information fractions and boundaries of the looks at which a rejection is final."""
        return (self.fractions, self.z) if self.stops_alone else (self.fractions[-1:], self.z[-1:])

    def list_levels(self) -> list[tuple[float, float]]:
        """Return the information fraction and the nominal alpha of each deciding look."""
        return [
            (fraction, self.sides * float(compute_upper_tail(z)))
            for fraction, z in zip(*self._deciding_looks, strict=True)
        ]

    def combine_powers(self, powers: Sequence[float]) -> float:
        """Return the probability of a rejection at any look, from that at each look taken alone."""
        limits = compute_critical_value(np.clip(powers, 1e-12, 1 - 1e-12)).tolist()
        return min(1.0, float(compute_crossing_probabilities(self._deciding_looks[0], limits, 1).sum()))

    def compute_power(self, calculator: PowerCalculator, fixed_power: float) -> float:
        """Return the power with these looks, given the `fixed_power` of a single look at the same size."""
        drift = calculator.power_curve.compute_drift(fixed_power)
        power_curve = calculator.power_curve
        crossings = (
            compute_crossing_probabilities(*self._deciding_looks, self.sides, drift * d / power_curve.distance)
            for d in power_curve.distances
        )
        return max(0.0, 1 - sum(1 - float(probabilities.sum()) for probabilities in crossings))


def _compute_correlated_proportion(calculator: PowerCalculator) -> float:
    """Return the part of the correlation within a cluster that reaches the estimate.

    A sensitivity uses only the diseased rows. In an AUC, what diseased and healthy rows have in common cancels.
    """
    model = calculator.model
    if model.contrasts_disease_states:
        return get_disease_clustering(model)
    if calculator.size_unit.diseased is None:
        return 1.0
    proportion = compute_counted_proportion(model, calculator.size_unit)
    return proportion + (1 - proportion) * get_disease_clustering(model)


def list_analysis_inflations(calculator: PowerCalculator) -> list[Inflation]:
    """Return the inflations from n to the participants that a design with one look must analyse."""
    model = calculator.model
    size_unit = calculator.size_unit
    steps = []
    proportion = compute_counted_proportion(model, size_unit)
    units = pluralize_noun(model.analysis.unit)
    arms = model.arms
    if arms:
        first_ratio = arms[model.analysis.groups[0]]
        compared_ratio = sum(arms[label] for label in model.analysis.groups)
        factor = sum(arms.values()) / (first_ratio if size_unit.proportion is None else compared_ratio)
        ratio = "" if len(set(arms.values())) == 1 else f", in the ratio {':'.join(map(str, arms.values()))}"
        steps.append(Inflation.from_factor("groups", f"{len(arms)} groups{ratio}", factor))
    if size_unit.proportion is not None:
        steps.append(
            Inflation.from_divisor("events", f"{format_stated_percent(proportion)} of {units} give one", proportion)
        )
    elif size_unit.diseased is not None:
        state = "have" if size_unit.diseased else "are free of"
        steps.append(
            Inflation.from_divisor(
                "prevalence", f"{format_stated_percent(proportion)} of {units} {state} the disease", proportion
            )
        )
    clusters = ClusterDistribution.from_selection(model)
    k = format_value(clusters.mean)
    sd = format_value(clusters.sd)
    rho = format_value(clusters.clustering)
    correlated_proportion = _compute_correlated_proportion(calculator)
    design_effect_ratio = clusters.compute_design_effect() / clusters.compute_design_effect(correlated_proportion)
    if not calculator.target.is_test and design_effect_ratio <= _WIDTH_DESIGN_EFFECT_TOLERANCE:
        correlated_proportion = 1.0
    description = f"design effect of clustering, 1 + ({k} + {sd}² / {k} − 1) × {rho}"
    if correlated_proportion < 1:
        description += (
            f" × {format_value(correlated_proportion)}, as the {units} of a cluster differ in their disease state"
        )
    if model.has_cluster_variable and clusters != ClusterDistribution.from_assumptions(model):
        description += ", with the cluster sizes that are left to analyse"
    steps.append(
        Inflation.from_factor("clustering", description, clusters.compute_design_effect(correlated_proportion))
    )
    if not model.has_cluster_variable:
        cluster_noun = "cluster" if model.plan.design.is_cluster_randomized else "participant"
        steps.append(Inflation.from_divisor("units", f"{k} {units} for each {cluster_noun}", clusters.mean))
    return [step for step in steps if step.factor != 1]


def list_enrolment_inflations(model: SizingModel, looks: SequentialDesign | None) -> list[Inflation]:
    """Return the inflations from analysed to enrolled participants: interim looks, selection and loss."""
    selection = Selection.from_model(model)
    analysis = model.analysis
    steps = [Inflation.from_factor("interim", f"{len(looks.z)} looks at the data", looks.inflation)] if looks else []
    for cause, description, proportion in (
        (
            "population",
            f"{format_stated_percent(selection.population)} are in the population {analysis.population}",
            selection.population,
        ),
        ("where", f"{format_stated_percent(selection.arms)} are in the arms that `where` selects", selection.arms),
        (
            "indeterminate",
            f"{format_stated_percent(1 - selection.determinate)} are left out as indeterminate",
            selection.determinate,
        ),
        ("loss", f"{format_stated_percent(1 - selection.retained)} are lost", selection.retained),
    ):
        steps.append(Inflation.from_divisor(cause, description, proportion))
    return [step for step in steps if step.factor != 1]


def multiply_inflations(steps: list[Inflation]) -> float:
    return math.prod(step.factor for step in steps)


def _round_each_arm(model: SizingModel, participants: float, clusters: ClusterDistribution) -> float:
    ratios = list(model.arms.values()) or [1]
    unit_size = clusters.mean if model.has_cluster_variable else 1
    return unit_size * sum(round_up(participants / unit_size * ratio / sum(ratios)) for ratio in ratios)


def round_to_analysed_groups(model: SizingModel, participants: float) -> float:
    """Round analysed `participants` up in each arm, to whole clusters where clusters are randomized."""
    return _round_each_arm(model, participants, ClusterDistribution.from_selection(model))


def round_to_enrolled_groups(model: SizingModel, participants: float) -> int:
    """Round enrolled `participants` up in each arm, to whole clusters where clusters are randomized."""
    return round_up(_round_each_arm(model, participants, ClusterDistribution.from_assumptions(model)))
