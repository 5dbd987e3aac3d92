"""The search for the smallest n at which the planned analysis reaches its target."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from protocolkit.estimation.sizing.formulas import MAX_SAMPLE_SIZE, SIZE_LIMIT_EXCEEDED
from protocolkit.estimation.sizing.model import SizingError
from protocolkit.planning.simulation.design import SimulationDesign, round_down, round_up
from protocolkit.planning.simulation.scenario import is_resampled
from protocolkit.planning.size.power import PowerCalculator, PowerMethod

STABILITY_SPAN = 10  # an exact power is not monotonic in n, so it must hold at this many further sizes
MIN_N = 2
# The formula's n is kept if it exceeds the smallest n by at most (a proportion, a number of units).
_TOLERANCES = {"test": (0.05, 1), "enumerated test": (0.10, 4), "width": (0.05, 4)}
_PILOT_STUDIES = 1000
_MAX_PILOTS = 12
_POOLING_RADIUS = 0.15  # simulations within this relative distance of n are pooled
_MARGIN_STANDARD_ERRORS = 4
_PRECISION_STUDIES = 2000
_STUDIES_BEFORE_CLUSTERING = 4000


@dataclass(frozen=True)
class SizeSearchResult:
    n: int
    power: float | None  # for a precision claim, the probability of meeting it; None if too costly to compute
    power_method: PowerMethod
    study_count: int = 0  # 0 unless simulated
    smooth_n: float | None = None  # where the smoothed power curve reaches the target

    def compute_smooth_power(self, calculator: PowerCalculator, n: float) -> float:
        """Return the power at `n` from the normal power curve, without another simulation."""
        if n < MIN_N:
            return 0.0
        if self.power_method == "distribution":
            return calculator.compute_power(round_down(n), self.power_method)
        return calculator.power_curve.rescale_power(calculator.target.power, n / (self.smooth_n or self.n))


def compute_formula_n(calculator: PowerCalculator) -> int:
    if not calculator.formula.n <= MAX_SAMPLE_SIZE:
        raise SizingError(SIZE_LIMIT_EXCEEDED)
    return max(MIN_N, round_up(calculator.formula.n))


def find_smallest_size(is_sufficient: Callable[[int], bool], start: int) -> int:
    """Return the smallest n >= `start` for which the monotonic predicate `is_sufficient` is true."""
    low = start - 1
    high = start
    step = 1 + start // 50
    while not is_sufficient(high):
        if high > MAX_SAMPLE_SIZE:
            raise SizingError(SIZE_LIMIT_EXCEEDED)
        low = high
        high = high + step
        step = 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        if is_sufficient(middle):
            high = middle
        else:
            low = middle
    return high


def find_smallest_near(is_sufficient: Callable[[int], bool], start: int, minimum: int = MIN_N) -> int:
    """Return the smallest n >= `minimum` for which `is_sufficient` is true, searching outwards from `start`."""
    low = max(start, minimum)
    step = 1 + start // 20
    while low > minimum and is_sufficient(low):
        low = max(minimum, low - step)
        step = 2 * step
    return find_smallest_size(is_sufficient, low)


def find_stable_sample_size(is_sufficient: Callable[[int], bool], start: int, span: int) -> int:
    """Return the smallest n >= `start` for which `is_sufficient` is true from n to n + `span`."""
    n = start
    limit = 5 * start + 200
    while failing_size := next((size for size in range(n + span, n - 1, -1) if not is_sufficient(size)), 0):
        if (n := failing_size + 1) > limit:
            raise SizingError(f"The planned test lacks the power even at {limit:,}. Choose another method.")
    return n


def _compute_cautious_limit(calculator: PowerCalculator, is_enumerated: bool = False) -> int:
    """Return the largest n that is far enough below the formula's n to replace it."""
    formula_n = compute_formula_n(calculator)
    test_key = "enumerated test" if is_enumerated else "test"
    proportion, units = _TOLERANCES[test_key if calculator.target.is_test else "width"]
    return min(round_up(formula_n / (1 + proportion)), formula_n - units) - 1


def search_sample_size(calculator: PowerCalculator) -> SizeSearchResult:
    """Return the smallest n that reaches the target, or the formula's n if that does and is barely larger."""
    start = compute_formula_n(calculator)
    target = calculator.target
    minimum = calculator.model.min_n
    power_method: PowerMethod = calculator.select_power_method(start) if target.is_test else "distribution"
    if power_method == "simulation":
        return _search_by_simulation(calculator, start)
    if power_method == "large-sample":
        smooth_n = calculator.power_curve.compute_required_n(
            start, calculator.compute_power(start, power_method), target.power
        )
        if smooth_n <= _compute_cautious_limit(calculator):
            n = max(minimum, round_up(smooth_n))
            smooth_n = calculator.power_curve.compute_required_n(
                n, calculator.compute_power(n, power_method), target.power
            )
        return _build_smoothed_result(calculator, smooth_n, power_method, 0)

    def is_sufficient(n: int) -> bool:
        if not target.is_test:
            return calculator.compute_half_width(n) <= target.claim.values[0] * (1 + 1e-12)
        return calculator.compute_power(n, power_method) >= target.power - 1e-9

    span = STABILITY_SPAN if power_method == "enumeration" else 0
    limit = _compute_cautious_limit(calculator, power_method == "enumeration")
    if limit >= minimum and all(map(is_sufficient, range(limit, limit + span + 1))) and is_sufficient(start):
        start = find_smallest_near(is_sufficient, limit, minimum)
    n = find_stable_sample_size(is_sufficient, start, span) if span else find_smallest_size(is_sufficient, start)
    if not target.is_test:
        return compute_precision_probability(calculator, n)
    required_sizes = (
        calculator.power_curve.compute_required_n(size, calculator.compute_power(size, power_method), target.power)
        for size in range(n, n + span + 1)
    )
    return SizeSearchResult(
        n, calculator.compute_power(n, power_method), power_method, smooth_n=fmean(required_sizes) if span else None
    )


def compute_precision_probability(calculator: PowerCalculator, n: int) -> SizeSearchResult:
    """Return `n` with the probability of meeting a precision claim, if it fits the work budget."""
    if calculator.select_power_method(n) == "enumeration":
        return SizeSearchResult(n, calculator.compute_power(n, "enumeration"), "enumeration")
    if calculator.choose_replicate_count(calculator.build_design(n)) < _PRECISION_STUDIES:
        return SizeSearchResult(n, None, "large-sample")
    return SizeSearchResult(
        n, calculator.simulate_power(calculator.build_design(n), _PRECISION_STUDIES), "simulation", _PRECISION_STUDIES
    )


def _search_by_simulation(calculator: PowerCalculator, start: int) -> SizeSearchResult:
    """Approach n from `start` with pilot runs, then pool the estimates of the required n from nearby runs."""
    target_power = calculator.target.power
    n = start
    runs: list[tuple[int, float, int]] = []  # (simulated n, estimate of the required n, study count)

    def simulate_required_n(study_count: int) -> float:
        power = calculator.simulate_power(calculator.build_design(n), study_count, f"size {len(runs)}")
        runs.append((n, calculator.power_curve.compute_required_n(n, power, target_power), study_count))
        nearby = [(estimate, count) for size, estimate, count in runs if abs(size - n) <= _POOLING_RADIUS * n]
        estimates, counts = zip(*nearby, strict=True)
        return float(np.average(estimates, weights=counts))

    for _ in range(_MAX_PILOTS):
        required_n = simulate_required_n(
            min(_PILOT_STUDIES, calculator.choose_replicate_count(calculator.build_design(n)))
        )
        previous_n = n
        n = min(max(_choose_n(calculator, required_n), n // 2), 2 * n)
        if abs(n - previous_n) <= max(1, _POOLING_RADIUS * n / 2):
            break
    else:
        if all(required_n > size for size, required_n, _ in runs):
            raise SizingError(f"The planned test lacks the power even at {n:,}. Choose another method.")
        n = min(
            size for size, required_n, _ in runs if required_n <= size
        )  # a steep power curve made the steps overshoot
    study_count = calculator.choose_replicate_count(calculator.build_design(n))
    clustered = SimulationDesign.from_analysed(calculator.model, n)
    if clustered.clusters and not is_resampled(calculator.model.analysis, calculator.target.estimand, clustered):
        # `calibrate_size` then sets the final size from the clustered design.
        study_count = min(study_count, _STUDIES_BEFORE_CLUSTERING)
    required_n = simulate_required_n(study_count // 4)
    # The estimate of log n has a standard deviation of about 1 per simulated study.
    error_factor = 1 + _MARGIN_STANDARD_ERRORS / math.sqrt(study_count // 4)
    if (
        _choose_n(calculator, required_n / error_factor) != start
        or _choose_n(calculator, required_n * error_factor) != start
    ):
        n = _choose_n(calculator, required_n)
        required_n = simulate_required_n(study_count - study_count // 4)
    # At small n the power falls faster than the normal curve, so do not extrapolate far below a simulated size.
    required_n = max(required_n, min(n - 0.5, n * (1 - _POOLING_RADIUS / 2)))
    return _build_smoothed_result(calculator, required_n, "simulation", sum(count for _, _, count in runs))


def _choose_n(calculator: PowerCalculator, smooth_n: float) -> int:
    n = max(calculator.model.min_n, round_up(smooth_n))
    return n if n <= _compute_cautious_limit(calculator) else max(n, compute_formula_n(calculator))


def _build_smoothed_result(
    calculator: PowerCalculator, smooth_n: float, power_method: PowerMethod, study_count: int
) -> SizeSearchResult:
    n = _choose_n(calculator, smooth_n)
    return SizeSearchResult(
        n,
        calculator.power_curve.rescale_power(calculator.target.power, n / smooth_n),
        power_method,
        study_count,
        smooth_n,
    )
