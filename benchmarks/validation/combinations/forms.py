"""The forms of analysis: for each, its protocol keys, its assumptions, its claim and its outcome model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import special

from benchmarks.validation.combinations import generators as models
from benchmarks.validation.combinations.enrolment import Rows
from benchmarks.validation.combinations.options import INDETERMINATE, PREVALENCE, Combination

_BINARY = {"y": "binary"}
_CONTINUOUS = {"y": "continuous"}
_BINARY_PAIR = {"y": "binary", "z": "binary"}
_CONTINUOUS_PAIR = {"y": "continuous", "z": "continuous"}
_READINGS = {
    modality: {f"R{reader}": f"{modality}_r{reader}_" for reader in range(models.READER_COUNT)}
    for modality in ("new", "old")
}


@dataclass(frozen=True, kw_only=True)
class Form:
    """One parameter, which `draw` takes for each row, decides whether the claim is true."""

    kind: str
    variables: Mapping[str, str]  # the type of each array that `draw` returns
    keys: Mapping[str, Any]
    draw: Callable[[Rows, np.ndarray], models.Columns]
    null: float  # the parameter at the claim's boundary
    alternative: float
    control: float | None = None  # the parameter in the control arm; None where the arms are pooled
    estimate: str
    specificity_estimate: str | None = None  # the second hypothesis, where one analysis has both
    get_assumptions: Callable[[Form, Combination], Mapping[str, Any]]
    get_claim: Callable[[Form, Combination, int], Any] = lambda *_: "difference"  # by the hypothesis's index
    complete_variables: tuple[str, ...] = ()  # these are never missing or indeterminate
    time_variable: str | None = None  # a lost participant has a time of last contact, unrelated to the outcome
    is_slow_with_clusters: bool = False  # it resamples or jackknifes them
    three_group_keys: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_diagnostic(self) -> bool:
        return self.kind in ("accuracy", "compare-accuracy", "roc", "reader-study")

    def is_slow(self, combination: Combination) -> bool:
        return self.is_slow_with_clusters and combination.clusters != "none"

    def compares_two_arms_with_control(self, combination: Combination) -> bool:
        has_two_claims = combination.multiplicity not in ("single", "nested")
        return "by" in self.keys and len(combination.arm_weights) == 3 and has_two_claims

    def count_groups(self, combination: Combination) -> int:
        """Only `compare-groups` sizes pairs among three groups. The other kinds take one analysis for each pair."""
        return 3 if self.kind == "compare-groups" and self.compares_two_arms_with_control(combination) else 2

    def list_group_values(self, combination: Combination) -> list[float | None]:
        return [*[self.alternative] * (self.count_groups(combination) - 1), self.control]


def _apply_missing_policy(positive: float, combination: Combination) -> float:
    """Return the probability of a positive result after the losses have been filled in."""
    filled = {"as-negative": 0, "as-positive": 1}.get(combination.missing, positive)
    return (1 - combination.loss) * positive + combination.loss * filled


def _get_lower_bound_claim(form: Form, combination: Combination, index: int) -> dict[str, float]:
    return {"above": form.null}


def _get_proportion_claim(form: Form, combination: Combination, index: int) -> dict[str, float]:
    return {"above": _apply_missing_policy(form.null, combination)}


def _get_accuracy_claim(form: Form, combination: Combination, index: int) -> dict[str, float]:
    if combination.missing == "indeterminate":  # by default these results count as errors
        return {"above": form.null * (1 - INDETERMINATE)}
    if index == 1 and combination.multiplicity != "nested":
        return {"above": 1 - _apply_missing_policy(1 - form.null, combination)}
    return _get_proportion_claim(form, combination, index)


def _get_margin_claim(form: Form, combination: Combination, index: int) -> dict[str, float]:
    return {"above": _apply_missing_policy(form.null, combination) - _apply_missing_policy(form.control, combination)}


def _get_kappa_claim(form: Form, combination: Combination, index: int) -> dict[str, float]:
    """A lost case has both ratings filled in with the same value, so it counts as an agreement."""
    disagreement = (1 - form.null) * models.RATING_PREVALENCE * (1 - models.RATING_PREVALENCE)
    if combination.missing.startswith("as-"):
        disagreement *= 1 - combination.loss
    positive = _apply_missing_policy(models.RATING_PREVALENCE, combination)
    return {"above": 1 - disagreement / (positive * (1 - positive))}


def _get_logistic_assumptions(form: Form, combination: Combination) -> dict[str, float]:
    treated = combination.arm_weights["first"] / sum(combination.arm_weights.values())
    return {
        "odds_ratio": float(np.exp(special.logit(form.alternative) - special.logit(form.control))),
        "event_probability": treated * form.alternative + (1 - treated) * form.control,
    }


def _get_survival_assumptions(form: Form, combination: Combination) -> dict[str, float]:
    weights = np.array(list(combination.arm_weights.values()))
    hazard_ratios = np.array([form.alternative, 1.0, 1.0][: len(weights)])
    if form.compares_two_arms_with_control(combination):
        hazard_ratios[1] = form.alternative
    hazards = models.MEAN_HAZARD * hazard_ratios / np.average(hazard_ratios, weights=weights)
    probability = np.average(models.compute_event_probability(hazards[[0, -1]]), weights=weights[[0, -1]])
    return {"hazard_ratio": form.alternative, "event_probability": float(probability)}


def _get_accuracy_assumptions(accuracy: Any) -> dict[str, Any]:
    return {"sensitivity": accuracy, "specificity": accuracy, "prevalence": PREVALENCE}


_TWO_PROPORTIONS = Form(
    kind="compare-groups",
    variables=_BINARY,
    keys={"outcome": "y", "by": "arm"},
    draw=models.draw_binary,
    null=0.45,
    alternative=0.7,
    control=0.45,
    estimate="risk_difference",
    get_assumptions=lambda form, combination: {"proportions": form.list_group_values(combination)},
)
_TWO_MEANS = Form(
    kind="compare-groups",
    variables=_CONTINUOUS,
    keys={"outcome": "y", "by": "arm"},
    draw=models.draw_normal,
    null=0.0,
    alternative=0.5,
    control=0.0,
    estimate="mean_difference",
    get_assumptions=lambda form, combination: {"means": form.list_group_values(combination), "sd": 1},
)
_ONE_AUC = Form(
    kind="roc",
    variables=_CONTINUOUS,
    keys={"test": "y"},
    draw=models.draw_score,
    null=0.7,
    alternative=0.82,
    estimate="auc",
    get_assumptions=lambda form, _: {"auc": form.alternative, "prevalence": PREVALENCE},
    get_claim=_get_lower_bound_claim,
)

FORMS = {
    "proportion": Form(
        kind="proportion",
        variables=_BINARY,
        keys={"variable": "y"},
        draw=models.draw_binary,
        null=0.6,
        alternative=0.73,
        estimate="proportion",
        get_assumptions=lambda form, _: {"proportion": form.alternative},
        get_claim=_get_proportion_claim,
    ),
    "mean": Form(
        kind="mean",
        variables=_CONTINUOUS,
        keys={"variable": "y"},
        draw=models.draw_normal,
        null=1.0,
        alternative=1.27,
        estimate="mean",
        get_assumptions=lambda form, _: {"mean": form.alternative, "sd": 1},
        get_claim=_get_lower_bound_claim,
    ),
    "accuracy": Form(
        kind="accuracy",
        variables=_BINARY,
        keys={"test": "y"},
        draw=models.draw_test_result,
        null=0.68,
        alternative=0.86,
        estimate="sensitivity",
        specificity_estimate="specificity",
        get_assumptions=lambda form, _: _get_accuracy_assumptions(form.alternative),
        get_claim=_get_accuracy_claim,
    ),
    "paired-accuracy": Form(
        kind="compare-accuracy",
        variables=_BINARY_PAIR,
        keys={"tests": ["y", "z"]},
        draw=models.draw_paired_test_results,
        null=models.COMPARATOR_ACCURACY,
        alternative=0.85,
        estimate="sensitivity_difference",
        specificity_estimate="specificity_difference",
        get_assumptions=lambda form, _: {
            **_get_accuracy_assumptions([form.alternative, form.null]),
            "discordance": dict.fromkeys(("diseased", "healthy"), models.DISCORDANCE),
        },
    ),
    "unpaired-accuracy": Form(
        kind="compare-accuracy",
        variables=_BINARY,
        keys={"test": "y", "by": "arm"},
        draw=models.draw_test_result,
        null=0.55,
        alternative=0.87,
        control=0.55,
        estimate="sensitivity_difference",
        specificity_estimate="specificity_difference",
        get_assumptions=lambda form, _: _get_accuracy_assumptions([form.alternative, form.control]),
    ),
    "auc": _ONE_AUC,
    "paired-aucs": Form(
        kind="roc",
        variables=_CONTINUOUS_PAIR,
        keys={"tests": ["y", "z"]},
        draw=models.draw_paired_scores,
        null=models.COMPARATOR_AUC,
        alternative=0.82,
        estimate="auc_difference",
        get_assumptions=lambda form, _: {
            "auc": [form.alternative, form.null],
            "prevalence": PREVALENCE,
            "correlation": models.SCORE_CORRELATION,
        },
    ),
    "unpaired-aucs": Form(
        kind="roc",
        variables=_CONTINUOUS,
        keys={"test": "y", "by": "arm"},
        draw=models.draw_score,
        null=0.65,
        alternative=0.86,
        control=0.65,
        estimate="auc_difference",
        get_assumptions=lambda form, _: {"auc": [form.alternative, form.control], "prevalence": PREVALENCE},
    ),
    "readers": Form(
        kind="reader-study",
        variables={name: "continuous" for readings in _READINGS.values() for name in readings.values()},
        keys={"ratings": _READINGS, "readers": "random"},
        draw=models.draw_reader_scores,
        null=models.COMPARATOR_AUC,
        alternative=0.8,
        estimate="auc_difference",
        get_assumptions=lambda form, _: {
            "auc": [form.alternative, form.null],
            "prevalence": PREVALENCE,
            "pilot": models.compute_pilot_components(form.alternative),
        },
        is_slow_with_clusters=True,
    ),
    "two-proportions": _TWO_PROPORTIONS,
    "non-inferiority": replace(_TWO_PROPORTIONS, null=0.62, alternative=0.8, control=0.8, get_claim=_get_margin_claim),
    "adjusted-proportions": replace(
        _TWO_PROPORTIONS,
        variables={"y": "binary", "x": "continuous"},
        keys={"outcome": "y", "by": "arm", "adjust": ["x"]},
        draw=models.draw_binary_with_covariate,
        complete_variables=("x",),
    ),
    "two-means": _TWO_MEANS,
    "adjusted-means": replace(
        _TWO_MEANS,
        variables={"y": "continuous", "x": "continuous"},
        keys={"outcome": "y", "by": "arm", "adjust": ["x"]},
        draw=models.draw_heteroscedastic_with_covariate,
        complete_variables=("x",),
        get_assumptions=lambda form, combination: {
            "means": form.list_group_values(combination),
            "sd": [*[models.UNEQUAL_SDS[0]] * (form.count_groups(combination) - 1), models.UNEQUAL_SDS[1]],
        },
    ),
    "ranks": replace(
        _TWO_MEANS,
        keys={"outcome": "y", "by": "arm", "method": "brunner-munzel"},
        three_group_keys={"method": "kruskal-wallis"},
        estimate="probability_of_superiority",
    ),
    "paired-means": Form(
        kind="compare-paired",
        variables=_CONTINUOUS_PAIR,
        keys={"variables": ["y", "z"]},
        draw=models.draw_paired_normal,
        null=0.0,
        alternative=0.27,
        estimate="mean_difference",
        get_assumptions=lambda form, _: {"mean_difference": form.alternative, "sd": 1},
    ),
    "paired-proportions": Form(
        kind="compare-paired",
        variables=_BINARY_PAIR,
        keys={"variables": ["y", "z"]},
        draw=models.draw_paired_binary,
        null=models.COMPARATOR_ACCURACY,
        alternative=0.8,
        estimate="proportion_difference",
        get_assumptions=lambda form, _: {
            "proportions": [form.alternative, form.null],
            "discordance": models.DISCORDANCE,
        },
    ),
    "correlation": Form(
        kind="correlation",
        variables=_CONTINUOUS_PAIR,
        keys={"variables": ["y", "z"]},
        draw=models.draw_correlated_pair,
        null=0.3,
        alternative=0.54,
        estimate="correlation",
        get_assumptions=lambda form, _: {"correlation": form.alternative},
        get_claim=_get_lower_bound_claim,
        is_slow_with_clusters=True,
    ),
    "linear-slope": Form(
        kind="regression",
        variables={"y": "continuous", "x": "continuous"},
        keys={"outcome": "y", "predictors": ["x"]},
        draw=models.draw_linear_response,
        null=0.0,
        alternative=0.27,
        estimate="coefficient.x",
        get_assumptions=lambda form, _: {"coefficient": form.alternative, "sd": 1, "predictor_sd": 1},
        complete_variables=("x",),
    ),
    "logistic-arm": replace(
        _TWO_PROPORTIONS,
        kind="regression",
        keys={"outcome": "y", "predictors": ["arm"]},
        estimate="odds_ratio.arm.first",
        get_assumptions=_get_logistic_assumptions,
    ),
    "survival": Form(
        kind="survival",
        variables={"y": "binary", "t": "continuous"},
        keys={"event": "y", "time": "t", "by": "arm"},
        draw=models.draw_survival,
        null=1.0,
        alternative=0.55,
        control=1.0,
        estimate="hazard_ratio",
        get_assumptions=_get_survival_assumptions,
        complete_variables=("t",),
        time_variable="t",
    ),
    "kappa": Form(
        kind="kappa",
        variables=_BINARY_PAIR,
        keys={"raters": ["y", "z"]},
        draw=models.draw_ratings,
        null=0.45,
        alternative=0.7,
        estimate="kappa",
        get_assumptions=lambda form, _: {
            "kappa": form.alternative,
            "proportions": [1 - models.RATING_PREVALENCE, models.RATING_PREVALENCE],
        },
        get_claim=_get_kappa_claim,
        is_slow_with_clusters=True,
    ),
    "icc": Form(
        kind="icc",
        variables=_CONTINUOUS_PAIR,
        keys={"raters": ["y", "z"], "form": "absolute", "readers": "fixed"},
        draw=models.draw_correlated_pair,
        null=0.65,
        alternative=0.79,
        estimate="icc",
        get_assumptions=lambda form, _: {"icc": form.alternative},
        get_claim=_get_lower_bound_claim,
        is_slow_with_clusters=True,
    ),
    "bland-altman": Form(
        kind="bland-altman",
        variables=_CONTINUOUS_PAIR,
        keys={"variables": ["y", "z"], "multiplier": 2},
        draw=models.draw_biased_pair,
        null=1.25,
        alternative=1.0,
        estimate="limits",
        get_assumptions=lambda form, _: {"bias": models.BIAS, "sd": form.alternative},
        get_claim=lambda form, *_: {"within": [-models.BIAS - 2 * form.null, models.BIAS + 2 * form.null]},
    ),
    "repeatability": Form(
        kind="repeatability",
        variables=_CONTINUOUS_PAIR,
        keys={"variables": ["y", "z"]},
        draw=models.draw_repeats,
        null=1.22,
        alternative=1.0,
        estimate="within_subject_sd",
        get_assumptions=lambda form, _: {"within_subject_sd": form.alternative},
        get_claim=lambda form, *_: {"below": form.null},
        is_slow_with_clusters=True,
    ),
    "reference-limit": Form(
        kind="reference-interval",
        variables=_CONTINUOUS,
        keys={"variable": "y", "percentiles": [5, 95]},
        draw=models.draw_scaled_normal,
        null=1.3,
        alternative=1.0,
        estimate="percentile.95",
        get_assumptions=lambda form, _: {"mean": 0, "sd": form.alternative},
        get_claim=lambda form, *_: {"below": float(special.ndtri(0.95)) * form.null},
    ),
}
