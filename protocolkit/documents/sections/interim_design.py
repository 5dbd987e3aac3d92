"""The group-sequential design in words."""

from __future__ import annotations

from protocolkit.diagnostics import format_list
from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.sections.method_selection import format_method_sentence
from protocolkit.plan.study_description import Interim
from protocolkit.presentation.blocks import mark_citation
from protocolkit.presentation.grammar import format_count, join_sentences, pluralize_noun
from protocolkit.presentation.number_format import Record, format_planned_percent
from protocolkit.resolver.design import counts_events


def describe_interim_design(study: DocumentContext, values: Record | None = None) -> str:
    """Describe the group-sequential design, if any. `values` are the results, or None before there are data."""
    interim = study.plan.design.interim
    if interim is None:
        return ""
    interim_fractions = interim.looks[:-1]
    analyses = (
        "one interim analysis"
        if len(interim_fractions) == 1
        else format_count(len(interim_fractions), "interim analysis")
    )
    is_stopped_early = values is not None and values["interim"].get("stopped_early")
    return join_sentences(
        f"the design {study.is_} group-sequential, with {analyses} planned at "
        f"{format_list(map(format_planned_percent, interim_fractions))} of the information",
        _describe_information(study, interim),
        format_method_sentence(study, interim.boundary),
        _describe_holm(study),
        _describe_stopping_rule(study),
        "the study ended before its planned information was reached, so the final test used the boundary for the "
        "information observed"
        if is_stopped_early
        else None,
        f"repeated confidence intervals {study.were} used, which allow for the interim "
        f"{'analysis' if len(interim_fractions) == 1 else 'analyses'}",
    )


def _describe_information(study: DocumentContext, interim: Interim) -> str:
    plan = study.plan
    hypotheses: dict[str, list[str]] = {}
    members = pluralize_noun(study.participant_noun)
    for hypothesis in plan.list_family("primary"):
        measure = f"the number of {members} analysed, as a proportion of the number expected at the end"
        if counts_events(plan.analyses[hypothesis.analysis]):
            total = f"{interim.events:,} planned" if interim.events else "number expected at the end"
            measure = f"the number of events, as a proportion of the {total}"
        hypotheses.setdefault(measure, []).append(hypothesis.name)
    measures = [
        measure + (f" ({format_list(names)})" if len(hypotheses) > 1 else "") for measure, names in hypotheses.items()
    ]
    return f"information {study.was} measured by {', or '.join(measures)}"


def _describe_holm(study: DocumentContext) -> str | None:
    plan = study.plan
    if all(len(plan.compute_alpha_steps(hypothesis)) == 1 for hypothesis in plan.hypotheses.values()):
        return None
    return (
        f"under Holm's procedure, the α of a rejected null hypothesis {study.was} passed on to the others of its "
        f"family, whose boundaries {study.were} recomputed at their new level{mark_citation('maurer2013')}"
    )


def _describe_stopping_rule(study: DocumentContext) -> str:
    primary = [hypothesis for hypothesis in study.plan.hypotheses.values() if hypothesis.role == "primary"]
    crossed = "crossed" if study.is_past_tense else "crosses"
    determiner = "every" if len(primary) > 1 else "the"
    rule = f"the rule {study.is_} to stop early if {determiner} primary hypothesis {crossed} its boundary"
    if not any(hypothesis.expected for hypothesis in primary):
        return rule
    if len(primary) == 1:
        return f"{rule}, in either direction"
    return f"{rule}, or if one {crossed} it in the direction opposite to that expected"
