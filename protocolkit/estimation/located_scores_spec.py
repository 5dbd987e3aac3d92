"""What `located` means for an AUC of rolled-up scores. It needs no numerical library."""

from __future__ import annotations

from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import Variable


def resolve_located_scores(resolver: AnalysisResolver, reference: Variable) -> bool:
    """Set the default of `located` to false, and return whether the entry asks for it.

    A diseased unit then takes the scores of fewer rows than a healthy one, so an AUC of 0.5 does not mean chance.
    """
    if not resolver.rolls_up or reference.per_participant:
        return False
    resolver.default_located = False
    return bool(resolver.entry.get("located"))
