"""Shared spec code of independent and paired comparisons. It needs no numerical library."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from protocolkit.diagnostics import format_list
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.levels import get_level_numbers
from protocolkit.plan.model import Variable


def iterate_pairs(names: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """Yield each pair's estimate-name suffix and its two indices. With two `names` the suffix is empty."""
    for first, second in itertools.combinations(range(len(names)), 2):
        yield (f".{names[first]}.{names[second]}" if len(names) > 2 else ""), first, second


def compute_level_scores(variable: Variable) -> list[float]:
    """Return the score of each level of an ordinal `variable`: its number if they are ordered, else its position."""
    numbers = list(get_level_numbers(variable) or ())
    is_ordered = len(set(numbers)) == len(variable.levels) and sorted(numbers) in (numbers, numbers[::-1])
    return numbers if is_ordered else [float(position) for position in range(1, len(variable.levels) + 1)]


def check_assumption_keys(
    resolver: AnalysisResolver, needed: Sequence[str], optional: Sequence[str] = (), value_count: int = 0
) -> None:
    """Check that `assume` has the `needed` keys, no inapplicable key, and `value_count` values in each list."""
    if "assume" not in resolver.entry:
        return
    required_keys = format_list(f"`{key}`" for key in needed)
    for key in ("means", "mean_difference", "sd", "proportions", "discordance"):
        value = resolver.assume.get(key)
        if value is not None and key not in (*needed, *optional):
            resolver.refuse(
                "schema", ("assume", key), f"`{key}` does not apply to this comparison.", f"Give {required_keys}."
            )
        if isinstance(value, list | tuple) and len(value) != value_count:
            message = f"`{key}` has {len(value)} values, but {value_count} groups or measurements are compared."
            resolver.refuse("schema", ("assume", key), message, "Give one for each, in their order.")
    if missing_keys := [f"`{key}`" for key in needed if key not in resolver.assume]:
        resolver.refuse("schema", "assume", f"`assume` lacks {format_list(missing_keys)}.", f"Give {required_keys}.")


def check_assumed_values_differ(resolver: AnalysisResolver, key: str) -> None:
    """Reject equal values of `assume[key]` under an overall test, which has no value for the general check."""
    if len(set(resolver.assume.get(key, ()))) == 1 and any(name == "overall" for _, name in resolver.list_claims()):
        message = f"`assume` makes all the {key} equal, so no study of any size could show that they differ."
        resolver.refuse("impossible-assumption", ("assume", key), message, f"Give the {key} that you expect.")
