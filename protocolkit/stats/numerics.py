"""Array types, reference distributions and root finding, over a batch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

Array = NDArray[Any]
ArrayOrFloat = Array | float
ArrayPair = tuple[Array, Array]

MAX_Z = 37.0  # beyond it a normal tail underflows
_BISECTION_STEPS = 56
_BRACKETING_STEPS = 8
_MAX_SECANT_STEPS = 12
_ROOT_TOLERANCE = 1e-11


def as_float_array(values: Any) -> Array:
    return np.asarray(values, dtype=float)


def divide(numerator: ArrayOrFloat, denominator: ArrayOrFloat) -> Array:
    """Divide without a warning: x / 0 is infinite, and 0 / 0 is NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return as_float_array(np.divide(numerator, denominator))


def compute_positive_sqrt(variance: Array) -> Array:
    """Return the square root of `variance`, or NaN where it is not positive."""
    return as_float_array(np.sqrt(np.where(variance > 0, variance, np.nan)))


def compute_z_statistic(distance: ArrayOrFloat, variance: ArrayOrFloat) -> Array:
    """Return `distance` / sqrt(`variance`), or 0 where `distance` is 0, even if `variance` is 0 too."""
    return np.where(distance == 0, 0.0, divide(distance, np.sqrt(np.maximum(variance, 0))))


def compute_critical_value(tail: ArrayOrFloat, df: ArrayOrFloat | None = None) -> Array:
    """Return the value that a normal variable, or a t variable on `df`, exceeds with probability `tail`."""
    return as_float_array(-special.ndtri(tail) if df is None else -special.stdtrit(df, tail))


def compute_upper_tail(statistic: ArrayOrFloat, df: ArrayOrFloat | None = None) -> Array:
    return as_float_array(special.ndtr(-statistic) if df is None else special.stdtr(df, -statistic))


def compute_both_tails(statistic: ArrayOrFloat, df: ArrayOrFloat | None = None) -> ArrayPair:
    """Return the one-sided p values for "above" and "below"."""
    return compute_upper_tail(statistic, df), compute_upper_tail(-statistic, df)


# This and the scalar bisections of `size` avoid scipy.optimize, whose import would add 0.2 s to a command.
def bisect(
    is_below_root: Callable[[Array], Array], low: ArrayOrFloat, high: ArrayOrFloat, steps: int = _BISECTION_STEPS
) -> Array:
    """Return the point between `low` and `high` at which `is_below_root` becomes false, for a whole batch."""
    left = as_float_array(low)
    step = as_float_array(high - low)
    for _ in range(steps):
        step = step / 2
        left = np.where(is_below_root(left + step), left + step, left)
    return as_float_array(left + step / 2)


def find_decreasing_root(function: Callable[[Array], Array], low: ArrayOrFloat, high: ArrayOrFloat) -> Array:
    """Return the root that `bisect` finds for `function(x) > 0`, in a third of the calls if `function` is smooth."""

    def is_below_root(x: Array) -> Array:
        return np.asarray(function(x) > 0)

    middle = bisect(is_below_root, low, high, _BRACKETING_STEPS)
    radius = (high - low) / 2 ** (_BRACKETING_STEPS + 1)
    left = middle - radius
    right = middle + radius
    root = middle
    step = as_float_array(radius / 2)
    value = function(middle + radius / 2)
    for _ in range(_MAX_SECANT_STEPS):
        previous_value = value
        value = function(root)
        shift = divide(value * step, previous_value - value)
        next_root = np.clip(
            root - np.where(np.isfinite(shift) & (np.abs(step) > _ROOT_TOLERANCE), shift, 0), left, right
        )
        step = root - next_root
        root = next_root
        if not np.any(np.abs(step) > _ROOT_TOLERANCE):
            break
    failed = (radius > 0) & ~(is_below_root(root - _ROOT_TOLERANCE) & (function(root + _ROOT_TOLERANCE) <= 0))
    return (
        np.where(failed, bisect(is_below_root, left, right, _BISECTION_STEPS - _BRACKETING_STEPS), root)
        if failed.any()
        else root
    )
