"""Group-sequential boundaries, by the recursive numerical integration of Armitage, McPherson and Rowe.

`fractions` are the proportions of the planned information at the looks. `alpha` covers both sides of a two-sided test.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from protocolkit.stats.numerics import MAX_Z, Array, as_float_array, bisect, compute_critical_value, compute_upper_tail

HAYBITTLE_PETO_Z = 3.0
_INTEGRATION_RADIUS = 9.0  # standard deviations, beyond which the probability is negligible
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)


@dataclass(frozen=True)
class _ContinuationDensity:
    """The distribution of the score, z x sqrt(information), among the studies that have not stopped."""

    information: float
    scores: Array
    probabilities: Array
    drift: float

    def compute_crossing(self, information: float, z: float) -> tuple[float, float]:
        """Return the probabilities of first crossing `z`, and of first crossing -`z`, at the next look."""
        step = information - self.information
        limit = z * np.sqrt(information)
        centres = self.scores + self.drift * step
        above, below = (compute_upper_tail((limit - sign * centres) / np.sqrt(step)) for sign in (1, -1))
        return float(self.probabilities @ above), float(self.probabilities @ below)

    def advance_to_look(self, information: float, z: float, sides: int, min_step: float) -> _ContinuationDensity:
        step = information - self.information
        sd = np.sqrt(information)
        centre = self.drift * information
        high = min(z * sd, centre + _INTEGRATION_RADIUS * sd)
        low = min(high, max(-z * sd if sides == 2 else -np.inf, centre - _INTEGRATION_RADIUS * sd))
        edges = np.linspace(low, high, 2 + int((high - low) / (4 * np.sqrt(min_step))))
        half_widths = np.diff(edges)[:, None] / 2
        scores = (edges[:-1, None] + half_widths * (1 + _NODES)).ravel()
        density = np.exp(-((scores[:, None] - self.scores - self.drift * step) ** 2) / (2 * step)) @ self.probabilities
        return _ContinuationDensity(
            information, scores, density * (half_widths * _WEIGHTS).ravel() / np.sqrt(2 * np.pi * step), self.drift
        )


def _compute_continuation_densities(
    fractions: Sequence[float], z: Sequence[float], sides: int, drift: float
) -> list[_ContinuationDensity]:
    states = [_ContinuationDensity(0, as_float_array([0]), as_float_array([1]), drift)]
    min_step = float(np.diff([0, *fractions]).min())
    for information, limit in zip(fractions[:-1], z, strict=False):
        states.append(states[-1].advance_to_look(information, limit, sides, min_step))
    return states


def compute_crossing_probabilities(
    fractions: Sequence[float], z: Sequence[float], sides: int, drift: float = 0
) -> Array:
    """Return the probability of crossing the upper boundary at each look. `drift` is the mean of z at fraction 1."""
    states = _compute_continuation_densities(fractions, z, sides, drift)
    return as_float_array(
        [state.compute_crossing(t, limit)[0] for state, t, limit in zip(states, fractions, z, strict=True)]
    )


def _bisect_scalar(is_too_low: Callable[[float], bool], high: float) -> float:
    return float(bisect(lambda value: np.asarray(is_too_low(float(value))), 0.0, high, steps=36))


def solve_last_boundary(fractions: Sequence[float], earlier: Sequence[float], alpha: float, sides: int) -> float:
    """Return the boundary at the last of `fractions` at which the cumulative type I error equals `alpha`."""
    states = _compute_continuation_densities(fractions, earlier, sides, 0)
    spent = sum(
        state.compute_crossing(t, limit)[0] for state, t, limit in zip(states, fractions, earlier, strict=False)
    )
    return _bisect_scalar(lambda z: states[-1].compute_crossing(fractions[-1], z)[0] > alpha / sides - spent, MAX_Z)


def _compute_spent_alpha(fraction: float, family: str, alpha: float, sides: int) -> float:
    """Return the Lan-DeMets spending function at `fraction`, with `alpha` / 2 for each side of a two-sided test."""
    if family == "spending-pocock":
        return float(alpha * np.log1p((np.e - 1) * fraction))
    return float(2 * sides * compute_upper_tail(compute_critical_value(alpha / sides / 2) / np.sqrt(fraction)))


@lru_cache(maxsize=256)
def compute_sequential_boundaries(
    fractions: tuple[float, ...], family: str, alpha: float, sides: int
) -> tuple[float, ...]:
    """Return the positive z boundary at each look. The last spends all remaining `alpha`, whatever its fraction."""
    if family in ("pocock", "obrien-fleming"):
        shape = np.ones(len(fractions)) if family == "pocock" else as_float_array(fractions) ** -0.5
        constant = _bisect_scalar(
            lambda c: bool(compute_crossing_probabilities(fractions, list(c * shape), sides).sum() > alpha / sides), 10
        )
        return tuple((constant * shape).tolist())
    limits: list[float] = []
    for look, fraction in enumerate(fractions, 1):
        is_last = look == len(fractions)
        if family == "haybittle-peto" and not is_last:
            limits.append(HAYBITTLE_PETO_Z)
        else:
            spent = alpha if is_last else _compute_spent_alpha(fraction, family, alpha, sides)
            limits.append(solve_last_boundary(fractions[:look], limits, spent, sides))
    return tuple(limits)


def compute_inflation_factor(
    fractions: Sequence[float], z: Sequence[float], alpha: float, sides: int, power: float
) -> float:
    """Return the maximum information of the design over that of a single look with the same `power`."""
    drift = _bisect_scalar(
        lambda drift: bool(compute_crossing_probabilities(fractions, z, sides, drift).sum() < power), 20
    )
    return float((drift / (compute_critical_value(alpha / sides) + compute_critical_value(1 - power))) ** 2)
