"""The structured abstract."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from protocolkit.diagnostics import format_list
from protocolkit.documents.document_context import DocumentContext, format_period, format_user_text
from protocolkit.documents.sections import front_matter, procedures
from protocolkit.documents.sections.analysis_results import format_headline
from protocolkit.documents.sections.conclusions import describe_joint_claim, format_conclusion
from protocolkit.documents.sections.statistics import is_baseline
from protocolkit.documents.sections.verdicts import Verdict
from protocolkit.kinds import get_kind
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Anchor, Block, Fields, Heading, build_mark, mark_gap
from protocolkit.presentation.counts import Count, is_id_cluster
from protocolkit.presentation.grammar import capitalize_first, join_sentences
from protocolkit.presentation.markup import parse_inline, strip_citations

_SENTENCE_END = re.compile(r"(?<=[a-z0-9)%]{2}[.?!])(?<! al\.)(?<! vs\.) (?=[A-Z])")


def build_abstract(
    study: DocumentContext,
    flow: Mapping[str, Any],
    contexts: Sequence[AnalysisContext],
    verdicts: Sequence[Verdict],
    decision: str | None,
    early_stop: str | None = None,
) -> list[Block]:
    """Return the abstract. `decision` is set at a look that continues, and `early_stop` if the study ended early."""
    front = study.plan.front
    primary = [verdict for verdict in verdicts if verdict.hypothesis.role == "primary"]
    analyses = [context for context in contexts if not get_kind(context.analysis.kind).tags.is_descriptive]
    main_contexts = [context for context in analyses if context.analysis.role == "primary"] or analyses[:1]
    included = _format_included(study, flow)
    headlines = (
        ""
        if decision
        else join_sentences(*(_format_result(context, len(main_contexts) > 1, included) for context in main_contexts))
    )
    other_findings = dict.fromkeys(
        _format_analysis_prefix(verdict.context, len(main_contexts) > 1) + capitalize_first(verdict.format_finding())
        for verdict in primary
        if verdict.format_finding()
        and (not headlines or verdict.context.format_point(verdict.components[0]).split(" ")[0] not in headlines)
    )
    baseline = [format_headline(context) for context in contexts if is_baseline(context.analysis)][:1]
    opening = f"the {'review' if study.is_review else 'study'} {'has so far ' if decision else ''}included {included}"
    entries = {
        "Background": _extract_first_sentences(front.background, 2) if front.background else mark_gap("background"),
        "Purpose": format_user_text(front.objective and strip_citations(front.objective), "objective"),
        "Methods": _describe_methods(study, main_contexts),
        "Results": join_sentences(opening, early_stop, *baseline, headlines, *other_findings),
        "Conclusion": decision or _describe_conclusions(primary),
        "Registration": front_matter.format_registration(study.plan),
        "Keywords": ", ".join(front.keywords),
    }
    return [
        Anchor("abstract"),
        Heading("Abstract", 1),
        Fields([(label, text) for label, text in entries.items() if text], "abstract"),
    ]


def _format_result(context: AnalysisContext, is_one_of_several: bool, included: str) -> str:
    text = format_headline(context).removeprefix(f"Among {included}, ")  # the abstract has just counted them
    text = f"In all, {text}" if text[:1].isdigit() else capitalize_first(text)
    return _format_analysis_prefix(context, is_one_of_several) + text


def _format_analysis_prefix(context: AnalysisContext, is_needed: bool) -> str:
    return build_mark("em", f"{capitalize_first(context.analysis.label)}. ") if is_needed else ""


def _format_included(study: DocumentContext, flow: Mapping[str, Any]) -> str:
    """Return "466 participants", and for a cluster-randomized trial "466 participants in 14 clusters"."""
    count = Count.from_results(
        study.plan, flow["analysed"], flow["analysed_participants"], flow.get("analysed_clusters")
    )
    return replace(count, rows=None).format(study.plan)


def _extract_first_sentences(text: str, count: int) -> str:
    """Return the first `count` sentences of the user's `text`."""
    lines = [line for line in strip_citations(text).splitlines() if not line.startswith("#")]
    first_paragraph = " ".join("\n".join(lines).strip().split("\n\n")[0].split())
    return join_sentences(parse_inline(" ".join(_SENTENCE_END.split(first_paragraph)[:count])))


def _describe_methods(study: DocumentContext, main_contexts: Sequence[AnalysisContext]) -> str:
    plan = study.plan
    period = study.conduct_files.conduct.get("period", {})
    design = f"this was a {front_matter.format_design_name(plan)}"
    if plan.index_tests and plan.design.type != "randomized-trial":
        design += f" of {format_list(map(plan.get_index_test_label, plan.index_tests))}"
    if dates := format_period(period.get("start"), period.get("end")):
        design += f", with {'a search' if study.is_review else 'enrolment'} {dates}"
    reference = plan.reference_standard.description
    criteria = "; ".join(
        parse_inline(strip_citations(criterion)).removesuffix(".") for criterion in plan.participants.inclusion
    )
    clustering = ""
    if main_contexts and main_contexts[0].analysis.clustered:
        if is_id_cluster(plan) or "clusters" in main_contexts[0].result:
            clustering = "the main analysis allowed for the randomization of clusters"
        else:
            clustering = f"the main analysis was per {main_contexts[0].unit}, allowing for several in one participant"
    return join_sentences(
        design,
        procedures.describe_allocation(study) if study.is_trial else None,
        criteria and f"inclusion criteria: {criteria}",
        reference and f"reference standard: {_extract_first_sentences(reference, 1)}",
        clustering,
    )


def _describe_conclusions(primary: Sequence[Verdict]) -> str:
    if not primary:
        return "No primary hypothesis was stated, so these results are descriptive."
    parts = []
    for verdict in primary:
        is_ambiguous = any(
            other.formatter.estimand.label == verdict.formatter.estimand.label
            and other.hypothesis.analysis != verdict.hypothesis.analysis
            for other in primary
        )
        text = format_conclusion(verdict, f"the hypothesis “{verdict.statement}”", is_brief=True)
        parts.append(_format_analysis_prefix(verdict.context, is_ambiguous) + text)
    return join_sentences(*parts, describe_joint_claim(primary))
