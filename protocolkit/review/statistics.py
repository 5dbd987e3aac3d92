"""Rules on hypotheses, power and the choice of analysis."""

from __future__ import annotations

from protocolkit.kinds import get_kind
from protocolkit.plan.hypothesis_text import classify_claim
from protocolkit.plan.model import Plan
from protocolkit.review.rule import Occurrences, rule

MAX_USUAL_BETA = 0.20


@rule(
    "no-primary-hypothesis",
    bias="Whichever result looks best can then be presented as the main one, which favours chance findings.",
    remedy="Add one under `hypotheses`. A study that only estimates can claim a `half_width`.",
)
def check_no_primary_hypothesis(plan: Plan) -> Occurrences:
    """No hypothesis is primary."""
    if not any(hypothesis.role == "primary" for hypothesis in plan.hypotheses.values()):
        yield ("hypotheses",), "The protocol names no primary hypothesis."


@rule(
    "no-sample-size",
    bias="A study that is too small misses real effects, and overstates those that it finds.",
    remedy="Add `assume` to its analysis, or fix `participants.planned`.",
)
def check_no_sample_size(plan: Plan) -> Occurrences:
    """A prospective study has a primary hypothesis without `assume`, and no `planned` size."""
    if plan.design.timing == "prospective" and plan.participants.planned is None:
        for name, hypothesis in plan.hypotheses.items():
            if hypothesis.role == "primary" and not plan.analyses[hypothesis.analysis].assume:
                yield ("analyses", hypothesis.analysis), f"No sample size is planned for the hypothesis {name}."


@rule(
    "low-power",
    bias="A real effect will often be missed, and one that is found will tend to be overstated.",
    remedy="Set `beta` to 0.20 or less.",
)
def check_low_power(plan: Plan) -> Occurrences:
    """`beta` is over 0.20, for the study or for one hypothesis."""
    if plan.beta > MAX_USUAL_BETA:
        yield ("beta",), f"The study is planned with a power of only {1 - plan.beta:.0%}."
    for name, hypothesis in plan.hypotheses.items():
        if hypothesis.beta > MAX_USUAL_BETA and hypothesis.beta != plan.beta:
            yield ("hypotheses", name, "beta"), f"{name} is planned with a power of only {1 - hypothesis.beta:.0%}."


@rule(
    "unjustified-margin",
    bias="A margin that is too wide favours the claim, and can pass a loss that matters to patients.",
    remedy="Add a `rationale` that says why a smaller difference would not matter clinically.",
)
def check_unjustified_margin(plan: Plan) -> Occurrences:
    """A claim of non-inferiority or equivalence has no `rationale`."""
    for name, hypothesis in plan.hypotheses.items():
        kind = classify_claim(hypothesis.claim, plan.get_estimand(hypothesis))
        if kind in ("non-inferiority", "equivalence") and not hypothesis.rationale:
            yield ("hypotheses", name, "claim"), f"The protocol gives no reason for the {kind} margin of {name}."


@rule(
    "correlation-for-agreement",
    bias="Two methods can correlate perfectly and still differ widely, so agreement looks better than it is.",
    remedy="Use `bland-altman` or `icc` for numbers, and `kappa` for categories.",
)
def check_correlation_for_agreement(plan: Plan) -> Occurrences:
    """An agreement study has a `correlation` analysis."""
    for name, analysis in plan.analyses.items():
        if plan.design.type == "agreement" and get_kind(analysis.kind).tags.measures_correlation:
            yield ("analyses", name), "A correlation is used in a study of agreement."


@rule(
    "inestimable-claim",
    bias="The investigators choose the share of cases, so the measure is not estimable and can support no claim.",
    remedy="Claim an odds ratio, a sensitivity, a specificity, or a predictive value at one of `prevalences`.",
)
def check_inestimable_claim(plan: Plan) -> Occurrences:
    """A hypothesis of a case-control study names a risk, a prevalence, an accuracy or a plain predictive value."""
    for name, hypothesis in plan.hypotheses.items():
        if plan.requires_cohort(hypothesis):
            message = (
                f"{name} is about the {plan.get_estimand(hypothesis).label}, which a case-control study cannot give."
            )
            yield ("hypotheses", name, "estimate"), message


@rule(
    "optimistic-reader-goal",
    bias="The interval of the readers' mean AUC is symmetric, so near 1 and with few cases it supports a false goal "
    "several times as often as it should.",
    remedy="Remove `interval`. For a plan locked by release 0.1.0, run `lock --amend` before there are data.",
)
def check_optimistic_reader_goal(plan: Plan) -> Occurrences:
    """A claim that the readers' mean AUC is above a value is decided by the textbook interval."""
    for name, hypothesis in plan.hypotheses.items():
        estimand = plan.get_estimand(hypothesis)
        method = get_kind(plan.analyses[hypothesis.analysis].kind).get_method(estimand.method)
        is_area = estimand.scale == "probability" and method.is_liberal_near_one
        claim = hypothesis.claim
        if claim.form == "above" and is_area and not (claim.safeguard or claim.method):
            yield ("hypotheses", name, "claim"), f"{name} sets a performance goal for the {estimand.label}."
