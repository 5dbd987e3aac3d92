"""Minimization with a random element (Pocock and Simon, Biometrics 1975;31:103-115)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from protocolkit.planning.allocation.keyed_random import KeyedRandom

PERCENT_MINIMIZED = 60  # the rest are drawn among all arms, so the better of two is chosen 80% of the time

Levels = Mapping[str, str]


def choose_next_slot(slot_count: int, earlier: Iterable[tuple[Levels, int]], levels: Levels, rng: KeyedRandom) -> int:
    """Return a slot, preferring that with the fewest `earlier` participants who share one of `levels`.

    This minimizes the summed variances. An unequal ratio gives an arm several equal slots. By symmetry, each
    participant's probabilities then follow the ratio, which weighting the counts would not achieve.
    """
    totals = [0] * slot_count
    for other_levels, slot in earlier:
        totals[slot] += sum(other_levels[name] == level for name, level in levels.items()) if levels else 1
    if rng.draw_integer(100) >= PERCENT_MINIMIZED:
        return rng.draw_integer(slot_count)
    return rng.choose_item([slot for slot, total in enumerate(totals) if total == min(totals)])
