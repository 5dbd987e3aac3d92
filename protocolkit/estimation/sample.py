"""The rows that an analysis is given: one real study, or a batch of resampled or simulated ones."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from protocolkit.estimation.parallel import run_tasks_in_order
from protocolkit.plan.model import Analysis, Variable
from protocolkit.stats.clusters import count_clusters
from protocolkit.stats.numerics import Array, ArrayOrFloat, as_float_array
from protocolkit.stats.random_stream import RandomStream
from protocolkit.stats.ranks import Ranking

NO_VALUE = "no row has a value"
EMPTY_GROUP = "the group has no rows"
DEFAULT_REPLICATES = 2000  # of a bootstrap, for a kind that has no key for it
_CELLS_PER_CHUNK = 100_000  # it decides which random number goes where in a bootstrap, so it must not change
_MIN_ROWS_FOR_REDUCEAT = 5  # with fewer rows per participant, `bincount` is faster

# Takes a replicate count, draws the random numbers, and returns the remaining work as a task for any thread.
ReplicateSampler = Callable[[int], Callable[[], Array]]


def iterate_chunk_sizes(replicates: int, width: int, cells: int = _CELLS_PER_CHUNK) -> Iterator[int]:
    chunk_size = max(1, cells // max(1, width))
    return (min(chunk_size, replicates - start) for start in range(0, replicates, chunk_size))


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Columns and weights have the shape (batch, rows), or (1, rows) where the batch shares them.

    A weight is the number of times that its row occurs. It is 1 in real data; a simulation draws cell counts, a
    bootstrap draws repeats, and 0 takes a row out, whatever its values. At assumed values it may be fractional.
    """

    variables: Mapping[str, Variable]
    columns: Mapping[str, Array]
    weights: Array
    participant: Array | None = None  # shape (rows,), ascending; None where rows are independent
    recorded: Mapping[str, Array] = field(default_factory=dict)  # columns before `if_missing` and `indeterminate`
    seed: tuple[int, ...] = (0,)
    only_values: bool = False  # nothing else will be read from its estimates, so nothing need be resampled
    _rankings: dict[str, Ranking] = field(default_factory=dict, init=False, repr=False)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    @property
    def batch_size(self) -> int:
        return max(len(array) for array in (self.weights, *self.columns.values()))

    def filter_rows(self, condition: Array) -> Sample:
        return replace(self, weights=self.weights * condition)

    def split_groups(self, analysis: Analysis) -> dict[str, Sample]:
        """Return the rows of each of `analysis.groups`, in that order."""
        by = self.variables[str(analysis.by)]
        return {label: self.filter_rows(self[by.name] == by.labels.index(label)) for label in analysis.groups}

    def sum_rows(self, values: ArrayOrFloat = 1.0) -> Array:
        """Return the weighted sum of `values` over rows. `values` must be finite."""
        return as_float_array(
            np.einsum("...r,...r->...", self.weights, np.broadcast_to(values, self._get_broadcast_shape(values)))
        )

    def sum_by_participant(self, values: ArrayOrFloat = 1.0) -> Array:
        """Return the weighted sums of `values`: shape (batch, participants). Only for clustered rows."""
        weighted = self.weights * values
        starts = self.participant_starts
        if weighted.shape[-1] < _MIN_ROWS_FOR_REDUCEAT * len(starts):
            return Ranking(self.participant_index, len(starts)).sum_by_rank(weighted)
        return as_float_array(np.add.reduceat(weighted, starts, axis=-1) if weighted.size else weighted)

    def count_independent_units(self) -> Array:
        """Return the number of rows, or of participants if rows are clustered."""
        return self.sum_rows() if self.participant is None else count_clusters(self.sum_by_participant())

    @cached_property
    def participant_starts(self) -> Array:
        return np.flatnonzero(np.diff(as_float_array(self.participant), prepend=-1))

    @cached_property
    def participant_index(self) -> Array:
        """For each row, its participant's index along the last axis of `sum_by_participant`."""
        return np.asarray(np.cumsum(np.diff(as_float_array(self.participant), prepend=-1) != 0) - 1)

    def get_ranking(self, name: str) -> Ranking:
        """Return the ranking of the column `name`, cached for the estimates, the details and the figures."""
        if name not in self._rankings:
            self._rankings[name] = Ranking.from_column(self[name], len(self.variables[name].levels))
        return self._rankings[name]

    def open_random_stream(self, purpose: str) -> RandomStream:
        return RandomStream([*self.seed, zlib.crc32(purpose.encode())])

    def iterate_studies(self) -> Iterator[Sample]:
        """Yield each study of the batch, with its weights expanded to repeated rows of weight 1."""
        for study in range(self.batch_size):
            counts = self.weights[study % len(self.weights)]
            rows = np.repeat(np.arange(len(counts)), np.rint(counts).astype(int))
            yield replace(
                self,
                columns={name: column[study % len(column), rows][None] for name, column in self.columns.items()},
                recorded={name: column[study % len(column), rows][None] for name, column in self.recorded.items()},
                weights=np.ones((1, len(rows))),
                participant=None if self.participant is None else self.participant[rows],
            )

    def build_participant_sampler(self, reduce_counts: Callable[[Array], Array]) -> ReplicateSampler:
        """Return a bootstrap sampler of one clustered study.

        `reduce_counts` takes counts (replicates, participants).
        """
        participant_count = len(self.participant_starts)
        stream = self.open_random_stream("participants")

        def draw_chunk(size: int) -> Callable[[], Array]:
            drawn = Ranking(stream.draw_integers(participant_count, (size, participant_count)), participant_count)
            return lambda: reduce_counts(drawn.sum_by_rank(None))

        return draw_chunk

    def resample_totals(self, features: Iterable[Array], replicates: int) -> Iterator[Array]:
        """Yield the totals of `features` in a participant bootstrap, in chunks of shape (batch, replicates, features).

        Rows are summed once for each participant, so a replicate costs one matrix product.
        """
        by_participant = np.stack(np.broadcast_arrays(*map(self.sum_by_participant, features)), axis=-1)
        draw = self.build_participant_sampler(lambda repeats: repeats @ by_participant)
        return run_tasks_in_order(map(draw, iterate_chunk_sizes(replicates, len(self.participant_starts))))

    def _get_broadcast_shape(self, values: ArrayOrFloat) -> tuple[int, ...]:
        return np.shape(values) or self.weights.shape
