from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict

from protocolkit.estimation.binary_spec import select_proportion_method
from protocolkit.estimation.claim_method_spec import apply_declared_interval
from protocolkit.estimation.diagnostic_spec import (
    ComparisonLayout,
    ComparisonSide,
    build_row_selection,
    resolve_reference_standard,
    resolve_verification_variables,
)
from protocolkit.estimation.method import Method, index_methods
from protocolkit.kinds.accuracy.measures import (
    NAIVE_MEASURES,
    PROPORTION_LABELS,
    RATIO_LABELS,
    compute_expected_measures,
    index_predictive_values,
)
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import AnalysisSpec, Estimand, Variable

METHODS = index_methods(
    Method("begg-greenes-draws", resampling="always"), Method("begg-greenes-clustered-draws", resampling="always")
)


class Options(TypedDict):
    case_control: bool
    prevalences: Sequence[float]
    verified_by: Sequence[str]  # empty unless verification is partial


class VerificationStratum(TypedDict):
    levels: dict[str, str]  # the level of each `verified_by` variable
    rows: int
    verified: int
    diseased: int


class Details(TypedDict):
    verification: NotRequired[list[VerificationStratum]]


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    comparison = ComparisonLayout((resolver.resolve_variable("test", "binary"),))
    reference = resolve_reference_standard(resolver, comparison)
    verification_variables = resolve_verification_variables(resolver, reference)
    method = resolver.resolve_method("wilson", "exact", "wald")
    assumed = compute_assumed_measures(resolver, resolver.assume.get("sensitivity"), resolver.assume.get("specificity"))
    estimands = build_test_estimands(
        resolver, comparison.sides[0], select_proportion_method(resolver, method), assumed, bool(verification_variables)
    )
    for name in ("sensitivity", "specificity"):
        estimands[name] = replace(estimands[name], main=True)
    return build_accuracy_spec(
        resolver, comparison, reference, verification_variables, method, apply_declared_interval(resolver, estimands)
    )


def compute_assumed_measures(
    resolver: AnalysisResolver, sensitivity: float | None, specificity: float | None
) -> dict[str, float]:
    """Return the measures that the assumed prevalence, `sensitivity` and `specificity` determine."""
    if not resolver.assume:
        return {}
    prevalence = resolver.assume["prevalence"]
    if sensitivity and specificity:
        return compute_expected_measures(sensitivity, specificity, prevalence, resolver.entry.get("prevalences", ()))
    known = {"sensitivity": sensitivity, "specificity": specificity, "prevalence": prevalence}
    known.update(
        false_negative_rate=sensitivity and 1 - sensitivity, false_positive_rate=specificity and 1 - specificity
    )
    return {name: value for name, value in known.items() if value}


def select_correction_method(resolver: AnalysisResolver) -> str:
    return "begg-greenes-clustered-draws" if resolver.shares_participants() else "begg-greenes-draws"


def build_test_estimands(
    resolver: AnalysisResolver,
    side: ComparisonSide,
    proportion_method_id: str,
    assumed: Mapping[str, float],
    is_corrected: bool,
) -> dict[str, Estimand]:
    """Return the estimands of one test, with `side.suffix` appended to their names."""
    labels_and_methods = {name: (label, proportion_method_id) for name, label in PROPORTION_LABELS.items()}
    ratio_method_id = "diagnostic-ratio-clustered" if resolver.shares_participants() else "diagnostic-ratio"
    labels_and_methods.update({name: (label, ratio_method_id) for name, label in RATIO_LABELS.items()})
    for name, (measure, prevalence) in index_predictive_values(resolver.entry.get("prevalences", ())).items():
        labels_and_methods[name] = f"{PROPORTION_LABELS[measure]} at {100 * prevalence:.6g}% prevalence", "mercaldo"
    if is_corrected:
        labels_and_methods = {
            name: (label, select_correction_method(resolver)) for name, (label, _) in labels_and_methods.items()
        }
        labels_and_methods.update(
            {name: (f"uncorrected {label}", proportion_method_id) for name, label in NAIVE_MEASURES.items()}
        )
    return {
        name + side.suffix: Estimand(
            label=label if name == "prevalence" else f"{label} of {side.subject}",
            scale="ratio" if name in RATIO_LABELS else "proportion",
            method=method,
            null=1 if name in RATIO_LABELS else None,
            claim_method=None if resolver.shares_participants() else _select_claim_method(name, method),
            assumed=assumed.get(name),
            row=label,
            column=side.heading,
        )
        for name, (label, method) in labels_and_methods.items()
    }


def _select_claim_method(name: str, method: str) -> str | None:
    """Return the skewness-corrected method where the interval of `method` undercovers with only one or two errors."""
    is_skewed = method == "mercaldo" or (name, method) == ("negative_lr", "diagnostic-ratio")
    return "ratio-skewness-corrected" if is_skewed else None


def build_accuracy_spec(
    resolver: AnalysisResolver,
    comparison: ComparisonLayout,
    reference: Variable,
    verification_variables: tuple[str, ...],
    method: str,
    estimands: Mapping[str, Estimand],
) -> AnalysisSpec[Options]:
    return AnalysisSpec(
        title=f"Accuracy of {comparison.subject}",
        method=method,
        estimands=estimands,
        **build_row_selection(comparison, reference, verification_variables),
        has_extreme_cases=True,
        indeterminate=resolver.entry.get("indeterminate", "as-errors"),
        options={
            "case_control": resolver.study.design.is_case_control,
            "prevalences": resolver.entry.get("prevalences", []),
            "verified_by": verification_variables,
        },
    )
