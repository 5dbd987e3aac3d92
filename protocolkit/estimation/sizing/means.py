"""The power of t and F tests on normal values, and their textbook formulas."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy import special

from protocolkit.estimation.comparison_spec import compute_level_scores
from protocolkit.estimation.sizing.formulas import (
    VarianceTerm,
    compute_claim_power,
    derive_normal_formula,
    format_value,
    solve_sample_size,
)
from protocolkit.estimation.sizing.model import Formula, SizingError, SizingTarget
from protocolkit.estimation.sizing.random_draws import round_if_count
from protocolkit.plan.model import Variable
from protocolkit.stats.anova import compute_satterthwaite_df
from protocolkit.stats.numerics import Array, ArrayOrFloat, as_float_array, compute_critical_value
from protocolkit.stats.proportions import compute_binomial_tails
from protocolkit.stats.rank_null_distributions import build_sign_null

RANK_EFFICIENCY = 0.955  # of the rank tests against t, on normal values
_NODES, _WEIGHTS = hermegauss(40)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


def discretize_values(values: Array, variable: Variable) -> Array:
    """Round normal `values` to the nearest count or level of `variable`."""
    if variable.type == "ordinal":
        return as_float_array(np.abs(values[..., None] - compute_level_scores(variable)).argmin(axis=-1))
    return round_if_count(values, variable)


def _compute_variance_ratios(df: float) -> Array:
    """Return the ratio of a sample variance on `df` to the true variance, at the quadrature nodes."""
    tails = special.ndtr(-np.abs(_NODES))
    halves = np.where(_NODES < 0, special.gammaincinv(df / 2, tails), special.gammainccinv(df / 2, tails))
    return as_float_array(2 * halves / df)


def compute_support_probability(
    target: SizingTarget, value: float, se: float, margin: ArrayOrFloat, far_side: bool = True
) -> Array:
    """Return the probability that a normal estimate clears the claim's boundaries by the half-width `margin`."""
    form = target.claim.form
    low = target.claim.values[0]
    high = target.claim.values[-1]
    above = special.ndtr((value - low - margin) / se)
    below = special.ndtr((high - value - margin) / se)
    if form == "within":
        return as_float_array(np.maximum(above + below - 1, 0))
    return as_float_array(
        {"above": above, "below": below}.get(form, above + below if far_side else np.maximum(above, below))
    )


def compute_t_power(
    target: SizingTarget, value: float, se: float, df: float, far_side: bool = True, critical: float | None = None
) -> float:
    """Return the noncentral t power by integrating over the sample variance: exact for equivalence, and never NaN.

    `critical` replaces the quantile of t on `df`, for a test whose own df differ from those of its variance.
    """
    if df < 1:
        return 0.0
    margins = (critical or compute_critical_value(target.tail, df)) * se * np.sqrt(_compute_variance_ratios(df))
    return float(_WEIGHTS @ compute_support_probability(target, value, se, margins, far_side))


def compute_two_sample_power(
    target: SizingTarget, value: float, sds: Sequence[float], sizes: Sequence[int], pooled: bool
) -> float:
    """Return the power of Student's test (`pooled`) or Welch's, for equal or unequal `sds`."""
    n1, n2 = sizes
    dfs = [as_float_array(size - 1) for size in sizes]
    if min(sizes) < 2:
        return 0.0
    first = sds[0] ** 2 * _compute_variance_ratios(n1 - 1)[:, None]
    second = sds[1] ** 2 * _compute_variance_ratios(n2 - 1)
    if pooled:
        df = dfs[0] + dfs[1]
        variance = (dfs[0] * first + dfs[1] * second) / df * (1 / n1 + 1 / n2)
    else:
        variance = first / n1 + second / n2
        df = compute_satterthwaite_df([first / n1, second / n2], dfs)
    se = math.sqrt(sds[0] ** 2 / n1 + sds[1] ** 2 / n2)
    probabilities = compute_support_probability(
        target, value, se, compute_critical_value(target.tail, df) * np.sqrt(variance)
    )
    return float(_WEIGHTS @ probabilities @ _WEIGHTS)


def compute_sign_test_power(target: SizingTarget, value: float, sd: float, n: int) -> float:
    """Return the exact power of the sign test. It is not monotone in `n`, so a smoothed simulation would mislead."""
    critical_count = build_sign_null(as_float_array([n])).find_critical_rank(target.tail) - 1  # values on the null side
    if critical_count < 0:
        return 0.0

    def compute_rejection(z: float) -> Array:
        return compute_binomial_tails(critical_count, as_float_array(n), special.ndtr(z))[1]

    power = compute_claim_power(
        target.claim,
        lambda null: compute_rejection((null - value) / sd),
        lambda null: compute_rejection((value - null) / sd),
    )
    return float(power.item())


def derive_t_formula(
    target: SizingTarget, value: float, variance: VarianceTerm, df: Callable[[float], float]
) -> Formula:
    """Derive n by the normal formula; for a test, continue with the noncentral t."""
    normal = derive_normal_formula("the width of the normal interval", target, value, variance)
    if not target.is_test:
        return normal
    n = solve_sample_size(
        lambda n: compute_t_power(target, value, math.sqrt(variance.value / n), df(n), far_side=False), target.power
    )
    exact = (
        "With the noncentral t in place of the normal, on"
        f" {format_value(df(n))} degrees of freedom, n = {format_value(n)}"
    )
    return Formula("the noncentral t distribution", n, (*normal.steps, exact))


def derive_one_mean_formula(target: SizingTarget, value: float, sd: float) -> Formula:
    return derive_t_formula(target, value, VarianceTerm(sd**2, f"SD² = {format_value(sd)}²"), lambda n: n - 1)


def derive_pairwise_formula(
    target: SizingTarget, count: int, derive_formula: Callable[[SizingTarget], Formula | None]
) -> Formula | None:
    """Derive n for one pair of `count` groups or measurements.

    Alpha is split among pairs unless `Claim.method` is set.
    """
    if (pairs := math.comb(count, 2)) == 1 or target.claim.method:
        return derive_formula(target)
    adjusted_target = target.divide_alpha(pairs)
    derived = derive_formula(adjusted_target)
    return derived and derived.prepend_steps(
        f"Shared among {pairs} pairs, the level gives zα = {format_value(adjusted_target.z_alpha)}"
    )


def adjust_for_rank_efficiency(formula: Formula) -> Formula:
    n = formula.n / RANK_EFFICIENCY
    step = f"For a rank test, n = {format_value(formula.n)} / {RANK_EFFICIENCY} = {format_value(n)}"
    return Formula(f"{formula.name}, over the efficiency of ranks", n, (*formula.steps, step))


def compute_f_power(alpha: float, noncentrality: float, first_df: float, second_df: float | None) -> float:
    """Return the power of an F test, or of a chi-square test if `second_df` is None."""
    if second_df is None:
        return float(1 - special.chndtr(special.chdtri(first_df, alpha), first_df, noncentrality))
    if second_df < 1:
        return 0.0
    critical = float(special.fdtri(first_df, second_df, 1 - alpha))
    # scipy gives NaN where the lower tail underflows.
    return float(1 - np.nan_to_num(special.ncfdtr(first_df, second_df, noncentrality, critical)))


def derive_f_formula(
    target: SizingTarget, effect: VarianceTerm, first_df: int, second_df: Callable[[float], float] | None
) -> Formula:
    """Derive n for an F or chi-square test. `effect` is the noncentrality per unit of n."""
    if effect.value < 1e-20:
        raise SizingError("The assumed values are all equal. Correct `assume`.")
    n = solve_sample_size(
        lambda n: compute_f_power(target.alpha, n * effect.value, first_df, second_df(n) if second_df else None),
        target.power,
    )
    name, dfs = ("F", f"{first_df} and {format_value(second_df(n))}") if second_df else ("chi-square", str(first_df))
    steps = (
        effect.format_step("λ / n"),
        f"The noncentral {name} on {dfs} degrees of freedom has the power at λ = {format_value(n * effect.value)}",
        f"n = {format_value(n * effect.value)} / {format_value(effect.value)} = {format_value(n)}",
    )
    return Formula(f"the noncentral {name} distribution", n, steps)


def compute_weighted_sum_of_squares(values: Sequence[float], weights: Sequence[float]) -> float:
    """Return the weighted sum of squares of `values` about their weighted mean."""
    return float(np.dot(weights, (as_float_array(values) - np.average(values, weights=weights)) ** 2))


def scale_deviations(values: Sequence[float], factor: float) -> list[float]:
    """Return `values` with their deviations from the mean multiplied by `factor`."""
    centre = sum(values) / len(values)
    return [centre + factor * (value - centre) for value in values]


def invert_monotone_function(
    function: Callable[[float], float], target: float, low: float, high: float
) -> float | None:
    """Return the x between `low` and `high` at which the monotone `function` equals `target`, or None."""
    if function(low) > function(high):
        low, high = high, low
    if not function(low) < target < function(high):
        return None
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) < target else (low, middle)
    return high
