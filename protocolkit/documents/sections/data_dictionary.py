"""The data dictionary, as a table."""

from __future__ import annotations

from datetime import date, timedelta

from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.labels import format_expression
from protocolkit.plan.model import Variable
from protocolkit.presentation.blocks import Anchor, Block, Heading, Paragraph, Table, build_mark
from protocolkit.presentation.grammar import capitalize_first, join_sentences
from protocolkit.presentation.markup import parse_inline
from protocolkit.presentation.number_format import format_unrounded


def format_allowed_values(variable: Variable) -> str:
    if variable.type == "binary":
        return f"{variable.labels[1]}, {variable.labels[0]}"
    if variable.levels:
        return ", ".join(variable.labels)
    bounds = [
        str(date(1970, 1, 1) + timedelta(bound)) if variable.type == "date" else format_unrounded(bound)
        for bound in variable.range or ()
    ]
    return f"{' to '.join(bounds)} {variable.unit or ''}".strip()


def _build_row(study: DocumentContext, variable: Variable) -> list[str]:
    cut_points = f", cut at {', '.join(map(format_unrounded, variable.cuts))}" if variable.cuts else ""
    notes = join_sentences(
        variable.definition and parse_inline(variable.definition),
        variable.time_frame and f"when: {parse_inline(variable.time_frame)}",
        variable.formula and f"derived: {format_expression(study.plan, variable.formula)}{cut_points}",
        f"once per {study.participant_noun}" if variable.per_participant and study.plan.design.is_clustered else "",
        f"indeterminate: {', '.join(variable.indeterminate)}" if variable.indeterminate else "",
        f"missing: {', '.join(variable.missing)}" if variable.missing else "",
    )
    return [
        capitalize_first(variable.label),
        build_mark("code", variable.name),
        variable.type,
        format_allowed_values(variable),
        notes,
    ]


def build_data_dictionary(study: DocumentContext) -> list[Block]:
    plan = study.plan
    rows = [_build_row(study, variable) for variable in plan.variables.values()]
    table = Table(
        "Data dictionary",
        ["Variable", "Name", "Type", "Values", "Definition"],
        rows,
        text_columns=5,
        widths=[23, 16, 11, 19, 31],
    )
    text = (
        f"The data will have one row for each {'study' if study.is_review else plan.design.unit}, with the "
        f"variables of {table.ref}."
    )
    return [Heading("Data dictionary", 1), Anchor("variables"), Paragraph(text, "lead-in"), table]
