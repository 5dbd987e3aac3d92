"""The log-rank test, and the score interval that it gives a hazard ratio, over a batch."""

from __future__ import annotations

import numpy as np

from protocolkit.stats.estimate import Estimate, Test, build_chi_square_test
from protocolkit.stats.inference import invert_score_test
from protocolkit.stats.matrices import compute_cross_products, compute_quadratic_form
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, compute_z_statistic, divide
from protocolkit.stats.risk_sets import RiskSets

_RANK_TOLERANCE = 1e-9


def run_score_test(method: str, score: Array, variance: Array) -> Test:
    """Return the chi-square test of `score` on the rank of `variance`, so that an empty group adds no df."""
    eigenvalues, eigenvectors = np.linalg.eigh(variance)
    spanned = eigenvalues > np.maximum(_RANK_TOLERANCE * eigenvalues[:, -1:], 1e-20)
    pseudoinverse = (eigenvectors * np.where(spanned, divide(1, eigenvalues), 0)[:, None]) @ eigenvectors.mT
    df = as_float_array(spanned.sum(axis=-1))
    return build_chi_square_test(method, np.where(df > 0, compute_quadratic_form(pseudoinverse, score), np.nan), df)


def _compute_risk_tables(sets: RiskSets, members: Array) -> ArrayPair:
    """Return, at each event, each group's proportion of the risk set and the hypergeometric factor for ties."""
    counts = sets.sum_at_risk(1.0 * (members & sets.present[:, None]))
    total_at_risk = np.maximum(counts.sum(axis=1), 1)
    return counts / total_at_risk[:, None], sets.event * (total_at_risk - sets.tied_events) / np.maximum(
        total_at_risk - 1, 1
    )


def run_log_rank_test(sets: RiskSets, members: Array, method: str) -> Test:
    """Return the log-rank test. `members` has the shape (batch, groups, rows), in the order of `sets`."""
    proportions, factor = _compute_risk_tables(sets, members)
    score = np.sum((members - proportions) * sets.event[:, None], axis=-1)
    expected = np.sum(proportions * factor[:, None], axis=-1)
    return run_score_test(
        method, score, expected[:, :, None] * np.eye(members.shape[1]) - compute_cross_products(proportions, factor)
    )


def estimate_unbounded_hazard_ratio(sets: RiskSets, members: Array, value: Array, method: str) -> Estimate:
    """Return the log-rank score interval for two groups whose hazard ratio `value` is zero or infinite."""
    proportions, factor = _compute_risk_tables(sets, members)

    def compute_score(null: ArrayOrFloat) -> Array:
        first = as_float_array(null)[..., None] * proportions[:, 0]
        probability = np.nan_to_num(divide(first, first + proportions[:, 1]))
        distance = np.sum((members[:, 0] - probability) * sets.event, axis=-1)
        return compute_z_statistic(distance, np.sum(probability * (1 - probability) * factor, axis=-1))

    return invert_score_test(value, compute_score, method, bounds=(0, np.inf))
