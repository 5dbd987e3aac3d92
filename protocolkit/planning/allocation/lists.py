"""Allocation lists and reading orders, as rows under a header. No row shows where a block ends."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product

from protocolkit.planning.allocation.keyed_random import KeyedRandom
from protocolkit.planning.allocation.scheme import AllocationScheme, Arm, raise_allocation_error

MAX_ROWS = 1_000_000

AllocationRows = list[tuple[str | int, ...]]


def check_list_length(row_count: int) -> None:
    if row_count > MAX_ROWS:
        raise_allocation_error(
            f"The list would have {row_count:,} rows, and the limit is {MAX_ROWS:,}.",
            "Use fewer strata or participants.",
        )


def build_allocation_list(scheme: AllocationScheme, rng: KeyedRandom, count: int) -> AllocationRows:
    """Return at least `count` rows per stratum. A larger `count` or a new stratum changes no earlier row."""
    check_list_length(max(count, *scheme.block_sizes) * math.prod(map(len, scheme.strata.values())))
    rows: AllocationRows = [(*scheme.strata, "cluster" if scheme.method == "cluster" else "number", *scheme.headers)]
    for stratum in product(*scheme.strata.values()):
        arms = _draw_sequence(scheme, rng.derive_stream("list", *stratum), count)
        rows += [(*stratum, number, *arm) for number, arm in enumerate(arms, 1)]
    return rows


def _draw_sequence(scheme: AllocationScheme, rng: KeyedRandom, count: int) -> list[Arm]:
    if scheme.method == "simple":
        return [rng.choose_item(scheme.slots) for _ in range(count)]
    arms: list[Arm] = []
    while len(arms) < count:
        arms += rng.shuffle_items(scheme.slots * (rng.choose_item(scheme.block_sizes) // len(scheme.slots)))
    return arms


def build_cluster_list(scheme: AllocationScheme, rng: KeyedRandom, clusters: Sequence[str]) -> AllocationRows:
    """Allocate all `clusters` at once, as near to the ratio as their number allows."""
    if len(clusters) < len(scheme.slots):
        message = f"The arms need at least {len(scheme.slots)} clusters in their ratio, but there are {len(clusters)}."
        raise_allocation_error(message, "Name them under `design.centres`, or give their number with --participants.")
    rng = rng.derive_stream("clusters")
    block_count, remainder = divmod(len(clusters), len(scheme.slots))
    arms = rng.shuffle_items([*scheme.slots * block_count, *rng.shuffle_items(scheme.slots)[:remainder]])
    return [("cluster", *scheme.headers), *((name, *arm) for name, arm in zip(clusters, arms, strict=True))]


def build_reading_orders(
    readers: Sequence[str], modalities: Sequence[str], rng: KeyedRandom, case_count: int
) -> AllocationRows:
    """Return one session per modality. Each has every case once, with the modalities mixed."""
    session_count = len(modalities)
    check_list_length(len(readers) * session_count * case_count)
    rows: AllocationRows = [("reader", "session", "position", "case", "modality")]
    group = rng.derive_stream("case groups").shuffle_items(range(case_count))
    for reader_index, reader in enumerate(rng.derive_stream("readers").shuffle_items(readers)):
        step = (
            -1 if reader_index // session_count % 2 else 1
        )  # with three or more, no modality always follows the same one
        for session in range(session_count):
            for position, case in enumerate(
                rng.derive_stream("reading", reader, session).shuffle_items(range(case_count)), 1
            ):
                modality = modalities[(group[case] + reader_index + step * session) % session_count]
                rows.append((reader, session + 1, position, case + 1, modality))
    rows[1:] = sorted(rows[1:])
    return rows if any(modalities) else [row[:-1] for row in rows]
