"""The normal approximation of any estimate, for priors and tests of interaction."""

from __future__ import annotations

import numpy as np

from protocolkit.plan.model import Estimand
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import IDENTITY, LOG, Link
from protocolkit.stats.numerics import ArrayOrFloat, ArrayPair, compute_critical_value


def get_estimand_link(estimand: Estimand) -> Link:
    return LOG if estimand.scale == "ratio" else IDENTITY


def compute_normal_approximation(estimate: Estimate, estimand: Estimand, df: ArrayOrFloat | None = None) -> ArrayPair:
    """Return the centre and standard error of `estimate` on the link scale.

    If it has no standard error, derive one from its 95% interval, with `df` degrees of freedom.
    """
    link = get_estimand_link(estimand)
    with np.errstate(all="ignore"):
        centre = link.forward(estimate.value)
        se = np.full_like(centre, np.nan) if estimate.se is None else estimate.se * link.derivative(estimate.value)
        if not np.all(se > 0):
            lower, upper = map(link.forward, estimate.compute_interval(0.95))
            se = np.where(se > 0, se, (upper - lower) / (2 * compute_critical_value(0.025, df)))
    is_usable = np.isfinite(centre) & np.isfinite(se) & (se > 0)
    return np.where(is_usable, centre, np.nan), np.where(is_usable, se, np.nan)
