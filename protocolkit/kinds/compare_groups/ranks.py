"""Rank-based comparisons of independent groups."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from protocolkit.estimation import numeric
from protocolkit.kinds.compare_groups.grouped_rows import NO_SHARED_STRATUM, GroupedSample, build_null_test
from protocolkit.stats import order_statistics, rank_tests
from protocolkit.stats.anova import compute_satterthwaite_df
from protocolkit.stats.estimate import Estimate, select_estimate
from protocolkit.stats.inference import IDENTITY, LOGIT, build_wald_estimate
from protocolkit.stats.moments import clear_rounding_error, compute_moments
from protocolkit.stats.numerics import Array, as_float_array
from protocolkit.stats.proportions import estimate_proportion
from protocolkit.stats.ranks import Ranking

_SUPERIORITY = "probability_of_superiority"


def compare_unadjusted(groups: GroupedSample) -> dict[str, Estimate]:
    samples = groups.samples
    ranking = _rank_outcome(groups)
    estimates = _estimate_medians(groups)
    if len(samples) > 2:
        return estimates | _compare_several_groups(groups, ranking)
    result = _estimate_brunner_munzel(groups, ranking, 0, 1)
    if groups.analysis.method == "mann-whitney":
        test = rank_tests.run_mann_whitney_test(ranking, samples[0].weights, samples[1].weights)
        estimate_on_logit = result.claim_estimate
        result = replace(
            result, test=test, claim_estimate=estimate_on_logit and (lambda: estimate_on_logit().attach_test(test))
        )

    def estimate_shift(*_: int) -> Estimate:
        estimate = order_statistics.estimate_unpaired_shift(groups.values, samples[0].weights, samples[1].weights)
        return estimate.attach_test(result.test or replace(build_null_test(result, 0.5), method="brunner-munzel"))

    return (
        estimates
        | groups.estimate_pairs(_SUPERIORITY, lambda *_: result)
        | groups.estimate_pairs("shift", estimate_shift)
    )


def compare_stratified(groups: GroupedSample) -> dict[str, Estimate]:
    first, second = (sample.weights for sample in groups.samples)
    value, variance, df, test = rank_tests.run_van_elteren_test(_rank_outcome(groups), groups.strata, first, second)
    min_size = np.minimum(groups.strata.sum_by_rank(first), groups.strata.sum_by_rank(second)).sum(axis=-1)
    result = _build_superiority_estimate(value, variance, df, min_size, "van-elteren").attach_test(test)
    return _estimate_medians(groups) | groups.estimate_pairs(
        _SUPERIORITY, lambda *_: result.mask_not_estimable(min_size == 0, NO_SHARED_STRATUM)
    )


def _rank_outcome(groups: GroupedSample) -> Ranking:
    level_count = len(groups.outcome.levels)
    return Ranking.from_column(groups.values, level_count)


def _estimate_medians(groups: GroupedSample) -> dict[str, Estimate]:
    return groups.estimate_groups(
        "median", lambda group: numeric.compute_sample_median(groups.samples[group], groups.outcome.name)
    )


def _estimate_brunner_munzel(groups: GroupedSample, ranking: Ranking, first_index: int, second_index: int) -> Estimate:
    first = groups.samples[first_index]
    second = groups.samples[second_index]
    placements = ranking.compute_placements(first.weights, second.weights)
    if first.participant is None:
        sides = [compute_moments(placements.first, first.weights), compute_moments(placements.second, second.weights)]
        variances = [side.variance_of_mean for side in sides]
        sizes = [side.n for side in sides]
        variance = variances[0] + variances[1]
        df = compute_satterthwaite_df(variances, [n - 1 for n in sizes])
        return _build_superiority_estimate(placements.area, variance, df, np.minimum(*sizes), "brunner-munzel")
    placed_samples = (first, placements.first), (second, -placements.second)
    min_size = np.minimum(*(side.count_independent_units() for side in (first, second)))
    if groups.analysis.uses_method("brunner-munzel-cr2"):
        fit, group_terms = numeric.fit_means(placed_samples)
        contrast = group_terms[0] - group_terms[1]
        variance = fit.compute_standard_error(contrast) ** 2
        df = as_float_array(fit.estimate_contrast(contrast, "").df)
        return _build_superiority_estimate(
            placements.area, np.where(min_size > 1, variance, np.nan), df, min_size, "brunner-munzel-cr2"
        )
    variance, df = numeric.compute_difference_variance(*placed_samples)
    return _build_superiority_estimate(placements.area, variance, df, min_size, "brunner-munzel-clustered")


def _build_superiority_estimate(value: Array, variance: Array, df: Array, min_size: Array, method: str) -> Estimate:
    """Return the estimate. Where `variance` is zero, use its upper bound p (1 - p) / `min_size`: Wilson's interval."""

    def estimate_by_bound() -> Estimate:
        wilson = estimate_proportion(np.round(value, 14) * min_size, min_size)
        return Estimate(value=value, method="superiority-bound", limits=wilson.limits, tails=wilson.tails)

    # The original Brunner-Munzel interval is untransformed, and so biased away from 0.5 in small studies.
    estimate_wald = partial(build_wald_estimate, value, np.sqrt(variance), df=df, bounds=(0, 1))
    apply_fallback = partial(
        select_estimate, ~(clear_rounding_error(variance, 1.0) > 0) & (min_size > 0), estimate_by_bound
    )
    if method != "brunner-munzel":
        return apply_fallback(estimate_wald(method, link=LOGIT))
    estimate = apply_fallback(estimate_wald(method, link=IDENTITY)).attach_safeguard(
        partial(estimate_wald, method, link=LOGIT)
    )
    return estimate.attach_claim_estimate(lambda: apply_fallback(estimate_wald("brunner-munzel-logit", link=LOGIT)))


def _compare_several_groups(groups: GroupedSample, ranking: Ranking) -> dict[str, Estimate]:
    samples = groups.samples
    weights = sum((sample.weights for sample in groups.samples), np.zeros(1))
    ranks = ranking.compute_midranks(weights)
    if groups.sample.participant is not None:
        sides = [(sample, ranks) for sample in groups.nonempty_samples]
        estimates = groups.estimate_overall(lambda: numeric.run_clustered_means_test(sides, "overall-ranks-clustered"))
        return estimates | groups.estimate_holm_pairs(
            _SUPERIORITY, partial(_estimate_brunner_munzel, groups, ranking), 0.5
        )
    pooled_moments = compute_moments(ranks, weights)
    group_moments = [compute_moments(ranks, sample.weights) for sample in samples]

    def estimate_pair(first: int, second: int) -> Estimate:
        return _estimate_brunner_munzel(groups, ranking, first, second).attach_test(
            rank_tests.run_dunn_test(pooled_moments, group_moments[first], group_moments[second])
        )

    estimates = groups.estimate_overall(lambda: rank_tests.run_kruskal_wallis_test(pooled_moments, group_moments))
    return estimates | groups.estimate_holm_pairs(_SUPERIORITY, estimate_pair, 0.5, "dunn")
