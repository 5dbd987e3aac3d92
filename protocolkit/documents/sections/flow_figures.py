"""The flow diagram of participants: as planned, and as it was."""

from __future__ import annotations

import re
from collections.abc import Sequence

from protocolkit.documents.attrition import Attrition, Json, format_analysis_name, select_main_analyses
from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.flow_diagram import Box, build_flow_diagram
from protocolkit.plan.model import Analysis, Plan
from protocolkit.presentation.blocks import Figure
from protocolkit.presentation.counts import Count, has_rows_within_people, sum_counts
from protocolkit.presentation.grammar import capitalize_first, join_sentences, pluralize_noun

BLANK_COUNT = "n\u00a0=\u00a0…"
MAX_GROUP_BOXES = 5


def _select_leading_analysis(plan: Plan) -> Analysis | None:
    """Return the analysis that the diagram ends in."""
    return next(iter(select_main_analyses(plan)), None)


def _format_box_count(plan: Plan, count: Count, is_loss: bool = False) -> str:
    """Format `count` as "n = 40", or with its nouns if the design has more than one level."""
    if not (plan.design.is_clustered or plan.design.is_cluster_randomized):
        return f"n\u00a0=\u00a0{count.people:,}"
    text = count.format_loss(plan) if is_loss else count.format(plan)
    return re.sub(r"(?<=\d) ", "\u00a0", text)  # no line break between a number and its noun


def _build_box(plan: Plan, title: str, count: Count) -> Box:
    return Box(title, [_format_box_count(plan, count)])


def _build_loss_box(plan: Plan, title: str, total: Count, reasons: Sequence[tuple[str, Count]]) -> Box:
    lines = [f"{capitalize_first(reason)} ({_format_box_count(plan, count, True)})" for reason, count in reasons]
    return Box(f"{title} ({_format_box_count(plan, total, True)})", lines, is_exclusion=True)


def _build_exclusion_boxes(plan: Plan, title: str, reasons: Sequence[tuple[str, Count]]) -> list[Box]:
    return [_build_loss_box(plan, title, sum_counts(count for _, count in reasons), reasons)] if reasons else []


def _build_blank_box(title: str, reasons: Sequence[str]) -> Box:
    return Box(
        f"{title} ({BLANK_COUNT})",
        [f"{capitalize_first(reason)} ({BLANK_COUNT})" for reason in reasons],
        is_exclusion=True,
    )


def _build_test_columns(study: DocumentContext, tables: Json) -> list[list[Box]]:
    """Return the STARD columns: one for each result of a single test, or one for each of several tests."""
    reference = {
        "positive": "Reference positive",
        "negative": "Reference negative",
        "indeterminate": "Reference indeterminate",
        "missing": "No reference result",
    }
    columns = []
    for name, table in tables.items():
        label = capitalize_first(study.plan.variables[name].label)
        results = [key for key in reference if key in ("positive", "negative") or any(table[key].values())]
        states = [
            key for key in reference if key in ("positive", "negative") or any(row[key] for row in table.values())
        ]
        if len(tables) == 1:
            return [
                [
                    Box(f"{label}: {result}", [f"n\u00a0=\u00a0{sum(table[result].values()):,}"]),
                    Box("", [f"{reference[state]}: {table[result][state]:,}" for state in states]),
                ]
                for result in results
            ]
        cells = {
            "True positive": ("positive", "positive"),
            "False positive": ("positive", "negative"),
            "False negative": ("negative", "positive"),
            "True negative": ("negative", "negative"),
        }
        lines = [f"{cell_name}: {table[result][state]:,}" for cell_name, (result, state) in cells.items()]
        lines += [
            f"{reference[state]}: {n:,}"
            for state in states[2:]
            if (n := table["positive"][state] + table["negative"][state])
        ]
        totals = [f"{capitalize_first(result)}: {sum(table[result].values()):,}" for result in results]
        columns.append([Box(label, totals), Box("Against the reference standard", lines)])
    return columns[:4]


def _build_arm_columns(attrition: Attrition, leading: Analysis | None) -> list[list[Box]]:
    """Return the CONSORT columns, one for each arm."""
    plan = attrition.plan
    analysed = attrition.count_analysed_by_arm(leading) if leading else {}
    columns = []
    for arm in attrition.arms:
        allocated = attrition.count_enrolled(arm)
        retained = attrition.count_retained(arm)
        reasons = [(reason, count) for reason, count in attrition.list_exclusions(False, arm) if count]
        boxes = [_build_box(plan, f"Allocated to {arm}", allocated)]
        if leading and arm in analysed:
            if retained - analysed[arm]:
                reasons.append((_join_reasons(attrition, leading), retained - analysed[arm]))
            boxes.append(_build_loss_box(plan, "Not analysed", allocated - analysed[arm], reasons))
            boxes.append(_build_box(plan, "Analysed", analysed[arm]))
        elif analysed or attrition.list_exclusions(False):
            boxes.append(_build_loss_box(plan, "Excluded", allocated - retained, reasons))
            boxes.append(_build_box(plan, "Not in this comparison" if analysed else "Remaining", retained))
        columns.append(boxes)
    return columns


def _join_reasons(attrition: Attrition, analysis: Analysis) -> str:
    """Join the reasons for which `analysis` excluded rows with "or", because results.json lacks them by arm."""
    return ", or ".join(reason for reason, _ in attrition.list_left_out(analysis, skipped={"other_groups"}))


def _build_entry_boxes(study: DocumentContext, attrition: Attrition) -> list[Box]:
    """Return the boxes down to those who passed screening."""
    plan = study.plan
    in_file = attrition.count_step(attrition.flow)
    absent = [
        (entry["reason"], Count(entry["participants"])) for entry in study.conduct_files.conduct.get("not_entered", ())
    ]
    reasons = [*absent, *attrition.list_unread(), *attrition.list_exclusions(True)]
    boxes = []
    if reasons:
        assessed = in_file + sum_counts(count for _, count in (*absent, *attrition.list_unread()))
        first_title = "Records screened" if study.is_review else "Assessed for eligibility"
        is_screened = absent or attrition.list_exclusions(True)
        boxes.append(_build_box(plan, first_title if is_screened else "In the data file", assessed))
        boxes += _build_exclusion_boxes(plan, "Records excluded" if study.is_review else "Excluded", reasons)
    title = "Randomized" if attrition.is_everyone_allocated else "Included" if study.is_review else "Enrolled"
    return [*boxes, _build_box(plan, title, attrition.count_enrolled())]


def build_observed_flow(study: DocumentContext, attrition: Attrition) -> Figure:
    plan = study.plan
    leading = _select_leading_analysis(study.plan)
    trunk = _build_entry_boxes(study, attrition)
    setting = "review" if study.is_review else "trial" if study.is_trial else "study"
    notes = [f"flow of {pluralize_noun(study.participant_noun)} through the {setting}"]
    if has_rows_within_people(plan) and attrition.count_retained() != attrition.count_step(attrition.flow):
        notes.append(f"a participant counts as excluded once none of their {pluralize_noun(plan.design.unit)} remains")
    last_box_note = f"the last boxes refer to {format_analysis_name(plan, leading)}" if leading else ""
    if attrition.arms:
        if without_arm := attrition.count_without_arm():
            trunk.append(_build_loss_box(plan, "Arm not recorded", without_arm, []))
        if leading and attrition.count_analysed_by_arm(leading):
            notes.append(last_box_note)
        if attrition.has_people_in_several_arms:
            notes.append("a participant can be in more than one arm")
        return build_flow_diagram(join_sentences(*notes), trunk, _build_arm_columns(attrition, leading))
    exclusions = _build_exclusion_boxes(plan, "Excluded", attrition.list_exclusions(False))
    remaining = [_build_box(plan, "Remaining", attrition.count_retained())] if exclusions else []
    trunk += exclusions
    if leading is None:
        return build_flow_diagram(join_sentences(*notes), trunk + remaining)
    tables = attrition.values["analyses"][leading.name].get("cross_tables")
    if tables and not (leading.rolled_up_to or leading.where or leading.population):
        if plan.design.is_clustered:
            notes.append(f"test results are counted in {pluralize_noun(plan.design.unit)}")
        if len(tables) > 1 and any(any(table["indeterminate"].values()) for table in tables.values()):
            notes.append("the last boxes leave out indeterminate results")
        return build_flow_diagram(join_sentences(*notes), trunk + remaining, _build_test_columns(study, tables))
    if left_out := attrition.list_left_out(leading):
        lines = [f"{capitalize_first(reason)} ({count})" for reason, count in left_out]
        trunk += [*remaining, Box("Not analysed", lines, is_exclusion=True)]
    trunk.append(_build_box(plan, "Analysed", attrition.count_analysed(leading)))
    groups = attrition.count_groups(leading)
    columns = [[_build_box(plan, capitalize_first(group), count)] for group, count in groups.items()]
    return build_flow_diagram(
        join_sentences(*notes, last_box_note), trunk, columns if len(columns) <= MAX_GROUP_BOXES else []
    )


def build_planned_flow(study: DocumentContext) -> Figure:
    plan = study.plan
    allocation = study.plan.design.allocation
    leading = _select_leading_analysis(study.plan)
    screening_reasons = [rule.reason for rule in plan.exclusions if rule.stage == "screening"]
    later_reasons = [rule.reason for rule in plan.exclusions if rule.stage != "screening"]
    first_title = "Records screened" if study.is_review else "Assessed for eligibility"
    trunk = [Box(first_title, [BLANK_COUNT]), _build_blank_box("Excluded", ["Not eligible", *screening_reasons])]
    is_cluster_trial = plan.design.is_cluster_randomized
    participants = pluralize_noun(study.participant_noun)
    blank = [f"… {participants} in … clusters" if is_cluster_trial else BLANK_COUNT]
    target = [f"planned: {study.format_enrolment()}"] if study.enrolment else blank
    trunk.append(Box("Randomized" if study.is_trial else "Included" if study.is_review else "Enrolled", target))
    caption = f"Planned flow of {participants}. The counts will be filled in when the study is reported."
    arm = (allocation and allocation.variable) or (leading and leading.by)
    if study.is_trial and arm:
        columns = [
            [
                Box(f"Allocated to {label}", blank),
                _build_blank_box("Not analysed", [*later_reasons, "Outcome missing"]),
                Box("Analysed", blank),
            ]
            for label in plan.variables[arm].labels
        ]
        return build_flow_diagram(caption, trunk, columns)
    trunk += [_build_blank_box("Not analysed", [*later_reasons, "Data missing"]), Box("Analysed", [BLANK_COUNT])]
    tests = (
        [plan.variables[name] for name in leading.outcomes if name in plan.variables]
        if leading and leading.reference
        else []
    )
    reference = Box("Reference standard", ["Positive: …", "Negative: …"])
    columns = [
        [
            Box(
                capitalize_first(test.label), ["Positive: …", "Negative: …"] if test.type == "binary" else [BLANK_COUNT]
            ),
            reference,
        ]
        for test in tests[:4]
    ]
    return build_flow_diagram(caption, trunk, columns)
