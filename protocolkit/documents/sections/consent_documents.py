"""Drafts of the information sheet and the consent form."""

from __future__ import annotations

from protocolkit.documents.document_context import (
    DocumentContext,
    build_labelled_text,
    build_user_text,
    format_user_text,
)
from protocolkit.documents.sections import front_matter, methods, procedures
from protocolkit.presentation.blocks import Block, Fields, Heading, Items, Paragraph, Table, mark_gap, mark_strong
from protocolkit.presentation.counts import get_cluster_label
from protocolkit.presentation.grammar import format_sentence, join_sentences
from protocolkit.presentation.markup import parse_inline, strip_citations

_LAY_DESCRIPTIONS = {
    "diagnostic-accuracy": (
        "This study finds out how often a medical test gives the right answer, by comparing it with another "
        "way of making the diagnosis, which is taken to be correct."
    ),
    "agreement": (
        "This study finds out how closely measurements or readings agree when they are repeated, or made by "
        "different people or methods."
    ),
    "randomized-trial": "This study compares two or more interventions.",
    "cohort": "This study follows a group of people over time to see what happens to them.",
    "case-control": "This study compares people who have a condition with people who do not, to see how they differ.",
    "cross-sectional": "This study looks at a group of people at one point in time.",
    "reference-interval": (
        "This study finds the range of values that is usual in healthy people, so that a patient's result can be "
        "judged against it."
    ),
    "systematic-review": (
        "This study collects and combines the results of studies that have already been done. It enrols nobody."
    ),
}


def build_signature_line(signatory: str) -> Paragraph:
    return Paragraph(f"{signatory}: name\tSignature\tDate", "signature")


def describe_purpose(study: DocumentContext) -> str:
    objective = strip_citations(study.plan.front.objective or "").strip()
    aim = f"its aim is t{objective[1:]}" if objective.startswith("To ") else objective
    randomization = (
        f"chance decides {_describe_randomization(study)}, so that the comparison is fair" if study.is_trial else None
    )
    return join_sentences(_LAY_DESCRIPTIONS[study.plan.design.type], randomization, format_user_text(aim, "objective"))


def _describe_randomization(study: DocumentContext) -> str:
    """Return what is randomized in a trial, in lay terms."""
    design = study.plan.design
    if design.is_cluster_randomized:
        return f"which intervention everyone in the same {get_cluster_label(study.plan)} gets"
    if design.allocation and design.allocation.method == "order":
        return "the order in which each person gets the interventions"
    return "which intervention each person gets"


def build_information_sheet(study: DocumentContext) -> list[Block]:
    plan = study.plan
    entry = study.plan.ethics
    steps = [
        f"If you are in the {arm} group: {format_user_text(text, '')}" for arm, text in plan.front.interventions.items()
    ]
    steps += procedures.describe_visits(study)
    steps += [
        mark_strong(format_sentence(plan.get_index_test_label(name)))
        + " "
        + format_user_text(test.description, "description of the test")
        for name, test in plan.index_tests.items()
    ]
    if plan.reference_standard.description and not plan.front.schedule:
        steps.append(format_user_text(plan.reference_standard.description, ""))
    exclusion_criteria = methods.format_criteria(plan.participants.exclusion)
    exclusion_blocks: list[Block] = [
        Paragraph("Please tell us if any of these applies, as you could not then take part:"),
        Items(exclusion_criteria),
    ]
    withdrawal = parse_inline(entry.withdrawal or "You may leave at any time, without giving a reason.")
    contact = next((person for person in plan.front.investigators if person.email), None)
    inclusion_criteria = methods.format_criteria(plan.participants.inclusion)
    return [
        Heading("Information for participants (draft)", 1, new_page=True),
        Paragraph(
            "This draft repeats the protocol's own words. Put medical terms into everyday language, and add "
            "what local rules require, before it is used.",
            "notice",
        ),
        Paragraph(
            f"We invite you to take part in the research study “{plan.front.title}”. Please read this sheet, "
            "take the time that you need, and ask us about anything that is unclear."
        ),
        Heading("What is the study for?", 3),
        Paragraph(describe_purpose(study)),
        Heading("Why am I invited?", 3),
        *(
            [Paragraph("We are asking people to whom the following applies:"), Items(inclusion_criteria)]
            if inclusion_criteria
            else [Paragraph(mark_gap("inclusion criteria"))]
        ),
        *(exclusion_blocks if exclusion_criteria else []),
        Heading("Do I have to take part?", 3),
        Paragraph(join_sentences("no. Taking part is voluntary, and refusing will not affect your care", withdrawal)),
        Heading("What will happen?", 3),
        Items(steps) if steps else Paragraph(mark_gap("procedures")),
        Heading("What are the risks?", 3),
        *build_user_text(entry.risks, "risks"),
        *build_labelled_text("Radiation", entry.radiation),
        *build_labelled_text("If you are harmed", entry.insurance),
        Heading("What are the benefits?", 3),
        *build_user_text(entry.benefits, "benefits"),
        Heading("What if something unexpected is found?", 3),
        *build_user_text(entry.incidental_findings, "how incidental findings are handled"),
        Heading("What happens to my data?", 3),
        *build_user_text(entry.data_protection, "data protection"),
        *build_labelled_text("Sharing", plan.front.data_sharing),
        Heading("Whom can I ask?", 3),
        Paragraph(f"{contact.name}, {contact.email}" if contact else mark_gap("name and address of a contact")),
    ]


def build_consent_form(study: DocumentContext) -> list[Block]:
    statements = [
        "I have read the information for participants, and my questions have been answered.",
        "I understand that taking part is voluntary, and that I may leave at any time without giving a reason "
        "and without any effect on my care.",
        "I understand the procedures and the risks that the information describes.",
        *([f"I understand that chance decides {_describe_randomization(study)}."] if study.is_trial else []),
        "I agree to the use of my data as the information describes.",
        "I agree to take part in this study.",
    ]
    return [
        Heading("Consent form (draft)", 1, new_page=True),
        Fields([("Study", study.plan.front.title), ("Protocol", front_matter.format_version(study))]),
        Table(
            "",
            ["Please put your initials beside each statement", "Initials"],
            [[text, "\n________"] for text in statements],
            widths=[85, 15],
        ),
        build_signature_line("Participant"),
        build_signature_line("Person taking consent"),
    ]
