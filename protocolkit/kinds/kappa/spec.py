from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NotRequired, TypedDict

from protocolkit.diagnostics import format_list
from protocolkit.estimation.method import Method, index_methods
from protocolkit.estimation.readings_spec import BOOTSTRAP, BOOTSTRAP_METHOD, resolve_readings
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import CATEGORICAL, AnalysisSpec, Estimand, Safeguard, Variable

_POWERS = {"linear": 1, "quadratic": 2}
METHODS = index_methods(
    BOOTSTRAP_METHOD,
    Method("kappa-cohen-atanh", link="atanh"),
    Method("kappa-fleiss-atanh", link="atanh"),
    Method("gwet-atanh", link="atanh"),
)


class Options(TypedDict):
    weights: Sequence[Sequence[float]]  # agreement weights by pair of levels
    weighting: str
    interval: str


class Details(TypedDict):
    levels: Sequence[str]
    raters: Sequence[str]
    margins: Sequence[Sequence[int]]  # counts by rater, then by level
    table: NotRequired[Sequence[Sequence[int]]]  # two raters only; the first forms the rows


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    ratings = resolve_readings(
        resolver, "raters", *CATEGORICAL, remedy="For measurements, use `icc` or `bland-altman`."
    )
    weighting, weights = _resolve_weights(resolver, ratings.variable)
    _check_proportions(resolver, ratings.variable)
    coefficient = "cohen" if len(ratings.columns) == 2 else "fleiss"
    interval = resolver.entry.get("interval", "atanh")
    if is_clustered := resolver.shares_participants():
        resolver.forbid_keys("interval", because="to rows that share a participant, which take a bootstrap")
    name = "kappa" if weighting == "none" else "weighted kappa"
    estimands = {
        "kappa": Estimand(
            label=f"{name} of {ratings.subject}",
            scale="index",
            method=BOOTSTRAP if is_clustered else f"kappa-{coefficient}-{interval}",
            null=0,
            safeguard=Safeguard("kappa-exact", "below") if interval == "atanh" and not is_clustered else None,
            main=True,
            assumed=resolver.assume.get("kappa"),
            row=name,
        )
    }
    agreement_labels = {"agreement": "exact agreement"}
    if ratings.variable.type == "binary":
        agreement_labels.update(positive_agreement="positive agreement", negative_agreement="negative agreement")
    for key, label in agreement_labels.items():
        method = "agreement-wilson-clustered" if is_clustered else "agreement-wilson"
        estimands[key] = Estimand(label=f"{label} of {ratings.subject}", scale="proportion", method=method, row=label)
    gwet_label = f"Gwet coefficient (AC{1 if weighting == 'none' else 2})"
    estimands["gwet_ac"] = Estimand(
        label=f"{gwet_label} of {ratings.subject}",
        scale="index",
        method=BOOTSTRAP if is_clustered else f"gwet-{interval}",
        null=0,
        row=gwet_label,
    )
    weights_note = () if weighting == "none" else (f"kappa-{weighting}-weights",)
    return AnalysisSpec(
        title=f"Agreement of {ratings.subject}",
        method=coefficient,
        estimands=estimands,
        needs=ratings.columns,
        outcomes=ratings.columns,
        pivot=ratings.pivot,
        notes=(f"kappa-{coefficient}", *weights_note, "gwet", "kappa-all-agree", "landis-koch"),
        options={"weights": weights, "weighting": weighting, "interval": interval},
        wording={"labels": ratings.labels},
    )


def _resolve_weights(resolver: AnalysisResolver, rating: Variable) -> tuple[str, Sequence[Sequence[float]]]:
    level_count = len(rating.levels)
    if level_count < 2:
        resolver.refuse("wrong-type", (), f"`{rating.name}` has only one level.", "Declare every possible category.")
    declared = resolver.entry.get("weights", "linear" if rating.type == "ordinal" else "none")
    if not isinstance(declared, str):
        _check_matrix(resolver, declared, rating)
        return "declared", declared
    if declared != "none" and rating.type == "nominal":
        message = f"The levels of the nominal `{rating.name}` have no order, so `{declared}` weights have no meaning."
        resolver.refuse("wrong-type", "weights", message, "Declare it as ordinal, or remove `weights`.")
    if declared == "none" or level_count == 2:
        return "none", [[float(i == j) for j in range(level_count)] for i in range(level_count)]
    return declared, [
        [1 - (abs(i - j) / (level_count - 1)) ** _POWERS[declared] for j in range(level_count)]
        for i in range(level_count)
    ]


def _check_matrix(resolver: AnalysisResolver, matrix: list[list[float]], rating: Variable) -> None:
    level_count = len(rating.levels)
    if len(matrix) != level_count or any(len(row) != level_count for row in matrix):
        problem = f"is not {level_count} by {level_count}"
        remedy = f"Give a row and a column for {format_list(rating.labels)}."
    elif any(matrix[i][i] != 1 for i in range(level_count)):
        problem = "lacks 1 on its diagonal"
        remedy = "Write the credit for agreement: 1 is full, and 0 is none."
    elif any(matrix[i][j] != matrix[j][i] for i in range(level_count) for j in range(i)):
        problem = "is not symmetric"
        remedy = "Give a pair of levels the same credit in either order."
    elif all(weight == 1 for row in matrix for weight in row):
        problem = "counts every pair as agreeing"
        remedy = "Give less than 1 to the pairs that disagree."
    else:
        return
    resolver.refuse("schema", "weights", f"The matrix of `weights` {problem}.", remedy)


def _check_proportions(resolver: AnalysisResolver, rating: Variable) -> None:
    proportions = resolver.assume.get("proportions")
    key_path = ("assume", "proportions")
    if proportions and len(proportions) != len(rating.levels):
        message = f"`proportions` has {len(proportions)} entries, but `{rating.name}` has {len(rating.levels)} levels."
        resolver.refuse("schema", key_path, message, f"Give the shares of {format_list(rating.labels)}.")
    if proportions and not math.isclose(sum(proportions), 1, abs_tol=0.0101):
        message = f"`proportions` add up to {sum(proportions):g}."
        resolver.refuse("impossible-assumption", key_path, message, "Make them add up to 1.")
