"""The measurements of the whole covering array, and their tables in docs/validation.md."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.validation.combinations.cache import load_or_measure
from benchmarks.validation.combinations.covering_array import FACTOR_LEVELS, CoveringArray, build_covering_array
from benchmarks.validation.combinations.forms import FORMS
from benchmarks.validation.combinations.measurement import Measurement, get_check_refusal
from benchmarks.validation.combinations.options import Combination

MEASUREMENT_HEADER = ("combination", "participants", "level", "type I error", "power", "rehearsed power", "fails on")


@dataclass(frozen=True)
class Summary:
    array: CoveringArray
    measurements: Sequence[Measurement]

    def list_failed_rows(self) -> list[list[str]]:
        return [format_measurement(measurement) for measurement in self.measurements if measurement.list_failures()]

    def list_level_rows(self) -> list[list[str]]:
        """Return one row of means and extremes for each level of each factor."""
        groups = defaultdict(list)
        for measurement in self.measurements:
            for factor, level in measurement.combination._asdict().items():
                groups[factor, level].append(measurement)
        return [
            [f"`{FORMS[level].kind}`" if factor == "form" else factor, level, *_format_group(groups[factor, level])]
            for factor in (*list(FACTOR_LEVELS)[1:], "form")
            for level in FACTOR_LEVELS[factor]
            if groups[factor, level]
        ]

    def list_refusal_rows(self) -> list[list[str]]:
        """Return one row for each message, with the pairs or combinations that the product refuses with it."""
        first_levels = defaultdict(list)
        for (first, second), message in self.array.refused_pairs.items():
            first_levels[" ".join(second), message].append(first[1])
        return [
            *([", ".join(levels), second, message] for (second, message), levels in first_levels.items()),
            *([f"`{entry.name}`", "", message] for entry, message in self.array.refused_combinations.items()),
        ]


def _format_group(measurements: Sequence[Measurement]) -> list[str]:
    errors = np.array([entry.type_i_error.value / entry.alpha for entry in measurements])
    powers = 100 * np.array([entry.power.value for entry in measurements])
    rehearsed_powers = 100 * np.array([entry.rehearsed_power.value for entry in measurements])
    return [
        str(len(measurements)),
        f"{errors.mean():.2f} ({errors.max():.2f})",
        f"{powers.mean():.1f} ({powers.min():.1f} to {powers.max():.1f})",
        f"{rehearsed_powers.mean():.1f}",
    ]


def format_measurement(measurement: Measurement) -> list[str]:
    """Return the cells under `MEASUREMENT_HEADER`. Rates are percentages."""
    rates = (measurement.type_i_error, measurement.power, measurement.rehearsed_power)
    return [
        f"`{measurement.combination.name}`",
        str(measurement.participant_count),
        f"{100 * measurement.alpha:g}",
        *(f"{100 * rate.value:.1f}" for rate in rates),
        ", ".join(measurement.list_failures()),
    ]


def _get_size_refusal(combination: Combination) -> str | None:
    return result if isinstance(result := load_or_measure(combination), str) else None


def measure_covering_array(map_tasks: Callable[[Callable, Sequence], Iterable] = map) -> Summary:
    """`map_tasks` fills the cache, perhaps in parallel. Pairs that a refusal by `size` leaves uncovered come after."""
    list(map_tasks(load_or_measure, build_covering_array([get_check_refusal]).combinations))
    array = build_covering_array([get_check_refusal, _get_size_refusal])
    return Summary(array, [load_or_measure(combination) for combination in array.combinations])
