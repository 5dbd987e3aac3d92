"""Counts of the enrolled, excluded and analysed, from results.json, for the flow and for Limitations."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any

from protocolkit.diagnostics import format_list
from protocolkit.engine.analysis_units import is_per_participant
from protocolkit.kinds import get_kind
from protocolkit.plan.model import Analysis, Plan
from protocolkit.presentation.counts import Count, get_unit_noun, sum_counts
from protocolkit.presentation.grammar import format_count

Json = Mapping[str, Any]
# By key of `left_out`: the phrase after a count, and the same as a reason.
LEFT_OUT = {
    "population": ("outside the population", "outside the analysis population"),
    "population_unknown": ("not known to be in the population", "not known to be in the analysis population"),
    "where": ("outside the restriction", "outside the planned restriction"),
    "where_unknown": ("not known to meet the restriction", "not known to meet the planned restriction"),
    "unit_unknown": ("not assigned to a unit", "not assigned to a unit"),
    "other_groups": ("in other groups", "in a group that was not compared"),
    "missing": ("with a missing value", "missing data"),
    "indeterminate": ("with an indeterminate result", "indeterminate result"),
    "not_pooled": ("without a usable effect", "no usable effect estimate"),
}
OUT_OF_SCOPE = {"where", "other_groups", "no_rows"}  # these rows were never meant to be in the analysis
_UNREAD_ROWS = {"hidden": "hidden", "struck": "struck through"}  # by key of `flow.file.skipped`
_COUNTED_AFTER_ROLLUP = {"missing", "indeterminate", "other_groups"}


def select_main_analyses(plan: Plan) -> list[Analysis]:
    """Return the primary analyses or, if there is none, the first that is no description."""
    primary = [analysis for analysis in plan.analyses.values() if analysis.role == "primary"]
    estimated = [analysis for analysis in plan.analyses.values() if not get_kind(analysis.kind).tags.is_descriptive]
    return [analysis for analysis in primary if analysis in estimated] or primary or estimated[:1]


def format_analysis_name(plan: Plan, analysis: Analysis) -> str:
    """Return a noun phrase that identifies `analysis` in a sentence."""
    if analysis.role != "primary":
        return f"the analysis “{analysis.label}”"
    return "the primary analysis" + (f" “{analysis.label}”" if len(select_main_analyses(plan)) > 1 else "")


def format_left_out(plan: Plan, analysis: Analysis, cause: str, count: int) -> str:
    """Return `count`, the value of `left_out[cause]`, with the noun of what it counts."""
    return format_count(count, get_unit_noun(plan, analysis) if cause in _COUNTED_AFTER_ROLLUP else plan.design.unit)


@dataclass(frozen=True)
class Attrition:
    """Counts from results.json. Methods that take an `arm` count that arm, or all rows if it is None."""

    plan: Plan
    values: Json  # with `flow` and `analyses`

    @property
    def flow(self) -> Json:
        flow: Json = self.values["flow"]
        return flow

    @property
    def arms(self) -> list[str]:
        return list(self.flow.get("analysed_by_arm", ()))

    @property
    def is_everyone_allocated(self) -> bool:
        return bool(self.arms) and not self.count_without_arm()

    @property
    def has_people_in_several_arms(self) -> bool:
        """Whether rows, such as lesions or periods, were allocated within participants."""
        return bool(Count((sum_counts(map(self.count_enrolled, self.arms)) - self.count_enrolled()).people))

    def count_step(self, step: Json, arm: str | None = None) -> Count:
        """Count `step`, which is `flow` itself or one of its exclusions."""
        if arm is None:
            return Count.from_results(self.plan, step["rows"], step["participants"], step.get("clusters"))
        keys = ("by_arm", "participants_by_arm", "clusters_by_arm")
        return Count.from_results(self.plan, *(step.get(key, {}).get(arm) for key in keys))

    def list_exclusions(self, is_screening: bool, arm: str | None = None) -> list[tuple[str, Count]]:
        """Return the reason and count of each rule that excluded any row, at screening or after it."""
        return [
            (step["reason"].removesuffix("."), self.count_step(step, arm))
            for step in self.flow["excluded"]
            if self.count_step(step) and (step["stage"] == "screening") == is_screening
        ]

    def count_enrolled(self, arm: str | None = None) -> Count:
        """Count those who passed screening. In a trial, they were randomized."""
        return self.count_step(self.flow, arm) - sum_counts(count for _, count in self.list_exclusions(True, arm))

    def count_retained(self, arm: str | None = None) -> Count:
        """Count those who remain after every exclusion rule."""
        return self.count_enrolled(arm) - sum_counts(count for _, count in self.list_exclusions(False, arm))

    def count_without_arm(self) -> Count:
        """Count the enrolled whose arm was not recorded."""
        difference = self.count_enrolled() - sum_counts(map(self.count_enrolled, self.arms))
        return Count(*(None if count is None else max(count, 0) for count in vars(difference).values()))

    def count_analysed(self, analysis: Analysis) -> Count:
        result = self.values["analyses"][analysis.name]
        units = result.get("details", {}).get("studies_pooled", result["n"])
        return self._convert_counts(analysis, units, result["participants"], result.get("clusters"))

    def count_groups(self, analysis: Analysis) -> dict[str, Count]:
        """Count the analysed in each group that `analysis` compares."""
        return self._count_levels(analysis, "groups", "group_participants", "group_clusters")

    def count_analysed_by_arm(self, analysis: Analysis) -> dict[str, Count]:
        """Count the analysed in each arm that `analysis` includes. Empty if it does not read the arm."""
        if analysis.groups and analysis.by == self.flow.get("arm"):
            return self.count_groups(analysis)
        return self._count_levels(analysis, "arms", "arm_participants", "arm_clusters")

    def list_unread(self) -> list[tuple[str, Count]]:
        """Return the reason and count of the records that the protocol's `data` settings skip, which `flow` lacks."""
        file = self.flow.get("file", {})
        skipped = {code: count for code, count in file.get("skipped", {}).items() if code in _UNREAD_ROWS and count}
        if not skipped:
            return []
        count = Count.from_results(self.plan, sum(skipped.values()), file.get("skipped_participants", 0), None)
        return [(f"{format_list(map(_UNREAD_ROWS.__getitem__, skipped), 'or')} in the data file", count)]

    def count_left_out(self, analysis: Analysis) -> dict[str, int]:
        """Return `left_out` of `analysis`, with the participants that have "no_rows" and the studies "not_pooled"."""
        result = self.values["analyses"][analysis.name]
        left_out = dict(result["left_out"])
        if not_pooled := result["n"] - result.get("details", {}).get("studies_pooled", result["n"]):
            left_out["not_pooled"] = not_pooled
        if (count := self.flow.get("analysed_participants_without_rows")) and not is_per_participant(
            self.plan, analysis
        ):
            left_out["no_rows"] = count
        return left_out

    def list_left_out(self, analysis: Analysis, skipped: Container[str] = ()) -> list[tuple[str, str]]:
        """Return each reason for which `analysis` itself excluded rows, with their count. Omit `skipped` causes."""
        return [
            (f"no {self.plan.design.unit}", format_count(count, "participant"))
            if cause == "no_rows"
            else (LEFT_OUT[cause][1], format_left_out(self.plan, analysis, cause, count))
            for cause, count in self.count_left_out(analysis).items()
            if cause not in skipped
        ]

    def _count_levels(self, analysis: Analysis, *keys: str) -> dict[str, Count]:
        rows, participants, clusters = (self.values["analyses"][analysis.name].get(key, {}) for key in keys)
        return {
            label: self._convert_counts(analysis, count, participants.get(label), clusters.get(label))
            for label, count in rows.items()
        }

    def _convert_counts(self, analysis: Analysis, units: int, participants: int | None, clusters: int | None) -> Count:
        """Return the Count of `units`. After a roll-up they are not file rows, so only participants are comparable."""
        if analysis.rolled_up_to is None:
            return Count.from_results(self.plan, units, participants, clusters)
        if not self.plan.design.is_clustered:
            return Count(units, clusters=clusters)
        return Count.from_results(self.plan, None, units if len(analysis.rolled_up_to) == 1 else participants, clusters)
