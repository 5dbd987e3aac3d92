"""The table of departures from the plan."""

from __future__ import annotations

from collections.abc import Iterator

from protocolkit.plan.model import Plan
from protocolkit.plan.results import Departure, StudyValues
from protocolkit.record.changes import Change
from protocolkit.record.earlier_runs import EarlierAnalysis
from protocolkit.record.run_inputs import RunInputs, count_looks

DATA_REREAD_CHANGE = Change(
    "Reading of the data file",
    "the prespecified headers, codes and ranges",
    "the amended ones that the file needs, in the prespecified analyses too, where an added level counts as missing",
)
ALLOCATION_RESTART_CHANGE = Change("Allocation", "one random draw", "abandoned, and drawn anew")


def _build_departure(code: str, change: Change, reason: str | None = None, version: int | None = None) -> Departure:
    departure: Departure = {
        "code": code,
        "what": change.what,
        "planned": change.planned,
        "actual": change.actual,
        "reason": reason,
        "version": version,
    }
    if change.fault:
        departure["fault"] = change.fault
    return departure


def describe_earlier_analysis(analysis: EarlierAnalysis, look_count: int) -> Departure:
    run = analysis.run
    date = run.time[:10]
    rows = f"{run.rows:,} row{'' if run.rows == 1 else 's'}" if run.rows else "rows not recorded"
    if analysis.is_stop:
        actual = f"the rule was met on {date} ({rows}), and the study went on"
        code = "continued-after-stop"
        change = Change(f"Interim look {run.look}", "stop if the rule is met", actual)
    else:
        planned = "one analysis at each look" if look_count else "one analysis"
        actual = f"also analysed on {date} ({rows}){f', as look {run.look}' if run.look else ''}"
        code = "earlier-analysis"
        change = Change("Earlier analysis of the data", planned, actual)
    return {
        **_build_departure(code, change, analysis.reason),
        "date": date,
        "rows": run.rows,
        "look": run.look,
        "data": run.data,
    }


def list_run_departures(
    basis: RunInputs, plan: Plan, enrolment: int | None, values: StudyValues, is_reread: bool
) -> list[Departure]:
    """Return the departures of a run. `plan`, `enrolment` and `values` are the prespecified ones, if there are any."""
    rows = [
        _build_departure("correction" if change.fault else "amendment", change, version.reason, version.version)
        for version in basis.versions[basis.settings.prespecified :]
        for change in version.changes
    ]
    rows += [
        _build_departure("allocation-restart", ALLOCATION_RESTART_CHANGE, reason) for reason in basis.settings.restarts
    ]
    if is_reread:
        rows.append(_build_departure("data-reread", DATA_REREAD_CHANGE, "The file could not be read as prespecified."))
    rows += [_build_departure("enrolment", change) for change in _find_enrolment_shortfall(plan, enrolment, values)]
    rows += _find_look_departures(basis, values)
    return rows + [
        describe_earlier_analysis(analysis, count_looks(plan)) for analysis in basis.settings.earlier_analyses
    ]


def _find_enrolment_shortfall(plan: Plan, planned: int | None, values: StudyValues) -> Iterator[Change]:
    """Yield a change if fewer than `planned` were enrolled, unless the study continues or its boundary stopped it."""
    flow = values["flow"]
    screened_out = sum(step["participants"] for step in flow["excluded"] if step["stage"] == "screening")
    enrolled = flow["participants"] - screened_out
    is_over = values.get("interim", {}).get("decision", "final") == "final"
    if planned and enrolled < planned and is_over and plan.design.type != "systematic-review":
        noun = "participant" if enrolled == 1 else "participants"
        yield Change("Enrolment", f"{planned:,} participants", f"{enrolled:,} {noun}")


def _find_look_departures(basis: RunInputs, values: StudyValues) -> Iterator[Departure]:
    data_files = {earlier.look: earlier.data_files for earlier in basis.settings.earlier}
    interim = values.get("interim", {})
    reached_count = interim.get("look", 0)
    if interim.get("stopped_early"):  # a look scheduled after the stop was never due, and spent no alpha
        reached_count = max(len(entry.get("interim", {}).get("z", [])) for entry in values["hypotheses"].values())
    for look in range(1, interim.get("look", 0)):
        if look not in data_files and look < reached_count:
            actual = "none recorded; its alpha is counted as spent"
            yield _build_departure("look-missing", Change(f"Interim look {look}", "one analysis", actual))
        elif data_files.get(look, 0) > 1:
            actual = f"{data_files[look]} different data files were analysed; the boundaries allow for the last alone"
            yield _build_departure("look-repeated", Change(f"Interim look {look}", "one analysis", actual))
