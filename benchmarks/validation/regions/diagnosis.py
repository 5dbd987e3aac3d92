"""Diagnostic accuracy. Scores are binormal, and 40% of the rows have the disease."""

import numpy as np
from scipy import integrate, special

from benchmarks.validation.dictionary import PARTLY_VERIFIED, REFERENCE
from benchmarks.validation.simulation import Region, RowSampler, Studies, add_clustered_region

PREVALENCE = 0.4
SIZES = (40, 80, 200)
AUCS = (0.7, 0.85, 0.95)
TESTS = ((0.7, 0.8), (0.85, 0.9), (0.95, 0.8), (0.9, 0.98))  # sensitivity and specificity
DIAGNOSTIC = {"design": "diagnostic-accuracy", "more": REFERENCE}
PARTIAL = {"design": "diagnostic-accuracy", "more": PARTLY_VERIFIED}
_READER_COUNT = 4


def _draw_disease(rows: RowSampler):
    return rows.draw_uniform() < PREVALENCE


def _classify_latent(latent, disease, test):
    return special.ndtr(latent) < np.where(disease, test[0], 1 - test[1])


def _compute_predictive_values(test, prevalence=PREVALENCE):
    true_positive = prevalence * test[0]
    true_negative = (1 - prevalence) * test[1]
    false_positive = 1 - prevalence - true_negative
    false_negative = prevalence - true_positive
    return true_positive / (true_positive + false_positive), true_negative / (true_negative + false_negative)


def _compute_separation(auc):
    return np.sqrt(2) * special.ndtri(auc)


def draw_likelihood_ratios(rows: RowSampler, test):
    disease = _draw_disease(rows)
    positive = test[0] / (1 - test[1])
    negative = (1 - test[0]) / test[1]
    truth = {"positive_lr": positive, "negative_lr": negative, "diagnostic_odds_ratio": positive / negative}
    truth |= dict(zip(("ppv_at.0.1", "npv_at.0.1"), _compute_predictive_values(test, 0.1), strict=True))
    return Studies({"disease": disease, "call1": _classify_latent(rows.draw_normal(), disease, test)}, truth)


def _draw_two_tests(rows: RowSampler, test, loss):
    disease = _draw_disease(rows)
    other = (test[0] - loss, test[1] - loss)
    first, second = rows.draw_correlated(2, 0.6)
    return {
        "disease": disease,
        "call1": _classify_latent(first, disease, test),
        "call2": _classify_latent(second, disease, other),
    }, other


def draw_predictive_values(rows: RowSampler, test, loss):
    columns, other = _draw_two_tests(rows, test, loss)
    differences = np.subtract(_compute_predictive_values(test), _compute_predictive_values(other))
    return Studies(columns, dict(zip(("ppv_difference", "npv_difference"), differences, strict=True)))


def _mask_unverified(rows: RowSampler, columns, negatives_verified):
    is_verified = rows.draw_uniform() < np.where(columns["call1"], 0.95, negatives_verified)
    return {**columns, "disease": np.where(is_verified, columns["disease"], np.nan)}


def draw_partly_verified(rows: RowSampler, test, negatives_verified):
    columns = _mask_unverified(rows, _draw_two_tests(rows, test, 0.05)[0], negatives_verified)
    truth = {"sensitivity.call1": test[0], "specificity.call1": test[1], "sensitivity_difference": 0.05}
    return Studies(columns, truth)


def _draw_scores(rows: RowSampler, *aucs):
    disease = _draw_disease(rows)
    latents = rows.draw_correlated(len(aucs), 0.6)
    scores = {f"read{index + 1}": latents[index] + _compute_separation(auc) * disease for index, auc in enumerate(aucs)}
    return {"disease": disease, **scores}


def draw_auc(rows: RowSampler, auc):
    return Studies(_draw_scores(rows, auc), {"auc": auc})


def draw_ordinal_auc(rows: RowSampler, auc):
    columns = _draw_scores(rows, auc)
    cuts = _compute_separation(auc) / 2 + np.array([-1.2, -0.4, 0.4, 1.2])
    healthy, diseased = (np.diff([0, *special.ndtr(cuts - mean), 1]) for mean in (0, _compute_separation(auc)))
    truth = diseased @ (np.cumsum(healthy) - healthy / 2)
    return Studies({**columns, "score1": np.searchsorted(cuts, columns["read1"])}, {"auc": truth})


def draw_two_aucs(rows: RowSampler, auc, loss):
    return Studies(_draw_scores(rows, auc, auc - loss), {"auc_difference": loss})


def draw_partial_auc(rows: RowSampler, auc):
    def compute_sensitivity(false_positives):
        return special.ndtr(_compute_separation(auc) + special.ndtri(false_positives))

    truth = {
        "partial_auc": integrate.quad(compute_sensitivity, 0, 0.2)[0],
        "sensitivity_at_specificity": compute_sensitivity(0.1),
    }
    return Studies(_draw_scores(rows, auc), truth)


def draw_partly_verified_auc(rows: RowSampler, auc):
    columns = _draw_scores(rows, auc)
    return Studies(
        _mask_unverified(rows, {**columns, "call1": columns["read1"] > _compute_separation(auc) / 2}, 0.4), {"auc": auc}
    )


def _draw_readings(rows: RowSampler, separations):
    """Draw from Roe and Metz's model. A score has variance 1, besides its reader's variance."""
    disease = _draw_disease(rows)
    case = rows.draw_normal()
    by_reader = [rows.draw_normal() for _ in range(_READER_COUNT)]
    skill = [rows.draw_study_effects() for _ in range(_READER_COUNT)]
    scores = []
    for separation in separations:
        shared = np.sqrt(0.3) * (case + rows.draw_normal())
        for reader in range(_READER_COUNT):
            reader_separation = separation + 0.2 * skill[reader] + 0.15 * rows.draw_study_effects()
            scores.append(
                reader_separation * disease + shared + np.sqrt(0.2) * (by_reader[reader] + rows.draw_normal())
            )
    return disease, scores


_READER_VARIANCE = 0.2**2 + 0.15**2


def draw_reader_aucs(rows: RowSampler, auc, loss):
    disease, scores = _draw_readings(rows, np.sqrt(2 + _READER_VARIANCE) * special.ndtri([auc, auc - loss]))
    columns = {f"read{index}": score for index, score in enumerate(scores, 1)}
    return Studies({"disease": disease, **columns}, {"auc_difference": loss, "auc.new": auc})


def draw_reader_calls(rows: RowSampler, sensitivity, loss):
    separations = 1 + np.sqrt(1 + _READER_VARIANCE) * special.ndtri([sensitivity, sensitivity - loss])
    disease, scores = _draw_readings(rows, separations)
    columns = {f"call{index}": score > 1 for index, score in enumerate(scores, 1)}
    return Studies({"disease": disease, **columns}, {"sensitivity_difference": loss, "sensitivity.new": sensitivity})


def _format_reader_analysis(prefix, readers):
    modalities = (
        f"{name}: {{{', '.join(f'r{reader}: {prefix}{first + reader}' for reader in range(readers))}}}"
        for name, first in (("new", 1), ("old", _READER_COUNT + 1))
    )
    return f"kind: reader-study, ratings: {{{', '.join(modalities)}}}"


def _build_regions(name, analysis, draw, grid, studies=1000, sizes=SIZES, protocol=DIAGNOSTIC, clusters=(20, 30, 60)):
    return add_clustered_region(
        Region(name, analysis, draw, grid, sizes, studies=studies, protocol=protocol), sizes=clusters
    )


PAIRED = "kind: compare-accuracy, tests: [call1, call2]"
LOSSES = (0, 0.05)
REGIONS = [
    *_build_regions(
        "one test", "kind: accuracy, test: call1, prevalences: [0.1]", draw_likelihood_ratios, {"test": TESTS}
    ),
    *_build_regions("two tests", PAIRED, draw_predictive_values, {"test": TESTS, "loss": LOSSES}, 750),
    *_build_regions(
        "partial verification",
        PAIRED,
        draw_partly_verified,
        {"test": TESTS[:2], "negatives_verified": (0.25, 0.5)},
        250,
        (100, 200),
        PARTIAL,
        (30, 60),
    ),
    *_build_regions("ROC of a marker", "kind: roc, test: read1", draw_auc, {"auc": AUCS}, 2000),
    *_build_regions("ROC of a 5-point score", "kind: roc, test: score1", draw_ordinal_auc, {"auc": AUCS}, 2000),
    *_build_regions("two ROC curves", "kind: roc, tests: [read1, read2]", draw_two_aucs, {"auc": AUCS, "loss": LOSSES}),
    *_build_regions(
        "part of a ROC curve",
        "kind: roc, test: read1, partial: [0.8, 1], at_specificity: 0.9, replicates: 400",
        draw_partial_auc,
        {"auc": AUCS},
        250,
    ),
    *_build_regions(
        "ROC, partial verification",
        "kind: roc, test: read1, replicates: 400",
        draw_partly_verified_auc,
        {"auc": AUCS},
        250,
        (100, 200),
        PARTIAL,
        (30, 60),
    ),
    *(
        region
        for readers in (2, 3, _READER_COUNT)
        for noun, prefix, draw, key in (
            ("scores", "read", draw_reader_aucs, "auc"),
            ("calls", "call", draw_reader_calls, "sensitivity"),
        )
        for region in _build_regions(
            f"{readers} readers' {noun}",
            _format_reader_analysis(prefix, readers),
            draw,
            {key: AUCS, "loss": LOSSES},
            500,
        )
    ),
]
