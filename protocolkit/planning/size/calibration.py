"""Calibration of the size to the real design, with its clusters and its random number of diseased participants."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from protocolkit.estimation.sizing.model import SizingError
from protocolkit.planning.simulation.design import SimulationDesign, round_up
from protocolkit.planning.simulation.scenario import compute_study_work, is_resampled
from protocolkit.planning.size.enrolment import Inflation, SequentialDesign, round_to_analysed_groups
from protocolkit.planning.size.power import NormalPowerCurve, PowerCalculator, PowerMethod
from protocolkit.planning.size.search import find_smallest_near
from protocolkit.stats.numerics import compute_critical_value

_MANY_PARTICIPANTS = 400
_MANY_DISEASED = 60
_DEFAULT_WORK = 3_000_000
_MAX_WORK = 10_000_000
_MAX_LARGE_SAMPLE_ROWS = 500_000
_PILOT_STUDIES = 1000
_MIN_STUDIES = 5000
_DEFAULT_STUDIES = 10_000
_MAX_STUDIES = 40_000
_PILOT_ERROR = 0.05  # in power: four standard errors of the pilot
_POWER_TOLERANCE = 0.01
_WIDTH_TOLERANCE = 1.02
_MAX_EXTRAPOLATION = 0.04  # relative change of size over which a simulated power is carried along the normal shape
_NOISE_MARGIN = 0.02  # of beta: about one Monte Carlo standard error, so that noise seldom leaves a study short
_MAX_ITERATIONS = 14
_POWER_METHOD_LABELS = {
    "distribution": "from the distribution of its test statistic",
    "simulation": "found by simulation",
    "large-sample": "from its large-sample standard error",
}


@dataclass(frozen=True)
class Calibration:
    participants: float  # analysed, at the last look
    power: float | None  # None where it was not computed
    power_method: PowerMethod

    def to_inflation(self, calculator: PowerCalculator, uncalibrated: float) -> Inflation:
        cause = "chance"
        subject = "chance in who has the disease"
        if calculator.model.analysis.clustered:
            cause = "few-clusters"
            subject = "the planned analysis of these clusters"
        description = f"a correction for {subject}, {_POWER_METHOD_LABELS[self.power_method]}"
        return Inflation.from_factor(cause, description, self.participants / uncalibrated)


def count_studies_within_budget(work: float) -> int:
    """Return how many studies of this `work` each to simulate; 0 if too few would fit to be precise."""
    study_count = int(min(_MAX_STUDIES, max(_DEFAULT_STUDIES, _DEFAULT_WORK / work), _MAX_WORK / work)) // 100 * 100
    return study_count if study_count >= _MIN_STUDIES else 0


def count_final_studies(pilot: Callable[[int], float], study_count: int, target_power: float) -> int:
    """Return `study_count`, or the pilot's count if `pilot(count)` is clearly not the `target_power`."""
    return _PILOT_STUDIES if abs(pilot(_PILOT_STUDIES) - target_power) > _PILOT_ERROR else study_count


def find_size_by_simulation(
    compute_power: Callable[[float], float],
    power_curve: NormalPowerCurve,
    target_power: float,
    start: float,
    round_size: Callable[[float], float],
) -> tuple[float, float]:
    """Return the smallest size with `target_power`, and the size near it at which the noisy `compute_power` was run."""
    too_small = 0.0
    large_enough = math.inf
    size = round_size(start)
    target_power += _NOISE_MARGIN * (1 - target_power)
    for _ in range(_MAX_ITERATIONS):
        power = compute_power(size)
        if power >= target_power:
            large_enough = size
        else:
            too_small = size
        next_size = round_size(too_small * (1 + 1e-9) + 1e-6)
        candidate = max(
            next_size,
            round_size(min(max(power_curve.compute_required_n(size, power, target_power), size / 2), 2 * size)),
        )
        if abs(candidate - size) <= _MAX_EXTRAPOLATION * size and candidate < large_enough:
            return candidate, size
        if next_size >= large_enough or (candidate >= large_enough and large_enough <= (1 + _MAX_EXTRAPOLATION) * size):
            break
        if candidate >= large_enough:
            candidate = round_size((too_small + large_enough) / 2)
        size = candidate if candidate < large_enough else next_size
    if math.isinf(large_enough):
        raise SizingError(f"The planned test lacks the power even at {size:,.0f}. Choose another method.")
    return large_enough, large_enough


def _compute_distribution_power(calculator: PowerCalculator, participants: float, alpha: float) -> float | None:
    """Return the power of this many analysed `participants` in clusters, if the model has a distribution for it."""
    design = SimulationDesign.from_analysed(calculator.model, participants)
    if design.clusters is None or not calculator.target.is_test:
        return None
    return calculator.model.compute_cluster_power(
        replace(calculator.target, alpha=alpha), design.list_cluster_sizes(), design.clusters.clustering
    )


def select_design_power_method(calculator: PowerCalculator, participants: float) -> PowerMethod | None:
    """Return how to find the power of the real design, or None if only the design effect can give it."""
    if _compute_distribution_power(calculator, participants, calculator.target.alpha) is not None:
        return "distribution"
    design = SimulationDesign.from_analysed(calculator.model, participants)
    if design.row_count > _MAX_LARGE_SAMPLE_ROWS and design.clusters:
        return None
    if count_studies_within_budget(calculator.compute_work(design)):
        return "simulation"
    has_normal_form = calculator.true_value is not None and not calculator.model.has_variance_floor
    is_usable = design.clusters and calculator.target.is_test and has_normal_form
    return (
        "large-sample"
        if is_usable and not is_resampled(calculator.model.analysis, calculator.target.estimand, design)
        else None
    )


def compute_design_power(
    calculator: PowerCalculator,
    looks: SequentialDesign | None,
    power_method: PowerMethod,
    participants: float,
    is_search: bool = False,
) -> float:
    """Return the power of this many analysed `participants`. With `is_search`, a pilot run may suffice."""
    if power_method == "distribution":
        levels = looks.list_levels() if looks else [(1.0, calculator.target.alpha)]
        powers = [
            _compute_distribution_power(calculator, fraction * participants, alpha) or 0.0 for fraction, alpha in levels
        ]
        return looks.combine_powers(powers) if looks else powers[0]
    design = SimulationDesign.from_analysed(calculator.model, participants)

    @cache
    def compute_power(study_count: int) -> float:
        if power_method == "large-sample":
            power = calculator.compute_large_sample_power(design)
        else:
            power = calculator.simulate_power(design, study_count, f"design {participants:g}")
        return looks.compute_power(calculator, power) if looks else power

    study_count = count_studies_within_budget(calculator.compute_work(design)) or _MIN_STUDIES
    if is_search and power_method == "simulation":
        study_count = count_final_studies(compute_power, study_count, calculator.target.power)
    return compute_power(study_count)


def has_random_disease(calculator: PowerCalculator) -> bool:
    return calculator.size_unit.diseased is not None and not calculator.model.plan.design.is_case_control


def calibrate_size(
    calculator: PowerCalculator, looks: SequentialDesign | None, n: int, participants: float
) -> Calibration | None:
    """Return the analysed participants that the real design needs, or None if `participants` needs no correction.

    A design effect ignores the degrees of freedom lost with few clusters, and overstates the loss of precision of some
    estimates. Dividing by the prevalence ignores that the number of diseased participants is random.
    """
    model = calculator.model
    target = calculator.target
    round_size = partial(round_to_analysed_groups, model)
    start = round_size(participants)
    if not target.is_test:
        is_small = SimulationDesign.from_analysed(model, start).unit_count < _MANY_PARTICIPANTS
        return _calibrate_width(calculator, start) if model.analysis.clustered and is_small else None
    if not (model.analysis.clustered or (has_random_disease(calculator) and n < _MANY_DISEASED)):
        return None
    if (power_method := select_design_power_method(calculator, start)) is None:
        return _calibrate_variance(calculator, round_up(n * (looks.inflation if looks else 1)), participants)
    compute_power = cache(partial(compute_design_power, calculator, looks, power_method, is_search=True))
    if power_method == "distribution":
        size = round_size(find_smallest_near(lambda size: compute_power(round_size(size)) >= target.power, int(start)))
        return Calibration(size, compute_power(size), power_method)
    if not model.analysis.clustered and compute_power(start) >= target.power - _POWER_TOLERANCE:
        return None
    size, simulated_size = find_size_by_simulation(
        compute_power, calculator.power_curve, target.power, start, round_size
    )
    return Calibration(
        size, calculator.power_curve.rescale_power(compute_power(simulated_size), size / simulated_size), power_method
    )


def _calibrate_variance(calculator: PowerCalculator, n: int, participants: float) -> Calibration | None:
    """Correct the design effect without running the test: by the simulated variance, and for few clusters."""
    model = calculator.model
    target = calculator.target
    if not model.analysis.clustered:
        return None
    start = round_to_analysed_groups(model, participants)
    design = SimulationDesign.from_analysed(model, start)
    unclustered = calculator.build_design(n)
    work = sum(
        compute_study_work(model, variant, target.estimate, only_values=True) for variant in (design, unclustered)
    )
    if (
        calculator.true_value is not None
        and not model.has_variance_floor
        and (study_count := count_studies_within_budget(work))
    ):
        ratio = calculator.simulate_variance(design, study_count) / calculator.simulate_variance(
            unclustered, study_count
        )
        if 0 < ratio < math.inf:
            participants = start * ratio

    # A bootstrap of clusters is widened for their number by more than t is.
    df_divisor = 2 if is_resampled(calculator.model.analysis, target.estimand, design) else 1

    def has_power(candidate: int) -> bool:
        design = SimulationDesign.from_analysed(model, round_to_analysed_groups(model, candidate))
        if (df := (design.unit_count - len(design.sizes)) / df_divisor) < 2:
            return False
        t_sum = compute_critical_value(target.tail, df) + compute_critical_value(1 - target.power, df)
        return bool(
            round_to_analysed_groups(model, candidate) >= participants * (t_sum / (target.z_alpha + target.z_beta)) ** 2
        )

    size = round_to_analysed_groups(model, find_smallest_near(has_power, int(participants)))
    return Calibration(size, None, "large-sample")


def _calibrate_width(calculator: PowerCalculator, start: float) -> Calibration | None:
    """Increase the size from `start` until the median half-width meets the claim. Return None if `start` does."""
    size = start
    for iteration in range(_MAX_ITERATIONS):
        width_ratio = (
            calculator.compute_median_half_width(SimulationDesign.from_analysed(calculator.model, size))
            / calculator.target.claim.values[0]
        )
        if width_ratio <= (1 if iteration else _WIDTH_TOLERANCE):
            break
        # What a small study lacks shrinks as it grows, so less is needed than the excess suggests.
        size = round_to_analysed_groups(
            calculator.model, min(2 * size, size + max(1, 0.8 * size * (width_ratio**2 - 1)))
        )
    return None if size == start else Calibration(size, None, "simulation")
