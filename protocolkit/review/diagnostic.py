"""Rules on index tests, their readers and the reference standard."""

from __future__ import annotations

from protocolkit.diagnostics import format_list
from protocolkit.kinds import get_kind, list_reading_designs
from protocolkit.plan.model import Plan
from protocolkit.review.rule import Occurrences, rule

MIN_WASHOUT_DAYS = 14
_OVERSTATES_BOTH = "which tends to overstate both sensitivity and specificity."


def _has_reference(plan: Plan) -> bool:
    return plan.design.type == "diagnostic-accuracy" or plan.reference_standard.variable is not None


def _find_unblinded_tests(plan: Plan, blinding_key: str, description: str) -> Occurrences:
    names = [name for name, test in plan.index_tests.items() if blinding_key not in (test.blinded_to or ())]
    if names:
        tests = format_list(plan.get_index_test_label(name) for name in names)
        yield (
            ("index_tests", names[0], "blinded_to"),
            f"The readers of {tests} are not stated to be blind to {description}.",
        )


@rule(
    "spectrum-bias",
    bias=f"Known cases and healthy controls are easier to tell apart than real patients, {_OVERSTATES_BOTH}",
    remedy="Enrol the patients in whom the test would be used, before their diagnosis is known.",
)
def check_spectrum_bias(plan: Plan) -> Occurrences:
    """A diagnostic study has `sampling: case-control`."""
    if plan.design.type == "diagnostic-accuracy" and plan.design.sampling == "case-control":
        yield ("design", "sampling"), "Participants with and without the disease are sampled separately."


@rule(
    "imperfect-reference",
    bias="Accuracy is understated if the two err independently, and overstated if they make the same errors.",
    remedy="Strengthen it with follow-up or a panel, or say under `accepted` why none better exists.",
)
def check_imperfect_reference(plan: Plan) -> Occurrences:
    """The reference standard is `imperfect`."""
    if plan.reference_standard.imperfect:
        yield ("reference_standard", "imperfect"), "The reference standard is known to make errors."


@rule(
    "partial-verification",
    bias="Verifying mostly positive results overstates sensitivity and understates specificity. The correction holds "
    "only if nothing unrecorded decides who is verified.",
    remedy="Verify everyone, or at least a random share of the negative results, and name `verified_by`.",
)
def check_partial_verification(plan: Plan) -> Occurrences:
    """`verification` is `partial`."""
    if plan.reference_standard.verification == "partial":
        yield ("reference_standard", "verification"), "Only some participants have the reference standard."


@rule(
    "differential-verification",
    bias=f"A weaker reference after a negative test hides false negatives, {_OVERSTATES_BOTH}",
    remedy="Use one reference standard for all, or record which was used and list it under `subgroups`.",
)
def check_differential_verification(plan: Plan) -> Occurrences:
    """`verification` is `differential`."""
    if plan.reference_standard.verification == "differential":
        yield ("reference_standard", "verification"), "The reference standard is not the same for all participants."


@rule(
    "incorporation-bias",
    bias=f"The test is in part compared with itself, {_OVERSTATES_BOTH}",
    remedy="Establish the diagnosis without the index test, and remove `uses`.",
)
def check_incorporation_bias(plan: Plan) -> Occurrences:
    """The reference standard `uses` an index test."""
    if uses := plan.reference_standard.uses:
        tests = format_list(plan.get_index_test_label(name) for name in uses)
        yield ("reference_standard", "uses"), f"The reference standard draws on {tests}, which it is meant to judge."


@rule(
    "diagnostic-review-bias",
    bias=f"A doubtful diagnosis is drawn towards the test's result, {_OVERSTATES_BOTH}",
    remedy="Blind its assessors, and add `blinded_to: [index_tests]`.",
)
def check_diagnostic_review_bias(plan: Plan) -> Occurrences:
    """The reference standard is not `blinded_to` the index tests."""
    if _has_reference(plan) and "index_tests" not in (plan.reference_standard.blinded_to or ()):
        message = "The assessors of the reference standard are not stated to be blind to the index tests."
        yield ("reference_standard", "blinded_to"), message


@rule(
    "test-review-bias",
    bias=f"A doubtful reading is drawn towards the known diagnosis, {_OVERSTATES_BOTH}",
    remedy="Blind the readers, and add `reference_standard` to `blinded_to`.",
)
def check_test_review_bias(plan: Plan) -> Occurrences:
    """An index test is not `blinded_to` the reference standard."""
    return _find_unblinded_tests(plan, "reference_standard", "the reference standard") if _has_reference(plan) else ()


@rule(
    "comparator-review-bias",
    bias="The test that is read with knowledge of the other is favoured, and the two look more alike than they are.",
    remedy="Have each test read on its own, and add `other_tests` to `blinded_to`.",
)
def check_comparator_review_bias(plan: Plan) -> Occurrences:
    """One of several index tests is not `blinded_to` the other tests."""
    return _find_unblinded_tests(plan, "other_tests", "the other tests") if len(plan.index_tests) > 1 else ()


@rule(
    "clinical-review-bias",
    "note",
    bias="The result is then that of test and history together: as in practice, but usually above the test's own.",
    remedy="If the test alone is the question, blind the readers and add `clinical_information` to `blinded_to`.",
)
def check_clinical_review_bias(plan: Plan) -> Occurrences:
    """An index test is not `blinded_to` clinical information."""
    return _find_unblinded_tests(plan, "clinical_information", "clinical information")


@rule(
    "disease-progression-bias",
    bias="Disease can appear, grow or heal in between, which usually understates accuracy.",
    remedy="Add `reference_standard.max_interval_days`, and an exclusion that enforces it.",
)
def check_disease_progression_bias(plan: Plan) -> Occurrences:
    """The reference standard has no `max_interval_days`."""
    if _has_reference(plan) and plan.reference_standard.max_interval_days is None:
        yield ("reference_standard",), "The time between index test and reference standard has no stated limit."


@rule(
    "order-not-randomized",
    "note",
    bias="Fatigue, residual contrast agent or the passing of time then always works for or against the same test.",
    remedy="Add `design.allocation: {method: order}`.",
)
def check_order_not_randomized(plan: Plan) -> Occurrences:
    """A prospective study gives the same participants several index tests, with no `allocation` of `order`."""
    allocation = plan.design.allocation
    analyses = plan.analyses.values()
    is_paired = any(len(analysis.outcomes) > 1 for analysis in analyses)
    is_unpaired = not is_paired and (
        plan.design.type == "randomized-trial" or any(analysis.groups for analysis in analyses)
    )
    is_randomized = allocation is not None and allocation.method == "order"
    if plan.design.timing == "prospective" and len(plan.index_tests) > 1 and not is_unpaired and not is_randomized:
        yield ("design", "allocation"), "The order of the index tests is not randomized."


@rule(
    "no-washout",
    bias="Readers remember cases, which favours the modality that is read later and makes the two look alike.",
    remedy=f"Leave at least {MIN_WASHOUT_DAYS} days between readings of one case, and set `design.washout_days`.",
)
def check_no_washout(plan: Plan) -> Occurrences:
    """A `reader-study` of several modalities has `washout_days` absent, or under 14."""
    days = plan.design.washout_days
    if any(len(modalities) > 1 for _, modalities in list_reading_designs(plan)) and (days or 0) < MIN_WASHOUT_DAYS:
        gap = "no stated time" if days is None else f"only {days:g} day{'' if days == 1 else 's'}"
        yield ("design", "washout_days"), f"The design leaves {gap} between two readings of the same case."


@rule(
    "no-reproducibility",
    "note",
    bias="Accuracy that rests on one expert's reading tends to be higher than other readers will reach.",
    remedy="Have a second reader read the cases, and add a `kappa`, `icc` or `reader-study` analysis.",
)
def check_no_reproducibility(plan: Plan) -> Occurrences:
    """A diagnostic study has no analysis of agreement and no `reader-study`."""
    is_measured = any(get_kind(analysis.kind).tags.measures_reproducibility for analysis in plan.analyses.values())
    if plan.design.type == "diagnostic-accuracy" and not is_measured:
        yield ("analyses",), "The study does not measure how well the readings can be reproduced."
