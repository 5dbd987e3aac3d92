"""One analysis in Results: its kind's presenter, and what the engine adds for every kind."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from protocolkit.diagnostics import format_list
from protocolkit.documents.attrition import LEFT_OUT, format_left_out
from protocolkit.documents.sections import subgroup_and_sensitivity_results
from protocolkit.documents.sections.statistics import POLICIES
from protocolkit.kinds import get_kind
from protocolkit.presentation import method_catalog
from protocolkit.presentation.analysis_context import AnalysisContext, list_alphas
from protocolkit.presentation.blocks import Anchor, Block, Paragraph, Row, Table
from protocolkit.presentation.grammar import capitalize_first, join_sentences, pluralize_noun
from protocolkit.presentation.number_format import format_fixed, format_p_value, format_statistic
from protocolkit.rendering.article import iter_block_texts

CitedTable = tuple[Table, str]  # a table, and the phrase that follows its reference in the text


def format_headline(context: AnalysisContext) -> str:
    return get_kind(context.analysis.kind).load_presenter().format_headline(context)


def list_printed_estimates(context: AnalysisContext) -> list[str]:
    """Return the names of the estimates that Results prints."""
    list_printed = get_kind(context.analysis.kind).load_presenter().list_printed_estimates
    return list_printed(context) if list_printed else list(context.analysis.estimands)


def build_analysis_results(context: AnalysisContext) -> list[Block]:
    presenter = get_kind(context.analysis.kind).load_presenter()
    blocks = list(presenter.build_results(context))
    if text := _describe_left_out(context):
        paragraph_index = next(index for index, block in enumerate(blocks) if isinstance(block, Paragraph))
        blocks[paragraph_index] = Paragraph(join_sentences(*iter_block_texts(blocks[paragraph_index]), text))
    extra_tables = [
        *_build_cross_table(context),
        *_build_checks_table(context),
        *subgroup_and_sensitivity_results.build_sensitivity_tables(context),
    ]
    if extra_tables:
        blocks.append(Paragraph(join_sentences(*(f"{table.ref} {purpose}" for table, purpose in extra_tables))))
    for index, (table, _) in enumerate(extra_tables):
        blocks += [Anchor("cross-table" if index == 0 and "cross_tables" in context.result else ""), table]
    for variable in context.result.get("subgroups", ()):
        tables = presenter.build_subgroup_tables(context, variable) if presenter.build_subgroup_tables else []
        blocks += subgroup_and_sensitivity_results.build_subgroup_results(context, variable, tables)
    return blocks


def _describe_left_out(context: AnalysisContext) -> str:
    analysis = context.analysis
    result = context.result
    causes = [
        f"{format_left_out(context.plan, analysis, cause, count)} {LEFT_OUT[cause][0]}"
        for cause, count in result["left_out"].items()
    ]
    imputations = []
    for state, policy in (("missing", analysis.if_missing), ("indeterminate", analysis.indeterminate)):
        counts = {
            name: n for name, n in result[state].items() if name in analysis.outcomes and name in context.plan.variables
        }
        if counts and policy != "exclude":
            count_text = format_list(f"{n:,} for {context.get_label(name)}" for name, n in counts.items())
            count_text = count_text if len(analysis.outcomes) > 1 else f"n\u00a0=\u00a0{sum(counts.values()):,}"
            imputations.append(f"{state} results ({count_text}) were {POLICIES[policy]}")
    return join_sentences(f"this analysis excluded {format_list(causes)}" if causes else None, *imputations)


def _build_cross_table(context: AnalysisContext) -> list[CitedTable]:
    tables: Mapping[str, Any] = context.result.get("cross_tables", {})
    if not tables:
        return []
    reference = context.plan.variables[str(context.analysis.reference)]
    state_labels = {
        "positive": reference.labels[1],
        "negative": reference.labels[0],
        "indeterminate": "indeterminate",
        "missing": "missing",
    }
    cells = [row for table in tables.values() for row in table.values()]
    states = [state for state in state_labels if state in ("positive", "negative") or any(row[state] for row in cells)]
    rows = []
    for name, table in tables.items():
        if len(tables) > 1:
            rows.append(Row([capitalize_first(context.get_label(name))]))
        for result in state_labels:
            if result in ("positive", "negative") or any(table[result].values()):
                counts = [table[result][state] for state in states]
                rows.append(
                    Row([capitalize_first(result), *map(format_fixed, [*counts, sum(counts)])], indent=len(tables) > 1)
                )
    totals = [sum(row[state] for row in next(iter(tables.values())).values()) for state in states]
    rows.append(Row(["Total", *map(format_fixed, [*totals, sum(totals)])], bold=True))
    tests = format_list(map(context.get_label, tables))
    cross_table = Table(
        f"Results of {tests} against the reference standard, in numbers of {pluralize_noun(context.analysis.unit)}",
        [
            capitalize_first(tests) if len(tables) == 1 else "Result",
            *(capitalize_first(state_labels[state]) for state in states),
            "Total",
        ],
        rows,
        spanners=[("", 1), (f"Reference standard: {reference.label}", len(states)), ("", 1)],
    )
    return [(cross_table, "sets the results against the reference standard")]


def _build_checks_table(context: AnalysisContext) -> list[CitedTable]:
    checks = context.details.get("checks")
    if not checks:
        return []
    rows = [
        [
            capitalize_first(check["name"]),
            capitalize_first(method_catalog.get_method_name(check.get("method", ""))),
            capitalize_first(check.get("finding") or ""),
            format_statistic(check.get("statistic")),
            format_p_value(check.get("p"), list_alphas(context.plan)),
        ]
        for check in checks
    ]
    header = ["Assumption", "Check", "Finding", "Statistic", "p value"]
    table = Table(f"{capitalize_first(context.analysis.label)}: checks of assumptions", header, rows, text_columns=3)
    return [(table, "gives the checks of the method's assumptions")]
