"""Two binary tests in the same rows, or one in two groups."""

from __future__ import annotations

from protocolkit.kinds.accuracy import presentation as accuracy_presentation
from protocolkit.kinds.accuracy.measures import COMPARED_MEASURES
from protocolkit.kinds.compare_accuracy.spec import Details, Options
from protocolkit.presentation import estimate_blocks
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Table, cite_exhibits
from protocolkit.presentation.grammar import capitalize_first, format_count, join_sentences, pluralize_noun


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    # The two error rates only restate sensitivity and specificity.
    names = [
        name
        for name, estimand in context.analysis.estimands.items()
        if estimand.column and (not name.startswith("false_") or name in context.main_estimate_names)
    ]
    note = join_sentences(
        accuracy_presentation.format_difference_order(context), accuracy_presentation.format_correction_note(context)
    )
    prevalence = ""
    if "prevalence" in context.estimates and context.get_value("prevalence") is not None:
        prevalence = f"the prevalence was {context.format_text('prevalence')}"
    blocks = cite_exhibits(
        join_sentences(format_headline(context), prevalence),
        estimate_blocks.build_estimates_table(context, names, note=note),
    )
    if context.analysis.role == "primary" and "pairs" in context.details:
        blocks += _build_discordance_blocks(context)
    if context.analysis.role == "primary" or context.analysis.options["prevalences"]:
        blocks += accuracy_presentation.build_post_test_blocks(context, accuracy_presentation.get_side_labels(context))
    return [*blocks, *accuracy_presentation.build_verification_blocks(context)]


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    measure_by_name = {f"{measure}_difference": measure for measure in COMPARED_MEASURES}
    first, *others = (
        accuracy_presentation.format_measure_contrast(context, measure, with_intervals=True)
        for name, measure in measure_by_name.items()
        if name in context.main_estimate_names
    )
    other_clauses = (
        estimate_blocks.format_estimate_clause(context, name)
        for name in context.main_estimate_names
        if name not in measure_by_name
    )
    return join_sentences(
        f"among {context.sample_description}, {first}",
        *others,
        *other_clauses,
        accuracy_presentation.format_correction_note(context),
    )


def build_subgroup_tables(context: AnalysisContext[Options, Details], variable: str) -> list[Table]:
    """Return the table of sensitivity and specificity of each test or group, by level of `variable`."""
    sides = accuracy_presentation.get_side_labels(context)
    measures = ("sensitivity", "specificity")
    rows = [
        [level, *(subgroup.format_cell(measure + suffix) for measure in measures for suffix in sides)]
        for level, subgroup in context.list_subgroups(variable)
    ]
    test_labels = accuracy_presentation.format_test_labels(context)
    table = Table(
        context.format_caption(f"sensitivity and specificity of {test_labels}, by {context.get_label(variable)}"),
        [
            capitalize_first(context.get_label(variable)),
            *(capitalize_first(label) for _ in measures for label in sides.values()),
        ],
        rows,
        join_sentences(context.interval_note, accuracy_presentation.format_correction_note(context)),
        spanners=[("", 1), *((capitalize_first(measure), 2) for measure in measures)],
    )
    return [table]


def _build_discordance_blocks(context: AnalysisContext[Options, Details]) -> list[Block]:
    first, second = accuracy_presentation.get_side_labels(context).values()
    pairs = context.details["pairs"]
    unit = context.unit
    diseased = pairs["diseased"]
    healthy = pairs["healthy"]
    patterns = {
        "both": "Both positive",
        "first_only": f"Only {first} positive",
        "second_only": f"Only {second} positive",
        "neither": "Both negative",
    }
    reference = context.plan.variables[str(context.analysis.reference)]
    table = Table(
        context.format_caption(f"paired results of {first} and {second}"),
        ["Results", *(capitalize_first(label) for label in reversed(reference.labels))],
        [[row_label, str(diseased[key]), str(healthy[key])] for key, row_label in patterns.items()],
        f"Cells count {pluralize_noun(unit)}, with results as they were analysed.",
        spanners=[("", 1), (capitalize_first(reference.label), 2)],
    )
    text = (
        f"Of {format_count(sum(diseased.values()), unit)} with the disease, "
        f"{diseased['first_only']} counted as positive on"
        f" {first} alone and {diseased['second_only']} on {second} alone. Of {sum(healthy.values())} without it,"
        f" those numbers were {healthy['first_only']} and {healthy['second_only']}."
    )
    return cite_exhibits(text, table)
