"""The power and half-width of the planned analysis at any n, by the most exact method within the work budget."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from protocolkit.engine.claims import apply_safeguard, compute_claim_p, compute_interval_half_width, compute_sign
from protocolkit.engine.normal_approximation import compute_normal_approximation, get_estimand_link
from protocolkit.estimation.sizing.formulas import VarianceTerm, derive_normal_formula, format_value
from protocolkit.estimation.sizing.model import Formula, SampleSizeUnit, SizingError, SizingModel, SizingTarget
from protocolkit.planning.simulation.chunks import run_in_chunks
from protocolkit.planning.simulation.design import SimulationDesign
from protocolkit.planning.simulation.enumeration import Enumeration
from protocolkit.planning.simulation.samples import derive_seed, simulate_sample
from protocolkit.planning.simulation.scenario import (
    compute_model_estimate,
    compute_study_work,
    compute_true_value,
    estimate_at_assumed_values,
    is_resampled,
)
from protocolkit.planning.size.assumptions import describe_policies
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array, as_float_array, bisect, compute_critical_value, compute_upper_tail

PowerMethod = Literal["distribution", "enumeration", "simulation", "large-sample"]

_ENUMERATION_WORK = 250_000
_FEW_TABLES_WORK = 1_200_000  # where there are fewer tables than a simulation has studies, as with Fisher's test
_SIMULATION_WORK = 6_000_000
_MAX_WORK = 40_000_000
_MIN_STUDIES = 200
_DEFAULT_STUDIES = 10_000
_MAX_STUDIES = 100_000
_LARGE_N = 400
_RESAMPLED_REFERENCE_N = 100
_WORK_FOR_SCALING = 20_000
_INTERVAL_WORK_FACTOR = 10
_LARGE_SAMPLE_WORK = 2_000_000
_MIN_LARGE_SAMPLE_STUDIES = 4
_MAX_LARGE_SAMPLE_STUDIES = 500


@dataclass(frozen=True)
class PowerCalculator:
    """Computes the power and half-width of one `target` under the assumptions of `model`."""

    model: SizingModel
    target: SizingTarget
    is_rough: bool = False  # compute `true_value` with less work, for a what-if
    _power_cache: dict[int, float] = field(default_factory=dict, init=False)

    @cached_property
    def size_unit(self) -> SampleSizeUnit:
        return self.model.get_sample_size_unit(self.target.estimate)

    @cached_property
    def true_value(self) -> float | None:
        return compute_true_value(self.model, self.target.estimate, self.is_rough)

    def build_design(self, n: int) -> SimulationDesign:
        return SimulationDesign.from_n(self.model, self.size_unit, n)

    def compute_work(self, design: SimulationDesign) -> float:
        return compute_study_work(self.model, design, self.target.estimate)

    @cached_property
    def formula(self) -> Formula:
        if formula := self.model.derive_formula(self.target):
            return formula
        if self.true_value is None:
            raise SizingError(f"No formula sizes the {self.target.estimand.label}. Make a claim about one contrast.")
        n = _RESAMPLED_REFERENCE_N if is_resampled(self.model.analysis, self.target.estimand) else 1000
        variance = VarianceTerm(
            self._compute_unit_variance(n), f"{n} × the squared standard error at n = {n}{self._scale_suffix}"
        )
        name = "the normal approximation with the large-sample variance"
        return derive_normal_formula(
            name, self.target, self.true_value, variance, link=get_estimand_link(self.target.estimand)
        )

    @property
    def _scale_suffix(self) -> str:
        return ", on the log scale" if self.target.estimand.scale == "ratio" else ""

    def _choose_reference_n(self, n: int) -> int:
        """Return the size, at most `n`, at which to compute a variance or width that is then scaled to `n`."""
        return min(n, max(_LARGE_N, math.ceil(n * _WORK_FOR_SCALING / self.compute_work(self.build_design(n)))))

    def _compute_unit_variance(self, n: int) -> float:
        """Return `n` times the squared standard error of the planned analysis at the assumed values."""
        n = self._choose_reference_n(n)
        estimate = estimate_at_assumed_values(self.model, self.build_design(n), self.target.estimate)
        se = float(
            np.median(np.nan_to_num(compute_normal_approximation(estimate, self.target.estimand)[1], nan=np.inf))
        )
        if math.isinf(se):
            reason = estimate.reason or "it does not vary"
            raise SizingError(f"Under `assume` the {self.target.estimand.label} has no interval, because {reason}.")
        return n * se**2

    def _compute_large_sample_drift(self, n: int) -> float:
        """Return the distance to the claim's boundary at `n`, in standard errors.

        For an asymmetric interval, such as that of a high correlation, the side nearest the boundary gives the error.
        """
        target = self.target
        power_curve = self.power_curve
        if is_resampled(self.model.analysis, target.estimand):  # extreme bootstrap quantiles are too noisy
            return power_curve.distance * math.sqrt(n / self._compute_unit_variance(n))
        reference_n = self._choose_reference_n(n)
        estimate = estimate_at_assumed_values(
            self.model, self.build_design(reference_n), target.estimate, _INTERVAL_WORK_FACTOR
        )
        se = float(np.median(self._compute_one_sided_errors(estimate)))
        variance = reference_n * se**2 if 0 < se < math.inf else self._compute_unit_variance(n)
        return power_curve.distance * math.sqrt(n / variance)

    def _compute_one_sided_errors(self, estimate: Estimate) -> Array:
        """Return the standard errors that the deciding interval implies on the side of the nearest boundary."""
        z = self.power_curve.compute_drift(self.target.power)
        link = get_estimand_link(self.target.estimand).forward
        estimate = apply_safeguard(self.target.claim, estimate)
        limit = estimate.compute_interval(1 - 2 * compute_upper_tail(z))[
            int(self.nearest_boundary > (self.true_value or 0))
        ]
        with np.errstate(all="ignore"):
            return as_float_array(np.abs(link(limit) - link(estimate.value)) / z)

    def compute_large_sample_power(self, design: SimulationDesign) -> float:
        """Return the power of a normal test with the mean squared standard error of a few studies of `design`."""

        def simulate_errors(study_count: int, chunk: int) -> Array:
            sample = simulate_sample(self.model, design, study_count, derive_seed(self.model, "errors", chunk))
            return self._compute_one_sided_errors(compute_model_estimate(self.model, sample, self.target.estimate))

        work = self.compute_work(design)
        study_count = int(np.clip(_LARGE_SAMPLE_WORK / work, _MIN_LARGE_SAMPLE_STUDIES, _MAX_LARGE_SAMPLE_STUDIES))
        errors = np.concatenate(list(run_in_chunks(simulate_errors, study_count, work)))
        if not (is_usable := np.isfinite(errors) & (errors > 0)).any():
            return 0.0
        se = math.sqrt(np.mean(errors[is_usable] ** 2))
        return float(is_usable.mean()) * self.power_curve.compute_power(self.power_curve.distance / se)

    def simulate_variance(self, design: SimulationDesign, study_count: int) -> float:
        """Return the variance of the estimate over simulated studies, on the scale of its link."""

        def simulate_values(count: int, chunk: int) -> Array:
            sample = simulate_sample(self.model, design, count, derive_seed(self.model, "variance", chunk))
            return compute_model_estimate(self.model, replace(sample, only_values=True), self.target.estimate).value

        work = compute_study_work(self.model, design, self.target.estimate, only_values=True)
        with np.errstate(all="ignore"):
            values = get_estimand_link(self.target.estimand).forward(
                np.concatenate(list(run_in_chunks(simulate_values, study_count, work)))
            )
        return float(np.var(values[np.isfinite(values)])) if np.isfinite(values).any() else math.nan

    def compute_evidence(self, estimate: Estimate) -> Array:
        """Return a value for each study that rises with the evidence for the claim."""
        claim = self.target.claim
        if self.true_value is None:
            return -compute_claim_p(claim, estimate, self.target.estimand)
        value = estimate.value
        if claim.form == "within":
            return as_float_array(np.minimum(value - claim.values[0], claim.values[1] - value))
        return as_float_array(value if self.true_value > claim.values[0] else -value)

    @property
    def nearest_boundary(self) -> float:
        return self.target.claim.values[int(np.argmin(self.power_curve.distances))]

    @cached_property
    def _enumeration(self) -> Enumeration | None:
        return Enumeration.from_model(self.model, self.build_design(10), self.target)

    def select_power_method(self, n: int) -> PowerMethod:
        """Return the most exact method of computing the power at `n` that fits the work budget."""
        design = self.build_design(n)
        if self.target.is_test and self.model.compute_power(self.target, n) is not None:
            return "distribution"
        table_count = self._enumeration.estimate_table_count(design) if self._enumeration else math.inf
        if table_count * self.compute_work(design) <= (
            _FEW_TABLES_WORK if table_count < _DEFAULT_STUDIES else _ENUMERATION_WORK
        ):
            return "enumeration"
        default_work = self.compute_work(design) * _DEFAULT_STUDIES
        is_costly = default_work > (_SIMULATION_WORK if n >= _LARGE_N else _MAX_WORK)
        return "large-sample" if is_costly and self.target.is_test and self.true_value is not None else "simulation"

    def choose_replicate_count(self, design: SimulationDesign) -> int:
        """Return how many studies of `design` to simulate within the work budget."""
        work = self.compute_work(design)
        preferred_count = np.clip(_SIMULATION_WORK / work, _DEFAULT_STUDIES, _MAX_STUDIES)
        return int(max(_MIN_STUDIES, min(preferred_count, _MAX_WORK / work)) // 100 * 100)

    def is_claim_met(self, estimate: Estimate) -> Array:
        """Return whether each study in the batch `estimate` meets the claim."""
        target = self.target
        if not target.is_test:
            return np.asarray(
                compute_interval_half_width(estimate, target.estimand, target.confidence) <= target.claim.values[0]
            )
        is_rejected = compute_claim_p(target.claim, estimate, target.estimand) < target.alpha
        if target.expected is None:
            return np.asarray(is_rejected)
        sign = compute_sign(apply_safeguard(target.claim, estimate), target.claim.values[0], target.estimand)
        return np.asarray(is_rejected & (sign == (1 if target.expected == "higher" else -1)))

    def simulate_power(self, design: SimulationDesign, study_count: int, purpose: str = "size") -> float:
        """Return the proportion of `study_count` studies that meet the claim. `purpose` labels the random stream."""

        def count_successes(count: int, chunk: int) -> float:
            sample = simulate_sample(self.model, design, count, derive_seed(self.model, purpose, chunk))
            return count * float(
                np.mean(self.is_claim_met(compute_model_estimate(self.model, sample, self.target.estimate)))
            )

        return sum(run_in_chunks(count_successes, study_count, self.compute_work(design))) / study_count

    def compute_power(self, n: int, power_method: PowerMethod) -> float:
        """Return the power at `n`; for a precision claim, the probability that the interval is narrow enough."""
        if power_method == "distribution":
            return float(self.model.compute_power(self.target, n) or 0)
        if power_method == "large-sample":
            return self.power_curve.compute_power(self._compute_large_sample_drift(n))
        if power_method == "simulation":
            return self.simulate_power(
                self.build_design(n), min(_DEFAULT_STUDIES, self.choose_replicate_count(self.build_design(n)))
            )
        if n not in self._power_cache and self._enumeration:
            sample, probabilities = self._enumeration.enumerate_tables(self.build_design(n))
            is_met = self.is_claim_met(compute_model_estimate(self.model, sample, self.target.estimate))
            self._power_cache[n] = min(1.0, float(np.sum(probabilities * is_met)))
        return self._power_cache[n]

    def compute_half_width(self, n: int) -> float:
        """Return the half-width of the interval at `n` and the assumed values."""
        if (closed_form := self.model.compute_half_width(self.target, n)) is not None:
            return closed_form
        reference_n = self._choose_reference_n(n)
        return self.compute_median_half_width(self.build_design(reference_n)) * math.sqrt(reference_n / n)

    def compute_median_half_width(self, design: SimulationDesign) -> float:
        estimate = estimate_at_assumed_values(self.model, design, self.target.estimate)
        widths = compute_interval_half_width(estimate, self.target.estimand, self.target.confidence)
        return float(np.median(np.nan_to_num(widths, nan=np.inf, posinf=np.inf)))

    @cached_property
    def power_curve(self) -> NormalPowerCurve:
        if self.true_value is None:
            return NormalPowerCurve(self.target.z_alpha, (1.0,))
        with np.errstate(all="ignore"):
            link = get_estimand_link(self.target.estimand).forward
            distances = np.abs(link(as_float_array(self.true_value)) - link(as_float_array(self.target.claim.values)))
        return NormalPowerCurve(self.target.z_alpha, tuple(distances.tolist()))

    def check_feasibility(self) -> None:
        """Raise Unsizable if the true value contradicts the claim. The resolver checks this only where it is known."""
        claim = self.target.claim
        if not self.target.is_test or (true_value := self.true_value) is None:
            return
        is_opposite = self.target.expected == ("lower" if true_value > claim.values[0] else "higher")
        if not (claim.is_contradicted_by(true_value) or is_opposite or self.power_curve.distance < 1e-9):
            return
        label = self.target.estimand.label
        consequence = f"the {label} {format_value(true_value)}, so no study of any size could support the claim"
        if policies := describe_policies(self.model):
            raise SizingError(
                f"With {policies}, `assume` makes {consequence}. Correct the claim or these values, or count such"
                " results in another way."
            )
        raise SizingError(
            f"`assume` makes {consequence}. Correct the claim or `assume`; a contrast is first minus second."
        )


@dataclass(frozen=True)
class NormalPowerCurve:
    """The power of a normal test as a function of its drift, which grows as √n. Used to smooth simulated power."""

    z_alpha: float
    distances: tuple[float, ...]  # from the true value to each boundary of the claim

    @property
    def distance(self) -> float:
        return min(self.distances)

    def compute_power(self, drift: float) -> float:
        misses = (
            float(compute_upper_tail(drift * distance / self.distance - self.z_alpha)) for distance in self.distances
        )
        return max(0.0, 1 - sum(misses))

    def compute_drift(self, power: float) -> float:
        power = min(max(power, 1e-4), 1 - 1e-4)
        if len(self.distances) == 1:
            return max(0.1, self.z_alpha - float(compute_critical_value(power)))
        return float(bisect(lambda drift: np.asarray(self.compute_power(float(drift)) < power), 0.1, 20.0, steps=30))

    def rescale_power(self, power: float, factor: float) -> float:
        """Return the power of a study `factor` times as large as one that has `power`."""
        return power if factor == 1 else self.compute_power(self.compute_drift(power) * math.sqrt(factor))

    def compute_required_n(self, n: float, power: float, target_power: float) -> float:
        """Return the size that has `target_power`, given that `n` has `power`."""
        return n * (self.compute_drift(target_power) / self.compute_drift(power)) ** 2
