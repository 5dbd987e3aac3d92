"""Categorical outcomes in independent groups."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from protocolkit.estimation import binary
from protocolkit.estimation.binary import IDENTICAL_OUTCOMES
from protocolkit.kinds.compare_groups.grouped_rows import (
    EMPTY_COMPARED_GROUP,
    NO_SHARED_STRATUM,
    GroupedSample,
    build_null_test,
)
from protocolkit.stats import contingency
from protocolkit.stats.estimate import Estimate, Test
from protocolkit.stats.mantel_haenszel import StratifiedTable
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, divide
from protocolkit.stats.two_proportions import TwoByTwoTable

MEASURES = {"risk_difference": "difference", "risk_ratio": "ratio", "odds_ratio": "odds_ratio"}


def compare_unadjusted(groups: GroupedSample) -> dict[str, Estimate]:
    samples = groups.samples
    is_event = groups.values == 1
    analysis = groups.analysis
    estimates = groups.estimate_groups(
        "proportion",
        lambda group: binary.estimate_row_proportion(samples[group], is_event, "wilson", EMPTY_COMPARED_GROUP),
    )
    score_method = "miettinen-nurminen" + ("" if groups.sample.participant is None else "-clustered")

    def estimate_contrast(
        measure: str, first: int = 0, second: int = 1, method: str = score_method, test: str | None = None
    ) -> Estimate:
        return binary.estimate_group_contrast(
            samples[first], samples[second], is_event, MEASURES[measure], method, EMPTY_COMPARED_GROUP, test
        )

    if len(samples) > 2:
        estimates |= groups.estimate_holm_pairs(
            "risk_difference", lambda *pair: estimate_contrast("risk_difference", *pair), 0
        )
        return (
            estimates
            | compare_nominal(groups)
            | groups.estimate_holm_pairs("odds_ratio", lambda *pair: estimate_contrast("odds_ratio", *pair), 1)
        )

    def estimate_declared_contrast(measure: str) -> Estimate:
        method = "wald-contrast" if analysis.options["interval"] == "wald" else score_method
        result = estimate_contrast(measure, method=method, test=None if analysis.method == "score" else analysis.method)
        if method == score_method:
            return result
        if result.reason and measure != "risk_difference":
            result = replace(result, reason="Wald's interval has no form for a table with an empty cell")
        return result.attach_test(result.test or build_null_test(estimate_contrast("risk_difference"), 0))

    return estimates | estimate_two_by_two(groups, estimate_declared_contrast)


def estimate_two_by_two(groups: GroupedSample, estimate_contrast: Callable[[str], Estimate]) -> dict[str, Estimate]:
    """Return each contrast of two proportions that the analysis has an estimand for."""
    estimates = {measure: estimate_contrast(measure) for measure in MEASURES if groups.has_measure(measure)}
    if groups.has_measure("number_needed_to_treat"):
        estimates["number_needed_to_treat"] = _estimate_number_needed(
            estimates.get("risk_difference") or estimate_contrast("risk_difference")
        )
    is_empty = groups.sizes[0] * groups.sizes[1] == 0
    return {name: estimate.mask_not_estimable(is_empty, EMPTY_COMPARED_GROUP) for name, estimate in estimates.items()}


def _estimate_number_needed(difference: Estimate) -> Estimate:
    """Return 1 / |`difference`|. The upper limit is infinite if the interval of `difference` includes 0."""
    is_negative = difference.value < 0

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        lower, upper = difference.limits(tail)
        nearer = np.where(is_negative, -upper, lower)
        further = np.where(is_negative, -lower, upper)
        return divide(1, further), divide(1, np.maximum(nearer, 0) + 0.0)

    def compute_tails(null: float) -> ArrayPair:
        (above, below), (above_negative, below_negative) = (difference.tails(sign / null) for sign in (1, -1))
        return np.where(is_negative, above_negative, below), np.where(is_negative, below_negative, above)

    value = divide(1, np.abs(difference.value))
    return Estimate(value=value, method="nnt", limits=compute_limits, tails=compute_tails, reason=difference.reason)


def build_strata(groups: GroupedSample) -> StratifiedTable:
    counts = (
        groups.strata.sum_by_rank(sample.weights * rows)
        for sample in groups.samples
        for rows in (groups.values == 1, 1.0)
    )
    return StratifiedTable(TwoByTwoTable(*counts))


def compare_stratified(groups: GroupedSample) -> dict[str, Estimate]:
    strata = build_strata(groups)
    has_no_shared_stratum = strata.weights.sum(axis=-1) == 0
    contrasts: Mapping[str, Callable[[], Estimate]] = {
        "risk_difference": strata.estimate_risk_difference,
        "risk_ratio": strata.estimate_risk_ratio,
        "odds_ratio": strata.estimate_odds_ratio,
    }

    def estimate_contrast(measure: str) -> Estimate:
        result = contrasts[measure]().attach_test(strata.run_association_test())
        if (is_undefined := np.isnan(result.value)).any():
            result = replace(result, reason=None).mask_interval(is_undefined, f"within strata, {IDENTICAL_OUTCOMES}")
        return result.mask_not_estimable(has_no_shared_stratum, NO_SHARED_STRATUM)

    estimates = groups.estimate_groups(
        "proportion",
        lambda group: strata.estimate_proportions()[group].mask_not_estimable(has_no_shared_stratum, NO_SHARED_STRATUM),
    )
    return estimates | estimate_two_by_two(groups, estimate_contrast)


def compute_cross_table(groups: GroupedSample, by_participant: bool = False) -> Array:
    """Return counts of shape (batch, groups, levels), or (batch, participants, groups, levels) if `by_participant`."""
    totals = [sample.sum_by_participant if by_participant else sample.sum_rows for sample in groups.samples]
    cells = [[total(groups.values == level) for level in range(len(groups.outcome.levels))] for total in totals]
    return np.moveaxis(np.array(cells), (0, 1), (-2, -1))


def compare_nominal(groups: GroupedSample) -> dict[str, Estimate]:
    if not groups.has_measure("overall"):
        return {}
    table = compute_cross_table(groups)

    def compute_test() -> Test:
        if groups.sample.participant is not None:
            return contingency.run_rao_scott_test(compute_cross_table(groups, by_participant=True))
        is_sparse = contingency.compute_min_expected_count(table) < contingency.SMALL_EXPECTED_COUNT
        is_fisher = is_sparse | (groups.analysis.method == "fisher")
        return contingency.run_pearson_or_fisher_test(
            table, is_fisher, lambda: groups.sample.open_random_stream("tables")
        )

    is_uniform = np.count_nonzero(table.sum(axis=1), axis=-1) == 1
    return {
        "overall": groups.estimate_overall(compute_test)["overall"].mask_not_estimable(
            is_uniform, "every row has the same outcome"
        )
    }
