"""The hypotheses in Results: what decides each, and the tables of results, posteriors and interim looks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from protocolkit.diagnostics import format_list
from protocolkit.documents.sections.inference import describe_prior, format_range_start, format_unitless_amount
from protocolkit.plan.hypothesis_text import format_planned_value
from protocolkit.plan.model import Hypothesis
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Table, mark_strong
from protocolkit.presentation.estimate_blocks import format_estimate_label
from protocolkit.presentation.grammar import capitalize_first, join_sentences
from protocolkit.presentation.hypothesis_results import HypothesisResult, get_interval_side
from protocolkit.presentation.markup import parse_inline, strip_citations
from protocolkit.presentation.number_format import (
    BLANK,
    EstimateFormatter,
    Record,
    format_fixed,
    format_percent,
    get_record_value,
)

DIFFERENCE_SHOWN = "difference-shown"
_VERDICT_LABELS = {
    "supported": "supported",
    "not-supported": "not supported",
    "contradicted": "contradicted",
    "not-tested": "not tested",
    "continue": "undecided",
    DIFFERENCE_SHOWN: "difference shown",
}
_CLAIMED_SIDES = {"above": "higher", "below": "lower"}


@dataclass(frozen=True)
class Verdict:
    decision: HypothesisResult
    context: AnalysisContext
    is_post_hoc: bool = False

    @cached_property
    def hypothesis(self) -> Hypothesis:
        planned = self.decision.hypothesis
        return replace(planned, name=self.decision.name, role="post hoc") if self.is_post_hoc else planned

    @cached_property
    def result(self) -> Record:
        """The hypothesis's entry in results.json. An untested one has no test statistic, which would give its p."""
        entry = self.decision.entry
        if "interim" in entry and not self.decision.is_tested:
            return {**entry, "interim": {**entry["interim"], "observed_z": None}}
        return entry

    @property
    def name(self) -> str:
        return f"{self.hypothesis.name} (post hoc)" if self.is_post_hoc else self.hypothesis.name

    @property
    def formatter(self) -> EstimateFormatter:
        return self.context.get_formatter(self.hypothesis.estimate)

    @cached_property
    def record(self) -> Record:
        """The record that the whole document prints, unless another hypothesis's interval would misstate this one."""
        name = self.hypothesis.estimate
        shared = self.context.estimates[name]
        default_record = self.context.default_estimates[name]
        if not self.hypothesis.is_test or self.decision.is_consistent_with(shared, default_record):
            return shared
        return self.decision.merge_into(default_record)

    @property
    def components(self) -> list[str]:
        return self.context.list_components(self.hypothesis.estimate)

    @property
    def statement(self) -> str:
        return parse_inline(strip_citations(self.hypothesis.statement)).removesuffix(".")

    @property
    def claimed_side(self) -> str | None:
        """The side, "higher" or "lower", on which the statement lies, where the protocol gives one."""
        return _CLAIMED_SIDES.get(self.hypothesis.claim.form, self.hypothesis.expected)

    @property
    def observed_side(self) -> str | None:
        """The side of the first claimed value on which the estimate lies."""
        values = self.hypothesis.claim.values
        value = get_record_value(self.record, "value")
        if not values:
            return None
        if value is None or value == values[0]:  # a rank test can reject while its median difference is zero
            return self.result.get("direction") if values[0] == self.formatter.estimand.null else None
        return "higher" if value > values[0] else "lower"

    @property
    def is_reversed(self) -> bool:
        """Whether the whole interval lies where the claim is false."""
        claim = self.hypothesis.claim
        if claim.form == "within":
            low, high = claim.values
            return get_interval_side(self.record, low) == "lower" or get_interval_side(self.record, high) == "higher"
        if self.claimed_side is None or not claim.values:
            return False
        return get_interval_side(self.record, claim.values[0]) not in (None, self.claimed_side)

    @property
    def code(self) -> str:
        """The verdict in results.json, or DIFFERENCE_SHOWN if a two-sided test supports an undirected statement."""
        is_undirected = self.hypothesis.claim.sides == 2 and self.claimed_side is None
        if self.result["verdict"] == "supported" and is_undirected:
            return DIFFERENCE_SHOWN
        return str(self.result["verdict"])

    @property
    def label(self) -> str:
        return _VERDICT_LABELS[self.code]

    def format_claim(self, with_unit_suffix: bool = True) -> str:
        """Return the claim as "above 5 mm", or without `with_unit_suffix` as "above 5"."""
        claim = self.hypothesis.claim
        estimand = self.formatter.estimand
        if not claim.values:
            return "any difference"
        last = format_planned_value(claim.values[-1], estimand, claim.form == "half_width")
        is_single_point = estimand.scale == "points" and abs(claim.values[-1]) == 0.01
        if not (with_unit_suffix or is_single_point or self.formatter.unit == "%"):
            last = format_unitless_amount(claim.values[-1], estimand)
        if claim.form == "within":
            return f"between {format_range_start(claim.values, estimand)} and {last}"
        words = {"above": "above", "below": "below", "half_width": "half-width at most"}
        return f"{words.get(claim.form, 'differs from')}\u00a0{last}"

    def format_finding(self) -> str:
        """Return a clause with the estimate and the p value of the claim."""
        estimand = self.formatter.estimand
        p_text = self.decision.format_p_clause()
        per_unit = f"per {self.context.unit}, " if self.context.plan.design.is_clustered else ""
        if estimand.gives == "test":
            if p_text:
                return f"{per_unit}the {estimand.label} gave {p_text}"
            if "reason" in self.result:
                return f"{per_unit}the {estimand.label} could not be made, because {self.result['reason']}"
            return ""
        if len(self.components) > 1:
            limits = (
                f"{per_unit}the limits of agreement were {' and '.join(map(self.context.format_text, self.components))}"
            )
            return f"{limits}; {p_text}" if p_text else limits
        return f"{per_unit}the {estimand.label} was {self.formatter.format_text(self.record, p_text)}"


def build_verdict_table(verdicts: Sequence[Verdict], caption: str) -> Table:
    rows = []
    for verdict in verdicts:
        formatter = verdict.formatter
        alpha = verdict.decision.alpha
        title = f"{mark_strong(verdict.hypothesis.name)} ({verdict.hypothesis.role}, {verdict.result['type']})"
        label = format_estimate_label(formatter.estimand.label, formatter)
        claim = f"{label}: {verdict.format_claim(with_unit_suffix=False)}"
        if verdict.hypothesis.expected and verdict.hypothesis.claim.sides == 2:
            claim += f", expected {verdict.hypothesis.expected}"
        alpha_text = f"{alpha:.3g}" if alpha and verdict.decision.is_tested else BLANK
        cells = [_format_estimate(verdict), verdict.decision.format_p(), alpha_text, _format_label(verdict)]
        rows.append([f"{title}\n{claim}", *cells])
    has_other_level = any("level" in verdict.record for verdict in verdicts)
    note = join_sentences(
        f"data in brackets are {verdicts[0].context.confidence} confidence intervals (CIs)"
        + (", unless another level is given" if has_other_level else ""),
        *_describe_tests(verdicts),
    )
    header = ["Hypothesis and claim", "Estimate", "p value", "α", "Result"]
    return Table(caption, header, rows, note, widths=[39, 26, 10, 10, 15])


def _format_estimate(verdict: Verdict) -> str:
    formatter = verdict.formatter
    record = verdict.record
    if formatter.estimand.gives == "test":
        return BLANK
    if len(verdict.components) > 1:
        return "\n".join(map(verdict.context.format_cell, verdict.components))
    if get_record_value(record, "value") is None:
        return formatter.format_point(record)
    return f"{formatter.format_point(record)}\n[{formatter.format_interval_cell(record)}]"


def _format_label(verdict: Verdict) -> str:
    if verdict.code == DIFFERENCE_SHOWN and verdict.observed_side:
        return f"{capitalize_first(verdict.label)} ({verdict.observed_side})"
    if verdict.result["verdict"] == "not-supported" and verdict.is_reversed:
        return f"{capitalize_first(verdict.label)} (opposite result)"
    return capitalize_first(verdict.label)


def _describe_tests(verdicts: Sequence[Verdict]) -> list[str]:
    """Return a sentence for each distinct test and method, with the hypotheses that it decides."""
    names_by_test: dict[str, list[str]] = {}
    for verdict in verdicts:
        decision = verdict.decision
        if decision.p is not None:
            test = decision.qualify_p_value("two-sided p value" if verdict.hypothesis.claim.sides == 2 else "p value")
            if not verdict.hypothesis.claim.values:
                test = decision.qualify_p_value("p value")
            method = decision.format_method_name(
                decision.merge_into(verdict.context.default_estimates[decision.hypothesis.estimate])
            )
            names_by_test.setdefault(f"{test} ({method})", []).append(verdict.hypothesis.name)
    notes = [f"{format_list(names)}: {test}" for test, names in names_by_test.items()]
    if any("interim" in verdict.result for verdict in verdicts):
        notes.append("α is the nominal level of this look, and repeated CIs allow for the looks")
    if not all(verdict.decision.is_tested for verdict in verdicts):
        notes.append("a hypothesis that was not tested has no p value")
    return notes


def build_posterior_table(verdict: Verdict) -> Table:
    formatter = verdict.formatter
    hypothesis = verdict.hypothesis
    rows = []
    is_two_sided = hypothesis.claim.sides == 2
    for name, posterior in verdict.result["posterior"].items():
        probability = posterior.get("probability_above" if is_two_sided else "probability")
        probability_text = (
            "> 99.9%"
            if (probability or 0) > 0.999
            else "< 0.1%"
            if probability is not None and probability < 0.001
            else format_percent(probability)
        )
        prior = describe_prior(hypothesis.priors[name], formatter.estimand)
        rows.append(
            [
                capitalize_first(name),
                capitalize_first(prior),
                formatter.format_point(posterior),
                formatter.format_interval(posterior),
                probability_text,
            ]
        )
    claim = (
        f"above {format_planned_value(hypothesis.claim.values[0], formatter.estimand)}"
        if is_two_sided
        else verdict.format_claim()
    )
    centre_heading = "Posterior median" if formatter.estimand.scale == "ratio" else "Posterior mean"
    header = [
        "Prior",
        "Distribution",
        centre_heading,
        f"{verdict.context.confidence} credible interval",
        f"Probability: {claim}",
    ]
    column_count = 5 if hypothesis.is_test else 4
    unit = f" ({formatter.unit})" if formatter.unit not in ("", "%") else ""
    reasons = dict.fromkeys(
        f"not estimable, because {posterior['reason']}"
        for posterior in verdict.result["posterior"].values()
        if "reason" in posterior
    )
    caption = f"Posterior of the {formatter.estimand.label}{unit} under each prior ({hypothesis.name})"
    return Table(
        caption, header[:column_count], [row[:column_count] for row in rows], join_sentences(*reasons), text_columns=2
    )


def get_look_index(entry: Record, look: int) -> int:
    """Return the index of `look` in the boundary `entry`, which ends early where the study did."""
    return min(look, len(entry["z"])) - 1


def build_look_table(verdicts: Sequence[Verdict], look: int, look_name: str) -> Table:
    rows = []
    for verdict in verdicts:
        entry = verdict.result["interim"]
        boundary = ("±" if entry["sides"] == 2 else "") + format_fixed(entry["z"][get_look_index(entry, look)], 3)
        cells = [format_percent(entry["information"]), format_fixed(entry["observed_z"], 3), boundary]
        crossed = "Yes" if entry["crossed"] else "No"
        cells += [f"{entry['nominal_alpha']:.3g}", crossed if verdict.decision.is_tested else "Not tested"]
        rows.append([verdict.hypothesis.name, *cells])
    header = ["Hypothesis", "Information", "Observed z", "Boundary", "Nominal α", "Crossed"]
    return Table(
        f"Test statistics and stopping boundaries at {look_name}",
        header,
        rows,
        "Information is a proportion of that planned for the whole study.",
    )
