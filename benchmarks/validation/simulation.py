"""Coverage and type I error of a region of small studies, through the code that `run` uses.

Studies are drawn here, with none of the product's simulators, from models whose true values are known in closed form.
"""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import special

from benchmarks.validation.dictionary import build_study_plan
from protocolkit.engine.claims import compute_claim_p
from protocolkit.engine.pipeline import compute_analysis_estimates, select_estimands
from protocolkit.estimation.sample import Sample
from protocolkit.plan.model import Analysis, Claim, Estimand, Plan
from protocolkit.resolver.hypotheses import assign_claim_method
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array

ALPHA = 0.05
# A method fails if its mean over a region is beyond these limits.
COVERAGE_TOLERANCE = 0.03
ERROR_FACTOR = 1.4
CLUSTER_COUNTS = (15, 30, 60)
_MEAN_CLUSTER_SIZE = 2.5
_MAX_CLUSTER_SIZE = 10
_ROW_ICC = 0.5  # the intraclass correlation of each normal variable within participants
_ESCALATION_FACTOR = 6  # multiplies the number of studies where a mean is near its limit
_BATCH_SIZE = 250  # the studies of a batch have the same cluster sizes


class RowSampler:
    """Draws columns of shape (studies, rows), in which the rows of a participant are correlated."""

    def __init__(
        self, generator: np.random.Generator, study_count: int, participant_count: int, clustered: bool
    ) -> None:
        sizes = (
            np.minimum(generator.geometric(1 / _MEAN_CLUSTER_SIZE, participant_count), _MAX_CLUSTER_SIZE)
            if clustered
            else 1
        )
        self.generator = generator
        self.study_count = study_count
        self.participant_count = participant_count
        self.clustered = clustered
        self.participant = np.repeat(np.arange(participant_count), sizes)

    def draw_normal(self) -> Array:
        residuals = self.generator.standard_normal((self.study_count, len(self.participant)))
        if not self.clustered:
            return residuals
        return np.sqrt(_ROW_ICC) * self.draw_participant_effects() + np.sqrt(1 - _ROW_ICC) * residuals

    def draw_participant_effects(self) -> Array:
        return self.generator.standard_normal((self.study_count, self.participant_count))[:, self.participant]

    def draw_study_effects(self) -> Array:
        return self.generator.standard_normal((self.study_count, 1))

    def draw_correlated(self, count: int, correlation: float) -> list[Array]:
        common = np.sqrt(correlation) * self.draw_normal()
        return [common + np.sqrt(1 - correlation) * self.draw_normal() for _ in range(count)]

    def draw_uniform(self) -> Array:
        return special.ndtr(self.draw_normal())

    def assign_groups(self, *proportions: float, within: bool = False) -> Array:
        """Split the participants, or with `within` the rows, into groups of fixed `proportions`."""
        indices = self.generator.permutation(len(self.participant)) if within else self.participant
        return np.searchsorted(np.cumsum(proportions), (indices + 0.5) / (indices.max() + 1))[None]


@dataclass(frozen=True)
class Studies:
    columns: Mapping[str, Array]
    truth: Mapping[str, Any]  # by estimate. None for a test, whose null hypothesis then holds
    weights: Array | None = None
    probabilities: Array | None = None  # of each study, where all possible ones are enumerated


@dataclass(frozen=True)
class Rates:
    """Rates among the studies that give an interval or a test. `estimable` is the proportion of such studies."""

    estimable: float
    coverage: float = np.nan
    above: float = np.nan  # a claim that the estimate is above its true value, or a test without sides, is supported
    below: float = np.nan


@dataclass(frozen=True)
class Region:
    name: str
    analysis: str
    draw: Callable[..., Studies]  # takes a RowSampler and one value of each entry of `grid`
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    sizes: Sequence[int] = (20, 50, 200)
    clustered: bool = False
    studies: int = 2000  # in each cell; 0 where `draw` enumerates all possible ones
    protocol: Mapping[str, str] = field(default_factory=dict)  # further arguments of `build_study_plan`
    evaluate: Callable[[Plan, Sample, Studies], Mapping[str, Mapping[str, Array]]] | None = None

    def iterate_cells(self) -> Iterator[dict[str, Any]]:
        for values in itertools.product(self.sizes, *self.grid.values()):
            yield dict(zip(("n", *self.grid), values, strict=True))


def _evaluate_estimate(estimate: Estimate, estimand: Estimand, truth: Any) -> dict[str, Array]:
    if truth is None:
        p = compute_claim_p(Claim("difference", ()), estimate, estimand)
        return {"estimable": ~np.isnan(p), "above": p < ALPHA}
    level = estimand.confidence or 1 - ALPHA
    lower, upper = estimate.compute_interval(level)
    # A limit that the data cannot give leaves the interval open on that side.
    events = {"estimable": ~(np.isnan(lower) & np.isnan(upper)), "coverage": ~((truth < lower) | (upper < truth))}
    if np.ndim(truth) == 0:
        for side in ("above", "below"):
            events[side] = (
                compute_claim_p(assign_claim_method(Claim(side, (truth,)), estimand), estimate, estimand) < ALPHA / 2
            )
    return events


def evaluate_estimates(plan: Plan, sample: Sample, studies: Studies) -> dict[str, dict[str, Array]]:
    analysis: Analysis = select_estimands(plan.analyses["it"], set(studies.truth))
    estimates = compute_analysis_estimates(sample, analysis)
    return {
        name: _evaluate_estimate(estimates[name], analysis.estimands[name], truth)
        for name, truth in studies.truth.items()
    }


def evaluate_all_pairs(plan: Plan, sample: Sample, studies: Studies) -> dict[str, dict[str, Array]]:
    """Return, for identical groups, whether every pair's interval covers the null, and whether any test rejects."""
    analysis = plan.analyses["it"]
    pairs = {name: estimand for name, estimand in analysis.estimands.items() if estimand.null is not None}
    estimates = compute_analysis_estimates(sample, select_estimands(analysis, set(pairs)))
    p = np.array([estimates[name].compute_no_effect_p_value(estimand.null) for name, estimand in pairs.items()])
    covered = [
        _evaluate_estimate(estimates[name], estimand, np.array([estimand.null]))["coverage"]
        for name, estimand in pairs.items()
    ]
    events = {"estimable": ~np.isnan(p).all(axis=0), "coverage": np.all(covered, axis=0)}
    return {"any pair": {**events, "above": np.any(p < ALPHA, axis=0)}}


def _measure_cell(region: Region, plan: Plan, cell: Mapping[str, Any]) -> dict[str, Rates]:
    seed = zlib.crc32(f"{region.name}{region.clustered}{cell}".encode())
    generator = np.random.default_rng(seed)
    totals = {}
    count = max(1, region.studies)
    for start in range(0, count, _BATCH_SIZE):
        rows = RowSampler(generator, min(_BATCH_SIZE, count - start), cell["n"], region.clustered)
        studies = region.draw(rows, **{key: cell[key] for key in region.grid})
        sample = Sample(
            variables=plan.variables,
            columns={name: np.asarray(column, dtype=float) for name, column in studies.columns.items()},
            weights=np.ones((1, len(rows.participant))) if studies.weights is None else studies.weights.astype(float),
            participant=rows.participant if region.clustered else None,
            seed=(seed, start),
        )
        probabilities = np.ones(sample.batch_size) if studies.probabilities is None else studies.probabilities
        with np.errstate(all="ignore"):
            events_by_estimate = (region.evaluate or evaluate_estimates)(plan, sample, studies)
        for name, events in events_by_estimate.items():
            counts = totals.setdefault(name, dict.fromkeys(("total", *events), 0.0))
            for event, occurred in {"total": True, **events}.items():
                counts[event] += np.sum(probabilities * occurred * (event == "total" or events["estimable"]))
    return {name: _compute_rates(**counts) for name, counts in totals.items()}


def _compute_rates(total: float, estimable: float, **counts: float) -> Rates:
    return Rates(
        estimable / total, **{event: count / estimable if estimable else np.nan for event, count in counts.items()}
    )


@dataclass(frozen=True)
class RegionResult:
    """One estimate over one region."""

    region: str
    clustered: bool
    estimate: str
    method: str
    level: float  # of its interval
    cells: Sequence[tuple[Mapping[str, Any], Rates]]

    def get_rates(self, rate: str) -> Array:
        return np.array([getattr(rates, rate) for _, rates in self.cells])

    def compute_mean(self, rate: str) -> float:
        return float(np.mean(self.get_rates(rate)))

    @property
    def alpha(self) -> float:
        return ALPHA if np.isnan(self.compute_mean("below")) else ALPHA / 2

    @property
    def side(self) -> str:
        """The side on which false claims are supported more often."""
        return "below" if self.compute_mean("below") > self.compute_mean("above") else "above"

    @property
    def has_low_coverage(self) -> bool:
        return self.compute_mean("coverage") < self.level - COVERAGE_TOLERANCE

    @property
    def has_excess_error(self) -> bool:
        return self.compute_mean(self.side) > ERROR_FACTOR * self.alpha


def measure_region(region: Region) -> list[RegionResult]:
    plan = build_study_plan(region.analysis, region.clustered, **region.protocol)
    cells = [(cell, _measure_cell(region, plan, cell)) for cell in region.iterate_cells()]
    results = []
    for name in cells[0][1]:
        estimand = plan.analyses["it"].estimands.get(name)
        method, level = (estimand.method, estimand.confidence) if estimand else ("", None)
        cell_rates = [(cell, rates[name]) for cell, rates in cells]
        results.append(RegionResult(region.name, region.clustered, name, method, level or 1 - ALPHA, cell_rates))
    return results


def measure_region_adaptively(region: Region) -> list[RegionResult]:
    """Measure `region`, and again with more studies if a mean is within two standard errors of its limit."""
    results = measure_region(region)
    study_count = region.studies * len(list(region.iterate_cells()))

    def is_close(rate: float, limit: float) -> bool:
        return study_count > 0 and abs(rate - limit) < 2 * np.sqrt(limit * (1 - limit) / study_count)

    is_borderline = any(
        is_close(result.compute_mean("coverage"), result.level - COVERAGE_TOLERANCE)
        or is_close(result.compute_mean(result.side), ERROR_FACTOR * result.alpha)
        for result in results
    )
    return measure_region(replace(region, studies=region.studies * _ESCALATION_FACTOR)) if is_borderline else results


def add_clustered_region(region: Region, **changes: Any) -> tuple[Region, Region]:
    """Return `region`, and a copy of it with several rows for each participant and with `changes`."""
    return region, replace(region, **{"clustered": True, "sizes": CLUSTER_COUNTS, **changes})
