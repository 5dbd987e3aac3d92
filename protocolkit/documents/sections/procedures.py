"""The part of Methods on what is done and measured: interventions, tests, reference standard and outcomes."""

from __future__ import annotations

from protocolkit.diagnostics import format_list
from protocolkit.documents.document_context import (
    DocumentContext,
    build_labelled_text,
    build_user_text,
    format_user_text,
)
from protocolkit.documents.labels import format_expression
from protocolkit.plan.model import Plan, Variable
from protocolkit.planning.allocation.scheme import build_allocation_scheme
from protocolkit.presentation.blocks import Anchor, Block, Heading, Paragraph, Table, mark_gap, mark_strong
from protocolkit.presentation.grammar import capitalize_first, format_count, join_sentences
from protocolkit.presentation.markup import parse_inline
from protocolkit.presentation.number_format import format_unrounded

_ALLOCATION = {
    "simple": "by simple randomization",
    "block": "by randomization in permuted blocks",
    "minimization": "by minimization with a random element (Pocock and Simon)",
}
_BLINDING_LABELS = {
    "reference_standard": "the reference standard",
    "other_tests": "the other tests",
    "clinical_information": "clinical information",
    "index_tests": "the index tests",
}


def describe_variable(study: DocumentContext, variable: Variable) -> str:
    """Describe the definition or derivation of `variable`. Return "" if the protocol gives neither."""
    label = variable.label
    rule = format_expression(study.plan, variable.formula or "")
    parts = []
    if variable.definition or variable.time_frame:
        time_frame = variable.time_frame and f"time: {parse_inline(variable.time_frame)}"
        parts = [mark_strong(f"{capitalize_first(label)}."), parse_inline(variable.definition or ""), time_frame]
        label = "it"
    if variable.cuts:
        source = study.plan.variables.get(variable.formula or "")
        unit = f" {source.unit}" if source and source.unit else ""
        parts.append(
            f"{label} {study.was} formed by dividing {rule} at"
            f" {format_list(map(format_unrounded, variable.cuts))}{unit}"
        )
    elif rule and variable.type == "binary" and variable.labels[1] == "positive" and not _is_test(study, variable):
        parts.append(f"{label} {study.was} defined by this rule: {rule}")
    elif rule and variable.type == "binary":
        parts.append(f"{label} {study.was} counted as {variable.labels[1]} when {rule}")
    elif rule:
        parts.append(f"{label} {study.was} calculated as {rule}")
    return join_sentences(*parts)


def build_procedures(study: DocumentContext) -> list[Block]:
    return [
        *build_interventions(study),
        *build_index_tests(study),
        *build_reading_section(study),
        *build_reference_standard(study),
        *build_schedule(study),
    ]


def describe_allocation(study: DocumentContext) -> str | None:
    """Describe the method of allocation, without the block sizes, which `_describe_blocks` gives."""
    plan = study.plan
    allocation = study.plan.design.allocation
    if allocation is None:
        return None
    strata = format_list(plan.variables[name].label for name in allocation.strata)
    balance = strata and f", {'balancing' if allocation.method == 'minimization' else 'stratified by'} {strata}"
    if allocation.method == "order":
        return (
            f"the order of the {'periods' if study.is_trial else 'examinations'} {study.was} randomized in "
            f"balanced sequences{balance}"
        )
    names = plan.variables[allocation.variable].labels if allocation.variable else []
    arm_phrase = f" to the {format_list(names, 'or')} arm" if names else ""
    if ratio := allocation.ratio or ":".join("1" * len(names)):
        arm_phrase += f" in {'a planned' if study.is_past_tense else 'a'} ratio of {ratio}"
    if plan.design.is_cluster_randomized:
        return f"whole clusters {study.were} randomized{arm_phrase}{balance}"
    return f"participants {study.were} allocated{arm_phrase} {_ALLOCATION[allocation.method]}{balance}"


def _describe_blocks(study: DocumentContext) -> str | None:
    """Return the block sizes for a final report. Whoever knows them earlier can foresee allocations."""
    allocation = study.plan.design.allocation
    if allocation is None or not study.reveals_allocation:
        return None
    sizes = sorted(set(allocation.block_sizes))
    if not sizes:
        scheme = build_allocation_scheme(study.plan) if allocation.method == "block" else None
        defaults = format_list(map(str, scheme.block_sizes)) if scheme else ""
        return defaults and mark_gap(f"block sizes; they were {defaults} if protocolkit drew the list")
    if len(sizes) == 1:
        return f"the block size was {sizes[0]}"
    return f"the block sizes were {format_list(map(str, sizes))}, chosen at random"


def build_arm_descriptions(plan: Plan) -> list[Block]:
    return [block for arm, text in plan.front.interventions.items() for block in build_labelled_text(arm, text)]


def build_interventions(study: DocumentContext) -> list[Block]:
    plan = study.plan
    blocks: list[Block] = []
    if plan.front.interventions or study.is_trial:
        blocks += [Heading("Interventions"), Anchor("interventions")]
        blocks += build_arm_descriptions(plan) or [Paragraph(mark_gap("what each arm gets"))]
    if study.is_trial or (plan.design.allocation and not plan.index_tests):
        blocks += [
            Heading("Randomization and blinding"),
            Anchor("allocation"),
            Paragraph(
                join_sentences(describe_allocation(study) or mark_gap("method of allocation"), _describe_blocks(study))
            ),
            *build_labelled_text("Blinding", plan.design.blinding, "who is blinded", "blinding"),
        ]
    return [*blocks, *study.build_user_sections("concealment", 3 if blocks else 2)]


def _has_tests(plan: Plan) -> bool:
    return bool(plan.index_tests) or plan.design.type in ("diagnostic-accuracy", "agreement")


def _list_test_variables(plan: Plan) -> list[str]:
    declared = [name for test in plan.index_tests.values() for name in test.variables]
    compared = [name for analysis in plan.analyses.values() if analysis.reference for name in analysis.outcomes]
    return [name for name in dict.fromkeys(declared + compared) if name in plan.variables]


def _is_test(study: DocumentContext, variable: Variable) -> bool:
    return variable.name in (*_list_test_variables(study.plan), study.plan.reference_standard.variable)


def build_index_tests(study: DocumentContext) -> list[Block]:
    plan = study.plan
    if not _has_tests(plan):
        return []
    is_diagnostic = plan.design.type in ("diagnostic-accuracy", "systematic-review")
    heading = ("Index test" if is_diagnostic else "Measurement") + ("s" if len(plan.index_tests) != 1 else "")
    blocks: list[Block] = [Heading(heading), Anchor("index-tests")]
    for name, test in plan.index_tests.items():
        device = test.device and f"equipment: {parse_inline(test.device)}"
        text = join_sentences(format_user_text(test.description, "description of the test"), device)
        blocks.append(Paragraph(f"{mark_strong(capitalize_first(plan.get_index_test_label(name)) + '.')} {text}"))
    if not plan.index_tests:
        blocks.append(Paragraph(mark_gap(f"description of the {heading.lower()}")))
    rules = [describe_variable(study, plan.variables[name]) for name in _list_test_variables(plan)]
    order = None if study.is_trial else join_sentences(describe_allocation(study), _describe_blocks(study))
    return [*blocks, Paragraph(text)] if (text := join_sentences(*rules, order)) else blocks


def _describe_blinding(
    study: DocumentContext, subject: str, blinded_to: tuple[str, ...] | None, gap_subject: str
) -> str:
    if blinded_to is None:
        return mark_gap(gap_subject)
    if not blinded_to:
        return f"{subject} {'was not' if study.is_past_tense else 'will not be'} blinded"
    return f"{subject} {study.was} blinded to {format_list(_BLINDING_LABELS[key] for key in blinded_to)}"


def build_reading_section(study: DocumentContext) -> list[Block]:
    plan = study.plan
    general = [] if study.is_trial else build_labelled_text("Blinding", plan.design.blinding, topics="blinding")
    if not _has_tests(plan) or (study.is_review and not any(test.readers for test in plan.index_tests.values())):
        return [Anchor("blinding"), Heading("Blinding"), *build_user_text(plan.design.blinding, "")] if general else []
    blocks: list[Block] = [Heading("Image analysis and blinding"), Anchor("readers test-blinding blinding")]
    blinding_settings = {test.blinded_to for test in plan.index_tests.values()}
    is_shared = len(blinding_settings) == 1 and len(plan.index_tests) > 1
    closing = (
        [_describe_blinding(study, "the reading of each test", blinding_settings.pop(), "blinding of the readers")]
        if is_shared
        else []
    )
    for name, test in plan.index_tests.items():
        blinding = (
            None if is_shared else _describe_blinding(study, "the reading", test.blinded_to, "blinding of the readers")
        )
        text = join_sentences(format_user_text(test.readers, "readers and their experience"), blinding)
        blocks.append(Paragraph(f"{mark_strong(capitalize_first(plan.get_index_test_label(name)) + '.')} {text}"))
    if not plan.index_tests:
        closing.append(mark_gap("readers, their experience and their blinding"))
    if days := plan.design.washout_days:
        closing.append(f"a reader's readings of one case {study.were} at least {format_count(days, 'day')} apart")
    return [*blocks, *([Paragraph(join_sentences(*closing))] if closing else []), *general]


def describe_reference_standard(study: DocumentContext) -> str:
    plan = study.plan
    reference = study.plan.reference_standard
    if not (reference.variable or reference.description or plan.design.type == "diagnostic-accuracy"):
        return ""
    variable = plan.variables.get(reference.variable or "")
    verification_criteria = (
        format_list(plan.variables[name].label for name in reference.verified_by) or "the index tests"
    )
    differed = "differed" if study.is_past_tense else "will differ"
    verification = {
        "complete": f"the same reference standard {study.was} used for all participants",
        "partial": f"only some participants {study.were} verified, depending on {verification_criteria}",
        "differential": f"the reference standard {differed} between participants",
    }.get(reference.verification or "")
    days = reference.max_interval_days
    uses = format_list(map(plan.get_index_test_label, reference.uses))
    positive = variable and variable.type == "binary" and variable.event != variable.label and variable.labels[1]
    details = join_sentences(
        describe_variable(study, variable) if variable else None,
        f"a result of “{positive}” {study.was} counted as positive" if positive else None,
        verification,
        uses and f"the reference standard draws on the result of {uses}",
        f"{'it' if uses else 'the reference standard'} is known to be imperfect" if reference.imperfect else "",
        None
        if study.is_review
        else _describe_blinding(study, "its assessment", reference.blinded_to, "blinding of its assessors"),
        None
        if days is None
        else f"the time from index test to reference standard {study.was} limited to {format_count(days, 'day')}",
    )
    rationale = reference.rationale and format_user_text(reference.rationale, "")
    return join_sentences(
        format_user_text(reference.description, "description of the reference standard"), rationale, details
    )


def build_reference_standard(study: DocumentContext) -> list[Block]:
    if not (text := describe_reference_standard(study)):
        return []
    days = study.plan.reference_standard.max_interval_days
    return [
        Heading("Reference standard"),
        Anchor("reference reference-rationale reference-blinding"),
        Anchor("interval" if days is not None and "test_interval" not in study.conduct_files.conduct else ""),
        Paragraph(text),
    ]


def describe_visits(study: DocumentContext) -> list[str]:
    """Return a sentence for each visit of the schedule."""
    return [
        join_sentences(
            mark_strong(f"{capitalize_first(parse_inline(visit.visit))}."),
            visit.when and parse_inline(visit.when),
            "; ".join(map(parse_inline, visit.procedures)),
        )
        for visit in study.plan.front.schedule
    ]


def build_schedule(study: DocumentContext) -> list[Block]:
    rows = [
        [
            capitalize_first(parse_inline(visit.visit)),
            parse_inline(visit.when or ""),
            "; ".join(map(parse_inline, visit.procedures)),
        ]
        for visit in study.plan.front.schedule
    ]
    if not rows:
        return []
    table = Table("Schedule of visits and procedures", ["Visit", "When", "Procedures"], rows, text_columns=3)
    text = f"{table.ref} gives the planned timing of each procedure."
    return [Heading("Schedule"), Anchor("schedule"), Paragraph(text, "lead-in"), table]


def build_outcomes(study: DocumentContext) -> list[Block]:
    """Return the definitions of the analysed variables that no other section defines."""
    plan = study.plan
    described_names = {*_list_test_variables(plan), plan.reference_standard.variable} if _has_tests(plan) else set()
    used_names = [
        name
        for analysis in plan.analyses.values()
        for name in (*analysis.outcomes, *analysis.variables, *analysis.subgroups)
    ]
    variables = [
        plan.variables[name]
        for name in dict.fromkeys(used_names)
        if name in plan.variables and name not in described_names
    ]
    blocks: list[Block] = [
        Paragraph(describe_variable(study, variable))
        for variable in variables
        if variable.definition or variable.time_frame
    ]
    if derived := join_sentences(
        *(
            describe_variable(study, variable)
            for variable in variables
            if not (variable.definition or variable.time_frame)
        )
    ):
        blocks.append(Paragraph(derived))
    anchor = Anchor("outcomes" if blocks else "")
    if not blocks and not _has_tests(plan) and not study.is_review:
        blocks.append(Paragraph(mark_gap("definitions of the outcomes")))
    heading = Heading("Other variables" if _has_tests(plan) else "Outcomes and other variables")
    return [heading, anchor, *blocks] if blocks else []


def build_harms(study: DocumentContext) -> list[Block]:
    """Return the section on harms for a report. A protocol has its own section on safety."""
    text = study.plan.ethics.adverse_events
    return (
        [Anchor("harms"), Heading("Assessment of harms"), *build_user_text(text, "")]
        if text and study.is_past_tense
        else []
    )
