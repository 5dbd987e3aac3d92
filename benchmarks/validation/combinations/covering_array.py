"""A seeded greedy covering array: every pair of factor levels occurs in an accepted combination, or is refused."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from benchmarks.validation.combinations.forms import FORMS
from benchmarks.validation.combinations.options import OPTION_LEVELS, Combination

FACTOR_LEVELS = {"form": tuple(FORMS), **OPTION_LEVELS}
BASELINE_FORM = "two-proportions"  # it accepts every level of the other factors

Pair = tuple[tuple[str, str], tuple[str, str]]
Validator = Callable[[Combination], str | None]  # returns the message with which the product refuses it, or None
UNDEFINED_PAIR: Pair = (("clusters", "cluster-randomized"), ("allocation", "none"))


@dataclass
class CoveringArray:
    combinations: list[Combination] = field(default_factory=list)
    refused_pairs: dict[Pair, str] = field(default_factory=dict)  # each with the product's message
    refused_combinations: dict[Combination, str] = field(default_factory=dict)  # none of their pairs is refused


def list_pairs(combination: Combination) -> list[Pair]:
    return list(itertools.combinations(combination._asdict().items(), 2))


def list_all_pairs() -> list[Pair]:
    levels = [[(factor, level) for level in factor_levels] for factor, factor_levels in FACTOR_LEVELS.items()]
    pairs = (pair for factors in itertools.combinations(levels, 2) for pair in itertools.product(*factors))
    return [pair for pair in pairs if pair != UNDEFINED_PAIR]


def build_minimal_combination(pair: Pair) -> Combination:
    """Return the combination that has `pair`, and the baseline level of every other factor."""
    return Combination(**{"form": BASELINE_FORM, **dict(pair)})


def build_covering_array(validators: Sequence[Validator], seed: int = 0) -> CoveringArray:
    """Return an array whose combinations pass all `validators`, which are tried in order."""
    array = CoveringArray()
    generator = random.Random(seed)
    uncovered = set(list_all_pairs())
    for pair in list_all_pairs():
        while pair in uncovered:
            combination = _select_combination(pair, uncovered, array, generator)
            get_refusal = next((validator for validator in validators if validator(combination)), None)
            if get_refusal is None:
                array.combinations.append(combination)
                uncovered -= set(list_pairs(combination))
            elif refused := _find_refused_pair(combination, uncovered, get_refusal):
                array.refused_pairs.update(refused)
                uncovered -= set(refused)
            else:
                array.refused_combinations[combination] = get_refusal(combination)
    return array


def _select_combination(
    pair: Pair, uncovered: set[Pair], array: CoveringArray, generator: random.Random
) -> Combination:
    """Return one of the combinations with `pair` that cost least, and among those cover the most new pairs."""
    fixed = dict(pair)
    excluded = {UNDEFINED_PAIR, *array.refused_pairs}
    choices = ([fixed[factor]] if factor in fixed else levels for factor, levels in FACTOR_LEVELS.items())
    scores = {}
    for combination in itertools.starmap(Combination, itertools.product(*choices)):
        pairs = list_pairs(combination)
        if excluded.isdisjoint(pairs) and combination not in array.refused_combinations:
            new_pair_count = len(uncovered.intersection(pairs))
            scores[combination] = (-_compute_slow_cost(combination), new_pair_count, generator.random())
    return max(scores, key=scores.__getitem__, default=build_minimal_combination(pair))


def _compute_slow_cost(combination: Combination) -> int:
    """Return 0 unless the analysis is slow; else a number that grows with the looks and hypotheses."""
    if not FORMS[combination.form].is_slow(combination):
        return 0
    return len(combination.look_fractions) * (1 if combination.multiplicity == "single" else 2)


def _find_refused_pair(combination: Combination, uncovered: set[Pair], get_refusal: Validator) -> dict[Pair, str]:
    for pair in list_pairs(combination):
        if pair in uncovered and (message := get_refusal(build_minimal_combination(pair))):
            return {pair: message}
    return {}
