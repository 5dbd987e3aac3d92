"""Title block, investigators, Introduction and declarations."""

from __future__ import annotations

from protocolkit.documents.document_context import DocumentContext, build_labelled_text, format_date, format_user_text
from protocolkit.plan.hypothesis_text import classify_claim, format_null_and_alternative, format_planned_value
from protocolkit.plan.model import Hypothesis, Plan
from protocolkit.presentation.blocks import Anchor, Block, Fields, Heading, Paragraph, mark_gap, mark_strong
from protocolkit.presentation.counts import get_unit_noun
from protocolkit.presentation.grammar import capitalize_first, format_sentence, join_sentences
from protocolkit.presentation.markup import parse_markdown

_DESIGNS = {
    "diagnostic-accuracy": "diagnostic accuracy study",
    "agreement": "study of agreement and reliability",
    "randomized-trial": "randomized trial",
    "cohort": "cohort study",
    "case-control": "case-control study",
    "cross-sectional": "cross-sectional study",
    "reference-interval": "reference interval study",
    "systematic-review": "systematic review",
}


def format_design_name(plan: Plan) -> str:
    """Return a name such as "prospective, multicentre cohort study"."""
    design = plan.design
    centres = len(design.centres) if isinstance(design.centres, tuple) else design.centres
    timing = design.timing if design.type not in ("randomized-trial", "systematic-review") else None
    traits = [timing, centres and ("multicentre" if centres > 1 else "single-centre")]
    name = _DESIGNS[design.type]
    if design.is_cluster_randomized and design.type == "randomized-trial":
        name = f"cluster-{name}"
    return f"{', '.join(str(trait) for trait in traits if trait)} {name}".strip()


def build_title_block(study: DocumentContext, kind: str) -> list[Block]:
    front = study.plan.front
    blocks: list[Block] = [
        Paragraph(f"{kind} · {capitalize_first(format_design_name(study.plan))}", "kicker"),
        Anchor("title version investigators"),
        Paragraph(front.title, "title"),
    ]
    if study.withheld is not None:
        return [*blocks, Paragraph("Authors and institutions are withheld for peer review.", "byline")]
    affiliations = list(dict.fromkeys(person.affiliation for person in front.investigators if person.affiliation))
    superscripts = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    marks = {
        affiliation: str(number).translate(superscripts) if len(affiliations) > 1 else ""
        for number, affiliation in enumerate(affiliations, 1)
    }
    names = ", ".join(person.name + marks.get(person.affiliation or "", "") for person in front.investigators)
    contact = next((f"Correspondence: {person.email}" for person in front.investigators if person.email), "")
    notes = [*(f"{mark} {affiliation}".strip() for affiliation, mark in marks.items()), contact]
    return [
        *blocks,
        Paragraph(names or mark_gap("investigators"), "byline"),
        Paragraph("\n".join(filter(None, notes)), "note"),
    ]


def build_investigators(study: DocumentContext) -> list[Block]:
    people = []
    for person in study.plan.front.investigators:
        details = [
            capitalize_first(person.role or ""),
            person.affiliation,
            person.email,
            person.orcid and f"ORCID {person.orcid}",
        ]
        people.append((person.name, "; ".join(filter(None, details))))
    placeholder = mark_gap("investigators") if study.withheld is None else "Withheld for peer review."
    return [Fields(people) if people else Paragraph(placeholder)]


def format_version(study: DocumentContext) -> str:
    if study.is_locked:
        return f"Version {study.history[-1].version}, locked on {format_date(study.history[-1].date)}"
    return (
        f"Draft, changed since version {study.history[-1].version} was locked"
        if study.history
        else "Draft, not yet locked"
    )


def format_registration(plan: Plan) -> str | None:
    entry = plan.front.registration
    parts = (entry.registry, entry.id, entry.date and f"registered on {format_date(entry.date)}")
    return ", ".join(filter(None, parts)) or None


def format_hypothesis_title(plan: Plan, hypothesis: Hypothesis) -> str:
    return f"{hypothesis.name} ({hypothesis.role}, {classify_claim(hypothesis.claim, plan.get_estimand(hypothesis))})"


def describe_hypothesis(plan: Plan, hypothesis: Hypothesis) -> str:
    null, alternative = format_null_and_alternative(hypothesis.claim, plan.get_estimand(hypothesis))
    per_unit = f"per {get_unit_noun(plan, plan.analyses[hypothesis.analysis])}, " if plan.design.is_clustered else ""
    opening = f"the null hypothesis is that, {per_unit}" if per_unit else "the null hypothesis is that "
    if null is None:
        test = f"the aim is met if, {per_unit}{alternative}" if per_unit else f"the aim is met if {alternative}"
    elif hypothesis.estimate == "limits" and hypothesis.claim.form == "within":
        low, high = (format_planned_value(value, plan.get_estimand(hypothesis)) for value in hypothesis.claim.values)
        test = (
            f"{opening}a limit of agreement lies at or beyond {low} or {high}; "
            "the alternative is that both limits lie between them"
        )
    else:
        subject = f"the {plan.get_estimand(hypothesis).label}"
        test = f"{opening}{null}; the alternative is that "
        test += alternative.replace(subject, "it", 1) if hypothesis.claim.values else "there is a difference"
        if hypothesis.expected:
            test += f", and it is expected to be {hypothesis.expected}"
    return join_sentences(
        format_user_text(hypothesis.statement, "statement"),
        test,
        hypothesis.rationale and format_user_text(hypothesis.rationale, ""),
    )


def build_hypothesis_paragraphs(plan: Plan) -> list[Block]:
    return [
        Paragraph(
            mark_strong(format_sentence(format_hypothesis_title(plan, hypothesis)))
            + " "
            + describe_hypothesis(plan, hypothesis)
        )
        for hypothesis in plan.hypotheses.values()
    ]


def build_introduction(study: DocumentContext, heading: str = "Introduction") -> list[Block]:
    front = study.plan.front
    return [
        Heading(heading, 1),
        Anchor("background"),
        *(parse_markdown(front.background) if front.background else [Paragraph(mark_gap("background"))]),
        Anchor("objective"),
        *build_labelled_text("Objective", front.objective, "objective"),
        *build_hypothesis_paragraphs(study.plan),
    ]


def build_declarations(study: DocumentContext) -> list[Block]:
    front = study.plan.front
    return [
        Heading("Declarations", 1),
        *build_labelled_text("Registration", format_registration(study.plan), "registry and number", "registration"),
        *build_labelled_text("Sponsor", front.sponsor),
        *build_labelled_text("Funding", front.funding, "source of funding", "funding"),
        *build_labelled_text("Conflicts of interest", front.conflicts, "conflicts of interest", "conflicts"),
        *build_labelled_text(
            "Data sharing",
            front.data_sharing,
            "whether and how data are shared" if study.is_trial else "",
            "data-sharing",
        ),
    ]
