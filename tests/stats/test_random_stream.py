"""The streams behind results.json are pinned, and have the distributions that they claim."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from protocolkit.stats.random_stream import RandomStream

COUNT = 20_000
# Each checksum is the same under NumPy 2.4.6 and 2.5.4, between which `Generator.multinomial` changed.
CHECKSUMS = [
    ("draw_integers", (1_000_003, (COUNT,)), 100697859316050),
    ("draw_indices", (np.array([3, 50]), COUNT // 2), 2563708157),
    ("draw_subsets", (40, 20, COUNT // 20), 3893661400),
    ("draw_subsets", (2000, 20, COUNT // 20), 201282610068),
    ("draw_exponential", ((COUNT,),), 196852798.1300865),
    ("draw_gamma", (np.array([0.5, 1, 2, 30]), (COUNT // 4, 4)), 1677641721.3253813),
    ("draw_multinomial", (2500, np.array([0.1, 0.2, 0.3, 0.4]), COUNT // 4), 125012490810),
    ("draw_hypergeometric", (np.full(COUNT, 300), np.full(COUNT, 200), np.arange(COUNT) % 50), 2942384419),
]


@pytest.mark.parametrize(("method", "arguments", "checksum"), CHECKSUMS)
def test_stream_with_fixed_seed_matches_checksum(method, arguments, checksum):
    variates = getattr(RandomStream([1, 2]), method)(*arguments)
    assert variates.ravel() @ np.arange(1, COUNT + 1) == pytest.approx(checksum, rel=1e-13)


def test_draw_integers_in_parts_equals_one_call():
    stream = RandomStream(3)
    bound = 3 * 2**30  # a quarter of the words are rejected
    parts = np.concatenate([stream.draw_integers(bound, (count,)) for count in (1, 0, 7, 70_001)])
    assert np.array_equal(parts, RandomStream(3).draw_integers(bound, (70_009,)))
    assert stats.chisquare(np.bincount(parts % 3)).pvalue > 0.001


def test_draw_subsets_of_small_population_is_uniform():
    counts = Counter(map(frozenset, RandomStream(4).draw_subsets(6, 3, COUNT).tolist()))
    assert len(counts) == 20 and stats.chisquare(list(counts.values())).pvalue > 0.001


def test_draw_subsets_of_large_population_has_no_duplicates():
    subsets = RandomStream(4).draw_subsets(1100, 500, 200)
    assert all(len(set(row)) == 500 for row in subsets.tolist())
    assert stats.chisquare(np.bincount(subsets.ravel(), minlength=1100)).pvalue > 0.001


def test_draw_gamma_with_mixed_shapes_fits_each_distribution():
    alphas = np.array([0.5, 1, 7])
    for alpha, variates in zip(alphas, RandomStream(5).draw_gamma(alphas, (COUNT, 3)).T, strict=True):
        assert stats.kstest(variates, stats.gamma(alpha).cdf).pvalue > 0.001
