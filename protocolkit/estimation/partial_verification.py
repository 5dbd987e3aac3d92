"""The Begg-Greenes correction of partial verification: verified rows are reweighted within each stratum."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from protocolkit.estimation.resampling import Replicates, collapse_duplicate_rows, rank_joint_levels
from protocolkit.estimation.sample import Sample, iterate_chunk_sizes
from protocolkit.plan.model import Analysis
from protocolkit.stats.numerics import Array, as_float_array, divide
from protocolkit.stats.random_stream import RandomStream
from protocolkit.stats.ranks import Ranking

UNVERIFIED_LEVEL = "nobody was verified in one level of the variables that decide verification"
JEFFREYS_PRIOR_WEIGHT = 0.5
POSTERIOR_DRAWS = 40_000
MIN_POSTERIOR_DRAWS = 1_000  # for binary tests; a simulation takes the minimum
_LEVEL_COLUMN = " level"  # no variable can have this name


@dataclass(frozen=True)
class VerificationStrata:
    level: Ranking
    verified: Array

    @classmethod
    def from_sample(cls, sample: Sample, analysis: Analysis) -> VerificationStrata:
        return cls(
            rank_joint_levels(_get_verification_columns(sample, analysis).values()),
            np.isfinite(sample[str(analysis.reference)]),
        )

    def correct_weights(self, weights: Array) -> Array:
        """Return each verified row's weight over the verified proportion of its level; 0 for the other rows."""
        verified_weights = weights * self.verified
        level_totals = self.level.sum_by_rank(weights)
        verified_totals = self.level.sum_by_rank(verified_weights)
        return as_float_array(
            verified_weights
            * self.level.expand_to_rows(np.where(verified_totals > 0, divide(level_totals, verified_totals), 0))
        )

    def has_unverified_level(self, weights: Array) -> Array:
        return np.asarray(
            np.any((self.level.sum_by_rank(weights) > 0) & (self.level.sum_by_rank(weights * self.verified) == 0), -1)
        )


def _get_verification_columns(sample: Sample, analysis: Analysis) -> dict[str, Array]:
    """Return the columns as recorded, since an indeterminate result prompts verification however it is counted."""
    names = (*filter(None, [analysis.by]), *analysis.options["verified_by"])
    return {name: sample.recorded.get(name, sample[name]) for name in names}


def compute_prior_scale(study: Sample) -> float:
    """Return the mean number of rows per participant, which scales the prior from half a row to half a participant."""
    return 1.0 if study.participant is None else study.weights.size / len(study.participant_starts)


def build_jeffreys_replicates(study: Sample, analysis: Analysis, replicates: int, stream: RandomStream) -> Replicates:
    """Return corrected weights under the Dirichlet posterior with half a diseased and half a healthy row per level.

    Each row, or each participant of clustered rows, gets an exponential weight. The prior rows take their test results
    from a verified row of their level, redrawn in each replicate. They are split evenly between the results of a binary
    test that varies within the level, as healthy donors would understate the uncertainty of few diseased rows.
    """
    reference = str(analysis.reference)
    strata = VerificationStrata.from_sample(study, analysis)
    study = replace(study, columns={**study.columns, _LEVEL_COLUMN: as_float_array(strata.level.dense_rank)})
    observed, cell = collapse_duplicate_rows(study, (_LEVEL_COLUMN, reference, *analysis.outcomes))
    donors = np.flatnonzero(np.isfinite(observed[reference][0]))
    varied = [reference, *(name for name in analysis.outcomes if _varies_within_level(observed, name))]
    variants = as_float_array(np.indices((2,) * len(varied))).reshape(len(varied), -1)
    copy_count = variants.shape[1]
    # The observed rows are followed by copies of each verified one, in every variant.
    columns = {
        name: np.hstack([column, *[column[:, donors]] * copy_count]) for name, column in observed.columns.items()
    }
    for name, values in zip(varied, variants, strict=True):
        columns[name][:, cell.rank_count :] = np.repeat(values, len(donors))
    padding = ((0, 0), (0, copy_count * len(donors)))
    cells = replace(observed, columns=columns, weights=np.pad(observed.weights, padding))
    verification = VerificationStrata(
        Ranking(cells[_LEVEL_COLUMN].astype(np.intp), strata.level.rank_count), np.isfinite(cells[reference])
    )
    donor_of_row = np.repeat(np.arange(len(donors)), observed.weights[0, donors].astype(int))
    _, starts, sizes = np.unique(
        observed[_LEVEL_COLUMN][0, donors[donor_of_row]], return_index=True, return_counts=True
    )

    scale = compute_prior_scale(study)

    def draw_chunk(size: int) -> Callable[[], Array]:
        if study.participant is None:
            weights = stream.draw_gamma(observed.weights[0], (size, cell.rank_count))
        else:
            participant_weights = stream.draw_exponential((size, len(study.participant_starts)))
            weights = cell.sum_by_rank(participant_weights[:, study.participant_index])
        weights = np.pad(weights, padding)
        donor = donor_of_row[starts + stream.draw_indices(sizes, size)]
        for copy in range(copy_count):
            cell_index = cell.rank_count + copy * len(donors) + donor
            weights[np.arange(size)[:, None], cell_index] = scale * stream.draw_gamma(
                2 * JEFFREYS_PRIOR_WEIGHT / copy_count, donor.shape
            )
        return partial(verification.correct_weights, weights)

    return Replicates(
        cells,
        iterate_chunk_sizes(replicates, cell.rank_count if study.participant is None else cell.dense_rank.size),
        draw_chunk,
    )


def _varies_within_level(cells: Sample, test: str) -> bool:
    levels = cells[_LEVEL_COLUMN][0]
    results = cells[test][0]
    return cells.variables[test].type == "binary" and bool(np.isin(levels[results == 0], levels[results == 1]).any())


def compute_verification_details(sample: Sample, analysis: Analysis) -> dict[str, Any]:
    """Return the counts of all, verified and diseased rows in each level of one real study."""
    if not analysis.options["verified_by"]:
        return {}
    strata = VerificationStrata.from_sample(sample, analysis)
    columns = _get_verification_columns(sample, analysis)
    masks = {"rows": True, "verified": strata.verified, "diseased": sample[str(analysis.reference)] == 1}
    counts = {name: strata.level.sum_by_rank(sample.weights * mask)[0] for name, mask in masks.items()}

    def format_level(name: str, value: float) -> str:
        if np.isfinite(value):
            return sample.variables[name].labels[int(value)]
        return "missing" if np.isnan(value) else "indeterminate"

    levels = [
        {
            "levels": {name: format_level(name, column[0, row]) for name, column in columns.items()},
            **{name: int(count[level]) for name, count in counts.items()},
        }
        for level, row in zip(*np.unique(strata.level.dense_rank, return_index=True), strict=True)
    ]
    return {"verification": levels}
