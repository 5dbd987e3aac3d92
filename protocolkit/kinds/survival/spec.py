from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from protocolkit.diagnostics import format_list
from protocolkit.estimation.claim_method_spec import apply_declared_interval
from protocolkit.estimation.group_names import format_group_name
from protocolkit.estimation.model_terms import check_term_count, resolve_covariate
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import NUMERIC, AnalysisSpec, Estimand, Variable

if TYPE_CHECKING:
    from protocolkit.estimation.assumption_checks import AssumptionCheck

COX_FOR_RANDOMIZED_CLUSTERS = "cox-cluster-randomized"


class Options(TypedDict):
    time: str
    event: str
    at: Sequence[float]  # the times at which survival is estimated, in ascending order
    adjust: Sequence[str]
    baseline: str | None  # the reference group of the hazard ratios; None without groups


class GroupCounts(TypedDict):
    n: int
    events: int
    total_time: NotRequired[float]


class Details(TypedDict):
    """Only `events` is present if there are no rows or a time is negative."""

    events: int
    median_follow_up: NotRequired[float | None]
    groups: NotRequired[dict[str, GroupCounts]]
    checks: NotRequired[list[AssumptionCheck]]


def format_group_suffix(group: str | None) -> str:
    return "" if group is None else f".{group}"


def format_survival_name(group: str | None, time: float) -> str:
    return f"survival{format_group_suffix(group)}.{time:.12g}"


def map_ratio_names(groups: tuple[str, ...], baseline: str | None) -> dict[str, str]:
    """Return the name of the hazard ratio of each of `groups` other than `baseline`."""
    return {
        group: f"hazard_ratio.{group}" if len(groups) > 2 else "hazard_ratio" for group in groups if group != baseline
    }


def format_ratio_label(outcome: str, by: Variable, group: str, baseline: str, is_adjusted: bool) -> str:
    """Return the label of the hazard ratio of `outcome` in the level `group` of `by`, over `baseline`."""
    contrast = f"{format_group_name(by, group)} versus {format_group_name(by, baseline)}"
    return f"{'adjusted ' if is_adjusted else ''}hazard ratio of {outcome} ({contrast})"


def _format_event(event: Variable) -> str:
    """Return a noun phrase for `event`. An unlabelled name is quoted, because it is often a verb."""
    is_labelled = event.label != event.name.replace("_", " ")
    return event.event if is_labelled else f"the event “{event.event}”"


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    remedy = "Derive the time from two dates, such as `{type: continuous, unit: days, from: last_seen - treated}`."
    time = resolver.resolve_variable("time", *NUMERIC, remedy=remedy)
    event = resolver.resolve_variable("event", "binary")
    by, groups = resolver.resolve_groups() if "by" in resolver.entry else (None, ())
    adjust = _resolve_covariates(resolver, time, event, by)
    if len(groups) != 2:
        resolver.forbid_keys("assume", because="here, as a survival study is sized on the hazard ratio of two `groups`")
    allocation = resolver.study.design.allocation
    if by and allocation and allocation.variable == by.name and "first_group_share" in resolver.assume:
        message = "`first_group_share` does not apply where `design.allocation` sets the sizes of the groups."
        resolver.refuse("schema", ("assume", "first_group_share"), message, "Remove it.")
    cluster_suffix = "-clustered" if resolver.shares_participants() else ""
    is_randomized = resolver.shares_randomized_clusters()
    estimands = {
        name: estimand
        for group in groups or [None]
        for name, estimand in _build_curve_estimands(resolver, time, event, by, group, f"kaplan-meier{cluster_suffix}")
    }
    baseline = by.baseline if by and len(groups) > 2 and by.baseline in groups else groups[-1] if groups else None
    notes: tuple[str, ...] = ()
    if by and baseline:
        label = f"log-rank test of {_format_event(event)} by {by.label}"
        estimands["overall"] = Estimand(
            label=label, scale="number", method=f"log-rank{cluster_suffix}", gives="test", main=len(groups) > 2
        )
        for group, name in map_ratio_names(groups, baseline).items():
            estimands[name] = Estimand(
                label=format_ratio_label(_format_event(event), by, group, baseline, bool(adjust)),
                scale="ratio",
                method=COX_FOR_RANDOMIZED_CLUSTERS if is_randomized else f"cox{cluster_suffix}",
                null=1,
                main=True,
                assumed=resolver.assume.get("hazard_ratio"),
            )
        if not cluster_suffix:
            notes = ("log-rank-limit",) if len(groups) == 2 and not adjust else ()
        elif not is_randomized:
            notes = ("cr3",)
        notes = (*(["cox-adjusted"] if adjust else []), *notes, "cox-checks")
    options = Options(
        time=time.name,
        event=event.name,
        at=sorted(resolver.entry.get("at", ())),
        adjust=[variable.name for variable in adjust],
        baseline=baseline,
    )
    negative_time_rule = {f"{time.name} < 0": f"`{time.name}` is negative, which a time to an event cannot be"}
    return AnalysisSpec(
        title=f"Time to {_format_event(event)}",
        method="kaplan-meier",
        estimands=apply_declared_interval(resolver, estimands),
        needs=tuple(resolver.used),
        outcomes=(event.name,),
        by=by.name if by else None,
        groups=groups,
        notes=notes,
        impossible=negative_time_rule if time.name.isidentifier() else {},
        options=options,
        wording={"outcome": _format_event(event), "covariates": format_list(variable.label for variable in adjust)},
    )


def _resolve_covariates(
    resolver: AnalysisResolver, time: Variable, event: Variable, by: Variable | None
) -> list[Variable]:
    if by is None:
        resolver.forbid_keys("groups", "adjust", because="without `by`")
    if by == event:
        resolver.refuse(
            "wrong-type", "by", "The groups cannot be formed by the event itself.", "Name another variable."
        )
    names = resolver.entry.get("adjust", [])
    used_variables = [time, event, *filter(None, [by])]
    adjust = [resolve_covariate(resolver, name, ("adjust", index), *used_variables) for index, name in enumerate(names)]
    check_term_count(resolver, "adjust", names)
    if resolver.rolls_up and not (time.per_participant and event.per_participant):
        message = (
            "Times and events cannot be rolled up separately, as the time of one row would meet the event of another."
        )
        remedy = "Remove `unit`, or record the participant's own time and event as `per: participant` variables."
        resolver.refuse("wrong-type", "unit", message, remedy)
    return adjust


def _build_curve_estimands(
    resolver: AnalysisResolver, time: Variable, event: Variable, by: Variable | None, group: str | None, method: str
) -> Iterator[tuple[str, Estimand]]:
    heading = format_group_name(by, group) if by and group is not None else None
    group_label = "" if heading is None else f" ({heading})"
    common_fields = {"method": method, "main": group is None}
    fields: dict[str, Any] = {**common_fields, "column": heading}
    row = f"median time to {_format_event(event)}"
    fields["claim_method"] = "median-logit" if resolver.shares_participants() else None
    yield (
        f"median{format_group_suffix(group)}",
        Estimand(label=row + group_label, scale="number", unit=time.unit, row=row, **fields),
    )
    fields["claim_method"] = "survival-exact"
    for time_point in sorted(resolver.entry.get("at", ())):
        time_label = f"{time_point:.12g} {time.unit}" if time.unit else f"time {time_point:.12g}"
        row = f"free of {_format_event(event)} at {time_label}"
        yield (
            format_survival_name(group, time_point),
            Estimand(label=f"proportion {row}{group_label}", scale="proportion", row=row, **fields),
        )
