"""Data that violate the assumptions of a default method."""

import numpy as np
from scipy import special

from benchmarks.validation.regions import agreement, means
from benchmarks.validation.simulation import Region, RowSampler, Studies

_SD_OF_LOG = 0.5  # a skewness of 1.75, and a coefficient of variation of 53%
_MEAN = np.exp(_SD_OF_LOG**2 / 2)


def _draw_skewed(rows: RowSampler):
    return np.exp(_SD_OF_LOG * rows.draw_normal())


def draw_one_group(rows: RowSampler):
    return Studies({"y": _draw_skewed(rows)}, {"mean": _MEAN, "median": 1})


def draw_two_groups(rows: RowSampler, first_share):
    return Studies(
        {"y": _draw_skewed(rows), "arm": rows.assign_groups(first_share, 1 - first_share)}, {"mean_difference": 0}
    )


def draw_reference_limit(rows: RowSampler):
    return Studies({"y": _draw_skewed(rows)}, {"percentile.97.5": np.exp(_SD_OF_LOG * special.ndtri(0.975))})


def draw_proportional_errors(rows: RowSampler):
    size = _draw_skewed(rows)
    sd = 0.1 * np.sqrt(2) * np.exp(_SD_OF_LOG**2)
    readings = {f"read{i}": size * (1 + 0.1 * rows.draw_normal()) for i in (1, 2)}
    return Studies(readings, {"bias": 0, "upper_limit": 1.96 * sd})


REGIONS = [
    Region("skewed, one group", "kind: mean, variable: y", draw_one_group),
    Region("skewed, two groups", f"{means.TWO_GROUPS} y", draw_two_groups, {"first_share": (0.5, 0.33)}),
    Region(
        "skewed, reference limit", "kind: reference-interval, variable: y", draw_reference_limit, sizes=(120, 200, 400)
    ),
    Region(
        "errors grow with size, Bland-Altman", "kind: bland-altman, variables: [read1, read2]", draw_proportional_errors
    ),
    Region("3 random raters taken as fixed", agreement.ICC, agreement.draw_random_raters, agreement.OFFSETS),
]
