"""The decisions on the hypotheses of one study, in the form of results.json."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from protocolkit.engine.claims import (
    Decision,
    apply_safeguard,
    compute_interval_half_width,
    compute_sign,
    decide_hypotheses,
    is_study_stopped,
)
from protocolkit.engine.interim import Boundary
from protocolkit.engine.posteriors import compute_posterior
from protocolkit.engine.serialization import convert_to_json_number, format_reason
from protocolkit.plan.hypothesis_text import classify_claim
from protocolkit.plan.model import Claim, Hypothesis, Plan
from protocolkit.plan.results import (
    BoundaryResult,
    Conclusion,
    DecisionValues,
    HypothesisResult,
    InterimDecision,
    InterimResult,
    IntervalResult,
    Verdict,
)
from protocolkit.resolver.hypotheses import get_no_effect_value
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import compute_critical_value


def compute_verdicts(
    plan: Plan, estimates: Mapping[str, Estimate], look: int | None, boundaries: Mapping[str, Sequence[Boundary]]
) -> DecisionValues:
    """Return the results of the hypotheses and, for a group-sequential study, the decision at `look`."""
    levels = {name: [boundary.nominal_alpha for boundary in steps] for name, steps in boundaries.items()}
    decisions = decide_hypotheses(plan, estimates, levels)
    applied_boundaries = {name: steps[decisions[name].step.item()] for name, steps in boundaries.items()}
    interim_result: InterimResult | None = None
    if interim := plan.design.interim:
        assert look is not None
        decision: InterimDecision = "final"
        if look != len(interim.looks):
            decision = "stop" if is_study_stopped(plan, decisions).item() else "continue"
        interim_result = {"look": look, "looks": len(interim.looks), "boundary": interim.boundary, "decision": decision}
        if any(boundary.is_early_stop for boundary in applied_boundaries.values()):
            interim_result["stopped_early"] = True
    is_continuing = interim_result is not None and interim_result["decision"] == "continue"
    hypotheses = {
        name: _build_hypothesis_result(
            plan, hypothesis, estimates[name], decisions[name], applied_boundaries.get(name), is_continuing
        )
        for name, hypothesis in plan.hypotheses.items()
    }
    if interim_result is None:
        return {"hypotheses": hypotheses}
    return {"interim": interim_result, "hypotheses": hypotheses}


def _build_hypothesis_result(
    plan: Plan,
    hypothesis: Hypothesis,
    estimate: Estimate,
    decision: Decision,
    boundary: Boundary | None,
    is_continuing: bool,
) -> HypothesisResult:
    claim = hypothesis.claim
    estimand = plan.get_estimand(hypothesis)
    is_tested = bool(decision.is_tested.item())
    result: HypothesisResult = {
        "estimate": f"{hypothesis.analysis}.{hypothesis.estimate}",
        "role": hypothesis.role,
        "type": classify_claim(claim, estimand),
        "verdict": "continue" if is_continuing else _get_verdict(decision),
    }
    if hypothesis.is_test:
        result["p"] = convert_to_json_number(decision.p)
        result["alpha"] = hypothesis.alpha
        result["adjusted_p"] = convert_to_json_number(decision.adjusted_p) if is_tested else None
        if apply_safeguard(claim, estimate).is_p_bound(result["p"], claim.sides):
            result["p_is_bound"] = True
    else:
        result["half_width"] = convert_to_json_number(compute_interval_half_width(estimate, estimand, plan.confidence))
    if result.get("p", result.get("half_width")) is None:
        result["reason"] = format_reason(
            plan, apply_safeguard(claim, estimate).reason or "its interval has no finite width"
        )
    alpha = boundary.nominal_alpha if boundary else hypothesis.alpha
    level = claim.compute_confidence_level(alpha)
    claim_estimate = apply_safeguard(claim, estimate)
    if claim.method:
        result["method"] = claim_estimate.method
        result["value"] = convert_to_json_number(claim_estimate.value)
    if (p := result.get("p")) is not None and estimand.gives == "interval":
        lower, upper = (limit.item() for limit in claim_estimate.compute_interval(level))
        if claim.safeguard or claim.method or not math.isclose(level, estimand.confidence or plan.confidence):
            result["interval"] = _compute_interval(claim_estimate, level)
        if claim.safeguard:
            result["safeguard"] = claim.safeguard
        if not math.isnan(lower) and _is_supported_by_interval(claim, lower, upper) != (p < alpha):
            result["test_and_interval_disagree"] = True
        step_alpha = plan.compute_alpha_steps(hypothesis)[decision.step.item()]
        if is_tested and not boundary and step_alpha != alpha:
            result["adjusted_interval"] = _compute_interval(claim_estimate, claim.compute_confidence_level(step_alpha))
    if boundary:
        result["interim"] = _build_boundary_result(boundary, claim, claim_estimate, result["p"])
    if not is_continuing:
        _add_interpretation(result, plan, hypothesis, estimate, level if boundary else plan.confidence)
    return result


def _get_verdict(decision: Decision) -> Verdict:
    if not decision.is_tested.item():
        return "not-tested"
    if decision.is_contradicted.item():
        return "contradicted"
    return "supported" if decision.is_supported.item() else "not-supported"


def _compute_interval(estimate: Estimate, level: float) -> IntervalResult:
    lower, upper = estimate.compute_interval(level)
    return {"level": level, "lower": convert_to_json_number(lower), "upper": convert_to_json_number(upper)}


def _build_boundary_result(boundary: Boundary, claim: Claim, estimate: Estimate, p: float | None) -> BoundaryResult:
    """Compare `p` with `boundary`. The observed z is positive towards a one-sided claim, else signed as the effect."""
    observed_z = None
    if p is not None:
        is_below = claim.sides == 2 and claim.values and estimate.value.item() < claim.values[0]
        observed_z = convert_to_json_number(
            compute_critical_value(min(max(p / claim.sides, 1e-300), 1 - 1e-16)) * (-1 if is_below else 1)
        )
    return {
        "information": boundary.fractions[boundary.look - 1],
        "fractions": list(boundary.fractions),
        "z": list(boundary.z),
        "sides": boundary.sides,
        "nominal_alpha": boundary.nominal_alpha,
        "observed_z": observed_z,
        "crossed": p is not None and p < boundary.nominal_alpha,
    }


def _add_interpretation(
    result: HypothesisResult, plan: Plan, hypothesis: Hypothesis, estimate: Estimate, level: float
) -> None:
    """Add to `result` its direction, its conclusion against the negligible range, and its posteriors."""
    claim = hypothesis.claim
    estimand = plan.get_estimand(hypothesis)
    null = get_no_effect_value(claim, estimand)
    has_sign = null is not None and estimand.gives == "interval"
    if has_sign and (sign := compute_sign(apply_safeguard(claim, estimate), null or 0, estimand).item()):
        result["direction"] = "higher" if sign > 0 else "lower"
    if hypothesis.negligible:
        lower, upper = (limit.item() for limit in apply_safeguard(claim, estimate).compute_interval(level))
        result["conclusion"] = classify_conclusion(lower, upper, null or 0, hypothesis.negligible)
    if hypothesis.priors:
        result["posterior"] = {
            name: compute_posterior(
                prior, claim, apply_safeguard(claim, estimate) if claim.method else estimate, estimand, plan.confidence
            )
            for name, prior in hypothesis.priors.items()
        }


def _is_supported_by_interval(claim: Claim, lower: float, upper: float) -> bool:
    is_above = lower > claim.values[0]
    is_below = upper < claim.values[-1]
    return {"above": is_above, "below": is_below, "within": is_above and is_below}.get(claim.form, is_above or is_below)


def classify_conclusion(lower: float, upper: float, null: float, negligible: tuple[float, float]) -> Conclusion | None:
    """Classify the interval from `lower` to `upper` against `null` and the `negligible` range."""
    if math.isnan(lower) or math.isnan(upper):
        return None
    low, high = negligible
    is_inside = low <= lower and upper <= high
    if lower <= null <= upper:
        return "no-important-effect" if is_inside else "inconclusive"
    if is_inside:
        return "real-but-unimportant"
    return "important" if lower > high or upper < low else "real-possibly-important"
