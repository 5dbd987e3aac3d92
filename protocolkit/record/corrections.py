"""The amendment of a locked Plan, which keeps its valid methods and replaces those with a corrected fault."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.metadata import version as get_installed_version
from pathlib import Path
from typing import Any

from protocolkit.diagnostics import Finding, format_list
from protocolkit.plan.fingerprint import KeyPath, convert_plan_to_json
from protocolkit.plan.results import SECTIONS
from protocolkit.protocol.source import Source
from protocolkit.record.amendment_merge import Json, merge_amended_plan
from protocolkit.record.changes import Change, Difference
from protocolkit.record.known_faults import Fault
from protocolkit.record.post_hoc import WORDING_KEYS
from protocolkit.record.repair import repair_source


def format_affected_names(fault: Fault) -> str:
    return format_list(f"`{name}`" for name in (*fault.analyses, *fault.hypotheses))


def describe_fault(fault: Fault, protocol: Path, has_data: bool) -> Finding:
    message = (
        f"The locked plan has a fault ({fault.code}) that this release has corrected. {fault.description} "
        f"It affects {format_affected_names(fault)}, so the plan is not run until it is amended."
    )
    remedy = f'{fault.remedy} Record the correction: protocolkit lock {protocol.name} --amend "reason"'.strip()
    if has_data:
        remedy += "\n  The corrected analyses replace the faulty ones and stay prespecified; the report will say so."
    return Finding(rule="corrected-fault", file=str(protocol), message=message, remedy=remedy)


def describe_correction(fault: Fault) -> Change:
    names = format_affected_names(fault).replace("`", "")
    release = get_installed_version("protocolkit")
    actual = f"The method of {names} was replaced by the corrected one of protocolkit {release}."
    return Change("Correction of the software", fault.description, actual, fault.code)


def amend_plan(
    stored: Json,
    source: Source,
    amended: Json,
    amended_source: Source,
    edits: Sequence[Difference],
    faults: list[Fault],
) -> Json:
    """Return `amended` with the methods of `stored`, the Plan of `source`, that neither `edits` nor `faults` touch."""
    plan, repairs = repair_source(source, amended_source)
    if plan is None:
        return amended
    reread = convert_plan_to_json(plan)
    return merge_amended_plan(stored, reread, amended, edits, _find_renewed_keys(stored, reread, repairs, faults))


def correct_plan(stored: Json, source: Source, amended_source: Source, faults: list[Fault]) -> dict[str, Any] | None:
    """Return the prespecified Plan `stored` with `faults` corrected, and the names of what the correction replaced.

    Of the edits in `amended_source` it takes only those without which `source` is an error. The rest are post hoc.
    """
    plan, repairs = repair_source(source, amended_source)
    if plan is None:
        return None
    reread = convert_plan_to_json(plan)
    renewed = _find_renewed_keys(stored, reread, repairs, faults)
    corrected = merge_amended_plan(stored, reread, reread, (), renewed)
    for section in WORDING_KEYS:  # only a faulty entry may be dropped
        valid = {name: entry for name, entry in stored[section].items() if (section, name) not in renewed}
        corrected[section] = {
            **corrected[section],
            **{name: entry for name, entry in valid.items() if name not in corrected[section]},
        }
    corrected["hypotheses"] = {
        name: entry for name, entry in corrected["hypotheses"].items() if entry["analysis"] in corrected["analyses"]
    }
    replaced: dict[str, list[str]] = {
        section: [name for name, entry in corrected[section].items() if entry != stored[section].get(name)]
        for section in SECTIONS
    }
    for section in SECTIONS:
        faulty = (name for fault in faults for name in getattr(fault, section) if name in corrected[section])
        replaced[section] = list(dict.fromkeys((*replaced[section], *faulty)))
    return {"plan": corrected, **replaced}


def _find_renewed_keys(stored: Json, reread: Json, repairs: Sequence[KeyPath], faults: list[Fault]) -> set[KeyPath]:
    """Return the key paths of `stored` that cannot be kept: the faulty ones, and those that `repairs` outdate."""
    renewed: set[KeyPath] = {
        (section, name) for fault in faults for section in SECTIONS for name in getattr(fault, section)
    }
    for name, hypothesis in stored["hypotheses"].items():
        claims = (hypothesis["claim"], reread["hypotheses"].get(name, hypothesis)["claim"])
        needs_other_estimate = any(claims[0].get(key) != claims[1].get(key) for key in ("method", "safeguard"))
        if ("hypotheses", name) in renewed and needs_other_estimate:
            renewed.add(("analyses", hypothesis["analysis"]))
    if not repairs:
        return renewed
    variables = {key_path[1] for key_path in repairs if key_path[0] == "variables" and len(key_path) > 1}
    renewed |= {("participant_id",), *(("variables", name) for name in variables)}
    renewed |= {key_path[:1] for key_path in repairs if key_path[0] not in WORDING_KEYS}
    for name, analysis in stored["analyses"].items():
        has_other_rows = any(
            analysis[key] != reread["analyses"].get(name, analysis)[key] for key in ("clustered", "rolled_up_to")
        )
        if has_other_rows or variables & set(analysis["variables"]):
            renewed.add(("analyses", name))
    return renewed
