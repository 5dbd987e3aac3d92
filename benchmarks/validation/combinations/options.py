"""The design options that are combined with every form of analysis, and the values that they assume."""

from __future__ import annotations

import zlib
from typing import NamedTuple

# The first level of each factor is its baseline.
OPTION_LEVELS = {
    "clusters": ("none", "rows", "cluster-randomized"),
    "allocation": ("1:1", "2:1", "1:1:1", "none"),
    "looks": ("none", "spending", "classical"),
    "missing": ("none", "exclude", "as-negative", "as-positive", "indeterminate"),
    "multiplicity": ("single", "holm", "bonferroni", "fixed-sequence", "all-required", "nested"),
}
BOUNDARIES = {
    "spending": ("spending-obrien-fleming", "spending-pocock"),
    "classical": ("obrien-fleming", "pocock", "haybittle-peto"),
}
LOOK_FRACTIONS = (0.5, 1.0)
ALPHA = 0.05
POWER = 0.80
LOSS = 0.15
INDETERMINATE = 0.08
ADHERENCE = 0.85
PREVALENCE = 0.4
ROWS_PER_PARTICIPANT = 2.5
ROW_ICC = 0.25
CLUSTER_SIZE = 10
CLUSTER_SIZE_SD = 5
CLUSTER_ICC = 0.05


class Combination(NamedTuple):
    form: str
    clusters: str = "none"
    allocation: str = "1:1"
    looks: str = "none"
    missing: str = "none"
    multiplicity: str = "single"

    @property
    def name(self) -> str:
        return ",".join(self)

    @property
    def seed(self) -> int:
        return zlib.crc32(self.name.encode())

    @property
    def arm_weights(self) -> dict[str, int]:
        """The allocation ratio by arm. An observational study has two equal groups."""
        weights = [1, 1] if self.allocation == "none" else [int(part) for part in self.allocation.split(":")]
        return dict(zip((*("first", "second")[: len(weights) - 1], "control"), weights, strict=True))

    @property
    def boundary(self) -> str:
        families = BOUNDARIES[self.looks]
        return families[self.seed % len(families)]

    @property
    def look_fractions(self) -> tuple[float, ...]:
        return (1.0,) if self.looks == "none" else LOOK_FRACTIONS

    @property
    def loss(self) -> float:
        return LOSS if self.missing in ("exclude", "as-negative", "as-positive") else 0.0

    @property
    def icc(self) -> float:
        return {"none": 0.0, "rows": ROW_ICC, "cluster-randomized": CLUSTER_ICC}[self.clusters]

    @property
    def requires_all(self) -> bool:
        """Whether the study succeeds only if both hypotheses are supported."""
        return self.multiplicity in ("all-required", "nested")
