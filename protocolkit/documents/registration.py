"""Text to paste into a registry: OSF's preregistration form, and the WHO trial registration data set."""

from __future__ import annotations

from collections.abc import Iterable

from protocolkit.documents.document_context import DocumentContext, build_labelled_text, format_user_text
from protocolkit.documents.sections import (
    back_matter,
    departures,
    front_matter,
    inference,
    methods,
    procedures,
    statistics,
)
from protocolkit.documents.sections.data_dictionary import format_allowed_values
from protocolkit.documents.sections.interim_design import describe_interim_design
from protocolkit.documents.sections.sample_size import describe_sample_size, format_target_size
from protocolkit.documents.sections.who_data_set import build_who_data_set
from protocolkit.presentation.blocks import (
    Block,
    Heading,
    Items,
    Paragraph,
    References,
    build_mark,
    mark_gap,
    mark_strong,
)
from protocolkit.presentation.grammar import capitalize_first, join_sentences
from protocolkit.presentation.markup import parse_inline, parse_markdown
from protocolkit.rendering.article import Article

NOT_APPLICABLE = "Not applicable."


def build_registration(study: DocumentContext) -> Article:
    opening = (
        "Paste each answer into the field of the same name, and deposit the fingerprint with it."
        if study.is_locked
        else (
            "This protocol is not locked as it stands. Lock it before you register, so that the fingerprint is "
            "that of the plan which will be run."
        )
    )
    blocks: list[Block] = [
        *front_matter.build_title_block(study, "Registration"),
        Paragraph(opening, "body" if study.is_locked else "notice"),
        *back_matter.build_fingerprints(study),
        Heading("OSF preregistration", 1),
    ]
    for section, fields in _build_osf_answers(study).items():
        blocks.append(Heading(section))
        for name, answer in fields.items():
            if name != section:
                blocks.append(Heading(name, 3))
            blocks += [Paragraph(answer)] if isinstance(answer, str) else answer
    return study.build_article("registration", "Registration", [*blocks, *build_who_data_set(study), References()])


def _drop_headings(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if not isinstance(block, Heading)]


def _build_osf_answers(study: DocumentContext) -> dict[str, dict[str, str | list[Block]]]:
    plan = study.plan
    analyses = statistics.sort_analyses(plan.analyses)
    printed_sentences: set[str] = set()
    models = statistics.build_analysis_paragraphs(
        study, [analysis for analysis in analyses if analysis.role != "exploratory"], {}, printed_sentences
    )
    exploratory = statistics.build_analysis_paragraphs(
        study, [analysis for analysis in analyses if analysis.role == "exploratory"], {}, printed_sentences
    )
    measured = [
        join_sentences(
            capitalize_first(variable.label)
            + f" ({'; '.join(filter(None, [variable.type, format_allowed_values(variable)]))})",
            variable.definition and parse_inline(variable.definition),
        )
        for variable in plan.variables.values()
        if not variable.formula and variable.type != "id"
    ]
    derived = [
        procedures.describe_variable(study, variable) for variable in plan.variables.values() if variable.formula
    ]
    collection = [
        *procedures.build_index_tests(study),
        *(
            [Paragraph(f"{mark_strong('Reference standard.')} {text}")]
            if (text := procedures.describe_reference_standard(study))
            else []
        ),
        *(
            [Items(procedures.describe_visits(study))] if plan.front.schedule else []
        ),  # a table cannot be pasted into a form
    ]
    fixed_size = f"The planned enrolment is {study.format_enrolment()}. The protocol specifies no interim analysis."
    study_type = "Experiment" if study.is_trial else "Meta-analysis" if study.is_review else "Observational study"
    return {
        "Study information": {
            "Title": plan.front.title,
            "Description": [
                *parse_markdown(plan.front.background or "", 3),
                *build_labelled_text("Objective", plan.front.objective, "objective"),
            ],
            "Hypotheses": front_matter.build_hypothesis_paragraphs(plan) or mark_gap("hypotheses"),
        },
        "Design plan": {
            "Study type": f"{study_type}.",
            "Blinding": _drop_headings(procedures.build_reading_section(study))
            if not study.is_trial and procedures.build_reading_section(study)
            else format_user_text(plan.design.blinding, "blinding"),
            "Study design": [
                Paragraph(methods.describe_design(study)),
                *build_labelled_text("Setting", plan.design.setting),
            ],
            "Randomization": join_sentences(procedures.describe_allocation(study))
            or (mark_gap("allocation") if study.is_trial else NOT_APPLICABLE),
        },
        "Sampling plan": {
            "Existing data": "Choose the form's option that agrees with the explanation below.",
            "Explanation of existing data": [
                Paragraph(format_user_text(plan.design.data_seen, "whether any data exist, and what is known of them")),
                *departures.build_earlier_analyses(study),
            ],
            "Data collection procedures": _drop_headings(
                [
                    *methods.build_eligibility(study),
                    *study.build_user_sections("search selection extraction risk-of-bias"),
                    *collection,
                ]
            ),
            "Sample size": join_sentences(format_target_size(study)) or describe_sample_size(study)[0],
            "Sample size rationale": [Paragraph(text) for text in describe_sample_size(study)]
            if study.enrolment or not study.is_review
            else NOT_APPLICABLE,
            "Stopping rule": describe_interim_design(study)
            or (fixed_size if study.enrolment else NOT_APPLICABLE if study.is_review else mark_gap("stopping rule")),
        },
        "Variables": {
            "Manipulated variables": procedures.build_arm_descriptions(plan)
            or (mark_gap("what each arm gets") if study.is_trial else NOT_APPLICABLE),
            "Measured variables": [Items(measured)],
            "Indices": [Items(derived)] if derived else "No variable is derived from others.",
        },
        "Analysis plan": {
            "Statistical models": [*map(Paragraph, filter(None, [statistics.describe_clustering(study)])), *models]
            or "Every analysis is exploratory.",
            "Transformations": "None beyond those under Indices and Statistical models.",
            "Inference criteria": join_sentences(
                inference.describe_decision_rules(study), inference.describe_ranges_and_priors(study)
            )
            or NOT_APPLICABLE,
            "Data exclusion": methods.build_exclusion_rules(study)
            or "The protocol specifies no rule for excluding data.",
            "Missing data": statistics.describe_missing_data(study),
            "Exploratory analysis": exploratory or "The protocol specifies none.",
        },
        "Other": {
            "Other": (f"The SHA-256 fingerprint of the protocolkit plan is {build_mark('code', study.fingerprint)}.")
        },
    }
