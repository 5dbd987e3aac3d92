"""Pairwise comparisons: adjusted p values and simultaneous intervals."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy import special

from protocolkit.stats.estimate import Estimate, Test
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, compute_critical_value

_MAX_RANGE = 50.0  # beyond it the tail underflows
_NODE_COUNT = 256
_SECANT_STEPS = 8


def _split_two_sided(two_sided: Array, is_above: Array) -> ArrayPair:
    """Return one-sided p values that agree with an adjusted two-sided one."""
    return np.where(is_above, two_sided / 2, 1 - two_sided / 2), np.where(is_above, 1 - two_sided / 2, two_sided / 2)


def adjust_holm(p_values: Array, family_size: int) -> Array:
    """Return Holm's adjustment along the first axis, not capped at 1. NaN sorts last, and counts as a member."""
    order = np.argsort(p_values, axis=0)
    adjusted = np.empty_like(p_values)
    scaled = (
        np.take_along_axis(p_values, order, axis=0) * np.maximum(family_size - np.arange(len(p_values)), 1)[:, None]
    )
    np.put_along_axis(adjusted, order, np.maximum.accumulate(scaled, axis=0), axis=0)
    return adjusted


def apply_holm_correction(
    pairs: Mapping[str, Estimate], null: float, method: str, family_size: int | None = None
) -> dict[str, Estimate]:
    """Return `pairs` with Holm's p values and Bonferroni's intervals. `family_size` defaults to `len(pairs)`."""
    family_size = family_size or len(pairs)

    @cache
    def compute_adjusted() -> Array:
        unadjusted = np.array(np.broadcast_arrays(*(pair.compute_no_effect_p_value(null) for pair in pairs.values())))
        return as_float_array(np.minimum(1, adjust_holm(unadjusted, family_size)))

    def compute_tails(index: int, pair: Estimate) -> ArrayPair:
        return _split_two_sided(
            compute_adjusted()[index],
            pair.compute_no_effect_p_value(null, "above") < pair.compute_no_effect_p_value(null, "below"),
        )

    results = {}
    for index, (name, pair) in enumerate(pairs.items()):
        base_test = pair.test or Test(
            method=method, statistic=pair.statistic(null) if pair.statistic else None, df=pair.df
        )
        test = replace(base_test, method=method, tails=partial(compute_tails, index, pair), two_sided=None)
        results[name] = apply_bonferroni_correction(pair, family_size).attach_test(test)
    return results


def apply_bonferroni_correction(estimate: Estimate, family_size: int) -> Estimate:
    """Return `estimate` with the interval and p values of one of `family_size` comparisons."""

    def compute_tails(null: float) -> ArrayPair:
        above, below = estimate.tails(null)
        return np.minimum(1, family_size * above), np.minimum(1, family_size * below)

    adjusted = replace(estimate, limits=lambda tail: estimate.limits(tail / family_size), tails=compute_tails)
    safeguard = estimate.safeguard
    return (
        adjusted.attach_safeguard(lambda: apply_bonferroni_correction(safeguard(), family_size))
        if safeguard
        else adjusted
    )


def apply_studentized_range(difference: Estimate, group_count: int, method: str) -> Estimate:
    """Adjust `difference` for all pairs of `group_count` means: Tukey-Kramer if pooled, else Games-Howell."""
    value = difference.value
    se = as_float_array(difference.se)
    df = as_float_array(difference.df)

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        margin = se * _compute_range_quantile(2 * tail, group_count, df) / np.sqrt(2)
        return value - margin, value + margin

    def compute_tails(null: float) -> ArrayPair:
        return _split_two_sided(
            compute_studentized_range_tail(np.abs(value - null) / se * np.sqrt(2), group_count, df), value > null
        )

    return replace(difference, method=method, limits=compute_limits, tails=compute_tails)


@cache
def _build_log_range_tail(group_count: int) -> Callable[[Array], Array]:
    """Return an interpolator of the log upper tail of the range of `group_count` standard normal values."""
    widths = _MAX_RANGE * np.linspace(0, 1, 2001) ** 2
    grid = np.linspace(-9, 9, 91)
    minimum = grid - widths[:, None] / 2
    above = special.log_ndtr(-minimum)
    exceedance = np.exp(special.log_ndtr(-minimum - widths[:, None]) - above)
    with np.errstate(divide="ignore"):
        any_exceedance = -np.expm1((group_count - 1) * np.log1p(-exceedance))
    density = group_count * np.exp((group_count - 1) * above - minimum**2 / 2) / np.sqrt(2 * np.pi)
    probabilities = np.sum(density * any_exceedance, axis=-1) * (grid[1] - grid[0])
    remainder = np.log(probabilities) + widths**2 / 4  # nearly linear, so that it interpolates well
    return lambda width: np.interp(width, widths, remainder) - width**2 / 4


def compute_studentized_range_tail(q: Array, group_count: int, df: Array) -> Array:
    """Return the upper tail of the studentized range at `q`, over a batch. scipy's takes milliseconds per value."""
    q = q[..., None]
    df = df[..., None]
    peak = np.log(df / (df + q**2 / 2)) / 2
    low = peak - 25 / df - 6 / np.sqrt(df)
    high = peak + 8 / np.sqrt(df)
    log_sd = low + (high - low) * np.linspace(0, 1, _NODE_COUNT)
    density = np.log(2) + df / 2 * np.log(df / 2) - special.gammaln(df / 2) + df * (log_sd - np.exp(2 * log_sd) / 2)
    integrand = np.exp(density + _build_log_range_tail(group_count)(q * np.exp(log_sd)))
    return as_float_array(np.minimum(1, integrand.sum(axis=-1) * (high - low)[..., 0] / (_NODE_COUNT - 1)))


def _compute_range_quantile(probability: ArrayOrFloat, group_count: int, df: Array) -> Array:
    """Solve for the quantile by the secant method on the log scale, from the unadjusted and Bonferroni bounds."""

    def compute_error(log_q: Array) -> Array:
        return as_float_array(np.log(compute_studentized_range_tail(np.exp(log_q), group_count, df) / probability))

    previous, current = (
        np.log(np.sqrt(2) * compute_critical_value(probability / divisor, df))
        for divisor in (2, group_count * (group_count - 1))
    )
    previous_error = compute_error(previous)
    for _ in range(_SECANT_STEPS):
        error = compute_error(current)
        is_converged = (np.abs(error) < 1e-9) | (current == previous)  # the bounds meet for two groups
        step = np.where(is_converged, 0, error * (current - previous) / (error - previous_error))
        previous = current
        previous_error = error
        current = current - step
    return as_float_array(np.exp(current))
