"""Warnings for a rehearsed error rate above its nominal level, or a power below its target."""

from __future__ import annotations

import math
from collections.abc import Iterator

from protocolkit.plan.model import Plan
from protocolkit.planning.rehearsal.rehearsal_types import RehearsalRates
from protocolkit.planning.summary_blocks import format_rate, format_stated_percent

_CRITICAL_Z = 2.58  # in Monte Carlo standard errors: each warning has a false positive rate of at most 1 in 200
_MAX_RATE_RATIO = 1.2  # an error rate up to this multiple of its nominal level gets no warning
_MAX_NOT_ESTIMABLE_RATE = 0.01


def generate_rehearsal_warnings(plan: Plan, rehearsal: RehearsalRates) -> Iterator[str]:
    def exceeds_level(rate: float, level: float, max_ratio: float = _MAX_RATE_RATIO) -> bool:
        return rate > max(
            level * max_ratio, level + _CRITICAL_Z * math.sqrt(level * (1 - level) / rehearsal["replicates"])
        )

    for name, rates in rehearsal["hypotheses"].items():
        power = rates["target_power"]
        alpha = rates["alpha"]
        confidence = rates["confidence"]
        if power and exceeds_level(1 - rates["power"], 1 - power, 1):
            actual_power = format_rate(rates["power"])
            yield f"{name} has a power of {actual_power}, short of its {format_stated_percent(power)}."
        if alpha is not None and rates["type_i_error"] is not None and exceeds_level(rates["type_i_error"], alpha):
            yield (
                f"The test of {name} misses its level at this size: it supports a false claim in"
                f" {format_rate(rates['type_i_error'])} of studies, not {format_stated_percent(alpha)}."
            )
        if confidence and rates["coverage"] is not None and exceeds_level(1 - rates["coverage"], 1 - confidence):
            yield (
                f"The interval of {name} misses its level at this size: it holds the true value in"
                f" {format_rate(rates['coverage'])} of studies, not {format_stated_percent(confidence)}."
            )
        if (not_estimable := rates["not_estimable"] or 0) >= _MAX_NOT_ESTIMABLE_RATE:
            yield f"In {format_rate(not_estimable)} of studies {name} has no interval, which counts as a miss."
    joint_power = rehearsal.get("all_primary")
    all_are_tests = len(plan.list_family("primary")) == sum(
        hypothesis.role == "primary" for hypothesis in plan.hypotheses.values()
    )
    is_sized_together = plan.multiplicity == "all-required" and all_are_tests
    if is_sized_together and joint_power is not None and exceeds_level(1 - joint_power, plan.beta, 1):
        yield f"All primary hypotheses succeed in {format_rate(joint_power)} of studies, short of {1 - plan.beta:.0%}."
