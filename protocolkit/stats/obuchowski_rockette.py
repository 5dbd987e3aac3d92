"""The Obuchowski-Rockette model for readers who all read the same cases, with the degrees of freedom of Hillis."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from protocolkit.stats.estimate import Test
from protocolkit.stats.moments import clear_rounding_error
from protocolkit.stats.numerics import Array, ArrayPair, as_float_array, divide

_CANCELLATION_TOLERANCE = 1e-12
# Two readers often agree by chance, which inflates Hillis's df. By simulation, this keeps the level to 200 cases.
MAX_TWO_READER_DF = 4.0


@dataclass(frozen=True)
class JackknifedMetric:
    """One reader's metric with one modality. The dot product of two metrics' `errors` is their covariance."""

    value: Array  # (batch,)
    errors: Array  # (batch, units)

    @classmethod
    def from_leave_one_out(cls, value: Array, left_out: Array, counts: Array) -> JackknifedMetric:
        """Build from `value` and its leave-one-out values `left_out`. `counts` is each unit's frequency."""
        changes = np.where(counts > 0, left_out - value[:, None], 0)
        unit_count = counts.sum(axis=-1, keepdims=True)
        changes -= divide(np.vecdot(counts, changes)[:, None], unit_count)
        return cls(value, changes * np.sqrt(counts * divide(unit_count - 1, unit_count)))


@dataclass(frozen=True)
class ReaderPanel:
    """The readers' metrics, and two sums of their jackknife covariances, each of shape (batch, tests, tests)."""

    values: Array  # (batch, tests, readers)
    same_reader: Array
    any_readers: Array
    max_df: float = np.inf  # for each contrast

    @classmethod
    def from_metrics(cls, readers: Iterable[Sequence[JackknifedMetric]]) -> ReaderPanel:
        """Build from each reader's metric for every test. Only one reader's errors are in memory at a time."""
        values = []
        same_reader = as_float_array(0)
        summed = as_float_array(0)
        for metrics in readers:
            errors = np.stack(np.broadcast_arrays(*(metric.errors for metric in metrics)), axis=1)
            same_reader = same_reader + errors @ errors.mT
            summed = summed + errors
            values.append(np.stack(np.broadcast_arrays(*(metric.value for metric in metrics)), axis=1))
        return cls(np.stack(np.broadcast_arrays(*values), axis=2), same_reader, summed @ summed.mT)

    @property
    def reader_count(self) -> int:
        return int(self.values.shape[2])

    def compute_means(self, contrasts: Array) -> Array:
        return as_float_array((contrasts @ self.values).mean(axis=-1))

    def compute_variance_components(self, contrasts: Array) -> tuple[Array, Array, Array]:
        """Return the readers' mean square, error variance and covariance, averaged over the rows of `contrasts`.

        For the difference of two modalities they are twice MS(T*R), Var - Cov1 and Cov2 - Cov3.
        """
        metrics = contrasts @ self.values
        reader_count = self.reader_count
        between = np.sum((metrics - metrics.mean(axis=-1, keepdims=True)) ** 2, axis=-1).mean(axis=-1)
        between = clear_rounding_error(between, np.abs(self.values).max(axis=(1, 2)))
        same_reader, any_readers = (
            _average_contrast_variance(contrasts, matrix) for matrix in (self.same_reader, self.any_readers)
        )
        covariance = np.where(
            np.abs(any_readers - same_reader) <= _CANCELLATION_TOLERANCE * same_reader, 0, any_readers - same_reader
        )
        return (
            divide(between, reader_count - 1),
            same_reader / reader_count,
            divide(covariance, reader_count * (reader_count - 1)),
        )

    def compute_contrast_variance(self, contrasts: Array, is_random: bool) -> tuple[Array, Array | None]:
        """Return the variance of the readers' mean, pooled over the rows of `contrasts`, and its df (None for z)."""
        if not is_random:
            variance = _average_contrast_variance(contrasts, self.any_readers) / self.reader_count**2
            return clear_rounding_error(variance, np.abs(self.values).max(axis=(1, 2))), None
        between, _, covariance = self.compute_variance_components(contrasts)
        covariance = clear_rounding_error(covariance, np.abs(self.values).max(axis=(1, 2)))
        return compute_hillis_variance(between, covariance, self.reader_count, len(contrasts), self.max_df)

    def run_equality_test(self, contrasts: Array, is_random: bool, method: str) -> Test:
        """Test that all orthonormal `contrasts` are zero: by F if `is_random`, else by chi-square."""
        variance, df = self.compute_contrast_variance(contrasts, is_random)
        rank = len(contrasts)
        chi_square = np.where(
            variance > 0, divide(np.sum(self.compute_means(contrasts) ** 2, axis=-1), variance), np.nan
        )
        f = chi_square / rank

        def compute_p_value() -> Array:
            chi_square_p = special.chdtrc(rank, chi_square)
            return as_float_array(
                chi_square_p if df is None else np.where(np.isinf(df), chi_square_p, special.fdtrc(rank, df, f))
            )

        return Test(
            method=method,
            two_sided=compute_p_value,
            statistic=chi_square if df is None else f,
            df=rank if df is None else (rank, df),
        )


def _average_contrast_variance(contrasts: Array, covariance: Array) -> Array:
    variance = np.einsum("ci,bij,cj->b", contrasts, covariance, contrasts) / len(contrasts)
    magnitude = np.einsum("ci,bii->b", contrasts**2, covariance)
    return np.where(variance <= _CANCELLATION_TOLERANCE * magnitude, 0, variance)


def compute_hillis_variance(
    between: Array, covariance: Array, reader_count: int, rank: int = 1, max_df: float = np.inf
) -> ArrayPair:
    """Return the variance of a mean over random readers, and its df. A negative `covariance` counts as zero."""
    total = between + reader_count * np.maximum(covariance, 0)
    return total / reader_count, np.minimum(divide(total, between) ** 2 * (reader_count - 1), max_df) * rank


def build_helmert_contrasts(size: int, width: int) -> Array:
    """Return orthonormal contrasts among the first `size` of `width` tests."""
    rows = as_float_array([[1] * row + [-row] + [0] * (width - row - 1) for row in range(1, size)])
    return as_float_array(rows / np.linalg.norm(rows, axis=1, keepdims=True))
