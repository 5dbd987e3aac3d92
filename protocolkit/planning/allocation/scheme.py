"""The allocation scheme that a Plan declares."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.kinds import get_kind, list_reading_designs
from protocolkit.plan.model import Plan
from protocolkit.plan.study_description import Allocation

Arm = tuple[str, ...]  # its label, or the examinations in their order


@dataclass(frozen=True, kw_only=True)
class AllocationScheme:
    method: str
    headers: tuple[str, ...]  # one for each part of an arm
    slots: tuple[Arm, ...]  # each arm, repeated according to the allocation ratio
    block_sizes: tuple[int, ...]
    strata: Mapping[str, tuple[str, ...]]


def raise_allocation_error(message: str, remedy: str) -> NoReturn:
    raise StudyError(Finding(rule="allocation", message=message, remedy=remedy))


def build_allocation_scheme(plan: Plan) -> AllocationScheme | None:
    """Return the scheme of `plan`, or None if it allocates nothing but the reading order."""
    if (allocation := plan.design.allocation) is None:
        return None
    method = allocation.method
    if method == "order" and (treatments := _list_period_treatments(plan, allocation)):
        headers = tuple(f"period {period}" for period in range(1, len(treatments) + 1))
        arms = build_williams_design(treatments)
    elif allocation.variable:
        headers = (allocation.variable,)
        arms = [(label,) for label in plan.variables[allocation.variable].labels]
    elif find_reading_design(plan):
        return None
    else:
        remedy = "List two or more `index_tests` or `interventions`, or name the `variable` that holds the sequence."
        raise_allocation_error("The protocol does not say what is to be allocated.", remedy)
    ratios = allocation.ratio_parts if len(set(allocation.ratio_parts)) > 1 else (1,) * len(arms)
    if len(ratios) != len(arms) or (len(set(ratios)) > 1 and not allocation.variable):
        raise_allocation_error("The orders are allocated equally often, so `ratio` has no meaning here.", "Remove it.")
    slots = tuple(arm for arm, ratio in zip(arms, ratios, strict=True) for _ in range(ratio // math.gcd(*ratios)))
    if any(size % len(slots) for size in allocation.block_sizes):
        message = f"A block must hold each of the {len(arms)} orders equally often."
        raise_allocation_error(message, f"Make each of the `block_sizes` a multiple of {len(slots)}.")
    multiples = (1, 2) if method == "cluster" else (2, 3, 4) if len(slots) == 2 else (1, 2, 3)
    return AllocationScheme(
        method=method,
        headers=headers,
        slots=slots,
        block_sizes=allocation.block_sizes or tuple(multiple * len(slots) for multiple in multiples),
        strata={name: tuple(plan.variables[name].labels) for name in allocation.strata},
    )


def _list_period_treatments(plan: Plan, allocation: Allocation) -> list[str]:
    """Return the examinations or treatments to order; empty if the variable's levels are whole sequences."""
    if allocation.variable:
        labels = plan.variables[allocation.variable].labels
        return labels if set(labels) <= {*plan.index_tests, *plan.front.interventions} else []
    paired = sorted(
        analysis.outcomes
        for analysis in plan.analyses.values()
        if get_kind(analysis.kind).tags.compares_paired_conditions
    )
    candidates = (plan.index_tests, plan.front.interventions, *paired)
    return next((sorted(names) for names in candidates if len(names) > 1), [])


def build_williams_design(treatments: Sequence[str]) -> list[Arm]:
    """Return orders in which each of `treatments` occurs equally often in each period, and after each other one."""
    count = len(treatments)
    first_order = [(period + 1) // 2 if period % 2 else -(period // 2) for period in range(count)]
    orders = [tuple(treatments[(index + shift) % count] for index in first_order) for shift in range(count)]
    return orders + [order[::-1] for order in orders] if count % 2 else orders


def find_reading_design(plan: Plan) -> tuple[list[str], list[str]] | None:
    """Return the readers and modalities of the largest reader study, sorted so that key order has no effect."""
    designs = [(sorted(readers), sorted(modalities)) for readers, modalities in list_reading_designs(plan)]
    return max(designs, key=lambda design: (len(design[0]) * len(design[1]), design), default=None)
