from __future__ import annotations

import math
from dataclasses import replace
from typing import cast

import numpy as np

from protocolkit.estimation.binary import estimate_group_contrast, estimate_row_proportion
from protocolkit.estimation.diagnostic import (
    NO_DISEASED_ROWS,
    NO_HEALTHY_ROWS,
    IndexTestSample,
    split_index_test_samples,
)
from protocolkit.estimation.partial_verification import compute_verification_details
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.accuracy.measures import (
    NAIVE_MEASURES,
    PREVALENCE_DEPENDENT_MEASURES,
    PROPORTION_LABELS,
    RATIO_LABELS,
    index_predictive_values,
)
from protocolkit.kinds.accuracy.spec import Details, Options
from protocolkit.kinds.accuracy.verification_correction import compute_corrected_estimates
from protocolkit.plan.model import Analysis
from protocolkit.stats.estimate import Estimate, build_not_estimable
from protocolkit.stats.numerics import Array, as_float_array
from protocolkit.stats.predictive_values import estimate_predictive_value
from protocolkit.stats.ranks import Ranking

CASE_CONTROL_REASON = "case-control sampling fixes the prevalence"


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    return estimate_test_measures(aggregate_to_cells(sample, analysis), analysis)


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    return cast(Details, compute_verification_details(sample, analysis))


def aggregate_to_cells(sample: Sample, analysis: Analysis[Options]) -> Sample:
    """Return independent rows as weighted table cells, so that each measure reads the cells instead of all rows."""
    if sample.only_values and not analysis.options["verified_by"]:  # clusters change only the intervals
        sample = replace(sample, participant=None)
    level_counts = {name: len(sample.variables[name].levels) for name in analysis.needs}
    cell_count = math.prod(level_counts.values())
    if sample.participant is not None or analysis.options["verified_by"] or sample.weights.shape[1] <= cell_count:
        return sample
    cell_index = np.zeros((1, 1))
    for name, level_count in level_counts.items():
        cell_index = cell_index * level_count + sample[name]
    columns = dict(
        zip(
            level_counts,
            as_float_array(np.indices(tuple(level_counts.values()))).reshape(len(level_counts), 1, cell_count),
            strict=True,
        )
    )
    return replace(
        sample,
        columns=columns,
        recorded={},
        weights=Ranking.from_levels(cell_index, cell_count).sum_by_rank(sample.weights),
    )


def estimate_test_measures(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    """Return the measures of each test or group, and under partial verification also their differences."""
    estimates = {
        name: build_not_estimable(estimand.method, CASE_CONTROL_REASON)
        for name, estimand in analysis.estimands.items()
        if analysis.options["case_control"]
        and name.partition(".")[0].removesuffix("_difference") in PREVALENCE_DEPENDENT_MEASURES
    }
    measure_by_name = {
        name: name
        for name in (*PROPORTION_LABELS, *RATIO_LABELS, *index_predictive_values(analysis.options["prevalences"]))
    }
    if analysis.options["verified_by"]:
        estimates = {**compute_corrected_estimates(sample, analysis), **estimates}
        measure_by_name = NAIVE_MEASURES
        sample = sample.filter_rows(np.isfinite(sample[str(analysis.reference)]))
    for suffix, part in split_index_test_samples(sample, analysis).items():
        for name, measure in measure_by_name.items():
            key = name if name == "prevalence" and not analysis.groups else name + suffix
            if key in analysis.estimands and key not in estimates:
                estimates[key] = _estimate_measure(part, measure, analysis.estimands[key].method, analysis)
    return estimates


def get_proportion_masks(part: IndexTestSample, measure: str) -> tuple[Array, Array, str]:
    """Return `(denominator_mask, success_mask, empty_reason)` for the proportion named `measure`."""
    positive = part.positive
    disease = part.disease
    all_rows = np.ones((1, 1), dtype=bool)
    return {
        "sensitivity": (disease, positive, NO_DISEASED_ROWS),
        "specificity": (~disease, ~positive, NO_HEALTHY_ROWS),
        "ppv": (positive, disease, "the test is never positive"),
        "npv": (~positive, ~disease, "the test is never negative"),
        "accuracy": (all_rows, positive == disease, "no row has all its results"),
        "prevalence": (all_rows, disease, "no row has all its results"),
        "false_positive_rate": (~disease, positive, NO_HEALTHY_ROWS),
        "false_negative_rate": (disease, ~positive, NO_DISEASED_ROWS),
    }[measure]


def _estimate_measure(part: IndexTestSample, measure: str, method: str, analysis: Analysis[Options]) -> Estimate:
    if measure in PROPORTION_LABELS:
        denominator_mask, success_mask, empty_reason = get_proportion_masks(part, measure)
        return estimate_row_proportion(part.rows.filter_rows(denominator_mask), success_mask, method, empty_reason)
    if measure in RATIO_LABELS:
        return _estimate_ratio(part, measure, method)
    value, prevalence = index_predictive_values(analysis.options["prevalences"])[measure]
    ratio = _estimate_ratio(part, "positive_lr" if value == "ppv" else "negative_lr", method)
    return estimate_predictive_value(ratio, prevalence, value == "ppv", method)


def _estimate_ratio(part: IndexTestSample, measure: str, method: str) -> Estimate:
    success_mask = ~part.positive if measure == "negative_lr" else part.positive
    contrast = "odds_ratio" if measure == "diagnostic_odds_ratio" else "ratio"
    ratio = estimate_group_contrast(
        part.rows.filter_rows(part.disease), part.rows.filter_rows(~part.disease), success_mask, contrast, method, ""
    )
    return part.require_both_states(
        ratio.mask_not_estimable(np.isnan(ratio.value), "the test has the same result in every row")
    )
