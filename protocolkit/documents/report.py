"""The report of a run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from protocolkit.diagnostics import format_list
from protocolkit.documents import claim_figures
from protocolkit.documents.attrition import Attrition
from protocolkit.documents.document_context import DocumentContext, build_labelled_text, build_user_text, format_date
from protocolkit.documents.labels import format_change
from protocolkit.documents.sections import back_matter, departures, front_matter, methods, statistics
from protocolkit.documents.sections.abstract import build_abstract
from protocolkit.documents.sections.analysis_results import (
    build_analysis_results,
    format_headline,
    list_printed_estimates,
)
from protocolkit.documents.sections.conclusions import format_summary
from protocolkit.documents.sections.flow import build_participant_flow
from protocolkit.documents.sections.limitations import (
    build_limitations,
    describe_attrition,
    describe_violated_assumptions,
)
from protocolkit.documents.sections.method_selection import AnalysisRun
from protocolkit.documents.sections.result_set import ResultSet, build_analysis_blocks, build_hypothesis_blocks
from protocolkit.documents.sections.sample_size import build_sample_size_section
from protocolkit.documents.sections.verdicts import build_look_table
from protocolkit.kinds import get_kind
from protocolkit.plan.model import Plan
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import (
    Anchor,
    Block,
    Figure,
    Heading,
    Items,
    Paragraph,
    References,
    Table,
    build_mark,
    cite_exhibits,
)
from protocolkit.presentation.grammar import capitalize_first, format_count
from protocolkit.presentation.markup import parse_markdown
from protocolkit.rendering.article import Article

SIMULATED = "SIMULATED DATA: a rehearsal, not the results of a study"
_WITHHELD_AT_INTERIM = ("details", "subgroups", "if_missing", "if_indeterminate")  # keys of an analysis
CONFIDENTIAL = (
    "This report shows only what the decision to stop needs, and any analysis of safety. Keep it from those who "
    "enrol, treat or assess participants."
)


@dataclass(frozen=True)
class Report:
    study: DocumentContext
    values: Mapping[str, Any]  # all of results.json
    planned: ResultSet
    post_hoc: ResultSet | None = None
    name: str = "report"  # of its files

    def __post_init__(self) -> None:
        study = replace(
            self.study,
            earlier_analyses=departures.select_departures(self.values, "earlier-analysis"),
            reveals_allocation=not (self.is_ongoing or self.is_simulated),
        )
        object.__setattr__(self, "study", study)

    @property
    def _attrition(self) -> Attrition:
        return Attrition(self.study.plan, self.planned.study_result.values)

    @property
    def is_simulated(self) -> bool:
        return bool(self.values["data"].get("simulated"))

    @property
    def look(self) -> Mapping[str, Any]:
        look: Mapping[str, Any] = self.values.get("interim", {})
        return look

    @property
    def is_ongoing(self) -> bool:
        """Whether this is an interim look after which the study continues, so that no result is final."""
        return self.look.get("decision") == "continue"

    @property
    def _extended_plan(self) -> Plan:
        """The Plan, with the variables and analyses that amendments added after the data."""
        plan = self.planned.plan
        amended_plan = (self.post_hoc or self.planned).plan
        amended_names = {name for name, entry in self.values["analyses"].items() if "amends" in entry}
        added = {name: analysis for name, analysis in amended_plan.analyses.items() if name not in amended_names}
        return replace(
            plan, variables={**amended_plan.variables, **plan.variables}, analyses={**added, **plan.analyses}
        )

    def list_reported_contexts(self, result_set: ResultSet) -> list[AnalysisContext]:
        return [
            context
            for context in result_set.contexts
            if not self.is_ongoing
            or get_kind(context.analysis.kind).tags.is_descriptive
            or context.analysis.role == "safety"
        ]

    def build_article(self) -> Article:
        study = self.study
        kind = "Rehearsal" if self.is_simulated else "Interim report" if self.is_ongoing else "Study report"
        blocks = [
            *front_matter.build_title_block(study, kind),
            *self._build_notices(),
            *([Paragraph(CONFIDENTIAL, "notice")] if self.is_ongoing else []),
            *build_abstract(
                study,
                self.values["flow"],
                self.planned.contexts,
                self.planned.verdicts,
                self._describe_decision() if self.is_ongoing else None,
                self._describe_decision()
                if self.look.get("decision") == "stop" or self.look.get("stopped_early")
                else None,
            ),
            *front_matter.build_introduction(study),
        ]
        blocks += [*self._build_methods(), Heading("Results", 1), *self.build_results()]
        if study.conduct_files.discussion and not self.is_ongoing:
            blocks += [Anchor("discussion"), Heading("Discussion", 1), *parse_markdown(study.conduct_files.discussion)]
        blocks += build_limitations(study, self._list_limitations(), self._attrition)
        if not self.is_simulated:
            blocks += departures.build_departures(replace(study, plan=self._extended_plan), self.values)
        blocks += [*front_matter.build_declarations(study), References()]
        fingerprint_blocks = back_matter.build_fingerprints(study, self._list_provenance())
        if self.is_simulated:  # a rehearsal may change the plan's size, and knows nothing of the lock
            fingerprint_blocks = [Heading("Software", 1), Paragraph(self._software_versions)]
        blocks += [] if self.is_ongoing else back_matter.build_reporting_checklist(study, blocks + fingerprint_blocks)
        return self._build_marked_article(kind, blocks + fingerprint_blocks)

    def build_results_article(self) -> Article:
        """Return an article with only the Results section."""
        return self._build_marked_article(
            "Results",
            [
                Paragraph(self.study.plan.front.title, "title"),
                *self._build_notices(),
                *self.build_results(),
                References(),
            ],
        )

    def format_summary_text(self) -> str:
        """Return the main results and the verdicts as plain text."""
        lines = [self.study.plan.front.title, *([self._describe_decision()] if self.look else [])]
        lines += self._list_unplanned_analyses()
        for result_set in filter(None, (self.planned, self.post_hoc)):
            note = " (post hoc)" if result_set.is_post_hoc else ""
            lines += [
                f"{context.analysis.name}{note}: {text}"
                for context in self.list_reported_contexts(result_set)
                if (text := format_headline(context))
            ]
            lines += map(format_summary, result_set.verdicts)
        return "\n".join(map(self._build_marked_article("", []).plain, lines))

    def _build_marked_article(self, kind: str, blocks: list[Block]) -> Article:
        if self.is_simulated:
            return self.study.build_article(self.name, kind, blocks, SIMULATED, "SIMULATED")
        if self.is_ongoing:
            banner = (
                f"INTERIM LOOK {self.look['look']} OF {self.look['looks']}: the study continues, and no result is final"
            )
            return self.study.build_article(self.name, kind, blocks, banner, "INTERIM")
        return self.study.build_article(self.name, kind, blocks)

    def _build_notices(self) -> list[Block]:
        if self.is_simulated:
            return [
                Paragraph(
                    "Every result here comes from data simulated under the protocol's assumptions. Nobody was studied.",
                    "notice",
                )
            ]
        notices: list[Block] = [Paragraph(text, "notice") for text in self._list_unplanned_analyses()]
        if self.values["protocol"].get("prespecified_version"):
            return notices
        reason = (
            "was locked only after data had been analysed"
            if self.study.is_locked
            else "was not locked before the data were analysed"
        )
        return [
            Paragraph(f"The plan was not preregistered: it {reason}, so no analysis counts as prespecified.", "notice"),
            *notices,
        ]

    def _list_unplanned_analyses(self) -> list[str]:
        """Return a warning for each kind of analysis of the data that the error rates do not allow for."""
        warnings = []
        if count := len(self.study.earlier_analyses):
            warnings.append(
                f"Other data had been analysed {'once' if count == 1 else f'{count} times'} before this analysis "
                "(see Departures from the plan). The p values and confidence intervals do not allow for that."
            )
        if departures.select_departures(self.values, "continued-after-stop"):
            warnings.append("The study went on after an interim analysis had met the rule for stopping.")
        return warnings

    def _list_runs(self, result_set: ResultSet) -> dict[str, AnalysisRun]:
        """Return the printed part of each analysis. If an interim report withholds one, that is its hypotheses."""
        reported_names = {context.analysis.name for context in self.list_reported_contexts(result_set)}
        runs = {}
        for context in result_set.contexts:
            name = context.analysis.name
            if name in reported_names:
                runs[name] = AnalysisRun(context.result, list_printed_estimates(context))
            elif claimed := [
                verdict.hypothesis.estimate for verdict in result_set.verdicts if verdict.hypothesis.analysis == name
            ]:
                result = {key: value for key, value in context.result.items() if key not in _WITHHELD_AT_INTERIM}
                runs[name] = AnalysisRun(result, claimed)
        return runs

    def _build_methods(self) -> list[Block]:
        study = self.study
        printed_sentences: set[str] = set()
        blocks: list[Block] = []
        for result_set in filter(None, (self.planned, self.post_hoc)):
            runs = self._list_runs(result_set)
            analyses = [context.analysis for context in result_set.contexts if context.analysis.name in runs]
            blocks += statistics.build_analysis_paragraphs(
                replace(study, plan=result_set.plan), analyses, runs, printed_sentences, result_set.is_post_hoc
            )
        software = f"the analyses were run by protocolkit {self.values['software']['protocolkit']}"
        if version := self.values["protocol"].get("prespecified_version"):
            software += (
                f", from version {version} of the plan, locked on {format_date(study.history[version - 1].date)}"
            )
        if departures.select_departures(self.values, "correction"):
            software += ", with the correction of a faulty method that Departures from the plan describes"
        runs = self._list_runs(self.planned)
        values = self.planned.study_result.values
        return [
            Heading("Methods", 1),
            *methods.build_study_methods(study),
            *study.build_user_sections(None),
            *build_sample_size_section(study),
            *statistics.build_statistical_analysis(study, blocks, software, runs, values),
        ]

    def build_results(self) -> list[Block]:
        study = self.study
        conduct = self.study.conduct_files.conduct
        contexts = self.list_reported_contexts(self.planned)
        blocks = build_participant_flow(study, self._attrition, self.values["data"], self.is_ongoing)
        if descriptions := [context for context in contexts if statistics.is_baseline(context.analysis)]:
            blocks.append(Heading("Included studies" if study.is_review else "Baseline characteristics"))
            for context in descriptions:
                text, *rest = build_analysis_results(context)
                blocks += [text, Anchor("baseline"), *rest]
        blocks += build_labelled_text("Severity of disease", conduct.get("severity"), topics="severity")
        blocks += build_labelled_text("Other diagnoses", conduct.get("other_diagnoses"), topics="other-diagnoses")
        blocks += self._build_interim()
        if self.planned.verdicts:
            blocks += [Heading("Hypotheses"), *build_hypothesis_blocks(self.planned.verdicts)]
        blocks.append(Anchor("results"))
        for role in statistics.ROLES:
            if role_contexts := [
                context for context in contexts if context.analysis.role == role and context not in descriptions
            ]:
                blocks.append(Anchor("adverse-events" if role == "safety" and "adverse_events" not in conduct else ""))
                blocks += [
                    Heading(f"{capitalize_first(role)} analys{'es' if len(role_contexts) > 1 else 'is'}"),
                    *build_analysis_blocks(role_contexts),
                ]
        needs_adverse_events = study.is_trial or study.plan.design.type == "diagnostic-accuracy"
        events = conduct.get("adverse_events")
        if not study.is_review and (
            events or (needs_adverse_events and all(context.analysis.role != "safety" for context in contexts))
        ):
            blocks += [Anchor("adverse-events" if events else ""), Heading("Adverse events")]
            blocks += build_user_text(events, "adverse events")
        return blocks + self._build_post_hoc()

    def _build_post_hoc(self) -> list[Block]:
        if self.post_hoc is None:
            return []
        opening = (
            "What follows was added or changed after data had been analysed. It is exploratory, and confirms nothing."
        )
        if (row_count := self.post_hoc.study_result.values["flow"]["analysed"]) != self.values["flow"]["analysed"]:
            opening += f" The amended exclusions leave {format_count(row_count, self.study.plan.design.unit)}."
        changes = [change for version in self.study.history if version.after_data for change in version.change_records]
        verdicts = self.post_hoc.verdicts
        blocks = [
            *(build_hypothesis_blocks(verdicts) if verdicts else []),
            *build_analysis_blocks(self.list_reported_contexts(self.post_hoc), " (post hoc)"),
        ]
        return [
            Heading("Post hoc analyses"),
            Paragraph(f"{opening} The plan was amended as follows:"),
            Items([format_change(self._extended_plan, change) for change in changes]),
            *(
                block.replace_caption(f"Post hoc. {block.caption}") if isinstance(block, Table | Figure) else block
                for block in blocks
            ),
        ]

    def _describe_decision(self) -> str:
        look = f"look {self.look['look']} of {self.look['looks']}"
        decision = self.look["decision"]
        if decision == "continue":
            return f"At {look} the rule for stopping was not met, so the study continues and no hypothesis is decided."
        if decision == "stop":
            primary = [verdict for verdict in self.planned.verdicts if verdict.hypothesis.role == "primary"]
            cause = "every primary hypothesis crossed its boundary"
            if contradicted := [verdict.name for verdict in primary if verdict.result["verdict"] == "contradicted"]:
                cause = f"{format_list(contradicted)} crossed the boundary in the direction opposite to that expected"
            return f"At {look} {cause}, which meets the rule for stopping early."
        if self.look.get("stopped_early"):
            return "The study ended early, and this final analysis uses the boundary for the information observed."
        return f"This is the final analysis, {look}."

    def _build_interim(self) -> list[Block]:
        verdicts = [verdict for verdict in self.planned.verdicts if "interim" in verdict.result]
        if not verdicts:
            return []
        # After an early stop, the number of the last look would name an analysis that the study never reached.
        look_name = "the final analysis" if self.look.get("stopped_early") else f"look {self.look['look']}"
        figure = claim_figures.build_boundary_figure(
            {verdict.hypothesis.name: verdict.result["interim"] for verdict in verdicts}, self.look["look"], look_name
        )
        return [
            Heading("Interim look" if self.is_ongoing else "Sequential monitoring"),
            *cite_exhibits(self._describe_decision(), build_look_table(verdicts, self.look["look"], look_name), figure),
        ]

    def _list_limitations(self) -> list[str]:
        """Return the limitations of this run, which a review of the design cannot find."""
        study = self.study
        entries = self._list_unplanned_analyses()
        if not self.is_simulated and not self.values["protocol"]["prespecified_version"]:
            entries.append(
                "The plan was not preregistered, so nothing shows that the analyses were chosen before the "
                "data were seen."
            )
        entries += [*filter(None, [self._describe_late_lock()]), *describe_attrition(self._attrition)]
        enrolled = self._attrition.count_enrolled().list_levels(study.plan)[study.participant_noun]
        if self.look.get("decision") == "stop":
            entries.append(
                "The study met its boundary early. Estimates at an early stop tend to overstate the effect, "
                "and only the repeated confidence intervals allow for the interim analyses."
            )
        elif study.enrolment and enrolled < study.enrolment and not self.is_ongoing:
            entries.append(
                f"Only {enrolled:,} of the planned {format_count(study.enrolment, study.participant_noun)} were "
                f"{'included' if study.is_review else 'enrolled'}, so the study is less precise and has less power "
                "than was planned."
            )
        elif self.look.get("stopped_early"):
            entries.append("The study ended before its planned information, so it has less power than was planned.")
        return [*entries, *describe_violated_assumptions(self.list_reported_contexts(self.planned))]

    def _describe_late_lock(self) -> str | None:
        version = self.values["protocol"].get("prespecified_version")
        start = self.study.start_date
        if not (version and start) or self.is_simulated or self.study.plan.design.timing == "retrospective":
            return None
        lock_date = self.study.history[version - 1].date
        if lock_date[: len(start)] <= start:
            return None
        return (
            f"The plan was locked on {format_date(lock_date)}, before this analysis but after "
            f"{'the search' if self.study.is_review else 'enrolment'} had begun ({format_date(start)})."
        )

    def _list_provenance(self) -> list[tuple[str, str]]:
        protocol = self.values["protocol"]
        entries = []
        if protocol.get("prespecified_sha256") not in (None, protocol["sha256"]):
            entries.append(
                (
                    f"Prespecified version {protocol['prespecified_version']}",
                    build_mark("code", protocol["prespecified_sha256"]),
                )
            )
        if data_sha256 := self.values["data"].get("sha256"):
            entries.append(("Data (SHA-256)", build_mark("code", data_sha256)))
        return [*entries, ("Software", self._software_versions)]

    @property
    def _software_versions(self) -> str:
        return ", ".join(f"{name}\u00a0{version}" for name, version in self.values["software"].items())
