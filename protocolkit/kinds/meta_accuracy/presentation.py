from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from protocolkit.kinds.meta_accuracy.spec import Details, Options
from protocolkit.presentation import estimate_blocks, meta_analysis_plots, plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import FULL_WIDTH, Block, Figure, Row, Table, cite_exhibits
from protocolkit.presentation.diagnostic_plots import draw_roc_axes
from protocolkit.presentation.grammar import capitalize_first, format_count, join_sentences
from protocolkit.presentation.number_format import format_fixed, format_percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MEASURES = ("sensitivity", "specificity")


def _format_sample_size(context: AnalysisContext[Options, Details]) -> str:
    participant_count = context.details["with_disease"] + context.details["without_disease"]
    return f"{format_count(context.result['n'], 'study')} with {format_count(participant_count, 'participant')}"


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    clauses = ", and ".join(estimate_blocks.format_estimate_clause(context, name) for name in _MEASURES)
    return join_sentences(
        f"across {_format_sample_size(context)} ({context.details['with_disease']:,} with the disease), {clauses}"
    )


def _format_heterogeneity(context: AnalysisContext[Options, Details]) -> str:
    details = context.details
    ranges = " and ".join(
        f"from {format_percent(low)} to {format_percent(high)} for {name}"
        for name, (low, high) in details["ranges"].items()
    )
    parts = [f"in single studies, results ranged {ranges}" if ranges else ""]
    if sds := details.get("logit_sd"):
        correlation = (
            f" (correlation {format_fixed(details['correlation'], 2)})" if details["correlation"] is not None else ""
        )
        parts.append(
            f"Between studies, the standard deviation was {format_fixed(sds['sensitivity'], 2)} "
            "for logit sensitivity and "
            f"{format_fixed(sds['specificity'], 2)} for logit specificity{correlation}"
        )
    return join_sentences(*parts)


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    study_count = context.result["n"]
    table = estimate_blocks.build_estimates_table(context)
    exhibits: list[Table | Figure] = [
        table.replace_caption(f"{capitalize_first(context.analysis.label)} ({_format_sample_size(context)})")
    ]
    if study_count and context.analysis.role != "sensitivity":  # which would repeat the main analysis's studies
        rows = {
            name: meta_analysis_plots.build_study_forest_rows(
                context.plot_data["labels"], context.plot_data[name], context.get_formatter(name)
            )
            for name in _MEASURES
        }
        exhibits += [
            _build_study_table(context, rows),
            *([_build_forest_figure(context, rows)] if study_count <= meta_analysis_plots.MAX_FOREST_STUDIES else []),
            _build_summary_roc_figure(context),
        ]
        if context.estimates["funnel_asymmetry"].get("p") is not None:
            exhibits.append(_build_funnel_figure(context))
    return cite_exhibits(
        join_sentences(
            format_headline(context),
            _format_heterogeneity(context),
            meta_analysis_plots.describe_funnel_asymmetry(context, study_count),
        ),
        *exhibits,
    )


def _build_study_table(context: AnalysisContext[Options, Details], rows: dict[str, list[plotting.ForestRow]]) -> Table:
    body = [
        Row(
            [
                label,
                *(f"{cells[index]:,.0f}" for cells in context.plot_data["cells"]),
                *(rows[name][index].text for name in _MEASURES),
            ]
        )
        for index, label in enumerate(context.plot_data["labels"])
    ]
    body.append(Row(["Summary", "", "", "", "", *map(context.format_cell, _MEASURES)], bold=True))
    note = f"{context.interval_note} TP, true positives; FP, false positives; FN, false negatives; TN, true negatives."
    return Table(
        f"{capitalize_first(context.analysis.label)}: the two-by-two table and the accuracy of each study",
        ["Study", "TP", "FP", "FN", "TN", *map(capitalize_first, _MEASURES)],
        body,
        note,
        is_supplementary=context.result["n"] > meta_analysis_plots.MAX_FOREST_STUDIES,
    )


def _build_forest_figure(
    context: AnalysisContext[Options, Details], rows: dict[str, list[plotting.ForestRow]]
) -> Figure:
    limits = [
        *(row.lower for name in _MEASURES for row in rows[name]),
        *(context.get_value(name, "lower") for name in _MEASURES),
    ]
    min_limit = min((limit for limit in limits if limit is not None), default=0)

    def draw(canvas: Canvas) -> None:
        for axes, name in zip(canvas.subplots(1, 2), _MEASURES, strict=True):
            panel_rows = [*rows[name], estimate_blocks.build_forest_row(context, name, "Summary", pooled=True)]
            panel_rows = [
                replace(
                    row,
                    text=re.sub(r"%(?! CI| repeated)", "", row.text),
                    label=row.label if name == _MEASURES[0] else "",
                )
                for row in panel_rows
            ]
            plotting.draw_forest(
                axes,
                panel_rows,
                f"{capitalize_first(name)} (%)",
                percent=True,
                limits=(np.floor(10 * min_limit) / 10, 1.01),
            )

    caption = (
        f"Paired forest plots of sensitivity and specificity ({_format_sample_size(context)}). Lines are "
        f"{context.confidence} confidence intervals{context.level_caveat}, and diamonds the summary estimates."
    )
    return Figure(caption, draw, (FULL_WIDTH, plotting.compute_forest_height(context.result["n"] + 1)))


def _build_summary_roc_figure(context: AnalysisContext[Options, Details]) -> Figure:
    data = context.plot_data

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        sizes = np.sum(data["cells"], axis=0)
        coordinates = 1 - data["specificity"].value, data["sensitivity"].value
        # Shrink the markers of many studies, so that they do not cover the summary point.
        marker_scale = min(meta_analysis_plots.MAX_FOREST_STUDIES / len(sizes), 1) ** 0.5
        axes.scatter(
            *coordinates,
            s=(12 + 110 * sizes / sizes.max()) * marker_scale,
            facecolors="none",
            edgecolors=plotting.GREY,
            linewidths=0.7 * marker_scale,
            rasterized=len(sizes) > plotting.MAX_VECTOR_POINTS,
            label="Study",
            clip_on=False,
        )
        if "regions" in data:
            if (curve := data["curve"])[0] is not None:
                axes.plot(1 - curve[1], curve[0], color=plotting.TEXT_COLOUR, linewidth=1, label="Summary ROC curve")
            for index, (region, name) in enumerate(
                zip(data["regions"](context.plan.confidence), ("confidence", "prediction"), strict=True)
            ):
                axes.plot(
                    1 - region[1],
                    region[0],
                    label=f"{context.confidence} {name} region",
                    **plotting.get_series_style(index),
                )
            sensitivity, specificity = (context.get_value(name) or 0 for name in _MEASURES)
            axes.plot(1 - specificity, sensitivity, "D", color=plotting.ACCENT_COLOUR, label="Summary point")
        draw_roc_axes(axes)
        axes.legend(loc="lower right")

    regions_note = (
        " The confidence region is for the summary point, and the prediction region for a new study's true accuracy."
        " The curve spans only the observed specificities."
    )
    caption = f"Summary ROC plot ({_format_sample_size(context)}). Larger circles are larger studies."
    if "regions" in data:
        caption += regions_note
    return Figure(caption, draw, (3.9, 3.7))


def _build_funnel_figure(context: AnalysisContext[Options, Details]) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        ratios, errors = context.plot_data["funnel"]
        plotting.draw_scatter(axes, ratios, errors)
        axes.set(ylim=(1.1 * errors.max(), 0), xlabel="Diagnostic odds ratio", ylabel="1 / √(effective sample size)")
        plotting.set_log_axis(axes)

    p_text = context.format_p_clause("funnel_asymmetry")
    caption = f"Deeks' funnel plot ({_format_sample_size(context)}; {p_text}). Larger studies lie higher."
    return Figure(caption, draw, (4.2, 3.0))
