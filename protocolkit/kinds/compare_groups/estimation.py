"""Dispatch to the family of methods that the plan selected."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from protocolkit.estimation import numeric
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.compare_groups import adjusted_models, cluster_trial, means, model_checks, proportions, ranks
from protocolkit.kinds.compare_groups.grouped_rows import GroupedSample
from protocolkit.kinds.compare_groups.pairs import UNADJUSTED, select_pair
from protocolkit.kinds.compare_groups.spec import Details, Options
from protocolkit.plan.model import Analysis
from protocolkit.stats.estimate import Estimate, build_not_estimable
from protocolkit.stats.numerics import Array

_UNADJUSTED_ESTIMATORS = {
    "means": means.compare_unadjusted,
    "ranks": ranks.compare_unadjusted,
    "binary": proportions.compare_unadjusted,
    "nominal": proportions.compare_nominal,
}
_ADJUSTED_ESTIMATORS = {
    "ancova": adjusted_models.compare_by_ancova,
    "ancova-hc2": adjusted_models.compare_by_ancova,
    "cluster-linear": cluster_trial.compare_adjusted,
    "standardization": adjusted_models.compare_standardized_risks,
    "conditional-odds": adjusted_models.compare_conditional_odds,
    "mantel-haenszel": proportions.compare_stratified,
    "van-elteren": ranks.compare_stratified,
}
_RISK_MEASURES = ("proportion", "risk_difference", "risk_ratio", "number_needed_to_treat")
NO_RISKS = "a case-control study fixes how many have the outcome, so it gives only the odds ratio"


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    compare_unadjusted = _UNADJUSTED_ESTIMATORS[analysis.options["family"]]
    adjustment = analysis.options["adjustment"]
    if analysis.options["unadjusted_method"] == "cluster-linear":
        compare_unadjusted = cluster_trial.compare_unadjusted
    groups = GroupedSample(sample, analysis)
    estimates = (_ADJUSTED_ESTIMATORS[adjustment] if adjustment else compare_unadjusted)(groups)
    if "icc" in analysis.estimands:
        estimates["icc"] = cluster_trial.estimate_icc(groups)
    unadjusted_estimands = {
        name.removeprefix(UNADJUSTED): estimand
        for name, estimand in analysis.estimands.items()
        if name.startswith(UNADJUSTED)
    }
    if unadjusted_estimands:
        unadjusted = replace(analysis, method=analysis.options["unadjusted_method"], estimands=unadjusted_estimands)
        estimates |= {
            UNADJUSTED + name: value for name, value in compare_unadjusted(GroupedSample(sample, unadjusted)).items()
        }
    for name, estimand in analysis.estimands.items():
        if analysis.options["case_control"] and name.removeprefix(UNADJUSTED).partition(".")[0] in _RISK_MEASURES:
            estimates[name] = build_not_estimable(estimand.method, NO_RISKS)
        elif estimand.claim_method and len(analysis.groups) > 2:
            estimates[name] = estimates[name].attach_claim_estimate(partial(_estimate_pair, sample, analysis, name))
    return {name: estimates[name] for name in analysis.estimands}


def _estimate_pair(sample: Sample, analysis: Analysis[Options], name: str) -> Estimate:
    """Return the contrast `name` from the rows of its two groups alone, with no adjustment for the other pairs."""
    pair = select_pair(analysis, name)
    pair_sample = replace(
        sample, weights=sum((group_sample.weights for group_sample in GroupedSample(sample, pair).samples), np.zeros(1))
    )
    with np.errstate(all="ignore"):  # claims call this lazily, outside the engine's errstate
        (result,) = compute_estimates(pair_sample, pair).values()
        return result.claim_estimate() if result.claim_estimate and pair.uses_method("brunner-munzel-logit") else result


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    groups = GroupedSample(sample, analysis)
    result = Details()
    if groups.outcome.levels:
        table = proportions.compute_cross_table(groups)[0].astype(int)
        result["counts"] = {
            level: dict(zip(groups.outcome.labels, counts, strict=True))
            for level, counts in zip(analysis.groups, table, strict=True)
        }
    if analysis.options["family"] in ("means", "ranks"):
        scores = groups.split_by_group(numeric.get_numeric_scores(sample, groups.outcome.name))
        result["summaries"] = dict(zip(analysis.groups, map(numeric.summarize_values, scores), strict=True))
    if analysis.options["adjustment"] in ("standardization", "conditional-odds"):
        result["penalized"] = bool(np.any(adjusted_models.fit_logistic_model(groups)[0].penalized))
    if checks := model_checks.run_model_checks(groups):
        result["checks"] = checks
    return result


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, list[Array]]:
    groups = GroupedSample(sample, analysis)
    return {"values": groups.split_by_group(groups.values)}
