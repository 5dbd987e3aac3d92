from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from protocolkit.diagnostics import format_list
from protocolkit.kinds.survival.spec import (
    Details,
    GroupCounts,
    Options,
    format_group_suffix,
    format_ratio_label,
    format_survival_name,
    map_ratio_names,
)
from protocolkit.plan.model import Analysis, Plan
from protocolkit.presentation import estimate_blocks, plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import MAX_FIGURE_HEIGHT, Block, Figure, Table, cite_exhibits
from protocolkit.presentation.contrasts import Contrast, build_level_contrast, format_group
from protocolkit.presentation.grammar import capitalize_first, format_count, join_sentences, pluralize_noun
from protocolkit.presentation.number_format import BLANK, format_proportion, format_significant
from protocolkit.stats.numerics import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_NOT_REACHED = "not reached"
_MAX_STEPS = 1500
_MAX_CENSOR_MARKS = 300
_MAX_BANDS = 3
_MAX_ESTIMATES_PER_SENTENCE = 3


def _list_ratio_names(context: AnalysisContext[Options, Details]) -> list[str]:
    return [name for name in context.analysis.estimands if name.startswith("hazard_ratio")]


def _is_median_unreached(context: AnalysisContext[Options, Details], group: str | None) -> bool:
    """Return whether `group` has a Kaplan-Meier curve, and it stays above one half."""
    counts = context.details.get("groups")
    has_curve = counts is not None and (group is None or counts[group]["n"] > 0)
    return has_curve and context.get_value(f"median{format_group_suffix(group)}") is None


def _format_median(context: AnalysisContext[Options, Details], group: str | None, in_cell: bool = False) -> str:
    """Format the median of `group`, with "not reached" for a value or limit beyond follow-up."""
    name = f"median{format_group_suffix(group)}"
    style = context.get_formatter(name)
    record = context.estimates[name]
    value, lower, upper = context.get_value_and_limits(name)
    if value is None and not _is_median_unreached(context, group):
        return context.format_cell(name) if in_cell else context.format_text(name)
    number, lower_text, upper_text = style.format_with_limits(record)
    point = _NOT_REACHED if value is None else number if in_cell else style.format_with_unit(record)
    if lower is None:
        return point
    interval = f"{lower_text} to {_NOT_REACHED if upper == np.inf else upper_text}"
    labelled_interval = f"{style.format_interval_name(record)} {interval}"
    return (
        f"{point} [{labelled_interval if 'level' in record else interval}]"
        if in_cell
        else f"{point} ({labelled_interval})"
    )


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    options = context.analysis.options
    groups = context.analysis.groups
    opening = f"among {context.sample_description}, {format_count(context.details['events'], 'event')} occurred"
    if (median_follow_up := context.details.get("median_follow_up")) is not None:
        time_unit = context.plan.variables[options["time"]].unit or ""
        opening += f" during a median follow-up of {format_significant(median_follow_up)} {time_unit}"
    claimed = [name for name in context.main_estimate_names if name.startswith("survival.")]
    if not groups:
        median = f"the {context.analysis.estimands['median'].label} was {_format_median(context, None)}"
        return join_sentences(
            opening,
            median,
            *(estimate_blocks.format_estimate_clause(context, name) for name in claimed[:_MAX_ESTIMATES_PER_SENTENCE]),
        )
    names = [
        *_list_ratio_names(context)[:_MAX_ESTIMATES_PER_SENTENCE],
        *(name for name in context.main_estimate_names if name == "overall"),
        *claimed,
    ]
    return join_sentences(opening, *(estimate_blocks.format_estimate_clause(context, name) for name in names))


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    groups = context.analysis.groups
    clauses = []
    if 0 < len(groups) <= _MAX_ESTIMATES_PER_SENTENCE:
        medians = format_list(
            f"{_format_median(context, group)} in the {format_group(context, group)} group" for group in groups
        )
        clauses.append(f"the {context.analysis.estimands[f'median.{groups[0]}'].row} was {medians}")
    if groups and "overall" not in context.main_estimate_names and "p" in context.estimates["overall"]:
        prefix = "without adjustment, " if context.analysis.options["adjust"] else ""
        clauses.append(prefix + estimate_blocks.format_estimate_clause(context, "overall"))
    exhibits: list[Table | Figure] = [
        _build_table(context),
        *([_build_kaplan_meier_plot(context)] if context.plot_data else []),
    ]
    return cite_exhibits(join_sentences(format_headline(context), *clauses), *exhibits)


def _build_table(context: AnalysisContext[Options, Details]) -> Table:
    analysis = context.analysis
    options = context.analysis.options
    groups: list[str | None] = [*analysis.groups] or [None]
    counts = [context.details.get("groups", {}).get(group, GroupCounts(n=0, events=0)) for group in analysis.groups]
    counts = counts or [GroupCounts(n=context.result["n"], events=context.details["events"])]
    medians = [f"median{format_group_suffix(group)}" for group in groups]
    rows = [
        [
            f"{capitalize_first(pluralize_noun(context.unit))} with the event",
            *(format_proportion(count["events"], count["n"]) for count in counts),
        ],
        [
            estimate_blocks.format_estimate_label(
                str(analysis.estimands[medians[0]].row), context.get_formatter(medians[0])
            ),
            *(_format_median(context, group, in_cell=True) for group in groups),
        ],
    ]
    annotated_names = [
        name for name, group in zip(medians, groups, strict=True) if not _is_median_unreached(context, group)
    ]
    for time in options["at"]:
        names = [format_survival_name(group, time) for group in groups]
        rows.append([capitalize_first(str(analysis.estimands[names[0]].row)), *map(context.format_cell, names)])
        annotated_names += names
    notes = [context.interval_note]
    if analysis.groups:
        ratios = dict(
            zip((group for group in groups if group != options["baseline"]), _list_ratio_names(context), strict=True)
        )
        label = "Adjusted hazard ratio" if options["adjust"] else "Hazard ratio"
        rows.append(
            [label, *(context.format_cell(ratios[group]) if group in ratios else "1 (reference)" for group in groups)]
        )
        p_values = [context.format_p_cell(ratios[group]) if group in ratios else "" for group in groups]
        if any(p_values):
            rows.append([f"p value of the {label.lower()}", *(text or BLANK for text in p_values)])
        notes += [
            f"Adjusted for {context.analysis.wording['covariates']}" if options["adjust"] else "",
            f"Log-rank test: {context.format_p_clause('overall')}" if "p" in context.estimates["overall"] else "",
        ]
    notes += [
        context.describe_decisions(_list_ratio_names(context)),
        context.describe_decisions([*medians, *annotated_names], has_p_values=False),
    ]
    header = ["Measure", *(capitalize_first(format_group(context, group)) if group else "Estimate" for group in groups)]
    return Table(
        context.format_caption(),
        header,
        rows,
        join_sentences(
            *notes, estimate_blocks.describe_not_estimable(context, [*annotated_names, *_list_ratio_names(context)])
        ),
    )


def _compute_curve_steps(context: AnalysisContext[Options, Details], data: dict[str, Any]) -> list[Array]:
    """Return the times, survival and confidence limits of one group's curve, thinned to about `_MAX_STEPS` steps."""
    curve = data["curve"]
    rows = np.flatnonzero(data["is_member"]) + 1
    steps = np.union1d(rows[data["event"]], rows[-1:])
    steps = np.append(0, steps[np.unique(np.linspace(0, len(steps) - 1, _MAX_STEPS).round().astype(int))])
    lower, upper = curve.compute_confidence_band(context.plan.confidence)
    return [np.maximum(curve.time[0, steps], 0), curve.survival[0, steps], lower[steps], upper[steps]]


def _choose_ticks(end: float, unit: str) -> Array:
    from matplotlib.ticker import MaxNLocator

    if "month" in unit and 12 <= end <= 400:
        return np.arange(0, end * 1.02, next(step for step in (3, 6, 12, 24, 60) if end / step <= 7))
    return np.array([tick for tick in MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, end) if tick <= end * 1.02])


def _format_curve_label(context: AnalysisContext[Options, Details], group: str) -> str:
    return capitalize_first(format_group(context, group) if context.analysis.groups else group)


def _draw_numbers_at_risk(context: AnalysisContext[Options, Details], axes: Axes, ticks: Array) -> None:
    for row, (group, data) in enumerate(context.plot_data.items()):
        colour = plotting.get_series_style(row)["color"]
        for tick, exit_count in zip(ticks, np.searchsorted(data["time"], ticks), strict=True):
            axes.text(tick, row, f"{len(data['time']) - exit_count:,}", ha="center", va="center", fontsize=8)
        coordinates: dict[str, Any] = {"xycoords": axes.get_yaxis_transform(), "textcoords": "offset points"}
        axes.annotate(
            plotting.wrap_text(_format_curve_label(context, group), 24),
            (0, row),
            (-20, 0),
            ha="right",
            va="center",
            fontsize=8,
            color=colour,
            **coordinates,
        )
    axes.set_ylim(len(context.plot_data) - 0.5, -0.5)
    axes.set_title("Number at risk", fontsize=8, pad=2)
    axes.axis("off")


def _build_kaplan_meier_plot(context: AnalysisContext[Options, Details]) -> Figure:
    options = context.analysis.options
    curve_count = len(context.plot_data)
    has_marks = all(np.sum(~data["event"]) <= _MAX_CENSOR_MARKS for data in context.plot_data.values())

    def draw(canvas: Canvas) -> None:
        axes, risk_axes = canvas.subplots(2, sharex=True, height_ratios=(2.7, 0.2 * curve_count))
        for index, (group, data) in enumerate(context.plot_data.items()):
            time, survival, lower, upper = _compute_curve_steps(context, data)
            style = plotting.get_series_style(index)
            axes.step(time, survival, where="post", label=_format_curve_label(context, group), **style)
            if curve_count <= _MAX_BANDS:
                axes.fill_between(time, lower, upper, step="post", color=style["color"], alpha=0.13, linewidth=0)
            if has_marks:
                heights = data["curve"].survival[0, 1:][data["is_member"]]
                axes.plot(
                    data["time"][~data["event"]],
                    heights[~data["event"]],
                    "|",
                    color=style["color"],
                    markeredgewidth=0.6,
                )
        end = max(data["time"][-1] for data in context.plot_data.values()) or 1
        ticks = _choose_ticks(end, context.plan.variables[options["time"]].unit or "")
        title = plotting.wrap_text(f"Free of {context.analysis.wording['outcome']} (%)", 42)
        axes.set(
            xlim=(0, end * 1.03),
            ylim=(0, 1.02),
            xticks=ticks,
            xlabel=context.format_axis_label(options["time"]),
            ylabel=title,
        )
        axes.tick_params(labelbottom=True)
        plotting.set_percent_axis(axes, "y")
        if context.analysis.groups:
            axes.legend()
        _draw_numbers_at_risk(context, risk_axes, ticks)

    by = f", by {context.get_label(context.analysis.by)}" if context.analysis.by else ""
    subject = f"Kaplan-Meier estimate of the time to {context.analysis.wording['outcome']}{by}"
    bands = f"Shading shows pointwise {context.confidence} confidence intervals" if curve_count <= _MAX_BANDS else None
    caption = join_sentences(
        context.format_caption(subject), bands, "Vertical marks are censored times" if has_marks else None
    )
    return Figure(caption, draw, (5.6, min(3.6 + 0.2 * curve_count, MAX_FIGURE_HEIGHT)))


def find_contrast(context: AnalysisContext[Options, Details], name: str) -> Contrast | None:
    baseline = context.analysis.options["baseline"]
    levels = {ratio: level for level, ratio in map_ratio_names(context.analysis.groups, baseline).items()}
    if baseline is None or name not in levels:
        return None
    return build_level_contrast(
        context, f"the hazard of {context.analysis.wording['outcome']}", [levels[name], baseline]
    )


def relabel_hazard_ratios(plan: Plan, analysis: Analysis[Options]) -> Analysis[Options]:
    """Return `analysis` with the exposure named in each hazard ratio. A stored Plan may name only its levels."""
    baseline = analysis.options["baseline"]
    if analysis.by is None or baseline is None:
        return analysis
    by = plan.variables[analysis.by]
    estimands = dict(analysis.estimands)
    for level, name in map_ratio_names(analysis.groups, baseline).items():
        label = format_ratio_label(analysis.wording["outcome"], by, level, baseline, bool(analysis.options["adjust"]))
        estimands[name] = replace(estimands[name], label=label)
    return replace(analysis, estimands=estimands)
