"""One combination's size, rehearsal, power and type I error, and the limits that they must meet."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.validation.combinations.decisions import (
    Batch,
    Diagnostics,
    decide_batch,
    decide_study,
    select_claimed_estimands,
)
from benchmarks.validation.combinations.enrolment import Rows
from benchmarks.validation.combinations.forms import FORMS
from benchmarks.validation.combinations.options import ALPHA, CLUSTER_SIZE, POWER, Combination
from benchmarks.validation.combinations.protocols import draw_columns, load_protocol
from benchmarks.validation.simulation import ERROR_FACTOR
from protocolkit.diagnostics import StudyError

MIN_POWER = POWER - 0.02
MAX_POWER = POWER + 0.06  # 6 points more power take about 18% more participants
MAX_HOLM_POWER = 0.915  # each test is sized at alpha / 2; this is MAX_POWER there, after the other test passes alpha on
REHEARSAL_TOLERANCE = 0.03
INFORMATION_TOLERANCE = 0.03
MAX_REFUSED_FINAL_RATE = 0.02
STANDARD_ERROR_COUNT = 2.5  # a rate fails only if it is beyond its limit by so many Monte Carlo standard errors
STUDY_COUNT = 1000
SLOW_STUDY_COUNT = 200
ESCALATION_FACTOR = 4  # times as many studies, for a rate that is beyond its limit but does not yet fail
BATCH_SIZE = 100


@dataclass(frozen=True)
class Rate:
    value: float
    study_count: int

    def compute_standard_error(self, proportion: float) -> float:
        return math.sqrt(proportion * (1 - proportion) / self.study_count)

    def compute_excess(self, limit: float) -> float:
        """Return the distance of `value` above `limit`, in standard errors."""
        return (self.value - limit) / self.compute_standard_error(limit)


@dataclass(frozen=True, kw_only=True)
class Measurement:
    combination: Combination
    participant_count: int
    alpha: float
    type_i_error: Rate  # familywise; the largest among the null scenarios
    power: Rate  # of all hypotheses together if all are required, else of the hypothesis that has the least
    rehearsed_power: Rate
    # At each look, the information over the fraction of participants enrolled: its mean and standard error.
    information_ratios: list[tuple[float, float]]
    refused_final_rate: Rate
    mismatch_count: int  # batches that failed the cross-check, and so went through `engine.analyse` whole

    def list_failures(self, standard_error_count: float = STANDARD_ERROR_COUNT) -> list[str]:
        difference_error = math.hypot(
            *(rate.compute_standard_error(POWER) for rate in (self.power, self.rehearsed_power))
        )
        difference = abs(self.power.value - self.rehearsed_power.value)
        is_holm = self.combination.multiplicity == "holm"
        excesses = {
            "type I error": self.type_i_error.compute_excess(ERROR_FACTOR * self.alpha),
            "low power": -self.power.compute_excess(MIN_POWER),
            "excess power": self.power.compute_excess(MAX_HOLM_POWER if is_holm else MAX_POWER),
            "rehearsal": (difference - REHEARSAL_TOLERANCE) / difference_error,
            "refused final analysis": self.refused_final_rate.compute_excess(MAX_REFUSED_FINAL_RATE),
        }
        failures = [name for name, excess in excesses.items() if excess > standard_error_count]
        for ratio, standard_error in self.information_ratios:
            if abs(ratio - 1) > INFORMATION_TOLERANCE + standard_error_count * standard_error:
                return [*failures, "information"]
        return failures


@cache
def get_check_refusal(combination: Combination) -> str | None:
    """Return the first error that `check` reports for the combination's protocol, or None."""
    with tempfile.TemporaryDirectory() as directory:
        findings = load_protocol(combination, Path(directory)).check().findings
    return next((finding.message for finding in findings if finding.severity == "error"), None)


def compute_size(combination: Combination) -> dict[str, Any] | str:
    """Return what `size --json` prints, or the message with which `check` or `size` refuses the combination."""
    if refusal := get_check_refusal(combination):
        return refusal
    with tempfile.TemporaryDirectory() as directory:
        try:
            size = load_protocol(combination, Path(directory)).size().to_dict()
        except StudyError as error:
            return error.findings[0].message
    return next(iter(size["unsized"].values()), size)


def list_null_scenarios(combination: Combination) -> list[tuple[bool, ...]]:
    """Return, for each scenario, which claims are true. The others are at their boundary."""
    scenarios = {"single": [(False,)], "nested": [(False, False)], "all-required": [(True, False)]}
    return scenarios.get(combination.multiplicity, [(False, False), (True, False)])


@dataclass
class _Simulation:
    combination: Combination
    plan: Any
    size: dict[str, Any]
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    _verdicts: dict[tuple[bool, ...], list[np.ndarray]] = field(default_factory=dict)

    def _draw_batch(self, true_claims: Sequence[bool], batch_index: int) -> Batch:
        generator = np.random.default_rng([self.combination.seed, batch_index, *map(int, true_claims)])
        cluster_count = participant_count = self.size["participants"]
        if self.combination.clusters == "cluster-randomized":
            cluster_count = self.size.get("clusters", round(participant_count / CLUSTER_SIZE))
        rows = Rows(self.combination, participant_count, cluster_count, BATCH_SIZE, generator)
        return Batch(self.plan, rows, draw_columns(self.combination, rows, true_claims))

    def _decide(self, batch: Batch) -> np.ndarray:
        """Use the batched route if it agrees with `engine.analyse` on the first study. A bootstrap gains nothing."""
        if not FORMS[self.combination.form].is_slow(self.combination):
            verdicts = decide_batch(batch)
            if np.array_equal(verdicts[..., 0], decide_study(batch, 0, self.diagnostics)):
                return verdicts
            self.diagnostics.mismatch_count += 1
        return np.stack([decide_study(batch, index, self.diagnostics) for index in range(BATCH_SIZE)], axis=-1)

    def simulate(self, true_claims: tuple[bool, ...], study_count: int) -> np.ndarray:
        """Return verdicts of shape (2, hypotheses, studies), reusing the studies of earlier calls."""
        batches = self._verdicts.setdefault(true_claims, [])
        while len(batches) * BATCH_SIZE < study_count:
            batches.append(self._decide(self._draw_batch(true_claims, len(batches))))
        return np.concatenate(batches, axis=-1)

    def measure_power(self, study_count: int) -> Rate:
        supported, rejected = self.simulate((True,) * len(self.plan.hypotheses), study_count)
        power = supported.all(axis=0).mean() if self.combination.requires_all else rejected.mean(axis=1).min()
        return Rate(float(power), supported.shape[-1])

    def measure_type_i_error(self, study_count: int) -> Rate:
        rates = []
        for true_claims in list_null_scenarios(self.combination):
            supported, _ = self.simulate(true_claims, study_count)
            is_false = ~np.array(true_claims)
            is_error = supported.all(axis=0) if self.combination.requires_all else supported[is_false].any(axis=0)
            rates.append(Rate(float(is_error.mean()), len(is_error)))
        return max(rates, key=lambda rate: rate.value)


def _rehearse(protocol: Any, combination: Combination, participant_count: int, study_count: int) -> Rate:
    rehearsal = protocol.rehearse(study_count, participant_count).to_dict()
    if combination.requires_all:
        return Rate(rehearsal["all_primary"], study_count)
    return Rate(min(entry["power"] for entry in rehearsal["hypotheses"].values()), study_count)


def measure_combination(combination: Combination) -> Measurement | str:
    """Return the measurement, or the message with which the product refuses the combination."""
    if isinstance(size := compute_size(combination), str):
        return size
    study_count = SLOW_STUDY_COUNT if FORMS[combination.form].is_slow(combination) else STUDY_COUNT
    with tempfile.TemporaryDirectory() as directory:
        protocol = load_protocol(combination, Path(directory))
        simulation = _Simulation(combination, select_claimed_estimands(protocol.plan), size)
        rehearse = cache(lambda count: _rehearse(protocol, combination, size["participants"], count))

        def measure(borderline_checks: Sequence[str]) -> Measurement:
            def count_studies(*failures: str) -> int:
                return study_count * (1 if set(failures).isdisjoint(borderline_checks) else ESCALATION_FACTOR)

            type_i_error = simulation.measure_type_i_error(count_studies("type I error"))
            power = simulation.measure_power(count_studies("low power", "excess power", "rehearsal"))
            diagnostics = simulation.diagnostics
            is_two_sided = FORMS[combination.form].get_claim(FORMS[combination.form], combination, 0) == "difference"
            return Measurement(
                combination=combination,
                participant_count=size["participants"],
                alpha=ALPHA if is_two_sided else ALPHA / 2,
                type_i_error=type_i_error,
                power=power,
                rehearsed_power=rehearse(count_studies("rehearsal")),
                information_ratios=[
                    (float(np.mean(ratios)), float(stats.sem(ratios)))
                    for ratios in diagnostics.information_ratios.values()
                ],
                refused_final_rate=Rate(
                    diagnostics.refused_final_count / diagnostics.study_count, diagnostics.study_count
                ),
                mismatch_count=diagnostics.mismatch_count,
            )

        measurement = measure(())
        borderline_checks = set(measurement.list_failures(0)) - set(measurement.list_failures(2 * STANDARD_ERROR_COUNT))
        return measure(sorted(borderline_checks)) if borderline_checks else measurement
