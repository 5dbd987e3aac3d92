"""The execution of one run, prespecified and post hoc, and the assembly of results.json."""

from __future__ import annotations

import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version as get_installed_version
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from protocolkit.data.digest import compute_digest, hash_rows
from protocolkit.data.loader import read_table
from protocolkit.data.table import Table
from protocolkit.diagnostics import StudyError
from protocolkit.engine.interim import Look
from protocolkit.engine.pipeline import StudyResult, analyse_study
from protocolkit.plan.model import Plan
from protocolkit.plan.results import DataRecord, ProtocolRecord, Provenance, RunValues
from protocolkit.record.departures import list_run_departures
from protocolkit.record.hash_chain import get_utc_timestamp
from protocolkit.record.history import PLAN_FILE, Amendment, list_amendments
from protocolkit.record.interim_blinding import is_continuing, withhold_interim_results
from protocolkit.record.ledger import LedgerEntry
from protocolkit.record.post_hoc import PlanPartition, apply_amended_data_settings, partition_plan
from protocolkit.record.run_inputs import RunInputs
from protocolkit.record.storage import compute_sha256, encode_json

if TYPE_CHECKING:
    import pandas as pd

RESULTS_FILE = "results.json"
_LIBRARIES = ("protocolkit", "numpy", "scipy", "pandas")
_KEY_LENGTH = 8

_ResultT = TypeVar("_ResultT", bound=Provenance)


@dataclass(frozen=True, kw_only=True)
class RunData:
    """The data as the plans of a run read them."""

    partition: PlanPartition
    table: Table
    post_hoc_table: Table | None = None
    is_reread: bool = False  # the prespecified plan needed amended headers or codes

    @cached_property
    def digests(self) -> dict[str, str]:
        """One digest of the prespecified variables, and one more for each variable that an amendment added."""
        names = sorted(name for name, variable in self.partition.prespecified.variables.items() if not variable.formula)
        key = compute_sha256(" ".join(names).encode())[:_KEY_LENGTH]
        hashes = hash_rows(self.table.columns, names, np.zeros(len(self.table), np.uint64))
        digests = {key: compute_digest(hashes)}
        if (amended := self.partition.amended) and (table := self.post_hoc_table):
            hashes = hashes if len(table) == len(self.table) else np.zeros(len(table), np.uint64)
            for name, variable in amended.variables.items():
                if name not in names and not variable.formula:
                    read_settings = repr((name, variable.column, variable.levels, variable.missing, variable.recode))
                    variable_key = f"{key}/{compute_sha256(read_settings.encode())[:_KEY_LENGTH]}"
                    digests[variable_key] = compute_digest(hash_rows(table.columns, [name], hashes))
        return digests

    def build_ledger_entry(self, inputs: RunInputs) -> LedgerEntry:
        """Return the ledger's entry for a run of these data, as far as it is known before the results."""
        return LedgerEntry(
            time=get_utc_timestamp(),
            data=self.table.sha256,
            fingerprint=inputs.fingerprint,
            lock=tuple(version.hash for version in inputs.versions),
            look=inputs.settings.look,
            digests=self.digests,
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class Run:
    inputs: RunInputs
    values: dict[str, Any]  # as results.json holds them
    complete_values: RunValues  # with what an interim look withholds; never stored or shown
    ledger_entry: LedgerEntry  # for the ledger
    result: StudyResult  # of the prespecified plan, or of the only one
    post_hoc: StudyResult | None  # of the amended plan; what is new in it has `prespecified` false
    size: Mapping[str, Any] | None  # as it was locked with the plan of `result`

    @property
    def history(self) -> list[Amendment]:
        return list_amendments(self.inputs.versions, self.inputs.settings.prespecified)

    @property
    def is_final(self) -> bool:
        return not (is_continuing(self.complete_values) or self.inputs.settings.simulated)

    def build_files(self, documents: Mapping[str, bytes]) -> dict[str, bytes]:
        """Return `documents` after results.json and plan.json, which holds the hashes of them all."""
        results = {RESULTS_FILE: encode_json(self.values)}
        hashes = {name: compute_sha256(content) for name, content in {**results, **documents}.items()}
        plan = self.inputs.replace_settings(run=self.ledger_entry, files=hashes).to_bytes(self.is_final)
        return {**results, PLAN_FILE: plan, **documents}


def read_run_data(inputs: RunInputs, data: Path | pd.DataFrame) -> RunData:
    """Read `data` under the prespecified plan of `inputs` and, if it differs, under the amended plan."""
    settings = inputs.settings
    versions = inputs.versions
    latest = settings.numbers.apply_to_plan(inputs.plan)
    if settings.prespecified in (0, len(versions)):
        return RunData(partition=PlanPartition(latest, None, {}, {}), table=read_table(latest, data))
    prespecified = (inputs.correction or versions[settings.prespecified - 1]).plan
    plan, table, is_reread = _read_as_prespecified(prespecified, latest, data, settings.prespecified)
    partition = partition_plan(plan, latest)
    post_hoc_table = read_table(partition.amended, data) if partition.amended else None
    return RunData(partition=partition, table=table, post_hoc_table=post_hoc_table, is_reread=is_reread)


def execute_run(inputs: RunInputs, data: RunData) -> Run:
    """Run the plans of `inputs` on `data`. No file is read or written."""
    settings = inputs.settings
    versions = inputs.versions
    partition = data.partition
    table = data.table
    size = versions[settings.prespecified - 1].size if versions else None  # the last, if none is prespecified
    enrolment = partition.prespecified.participants.planned or (size or {}).get("participants") or settings.enrolment
    earlier = {earlier_look.look: earlier_look.information for earlier_look in settings.earlier}
    look = Look(number=settings.look, enrolment=enrolment, is_stopped=settings.is_stopped, earlier=earlier)
    study_result = _add_provenance(
        analyse_study(partition.prespecified, table, look), settings.prespecified > 0, {}, {}
    )
    if correction := inputs.correction:
        _mark_corrected(study_result.values["analyses"], correction.analyses)
        _mark_corrected(study_result.values["hypotheses"], correction.hypotheses)
    values = cast(
        RunValues,
        {
            "protocol": _build_protocol_record(inputs),
            "data": _build_data_record(table, study_result.values["flow"]["rows"], settings.simulated),
            "software": {
                **{name: get_installed_version(name) for name in _LIBRARIES},
                "python": platform.python_version(),
            },
            **study_result.values,
            "departures": list_run_departures(
                inputs, study_result.plan, enrolment, study_result.values, data.is_reread
            ),
        },
    )
    post_hoc = None
    if (amended := partition.amended) and data.post_hoc_table:
        look = replace(
            look,
            number=look.number if amended.design.interim else None,
            enrolment=(versions[-1].size or {}).get("participants") or enrolment,
        )
        post_hoc = _add_provenance(
            analyse_study(amended, data.post_hoc_table, look), True, partition.analyses, partition.hypotheses
        )
        values["analyses"] = _merge_post_hoc(values["analyses"], post_hoc.values["analyses"])
        values["hypotheses"] = _merge_post_hoc(values["hypotheses"], post_hoc.values["hypotheses"])
        values["post_hoc"] = {"flow": post_hoc.values["flow"], "confidence": amended.confidence}
    return Run(
        inputs=inputs,
        values=withhold_interim_results(values) if is_continuing(values) else dict(values),
        complete_values=values,
        ledger_entry=_complete_entry(data.build_ledger_entry(inputs), values),
        result=study_result,
        post_hoc=post_hoc,
        size=size,
    )


def _complete_entry(entry: LedgerEntry, values: RunValues) -> LedgerEntry:
    looks = {name: result["interim"] for name, result in values["hypotheses"].items() if "interim" in result}
    return replace(
        entry,
        rows=values["data"]["rows"],
        look=values.get("interim", {}).get("look"),
        decision=values.get("interim", {}).get("decision"),
        information={name: look["information"] for name, look in looks.items() if look["information"]},
    )


def _read_as_prespecified(old: Plan, new: Plan, data: Path | pd.DataFrame, version: int) -> tuple[Plan, Table, bool]:
    """Read `data` under `old`, with the headers, codes and levels of `new` that the file needs.

    Return the plan that was used, the table, and whether any setting of `new` was needed.
    """
    try:
        return old, read_table(old, data), False
    except StudyError:
        read_table(new, data)  # report an error under both plans in the terms of the latest
    plan = apply_amended_data_settings(old, new)
    try:
        table = read_table(plan, data)
    except StudyError as error:
        explanation = f"Version {version} was prespecified and is still run, so the file must hold what it needs."
        raise error.prefix_remedies(explanation) from None
    # Adopt only what the file needs, or one new header would let every amended code into the prespecified results.
    for name, variable in old.variables.items():
        if variable != plan.variables[name]:
            with suppress(StudyError):
                stricter = replace(plan, variables={**plan.variables, name: variable})
                table = read_table(stricter, data)
                plan = stricter
    for key, setting in vars(old.data).items():
        if setting != getattr(plan.data, key):
            with suppress(StudyError):
                stricter = replace(plan, data=replace(plan.data, **{key: setting}))
                table = read_table(stricter, data)
                plan = stricter
    return plan, table, True


def _add_provenance(
    study_result: StudyResult,
    is_prespecified: bool,
    analyses: Mapping[str, str | None],
    hypotheses: Mapping[str, str | None],
) -> StudyResult:
    """Set `prespecified` and `amends` in place. `analyses` and `hypotheses` map post hoc names to what they amend."""

    def mark_entries(entries: Mapping[str, Provenance], post_hoc: Mapping[str, str | None]) -> None:
        for name, entry in entries.items():
            entry["prespecified"] = is_prespecified and name not in post_hoc
            if amended_name := post_hoc.get(name):
                entry["amends"] = amended_name

    mark_entries(study_result.values["analyses"], analyses)
    mark_entries(study_result.values["hypotheses"], hypotheses)
    return study_result


def _mark_corrected(results: Mapping[str, Provenance], names: Iterable[str]) -> None:
    for name in results.keys() & names:
        results[name]["corrected"] = True


def _merge_post_hoc(results: Mapping[str, _ResultT], amended: Mapping[str, _ResultT]) -> dict[str, _ResultT]:
    return {**results, **{name: result for name, result in amended.items() if not result["prespecified"]}}


def _build_data_record(table: Table, row_count: int, is_simulated: bool) -> DataRecord:
    record: DataRecord = {"sha256": table.sha256, "rows": row_count, "adjustments": dict(table.adjustments)}
    if is_simulated:
        record["simulated"] = True
    return record


def _build_protocol_record(inputs: RunInputs) -> ProtocolRecord:
    """Return the `protocol` section. It has no date, so that a repeated run gives the same bytes."""
    prespecified = inputs.settings.prespecified
    return {
        "sha256": inputs.fingerprint,
        "locked": bool(inputs.versions),
        "version": len(inputs.versions) or None,
        "prespecified_version": prespecified or None,
        "prespecified_sha256": inputs.prespecified_fingerprint,
        "amendments": [
            {
                "version": entry.version,
                "reason": entry.reason,
                "sha256": entry.fingerprint,
                "after_data": entry.after_data,
                "changes": entry.changes,
            }
            for entry in list_amendments(inputs.versions, prespecified)[1:]
        ],
    }
