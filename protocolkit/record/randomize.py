"""The lists that `randomize` draws for a Plan."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from protocolkit.plan.model import Plan
from protocolkit.planning.allocation.lists import (
    build_allocation_list,
    build_cluster_list,
    build_reading_orders,
    check_list_length,
)
from protocolkit.planning.allocation.scheme import AllocationScheme, find_reading_design, raise_allocation_error
from protocolkit.record.allocation import AllocationSession
from protocolkit.record.interim_blinding import has_block_sizes
from protocolkit.record.minimization import list_allocations


def write_lists(
    session: AllocationSession,
    plan: Plan,
    scheme: AllocationScheme | None,
    requested_count: int | None,
    get_size: Callable[[], Mapping[str, Any]],
    formats: Sequence[str],
) -> list[Path]:
    """Write the allocation list and the reading orders of `plan`, and return their paths.

    `get_size` can take seconds, so it is called only if `requested_count` and `plan` give no count.
    """

    def count_participants() -> int:
        if (number := _get_enrolment(plan, get_size) if requested_count is None else requested_count) is None:
            remedy = "Give it with --participants, or as `participants.planned`."
            raise_allocation_error("The protocol has no sample size, so the length of the list is unknown.", remedy)
        return _check_count(number)

    written = []
    if scheme:
        if scheme.method == "cluster" and not (scheme.strata or has_block_sizes(plan)):
            session.register_scheme(scheme, clusters := _list_clusters(plan, requested_count, get_size))
            rows = build_cluster_list(scheme, session.draws, clusters)
        elif scheme.method == "minimization":
            session.register_scheme(scheme)
            rows = list_allocations(session, scheme)
        else:
            session.register_scheme(scheme)
            counts_clusters = scheme.method == "cluster" and requested_count is None
            count = len(_list_clusters(plan, None, get_size)) if counts_clusters else count_participants()
            rows = build_allocation_list(scheme, session.draws, count)
        stem = "allocated" if scheme.method == "minimization" else "list"
        written += session.write_list(session.concealed_directory, stem, rows, formats)
    if design := find_reading_design(plan):
        rows = build_reading_orders(*design, session.draws, count_participants())
        written += session.write_list(session.output_directory, "reading-orders", rows, formats)
    return written


def _get_enrolment(plan: Plan, get_size: Callable[[], Mapping[str, Any]]) -> int | None:
    return plan.participants.planned or get_size().get("participants")


def _check_count(count: int) -> int:
    if count < 1:
        raise_allocation_error(f"A list cannot have {count} participants.", "Give a number from 1 up.")
    check_list_length(count)
    return count


def _list_clusters(plan: Plan, requested_count: int | None, get_size: Callable[[], Mapping[str, Any]]) -> list[str]:
    """Return the levels of the cluster variable; else the centres, if their number fits the size; else numbers."""
    centres = plan.design.centres or ()
    variable = plan.design.cluster_variable
    names = _generate_cluster_names(centres) if isinstance(centres, int) else list(centres)
    if variable and (levels := plan.variables[variable].labels):
        if requested_count not in (None, len(levels)):
            message = (
                f"`{variable}` has {len(levels)} levels, which are the clusters, "
                f"but --participants is {requested_count}."
            )
            raise_allocation_error(message, "Leave out --participants, or amend the levels.")
        return names if set(names) == set(levels) else levels
    count = requested_count
    if count is None and variable:
        count = get_size().get("clusters")
    elif count is None and plan.design.is_clustered:  # the rows' id is the cluster, so the sample size counts clusters
        count = _get_enrolment(plan, get_size)
    if names and count in (None, len(names)):
        return names
    if count is None:
        remedy = "List `design.centres`, give `assume.cluster_size`, or give their number with --participants."
        raise_allocation_error("The protocol does not say how many clusters there are.", remedy)
    return _generate_cluster_names(count)


def _generate_cluster_names(count: int) -> list[str]:
    return [str(number) for number in range(1, _check_count(count) + 1)]
