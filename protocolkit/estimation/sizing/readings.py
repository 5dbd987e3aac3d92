"""Shared sizing code for agreement between measurements."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from protocolkit.estimation.sizing.formulas import compute_claim_power, format_value, solve_sample_size
from protocolkit.estimation.sizing.model import Formula, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler, get_default_scale
from protocolkit.plan.model import Variable
from protocolkit.stats.numerics import Array, as_float_array


def draw_true_values(draw: RowSampler, variable: Variable, error_sd: float = 0) -> Array:
    """Draw positive values for `variable`; without a declared range, scaled to be large relative to `error_sd`."""
    mean, sd = get_default_scale(variable)
    factor = 1 if variable.range else max(1, 3 * error_sd / sd)
    return as_float_array(factor * np.maximum(mean + sd * draw.draw_normal(), mean / 10 if mean > 0 else -np.inf))


def compute_variance_ratio_quantiles(df: float) -> Array:
    """Return equally likely values of the ratio of a sample variance on `df` to the true variance."""
    return as_float_array(special.chdtri(df, (np.arange(500) + 0.5) / 500) / df)


def compute_sd_power(target: SizingTarget, sd: float, df: float, convert_to_sd: Callable[[float], float]) -> float:
    """Return the power of the chi-square test. `convert_to_sd` maps a boundary of the claim to an SD."""

    def compute_exceedance(tail: float, boundary: float) -> Array:
        return as_float_array(
            special.chdtrc(df, as_float_array(special.chdtri(df, tail)) * (max(convert_to_sd(boundary), 0) / sd) ** 2)
        )

    power = compute_claim_power(
        target.claim,
        lambda null: compute_exceedance(target.tail, null),
        lambda null: 1 - compute_exceedance(1 - target.tail, null),
    )
    return float(power)


def derive_sd_formula(
    target: SizingTarget,
    sd: float,
    degrees: tuple[str, Callable[[float], float]],
    from_sd: Callable[[float], float],
    as_sd: Callable[[float], float],
) -> Formula:
    """Derive n for an SD or an increasing function of it. `degrees` is the df, as text and as a function of n."""
    name = "the chi-square distribution of a variance"
    df_text, df = degrees

    def compute_half_width(n: float) -> float:
        low, high = (sd * math.sqrt(df(n) / special.chdtri(df(n), tail)) for tail in (target.tail, 1 - target.tail))
        return (from_sd(high) - from_sd(low)) / 2

    first_step = f"σ = {format_value(sd)}, and df s² / σ² is chi-square on df = {df_text}"
    if target.is_test:
        n = solve_sample_size(lambda n: compute_sd_power(target, sd, df(n), as_sd), target.power)
        boundaries = " and ".join(format_value(as_sd(value)) for value in target.claim.values)
        result = f"The test against σ0 = {boundaries} has the power {target.power:.4g}"
    else:
        n = solve_sample_size(lambda n: -compute_half_width(n), -target.claim.values[0])
        result = f"The limits σ √(df / χ²) give the half-width {format_value(target.claim.values[0])}"
    return Formula(name, n, (first_step, f"{result} at df = {format_value(df(n))}, so n = {format_value(n)}"))
