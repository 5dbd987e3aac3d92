from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from protocolkit.estimation.meta_analysis_rows import (
    INVALID_STUDY_VALUES,
    REPEATED_STUDY,
    has_repeated_studies,
    list_study_labels,
)
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.meta_accuracy.spec import Details, Options
from protocolkit.plan.model import Analysis
from protocolkit.stats import bivariate, meta_analysis
from protocolkit.stats.bivariate import BivariateFit
from protocolkit.stats.clusters import compute_bessel_factor
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import LOG, LOGIT, Link, build_wald_estimate
from protocolkit.stats.matrices import compute_quadratic_form
from protocolkit.stats.numerics import Array, ArrayPair, divide
from protocolkit.stats.proportions import estimate_proportion

MIN_STUDIES = 3
MAX_STUDIES = 2000
_MIN_RECOMMENDED_STUDIES = 10
_MIN_STUDIES_FOR_Z = 10  # with 5 studies the usual z interval covers only about 87%
_NAN_MATRIX = np.full((2, 2), np.nan)
_MEASURES = ("sensitivity", "specificity")


@dataclass(frozen=True)
class _SummaryFit:
    """A bivariate fit. A mean is infinite if every study has 0% or 100%, and NaN if the fit failed."""

    model: BivariateFit
    reason: str = ""

    @property
    def is_complete(self) -> bool:
        return bool(np.isfinite(self.model.means).all())


def _get_counts(sample: Sample, analysis: Analysis[Options]) -> ArrayPair:
    """Return the correct counts and the totals of a batch of one, each of shape (studies, 2), diseased first."""
    tp, fp, fn, tn = (sample[name][0] for name in analysis.options["cells"])
    return np.column_stack([tp, tn]), np.column_stack([tp + fn, tn + fp])


def _fit_summary(correct: Array, totals: Array) -> _SummaryFit:
    def build_failure(reason: str) -> _SummaryFit:
        return _SummaryFit(BivariateFit(_NAN_MATRIX[0], _NAN_MATRIX, _NAN_MATRIX), reason)

    if np.any((correct < 0) | (correct > totals)):
        return build_failure(INVALID_STUDY_VALUES)
    if np.count_nonzero(totals, axis=0).min() < MIN_STUDIES:
        return build_failure(f"the bivariate model needs at least {MIN_STUDIES} studies with, and without, the disease")
    if len(totals) > MAX_STUDIES:
        return build_failure(f"the bivariate model is limited to {MAX_STUDIES:,} studies")
    pooled_logits = special.logit(correct.sum(axis=0) / totals.sum(axis=0))
    is_finite = np.isfinite(pooled_logits)
    model = (
        bivariate.fit_bivariate(correct * is_finite, totals * is_finite) if is_finite.any() else build_failure("").model
    )
    if model is None:
        return build_failure("the bivariate model did not converge, as happens when most studies report 0% or 100%")
    reason = (
        "" if is_finite.all() else "every study reports 100%, or every study 0%, for sensitivity or for specificity"
    )
    return _SummaryFit(
        BivariateFit(np.where(is_finite, model.means, pooled_logits), model.variance, model.between_study_covariance),
        reason,
    )


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    summaries = [_fit_summary(*_get_counts(study, analysis)) for study in sample.iterate_studies()]
    means, variance = (
        np.array([getattr(summary.model, part) for summary in summaries]) for part in ("means", "variance")
    )
    reason = summaries[0].reason
    correct_rates = special.expit(means)
    error_rates = special.expit(-means)
    estimates = {}
    has_few_studies = sample.sum_rows() < _MIN_STUDIES_FOR_Z
    df = np.where(has_few_studies, sample.sum_rows() - 1, np.inf) if has_few_studies.any() else None

    def build_estimate(value: Array, se: Array, link: Link) -> Estimate:
        study_count = sample.sum_rows()  # maximum likelihood divides by their number, and not by their df
        build_t_estimate = partial(
            build_wald_estimate,
            value,
            se * np.sqrt(compute_bessel_factor(study_count)),
            "bivariate",
            link=link,
            df=study_count - 1,
        )
        return build_wald_estimate(value, se, "bivariate", link=link, df=df).attach_small_sample_interval(
            build_t_estimate
        )

    for side, name in enumerate(_MEASURES):
        se = correct_rates[:, side] * error_rates[:, side] * np.sqrt(variance[:, side, side])
        result = build_estimate(correct_rates[:, side], se, LOGIT).mask_not_estimable(np.isnan(means[:, side]), reason)
        estimates[name] = replace(result, reason=reason or result.reason)
    for name, value, gradient in (
        (
            "positive_lr",
            divide(correct_rates[:, 0], error_rates[:, 1]),
            np.column_stack([error_rates[:, 0], correct_rates[:, 1]]),
        ),
        (
            "negative_lr",
            divide(error_rates[:, 0], correct_rates[:, 1]),
            np.column_stack([correct_rates[:, 0], error_rates[:, 1]]),
        ),
    ):
        ratio = build_estimate(value, value * np.sqrt(compute_quadratic_form(variance, gradient)), LOG)
        estimates[name] = ratio.mask_not_estimable(~np.isfinite(means).all(axis=-1), reason)
    log_ratio, root_size = _compute_deeks_coordinates(sample, analysis)
    counts = sample.weights * (root_size > 0)
    estimates["funnel_asymmetry"] = meta_analysis.run_funnel_asymmetry_test(log_ratio, root_size, counts, "deeks")
    return {
        name: result.mask_not_estimable(has_repeated_studies(sample, analysis), REPEATED_STUDY)
        for name, result in estimates.items()
    }


def _compute_deeks_coordinates(sample: Sample, analysis: Analysis[Options]) -> ArrayPair:
    """Return the log diagnostic odds ratio and the square root of the effective sample size, by study.

    A table with a zero cell has 0.5 added to each cell.
    """
    tp, fp, fn, tn = (sample[name] for name in analysis.options["cells"])
    correction = 0.5 * (tp * fp * fn * tn == 0)
    size = divide(4 * (tp + fn) * (fp + tn), tp + fp + fn + tn)
    return np.log((tp + correction) * (tn + correction) / ((fp + correction) * (fn + correction))), np.sqrt(size)


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    correct, totals = _get_counts(sample, analysis)
    proportions = divide(correct, totals)
    ranges = {
        name: [study_values[~np.isnan(study_values)].min(), np.nanmax(study_values)]
        for name, study_values in zip(_MEASURES, proportions.T, strict=True)
        if np.isfinite(study_values).any()
    }
    result = Details(with_disease=int(totals[:, 0].sum()), without_disease=int(totals[:, 1].sum()), ranges=ranges)
    if (summary := _fit_summary(correct, totals)).is_complete and not np.any(has_repeated_studies(sample, analysis)):
        sds = np.round(np.sqrt(np.diag(summary.model.between_study_covariance)), 6)
        if len(totals) < _MIN_RECOMMENDED_STUDIES:
            finding = (
                f"{len(totals)}; with fewer than {_MIN_RECOMMENDED_STUDIES},"
                " the model's intervals tend to be too narrow"
            )
            result["checks"] = [{"name": "number of studies", "method": "Count", "finding": finding, "violated": True}]
        result["logit_sd"] = dict(zip(_MEASURES, sds, strict=True))
        result["correlation"] = (
            np.clip(summary.model.between_study_covariance[0, 1] / sds.prod(), -1, 1) if sds.min() > 1e-3 else None
        )
    return result


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Any]:
    """Return each study's accuracy and funnel coordinates, and the summary curve and regions of a complete fit."""
    correct, totals = _get_counts(sample, analysis)
    log_ratio, root_size = (part[0] for part in _compute_deeks_coordinates(sample, analysis))
    plot_values: dict[str, Any] = {
        "labels": list_study_labels(sample, analysis),
        "cells": [sample[name][0] for name in analysis.options["cells"]],
        **{name: estimate_proportion(correct[:, side], totals[:, side]) for side, name in enumerate(_MEASURES)},
        "funnel": (np.exp(log_ratio[root_size > 0]), 1 / root_size[root_size > 0]),
    }
    if (summary := _fit_summary(correct, totals)).is_complete and not np.any(has_repeated_studies(sample, analysis)):
        model = summary.model
        observed = plot_values["specificity"].value
        specificities = np.linspace(np.nanmin(observed), np.nanmax(observed), 200)
        plot_values["curve"] = (bivariate.compute_summary_curve(model, specificities), specificities)
        plot_values["regions"] = lambda level: [
            bivariate.compute_confidence_region(model.means, model.variance + extra, level, len(totals))
            for extra in (0, model.between_study_covariance)
        ]
    return plot_values
