from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NotRequired, TypedDict, cast

from protocolkit.estimation.claim_method_spec import apply_declared_interval
from protocolkit.estimation.meta_analysis_spec import filter_expressible_conditions, resolve_study_options
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import NUMERIC, AnalysisSpec, Estimand

CELLS = ("tp", "fp", "fn", "tn")


class Options(TypedDict):
    study: str
    may_repeat: bool  # whether the data's key allows several rows for one study
    cells: Sequence[str]  # the variables, in the order of CELLS


class Details(TypedDict):
    with_disease: int
    without_disease: int
    ranges: dict[str, list[float]]  # by measure: the minimum and maximum over studies
    checks: NotRequired[list[dict[str, Any]]]
    logit_sd: NotRequired[dict[str, float]]
    correlation: NotRequired[float | None]


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    cells = [resolver.resolve_variable(key, *NUMERIC).name for key in CELLS]
    build_estimand = partial(Estimand, method="bivariate", claim_method="bivariate-t")
    estimands = {
        **{
            name: build_estimand(label=f"summary {name}", scale="proportion", main=True)
            for name in ("sensitivity", "specificity")
        },
        **{
            f"{sign}_lr": build_estimand(label=f"summary {sign} likelihood ratio", scale="ratio", null=1)
            for sign in ("positive", "negative")
        },
        "funnel_asymmetry": Estimand(
            label="Deeks test of funnel asymmetry", scale="number", method="deeks", gives="test"
        ),
    }
    options = cast(Options, {**resolve_study_options(resolver, cells), "cells": cells})
    impossible = {f"{name} < 0": f"`{name}` is negative, which a count cannot be" for name in cells}
    impossible[f"{' + '.join(cells)} == 0"] = "all four counts are zero, so the study has no participants"
    return AnalysisSpec(
        title="Summary diagnostic accuracy",
        method="bivariate",
        estimands=apply_declared_interval(resolver, estimands),
        needs=tuple(resolver.used),
        notes=("bivariate-regions",),
        impossible=filter_expressible_conditions(resolver, impossible),
        options=options,
    )
