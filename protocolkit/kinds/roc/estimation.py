from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from protocolkit.estimation.diagnostic import IndexTestSample, split_index_test_samples
from protocolkit.estimation.method import get_method
from protocolkit.estimation.parallel import run_tasks_in_order
from protocolkit.estimation.partial_verification import (
    UNVERIFIED_LEVEL,
    VerificationStrata,
    build_jeffreys_replicates,
    compute_verification_details,
)
from protocolkit.estimation.resampling import build_bootstrap_replicates, estimate_from_replicates
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.roc import delong
from protocolkit.kinds.roc.spec import METHODS, CurveDetails, Details, Options, iter_side_pairs
from protocolkit.plan.levels import get_level_numbers
from protocolkit.plan.model import Analysis
from protocolkit.stats import auc
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import build_wald_estimate
from protocolkit.stats.numerics import Array, as_float_array
from protocolkit.stats.random_stream import RandomStream
from protocolkit.stats.ranks import Ranking
from protocolkit.stats.roc import RocCurve, draw_prior_weights, merge_collinear_thresholds, split_by_disease

MEASURES = ("auc", "partial_auc", "sensitivity_at_specificity")
TOO_FEW = "fewer than two participants have the disease, or fewer than two are free of it"


@dataclass(frozen=True)
class _RankedScores:
    """The ranked scores of one test or group. A higher rank indicates disease, whatever the score's `direction`."""

    part: IndexTestSample
    ranking: Ranking

    @cached_property
    def by_disease(self) -> Ranking:
        return split_by_disease(self.ranking, self.part.disease)

    @cached_property
    def curve(self) -> RocCurve:
        return RocCurve.from_ranking(self.by_disease, self.part.rows.weights)

    @cached_property
    def auc_fit(self) -> delong.AucFit:
        return delong.fit_auc(self.part, self.by_disease, self.curve)


def _rank_scores(sample: Sample, analysis: Analysis[Options], test: str) -> Ranking:
    ranking = sample.get_ranking(test)
    is_lower = analysis.options["direction"][test] == "lower"
    return Ranking(ranking.rank_count - 1 - ranking.dense_rank, ranking.rank_count) if is_lower else ranking


def _build_curves(sample: Sample, analysis: Analysis[Options]) -> dict[str, _RankedScores]:
    if analysis.options["verified_by"]:
        sample = replace(
            sample, weights=VerificationStrata.from_sample(sample, analysis).correct_weights(sample.weights)
        )
    rankings = {test: _rank_scores(sample, analysis, test) for test in analysis.outcomes}
    return {
        suffix: _RankedScores(part, rankings[part.test])
        for suffix, part in split_index_test_samples(sample, analysis).items()
    }


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    curves = _build_curves(sample, analysis)
    estimates = _estimate_by_resampling(sample, analysis, curves)
    suffixes_by_name = {name: list(curves) for name in analysis.estimands}
    for suffix, ranked in curves.items():
        suffixes_by_name.update({name + suffix: [suffix] for name in (*MEASURES, "youden_index", "youden_cutoff")})
        if (name := f"auc{suffix}") in analysis.estimands and name not in estimates:
            estimates[name] = _estimate_auc(ranked, analysis.estimands[name].method)
        if {f"youden_index{suffix}", f"youden_cutoff{suffix}"} & set(analysis.estimands):
            estimates[f"youden_index{suffix}"], estimates[f"youden_cutoff{suffix}"] = _estimate_youden(ranked)
    for suffix, first, second in iter_side_pairs(list(curves.items())):
        if (name := f"auc_difference{suffix}") in analysis.estimands and name not in estimates:
            estimates[name] = _estimate_auc_difference(first.auc_fit, second.auc_fit, analysis.estimands[name].method)
    verification = VerificationStrata.from_sample(sample, analysis) if analysis.options["verified_by"] else None
    for suffix, part in split_index_test_samples(sample, analysis).items():
        verified = replace(part, rows=part.rows.filter_rows(verification.verified)) if verification else part
        has_gap = verification.has_unverified_level(part.rows.weights) if verification else False
        for name in estimates:
            if suffix in suffixes_by_name[name]:
                estimates[name] = verified.require_both_states(estimates[name]).mask_not_estimable(
                    has_gap, UNVERIFIED_LEVEL
                )
        if (name := f"naive_auc{suffix}") in analysis.estimands:
            naive = _estimate_auc(_RankedScores(verified, curves[suffix].ranking), analysis.estimands[name].method)
            estimates[name] = verified.require_both_states(naive)
            suffixes_by_name[name] = []
    return estimates


def _find_missing_variance(*areas: auc.AucStatistics) -> Array:
    """Return where any of `areas` lacks a required variance. Newcombe's interval of a perfect AUC requires none."""
    lacks_variance = [np.isnan(area.variance) & (~area.is_at_boundary | (area.df is not None)) for area in areas]
    return np.asarray(np.any(lacks_variance, axis=0))


def _mask_missing_interval(estimate: Estimate, *areas: auc.AucStatistics) -> Estimate:
    has_too_few = _find_missing_variance(*areas)
    return replace(estimate.mask_interval(has_too_few, TOO_FEW), reason=TOO_FEW) if has_too_few.any() else estimate


def _estimate_auc(ranked: _RankedScores, method: str) -> Estimate:
    area = ranked.auc_fit.area
    if get_method(METHODS, method).is_wald:
        return _mask_missing_interval(build_wald_estimate(area.value, area.se, method, df=area.df, bounds=(0, 1)), area)
    logit_estimate = _mask_missing_interval(auc.estimate_auc_by_logit(area, method), area)
    if area.df is None:
        return logit_estimate
    return logit_estimate.attach_small_sample_interval(
        lambda: _mask_missing_interval(auc.estimate_auc_by_logit(ranked.auc_fit.apply_effective_df(), method), area)
    )


def _estimate_auc_difference(first: delong.AucFit, second: delong.AucFit, method: str) -> Estimate:
    first_area = first.area
    second_area = second.area
    variance = delong.compute_difference_variance(first, second)
    df = None if first_area.df is None or second_area.df is None else np.minimum(first_area.df, second_area.df)
    if get_method(METHODS, method).is_wald:
        result = build_wald_estimate(
            first_area.value - second_area.value, auc.compute_standard_error(variance), method, df=df, bounds=(-1, 1)
        )
    else:
        result = auc.estimate_mover_difference(first_area, second_area, variance, df, method)
    return _mask_missing_interval(auc.attach_test_if_identical(result, variance), first_area, second_area)


def _estimate_youden(ranked: _RankedScores) -> tuple[Estimate, Estimate]:
    """Return the Youden index and its cutoff. An ordinal cutoff is the level's number, or else its 1-based index."""
    rows = ranked.part.rows
    test = ranked.part.test
    index, step = ranked.curve.find_max_youden_index()
    value = np.fmax.reduce(
        np.where(ranked.ranking.dense_rank == step[:, None], rows[test], np.nan), axis=-1, initial=np.nan
    )
    if levels := rows.variables[test].levels:
        numbers = get_level_numbers(rows.variables[test]) or range(1, len(levels) + 1)
        value = as_float_array(numbers)[np.nan_to_num(value).astype(int)]
    cutoff = Estimate(value=value, method="youden").mask_not_estimable(
        index < 1e-12, "no cutoff does better than chance"
    )
    return Estimate(value=index, method="youden"), cutoff


def _compute_values(
    curves: Mapping[str, RocCurve], measures: list[str], analysis: Analysis[Options]
) -> dict[str, Array]:
    extractors: dict[str, Callable[[RocCurve], Array]] = {
        "auc": lambda curve: curve.area,
        "partial_auc": lambda curve: curve.compute_partial_area(*cast(list[float], analysis.options["partial"])),
        "sensitivity_at_specificity": lambda curve: curve.interpolate_sensitivity(
            cast(float, analysis.options["at_specificity"])
        ),
    }
    values = {}
    for measure in measures:
        side_values = {suffix: extractors[measure](curve).round(14) for suffix, curve in curves.items()}
        values.update({measure + suffix: value for suffix, value in side_values.items()})
        values.update(
            {f"{measure}_difference{suffix}": a - b for suffix, a, b in iter_side_pairs(list(side_values.items()))}
        )
    return values


def _estimate_by_resampling(
    sample: Sample, analysis: Analysis[Options], curves: Mapping[str, _RankedScores]
) -> dict[str, Estimate]:
    methods = {
        name: estimand.method
        for name, estimand in analysis.estimands.items()
        if get_method(METHODS, estimand.method).resampling != "never"
    }
    if not methods:
        return {}
    measures = [measure for measure in MEASURES if any(name.startswith(measure) for name in methods)]
    unpadded_measures = [measure for measure in measures if measure == "auc" or analysis.method == "bootstrap"]
    padded_measures = [measure for measure in measures if measure not in unpadded_measures]
    reference = str(analysis.reference)
    replicate_count = analysis.options["replicates"]

    def draw_replicates(study: Sample, random_stream: RandomStream) -> Iterator[dict[str, Array]]:
        if analysis.options["verified_by"]:
            replicates = build_jeffreys_replicates(study, analysis, replicate_count, random_stream)
        else:
            replicates = build_bootstrap_replicates(
                study, [*filter(None, [analysis.by]), reference], analysis.outcomes, replicate_count, random_stream
            )
        cells = replicates.cells
        disease = replicates.cells[reference] == 1
        rankings = {
            test: split_by_disease(merge_collinear_thresholds(_rank_scores(cells, analysis, test), disease), disease)
            for test in analysis.outcomes
        }

        def compute_replicate_values(draw_weights: Callable[[], Array], ends: Mapping[str, Array]) -> dict[str, Array]:
            sides = split_index_test_samples(replace(cells, weights=draw_weights()), analysis)
            resampled_curves = {
                suffix: RocCurve.from_ranking(rankings[part.test], part.rows.weights) for suffix, part in sides.items()
            }
            padded = {
                suffix: resampled_curves[suffix].add_prior_weights(side_ends) for suffix, side_ends in ends.items()
            }
            return {
                **_compute_values(resampled_curves, unpadded_measures, analysis),
                **_compute_values(padded, padded_measures, analysis),
            }

        return run_tasks_in_order(
            partial(
                compute_replicate_values,
                replicates.draw(size),
                {suffix: draw_prior_weights(random_stream, size) for suffix in curves if padded_measures},
            )
            for size in replicates.sizes
        )

    values = _compute_values({suffix: ranked.curve for suffix, ranked in curves.items()}, measures, analysis)
    estimates = estimate_from_replicates(sample, values, methods, draw_replicates)
    if analysis.options["verified_by"]:
        return estimates
    # Resampling a disease state that has one row or one participant would give it zero variance.
    has_too_few = np.any([np.isnan(ranked.auc_fit.area.variance) for ranked in curves.values()], axis=0)
    return {name: estimate.mask_interval(has_too_few, TOO_FEW) for name, estimate in estimates.items()}


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    """Return, by test or group, the Youden point and an ordinal score's counts in order of increasing rank."""
    curves = {}
    for suffix, ranked in _build_curves(sample, analysis).items():
        test = ranked.part.test
        curve = ranked.curve
        step = ranked.curve.find_max_youden_index()[1].item()
        false_positive_rate, sensitivity = (rate[0, step] for rate in curve.compute_rates())
        entry = CurveDetails(
            youden={"sensitivity": sensitivity, "specificity": 1 - false_positive_rate},
            diseased=curve.diseased.sum(),
            healthy=curve.healthy.sum(),
        )
        if labels := sample.variables[test].labels:
            labels = labels[::-1] if analysis.options["direction"][test] == "lower" else labels
            entry["youden"]["level"] = labels[step]
            entry["levels"] = [
                {"level": label, "diseased": diseased, "healthy": healthy}
                for label, diseased, healthy in zip(labels, curve.diseased[0], curve.healthy[0], strict=True)
            ]
        curves[suffix[1:] or test] = entry
    return cast(Details, {"curves": curves, **compute_verification_details(sample, analysis)})


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Any]:
    """Return, by test or group, the ROC curve and the rates that each observed score gives as a cutoff."""
    curves = {}
    for suffix, ranked in _build_curves(sample, analysis).items():
        scores = np.full(ranked.ranking.rank_count, np.nan)
        scores[ranked.ranking.dense_rank] = sample[ranked.part.test]
        is_observed = ~np.isnan(scores)
        false_positive_rate, sensitivity = (rate[0, is_observed] for rate in ranked.curve.compute_rates())
        rates = {"scores": scores[is_observed], "false_positive_rate": false_positive_rate, "sensitivity": sensitivity}
        curves[suffix[1:] or ranked.part.test] = {"line": ranked.curve.compute_plot_points(), **rates}
    return curves
