"""The 24 items of the WHO Trial Registration Data Set, version 1.3.1."""

from __future__ import annotations

from protocolkit.diagnostics import format_list
from protocolkit.documents.document_context import DocumentContext, format_date, format_user_text
from protocolkit.documents.sections import front_matter, methods, procedures, statistics
from protocolkit.documents.sections.sample_size import format_target_size
from protocolkit.plan.model import Analysis
from protocolkit.presentation.blocks import Block, Fields, Heading, Paragraph, build_mark, mark_gap
from protocolkit.presentation.counts import get_unit_noun
from protocolkit.presentation.grammar import capitalize_first, join_sentences
from protocolkit.presentation.markup import parse_inline

_MANUAL_ENTRY_NOTE = (
    "A registry also asks for what a protocol does not hold: addresses and telephone numbers (items 7, 8 and 21), the "
    "number enrolled so far (17), and a plain yes or no on sharing data (24)."
)


def build_who_data_set(study: DocumentContext) -> list[Block]:
    numbered = [(f"{number}. {name}", answer) for number, (name, answer) in enumerate(_build_answers(study).items(), 1)]
    return [Heading("WHO trial registration data set", 1), Fields(numbered), Paragraph(_MANUAL_ENTRY_NOTE, "note")]


def _describe_outcomes(study: DocumentContext, role: str) -> str:
    def describe_outcome(analysis: Analysis) -> str:
        claimed = [name for name in analysis.estimands if name in study.plan.list_claimed_estimates(analysis)]
        names = claimed or [name for name, estimand in analysis.estimands.items() if estimand.main]
        variables = [study.plan.variables[name] for name in analysis.outcomes if name in study.plan.variables]
        times = format_list(
            dict.fromkeys(parse_inline(variable.time_frame) for variable in variables if variable.time_frame)
        )
        measures = format_list(dict.fromkeys(analysis.estimands[name].label for name in names)) or analysis.label
        time_frame = f"time: {times}" if times else (mark_gap("time point") if study.is_trial else "")
        return join_sentences(
            f"{measures}{f', per {get_unit_noun(study.plan, analysis)}' if study.plan.design.is_clustered else ''}",
            time_frame,
        )

    analyses = [
        analysis
        for analysis in study.plan.analyses.values()
        if analysis.role == role and not statistics.is_baseline(analysis)
    ]
    return "\n".join(dict.fromkeys(map(describe_outcome, analyses)))


def _mark_registration_gap(key: str) -> str:
    """Return a gap that tells the user to add `key` under `registration`, which no other document reads."""
    return mark_gap(f"add “{key}” under “registration” in the protocol")


def _build_answers(study: DocumentContext) -> dict[str, str]:
    plan = study.plan
    front = study.plan.front
    person = next(
        (investigator for investigator in front.investigators if investigator.email),
        next(iter(front.investigators), None),
    )
    contact = (
        ", ".join(filter(None, [person.name, person.affiliation, person.email or mark_gap("email")]))
        if person
        else mark_gap("contact")
    )
    arms = [f"{capitalize_first(arm)}: {format_user_text(text, '')}" for arm, text in front.interventions.items()]
    arms += [
        f"{capitalize_first(plan.get_index_test_label(name))}: {format_user_text(test.description, 'description')}"
        for name, test in plan.index_tests.items()
    ]
    criteria = {
        "Inclusion": join_sentences(*methods.format_criteria(plan.participants.inclusion))
        or mark_gap("inclusion criteria"),
        "Exclusion": join_sentences(*methods.format_criteria(plan.participants.exclusion)),
        "Age": methods.format_eligible_ages(plan),
        "Sex": plan.participants.sex,
    }
    start = plan.design.period.start
    registration = front.registration
    approval = plan.ethics.approval
    category = "Interventional" if study.is_trial else "Observational"
    if front.interventions and not study.is_trial:
        category = mark_gap("whether the study assigns its interventions")
    study_type = f"{category}: {front_matter.format_design_name(plan)}"
    return {
        "Primary registry and trial identifying number": ", ".join(
            filter(None, [registration.registry, registration.id])
        )
        or "Assigned by the registry.",
        "Date of registration in primary registry": format_date(registration.date or "") or "Assigned by the registry.",
        "Secondary identifying numbers": (f"Ethics approval: {approval}\n" if approval else "")
        + f"Plan fingerprint (SHA-256): {build_mark('code', study.fingerprint)}",
        "Sources of monetary or material support": format_user_text(front.funding, "source of funding"),
        "Primary sponsor": front.sponsor or mark_gap("sponsor"),
        "Secondary sponsors": "; ".join(registration.secondary_sponsors or ())
        or _mark_registration_gap("secondary_sponsors"),
        "Contact for public queries": contact,
        "Contact for scientific queries": contact,
        "Public title": registration.public_title or front.title,
        "Scientific title": front.title
        + (f": a {front_matter.format_design_name(plan)}" if ":" not in front.title else ""),
        "Countries of recruitment": "; ".join(registration.countries or ()) or _mark_registration_gap("countries"),
        "Health conditions or problems studied": capitalize_first("; ".join(front.conditions))
        or mark_gap("conditions"),
        "Interventions": "\n".join(arms)
        or (mark_gap("what each arm gets") if study.is_trial else "The protocol specifies none."),
        "Key inclusion and exclusion criteria": "\n".join(
            f"{label}: {text}" for label, text in criteria.items() if text
        ),
        "Study type": join_sentences(
            study_type,
            procedures.describe_allocation(study),
            plan.design.blinding and f"blinding: {parse_inline(plan.design.blinding)}",
        ),
        "Date of first enrolment": f"Planned: {format_date(start)}" if start else mark_gap("start of enrolment"),
        "Sample size": format_target_size(study) or ("Not applicable." if study.is_review else mark_gap("sample size")),
        "Recruitment status": capitalize_first(registration.status or "") or _mark_registration_gap("status"),
        "Primary outcomes": _describe_outcomes(study, "primary") or mark_gap("primary outcome"),
        "Key secondary outcomes": _describe_outcomes(study, "secondary") or "The protocol specifies none.",
        "Ethics review": join_sentences(
            f"approval: {approval}" if approval else mark_gap("status, and number and date of the approval"),
            format_user_text(plan.ethics.committee, "ethics committee"),
        ),
        "Completion date": format_date(registration.completion or "") or _mark_registration_gap("completion"),
        "Summary results": "To be added when the study is complete.",
        "IPD (individual participant data) sharing statement": format_user_text(
            front.data_sharing, "whether and how data are shared"
        ),
    }
