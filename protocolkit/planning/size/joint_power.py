"""Co-primary hypotheses: the size at which all succeed together."""

from __future__ import annotations

import math
from functools import cache, partial

import numpy as np

from protocolkit.plan.model import Plan
from protocolkit.planning.simulation.chunks import run_in_chunks
from protocolkit.planning.simulation.design import SimulationDesign
from protocolkit.planning.simulation.scenario import compute_study_work
from protocolkit.planning.simulation.selection import Selection
from protocolkit.planning.simulation.study_simulator import (
    apply_stopping_rules,
    build_cohorts,
    estimate_hypotheses,
    get_look_fractions,
    simulate_estimates,
)
from protocolkit.planning.size.calibration import (
    count_final_studies,
    count_studies_within_budget,
    find_size_by_simulation,
)
from protocolkit.planning.size.enrolment import round_to_enrolled_groups
from protocolkit.planning.size.requirement import SizeRequirement
from protocolkit.planning.size.search import find_smallest_size
from protocolkit.planning.size.sensitivity_analysis import list_curve_sizes
from protocolkit.planning.size.size_types import JointSize
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array, as_float_array

_MAX_SIMULATED_PARTICIPANTS = 200_000
_RANKED_STUDIES = 4000
_MIN_RANKED_STUDIES = 500
_RANKING_WORK = 2_000_000
_MAX_RANKING_WORK = 10_000_000
_MIN_RANKED_UNITS = 20


def compute_joint_size(plan: Plan, members: list[SizeRequirement]) -> JointSize:
    """Return the size at which all `members` succeed together.

    Whole studies are simulated. If that is too costly, the members' powers are combined by the ranks of their
    estimates.
    """
    driver = max(members, key=lambda member: member.participants)
    target_power = 1 - plan.beta
    ranks = _simulate_ranks(plan, members, driver.participants)

    def round_size(participants: float) -> int:
        return max(
            driver.participants,
            *(round_to_enrolled_groups(member.calculator.model, participants) for member in members),
        )

    def approximate_powers(participants: float) -> Array:
        """Return the power of each member, and then of all together."""
        powers = as_float_array([member.compute_smooth_power(participants) for member in members])
        joint_power = powers.prod() if ranks is None else np.mean(np.all(ranks < powers[:, None], axis=0))
        return as_float_array([*powers, min(joint_power, powers.min())])

    needed = round_size(
        find_smallest_size(lambda size: bool(approximate_powers(size)[-1] >= target_power), driver.participants)
    )
    is_simulated = _count_studies(plan, members, needed) > 0
    powers = approximate_powers(needed)
    if is_simulated:
        simulate_powers = cache(partial(_simulate_powers, plan, members))

        def search_powers(size: float) -> Array:
            study_count = _count_studies(plan, members, int(size)) or _count_studies(plan, members, start)
            study_count = count_final_studies(
                lambda count: simulate_powers(int(size), count)[-1], study_count, target_power
            )
            return simulate_powers(int(size), study_count)

        start = needed
        power_curve = driver.calculator.power_curve
        size, simulated_size = find_size_by_simulation(
            lambda size: search_powers(size)[-1], power_curve, target_power, start, round_size
        )
        needed = int(size)
        powers = as_float_array(
            [power_curve.rescale_power(power, size / simulated_size) for power in search_powers(simulated_size)]
        )
    correction = driver.calculator.power_curve.compute_required_n(1, approximate_powers(needed)[-1], powers[-1])

    def approximate_corrected_powers(participants: int) -> Array:
        """Return `approximate_powers`, rescaled to match the joint power that was computed at `needed`."""
        *member_powers, joint_power = approximate_powers(participants)
        return as_float_array(
            [*member_powers, min(driver.calculator.power_curve.rescale_power(joint_power, correction), *member_powers)]
        )

    enrolled = plan.participants.planned or needed
    if enrolled != needed:
        study_count = _count_studies(plan, members, enrolled)
        powers = (
            _simulate_powers(plan, members, enrolled, study_count)
            if study_count
            else approximate_corrected_powers(enrolled)
        )
    return {
        "participants": needed,
        "target_power": target_power,
        "power": float(powers[-1]),
        "powers": {member.hypothesis.name: float(power) for member, power in zip(members, powers, strict=False)},
        "found_by": "simulation" if is_simulated else "large-sample",
        "curve": [
            {"participants": size, "power": float(approximate_corrected_powers(size)[-1])}
            for size in list_curve_sizes(driver.calculator.model, needed, enrolled)
        ],
    }


def _build_design(member: SizeRequirement, participants: float) -> SimulationDesign:
    model = member.calculator.model
    return SimulationDesign.from_analysed(model, participants * Selection.from_model(model).proportion)


def _compute_work(members: list[SizeRequirement], participants: float, only_values: bool = False) -> float:
    """Return the work of one study at one look. The hypotheses of one analysis share theirs."""
    work: dict[str, float] = {}
    for member in members:
        name = member.hypothesis.analysis
        design = _build_design(member, participants)
        work[name] = max(
            work.get(name, 0),
            compute_study_work(member.calculator.model, design, member.hypothesis.estimate, only_values),
        )
    return sum(work.values())


def _count_studies(plan: Plan, members: list[SizeRequirement], participants: int) -> int:
    if participants > _MAX_SIMULATED_PARTICIPANTS:
        return 0
    return count_studies_within_budget(_compute_work(members, participants) * len(get_look_fractions(plan)))


def _simulate_powers(plan: Plan, members: list[SizeRequirement], participants: int, study_count: int) -> Array:
    """Return the power of each member, and then of all together, with every look."""
    cohorts = build_cohorts((member.calculator.model for member in members), participants, get_look_fractions(plan))
    hypotheses = [member.hypothesis for member in members]

    def count_successes(count: int, chunk: int) -> Array:
        estimates = simulate_estimates(plan, cohorts, hypotheses, count, f"joint {participants}", chunk)
        met = apply_stopping_rules(plan, estimates, count).met
        successes = [met[hypothesis.name] for hypothesis in hypotheses]
        return as_float_array(np.sum([*successes, np.all(successes, axis=0)], axis=1))

    work = _compute_work(members, participants) * len(get_look_fractions(plan))
    return as_float_array(sum(run_in_chunks(count_successes, study_count, work)) / study_count)


def _simulate_ranks(plan: Plan, members: list[SizeRequirement], participants: int) -> Array | None:
    """Return the quantile of each estimate in simulated studies, most favourable first; shape (members, studies).

    Their dependence hardly changes with the size, so a smaller study is simulated. None means that the members are
    treated as independent.
    """
    participants = min(participants, _MAX_SIMULATED_PARTICIPANTS)
    min_unit_count = min(_build_design(member, participants).unit_count for member in members)
    scale = _RANKING_WORK / _RANKED_STUDIES / _compute_work(members, participants, only_values=True)
    participants = math.ceil(participants * min(1.0, max(scale, _MIN_RANKED_UNITS / min_unit_count)))
    work = _compute_work(members, participants, only_values=True)
    study_count = min(_RANKED_STUDIES, int(_MAX_RANKING_WORK / work))
    cohorts = build_cohorts((member.calculator.model for member in members), participants, (1.0,))
    if len(cohorts) == len(members) or study_count < _MIN_RANKED_STUDIES:
        return None
    hypotheses = [member.hypothesis for member in members]

    def compute_evidence(count: int, chunk: int) -> Array:
        estimates: dict[str, Estimate] = {}
        for cohort in cohorts:
            estimates |= estimate_hypotheses(cohort, hypotheses, count, "ranks", chunk, only_values=True)[0]
        evidence = (member.calculator.compute_evidence(estimates[member.hypothesis.name]) for member in members)
        return as_float_array([np.broadcast_to(values, count) for values in evidence])

    evidence = np.hstack(list(run_in_chunks(compute_evidence, study_count, work)))
    evidence = evidence[:, ~np.isnan(evidence).any(axis=0)]
    if evidence.shape[1] < _MIN_RANKED_STUDIES:
        return None
    tie_breakers = np.random.default_rng(plan.seed).random(evidence.shape)
    return as_float_array((np.lexsort((tie_breakers, -evidence)).argsort(axis=1) + 0.5) / evidence.shape[1])
