"""The sample size in words, with its what-if table and power curve, from the results of `size`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from protocolkit.diagnostics import format_list
from protocolkit.documents.document_context import DocumentContext
from protocolkit.kinds import get_kind
from protocolkit.planning import summary_blocks
from protocolkit.planning.size.size_summary import (
    build_size_summary,
    describe_enrolment,
    format_rounded_amount,
    list_size_columns,
)
from protocolkit.presentation import plotting
from protocolkit.presentation.blocks import (
    Anchor,
    Block,
    Figure,
    Heading,
    Items,
    Paragraph,
    Row,
    Table,
    mark_gap,
    mark_strong,
)
from protocolkit.presentation.grammar import capitalize_first, format_count, join_sentences, pluralize_noun
from protocolkit.presentation.markup import parse_inline
from protocolkit.presentation.number_format import format_fixed, format_planned_percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

Entry = Mapping[str, Any]
_INFLATIONS = {
    "prevalence": "the prevalence",
    "chance": "chance in the number with the disease",
    "clustering": "clustering",
    "few-clusters": "clustering",
    "interim": "the interim looks",
    "where": "the arms that are analysed",
    "indeterminate": "indeterminate results",
    "population": "the analysis population",
}


def _select_sized_hypotheses(study: DocumentContext) -> dict[str, Entry]:
    """Return the entries that determine the size: those of the primary hypotheses, or all if none of those is sized."""
    entries = (study.size or {}).get("hypotheses", {})
    return {name: entry for name, entry in entries.items() if study.plan.hypotheses[name].role == "primary"} or entries


def format_target_size(study: DocumentContext) -> str | None:
    """Return "231 participants (new: 116; usual: 115)", or None if no enrolment is planned."""
    if not study.enrolment:
        return None
    size = {**(study.size or {}), "participants": study.enrolment}
    group_sizes = {label: f"{count:,}" for label, count in size.get("groups", {}).items()}
    group_sizes |= {label: format_count(count, "cluster") for label, count in size.get("group_clusters", {}).items()}
    groups = "; ".join(f"{label}: {count}" for label, count in group_sizes.items())
    total = (
        describe_enrolment(study.plan, size)
        if "clusters" in size
        else format_count(study.enrolment, study.participant_noun)
    )
    return f"{total} ({groups})" if groups else total


def _describe_assumption_order(study: DocumentContext, name: str) -> str:
    """Name the groups or outcomes that the lists of assumed values for the hypothesis `name` refer to."""
    analysis = study.plan.analyses[study.plan.hypotheses[name].analysis]
    if not get_kind(analysis.kind).tags.lists_assumptions_by_side:
        return ""
    labels = [study.plan.variables[outcome].label for outcome in analysis.outcomes]
    sides = f"the {format_list(analysis.groups)} groups" if analysis.groups else format_list(labels)
    lengths = {len(value) for value in (analysis.assume or {}).values() if isinstance(value, list | tuple)}
    return f" for {sides}, in that order" if lengths == {len(analysis.groups or labels)} else ""


def _describe_assumptions(entry: Entry, sides: str) -> str:
    assumed = "; ".join(f"{assumption['name']}, {assumption['value']}" for assumption in entry["assumptions"])
    source = f"source: {parse_inline(entry['source'])}" if entry["source"] else mark_gap("source of these assumptions")
    return join_sentences(f"these values were assumed{sides}: {assumed}", source, entry.get("dilution"))


def _describe_aim(study: DocumentContext, name: str, entry: Entry) -> str:
    hypothesis = study.plan.hypotheses[name]
    if not hypothesis.is_test:
        half_width = format_rounded_amount(hypothesis.claim.values[0], study.plan.get_estimand(hypothesis), True)
        return f"for a half-width of {half_width}, "
    sides = "two" if entry["sides"] == 2 else "one"
    return f"for {format_planned_percent(entry['target_power'])} power at a {sides}-sided α of {entry['alpha']:.3g}, "


def _describe_required_size(study: DocumentContext, name: str, entry: Entry) -> str:
    formula = entry["formula"]
    source = f"by {formula['name']}"
    if entry["n"] != formula["n"]:
        unbracketed = re.sub(r" \((\d{4})\)", r", \1", source)
        source = f"with the planned analysis ({formula['n']:,} {unbracketed})"
    required = f"{entry['n']:,} {entry['counts']} {source}"
    enrolled = (
        describe_enrolment(study.plan, entry)
        if "clusters" in entry
        else format_count(entry["participants"], "participant")
    )
    if "clusters" in entry and study.plan.analyses[study.plan.hypotheses[name].analysis].clustered:
        return (
            f"{name} would need {required} under individual randomization, "
            f"and needs {enrolled} under cluster randomization"
        )
    if (events := entry.get("events")) and events["planned"] >= events["needed"]:
        enrolled += f" to observe the {events['planned']:,} planned events"
    return f"{name} needs {required}" + (
        "" if entry["participants"] == entry["n"] else f", which means enrolling {enrolled}"
    )


def _describe_planned_power(study: DocumentContext, name: str, entry: Entry) -> str | None:
    hypothesis = study.plan.hypotheses[name]
    at_planned = entry.get("at_planned")
    if not at_planned or entry["power"] is None:
        return None
    estimand = study.plan.get_estimand(hypothesis)
    achieved_power = summary_blocks.format_rate(entry["power"])
    if not hypothesis.is_test:
        return f"at the planned size, the chance of so narrow an interval is {achieved_power}"
    text = f"at the planned size its power is {achieved_power}"
    if at_planned.get("detectable") is not None and estimand.gives != "test":
        power = format_planned_percent(entry["target_power"])
        value = format_rounded_amount(at_planned["detectable"], estimand)
        text += f", and would be {power} if the {estimand.label} were {value}"
    return text


def describe_sample_size(study: DocumentContext) -> list[str]:
    size = study.size or {}
    sized = _select_sized_hypotheses(study)
    plan = study.plan
    if study.is_review:
        expected = f"The plan {study.is_} to include {format_target_size(study)}."
        return [
            expected if study.enrolment else f"No sample size was set, as every eligible study {study.was} included."
        ]
    if not study.enrolment:
        return [mark_gap("sample size and how it was determined")]
    opening = f"the plan {study.is_} to enrol {'at most ' if plan.design.interim else ''}{format_target_size(study)}"
    paragraphs = [[opening + (", a number fixed in advance" if plan.participants.planned else "")]]
    last_assumed = last_aim = ""
    for name, entry in sized.items():
        assumed = _describe_assumptions(entry, _describe_assumption_order(study, name))
        aim = _describe_aim(study, name, entry)
        if assumed != last_assumed:
            if last_assumed:
                paragraphs.append([])
            paragraphs[-1].append(assumed)
        paragraphs[-1] += filter(
            None,
            [
                (aim if aim != last_aim else "") + _describe_required_size(study, name, entry),
                _describe_planned_power(study, name, entry),
            ],
        )
        last_assumed = assumed
        last_aim = aim
    inflation_labels = {**_INFLATIONS, "loss": f"a loss of {format_planned_percent(plan.participants.expected_loss)}"}
    causes = {step["cause"] for entry in sized.values() for step in entry["inflations"] if step["factor"] > 1}
    if allowed := format_list(dict.fromkeys(text for cause, text in inflation_labels.items() if cause in causes)):
        paragraphs[-1].append(f"{'the calculation' if plan.participants.planned else 'enrolment'} allows for {allowed}")
    paragraphs[-1] += dict.fromkeys(
        parse_inline(caution) for entry in sized.values() for caution in entry.get("cautions", ())
    )
    if joint := size.get("joint"):
        joint_aim = (
            f"for {format_list(joint['powers'])} to be supported together with a power of "
            f"{format_planned_percent(joint['target_power'])}"
        )
        paragraphs[-1].append(f"{joint_aim}, {format_count(joint['participants'], study.participant_noun)} are needed")
        if plan.participants.planned:
            paragraphs[-1].append(f"at the planned size that power is {summary_blocks.format_rate(joint['power'])}")
    if unsized := [name for name in plan.hypotheses if name not in sized]:
        paragraphs[-1].append(f"the study was not sized for {format_list(unsized, 'or')}")
    return [join_sentences(*parts) for parts in paragraphs]


def build_sample_size_section(study: DocumentContext, with_exhibits: bool = False) -> list[Block]:
    blocks: list[Block] = [
        Heading("Sample size"),
        Anchor("sample-size"),
        *map(Paragraph, describe_sample_size(study)),
    ]
    if not with_exhibits or not _select_sized_hypotheses(study):
        return blocks
    tables = _build_what_if_tables(study)
    figures = [figure for key in ("power", "half_width") if (figure := _build_curve_figure(study, key))]
    verb = "shows" if len(figures) == 1 else "show"
    text = join_sentences(
        f"{tables[0].ref} shows how the size depends on the assumptions" if tables else None,
        f"{format_list(figure.ref for figure in figures)} {verb} what other sizes would give" if figures else None,
    )
    return [*blocks, Paragraph(text), *tables, *figures]


def _format_enrolled_heading(study: DocumentContext) -> str:
    """Return the heading for the size's `participants`, which counts clusters where the rows' id is the cluster."""
    size = study.size or {}
    return (
        "Clusters"
        if size.get("clusters") == size["participants"]
        else capitalize_first(pluralize_noun(study.participant_noun))
    )


def _build_what_if_tables(study: DocumentContext) -> list[Table]:
    keys = max(map(list_size_columns, _select_sized_hypotheses(study).values()), key=len)

    def build_row(label: str, entry: Entry, **style: bool) -> Row:
        return Row(
            [
                capitalize_first(label),
                *(format_fixed(entry[key]) if entry.get(key) else "out of reach" for key in keys),
            ],
            **style,
        )

    rows = []
    for name, entry in _select_sized_hypotheses(study).items():
        changes = [build_row(what_if["change"], what_if, indent=True) for what_if in entry["what_ifs"]]
        changes += [
            build_row(f"{key}: {choice['value']}", choice, indent=True)
            for key, table in entry["choices"].items()
            for choice in table
        ]
        rows += (
            [build_row(f"{name} as assumed (n counts {entry['counts']})", entry, bold=True), *changes]
            if changes
            else []
        )
    titles = {"n": "n", "participants": f"{_format_enrolled_heading(study)} to enrol", "clusters": "Clusters"}
    header = ["What if", *(titles[key] for key in keys)]
    note = "One assumption is changed at a time. The sizes under a change are approximate."
    return [Table("The sample size under other assumptions", header, rows, note)] if rows else []


def _build_curve_figure(study: DocumentContext, key: str) -> Figure | None:
    curves = {
        name: points
        for name, entry in _select_sized_hypotheses(study).items()
        if (points := [point for point in entry["curve"] if point.get(key) is not None])
    }
    if not curves:
        return None
    entries = _select_sized_hypotheses(study)
    is_power = key == "power"
    joint = (study.size or {}).get("joint", {}) if is_power else {}

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for index, (name, points) in enumerate(curves.items()):
            claim = study.plan.hypotheses[name].claim
            scale = 1 if is_power else claim.values[0]
            axes.plot(
                [point["participants"] for point in points],
                [point[key] / scale for point in points],
                **plotting.get_series_style(index),
                label=name,
            )
        if "curve" in joint:
            sizes, powers = ([point[field] for point in joint["curve"]] for field in ("participants", "power"))
            label = f"{format_list(joint['powers'])} together"
            axes.plot(sizes, powers, **{**plotting.get_series_style(len(curves)), "linewidth": 2}, label=label)
        levels = {entries[name]["target_power"] if is_power else 1 for name in curves}
        for level in levels | ({joint["target_power"]} if joint else set()):
            axes.axhline(level, **plotting.REFERENCE_LINE)
        if study.enrolment:
            axes.axvline(study.enrolment, **plotting.REFERENCE_LINE)
        axes.set(
            xlabel=f"{_format_enrolled_heading(study)} enrolled",
            ylabel="Power (%)" if is_power else "Half-width (% of the aim)",
        )
        axes.set_ylim(0, 1.02 if is_power else None)
        axes.legend(loc="lower right")
        plotting.set_percent_axis(axes, "y")

    subject = "Power" if is_power else "Half-width of the confidence interval"
    return Figure(
        f"{subject} against the number enrolled, under the assumed values. Thin dashed lines mark the aim and "
        "the planned size.",
        draw,
        (4.4, 2.8),
    )


def build_size_derivation(study: DocumentContext) -> list[Block]:
    """Return the appendix with the steps of the calculation, as `size` prints them."""
    if not _select_sized_hypotheses(study) or study.size is None:
        return []
    blocks: list[Block] = [Heading("Appendix: derivation of the sample size", 1)]
    for part in list(build_size_summary(study.plan, {**study.size, "hypotheses": _select_sized_hypotheses(study)}))[1:]:
        if isinstance(part, summary_blocks.Heading):
            blocks.append(Heading(parse_inline(part.text), 3))
        elif isinstance(part, summary_blocks.TextBlock):
            lead = mark_strong(part.lead) if part.lead[0].isdigit() else part.lead
            blocks += (
                [Paragraph(lead, "lead-in"), Items([parse_inline(line) for line in part.lines], style="working")]
                if part.lines
                else [Paragraph(lead)]
            )
    return blocks
