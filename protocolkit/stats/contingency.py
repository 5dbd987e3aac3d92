"""Tests of association in tables of shape (batch, rows, columns). Empty rows and columns are ignored."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import special

from protocolkit.stats.estimate import Test, build_chi_square_test
from protocolkit.stats.numerics import Array, as_float_array, divide
from protocolkit.stats.random_stream import RandomStream

SMALL_EXPECTED_COUNT = 5
RANDOM_TABLE_COUNT = 50_000
_MAX_ENUMERATED_CELLS = 5_000_000


def compute_expected_counts(table: Array) -> Array:
    rows = table.sum(axis=2, keepdims=True)
    columns = table.sum(axis=1, keepdims=True)
    return np.nan_to_num(divide(rows * columns, rows.sum(axis=1, keepdims=True)))


def compute_min_expected_count(table: Array) -> Array:
    expected = compute_expected_counts(table)
    return as_float_array(np.min(expected, axis=(1, 2), where=expected > 0, initial=np.inf))


def compute_table_df(table: Array) -> Array:
    rows, columns = (np.maximum(np.count_nonzero(table.sum(axis=axis), axis=-1) - 1, 0) for axis in (2, 1))
    return as_float_array(rows * columns)


def run_pearson_test(table: Array) -> Test:
    expected = compute_expected_counts(table)
    statistic = np.sum(divide((table - expected) ** 2, expected), axis=(1, 2), where=expected > 0)
    return build_chi_square_test("chi-square-table", statistic, compute_table_df(table))


def run_pearson_or_fisher_test(table: Array, is_fisher: Array, open_stream: Callable[[], RandomStream]) -> Test:
    """Return Fisher's test for the studies where `is_fisher` is true, and Pearson's for the others."""
    pearson_test = run_pearson_test(table)
    if not is_fisher.any():
        return pearson_test

    def compute_two_sided() -> Array:
        p = pearson_test.compute_p_value()
        distinct, inverse_index = np.unique(np.rint(table[is_fisher]).astype(int), axis=0, return_inverse=True)
        p[is_fisher] = as_float_array([_compute_fisher_p_value(counts, open_stream()) for counts in distinct])[
            inverse_index
        ]
        return p

    return Test(
        method="fisher-table", two_sided=compute_two_sided, p_floor=lambda: as_float_array(1 / (RANDOM_TABLE_COUNT + 1))
    )


def _compute_fisher_p_value(table: Array, stream: RandomStream) -> float:
    """Return the probability of the tables no more probable than `table`: enumerated if few, else by Monte Carlo."""
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return 1.0
    table = table if len(table) <= table.shape[1] else table.T
    log_factorial = special.gammaln(np.arange(table.sum() + 1) + 1)
    observed = log_factorial[table].sum() - 1e-7
    if (enumerated := _compute_log_factorial_sums(table, log_factorial, None)) is not None:
        return min(1.0, float(special.softmax(-enumerated)[enumerated >= observed].sum()))
    sampled = as_float_array(_compute_log_factorial_sums(table, log_factorial, stream))
    return float(np.sum(sampled >= observed) + 1) / (len(sampled) + 1)


def _compute_log_factorial_sums(table: Array, log_factorial: Array, stream: RandomStream | None) -> Array | None:
    """Return the sum of the cells' log factorials for tables with the margins of `table`.

    With `stream` the tables are sampled. Without it they are enumerated, and the result is None if they are too many.
    """
    row_remainders = np.tile(table.sum(axis=1), (1 if stream is None else RANDOM_TABLE_COUNT, 1))
    log_sums = np.zeros(len(row_remainders))
    for total in np.sort(table.sum(axis=0))[:-1]:
        column_remainder = np.full(len(row_remainders), total)
        for row in range(len(table)):
            later_rows_total = row_remainders[:, row + 1 :].sum(axis=1)
            if stream is not None:
                cell = stream.draw_hypergeometric(row_remainders[:, row], later_rows_total, column_remainder)
            else:
                min_cell = np.maximum(column_remainder - later_rows_total, 0)
                choice_counts = np.minimum(column_remainder, row_remainders[:, row]) - min_cell + 1
                if choice_counts.sum() * len(table) > _MAX_ENUMERATED_CELLS:
                    return None
                parent = np.repeat(np.arange(len(choice_counts)), choice_counts)
                cell = np.arange(len(parent)) - (np.cumsum(choice_counts) - choice_counts - min_cell)[parent]
                row_remainders = row_remainders[parent]
                column_remainder = column_remainder[parent]
                log_sums = log_sums[parent]
            row_remainders[:, row] -= cell
            column_remainder = column_remainder - cell
            log_sums = log_sums + log_factorial[cell]
    return as_float_array(log_sums + log_factorial[row_remainders].sum(axis=1))


def run_rao_scott_test(tables: Array) -> Test:
    """Return Pearson's test with the second-order correction, for `tables` (batch, participants, rows, columns).

    The design effects come from each participant's residuals under independence, so that sparse cells do no harm.
    """
    pooled = tables.sum(axis=1, keepdims=True)
    total = pooled.sum(axis=(2, 3), keepdims=True)
    rows, columns = (divide(pooled.sum(axis=axis, keepdims=True), total) for axis in (3, 2))
    residuals = tables - rows * tables.sum(axis=2, keepdims=True)
    residuals = residuals - columns * residuals.sum(axis=3, keepdims=True)
    scaled_residuals = np.where(rows * columns > 0, divide(residuals, np.sqrt(rows * columns * total)), 0)
    scaled_residuals = scaled_residuals.reshape(*tables.shape[:2], tables.shape[2] * tables.shape[3])
    effects = scaled_residuals.mT @ scaled_residuals
    diagonal_term = np.sum(np.sum(scaled_residuals**2, axis=-1) ** 2, axis=-1)
    trace = np.trace(effects, axis1=1, axis2=2)
    statistic = np.sum(scaled_residuals.sum(axis=1) ** 2, axis=-1)
    # Conditional on the participants' residuals up to their signs, the statistic has this mean and twice this variance.
    half_variance = np.sum(effects**2, axis=(1, 2)) - diagonal_term
    half_variance = np.where(half_variance > 1e-9 * diagonal_term, half_variance, np.nan)
    return build_chi_square_test("rao-scott", divide(statistic * trace, half_variance), divide(trace**2, half_variance))
