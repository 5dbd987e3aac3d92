"""How the hypotheses are judged: methods, levels, multiplicity, negligible ranges and priors."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from protocolkit.diagnostics import format_list
from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.sections.method_selection import format_method_name
from protocolkit.kinds import get_kind
from protocolkit.plan.hypothesis_text import classify_claim, format_planned_value
from protocolkit.plan.model import Estimand, Hypothesis, Plan, Prior
from protocolkit.presentation.blocks import mark_citation
from protocolkit.presentation.grammar import join_sentences
from protocolkit.presentation.number_format import Record, format_planned_percent


def describe_decision_rules(study: DocumentContext, values: Record | None = None) -> str:
    """Describe how the hypotheses are decided. `values` are the results, or None before there are data."""
    plan = study.plan
    estimands = [estimand for analysis in plan.analyses.values() for estimand in analysis.estimands.values()]
    tests = [hypothesis for hypothesis in plan.hypotheses.values() if hypothesis.is_test]
    precision = [hypothesis.name for hypothesis in plan.hypotheses.values() if not hypothesis.is_test]
    has_p_values = any(estimand.test or estimand.gives == "test" or estimand.null is not None for estimand in estimands)
    criteria: dict[str, list[str]] = {}
    for hypothesis in tests:
        if _is_tested(hypothesis, values) and (criterion := _describe_criterion(study, hypothesis)):
            criteria.setdefault(criterion, []).append(hypothesis.name)
    return join_sentences(
        _describe_confidence(study, tests) if any(estimand.gives == "interval" for estimand in estimands) else None,
        *_describe_tests(study, tests, values),
        *(f"for {format_list(names)}, {criterion}" for criterion, names in criteria.items()),
        f"{format_list(precision)} {study.were if len(precision) > 1 else study.was} judged by the width of the CI, "
        "without a test"
        if precision
        else None,
        *_describe_multiplicity(study),
        f"{'other' if tests else 'all'} p values are two-sided and descriptive, with no adjustment for the number "
        "of analyses"
        if has_p_values
        else None,
    )


def _is_tested(hypothesis: Hypothesis, values: Record | None) -> bool:
    return values is None or values["hypotheses"][hypothesis.name]["verdict"] != "not-tested"


def _get_fixed_confidence(plan: Plan, hypothesis: Hypothesis) -> float | None:
    """Return the level of the CI that decides `hypothesis`, or None if it depends on other tests or on the looks."""
    steps = plan.compute_alpha_steps(hypothesis)
    return None if plan.design.interim or len(steps) > 1 else hypothesis.claim.compute_confidence_level(steps[0])


def _describe_confidence(study: DocumentContext, tests: Sequence[Hypothesis]) -> str:
    plan = study.plan
    levels = [
        _get_fixed_confidence(plan, hypothesis)
        for hypothesis in tests
        if plan.get_estimand(hypothesis).gives == "interval"
    ]
    text = f"confidence intervals (CIs) {study.were} two-sided at {format_planned_percent(plan.confidence)}"
    if all(level and math.isclose(level, plan.confidence) for level in levels):
        return text
    return f"{text} or, for a tested hypothesis, at the level that corresponds to its test"


def _format_deciding_method(study: DocumentContext, hypothesis: Hypothesis, values: Record | None) -> str:
    claim = hypothesis.claim
    estimand = study.plan.get_estimand(hypothesis)
    if claim.method:
        analysis = study.plan.analyses[hypothesis.analysis]
        is_pair = (
            get_kind(analysis.kind).compares_group_pairs and len(analysis.groups) > 2 and estimand.null is not None
        )
        return format_method_name(study, claim.method) + (", on the two groups concerned alone" if is_pair else "")
    method = estimand.method
    test = estimand.test
    if values is not None:
        record = values["analyses"][hypothesis.analysis]["estimates"][hypothesis.estimate]
        method = record["method"]
        test = record.get("test")
    is_against_no_effect = set(claim.values) <= {estimand.null}
    name = format_method_name(study, test if test and is_against_no_effect else method)
    if claim.safeguard:
        return f"the more conservative of two methods: {name}, and {format_method_name(study, claim.safeguard)}"
    return name


def _describe_tests(study: DocumentContext, tests: Sequence[Hypothesis], values: Record | None) -> Iterator[str]:
    """Yield a sentence for each set of hypotheses that share their level and method."""
    names_by_rule: dict[tuple[bool, str], list[str]] = {}
    for hypothesis in tests:
        alpha = f"α\u00a0=\u00a0{hypothesis.alpha:g}"
        level = f"{'two' if hypothesis.claim.sides == 2 else 'one'}-sided at {alpha}"
        if hypothesis.claim.form == "within":
            level = f"by two one-sided tests, each at {alpha}"
        rule = f"{level} ({_format_deciding_method(study, hypothesis, values)})"
        names_by_rule.setdefault((_is_tested(hypothesis, values), rule), []).append(hypothesis.name)
    for (is_tested, rule), names in names_by_rule.items():
        verb = study.were if len(names) > 1 else study.was
        yield f"{format_list(names)} {verb if is_tested else f'{verb} to be'} tested {rule}"


def _describe_criterion(study: DocumentContext, hypothesis: Hypothesis) -> str | None:
    """Return what decides a hypothesis with a margin or an expected direction."""
    claim = hypothesis.claim
    estimand = study.plan.get_estimand(hypothesis)
    if hypothesis.expected:
        side = "above" if hypothesis.expected == "higher" else "below"
        value = format_planned_value(claim.values[0], estimand)
        return (
            f"the estimate {study.is_} expected to be {side} {value}, so a significant result in the other direction "
            f"{study.was} counted as contradicting the hypothesis"
        )
    if claim.sides == 2 or set(claim.values) <= {estimand.null}:
        return None
    level = _get_fixed_confidence(study.plan, hypothesis)
    interval = f"the {format_planned_percent(level)} CI" if level else "the CI"
    if claim.form == "within":
        if hypothesis.estimate == "limits":
            interval += " of each limit of agreement"
        condition = f"{interval} {study.is_} between {format_range(claim.values, estimand, 'and')}"
    else:
        limit = "lower" if claim.form == "above" else "upper"
        margin = format_planned_value(claim.values[0], estimand)
        condition = f"the {limit} limit of {interval} {study.is_} {claim.form} {margin}"
    kind = classify_claim(claim, estimand)
    conclusion = f"the {kind} {study.was} met" if kind == "performance goal" else f"{kind} {study.was} concluded"
    return f"{conclusion} if {condition}"


def _describe_multiplicity(study: DocumentContext) -> Iterator[str]:
    plan = study.plan
    primary, secondary = (
        [hypothesis.name for hypothesis in plan.list_family(role)] for role in ("primary", "secondary")
    )
    holm = f"Holm's procedure{mark_citation('holm1979')}"
    if len(primary) > 1:
        control = f"the familywise error rate of the primary hypotheses {study.was} controlled by"
        yield {
            "holm": f"{control} {holm}",
            "bonferroni": f"{control} Bonferroni's method",
            "fixed-sequence": (
                f"{control} hierarchical testing in the order {', '.join(primary)}, each only if those before it "
                f"{study.are} supported"
            ),
            "all-required": (
                f"{format_list(primary)} {study.are} co-primary, so each {study.was} tested at its full α and all "
                f"{study.were} required for success"
            ),
        }[plan.multiplicity]
    if secondary and primary:
        condition = f"every primary hypothesis {study.is_}" if len(primary) > 1 else f"{primary[0]} {study.is_}"
        yield f"secondary hypotheses {study.were} tested only if {condition} supported (hierarchical testing)"
    if len(secondary) > 1:
        yield f"the familywise error rate of the secondary hypotheses {study.was} controlled by {holm}"
    for hypothesis in plan.hypotheses.values():
        if gates := hypothesis.after:
            verb = study.are if len(gates) > 1 else study.is_
            yield f"{hypothesis.name} {study.was} tested only if {format_list(gates)} {verb} supported"


def format_range(values: Sequence[float], estimand: Estimand, word: str) -> str:
    """Join two planned `values` with `word`, and give their unit once: "2 to 5 percentage points"."""
    return f"{format_range_start(values, estimand)} {word} {format_planned_value(values[1], estimand)}"


def format_range_start(values: Sequence[float], estimand: Estimand) -> str:
    """Format the first of two `values`. It has the unit only if the second is zero, which is printed without one."""
    return format_unitless_amount(values[0], estimand) if values[1] else format_planned_value(values[0], estimand)


def format_unitless_amount(value: float, estimand: Estimand) -> str:
    """Format the planned `value` without its unit, except for the percent sign of a proportion."""
    if estimand.scale == "points":
        return format_planned_value(100 * value or 0, replace(estimand, scale="number", unit=None))
    return format_planned_value(value, replace(estimand, unit=None))


def describe_prior(prior: Prior, estimand: Estimand) -> str:
    first, second = prior.parameters
    if prior.family == "beta":
        return f"beta({first:.3g}, {second:.3g})"
    if prior.family == "log-normal":
        return f"normal on the log scale, mean {first:.3g} and SD {second:.3g}".replace("-", "−")
    return (
        f"normal, mean {format_planned_value(float(f'{first:.3g}'), estimand)} and SD "
        f"{format_planned_value(float(f'{second:.3g}'), estimand, True)}"
    )


def describe_ranges_and_priors(study: DocumentContext, values: Record | None = None) -> str:
    """Describe the negligible ranges and the priors. Return "" at a look that continues, where neither is applied."""
    if values is not None and values.get("interim", {}).get("decision") == "continue":
        return ""
    parts = []
    for hypothesis in study.plan.hypotheses.values():
        estimand = study.plan.get_estimand(hypothesis)
        if hypothesis.negligible:
            parts.append(
                f"for {hypothesis.name}, the interval {study.was} set against a range of no clinical "
                f"importance, from {format_range(hypothesis.negligible, estimand, 'to')}"
            )
        if hypothesis.priors:
            priors = format_list(
                f"“{name}” ({describe_prior(prior, estimand)})" for name, prior in hypothesis.priors.items()
            )
            parts.append(
                f"for {hypothesis.name}, a posterior distribution {study.was} found under the "
                f"prior{'s' if len(hypothesis.priors) > 1 else ''} {priors}"
            )
    families = {prior.family for hypothesis in study.plan.hypotheses.values() for prior in hypothesis.priors.values()}
    return join_sentences(
        *parts,
        f"normal priors {study.were} combined with a normal approximation to the likelihood"
        if families - {"beta"}
        else "",
        "credible intervals are equal-tailed" if families else "",
    )
