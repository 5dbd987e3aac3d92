"""The input of a presenter: one analysis and its results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Self

from protocolkit.plan.model import Analysis, DetailsT_co, OptionsT_co, Plan
from protocolkit.presentation import number_format
from protocolkit.presentation.counts import get_unit_noun, is_id_cluster
from protocolkit.presentation.estimate_hooks import EstimateHooks
from protocolkit.presentation.grammar import capitalize_first, format_count, format_title, join_sentences
from protocolkit.presentation.hypothesis_results import HypothesisResult, merge_estimates
from protocolkit.presentation.hypothesis_results import list_alphas as list_alphas
from protocolkit.presentation.number_format import EstimateFormatter, Record


@dataclass(frozen=True)
class AnalysisContext(Generic[OptionsT_co, DetailsT_co]):
    """One analysis with its results. A `name` parameter is the name of an estimate."""

    plan: Plan
    analysis: Analysis[OptionsT_co]
    result: Record  # the analysis's entry in results.json
    hooks: EstimateHooks[Any]  # those of its kind's presenter
    load_plot_data: Callable[[], Mapping[str, Any]] = dict
    hypothesis_results: Sequence[HypothesisResult] = ()  # those on this analysis

    @cached_property
    def plot_data(self) -> Mapping[str, Any]:
        return self.load_plot_data()

    @cached_property
    def default_estimates(self) -> Mapping[str, Record]:
        """The estimates without the intervals and p values of their hypotheses."""
        records: Mapping[str, Record] = self.result["estimates"]
        withhold = self.hooks.withhold_records
        return withhold(self.plan, self.analysis, records) if withhold else records

    @cached_property
    def estimates(self) -> Mapping[str, Record]:
        """The estimates, each with the one interval and the one p value that a document may print."""
        return merge_estimates(self.analysis, self.default_estimates, self.hypothesis_results, self.hooks)

    @property
    def details(self) -> DetailsT_co:
        details: DetailsT_co = self.result.get("details", {})
        return details

    @property
    def main_estimate_names(self) -> list[str]:
        """The names of the estimates that are marked as main, or that a hypothesis names."""
        claimed = self.plan.list_claimed_estimates(self.analysis)
        names = [name for name, estimand in self.analysis.estimands.items() if estimand.main or name in claimed]
        return list(dict.fromkeys(part for name in names for part in self.list_components(name)))

    def list_components(self, name: str) -> list[str]:
        """Return the names of the estimates that are printed for `name`: its components, or else `name` alone."""
        components = self.hooks.compound_estimates.get(name)
        return (
            list(components) if components and all(component in self.estimates for component in components) else [name]
        )

    def replace_result(self, result: Record) -> Self:
        """Return a copy with another `result`, such as a subgroup's, and without hypothesis results."""
        return replace(self, result=result, hypothesis_results=())

    def list_subgroups(self, variable: str) -> list[tuple[str, Self]]:
        """Return `(heading, context)` for each level of the subgroup `variable`."""
        binary_labels = {"positive": "yes", "negative": "no"} if self.plan.variables[variable].type == "binary" else {}
        levels = self.result["subgroups"][variable]["levels"]
        return [
            (capitalize_first(binary_labels.get(level, level)), self.replace_result(result))
            for level, result in levels.items()
        ]

    def get_formatter(self, name: str) -> EstimateFormatter:
        estimand = self.analysis.estimands[name]
        margins = [
            value
            for hypothesis in self.plan.hypotheses.values()
            if hypothesis.analysis == self.analysis.name
            and name in (hypothesis.estimate, *self.list_components(hypothesis.estimate))
            and hypothesis.is_test
            for value in (*hypothesis.claim.values, *(hypothesis.negligible or ()))
        ]
        shared_decimals = self._decimals_by_unit.get(estimand.unit) if estimand.scale == "number" else None
        if estimand.scale == "index" and any(
            other.scale == "probability" for other in self.analysis.estimands.values()
        ):
            shared_decimals = 3  # a difference of AUCs, beside the AUCs
        decimals = (
            number_format.choose_estimate_decimals(self.estimates[name], estimand)
            if shared_decimals is None
            else shared_decimals
        )
        return EstimateFormatter(estimand, decimals, self.plan.confidence, tuple(margins))

    @cached_property
    def _decimals_by_unit(self) -> dict[str | None, int]:
        """The decimals for each unit: those of the most precise estimate in that unit."""
        decimals: dict[str | None, int] = {}
        for name, estimand in self.analysis.estimands.items():
            if estimand.scale == "number" and estimand.unit and self.estimates.get(name, {}).get("lower") is not None:
                estimate_decimals = number_format.choose_estimate_decimals(self.estimates[name], estimand)
                decimals[estimand.unit] = max(estimate_decimals, decimals.get(estimand.unit, 0))
        return decimals

    def get_value(self, name: str, key: str = "value") -> float | None:
        """Return the unrounded value or, by `key`, its "lower" or "upper" limit. It may be infinite."""
        return number_format.get_record_value(self.estimates[name], key)

    def get_value_and_limits(self, name: str) -> number_format.ValueAndLimits:
        return number_format.get_value_and_limits(self.estimates[name])

    def format_text(self, name: str, with_p_value: bool = False) -> str:
        """Format `name` for a sentence: "66.0% (124/188; 95% CI 58.9% to 72.4%)", or "not estimable, because ..."."""
        record = self.estimates[name]
        return self.get_formatter(name).format_text(
            record, self.format_p_clause(name) if with_p_value and record.get("p") is not None else ""
        )

    def format_cell(self, name: str) -> str:
        """Format the estimate `name` and its interval for one table cell: "1.25 [0.80 to 1.95]"."""
        return self.get_formatter(name).format_cell(self.estimates[name])

    def format_point(self, name: str) -> str:
        return self.get_formatter(name).format_point(self.estimates[name])

    def format_interval(self, name: str) -> str:
        """Format the interval of `name` for a table column, with its level if that differs from the column's."""
        return self.get_formatter(name).format_interval_cell(self.estimates[name], "\n")

    def get_level(self, name: str) -> str:
        return self.get_formatter(name).get_level(self.estimates[name])

    def format_p_clause(self, name: str) -> str:
        """Format the p value of `name` for a sentence: "p = 0.012"."""
        record = self.estimates[name]
        if "decision" in record and record.get("p") is not None:
            return str(record["decision"].format_p_clause())
        return number_format.format_p_relation(record.get("p"), list_alphas(self.plan), record.get("p_is_bound", False))

    def format_p_cell(self, name: str) -> str:
        record = self.estimates[name]
        if "p" not in record:
            return ""
        if "decision" in record:
            return str(record["decision"].format_p())
        return number_format.format_p_value(record["p"], list_alphas(self.plan), record.get("p_is_bound", False))

    def describe_decisions(self, names: Iterable[str], has_p_values: bool = True) -> str:
        """Return a table's note on those of `names` whose interval or p value is a hypothesis's own."""
        notes = [
            record["decision"].describe(record, has_p_values)
            for name in names
            if "decision" in (record := self.estimates[name])
        ]
        return join_sentences(*dict.fromkeys(notes))

    def get_label(self, variable: str) -> str:
        return self.plan.variables[variable].label

    def format_axis_label(self, variable: str) -> str:
        """Return the capitalized label of `variable` with its unit: "Diameter (mm)"."""
        return format_title(self.get_label(variable), self.plan.variables[variable].unit)

    @property
    def confidence(self) -> str:
        return number_format.format_planned_percent(self.plan.confidence)

    @property
    def level_caveat(self) -> str:
        """The text after "95% confidence intervals" in a caption, if a hypothesis is decided at another level."""
        return ", unless another level is given" if any("level" in record for record in self.estimates.values()) else ""

    @property
    def interval_note(self) -> str:
        """The note for a table whose cells come from `format_cell`."""
        return f"Data in brackets are {self.confidence} confidence intervals{self.level_caveat}."

    @property
    def unit(self) -> str:
        return get_unit_noun(self.plan, self.analysis)

    @property
    def sample_description(self) -> str:
        """The analysed sample: "188 lesions in 75 participants", or "466 participants in 14 clusters"."""
        counts = {self.unit: self.result["n"]}
        if self.analysis.clustered:
            counts.setdefault("cluster" if is_id_cluster(self.plan) else "participant", self.result["participants"])
        if "clusters" in self.result:
            counts.setdefault("cluster", self.result["clusters"])
        return " in ".join(format_count(count, noun) for noun, count in counts.items())

    def format_caption(self, subject: str | None = None) -> str:
        """Return a self-contained caption: `subject`, by default the analysis's label, and the analysed sample."""
        text = capitalize_first(subject or self.analysis.label)
        return f"{text}, in {self.sample_description}" if text.endswith(")") else f"{text} ({self.sample_description})"
