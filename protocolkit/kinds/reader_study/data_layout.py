"""The columns of a reader study, resolved from the long or the wide data layout."""

from __future__ import annotations

from dataclasses import dataclass

from protocolkit.estimation.readings_spec import resolve_pivot, resolve_selected_levels
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import NUMERIC, Pivot, Variable, VariableType

RATING_TYPES: tuple[VariableType, ...] = ("ordinal", "continuous", "count", "binary")


@dataclass(frozen=True)
class ReadingLayout:
    variable: Variable  # the first reading
    modalities: tuple[str, ...]  # one empty name where the protocol names none
    readers: tuple[str, ...]
    columns: tuple[str, ...]  # all readers of the first modality, then of the second, ...
    pivot: Pivot | None = None


def resolve_reading_layout(resolver: AnalysisResolver) -> ReadingLayout:
    if "ratings" in resolver.entry:
        return _resolve_wide_layout(resolver)
    if not {"rating", "outcome"} & set(resolver.entry):
        remedy = "Add `rating` and `reader` if each reading has its own row, or `ratings` if it has its own column."
        resolver.refuse("schema", (), f"`analyses.{resolver.name}` names no readings.", remedy)
    if "outcome" in resolver.entry:
        resolver.forbid_keys("rating", because="beside `outcome`; give each its own analysis")
        value = resolver.resolve_variable("outcome", *NUMERIC)
    else:
        value = resolver.resolve_variable("rating", *RATING_TYPES)
    reader, readers = resolve_selected_levels(resolver, "reader", "reader_levels")
    if "modality" not in resolver.entry:
        resolver.forbid_keys("modalities", because="without `modality`")
        pivot = resolve_pivot(resolver, value, {"reader": reader}, tuple((label,) for label in readers))
        return ReadingLayout(value, ("",), readers, pivot.columns, pivot)
    modality, modalities = resolve_selected_levels(resolver, "modality", "modalities")
    if len(modalities) == 2 and "modalities" not in resolver.entry:
        message = f"`{resolver.name}` must say which level of `{modality.name}` comes first."
        resolver.refuse(
            "schema", "modality", message, f"Add `modalities: [{', '.join(modalities)}]`: first minus second."
        )
    cells = tuple((modality_label, reader_label) for modality_label in modalities for reader_label in readers)
    pivot = resolve_pivot(resolver, value, {"modality": modality, "reader": reader}, cells)
    return ReadingLayout(value, modalities, readers, pivot.columns, pivot)


def _resolve_wide_layout(resolver: AnalysisResolver) -> ReadingLayout:
    long_keys = ("rating", "outcome", "reader", "reader_levels", "modality", "modalities")
    resolver.forbid_keys(*long_keys, because="beside `ratings`")
    ratings = resolver.entry["ratings"]
    readers = tuple(dict.fromkeys(reader for columns in ratings.values() for reader in columns))
    variables: list[Variable] = []
    for modality, columns in ratings.items():
        for reader in readers:
            if reader not in columns:
                message = f"The reader `{reader}` has no variable under `{modality}`."
                resolver.refuse("schema", ("ratings", modality), message, "Every reader must read every modality.")
            key_path = ("ratings", modality, reader)
            if (variable := resolver.resolve_named_variable(columns[reader], key_path, *RATING_TYPES)) in variables:
                resolver.refuse("schema", key_path, f"`{variable.name}` is named twice.", "Give each reading its own.")
            variables.append(variable)
            require_comparable_types(resolver, key_path, variables[0], variable)
    return ReadingLayout(variables[0], tuple(ratings), readers, tuple(variable.name for variable in variables))


def require_comparable_types(
    resolver: AnalysisResolver, key_path: tuple[str, ...], first: Variable, other: Variable
) -> None:
    if (first.type == "binary") != (other.type == "binary"):
        message = f"`{first.name}` is {first.type} and `{other.name}` is {other.type}, so they cannot be compared."
        resolver.refuse("wrong-type", key_path, message, "Use scores for both, or derive a binary call from the score.")
