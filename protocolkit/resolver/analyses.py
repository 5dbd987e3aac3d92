"""The `analyses` of a protocol: the keys that all kinds share, around each kind's own spec."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from protocolkit.kinds import get_kind
from protocolkit.plan.analysis_resolver import AnalysisResolver, ProtocolContext, UnresolvableError
from protocolkit.plan.assumptions import check_shared_assumptions
from protocolkit.plan.model import CATEGORICAL, Analysis, AnalysisSpec, Variable
from protocolkit.resolver.variables import check_expression


def resolve_analyses(study: ProtocolContext) -> dict[str, Analysis]:
    """Return the analyses that have no error."""
    document, analyses = study.document, {}
    hypotheses = document.values.get("hypotheses", {}).values()
    primary = {entry["estimate"].partition(".")[0] for entry in hypotheses if entry["role"] == "primary"}
    for name, entry in document.values.get("analyses", {}).items():
        damaged = ("analyses", name) in document.invalid_paths
        if (where := entry.get("where")) is not None:
            key_path = ("analyses", name, "where")
            check_expression(document, key_path, where, study.variables)
        if not damaged:
            try:
                analyses[name] = _resolve_analysis(study, name, entry, "primary" if name in primary else "secondary")
            except UnresolvableError:
                continue
    return analyses


def _resolve_analysis(study: ProtocolContext, name: str, entry: Mapping[str, Any], default_role: str) -> Analysis:
    resolver = AnalysisResolver(study, name, entry, clustered=study.design.is_clustered)
    unit = _resolve_unit(resolver)
    if unit is not None:
        resolver.clustered = len(unit) > 1
    recipe = get_kind(entry["kind"]).load_spec().resolve(resolver)
    variables, clustered = tuple(resolver.used), resolver.repeats_participants()
    if recipe.pivot:
        unit = resolver.resolve_case_variables(recipe.pivot.across)
    elif resolver.clustered and not clustered:
        if unit is not None:
            resolver.forbid_keys("unit", because="where every variable of the analysis is `per: participant`")
        unit = (study.participant_id or "",)
    subgroups = _resolve_subgroups(resolver, recipe)
    rollup = entry.get("rollup", recipe.default_rollup) if resolver.rolls_up else None
    _check_if_missing(resolver, recipe)
    shared = {part.name: getattr(recipe, part.name) for part in fields(AnalysisSpec)}
    shared["options"] = options = dict(recipe.options)
    if resolver.cluster_variable and any(estimand.gives != "value" for estimand in recipe.estimands.values()):
        _check_cluster_variable(resolver)
        options["cluster"] = resolver.cluster_variable
        clustered = True
    if unit is None or rollup is None:
        resolver.forbid_keys("rollup", "located", because="where rows are not rolled up to a `unit`")
    else:
        _check_rollup(resolver, recipe, unit, rollup)
        if constant := _list_constant_covariates(resolver, recipe, unit):
            options["constant"] = constant
    for key in ("options", "wording"):
        shared[key] = json.loads(json.dumps(shared[key]))  # as a stored Plan gives them back
    analysis = Analysis(
        **shared,
        name=name,
        kind=entry["kind"],
        label=entry.get("label", recipe.title),
        role=entry.get("role", default_role),
        variables=variables,
        where=entry.get("where"),
        population=entry.get("population"),
        if_missing=entry["if_missing"],
        subgroups=subgroups,
        unit=_get_unit_noun(study, unit),
        rolled_up_to=unit,
        rollup=rollup,
        located=entry.get("located", resolver.default_located),
        clustered=clustered,
        assume=entry.get("assume"),
    )
    check_shared_assumptions(resolver, analysis)
    return analysis


def _resolve_unit(resolver: AnalysisResolver) -> tuple[str, ...] | None:
    if not resolver.rolls_up:
        return None
    study, unit = resolver.study, resolver.entry["unit"]
    if isinstance(unit, str) and unit != "participant":
        remedy = f"Write `participant`, or the variables that name the unit, such as [{study.participant_id}, {unit}]."
        resolver.refuse("schema", "unit", f"`unit` cannot be `{unit}`.", remedy)
    if study.participant_id is None or not study.design.is_clustered:
        message = f"Each row is already one {study.design.unit}, so there is nothing to roll up."
        resolver.refuse("schema", "unit", message, "Remove `unit`, or set `design.unit` and declare an `id` variable.")
    within = [] if unit == "participant" else unit
    if resolver.cluster_variable in within:
        message = f"`unit` lists `{resolver.cluster_variable}`, but rows are never rolled up beyond the participant."
        resolver.refuse(
            "schema", "unit", message, "Remove it: `design.allocation.cluster` already allows for clusters."
        )
    if any(name not in study.variables for name in within):
        raise UnresolvableError
    return tuple(dict.fromkeys((study.participant_id, *within)))


def _get_unit_noun(study: ProtocolContext, unit: tuple[str, ...] | None) -> str:
    if unit is None:
        return study.design.unit
    return "participant" if len(unit) == 1 else study.variables[unit[-1]].label


def _resolve_subgroups(resolver: AnalysisResolver, recipe: AnalysisSpec) -> tuple[str, ...]:
    if "subgroups" not in resolver.entry:
        return ()
    subgroups = resolver.resolve_variables("subgroups", *CATEGORICAL, remedy="Make bands of it with `from` and `cuts`.")
    taken = {recipe.by, recipe.reference, *recipe.outcomes, *(recipe.pivot.across if recipe.pivot else ())}
    for variable in subgroups:
        if variable.name in taken:
            message = f"`{variable.name}` is part of the analysis itself, so it cannot also form its subgroups."
            resolver.refuse("wrong-type", "subgroups", message, "Name another variable.")
    return tuple(variable.name for variable in subgroups)


def _get_outcomes(resolver: AnalysisResolver, recipe: AnalysisSpec) -> list[Variable]:
    names = (*recipe.outcomes, *([recipe.pivot.value] if recipe.pivot else []))
    return [resolver.used[name] for name in names if name in resolver.used]


def _check_if_missing(resolver: AnalysisResolver, recipe: AnalysisSpec) -> None:
    types = {variable.type for variable in _get_outcomes(resolver, recipe)}
    if resolver.entry["if_missing"] != "exclude" and types != {"binary"}:
        message = f"`if_missing: {resolver.entry['if_missing']}` needs a binary outcome."
        resolver.refuse("wrong-type", "if_missing", message, "Remove it: such rows are then left out and counted.")


def _check_cluster_variable(resolver: AnalysisResolver) -> None:
    name = resolver.cluster_variable
    if not get_kind(resolver.entry["kind"]).tags.allows_randomized_clusters:
        message = f"`kind: {resolver.entry['kind']}` has no valid form under `design.allocation.cluster`."
        resolver.refuse("unclustered-method", "kind", message, "Set `design.type: systematic-review`.")
    if name in resolver.covariates:
        message = (
            f"`{resolver.name}` compares or adjusts for the levels of `{name}`, which is `design.allocation.cluster`."
            " One cluster alone has no variance, and determines its arm."
        )
        resolver.refuse("wrong-type", (), message, f"Remove `{name}` here: every interval already allows for it.")


def _can_vary(variable: Variable, recipe: AnalysisSpec, unit: tuple[str, ...]) -> bool:
    """Return whether the type and role of `variable` let it differ between the rows of one `unit`."""
    keys = (*unit, recipe.by, *(recipe.pivot.across if recipe.pivot else ()))
    return not (variable.per_participant or variable.type in ("id", "nominal") or variable.name in keys)


def _list_constant_covariates(resolver: AnalysisResolver, recipe: AnalysisSpec, unit: tuple[str, ...]) -> list[str]:
    """Return the covariates that the engine would roll up unless `options` lists them as constant."""
    return sorted(name for name in resolver.covariates if _can_vary(resolver.used[name], recipe, unit))


def _check_rollup(resolver: AnalysisResolver, recipe: AnalysisSpec, unit: tuple[str, ...], rollup: str) -> None:
    rolled = [
        variable
        for name, variable in resolver.used.items()
        if name not in resolver.covariates and _can_vary(variable, recipe, unit)
    ]
    if not rolled:
        resolver.forbid_keys("rollup", because="where no outcome or score can differ within the `unit`")
    elif rollup != "max" and all(variable.type == "binary" for variable in rolled):
        resolver.forbid_keys(
            "rollup", because=f"as `{rollup}` to binary results: a unit is positive if any of its rows is"
        )
    for variable in rolled:
        if variable.type == "ordinal" and rollup in ("mean", "sum"):
            message = f"The ordinal `{variable.name}` has no {rollup}."
            resolver.refuse("wrong-type", "rollup", message, "Use `rollup: max` or `rollup: min`.")
    if recipe.reference is None:
        resolver.forbid_keys("located", because="to an analysis without a binary reference standard")
    elif resolver.entry.get("located") and not (
        resolver.used[recipe.reference] in rolled and any(test in rolled for test in _get_outcomes(resolver, recipe))
    ):
        resolver.forbid_keys(
            "located", because="unless both the test and the reference standard are recorded for each row"
        )
