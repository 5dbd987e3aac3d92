import numpy as np
import pytest
from scipy.stats import rankdata

from protocolkit.stats.ranks import Ranking

RANDOM = np.random.default_rng(1)
SHAPES = [((1, 30), (1, 30)), ((1, 30), (4, 30)), ((4, 30), (1, 30)), ((4, 30), (4, 30)), ((2, 1, 30), (3, 30))]


def test_ranking_tied_weighted_values_match_worked_example():
    ranking = Ranking.from_values(np.array([[3.0, 1, 3, 2, np.nan]]))
    weights = np.array([[1.0, 2, 1, 1, 0]])
    assert ranking.compute_midranks(weights)[0, :4].tolist() == [4.5, 1.5, 4.5, 3]
    assert ranking.compute_tie_correction(weights).tolist() == [12]


def test_midranks_frequency_weights_equal_repeated_rows():
    values = RANDOM.integers(0, 8, (4, 30)) / 2
    weights = RANDOM.integers(0, 3, (4, 30))
    for study_values, counts, ranks in zip(
        values, weights, Ranking.from_values(values).compute_midranks(weights), strict=True
    ):
        assert np.repeat(ranks, counts).tolist() == rankdata(np.repeat(study_values, counts)).tolist()


@pytest.mark.parametrize(("values_shape", "weights_shape"), SHAPES)
@pytest.mark.parametrize("rank", [Ranking.from_values, lambda values: Ranking.from_levels(values, 9)])
def test_placements_equal_pairwise_count(values_shape, weights_shape, rank):
    values = RANDOM.integers(0, 8, values_shape) * 1.0
    first, second = RANDOM.random((2, *weights_shape))
    wins = (1 + np.sign(values[..., :, None] - values[..., None, :])) / 2
    below = np.sum(wins * second[..., None, :], axis=-1) / second.sum(axis=-1, keepdims=True)
    above = np.sum(wins * first[..., :, None], axis=-2) / first.sum(axis=-1, keepdims=True)
    actual = rank(values).compute_placements(first, second)
    assert actual.first == pytest.approx(below)
    assert actual.second == pytest.approx(above)
    assert actual.area == pytest.approx(np.sum(below * first, axis=-1) / first.sum(axis=-1))


def test_placements_empty_sample_returns_nan_area():
    empty = np.empty((1, 0))
    assert np.isnan(Ranking.from_values(empty).compute_placements(empty, empty).area).all()
