"""Which plan applies to a protocol: the locked one while the protocol matches its lock, and otherwise the draft.

Each function imports what it needs, so that `check` stays fast for a protocol without a lock.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from protocolkit.diagnostics import Finding, StudyError, format_list, sort_findings
from protocolkit.plan.model import Plan
from protocolkit.record.draft import Draft
from protocolkit.record.orphans import find_orphans, require_no_orphans

if TYPE_CHECKING:
    from protocolkit.record.history import Amendment
    from protocolkit.record.lock import Lock


@dataclass(frozen=True, kw_only=True)
class EffectivePlan:
    """The plan that documents describe: the stored one while the protocol matches its lock, else the draft."""

    plan: Plan
    fingerprint: str
    locked: bool
    size: Mapping[str, Any] | None  # as it was locked
    history: list[Amendment]


def _select_plan(draft: Draft, lock: Lock) -> EffectivePlan:
    from protocolkit.plan.fingerprint import compute_plan_fingerprint
    from protocolkit.record.history import list_amendments

    amendments = list_amendments(lock.versions, lock.prespecified_version)
    if not lock.versions or lock.find_differences(draft):
        return EffectivePlan(
            plan=draft.plan,
            fingerprint=compute_plan_fingerprint(draft.plan),
            locked=False,
            size=None,
            history=amendments,
        )
    last = lock.versions[-1]
    plan = draft.registration_details.apply_to_plan(last.plan)
    return EffectivePlan(plan=plan, fingerprint=last.fingerprint, locked=True, size=last.size, history=amendments)


def require_runnable(draft: Draft, lock: Lock) -> None:
    """Raise StudyError if `draft` differs from the last version of `lock`, or that version has a known fault."""
    lock.require_unchanged(draft)
    lock.require_no_faults(draft)


def load_registered_plan(draft: Draft) -> EffectivePlan:
    """Return the plan that applies to `draft`, with its fingerprint and its amendments."""
    from protocolkit.record.lock import Lock

    require_no_orphans(draft.path)
    return _select_plan(draft, Lock.load(draft.path))


def load_unchanged_plan(draft: Draft) -> EffectivePlan:
    """Return the plan that applies to `draft`. Raise StudyError if `draft` differs from its lock."""
    from protocolkit.record.lock import Lock

    if (lock := Lock.load(draft.path)).versions:
        lock.require_unchanged(draft)
    return load_registered_plan(draft)


def require_no_faults(draft: Draft) -> None:
    from protocolkit.record.lock import Lock

    Lock.load(draft.path).require_no_faults(draft)


def get_effective_plan(draft: Draft) -> tuple[Plan, list[Finding]]:
    """Return the Plan that `run` would execute for `draft`, and the findings about its lock.

    If `run` would refuse, return the draft's Plan with the errors as warnings, so that an amendment can be checked.
    """
    orphans = [replace(finding, severity="warning") for finding in find_orphans(draft.path)]
    if not draft.path.with_suffix(".lock").exists():
        return draft.plan, orphans
    from protocolkit.record.lock import Lock

    try:
        lock = Lock.load(draft.path)
        if not lock.versions:
            return draft.plan, []
        require_runnable(draft, lock)
        plan = _select_plan(draft, lock).plan
    except StudyError as error:
        errors = draft.document.findings
        warnings = [
            replace(finding, severity="warning") for finding in error.findings if finding not in errors
        ] + orphans
        if draft.resolved is None:
            raise StudyError(*sort_findings([*errors, *warnings])) from None
        return draft.plan, warnings
    explanation = "The locked plan is run as it stands, but an amendment must mend this."
    notes = [
        replace(finding, severity="note") for finding in draft.build_error().prefix_remedies(explanation).findings
    ] + orphans
    if not (names := lock.find_outdated_names(draft)):
        return plan, notes
    message = (
        f"This release has other methods for {format_list(f'`{name}`' for name in names)}. The locked ones are used."
    )
    remedy = f'To adopt them, before there are data: protocolkit lock {draft.path.name} --amend "reason"'
    outdated = Finding(rule="lock", severity="note", file=str(draft.path), message=message, remedy=remedy)
    return plan, [*notes, outdated]


def compute_size(plan: Plan) -> Mapping[str, Any] | None:
    """Return the sample size of `plan`, or None if it cannot be sized."""
    from protocolkit.planning.size.study_size import compute_known_size

    return compute_known_size(plan)


def get_size(effective_plan: EffectivePlan) -> Mapping[str, Any]:
    return (effective_plan.size if effective_plan.locked else compute_size(effective_plan.plan)) or {}
