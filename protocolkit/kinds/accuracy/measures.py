"""The measures of a binary test as functions of its 2x2 table. Cells can be probabilities or arrays of counts."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

PROPORTION_LABELS = {
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
    "accuracy": "accuracy",
    "prevalence": "prevalence",
    "false_positive_rate": "false-positive rate",
    "false_negative_rate": "false-negative rate",
}
RATIO_LABELS = {
    "positive_lr": "positive likelihood ratio",
    "negative_lr": "negative likelihood ratio",
    "diagnostic_odds_ratio": "diagnostic odds ratio",
}
NAIVE_MEASURES = {"naive_sensitivity": "sensitivity", "naive_specificity": "specificity"}
COMPARED_MEASURES = ("sensitivity", "specificity", "accuracy", "ppv", "npv")
PREVALENCE_DEPENDENT_MEASURES = ("ppv", "npv", "accuracy", "prevalence")


def index_predictive_values(prevalences: Iterable[float]) -> dict[str, tuple[str, float]]:
    """Map each estimate name, such as `ppv_at.0.03`, to its predictive value (`ppv` or `npv`) and prevalence."""
    return {
        f"{measure}_at.{Decimal(repr(prevalence)):f}": (measure, prevalence)
        for prevalence in prevalences
        for measure in ("ppv", "npv")
    }


def compute_accuracy_measures(tp: Any, fn: Any, fp: Any, tn: Any, prevalences: Iterable[float] = ()) -> dict[str, Any]:
    sensitivity = tp / (tp + fn)
    specificity = tn / (tn + fp)
    total = tp + fn + fp + tn
    values = {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": tp / (tp + fp),
        "npv": tn / (tn + fn),
        "accuracy": (tp + tn) / total,
        "prevalence": (tp + fn) / total,
        "false_positive_rate": fp / (tn + fp),
        "false_negative_rate": fn / (tp + fn),
        "positive_lr": sensitivity / (fp / (tn + fp)),
        "negative_lr": fn / (tp + fn) / specificity,
        "diagnostic_odds_ratio": tp * tn / (fp * fn),
    }
    for name, (measure, prevalence) in index_predictive_values(prevalences).items():
        values[name] = compute_expected_measures(sensitivity, specificity, prevalence)[measure]
    return values


def compute_expected_measures(
    sensitivity: Any, specificity: Any, prevalence: float, prevalences: Iterable[float] = ()
) -> dict[str, Any]:
    diseased_cells = (prevalence * sensitivity, prevalence * (1 - sensitivity))
    return compute_accuracy_measures(
        *diseased_cells, (1 - prevalence) * (1 - specificity), (1 - prevalence) * specificity, prevalences
    )
