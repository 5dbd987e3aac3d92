"""Execution of every analysis of a Plan on one table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from protocolkit.data.flow import apply_exclusions
from protocolkit.data.table import Table, count_distinct
from protocolkit.engine.analysis_units import AnalysisUnits, build_analysis_units
from protocolkit.engine.information import compute_information
from protocolkit.engine.interim import Boundary, Look, compute_boundaries, resolve_look_number
from protocolkit.engine.missing_data import (
    EXTREME_CASE_POLICIES,
    INDETERMINATE_POLICIES,
    build_analysis_sample,
    compute_cross_tables,
    list_binary_outcomes,
)
from protocolkit.engine.serialization import convert_to_json_types, serialize_estimates
from protocolkit.engine.subgroups import analyse_subgroups
from protocolkit.engine.verdicts import compute_verdicts
from protocolkit.estimation.sample import Sample
from protocolkit.kinds import get_kind
from protocolkit.plan.model import Analysis, Plan
from protocolkit.plan.results import AnalysisResult, SampleCounts, SensitivityResult, StudyValues
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array


def compute_analysis_estimates(sample: Sample, analysis: Analysis) -> Mapping[str, Estimate]:
    """Return the kind's estimates for `sample`. It may skip any that are not in `analysis.estimands`."""
    with np.errstate(all="ignore"):  # what cannot be computed is NaN, and gets its reason from the kind
        return get_kind(analysis.kind).load_estimator().estimate(sample, analysis)


def select_estimands(analysis: Analysis, names: set[str]) -> Analysis:
    """Return `analysis` with only the estimands in `names`, so that its estimator can skip the others."""
    return replace(analysis, estimands={key: value for key, value in analysis.estimands.items() if key in names})


def _call_optional_hook(
    hook: Callable[[Sample, Analysis], Mapping[str, Any]] | None, sample: Sample, analysis: Analysis
) -> Mapping[str, Any]:
    with np.errstate(all="ignore"):
        return hook(sample, analysis) if hook else {}


@dataclass(frozen=True)
class StudyResult:
    plan: Plan
    values: StudyValues
    samples: Mapping[str, Sample]

    def compute_plot_data(self, analysis_name: str) -> Mapping[str, Any]:
        """Return the arrays for the figures of an analysis. They can hold single rows, so they are never stored."""
        estimator = get_kind(self.plan.analyses[analysis_name].kind).load_estimator()
        return _call_optional_hook(
            estimator.compute_plot_data, self.samples[analysis_name], self.plan.analyses[analysis_name]
        )


def analyse_study(plan: Plan, table: Table, look: Look | None = None) -> StudyResult:
    """Run the analyses of `plan` on `table`, and decide its hypotheses at `look` (by default the last)."""
    look = look or Look()
    current_look = resolve_look_number(plan, look)
    kept, flow = apply_exclusions(plan, table)
    samples = {}
    estimates = {}
    analyses = {}
    for name, analysis in plan.analyses.items():
        units = build_analysis_units(plan, table, kept, analysis)
        samples[name], counts = build_analysis_sample(plan, units, analysis)
        estimates[name] = compute_analysis_estimates(samples[name], analysis)
        analyses[name] = _build_analysis_result(plan, units, analysis, samples[name], counts, estimates[name])
    claimed_estimates = {name: estimates[entry.analysis][entry.estimate] for name, entry in plan.hypotheses.items()}
    boundaries = _compute_all_boundaries(plan, look, analyses, table, kept)
    return StudyResult(
        plan,
        {"flow": flow, "analyses": analyses, **compute_verdicts(plan, claimed_estimates, current_look, boundaries)},
        samples,
    )


def _build_analysis_result(
    plan: Plan,
    units: AnalysisUnits,
    analysis: Analysis,
    sample: Sample,
    counts: SampleCounts,
    estimates: Mapping[str, Estimate],
) -> AnalysisResult:
    estimator = get_kind(analysis.kind).load_estimator()
    details = convert_to_json_types(_call_optional_hook(estimator.compute_details, sample, analysis))
    header = {"kind": analysis.kind, "method": analysis.method, "role": analysis.role, "unit": analysis.unit}
    result = cast(AnalysisResult, {**header, **counts, "estimates": serialize_estimates(estimates, analysis, plan)})
    if details:
        result["details"] = details
    if tables := compute_cross_tables(units, analysis):
        result["cross_tables"] = tables
    if analysis.subgroups:
        result["subgroups"] = {
            name: analyse_subgroups(plan, units, analysis, name, compute_analysis_estimates)
            for name in analysis.subgroups
        }
    _add_sensitivity_results(result, plan, units, analysis)
    if estimator.control_disclosure:
        estimator.control_disclosure(plan, analysis, sample, cast(Any, result))
    return result


def _compute_all_boundaries(
    plan: Plan, look: Look, analyses: Mapping[str, AnalysisResult], table: Table, kept: Array
) -> dict[str, tuple[Boundary, ...]]:
    """Return the boundaries by hypothesis. Secondary tests need them too, or an early stop inflates their error."""
    if plan.design.interim is None:
        return {}
    enrolment = plan.participants.planned or look.enrolment
    primary = plan.list_family("primary")
    is_enrolled = enrolment is not None and count_distinct(table.participant) >= enrolment
    information = {}
    for hypothesis in primary:
        analysis = plan.analyses[hypothesis.analysis]
        counts: SampleCounts = analyses[hypothesis.analysis]
        event_count = analyses[hypothesis.analysis].get("details", {}).get("events", 0)
        select_pair = get_kind(analysis.kind).load_spec().select_group_pair
        if select_pair and hypothesis.claim.method and len(analysis.groups) > 2:
            analysis = select_pair(analysis, hypothesis.estimate)  # the other groups add no information to this test
            counts = build_analysis_sample(plan, build_analysis_units(plan, table, kept, analysis), analysis)[1]
        information[hypothesis.name] = compute_information(plan, analysis, counts, event_count, table, kept, enrolment)
    boundaries = {
        hypothesis.name: compute_boundaries(plan, hypothesis, look, information[hypothesis.name], is_enrolled)
        for hypothesis in primary
    }
    # Secondary tests use the first primary hypothesis's information, so a sparse outcome cannot block a look.
    first_name = primary[0].name
    for hypothesis in plan.list_family("secondary"):
        secondary_look = replace(
            look,
            earlier={
                index: {hypothesis.name: fractions[first_name]}
                for index, fractions in look.earlier.items()
                if first_name in fractions
            },
        )
        boundaries[hypothesis.name] = compute_boundaries(
            plan, hypothesis, secondary_look, information[first_name], is_enrolled
        )
    return boundaries


def _add_sensitivity_results(result: AnalysisResult, plan: Plan, units: AnalysisUnits, analysis: Analysis) -> None:
    """Add to `result` the main estimates under each other policy for indeterminate results and missing outcomes."""
    claimed = plan.list_claimed_estimates(analysis)
    main_analysis = select_estimands(
        analysis, claimed | {name for name, estimand in analysis.estimands.items() if estimand.main}
    )
    outcomes = set(list_binary_outcomes(units, analysis))

    def analyse_variant(variant: Analysis) -> SensitivityResult:
        sample, counts = build_analysis_sample(plan, units, variant)
        return {
            "n": counts["n"],
            "estimates": serialize_estimates(compute_analysis_estimates(sample, variant), variant, plan),
        }

    if analysis.reference and outcomes & set(result["indeterminate"]):
        others = (policy for policy in INDETERMINATE_POLICIES if policy != analysis.indeterminate)
        result["if_indeterminate"] = {
            policy: analyse_variant(replace(main_analysis, indeterminate=policy)) for policy in others
        }
    if analysis.role == "primary" and analysis.has_extreme_cases and outcomes & set(result["missing"]):
        result["if_missing"] = {
            extreme: analyse_variant(replace(main_analysis, if_missing=extreme)) for extreme in EXTREME_CASE_POLICIES
        }
