"""The analyses and hypotheses of one Plan, as Results shows them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from protocolkit.documents import claim_figures
from protocolkit.documents.labels import disambiguate_labels
from protocolkit.documents.sections import statistics
from protocolkit.documents.sections.analysis_results import build_analysis_results
from protocolkit.documents.sections.conclusions import describe_joint_claim, format_result, format_tally
from protocolkit.documents.sections.verdicts import Verdict, build_posterior_table, build_verdict_table
from protocolkit.engine.pipeline import StudyResult
from protocolkit.kinds import get_kind
from protocolkit.plan.model import Plan
from protocolkit.plan.results import Section
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Anchor, Block, Figure, Heading, Paragraph, Table, cite_exhibits
from protocolkit.presentation.grammar import capitalize_first, join_sentences
from protocolkit.presentation.hypothesis_results import HypothesisResult


@dataclass(frozen=True)
class ResultSet:
    """The analyses and hypotheses of one Plan that a report shows: the planned ones, or the post hoc ones."""

    study_result: StudyResult
    is_post_hoc: bool = False

    @cached_property
    def plan(self) -> Plan:
        return disambiguate_labels(self.study_result.plan)

    def _select_entries(self, section: Section) -> dict[str, Any]:
        entries = self.study_result.values[section].items()
        return {name: entry for name, entry in entries if not (self.is_post_hoc and entry["prespecified"])}

    @cached_property
    def _hypothesis_results(self) -> list[HypothesisResult]:
        entries = self._select_entries("hypotheses").items()
        return [HypothesisResult(self.plan, self.plan.hypotheses[name], entry) for name, entry in entries]

    def _build_context(self, name: str) -> AnalysisContext:
        result = self.study_result.values["analyses"][name]
        plot_data = partial(self.study_result.compute_plot_data, name)
        hypothesis_results = [entry for entry in self._hypothesis_results if entry.hypothesis.analysis == name]
        analysis = self.plan.analyses[name]
        hooks = get_kind(analysis.kind).load_presenter().estimate_hooks
        return AnalysisContext(self.plan, analysis, result, hooks, plot_data, hypothesis_results)

    @cached_property
    def contexts(self) -> list[AnalysisContext]:
        entries = self._select_entries("analyses")
        return [
            self._build_context(analysis.name)
            for analysis in statistics.sort_analyses(self.plan.analyses)
            if analysis.name in entries
        ]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        verdicts = [
            Verdict(result, self._build_context(result.hypothesis.analysis), self.is_post_hoc)
            for result in self._hypothesis_results
        ]
        return sorted(verdicts, key=lambda verdict: verdict.hypothesis.role != "primary")


def build_analysis_blocks(contexts: list[AnalysisContext], suffix: str = "") -> list[Block]:
    blocks: list[Block] = []
    for context in contexts:
        is_additional = context.analysis.role in ("sensitivity", "exploratory")
        blocks += [
            Anchor("further-results" if is_additional else ""),
            Heading(capitalize_first(context.analysis.label) + suffix, 3),
        ]
        blocks += build_analysis_results(context)
    return blocks


def build_hypothesis_blocks(verdicts: list[Verdict]) -> list[Block]:
    is_undecided = verdicts[0].result["verdict"] == "continue"
    table = build_verdict_table(verdicts, "Hypotheses at this look" if is_undecided else "Hypotheses and their results")
    plotted = [verdict for verdict in verdicts if claim_figures.has_margin(verdict)]
    panel_count = claim_figures.MAX_PANELS
    figures = [
        claim_figures.build_margin_figure(plotted[start : start + panel_count])
        for start in range(0, len(plotted), panel_count)
    ]
    opening, *exhibits = cite_exhibits(
        join_sentences(format_tally(verdicts), describe_joint_claim(verdicts)), table, *figures
    )
    texts = [format_result(verdict) for verdict in verdicts]
    blocks = (
        [opening, *map(Paragraph, texts), *exhibits] if len(texts) > 1 else cite_exhibits(texts[0], table, *figures)
    )
    for verdict in verdicts:
        if "posterior" in verdict.result:
            posterior_exhibits: list[Table | Figure] = [
                build_posterior_table(verdict),
                *filter(None, [claim_figures.build_posterior_figure(verdict)]),
            ]
            blocks += cite_exhibits(
                f"{verdict.name} was also read in Bayesian terms, under each prior of the plan", *posterior_exhibits
            )
    return blocks
