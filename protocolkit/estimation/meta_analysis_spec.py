"""Shared spec code of both kinds of meta-analysis."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from protocolkit.plan.analysis_resolver import AnalysisResolver


def resolve_study_options(resolver: AnalysisResolver, distinct_names: list[str]) -> dict[str, Any]:
    """Return the options that identify a study. `distinct_names` are variables that must all differ."""
    if len(set(distinct_names)) < len(distinct_names):
        resolver.refuse(
            "schema", (), f"`{resolver.name}` names one variable twice.", "Give each figure its own variable."
        )
    if resolver.study.design.is_clustered:
        message = "A meta-analysis takes a row for each study, but these rows share participants."
        resolver.refuse("unclustered-method", "kind", message, "Set `design.type: systematic-review`.")
    study = resolver.resolve_variable("study", "id", "nominal")
    is_key = study.name == resolver.study.participant_id and resolver.study.key in ((), (study.name,))
    return {"study": study.name, "may_repeat": not is_key}


def filter_expressible_conditions(resolver: AnalysisResolver, conditions: Mapping[str, str]) -> Mapping[str, str]:
    """Return `conditions` if an expression can name every variable. Otherwise the estimator reports a reason."""
    return conditions if all(name.isidentifier() for name in resolver.used) else {}
