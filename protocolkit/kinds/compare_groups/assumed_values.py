"""The true values that `assume` implies. Ordinal scores and counts are normal values rounded to the nearest."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

from protocolkit.estimation.comparison_spec import compute_level_scores
from protocolkit.plan.model import Variable

_CONTINUOUS_COUNT_SD = 50  # counts with at least this SD are treated as continuous


def list_assumed_sds(assume: Mapping[str, Any]) -> list[float]:
    sd = assume["sd"]
    return list(sd) if isinstance(sd, list | tuple) else [sd] * len(assume["means"])


def compute_assumed_contrast(
    measure: str, assume: Mapping[str, Any], outcome: Variable, first: int, second: int
) -> float | None:
    """Return the assumed `measure` between the groups with indexes `first` and `second`, or None without `assume`."""
    if not assume:
        return None
    first_value, second_value = (
        float(assume.get("proportions", assume.get("means"))[group]) for group in (first, second)
    )
    if measure in ("mean_difference", "shift", "risk_difference"):
        return first_value - second_value
    if measure == "risk_ratio":
        return first_value / second_value
    if measure == "odds_ratio":
        return first_value * (1 - second_value) / (second_value * (1 - first_value))
    sds = list_assumed_sds(assume)
    if measure == "hedges_g":
        return (first_value - second_value) / math.sqrt((sds[first] ** 2 + sds[second] ** 2) / 2)
    return compute_normal_superiority(
        NormalDist(first_value, sds[first]), NormalDist(second_value, sds[second]), outcome
    )


def compute_normal_superiority(first: NormalDist, second: NormalDist, outcome: Variable) -> float:
    """Return P(`first` > `second`) + P(tie) / 2, after rounding to the values that `outcome` can take."""
    max_sd = max(first.stdev, second.stdev)
    if outcome.type == "ordinal":
        scores = compute_level_scores(outcome)
    elif outcome.type == "count" and max_sd < _CONTINUOUS_COUNT_SD:
        spans = (
            range(round(normal.mean - 8 * max_sd), round(normal.mean + 8 * max_sd) + 1) for normal in (first, second)
        )
        scores = sorted({float(max(count, 0)) for span in spans for count in span})
    else:
        return 1 - (first - second).cdf(0)
    cuts = [-math.inf, *((low + high) / 2 for low, high in itertools.pairwise(sorted(scores))), math.inf]
    probability = sum(
        (first.cdf(high) - first.cdf(low)) * (second.cdf(low) + second.cdf(high)) / 2
        for low, high in itertools.pairwise(cuts)
    )
    return probability if scores[0] <= scores[-1] else 1 - probability
