"""The two forms of a textbook formula: a normal approximation, and a power function solved for n."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from protocolkit.estimation.sizing.model import Formula, SizingError, SizingTarget
from protocolkit.plan.model import Claim
from protocolkit.stats.inference import IDENTITY, LOG, Link
from protocolkit.stats.numerics import Array, as_float_array

MAX_SAMPLE_SIZE = 10_000_000
VALUE_ON_BOUNDARY = "The assumed value lies on the boundary of the claim. Correct the claim or `assume`."
SIZE_LIMIT_EXCEEDED = f"No study with up to {MAX_SAMPLE_SIZE:,} would be large enough. Check the claim and `assume`."


def format_value(value: float) -> str:
    """Format `value` for a derivation, with enough digits to reproduce the calculation."""
    text = f"{value:.1f}" if abs(value) >= 1000 else f"{round(value, 12) + 0:.5g}"
    return text.replace("-", "−", 1) if value < 0 else text


@dataclass(frozen=True)
class VarianceTerm:
    """n times the variance of the estimate."""

    value: float
    derivation: str  # in symbols and then in numbers, without the result

    def format_step(self, symbol: str) -> str:
        return f"{symbol} = {self.derivation} = {format_value(self.value)}"


def derive_normal_formula(
    name: str,
    target: SizingTarget,
    value: float,
    variance: VarianceTerm,
    null_variance: Callable[[float], VarianceTerm] | None = None,
    *,
    link: Link = IDENTITY,
    extra: float = 0,
) -> Formula:
    """Derive n for a claim about an estimate whose true value is `value`. `extra` is added to n (3 for Fisher's z).

    The variances are on the link's scale; `null_variance` is that at a boundary of the claim, where it differs.
    """
    z_alpha = target.z_alpha
    extra_text = f" + {extra:g}" if extra else ""
    scale = "" if link is IDENTITY else " on the log scale" if link is LOG else " on the transformed scale"
    if not target.is_test:
        width = target.claim.values[0] * float(link.derivative(as_float_array(value)))
        n = z_alpha**2 * variance.value / width**2 + extra
        numbers = f"{format_value(z_alpha)}² × {format_value(variance.value)} / {format_value(width)}²"
        formula = Formula(
            name,
            n,
            (variance.format_step("V"), f"n = z² V / h²{extra_text} = {numbers}{extra_text} = {format_value(n)}"),
        )
        product_text = f"{format_value(target.claim.values[0])} × {format_value(width / target.claim.values[0])}"
        step = (
            f"h = the half-width × the slope at {format_value(value)}{scale} = {product_text} = {format_value(width)}"
        )
        return formula.prepend_steps(step) if scale else formula
    distances = [
        abs(float(link.forward(as_float_array(value)) - link.forward(as_float_array(null))))
        for null in target.claim.values
    ]
    null_variances = [null_variance(null) if null_variance else variance for null in target.claim.values]
    if min(distances) < 1e-12:
        raise SizingError(VALUE_ON_BOUNDARY)
    if target.claim.form == "within":
        return _derive_equivalence_formula(name, target, distances, variance, null_variances, extra, scale)
    (distance,) = distances
    (null_term,) = null_variances
    z_beta = target.z_beta
    n = max(0, z_alpha * math.sqrt(null_term.value) + z_beta * math.sqrt(variance.value)) ** 2 / distance**2 + extra
    distance_step = (
        f"δ = the distance from {format_value(value)} to"
        f" {format_value(target.claim.values[0])}{scale} = {format_value(distance)}"
    )
    if null_variance:
        lines = [null_term.format_step("V0"), variance.format_step("V1")]
        symbols = "(zα √V0 + zβ √V1)²"
        numbers = (
            f"({format_value(z_alpha)} × √{format_value(null_term.value)}"
            f" + {format_value(z_beta)} × √{format_value(variance.value)})²"
        )
    else:
        lines = [variance.format_step("V")]
        symbols = "(zα + zβ)² V"
        numbers = f"({format_value(z_alpha)} + {format_value(z_beta)})² × {format_value(variance.value)}"
    result = f"n = {symbols} / δ²{extra_text} = {numbers} / {format_value(distance)}²{extra_text} = {format_value(n)}"
    return Formula(name, n, (distance_step, *lines, result))


def _derive_equivalence_formula(
    name: str,
    target: SizingTarget,
    distances: list[float],
    variance: VarianceTerm,
    null_variances: list[VarianceTerm],
    extra: float,
    scale: str,
) -> Formula:
    z_alpha = target.z_alpha
    sd = math.sqrt(variance.value)

    def compute_power(n: float) -> float:
        sides = zip(distances, null_variances, strict=True)
        margins = (distance * math.sqrt(n) - z_alpha * math.sqrt(null_term.value) for distance, null_term in sides)
        return sum(NormalDist().cdf(margin / sd) for margin in margins) - 1

    n = solve_sample_size(compute_power, target.power, min_size=1) + extra
    root = f"√(n − {extra:g})" if extra else "√n"
    steps = (
        (
            f"δa and δb = the distances to the two margins{scale} ="
            f" {format_value(distances[0])} and {format_value(distances[1])}"
        ),
        null_variances[0].format_step("Va"),
        null_variances[1].format_step("Vb"),
        variance.format_step("V1"),
        (
            f"Φ((δa {root} − zα √Va) / √V1) + Φ((δb {root} − zα √Vb)"
            f" / √V1) − 1 = {target.power:.4g} at n = {format_value(n)}"
        ),
    )
    return Formula(name, n, steps)


def compute_claim_power(claim: Claim, above: Callable[[float], Array], below: Callable[[float], Array]) -> Array:
    """Combine the one-sided rejection probabilities `above` and `below`. Exact if one statistic decides both."""
    if claim.form == "within":
        return as_float_array(np.maximum(0, above(claim.values[0]) + below(claim.values[1]) - 1))
    sides = {"above": [above], "below": [below]}.get(claim.form, [above, below])
    return as_float_array(sum(side(claim.values[0]) for side in sides))


def solve_sample_size(function: Callable[[float], float], target: float, min_size: float = 2) -> float:
    """Return the unrounded n at which the increasing `function` reaches `target`. For a width, negate both."""
    low = high = min_size
    while not function(high) >= target:
        if high > MAX_SAMPLE_SIZE:
            raise SizingError(SIZE_LIMIT_EXCEEDED)
        low = high
        high = 2 * high
    while high - low > 1e-7 * high:
        middle = (low + high) / 2
        low, high = (low, middle) if function(middle) >= target else (middle, high)
    return high
