from __future__ import annotations

from dataclasses import replace
from typing import NotRequired

from protocolkit.estimation.binary_spec import (
    compute_discordance_range,
    resolve_discordance,
    select_contrast_method,
    select_proportion_method,
)
from protocolkit.estimation.diagnostic_spec import (
    resolve_comparison_layout,
    resolve_reference_standard,
    resolve_verification_variables,
)
from protocolkit.estimation.method import Method, index_methods
from protocolkit.kinds.accuracy.measures import COMPARED_MEASURES, PROPORTION_LABELS
from protocolkit.kinds.accuracy.spec import METHODS as ACCURACY_METHODS
from protocolkit.kinds.accuracy.spec import Details as AccuracyDetails
from protocolkit.kinds.accuracy.spec import Options as Options
from protocolkit.kinds.accuracy.spec import (
    build_accuracy_spec,
    build_test_estimands,
    compute_assumed_measures,
    select_correction_method,
)
from protocolkit.plan.analysis_resolver import REMOVE_METHOD_REMEDY, AnalysisResolver
from protocolkit.plan.model import AnalysisSpec, Estimand

DifferenceMethods = dict[str, tuple[str, str | None]]  # measure -> (interval id, test id) of its difference
METHODS = ACCURACY_METHODS | index_methods(Method("fisher", enumerates_tables=True))


class Details(AccuracyDetails):
    pairs: NotRequired[dict[str, dict[str, int]]]  # row counts by disease state, then by joint result


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    comparison = resolve_comparison_layout(resolver, "binary")
    if len(comparison.sides) < 2:
        remedy = "Write `tests: [first, second]`, add `by` and `groups`, or use `kind: accuracy`."
        resolver.refuse("schema", "test", f"`{resolver.name}` has nothing to compare its test with.", remedy)
    reference = resolve_reference_standard(resolver, comparison)
    verification_variables = resolve_verification_variables(resolver, reference)
    methods: DifferenceMethods
    if verification_variables:
        resolver.forbid_keys("method", "interval", because="under partial verification, which has its own method")
        method = "begg-greenes"
        methods = dict.fromkeys(COMPARED_MEASURES, (select_correction_method(resolver), None))
    else:
        method, methods = _select_unpaired_methods(resolver) if comparison.by else _select_paired_methods(resolver)
    pairs = zip(*(resolver.assume.get(name, (None, None)) for name in ("sensitivity", "specificity")), strict=True)
    first, second = assumed = [compute_assumed_measures(resolver, *pair) for pair in pairs]
    estimands: dict[str, Estimand] = {}
    for side, side_assumed in zip(comparison.sides, assumed, strict=True):
        estimands.update(
            build_test_estimands(
                resolver, side, select_proportion_method(resolver), side_assumed, bool(verification_variables)
            )
        )
        prevalence = estimands.pop(name := f"prevalence{side.suffix}")
        if comparison.by:
            estimands[name] = replace(prevalence, label=f"prevalence ({comparison.by.label}: {side.suffix[1:]})")
    if not comparison.by:
        estimands["prevalence"] = replace(prevalence, column=None)
    for name, (interval, test) in methods.items():
        estimands[f"{name}_difference"] = Estimand(
            label=comparison.format_difference_label(PROPORTION_LABELS[name], *comparison.sides),
            scale="points",
            method=interval,
            test=test,
            null=0,
            main=name in ("sensitivity", "specificity"),
            assumed=first[name] - second[name] if name in first else None,
            row=PROPORTION_LABELS[name],
            column="Difference",
        )
    _check_discordance(resolver, is_paired=comparison.by is None)
    return build_accuracy_spec(resolver, comparison, reference, verification_variables, method, estimands)


def _select_paired_methods(resolver: AnalysisResolver) -> tuple[str, DifferenceMethods]:
    resolver.forbid_keys("interval", because="to two tests in the same participants")
    method = resolver.resolve_method(
        "mcnemar", "mcnemar-exact", "mcnemar-corrected", situation="to `tests` in the same rows"
    )
    if method != "mcnemar":
        resolver.refuse_clusters(f"The `{method}` test", REMOVE_METHOD_REMEDY)
    is_clustered = resolver.shares_participants()
    rate_methods = ("tango-clustered", None) if is_clustered else ("tango", method)
    predictive_methods = ("leisenring-clustered" if is_clustered else "leisenring", None)
    return method, {name: predictive_methods if name in ("ppv", "npv") else rate_methods for name in COMPARED_MEASURES}


def _select_unpaired_methods(resolver: AnalysisResolver) -> tuple[str, DifferenceMethods]:
    method = resolver.resolve_method(
        "score", "chi-square", "chi-square-yates", "fisher", situation="to separate groups"
    )
    is_wald = resolver.entry.get("interval") == "wald"
    if method != "score" or is_wald:
        subject = "Wald's interval" if is_wald else f"The `{method}` test"
        resolver.refuse_clusters(subject, "Remove `method` and `interval`: the defaults allow for clusters.")
    interval = "wald-contrast" if is_wald else select_contrast_method(resolver)
    test = method if method != "score" else "miettinen-nurminen" if is_wald else None
    return method, dict.fromkeys(COMPARED_MEASURES, (interval, test))


def _check_discordance(resolver: AnalysisResolver, is_paired: bool) -> None:
    declared = resolver.assume.get("discordance", {})
    key_path = ("assume", "discordance")
    if not is_paired:
        if declared:
            resolver.refuse("schema", key_path, "`discordance` does not apply to separate groups.", "Remove it.")
        return
    for state, measure in (("diseased", "sensitivity"), ("healthy", "specificity")):
        if measure not in resolver.assume:
            if state in declared:
                resolver.refuse("schema", key_path, f"`discordance.{state}` needs `{measure}`.", f"Add `{measure}`.")
            continue
        first, second = resolver.assume[measure]
        discordance = resolve_discordance(first, second, declared.get(state))
        minimum, maximum = compute_discordance_range(first, second)
        if not minimum - 1e-9 <= discordance <= maximum + 1e-9:
            message = f"With that `{measure}`, the tests cannot disagree in {discordance:g} of the {state}."
            remedy = f"Give a share from {minimum:.6g} to {maximum:.6g}, or remove it to assume independent errors."
            resolver.refuse("impossible-assumption", (*key_path, state), message, remedy)
