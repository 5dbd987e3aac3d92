"""Agreement between readers and between methods."""

import numpy as np

from benchmarks.validation.simulation import Region, RowSampler, Studies, add_clustered_region

KAPPAS = (0.4, 0.6, 0.8, 0.9)
ICCS = (0.6, 0.8, 0.95)
_FIVE_LEVELS = (0.1, 0.2, 0.3, 0.25, 0.15)


def _draw_ratings(rows: RowSampler, kappa, proportions, raters):
    """Draw ratings that are true with probability sqrt(`kappa`), and else random. Any weights then give `kappa`."""

    def draw_level():
        return np.searchsorted(np.cumsum(proportions)[:-1], rows.draw_uniform())

    truth = draw_level()
    return [np.where(rows.draw_uniform() < np.sqrt(kappa), truth, draw_level()) for _ in range(raters)]


def _draw_binary_ratings(rows: RowSampler, kappa, prevalence, raters):
    calls = _draw_ratings(rows, kappa, (1 - prevalence, prevalence), raters)
    chance_disagreement = 2 * prevalence * (1 - prevalence)
    agreement = 1 - (1 - kappa) * chance_disagreement
    truth = {
        "kappa": kappa,
        "gwet_ac": (agreement - chance_disagreement) / (1 - chance_disagreement),
        "agreement": agreement,
        "positive_agreement": kappa + (1 - kappa) * prevalence,
    }
    return Studies({f"call{index}": call for index, call in enumerate(calls, 1)}, truth)


def draw_two_raters(rows: RowSampler, kappa, prevalence):
    return _draw_binary_ratings(rows, kappa, prevalence, 2)


def draw_three_raters(rows: RowSampler, kappa, prevalence):
    return _draw_binary_ratings(rows, kappa, prevalence, 3)


def draw_scores(rows: RowSampler, kappa):
    first, second = _draw_ratings(rows, kappa, _FIVE_LEVELS, 2)
    return Studies({"score1": first, "score2": second}, {"kappa": kappa})


def draw_fixed_raters(rows: RowSampler, icc, offsets, levels=(-1, 0, 1)):
    """Draw readings in which the raters' `levels`, of variance 1, give the proportion `offsets` of the error."""
    case = np.sqrt(icc) * rows.draw_normal()
    errors = (np.sqrt(offsets) * draw_level + np.sqrt(1 - offsets) * rows.draw_normal() for draw_level in levels)
    return Studies({f"read{i}": case + np.sqrt(1 - icc) * error for i, error in enumerate(errors, 1)}, {"icc": icc})


def draw_random_raters(rows: RowSampler, icc, offsets):
    return draw_fixed_raters(rows, icc, offsets, [rows.draw_study_effects() for _ in range(3)])


def _draw_measurements(rows: RowSampler, sd=1.0):
    size = 50 + 8 * rows.draw_normal()
    return {"x": size, "read1": size + sd * rows.draw_normal(), "read2": size + sd * rows.draw_normal()}


def draw_two_methods(rows: RowSampler):
    truth = {"bias": 0, "sd": 1, "upper_limit": 1.96, "proportional_bias": 0}
    return Studies(_draw_measurements(rows, np.sqrt(0.5)), truth)


def draw_repeats(rows: RowSampler):
    return Studies(_draw_measurements(rows), {"within_subject_sd": 1})


def draw_proportional_repeats(rows: RowSampler):
    size = 20 * np.exp(0.5 * rows.draw_normal())
    return Studies({f"read{i}": size * (1 + 0.1 * rows.draw_normal()) for i in (1, 2)}, {"within_subject_cv": 0.1})


def draw_errors(rows: RowSampler):
    return Studies(
        _draw_measurements(rows), {"mean_absolute_error.read1": np.sqrt(2 / np.pi), "absolute_error_difference": 0}
    )


def _build_regions(name, analysis, draw, grid=None, studies=4000, clustered_studies=2000):
    return add_clustered_region(Region(name, analysis, draw, grid or {}, studies=studies), studies=clustered_studies)


BINARY = {"kappa": KAPPAS, "prevalence": (0.5, 0.2)}
ICC = "kind: icc, raters: [read1, read2, read3]"
OFFSETS = {"icc": ICCS, "offsets": (0, 0.2)}
REGIONS = [
    *_build_regions("2 raters", "kind: kappa, raters: [call1, call2]", draw_two_raters, BINARY, 1000, 500),
    *_build_regions("3 raters", "kind: kappa, raters: [call1, call2, call3]", draw_three_raters, BINARY, 1000, 500),
    *_build_regions(
        "5-point score", "kind: kappa, raters: [score1, score2]", draw_scores, {"kappa": KAPPAS}, 2000, 500
    ),
    *_build_regions("3 raters", ICC, draw_fixed_raters, OFFSETS, 2000, 500),
    *_build_regions("3 fixed raters", f"{ICC}, readers: fixed", draw_fixed_raters, OFFSETS, 2000, 2000),
    Region("3 random raters", f"{ICC}, readers: random", draw_random_raters, OFFSETS, studies=1000),
    *_build_regions("Bland-Altman", "kind: bland-altman, variables: [read1, read2]", draw_two_methods),
    *_build_regions("repeatability", "kind: repeatability, variables: [read1, read2]", draw_repeats),
    *_build_regions("repeatability", "kind: repeatability, variables: [read1, read2]", draw_proportional_repeats),
    *_build_regions(
        "measurement error", "kind: measurement-error, variables: [read1, read2], reference: x", draw_errors
    ),
]
