"""Allowances for a run of an earlier release: its corrected faults, and the Monte Carlo error of its random streams."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from protocolkit.engine.interim import MIN_FINAL_INFORMATION
from protocolkit.plan.model import Plan
from protocolkit.plan.results import EstimateResult, RunValues
from protocolkit.record.comparison import KeyPath, ValuePair, is_number
from protocolkit.record.known_faults import Fault
from protocolkit.record.monte_carlo_error import compute_tolerances

_UNADJUSTED_KEYS = ("estimate", "role", "p", "half_width", "prespecified", "amends")  # no other hypothesis alters them


def find_early_final_look(stored: RunValues) -> list[Fault]:
    """Return the fault of a `stored` run of release 0.2.0 whose last look was far short of the planned information."""
    looks = {name: entry["interim"] for name, entry in stored["hypotheses"].items() if "interim" in entry}
    is_short = any(look["information"] < MIN_FINAL_INFORMATION for look in looks.values())
    if not (is_short and stored["interim"]["decision"] == "final"):
        return []
    fault = Fault(
        code="early-final-look",
        description="A run far short of the planned information was tested as the last look, at nearly the full alpha.",
        remedy="If the study ended early, give the reason under `stopped` in conduct.yaml.",
        needs_amendment=False,
        analyses=(),
        hypotheses=tuple(looks),
    )
    return [fault]


def remove_faulty_entries(plan: Plan, faults: Sequence[Fault]) -> Plan:
    """Return `plan` without the analyses and hypotheses of `faults`, whose methods may no longer exist."""
    analyses = {name for fault in faults for name in fault.analyses}
    removed = {name for fault in faults for name in fault.hypotheses} & plan.hypotheses.keys()
    return replace(
        plan,
        design=replace(plan.design, interim=None) if removed else plan.design,
        analyses={name: analysis for name, analysis in plan.analyses.items() if name not in analyses},
        hypotheses={
            name: replace(hypothesis, after=tuple(gate for gate in hypothesis.after if gate not in removed))
            for name, hypothesis in plan.hypotheses.items()
            if name not in removed
        },
    )


def is_affected(key_path: KeyPath, fault: Fault, plan: Plan) -> bool:
    """Return whether `fault` can alter the value at `key_path`, directly or by multiplicity, a gate or a look."""
    section, name, key = (*key_path, "", "")[:3]
    if section == "analyses":
        return name in fault.analyses
    if section in ("interim", "departures"):
        return bool(fault.hypotheses and plan.design.interim)
    if section != "hypotheses" or not fault.hypotheses or name not in plan.hypotheses:
        return False
    roles = {plan.hypotheses[other].role for other in fault.hypotheses if other in plan.hypotheses}
    hypothesis = plan.hypotheses[name]
    is_dependent = bool(hypothesis.role in roles or hypothesis.after or plan.design.interim)
    return name in fault.hypotheses or (is_dependent and key not in _UNADJUSTED_KEYS)


def collect_tolerances(stored: RunValues, plan: Plan) -> dict[KeyPath, float]:
    """Return the absolute tolerance of the `stored` numbers of `plan` that are resampled, by key path or its prefix."""
    tolerances: dict[KeyPath, float] = {}

    def add_tolerances(key_path: KeyPath, by_key: Mapping[str, float]) -> None:
        tolerances.update({(*key_path, key): tolerance for key, tolerance in by_key.items()})

    for name in plan.analyses.keys() & stored["analyses"].keys():
        for key_path, record in _walk_records(stored["analyses"][name], ("analyses", name)):
            add_tolerances(key_path, by_key := compute_tolerances(record, plan.analyses[name], plan.confidence))
            if "se" in by_key and key_path[2:3] == ("subgroups",):  # the test depends on resampled standard errors
                add_tolerances((*key_path[:4], "interaction", key_path[-1]), {"p": math.inf, "statistic": math.inf})
            if "se" in by_key:
                add_tolerances(key_path, {"statistic": math.inf})
    for name in plan.hypotheses.keys() & stored["hypotheses"].keys():
        hypothesis = plan.hypotheses[name]
        result = stored["hypotheses"][name]
        analysis = plan.analyses[hypothesis.analysis]
        record = stored["analyses"][analysis.name]["estimates"][hypothesis.estimate]
        if not (by_key := compute_tolerances({**record, "p": result.get("p")}, analysis, plan.confidence)):
            continue
        add_tolerances(
            ("hypotheses", name), {"p": by_key["p"], "half_width": by_key.get("lower", 0), "posterior": math.inf}
        )
        add_tolerances(("hypotheses", name, "interim"), {"observed_z": math.inf})
        family = plan.list_family(hypothesis.role)
        for member in family:  # Holm's adjusted p of one member can be that of another
            key_path = ("hypotheses", member.name, "adjusted_p")
            tolerances[key_path] = max(tolerances.get(key_path, 0), len(family) * by_key["p"])
        if interval := result.get("interval"):
            add_tolerances(
                ("hypotheses", name, "interval"),
                compute_tolerances(cast(EstimateResult, {**record, **interval}), analysis, interval["level"]),
            )
    return tolerances


def _walk_records(value: Any, key_path: KeyPath) -> Iterator[tuple[KeyPath, EstimateResult]]:
    if isinstance(value, dict):
        if key_path[-2] == "estimates" and isinstance(value.get("method"), str):
            yield key_path, cast(EstimateResult, value)
        for key, item in value.items():
            yield from _walk_records(item, (*key_path, key))


def is_within_tolerance(pair: ValuePair, tolerances: Mapping[KeyPath, float]) -> bool:
    if not (is_number(pair.stored) and is_number(pair.recomputed)):
        return False
    prefixes = (pair.key_path[:length] for length in range(len(pair.key_path) + 1))
    return bool(abs(pair.stored - pair.recomputed) <= max(tolerances.get(prefix, 0) for prefix in prefixes))
