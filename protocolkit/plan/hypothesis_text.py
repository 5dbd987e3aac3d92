"""A hypothesis in words, for `check` and for every document."""

from __future__ import annotations

from protocolkit.diagnostics import format_list
from protocolkit.plan.model import Claim, Estimand, Hypothesis, Plan


def format_planned_value(value: float, estimand: Estimand, is_width: bool = False) -> str:
    """Return `value` with the unit of `estimand`, to the digits that it was given with."""
    if estimand.scale == "proportion" and not is_width:
        text = f"{100 * value:.6g}%"
    elif estimand.scale in ("proportion", "points"):
        text = f"{100 * value:.6g} percentage point{'' if abs(value) == 0.01 else 's'}" if value else "0"
    else:
        text = f"{value:.6g}" + (f" {estimand.unit}" if estimand.unit and value else "")
    return "−" + text[1:] if value < 0 else text


def classify_claim(claim: Claim, estimand: Estimand) -> str:
    """Return the type of `claim`, such as "non-inferiority"."""
    if claim.form not in ("above", "below"):
        return {"within": "equivalence", "half_width": "precision"}.get(claim.form, "difference")
    if estimand.null is None:
        return "performance goal"
    margin = (claim.values[0] - estimand.null) * (1 if claim.form == "above" else -1)
    if margin < 0:
        return "non-inferiority"
    return "performance goal" if margin > 0 and estimand.scale in ("probability", "index") else "superiority"


def format_null_and_alternative(claim: Claim, estimand: Estimand) -> tuple[str | None, str]:
    """Return both hypotheses as clauses. A claim of precision has no null hypothesis."""
    subject = f"the {estimand.label}"
    if not claim.values:
        return f"there is no difference, as assessed by {subject}", f"{subject} finds a difference"
    if claim.form == "half_width":
        width = format_planned_value(claim.values[0], estimand, is_width=True)
        return None, f"the confidence interval of {subject} has a half-width of at most {width}"
    first, last = format_planned_value(claim.values[0], estimand), format_planned_value(claim.values[-1], estimand)
    null, alternative = {
        "above": (f"is {first} or lower", f"is above {first}"),
        "below": (f"is {first} or higher", f"is below {first}"),
        "within": (f"is {first} or lower, or {last} or higher", f"lies between {first} and {last}"),
    }.get(claim.form, (f"is {first}", f"differs from {first}"))
    return f"{subject} {null}", f"{subject} {alternative}"


def describe_hypothesis(plan: Plan, hypothesis: Hypothesis) -> str:
    estimand, claim = plan.get_estimand(hypothesis), hypothesis.claim
    _, alternative = format_null_and_alternative(claim, estimand)
    tests = "Two one-sided tests" if claim.form == "within" else f"{'Two' if claim.sides == 2 else 'One'}-sided test"
    decision = f" {tests} at alpha = {hypothesis.alpha:g}" if hypothesis.is_test else ""
    if decision and len(plan.list_family(hypothesis.role)) > 1:
        decision += f", with multiplicity {plan.multiplicity if hypothesis.role == 'primary' else 'holm'}"
    heading = f"{hypothesis.name} ({hypothesis.role}, {classify_claim(claim, estimand)})"
    return (
        f"{heading}: per {plan.analyses[hypothesis.analysis].unit}, {alternative}.{decision}{'.' if decision else ''}"
    )


def describe_allocation_ratio(plan: Plan) -> str | None:
    """Return a sentence on the allocation ratio, or None if the arms are equal."""
    allocation = plan.design.allocation
    if not allocation or not allocation.variable or len(set(allocation.ratio_parts)) < 2:
        return None
    arms = zip(allocation.ratio_parts, plan.variables[allocation.variable].labels, strict=True)
    shares = format_list(f"{share} to {arm}" for share, arm in arms)
    return f"Of every {sum(allocation.ratio_parts)} participants, allocation sends {shares}."
