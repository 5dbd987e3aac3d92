"""The study's level on two scales: imaging efficacy (Fryback and Thornbury), and the Oxford levels of evidence."""

from __future__ import annotations

from dataclasses import dataclass

from protocolkit.kinds import get_kind
from protocolkit.plan.model import Plan

_EFFICACY_LABELS = (
    "technical efficacy",
    "diagnostic accuracy",
    "effect on diagnostic thinking",
    "effect on treatment",
    "effect on patient outcomes",
    "effect on society",
)


@dataclass(frozen=True)
class Grade:
    level: str
    meaning: str


def grade_efficacy(plan: Plan) -> Grade | None:
    level = plan.design.efficacy_level or (2 if plan.design.type in ("diagnostic-accuracy", "agreement") else None)
    return Grade(str(level), _EFFICACY_LABELS[level - 1]) if level else None


def grade_evidence(plan: Plan) -> Grade | None:
    """Return the highest level that the design can reach, or None if the scale does not rank it."""
    if plan.design.type == "diagnostic-accuracy":
        return _grade_diagnostic_evidence(plan)
    return {
        "randomized-trial": Grade("1b", "a randomized trial"),
        "cohort": Grade("2b", "a cohort study"),
        "case-control": Grade("3b", "a case-control study"),
    }.get(plan.design.type)


def _grade_diagnostic_evidence(plan: Plan) -> Grade:
    design = plan.design
    reference = plan.reference_standard
    if design.is_case_control:
        return Grade("4", "case-control sampling")
    if reference.imperfect or reference.uses:
        return Grade("4", "a reference standard that is imperfect or depends on the test")
    if design.sampling not in ("consecutive", "random"):
        return Grade("3b", "a sample that is not stated to be consecutive")
    if reference.verification in ("partial", "differential"):
        return Grade("3b", "a reference standard that is not applied to all")
    if not any(get_kind(analysis.kind).tags.has_prespecified_cutoff for analysis in plan.analyses.values()):
        return Grade("2b", "criteria for a positive test that are found in the data")
    centre_count = len(design.centres) if isinstance(design.centres, tuple) else design.centres or 1
    criteria = "consecutive participants, prespecified criteria and one reference standard for all"
    return Grade("1a", f"several centres, {criteria}") if centre_count > 1 else Grade("1b", f"one centre, {criteria}")
