from __future__ import annotations

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, TypedDict

from protocolkit.diagnostics import format_list
from protocolkit.estimation.binary_spec import compute_discordance_range, resolve_discordance, select_proportion_method
from protocolkit.estimation.comparison_spec import check_assumed_values_differ, check_assumption_keys, iterate_pairs
from protocolkit.estimation.numeric_spec import CR2_MEAN, select_single_mean_method
from protocolkit.plan.analysis_resolver import REMOVE_METHOD_REMEDY, AnalysisResolver
from protocolkit.plan.model import NUMERIC, AnalysisSpec, Estimand, Variable, VariableType

if TYPE_CHECKING:
    from protocolkit.estimation.assumption_checks import AssumptionCheck

# The methods for two variables, and for more. The first of each is the default.
_METHODS_BY_TYPE: Mapping[VariableType, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "continuous": (("paired-t", "wilcoxon", "permutation", "sign"), ("anova", "friedman")),
    "count": (("sign", "wilcoxon", "paired-t", "permutation"), ("friedman", "anova")),
    "ordinal": (("sign", "wilcoxon"), ("friedman",)),
    "binary": (("mcnemar", "mcnemar-exact", "mcnemar-corrected"), ("cochran-q",)),
}
_MEAN_METHODS = ("paired-t", "permutation", "anova")


class Options(TypedDict):
    contrast: str  # proportion_difference, mean_difference, shift or proportion_higher


class Details(TypedDict, total=False):
    pairs: dict[str, int]  # counts by cell of the paired table, or by the sign of the difference
    summaries: dict[str, dict[str, float]]  # by variable
    differences: dict[str, float]
    checks: list[AssumptionCheck]


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    variables = resolver.resolve_variables(
        "variables", *_METHODS_BY_TYPE, remedy="Derive a binary variable from each, or use `kappa`."
    )
    variable_type = _resolve_common_type(resolver, variables)
    variable_count = len(variables)
    method = resolver.resolve_method(
        *_METHODS_BY_TYPE[variable_type][variable_count > 2], situation=f"to {variable_count} {variable_type} variables"
    )
    if method in ("wilcoxon", "mcnemar-exact", "mcnemar-corrected"):
        resolver.refuse_clusters(f"The method `{method}`", REMOVE_METHOD_REMEDY)
    _check_assume(resolver, variable_type, variable_count)
    is_clustered = resolver.shares_participants()
    if variable_type == "binary":
        contrast = "proportion_difference"
    elif method in _MEAN_METHODS:
        contrast = "mean_difference"
    else:
        contrast = (
            "shift" if variable_type == "continuous" and method != "sign" and not is_clustered else "proportion_higher"
        )
    estimands = dict(_build_summary(resolver, variable, index, contrast) for index, variable in enumerate(variables))
    if variable_count > 2:
        estimands |= _build_overall(method, is_clustered)
    for suffix, first, second in iterate_pairs([variable.name for variable in variables]):
        estimands[contrast + suffix] = _build_contrast(resolver, contrast, method, variables, first, second)
    if variable_type == "binary" and variable_count == 2:
        estimands["odds_ratio"] = _build_matched_odds_ratio(resolver, method, *variables)
    notes = []
    if "method" not in resolver.entry:
        notes.append("why-paired-" + ("ranks" if variable_type in ("ordinal", "count") else variable_type))
    if method in ("paired-t", "anova"):
        notes.append("check-differences")
    if variable_count > 2 and not is_clustered:
        notes += {"shift": ["wilcoxon"], "proportion_difference": ["mcnemar"]}.get(contrast, [])
    names = tuple(variable.name for variable in variables)
    return AnalysisSpec(
        title=f"Paired comparison of {format_list(variable.label for variable in variables)}",
        method=method,
        estimands=estimands,
        needs=names,
        outcomes=names,
        has_extreme_cases=variable_type == "binary" and variable_count == 2,
        notes=tuple(notes),
        options={"contrast": contrast},
    )


def _resolve_common_type(resolver: AnalysisResolver, variables: list[Variable]) -> VariableType:
    first = variables[0]
    for index, other in enumerate(variables):
        if other.type != first.type and not {first.type, other.type} <= set(NUMERIC):
            difference = f"`{first.name}` is {first.type}, but `{other.name}` is {other.type}"
        elif first.type == "ordinal" and other.labels != first.labels:
            difference = f"`{first.name}` and `{other.name}` have different levels"
        elif len(units := {variable.unit for variable in variables[: index + 1] if variable.unit}) > 1:
            difference = f"The variables are in {format_list(sorted(units))}"
        else:
            continue
        remedy = "Declare them alike, or derive one on the other's scale with `from`."
        resolver.refuse("wrong-type", ("variables", index), f"{difference}, so they cannot be compared.", remedy)
    return "continuous" if any(variable.type == "continuous" for variable in variables) else first.type


def _check_assume(resolver: AnalysisResolver, variable_type: VariableType, variable_count: int) -> None:
    if variable_count > 2 and variable_type in NUMERIC:
        check_assumption_keys(resolver, ("means", "sd"), value_count=variable_count)
        check_assumed_values_differ(resolver, "means")
    elif variable_count > 2:
        resolver.forbid_keys(
            "assume", because=f"to three or more {variable_type} variables; size the study on an analysis of two"
        )
    elif variable_type != "binary":
        check_assumption_keys(resolver, ("mean_difference", "sd"))
    else:
        check_assumption_keys(resolver, ("proportions",), ("discordance",), value_count=2)
        if "discordance" in resolver.assume:
            first, second = resolver.assume["proportions"]
            low, high = compute_discordance_range(first, second)
            if not low - 1e-9 <= resolver.assume["discordance"] <= high + 1e-9:
                message = f"Proportions of {first:g} and {second:g} rule out this `discordance`."
                remedy = f"Give a proportion between {low:g} and {high:g}."
                resolver.refuse("impossible-assumption", ("assume", "discordance"), message, remedy)


def _build_summary(resolver: AnalysisResolver, variable: Variable, index: int, contrast: str) -> tuple[str, Estimand]:
    assumed_values = resolver.assume.get("proportions") or resolver.assume.get("means")
    assumed = assumed_values[index] if assumed_values else None
    if contrast == "proportion_difference":
        label = f"proportion with {variable.event}"
        method = select_proportion_method(resolver)
        return f"proportion.{variable.name}", Estimand(label=label, scale="proportion", method=method, assumed=assumed)
    is_mean = contrast == "mean_difference"
    name = "mean" if is_mean else "median"
    return f"{name}.{variable.name}", Estimand(
        label=f"{name} {variable.label}",
        scale="number",
        unit=variable.unit,
        method=select_single_mean_method(resolver) if is_mean else "sample-median",
        gives="interval" if is_mean else "value",
        assumed=assumed if is_mean else None,
    )


def _build_overall(method: str, is_clustered: bool) -> dict[str, Estimand]:
    def build_test(label: str, method: str, main: bool = True) -> Estimand:
        return Estimand(label=label, scale="number", method=method, gives="test", main=main)

    label = "overall test of the measurements"
    if is_clustered:
        return {
            "overall": build_test(label, "overall-ranks-clustered" if method == "friedman" else "overall-clustered")
        }
    if method != "anova":
        return {"overall": build_test(label, method)}
    uncorrected = build_test("overall test without the correction for sphericity", "repeated-uncorrected", main=False)
    return {"overall": build_test(label, "repeated-anova"), "overall_uncorrected": uncorrected}


def compute_assumed_difference(assume: Mapping[str, Any], first: int = 0, second: int = 1) -> float | None:
    assumed_values = assume.get("proportions") or assume.get("means")
    difference: float | None = (
        assumed_values[first] - assumed_values[second] if assumed_values else assume.get("mean_difference")
    )
    return difference


def compute_proportion_higher(difference: float, sd: float, is_rounded: bool) -> float:
    """Return P(first > second) among unequal pairs, for normal differences, rounded to integers if `is_rounded`."""
    higher, lower = (NormalDist().cdf((sign * difference - 0.5 * is_rounded) / sd) for sign in (1, -1))
    return higher / (higher + lower) if higher + lower else 0.5


def _build_contrast(
    resolver: AnalysisResolver, name: str, method: str, variables: list[Variable], first_index: int, second_index: int
) -> Estimand:
    first = variables[first_index]
    second = variables[second_index]
    is_clustered = resolver.shares_participants()
    is_post_hoc = len(variables) > 2
    assumed = compute_assumed_difference(resolver.assume, first_index, second_index)
    order = f"({first.label} minus {second.label})"
    unit = first.unit or second.unit
    fields: dict[str, Any]
    if name == "proportion_difference":
        fields = {"label": f"difference in proportions {order}", "scale": "points"}
        fields |= {"method": "tango-clustered"} if is_clustered else {"method": "tango", "test": method}
    elif name == "mean_difference":
        fields = {"label": f"mean difference {order}", "scale": "number", "unit": unit}
        t_method = "paired-t-clustered" if is_clustered else "paired-t"
        fields |= {"method": CR2_MEAN if resolver.shares_randomized_clusters() else t_method}
        fields |= {"test": "permutation-paired" if method == "permutation" else None}
    elif name == "shift":
        fields = {"label": f"Hodges-Lehmann shift {order}", "scale": "number", "unit": unit}
        fields |= {"method": "hodges-lehmann-paired", "test": "wilcoxon"}
    else:
        label = f"proportion of unequal pairs in which {first.label} was higher than {second.label}"
        fields = {"label": label, "scale": "proportion", "null": 0.5}
        test = "wilcoxon" if method == "wilcoxon" else "sign"
        fields |= {"method": "sign-clustered"} if is_clustered else {"method": "sign", "test": test}
        if assumed is not None:
            assumed = compute_proportion_higher(
                assumed, resolver.assume["sd"], "continuous" not in (first.type, second.type)
            )
    if is_post_hoc:
        fields["test"] = "holm-pairs"
    return Estimand(**{"null": 0, **fields}, assumed=assumed, main=not is_post_hoc or "subgroups" in resolver.entry)


def _build_matched_odds_ratio(resolver: AnalysisResolver, method: str, first: Variable, second: Variable) -> Estimand:
    assumed = None
    is_clustered = resolver.shares_participants()
    if resolver.assume:
        p1, p2 = resolver.assume["proportions"]
        discordance = resolve_discordance(p1, p2, resolver.assume.get("discordance"))
        first_only = max(0, discordance + p1 - p2)
        second_only = discordance - p1 + p2
        assumed = first_only / second_only if second_only > 1e-9 else math.inf
    return Estimand(
        label=f"matched odds ratio ({first.label} over {second.label})",
        scale="ratio",
        method="matched-odds-ratio-exact" if method == "mcnemar-exact" else "matched-odds-ratio",
        test=None if is_clustered else method,
        null=1,
        assumed=assumed if assumed != math.inf else None,
    )
