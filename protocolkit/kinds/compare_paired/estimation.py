from __future__ import annotations

from dataclasses import replace

import numpy as np

from protocolkit.estimation import assumption_checks, binary, numeric
from protocolkit.estimation.comparison_spec import compute_level_scores, iterate_pairs
from protocolkit.estimation.numeric_spec import CR2_MEAN
from protocolkit.estimation.sample import Sample
from protocolkit.estimation.single_mean import estimate_single_mean
from protocolkit.kinds.compare_paired.spec import Details, Options
from protocolkit.plan.model import Analysis
from protocolkit.stats import anova, order_statistics, paired_proportions, permutation, post_hoc, rank_tests
from protocolkit.stats.estimate import Estimate, Test, build_f_test, build_test_only_estimate
from protocolkit.stats.moments import clear_unweighted_values
from protocolkit.stats.numerics import Array, ArrayOrFloat, as_float_array, divide
from protocolkit.stats.rank_null_distributions import build_sign_null

NO_PAIR = "no row has all of the measurements"
ALL_EQUAL = "no pair has two different values"
_SIGNIFICANT_DIGITS = 12  # of the largest measurement; further digits of a difference are rounding error


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    name = analysis.options["contrast"]
    estimates = _estimate_summaries(sample, analysis)
    if any(key.startswith(name) for key in analysis.estimands):
        contrasts = {
            name + suffix: _estimate_contrast(sample, analysis, analysis.outcomes[first], analysis.outcomes[second])
            for suffix, first, second in iterate_pairs(analysis.outcomes)
        }
        null = 0.5 if name == "proportion_higher" else 0
        estimates |= contrasts if len(contrasts) == 1 else post_hoc.apply_holm_correction(contrasts, null, "holm-pairs")
    if "odds_ratio" in analysis.estimands:
        estimates["odds_ratio"] = _estimate_matched_odds_ratio(sample, analysis)
    if len(analysis.outcomes) > 2:
        reason = "the rows are too few, or their differences do not vary"
        for key, test in _compute_overall_tests(sample, analysis).items():
            estimates[key] = replace(build_test_only_estimate(test), reason=reason)
    return {key: estimates[key].mask_not_estimable(sample.sum_rows() == 0, NO_PAIR) for key in analysis.estimands}


def _estimate_summaries(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    estimates = {}
    for name in analysis.outcomes:
        if f"proportion.{name}" in analysis.estimands:
            estimates[f"proportion.{name}"] = binary.estimate_row_proportion(
                sample, sample[name] == 1, "wilson", NO_PAIR
            )
        elif f"mean.{name}" in analysis.estimands:
            estimates[f"mean.{name}"] = estimate_single_mean(sample, analysis, sample[name], NO_PAIR)
        elif f"median.{name}" in analysis.estimands:
            estimates[f"median.{name}"] = numeric.compute_sample_median(sample, name)
    return estimates


def _compute_differences(sample: Sample, first: str, second: str) -> Array:
    """Return `first` - `second`, rounded so that 1.3 - 1.2 ties with 0.2 - 0.1. A later ordinal level is higher."""
    first_scores, second_scores = (
        clear_unweighted_values(numeric.get_numeric_scores(sample, name), sample.weights) for name in (first, second)
    )
    if sample.variables[first].type == "ordinal":
        lowest, *_, highest = compute_level_scores(sample.variables[first])
        first_scores, second_scores = (
            (first_scores, second_scores) if lowest < highest else (second_scores, first_scores)
        )
    magnitude = np.maximum(np.abs(first_scores), np.abs(second_scores)).max(axis=-1, keepdims=True, initial=1e-100)
    factor = 10 ** (_SIGNIFICANT_DIGITS - np.ceil(np.log10(magnitude)))
    return as_float_array(np.rint((first_scores - second_scores) * factor) / factor)


def _estimate_contrast(sample: Sample, analysis: Analysis[Options], first: str, second: str) -> Estimate:
    name = analysis.options["contrast"]
    method = analysis.method
    weights = sample.weights
    if name == "proportion_difference":
        test = "mcnemar" if method == "cochran-q" else method
        return binary.estimate_paired_difference(sample, sample[first] == 1, sample[second] == 1, test, NO_PAIR)
    differences = _compute_differences(sample, first, second)
    if name == "shift":
        shift = order_statistics.estimate_paired_shift(differences, weights)
        return shift.attach_test(rank_tests.run_signed_rank_test(differences, weights))
    if name == "proportion_higher":
        return _estimate_proportion_higher(sample, differences, method)
    mean = estimate_single_mean(sample, analysis, differences, NO_PAIR)
    if mean.method != CR2_MEAN:
        mean = replace(mean, method=f"paired-{mean.method}")
    if method != "permutation":
        return mean
    if sample.participant is not None:  # a participant's pairs change sides together
        differences = sample.sum_by_participant(differences)
        weights = np.ones((1, 1))
    return mean.attach_test(
        permutation.run_sign_flip_test(differences, weights, lambda: sample.open_random_stream("permutation"))
    )


def _estimate_proportion_higher(sample: Sample, differences: Array, method: str) -> Estimate:
    unequal = sample.filter_rows(differences != 0)
    proportion = binary.estimate_row_proportion(unequal, differences > 0, "clopper-pearson", ALL_EQUAL)
    if sample.participant is not None:
        return replace(proportion, method="sign-clustered")
    if method == "wilcoxon":
        test = rank_tests.run_signed_rank_test(differences, sample.weights)
    else:
        test = replace(
            build_sign_null(unequal.sum_rows()).build_test(unequal.sum_rows(differences > 0), "sign"), statistic=None
        )
    return replace(proportion, method="sign", test=test)


def _estimate_matched_odds_ratio(sample: Sample, analysis: Analysis[Options]) -> Estimate:
    """Return the odds that the first outcome is the positive one in a discordant pair."""
    first, second = (sample[name] == 1 for name in analysis.outcomes)
    discordant = sample.filter_rows(first != second)
    is_exact = analysis.method == "mcnemar-exact"
    proportion = binary.estimate_row_proportion(
        discordant, first, "clopper-pearson" if is_exact else "wilson", ALL_EQUAL
    )

    def compute_odds(probability: ArrayOrFloat) -> Array:
        return divide(probability, 1 - probability)

    ratio = proportion.apply_transform(compute_odds, lambda ratio: ratio / (1 + ratio))
    se = divide(as_float_array(proportion.se), (1 - proportion.value) ** 2)
    ratio = replace(ratio, method=analysis.estimands["odds_ratio"].method, se=se)
    if sample.participant is not None:
        return ratio
    return ratio.attach_test(
        paired_proportions.run_mcnemar_test(discordant.sum_rows(first), discordant.sum_rows(second), analysis.method)
    )


def _stack_outcomes(sample: Sample, analysis: Analysis[Options]) -> Array:
    return as_float_array(
        np.broadcast_arrays(*(clear_unweighted_values(sample[name], sample.weights) for name in analysis.outcomes))
    )


def _compute_overall_tests(sample: Sample, analysis: Analysis[Options]) -> dict[str, Test]:
    values = _stack_outcomes(sample, analysis)
    uses_ranks = analysis.method == "friedman"
    if sample.participant is not None:
        values = rank_tests.rank_within_rows(values) if uses_ranks else values - values[0]
        method = "overall-ranks-clustered" if uses_ranks else "overall-clustered"
        return {"overall": numeric.run_clustered_means_test([(sample, measure) for measure in values], method)}
    if analysis.method != "anova":
        return {"overall": rank_tests.run_friedman_test(values, sample.weights, analysis.method)}
    statistic, row_count, epsilon = anova.compute_repeated_measures_anova(values, sample.weights)
    df = len(values) - 1
    return {
        "overall": build_f_test("repeated-anova", statistic, epsilon * df, epsilon * df * (row_count - 1)),
        "overall_uncorrected": build_f_test("repeated-uncorrected", statistic, df, df * (row_count - 1)),
    }


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    names = analysis.outcomes
    result = Details()
    if len(names) == 2 and sample.variables[names[0]].type == "binary":
        cell = (2 * sample[names[0]] + sample[names[1]])[0].astype(int)
        return {"pairs": dict(zip(("neither", "second", "first", "both"), np.bincount(cell, minlength=4), strict=True))}
    if sample.variables[names[0]].type != "binary":
        result["summaries"] = {
            name: numeric.summarize_values(numeric.get_numeric_scores(sample, name)[0]) for name in names
        }
    if len(names) == 2:
        differences = _compute_differences(sample, *names)[0]
        signs = np.bincount(np.sign(differences).astype(int) + 1, minlength=3)
        result["pairs"] = dict(zip(("lower", "equal", "higher"), signs, strict=True))
        result["differences"] = numeric.summarize_values(differences)
        if analysis.method == "paired-t":
            result["checks"] = [
                assumption_checks.check_normality("normality of the differences", differences, analysis.clustered)
            ]
    elif analysis.method == "anova":
        result["checks"] = _check_anova(sample, analysis)
    return result


def _check_anova(sample: Sample, analysis: Analysis[Options]) -> list[assumption_checks.AssumptionCheck]:
    values = _stack_outcomes(sample, analysis)
    within = values - values.mean(axis=0)
    residuals = within - divide(within.sum(axis=-1, keepdims=True), within.shape[-1])
    checks = [assumption_checks.check_normality("normality of the residuals", residuals.ravel(), analysis.clustered)]
    epsilon = anova.compute_repeated_measures_anova(values, sample.weights)[2].item()
    if not analysis.clustered and np.isfinite(epsilon):
        finding = "1 is perfect sphericity; the overall test is corrected by this factor"
        checks.append(
            {"name": "sphericity", "method": "Greenhouse-Geisser ε", "statistic": epsilon, "finding": finding}
        )
    return checks


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Array]:
    return {"values": _stack_outcomes(sample, analysis)[:, 0]}
