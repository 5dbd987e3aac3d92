"""The empirical ROC curve, with straight lines across ties."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from protocolkit.stats.numerics import Array, ArrayPair, as_float_array, divide
from protocolkit.stats.random_stream import RandomStream
from protocolkit.stats.ranks import Ranking, compute_weight_below

_TOLERANCE = 1e-12
_PRIOR_AT_EACH_END = 0.25


@dataclass(frozen=True)
class RocCurve:
    """The weight of diseased and of healthy rows at each rank of an ascending score: shape (..., ranks)."""

    diseased: Array
    healthy: Array

    @classmethod
    def from_ranking(cls, by_disease: Ranking, weights: Array) -> RocCurve:
        """Build from a ranking that `split_by_disease` returned."""
        healthy, diseased = np.split(by_disease.sum_by_rank(weights), 2, axis=-1)
        return cls(diseased, healthy)

    @property
    def area(self) -> Array:
        return divide(np.vecdot(self.diseased, compute_weight_below(self.healthy)), self._pair_count)

    def compute_partial_area(self, lowest: float, highest: float) -> Array:
        """Return the area between the specificities `lowest` and `highest`, not rescaled."""

        def integrate_to(rate: float, start: Array, width: Array) -> Array:
            distance = rate - start
            within = np.clip(distance, 0, width)
            return as_float_array(within**2 / np.maximum(2 * width, _TOLERANCE) + np.maximum(distance - width, 0))

        segments = self._compute_segments(1 - lowest)
        excluded = integrate_to(1 - highest, *segments) if highest < 1 else 0
        return self._average_over_diseased(integrate_to(1 - lowest, *segments) - excluded)

    def interpolate_sensitivity(self, specificity: float) -> Array:
        """Return the sensitivity at `specificity` by linear interpolation; on a vertical segment, its maximum."""
        start, width = self._compute_segments(1 - specificity)
        distance = 1 - specificity - start
        fractions = np.where(width > 0, np.clip(divide(distance, width), 0, 1), np.heaviside(distance + _TOLERANCE, 1))
        return self._average_over_diseased(fractions)

    def compute_rates(self) -> ArrayPair:
        """Return the false-positive rate and the sensitivity with each rank as the lowest positive one."""
        return _compute_upper_proportions(self.healthy), _compute_upper_proportions(self.diseased)

    def find_max_youden_index(self) -> ArrayPair:
        """Return the maximum of sensitivity + specificity - 1, and the highest rank that attains it."""
        false_positives, sensitivity = self.compute_rates()
        index = sensitivity - false_positives
        best = index.max(axis=-1, keepdims=True)
        return best[..., 0], index.shape[-1] - 1 - np.argmax((index >= best - _TOLERANCE)[..., ::-1], axis=-1)

    def compute_plot_points(self, resolution: float = 0.002) -> ArrayPair:
        """Return the points of one curve from (0, 0) to (1, 1), thinned with an error below `resolution`."""
        x, y = (np.append(0, rate.ravel()[::-1]) for rate in self.compute_rates())
        cell = np.floor((x + y) / resolution)
        is_kept = (np.diff(cell, prepend=-1) != 0) | (np.diff(cell, append=np.inf) != 0)
        return x[is_kept], y[is_kept]

    def add_prior_weights(self, prior_weights: Array) -> RocCurve:
        """Return replicate curves with the `prior_weights` of `draw_prior_weights` at both ends."""
        return RocCurve(
            np.hstack([prior_weights[0], self.diseased, prior_weights[1]]),
            np.hstack([prior_weights[2], self.healthy, prior_weights[3]]),
        )

    @property
    def _pair_count(self) -> Array:
        return as_float_array(self.diseased.sum(axis=-1) * self.healthy.sum(axis=-1))

    def _compute_segments(self, rate: float) -> ArrayPair:
        """Return the start and width on the false-positive axis of the top ranks. The others lie beyond `rate`."""
        from_top = np.cumsum(self.healthy[..., ::-1], axis=-1)
        total = from_top[..., -1:]
        rank_count = 1 + np.max(np.count_nonzero(from_top <= total * (rate + 2 * _TOLERANCE), axis=-1))
        width = divide(self.healthy[..., -rank_count:], self.healthy.sum(axis=-1, keepdims=True))
        return divide(from_top[..., :rank_count][..., ::-1], total) - width, width

    def _average_over_diseased(self, top_rank_values: Array) -> Array:
        """Return the mean of `top_rank_values` over the diseased rows. Lower ranks count as 0."""
        values = np.zeros(self.diseased.shape)
        values[..., -top_rank_values.shape[-1] :] = top_rank_values
        return divide(np.vecdot(self.diseased, values), self.diseased.sum(axis=-1))


def draw_prior_weights(stream: RandomStream, replicates: int) -> Array:
    """Draw prior weights: half a row of each state on average, split between the two ends of the scale.

    No resample holds a healthy score above the highest one seen, so without this the lower 95% limit of a partial area
    lies above the truth in up to 10% of studies of 25 + 25.
    """
    return stream.draw_gamma(_PRIOR_AT_EACH_END, (4, replicates, 1))


def split_by_disease(ranking: Ranking, disease: Array) -> Ranking:
    """Return the healthy rows' ranks followed by the diseased rows', so that one pass sums both."""
    return Ranking(ranking.dense_rank + ranking.rank_count * disease, 2 * ranking.rank_count)


def merge_collinear_thresholds(ranking: Ranking, disease: Array) -> Ranking:
    """Merge adjacent ranks that hold only one disease state. The curve is unchanged under any weights."""
    states = RocCurve.from_ranking(split_by_disease(ranking, disease), np.ones(1))
    state_codes = (2 * (states.diseased > 0) + (states.healthy > 0)).ravel()
    merged = np.cumsum((np.diff(state_codes, prepend=-1) != 0) | (state_codes == 3)) - 1
    return Ranking(merged[ranking.dense_rank], int(merged[-1]) + 1)


def _compute_upper_proportions(rank_weights: Array) -> Array:
    from_top = np.cumsum(rank_weights[..., ::-1], axis=-1)[..., ::-1]
    return divide(from_top, from_top[..., :1])
