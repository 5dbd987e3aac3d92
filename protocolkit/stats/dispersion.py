"""Standard deviations and limits of agreement of normal values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from protocolkit.stats import clusters
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import NO_VARIATION
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, divide


def estimate_standard_deviation(sd: Array, df: Array, method: str) -> Estimate:
    """Return `sd` with the chi-square interval of a variance on `df`."""

    def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
        return sd * np.sqrt(df / special.chdtri(df, tail)), sd * np.sqrt(df / special.chdtri(df, 1 - tail))

    def compute_tails(null: float) -> ArrayPair:
        statistic = df * divide(sd, max(null, 0)) ** 2
        return special.chdtrc(df, statistic), special.chdtr(df, statistic)

    estimate = Estimate(
        value=sd, method=method, limits=compute_limits, tails=compute_tails, se=divide(sd, np.sqrt(2 * df)), df=df
    )
    return estimate.mask_interval(~(sd > 0), NO_VARIATION)


def compute_noncentral_t_cdf(t: Array, df: Array, noncentrality: Array) -> Array:
    """Return P(T <= `t`). In an extreme tail scipy returns NaN, which is replaced by 0 or 1."""
    probability = special.nctdtr(df, noncentrality, t)
    return np.where(np.isnan(probability) & np.isfinite(t * df * noncentrality), t > noncentrality, probability)


@dataclass(frozen=True)
class DifferenceMoments:
    mean: Array
    sd: Array
    df: Array  # of the SD
    size: Array  # the number of independent values that would give the mean its variance

    def estimate_limit(self, multiplier: float, method: str) -> Estimate:
        """Estimate the mean plus `multiplier` SDs by the noncentral t, which is exact for independent values."""
        mean_se = divide(self.sd, np.sqrt(self.size))
        noncentrality = multiplier * np.sqrt(self.size)

        def compute_limits(tail: ArrayOrFloat) -> ArrayPair:
            lower = special.nctdtrit(self.df, noncentrality, tail)
            upper = -special.nctdtrit(self.df, -noncentrality, tail)
            return self.mean + mean_se * lower, self.mean + mean_se * upper

        def compute_tails(null: float) -> ArrayPair:
            t = divide(null - self.mean, mean_se)
            return compute_noncentral_t_cdf(t, self.df, noncentrality), compute_noncentral_t_cdf(
                -t, self.df, -noncentrality
            )

        se = self.sd * np.sqrt(divide(1, self.size) + divide(multiplier**2, 2 * self.df))
        estimate = Estimate(
            value=self.mean + multiplier * self.sd, method=method, limits=compute_limits, tails=compute_tails, se=se
        )
        return estimate.mask_interval(~(self.sd > 0), NO_VARIATION)


def combine_agreement_limits(lower: Estimate, upper: Estimate) -> Estimate:
    """Return the interval between the outer confidence limits of `lower` and `upper`. Its value is their midpoint."""
    return Estimate(
        value=(lower.value + upper.value) / 2,
        method=upper.method,
        limits=lambda tail: (lower.limits(tail)[0], upper.limits(tail)[1]),
        tails=lambda null: (lower.tails(null)[0], upper.tails(null)[1]),
        reason=upper.reason,
    )


def summarize_repeated_differences(
    mean: Array, cluster_squares: Array, deviations: Array, sizes: Array
) -> DifferenceMoments:
    """Return the moments of Bland and Altman (2007) for a varying true value: between plus within variance.

    `deviations` from `mean`, their squares (`cluster_squares`) and `sizes` are totals by participant.
    """
    row_count = sizes.sum(axis=-1)
    participant_count = clusters.count_clusters(sizes)
    squares = cluster_squares.sum(axis=-1)
    between = np.minimum(np.sum(deviations**2 / np.where(sizes > 0, sizes, 1), axis=-1), squares)
    typical_size = divide(row_count - clusters.compute_max_design_effect(sizes), participant_count - 1)
    within_df = np.maximum(row_count - participant_count, 1)
    between_component = divide(between, (participant_count - 1) * typical_size)
    within_component = (squares - between) / within_df * (1 - divide(1, typical_size))
    variance = between_component + within_component
    # Satterthwaite's df. Participants with more pairs weigh more in the between mean square, which lowers its df.
    within = (squares - between) / within_df
    expected = sizes * np.maximum(variance - within, 0)[:, None] + within[:, None] * (sizes > 0)
    between_df = (participant_count - 1) * divide(
        expected.sum(axis=-1) ** 2, participant_count * np.sum(expected**2, axis=-1)
    )
    df = divide(variance**2, divide(between_component**2, between_df) + within_component**2 / within_df)
    # Those df assume independent pairs of equal variance within a participant. The cluster variance assumes neither.
    variance_of_variance = clusters.compute_cluster_variance(
        clusters.compute_influences(cluster_squares, sizes), participant_count
    )
    df = np.fmin(df, divide(2 * divide(squares, row_count) ** 2, variance_of_variance))
    variance_of_mean = clusters.compute_cluster_variance(
        clusters.compute_influences(deviations, sizes), participant_count
    )
    return DifferenceMoments(
        mean, as_float_array(np.sqrt(variance)), df, np.fmin(row_count, divide(variance, variance_of_mean))
    )
