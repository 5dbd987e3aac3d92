"""Predictive values at a chosen prevalence, and the comparison of two tests' predictive values in the same rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from protocolkit.stats.estimate import Estimate, build_squared_z_test, build_z_test, select_estimate
from protocolkit.stats.inference import LOG, build_wald_estimate, invert_score_test, widen_interval
from protocolkit.stats.numerics import Array, ArrayOrFloat, as_float_array, compute_z_statistic, divide
from protocolkit.stats.two_proportions import TwoByTwoTable, solve_restricted_difference


def estimate_predictive_value(ratio: Estimate, prevalence: float, is_positive: bool, method: str) -> Estimate:
    """Apply Bayes's rule to the likelihood `ratio` of a positive (`is_positive`) or negative result.

    Mercaldo's logit interval is the ratio's log interval. With a zero cell, the interval of `ratio` is used. With
    clusters the result also contains that interval, as a variance from few participants is often too small.
    """
    odds = prevalence / (1 - prevalence)
    se = as_float_array(ratio.se)
    on_log_scale = select_estimate(
        np.isnan(se), lambda: ratio, build_wald_estimate(ratio.value, se, method, link=LOG, df=ratio.df)
    )
    if ratio.df is not None:
        on_log_scale = widen_interval(on_log_scale, ratio)
    on_log_scale = replace(on_log_scale, safeguard=ratio.safeguard, claim_estimate=ratio.claim_estimate)
    if is_positive:
        estimate = on_log_scale.apply_transform(lambda lr: 1 / (1 + divide(1, odds * lr)), lambda p: p / (1 - p) / odds)
    else:
        estimate = on_log_scale.apply_transform(
            lambda lr: 1 / (1 + odds * lr), lambda p: (1 - p) / p / odds, is_increasing=False
        )
    se = estimate.value * (1 - estimate.value) * divide(se, ratio.value)
    return replace(estimate, method=method, se=se, reason=ratio.reason)


def estimate_paired_predictive_difference(
    table: TwoByTwoTable, null_variance: Array, degenerate_effect: ArrayOrFloat, method: str
) -> Estimate:
    """Invert the generalized score test of Leisenring, Alonzo and Pepe (2000), with `null_variance` at zero.

    Away from zero that variance scales with the binomial one. `degenerate_effect` is their ratio where both tests are
    always right or always wrong, which leaves it undefined.
    """
    p1, p2 = table.group_proportions

    def compute_binomial_variance(null: ArrayOrFloat) -> Array:
        return table.compute_variance(*solve_restricted_difference(p1, p2, divide(table.n2, table.n1), null))

    is_degenerate = (p1 == p2) & (p1 * (1 - p1) == 0)
    effect = np.where(is_degenerate, degenerate_effect, divide(null_variance, compute_binomial_variance(0.0)))

    def compute_score(null: ArrayOrFloat) -> Array:
        return compute_z_statistic(p1 - p2 - null, effect * compute_binomial_variance(null))

    z = compute_z_statistic(p1 - p2, null_variance)
    test = build_squared_z_test(method, z) if table.df is None else build_z_test(method, z, table.df)
    estimate = invert_score_test(p1 - p2, compute_score, method, bounds=(-1, 1), df=table.df).attach_test(test)
    return estimate.mask_interval(effect == 0, "the two tests give this result in the same rows")
