"""Select the comparison from the declared types and keys. `estimands.py` names its estimates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict

from protocolkit.diagnostics import format_list
from protocolkit.estimation.comparison_spec import check_assumed_values_differ, check_assumption_keys
from protocolkit.estimation.method import Method, index_methods
from protocolkit.estimation.variance_spec import resolve_variance
from protocolkit.kinds.compare_groups.estimands import Comparison
from protocolkit.plan.analysis_resolver import REMOVE_METHOD_REMEDY, AnalysisResolver
from protocolkit.plan.model import CATEGORICAL, NUMERIC, AnalysisSpec, Variable, VariableType

if TYPE_CHECKING:
    from protocolkit.estimation.assumption_checks import AssumptionCheck

_BRUNNER_MUNZEL = ("brunner-munzel", "brunner-munzel-wald")
_RANK_METHODS = (*_BRUNNER_MUNZEL, "mann-whitney", "kruskal-wallis")
_TABLE_METHODS = ("chi-square", "fisher")
# The methods for two groups, and for more. The first of each is the default.
_METHODS_BY_TYPE: Mapping[VariableType, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "continuous": (
        ("welch", "student", "permutation", "mann-whitney", *_BRUNNER_MUNZEL),
        ("welch", "anova", "kruskal-wallis"),
    ),
    "count": (
        (*_BRUNNER_MUNZEL, "mann-whitney", "welch", "student", "permutation"),
        ("kruskal-wallis", "welch", "anova"),
    ),
    "ordinal": ((*_BRUNNER_MUNZEL, "mann-whitney", *_TABLE_METHODS), ("kruskal-wallis", *_TABLE_METHODS)),
    "binary": (("score", "chi-square", "chi-square-yates", "fisher"), _TABLE_METHODS),
    "nominal": (_TABLE_METHODS, _TABLE_METHODS),
}
METHODS = index_methods(Method("fisher", enumerates_tables=True), Method("fisher-table", enumerates_tables=True))


class Options(TypedDict):
    family: str  # means, ranks, binary or nominal
    unadjusted_method: str
    adjustment: str | None  # the id of the adjusted method
    interval: str
    strata: Sequence[str]
    adjust: Sequence[str]
    case_control: bool


class Details(TypedDict, total=False):
    counts: dict[str, dict[str, int]]  # by group, then by level of the outcome
    summaries: dict[str, dict[str, float]]  # by group
    penalized: bool  # whether Firth's method fitted the logistic model
    checks: list[AssumptionCheck]


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    outcome = resolver.resolve_variable("outcome", *_METHODS_BY_TYPE)
    by, groups = resolver.resolve_groups()
    strata = _resolve_covariates(
        resolver, "strata", CATEGORICAL, "Make bands of it with `cuts`, or list it under `adjust`."
    )
    adjust = _resolve_covariates(resolver, "adjust", (*CATEGORICAL, *NUMERIC), "Derive a number from it with `from`.")
    if by.name == outcome.name:
        resolver.refuse(
            "wrong-type", "by", f"`{by.name}` is the outcome itself.", "Name the variable that forms groups."
        )
    for_two, for_several = _METHODS_BY_TYPE["continuous" if outcome.type == "count" and adjust else outcome.type]
    allowed_methods = for_several if len(groups) > 2 else for_two
    method = resolver.resolve_method(
        *allowed_methods, situation=f"to an outcome that is {outcome.type}, in {len(groups)} groups"
    )
    family = _select_family(outcome, method)
    is_nominal_chi_square = family == "nominal" and method == "chi-square"
    if method not in (allowed_methods[0], "welch", "brunner-munzel", "kruskal-wallis") and not is_nominal_chi_square:
        resolver.refuse_clusters(f"The method `{method}`", REMOVE_METHOD_REMEDY)
    is_case_control = family == "binary" and resolver.study.design.is_case_control
    if resolver.shares_randomized_clusters() and family in ("means", "binary") and not is_case_control:
        if family == "binary":
            because = "under `design.allocation.method: cluster`, where a linear model compares the risks"
            resolver.forbid_keys("method", "interval", because=because)
        method = "cluster-linear"
    comparison = Comparison(
        resolver, outcome, by, groups, family, method, _select_adjustment(resolver, family, method, groups)
    )
    _check_keys(comparison)
    return AnalysisSpec(
        title=f"{outcome.label} by {by.label}",
        method=comparison.adjustment or method,
        estimands=comparison.build_estimands(),
        needs=(outcome.name, by.name, *(variable.name for variable in (*strata, *adjust))),
        outcomes=(outcome.name,),
        by=by.name,
        groups=groups,
        has_extreme_cases=outcome.type == "binary" and len(groups) == 2,
        notes=comparison.list_notes(),
        options={
            "family": family,
            "unadjusted_method": method,
            "adjustment": comparison.adjustment,
            "interval": resolver.entry.get("interval", "score"),
            "strata": [variable.name for variable in strata],
            "adjust": [variable.name for variable in adjust],
            "case_control": comparison.is_case_control,
        },
        wording={"covariates": format_list(variable.label for variable in (*strata, *adjust))},
    )


def _select_family(outcome: Variable, method: str) -> str:
    if method in _RANK_METHODS:
        return "ranks"
    return "means" if outcome.type in NUMERIC else "binary" if outcome.type == "binary" else "nominal"


def _resolve_covariates(
    resolver: AnalysisResolver, key: str, types: tuple[VariableType, ...], remedy: str
) -> list[Variable]:
    if key not in resolver.entry:
        return []
    used_names = set(resolver.used)
    variables = resolver.resolve_variables(key, *types, remedy=remedy)
    for index, variable in enumerate(variables):
        if variable.name in used_names:
            message = f"`{key}` lists `{variable.name}`, which this analysis already uses in another role."
            resolver.refuse("wrong-type", (key, index), message, f"Remove it from `{key}`.")
    return variables


def _select_adjustment(resolver: AnalysisResolver, family: str, method: str, groups: tuple[str, ...]) -> str | None:
    """Return the id of the method that adjusts for `adjust` or `strata`, or None if neither key is set."""
    key = next((key for key in ("adjust", "strata") if key in resolver.entry), None)
    if key is None or family != "means":
        because = "except to means with `adjust` or `strata`. Without them, `method` chooses the variance"
        resolver.forbid_keys("variance", because=because if family == "means" else "except to a comparison of means")
    if key is None:
        return None
    is_stratified_table = key == "strata" and len(groups) == 2 and not resolver.shares_participants()
    if family == "nominal" or (family == "ranks" and (key == "adjust" or len(groups) > 2)):
        message = f"`{key}` has no form for the method `{method}` on this outcome."
        remedy = "Derive a binary outcome, or use `regression`. Ranks can take `strata` in two groups."
        resolver.refuse("wrong-type", key, message, remedy)
    if family == "ranks":
        resolver.refuse_clusters("A rank test within `strata`")
        if method == "brunner-munzel-wald":
            resolver.refuse("wrong-type", "method", f"The method `{method}` cannot take `{key}`.", "Remove `-wald`.")
        return "van-elteren"
    if method in ("permutation", "chi-square-yates", "fisher"):
        resolver.refuse("wrong-type", "method", f"The method `{method}` cannot take `{key}`.", "Remove `method`.")
    is_robust = family == "means" and resolve_variance(resolver, "robust") == "robust"
    if method == "cluster-linear":
        return method
    if family == "means":
        return "ancova-hc2" if is_robust and not resolver.shares_participants() else "ancova"
    if is_stratified_table:
        return "mantel-haenszel"
    return "conditional-odds" if resolver.study.design.is_case_control else "standardization"


def _check_keys(comparison: Comparison) -> None:
    resolver = comparison.resolver
    group_count = len(comparison.groups)
    if comparison.family != "binary" or group_count > 2 or comparison.adjustment:
        resolver.forbid_keys("interval", because="except to an unadjusted comparison of two proportions")
    elif resolver.entry.get("interval") == "wald":
        resolver.refuse_clusters("Wald's interval", "Remove `interval`: the default allows for clusters.")
    if comparison.family == "nominal":
        resolver.forbid_keys("assume", because="to a nominal outcome; size the study on a binary one derived from it")
    else:
        keys = ("proportions",) if comparison.family == "binary" else ("means", "sd")
        check_assumption_keys(resolver, keys, value_count=group_count)
        check_assumed_values_differ(resolver, keys[0])
    if any(name.endswith("number_needed_to_treat") for _, name in resolver.list_claims()):
        message = "A hypothesis names the number needed to treat, which has no sign to tell benefit from harm."
        resolver.refuse("wrong-type", (), message, f"Make the claim about `{resolver.name}.risk_difference`.")
