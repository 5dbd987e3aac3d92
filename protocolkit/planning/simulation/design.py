"""The design of a simulated study: its group sizes, diseased counts and cluster sizes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.estimation.sizing.model import SampleSizeUnit, SizingError, SizingModel
from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.planning.simulation.selection import Selection, get_planned_events
from protocolkit.stats.numerics import Array, as_float_array

_ROUNDING_TOLERANCE = 1e-11  # relative; keeps floating-point error from adding or dropping a participant
_GOLDEN_RATIO_STEP = (math.sqrt(5) - 1) / 2
_MAX_ROWS = 2_000_000


def check_row_limit(participants: int, rows_per_participant: float) -> None:
    if participants * rows_per_participant > _MAX_ROWS:
        message = f"A study of {participants:,} has more than the {_MAX_ROWS:,} rows that can be simulated."
        raise StudyError(Finding(rule="too-large", message=message, remedy="Give fewer with `--participants`."))


def round_up(value: float) -> int:
    return math.ceil(value * (1 - _ROUNDING_TOLERANCE))


def round_down(value: float) -> int:
    return math.floor(value * (1 + _ROUNDING_TOLERANCE))


def apportion_total(total: int, ratios: Sequence[float]) -> tuple[int, ...]:
    """Split `total` into integers in the given `ratios`, by the largest remainder method."""
    exact = total * as_float_array(ratios) / sum(ratios)
    parts = np.floor(exact + _ROUNDING_TOLERANCE).astype(int)
    parts[np.argsort(parts - exact, kind="stable")[: total - parts.sum()]] += 1
    return tuple(parts.tolist())


@lru_cache(maxsize=8)
def build_low_discrepancy_sequence(count: int, step: float = _GOLDEN_RATIO_STEP) -> Array:
    """Return (i + 0.5) / `count` for each i, ordered so that any run of values covers (0, 1) evenly."""
    ranks = np.argsort(np.argsort(np.arange(count) * step % 1))
    return np.broadcast_to((ranks + 0.5) / count, count)  # read-only, since it is shared


@dataclass(frozen=True)
class ClusterDistribution:
    """The mean and SD of the cluster size, and the intraclass correlation."""

    mean: float = 1.0
    sd: float = 0.0
    clustering: float = 0.0

    @classmethod
    def from_assumptions(cls, model: SizingModel) -> ClusterDistribution:
        """Return the clusters as they are enrolled."""
        assume = model.assume if model.analysis.clustered else {}
        if "cluster_size" in assume:
            return cls(assume["cluster_size"], assume.get("cluster_size_sd", 0.0), assume.get("clustering", 0.0))
        mean = assume.get("units_per_participant", 1.0)
        return cls(mean, assume.get("units_sd", math.sqrt(mean - 1)), assume.get("clustering", 0.0))

    @classmethod
    def from_selection(cls, model: SizingModel) -> ClusterDistribution:
        """Return the clusters as they are analysed. Each participant left out shrinks a randomized cluster."""
        clusters = cls.from_assumptions(model)
        if not model.has_cluster_variable:
            return clusters
        retained = Selection.from_model(model).proportion
        if clusters.mean * retained < 1:
            raise SizingError("Fewer than one participant of a cluster would be analysed. Correct `cluster_size`.")
        variance = (retained * clusters.sd) ** 2 + clusters.mean * retained * (1 - retained)
        return cls(clusters.mean * retained, math.sqrt(variance), clusters.clustering)

    def compute_design_effect(self, correlated_proportion: float = 1.0) -> float:
        """Return the design effect.

        `correlated_proportion` is the probability that an estimate uses a row, given that it uses another row of the
        same cluster.
        """
        return 1 + (self.mean + self.sd**2 / self.mean - 1) * correlated_proportion * self.clustering

    def compute_sizes(self, cluster_count: int) -> Array:
        """Return `cluster_count` sizes: quantiles of 1 plus a negative binomial, Poisson or underdispersed count."""
        extra = self.mean - 1
        variance = self.sd**2
        if extra == 0:
            return np.ones(cluster_count, dtype=int)
        counts = np.arange(int(extra + 12 * max(self.sd, math.sqrt(extra))) + 10)
        if variance > extra * (1 + 1e-6):
            cdf = special.betainc(extra**2 / (variance - extra), counts + 1, extra / variance)
        else:
            min_variance = extra % 1 * (1 - extra % 1)
            weight = max(0, (variance - min_variance) / (extra - min_variance))
            cdf = weight * special.pdtr(counts, extra) + (1 - weight) * np.clip(counts + 1 - extra, 0, 1)
        return np.asarray(1 + np.searchsorted(cdf, build_low_discrepancy_sequence(cluster_count)))


@dataclass(frozen=True)
class SimulationDesign:
    sizes: tuple[int, ...]  # the participants of each group; in a cluster-randomized trial, its clusters
    diseased: tuple[int, ...] | None = None  # the count in each group; None if it is random
    clusters: ClusterDistribution | None = None

    @classmethod
    def from_n(cls, model: SizingModel, size_unit: SampleSizeUnit, n: int) -> SimulationDesign:
        """Return the fixed design without clusters that has `n` of `size_unit`."""
        if size_unit.proportion is not None:
            return cls.from_sizes(model, apportion_total(round_up(n / size_unit.proportion), model.ratios))
        counted = tuple(round_up(n * ratio) for ratio in model.ratios)
        if size_unit.diseased is None:
            return cls.from_sizes(model, counted)
        sizes = tuple(
            max(count + 1, round_up(count / compute_counted_proportion(model, size_unit))) for count in counted
        )
        uncounted = tuple(size - count for size, count in zip(sizes, counted, strict=True))
        return cls(sizes, counted if size_unit.diseased else uncounted)

    @classmethod
    def from_sizes(cls, model: SizingModel, sizes: tuple[int, ...]) -> SimulationDesign:
        prevalence = model.prevalence
        if prevalence is None or not model.plan.design.is_case_control:
            return cls(sizes)
        return cls(sizes, tuple(round(size * prevalence) for size in sizes))

    @classmethod
    def from_enrolment(
        cls, model: SizingModel, participants: float, clusters: ClusterDistribution | None = None
    ) -> SimulationDesign:
        """Return the layout of all the arms, whichever of them the analysis compares."""
        clusters = clusters or ClusterDistribution.from_assumptions(model)
        unit_count = round_down(participants / (clusters.mean if model.has_cluster_variable else 1))
        sizes = apportion_total(unit_count, list(model.arms.values()) or [1])
        design = cls.from_sizes(model, tuple(max(size, 1) for size in sizes))
        return replace(design, clusters=clusters) if model.analysis.clustered else design

    @classmethod
    def from_analysed(cls, model: SizingModel, participants: float) -> SimulationDesign:
        """Return the real design that has this many analysed `participants` in all arms."""
        design = cls.from_enrolment(model, participants, ClusterDistribution.from_selection(model))
        arms = dict(zip(model.arms, design.sizes, strict=False))
        sizes = tuple(arms[label] for label in model.analysis.groups) or design.sizes
        return replace(cls.from_sizes(model, sizes), clusters=design.clusters)

    def list_cluster_sizes(self) -> list[Array]:
        """Return the row counts of the clusters of each group."""
        return [(self.clusters or ClusterDistribution()).compute_sizes(size) for size in self.sizes]

    def get_fixed_disease_states(self) -> Array:
        """Return whether each row is diseased, where `diseased` fixes their number; otherwise all false."""
        counts = zip(self.sizes, self.diseased or [0] * len(self.sizes), strict=True)
        return np.asarray(np.concatenate([np.arange(size) < count for size, count in counts])[self.participant_indices])

    @cached_property
    def participant_indices(self) -> Array:
        """The index of each row's participant."""
        participants = np.arange(sum(self.sizes))
        return np.repeat(participants, np.concatenate(self.list_cluster_sizes())) if self.clusters else participants

    @property
    def unit_count(self) -> int:
        """The number of independent units: participants, or randomized clusters."""
        return sum(self.sizes)

    @cached_property
    def row_count(self) -> int:
        return sum(int(sizes.sum()) for sizes in self.list_cluster_sizes()) if self.clusters else self.unit_count

    def draw_rows(
        self, model: SizingModel, rng: np.random.Generator, study_count: int, matched: bool = False
    ) -> RowSampler:
        participant_indices = self.participant_indices
        prevalence = model.prevalence
        diseased_counts = self.diseased
        if diseased_counts is None and (prevalence is None or (matched and not self.clusters)):
            diseased_counts = tuple(round(size * (prevalence or 0)) for size in self.sizes)
        counts = zip(self.sizes, diseased_counts or self.sizes, strict=True)
        draw = RowSampler(
            random=rng,
            study_count=study_count,
            group=np.repeat(np.arange(len(self.sizes)), self.sizes)[participant_indices],
            diseased=np.concatenate([np.arange(size) < count for size, count in counts])[None, participant_indices],
            participant=participant_indices if self.clusters else None,
            clustering=self.clusters.clustering if self.clusters else 0,
            matched=[] if matched else None,
        )
        if diseased_counts is not None or prevalence is None:
            return draw
        disease_draw = replace(
            draw, study_count=1 if matched else study_count, clustering=get_disease_clustering(model)
        )
        return replace(draw, diseased=disease_draw.draw_uniform() < prevalence)


def get_disease_clustering(model: SizingModel) -> float:
    """Return the intraclass correlation of the reference standard within a cluster."""
    is_sampled = model.plan.design.is_case_control and not model.has_cluster_variable
    is_constant = is_sampled or model.is_constant_in_cluster(str(model.analysis.reference))
    return 1.0 if is_constant else ClusterDistribution.from_assumptions(model).clustering


def count_participants_for_events(model: SizingModel) -> float | None:
    """Return the enrolment that is expected to give `design.interim.events`, if those are this analysis's."""
    if (events := get_planned_events(model)) is None:
        return None
    compared_proportion = sum(model.arms[label] for label in model.analysis.groups) / sum(model.arms.values())
    rows_per_participant = 1 if model.has_cluster_variable else ClusterDistribution.from_assumptions(model).mean
    events_per_participant: float = model.assume["event_probability"] * rows_per_participant
    return events / (events_per_participant * compared_proportion * Selection.from_model(model).proportion)


def compute_counted_proportion(model: SizingModel, size_unit: SampleSizeUnit) -> float:
    """Return the proportion of a group's units that `size_unit` counts."""
    if size_unit.diseased is None or model.prevalence is None:
        return size_unit.proportion or 1.0
    return model.prevalence if size_unit.diseased else 1 - model.prevalence
