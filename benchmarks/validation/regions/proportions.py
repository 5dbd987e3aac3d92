"""Binary outcomes. Independent rows are enumerated where the tables are few."""

import numpy as np
from scipy import special, stats

from benchmarks.validation.regions.means import CLINICS, build_cluster_trial, draw_clinics
from benchmarks.validation.simulation import CLUSTER_COUNTS, Region, RowSampler, Studies, add_clustered_region

PROPORTIONS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98)
PAIRS = ((0.5, 0.5), (0.7, 0.8), (0.8, 0.9), (0.9, 0.95), (0.9, 0.98))
TWO_GROUPS = "kind: compare-groups, outcome: hit, by: arm, groups: [A, B]"
_MIN_PROBABILITY = 1e-9
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(40)


def compute_contrasts(first, second):
    odds_ratio = first * (1 - second) / (second * (1 - first))
    return {"risk_difference": first - second, "risk_ratio": first / second, "odds_ratio": odds_ratio}


def _build_enumeration(columns, truth, counts, probabilities):
    is_likely = probabilities > _MIN_PROBABILITY
    columns = {name: np.array([column]) for name, column in columns.items()}
    return Studies(columns, truth, np.column_stack(counts)[is_likely], probabilities[is_likely])


def enumerate_counts(rows: RowSampler, p):
    hits = np.arange(rows.participant_count + 1)
    n = rows.participant_count
    return _build_enumeration({"hit": [1, 0]}, {"proportion": p}, (hits, n - hits), stats.binom.pmf(hits, n, p))


def enumerate_tables(rows: RowSampler, p, first_share):
    n1 = round(rows.participant_count * first_share)
    n2 = rows.participant_count - n1
    x1, x2 = np.indices((n1 + 1, n2 + 1)).reshape(2, -1)
    probabilities = stats.binom.pmf(x1, n1, p[0]) * stats.binom.pmf(x2, n2, p[1])
    return _build_enumeration(
        {"hit": [1, 0, 1, 0], "arm": [0, 0, 1, 1]}, compute_contrasts(*p), (x1, n1 - x1, x2, n2 - x2), probabilities
    )


def enumerate_paired_tables(rows: RowSampler, discordant):
    n = rows.participant_count
    (gain, loss) = discordant
    gained, lost = np.indices((n + 1, n + 1)).reshape(2, -1)
    probabilities = stats.binom.pmf(gained, n, gain) * np.nan_to_num(
        stats.binom.pmf(lost, n - gained, loss / (1 - gain))
    )
    truth = {"proportion_difference": gain - loss, "odds_ratio": gain / loss}
    return _build_enumeration(
        {"call1": [1, 0, 1], "call2": [0, 1, 1]}, truth, (gained, lost, n - gained - lost), probabilities
    )


def draw_one_group(rows: RowSampler, p):
    return Studies({"hit": rows.draw_uniform() < p}, {"proportion": p})


def draw_two_groups(rows: RowSampler, p, within):
    arm = rows.assign_groups(0.5, 0.5, within=within)
    return Studies({"hit": rows.draw_uniform() < np.take(p, arm), "arm": arm}, compute_contrasts(*p))


def draw_paired(rows: RowSampler, p):
    first, second = (
        special.ndtr(latent) < probability for latent, probability in zip(rows.draw_correlated(2, 0.6), p, strict=True)
    )
    return Studies({"call1": first, "call2": second}, {"proportion_difference": p[0] - p[1]})


def draw_three_groups(rows: RowSampler, p):
    return Studies({"hit": rows.draw_uniform() < p, "arm": rows.assign_groups(0.25, 0.35, 0.4)}, {"overall": None})


def draw_three_paired(rows: RowSampler, p):
    calls = {f"call{index}": special.ndtr(latent) < p for index, latent in enumerate(rows.draw_correlated(3, 0.6), 1)}
    return Studies(calls, {"overall": None})


def draw_stratified(rows: RowSampler, p):
    """Draw strata that multiply both groups' risks, and are balanced between the groups on average."""
    arm = rows.assign_groups(0.5, 0.5)
    site = (3 * rows.draw_uniform()).astype(int)
    risk = np.take(p, arm) * np.take([0.6, 1, 1.4], site)
    truth = {name: value for name, value in compute_contrasts(*p).items() if name != "odds_ratio"}
    return Studies({"hit": rows.draw_uniform() < risk, "arm": arm, "site": site}, {**truth, "proportion.A": p[0]})


def draw_common_odds_ratio(rows: RowSampler, odds_ratio, control):
    arm = rows.assign_groups(0.5, 0.5)
    site = (3 * rows.draw_uniform()).astype(int)
    risk = special.expit(special.logit(control) + 0.7 * (site - 1) + np.log(odds_ratio) * (arm == 0))
    return Studies({"hit": rows.draw_uniform() < risk, "arm": arm, "site": site}, {"odds_ratio": odds_ratio})


def draw_adjusted(rows: RowSampler, p, slope=0.8):
    arm = rows.assign_groups(0.5, 0.5)
    x = rows.draw_normal()
    logits = special.logit(p)
    marginal = special.expit(logits[:, None] + slope * _NODES) @ _NODE_WEIGHTS / _NODE_WEIGHTS.sum()
    hit = rows.draw_uniform() < special.expit(logits[arm] + slope * x)
    return Studies({"hit": hit, "arm": arm, "x": x}, {**compute_contrasts(*marginal), "proportion.A": marginal[0]})


def draw_cluster_risks(rows: RowSampler, p, spread, first_share):
    latent = draw_clinics(rows, spread, icc=0.1)
    arm = rows.assign_groups(first_share, 1 - first_share)
    return Studies({"hit": special.ndtr(latent) < np.take(p, arm), "arm": arm}, compute_contrasts(*p))


RISKS = {"p": ((0.5, 0.5), (0.3, 0.2), (0.2, 0.1), (0.1, 0.1))}
TRIALS = (40, 80, 200)
REGIONS = [
    Region(
        "one proportion",
        "kind: proportion, variable: hit",
        enumerate_counts,
        {"p": PROPORTIONS},
        range(20, 201, 9),
        studies=0,
    ),
    Region(
        "one proportion", "kind: proportion, variable: hit", draw_one_group, {"p": PROPORTIONS}, CLUSTER_COUNTS, True
    ),
    Region(
        "two groups",
        TWO_GROUPS,
        enumerate_tables,
        {"p": PAIRS, "first_share": (0.5, 0.33)},
        (20, 40, 80, 200),
        studies=0,
    ),
    Region(
        "two groups", TWO_GROUPS, draw_two_groups, {"p": PAIRS, "within": (False, True)}, CLUSTER_COUNTS, True, 1000
    ),
    Region(
        "paired",
        "kind: compare-paired, variables: [call1, call2]",
        enumerate_paired_tables,
        {"discordant": ((0.15, 0.15), (0.05, 0.05), (0.05, 0.15), (0.02, 0.07), (0.01, 0.11))},
        (20, 35, 50, 100, 200),
        studies=0,
    ),
    Region(
        "paired", "kind: compare-paired, variables: [call1, call2]", draw_paired, {"p": PAIRS}, CLUSTER_COUNTS, True
    ),
    *add_clustered_region(
        Region(
            "three groups",
            "kind: compare-groups, outcome: hit, by: arm",
            draw_three_groups,
            {"p": (0.5, 0.8, 0.9)},
            studies=1000,
        )
    ),
    *add_clustered_region(
        Region(
            "three paired",
            "kind: compare-paired, variables: [call1, call2, call3]",
            draw_three_paired,
            {"p": (0.5, 0.9)},
        )
    ),
    *add_clustered_region(
        Region("with strata", f"{TWO_GROUPS}, strata: [site]", draw_stratified, RISKS, TRIALS, studies=1000)
    ),
    Region(
        "with strata",
        f"{TWO_GROUPS}, strata: [site]",
        draw_common_odds_ratio,
        {"odds_ratio": (1, 3), "control": (0.1, 0.4)},
        TRIALS,
    ),
    build_cluster_trial("risks", TWO_GROUPS, draw_cluster_risks, {"p": ((0.5, 0.5), (0.3, 0.2)), **CLINICS}),
    build_cluster_trial(
        "risks near 5%", TWO_GROUPS, draw_cluster_risks, {"p": ((0.05, 0.05), (0.04, 0.08)), **CLINICS}
    ),
    *add_clustered_region(Region("adjusted", f"{TWO_GROUPS}, adjust: [x]", draw_adjusted, RISKS, TRIALS, studies=1000)),
    Region(
        "adjusted, often separated",
        f"{TWO_GROUPS}, adjust: [x]",
        draw_adjusted,
        {"p": ((0.5, 0.5), (0.9, 0.1)), "slope": (1, 3)},
        (24, 60),
        studies=500,
    ),
]
