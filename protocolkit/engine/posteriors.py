"""The posterior probability of a claim under each of its priors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import special

from protocolkit.engine.normal_approximation import compute_normal_approximation, get_estimand_link
from protocolkit.engine.serialization import convert_to_json_number
from protocolkit.plan.model import Claim, Estimand, Prior
from protocolkit.plan.results import PosteriorResult
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array, as_float_array, compute_critical_value, compute_upper_tail


def compute_posterior(
    prior: Prior, claim: Claim, estimate: Estimate, estimand: Estimand, confidence: float
) -> PosteriorResult:
    """Return the posterior of `estimate` under `prior`, with credible limits at `confidence`."""
    tail = (1 - confidence) / 2
    update = _update_beta_prior if prior.family == "beta" else _update_normal_prior
    value, limits, parameters, survival_function = update(prior, estimate, estimand, tail)
    if convert_to_json_number(value) is None:
        reason = estimate.reason or "the estimate has no standard error to make a likelihood from"
        return {"value": None, "lower": None, "upper": None, "probability": None, "reason": reason}
    result: PosteriorResult = {
        "value": convert_to_json_number(value),
        "lower": convert_to_json_number(limits[0]),
        "upper": convert_to_json_number(limits[1]),
        "family": prior.family,
        "parameters": [convert_to_json_number(parameter) for parameter in parameters],
        "probability": None,
    }
    if claim.form == "half_width":
        return result
    upper_probability = survival_function(claim.values[0])
    if claim.sides == 2:
        # A continuous posterior gives "differs" the probability 1, so report the probability of each side.
        return {
            **result,
            "probability_above": convert_to_json_number(upper_probability),
            "probability_below": convert_to_json_number(1 - upper_probability),
        }
    probability = (
        upper_probability
        if claim.form == "above"
        else 1 - upper_probability
        if claim.form == "below"
        else upper_probability - survival_function(claim.values[1])
    )
    return {**result, "probability": convert_to_json_number(probability)}


# The point estimate, the credible limits, the parameters, and the function from x to P(value > x).
_Posterior = tuple[Array, tuple[Array, Array], tuple[Array, Array], Callable[[float], Array]]


def _update_beta_prior(prior: Prior, estimate: Estimate, estimand: Estimand, tail: float) -> _Posterior:
    size = estimate.effective_total
    if size is None:  # not a plain count of rows: take the size at which a binomial is as precise
        centre, se = compute_normal_approximation(estimate, estimand)
        size = np.where(centre * (1 - centre) > 0, centre * (1 - centre) / se**2, np.nan)
    a = prior.parameters[0] + estimate.value * size
    b = prior.parameters[1] + (1 - estimate.value) * size
    limits = special.betaincinv(a, b, tail), special.betaincinv(a, b, 1 - tail)
    return a / (a + b), limits, (a, b), lambda bound: as_float_array(special.betaincc(a, b, bound))


def _update_normal_prior(prior: Prior, estimate: Estimate, estimand: Estimand, tail: float) -> _Posterior:
    link = get_estimand_link(estimand)
    centre, se = compute_normal_approximation(estimate, estimand)
    prior_mean, prior_sd = prior.parameters
    sd = (se**-2 + prior_sd**-2) ** -0.5
    mean = (centre / se**2 + prior_mean / prior_sd**2) * sd**2
    margin = compute_critical_value(tail) * sd
    limits = link.inverse(mean - margin), link.inverse(mean + margin)
    return (
        link.inverse(mean),
        limits,
        (mean, sd),
        lambda bound: compute_upper_tail((link.forward(as_float_array(bound)) - mean) / sd),
    )
