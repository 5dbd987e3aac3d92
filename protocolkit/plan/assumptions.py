"""The keys of `assume` that all kinds share: where each applies, and what it means for the rows that are analysed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.formulas import list_expression_variables
from protocolkit.plan.model import Analysis, Variable

_UNIT_KEYS = ("units_per_participant", "units_sd")
_CLUSTER_KEYS = ("cluster_size", "cluster_size_sd")


def list_indeterminate_outcomes(analysis: Analysis, variables: Mapping[str, Variable]) -> list[str]:
    """Return the outcome columns of `analysis` that can hold an indeterminate value, directly or through a formula."""

    def can_be_indeterminate(name: str) -> bool:
        variable = variables.get(name)
        sources = list_expression_variables(variable.formula) if variable and variable.formula else ()
        return bool(variable and variable.indeterminate) or any(map(can_be_indeterminate, sources))

    pivot = analysis.pivot
    return [
        name
        for name in analysis.outcomes
        if can_be_indeterminate(pivot.value if pivot and name in pivot.columns else name)
    ]


def compute_determinate_proportion(analysis: Analysis, variables: Mapping[str, Variable]) -> float:
    """Return the proportion of rows that `indeterminate: exclude` keeps. Results are indeterminate independently."""
    proportion: float = (analysis.assume or {}).get("indeterminate", 0)
    if not proportion or analysis.indeterminate != "exclude":
        return 1.0
    return (1 - proportion) ** len(list_indeterminate_outcomes(analysis, variables))


def check_shared_assumptions(resolver: AnalysisResolver, analysis: Analysis) -> None:
    """Refuse a shared key of `assume` that would change neither the size nor the rehearsal of `analysis`."""
    for key, reason, remedy in _find_inapplicable_keys(resolver, analysis):
        if key in resolver.assume:
            resolver.refuse("schema", ("assume", key), f"`assume.{key}` does not apply: {reason}.", remedy)


def _find_inapplicable_keys(resolver: AnalysisResolver, analysis: Analysis) -> Iterator[tuple[str, str, str]]:
    """Yield each key that does not apply, whether or not it is given, with the reason and the remedy."""
    study, assume = resolver.study, resolver.assume
    is_cluster_randomized = study.design.is_cluster_randomized
    if not is_cluster_randomized:
        remedy = "Remove it. For several rows of one participant, use `units_per_participant` and `units_sd`."
        yield from ((key, "`design.allocation.method` is not `cluster`", remedy) for key in _CLUSTER_KEYS)
    if study.design.cluster_variable not in (None, study.participant_id):
        reason = "in a cluster-randomized trial, `assume` describes one value for each participant"
        yield from ((key, reason, "Remove it, and give `cluster_size` and `clustering`.") for key in _UNIT_KEYS)
    elif not analysis.clustered:
        reason = f"`{analysis.name}` analyses one row for each {'cluster' if is_cluster_randomized else 'participant'}"
        yield from ((key, reason, "Remove it.") for key in (*_UNIT_KEYS, *_CLUSTER_KEYS, "clustering"))
    if "cluster_size" in assume:
        yield "units_per_participant", "`cluster_size` already gives the size of a cluster", "Remove one of them."
    for mean_key, spread_key in (_UNIT_KEYS, _CLUSTER_KEYS):
        if mean_key not in assume:
            yield spread_key, f"`{mean_key}` is not given", f"Add `{mean_key}`."
        elif assume[mean_key] == 1 and assume.get(spread_key):
            yield spread_key, f"`{mean_key}` is 1, so the number cannot vary", f"Remove it, or raise `{mean_key}`."
    if not {"units_per_participant", "cluster_size"} & set(assume):
        size_key = "cluster_size" if is_cluster_randomized else "units_per_participant"
        yield "clustering", f"`{size_key}` is not given", f"Add `{size_key}`."
    # A formula with an error, or one that refers to itself, has been reported and cannot be followed.
    has_valid_formulas = not study.document.findings
    if "indeterminate" in assume and has_valid_formulas and not list_indeterminate_outcomes(analysis, study.variables):
        reason = f"no outcome of `{analysis.name}` declares `indeterminate` values"
        yield "indeterminate", reason, "Declare them on the variable, such as `indeterminate: [unclear]`, or remove it."
