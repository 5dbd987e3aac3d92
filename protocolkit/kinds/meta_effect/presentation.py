from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from protocolkit.diagnostics import format_list
from protocolkit.kinds.meta_effect.spec import MEASURE_LABELS, Details, Options
from protocolkit.presentation import estimate_blocks, meta_analysis_plots, plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Figure, Row, Table, cite_exhibits
from protocolkit.presentation.grammar import capitalize_first, format_count, join_sentences
from protocolkit.presentation.number_format import BLANK, format_percent, format_unrounded

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_ZERO_CELL_PHRASES = {
    "stop": "A zero cell occurred in",
    "add-half": "0.5 was added to the cells of",
    "exclude": "A zero cell excluded",
}


def _format_sample_size(context: AnalysisContext[Options, Details]) -> str:
    participant_count = context.details.get("participants_pooled")
    return format_count(context.details["studies_pooled"], "study") + (
        f" with {format_count(participant_count, 'participant')}" if participant_count else ""
    )


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    heterogeneity_clause = f"I² was {context.format_point('i2')}" if context.get_value("i2") is not None else ""
    return join_sentences(
        f"across {_format_sample_size(context)}, {estimate_blocks.format_estimate_clause(context, 'pooled')}",
        heterogeneity_clause,
    )


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    measure = MEASURE_LABELS[context.analysis.options["measure"]]
    details = context.details
    parts = [format_headline(context)]
    if "prediction_interval" in context.estimates and context.get_value("prediction_interval", "lower") is not None:
        parts.append(
            f"the {context.get_level('prediction_interval')} prediction interval for a new study was "
            + context.get_formatter("prediction_interval").format_interval(context.estimates["prediction_interval"])
        )
    if zero_cell_studies := details["zero_cell_studies"]:
        parts.append(f"{_ZERO_CELL_PHRASES[context.analysis.options['zero_cells']]} {format_list(zero_cell_studies)}")
    if uninformative := details["uninformative_studies"]:
        parts.append(f"Left out, as giving no {measure}: {format_list(uninformative)}")
    note = (
        "For a new study, the interval is a prediction interval" if "prediction_interval" in context.estimates else ""
    )
    table = estimate_blocks.build_estimates_table(context, note=note)
    exhibits: list[Table | Figure] = [
        table.replace_caption(f"{capitalize_first(context.analysis.label)} ({_format_sample_size(context)})")
    ]
    if context.get_value("pooled") is not None:
        parts.append(meta_analysis_plots.describe_funnel_asymmetry(context, details["studies_pooled"]))
        rows = _build_study_rows(context)
        exhibits += [
            _build_study_table(context, rows, measure),
            *(
                [_build_forest_figure(context, rows, measure)]
                if len(rows) <= meta_analysis_plots.MAX_FOREST_STUDIES
                else []
            ),
        ]
        exhibits += [_build_funnel_figure(context, measure)] if details["studies_pooled"] > 2 else []
    return cite_exhibits(join_sentences(*parts), *exhibits)


def _build_study_rows(context: AnalysisContext[Options, Details]) -> list[plotting.ForestRow]:
    data = context.plot_data
    return meta_analysis_plots.build_study_forest_rows(
        data["labels"], data["effect"], context.get_formatter("pooled"), data["weight"]
    )


def _build_study_table(
    context: AnalysisContext[Options, Details], rows: list[plotting.ForestRow], measure: str
) -> Table:
    study_values = context.plot_data["figures"]
    names = context.analysis.options["columns"]
    note = context.interval_note
    if "lower" in names:  # the published limits would be a second interval beside the one that was pooled
        study_values = {}
        note = join_sentences(note, "each study's interval was recomputed from the width of its published one")
    columns = [
        (context.format_axis_label(names[key][side]), study_values[key][side])
        for side in (0, 1)
        for key in study_values
        if side < len(names[key])
    ]
    body = [
        Row(
            [
                row.label,
                *(format_unrounded(values[index]) for _, values in columns),
                row.text,
                format_percent(row.weight) if row.weight else BLANK,
            ]
        )
        for index, row in enumerate(rows)
    ]
    body.append(Row(["Pooled", *[""] * len(columns), context.format_cell("pooled"), ""], bold=True))
    header = [
        "Study",
        *(label for label, _ in columns),
        estimate_blocks.format_estimate_label(measure, context.get_formatter("pooled")),
        "Weight",
    ]
    caption = f"{capitalize_first(context.analysis.label)}: the figures, effect and weight of each study"
    return Table(caption, header, body, note, is_supplementary=len(rows) > meta_analysis_plots.MAX_FOREST_STUDIES)


def _build_forest_figure(
    context: AnalysisContext[Options, Details], rows: list[plotting.ForestRow], measure: str
) -> Figure:
    rows = [*rows, estimate_blocks.build_forest_row(context, "pooled", "Pooled", pooled=True)]
    if "prediction_interval" in context.estimates and context.get_value("prediction_interval", "lower") is not None:
        rows.append(estimate_blocks.build_forest_row(context, "prediction_interval", "Prediction for a new study"))
    caption = (
        f"Forest plot of the {measure} ({_format_sample_size(context)}). Larger squares are studies with more "
        f"weight, lines are {context.confidence} intervals, and the diamond is the pooled estimate with its "
        f"{context.get_level('pooled')} confidence interval."
    )
    return estimate_blocks.build_forest_figure(caption, rows, context.get_formatter("pooled"), measure)


def _build_funnel_figure(context: AnalysisContext[Options, Details], measure: str) -> Figure:
    data = context.plot_data
    style = context.get_formatter("pooled")
    is_pooled = data["weight"] > 0
    is_ratio = style.estimand.scale == "ratio"

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        errors = np.linspace(1e-6, 1.08, 50) * data["se"][is_pooled].max()
        axes.fill_betweenx(
            errors,
            *data["around_pooled"](errors).compute_interval(context.plan.confidence),
            color=plotting.FILL_COLOUR,
            linewidth=0,
        )
        axes.axvline(context.get_value("pooled") or 0, **plotting.REFERENCE_LINE)
        plotting.draw_scatter(axes, data["effect"].value[is_pooled], data["se"][is_pooled])
        title = "Standard error of the logarithm" if is_ratio else "Standard error"
        axes.set(ylim=(errors[-1], 0), xlabel=estimate_blocks.format_estimate_label(measure, style), ylabel=title)
        if is_ratio:
            plotting.set_log_axis(axes)

    caption = (
        f"Funnel plot of the {measure} ({_format_sample_size(context)}). The dashed line is the pooled estimate. "
        f"Without heterogeneity or bias, {context.confidence} of studies would fall in the shaded area."
    )
    return Figure(caption, draw)
