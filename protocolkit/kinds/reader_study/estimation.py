from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import comb

import numpy as np

from protocolkit.estimation.binary import estimate_row_proportion
from protocolkit.estimation.diagnostic import NO_DISEASED_ROWS, NO_HEALTHY_ROWS
from protocolkit.estimation.numeric import estimate_sample_mean
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.reader_study.jackknife import compute_auc_jackknife, compute_mean_jackknife
from protocolkit.kinds.reader_study.spec import TWO_READER_METHOD, Details, Options, Quantity, iter_quantities
from protocolkit.plan.model import SCALE_BOUNDS, Analysis, Estimand
from protocolkit.stats.auc import AucStatistics, estimate_auc_by_logit
from protocolkit.stats.clusters import compute_effective_df
from protocolkit.stats.estimate import Estimate, build_test_only_estimate, select_estimate
from protocolkit.stats.inference import ARCSINE, LOGIT, NO_VARIATION, build_wald_estimate
from protocolkit.stats.numerics import Array, ArrayPair, as_float_array, compute_critical_value, divide
from protocolkit.stats.obuchowski_rockette import (
    MAX_TWO_READER_DF,
    JackknifedMetric,
    ReaderPanel,
    build_helmert_contrasts,
)
from protocolkit.stats.post_hoc import apply_bonferroni_correction
from protocolkit.stats.ranks import Ranking
from protocolkit.stats.roc import RocCurve, split_by_disease

NO_CASE = "no case has a result from every reader with every modality"
TOO_FEW = "the jackknife needs at least two participants in each group that it rests on"
_EMPTY_REASONS = {
    "auc": "the reference standard has only one of its two results",
    "sensitivity": NO_DISEASED_ROWS,
    "specificity": NO_HEALTHY_ROWS,
    "mean": NO_CASE,
}


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    measures = {name: _MeasureEstimator(sample, analysis, name) for name in analysis.options["measures"]}
    return {
        quantity.name: measures[quantity.measure]
        .estimate_quantity(quantity)
        .mask_not_estimable(sample.sum_rows() == 0, NO_CASE)
        for quantity in iter_quantities(analysis.options)
        if quantity.name in analysis.estimands
    }


@dataclass(frozen=True)
class _MeasureEstimator:
    sample: Sample
    analysis: Analysis[Options]
    name: str

    @property
    def modality_count(self) -> int:
        return len(self.analysis.options["modalities"])

    @property
    def is_random(self) -> bool:
        return self.analysis.method == "random"

    @cached_property
    def disease(self) -> Array:
        return np.asarray(self.sample[str(self.analysis.reference)] == 1)

    @cached_property
    def rows(self) -> Sample:
        if self.name in ("auc", "mean"):
            return self.sample
        return self.sample.filter_rows(self.disease == (self.name == "sensitivity"))

    def get_column(self, test: int, reader: int) -> str:
        """Return the column of `reader` in `test`. The algorithm is reader 0 of the test after the last modality."""
        return self.analysis.outcomes[test * len(self.analysis.options["readers"]) + reader]

    def get_values(self, column: str) -> Array:
        """Return the values of `column` that are averaged: measurements, or indicators of a correct result."""
        return self.sample[column] if self.name == "mean" else self.sample[column] == (self.name == "sensitivity")

    def rank_scores(self, column: str) -> Ranking:
        scores = self.sample[column]
        level_count = len(self.sample.variables[column].levels)
        if self.analysis.options["direction"] == "lower":
            scores = level_count - 1 - scores if level_count else -scores
        return Ranking.from_column(scores, level_count)

    def compute_jackknife(self, column: str) -> JackknifedMetric:
        if self.name == "auc":
            return compute_auc_jackknife(self.sample, self.rank_scores(column), self.disease)
        return compute_mean_jackknife(self.rows, self.get_values(column))

    @cached_property
    def panel(self) -> ReaderPanel:
        """The jackknifed values by test and reader. The algorithm is a test with the same value for every reader."""
        options = self.analysis.options
        algorithm = [self.compute_jackknife(options["standalone"])] if options["standalone"] else []
        panel = ReaderPanel.from_metrics(
            [
                *(self.compute_jackknife(self.get_column(test, reader)) for test in range(self.modality_count)),
                *algorithm,
            ]
            for reader in range(len(options["readers"]))
        )
        return replace(panel, max_df=MAX_TWO_READER_DF) if self.analysis.uses_method(TWO_READER_METHOD) else panel

    def estimate_quantity(self, quantity: Quantity) -> Estimate:
        estimand = self.analysis.estimands[quantity.name]
        empty_reason = _EMPTY_REASONS[self.name]
        if quantity.reader is not None or quantity.tests == (self.modality_count,):
            return self._estimate_single_reader(
                self.get_column(quantity.tests[0], quantity.reader or 0), estimand.method
            )
        tests = np.eye(self.panel.values.shape[1])
        if quantity.tests:
            contrast = tests[quantity.tests[0]] - tests[list(quantity.tests[1:])].sum(axis=0)
            is_among_modalities = len(quantity.tests) == 2 and max(quantity.tests) < self.modality_count
            pooled_contrasts = (
                np.sqrt(2) * build_helmert_contrasts(self.modality_count, len(tests))
                if is_among_modalities
                else contrast[None]
            )
            variance, df = self.panel.compute_contrast_variance(pooled_contrasts, self.is_random)
            value = self.panel.compute_means(contrast[None])[:, 0]
            result = _build_estimate(value, np.sqrt(variance), df, estimand)
            if estimand.scale == "probability":
                result = result.attach_small_sample_interval(
                    partial(self._apply_effective_df, quantity.tests[0], result)
                )
            if is_among_modalities and self.modality_count > 2:
                result = apply_bonferroni_correction(result, comb(self.modality_count, 2))
        else:
            test = self.panel.run_equality_test(
                build_helmert_contrasts(self.modality_count, len(tests)), self.is_random, estimand.method
            )
            result = build_test_only_estimate(test).mask_not_estimable(np.isnan(test.compute_p_value()), NO_VARIATION)
        if np.isnan(self.panel.same_reader).all():
            result = replace(result, reason=TOO_FEW)
        return result.mask_not_estimable(np.isnan(self.panel.values[:, 0, 0]), empty_reason)

    def _apply_effective_df(self, test: int, area: Estimate) -> Estimate:
        """Return `area` with df that include the cases' effective df.

        Hillis's df treat the case variance as known, but near an AUC of 1 it is estimated from a few misread cases.
        """
        readers = range(self.panel.reader_count)
        errors = as_float_array(sum(self.compute_jackknife(self.get_column(test, reader)).errors for reader in readers))
        case_df = compute_effective_df(errors**2, self.sample.count_independent_units())
        df = case_df if area.df is None else divide(case_df, 1 + divide(case_df, area.df))  # their reciprocals add
        link = ARCSINE if area.method == TWO_READER_METHOD else LOGIT
        return build_wald_estimate(area.value, as_float_array(area.se), area.method, link=link, df=df)

    def _estimate_single_reader(self, column: str, method: str) -> Estimate:
        if self.name == "mean":
            return estimate_sample_mean(self.sample, self.get_values(column), NO_CASE)
        if self.name != "auc":
            return estimate_row_proportion(self.rows, self.get_values(column), "wilson", _EMPTY_REASONS[self.name])
        area = self.compute_jackknife(column)
        variance = np.vecdot(area.errors, area.errors)
        subsets = (self.sample.filter_rows(self.disease), self.sample.filter_rows(~self.disease), self.sample)
        diseased, healthy, unit_count = (subset.count_independent_units() + 0 * area.value for subset in subsets)
        df = None if self.sample.participant is None else unit_count - 1
        result = estimate_auc_by_logit(AucStatistics(area.value, variance, diseased, healthy, df), method)
        if np.isnan(variance).all():
            result = replace(result, reason=TOO_FEW)
        return result.mask_not_estimable(np.isnan(area.value), _EMPTY_REASONS["auc"])


def _build_estimate(value: Array, se: Array, df: Array | None, estimand: Estimand) -> Estimate:
    build_wald = partial(build_wald_estimate, value, se, estimand.method, df=df, bounds=SCALE_BOUNDS[estimand.scale])
    if estimand.method == TWO_READER_METHOD and estimand.scale in ("proportion", "probability"):
        return build_wald(link=ARCSINE)  # on one df, a logit interval near 1 reaches down to 0
    if estimand.scale == "proportion" or estimand.method == "mean-auc-logit":
        return build_wald(link=LOGIT)
    if estimand.method != "mean-auc":
        return build_wald()
    exceeds_bounds = compute_critical_value(0.025, df) * se > np.minimum(value, 1 - value)
    return select_estimate(exceeds_bounds, partial(build_wald, link=LOGIT), build_wald())


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    """Return the case counts, the rating counts, and the variance components for sizing a later study."""
    result: Details = {}
    if analysis.reference:
        diseased_count = int(np.sum(sample[analysis.reference] == 1))
        result["cases"] = {"diseased": diseased_count, "healthy": sample.weights.size - diseased_count}
        scales = {tuple(sample.variables[column].labels) for column in _get_reader_columns(analysis)}
        if len(scales) == 1 and (levels := scales.pop()):
            result["ratings"] = {"levels": levels, "counts": _count_ratings(sample, analysis, len(levels)).tolist()}
    for name in analysis.options["measures"]:
        measure = _MeasureEstimator(sample, analysis, name)
        if measure.modality_count > 1 and measure.panel.reader_count > 1:
            result.setdefault("variance_components", {})[name] = _compute_variance_components(
                measure.panel, measure.modality_count
            )
    return result


def _get_reader_columns(analysis: Analysis[Options]) -> tuple[str, ...]:
    return analysis.outcomes[: -1 if analysis.options["standalone"] else None]


def _count_ratings(sample: Sample, analysis: Analysis[Options], level_count: int) -> Array:
    """Return counts summed over readers, of shape (modalities, 2, `level_count`), with diseased cases first."""
    offset = level_count * (sample[str(analysis.reference)][0] != 1)
    counts = [
        np.bincount(sample[name][0].astype(int) + offset, minlength=2 * level_count)
        for name in _get_reader_columns(analysis)
    ]
    return as_float_array(
        np.reshape(counts, (len(analysis.options["modalities"]), -1, 2, level_count)).sum(axis=1)
    ).astype(int)


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, ArrayPair]:
    """Return the ROC curve of each column."""
    measure = _MeasureEstimator(sample, analysis, "auc")
    return {
        column: RocCurve.from_ranking(
            split_by_disease(measure.rank_scores(column), measure.disease), sample.weights
        ).compute_plot_points()
        for column in (analysis.outcomes if "auc" in analysis.options["measures"] else ())
    }


def _compute_variance_components(panel: ReaderPanel, modality_count: int) -> dict[str, float]:
    test_count = panel.values.shape[1]
    between, error, cov2 = (
        part.item() for part in panel.compute_variance_components(np.eye(modality_count, test_count))
    )
    interaction, unpaired, unshared = (
        part.item() for part in panel.compute_variance_components(build_helmert_contrasts(modality_count, test_count))
    )
    return {
        "var_r": between - interaction - (error - unpaired) + (cov2 - unshared),
        "var_tr": interaction - unpaired + max(unshared, 0),
        "var_error": error,
        "cov1": error - unpaired,
        "cov2": cov2,
        "cov3": cov2 - unshared,
    }
