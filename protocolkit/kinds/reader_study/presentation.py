from __future__ import annotations

from itertools import product

from protocolkit.diagnostics import format_list
from protocolkit.kinds.accuracy.presentation import format_correction_note
from protocolkit.kinds.reader_study.roc_plots import build_roc_figure
from protocolkit.kinds.reader_study.spec import (
    Details,
    Options,
    Quantity,
    format_modality_suffix,
    format_reader_name,
    iter_quantities,
)
from protocolkit.presentation import estimate_blocks
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Anchor, Block, Figure, Paragraph, Row, Table, cite_exhibits
from protocolkit.presentation.contrasts import Contrast
from protocolkit.presentation.grammar import capitalize_first, conjugate_was, format_count, join_sentences
from protocolkit.presentation.number_format import format_fixed, format_significant
from protocolkit.presentation.plotting import ForestRow

_MAX_FOREST_ROWS = 46
_MAX_MISSING_IN_TEXT = 4


def _get_measure_label(context: AnalysisContext[Options, Details], measure: str) -> str:
    return {"auc": "AUC", "mean": context.get_label(context.analysis.variables[0])}.get(measure, measure)


def _index_estimate_names(
    context: AnalysisContext[Options, Details], measure: str
) -> dict[tuple[tuple[int, ...], int | None], str]:
    return {
        (quantity.tests, quantity.reader): quantity.name
        for quantity in iter_quantities(context.analysis.options)
        if quantity.measure == measure
    }


def _is_contrast(context: AnalysisContext[Options, Details], quantity: Quantity) -> bool:
    """Return whether `quantity` is a comparison to list. With two modalities the overall test is redundant."""
    return len(quantity.tests) == 2 or (not quantity.tests and len(context.analysis.options["modalities"]) > 2)


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    if not context.result["n"]:
        return estimate_blocks.describe_estimates(context, context.main_estimate_names[:1])
    readers_text = format_count(len(context.analysis.options["readers"]), "reader")
    cases = context.details.get("cases")
    reference_clause = ""
    if cases:
        reference_clause = f"; the reference standard was positive in {format_count(cases['diseased'], context.unit)}"
    clauses = []
    reported_names = set[str]()
    for measure in context.analysis.options["measures"]:
        if pair := _find_pair_names(context, measure):
            reported_names.update(pair)
            first, second = (
                f"{context.format_text(name)}{format_modality_suffix(modality)}"
                for name, modality in zip(pair, context.analysis.options["modalities"], strict=False)
            )
            clauses.append(
                f"the readers' mean {_get_measure_label(context, measure)} was {first} and {second}, "
                f"a difference of {context.format_text(pair[2], with_p_value=True)}"
            )
    clauses += [
        estimate_blocks.format_estimate_clause(context, name)
        for name in context.main_estimate_names
        if name not in reported_names
    ]
    return join_sentences(
        f"the analysis covered {readers_text} and {context.sample_description}{reference_clause}",
        *clauses,
        format_correction_note(context),
    )


def _find_pair_names(context: AnalysisContext[Options, Details], measure: str) -> list[str]:
    """Return the names of two modalities' means and their difference, if they are estimable and the only results."""
    names = _index_estimate_names(context, measure)
    if len(context.analysis.options["modalities"]) != 2 or any(2 in tests for tests, _ in names):
        return []
    pair = [names[tests, None] for tests in ((0,), (1,), (0, 1))]
    return pair if all(context.get_value(name) is not None for name in pair) else []


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    measures = context.analysis.options["measures"]
    exhibits: list[Table | Figure] = []
    if context.result["n"]:
        exhibits += [_build_readers_table(context, measure) for measure in measures]
        contrasts = [
            quantity.name for quantity in iter_quantities(context.analysis.options) if _is_contrast(context, quantity)
        ]
        if len(contrasts) > 1:
            subject = f"{context.analysis.label}: comparisons"
            exhibits.append(
                estimate_blocks.build_estimates_table(context, contrasts, subject, _format_contrasts_note(context))
            )
    estimable = [
        measure
        for measure in measures
        if context.get_value(_index_estimate_names(context, measure)[(0,), None]) is not None
    ]
    exhibits += [build_roc_figure(context)] if "auc" in estimable else []
    exhibits += [_build_forest_figure(context, measure) for measure in estimable]
    return [
        *cite_exhibits(format_headline(context), *exhibits),
        *_build_ratings_blocks(context),
        *_build_missing_blocks(context),
        *_build_components_note(context),
    ]


def _build_ratings_blocks(context: AnalysisContext[Options, Details]) -> list[Block]:
    if "ratings" not in context.details or not context.result["n"]:
        return []
    levels = context.details["ratings"]["levels"]
    counts = context.details["ratings"]["counts"]
    modalities = context.analysis.options["modalities"]
    reader_count = len(context.analysis.options["readers"])
    table = Table(
        context.format_caption(f"Ratings by {format_count(reader_count, 'reader')} against the reference standard"),
        ["Rating", *("Reference\npositive", "Reference\nnegative") * len(modalities)],
        [
            [capitalize_first(level), *(format_fixed(state[index]) for modality in counts for state in modality)]
            for index, level in enumerate(levels)
        ],
        "Each count is of readings, so a case counts once for each reader.",
        spanners=[("", 1), *((capitalize_first(modality), 2) for modality in modalities)] if modalities[0] else (),
    )
    return [Paragraph(f"{table.ref} sets the ratings against the reference standard."), Anchor("cross-table"), table]


def _format_model_note(context: AnalysisContext[Options, Details]) -> str:
    effects = "readers and cases as random" if context.analysis.method == "random" else "readers as fixed"
    return f"Intervals of the readers' means treat {effects}."


def _format_contrasts_note(context: AnalysisContext[Options, Details]) -> str:
    has_claim_method = any(
        result.hypothesis.claim.method and "_difference" in result.hypothesis.estimate
        for result in context.hypothesis_results
    )
    scope = " without a hypothesis" if has_claim_method else ""
    adjustment_note = f" Comparisons of two modalities{scope} are adjusted by Bonferroni's method."
    return _format_model_note(context) + (adjustment_note if len(context.analysis.options["modalities"]) > 2 else "")


def _build_readers_table(context: AnalysisContext[Options, Details], measure: str) -> Table:
    options = context.analysis.options
    names = _index_estimate_names(context, measure)
    measure_label = _get_measure_label(context, measure)
    tests = range(len(options["modalities"]))
    rows = [
        Row(
            [
                capitalize_first(format_reader_name(reader)),
                *(context.format_cell(names[(test,), reader_index]) for test in tests),
            ]
        )
        for reader_index, reader in enumerate(options["readers"])
    ]
    rows.append(Row(["Mean of the readers", *(context.format_cell(names[(test,), None]) for test in tests)], bold=True))
    header = ["Reader", *(capitalize_first(modality or measure_label) for modality in options["modalities"])]
    if algorithm := options["standalone"]:
        cells = [context.format_cell(names[(len(tests),), None])]
        if options["modalities"][0]:  # the algorithm belongs to no modality, so it gets a column of its own
            header.append("Standalone")
            cells = [*("" for _ in tests), *cells]
        rows.append(Row([capitalize_first(context.get_label(algorithm)), *cells]))
    note = join_sentences(
        "AUC, area under the empirical ROC curve" if measure == "auc" else None,
        context.interval_note,
        _format_model_note(context),
        context.describe_decisions(
            (name for (test_indices, _), name in names.items() if len(test_indices) == 1), has_p_values=False
        ),
        estimate_blocks.describe_not_estimable(
            context, (name for (test_indices, _), name in names.items() if len(test_indices) == 1)
        ),
    )
    subject = estimate_blocks.format_estimate_label(
        f"mean {measure_label}" if measure == "mean" else measure_label, context.get_formatter(names[(0,), None])
    )
    return Table(context.format_caption(f"{subject} of each reader"), header, rows, note)


def _build_forest_figure(context: AnalysisContext[Options, Details], measure: str) -> Figure:
    options = context.analysis.options
    names = _index_estimate_names(context, measure)
    measure_label = _get_measure_label(context, measure)
    modalities = options["modalities"]
    rows = []
    shows_readers = len(modalities) * (len(options["readers"]) + 2) <= _MAX_FOREST_ROWS
    for test, modality in enumerate(modalities):
        rows += [ForestRow(capitalize_first(modality))] if modality else []
        for reader_index, reader in enumerate(options["readers"] if shows_readers else ()):
            rows.append(
                estimate_blocks.build_forest_row(context, names[(test,), reader_index], format_reader_name(reader))
            )
        rows.append(estimate_blocks.build_forest_row(context, names[(test,), None], "mean of the readers", pooled=True))
    if algorithm := options["standalone"]:
        rows += [ForestRow("Standalone")] if modalities[0] else []
        rows.append(
            estimate_blocks.build_forest_row(context, names[(len(modalities),), None], context.get_label(algorithm))
        )
    subject = (
        f"{measure_label} of each reader (squares) and their mean (diamonds)"
        if shows_readers
        else f"Mean {measure_label}"
    )
    caption = (
        f"{context.format_caption(subject)}, with {context.confidence} confidence intervals{context.level_caveat}."
    )
    return estimate_blocks.build_forest_figure(caption, rows, context.get_formatter(names[(0,), None]), measure_label)


def _build_missing_blocks(context: AnalysisContext[Options, Details]) -> list[Block]:
    """Return the counts of missing readings by reader and modality, as a sentence or a table."""
    options = context.analysis.options
    missing = context.result["missing"]
    readers = options["readers"]
    modalities = options["modalities"]
    columns = context.analysis.outcomes[: len(readers) * len(modalities)]
    if not (total := sum(missing.get(column, 0) for column in columns)):
        return []
    policy = context.analysis.if_missing
    handling = "a case that lacked any was left out for all readers"
    handling = handling if policy == "exclude" else f"each was counted {policy.replace('-', ' ')}"
    opening = f"{format_count(total, 'reading')} {conjugate_was(total)} missing"
    missing_phrases = [
        f"{format_fixed(missing[column])} by {format_reader_name(reader)}{format_modality_suffix(modality)}"
        for column, (modality, reader) in zip(columns, product(modalities, readers), strict=True)
        if column in missing
    ]
    if len(missing_phrases) <= _MAX_MISSING_IN_TEXT:
        return [Paragraph(f"In all, {opening} ({format_list(missing_phrases)}); {handling}.")]
    rows = [
        [
            capitalize_first(format_reader_name(reader)),
            *(format_fixed(missing.get(column, 0)) for column in columns[reader_index :: len(readers)]),
        ]
        for reader_index, reader in enumerate(readers)
    ]
    header = ["Reader", *(capitalize_first(modality or "missing") for modality in modalities)]
    table = Table("Number of cases without a reading, by reader and modality", header, rows)
    return cite_exhibits(f"In all, {opening}; {handling}.", table)


def _build_components_note(context: AnalysisContext[Options, Details]) -> list[Block]:
    components = context.details.get("variance_components", {}).get("auc", {})
    if not components or None in components.values():
        return []
    component_labels = {"var_r": "reader", "var_tr": "modality by reader", "var_error": "error"}
    components_text = ", ".join(
        f"{component_labels.get(key, key.title())} {format_significant(value)}" for key, value in components.items()
    )
    return [
        Paragraph(f"For the planning of later studies, the AUC's variance components were: {components_text}.", "note")
    ]


def find_contrast(context: AnalysisContext[Options, Details], name: str) -> Contrast | None:
    options = context.analysis.options
    quantity = next(quantity for quantity in iter_quantities(options) if quantity.name == name)
    if len(quantity.tests) != 2:
        return None
    measure = _get_measure_label(context, quantity.measure)
    first, second = quantity.tests
    modalities = options["modalities"]
    if first < len(modalities):
        return Contrast(f"the reader-averaged {measure}", "for", modalities[first], modalities[second])
    readers = f"the readers ({modalities[second]})" if modalities[second] else "the readers"
    return Contrast(f"the {measure}", "for", context.get_label(str(options["standalone"])), readers)
