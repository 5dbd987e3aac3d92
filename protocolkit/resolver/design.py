"""The `design` of a protocol: its period, allocation and interim looks."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from statistics import NormalDist

from protocolkit.diagnostics import format_list
from protocolkit.kinds import get_kind
from protocolkit.plan.model import CATEGORICAL, Analysis, Plan, Variable
from protocolkit.plan.study_description import Allocation, Design, Interim
from protocolkit.protocol.document import Document


def counts_events(analysis: Analysis) -> bool:
    """Return whether the information of `analysis` is its number of events, and not of participants."""
    return get_kind(analysis.kind).tags.information_unit == "events"


def check_interim(document: Document, plan: Plan) -> None:
    if (interim := plan.design.interim) is None:
        return
    key_path = ("design", "interim")
    if interim.looks[-1] != 1 or min(high - low for low, high in pairwise(interim.looks)) < 0.01:
        message = "Looks must be at least 0.01 apart, and the last is the final analysis, with all the information."
        document.report_error("schema", (*key_path, "looks"), message, "End the list with 1, such as [0.5, 1].")
    if not plan.list_family("primary"):
        document.report_error(
            "schema", key_path, "Interim looks need a primary hypothesis to test.", "Add one, or remove `interim`."
        )
    for hypothesis in (*plan.list_family("primary"), *plan.list_family("secondary")):
        spent_at_most = (len(interim.looks) - 1) * hypothesis.claim.sides * NormalDist().cdf(-3)
        if interim.boundary == "haybittle-peto" and spent_at_most >= plan.compute_initial_alpha(hypothesis):
            message = f"Interim limits of z = 3 leave `{hypothesis.name}` no alpha for the last look."
            document.report_error(
                "schema", (*key_path, "boundary"), message, "Plan fewer looks, or choose another boundary."
            )
    for key, message, remedy in _find_information_errors(plan, interim):
        document.report_error("schema", (*key_path, key), message, remedy)


def _find_information_errors(plan: Plan, interim: Interim) -> Iterator[tuple[str, str, str]]:
    """Yield the key, message and remedy for each primary analysis whose information at the last look is unknown."""
    analyses = {entry.analysis: plan.analyses[entry.analysis] for entry in plan.list_family("primary")}
    by_events = [f"`{name}`" for name, analysis in analyses.items() if counts_events(analysis)]
    if interim.events and not by_events:
        yield "events", "`events` does not apply: no primary hypothesis is about a time to an event.", "Remove it."
    elif interim.events and len(by_events) > 1:
        message = f"`events` is one number, but {format_list(by_events)} each count their own events."
        yield "events", message, "Remove it, and give each analysis `assume.event_probability`."
    has_enrolment = plan.participants.planned or any(analysis.assume for analysis in analyses.values())
    for name, analysis in analyses.items():
        if counts_events(analysis) and not (interim.events or "event_probability" in (analysis.assume or {})):
            message = f"The looks need the number of events that `{name}` will have at the end, which is not planned."
            yield "looks", message, f"Set `design.interim.events`, or `analyses.{name}.assume.event_probability`."
        elif not counts_events(analysis) and not has_enrolment:
            message = f"The looks need the number of participants that `{name}` will have at the end."
            yield "looks", message, f"Set `participants.planned`, or `analyses.{name}.assume` to compute it."


def check_design(document: Document, design: Design, variables: Mapping[str, Variable]) -> None:
    if design.period.start and design.period.end and design.period.start[: len(design.period.end)] > design.period.end:
        document.report_error("schema", ("design", "period"), "The period ends before it starts.", "Correct the dates.")
    if design.allocation:
        for key, message, remedy in _find_allocation_errors(design.allocation, variables):
            document.report_error(
                "wrong-type" if key == "strata" else "schema", ("design", "allocation", key), message, remedy
            )
        for key, message, remedy in _find_cluster_errors(design, design.allocation, variables):
            document.report_error("schema", ("design", "allocation", key), message, remedy)


def _find_cluster_errors(
    design: Design, allocation: Allocation, variables: Mapping[str, Variable]
) -> Iterator[tuple[str, str, str]]:
    if allocation.cluster is None:
        if design.is_cluster_randomized and not design.is_clustered:
            message = "`method: cluster` does not say which variable was randomized."
            yield "method", message, "Declare it, such as `clinic: {type: id}`, and add `cluster: clinic` here."
    elif not design.is_cluster_randomized:
        message = f"`cluster` does not apply to `method: {allocation.method}`, which randomizes participants."
        yield "cluster", message, "Use `method: cluster`, or remove `cluster`."
    elif allocation.cluster in (allocation.variable, *allocation.strata):
        message = f"`cluster` is `{allocation.cluster}`, which is already the arm or one of `strata`."
        yield "cluster", message, "Name the variable whose values were randomized, such as the clinic."
    elif (cluster := variables.get(allocation.cluster)) and cluster.type not in ("nominal", "id"):
        message = f"`cluster` is `{cluster.name}`, which is {cluster.type}; it must be nominal or an id."
        yield "cluster", message, f"Declare it as `{cluster.name}: {{type: id}}`."


def _find_allocation_errors(
    allocation: Allocation, variables: Mapping[str, Variable]
) -> Iterator[tuple[str, str, str]]:
    method, arm = allocation.method, variables.get(allocation.variable or "")
    for name in (allocation.variable or "", *allocation.strata):
        if name in variables and variables[name].type not in CATEGORICAL:
            message = f"`{name}` is {variables[name].type}, but arms and strata need levels."
            yield "strata", message, "Use a nominal variable, or make bands with `cuts`."
    if allocation.variable is None and method != "order":
        yield "method", "The allocation does not say which variable holds the arm.", "Add `variable`, such as `arm`."
    if allocation.strata and method == "simple":
        yield "method", "Simple randomization cannot balance `strata`.", "Use `method: block`, or remove `strata`."
    if allocation.block_sizes and method in ("simple", "minimization"):
        yield "block_sizes", f"The method `{method}` has no blocks.", "Use `method: block`, or remove `block_sizes`."
    if arm is None or not arm.levels:
        return
    shares = allocation.ratio_parts or (1,) * len(arm.levels)
    smallest = sum(shares) // math.gcd(*shares)
    if len(shares) != len(arm.levels):
        message = f"The ratio {allocation.ratio} does not fit the {len(arm.levels)} levels of `{arm.name}`."
        yield "ratio", message, "Give one number for each arm."
    elif any(size % smallest for size in allocation.block_sizes):
        yield (
            "block_sizes",
            "A block of that size cannot hold the arms in their ratio.",
            f"Use multiples of {smallest}.",
        )


def reorder_ratio_by_level(
    document: Document, design: Design, variables: Mapping[str, Variable], analyses: Mapping[str, Analysis]
) -> Design:
    """Return `design` with its ratio in level order. The protocol gives it in the order of the primary `groups`."""
    allocation = design.allocation
    if document.findings or not allocation or not allocation.variable or len(set(allocation.ratio_parts)) < 2:
        return design
    arms = variables[allocation.variable].labels
    comparisons = [
        analysis
        for analysis in analyses.values()
        if analysis.by == allocation.variable and len(analysis.groups) == len(arms)
    ]
    orders = {
        analysis.groups
        for analysis in [analysis for analysis in comparisons if analysis.role == "primary"] or comparisons
    }
    if len(orders) > 1:
        message = f"The analyses list the arms in different orders, so {allocation.ratio} could be read either way."
        document.report_error("schema", ("design", "allocation", "ratio"), message, "Give their `groups` one order.")
    shares = dict(zip(orders.pop() if orders else arms, allocation.ratio_parts, strict=True))
    return replace(design, allocation=replace(allocation, ratio=":".join(str(shares[arm]) for arm in arms)))
