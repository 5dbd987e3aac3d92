"""Verification of a finished run, by recomputing it and comparing the results."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version as get_installed_version
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from protocolkit.data.corrections import CORRECTIONS
from protocolkit.diagnostics import Finding, Severity, StudyError, format_list
from protocolkit.files import read_bytes, translate_os_errors
from protocolkit.plan.model import Plan
from protocolkit.plan.results import RunValues
from protocolkit.record import verify_earlier_release as earlier
from protocolkit.record.comparison import WITHHELD, ValuePair, format_pairs, is_number, pair_values
from protocolkit.record.corrections import format_affected_names
from protocolkit.record.hash_chain import MAX_BYTES
from protocolkit.record.history import PLAN_FILE, Correction, Version
from protocolkit.record.known_faults import Fault, find_faults
from protocolkit.record.run import RESULTS_FILE, Run, RunData, execute_run, read_run_data
from protocolkit.record.run_inputs import REVISION, RunInputs
from protocolkit.record.storage import build_file_error, compute_sha256, encode_json
from protocolkit.record.verify_files import check_files

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, repr=False)
class Verification:
    findings: list[Finding]  # an error means that the run is not verified
    number_count: int  # how many were compared
    fingerprint: str
    prespecified_fingerprint: str | None

    @property
    def ok(self) -> bool:
        """True if the plan, the data, the files and every number agree."""
        return all(finding.severity != "error" for finding in self.findings)

    def __repr__(self) -> str:
        if not self.ok:
            return "\n\n".join([*map(str, self.findings), "Not verified."])
        lines = [f"Verified: these data and the stored plan give {self.number_count:,} numbers of {RESULTS_FILE}."]
        lines.append(f"Fingerprint of the plan: {self.fingerprint}")
        if self.prespecified_fingerprint not in (None, self.fingerprint):
            lines.append(f"Fingerprint as prespecified: {self.prespecified_fingerprint}")
        advice = "Compare it with the one that was registered."
        lines.append(advice if self.prespecified_fingerprint else "The plan was not preregistered.")
        return "\n\n".join([*map(str, self.findings), "\n".join(lines)])


@dataclass(frozen=True, kw_only=True)
class _Comparison:
    findings: list[Finding]
    number_count: int

    @property
    def agrees(self) -> bool:
        return not any(finding.rule == "results-differ" for finding in self.findings)


def verify_output_directory(directory: Path, data: Path | pd.DataFrame) -> Verification:
    """Recompute the run in `directory` from `data`, writing nothing. Raise StudyError if either cannot be read."""
    stored = _read_stored_results(directory)
    inputs = RunInputs.load(directory)
    if inputs.settings.revision == 0:  # release 0.2.0 asked for no recorded stop
        inputs = inputs.replace_settings(is_stopped=True)
    recorded = inputs.settings.run
    stored_sha256 = recorded.data if recorded else stored["data"].get("sha256")
    try:
        run_data = read_run_data(inputs, data)
        comparison = _compare_results(directory, stored, inputs, run_data)
    except StudyError as error:
        if error.findings[0].rule == "damaged-record" or (isinstance(data, Path) and not data.is_file()):
            raise
        raise StudyError(_describe_refusal(data, stored_sha256), *error.findings) from None
    findings = comparison.findings
    if run_data.table.sha256 != stored_sha256:
        is_saved_again = recorded is not None and recorded.has_same_data(run_data.build_ledger_entry(inputs))
        message = f"The file is not that of the run: its SHA-256 is {run_data.table.sha256}, not {stored_sha256}."
        severity: Severity = "note" if is_saved_again else "error"
        if is_saved_again:
            remedy = "It holds the same values, so it has only been saved again."
        elif comparison.agrees:
            remedy = "The data give the same numbers, so the file may only have been saved again."
        else:  # no value is shown, or this would analyse data without an entry in the ledger
            remedy = "The data give other results, which only `run` shows."
            findings = [finding for finding in findings if finding.rule == "plan-differs"]
        name = str(data) if isinstance(data, Path) else None
        findings = [
            Finding(rule="data-differ", severity=severity, file=name, message=message, remedy=remedy),
            *findings,
        ]
    has_differences = any(finding.rule in ("plan-differs", "results-differ") for finding in findings)
    return Verification(
        findings=findings + check_files(directory, inputs.settings.files, checks_results=not has_differences),
        number_count=comparison.number_count,
        fingerprint=inputs.fingerprint,
        prespecified_fingerprint=inputs.prespecified_fingerprint,
    )


def _describe_refusal(data: Path | pd.DataFrame, stored_sha256: str | None) -> Finding:
    if isinstance(data, Path):
        with translate_os_errors(data, "read"):
            if compute_sha256(data.read_bytes()) == stored_sha256:
                message = (
                    "These are the data of the run. The release that wrote it accepted them, but this one refuses."
                )
                return Finding(rule="run-refused", message=message)
    message = "The stored plan cannot be run on these data, so they differ from those of the run."
    return Finding(rule="data-differ", message=message)


def _recompute_run(inputs: RunInputs, run_data: RunData, faults: list[Fault]) -> tuple[Run, list[Fault]]:
    """Return the run, and those of `faults` whose analyses and hypotheses had to be left out of it."""

    def execute_without(skipped: list[Fault]) -> Run:
        partition = replace(
            run_data.partition,
            prespecified=earlier.remove_faulty_entries(run_data.partition.prespecified, skipped),
            amended=run_data.partition.amended and earlier.remove_faulty_entries(run_data.partition.amended, skipped),
        )
        is_timed = partition.prespecified.design.interim is not None
        return execute_run(
            inputs if is_timed else inputs.replace_settings(look=None), replace(run_data, partition=partition)
        )

    if (skipped := [fault for fault in faults if fault.needs_amendment]) != faults:
        with suppress(StudyError):
            return execute_without(skipped), skipped
    return execute_without(faults), faults


def _compare_results(directory: Path, stored: RunValues, inputs: RunInputs, run_data: RunData) -> _Comparison:
    release = str(stored["software"].get("protocolkit"))
    is_legacy = inputs.settings.revision == 0
    plans = run_data.partition.list_plans()
    try:
        faults = [(fault, plan) for plan in plans for fault in find_faults(plan, release)]
        faults += [(fault, plans[0]) for fault in (earlier.find_early_final_look(stored) if is_legacy else ())]
        tolerances = {
            key_path: tolerance
            for plan in (plans[::-1] if is_legacy else ())
            for key_path, tolerance in earlier.collect_tolerances(stored, plan).items()
        }
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError):
        raise _describe_damage(directory) from None
    run, skipped = _recompute_run(inputs, run_data, [fault for fault, _ in faults])
    recomputed = json.loads(encode_json(run.complete_values if is_legacy else run.values))
    is_other_release = release != get_installed_version("protocolkit") or inputs.settings.revision < REVISION
    is_same_file = stored["data"].get("sha256") == run_data.table.sha256
    ignored = (
        {("software",)} if is_same_file else {("software",), ("data",), ("flow", "file"), ("post_hoc", "flow", "file")}
    )
    pairs = [
        pair
        for pair in pair_values(stored, recomputed, is_other_release)
        if not any(pair.key_path[: len(prefix)] == prefix for prefix in ignored)
    ]
    withheld_count = sum(pair.recomputed is WITHHELD for pair in pairs)
    pairs = [pair for pair in pairs if pair.recomputed is not WITHHELD]
    unequal = [pair for pair in pairs if not pair.is_equal]
    resampled_count = len(unequal)
    unequal = [pair for pair in unequal if not earlier.is_within_tolerance(pair, tolerances)]
    resampled_count -= len(unequal)

    def is_affected(pair: ValuePair, candidates: list[tuple[Fault, Plan]]) -> bool:
        return any(earlier.is_affected(pair.key_path, fault, plan) for fault, plan in candidates)

    reported_faults = [
        fault for fault in faults if fault[0] in skipped or any(is_affected(pair, [fault]) for pair in unequal)
    ]
    unequal = [pair for pair in unequal if not is_affected(pair, reported_faults)]
    number_count = sum(is_number(pair.stored) and not is_affected(pair, reported_faults) for pair in pairs)
    findings = _describe_differences(unequal, stored["software"], recomputed["software"])
    if unequal and is_legacy and is_same_file and run_data.table.corrections:
        findings = [_describe_misreading(release, run_data.table.corrections), *findings]
    agreement = "" if unequal else f" The {number_count:,} numbers that no fault affects agree."
    for fault in {fault.code: fault for fault, _ in reported_faults[::-1]}.values():
        message = (
            f"This run of protocolkit {release} has a fault ({fault.code}) that has since been corrected. "
            f"{fault.description} Do not rely on its results for {format_affected_names(fault)}.{agreement}"
        )
        step = 'Amend the lock with `lock --amend "reason"`, and run again.' if fault.needs_amendment else "Run again."
        findings.append(Finding(rule="corrected-fault", message=message, remedy=f"{fault.remedy} {step}".strip()))
    if resampled_count:
        message = (
            f"Protocolkit {release} drew other random numbers, so {resampled_count:,} resampled numbers agree only "
            "within their Monte Carlo error. Posteriors and test statistics that derive from them were not compared."
        )
        findings.append(Finding(rule="monte-carlo-error", severity="note", message=message))
    if withheld_count:
        message = f"{withheld_count:,} stored summaries of one or two participants were not compared."
        remedy = f"This release withholds them, so do not share this {RESULTS_FILE}."
        findings.append(Finding(rule="small-groups", severity="warning", message=message, remedy=remedy))
    if correction := inputs.correction:
        findings.append(_describe_correction(inputs.versions[correction.version - 1], correction))
    if inputs.settings.earlier_analyses:
        dates = format_list(dict.fromkeys(analysis.run.time[:10] for analysis in inputs.settings.earlier_analyses))
        message = f"The study was also analysed on {dates}, otherwise than planned. See `departures`."
        findings.append(Finding(rule="earlier-analysis", severity="note", message=message))
    if inputs.settings.concealed_fingerprint:
        findings.append(_describe_concealment(run))
    return _Comparison(
        findings=[replace(finding, file=str(directory / RESULTS_FILE)) for finding in findings],
        number_count=number_count,
    )


def _describe_differences(unequal: list[ValuePair], stored_software: Any, software: Any) -> list[Finding]:
    findings = []
    if plan_pairs := [pair for pair in unequal if pair.key_path[0] == "protocol"]:
        message = format_pairs(f"The plan in {PLAN_FILE} differs from the one that these results name:", plan_pairs)
        findings.append(Finding(rule="plan-differs", message=message))
    if result_pairs := [pair for pair in unequal if pair.key_path[0] != "protocol"]:
        count = (
            "A number or value differs" if len(result_pairs) == 1 else f"{len(result_pairs):,} numbers or values differ"
        )
        used = ", ".join(f"{name} {version}" for name, version in stored_software.items())
        remedy = "" if stored_software == software else f"The run used other software: {used}."
        findings.append(Finding(rule="results-differ", message=format_pairs(f"{count}:", result_pairs), remedy=remedy))
    return findings


def _describe_misreading(release: str, codes: frozenset[str]) -> Finding:
    causes = format_list(CORRECTIONS[code] for code in sorted(codes))
    message = f"Protocolkit {release} read this data file wrongly, which has since been corrected: {causes}."
    return Finding(rule="corrected-fault", message=message, remedy="Do not rely on the numbers that differ. Run again.")


def _describe_correction(prespecified: Version, correction: Correction) -> Finding:
    """Return a note on `correction`, which no fingerprint covers, or an error if `prespecified` has no fault."""
    if not (
        faults := [fault for fault in find_faults(prespecified.plan, prespecified.release) if fault.needs_amendment]
    ):
        return Finding(rule="plan-differs", message=f"{PLAN_FILE} corrects a prespecified plan that has no fault.")
    names = format_list(f"`{name}`" for name in (*correction.analyses, *correction.hypotheses))
    message = f"The prespecified plan was run with corrected methods for {names}."
    return Finding(
        rule="correction", severity="note", message=" ".join([message, *(fault.description for fault in faults)])
    )


def _describe_concealment(run: Run) -> Finding:
    if run.is_final:
        return Finding(rule="plan-differs", message=f"{PLAN_FILE} conceals part of its plan, which no final run does.")
    message = (
        f"{PLAN_FILE} conceals the block sizes until the final run, so the fingerprint is the one that the run "
        "recorded, and was not computed again."
    )
    return Finding(rule="concealed", severity="note", message=message)


def _describe_damage(directory: Path) -> StudyError:
    return build_file_error(
        "damaged-record", directory / RESULTS_FILE, "The results have been edited or cut short.", ""
    )


def _read_stored_results(directory: Path) -> RunValues:
    for name in (RESULTS_FILE, PLAN_FILE):
        if not (directory / name).is_file():
            raise build_file_error(
                "file", directory, f"The directory has no {name}.", "Name the directory that `run` wrote."
            )
    try:
        stored = json.loads(read_bytes(directory / RESULTS_FILE, MAX_BYTES), parse_int=float)
    except (ValueError, RecursionError):
        stored = None
    if not (isinstance(stored, dict) and all(isinstance(stored.get(key), dict) for key in ("data", "software"))):
        raise _describe_damage(directory)
    return cast(RunValues, stored)
