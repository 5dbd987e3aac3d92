"""Amendments, earlier analyses of other data, and a report's departures from the plan."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from protocolkit.documents.document_context import DocumentContext, format_date
from protocolkit.documents.labels import format_change, format_change_sides, format_change_subject
from protocolkit.presentation.blocks import Anchor, Block, Heading, Items, Paragraph, Table, mark_gap
from protocolkit.presentation.grammar import capitalize_first, format_count, format_sentence, join_sentences
from protocolkit.presentation.markup import parse_inline

Departure = Mapping[str, Any]


def select_departures(values: Mapping[str, Any], *codes: str) -> list[Departure]:
    """Return the rows of `departures` in results.json that have one of `codes`. A rehearsal has none."""
    return [row for row in values.get("departures", ()) if row.get("code") in codes]


def build_amendments(study: DocumentContext) -> list[Block]:
    if not study.history:
        return [Paragraph("This draft has not been locked, so it has no record of amendments.")]
    opening = f"The protocol was first locked on {format_date(study.history[0].date)}"
    if len(study.history) == 1:
        return [Paragraph(f"{opening}, and no amendment has been recorded.")]
    rows = [
        [
            f"Version {amendment.version}\n{format_date(amendment.date)}",
            "After" if amendment.after_data else "Before",
            "\n".join(format_sentence(format_change(study.plan, change)) for change in amendment.change_records),
            format_sentence(amendment.reason or ""),
        ]
        for amendment in study.history[1:]
    ]
    header = ["Amendment", "Before or after data were analysed", "Changes", "Reason"]
    table = Table("Amendments to the protocol", header, rows, text_columns=4, widths=[17, 15, 40, 28])
    return [Paragraph(f"{opening}; {table.ref} lists its amendments."), table]


def build_earlier_analyses(study: DocumentContext) -> list[Block]:
    """Return the date, row count and reason of each of `study.earlier_analyses`, or nothing if there is none."""
    entries = [
        join_sentences(
            f"on {format_date(run['date'])}, "
            + (
                "a data file of unrecorded size"
                if run["rows"] is None
                else f"a data file of {format_count(run['rows'], 'row')}"
            )
            + (f", as interim analysis {run['look']}" if run.get("look") else ""),
            f"reason: {parse_inline(run['reason'])}" if run["reason"] else mark_gap("reason for this analysis"),
        )
        for run in study.earlier_analyses
    ]
    opening = f"Other data had been analysed before {'this' if study.is_past_tense else 'the latest'} analysis:"
    return [Paragraph(opening), Items(entries)] if entries else []


def build_departures(study: DocumentContext, values: Mapping[str, Any]) -> list[Block]:
    tabulated = [row for row in values.get("departures", ()) if row.get("code") != "earlier-analysis"]
    blocks: list[Block] = [Anchor("departures"), Heading("Departures from the plan", 1), *build_earlier_analyses(study)]
    if tabulated:
        table = _build_table(study, values, tabulated)
        blocks += [Paragraph(f"{table.ref} sets what was done beside what was planned."), table]
    if not values["protocol"].get("prespecified_version"):
        blocks.append(
            Paragraph("No plan was locked before the data were analysed, so changes to the analyses cannot be traced.")
        )
    elif not values.get("departures"):
        blocks.append(Paragraph("The analyses were run as prespecified."))
    if deviations := study.conduct_files.conduct.get("deviations"):
        blocks += [
            Paragraph("The investigators report these deviations in conduct:"),
            Items([format_sentence(parse_inline(deviation)) for deviation in deviations]),
        ]
    return blocks + (build_amendments(study) if len(study.history) > 1 else [])


def _build_table(study: DocumentContext, values: Mapping[str, Any], departures: list[Departure]) -> Table:
    shortfall = parse_inline(study.conduct_files.conduct.get("stopped", "")) or mark_gap("reason")
    rows = [
        [
            capitalize_first(format_change_subject(study.plan, departure["what"])),
            *format_change_sides(study.plan, departure["what"], departure["planned"] or "", departure["actual"] or ""),
            capitalize_first(departure["reason"] or "")
            or (shortfall if departure.get("code") == "enrolment" else "Not recorded"),
        ]
        for departure in departures
    ]
    is_corrected = bool(select_departures(values, "correction"))
    note = join_sentences(
        "a corrected analysis takes the place of the prespecified one" if is_corrected else None,
        f"the {'other ' if is_corrected else ''}prespecified analyses are reported as planned; what an amendment "
        "changed is reported beside them, as post hoc"
        if select_departures(values, "amendment") and values["protocol"]["prespecified_version"]
        else None,
    )
    header = [
        "What",
        "Planned",
        "Amended or done" if any(departure["version"] for departure in departures) else "Done",
        "Reason",
    ]
    return Table("Departures from the plan", header, rows, note, text_columns=4, widths=[25] * 4)
