"""Outcome models. A `draw_` function takes the rows and each row's parameter, and returns one array per outcome."""

from __future__ import annotations

import numpy as np
from scipy import special, stats

from benchmarks.validation.combinations.enrolment import Rows
from benchmarks.validation.combinations.options import PREVALENCE

Columns = list[np.ndarray]

SCORE_CORRELATION = 0.5
DISCORDANCE = 0.3
COMPARATOR_ACCURACY = 0.65
COMPARATOR_AUC = 0.7
UNEQUAL_SDS = (0.8, 1.25)  # of the treated arms, and of the control arm
RATING_PREVALENCE = 0.4
BIAS = 0.3
MEAN_HAZARD = 1.4  # follow-up is uniform on (0.5, 1)
READER_COUNT = 5
READER_SD = 0.02
INTERACTION_SD = 0.01
# Variance components of a reader's latent score: case, case by modality, case by reader, residual.
READER_VARIANCES = (0.3, 0.1, 0.3, 0.3)


def draw_binary(rows: Rows, probability: np.ndarray) -> Columns:
    return [rows.draw_uniform() < probability]


def draw_binary_with_covariate(rows: Rows, probability: np.ndarray) -> Columns:
    """The covariate has no effect, which is what `assume` means for an adjusted binary outcome."""
    return [*draw_binary(rows, probability), rows.draw_normal()]


def draw_normal(rows: Rows, mean: np.ndarray) -> Columns:
    return [mean + rows.draw_normal()]


def draw_scaled_normal(rows: Rows, sd: np.ndarray) -> Columns:
    return [sd * rows.draw_normal()]


def draw_heteroscedastic_with_covariate(rows: Rows, mean: np.ndarray) -> Columns:
    covariate = rows.draw_normal()
    sd = np.where(rows.arm == rows.arm.max(), UNEQUAL_SDS[1], UNEQUAL_SDS[0])
    return [mean + 0.7 * covariate + sd * rows.draw_normal(), covariate]


def draw_linear_response(rows: Rows, slope: np.ndarray) -> Columns:
    predictor = rows.draw_normal()
    return [slope * predictor + rows.draw_normal(), predictor]


def draw_paired_normal(rows: Rows, mean_difference: np.ndarray) -> Columns:
    second = 2 * rows.draw_normal()
    return [second + mean_difference + rows.draw_normal(), second]


def draw_biased_pair(rows: Rows, sd: np.ndarray) -> Columns:
    second = 3 * rows.draw_normal()
    return [second + BIAS + sd * rows.draw_normal(), second]


def draw_repeats(rows: Rows, within_sd: np.ndarray) -> Columns:
    true_value = 50 + 3 * rows.draw_normal()
    return [true_value + within_sd * rows.draw_normal() for _ in range(2)]


def draw_correlated_pair(rows: Rows, correlation: np.ndarray) -> Columns:
    return rows.draw_correlated(2, correlation)


def _draw_binary_pair(rows: Rows, first: np.ndarray, second: float | np.ndarray, both: np.ndarray) -> Columns:
    """`first`, `second` and `both` are the marginal and joint probabilities of a positive result."""
    uniform = rows.draw_uniform()
    return [uniform < first, (first - both <= uniform) & (uniform < first - both + second)]


def draw_paired_binary(rows: Rows, probability: np.ndarray) -> Columns:
    both = (probability + COMPARATOR_ACCURACY - DISCORDANCE) / 2
    return _draw_binary_pair(rows, probability, COMPARATOR_ACCURACY, both)


def draw_ratings(rows: Rows, kappa: np.ndarray) -> Columns:
    positive = np.full_like(kappa, RATING_PREVALENCE)
    return _draw_binary_pair(rows, positive, positive, positive**2 + kappa * positive * (1 - positive))


def draw_test_result(rows: Rows, accuracy: np.ndarray) -> Columns:
    return [is_correct == rows.is_diseased for is_correct in draw_binary(rows, accuracy)]


def draw_paired_test_results(rows: Rows, accuracy: np.ndarray) -> Columns:
    return [is_correct == rows.is_diseased for is_correct in draw_paired_binary(rows, accuracy)]


def _shift_diseased(rows: Rows, noise: np.ndarray, auc: float | np.ndarray) -> np.ndarray:
    return noise + rows.is_diseased * np.sqrt(2) * special.ndtri(auc)


def draw_score(rows: Rows, auc: np.ndarray) -> Columns:
    return [_shift_diseased(rows, rows.draw_normal(), auc)]


def draw_paired_scores(rows: Rows, auc: np.ndarray) -> Columns:
    first, second = rows.draw_correlated(2, SCORE_CORRELATION)
    return [_shift_diseased(rows, first, auc), _shift_diseased(rows, second, COMPARATOR_AUC)]


def draw_survival(rows: Rows, hazard_ratio: np.ndarray) -> Columns:
    """The mean hazard is fixed, so the expected number of events is nearly the same under every hypothesis."""
    hazard = MEAN_HAZARD * hazard_ratio / hazard_ratio.mean()
    event_time = -special.log_ndtr(rows.draw_normal()) / hazard
    follow_up = rows.generator.uniform(0.5, 1, rows.shape)
    return [event_time <= follow_up, np.minimum(event_time, follow_up)]


def compute_event_probability(hazard: np.ndarray) -> np.ndarray:
    return 1 - 2 * (np.exp(-hazard / 2) - np.exp(-hazard)) / hazard


def draw_reader_scores(rows: Rows, auc: np.ndarray) -> Columns:
    """A Roe-Metz model, with the readers' random effects on the AUC scale. Columns are by modality, then reader."""
    case_sd, modality_sd, reader_sd, residual_sd = np.sqrt(READER_VARIANCES)
    case = case_sd * rows.draw_normal()
    case_by_reader = [reader_sd * rows.draw_normal() for _ in range(READER_COUNT)]
    reader_effects = rows.generator.normal(0, READER_SD, (READER_COUNT, rows.study_count, 1))
    columns = []
    for modality_auc in (auc, COMPARATOR_AUC):
        case_by_modality = case + modality_sd * rows.draw_normal()
        for reader_effect, reader_noise in zip(reader_effects, case_by_reader, strict=True):
            reader_auc = modality_auc + reader_effect + rows.generator.normal(0, INTERACTION_SD, reader_effect.shape)
            noise = case_by_modality + reader_noise + residual_sd * rows.draw_normal()
            columns.append(_shift_diseased(rows, noise, reader_auc))
    return columns


def compute_pilot_components(auc: float, case_count: int = 100) -> dict[str, float]:
    """Return the first-order Obuchowski-Rockette components of `draw_reader_scores`, as `assume.pilot` names them."""

    def compute_covariance(first_auc: float, second_auc: float, correlation: float) -> float:
        # Two comparisons of a diseased with a healthy case that share one of the two correlate by half as much.
        normal = stats.multivariate_normal(cov=[[1, correlation / 2], [correlation / 2, 1]], seed=0)
        placement_covariance = normal.cdf(special.ndtri([first_auc, second_auc])) - first_auc * second_auc
        return float(placement_covariance / (case_count * PREVALENCE * (1 - PREVALENCE)))

    def compute_within_modality(correlation: float) -> float:
        return sum(compute_covariance(area, area, correlation) for area in (auc, COMPARATOR_AUC)) / 2

    case, modality, reader, _ = READER_VARIANCES
    components = {
        "var_r": READER_SD**2,
        "var_tr": INTERACTION_SD**2,
        "var_error": compute_within_modality(1),
        "cov1": compute_covariance(auc, COMPARATOR_AUC, case + reader),
        "cov2": compute_within_modality(case + modality),
        "cov3": compute_covariance(auc, COMPARATOR_AUC, case),
    }
    return {"cases": case_count, **{name: round(value, 6) for name, value in components.items()}}
