"""Faults of earlier releases that gave wrong results, and how to recognise each in a stored Plan."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from protocolkit.kinds import get_kind
from protocolkit.plan.model import NUMERIC, Analysis, Hypothesis, Plan
from protocolkit.resolver.design import counts_events

_AFFECTED_RELEASES = ("0.1.", "0.2.")


@dataclass(frozen=True, kw_only=True)
class Fault:
    code: str
    description: str  # a whole sentence, which documents may print
    remedy: str  # what to change in the protocol before `lock --amend`; empty if nothing
    needs_amendment: bool  # False if this release runs the stored Plan correctly as it is
    analyses: tuple[str, ...]  # whose own numbers were wrong
    hypotheses: tuple[str, ...]  # whose decisions may have been wrong


@dataclass(frozen=True, kw_only=True)
class _FaultSignature:
    code: str
    description: str
    remedy: str = ""
    needs_amendment: bool = True
    affects_analysis: Callable[[Plan, Analysis], bool] = lambda plan, analysis: False
    affects_hypothesis: Callable[[Plan, Hypothesis], bool] = lambda plan, hypothesis: False


def _has_ignored_clusters(plan: Plan, analysis: Analysis) -> bool:
    design = plan.design
    is_unnamed = design.is_cluster_randomized and not design.is_clustered and design.cluster_variable is None
    return is_unnamed and not get_kind(analysis.kind).tags.is_descriptive


def _has_pooled_unequal_arms(plan: Plan, analysis: Analysis) -> bool:
    allocation = plan.design.allocation
    is_unequal = allocation and len(set(allocation.ratio_parts)) > 1 and allocation.variable in analysis.variables
    is_classical = analysis.uses_method("ancova") or analysis.uses_method("linear-regression")
    return bool(is_unequal) and is_classical and not analysis.clustered


def _is_pair_corrected_twice(plan: Plan, hypothesis: Hypothesis) -> bool:
    analysis = plan.analyses[hypothesis.analysis]
    is_pair = (
        get_kind(analysis.kind).compares_group_pairs
        and len(analysis.groups) > 2
        and hypothesis.estimate.count(".") >= 2
    )
    return is_pair and hypothesis.claim.method is None and plan.compute_initial_alpha(hypothesis) < hypothesis.alpha


def _has_located_auc_null(plan: Plan, analysis: Analysis) -> bool:
    if not (analysis.located and analysis.rollup and analysis.reference):
        return False
    has_null = any(name.startswith("auc") and estimand.null == 0.5 for name, estimand in analysis.estimands.items())
    return has_null and not plan.variables[analysis.reference].per_participant


def _has_summed_covariate(plan: Plan, analysis: Analysis) -> bool:
    covariates = {*analysis.options.get("predictors", ()), *analysis.options.get("adjust", ())}
    covariates -= set(analysis.options.get("constant", ()))
    variables = [plan.variables[name] for name in covariates if name in plan.variables]
    is_summed = any(variable.type in NUMERIC and not variable.per_participant for variable in variables)
    return analysis.rollup == "sum" and is_summed


def _has_miscounted_information(plan: Plan, hypothesis: Hypothesis) -> bool:
    def is_miscounted(analysis: Analysis) -> bool:
        has_other_groups = analysis.by and len(analysis.groups) < len(plan.variables[analysis.by].levels)
        counts_filled = analysis.if_missing != "exclude" and plan.participants.expected_loss
        miscounts_events = analysis.method == "logistic" or (counts_events(analysis) and analysis.unit != "participant")
        return bool(has_other_groups or analysis.where or counts_filled or miscounts_events)

    primary = (plan.analyses[entry.analysis] for entry in plan.list_family("primary"))
    return plan.design.interim is not None and any(map(is_miscounted, primary))


def _has_interim_holm_steps(plan: Plan, hypothesis: Hypothesis) -> bool:
    return plan.design.interim is not None and len(plan.compute_alpha_steps(hypothesis)) > 1


_SIGNATURES = (
    _FaultSignature(
        code="clusters-ignored",
        description="A cluster-randomized trial was analysed and sized as if participants had been randomized.",
        remedy="Declare the variable that was randomized, and name it under `design.allocation.cluster`.",
        affects_analysis=_has_ignored_clusters,
    ),
    _FaultSignature(
        code="pooled-variance",
        description="A linear model pooled the variances of arms of unequal size, which can inflate its type I error.",
        affects_analysis=_has_pooled_unequal_arms,
    ),
    _FaultSignature(
        code="pair-corrected-twice",
        description="A hypothesis about two of several groups was corrected for multiplicity twice.",
        affects_hypothesis=_is_pair_corrected_twice,
    ),
    _FaultSignature(
        code="located-auc",
        description="An area under the curve used only the diseased rows of diseased units, yet was compared with 0.5.",
        affects_analysis=_has_located_auc_null,
    ),
    _FaultSignature(
        code="covariate-summed",
        description="A covariate was summed over the rows of a unit, along with the outcome.",
        needs_amendment=False,
        affects_analysis=_has_summed_covariate,
    ),
    _FaultSignature(
        code="interim-information",
        description="The information fraction, and so the stopping boundary, was computed from the wrong total.",
        needs_amendment=False,
        affects_hypothesis=_has_miscounted_information,
    ),
    _FaultSignature(
        code="interim-holm",
        description="With interim analyses, Holm's procedure did not pass on the level of a rejected hypothesis.",
        needs_amendment=False,
        affects_hypothesis=_has_interim_holm_steps,
    ),
)


def find_faults(plan: Plan, release: str) -> list[Fault]:
    """Return the faults that affect `plan`, as locked or run by the version `release` of protocolkit."""
    if not release.startswith(_AFFECTED_RELEASES):
        return []
    faults = []
    for signature in _SIGNATURES:
        analyses = tuple(name for name, entry in plan.analyses.items() if signature.affects_analysis(plan, entry))
        hypotheses = tuple(
            name
            for name, entry in plan.hypotheses.items()
            if entry.analysis in analyses or signature.affects_hypothesis(plan, entry)
        )
        if analyses or hypotheses:
            faults.append(
                Fault(
                    code=signature.code,
                    description=signature.description,
                    remedy=signature.remedy,
                    needs_amendment=signature.needs_amendment,
                    analyses=analyses,
                    hypotheses=hypotheses,
                )
            )
    return faults
