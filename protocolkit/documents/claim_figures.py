"""Figures of hypotheses: intervals against margins, priors and posteriors, and stopping boundaries."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from protocolkit.documents.sections.verdicts import Verdict, get_look_index
from protocolkit.presentation import plotting
from protocolkit.presentation.blocks import FULL_WIDTH, Figure
from protocolkit.presentation.estimate_blocks import build_forest_row
from protocolkit.presentation.grammar import capitalize_first, format_title, join_sentences
from protocolkit.presentation.number_format import get_value_and_limits
from protocolkit.presentation.plotting import ACCENT_COLOUR, FILL_COLOUR, GREY, REFERENCE_LINE, TEXT_COLOUR, ForestRow
from protocolkit.stats.numerics import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

MAX_PANELS = 6


def has_margin(verdict: Verdict) -> bool:
    hypothesis = verdict.hypothesis
    is_drawn = hypothesis.is_test and verdict.decision.is_tested and verdict.record.get("value") is not None
    return is_drawn and (hypothesis.claim.form != "difference" or hypothesis.negligible is not None)


def _format_axis_title(verdict: Verdict) -> str:
    return format_title(verdict.formatter.estimand.label, verdict.formatter.unit)


def build_margin_figure(verdicts: Sequence[Verdict]) -> Figure:
    def draw(canvas: Canvas) -> None:
        for axes, verdict in zip(canvas.subplots(len(verdicts), squeeze=False)[:, 0], verdicts, strict=True):
            _draw_margin_panel(axes, verdict)

    caption = join_sentences(
        "each estimate (square) and its confidence interval (line) against its claim",
        "the claim holds in the shaded region, and a solid line marks its margin"
        if any(verdict.hypothesis.claim.sides == 1 for verdict in verdicts)
        else "",
        "hatching marks the range of no clinical importance"
        if any(verdict.hypothesis.negligible for verdict in verdicts)
        else "",
        "a dashed line marks no effect"
        if any(verdict.formatter.estimand.null is not None for verdict in verdicts)
        else "",
    )
    heights = (
        0.68 + 0.2 * len(verdict.components) + plotting.compute_extra_title_height(_format_axis_title(verdict))
        for verdict in verdicts
    )
    return Figure(caption, draw, (FULL_WIDTH, 0.1 + sum(heights)))


def _draw_margin_panel(axes: Axes, verdict: Verdict) -> None:
    hypothesis = verdict.hypothesis
    formatter = verdict.formatter
    record = verdict.record
    claim = hypothesis.claim
    estimand = formatter.estimand
    is_log = formatter.estimand.scale == "ratio"
    value, lower, upper = get_value_and_limits(record)
    plotted_values = [
        x for x in (value, lower, upper, estimand.null, *claim.values, *(hypothesis.negligible or ())) if x is not None
    ]
    positions = [math.log(x) if is_log else x for x in plotted_values if math.isfinite(x) and (x > 0 or not is_log)]
    padding = 0.12 * (max(positions) - min(positions)) or 0.1
    low, high = (math.exp(x) if is_log else x for x in (min(positions) - padding, max(positions) + padding))
    if estimand.scale in ("proportion", "probability"):
        low = max(low, 0)
        high = min(high, 1)
    if claim.sides == 1:
        axes.axvspan(
            low if claim.form == "below" else claim.values[0],
            high if claim.form == "above" else claim.values[-1],
            color=FILL_COLOUR,
            linewidth=0,
        )
    if hypothesis.negligible:
        axes.axvspan(*hypothesis.negligible, facecolor="none", edgecolor="#b0b0b0", hatch="///", linewidth=0.5)
    for margin in claim.values if claim.form != "difference" else ():
        axes.axvline(margin, color=TEXT_COLOUR, linewidth=0.9)
    interval = f"{formatter.format_interval_name(record)} {formatter.format_interval(record)}"
    text = f"{formatter.format_point(record)} [{interval}]"
    rows = [ForestRow(hypothesis.name, value, lower, upper, text)]
    if len(verdict.components) > 1:
        rows = [
            build_forest_row(verdict.context, name, f"{hypothesis.name}: {name.replace('_', ' ')}")
            for name in verdict.components
        ]
    plotting.draw_forest(
        axes,
        rows,
        _format_axis_title(verdict),
        null=estimand.null,
        log=is_log,
        percent=formatter.factor > 1,
        limits=(low, high),
    )


def _compute_density(family: str, parameters: Sequence[float], x: Array) -> Array:
    """Return the density of `family` at `x`. That of a log-normal is on the log scale, on which it is drawn."""
    first, second = parameters
    if family == "beta":
        return np.asarray(
            np.exp(special.xlogy(first - 1, x) + special.xlog1py(second - 1, -x) - special.betaln(first, second))
        )
    return np.asarray(
        np.exp(-0.5 * (((np.log(x) if family == "log-normal" else x) - first) / second) ** 2)
        / (second * math.sqrt(math.tau))
    )


def build_posterior_figure(verdict: Verdict) -> Figure | None:
    posteriors = {
        name: posterior for name, posterior in verdict.result["posterior"].items() if posterior["value"] is not None
    }
    if not posteriors:
        return None
    hypothesis = verdict.hypothesis
    is_log = verdict.formatter.estimand.scale == "ratio"
    claimed = hypothesis.claim.values if hypothesis.is_test else ()
    limits = np.array([*claimed, *(posterior[key] for posterior in posteriors.values() for key in ("lower", "upper"))])
    limits = np.log(limits) if is_log else limits
    x = np.linspace(limits.min() - 0.7 * np.ptp(limits), limits.max() + 0.7 * np.ptp(limits), 300)
    if is_log:
        x = np.exp(x)
    elif verdict.formatter.estimand.scale in ("proportion", "probability"):
        x = x[(x > 0) & (x < 1)]

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        peak = 0.0
        for index, (name, posterior) in enumerate(posteriors.items()):
            prior = hypothesis.priors[name]
            density = _compute_density(posterior["family"], posterior["parameters"], x)
            axes.plot(
                x,
                _compute_density(prior.family, prior.parameters, x),
                **plotting.get_series_style(index),
                linewidth=0.6,
                alpha=0.7,
            )
            axes.plot(x, density, **plotting.get_series_style(index), linewidth=1.8, label=capitalize_first(name))
            peak = max(peak, density.max())
        for value in claimed:
            axes.axvline(value, **REFERENCE_LINE)
        axes.set(
            xlabel=plotting.wrap_text(_format_axis_title(verdict), 60),
            ylabel="Density",
            yticks=[],
            ylim=(0, 1.15 * peak),
            xlim=(x[0], x[-1]),
        )
        canvas.legend(loc="outside upper center", ncols=3)
        if is_log:
            plotting.set_log_axis(axes)
        if verdict.formatter.factor > 1:
            plotting.set_percent_axis(axes)

    label = verdict.formatter.estimand.label
    caption = f"Prior (thin) and posterior (thick) distributions of the {label} ({hypothesis.name})."
    return Figure(
        caption + (" A vertical line marks the value that the claim is made against." if claimed else ""),
        draw,
        (4.6, 2.7),
    )


def build_boundary_figure(looks: dict[str, dict[str, Any]], look: int | None, look_name: str = "") -> Figure:
    """Plot the boundaries in `looks`, which maps a hypothesis to `fractions`, `z`, `sides` and any `observed_z`."""
    plotted_looks = dict(list(looks.items())[:3])

    def draw(canvas: Canvas) -> None:
        for axes, (name, entry) in zip(
            canvas.subplots(1, len(plotted_looks), squeeze=False)[0], plotted_looks.items(), strict=True
        ):
            fractions = np.array(entry["fractions"])
            z = np.array(entry["z"], dtype=float)
            for sign in (1, -1)[: entry["sides"]]:
                axes.plot(fractions, sign * z, "o-", color=ACCENT_COLOUR, markerfacecolor="white")
            axes.axhline(0, color=GREY, linewidth=0.5)
            if look and entry["observed_z"] is not None:
                axes.plot(
                    fractions[get_look_index(entry, look)],
                    entry["observed_z"],
                    "D",
                    color=plotting.COLOURS[1],
                    markersize=6,
                )
            axes.set(xlim=(0, 1.05 * max(fractions)), xlabel="Information (%)", ylabel="z", title=name)
            plotting.set_percent_axis(axes)

    caption = "Stopping boundaries (open circles) at each look"
    caption += f", and the statistic observed at {look_name} (diamond)." if look else "."
    return Figure(
        caption + " A hypothesis can be supported only by a statistic beyond its boundary.",
        draw,
        (4.2 if len(plotted_looks) == 1 else FULL_WIDTH, 2.2),
    )
