"""The conclusion of each hypothesis, written from its estimate and never from its statement."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from protocolkit.diagnostics import format_list
from protocolkit.documents.sections.inference import format_range
from protocolkit.documents.sections.verdicts import DIFFERENCE_SHOWN, Verdict
from protocolkit.engine.verdicts import classify_conclusion
from protocolkit.kinds import get_kind
from protocolkit.plan.hypothesis_text import format_planned_value
from protocolkit.presentation.blocks import mark_strong
from protocolkit.presentation.contrasts import Contrast, find_contrast
from protocolkit.presentation.grammar import conjugate_was, join_sentences
from protocolkit.presentation.hypothesis_results import get_interval_side
from protocolkit.presentation.number_format import get_value_and_limits
from protocolkit.resolver.hypotheses import get_no_effect_value

_IMPORTANCE = {
    "no-important-effect": "the interval lies wholly inside the negligible range, which rules out an important effect",
    "real-but-unimportant": (
        "the interval excludes {null} but lies inside the negligible range, so the effect is too small to matter"
    ),
    "inconclusive": (
        "the interval holds both {null} and values beyond the negligible range, so the result is inconclusive"
    ),
    "real-possibly-important": (
        "the interval excludes {null} and lies partly beyond the negligible range, so the effect may be important"
    ),
    "important": "the interval lies wholly beyond the negligible range, so the effect is large enough to matter",
}


def format_result(verdict: Verdict) -> str:
    """Return the hypothesis's paragraph in Results."""
    return f"{mark_strong(f'{verdict.name}: {verdict.statement}.')} {format_conclusion(verdict, 'the hypothesis')}"


def format_summary(verdict: Verdict) -> str:
    """Return the hypothesis's line in the terminal. It adds the estimate where the statement could mislead."""
    start = f"{verdict.name} {verdict.label}"
    if verdict.code == DIFFERENCE_SHOWN:
        return f"{start}: {join_sentences(_describe_estimate(verdict))}"
    if verdict.code not in ("continue", "supported") and _get_clear_side(verdict):
        return f"{start}: {join_sentences(verdict.statement, _describe_estimate(verdict))}"
    return f"{start}: {verdict.statement}"


def format_tally(verdicts: Sequence[Verdict]) -> str:
    """Return "H1 and H2 were supported; H3 was not tested"."""
    names_by_verdict: dict[tuple[str, str], list[str]] = {}
    for verdict in verdicts:
        names_by_verdict.setdefault((verdict.code, verdict.label), []).append(verdict.name)
    clauses = []
    for (code, label), names in names_by_verdict.items():
        if code == DIFFERENCE_SHOWN:
            clauses.append(f"for {format_list(names)} a difference was shown")
        elif verdicts[0].result["verdict"] == "continue":
            clauses.append(f"{format_list(names)} {'remains' if len(names) == 1 else 'remain'} {label}")
        else:
            clauses.append(f"{format_list(names)} {conjugate_was(len(names))} {label}")
    return "; ".join(clauses)


def describe_joint_claim(verdicts: Sequence[Verdict]) -> str:
    """Return a sentence where only some of the co-primary hypotheses hold, and else ""."""
    primary = {verdict.result["verdict"] for verdict in verdicts if verdict.hypothesis.role == "primary"}
    if "supported" in primary and len(primary) > 1 and verdicts[0].context.plan.multiplicity == "all-required":
        return "As these were co-primary end points, the study's joint claim was not established"
    return ""


def format_conclusion(verdict: Verdict, subject: str, is_brief: bool = False) -> str:
    """Return what the estimate shows, and what follows for `subject`, the words that name the hypothesis.

    With `is_brief`, a difference whose direction the protocol left open is described without further comment.
    """
    if verdict.result["verdict"] == "continue":
        return join_sentences(verdict.format_finding(), _describe_half_width(verdict))
    return join_sentences(
        _describe_estimate(verdict),
        _describe_half_width(verdict),
        ""
        if is_brief and verdict.code == DIFFERENCE_SHOWN and verdict.observed_side
        else _describe_outcome(verdict, subject),
        _describe_level(verdict),
        _describe_disagreement(verdict),
        _describe_importance(verdict),
    )


def _get_reference(verdict: Verdict) -> float:
    """Return what a direction is relative to: no effect for a margin, else the claimed value."""
    null = verdict.formatter.estimand.null
    has_margin = verdict.result["type"] in ("superiority", "non-inferiority", "equivalence")
    return null if has_margin and null is not None else verdict.hypothesis.claim.values[0]


def _find_contrast(verdict: Verdict) -> Contrast | None:
    if _get_reference(verdict) != verdict.formatter.estimand.null:
        return None
    presenter = get_kind(verdict.context.analysis.kind).load_presenter()
    return find_contrast(verdict.context, verdict.hypothesis.estimate, presenter.find_contrast)


def _get_clear_side(verdict: Verdict) -> str | None:
    """Return the side of the reference that may be stated as a finding.

    That is the side which the test showed, or one against the claim that holds the whole interval.
    """
    claim = verdict.hypothesis.claim
    code = verdict.result["verdict"]
    if not verdict.hypothesis.is_test or not claim.values or len(verdict.components) > 1:
        return None
    if claim.sides == 2 and code in ("supported", "contradicted"):
        return verdict.observed_side
    if code == "supported" and verdict.result["type"] == "superiority":
        return verdict.claimed_side
    if claim.sides == 2 and not (code == "not-tested" and verdict.is_reversed):
        return None
    if claim.form == "within" and verdict.formatter.estimand.null is None:
        return None
    side = get_interval_side(verdict.record, _get_reference(verdict))
    return None if side == verdict.claimed_side else side


def _describe_estimate(verdict: Verdict) -> str:
    claim = verdict.hypothesis.claim
    finding = verdict.format_finding()
    if not verdict.hypothesis.is_test or not claim.values or "reason" in verdict.result:
        return finding
    side = _get_clear_side(verdict)
    contrast = _find_contrast(verdict)
    reference = format_planned_value(_get_reference(verdict), verdict.formatter.estimand)
    if side:
        return (
            f"{contrast.describe_side(side)}: {finding}" if contrast else f"{finding}, which is {side} than {reference}"
        )
    if verdict.result["verdict"] != "not-supported" or verdict.is_reversed:
        return finding
    # A p value that fails only by its adjustment or its boundary, such as 0.002 at a look, is still some evidence.
    is_nominally_significant = verdict.result["p"] < verdict.context.plan.alpha * claim.sides / 2
    opening = f"there was {'insufficient' if is_nominally_significant else 'no'} evidence"
    if claim.sides == 2:
        if contrast:
            return f"{opening} of {contrast.describe_difference()}: {finding}"
        return join_sentences(finding, f"{opening} that it differed from {reference}")
    if verdict.result["type"] == "superiority" and claim.values[0] == verdict.formatter.estimand.null:
        if contrast:
            return f"{opening} that {contrast.describe_side(str(verdict.claimed_side))}: {finding}"
        return join_sentences(finding, f"{opening} that it was {verdict.claimed_side} than {reference}")
    return finding


def _describe_level(verdict: Verdict) -> str:
    """Return the significance level of a test that failed with a p value below the study's own alpha."""
    decision = verdict.decision
    if verdict.result["verdict"] == "not-supported" and decision.p is not None and decision.p < decision.plan.alpha:
        return f"the significance level of this test was {decision.alpha:.3g}"
    return ""


def _describe_disagreement(verdict: Verdict) -> str:
    """Return a sentence where the printed interval suggests another result than the planned test gave."""
    claim = verdict.hypothesis.claim
    record = verdict.record
    if verdict.decision.p is None or record.get("lower") is None or len(verdict.components) > 1:
        return ""
    is_above = get_interval_side(record, claim.values[0]) == "higher"
    is_below = get_interval_side(record, claim.values[-1]) == "lower"
    rejects = {"above": is_above, "below": is_below, "within": is_above and is_below}.get(
        claim.form, is_above or is_below
    )
    if rejects == (verdict.result["verdict"] != "not-supported"):
        return ""
    return "the planned test and the interval disagree here, and the result follows the test"


def _describe_half_width(verdict: Verdict) -> str:
    if verdict.result.get("half_width") is None:
        return ""
    formatter = replace(verdict.formatter, margins=verdict.hypothesis.claim.values)
    if formatter.factor > 1:
        formatter = replace(formatter, estimand=replace(formatter.estimand, scale="points"))
    number = formatter.format_number(verdict.result["half_width"], is_limit=True)
    return f"the half-width of its {formatter.format_interval_name({})} was {number} {formatter.unit}"


def _describe_outcome(verdict: Verdict, subject: str) -> str:
    result = verdict.result
    if result["verdict"] == "not-tested":
        text = f"{subject} was not formally tested, because hierarchical testing had stopped at an earlier hypothesis"
        return join_sentences(text, "the result is the opposite of it" if verdict.is_reversed else "")
    if "reason" in result:
        return f"the claim could not be judged, so {subject} was not supported"
    if verdict.hypothesis.claim.sides == 2:
        return _describe_two_sided(verdict, subject)
    if result["verdict"] == "supported":
        return f"{_describe_claim(verdict, is_shown=True)}, so {subject} was supported"
    if verdict.is_reversed and verdict.hypothesis.claim.form != "within":
        margin = verdict.hypothesis.claim.values[0]
        if result["type"] == "performance goal" or margin == _get_reference(verdict):
            return f"this is the opposite of {subject}, which was not supported"
    text = f"{_describe_claim(verdict, is_shown=False)}, so {subject} was not supported"
    if verdict.is_reversed:
        return join_sentences(
            text, "the whole interval lies on the wrong side of the margin, contrary to the hypothesis"
        )
    if result["type"] == "superiority" and result.get("direction") not in (None, verdict.claimed_side):
        return join_sentences(text, "the point estimate lies in the opposite direction")
    return text


def _describe_two_sided(verdict: Verdict, subject: str) -> str:
    code = verdict.result["verdict"]
    if code == "contradicted":
        return f"this is the opposite of {subject}, which was contradicted"
    if verdict.code == DIFFERENCE_SHOWN:
        if not verdict.hypothesis.claim.values:
            return "a difference was shown; this test does not give its direction"
        return "a difference was shown by a two-sided test, for which the protocol specified no expected direction"
    if code == "supported":
        return f"{subject} was supported"
    caveat = "" if verdict.hypothesis.negligible else ", which does not show that a difference is absent"
    return f"{subject} was not supported{caveat}"


def _describe_claim(verdict: Verdict, is_shown: bool) -> str:
    """Return "non-inferiority was shown, with a margin of 10 mm", negated unless `is_shown`."""
    verb = "was" if is_shown else "was not"
    claim = verdict.hypothesis.claim
    estimand = verdict.formatter.estimand
    claim_type = verdict.result["type"]
    if claim_type == "precision":
        return f"the goal ({verdict.format_claim()}) {verb} met"
    if claim_type == "performance goal":
        return f"the goal ({verdict.format_claim()}) {'was' if is_shown else 'was not shown to be'} met"
    if claim.form == "within":
        return f"equivalence {verb} shown, with margins of {format_range(claim.values, estimand, 'and')}"
    margin = (
        ""
        if claim.values[0] == estimand.null
        else f", with a margin of {format_planned_value(claim.values[0], estimand)}"
    )
    return f"{claim_type} {verb} shown{margin}"


def _describe_importance(verdict: Verdict) -> str:
    """Return where the printed interval lies against the negligible range."""
    hypothesis = verdict.hypothesis
    estimand = verdict.formatter.estimand
    _, lower, upper = get_value_and_limits(verdict.record)
    if hypothesis.negligible is None or lower is None or upper is None:
        return ""
    null = get_no_effect_value(hypothesis.claim, estimand) or 0
    code = classify_conclusion(lower, upper, null, hypothesis.negligible)
    return _IMPORTANCE[code].format(null=format_planned_value(null, estimand)) if code else ""
