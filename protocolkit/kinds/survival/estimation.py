from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from protocolkit.estimation import assumption_checks
from protocolkit.estimation.design_matrix import build_design_matrix
from protocolkit.estimation.sample import EMPTY_GROUP, Sample
from protocolkit.kinds.survival.spec import (
    COX_FOR_RANDOMIZED_CLUSTERS,
    Details,
    Options,
    format_group_suffix,
    format_survival_name,
    map_ratio_names,
)
from protocolkit.plan.model import Analysis
from protocolkit.stats import cox
from protocolkit.stats.clusters import count_clusters
from protocolkit.stats.estimate import Estimate, Test, build_not_estimable, build_test_only_estimate, select_estimate
from protocolkit.stats.inference import LOG, build_wald_estimate
from protocolkit.stats.kaplan_meier import SurvivalCurve
from protocolkit.stats.log_rank import estimate_unbounded_hazard_ratio, run_log_rank_test
from protocolkit.stats.model_fits import ONE_PARTICIPANT, ModelFit
from protocolkit.stats.numerics import Array
from protocolkit.stats.risk_sets import RiskSets, merge_close_times
from protocolkit.stats.transforms import apply_inverse_link

_NOT_COMPARED = "no event occurred while two groups were at risk"
_NO_ROWS = "no row has a time and an event status"


@dataclass(frozen=True)
class _FollowUp:
    sample: Sample
    analysis: Analysis[Options]

    @cached_property
    def time(self) -> Array:
        """The times, with those tied that differ from each other, or from one of `at`, only by rounding error."""
        time = self.sample[self.analysis.options["time"]]
        return merge_close_times(time[0], self.analysis.options["at"])[None] if len(time) == 1 else time

    @cached_property
    def risk_sets(self) -> RiskSets:
        return RiskSets.from_times(self.time, self.sample[self.analysis.options["event"]], self.sample.weights)

    @cached_property
    def group_masks(self) -> dict[str | None, Array]:
        """The row mask of each group, in the sample's row order. Without groups, None maps to all rows."""
        if self.analysis.by is None:
            return {None: np.ones((1, self.sample.weights.shape[-1]), dtype=bool)}
        column = self.sample[self.analysis.by]
        labels = self.sample.variables[self.analysis.by].labels
        return {group: column == labels.index(group) for group in self.analysis.groups}

    @cached_property
    def members(self) -> Array:
        return self.risk_sets.sort_values(np.stack(list(self.group_masks.values()), axis=1))

    @cached_property
    def clusters(self) -> cox.CoxClusters | None:
        participant = self.sample.participant
        if participant is None:
            return None
        return cox.CoxClusters(
            self.sample.participant_starts, len(participant), self.analysis.uses_method(COX_FOR_RANDOMIZED_CLUSTERS)
        )

    def compute_curve(self, group: str | None) -> SurvivalCurve:
        participant = self.sample.participant
        return SurvivalCurve.from_risk_sets(
            self.risk_sets,
            self.risk_sets.sort_values(self.group_masks[group]),
            None if participant is None else participant[self.risk_sets.source],
        )

    @cached_property
    def ratio_names_by_group(self) -> dict[str, str]:
        return map_ratio_names(self.analysis.groups, self.analysis.options["baseline"])

    @cached_property
    def design(self) -> Array:
        indicators = [self.group_masks[group] for group in self.ratio_names_by_group]
        return self.risk_sets.sort_values(build_design_matrix(self.sample, self.analysis.options["adjust"], indicators))

    @cached_property
    def fit(self) -> ModelFit:
        return cox.fit_cox(self.risk_sets, self.design, self.clusters)

    def count_participants(self, group: str | None) -> Array:
        return count_clusters(self.sample.sum_by_participant(self.group_masks[group]))


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    estimands = analysis.estimands
    row_count = sample.sum_rows()
    if not row_count.any():
        empty_estimates = {name: build_not_estimable(estimand.method, _NO_ROWS) for name, estimand in estimands.items()}
        return {
            name: empty.attach_test(Test(method=empty.method) if name == "overall" else None)
            for name, empty in empty_estimates.items()
        }
    follow_up = _FollowUp(sample, analysis)
    estimates = {}
    for group, is_member in follow_up.group_masks.items():
        time_points = {
            f"median{format_group_suffix(group)}": None,
            **{format_survival_name(group, time): time for time in analysis.options["at"]},
        }
        if requested := {name: time for name, time in time_points.items() if name in estimands}:
            curve = follow_up.compute_curve(group)
            for name, time in requested.items():
                result = (
                    curve.estimate_median(estimands[name].method)
                    if time is None
                    else curve.estimate_survival(time, estimands[name].method)
                )
                estimates[name] = result.mask_not_estimable(sample.sum_rows(is_member) == 0, EMPTY_GROUP)
    if "overall" in estimands:
        estimates["overall"] = _estimate_log_rank(follow_up, estimands["overall"].method)
    for index, (group, name) in enumerate(follow_up.ratio_names_by_group.items(), 1):
        if name in estimands:
            estimates[name] = _estimate_hazard_ratio(follow_up, index, group, estimands[name].method)
    has_negative_time = sample.sum_rows(sample[analysis.options["time"]] < 0) > 0
    return {
        name: result.mask_not_estimable(has_negative_time, "a time is negative") for name, result in estimates.items()
    }


def _estimate_log_rank(follow_up: _FollowUp, method: str) -> Estimate:
    risk_sets = follow_up.risk_sets
    members = follow_up.members
    clusters = follow_up.clusters
    test = (
        run_log_rank_test(risk_sets, members, method)
        if clusters is None
        else cox.run_robust_log_rank_test(risk_sets, members, clusters, method)
    )
    result = build_test_only_estimate(test).mask_not_estimable(np.isnan(test.compute_p_value()), _NOT_COMPARED)
    if clusters is None:
        return result
    has_single_cluster = np.any(
        [follow_up.count_participants(group) == 1 for group in follow_up.analysis.groups], axis=0
    )
    return result.mask_not_estimable(has_single_cluster, ONE_PARTICIPANT)


def _estimate_hazard_ratio(follow_up: _FollowUp, index: int, group: str, method: str) -> Estimate:
    baseline = follow_up.analysis.options["baseline"]
    if "log-rank-limit" in follow_up.analysis.notes and follow_up.clusters is None:
        ratio = _estimate_unadjusted_ratio(follow_up, method)
    else:
        ratio = apply_inverse_link(
            follow_up.fit.estimate_contrast(np.eye(follow_up.design.shape[1])[index], method), LOG
        )
    if follow_up.clusters:
        ratio = ratio.mask_interval(
            np.minimum(*map(follow_up.count_participants, (group, baseline))) < 2, ONE_PARTICIPANT
        )
    is_empty = (
        np.minimum(*(follow_up.sample.sum_rows(follow_up.group_masks[label]) for label in (group, baseline))) == 0
    )
    return ratio.mask_not_estimable(is_empty, "one of its groups has no rows")


def _estimate_unadjusted_ratio(follow_up: _FollowUp, method: str) -> Estimate:
    """Return the hazard ratio of two groups. If only one has events while both are at risk, it is 0 or infinite."""
    risk_sets = follow_up.risk_sets
    members = follow_up.members
    log_ratio, se = cox.fit_two_group_log_ratio(risk_sets, members[:, 0])
    ratio = apply_inverse_link(build_wald_estimate(log_ratio, se, method), LOG)
    estimate_unbounded = partial(estimate_unbounded_hazard_ratio, risk_sets, members, ratio.value, "log-rank-limit")
    return select_estimate(np.isinf(log_ratio), estimate_unbounded, ratio).mask_not_estimable(
        np.isnan(log_ratio), _NOT_COMPARED
    )


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    time = sample[analysis.options["time"]]
    event = sample[analysis.options["event"]]
    result = Details(events=int(event.sum()))
    if not time.size or time.min() < 0:
        return result
    follow_up = _FollowUp(sample, analysis)
    reverse = RiskSets.from_times(follow_up.time, 1 - event, sample.weights)
    result["median_follow_up"] = SurvivalCurve.from_risk_sets(reverse, reverse.present).estimate_median("").value.item()
    result["groups"] = {
        group: {"n": int(rows.sum()), "events": int(event[rows].sum()), "total_time": time[rows].sum()}
        for group, rows in follow_up.group_masks.items()
        if group is not None
    }
    if analysis.groups:
        result["checks"] = [_check_proportional_hazards(follow_up, analysis.by, len(follow_up.ratio_names_by_group))]
    if analysis.options["adjust"]:
        result["checks"].append(_check_proportional_hazards(follow_up, None, follow_up.design.shape[1]))
    return result


def _check_proportional_hazards(
    follow_up: _FollowUp, variable: str | None, term_count: int
) -> assumption_checks.AssumptionCheck:
    name = f"proportional hazards for {follow_up.sample.variables[variable].label if variable else 'the whole model'}"
    method = "Grambsch-Therneau score test"
    fit = follow_up.fit
    if np.isnan(fit.estimate_contrast(np.eye(fit.solution.shape[1])[1], "").value).all():
        return assumption_checks.build_check(name, method, np.nan, np.nan, "")
    tested_design = follow_up.design[:, : term_count + 1]
    test = cox.run_proportional_hazards_test(follow_up.risk_sets, fit, tested_design, follow_up.clusters, method)
    return assumption_checks.build_check_from_test(name, test, "a hazard ratio that changes with time")


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Any]:
    """Return, for each non-empty group, its curve, row mask, sorted times and event indicators."""
    time = sample[analysis.options["time"]]
    if not time.size or time.min() < 0:
        return {}
    follow_up = _FollowUp(sample, analysis)
    risk_sets = follow_up.risk_sets
    return {
        group or "": {
            "curve": follow_up.compute_curve(group),
            "is_member": is_member,
            "time": risk_sets.time[0, is_member],
            "event": risk_sets.event[0, is_member],
        }
        for group, is_member in zip(follow_up.group_masks, follow_up.members[0], strict=True)
        if is_member.any()
    }
