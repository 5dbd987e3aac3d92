"""A pair among three or more groups as a comparison of its own. It needs no numerical library."""

from __future__ import annotations

from dataclasses import replace

from protocolkit.estimation.comparison_spec import iterate_pairs
from protocolkit.kinds.compare_groups.spec import Options
from protocolkit.plan.model import Analysis

UNADJUSTED = "unadjusted_"
_ADJUSTMENTS = ("ancova", "ancova-hc2", "cluster-linear", "standardization", "conditional-odds", "mantel-haenszel")
# The `method` of an unadjusted analysis of two groups, by the id of the method that decides its claims.
_UNADJUSTED_METHODS = {
    "welch-clustered": "welch",
    "cluster-difference": "cluster-linear",
    "miettinen-nurminen": "score",
    "miettinen-nurminen-clustered": "score",
    "brunner-munzel-logit": "brunner-munzel",
    "brunner-munzel-cr2": "brunner-munzel",
    "brunner-munzel-clustered": "brunner-munzel",
}


def select_pair(analysis: Analysis[Options], name: str) -> Analysis[Options]:
    """Return the two-group analysis by the `claim_method` of the pair `name`. Its one estimand is that contrast."""
    estimand = analysis.estimands[name]
    measure, dot, rest = name.removeprefix(UNADJUSTED).partition(".")
    indexes = next(pair for suffix, *pair in iterate_pairs(analysis.groups) if suffix == dot + rest)
    method = str(estimand.claim_method)
    unadjusted_method = _UNADJUSTED_METHODS.get(method, method)
    adjustment = method if method in _ADJUSTMENTS else None
    return replace(
        analysis,
        groups=tuple(analysis.groups[index] for index in indexes),
        method=unadjusted_method,
        estimands={measure: replace(estimand, method=method, test=None)},
        options={**analysis.options, "adjustment": adjustment, "unadjusted_method": unadjusted_method},
    )
