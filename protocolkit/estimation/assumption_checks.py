"""Checks of a method's assumptions in one real study, for `details["checks"]`. None of them changes the method.

Their p values assume independent rows, so clustered rows get the statistic alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from protocolkit.stats.anova import run_one_way_anova
from protocolkit.stats.estimate import Estimate, Test
from protocolkit.stats.moments import compute_moments
from protocolkit.stats.normality import MAX_SHAPIRO_WILK_SIZE, compute_shapiro_wilk
from protocolkit.stats.numerics import Array, as_float_array, divide

AssumptionCheck = dict[str, Any]
_ALPHA = 0.05
_NOT_CHECKABLE = "could not be checked: the data are too few, or too uniform"


def build_check(
    name: str, method: str, statistic: float, p: float, departure: str, clustered: bool = False
) -> AssumptionCheck:
    """Return the check for a test with `statistic` and `p`. `departure` completes "evidence of ..."."""
    if np.isnan(p):
        return {"name": name, "method": method, "finding": _NOT_CHECKABLE}
    if clustered:
        return {"name": name, "method": method, "statistic": statistic, "finding": "not tested, as rows are clustered"}
    finding = f"{'evidence' if p < _ALPHA else 'no clear evidence'} of {departure}"
    return {
        "name": name,
        "method": method,
        "statistic": statistic,
        "p": p,
        "finding": finding,
        "violated": bool(p < _ALPHA),
    }


def build_check_from_test(name: str, test: Test, departure: str, clustered: bool = False) -> AssumptionCheck:
    statistic = np.nan if test.statistic is None else test.statistic.item()
    return build_check(name, test.method, statistic, test.compute_p_value().item(), departure, clustered)


def build_check_from_coefficient(name: str, method: str, coefficient: Estimate, departure: str) -> AssumptionCheck:
    """Return the Wald test of a `coefficient` that is zero under the assumption."""
    statistic = divide(coefficient.value, as_float_array(coefficient.se)).item()
    return build_check(name, method, statistic, coefficient.compute_p_value(0).item(), departure)


def check_normality(name: str, values: Array, clustered: bool = False) -> AssumptionCheck:
    """Return the Shapiro-Wilk check of the 1-D `values`, or their skewness where that test does not apply."""
    summary = compute_moments(values, np.ones(len(values)))
    if len(values) < 3 or summary.sum_of_squares == 0:
        return build_check(name, "Shapiro-Wilk test", np.nan, np.nan, "")
    if clustered or len(values) > MAX_SHAPIRO_WILK_SIZE:
        deviations = values - summary.mean
        skewness = float(np.mean(deviations**2 * deviations) / np.mean(deviations**2) ** 1.5)
        finding = "markedly skewed (beyond ±1)" if abs(skewness) > 1 else "not markedly skewed (within ±1)"
        return {
            "name": name,
            "method": "Skewness",
            "statistic": skewness,
            "finding": finding,
            "violated": abs(skewness) > 1,
        }
    return build_check(name, "Shapiro-Wilk test", *compute_shapiro_wilk(values), "a departure from normality")


def check_equal_variance(name: str, groups: Sequence[Array], clustered: bool = False) -> AssumptionCheck:
    """Return Levene's test on the distances from each group's median (Brown and Forsythe)."""
    distances = [np.abs(values - np.median(values)) if len(values) else values for values in groups]
    test = run_one_way_anova(
        [compute_moments(values[None], np.ones((1, len(values)))) for values in distances], "Brown-Forsythe test"
    )
    return build_check_from_test(name, test, "unequal variances", clustered)
