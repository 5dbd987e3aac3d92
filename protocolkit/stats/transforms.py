"""An estimate on another scale, with its standard error."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import Link
from protocolkit.stats.numerics import as_float_array, divide


def scale_estimate(estimate: Estimate, factor: float) -> Estimate:
    product = estimate.apply_transform(lambda value: factor * value, lambda null: null / factor)
    return replace(product, se=None if estimate.se is None else factor * estimate.se, df=estimate.df)


def exponentiate_estimate(estimate: Estimate) -> Estimate:
    ratio = estimate.apply_transform(np.exp, np.log)
    return replace(ratio, se=None if estimate.se is None else ratio.value * estimate.se, df=estimate.df)


def apply_inverse_link(estimate: Estimate, link: Link) -> Estimate:
    """Transform `estimate` from the scale of `link` back to the original scale."""
    result = estimate.apply_transform(link.inverse, lambda null: link.forward(as_float_array(null)))
    statistic = estimate.statistic
    return replace(
        result,
        se=divide(as_float_array(estimate.se), link.derivative(result.value)),
        df=estimate.df,
        statistic=statistic and (lambda null: statistic(float(link.forward(as_float_array(null))))),
    )
