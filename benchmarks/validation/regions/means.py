"""Numeric and ordinal outcomes."""

from dataclasses import replace

import numpy as np
from scipy import special

from benchmarks.validation.simulation import Region, RowSampler, Studies, add_clustered_region, evaluate_all_pairs

_CUTS = np.array([-1.3, -0.5, 0.4, 1.2])


def _compute_level_probabilities(mean, sd=1.0):
    return np.diff([0, *special.ndtr((_CUTS - mean) / sd), 1])


def draw_one_group(rows: RowSampler):
    return Studies({"y": rows.draw_normal()}, {"mean": 0, "median": 0})


def draw_two_groups(rows: RowSampler, first_share, first_sd, within=False):
    arm = rows.assign_groups(first_share, 1 - first_share, within=within)
    return Studies({"y": rows.draw_normal() * np.where(arm == 0, first_sd, 1), "arm": arm}, {"mean_difference": 0})


def draw_effect_size(rows: RowSampler, g):
    arm = rows.assign_groups(0.5, 0.5)
    return Studies({"y": rows.draw_normal() + g * (arm == 0), "arm": arm}, {"hedges_g": g})


def draw_adjusted(rows: RowSampler, first_share, first_sd):
    studies = draw_two_groups(rows, first_share, first_sd)
    x = rows.draw_normal()
    return Studies({**studies.columns, "x": x, "y": studies.columns["y"] + x}, studies.truth)


def draw_two_scores(rows: RowSampler, first_share, shift):
    arm = rows.assign_groups(first_share, 1 - first_share)
    first = _compute_level_probabilities(shift)
    second = _compute_level_probabilities(0)
    columns = {"score1": np.searchsorted(_CUTS, rows.draw_normal() + shift * (arm == 0)), "arm": arm}
    return Studies(columns, {"probability_of_superiority": first @ (np.cumsum(second) - second / 2)})


def draw_stratified_scores(rows: RowSampler, first_share, shift):
    studies = draw_two_scores(rows, first_share, shift)
    return Studies({**studies.columns, "site": (3 * rows.draw_uniform()).astype(int)}, studies.truth)


def draw_three_groups(rows: RowSampler, first_sd):
    arm = rows.assign_groups(0.27, 0.33, 0.4)
    return Studies({"y": rows.draw_normal() * np.where(arm == 0, first_sd, 1), "arm": arm}, {"overall": None})


def draw_three_scores(rows: RowSampler):
    columns = {"score1": np.searchsorted(_CUTS, rows.draw_normal()), "arm": rows.assign_groups(0.27, 0.33, 0.4)}
    return Studies(columns, {"overall": None})


def _draw_repeated(rows: RowSampler, last_sd=1.0):
    first, second, third = rows.draw_correlated(3, 0.6)
    readings = {"read1": first, "read2": second, "read3": last_sd * third}
    return readings | {f"score{name[-1]}": np.searchsorted(_CUTS, values) for name, values in readings.items()}


def draw_paired(rows: RowSampler):
    return Studies(_draw_repeated(rows), {"mean_difference": 0})


def draw_paired_scores(rows: RowSampler):
    return Studies(_draw_repeated(rows), {"proportion_higher": 0.5})


def draw_three_paired(rows: RowSampler, last_sd=1.0):
    return Studies(_draw_repeated(rows, last_sd), {"overall": None})


def draw_pearson(rows: RowSampler, r):
    return Studies(dict(zip("xy", rows.draw_correlated(2, r), strict=True)), {"correlation": r})


def draw_spearman(rows: RowSampler, r):
    return Studies(draw_pearson(rows, r).columns, {"correlation": 6 / np.pi * np.arcsin(r / 2)})


def draw_reference_limit(rows: RowSampler):
    return Studies({"y": rows.draw_normal()}, {"percentile.97.5": special.ndtri(0.975)})


def draw_clinics(rows: RowSampler, spread, icc=0.05):
    """Give each cluster about 30 rows, with the coefficient of variation `spread`, and return a normal outcome."""
    sizes = np.maximum(np.rint(rows.generator.gamma(spread**-2, 30 * spread**2, rows.participant_count)), 2)
    rows.participant = np.repeat(np.arange(rows.participant_count), sizes.astype(int))
    residuals = rows.generator.standard_normal((rows.study_count, len(rows.participant)))
    return np.sqrt(icc) * rows.draw_participant_effects() + np.sqrt(1 - icc) * residuals


def draw_cluster_trial(rows: RowSampler, spread, first_share):
    y = draw_clinics(rows, spread)
    x = rows.draw_normal()
    arm = rows.assign_groups(first_share, 1 - first_share)
    return Studies({"y": y, "x": x, "arm": arm}, {"mean_difference": 0})


def draw_cluster_scores(rows: RowSampler, spread, first_share):
    columns = draw_cluster_trial(rows, spread, first_share).columns
    return Studies({**columns, "score1": np.searchsorted(_CUTS, columns["y"])}, {"probability_of_superiority": 0.5})


def draw_three_cluster_arms(rows: RowSampler, spread):
    return Studies({"y": draw_clinics(rows, spread), "arm": rows.assign_groups(1 / 3, 1 / 3, 1 / 3)}, {"overall": None})


def draw_three_adjusted(rows: RowSampler, first_sd):
    studies = draw_three_groups(rows, first_sd)
    x = rows.draw_normal()
    return Studies({**studies.columns, "x": x, "y": studies.columns["y"] + x}, studies.truth)


def build_cluster_trial(name, analysis, draw, grid, studies=500):
    """Return a region in which n counts the randomized clusters."""
    protocol = {"design": "randomized-trial", "more_design": "allocation: {variable: arm, method: cluster}"}
    return Region(f"cluster trial, {name}", analysis, draw, grid, (10, 20, 40), True, studies, protocol)


def _build_regions(name, analysis, draw, grid=None, studies=2000, **changes):
    return add_clustered_region(Region(name, analysis, draw, grid or {}, studies=studies), **changes)


TWO_GROUPS = "kind: compare-groups, by: arm, groups: [A, B], outcome:"
UNEQUAL = {"first_share": (0.5, 0.33), "first_sd": (1, 2)}
SHIFTS = {"first_share": (0.5, 0.33), "shift": (0, 0.5, 1.2)}
CLINICS = {"spread": (0.3, 0.8), "first_share": (0.5, 0.33)}
# A claim with a margin makes the plan decide on the logit scale.
MARGIN = {"more": "hypotheses: {H1: {statement: Higher, estimate: it.probability_of_superiority, claim: {above: 0.6}}}"}
CORRELATIONS = {"r": (0, 0.5, 0.9)}
THREE_GROUP_REGIONS = [
    *_build_regions(
        "three groups", "kind: compare-groups, outcome: y, by: arm", draw_three_groups, {"first_sd": (1, 2)}
    ),
    *_build_regions("three groups' scores", "kind: compare-groups, outcome: score1, by: arm", draw_three_scores),
    *_build_regions(
        "three paired", "kind: compare-paired, variables: [read1, read2, read3]", draw_three_paired, {"last_sd": (1, 2)}
    ),
    *_build_regions(
        "three paired scores", "kind: compare-paired, variables: [score1, score2, score3]", draw_three_paired
    ),
]
REGIONS = [
    *_build_regions("one group", "kind: mean, variable: y", draw_one_group, studies=4000),
    *add_clustered_region(
        Region("two groups", f"{TWO_GROUPS} y", draw_two_groups, UNEQUAL), grid={**UNEQUAL, "within": (False, True)}
    ),
    *_build_regions("two groups", f"{TWO_GROUPS} y", draw_effect_size, {"g": (0.5, 1.2)}),
    *_build_regions("two groups, adjusted", f"{TWO_GROUPS} y, adjust: [x]", draw_adjusted, UNEQUAL, 1000),
    *add_clustered_region(
        Region("two groups' scores", f"{TWO_GROUPS} score1", draw_two_scores, SHIFTS, studies=1000, protocol=MARGIN)
    ),
    Region(
        "three groups, adjusted",
        "kind: compare-groups, outcome: y, by: arm, adjust: [x]",
        draw_three_adjusted,
        {"first_sd": (1, 2)},
    ),
    build_cluster_trial("means", f"{TWO_GROUPS} y", draw_cluster_trial, CLINICS, 1000),
    build_cluster_trial("adjusted means", f"{TWO_GROUPS} y, adjust: [x]", draw_cluster_trial, CLINICS),
    build_cluster_trial("scores", f"{TWO_GROUPS} score1", draw_cluster_scores, CLINICS),
    build_cluster_trial(
        "three arms", "kind: compare-groups, outcome: y, by: arm", draw_three_cluster_arms, {"spread": (0.3, 0.8)}, 1000
    ),
    Region(
        "scores with strata",
        f"{TWO_GROUPS} score1, strata: [site]",
        draw_stratified_scores,
        SHIFTS,
        (40, 80, 200),
        studies=1000,
    ),
    *_build_regions("paired", "kind: compare-paired, variables: [read1, read2]", draw_paired, studies=4000),
    *_build_regions(
        "paired scores", "kind: compare-paired, variables: [score1, score2]", draw_paired_scores, studies=4000
    ),
    *THREE_GROUP_REGIONS,
    *(replace(region, evaluate=evaluate_all_pairs, studies=1000) for region in THREE_GROUP_REGIONS),
    *add_clustered_region(
        Region("Pearson", "kind: correlation, variables: [x, y]", draw_pearson, CORRELATIONS), studies=200
    ),
    *add_clustered_region(
        Region("Spearman", "kind: correlation, variables: [x, y], method: spearman", draw_spearman, CORRELATIONS),
        studies=150,
    ),
    *add_clustered_region(
        Region("reference limit", "kind: reference-interval, variable: y", draw_reference_limit, sizes=(120, 200, 400)),
        sizes=(60, 120),
    ),
    *_build_regions(
        "normal reference limit",
        "kind: reference-interval, variable: y, method: normal",
        draw_reference_limit,
        studies=4000,
    ),
]
