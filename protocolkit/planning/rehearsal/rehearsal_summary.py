"""The text summary of a rehearsal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, cast

from protocolkit.diagnostics import format_list
from protocolkit.plan.hypothesis_text import format_planned_value
from protocolkit.plan.model import Estimand, Plan
from protocolkit.planning.rehearsal.rehearsal_types import HypothesisRates, RehearsalResult
from protocolkit.planning.size.size_summary import describe_enrolment
from protocolkit.planning.summary_blocks import (
    Heading,
    SummaryBlock,
    TableBlock,
    TextBlock,
    format_rate,
    format_stated_percent,
)


def build_rehearsal_summary(plan: Plan, values: Mapping[str, Any]) -> Iterator[SummaryBlock]:
    """Yield the summary of `values`, a RehearsalResult."""
    rehearsal = cast(RehearsalResult, values)
    enrolled = describe_enrolment(plan, rehearsal)
    unsized = [f"{name} is not rehearsed. {reason}" for name, reason in rehearsal["unsized"].items()]
    if not rehearsal["hypotheses"]:
        yield TextBlock(f"No error rate is rehearsed. The mock report has {enrolled} with arbitrary values.", unsized)
        return
    lead = f"{rehearsal['replicates']:,} simulated studies that each enrol {enrolled}."
    yield TextBlock(f"{lead} ± is one Monte Carlo standard error.", unsized)
    for name, rates in rehearsal["hypotheses"].items():
        hypothesis = plan.hypotheses[name]
        yield Heading(f"{name} ({hypothesis.role}): {hypothesis.statement}")
        yield TableBlock(["", "rehearsed", "nominal"], list(_build_rate_rows(plan.get_estimand(hypothesis), rates)))
        if hypothesis.is_test and rates["type_i_error"] is None:
            yield TextBlock("Its type I error is not rehearsed: `assume` cannot be moved to the boundary of the claim.")
    yield Heading("The study")
    if "all_primary" in rehearsal:
        yield TextBlock(f"All primary hypotheses are supported in {format_rate(rehearsal['all_primary'])} of studies.")
    if interim := rehearsal.get("interim"):
        stops = format_list(
            f"{format_rate(proportion)} at look {look}" for look, proportion in enumerate(interim["stops"], 1)
        )
        note = "Coverage and bias are those at the look that ends a study. Stopping early exaggerates an effect."
        yield TextBlock(f"Studies end: {stops}. On average they enrol {interim['expected_participants']:,.0f}.", [note])
    if rehearsal["warnings"]:
        yield TextBlock("Warnings:", rehearsal["warnings"])
    else:
        yield TextBlock(
            "Beyond Monte Carlo error, no power falls short, and no error rate is over 1.2 times its level."
        )


def _build_rate_rows(estimand: Estimand, rates: HypothesisRates) -> Iterator[list[str]]:
    errors = rates["monte_carlo_error"]
    power_label = "power" if rates["target_power"] else "chance of a narrow enough interval"
    for label, rate, error, nominal in (
        (power_label, rates["power"], errors["power"], rates["target_power"]),
        ("type I error", rates["type_i_error"], errors["type_i_error"], rates["alpha"]),
        ("coverage of the interval", rates["coverage"], errors["coverage"], rates["confidence"]),
    ):
        if rate is not None and error is not None:
            yield [label, f"{format_rate(rate)} ± {100 * error:.1f}", format_stated_percent(nominal) if nominal else ""]
    if rates["supported"] is not None and rates["supported"] != rates["power"]:
        yield ["supported, after those tested before it", format_rate(rates["supported"]), ""]
    if rates["bias"] is not None and errors["bias"] is not None:
        is_points = estimand.scale in ("proportion", "points")
        unit = "percentage points" if is_points else "log scale" if rates["bias_scale"] == "log" else estimand.unit
        bias, error = (value * (100 if is_points else 1) for value in (rates["bias"], errors["bias"]))
        decimals = max(0, 1 - int(f"{error:e}".partition("e")[2]))
        true_value = format_planned_value(float(f"{rates['true_value']:.4g}"), estimand)
        bias_text = f"{bias:+.{decimals}f} ± {error:.{decimals}f}".replace("-", "−")
        yield [f"bias{f' ({unit})' if unit else ''}; the truth is {true_value}", bias_text, "0"]
