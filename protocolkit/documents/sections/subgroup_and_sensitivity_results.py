"""Subgroup results, and sensitivity analyses of missing and indeterminate results."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from protocolkit.diagnostics import format_list
from protocolkit.documents.sections.statistics import POLICIES
from protocolkit.presentation import estimate_blocks, plotting
from protocolkit.presentation.analysis_context import AnalysisContext, list_alphas
from protocolkit.presentation.blocks import FULL_WIDTH, Anchor, Block, Figure, Row, Table, cite_exhibits
from protocolkit.presentation.grammar import capitalize_first, format_count, join_sentences, pluralize_noun
from protocolkit.presentation.number_format import BLANK, format_fixed, format_p_relation, format_p_value
from protocolkit.presentation.plotting import ForestRow

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MAX_ESTIMATE_COLUMNS = 3  # of estimates side by side


def _list_compared_estimates(context: AnalysisContext) -> list[str]:
    """Return the names of the estimates that the sensitivity and subgroup tables show."""
    return [
        name for name in context.main_estimate_names if context.analysis.estimands[name].gives == "interval"
    ] or context.main_estimate_names


def _build_comparison_table(
    context: AnalysisContext,
    caption: str,
    first_heading: str,
    groups: list[tuple[str, AnalysisContext]],
    note: str,
    interaction_p_values: Mapping[str, str] | None = None,
) -> Table:
    """Return a row for each of `groups`. Estimates are columns up to `MAX_ESTIMATE_COLUMNS`, and else subheadings."""
    names = _list_compared_estimates(context)
    titles = {
        name: estimate_blocks.format_estimate_label(context.analysis.estimands[name].label, context.get_formatter(name))
        for name in names
    }

    def format_cell(group: AnalysisContext, name: str) -> str:
        if context.analysis.estimands[name].gives == "test":
            return group.format_p_clause(name) if "p" in group.estimates[name] else BLANK
        return context.get_formatter(name).format_cell(group.estimates[name])

    if len(names) <= MAX_ESTIMATE_COLUMNS:
        rows = [
            Row([label, format_fixed(group.result["n"]), *(format_cell(group, name) for name in names)])
            for label, group in groups
        ]
        p_value_rows = (
            [Row(["p for interaction", "", *(interaction_p_values.get(name, BLANK) for name in names)])]
            if interaction_p_values
            else []
        )
        label_width = {1: 40, 2: 33}.get(len(names), 27)
        widths = [label_width, 15, *[(85 - label_width) / len(names)] * len(names)] if names else []
        return Table(
            caption,
            [first_heading, capitalize_first(pluralize_noun(context.unit)), *titles.values()],
            rows + p_value_rows,
            note,
            widths=widths,
        )
    rows = []
    for name in names:
        rows.append(Row([titles[name]]))
        for index, (label, group) in enumerate(groups):
            p_cells = [interaction_p_values.get(name, BLANK) if index == 0 else ""] if interaction_p_values else []
            rows.append(
                Row(
                    [label, format_fixed(group.result["n"]), format_cell(group, name).replace("\n", " "), *p_cells],
                    indent=True,
                )
            )
    header = [
        first_heading,
        capitalize_first(pluralize_noun(context.unit)),
        "Estimate",
        *(["p for interaction"] if interaction_p_values else []),
    ]
    return Table(caption, header, rows, note)


def build_sensitivity_tables(context: AnalysisContext) -> list[tuple[Table, str]]:
    """Return `(table, purpose)` for the other ways to count indeterminate results, and for missing outcomes."""
    analysis = context.analysis
    tables = []
    extremes = {"highest": "Imputed for the highest estimates", "lowest": "Imputed for the lowest estimates"}
    for key, declared, policy_labels, subject in (
        ("if_indeterminate", analysis.indeterminate, POLICIES, "indeterminate results"),
        ("if_missing", analysis.if_missing, extremes, "missing outcomes"),
    ):
        if others := context.result.get(key):
            groups = [(f"{capitalize_first(POLICIES[declared])} (main analysis)", context)]
            groups += [
                (capitalize_first(policy_labels[policy]), context.replace_result(result))
                for policy, result in others.items()
            ]
            caption = f"{capitalize_first(analysis.label)}, under each way to count {subject}"
            table = _build_comparison_table(context, caption, capitalize_first(subject), groups, context.interval_note)
            tables.append((table, f"shows how far the estimates depend on the handling of {subject}"))
    return tables


def build_subgroup_results(context: AnalysisContext, variable: str, kind_tables: list[Table]) -> list[Block]:
    """Return the results in subgroups by `variable`. `kind_tables` come from the kind's presenter."""
    entry = context.result["subgroups"][variable]
    label = context.get_label(variable)
    names = _list_compared_estimates(context)
    groups = context.list_subgroups(variable)
    tests = {name: entry["interaction"][name] for name in names if name in entry["interaction"]}
    interaction_p_values = {name: format_p_value(test["p"], list_alphas(context.plan)) for name, test in tests.items()}
    unknown = entry["unknown"] and f"the subgroup is unknown for {format_count(entry['unknown'], context.unit)}"
    reasons = dict.fromkeys(estimate_blocks.describe_not_estimable(group, names) for _, group in groups)
    note = join_sentences(context.interval_note if tests else "", unknown or None, *reasons)
    table = _build_comparison_table(
        context,
        f"{capitalize_first(context.analysis.label)}, in subgroups by {label}",
        capitalize_first(label),
        groups,
        note,
        interaction_p_values,
    )
    contrasts = [name for name in tests if context.analysis.estimands[name].null is not None] or list(tests)
    p_clauses = format_list(
        f"{format_p_relation(tests[name]['p'], list_alphas(context.plan))} "
        + f"for the {context.analysis.estimands[name].label}"
        for name in contrasts
    )
    if not contrasts:
        return cite_exhibits(f"The analysis was repeated in subgroups by {label}", *kind_tables, table)
    figure = _build_subgroup_forest(context, label, contrasts[:4], [*groups, ("All", context)])
    text = f"Between subgroups by {label}, the test of interaction gave {p_clauses}"
    return [Anchor("further-results"), *cite_exhibits(text, *kind_tables, table, figure)]


def _build_subgroup_forest(
    context: AnalysisContext, label: str, names: list[str], groups: list[tuple[str, AnalysisContext]]
) -> Figure:
    def build_row(name: str, level: str, group_context: AnalysisContext) -> ForestRow:
        text = context.get_formatter(name).format_cell(group_context.estimates[name])
        return ForestRow(level, *group_context.get_value_and_limits(name), text, pooled=group_context is context)

    def draw(canvas: Canvas) -> None:
        for axes, name in zip(canvas.subplots(len(names), squeeze=False)[:, 0], names, strict=True):
            estimate_blocks.draw_estimate_forest(
                axes,
                [build_row(name, *group) for group in groups],
                context.get_formatter(name),
                context.analysis.estimands[name].label,
            )

    caption = join_sentences(
        context.format_caption(f"{context.analysis.label}, in subgroups by {label}"),
        f"squares and lines are estimates with {context.confidence} confidence intervals{context.level_caveat}, and a "
        "diamond is the estimate for all",
        "a dashed line marks no effect"
        if any(context.analysis.estimands[name].null is not None for name in names)
        else "",
    )
    return Figure(
        caption, draw, (FULL_WIDTH, min(len(names) * (plotting.compute_forest_height(len(groups)) - 0.15), 8.0))
    )
