"""A protocol's document to its Plan."""

from __future__ import annotations

import codecs
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from msgspec import convert

from protocolkit.diagnostics import format_list, suggest_name
from protocolkit.plan.analysis_resolver import ProtocolContext
from protocolkit.plan.model import Exclusion, Plan, Population, Variable
from protocolkit.plan.study_description import (
    DataSettings,
    Design,
    Ethics,
    FrontMatter,
    IndexTest,
    Participants,
    ReferenceStandard,
)
from protocolkit.protocol.citations import CITATION_GROUP, CITATION_KEY
from protocolkit.protocol.document import Document, KeyPath
from protocolkit.resolver.analyses import resolve_analyses
from protocolkit.resolver.design import check_design, check_interim, reorder_ratio_by_level
from protocolkit.resolver.hypotheses import resolve_hypotheses
from protocolkit.resolver.variables import check_expression, resolve_variables


def resolve_plan(document: Document) -> Plan | None:
    """Return the Plan, or None if the protocol has an error. All errors are added to `document`."""
    values = document.values
    design = _resolve_design(values.get("design", {"type": "cohort"}))
    variables = resolve_variables(document)
    participant_id = _resolve_participant_id(document, design)
    if design.allocation and design.is_cluster_randomized and participant_id == design.cluster_variable:
        design = replace(design, allocation=replace(design.allocation, cluster=None))  # the rows' id is the cluster
    data = convert(values.get("data", {}), DataSettings)
    study = ProtocolContext(
        document=document,
        design=design,
        variables=variables,
        participant_id=participant_id,
        reference_standard=convert(values.get("reference_standard", {}), ReferenceStandard),
        index_tests=convert(values.get("index_tests", {}), dict[str, IndexTest]),
        key=data.key,
    )
    _check_conditions(document, variables)
    _check_citations(document)
    check_design(document, design, variables)
    _check_encoding(document, data)
    _check_verification(document, study.reference_standard)
    analyses = resolve_analyses(study)
    hypotheses = resolve_hypotheses(document, analyses)
    design = reorder_ratio_by_level(document, design, variables, analyses)
    if document.findings:
        return None
    plan = Plan(
        front=convert(values, FrontMatter),
        design=design,
        participants=convert(values.get("participants", {}), Participants),
        index_tests=study.index_tests,
        reference_standard=study.reference_standard,
        ethics=convert(values.get("ethics", {}), Ethics),
        data=data,
        variables=variables,
        participant_id=study.participant_id,
        exclusions=convert(values.get("exclusions", ()), tuple[Exclusion, ...]),
        populations=convert(values.get("populations", {}), dict[str, Population]),
        accepted=values.get("accepted", {}),
        analyses=analyses,
        hypotheses=hypotheses,
        **{key: values[key] for key in ("alpha", "beta", "confidence", "multiplicity", "seed")},
    )
    check_interim(document, plan)
    return None if document.findings else plan


def _resolve_design(entry: Mapping[str, Any]) -> Design:
    return convert({"unit": "study" if entry["type"] == "systematic-review" else "participant", **entry}, Design)


def _resolve_participant_id(document: Document, design: Design) -> str | None:
    ids = {name: entry for name, entry in document.values.get("variables", {}).items() if entry["type"] == "id"}
    if design.cluster_variable and (len(ids) > 1 or not design.is_clustered):
        ids.pop(design.cluster_variable, None)
    marked = [name for name, entry in ids.items() if "per" in entry]
    candidates = marked or [name for name in ids if not (design.is_clustered and name == design.unit)] or list(ids)
    if design.is_clustered and not ids and ("variables",) not in document.invalid_paths:
        message = f"A row is one {design.unit}, but no variable says which participant it belongs to."
        document.report_error("schema", ("design", "unit"), message, "Declare one, such as `patient: {type: id}`.")
    elif design.is_clustered and len(candidates) > 1:
        message = f"{format_list(f'`{name}`' for name in candidates)} are ids, and only one can name the participant."
        document.report_error(
            "schema", ("variables", candidates[1]), message, "Mark that one alone with `per: participant`."
        )
    return candidates[0] if candidates else None


def _check_conditions(document: Document, variables: Mapping[str, Variable]) -> None:
    conditions: list[tuple[KeyPath, str]] = [
        (("exclusions", index, "when"), entry["when"])
        for index, entry in enumerate(document.values.get("exclusions", ()))
        if entry
    ]
    for name, entry in document.values.get("populations", {}).items():
        conditions.append((("populations", name, "where"), entry["where"]))
    for key_path, text in conditions:
        check_expression(document, key_path, text, variables)


def _check_citations(document: Document) -> None:
    references = document.list_declared_names("references")
    for key_path, text in document.iter_texts():
        for key in dict.fromkeys(CITATION_KEY.findall(" ".join(CITATION_GROUP.findall(text)))):
            if key not in references:
                start = document.get_line_number(key_path)
                later = enumerate(document.source.lines[start - 1 :], start)
                line = next((number for number, content in later if f"@{key}" in content), start)
                message = f"`{key}` is cited, but is not declared under `references`."
                document.findings.append(
                    document.source.build_finding(
                        "unknown-name", line, message, suggest_name(key, references), key_path=key_path
                    )
                )


def _check_encoding(document: Document, data: DataSettings) -> None:
    try:
        b"a".decode(codecs.lookup(data.encoding or "utf-8").name, "replace")
    except (LookupError, ValueError):
        remedy = "Use a name such as utf-8, windows-1250, mac-roman or shift-jis."
        document.report_error("schema", ("data", "encoding"), f"`{data.encoding}` is not an encoding of text.", remedy)


def _check_verification(document: Document, reference: ReferenceStandard) -> None:
    if reference.verified_by and reference.verification != "partial":
        message = "`verified_by` applies only where `verification` is `partial`."
        document.report_error(
            "schema", ("reference_standard", "verified_by"), message, "Set that, or remove `verified_by`."
        )
