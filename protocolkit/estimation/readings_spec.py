"""Several readings of each case, as a column for each or a row for each. It needs no numerical library."""

from __future__ import annotations

from dataclasses import dataclass

from protocolkit.diagnostics import format_list
from protocolkit.estimation.method import Method
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import CATEGORICAL, Pivot, Variable, VariableType

BOOTSTRAP = "agreement-bootstrap"
BOOTSTRAP_METHOD = Method(BOOTSTRAP, resampling="clustered")


@dataclass(frozen=True)
class Readings:
    variable: Variable  # the first, which has the type, levels and unit of all
    columns: tuple[str, ...]
    labels: tuple[str, ...]
    subject: str  # what was read, in words: "diameter by A and B"
    pivot: Pivot | None = None


def resolve_readings(resolver: AnalysisResolver, key: str, *types: VariableType, remedy: str = "") -> Readings:
    """Resolve the readings from the variables listed under `key`, or else from `rating` and `reader`."""
    if key in resolver.entry:
        resolver.forbid_keys("rating", "reader", "reader_levels", because=f"beside `{key}`")
        variables = resolver.resolve_variables(key, *types, remedy=remedy)
        require_same_scale(resolver, key, variables)
        labels = tuple(variable.label for variable in variables)
        subject = format_list(labels) if len(labels) < 4 else f"{len(labels)} readings"
        return Readings(variables[0], tuple(variable.name for variable in variables), labels, subject)
    if "rating" not in resolver.entry:
        remedy = f"Add `{key}` with a variable for each reading, or `rating` and `reader` if each has its own row."
        resolver.refuse("schema", (), f"`analyses.{resolver.name}` names no readings.", remedy)
    rating = resolver.resolve_variable("rating", *types, remedy=remedy)
    reader, labels = resolve_selected_levels(resolver, "reader", "reader_levels")
    if len(labels) < 2:
        remedy = "Declare a level for each reading, and let `where` keep at least two."
        resolver.refuse("schema", "reader", f"Only one level of `{reader.name}` is analysed.", remedy)
    pivot = resolve_pivot(resolver, rating, {"reader": reader}, tuple((label,) for label in labels))
    return Readings(rating, pivot.columns, labels, rating.label, pivot)


def resolve_selected_levels(resolver: AnalysisResolver, key: str, levels_key: str) -> tuple[Variable, tuple[str, ...]]:
    variable = resolver.resolve_variable(key, *CATEGORICAL, remedy="Declare it as nominal, and list its `levels`.")
    declared_levels = resolver.entry.get(levels_key) or resolver.get_included_levels(variable) or variable.labels
    labels = tuple(
        resolver.resolve_level(variable, text, (levels_key, index)) for index, text in enumerate(declared_levels)
    )
    if len(set(labels)) < len(labels):
        resolver.refuse("schema", levels_key, f"`{levels_key}` names one level twice.", "Remove one.")
    return variable, labels


def resolve_pivot(
    resolver: AnalysisResolver, value: Variable, across: dict[str, Variable], cells: tuple[tuple[str, ...], ...]
) -> Pivot:
    """Resolve the pivot of `value`. `across` maps protocol keys to the variables that identify a case's readings."""
    names = tuple(variable.name for variable in across.values())
    for key, variable in across.items():
        if (value.name, *names).count(variable.name) > 1:
            resolver.refuse("schema", key, f"`{variable.name}` has two roles in this analysis.", "Name another.")
    for variable in (value, *across.values()):
        if variable.per_participant:
            message = f"`{variable.name}` is declared `per: participant`, so it cannot differ between readings."
            resolver.refuse("wrong-type", (), message, "Remove `per` from the variable.")
    resolver.set_pivot_clustering(names)
    return Pivot(value.name, names, cells)


def require_same_scale(resolver: AnalysisResolver, key: str, variables: list[Variable]) -> None:
    """Check that `variables` have one scale: the same levels in the same order, or the same unit."""

    def get_categories(variable: Variable) -> tuple[str, ...]:
        return () if not variable.levels else (variable.type, *(variable.labels if variable.type != "binary" else ()))

    first = variables[0]
    for other in variables[1:]:
        if get_categories(other) != get_categories(first):
            message = f"`{first.name}` and `{other.name}` differ in type or levels."
            resolver.refuse("wrong-type", key, message, "Declare the same type, and the same levels in the same order.")
        if first.unit and other.unit and first.unit != other.unit:
            message = f"`{first.name}` is in {first.unit}, but `{other.name}` is in {other.unit}."
            resolver.refuse("wrong-type", key, message, "Convert one with `from`, and give both the same `unit`.")
