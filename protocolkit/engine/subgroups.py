"""An analysis repeated in each level of a variable, with tests of interaction."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
from scipy import special

from protocolkit.engine.analysis_units import AnalysisUnits
from protocolkit.engine.missing_data import build_analysis_sample
from protocolkit.engine.normal_approximation import compute_normal_approximation, get_estimand_link
from protocolkit.engine.serialization import convert_to_json_number, serialize_estimates
from protocolkit.estimation.method import INTERACTION_SCORE, INTERACTION_WALD, Method
from protocolkit.estimation.parallel import run_tasks_in_order
from protocolkit.estimation.sample import Sample
from protocolkit.kinds import get_kind
from protocolkit.plan.model import Analysis, Estimand, Plan
from protocolkit.plan.results import InteractionResult, SubgroupLevelResult, SubgroupResult
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import ATANH
from protocolkit.stats.numerics import Array, ArrayPair, divide

EstimateFunction = Callable[[Sample, Analysis], Mapping[str, Estimate]]
_MAX_JACKKNIFE_GROUPS = 200
_MAX_CELLS_PER_CHUNK = 250_000


def analyse_subgroups(
    plan: Plan, units: AnalysisUnits, analysis: Analysis, name: str, estimator: EstimateFunction
) -> SubgroupResult:
    """Return the results of `analysis` in each level of the variable `name`."""
    samples = []
    estimates = []
    levels = {}
    for index, label in enumerate(units.variables[name].labels):
        sample, counts = build_analysis_sample(plan, units.filter_rows(units.columns[name] == index), analysis)
        samples.append(sample)
        estimates.append(estimator(sample, analysis))
        sizes = {key: count for key, count in counts.items() if key in ("n", "participants", "clusters")}
        levels[label] = cast(
            SubgroupLevelResult, {**sizes, "estimates": serialize_estimates(estimates[-1], analysis, plan)}
        )
    return {
        "levels": levels,
        "interaction": compute_interaction_tests(samples, estimates, analysis, estimator),
        "unknown": int(np.sum(~np.isfinite(units.columns[name]))),
    }


def compute_interaction_tests(
    samples: list[Sample], estimates: list[Mapping[str, Estimate]], analysis: Analysis, estimator: EstimateFunction
) -> dict[str, InteractionResult]:
    """Return the test of interaction by estimate name. `samples` and `estimates` have one item for each level."""
    estimands = {key: estimand for key, estimand in analysis.estimands.items() if estimand.gives == "interval"}
    level_participants = [np.unique(sample.participant) for sample in samples if sample.participant is not None]
    all_participants = np.concatenate([np.empty(0, dtype=int), *level_participants])
    participants = np.unique(all_participants)
    jackknife = (
        _compute_jackknife_values(samples, analysis, participants, estimator)
        if len(participants) < len(all_participants)
        else {}
    )
    df = len(participants) - 1 if analysis.clustered else None
    kind = get_kind(analysis.kind)
    return {
        key: _compute_interaction_test(
            [level[key] for level in estimates], estimand, kind.get_method(estimand.method), jackknife.get(key), df
        )
        for key, estimand in estimands.items()
    }


def _compute_jackknife_values(
    samples: list[Sample], analysis: Analysis, participants: Array, estimator: EstimateFunction
) -> dict[str, Array]:
    """Return each estimate in each level, omitting in turn each of `participants` (or each group, if they are many)."""
    group_count = min(len(participants), _MAX_JACKKNIFE_GROUPS)
    values: dict[str, list[Array]] = {key: [] for key in analysis.estimands}

    def estimate_without(chunk: Array, sample: Sample, group: Array) -> dict[str, Array]:
        batch = estimator(replace(sample, weights=1.0 * (group != chunk[:, None]), only_values=True), analysis)
        return {key: np.broadcast_to(batch[key].value, len(chunk)) for key in values}

    for sample in samples:
        group = np.searchsorted(participants, np.asarray(sample.participant)) % group_count
        chunks = np.array_split(
            np.arange(group_count), min(group_count, 1 + group_count * len(group) // _MAX_CELLS_PER_CHUNK)
        )
        batches = list(run_tasks_in_order(partial(estimate_without, chunk, sample, group) for chunk in chunks))
        for key in values:
            values[key].append(np.concatenate([batch[key] for batch in batches]))
    return {key: np.array(levels) for key, levels in values.items()}


def _compute_interaction_test(
    levels: list[Estimate], estimand: Estimand, level_method: Method, jackknife: Array | None, df: int | None
) -> InteractionResult:
    """Return a chi-square test, or an F test if `df` is given. For proportions it is Pearson's score test."""
    is_proportion = all(level.effective_total is not None for level in levels)
    if is_proportion:
        centres = np.concatenate([level.value for level in levels])
        sizes = np.concatenate([np.asarray(level.effective_total) for level in levels])
        pooled = divide(np.nansum(centres * sizes), np.sum(sizes, where=np.isfinite(centres * sizes)))
        errors = np.sqrt(divide(pooled * (1 - pooled), sizes))
    else:
        centres, errors = _compute_centres_and_errors(
            levels, estimand, level_method, df, is_shared=jackknife is not None
        )
    is_used = np.isfinite(centres) & np.isfinite(errors)
    method = INTERACTION_SCORE if is_proportion else INTERACTION_WALD
    contrast_count = int(is_used.sum()) - 1
    if contrast_count < 1:
        return {"p": None, "method": method, "reason": "fewer than two levels have an estimate with a standard error"}
    covariance = np.outer(errors[is_used], errors[is_used]) * _compute_level_correlation(jackknife, estimand, is_used)
    contrast_matrix = np.eye(contrast_count + 1)[1:] - np.eye(contrast_count + 1)[0]
    differences = contrast_matrix @ centres[is_used]
    statistic = max(differences @ np.linalg.pinv(contrast_matrix @ covariance @ contrast_matrix.T) @ differences, 0)
    p = (
        special.chdtrc(contrast_count, statistic)
        if df is None
        else special.fdtrc(contrast_count, df, statistic / contrast_count)
    )
    return {
        "p": convert_to_json_number(float(p)),
        "statistic": convert_to_json_number(statistic),
        "df": contrast_count,
        "method": method,
        "levels_compared": contrast_count + 1,
    }


def _compute_centres_and_errors(
    levels: list[Estimate], estimand: Estimand, method: Method, df: int | None, is_shared: bool
) -> ArrayPair:
    centres, errors = np.hstack([compute_normal_approximation(level, estimand) for level in levels])
    if df is not None:  # a level's interval allows for its few participants, and its standard error does not
        interval_df = df if is_shared else None  # the F test already allows for those whom the levels share
        _, implied_errors = np.hstack(
            [compute_normal_approximation(replace(level, se=None), estimand, interval_df) for level in levels]
        )
        errors = np.fmax(errors, implied_errors)
    if method.link == "atanh" and not np.any(np.abs(centres) >= 1):
        return ATANH.forward(centres), errors * ATANH.derivative(centres)
    return centres, errors


def _compute_level_correlation(jackknife: Array | None, estimand: Estimand, is_used: Array) -> Array:
    identity = np.eye(is_used.sum())
    if jackknife is None:
        return identity
    with np.errstate(all="ignore"):
        values = get_estimand_link(estimand).forward(jackknife[is_used])
        values = values[:, np.isfinite(values).all(axis=0)]
        if values.shape[1] < 3:
            return identity
        return np.where(identity == 1, 1, np.nan_to_num(np.corrcoef(values)))
