"""Permutation tests of means. Each compares the sum of one subset of the values with the sums of other subsets.

Values are sorted first, so that a seeded p value does not depend on the order of the rows.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from protocolkit.stats.estimate import Test
from protocolkit.stats.numerics import Array, as_float_array, compute_upper_tail, compute_z_statistic
from protocolkit.stats.random_stream import RandomStream

MAX_PERMUTATIONS = 10_000  # enumerated up to this count; above it, the sample size including the observed one
_MAX_SIMULATED_PERMUTATIONS = 1000  # the test keeps its level, and loses negligible power
MAX_PERMUTED_SIZE = 500  # rows in the smaller group, or nonzero differences; above it, the normal approximation
_STUDIES_PER_CHUNK = 100

StreamFactory = Callable[[], RandomStream]


def run_group_permutation_test(values: Array, first: Array, second: Array, open_stream: StreamFactory) -> Test:
    """Return the permutation test of the groups with the row weights `first` and `second`."""

    def iterate_studies() -> Iterator[tuple[Array, int, float]]:
        for row, first_weights, second_weights in zip(*np.broadcast_arrays(values, first, second), strict=True):
            first_values = _expand_weights(row, first_weights)
            second_values = _expand_weights(row, second_weights)
            pooled = np.sort(np.concatenate([first_values, second_values]))
            centre = pooled.sum() / max(1, len(pooled))
            excess = float(np.sum(first_values - centre))
            # The smaller group is the cheaper to draw, and its excess is the larger one's negated.
            sign = 1 if len(first_values) <= len(second_values) else -1
            yield sign * (pooled - centre), min(len(first_values), len(second_values)), excess

    return _build_permutation_test(
        "permutation",
        iterate_studies,
        lambda rows, size, max_count: _build_subset_matrix(rows, size, max_count, open_stream()),
        _compute_subset_sum_variance,
    )


def run_sign_flip_test(differences: Array, weights: Array, open_stream: StreamFactory) -> Test:
    def iterate_studies() -> Iterator[tuple[Array, int, float]]:
        for row, counts in zip(*np.broadcast_arrays(differences, weights), strict=True):
            nonzero = _expand_weights(row, counts * (row != 0))
            yield np.sort(np.abs(nonzero)), len(nonzero), float(nonzero.sum())

    return _build_permutation_test(
        "permutation-paired",
        iterate_studies,
        lambda rows, _, max_count: _build_sign_matrix(rows, max_count, open_stream()),
        lambda sizes, _: float(sizes @ sizes),
    )


def _expand_weights(values: Array, weights: Array) -> Array:
    return np.repeat(values, np.rint(weights).astype(int))


def _compute_subset_sum_variance(centred: Array, size: int) -> float:
    return float(centred @ centred * size * (len(centred) - size) / (len(centred) * (len(centred) - 1)))


def _build_subset_matrix(row_count: int, size: int, max_count: int, stream: RandomStream) -> tuple[Any, bool]:
    """Return a row of indicators for each permutation, and whether the enumeration is complete."""
    from scipy import sparse

    if is_complete := math.comb(row_count, size) <= max_count:
        members = np.array(list(itertools.combinations(range(row_count), size)), dtype=int)
    else:
        members = stream.draw_subsets(row_count, size, max_count - 1)
    starts = size * np.arange(len(members) + 1)
    return sparse.csr_array((np.ones(members.size), members.ravel(), starts), (len(members), row_count)), is_complete


def _build_sign_matrix(row_count: int, max_count: int, stream: RandomStream) -> tuple[Array, bool]:
    if 2**row_count <= max_count:
        return as_float_array(list(itertools.product((-1, 1), repeat=row_count))), True
    return 2.0 * stream.draw_integers(2, (max_count - 1, row_count)) - 1, False


def _build_permutation_test(
    method: str,
    iterate_studies: Callable[[], Iterator[tuple[Array, int, float]]],
    build_permutations: Callable[[int, int, int], tuple[Any, bool]],
    compute_variance: Callable[[Array, int], float],
) -> Test:
    """Return the test. Each study is its values, the subset size, and the observed sum, whose null mean is zero."""

    @cache
    def compute_p_values() -> Array:
        """Return the rows above, below, two-sided, and their floor where the permutations are sampled."""
        studies = list(iterate_studies())
        indices_by_shape = defaultdict(list)
        p_values = np.ones((3, len(studies)))
        floors = np.full(len(studies), np.nan)
        for index, (values, size, observed) in enumerate(studies):
            if size > MAX_PERMUTED_SIZE:
                z = compute_z_statistic(observed, compute_variance(values, size)) * (
                    np.ptp(values) > 0 or size == len(values)
                )
                p_values[:, index] = compute_upper_tail(z), compute_upper_tail(-z), 2 * compute_upper_tail(np.abs(z))
            else:
                indices_by_shape[len(values), size].append(index)
        for shape, indices in indices_by_shape.items():
            matrix, is_complete = build_permutations(
                *shape, MAX_PERMUTATIONS if len(studies) == 1 else _MAX_SIMULATED_PERMUTATIONS
            )
            for chunk in np.array_split(indices, 1 + len(indices) // _STUDIES_PER_CHUNK):
                columns = np.array([studies[index][0] for index in chunk]).T
                sums = matrix @ columns
                observed_sums = as_float_array([studies[index][2] for index in chunk])
                tolerance = 1e-9 * np.abs(columns).max(axis=0, initial=0)
                is_extreme = (
                    sums >= observed_sums - tolerance,
                    sums <= observed_sums + tolerance,
                    np.abs(sums) >= np.abs(observed_sums) - tolerance,
                )
                p_values[:, chunk] = (np.sum(is_extreme, axis=1) + (not is_complete)) / (len(sums) + (not is_complete))
                floors[chunk] = np.nan if is_complete else 1 / (len(sums) + 1)
        return np.vstack([p_values, floors])

    return Test(
        method=method,
        tails=lambda: (compute_p_values()[0], compute_p_values()[1]),
        two_sided=lambda: compute_p_values()[2],
        p_floor=lambda: compute_p_values()[3],
    )
