"""ROC curves, Fagan's nomogram, and the probability of disease after a test against that before it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from protocolkit.presentation import plotting
from protocolkit.presentation.number_format import ValueAndLimits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_PERCENTS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 50, 70, 80, 90, 95, 98, 99, 99.5, 99.8, 99.9)
_RATIOS = (0.001, 0.01, 0.1, 0.3, 1, 3, 10, 100, 1000)
_LABEL_BACKGROUND = {
    "facecolor": "white",
    "linewidth": 0,
    "pad": 0.4,
    "alpha": 0.85,
}  # keeps a number legible on a line


def draw_roc_axes(axes: Axes, has_chance_line: bool = True) -> None:
    """Draw the frame of a ROC plot for fractions, and with `has_chance_line` its diagonal."""
    if has_chance_line:
        axes.plot([0, 1], [0, 1], **plotting.REFERENCE_LINE)
    axes.set(xlim=(-0.015, 1.015), ylim=(-0.015, 1.015), xlabel="100 − specificity (%)", ylabel="Sensitivity (%)")
    axes.set_aspect("equal")
    plotting.set_percent_axis(axes, "x")
    plotting.set_percent_axis(axes, "y")


@dataclass(frozen=True)
class LikelihoodRatios:
    """Of one test: the value, lower limit and upper limit for a positive and for a negative result."""

    label: str
    positive: ValueAndLimits
    negative: ValueAndLimits


def draw_post_test_panels(canvas: Canvas, tests: Sequence[LikelihoodRatios], pretest: float | None) -> None:
    """Draw Fagan's nomogram and the post-test probability curves, or the curves alone if `pretest` is None."""
    if pretest is None:
        curves = canvas.subplots()
    else:
        nomogram, curves = canvas.subplots(1, 2, width_ratios=(1, 1.15), gridspec_kw={"wspace": 0.08})
        _draw_fagan_nomogram(nomogram, tests, pretest)
        nomogram.set_title("A")
        curves.set_title("B")
        curves.axvline(pretest, **plotting.REFERENCE_LINE)
    _draw_post_test_curves(curves, tests)
    canvas.legend(*curves.get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _list_styled_ratios(tests: Sequence[LikelihoodRatios]) -> list[tuple[tuple[Any, Any, Any], dict[str, Any]]]:
    """Return `(ratio, style)` for each estimable ratio. The line identifies the test, and the marker the result."""
    return [
        (
            ratio,
            {
                **plotting.get_series_style(index),
                "marker": marker,
                "label": plotting.wrap_text(f"{test.label}: {result}", 44),
            },
        )
        for index, test in enumerate(tests)
        for ratio, marker, result in ((test.positive, "^", "positive"), (test.negative, "v", "negative"))
        if ratio[0] is not None
    ]


def _compute_logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def _draw_fagan_nomogram(axes: Axes, tests: Sequence[LikelihoodRatios], pretest: float) -> None:
    """Draw minus the pretest log odds at the left and the post-test log odds at the right, so log LR / 2 is between."""
    axis_limit = max(_compute_logit(0.999), abs(_compute_logit(pretest))) + 0.15
    ticks = [_compute_logit(percent / 100) for percent in _PERCENTS]
    labels = [f"{percent:g}" for percent in _PERCENTS]
    axes.set(xlim=(0, 1), ylim=(-axis_limit, axis_limit), xticks=[], ylabel="Pretest probability (%)")
    axes.set_yticks([-tick for tick in ticks], labels, fontsize=7)
    axes.spines["bottom"].set_visible(False)
    right = axes.secondary_yaxis("right")
    right.set_yticks(ticks, labels, fontsize=7)
    right.set_ylabel("Post-test probability (%)")
    heights = [math.log(ratio) / 2 for ratio in _RATIOS]
    axes.plot([0.5] * len(heights), heights, color=plotting.TEXT_COLOUR, linewidth=0.6, marker="_", markeredgewidth=0.6)
    for ratio, height in zip(_RATIOS, heights, strict=True):
        axes.text(0.47, height, f"{ratio:g}", fontsize=7, ha="right", va="center", bbox=_LABEL_BACKGROUND)
    axes.text(0.5, heights[-1] + 0.5, "Likelihood\nratio", ha="center", va="bottom")
    for (ratio, _, _), style in _list_styled_ratios(tests):
        if 0 < ratio < math.inf:
            middle = math.log(ratio) / 2
            axes.plot(
                [0, 0.5, 1],
                [-_compute_logit(pretest), middle, _compute_logit(pretest) + 2 * middle],
                markevery=[1],
                **style,
            )


def _draw_post_test_curves(axes: Axes, tests: Sequence[LikelihoodRatios]) -> None:
    pretest = (1 - np.cos(np.linspace(0, np.pi, 121)[1:-1])) / 2  # dense at the ends, where the curves turn

    def compute_post_test(ratio: float) -> Any:
        return np.ones_like(pretest) if ratio == math.inf else pretest * ratio / (pretest * ratio + 1 - pretest)

    axes.plot([0, 1], [0, 1], **plotting.REFERENCE_LINE)
    for (ratio, lower, upper), style in _list_styled_ratios(tests):
        axes.plot(pretest, compute_post_test(ratio), markevery=[39, 79], **style)
        if lower is not None and upper is not None:
            axes.fill_between(
                pretest,
                compute_post_test(lower),
                compute_post_test(upper),
                color=style["color"],
                alpha=0.12,
                linewidth=0,
            )
    axes.set(xlim=(0, 1), ylim=(-0.01, 1.01), xlabel="Pretest probability (%)", ylabel="Post-test probability (%)")
    plotting.set_percent_axis(axes, "x")
    plotting.set_percent_axis(axes, "y")
