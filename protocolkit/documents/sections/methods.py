"""Methods, up to the sample size: design, ethics and participants, and then the procedures."""

from __future__ import annotations

from collections.abc import Iterable

from protocolkit.diagnostics import format_list
from protocolkit.documents.document_context import DocumentContext, build_labelled_text, format_period, format_user_text
from protocolkit.documents.labels import format_expression
from protocolkit.documents.sections.front_matter import format_design_name
from protocolkit.documents.sections.procedures import build_harms, build_outcomes, build_procedures
from protocolkit.plan.model import Plan
from protocolkit.presentation.blocks import Anchor, Block, Heading, Items, Paragraph, mark_gap
from protocolkit.presentation.counts import get_cluster_label, get_person_noun, has_rows_within_people
from protocolkit.presentation.grammar import capitalize_first, join_sentences, pluralize_noun
from protocolkit.presentation.markup import parse_inline
from protocolkit.review.evidence import grade_efficacy

_SAMPLING = {
    "consecutive": "enrolled consecutively",
    "random": "sampled at random from those eligible",
    "convenience": "enrolled as a convenience sample",
    "case-control": "sampled separately from those with and without the condition",
}


def build_study_methods(study: DocumentContext, planned_flow: Iterable[Block] = ()) -> list[Block]:
    return [
        *build_design_section(study),
        *build_participants_section(study),
        *planned_flow,
        *build_procedures(study),
        *study.build_user_sections("spectrum"),
        *study.build_user_sections("search selection extraction risk-of-bias"),
        *build_outcomes(study),
        *build_harms(study),
        *study.build_user_sections("bias involvement"),
    ]


def describe_design(study: DocumentContext) -> str:
    plan = study.plan
    unit = plan.design.unit
    return join_sentences(
        f"this {study.is_} a {format_design_name(plan)}" + (" of screening" if plan.design.screening else ""),
        (isinstance(plan.design.centres, tuple) and f"the centres {study.were} {format_list(plan.design.centres)}")
        or None,
        (
            f"data {study.were} recorded for each {unit}, and a participant "
            f"{'could' if study.is_past_tense else 'can'} contribute several"
        )
        if has_rows_within_people(plan)
        else None,
        f"the unit of randomization {study.is_} the {get_cluster_label(plan)} (cluster), and not the individual "
        f"{get_person_noun(plan)}"
        if plan.design.is_cluster_randomized
        else None,
        _describe_efficacy_level(plan),
    )


def _describe_efficacy_level(plan: Plan) -> str | None:
    """Describe the efficacy level, only if `plan` declares one."""
    if not (plan.design.efficacy_level and (grade := grade_efficacy(plan))):
        return None
    return (
        f"it addresses level {grade.level} of 6 ({grade.meaning}) on Fryback and Thornbury's scale of imaging efficacy"
    )


def build_design_section(study: DocumentContext) -> list[Block]:
    plan = study.plan
    ethics = study.plan.ethics
    timing = "" if plan.design.timing or study.is_review or study.is_trial else mark_gap("prospective or retrospective")
    period = format_period(plan.design.period.start, plan.design.period.end)
    dates = period and f"{'the search' if study.is_review else 'enrolment'} {study.is_} planned {period}"
    blocks: list[Block] = [
        Heading("Design" if study.is_review else "Design and ethics"),
        Anchor("design timing"),
        Paragraph(join_sentences(describe_design(study), dates, timing)),
        *build_labelled_text("Setting", plan.design.setting, "" if study.is_review else "setting", "setting"),
        *build_labelled_text("Prior knowledge of the data", plan.design.data_seen),
    ]
    approval = ethics.committee or ""
    if ethics.approval:
        approval = f"{approval.removesuffix('.')} ({ethics.approval})" if approval else ethics.approval
    blocks += build_labelled_text(
        "Ethics committee", approval, "" if study.is_review else "ethics committee and approval", "approval"
    )
    if ethics.committee and not ethics.approval and study.is_past_tense:
        blocks.append(Paragraph(mark_gap("number and date of the approval")))
    return [*blocks, *build_consent(study)]


def build_consent(study: DocumentContext) -> list[Block]:
    ethics = study.plan.ethics
    is_required = not (ethics.waiver or study.is_review)
    return [
        *build_labelled_text("Consent", ethics.consent, "consent or its waiver" if is_required else "", "consent"),
        *build_labelled_text("Waiver of consent", ethics.waiver, topics="consent"),
    ]


def format_eligible_ages(plan: Plan) -> str | None:
    ages = plan.participants.age
    return (
        f"{ages[0]} to {ages[1]} years" if len(ages) == 2 and all(map(str.isdigit, ages)) else "; ".join(ages) or None
    )


def format_criteria(entries: Iterable[str]) -> list[str]:
    return [capitalize_first(parse_inline(entry)) for entry in entries]


def build_participants_section(study: DocumentContext) -> list[Block]:
    return [
        Heading("Eligible studies" if study.is_review else "Participants"),
        *build_eligibility(study),
        *build_exclusion_rules(study),
    ]


def build_eligibility(study: DocumentContext) -> list[Block]:
    plan = study.plan
    people = study.plan.participants
    blocks: list[Block] = []
    if not study.is_review:
        sampling = plan.design.sampling and f"participants {study.were} {_SAMPLING[plan.design.sampling]}"
        opening = join_sentences(
            sampling or ("" if study.is_trial else mark_gap("sampling")),
            format_user_text(people.recruitment, "how participants are found"),
        )
        blocks += [Anchor("sampling recruitment"), Paragraph(opening)]
    are = study.are
    sex = "any" if people.sex == "all" else people.sex
    limits = [f"{label}: {text}" for label, text in (("Age", format_eligible_ages(plan)), ("Sex", sex)) if text]
    blocks.append(Anchor("eligibility"))
    if not people.inclusion:
        blocks.append(Paragraph(mark_gap("inclusion criteria")))
    for word, entries in (("inclusion", [*people.inclusion, *limits]), ("exclusion", people.exclusion)):
        if entries:
            lead = (
                f"The criteria for {word} {are}:"
                if len(entries) > 1
                else f"There {study.is_} one criterion for {word}:"
            )
            blocks += [Paragraph(lead), Items(format_criteria(entries))]
    return blocks


def build_exclusion_rules(study: DocumentContext) -> list[Block]:
    plan = study.plan
    rules = []
    for rule in plan.exclusions:
        condition = format_expression(study.plan, rule.when) if rule.when not in plan.variables else ""
        details = "; ".join(
            filter(
                None,
                [condition, f"the whole {study.participant_noun}" if rule.unit and plan.design.is_clustered else ""],
            )
        )
        rules.append(
            capitalize_first(parse_inline(rule.reason)).removesuffix(".") + (f" ({details})" if details else "")
        )
    noun = pluralize_noun(plan.design.unit if plan.design.is_clustered else study.participant_noun)
    verb = "were to be" if study.is_past_tense else "will be"
    order = "these reasons, in this order" if len(rules) > 1 else "one reason"
    return (
        [Paragraph(f"{capitalize_first(noun)} in the data {verb} excluded for {order}:"), Items(rules)] if rules else []
    )
