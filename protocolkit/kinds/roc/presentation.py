"""ROC curves, with the operating points of the protocol's cutoffs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from protocolkit.data.evaluate import evaluate_condition
from protocolkit.diagnostics import format_list
from protocolkit.kinds.accuracy import presentation as accuracy_presentation
from protocolkit.kinds.roc.spec import Details, Options
from protocolkit.plan.formulas import list_expression_variables
from protocolkit.plan.model import Analysis, Plan
from protocolkit.presentation import estimate_blocks, plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Figure, Paragraph, Row, Table, cite_exhibits
from protocolkit.presentation.diagnostic_plots import draw_roc_axes
from protocolkit.presentation.grammar import capitalize_first, join_sentences, pluralize_noun
from protocolkit.presentation.number_format import compute_decimals, format_fixed, format_percent, format_proportion
from protocolkit.stats.numerics import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_AUC_NOTE = "AUC, area under the receiver operating characteristic (ROC) curve"
_LOCATED_NOTE = "Disease counted as detected only at its true location, so an AUC of 0.5 does not represent chance"
_MAX_TABLE_LEVELS = 12
_MAX_RECORDED_DIGITS = 5
_MAX_DECIMALS = 15


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    names = [name for name in context.analysis.estimands if not name.startswith("youden")]
    exhibits: list[Table | Figure] = list(_build_tables(context, names))
    if any(context.get_value(f"auc{suffix}") is not None for suffix in accuracy_presentation.get_side_labels(context)):
        exhibits.append(_build_roc_figure(context))
    blocks = cite_exhibits(format_headline(context), *exhibits)
    if cutoffs := join_sentences(
        *(
            _format_youden_point(context, suffix, label)
            for suffix, label in accuracy_presentation.get_side_labels(context).items()
        )
    ):
        caution = "A cutoff chosen from the data in this way tends to perform worse in new data."
        levels = _build_levels_table(context)
        blocks += cite_exhibits(f"{cutoffs} {caution}", levels) if levels else [Paragraph(f"{cutoffs} {caution}")]
    return [*blocks, *accuracy_presentation.build_verification_blocks(context)]


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    reported_names = {"auc", "auc_difference"}
    sides = accuracy_presentation.get_side_labels(context)
    if len(sides) == 1:
        opening = estimate_blocks.format_estimate_clause(context, "auc")
    else:
        reported_names |= {f"auc{suffix}" for suffix in sides}
        auc_clause = (
            "the AUC was"
            f" {format_list(accuracy_presentation.format_measure_by_side(context, 'auc', with_intervals=True))}"
        )
        opening = (
            accuracy_presentation.format_measure_contrast(context, "auc", with_intervals=True)
            if len(sides) == 2
            else auc_clause
        )
    others = (
        estimate_blocks.format_estimate_clause(context, name)
        for name in context.main_estimate_names
        if name not in reported_names
    )
    location_note = _LOCATED_NOTE if _is_located(context) else ""
    return join_sentences(
        f"among {context.sample_description}, {opening}",
        *others,
        location_note,
        accuracy_presentation.format_correction_note(context),
    )


def _is_located(context: AnalysisContext[Options, Details]) -> bool:
    """Return whether disease had to be correctly localized, in which case the AUC has no null value."""
    return context.analysis.estimands[f"auc{next(iter(accuracy_presentation.get_side_labels(context)))}"].null is None


def _build_tables(context: AnalysisContext[Options, Details], names: list[str]) -> Iterator[Table]:
    """Yield the tables of `names`: none for one AUC, and a separate one for differences of three or more curves."""
    note = join_sentences(_AUC_NOTE, accuracy_presentation.format_correction_note(context))
    sides = accuracy_presentation.get_side_labels(context)
    if len(sides) > 2:
        differences = [name for name in names if "_difference." in name]
        yield estimate_blocks.build_estimates_table(
            context, [name for name in names if name not in differences], note=note
        )
        yield estimate_blocks.build_estimates_table(context, differences, "differences between ROC curves", note)
    elif len(sides) == 2:
        yield estimate_blocks.build_estimates_table(
            context, names, note=join_sentences(accuracy_presentation.format_difference_order(context), note)
        )
    elif len(names) > 1:
        yield estimate_blocks.build_estimates_table(context, names, note=note)


def _get_test_name(context: AnalysisContext[Options, Details], suffix: str) -> str:
    return context.analysis.outcomes[0] if len(context.analysis.outcomes) == 1 else suffix[1:]


def _get_curve_key(context: AnalysisContext[Options, Details], suffix: str) -> str:
    return suffix[1:] or context.analysis.outcomes[0]


def _format_direction(context: AnalysisContext[Options, Details], suffix: str) -> str:
    return f"or {context.analysis.options['direction'][_get_test_name(context, suffix)]}"


def format_cutoff(cutoff: float, scores: Array, is_lower: bool) -> str:
    """Return `cutoff` to the decimals in which `scores` were recorded.

    Computed scores have no such precision, and get the shortest number that classifies each as `cutoff` does.
    `is_lower` says that scores at or below `cutoff` are positive.
    """
    for decimals in range(compute_decimals(cutoff or 1, _MAX_RECORDED_DIGITS) + 1):
        if np.allclose(scores, np.round(scores, decimals), rtol=1e-9, atol=0):
            return format_fixed(cutoff, decimals)
    sign = -1 if is_lower else 1
    nearest_negative = np.max(sign * scores, where=sign * scores < sign * cutoff, initial=-np.inf)
    for decimals in range(compute_decimals(cutoff), _MAX_DECIMALS):
        rounded = np.floor(round(sign * cutoff * 10**decimals, 6)) / 10**decimals
        if rounded > nearest_negative:
            break
    return format_fixed(sign * rounded, decimals)


def _format_youden_point(context: AnalysisContext[Options, Details], suffix: str, label: str) -> str:
    if (cutoff := context.get_value(f"youden_cutoff{suffix}")) is None:
        return ""
    curve = context.details["curves"][_get_curve_key(context, suffix)]
    point = curve["youden"]
    rates_and_totals = ((point["sensitivity"], curve["diseased"]), (point["specificity"], curve["healthy"]))
    sensitivity, specificity = (
        format_percent(rate) if context.analysis.options["verified_by"] else format_proportion(rate * total, total)
        for rate, total in rates_and_totals
    )
    unit = context.analysis.estimands[f"youden_cutoff{suffix}"].unit
    value = point.get("level")
    if value is None:
        is_lower = context.analysis.options["direction"][_get_test_name(context, suffix)] == "lower"
        value = format_cutoff(cutoff, context.plot_data[_get_curve_key(context, suffix)]["scores"], is_lower)
        value += f"\u00a0{unit}" if unit else ""
    return (
        f"for {label}, the Youden index was largest ({context.format_point('youden_index' + suffix)}) "
        f"at a cutoff of {value}"
        f" {_format_direction(context, suffix)}, with a sensitivity of {sensitivity} and a specificity of {specificity}"
    )


def _build_levels_table(context: AnalysisContext[Options, Details]) -> Table | None:
    """Return the table of counts at each ordinal level, with the accuracy of that level as a cutoff."""
    rows: list[Row] = []
    for suffix, label in accuracy_presentation.get_side_labels(context).items():
        levels = context.details["curves"][_get_curve_key(context, suffix)].get("levels", [])[::-1]
        if context.analysis.options["verified_by"] or not 0 < len(levels) <= _MAX_TABLE_LEVELS:
            continue
        diseased = np.cumsum([level["diseased"] for level in levels])
        healthy = np.cumsum([level["healthy"] for level in levels])
        rows.append(Row([f"{capitalize_first(label)}: positive at this level {_format_direction(context, suffix)}"]))
        for level, true_positives, false_positives in zip(levels, diseased, healthy, strict=True):
            counts = [f"{level['diseased']:.0f}", f"{level['healthy']:.0f}"]
            rates = [
                format_proportion(true_positives, diseased[-1]),
                format_proportion(healthy[-1] - false_positives, healthy[-1]),
            ]
            rows.append(Row([capitalize_first(level["level"]), *counts, *rates], indent=True))
    header = ["Level", "With the\ndisease", "Without the\ndisease", "Sensitivity", "Specificity"]
    note = f"The first two columns of numbers count the {pluralize_noun(context.unit)} at each level."
    return Table(context.format_caption("results at each level of the scale"), header, rows, note) if rows else None


def _find_operating_points(context: AnalysisContext[Options, Details], suffix: str) -> list[tuple[float, float]]:
    """Return the (false-positive rate, sensitivity) of each binary variable derived from this score alone."""
    test = _get_test_name(context, suffix)
    curve = context.plot_data[_get_curve_key(context, suffix)]
    points = []
    scores = curve["scores"]
    for variable in context.plan.variables.values():
        if (
            variable.type == "binary"
            and variable.formula
            and set(list_expression_variables(variable.formula)) == {test}
        ):
            positive = evaluate_condition(variable.formula, context.plan.variables, {test: scores}, len(scores)) == 1
            if positive[-1] and not positive[0] and np.count_nonzero(np.diff(positive)) == 1:
                points.append(
                    (curve["false_positive_rate"][positive.argmax()], curve["sensitivity"][positive.argmax()])
                )
    return points


def _build_roc_figure(context: AnalysisContext[Options, Details]) -> Figure:
    sides = {
        suffix: label
        for suffix, label in accuracy_presentation.get_side_labels(context).items()
        if context.get_value(f"auc{suffix}") is not None
    }
    points = {suffix: _find_operating_points(context, suffix) for suffix in sides}
    partial_range = context.analysis.options["partial"]

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        draw_roc_axes(axes, has_chance_line=not _is_located(context))
        if partial_range:
            axes.axvspan(1 - partial_range[1], 1 - partial_range[0], color=plotting.FILL_COLOUR, linewidth=0, zorder=0)
        for index, (suffix, label) in enumerate(sides.items()):
            style = plotting.get_series_style(index, marker=bool(points[suffix]))
            name = plotting.wrap_text(f"{capitalize_first(label)}\nAUC {context.format_cell('auc' + suffix)}", 30)
            axes.plot(*context.plot_data[_get_curve_key(context, suffix)]["line"], **style, markevery=[], label=name)
            for point in points[suffix]:
                axes.plot(*point, **style, markersize=6.5, markeredgecolor="white", markeredgewidth=0.7, zorder=3)
        is_low = any((context.get_value(f"auc{suffix}") or 0) < 0.5 for suffix in sides)
        if len(sides) > 3 or (is_low and len(sides) > 1):
            canvas.legend(loc="outside lower center", ncols=2)
        else:
            axes.legend(loc="upper left" if is_low else "lower right", frameon=True, edgecolor="none")

    reference = context.get_label(str(context.analysis.reference))
    test_labels = accuracy_presentation.format_test_labels(context)
    caption = join_sentences(
        context.format_caption(f"ROC curve{'s' if len(sides) > 1 else ''} of {test_labels} against {reference}"),
        "Markers show the cutoffs that the protocol defines" if any(points.values()) else "",
        "The shaded band is the range of the partial area" if partial_range else "",
        accuracy_presentation.format_correction_note(context),
        context.interval_note,
        "AUC, area under the curve; ROC, receiver operating characteristic",
    )
    return Figure(caption, draw, (3.9, 3.6))


def describe_directions(plan: Plan, analysis: Analysis[Options], were: str) -> str:
    """Return the sentence that says which end of each score indicates disease."""
    tests: dict[str, list[str]] = {}
    for name, direction in analysis.options["direction"].items():
        tests.setdefault(direction, []).append(plan.variables[name].label)
    subject = format_list(f"{direction} values of {format_list(labels)}" for direction, labels in tests.items())
    return f"{subject} {were} taken to indicate disease"
