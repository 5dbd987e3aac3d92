"""The study protocol."""

from __future__ import annotations

from protocolkit.diagnostics import format_list
from protocolkit.documents.document_context import DocumentContext, build_labelled_text, format_period, format_user_text
from protocolkit.documents.sections import back_matter, departures, front_matter, methods, statistics
from protocolkit.documents.sections.data_dictionary import build_data_dictionary
from protocolkit.documents.sections.flow_figures import build_planned_flow
from protocolkit.documents.sections.limitations import build_limitations
from protocolkit.documents.sections.sample_size import (
    build_sample_size_section,
    build_size_derivation,
    format_target_size,
)
from protocolkit.presentation.blocks import Anchor, Block, Fields, Heading, References, cite_exhibits, mark_gap
from protocolkit.presentation.grammar import capitalize_first
from protocolkit.presentation.markup import parse_inline, strip_citations
from protocolkit.rendering.article import Article


def _build_synopsis(study: DocumentContext) -> list[Block]:
    plan = study.plan
    hypotheses = [
        f"{hypothesis.name}: {format_user_text(strip_citations(hypothesis.statement), '')}"
        for hypothesis in plan.hypotheses.values()
        if hypothesis.role == "primary"
    ]
    entries = {
        "Version": front_matter.format_version(study),
        "Registration": front_matter.format_registration(plan) or mark_gap("registry and number"),
        "Sponsor": plan.front.sponsor,
        "Objective": format_user_text(plan.front.objective and strip_citations(plan.front.objective), "objective"),
        "Design": capitalize_first(front_matter.format_design_name(plan)),
        "Setting": plan.design.setting and parse_inline(plan.design.setting),
        "Period": capitalize_first(format_period(plan.design.period.start, plan.design.period.end)),
        "Studies" if study.is_review else "Participants": "\n".join(
            methods.format_criteria(plan.participants.inclusion)
        )
        or mark_gap("inclusion criteria"),
        "Interventions": capitalize_first(format_list(plan.front.interventions)),
        "Tests": capitalize_first(format_list(map(plan.get_index_test_label, plan.index_tests))),
        "Reference standard": plan.reference_standard.description and parse_inline(plan.reference_standard.description),
        "Primary hypotheses" if len(hypotheses) > 1 else "Primary hypothesis": "\n".join(hypotheses),
        "Primary analysis": "; ".join(
            capitalize_first(analysis.label) for analysis in plan.analyses.values() if analysis.role == "primary"
        ),
        "Sample size": format_target_size(study) or (None if study.is_review else mark_gap("sample size")),
    }
    return [
        Anchor("abstract"),
        Heading("Synopsis", 1),
        Fields([(label, text) for label, text in entries.items() if text]),
    ]


def _build_safety_section(study: DocumentContext) -> list[Block]:
    ethics = study.plan.ethics
    has_participants = not study.is_review
    blocks = [
        *build_labelled_text("Risks and burdens", ethics.risks, "risks" if has_participants else ""),
        *build_labelled_text("Radiation", ethics.radiation),
        *build_labelled_text("Benefits", ethics.benefits, "benefits" if has_participants else ""),
        *build_labelled_text(
            "Adverse events", ethics.adverse_events, "how adverse events are handled" if study.is_trial else "", "harms"
        ),
        *build_labelled_text("Incidental findings", ethics.incidental_findings),
        *build_labelled_text("Monitoring", ethics.monitoring, "monitoring" if study.is_trial else "", "monitoring"),
        *build_labelled_text("Withdrawal", ethics.withdrawal),
        *build_labelled_text(
            "Data protection", ethics.data_protection, "data protection" if has_participants else "", "confidentiality"
        ),
        *build_labelled_text("Insurance", ethics.insurance, topics="compensation"),
    ]
    return [Heading("Safety and data protection", 1), *blocks] if blocks else []


def build_protocol_document(study: DocumentContext) -> Article:
    blocks: list[Block] = [
        *front_matter.build_title_block(study, "Study protocol"),
        *_build_synopsis(study),
        *front_matter.build_introduction(study),
        Heading("Methods", 1),
        *methods.build_study_methods(
            study,
            cite_exhibits(
                f"Every {study.participant_noun} will be accounted for in a flow diagram", build_planned_flow(study)
            ),
        ),
        *build_sample_size_section(study, with_exhibits=True),
        *statistics.build_statistical_analysis(
            study, statistics.build_analysis_paragraphs(study, statistics.sort_analyses(study.plan.analyses), {}, set())
        ),
        *_build_safety_section(study),
        *study.build_user_sections("dissemination", 1),
        *study.build_user_sections(None, 1),
        *build_limitations(study),
        Anchor("departures"),
        Heading("Amendments", 1),
        *departures.build_amendments(study),
        *departures.build_earlier_analyses(study),
        *front_matter.build_declarations(study),
        Heading("Investigators"),
        *front_matter.build_investigators(study),
        *build_data_dictionary(study),
        References(),
        *build_size_derivation(study),
    ]
    fingerprint_blocks = back_matter.build_fingerprints(study)
    checklist = back_matter.build_reporting_checklist(study, blocks + fingerprint_blocks) if study.is_trial else []
    return study.build_article("protocol", "Study protocol", [*blocks, *checklist, *fingerprint_blocks])
