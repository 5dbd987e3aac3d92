"""Counts of clusters, participants and rows, each with its own noun."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import add, sub

from protocolkit.plan.model import Analysis, Plan
from protocolkit.presentation.grammar import format_count


def is_id_cluster(plan: Plan) -> bool:
    """Return whether the rows' id is the randomized cluster, so that `participants` in results.json counts clusters."""
    design = plan.design
    return (
        design.is_cluster_randomized and design.is_clustered and design.cluster_variable in (None, plan.participant_id)
    )


def has_rows_within_people(plan: Plan) -> bool:
    """Return whether one person can have several rows, such as lesions, visits or readings."""
    return plan.design.is_clustered and not is_id_cluster(plan)


def get_cluster_label(plan: Plan) -> str:
    """Return the label of the variable that a cluster-randomized trial allocates."""
    name = plan.design.cluster_variable or (plan.participant_id if plan.design.is_clustered else None)
    return plan.variables[name].label if name else "cluster"


def get_person_noun(plan: Plan) -> str:
    """Return the noun for what is enrolled."""
    if plan.design.type == "systematic-review":
        return "study"
    return plan.design.unit if is_id_cluster(plan) else "participant"


def get_unit_noun(plan: Plan, analysis: Analysis) -> str:
    """Return the noun for one analysed row of `analysis`."""
    return "cluster" if is_id_cluster(plan) and analysis.unit == "participant" else analysis.unit


@dataclass(frozen=True)
class Count:
    """The size of one set of rows. A field is None where the design lacks that level, or its count is unknown."""

    people: int | None
    rows: int | None = None
    clusters: int | None = None

    @classmethod
    def from_results(cls, plan: Plan, rows: int | None, participants: int | None, clusters: int | None) -> Count:
        """Convert counts that have the meaning of the keys of the same names in results.json."""
        if is_id_cluster(plan):
            return cls(rows, clusters=participants)
        return cls(participants, rows, clusters) if plan.design.is_clustered else cls(rows, clusters=clusters)

    def _combine(self, other: Count, operation: Callable[[int, int], int]) -> Count:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Count(*(None if left is None or right is None else operation(left, right) for left, right in pairs))

    def __sub__(self, other: Count) -> Count:
        return self._combine(other, sub)

    def __add__(self, other: Count) -> Count:
        return self._combine(other, add)

    def __bool__(self) -> bool:
        return any(count > 0 for count in vars(self).values() if count is not None)

    def list_levels(self, plan: Plan) -> dict[str, int]:
        """Return the known counts by noun."""
        nouns = (get_person_noun(plan), plan.design.unit, "cluster")
        return {noun: count for noun, count in zip(nouns, vars(self).values(), strict=True) if count is not None}

    def format(self, plan: Plan) -> str:
        """Return "75 participants with 188 lesions" or "466 participants in 14 clusters"."""
        people = "" if self.people is None else format_count(self.people, get_person_noun(plan))
        rows = "" if self.rows is None else format_count(self.rows, plan.design.unit)
        clusters = "" if self.clusters is None else format_count(self.clusters, "cluster")
        return " in ".join(filter(None, [" with ".join(filter(None, [people, rows])), clusters]))

    def format_loss(self, plan: Plan) -> str:
        """Return the levels that lose anything, as in "2 participants, 5 lesions"."""
        levels = self.list_levels(plan)
        lost = {noun: count for noun, count in levels.items() if count > 0} or dict.fromkeys(list(levels)[:1], 0)
        return ", ".join(format_count(count, noun) for noun, count in lost.items())


def sum_counts(counts: Iterable[Count]) -> Count:
    """Return the sum of `counts`, which is zero at every level if there are none."""
    return sum(counts, Count(0, 0, 0))
