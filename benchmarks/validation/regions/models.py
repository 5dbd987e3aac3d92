"""Regression, survival and meta-analysis. In a meta-analysis, n counts studies."""

import numpy as np
from scipy import special, stats

from benchmarks.validation.regions.means import CLINICS, build_cluster_trial, draw_cluster_trial
from benchmarks.validation.simulation import Region, RowSampler, Studies, add_clustered_region

REVIEW = {"design": "systematic-review"}
SIZES = (40, 80, 200)


def _draw_predictors(rows: RowSampler):
    return {"x": rows.draw_normal(), "call1": rows.assign_groups(0.6, 0.4)}


def draw_linear(rows: RowSampler):
    columns = _draw_predictors(rows)
    truth = {"coefficient.x": 0.5, "coefficient.call1": 0}
    return Studies({**columns, "y": 0.5 * columns["x"] + rows.draw_normal()}, truth)


def draw_logistic(rows: RowSampler, baseline, odds_ratio):
    columns = _draw_predictors(rows)
    risk = special.expit(special.logit(baseline) + 0.5 * columns["x"] + np.log(odds_ratio) * columns["call1"])
    return Studies(
        {**columns, "hit": rows.draw_uniform() < risk}, {"odds_ratio.x": np.exp(0.5), "odds_ratio.call1": odds_ratio}
    )


def draw_counts(rows: RowSampler, spread):
    columns = _draw_predictors(rows)
    rate = 2 * np.exp(0.3 * columns["x"] + spread * rows.draw_normal())
    return Studies(
        {**columns, "count": rows.generator.poisson(rate)}, {"rate_ratio.x": np.exp(0.3), "rate_ratio.call1": 1}
    )


def draw_unequal_variances(rows: RowSampler):
    columns = _draw_predictors(rows)
    y = 0.5 * columns["x"] + rows.draw_normal() * (1 + columns["call1"])
    return Studies({**columns, "y": y}, {"coefficient.x": 0.5, "coefficient.call1": 0})


def draw_cluster_outcomes(rows: RowSampler, spread, first_share):
    """Return an outcome of each type, none of which depends on the arm or on `x`."""
    columns = draw_cluster_trial(rows, spread, first_share).columns
    uniform = special.ndtr(columns["y"])
    outcomes = {"hit": uniform < 0.2, "count": np.searchsorted(stats.poisson.cdf(np.arange(20), 2), uniform)}
    return Studies({**columns, **outcomes}, {"coefficient.arm.B": 0, "coefficient.x": 0})


def _draw_follow_up(rows: RowSampler, hazard_ratio):
    """Draw survival times. The second group's median is 1, and follow-up ends between 1 and 4."""
    arm = rows.assign_groups(0.5, 0.5)
    event = -np.log2(rows.draw_uniform()) / np.where(arm == 0, hazard_ratio, 1)
    end = 1 + 3 * special.ndtr(rows.draw_participant_effects())
    return {"arm": arm, "time": np.minimum(event, end), "hit": event <= end}


def draw_survival(rows: RowSampler, hazard_ratio):
    truth = {"hazard_ratio": hazard_ratio, "survival.B.1": 0.5, "survival.B.0.25": 0.5**0.25, "median.B": 1}
    return Studies(_draw_follow_up(rows, hazard_ratio), truth)


def draw_equal_survival(rows: RowSampler):
    return Studies(_draw_follow_up(rows, 1), {"overall": None})


def _draw_study_sizes(rows: RowSampler, typical):
    return np.maximum(np.rint(typical * np.exp(0.6 * rows.draw_normal())), 10).astype(int)


def draw_effects(rows: RowSampler, tau):
    se = 2 / np.sqrt(_draw_study_sizes(rows, 80))
    columns = {"y": tau * rows.draw_normal() + se * rows.draw_normal(), "se": se}
    return Studies(
        columns, {"pooled": 0, "prediction_interval": tau * rows.draw_study_effects()[:, 0], "funnel_asymmetry": None}
    )


def draw_trials(rows: RowSampler, odds_ratio, tau):
    size = _draw_study_sizes(rows, 80)
    control = -1 + 0.4 * rows.draw_normal()
    effect = np.log(odds_ratio) + tau * rows.draw_normal()
    first, second = (rows.generator.binomial(size, special.expit(control + side * effect)) for side in (0.5, -0.5))
    return Studies({"events1": first, "events2": second, "n1": size, "n2": size}, {"pooled": odds_ratio})


def draw_accuracy_studies(rows: RowSampler, sd):
    diseased = _draw_study_sizes(rows, 40)
    healthy = _draw_study_sizes(rows, 80)
    (first, second) = rows.draw_correlated(2, 0.4)
    tp = rows.generator.binomial(diseased, special.expit(special.logit(0.85) + sd * first))
    tn = rows.generator.binomial(healthy, special.expit(special.logit(0.9) - sd * second))
    columns = {"tp": tp, "fn": diseased - tp, "tn": tn, "fp": healthy - tn}
    return Studies(columns, {"sensitivity": 0.85, "specificity": 0.9, "positive_lr": 8.5, "funnel_asymmetry": None})


def _build_regions(name, analysis, draw, grid=None, studies=1000):
    return add_clustered_region(Region(name, analysis, draw, grid or {}, SIZES, studies=studies))


def _build_review_region(name, analysis, draw, grid, studies, sizes=(3, 5, 10, 20)):
    return Region(name, f"{analysis}, study: id", draw, grid, sizes, studies=studies, protocol=REVIEW)


MODEL = "kind: regression, predictors: [x, call1], outcome:"
SURVIVAL = "kind: survival, time: time, event: hit, by: arm, groups: [A, B], at: [0.25, 1]"
REGIONS = [
    *_build_regions("linear", f"{MODEL} y", draw_linear, studies=2000),
    Region("linear, robust", f"{MODEL} y, variance: robust", draw_unequal_variances, sizes=SIZES),
    *(
        build_cluster_trial(
            name, f"kind: regression, predictors: [arm, x], outcome: {outcome}", draw_cluster_outcomes, CLINICS, 250
        )
        for name, outcome in (("linear", "y"), ("logistic", "hit"), ("Poisson", "count"))
    ),
    *_build_regions("logistic", f"{MODEL} hit", draw_logistic, {"baseline": (0.1, 0.4), "odds_ratio": (1, 4)}),
    *_build_regions(
        "logistic, often separated", f"{MODEL} hit", draw_logistic, {"baseline": (0.03,), "odds_ratio": (1, 10)}, 500
    ),
    *_build_regions("Poisson", f"{MODEL} count", draw_counts, {"spread": (0, 0.6)}),
    *_build_regions("survival", SURVIVAL, draw_survival, {"hazard_ratio": (1, 0.5)}),
    *_build_regions("survival", SURVIVAL, draw_equal_survival, studies=2000),
    _build_review_region(
        "pooled effects",
        "kind: meta-effect, measure: mean_difference, effect: y, se: se",
        draw_effects,
        {"tau": (0, 0.15, 0.4)},
        1000,
    ),
    _build_review_region(
        "pooled odds ratios",
        "kind: meta-effect, measure: odds_ratio, events: [events1, events2], totals: [n1, n2], zero_cells: add-half",
        draw_trials,
        {"odds_ratio": (1, 0.5), "tau": (0, 0.4)},
        1000,
    ),
    _build_review_region(
        "pooled accuracy",
        "kind: meta-accuracy, tp: tp, fp: fp, fn: fn, tn: tn",
        draw_accuracy_studies,
        {"sd": (0.3, 0.8)},
        200,
        (5, 10, 20),
    ),
]
