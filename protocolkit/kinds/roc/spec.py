from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, NotRequired, TypedDict, TypeVar

from protocolkit.estimation.diagnostic_spec import (
    ComparisonLayout,
    build_row_selection,
    list_assumed_aucs,
    list_bias_notes,
    resolve_comparison_layout,
    resolve_reference_standard,
    resolve_verification_variables,
)
from protocolkit.estimation.located_scores_spec import resolve_located_scores
from protocolkit.estimation.method import Method, index_methods
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import AnalysisSpec, Estimand

if TYPE_CHECKING:
    from protocolkit.kinds.accuracy.spec import VerificationStratum

DEFAULT_REPLICATES = 2000
T = TypeVar("T")
METHODS = index_methods(
    Method("delong-wald", is_wald=True),
    Method("obuchowski-wald", is_wald=True),
    Method("roc-bootstrap", resampling="always"),
    Method("roc-participant-bootstrap", resampling="always"),
    Method("padded-roc-bootstrap", resampling="always"),
    Method("padded-roc-participant-bootstrap", resampling="always"),
    Method("weighted-roc-draws", resampling="always"),
    Method("weighted-roc-clustered-draws", resampling="always"),
)


class Options(TypedDict):
    direction: Mapping[str, str]  # by test: whether `higher` or `lower` scores indicate disease
    partial: Sequence[float] | None  # the specificity range of the partial AUC
    at_specificity: float | None
    replicates: int
    verified_by: Sequence[str]  # empty unless verification is partial


class YoudenPoint(TypedDict):
    sensitivity: float
    specificity: float
    level: NotRequired[str]  # ordinal scores only


class LevelCounts(TypedDict):
    level: str
    diseased: float
    healthy: float


class CurveDetails(TypedDict):
    youden: YoudenPoint
    diseased: float
    healthy: float
    levels: NotRequired[list[LevelCounts]]  # ordinal scores only


class Details(TypedDict):
    curves: dict[str, CurveDetails]  # by test or group
    verification: NotRequired[list[VerificationStratum]]


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    remedy = "A ROC curve needs an ordered score. For a binary test, use `kind: accuracy`."
    comparison = resolve_comparison_layout(resolver, "ordinal", "continuous", "count", remedy=remedy)
    reference = resolve_reference_standard(resolver, comparison)
    verification_variables = resolve_verification_variables(resolver, reference)
    method, auc_method, difference_method, other_method = _select_methods(resolver, bool(verification_variables))
    measures = _build_measure_estimands(resolver, auc_method, other_method)
    if all(estimand.method != other_method for estimand in measures.values()):
        resolver.forbid_keys("replicates", because="where nothing is resampled")
    is_located = resolve_located_scores(resolver, reference)
    sides = comparison.sides
    assumed = _resolve_assumed_aucs(resolver, comparison)
    estimands = {}
    for index, side in enumerate(sides):
        unit = comparison.tests[index % len(comparison.tests)].unit
        side_estimands = {
            **measures,
            "auc": replace(measures["auc"], assumed=assumed[index] if assumed else None, main=len(sides) == 1),
            **_build_youden_estimands(unit),
            **({"naive_auc": _build_naive_estimand(resolver)} if verification_variables else {}),
        }
        for name, estimand in side_estimands.items():
            label = f"{estimand.label} of {side.subject}"
            null = None if is_located else estimand.null
            estimands[name + side.suffix] = replace(
                estimand, label=label, null=null, row=estimand.label, column=side.heading
            )
    for suffix, first, second in iter_side_pairs([(side.suffix, side) for side in sides]):
        for name, estimand in measures.items():
            estimands[f"{name}_difference{suffix}"] = Estimand(
                label=comparison.format_difference_label(estimand.label, first, second),
                scale="points" if estimand.scale == "proportion" else "index",
                method=difference_method if name == "auc" else estimand.method,
                null=0,
                main=name == "auc",
                assumed=assumed[0] - assumed[1] if assumed and name == "auc" else None,
                row=estimand.label,
                column=f"{first.heading} minus {second.heading}" if suffix else "Difference",
            )
    directions = _resolve_directions(resolver, comparison)
    estimands = dict(sorted(estimands.items(), key=lambda item: item[1].method == "youden"))  # last, as in Methods
    return AnalysisSpec(
        title=f"ROC analysis of {comparison.subject}",
        method=method,
        estimands=estimands,
        **build_row_selection(comparison, reference, verification_variables),
        default_rollup="min" if "lower" in directions.values() else "max",
        notes=(
            "roc-curve",
            *(["roc-pairs"] if len(sides) > 2 else []),
            *list_bias_notes(resolver, verification_variables),
        ),
        options={
            "direction": directions,
            "partial": resolver.entry.get("partial"),
            "at_specificity": resolver.entry.get("at_specificity"),
            "replicates": resolver.entry.get("replicates", DEFAULT_REPLICATES),
            "verified_by": verification_variables,
        },
    )


def iter_side_pairs(sides: Sequence[tuple[str, T]]) -> Iterator[tuple[str, T, T]]:
    """Yield `(suffix, first, second)` for each pair of `sides`. The suffix is empty if there are only two sides."""
    for (first_suffix, first), (second_suffix, second) in combinations(sides, 2):
        yield first_suffix + second_suffix if len(sides) > 2 else "", first, second


def _select_methods(resolver: AnalysisResolver, is_corrected: bool) -> tuple[str, str, str, str]:
    """Return the protocol's `method`, then the method ids of an AUC, an AUC difference and the other measures."""
    is_clustered = resolver.shares_participants()
    if is_corrected:
        resolver.forbid_keys("method", because="under partial verification, which has its own method")
        draws = "weighted-roc-clustered-draws" if is_clustered else "weighted-roc-draws"
        return "begg-greenes", draws, draws, draws
    method = resolver.resolve_method("delong", "delong-wald", "bootstrap")
    bootstrap = "roc-participant-bootstrap" if is_clustered else "roc-bootstrap"
    variance = "obuchowski" if is_clustered else "delong"
    ids = {"delong": (f"{variance}-logit", "auc-mover"), "delong-wald": (f"{variance}-wald",) * 2}
    auc_method, difference_method = ids.get(method, (bootstrap, bootstrap))
    return method, auc_method, difference_method, bootstrap if method == "bootstrap" else f"padded-{bootstrap}"


def _build_measure_estimands(resolver: AnalysisResolver, auc_method: str, other_method: str) -> dict[str, Estimand]:
    measures = {"auc": _build_auc_estimand("AUC", auc_method)}
    if "partial" in resolver.entry:
        low, high = resolver.entry["partial"]
        label = f"partial AUC at {100 * low:.6g}% to {100 * high:.6g}% specificity"
        null_area = (high - low) * (1 - (low + high) / 2)
        measures["partial_auc"] = Estimand(label=label, scale="probability", method=other_method, null=null_area)
    if "at_specificity" in resolver.entry:
        label = f"sensitivity at {100 * resolver.entry['at_specificity']:.6g}% specificity"
        measures["sensitivity_at_specificity"] = Estimand(label=label, scale="proportion", method=other_method)
    return measures


def _build_youden_estimands(unit: str | None) -> dict[str, Estimand]:
    index = Estimand(label="data-derived Youden index", scale="index", method="youden", gives="value")
    return {
        "youden_index": index,
        "youden_cutoff": replace(index, label="data-derived cutoff", scale="number", unit=unit),
    }


def _build_naive_estimand(resolver: AnalysisResolver) -> Estimand:
    return _build_auc_estimand(
        "uncorrected AUC", "obuchowski-logit" if resolver.shares_participants() else "delong-logit"
    )


def _build_auc_estimand(label: str, method: str) -> Estimand:
    claim_method = "auc-effective-df" if method == "obuchowski-logit" else None
    return Estimand(label=label, scale="probability", method=method, null=0.5, claim_method=claim_method)


def _resolve_directions(resolver: AnalysisResolver, comparison: ComparisonLayout) -> dict[str, str]:
    declared = resolver.entry.get("direction", ["higher"])
    if len(declared) not in (1, len(comparison.tests)):
        message = f"`direction` has {len(declared)} entries, for {len(comparison.tests)} of the tests."
        resolver.refuse("schema", "direction", message, "Give one for all tests, or one for each in their order.")
    if invalid := [direction for direction in declared if direction not in ("higher", "lower")]:
        resolver.refuse("schema", "direction", f"`direction` cannot be `{invalid[0]}`.", "Write `higher` or `lower`.")
    if len(set(declared)) > 1 and resolver.rolls_up and resolver.entry.get("rollup") not in ("mean", "sum"):
        message = "Scores that run in opposite directions cannot both be rolled up to their most suspicious value."
        resolver.refuse("wrong-type", "direction", message, "Turn one round with a derived variable: `from: -score`.")
    return {name: declared[index % len(declared)] for index, name in enumerate(comparison.names)}


def _resolve_assumed_aucs(resolver: AnalysisResolver, comparison: ComparisonLayout) -> list[float]:
    if not resolver.assume:
        return []
    areas = list_assumed_aucs(resolver.assume)
    curve_count = len(comparison.sides)
    if len(areas) != curve_count:
        remedy = (
            "Give one for each curve." if curve_count <= 2 else "Size the comparison of two tests in its own analysis."
        )
        resolver.refuse("schema", ("assume", "auc"), f"`auc` has {len(areas)} values for {curve_count} curves.", remedy)
    if "correlation" in resolver.assume and len(comparison.tests) < 2:
        message = "`correlation` applies only to two `tests` in the same participants."
        resolver.refuse("schema", ("assume", "correlation"), message, "Remove it.")
    return areas
