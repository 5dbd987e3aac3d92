"""Participant flow in Results: its text, around the diagram."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from protocolkit.diagnostics import format_list
from protocolkit.documents.attrition import Attrition, Json, format_analysis_name, select_main_analyses
from protocolkit.documents.document_context import DocumentContext, build_labelled_text, format_period
from protocolkit.documents.sections.flow_figures import build_observed_flow
from protocolkit.plan.model import Plan
from protocolkit.presentation.blocks import Anchor, Block, Heading, Paragraph, mark_gap
from protocolkit.presentation.counts import Count, sum_counts
from protocolkit.presentation.grammar import conjugate_was, format_count, join_sentences


def build_participant_flow(study: DocumentContext, attrition: Attrition, data: Json, is_ongoing: bool) -> list[Block]:
    """Return the flow section. `data` is that key of results.json, and `is_ongoing` marks a look that continues."""
    conduct = study.conduct_files.conduct
    figure = build_observed_flow(study, attrition)
    dates = format_period(*(conduct.get("period", {}).get(key) for key in ("start", "end")))
    text = join_sentences(
        f"{dates or 'in all'}, {_describe_enrolment(study, attrition)} ({figure.ref})",
        *_describe_file(attrition),
        _describe_exclusions(study.plan, attrition.list_exclusions(True), "screening"),
        _describe_allocation(attrition),
        _describe_later_exclusions(study, attrition),
        *_describe_analysed(attrition),
        *_describe_unknown_exclusions(attrition),
        _describe_adjustments(data),
        None if dates else mark_gap("dates of the search" if study.is_review else "real dates of enrolment"),
    )
    return [
        Heading("Flow of studies" if study.is_review else "Participant flow"),
        Anchor("dates" if dates else ""),
        Paragraph(text),
        Anchor("flow"),
        figure,
        *build_labelled_text("End of the study", None if is_ongoing else conduct.get("stopped")),
        *build_labelled_text("Interventions as delivered", conduct.get("delivery"), topics="delivery"),
        *build_labelled_text("Interval between tests", conduct.get("test_interval"), topics="interval"),
    ]


def _describe_enrolment(study: DocumentContext, attrition: Attrition) -> str:
    plan = study.plan
    enrolled = attrition.count_enrolled()
    verb = "randomized" if attrition.is_everyone_allocated else "included" if study.is_review else "enrolled"
    if enrolled.clusters is None:
        text = f"{enrolled.format(plan)} {conjugate_was(enrolled.people or 0)} {verb}"
    else:
        clusters = format_count(enrolled.clusters, "cluster")
        levels = replace(enrolled, clusters=None).list_levels(plan)
        members = format_list(format_count(count, noun) for noun, count in levels.items())
        text = f"{clusters} with {members} {conjugate_was(enrolled.clusters)} {verb}"
    absent = sum(entry["participants"] for entry in study.conduct_files.conduct.get("not_entered", ()))
    if not (absent or attrition.list_exclusions(True)):
        return text
    in_file = attrition.count_step(attrition.flow) + sum_counts(count for _, count in attrition.list_unread())
    assessed = (in_file.people or 0) + absent
    screened = "records were screened" if study.is_review else "people were assessed for eligibility"
    return f"{assessed:,} {screened}, and {text}"


def _describe_file(attrition: Attrition) -> Iterator[str]:
    plan = attrition.plan
    for reason, count in attrition.list_unread():
        yield f"that leaves out the rows that were {reason} ({count.format_loss(plan)})"
    if without_rows := attrition.flow.get("participants_without_rows"):
        yield f"in the data file, {format_count(without_rows, 'participant')} had no {plan.design.unit}"


def _describe_exclusions(plan: Plan, reasons: list[tuple[str, Count]], stage: str) -> str | None:
    if not reasons:
        return None
    total = sum_counts(count for _, count in reasons)
    entries = [
        f"“{reason}”" + (f", {count.format_loss(plan)}" if len(reasons) > 1 else "") for reason, count in reasons
    ]
    lost = format_list(format_count(count, noun) for noun, count in total.list_levels(plan).items() if count)
    return f"{stage} excluded {lost} ({'; '.join(entries)})"


def _describe_allocation(attrition: Attrition) -> str | None:
    plan = attrition.plan
    without_arm = attrition.count_without_arm()
    if not attrition.arms:
        return None
    arms = format_list(f"the {arm} arm had {attrition.count_enrolled(arm).format(plan)}" for arm in attrition.arms)
    return arms + (f"; the arm was not recorded for {without_arm.format_loss(plan)}" if without_arm else "")


def _describe_later_exclusions(study: DocumentContext, attrition: Attrition) -> str | None:
    stage = "after randomization, the protocol's rules" if attrition.arms else "the protocol's rules then"
    text = _describe_exclusions(study.plan, attrition.list_exclusions(False), stage)
    return text and f"{text}, which left {attrition.count_retained().format(study.plan)}"


def _describe_analysed(attrition: Attrition) -> Iterator[str]:
    """Yield a sentence for each main analysis that excluded rows of its own."""
    plan = attrition.plan
    for analysis in select_main_analyses(plan):
        if left_out := attrition.list_left_out(analysis):
            by_arm = attrition.count_analysed_by_arm(analysis)
            arms = format_list(f"{count.format(plan)} in the {arm} arm" for arm, count in by_arm.items())
            included = arms or attrition.count_analysed(analysis).format(plan)
            excluded = format_list(f"{count} ({reason})" for reason, count in left_out)
            yield f"{format_analysis_name(plan, analysis)} excluded {excluded}, and included {included}"


def _describe_unknown_exclusions(attrition: Attrition) -> Iterator[str]:
    for step in attrition.flow["excluded"]:
        if step["unknown"]:
            rows = format_count(step["unknown"], attrition.plan.design.unit)
            yield f"for {rows} that stayed in, it is not known whether the exclusion “{step['reason']}” applied"


def _describe_adjustments(data: Json) -> str | None:
    adjustments = "; ".join(f"{adjustment}, {count:,}" for adjustment, count in data.get("adjustments", {}).items())
    return f"reading the data file led to these adjustments: {adjustments}" if adjustments else None
