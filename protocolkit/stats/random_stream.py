"""Random numbers that a seed reproduces under every NumPy release.

NumPy guarantees the raw output of PCG64 and the distributions of `RandomState`, but no method of `Generator`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from protocolkit.stats.numerics import Array, ArrayOrFloat, as_float_array

Shape = tuple[int, ...]

_WORDS_PER_CHUNK = 2**16
_INDEX_BITS = 10  # of a 32-bit sort key, whose other bits are random


class RandomStream:
    def __init__(self, seed: int | Sequence[int]) -> None:
        self._bit_generator = np.random.PCG64(seed)
        self._legacy = np.random.RandomState(self._bit_generator)
        self._spare_words: Array = np.empty(0, dtype=np.uint32)

    def _draw_words(self, count: int) -> Array:
        """Return `count` 32-bit words: the low half of each raw output, then its high half."""
        raw = self._bit_generator.random_raw((count - len(self._spare_words) + 1) // 2)
        words = np.asarray(raw, dtype="<u8").view("<u4")
        if len(self._spare_words):
            words = np.concatenate([self._spare_words, words])
        self._spare_words = words[count:].copy()
        return words[:count]

    def draw_integers(self, bound: int, shape: Shape) -> Array:
        """Return uniform integers in [0, `bound`), for `bound` < 2**32, by Lemire's (2019) multiplication."""
        if bound <= 1:
            return np.zeros(shape, dtype=np.int64)
        products = np.empty(math.prod(shape), dtype=np.uint64)
        start = 0
        threshold = 2**32 % bound
        while start < len(products):
            words = self._draw_words(min(_WORDS_PER_CHUNK, len(products) - start))
            if (is_rejected := words * np.uint32(bound) < threshold).any():
                words = words[~is_rejected]
            block = products[start : start + len(words)]
            np.multiply(words, bound, out=block, dtype=np.uint64)
            block >>= 32
            start += len(words)
        return products.view(np.int64).reshape(shape)

    def draw_indices(self, bounds: Array, count: int) -> Array:
        """Return `count` rows of uniform integers, each in [0, its column's entry of `bounds`)."""
        return self._legacy.randint(bounds, size=(count, len(bounds)), dtype=np.int64)

    def draw_subsets(self, bound: int, size: int, count: int) -> Array:
        """Return `count` rows of `size` distinct integers in [0, `bound`)."""
        if bound <= 2**_INDEX_BITS:
            keys = self._draw_words(count * bound).reshape(count, bound) << _INDEX_BITS
            keys |= np.arange(bound, dtype=np.uint32)
            keys.sort(axis=1)
            return np.asarray(keys[:, :size] & (2**_INDEX_BITS - 1), dtype=np.int32)
        subsets = self.draw_integers(bound, (count, size)).astype(np.int32)
        pending = np.arange(count)
        while len(pending):  # duplicates are redrawn until none is left
            rows = np.sort(subsets[pending], axis=1)
            row_index, column_index = np.divmod(np.flatnonzero(rows[:, 1:] == rows[:, :-1]), max(1, size - 1))
            rows[row_index, column_index] = self.draw_integers(bound, row_index.shape)
            subsets[pending] = rows
            pending = pending[np.unique(row_index)]
        return subsets

    def draw_exponential(self, shape: Shape) -> Array:
        variates = as_float_array(self._draw_words(math.prod(shape)).reshape(shape) + 0.5)
        return as_float_array(np.subtract(math.log(2**32), np.log(variates, out=variates), out=variates))

    def draw_gamma(self, alpha: ArrayOrFloat, shape: Shape) -> Array:
        """Return gamma variates of scale 1. `alpha` is a number, or has one entry for each index of the last axis."""
        alphas = np.broadcast_to(alpha, shape[-1:])
        if not np.any(alphas == 1):
            return as_float_array(self._legacy.standard_gamma(alpha, shape))
        variates = self.draw_exponential(shape)  # several times faster than the legacy gamma
        variates[..., alphas != 1] = self.draw_gamma(alphas[alphas != 1], (*shape[:-1], np.sum(alphas != 1)))
        return variates

    def draw_multinomial(self, total: int, probabilities: Array, count: int) -> Array:
        return self._legacy.multinomial(total, probabilities, count)

    def draw_hypergeometric(self, successes: Array, failures: Array, sample_size: Array) -> Array:
        """Return the number of successes in each sample. The legacy method refuses a `sample_size` of 0."""
        counts = np.zeros_like(sample_size)
        is_drawn = sample_size > 0
        counts[is_drawn] = self._legacy.hypergeometric(successes[is_drawn], failures[is_drawn], sample_size[is_drawn])
        return counts
