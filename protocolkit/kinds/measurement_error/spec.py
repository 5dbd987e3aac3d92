from __future__ import annotations

from dataclasses import replace
from typing import TypedDict

from protocolkit.diagnostics import format_list
from protocolkit.estimation.binary_spec import select_proportion_method
from protocolkit.estimation.numeric_spec import select_single_mean_method
from protocolkit.estimation.readings_spec import require_same_scale
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import NUMERIC, AnalysisSpec, Estimand


class Options(TypedDict):
    truth: str  # the variable of the true value
    tolerance: float | None  # a proportion of the true value


class Details(TypedDict):
    """Empty: this kind stores no details."""


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    methods = resolver.resolve_variables("variables", *NUMERIC)
    truth = resolver.resolve_variable(
        "reference", *NUMERIC, remedy="For a binary reference standard, use `accuracy` or `roc`."
    )
    if truth in methods:
        message = f"`{truth.name}` is both a measurement and the true value."
        resolver.refuse("schema", "reference", message, "Remove it from `variables`.")
    require_same_scale(resolver, "variables", [truth, *methods])
    tolerance = resolver.entry.get("tolerance")
    mean = Estimand(
        label="", scale="number", method=select_single_mean_method(resolver), unit=truth.unit or methods[0].unit
    )
    measures = {
        "bias": replace(mean, row="bias", null=0, main=True),
        "mean_absolute_error": replace(mean, row="mean absolute error", method="absolute-error-log", main=True),
    }
    if tolerance:
        row = f"share within {100 * tolerance:g}% of the true value"
        measures["within_tolerance"] = Estimand(
            label="", scale="proportion", method=select_proportion_method(resolver), row=row
        )
    estimands = {
        f"{name}.{method.name}": replace(measure, label=f"{measure.row} for {method.label}", column=method.label)
        for method in methods
        for name, measure in measures.items()
    }
    if len(methods) == 2:
        label = f"difference in mean absolute error ({methods[0].label} minus {methods[1].label})"
        estimands["absolute_error_difference"] = replace(
            mean, label=label, null=0, main=True, row="mean absolute error", column="difference"
        )
    names = tuple(method.name for method in methods)
    return AnalysisSpec(
        title=f"Error of {format_list(method.label for method in methods)}",
        method="paired-t",
        estimands=estimands,
        needs=(*names, truth.name),
        outcomes=names,
        notes=("measurement-error", *(("absolute-errors-paired",) if len(methods) == 2 else ())),
        options={"truth": truth.name, "tolerance": tolerance},
    )
