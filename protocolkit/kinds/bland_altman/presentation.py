from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from protocolkit.diagnostics import format_list
from protocolkit.kinds.bland_altman.spec import Details, Options
from protocolkit.plan.model import Analysis
from protocolkit.presentation import estimate_blocks, plotting
from protocolkit.presentation.agreement_plots import draw_identity_scatter, format_axis_title, get_reading_unit
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.blocks import FULL_WIDTH, Block, Figure, cite_exhibits
from protocolkit.presentation.grammar import join_sentences
from protocolkit.presentation.hypothesis_results import LEVEL_KEYS, copy_keys
from protocolkit.presentation.number_format import Record, format_proportion

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_LINE_LABELS = {"upper_limit": "Upper limit", "bias": "Bias", "lower_limit": "Lower limit"}


def format_headline(context: AnalysisContext[Options, Details]) -> str:
    if context.get_value("lower_limit") is None:
        return estimate_blocks.describe_estimates(
            context, ["bias"] if context.get_value("bias") is None else ["bias", "lower_limit"]
        )
    limits = (
        f"the limits of agreement were {context.format_text('lower_limit')} and {context.format_text('upper_limit')}"
    )
    return join_sentences(estimate_blocks.describe_estimates(context, ["bias"]), limits)


def build_results(context: AnalysisContext[Options, Details]) -> list[Block]:
    multiplier = context.analysis.options["multiplier"]
    outside_count = context.details.get("outside_limits")
    note = f"SD, standard deviation. The limits lie {multiplier:g} SD from the bias"
    note += " on the log scale." if context.analysis.options["scale"] == "ratio" else "."
    table = estimate_blocks.build_estimates_table(
        context, [name for name in context.estimates if name != "limits"], note=note
    )
    outside_clause = (
        None
        if outside_count is None
        else f"of the pairs, {format_proportion(outside_count, context.result['n'])} lay outside the limits"
    )
    figures = [] if context.get_value("bias") is None else [_build_figure(context)]
    return cite_exhibits(join_sentences(format_headline(context), outside_clause), table, *figures)


def _get_claim_margins(context: AnalysisContext[Options, Details]) -> list[float]:
    return [
        value
        for entry in context.plan.hypotheses.values()
        if (entry.analysis, entry.estimate) == (context.analysis.name, "limits")
        for value in entry.claim.values
    ]


def _build_figure(context: AnalysisContext[Options, Details]) -> Figure:
    def draw(canvas: Canvas) -> None:
        left, right = canvas.subplots(1, 2, width_ratios=(1, 1.35))
        first, second = context.plot_data["readings"]
        titles = (plotting.wrap_text(context.format_axis_label(name)) for name in reversed(context.analysis.outcomes))
        draw_identity_scatter(left, second, first, *titles)
        left.set_aspect("auto")  # so that the two panels line up
        _draw_differences(right, context)
        left.set_title("A")
        right.set_title("B")

    caption = join_sentences(
        context.format_caption(),
        "(A) The two measurements, with the line of identity",
        "(B) Bland-Altman plot: the bias (solid line) and the limits of agreement (dashed), shaded by their "
        f"{format_list(dict.fromkeys(map(context.get_level, _LINE_LABELS)), 'or')} confidence intervals",
        "dotted lines mark the prespecified margins" if _get_claim_margins(context) else None,
    )
    return Figure(caption, draw, (FULL_WIDTH, 2.8))


def _draw_differences(axes: Axes, context: AnalysisContext[Options, Details]) -> None:
    scale = context.analysis.options["scale"]
    first, second = map(context.get_label, context.analysis.outcomes)
    plotting.draw_scatter(axes, context.plot_data["means"], context.plot_data["differences"])
    for name, label in _LINE_LABELS.items():
        value, lower, upper = context.get_value_and_limits(name)
        if value is None or (name != "bias" and lower is None):
            continue
        axes.axhline(value, color=plotting.TEXT_COLOUR, linewidth=0.9, linestyle="-" if name == "bias" else "--")
        if lower is not None and upper is not None:
            axes.axhspan(lower, upper, color=plotting.FILL_COLOUR, linewidth=0, zorder=0)
        text_options: dict[str, Any] = {"xycoords": axes.get_yaxis_transform(), "textcoords": "offset points"}
        axes.annotate(
            f"{label}\n{context.format_point(name)}", (1, value), (4, 0), va="center", fontsize=7.5, **text_options
        )
    for margin in _get_claim_margins(context):
        axes.axhline(margin, color=plotting.COLOURS[1], linewidth=1.1, linestyle=":")
    is_ratio = scale == "ratio"
    difference = f"{first} {'/' if is_ratio else '−'} {second}"
    axes.set_xlabel(
        format_axis_title("geometric mean of the two" if is_ratio else "mean of the two", get_reading_unit(context))
    )
    axes.set_ylabel(
        format_axis_title(difference, "% of their mean" if scale == "percent" else context.get_formatter("bias").unit)
    )
    if is_ratio:
        plotting.set_log_axis(axes, "y")


def derive_limit_records(
    analysis: Analysis[Options], usual_records: Mapping[str, Record], name: str, record: Record
) -> dict[str, Record]:
    """Return each limit of agreement with the outer confidence limit of `record`, if that is a claim on `limits`."""
    if name != "limits" or "level" not in record:
        return {}
    related: dict[str, Record] = {}
    for side in ("lower", "upper"):
        limit_record = usual_records[f"{side}_limit"]
        limits = {"lower": limit_record["value"], "upper": limit_record["value"], side: record[side]}
        related[f"{side}_limit"] = {**limit_record, **limits, **copy_keys(record, LEVEL_KEYS), "limit_side": side}
    return related
