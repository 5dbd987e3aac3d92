"""The submission to an ethics committee, with a draft information sheet and consent form."""

from __future__ import annotations

from protocolkit.documents.document_context import DocumentContext, build_labelled_text, format_period, format_user_text
from protocolkit.documents.sections import back_matter, departures, front_matter, methods, procedures
from protocolkit.documents.sections.consent_documents import (
    build_consent_form,
    build_information_sheet,
    build_signature_line,
    describe_purpose,
)
from protocolkit.documents.sections.interim_design import describe_interim_design
from protocolkit.documents.sections.sample_size import build_sample_size_section, build_size_derivation
from protocolkit.presentation.blocks import Block, Fields, Heading, Paragraph, References, Table, mark_gap, mark_strong
from protocolkit.presentation.grammar import join_sentences
from protocolkit.rendering.article import Article
from protocolkit.review.findings import find_concerns


def _build_summary(study: DocumentContext) -> list[Block]:
    plan = study.plan
    period = format_period(plan.design.period.start, plan.design.period.end)
    enrolment = (
        study.enrolment
        and not study.is_review
        and f"it will include {'up to ' if plan.design.interim else ''}{study.format_enrolment()}"
    )
    text = join_sentences(
        describe_purpose(study),
        f"{enrolment}{', ' + period if period else ''}" if enrolment else None,
        "it looks back at information that has already been recorded"
        if plan.design.timing == "retrospective" and not study.is_review
        else "",
    )
    return [Heading("Summary in plain language", 1), Paragraph(text)]


def _build_size_justification(study: DocumentContext) -> list[Block]:
    size = study.size or {}
    if not size.get("needed"):
        return []
    if size["participants"] < size["needed"]:
        text = (
            f"The planned number is below the {size['needed']:,} that the assumptions call for, so the study may "
            "well leave its question open."
        )
    elif size["participants"] > size["needed"]:
        text = f"The planned number is above the {size['needed']:,} that the assumptions call for."
    else:
        text = "The planned number is the one that these assumptions call for."
    return [Paragraph(f"{text} The appendix gives the calculation step by step.")]


def _build_design_review(study: DocumentContext) -> list[Block]:
    rows = [
        [
            concern.message,
            concern.rule.bias,
            format_user_text(concern.acceptance_reason, "reason")
            if concern.acceptance_reason or concern.rule.severity == "warning"
            else "None given.",
        ]
        for concern in find_concerns(study.plan)
    ]
    if not rows:
        return []
    table = Table(
        "Findings of the review of the design",
        ["Finding", "Why it matters", "The investigators' reason"],
        rows,
        text_columns=3,
        widths=[32, 38, 30],
    )
    text = f"A check of the protocol against known sources of bias raised the points in {table.ref}."
    return [Heading("Review of the design", 1), Paragraph(text), table]


def build_ethics_submission(study: DocumentContext) -> Article:
    plan = study.plan
    entry = study.plan.ethics
    has_participants = not study.is_review
    is_exposed = has_participants and plan.design.timing != "retrospective"
    cover = [
        ("Committee", entry.committee or mark_gap("ethics committee")),
        ("Approval", entry.approval),
        ("Protocol", front_matter.format_version(study)),
        ("Setting", format_user_text(plan.design.setting, "setting")),
    ]
    blocks: list[Block] = [
        *front_matter.build_title_block(study, "Application for ethical review"),
        Fields([(label, text) for label, text in cover if text]),
        *_build_summary(study),
        *front_matter.build_introduction(study, "Background and aims"),
        Heading("Who will take part, and how many" if has_participants else "What will be included", 1),
        *methods.build_participants_section(study),
        *build_sample_size_section(study),
        *_build_size_justification(study),
        Heading("Procedures", 1),
        Paragraph(methods.describe_design(study)),
        *procedures.build_procedures(study),
        *procedures.build_outcomes(study),
        Heading("Risks and benefits", 1),
        *build_labelled_text("Risks and burdens", entry.risks, "risks"),
        *build_labelled_text(
            "Radiation", entry.radiation, "added radiation, or that there is none" if is_exposed else ""
        ),
        *build_labelled_text("Benefits", entry.benefits, "benefits"),
        *build_labelled_text(
            "Incidental findings",
            entry.incidental_findings,
            "how incidental findings are handled" if has_participants else "",
        ),
        *build_labelled_text(
            "Adverse events", entry.adverse_events, "how adverse events are handled" if is_exposed else ""
        ),
        *build_labelled_text("Monitoring", entry.monitoring, "monitoring" if study.is_trial else ""),
        *(
            [Paragraph(f"{mark_strong('Interim analyses.')} {describe_interim_design(study)}")]
            if plan.design.interim
            else []
        ),
        *build_labelled_text("Insurance", entry.insurance, "insurance" if is_exposed else ""),
        Heading("Consent and data protection", 1),
        *methods.build_consent(study),
        *build_labelled_text("Withdrawal", entry.withdrawal, "how participants can withdraw" if is_exposed else ""),
        *build_labelled_text("Data protection", entry.data_protection, "data protection"),
        *build_labelled_text("Data sharing", plan.front.data_sharing),
        Heading("Sponsor, funding and conflicts of interest", 1),
        *build_labelled_text("Sponsor", plan.front.sponsor, "sponsor"),
        *build_labelled_text("Funding", plan.front.funding, "source of funding"),
        *build_labelled_text("Conflicts of interest", plan.front.conflicts, "conflicts of interest"),
        *study.build_user_sections("involvement dissemination", 1),
        *study.build_user_sections(None, 1),
        *_build_design_review(study),
        Heading("Amendments", 1),
        *departures.build_amendments(study),
        *departures.build_earlier_analyses(study),
        Heading("Investigators and signatures", 1),
        *front_matter.build_investigators(study),
        Paragraph(
            "We will conduct the study as described, and submit any amendment to the committee before acting on it.",
            "lead-in",
        ),
        build_signature_line("Principal investigator"),
        build_signature_line("For the sponsor"),
        *back_matter.build_fingerprints(study),
        References(),
        *build_size_derivation(study),
    ]
    if has_participants and (entry.consent or not entry.waiver):
        blocks += [*build_information_sheet(study), *build_consent_form(study)]
    return study.build_article("ethics", "Application for ethical review", blocks)
