import numpy as np
import pytest

from protocolkit.stats import contingency
from protocolkit.stats.random_stream import RandomStream


def compute_fisher_p_value(table):
    return contingency.run_pearson_or_fisher_test(
        np.array([table], float), np.array([True]), lambda: RandomStream(0)
    ).compute_p_value()


def test_fisher_small_table_with_empty_levels_matches_r():
    assert compute_fisher_p_value([[3, 1, 0], [2, 4, 1], [0, 0, 0], [0, 2, 5], [1, 1, 3]]) == pytest.approx(
        0.06639527
    )  # R


def test_fisher_large_table_approximates_r():
    table = [[13, 11, 5], [12, 14, 9], [6, 12, 15], [8, 9, 13], [2, 1, 3]]
    assert compute_fisher_p_value(table) == pytest.approx(0.1986619, abs=0.006)  # R


def test_pearson_matches_r():
    assert contingency.run_pearson_test(
        np.array([[[13.0, 11, 5, 0], [12, 14, 19, 0]]])
    ).compute_p_value() == pytest.approx(0.06864288)


def test_rao_scott_clustered_null_keeps_type_i_error():
    random = np.random.default_rng(0)
    studies = 2000
    participants = 45
    events = random.binomial(5, random.beta(1, 2, (studies, participants)))
    tables = np.eye(3)[np.arange(participants) % 3, :, None] * np.stack([events, 5 - events], axis=-1)[:, :, None]
    assert np.mean(contingency.run_pearson_test(tables.sum(axis=1)).compute_p_value() < 0.05) > 0.15
    assert np.mean(contingency.run_rao_scott_test(tables).compute_p_value() < 0.05) == pytest.approx(0.05, abs=0.015)
