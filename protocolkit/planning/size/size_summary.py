"""The derivation of a sample size, so that an ethics board can follow it by hand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from statistics import NormalDist
from typing import Any, cast

from protocolkit.diagnostics import format_list
from protocolkit.plan.hypothesis_text import format_null_and_alternative, format_planned_value
from protocolkit.plan.model import Estimand, Hypothesis, Plan
from protocolkit.plan.plurals import pluralize_noun
from protocolkit.planning.size.size_types import HypothesisSize, StudySize
from protocolkit.planning.summary_blocks import (
    Heading,
    SummaryBlock,
    TableBlock,
    TextBlock,
    format_rate,
    format_stated_percent,
)

_POWER_METHOD_LABELS = {
    "distribution": "from the distribution of its test statistic",
    "enumeration": "by exact enumeration of the possible results",
    "simulation": "from {studies:,} simulated studies",
    "large-sample": "from its large-sample standard error",
}
_COLUMN_LABELS = {"participants": "to enrol"}


def format_rounded_amount(value: float, estimand: Estimand, is_width: bool = False) -> str:
    """Format `value` to three significant digits, in the unit of `estimand`."""
    return format_planned_value(float(f"{value:.3g}"), estimand, is_width)


def format_participant_count(plan: Plan, count: int) -> str:
    noun = "study" if plan.design.type == "systematic-review" else "participant"
    return f"{count:,} {noun if count == 1 else pluralize_noun(noun)}"


def describe_enrolment(plan: Plan, counts: Mapping[str, Any]) -> str:
    """Return the `participants` of `counts` in words, with any `clusters`: "1,140 participants in 38 clusters"."""
    if "clusters" not in counts:
        return format_participant_count(plan, counts["participants"])
    clusters = f"{counts['clusters']:,} clusters"
    if plan.design.cluster_variable not in (None, plan.participant_id):
        return f"{format_participant_count(plan, counts['participants'])} in {clusters}"
    return (
        f"{clusters} with about {counts['people']:,} {pluralize_noun(plan.design.unit)}"
        if "people" in counts
        else clusters
    )


def build_size_summary(plan: Plan, values: Mapping[str, Any]) -> Iterator[SummaryBlock]:
    """Yield the derivation of `values`, a StudySize that was computed or read from a lock."""
    size = cast(StudySize, values)
    yield _build_overview(plan, size)
    for name, entry in size["hypotheses"].items():
        hypothesis = plan.hypotheses[name]
        yield Heading(f"{name} ({hypothesis.role}): {hypothesis.statement}")
        yield from _build_derivation(plan, hypothesis, entry)
        if "at_planned" in entry and size["planned"]:
            yield _describe_planned_size(plan.get_estimand(hypothesis), entry, size["planned"])
        yield from _build_alternative_tables(entry)
    if joint := size.get("joint"):
        yield Heading("All primary hypotheses together")
        lead = f"For all to be supported with a power of {joint['target_power']:.0%}, enrol {joint['participants']:,}."
        power_lines = [f"{name}: {format_rate(power)}" for name, power in joint["powers"].items()]
        yield TextBlock(
            f"{lead} The powers with {size['participants']:,}:", [*power_lines, f"all: {format_rate(joint['power'])}"]
        )
        if len({plan.hypotheses[name].analysis for name in joint["powers"]}) > 1:
            yield TextBlock(
                "Analyses of the same variables share one data set. Different outcomes are taken to be unrelated."
            )


def _build_overview(plan: Plan, size: StudySize) -> TextBlock:
    groups = format_list(
        f"{count:,} {label}" for label, count in size.get("group_clusters", size.get("groups", {})).items()
    )
    enrolled = describe_enrolment(plan, size) + (f" ({groups})" if groups else "")
    if (joint := size.get("joint")) and size["needed"] == joint["participants"]:
        driver = f"{format_list(joint['powers'])} together need"
    else:
        driver = f"{size['driven_by']} needs"
    if size["planned"]:
        lead = f"The protocol plans {enrolled}." + (f" {driver} {size['needed']:,}." if size["needed"] else "")
    else:
        lead = f"Enrol {enrolled}, as {driver}."
    notes = [
        f"{name} ({plan.hypotheses[name].role}) is not sized. {reason}" for name, reason in size["unsized"].items()
    ]
    for name, entry in size["hypotheses"].items():
        if entry["participants"] > (size["participants"] or 0) and name != size["driven_by"]:
            notes.append(f"{name} ({plan.hypotheses[name].role}) would need {entry['participants']:,}.")
    notes += dict.fromkeys(caution for entry in size["hypotheses"].values() for caution in entry["cautions"])
    if plan.design.interim:
        notes.append("That is the most: the study may stop at an earlier look.")
    return TextBlock(lead, notes)


def _build_derivation(plan: Plan, hypothesis: Hypothesis, entry: HypothesisSize) -> Iterator[SummaryBlock]:
    estimand = plan.get_estimand(hypothesis)
    z = NormalDist().inv_cdf
    claim = format_null_and_alternative(hypothesis.claim, estimand)[1]
    if hypothesis.is_test:
        multiplicity_note = (
            f" ({hypothesis.alpha:g} shared for multiplicity)" if entry["alpha"] != hypothesis.alpha else ""
        )
        sides = "two" if entry["sides"] == 2 else "one"
        z_alpha = -z(entry["alpha"] / entry["sides"])
        levels = [
            f"{sides}-sided alpha = {entry['alpha']:.4g}{multiplicity_note}; zα = {z_alpha:.5g}",
            f"power = {format_stated_percent(entry['target_power'])}; zβ = {z(entry['target_power']):.5g}",
        ]
    else:
        levels = [
            f"confidence = {format_stated_percent(entry['confidence'])}; z = {z((1 + entry['confidence']) / 2):.5g}"
        ]
    yield TextBlock(f"To show that {claim}.", levels)
    source = f"Source: {entry['source']}" if entry["source"] else "The protocol gives no `source` for them."
    assumed = [f"{assumption['name']}: {assumption['value']}" for assumption in entry["assumptions"]]
    yield TextBlock("1. Assumptions", [*assumed, source, *entry["caveats"]])
    formula = entry["formula"]
    yield TextBlock(f"2. By {formula['name']}: {formula['n']:,} {entry['counts']}", formula["steps"])
    counts = entry["counts"] + (", before clustering" if plan.analyses[hypothesis.analysis].clustered else "")
    yield TextBlock(
        f"3. The planned analysis needs {entry['n']:,} {counts}", _describe_planned_analysis(estimand, entry)
    )
    cluster_suffix = " to whole clusters" if "clusters" in entry else ""
    group_suffix = " in each group" if plan.analyses[hypothesis.analysis].groups else ""
    yield TextBlock(
        f"4. To enrol, rounded up{cluster_suffix}{group_suffix}: {describe_enrolment(plan, entry)}",
        list(_describe_inflations(entry)),
    )


def _describe_planned_analysis(estimand: Estimand, entry: HypothesisSize) -> list[str]:
    method_label = _POWER_METHOD_LABELS[entry["found_by"]].format(studies=entry["simulated_studies"])
    power = entry["power_at_n"]
    if "half_width" in entry:
        half_width = format_rounded_amount(entry["half_width"], estimand, True)
        lines = [f"At the assumed values its half-width is then {half_width}."]
        if power is not None:
            probability = format_rate(power, 0)
            lines.append(f"The chance that the real interval is narrow enough is {probability}, {method_label}.")
        return lines
    lines = [f"Its power is then {format_rate(power or 0)}, {method_label}."]
    if entry["found_by"] == "enumeration":
        lines.append("Such a power saw-tooths with n, so it must also hold at the next 10 sizes.")
    if entry["n"] < entry["formula"]["n"]:
        lines.append("The formula is cautious here: it asks for more than the planned analysis needs.")
    return lines


def _describe_inflations(entry: HypothesisSize) -> Iterator[str]:
    before = f"{entry['n']:,}"
    for step in entry["inflations"]:
        after = f"{step['result']:,.{0 if round(step['result'], 6).is_integer() else 2}f}"
        yield f"{before} {step['working']} = {after}: {step['words']}"
        before = after
    if interim := entry.get("interim"):
        looks = (f"{z:.3f} at {fraction:.0%}" for fraction, z in zip(interim["looks"], interim["z"], strict=True))
        yield f"The boundaries are z = {format_list(looks)} of the information."
    if events := entry.get("events"):
        yield f"The power needs {events['needed']:,} events. The enrolment must give the {events['planned']:,} planned."


def _describe_planned_size(estimand: Estimand, entry: HypothesisSize, planned: int) -> TextBlock:
    at_planned = entry["at_planned"]
    lines = []
    if entry["power"] is not None:
        quantity = "power" if "detectable" in at_planned else "chance of an interval that is narrow enough"
        lines.append(f"The {quantity} is {format_rate(entry['power'])}.")
    if half_width := at_planned.get("half_width"):
        lines.append(f"At the assumed values the half-width is {format_rounded_amount(half_width, estimand, True)}.")
    if "detectable" in at_planned:
        power = f"{format_stated_percent(entry['target_power'])} power"
        value = at_planned["detectable"]
        if value is not None and estimand.gives == "test":
            lines.append(f"It has {power} for differences {value:.3g} times those assumed.")
        elif value is not None:
            lines.append(
                f"The smallest effect with {power}: the {estimand.label} is {format_rounded_amount(value, estimand)}."
            )
    return TextBlock(f"5. With the {planned:,} planned participants: {at_planned['n']:,} {entry['counts']}", lines)


def list_size_columns(entry: Mapping[str, Any]) -> list[str]:
    """Return the keys of the numbers in a table of what-ifs. `clusters` is one where `participants` counts people."""
    has_both_counts = entry.get("clusters", entry["participants"]) != entry["participants"]
    return ["n", "participants", "clusters"] if has_both_counts else ["n", "participants"]


def _build_alternative_tables(entry: HypothesisSize) -> Iterator[SummaryBlock]:
    keys = list_size_columns(entry)

    def format_counts(row: Mapping[str, Any]) -> list[str]:
        return [f"{row[key]:,}" if row.get(key) else "out of reach" for key in keys]

    if entry["what_ifs"]:
        rows = [[row["change"], *format_counts(row)] for row in entry["what_ifs"]]
        header = ["What if, one at a time (approximate)", *map(_COLUMN_LABELS.get, keys, keys)]
        yield TableBlock(header, [["as assumed", *format_counts(entry)], *rows])
    for key, table in entry["choices"].items():
        yield TableBlock(
            [key, entry["counts"], *map(_COLUMN_LABELS.get, keys[1:], keys[1:])],
            [[str(row["value"]), *format_counts(row)] for row in table],
        )
