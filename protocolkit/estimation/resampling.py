"""Bootstrap replicates and posterior draws of a diagnostic study, as weights on its distinct rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from protocolkit.estimation.sample import ReplicateSampler, Sample, iterate_chunk_sizes
from protocolkit.stats import clusters
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import build_lazy_estimate, build_percentile_estimate
from protocolkit.stats.numerics import Array, ArrayPair, as_float_array
from protocolkit.stats.random_stream import RandomStream
from protocolkit.stats.ranks import Ranking

_CELLS_PER_CHUNK = 1_000_000  # the size of a chunk decides which random number goes where, so it must not change
_ROWS_PER_BINOMIAL = 12  # drawing one multinomial count costs as much as drawing this many rows


@dataclass(frozen=True)
class Replicates:
    cells: Sample  # the study's rows, or one for each distinct row
    sizes: Iterable[int]  # of the chunks
    draw: ReplicateSampler  # weights of shape (replicates, cells)


def rank_joint_levels(columns: Iterable[Array]) -> Ranking:
    """Rank the rows lexicographically by `columns`. Missing and indeterminate values are levels too."""
    joint = Ranking(np.zeros((1, 1), dtype=np.intp), 1)
    for column in columns:
        ranking = Ranking.from_values(np.nan_to_num(column, nan=-np.inf))
        joint = (
            ranking
            if joint.rank_count == 1
            else Ranking.from_values(joint.dense_rank * ranking.rank_count + ranking.dense_rank)
        )
    return joint


def collapse_duplicate_rows(study: Sample, names: Iterable[str]) -> tuple[Sample, Ranking]:
    """Return the distinct rows in `names` with their counts, independent of the file's order, and each row's cell."""
    cell = rank_joint_levels(study[name] for name in names)
    representative = np.empty(cell.rank_count, dtype=np.intp)
    representative[cell.dense_rank[0]] = np.arange(cell.dense_rank.size)
    columns = {name: column[:, representative] for name, column in study.columns.items()}
    return replace(study, columns=columns, recorded={}, weights=cell.sum_by_rank(study.weights), participant=None), cell


def build_bootstrap_replicates(
    study: Sample, strata: list[str], scores: Iterable[str], replicates: int, stream: RandomStream
) -> Replicates:
    """Resample rows within the joint levels of `strata`; or participants, if rows are clustered."""
    cells, cell = collapse_duplicate_rows(study, (*strata, *scores))
    if study.participant is not None:
        sizes = iterate_chunk_sizes(replicates, study.weights.size, _CELLS_PER_CHUNK)
        participant_index = study.participant_index
        if (
            2 * cell.rank_count > study.weights.size
        ):  # so few rows are duplicates that merging them costs more than it saves
            return Replicates(
                study, sizes, study.build_participant_sampler(lambda repeats: repeats.take(participant_index, axis=-1))
            )
        draw = study.build_participant_sampler(
            lambda repeats: cell.sum_by_rank(repeats.take(participant_index, axis=-1))
        )
        return Replicates(cells, sizes, draw)
    stratum = rank_joint_levels(cells[name] for name in strata).dense_rank[0]
    draws = [
        _build_stratum_sampler(counts, stream)
        for counts in np.split(cells.weights[0], np.flatnonzero(np.diff(stratum)) + 1)
    ]

    def draw_all_strata(size: int) -> Callable[[], Array]:
        tasks = [draw(size) for draw in draws]
        return lambda: np.hstack([task() for task in tasks])

    return Replicates(cells, iterate_chunk_sizes(replicates, cell.rank_count), draw_all_strata)


def _build_stratum_sampler(counts: Array, stream: RandomStream) -> ReplicateSampler:
    row_count = round(counts.sum())
    cell_count = len(counts)
    if row_count > _ROWS_PER_BINOMIAL * cell_count:
        return lambda size: partial(as_float_array, stream.draw_multinomial(row_count, counts / row_count, size))
    cell = np.repeat(np.arange(cell_count), counts.astype(int))

    def count_draws(row_indices: Array) -> Array:
        return Ranking(row_indices if row_count == cell_count else cell.take(row_indices), cell_count).sum_by_rank(None)

    return lambda size: partial(count_draws, stream.draw_integers(row_count, (size, row_count)))


def estimate_from_replicates(
    sample: Sample,
    values: Mapping[str, Array],
    methods: Mapping[str, str],
    replicate: Callable[[Sample, RandomStream], Iterable[Mapping[str, Array]]],
) -> dict[str, Estimate]:
    """Return percentile intervals for the names in `methods`. `replicate` yields chunks of one study's replicates."""

    @cache
    def build_estimates() -> dict[str, Estimate]:
        stream = sample.open_random_stream("replicates")
        empty_chunks = [{name: np.full(1, np.nan) for name in methods}]
        studies = [
            list(replicate(study, stream)) if study.weights.size else empty_chunks for study in sample.iterate_studies()
        ]
        participants = None if sample.participant is None else sample.count_independent_units()
        estimates = {}
        for name, method in methods.items():
            draws = np.broadcast_arrays(*(np.concatenate([chunk[name] for chunk in study]) for study in studies))
            estimates[name] = _build_enclosing_estimate(values[name], np.array(draws), method, participants)
        return estimates

    if sample.batch_size == 1 and not sample.only_values:
        return build_estimates()

    def defer_estimate(name: str) -> Estimate:
        return build_lazy_estimate(values[name], methods[name], lambda: build_estimates()[name])

    return {name: defer_estimate(name) for name in methods}


def _build_enclosing_estimate(value: Array, draws: Array, method: str, participants: Array | None) -> Estimate:
    """Return the percentile interval widened to contain `value`, which posterior draws never reach at 0% or 100%."""
    percentile_estimate = build_percentile_estimate(value, draws, method, clusters=participants)

    def compute_limits(tail: Array | float) -> ArrayPair:
        lower, upper = percentile_estimate.limits(tail)
        return np.minimum(lower, value), np.maximum(upper, value)

    def compute_tails(null: float) -> ArrayPair:
        above, below = percentile_estimate.tails(null)
        return np.maximum(above, 0.5 * (value <= null)), np.maximum(below, 0.5 * (value >= null))

    estimate = replace(percentile_estimate, limits=compute_limits, tails=compute_tails)
    return estimate if participants is None else estimate.mask_interval(participants < 2, clusters.TOO_FEW_CLUSTERS)
