"""The rows of a batch of studies: their participants, clusters, arms and order of enrolment."""

from __future__ import annotations

import numpy as np

from benchmarks.validation.combinations.options import (
    CLUSTER_SIZE,
    CLUSTER_SIZE_SD,
    PREVALENCE,
    ROWS_PER_PARTICIPANT,
    Combination,
)


class Rows:
    """A batch of studies that share their cluster sizes and allocation. Random columns have shape (studies, rows).

    Rows are in order of enrolment. `cluster` indexes the independent units, which are allocated in permuted blocks.
    """

    def __init__(
        self,
        combination: Combination,
        participant_count: int,
        cluster_count: int,
        study_count: int,
        generator: np.random.Generator,
    ) -> None:
        self.generator = generator
        self.study_count = study_count
        self.icc = combination.icc
        self.participant_count = participant_count
        self.cluster_count = cluster_count
        self.cluster = np.repeat(np.arange(cluster_count), self._draw_cluster_sizes(combination))
        self.participant = self.cluster if combination.clusters == "rows" else np.arange(participant_count)
        self.shape = (study_count, len(self.cluster))
        weights = list(combination.arm_weights.values())
        blocks = np.tile(np.repeat(np.arange(len(weights)), weights), (cluster_count // sum(weights) + 1, 1))
        self.arm = generator.permuted(blocks, axis=1).ravel()[self.cluster]
        self.is_diseased = self.draw_uniform() < PREVALENCE

    def _draw_cluster_sizes(self, combination: Combination) -> np.ndarray:
        if combination.clusters == "cluster-randomized":
            # Gamma-distributed sizes, scaled so that the trial enrols exactly `participant_count`.
            weights = self.generator.gamma((CLUSTER_SIZE / CLUSTER_SIZE_SD) ** 2, size=self.cluster_count)
            ends = np.rint(np.cumsum(weights) / weights.sum() * self.participant_count).astype(int)
            return np.diff(ends, prepend=0)
        extra_rows = ROWS_PER_PARTICIPANT - 1 if combination.clusters == "rows" else 0
        return 1 + self.generator.poisson(extra_rows, self.cluster_count)

    def draw_normal(self) -> np.ndarray:
        """Return standard normal values with a random intercept for each cluster."""
        values = self.generator.standard_normal(self.shape)
        if not self.icc:
            return values
        intercepts = self.generator.standard_normal((self.study_count, self.cluster_count))
        return np.sqrt(1 - self.icc) * values + np.sqrt(self.icc) * intercepts[:, self.cluster]

    def draw_correlated(self, count: int, correlation: float | np.ndarray) -> list[np.ndarray]:
        common = np.sqrt(correlation) * self.draw_normal()
        return [common + np.sqrt(1 - correlation) * self.draw_normal() for _ in range(count)]

    def draw_uniform(self) -> np.ndarray:
        """Return uniform values such that any category cut from them has the intraclass correlation `icc`.

        Each row takes one of 1 / `icc` values that belong to its cluster.
        """
        if not self.icc:
            return self.generator.random(self.shape)
        value_count = round(1 / self.icc)
        values = self.generator.random((self.study_count, self.cluster_count * value_count))
        indices = self.cluster * value_count + self.generator.integers(value_count, size=self.shape)
        return np.take_along_axis(values, indices, axis=1)

    def draw_participant_flags(self, probability: float) -> np.ndarray:
        """Return independent Bernoulli values that are constant within each participant."""
        return (self.generator.random((self.study_count, self.participant_count)) < probability)[:, self.participant]

    def is_enrolled_by(self, fraction: float) -> np.ndarray:
        return self.participant < round(fraction * self.participant_count)
