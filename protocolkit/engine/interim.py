"""Group-sequential boundaries: the nominal level of each test at the observed information fraction."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NoReturn

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.plan.model import Hypothesis, Plan
from protocolkit.plan.study_description import Interim
from protocolkit.stats.numerics import compute_upper_tail
from protocolkit.stats.sequential import compute_sequential_boundaries, solve_last_boundary

SCHEDULE_TOLERANCE = 0.10
MIN_INFORMATION_INCREMENT = 0.005
# With less information than this, a final analysis needs a recorded stop. Once everyone is enrolled, a shortfall comes
# from loss or from few events and not from a choice of time, so more of it is allowed.
MIN_FINAL_INFORMATION = 0.90
MIN_FINAL_INFORMATION_WHEN_ENROLLED = 0.75


@dataclass(frozen=True, kw_only=True)
class Look:
    number: int | None = None  # from 1; None is the last
    enrolment: int | None = None  # the planned number of participants, if the Plan does not fix it
    is_stopped: bool = False  # whether conduct.yaml records that the study ended before its planned end
    earlier: Mapping[int, Mapping[str, float]] = field(default_factory=dict)  # information, by look and hypothesis


@dataclass(frozen=True)
class Boundary:
    """The critical values of one hypothesis. Those after `look` assume that later looks are on schedule."""

    look: int
    fractions: tuple[float, ...]
    z: tuple[float, ...]
    sides: int
    is_early_stop: bool = False  # the study ended short of its planned information, and keeps the alpha left unspent

    @property
    def nominal_alpha(self) -> float:
        return float(self.sides * compute_upper_tail(self.z[self.look - 1]))


def compute_planned_boundary(plan: Plan, interim: Interim, hypothesis: Hypothesis, look: int) -> Boundary:
    return _compute_scheduled_boundary(interim, plan.compute_initial_alpha(hypothesis), hypothesis.claim.sides, look)


def _compute_scheduled_boundary(interim: Interim, alpha: float, sides: int, look: int) -> Boundary:
    return Boundary(
        look, interim.looks, compute_sequential_boundaries(interim.looks, interim.boundary, alpha, sides), sides
    )


def compute_planned_levels(plan: Plan, look_number: int) -> dict[str, tuple[float, ...]]:
    """Return each test's nominal alpha at a look (from 1) that is on schedule, for each of its alpha steps."""
    if (interim := plan.design.interim) is None:
        return {}
    return {
        name: tuple(
            _compute_scheduled_boundary(interim, alpha, hypothesis.claim.sides, look_number).nominal_alpha
            for alpha in plan.compute_alpha_steps(hypothesis)
        )
        for name, hypothesis in plan.hypotheses.items()
        if hypothesis.is_test
    }


def _raise_look_error(message: str, remedy: str) -> NoReturn:
    raise StudyError(Finding(rule="interim-look", message=message, remedy=remedy))


def resolve_look_number(plan: Plan, look: Look) -> int | None:
    """Return the validated number of `look`, from 1, or None if `plan` has no interim looks."""
    interim = plan.design.interim
    if interim is None:
        if look.number is not None:
            _raise_look_error(
                "The protocol plans no interim look.", "Leave out `--look`, or add `design.interim` beforehand."
            )
        return None
    if look.number is not None and not 1 <= look.number <= len(interim.looks):
        _raise_look_error(f"The protocol has no look {look.number}.", f"Choose one from 1 to {len(interim.looks)}.")
    return look.number or len(interim.looks)


def compute_boundaries(
    plan: Plan, hypothesis: Hypothesis, look: Look, observed: float | None, is_enrolled: bool = False
) -> tuple[Boundary, ...]:
    """Return the boundary of `hypothesis` at the information `observed`, for each of its alpha steps.

    A level that Holm's procedure passes on gets the boundary of that whole level (Maurer and Bretz 2013). A look that
    was not recorded is taken to have spent its alpha on schedule. `is_enrolled` says that enrolment is complete.
    """
    interim = plan.design.interim
    sides = hypothesis.claim.sides
    alphas = plan.compute_alpha_steps(hypothesis)
    assert interim is not None
    current_look = look.number or len(interim.looks)
    is_last = current_look == len(interim.looks)
    if observed is None:
        if not is_last:
            message = f"Cannot compute the information fraction of `{hypothesis.name}`: its planned size is unknown."
            _raise_look_error(
                message, "Set `participants.planned`, or for a time-to-event analysis `design.interim.events`."
            )
        return tuple(_compute_scheduled_boundary(interim, alpha, sides, current_look) for alpha in alphas)
    recorded = {
        index: fractions[hypothesis.name]
        for index, fractions in look.earlier.items()
        if hypothesis.name in fractions and index < current_look
    }
    earlier = [recorded.get(index, interim.looks[index - 1]) for index in range(1, current_look)]
    min_information = (
        MIN_FINAL_INFORMATION_WHEN_ENROLLED if is_enrolled and not interim.events else MIN_FINAL_INFORMATION
    )
    if is_last and observed < min_information:
        _check_early_stop(hypothesis, look, max(recorded.values(), default=0), observed)
        earlier = [fraction for fraction in earlier if fraction <= observed - MIN_INFORMATION_INCREMENT]
        return tuple(_compute_early_stop_boundary(interim, alpha, sides, (*earlier, observed)) for alpha in alphas)
    _check_schedule(interim, hypothesis, current_look, [0, *earlier][-1], observed)
    return tuple(_compute_observed_boundary(interim, alpha, sides, (*earlier, observed)) for alpha in alphas)


def _compute_observed_boundary(interim: Interim, alpha: float, sides: int, observed: tuple[float, ...]) -> Boundary:
    """Return the boundary at the last of `observed`, the information fractions of the looks so far."""
    number = len(observed)
    is_last = number == len(interim.looks)
    if interim.boundary.startswith("spending"):
        later = [
            fraction for fraction in interim.looks[number:-1] if fraction > observed[-1] + MIN_INFORMATION_INCREMENT
        ]
        fractions = (*observed, *later, *([] if is_last else [1.0]))
        return Boundary(
            number, fractions, compute_sequential_boundaries(fractions, interim.boundary, alpha, sides), sides
        )
    fractions = (*observed, *interim.looks[number:])
    z = compute_sequential_boundaries(interim.looks, interim.boundary, alpha, sides)
    if is_last:  # looks off their schedule may have spent more than was planned
        z = (*z[:-1], max(z[-1], solve_last_boundary(fractions, z[:-1], alpha, sides)))
    return Boundary(number, fractions, z, sides)


def _compute_early_stop_boundary(interim: Interim, alpha: float, sides: int, observed: tuple[float, ...]) -> Boundary:
    """Return the boundary that an interim look would have had at the last of the fractions `observed`."""
    if interim.boundary.startswith("spending"):
        z = compute_sequential_boundaries((*observed, 1.0), interim.boundary, alpha, sides)[:-1]
    else:
        scheduled = compute_sequential_boundaries(interim.looks, interim.boundary, alpha, sides)
        earlier = scheduled[: len(observed) - 1]
        limit = scheduled[-1] / math.sqrt(observed[-1]) if interim.boundary == "obrien-fleming" else scheduled[0]
        z = (*earlier, max(limit, solve_last_boundary(observed, earlier, alpha, sides)))
    return Boundary(len(observed), observed, z, sides, is_early_stop=True)


def _check_early_stop(hypothesis: Hypothesis, look: Look, recorded: float, observed: float) -> None:
    summary = f"For `{hypothesis.name}` the data hold {observed:.0%} of the planned information"
    if observed < max(recorded - MIN_INFORMATION_INCREMENT, MIN_INFORMATION_INCREMENT):
        reason = f"less than at an earlier look ({recorded:.0%})" if recorded else "too little to test it"
        _raise_look_error(f"{summary}, which is {reason}.", "Check the data file.")
    if not look.is_stopped:
        remedy = (
            "For an interim look, name it with `--look`; without it, a run is the last look. If the study has ended "
            "early, give the reason under `stopped` in conduct.yaml: the test then takes the boundary for "
            f"{observed:.0%}."
        )
        _raise_look_error(f"{summary}, which is too little for the final analysis.", remedy)


def _check_schedule(interim: Interim, hypothesis: Hypothesis, number: int, previous: float, observed: float) -> None:
    scheduled = interim.looks[number - 1]
    is_last = number == len(interim.looks)
    summary = f"For `{hypothesis.name}` the data hold {observed:.0%} of the planned information"
    remedy = "Check the data file, and name the right look with `--look`; without it, a run is the last look."
    if observed < previous + MIN_INFORMATION_INCREMENT:
        _raise_look_error(f"{summary}, no more than at the look before look {number} ({previous:.0%}).", remedy)
    if not is_last and observed > 1 - MIN_INFORMATION_INCREMENT:
        _raise_look_error(f"{summary}, so this is the last look.", "Leave out `--look`.")
    if not is_last and abs(observed - scheduled) > SCHEDULE_TOLERANCE and not interim.boundary.startswith("spending"):
        message = f"{summary}, but the {interim.boundary} boundary of look {number} holds only near {scheduled:.0%}."
        _raise_look_error(message, f"{remedy} Only a spending boundary allows a look at any time.")
