"""Scores of simulated readers (a Roe-Metz model), whose AUCs vary as the assumed variance components say."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import special

from protocolkit.estimation.sizing.random_draws import RowSampler, compute_binormal_scores
from protocolkit.kinds.reader_study.variance_components import VarianceComponents
from protocolkit.plan.model import Variable
from protocolkit.stats.numerics import Array, as_float_array
from protocolkit.stats.ranks import Ranking

_CORRELATIONS = as_float_array([0, 0.2, 0.4, 0.6, 0.75, 0.9, 0.97, 1])
_CALIBRATION_ROWS = 20_000


def calibrate_score_correlations(
    components: VarianceComponents, areas: Sequence[float], prevalence: float, variable: Variable
) -> tuple[float, float, float]:
    """Return the latent correlations that give Cov1, Cov2 and Cov3, for modalities with the AUCs in `areas`.

    Binormal scores determine the error variance, which can differ from the assumed one. So this matches Var - Cov1 and
    Cov2 - Cov3 where modalities are compared, and otherwise the covariances themselves.
    """
    diseased = np.arange(2 * _CALIBRATION_ROWS) % 2 == 0
    common, noise = np.random.default_rng(0).standard_normal((2, 2 * _CALIBRATION_ROWS))
    latent = _CORRELATIONS[:, None] * common + np.sqrt(1 - _CORRELATIONS[:, None] ** 2) * noise

    def compute_influences(area: float) -> Array:
        """Return each case's influence value on an AUC of `area`, at each correlation with the last row."""
        placements = Ranking.from_values(compute_binormal_scores(latent, diseased, area, variable)).compute_placements(
            as_float_array(diseased), as_float_array(~diseased)
        )
        deviations = np.where(diseased, placements.first, placements.second) - placements.area[:, None]
        return as_float_array(deviations / np.sqrt(np.where(diseased, prevalence, 1 - prevalence)))

    def compute_unshared_variance(first: Array, second: Array) -> Array:
        """Return the variance minus the covariance, at each correlation."""
        return as_float_array(np.mean((first - second[-1]) ** 2 + (second - first[-1]) ** 2, axis=-1) / 2)

    def interpolate_correlation(target: float, curve: Array) -> float:
        return float(np.interp(-target, -curve, _CORRELATIONS))

    modality_influences = [compute_influences(area) for area in areas]
    within = np.mean([compute_unshared_variance(values, values) for values in modality_influences], axis=0)
    across = np.mean(
        [compute_unshared_variance(*pair) for pair in combinations(modality_influences, 2)] or [within], axis=0
    )
    error = components.error if len(areas) > 1 else within[0]
    unshared_variance = min(error - components.cov3, across[0])
    case_only = interpolate_correlation(unshared_variance, across)
    same_modality = interpolate_correlation(unshared_variance - max(components.cov2 - components.cov3, 0), within)
    return interpolate_correlation(error - components.cov1, across), max(same_modality, case_only), case_only


def draw_reader_aucs(
    draw: RowSampler, components: VarianceComponents, areas: Sequence[float], reader_count: int
) -> Array:
    """Draw each reader's AUC on the probit scale. Return shape (modalities, readers, studies, 1)."""
    reader_variance = components.interaction if components.reader is None else components.reader
    effects = np.sqrt(reader_variance) * draw.random.standard_normal((reader_count, draw.study_count, 1))
    effects = effects + np.sqrt(components.interaction) * draw.random.standard_normal((len(areas), *effects.shape))
    centres = special.ndtri(as_float_array(areas))[:, None, None, None]
    probit_slope = np.sqrt(2 * np.pi) * np.exp(centres**2 / 2)
    adjusted_centres = centres * np.sqrt(
        1 + probit_slope**2 * (reader_variance + components.interaction)
    )  # keeps the mean AUC
    return as_float_array(np.clip(special.ndtr(adjusted_centres + probit_slope * effects), 1e-6, 1 - 1e-6))


def draw_latent_scores(
    draw: RowSampler,
    correlations: tuple[float, float, float],
    modality_count: int,
    reader_count: int,
    has_algorithm: bool,
) -> list[Array]:
    """Draw standard normal columns, in the order of `analysis.outcomes`."""
    same_reader, same_modality, case_only = correlations
    reader_variance = min(max(same_reader - case_only, 0), 1 - same_modality)
    case_effect = np.sqrt(case_only) * draw.draw_normal()
    reader_effects = [np.sqrt(reader_variance) * draw.draw_normal() for _ in range(reader_count)]
    columns = []
    for _ in range(modality_count):
        modality_score = case_effect + np.sqrt(same_modality - case_only) * draw.draw_normal()
        columns += [
            modality_score + reader_effect + np.sqrt(1 - same_modality - reader_variance) * draw.draw_normal()
            for reader_effect in reader_effects
        ]
    return [*columns, case_effect + np.sqrt(1 - case_only) * draw.draw_normal()] if has_algorithm else columns
