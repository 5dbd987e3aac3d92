from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from protocolkit.estimation.readings import (
    NO_COMPLETE_CASES,
    TOO_FEW_CASES,
    bootstrap_statistics,
    get_reading_columns,
    sum_features,
)
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.kappa.spec import Details, Options
from protocolkit.plan.model import Analysis
from protocolkit.stats.estimate import Estimate, select_estimate
from protocolkit.stats.inference import ATANH, IDENTITY, build_wald_estimate, widen_interval
from protocolkit.stats.kappa import (
    Ratings,
    estimate_kappa_from_disagreement,
    estimate_pair_proportion,
    estimate_perfect_agreement,
)
from protocolkit.stats.numerics import as_float_array
from protocolkit.stats.proportions import estimate_clustered_proportion

ONE_CATEGORY = "every rating is in one category, so chance alone explains the agreement"
ONE_EXCEPTION = "all cases but one are rated in the same category, which leaves the jackknife without a value"


def _build_ratings(sample: Sample, analysis: Analysis[Options]) -> Ratings:
    raters = [column.astype(np.intp) for column in get_reading_columns(sample, analysis)]
    return Ratings(raters, 1 - as_float_array(analysis.options["weights"]))


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    ratings = _build_ratings(sample, analysis)
    estimates = _estimate_coefficients(sample, analysis, ratings)
    for name in analysis.estimands.keys() - {"kappa", "gwet_ac"}:
        estimates[name] = _estimate_agreement(sample, ratings, name, analysis.estimands[name].method)
    return {
        name: result.mask_not_estimable(sample.sum_rows() == 0, NO_COMPLETE_CASES) for name, result in estimates.items()
    }


def _estimate_coefficients(sample: Sample, analysis: Analysis[Options], ratings: Ratings) -> dict[str, Estimate]:
    sums = sum_features(sample, ratings.iterate_features())
    is_clustered = sample.participant is not None
    values = ratings.compute_coefficients(sums)
    chance_disagreement = ratings.compute_chance_disagreement(sums)
    unit_count = sample.count_independent_units()
    resampled = (
        bootstrap_statistics(sample, ratings.iterate_features(), ratings.compute_coefficients) if is_clustered else {}
    )
    link = ATANH if analysis.options["interval"] == "atanh" else IDENTITY
    estimates = {}
    for name in values.keys() & analysis.estimands.keys():
        method = analysis.estimands[name].method
        if name == "kappa" and analysis.method == "cohen":
            wald_estimate = build_wald_estimate(
                values[name], ratings.compute_cohen_se(sums, sample.weights), method, link=link, bounds=(-1, 1)
            )
        else:
            se = ratings.compute_jackknife_se(name, sums, sample.weights)
            wald_estimate = build_wald_estimate(
                values[name], se, method, link=link, df=sample.sum_rows() - 1, bounds=(-1, 1)
            )
            wald_estimate = replace(wald_estimate, reason=ONE_EXCEPTION) if np.isnan(se).all() else wald_estimate
        if is_clustered:
            wald_estimate = widen_interval(resampled[name], wald_estimate)
        result = select_estimate(
            sums[:, 0] == 0,
            partial(estimate_perfect_agreement, unit_count, chance_disagreement[name], method),
            wald_estimate,
        )
        result = result.attach_safeguard(
            partial(
                estimate_kappa_from_disagreement,
                ratings,
                sample.weights,
                as_float_array(wald_estimate.se),
                chance_disagreement[name],
            )
        )
        estimates[name] = result.mask_not_estimable(chance_disagreement[name] == 0, ONE_CATEGORY).mask_not_estimable(
            sample.sum_rows() < 2, TOO_FEW_CASES
        )
    return estimates


def _estimate_agreement(sample: Sample, ratings: Ratings, name: str, method: str) -> Estimate:
    """Estimate the proportion of rating pairs that agree.

    Positive or negative agreement counts only the pairs whose first rating is in that category.
    """
    rater_count = len(ratings.raters)
    category = name.partition("_")[0]
    if name == "agreement":
        pair_counts = np.full((1, sample.weights.shape[-1]), rater_count * (rater_count - 1) / 2)
        agreeing_counts = np.rint(ratings.average_over_pairs(np.eye(len(ratings.loss))) * pair_counts)
    else:
        category_counts = as_float_array(sum(rater == (category == "positive") for rater in ratings.raters))
        agreeing_counts = category_counts * (category_counts - 1)
        pair_counts = category_counts * (rater_count - 1)
    if sample.participant is None:
        result = estimate_pair_proportion(agreeing_counts, pair_counts, sample.weights, rater_count, method)
    else:
        by_participant = (sample.sum_by_participant(counts) for counts in (agreeing_counts, pair_counts))
        result = replace(estimate_clustered_proportion(*by_participant), method=method)
    return result.mask_not_estimable(np.isnan(result.value), f"no rating is {category}")


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    """Return each rater's level counts and, for two raters, their contingency table."""
    ratings = _build_ratings(sample, analysis)
    raters = [rater[0] for rater in ratings.raters]
    level_count = len(ratings.loss)
    result = Details(
        levels=sample.variables[analysis.outcomes[0]].labels,
        raters=analysis.wording["labels"],
        margins=[np.bincount(rater, minlength=level_count).tolist() for rater in raters],
    )
    if len(raters) == 2:
        counts = np.bincount(level_count * raters[0] + raters[1], minlength=level_count**2)
        result["table"] = counts.reshape(level_count, level_count).tolist()
    return result
