"""The key `interval` of the kinds that decide claims by a small-sample method. It needs no numerical library."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import Estimand


def apply_declared_interval(resolver: AnalysisResolver, estimands: Mapping[str, Estimand]) -> dict[str, Estimand]:
    """Return `estimands`, without their `claim_method` if the entry's `interval` asks for the textbook method."""
    if "interval" not in resolver.entry:
        return dict(estimands)
    claimed_names = {name for _, name in resolver.list_claims()}
    if claimed_names <= set(estimands) and not any(estimands[name].claim_method for name in claimed_names):
        resolver.forbid_keys(
            "interval", because="here, as no hypothesis is about an estimate whose interval it changes"
        )
    return {name: replace(estimand, claim_method=None) for name, estimand in estimands.items()}
