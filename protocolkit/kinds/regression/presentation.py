from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from protocolkit.estimation.group_names import format_group_name
from protocolkit.estimation.model_terms import build_model_terms
from protocolkit.kinds.regression.ratio_scale import advise_larger_unit
from protocolkit.kinds.regression.spec import RATIOS, Details, Options, format_level
from protocolkit.presentation import estimate_blocks, method_catalog, plotting
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import Block, Figure, Table, cite_exhibits
from protocolkit.presentation.contrasts import Contrast
from protocolkit.presentation.grammar import capitalize_first, format_count, join_sentences
from protocolkit.presentation.number_format import compute_decimals, format_fixed, format_significant

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_MAX_ESTIMATES_PER_SENTENCE = 4
_MAX_FOREST_ROWS = 30
_BIN_COUNT = 10


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    """Return the main estimates, with its coefficient in place of each ratio that is too extreme to print."""
    names = [
        f"coefficient.{name.partition('.')[2]}" if context.estimates[name].get("withheld") else name
        for name in context.main_estimate_names
    ]
    return estimate_blocks.describe_estimates(context, list(dict.fromkeys(names))[:_MAX_ESTIMATES_PER_SENTENCE])


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    prefix = RATIOS.get(context.analysis.method, "coefficient")
    effects = [name for name in context.analysis.estimands if name.startswith(f"{prefix}.")]
    predictions = [name for name in context.analysis.estimands if name.startswith("prediction.")]
    exhibits: list[Table | Figure] = [_build_coefficient_table(context, effects)]
    if predictions:
        outcome = context.plan.variables[context.analysis.outcomes[0]]
        subject = f"probability of {outcome.event}" if outcome.levels else f"mean of {outcome.label}"
        note = "" if outcome.levels else "Each interval is that of the mean, and not of a single new value"
        prediction_estimands = {name: context.analysis.estimands[name] for name in predictions}
        prediction_context = replace(
            context, analysis=replace(context.analysis, estimands=prediction_estimands)
        )  # so that a slope does not set the decimals
        exhibits.append(estimate_blocks.build_estimates_table(prediction_context, None, f"Predicted {subject}", note))
    if any(context.get_value(f"coefficient.{name.partition('.')[2]}", "lower") is not None for name in effects):
        if context.plot_data:
            exhibits.append(_build_fitted_curve_plot(context))
        elif 1 < len(effects) <= _MAX_FOREST_ROWS:
            exhibits.append(_build_forest_plot(context, effects))
    return cite_exhibits(join_sentences(format_headline(context), _describe_fit(context)), *exhibits)


def _get_measure_name(context: AnalysisContext[Options, Details]) -> str:
    return RATIOS.get(context.analysis.method, "coefficient").replace("_", " ")


def _describe_fit(context: AnalysisContext[Options, Details]) -> str:
    details = context.details
    if "events" in details:
        separation_note = "The data separated, so the estimates are Firth's and their intervals are approximate"
        return join_sentences(
            f"the model rested on {format_count(details['events'], 'event')}",
            separation_note if details["firth"] else None,
        )
    if context.get_value("r_squared") is None or "residual_sd" not in details:
        return ""
    residual_sd = (
        f"{format_significant(details['residual_sd'])}"
        f" {context.plan.variables[context.analysis.outcomes[0]].unit or ''}"
    )
    return f"R² was {context.format_point('r_squared')}, and the residual standard deviation {residual_sd.strip()}"


def _build_coefficient_table(context: AnalysisContext[Options, Details], effects: list[str]) -> Table:
    is_linear = context.analysis.method == "linear"
    rows = []
    for name in [*effects, "intercept"]:
        coefficient_name = name if name == "intercept" else f"coefficient.{name.partition('.')[2]}"
        se = context.estimates[coefficient_name].get("se")
        style = context.get_formatter(coefficient_name)
        style = (
            style if is_linear else replace(style, decimals=max(compute_decimals(se, 2), 3 if (se or 0) < 10 else 0))
        )
        coefficient = (
            style.format_point(context.estimates[coefficient_name]) + f" ({format_fixed(se, style.decimals)})"
            if se
            else ""
        )
        effect = (
            ["", ""]
            if name == coefficient_name and not is_linear
            else [context.format_point(name), context.format_interval(name)]
        )
        rows.append(
            [
                capitalize_first(str(context.analysis.estimands[name].row)),
                coefficient,
                *(effect[1:] if is_linear else effect),
                context.format_p_cell(name),
            ]
        )
    header = [
        "Term",
        "Coefficient (SE)",
        *([] if is_linear else [capitalize_first(_get_measure_name(context))]),
        estimate_blocks.name_interval_column(context, effects, context.confidence),
        "p value",
    ]
    outcome = context.plan.variables[context.analysis.outcomes[0]]
    unit = f" in {outcome.unit}" if outcome.unit else ""
    scale = {"linear": f"{outcome.label}{unit}", "logistic": "log odds", "poisson": "the log of the mean count"}
    note = join_sentences(
        f"Coefficients are differences in {scale[context.analysis.method]}"
        + (", each adjusted for the other terms" if len(context.analysis.needs) > 2 else ""),
        "The intercept reflects the sampling of cases and controls"
        if context.analysis.options["case_control"]
        else None,
        f"Method: {method_catalog.get_method_name(context.default_estimates['intercept']['method'])}",
        "CI, confidence interval; SE, standard error",
        context.describe_decisions([*effects, "intercept"]),
        advise_larger_unit(context.plan, context.analysis, context.default_estimates),
        estimate_blocks.describe_not_estimable(context, [*effects, "intercept"]),
    )
    return Table(context.format_caption(), header, rows, note)


def _build_forest_plot(context: AnalysisContext[Options, Details], effects: list[str]) -> Figure:
    rows = [estimate_blocks.build_forest_row(context, name, context.analysis.estimands[name].row) for name in effects]
    intervals = f"{context.confidence} confidence intervals{context.level_caveat}"
    caption = f"{context.format_caption()}. Squares are the {_get_measure_name(context)}s, and lines their {intervals}."
    return estimate_blocks.build_forest_figure(
        caption, rows, context.get_formatter(effects[0]), _get_measure_name(context)
    )


def _build_fitted_curve_plot(context: AnalysisContext[Options, Details]) -> Figure:
    data = context.plot_data
    outcome = context.plan.variables[context.analysis.outcomes[0]]

    by = context.plan.variables.get(data["by"])

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for index, (label, curve) in enumerate(data["curves"].items()):
            x = curve["x"]
            y = curve["y"]
            style = plotting.get_series_style(index)
            if outcome.levels:
                bins = np.array_split(np.argsort(x, kind="stable"), min(_BIN_COUNT, 1 + len(x) // _BIN_COUNT))
                x, y = ([values[rows].mean() for rows in bins] for values in (x, y))
            plotting.draw_scatter(axes, x, y, index)
            lower, upper = curve["mean"].compute_interval(context.plan.confidence)
            axes.fill_between(curve["grid"], lower, upper, color=style["color"], alpha=0.15, linewidth=0)
            axes.plot(
                curve["grid"],
                curve["mean"].value,
                label=capitalize_first(format_level(by, label) if by else label),
                **style,
            )
        title = f"Probability of {outcome.event} (%)" if outcome.levels else context.format_axis_label(outcome.name)
        axes.set(xlabel=context.format_axis_label(data["predictor"]), ylabel=plotting.wrap_text(title, 48))
        if outcome.levels:
            axes.set_ylim(-0.02, 1.02)
            plotting.set_percent_axis(axes, "y")
        if by:
            axes.legend(title=capitalize_first(by.label))

    subject = f"{outcome.event if outcome.levels else outcome.label} against {context.get_label(data['predictor'])}"
    points_note = " Points are the observed proportions in bands of equal size." if outcome.levels else ""
    line = "Each line" if by else "The line"
    line_note = f"{line} is the model's prediction, with its {context.confidence} confidence band."
    return Figure(f"{context.format_caption(subject)}. {line_note}{points_note}", draw)


def find_contrast(context: AnalysisContext[Options, Details], name: str) -> Contrast | None:
    """Return the two sides of the term `name`, or None if it is an interaction or part of one."""
    terms = build_model_terms(context.plan.variables, context.analysis.options["predictors"])
    term = next((term for term in terms if term.name == name.partition(".")[2]), None)
    if term is None:
        return None
    predictor, level = term.factors[0]
    if any(len(other.factors) > 1 and predictor in (variable for variable, _ in other.factors) for other in terms):
        return None
    outcome = context.plan.variables[context.analysis.outcomes[0]]
    subject, verb = (f"the odds of {outcome.event}", "were") if outcome.levels else (f"the mean {outcome.label}", "was")
    if not predictor.levels:
        return Contrast(subject, "with", f"higher {predictor.label}", f"lower {predictor.label}", verb)
    levels = predictor.labels[::-1] if level is None else [level, str(predictor.baseline)]
    first, second = (f"the {format_group_name(predictor, label)} group" for label in levels)
    return Contrast(subject, "in", first, second, verb)
