"""Decisions on the hypotheses, for a batch of studies. Both `run` and `rehearse` use them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from protocolkit.plan.model import Claim, Estimand, Hypothesis, Plan
from protocolkit.resolver.hypotheses import list_gates, sort_hypotheses_for_testing
from protocolkit.stats.estimate import Estimate, Side
from protocolkit.stats.inference import widen_interval
from protocolkit.stats.numerics import Array, as_float_array
from protocolkit.stats.post_hoc import adjust_holm


@dataclass(frozen=True)
class Decision:
    p: Array  # NaN for a claim of precision, and for what cannot be estimated
    adjusted_p: Array
    is_tested: Array  # whether its gates are open
    is_met: Array  # whether its test or width passes, with multiplicity and `expected` but ignoring its gates
    is_opposite: Array  # whether its test rejects on the side that `expected` rules out
    step: Array  # the index into `Plan.compute_alpha_steps` of the level that decided it

    @property
    def is_supported(self) -> Array:
        return np.asarray(self.is_tested & self.is_met)

    @property
    def is_contradicted(self) -> Array:
        return np.asarray(self.is_tested & self.is_opposite)


def apply_safeguard(claim: Claim, estimate: Estimate) -> Estimate:
    """Return the estimate that decides `claim`: that of its own method, or `estimate` with any safeguard applied."""
    if claim.method and estimate.claim_estimate:
        return estimate.claim_estimate()
    return widen_interval(estimate, estimate.safeguard()) if claim.safeguard and estimate.safeguard else estimate


def compute_claim_p(claim: Claim, estimate: Estimate, estimand: Estimand) -> Array:
    """Return the p value of `claim`, or NaN for a claim of precision."""
    estimate = apply_safeguard(claim, estimate)

    def compute_p(null: float | None, side: Side) -> Array:
        return (
            estimate.compute_no_effect_p_value(null, side)
            if null is None or null == estimand.null
            else estimate.compute_p_value(null, side)
        )

    if claim.form == "half_width":
        return as_float_array([np.nan])
    if claim.form == "within":
        return as_float_array(np.maximum(compute_p(claim.values[0], "above"), compute_p(claim.values[1], "below")))
    side: Side = "above" if claim.form == "above" else "below" if claim.form == "below" else "two-sided"
    return compute_p(claim.values[0] if claim.values else None, side)


def compute_interval_half_width(estimate: Estimate, estimand: Estimand, confidence: float) -> Array:
    lower, upper = estimate.compute_interval(estimand.confidence or confidence)
    return as_float_array((upper - lower) / 2)


def compute_sign(estimate: Estimate, null: float, estimand: Estimand) -> Array:
    """Return 1 where `estimate` lies above `null`, -1 where below, and else 0."""
    sign = np.nan_to_num(np.sign(estimate.value - null))
    if sign.all() or not estimate.test or null != estimand.null:
        return as_float_array(sign)
    # A rank test can reject while its median difference is exactly zero.
    by_test = np.sign(
        estimate.compute_no_effect_p_value(null, "below") - estimate.compute_no_effect_p_value(null, "above")
    )
    return np.where(sign == 0, np.nan_to_num(np.where(estimate.compute_no_effect_p_value(null) < 1, by_test, 0)), sign)


def decide_hypotheses(
    plan: Plan, estimates: Mapping[str, Estimate], nominal_levels: Mapping[str, Sequence[float]] | None = None
) -> dict[str, Decision]:
    """Decide each hypothesis of `plan` from `estimates`, which is keyed by hypothesis name.

    At an interim look, `nominal_levels` has each test's nominal alpha for each of its alpha steps.
    """
    p_values = {
        name: compute_claim_p(hypothesis.claim, estimates[name], plan.get_estimand(hypothesis))
        for name, hypothesis in plan.hypotheses.items()
    }
    adjusted = {
        **p_values,
        **_adjust_family_p_values(plan.list_family("primary"), p_values, plan.multiplicity),
        **_adjust_family_p_values(plan.list_family("secondary"), p_values, "holm"),
    }
    steps: dict[str, Array] = {}
    for family in map(plan.list_family, ("primary", "secondary")):
        levels = {
            member.name: (nominal_levels or {}).get(member.name) or plan.compute_alpha_steps(member)
            for member in family
        }
        steps.update(_find_holm_steps(levels, p_values))
    for name, nominal in (nominal_levels or {}).items():
        adjusted[name] = np.minimum(
            1, p_values[name] * plan.hypotheses[name].alpha / as_float_array(nominal)[steps[name]]
        )
    decisions: dict[str, Decision] = {}
    for hypothesis in sort_hypotheses_for_testing(plan.hypotheses, plan.multiplicity):
        name = hypothesis.name
        claim = hypothesis.claim
        estimand = plan.get_estimand(hypothesis)
        is_tested = np.ones(1, dtype=bool)
        is_opposite = np.zeros(1, dtype=bool)
        for gate in list_gates(hypothesis, plan.hypotheses, plan.multiplicity):
            is_tested = is_tested & decisions[gate].is_supported
        if hypothesis.is_test:
            is_met = adjusted[name] < hypothesis.alpha
        else:
            is_met = compute_interval_half_width(estimates[name], estimand, plan.confidence) <= claim.values[0] * (
                1 + 1e-12
            )
        if hypothesis.expected:
            sign = compute_sign(apply_safeguard(claim, estimates[name]), claim.values[0], estimand)
            agreement = sign if hypothesis.expected == "higher" else -sign
            is_opposite = is_met & (agreement < 0)
            is_met = is_met & (agreement > 0)
        step = steps.get(name, np.zeros(1, dtype=int))
        decisions[name] = Decision(p_values[name], adjusted[name], is_tested, is_met, is_opposite, step)
    return {name: decisions[name] for name in plan.hypotheses}


def is_study_stopped(plan: Plan, decisions: Mapping[str, Decision]) -> Array:
    """Return whether an interim look ends the study: every primary hypothesis is supported, or one is contradicted."""
    primary = [decisions[name] for name, hypothesis in plan.hypotheses.items() if hypothesis.role == "primary"]
    all_supported = np.all(np.broadcast_arrays(*(decision.is_supported for decision in primary)), axis=0)
    any_contradicted = np.any(np.broadcast_arrays(*(decision.is_contradicted for decision in primary)), axis=0)
    return np.asarray(all_supported | any_contradicted)


def _find_holm_steps(levels: Mapping[str, Sequence[float]], p_values: Mapping[str, Array]) -> dict[str, Array]:
    """Return, for each member of a family, the step at which it is rejected or at which the procedure ends."""
    if all(len(steps) == 1 for steps in levels.values()):
        return dict.fromkeys(levels, np.zeros(1, dtype=int))
    remaining_p = np.nan_to_num(np.broadcast_arrays(*(p_values[name] for name in levels)), nan=np.inf)
    steps = np.zeros(remaining_p.shape, dtype=int)
    is_open = np.ones(remaining_p.shape, dtype=bool)
    for step_levels in as_float_array(list(levels.values())).T[:-1]:
        ratios = np.where(is_open, remaining_p / step_levels[:, None], np.inf)
        is_smallest = np.arange(len(levels))[:, None] == ratios.argmin(axis=0)
        is_open &= ~is_smallest & (ratios.min(axis=0) < 1)
        steps += is_open
    return dict(zip(levels, steps, strict=True))


def _adjust_family_p_values(family: list[Hypothesis], p_values: Mapping[str, Array], rule: str) -> dict[str, Array]:
    """Adjust `p_values` by Holm or Bonferroni, each relative to its own alpha. A NaN still counts as a member."""
    if rule not in ("holm", "bonferroni") or len(family) < 2:
        return {}
    levels = as_float_array([hypothesis.alpha for hypothesis in family])[:, None]
    ratios = np.array(np.broadcast_arrays(*(p_values[hypothesis.name] for hypothesis in family))) / levels
    ratios = adjust_holm(ratios, len(family)) if rule == "holm" else ratios * len(family)
    return {hypothesis.name: p for hypothesis, p in zip(family, np.minimum(ratios * levels, 1), strict=True)}
