"""Concealed allocation, and the order of reading."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path

from protocolkit.record.draft import Draft
from protocolkit.record.effective_plan import get_size, load_unchanged_plan

FORMATS = ("csv", "json")


@dataclass(frozen=True, kw_only=True, repr=False)
class Randomized:
    """The result of `randomize`. It holds no allocation, except that of a participant allocated by minimization."""

    secret: Path
    locked: bool
    files: list[Path] = field(default_factory=list)
    participant: str | None = None
    arm: str | None = None
    is_repeat: bool = False

    def __repr__(self) -> str:
        if self.participant:
            return f"{self.participant} {'was already' if self.is_repeat else 'is'} allocated to: {self.arm}"
        lines = [f"The list is in {path}" for path in self.files]
        lines.append(f"Its secret is in {self.secret}; with the protocol, that gives the same list again. Back it up.")
        lines.append("Give the folder `concealed` to someone who enrols nobody, and keep no copy that others can open.")
        return "\n".join(lines if self.locked else [*lines, "The protocol is not locked. Lock it before enrolment."])


def run_randomization(
    draft: Draft,
    out: str | PathLike[str] | None,
    *,
    participants: int | None,
    participant: str | None,
    levels: Mapping[str, str] | None,
    secret: str | PathLike[str] | None,
    restart: str | None,
    formats: Sequence[str],
) -> Randomized:
    """Write the allocation list and the reading orders; or, under minimization, allocate one `participant`."""
    from protocolkit.planning.allocation.scheme import (
        build_allocation_scheme,
        find_reading_design,
        raise_allocation_error,
    )
    from protocolkit.record.allocation import open_allocation_session
    from protocolkit.record.minimization import allocate_by_minimization, resolve_factor_levels
    from protocolkit.record.randomize import write_lists

    effective = load_unchanged_plan(draft)
    plan = effective.plan
    scheme = build_allocation_scheme(effective.plan)
    if scheme is None and not find_reading_design(plan):
        raise_allocation_error(
            "The protocol has nothing to randomize.", "Add `design.allocation`, or a `reader-study` analysis."
        )
    if (participant is not None or levels) and not (scheme and scheme.method == "minimization"):
        raise_allocation_error(
            "Only minimization allocates one participant at a time.", "Leave out --participant and --with."
        )
    if not formats or not set(formats) <= set(FORMATS):
        raise_allocation_error("A list is written as `csv` or `json`.", "Choose one or both.")
    output_directory = Path(out) if out else draft.path.with_name(f"{draft.path.stem}-allocation")
    with open_allocation_session(
        draft.path, effective.fingerprint, output_directory, Path(secret) if secret else None, restart
    ) as allocation_session:
        if scheme and (participant is not None or levels):
            allocation_session.register_scheme(scheme)
            assignment, is_new = allocate_by_minimization(
                allocation_session, scheme, str(participant or ""), resolve_factor_levels(plan, scheme, levels or {})
            )
            return Randomized(
                secret=allocation_session.secret_path,
                locked=effective.locked,
                participant=assignment.participant,
                arm=assignment.arm,
                is_repeat=not is_new,
            )
        files = write_lists(allocation_session, plan, scheme, participants, cache(lambda: get_size(effective)), formats)
        return Randomized(secret=allocation_session.secret_path, locked=effective.locked, files=files)
