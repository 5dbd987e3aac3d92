from __future__ import annotations

import math
from typing import TypedDict

from protocolkit.estimation.method import index_methods
from protocolkit.estimation.readings_spec import BOOTSTRAP, BOOTSTRAP_METHOD, resolve_readings
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import NUMERIC, AnalysisSpec, Estimand, Scale

COEFFICIENT_PER_SD = 1.96 * math.sqrt(2)
METHODS = index_methods(BOOTSTRAP_METHOD)


class Options(TypedDict):
    log: bool


class Details(TypedDict):
    """Empty: this kind stores no details."""


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    repeats = resolve_readings(resolver, "variables", *NUMERIC, remedy="For categories or grades, use `kappa`.")
    is_log = resolver.entry.get("scale") == "log"
    sd = resolver.assume.get("within_subject_sd")
    cv = resolver.assume.get("within_subject_cv")
    if "assume" in resolver.entry and not (sd or cv):
        remedy = "Add `within_subject_sd` or `within_subject_cv`."
        resolver.refuse("schema", "assume", "`assume` does not say how much the repeats differ.", remedy)
    if is_log and cv and not sd:
        sd = math.sqrt(math.log1p(cv**2))

    def build_estimand(label: str, scale: Scale, assumed: float | None, main: bool = False) -> Estimand:
        is_number = scale == "number"
        label += " (natural logarithms)" if is_log and is_number else ""
        return Estimand(
            label=f"{label} of {repeats.subject}",
            scale=scale,
            method=BOOTSTRAP if resolver.shares_participants() else "repeatability-chi-square",
            unit=repeats.variable.unit if is_number and not is_log else None,
            main=main,
            assumed=assumed,
            row=label,
        )

    coefficient = sd and COEFFICIENT_PER_SD * sd
    estimands = {
        "within_subject_sd": build_estimand("within-subject SD", "number", sd),
        "within_subject_cv": build_estimand("within-subject coefficient of variation", "proportion", cv, is_log),
        "repeatability_coefficient": build_estimand("repeatability coefficient", "number", coefficient, not is_log),
    }
    if is_log:
        ratio = coefficient and math.exp(min(coefficient, 700))
        estimands["repeatability_ratio"] = build_estimand("repeatability ratio", "ratio", ratio, True)
    return AnalysisSpec(
        title=f"Repeatability of {repeats.subject}",
        method="anova",
        estimands=estimands,
        needs=repeats.columns,
        outcomes=repeats.columns,
        pivot=repeats.pivot,
        notes=("repeatability", *(("repeatability-log",) if is_log else ())),
        options={"log": is_log},
    )
