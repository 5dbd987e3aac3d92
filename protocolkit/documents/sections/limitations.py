"""Limitations: the review's warnings on the design and, in a report, what the data showed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from protocolkit.diagnostics import format_list
from protocolkit.documents.attrition import OUT_OF_SCOPE, Attrition, format_analysis_name, select_main_analyses
from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.sections.statistics import POLICIES
from protocolkit.plan.model import Analysis, Plan
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Anchor, Block, Heading, Items, Paragraph
from protocolkit.presentation.counts import Count, get_unit_noun, sum_counts
from protocolkit.presentation.grammar import format_count, join_sentences
from protocolkit.presentation.markup import parse_inline
from protocolkit.presentation.number_format import format_p_relation, format_percent
from protocolkit.review.findings import Concern, find_concerns

MIN_UNEQUAL_LOSS = 0.05  # the difference between arms, in the proportion not analysed, that is called unequal


def build_limitations(
    study: DocumentContext, run_entries: Sequence[str] = (), attrition: Attrition | None = None
) -> list[Block]:
    """Return the section, or [] if it has no entry. `run_entries` precede the warnings on the design."""
    entries = [
        *run_entries,
        *(
            join_sentences(
                concern.message,
                concern.rule.bias,
                concern.acceptance_reason and f"the investigators' reason: {parse_inline(concern.acceptance_reason)}",
            )
            for concern in find_concerns(study.plan)
            if concern.rule.severity == "warning" and not _is_unused_exclusion(concern, attrition)
        ),
    ]
    blocks: list[Block] = [Anchor("limitations"), Heading("Limitations", 1)]
    if len(entries) > 1:
        return [*blocks, Paragraph("These features of the study limit what can be concluded from it:"), Items(entries)]
    return [*blocks, Paragraph(entries[0])] if entries else []


def _is_unused_exclusion(concern: Concern, attrition: Attrition | None) -> bool:
    """Return whether `concern` is about an exclusion rule that excluded no row in this run."""
    if attrition is None or concern.key_path[0] != "exclusions":
        return False
    return not attrition.count_step(attrition.flow["excluded"][concern.key_path[1]])


def describe_attrition(attrition: Attrition) -> list[str]:
    """Return an entry on the rows that each main analysis excludes. Analyses with the same losses share one."""
    plan = attrition.plan
    analyses_by_loss: dict[str, list[Analysis]] = {}
    for analysis in select_main_analyses(plan):
        analyses_by_loss.setdefault(_describe_losses(attrition, analysis, ""), []).append(analysis)
    entries = [
        f"Rows that were {reason} were not analysed ({count.format_loss(plan)})."
        for reason, count in attrition.list_unread()
    ]
    for analyses in analyses_by_loss.values():
        is_all = len(analyses) > 1 and len(analyses_by_loss) == 1
        name = (
            "the primary analyses"
            if is_all
            else format_list(format_analysis_name(plan, analysis) for analysis in analyses)
        )
        entries.append(_describe_losses(attrition, analyses[0], name))
    entries += [_describe_imputation(attrition, analysis) for analysis in select_main_analyses(plan)]
    return [entry for entry in entries if entry]


def _describe_losses(attrition: Attrition, analysis: Analysis, name: str) -> str:
    plan = attrition.plan
    causes = set(attrition.count_left_out(analysis))
    enrolled = attrition.count_enrolled()
    exclusions = attrition.list_exclusions(False)
    arms = attrition.count_analysed_by_arm(analysis) if analysis.groups else {}
    if "other_groups" in causes and arms and not attrition.has_people_in_several_arms:  # count the compared arms alone
        causes.remove("other_groups")
        enrolled = sum_counts(map(attrition.count_enrolled, arms))
        by_rule = zip(*(attrition.list_exclusions(False, arm) for arm in arms), strict=True)
        exclusions = [(rule[0][0], sum_counts(count for _, count in rule)) for rule in by_rule]
    reasons = [(f"“{reason}”", count.format_loss(plan)) for reason, count in exclusions if count]
    reasons += attrition.list_left_out(analysis, skipped=OUT_OF_SCOPE)
    if not reasons:
        return ""
    lost = ""
    if not causes & OUT_OF_SCOPE:  # with a planned restriction, those enrolled are not the denominator
        lost = _format_proportions(plan, enrolled, attrition.count_analysed(analysis))
    detail = format_list(f"{reason} ({count})" for reason, count in reasons)
    if lost and len(reasons) == 1:
        detail = reasons[0][0]
    return join_sentences(
        f"{name} excluded {lost or 'some of the data'}",
        f"{'reasons' if len(reasons) > 1 else 'reason'}: {detail}",
        None if "where" in causes else _describe_losses_by_arm(attrition, analysis),
        "the estimates may be biased if those who were not analysed differ from those who were",
    )


def _format_proportions(plan: Plan, total: Count, analysed: Count) -> str:
    """Return "29 of 120 participants (24.2%)" for each level that lost any."""
    totals = total.list_levels(plan)
    return format_list(
        f"{count:,} of {format_count(totals[noun], noun)} ({format_percent(count / totals[noun])})"
        for noun, count in (total - analysed).list_levels(plan).items()
        if count > 0
    )


def _describe_losses_by_arm(attrition: Attrition, analysis: Analysis) -> str | None:
    """Compare the arms at the level, such as participants or visits, where they differ most."""
    plan = attrition.plan
    by_noun: dict[str, dict[str, tuple[int, int]]] = {}
    for arm, analysed in attrition.count_analysed_by_arm(analysis).items():
        allocated = attrition.count_enrolled(arm)
        for noun, lost in (allocated - analysed).list_levels(plan).items():
            if total := allocated.list_levels(plan)[noun]:
                by_noun.setdefault(noun, {})[arm] = lost, total
    proportions = {noun: [lost / total for lost, total in arms.values()] for noun, arms in by_noun.items()}
    differences = {noun: max(values) - min(values) for noun, values in proportions.items() if max(values) > 0}
    if not differences:
        return None
    noun = max(differences, key=differences.__getitem__)
    arms = format_list(
        f"{lost:,} of {format_count(total, noun)} ({format_percent(lost / total)}) in the {arm} arm"
        for arm, (lost, total) in by_noun[noun].items()
    )
    if differences[noun] < MIN_UNEQUAL_LOSS:
        return f"the loss was {arms}"
    return f"the loss was unequal between the arms, with {arms}, so the analysed groups may no longer be comparable"


def _describe_imputation(attrition: Attrition, analysis: Analysis) -> str:
    plan = attrition.plan
    missing = attrition.values["analyses"][analysis.name]["missing"]
    counts = [
        format_count(missing[name], get_unit_noun(plan, analysis))
        + (f" for {plan.variables[name].label}" if len(analysis.outcomes) > 1 else "")
        for name in analysis.outcomes
        if name in missing and name in plan.variables
    ]
    if analysis.if_missing == "exclude" or not counts:
        return ""
    return join_sentences(
        f"in {format_analysis_name(plan, analysis)}, missing outcomes were {POLICIES[analysis.if_missing]} "
        f"({format_list(counts)})",
        "the estimates depend on that assumption",
    )


def describe_violated_assumptions(contexts: Sequence[AnalysisContext]) -> Iterator[str]:
    """Yield an entry for each analysis in `contexts` that has a failed check of its assumptions."""
    for context in contexts:
        violated = [check for check in context.details.get("checks", ()) if check.get("violated")]
        findings = [
            f"{check['name']} ({check['finding']}"
            + (")" if check.get("p") is None else f"; {format_p_relation(check['p'])})")
            for check in violated
        ]
        if findings:
            yield join_sentences(
                f"in {format_analysis_name(context.plan, context.analysis)}, "
                f"{'these checks' if len(findings) > 1 else 'a check'} of assumptions failed: {format_list(findings)}",
                "the planned method was kept, so its confidence intervals and p values may be inaccurate",
            )
