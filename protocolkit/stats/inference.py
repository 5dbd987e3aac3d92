"""Constructors of an `Estimate` with an interval. In each, the p values and the interval are one computation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import (
    Array,
    ArrayOrFloat,
    ArrayPair,
    as_float_array,
    compute_both_tails,
    compute_critical_value,
    compute_upper_tail,
    divide,
    find_decreasing_root,
)

NO_VARIATION = "the data show no variation from which to compute an interval"
_LOG_RANGE = 30.0


@dataclass(frozen=True)
class Link:
    forward: Callable[[Array], Array]
    inverse: Callable[[Array], Array]
    derivative: Callable[[Array], Array]


IDENTITY = Link(as_float_array, as_float_array, np.ones_like)
LOG = Link(np.log, np.exp, np.reciprocal)
LOGIT = Link(special.logit, special.expit, lambda x: np.reciprocal(x * (1 - x)))
ARCSINE = Link(
    lambda x: np.arcsin(np.sqrt(x)),
    lambda y: np.sin(np.clip(y, 0, np.pi / 2)) ** 2,
    lambda x: 0.5 / np.sqrt(x * (1 - x)),
)
ATANH = Link(np.arctanh, np.tanh, lambda x: np.reciprocal(1 - x * x))


def build_wald_estimate(
    value: Array,
    se: Array,
    method: str,
    *,
    link: Link = IDENTITY,
    df: ArrayOrFloat | None = None,
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> Estimate:
    """Return an interval that is symmetric on the scale of `link` and clipped to `bounds`.

    `se` is on the untransformed scale, and is converted by the delta method.
    """
    with np.errstate(all="ignore"):
        centre = link.forward(value)
        link_se = se * link.derivative(value)

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        margin = compute_critical_value(tail, df) * link_se
        return np.clip(link.inverse(centre - margin), *bounds), np.clip(link.inverse(centre + margin), *bounds)

    def compute_statistic(null: float) -> Array:
        return divide(centre - link.forward(as_float_array(null)), link_se)

    estimate = Estimate(
        value=value,
        method=method,
        se=se,
        df=df,
        limits=compute_limits,
        tails=lambda null: compute_both_tails(compute_statistic(null), df),
        statistic=compute_statistic,
    )
    return estimate.mask_interval(~(np.isfinite(centre) & np.isfinite(link_se) & (link_se > 0)), NO_VARIATION)


def invert_score_test(
    value: Array,
    score: Callable[[ArrayOrFloat], Array],
    method: str,
    *,
    bounds: tuple[float, float],
    se: Array | None = None,
    df: ArrayOrFloat | None = None,
) -> Estimate:
    """Return the interval of the nulls that a test does not reject.

    `score` maps a null to its z, and is decreasing. A ratio has the `bounds` (0, inf).
    """
    link, (low, high) = (LOG, (-_LOG_RANGE, _LOG_RANGE)) if np.isinf(bounds[1]) else (IDENTITY, bounds)

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        critical = compute_critical_value(tail, df)
        centre = np.clip(link.forward(value), low, high) + 0 * critical
        lower = link.inverse(find_decreasing_root(lambda null: score(link.inverse(null)) - critical, low, centre))
        upper = link.inverse(find_decreasing_root(lambda null: score(link.inverse(null)) + critical, centre, high))
        return np.where(value <= bounds[0], value, lower), np.where(value >= bounds[1], value, upper)

    return Estimate(
        value=value,
        method=method,
        se=se,
        df=df,
        limits=compute_limits,
        tails=lambda null: compute_both_tails(score(null), df),
        statistic=score,
    )


def build_percentile_estimate(
    value: Array, draws: Array, method: str, *, clusters: ArrayOrFloat | None = None
) -> Estimate:
    """Return the percentile interval of `draws` (batch, replicates), ignoring NaN.

    With few `clusters` percentiles undercover, so the interval is widened to match t (Hesterberg's expansion).
    """
    sorted_draws = np.sort(draws, axis=-1)
    valid_count = np.sum(~np.isnan(sorted_draws), axis=-1)
    df = None if clusters is None else clusters - 1
    expansion = 1.0 if clusters is None else np.sqrt(divide(clusters, clusters - 1))

    def get_draw_at_rank(rank: Array) -> Array:
        index = np.clip(np.nan_to_num(rank), 1, np.maximum(valid_count, 1)).astype(int) - 1
        return as_float_array(np.take_along_axis(sorted_draws, index[:, None], axis=-1)[:, 0])

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        rank = np.floor(compute_upper_tail(compute_critical_value(tail, df) * expansion) * (valid_count + 1) + 1e-9)
        return get_draw_at_rank(rank), get_draw_at_rank(valid_count + 1 - rank)

    def compute_tail(exceedance_count: Array) -> Array:
        return compute_upper_tail(compute_critical_value((exceedance_count + 1) / (valid_count + 1)) / expansion, df)

    def compute_tails(null: float) -> ArrayPair:
        return compute_tail(np.sum(sorted_draws <= null, axis=-1)), compute_tail(np.sum(sorted_draws >= null, axis=-1))

    with np.errstate(all="ignore"):
        deviations = sorted_draws - (np.nansum(sorted_draws, axis=-1) / valid_count)[:, None]
        se = np.sqrt(np.nansum(deviations**2, axis=-1) / (valid_count - 1))
    estimate = Estimate(
        value=value,
        method=method,
        se=np.where(se > 0, se, np.nan),
        limits=compute_limits,
        tails=compute_tails,
        tail_floor=lambda: compute_tail(0 * valid_count),
    )
    return estimate.mask_interval(~(get_draw_at_rank(valid_count) > sorted_draws[:, 0]), NO_VARIATION)


def build_lazy_estimate(value: Array, method: str, build_estimate: Callable[[], Estimate]) -> Estimate:
    """Defer `build_estimate` until an interval or a p value is requested. A jackknife of a batch reads only values."""

    def get_tail_floor() -> Array:
        tail_floor = build_estimate().tail_floor
        return tail_floor() if tail_floor else as_float_array(np.nan)

    return Estimate(
        value=value,
        method=method,
        limits=lambda tail: build_estimate().limits(tail),
        tails=lambda null: build_estimate().tails(null),
        tail_floor=get_tail_floor,
    )


def widen_interval(estimate: Estimate, floor: Estimate) -> Estimate:
    """Return `estimate` with its interval widened to contain that of `floor`, where both have one."""

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        lower, upper = estimate.limits(tail)
        floor_lower, floor_upper = floor.limits(tail)
        return np.where(floor_lower < lower, floor_lower, lower), np.where(floor_upper > upper, floor_upper, upper)

    def compute_tails(null: float) -> ArrayPair:
        pairs = zip(estimate.tails(null), floor.tails(null), strict=True)
        above, below = (np.where(floor_tail > p, floor_tail, p) for p, floor_tail in pairs)
        return above, below

    return replace(estimate, limits=compute_limits, tails=compute_tails, statistic=None)
