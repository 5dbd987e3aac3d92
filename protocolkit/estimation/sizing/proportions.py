"""One, two and paired proportions: their cell probabilities, their formulas, and solving for an effect."""

from __future__ import annotations

from protocolkit.estimation.binary_spec import compute_discordance_range
from protocolkit.estimation.sizing.formulas import VarianceTerm, derive_normal_formula, format_value
from protocolkit.estimation.sizing.model import CellProbabilities, Formula, SizingError, SizingTarget
from protocolkit.stats.paired_proportions import compute_restricted_variance
from protocolkit.stats.two_proportions import solve_restricted_difference, solve_restricted_ratio

_PROBABILITY_TOLERANCE = 1e-9


def build_binary_cells(probability: float) -> CellProbabilities:
    return {(1,): probability, (0,): 1 - probability}


def derive_one_proportion_formula(target: SizingTarget, proportion: float) -> Formula:
    def build_variance(p: float, symbol: str = "p0") -> VarianceTerm:
        return VarianceTerm(p * (1 - p), f"{symbol}(1 − {symbol}) = {format_value(p)} × {format_value(1 - p)}")

    name = "the normal approximation for one proportion"
    return derive_normal_formula(name, target, proportion, build_variance(proportion, "p"), build_variance)


def derive_two_proportions_formula(
    target: SizingTarget, first: float, second: float, ratio: float, measure: str
) -> Formula | None:
    """Derive n for `measure`: difference, ratio or odds_ratio. `ratio` is the second group's size over the first's."""

    def build_variance(p1: float, p2: float, symbol: str, weight: float = 1) -> VarianceTerm:
        multiplier = "" if weight == 1 else f"{format_value(weight)}² × "
        divisor = "" if ratio == 1 else f" / {format_value(ratio)}"
        symbols = f"{symbol}1(1 − {symbol}1) + {multiplier and 'R² '}{symbol}2(1 − {symbol}2){divisor and ' / r'}"
        numbers = (
            f"{format_value(p1)} × {format_value(1 - p1)} +"
            f" {multiplier}{format_value(p2)} × {format_value(1 - p2)}{divisor}"
        )
        return VarianceTerm(p1 * (1 - p1) + weight**2 * p2 * (1 - p2) / ratio, f"{symbols} = {numbers}")

    def build_null_variance(null: float) -> VarianceTerm:
        q1, q2 = solve_restricted_difference(first, second, ratio, null)
        return build_variance(float(q1), float(q2), "q")

    symbols = [] if ratio == 1 else [f"r = the second group's size over the first's = {format_value(ratio)}"]
    if target.is_test:
        symbols.append("q1 and q2 are the likeliest proportions under the null hypothesis")
    if target.is_test and target.claim.values == (target.estimand.null,):
        name = "Fleiss's formula without continuity correction"
        target = target.replace_null(0)
    elif measure == "difference":
        name = "Farrington and Manning's formula" if target.is_test else "the width of Wald's interval"
    elif measure == "ratio" and target.is_test and target.claim.form != "within":
        margin = target.claim.values[0]
        q1, q2 = map(float, solve_restricted_ratio(first, 1, second * ratio, ratio, margin))
        formula = derive_normal_formula(
            "Farrington and Manning's formula for a ratio",
            target.replace_null(margin * second),
            first,
            build_variance(first, second, "p", margin),
            lambda _: build_variance(q1, q2, "q", margin),
        )
        return formula.prepend_steps(
            *symbols, f"R = the margin = {format_value(margin)}, which puts p1 at {format_value(margin * second)}"
        )
    else:
        return None
    return derive_normal_formula(
        name, target, first - second, build_variance(first, second, "p"), build_null_variance
    ).prepend_steps(*symbols)


def solve_first_proportion(second: float, value: float, measure: str) -> float | None:
    """Return the first proportion at which `measure` equals `value`, or None if it is outside (0, 1)."""
    if measure == "odds_ratio":
        first = value * second / (1 - second + value * second)
    else:
        first = second + value if measure == "difference" else second * value
    return first if 0 < first < 1 else None


def build_paired_cells(first: float, second: float, discordance: float) -> CellProbabilities:
    first_only = (discordance + first - second) / 2
    second_only = (discordance - first + second) / 2
    cells = {(1, 1): first - first_only, (1, 0): first_only, (0, 1): second_only, (0, 0): 1 - first - second_only}
    if min(cells.values()) < -_PROBABILITY_TOLERANCE:
        low, high = compute_discordance_range(first, second)
        raise SizingError(
            f"With proportions of {first:g} and {second:g}, `discordance` must lie between {low:g} and {high:g}."
        )
    return {cell: probability if probability > _PROBABILITY_TOLERANCE else 0.0 for cell, probability in cells.items()}


def derive_paired_formula(target: SizingTarget, first: float, second: float, discordance: float) -> Formula:
    """Derive n for the difference, or for the matched odds ratio against no effect, which is the same test."""
    difference = first - second
    if target.is_test and target.claim.values == (target.estimand.null,):
        name = "Connor's formula for paired proportions"
        target = target.replace_null(0)
    else:
        name = "Nam's formula for paired proportions" if target.is_test else "the width of Wald's interval"

    def build_null_variance(null: float) -> VarianceTerm:
        if null == 0:
            return VarianceTerm(discordance, "ψ")
        value = float(compute_restricted_variance((discordance + difference) / 2, (discordance - difference) / 2, null))
        derivation = (
            f"ψ0 − m², where ψ0 is the likeliest discordance at the margin m, = {format_value(value + null**2)}"
        )
        return VarianceTerm(value, f"{derivation} − {format_value(abs(null))}²")

    variance = VarianceTerm(
        discordance - difference**2, f"ψ − (p1 − p2)² = {format_value(discordance)} − {abs(difference):.5g}²"
    )
    formula = derive_normal_formula(name, target, difference, variance, build_null_variance)
    return formula.prepend_steps(f"ψ = the share of pairs whose two results differ = {format_value(discordance)}")


def solve_paired_proportions(second: float, discordance: float, difference: float) -> tuple[list[float], float] | None:
    """Return two proportions with `difference`, and their discordance. `second` and `discordance` change minimally."""
    if abs(difference) >= 1:
        return None
    discordance = max(discordance, abs(difference))
    second = min(max(second, (discordance - difference) / 2), 1 - (discordance + difference) / 2)
    return [second + difference, second], discordance
