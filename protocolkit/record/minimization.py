"""The log of a minimization, to which participants are added one at a time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from protocolkit.diagnostics import format_list, suggest_name
from protocolkit.plan.levels import find_level_index, fold_text
from protocolkit.plan.model import Plan
from protocolkit.planning.allocation.lists import AllocationRows
from protocolkit.planning.allocation.minimization import choose_next_slot
from protocolkit.planning.allocation.scheme import AllocationScheme, raise_allocation_error
from protocolkit.record.allocation import AllocationSession
from protocolkit.record.hash_chain import Entry, HashChain, get_utc_timestamp
from protocolkit.record.storage import build_file_error


@dataclass(frozen=True, kw_only=True)
class MinimizationEntry:
    time: str
    participant: str
    levels: dict[str, str]
    slot: int
    arm: str


def format_usage(scheme: AllocationScheme) -> str:
    factors = "".join(f" --with {name}=LEVEL" for name in scheme.strata)
    return f"Allocate each participant on enrolment: add --participant ID{factors}"


def resolve_factor_levels(plan: Plan, scheme: AllocationScheme, input_levels: Mapping[str, str]) -> dict[str, str]:
    if set(input_levels) != set(scheme.strata):
        expected = format_list(f"`{name}`" for name in scheme.strata) or "no variable"
        raise_allocation_error(f"This minimization needs the participant's level of {expected}.", format_usage(scheme))
    levels = {}
    for name, labels in scheme.strata.items():
        if (index := find_level_index(plan.variables[name], str(input_levels[name]))) is None:
            raise_allocation_error(
                f"`{name}` has no level `{input_levels[name]}`.", suggest_name(str(input_levels[name]), labels)
            )
        levels[name] = labels[index]
    return levels


def _read_log(
    session: AllocationSession, scheme: AllocationScheme
) -> tuple[HashChain, list[Entry], list[MinimizationEntry]]:
    log = HashChain(session.concealed_directory / session.format_file_name("minimization.log"), "minimization log")
    entries = log.read_entries()
    if len(entries) < session.state.minimized:
        message = f"{session.state.minimized} participants have been allocated, but this log has {len(entries)}."
        raise build_file_error(
            "allocation", log.path, message, "Use the same --out as before, or restore the latest log."
        )
    allocated = log.convert_value(entries, list[MinimizationEntry])
    if any(
        set(entry.levels) != set(scheme.strata) or scheme.slots[entry.slot :][:1] != ((entry.arm,),)
        for entry in allocated
    ):
        raise build_file_error(
            "allocation", log.path, "This log is of another allocation.", "Give each study its own --out."
        )
    return log, entries, allocated


def allocate_by_minimization(
    session: AllocationSession, scheme: AllocationScheme, participant: str, levels: dict[str, str]
) -> tuple[MinimizationEntry, bool]:
    """Return the allocation of `participant`, and whether it is new. It is logged before it is returned."""
    if not (participant := participant.strip()) or not participant.isprintable():
        raise_allocation_error("A participant needs an id, in plain text.", format_usage(scheme))
    log, entries, allocated = _read_log(session, scheme)
    if existing := next((entry for entry in allocated if fold_text(entry.participant) == fold_text(participant)), None):
        if existing.levels != levels:
            logged = format_list(f"{name} = {level}" for name, level in existing.levels.items())
            message = f"`{existing.participant}` was allocated on {existing.time[:10]}, with {logged}."
            raise_allocation_error(
                message, "An allocation stands. Check the id; the logged levels will show the arm again."
            )
        return existing, False
    draws = session.draws.derive_stream("minimization", len(allocated) + 1)
    slot = choose_next_slot(len(scheme.slots), ((entry.levels, entry.slot) for entry in allocated), levels, draws)
    allocation = MinimizationEntry(
        time=get_utc_timestamp(), participant=participant, levels=levels, slot=slot, arm=scheme.slots[slot][0]
    )
    session.save_state()  # record the secret's hash before the secret is used
    log.append_entry(entries, asdict(allocation))
    session.state = replace(session.state, minimized=len(allocated) + 1)
    session.save_state()
    return allocation, True


def list_allocations(session: AllocationSession, scheme: AllocationScheme) -> AllocationRows:
    *_, allocated = _read_log(session, scheme)
    if not allocated:
        raise_allocation_error(
            "Minimization has no list: each allocation depends on those before it.", format_usage(scheme)
        )
    rows: AllocationRows = [("number", "time", "participant", *scheme.strata, *scheme.headers)]
    return rows + [
        (number, entry.time, entry.participant, *(entry.levels[name] for name in scheme.strata), entry.arm)
        for number, entry in enumerate(allocated, 1)
    ]
