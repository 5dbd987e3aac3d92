"""Rules on who is studied, how they are allocated, and their consent."""

from __future__ import annotations

from protocolkit.diagnostics import format_list
from protocolkit.kinds import get_kind
from protocolkit.plan.hypothesis_text import classify_claim
from protocolkit.plan.model import Plan
from protocolkit.review.rule import Occurrences, rule

_NO_ANSWERS = {"", "no", "false", "none", "null", "~", "n/a"}


@rule(
    "selection-bias",
    bias="Clear cases tend to be chosen, which usually makes a test or treatment look better than it is in practice.",
    remedy="Enrol all who are eligible (`sampling: consecutive`), or a random sample of them.",
)
def check_selection_bias(plan: Plan) -> Occurrences:
    """`sampling` is `convenience`."""
    if plan.design.sampling == "convenience":
        yield ("design", "sampling"), "The design takes a convenience sample."


@rule(
    "retrospective-design",
    "note",
    bias="Who was examined, and what was recorded, were not under the study's control. The bias can go either way.",
    remedy="Lock the plan before you open the records, and say under `design.data_seen` what was known.",
)
def check_retrospective_design(plan: Plan) -> Occurrences:
    """`timing` is `retrospective`."""
    if plan.design.timing == "retrospective":
        yield ("design", "timing"), "The design is retrospective."


@rule(
    "lead-time-bias",
    bias="An earlier diagnosis lengthens the time to death even if nobody lives longer, which favours screening.",
    remedy="Randomize, and compare mortality from the day of randomization.",
)
def check_lead_time_bias(plan: Plan) -> Occurrences:
    """A `screening` study that is not a randomized trial has a `survival` analysis."""
    for name, analysis in plan.analyses.items():
        is_time_to_event = get_kind(analysis.kind).tags.has_time_to_event_outcome
        if is_time_to_event and plan.design.screening and plan.design.type != "randomized-trial":
            yield ("analyses", name), "Survival is analysed in a screening study without randomization."


@rule(
    "no-allocation",
    bias="If the next arm can be foreseen, those who enrol can steer patients, usually in favour of the new treatment.",
    remedy="Add `design.allocation`, such as {variable: arm, method: block}.",
)
def check_no_allocation(plan: Plan) -> Occurrences:
    """A randomized trial has no `allocation`."""
    if plan.design.type == "randomized-trial" and plan.design.allocation is None:
        yield ("design",), "The protocol does not say how participants are allocated."


@rule(
    "strata-ignored",
    bias="Intervals come out too wide and p values too large, so the study loses power.",
    remedy="List the allocation's strata under `strata` or `adjust` (in a regression, `predictors`) of that analysis.",
)
def check_strata_ignored(plan: Plan) -> Occurrences:
    """A primary comparison neither stratifies nor adjusts for the allocation's `strata`."""
    strata = plan.design.allocation.strata if plan.design.allocation else ()
    for name, analysis in plan.analyses.items():
        ignored = [plan.variables[stratum].label for stratum in strata if stratum not in analysis.variables]
        is_comparison = analysis.groups or get_kind(analysis.kind).tags.has_predictors
        if ignored and analysis.role == "primary" and is_comparison:
            yield (
                ("analyses", name),
                f"Allocation is stratified by {format_list(ignored)}, but a primary analysis is not.",
            )


@rule(
    "exclusion-after-randomization",
    bias="The arms may then no longer be comparable, usually in favour of the one that loses its worst cases.",
    remedy="Analyse all who were randomized, and make this a sensitivity analysis. An exclusion that is decided "
    "before allocation takes `stage: screening`.",
)
def check_exclusion_after_randomization(plan: Plan) -> Occurrences:
    """A trial has `exclusions` past the `screening` stage, or a primary superiority claim on a `population`."""
    if plan.design.type != "randomized-trial":
        return
    for index, exclusion in enumerate(plan.exclusions):
        if exclusion.stage != "screening":
            yield ("exclusions", index), f"An exclusion applies after randomization ({exclusion.reason})."
    superiority_analyses = [
        hypothesis.analysis
        for hypothesis in plan.list_family("primary")
        if classify_claim(hypothesis.claim, plan.get_estimand(hypothesis)) in ("superiority", "difference")
    ]
    for name in dict.fromkeys(superiority_analyses):
        if plan.analyses[name].population:
            message = "A primary test of superiority does not include all randomized participants."
            yield ("analyses", name, "population"), message


@rule(
    "no-ethics-statement",
    bias="It biases no result, but ethics boards and journals require one or the other.",
    remedy="Add `ethics.consent`, or `ethics.waiver` with who granted it. Retrospective studies need one too.",
)
def check_no_ethics_statement(plan: Plan) -> Occurrences:
    """A study of people has neither `consent` nor `waiver`."""
    answers = {(text or "").strip(" .").lower() for text in (plan.ethics.consent, plan.ethics.waiver)}
    if plan.design.type != "systematic-review" and answers <= _NO_ANSWERS:
        yield ("ethics",), "The protocol mentions neither consent nor its waiver."
