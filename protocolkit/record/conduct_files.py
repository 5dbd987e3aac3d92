"""conduct.yaml and discussion.md, the optional files beside a protocol that describe the study as conducted."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from protocolkit.diagnostics import Finding, StudyError, sort_findings, suggest_name
from protocolkit.protocol.citations import CITATION_GROUP, CITATION_KEY
from protocolkit.protocol.document import read_document
from protocolkit.protocol.source import Source


@dataclass(frozen=True)
class ConductFiles:
    conduct: Mapping[str, Any] = field(default_factory=dict)
    discussion: str = ""
    references: Mapping[str, str] = field(default_factory=dict)  # those that these files may cite

    @classmethod
    def load(cls, protocol: Path, references: Mapping[str, str]) -> ConductFiles:
        """Read the files beside `protocol`. They may cite its `references`, and those of conduct.yaml."""
        conduct, discussion = (
            Source.read(path) if (path := protocol.with_name(name)).exists() else Source(name, "")
            for name in ("conduct.yaml", "discussion.md")
        )
        values: dict[str, Any] = {}
        findings = []
        if any(line.strip() and not line.lstrip().startswith("#") for line in conduct.lines):
            document = read_document(conduct, "conduct.json")
            values = document.values
            findings = document.findings
        added_references = values.pop("references", {})
        for source in (conduct, discussion):
            findings += _find_unknown_citations(source, {**added_references, **references})
        if findings:
            raise StudyError(*sort_findings(findings))
        return cls(values, discussion.text.strip(), {**added_references, **references})


def _find_unknown_citations(source: Source, references: Mapping[str, str]) -> list[Finding]:
    return [
        source.build_finding(
            "unknown-name",
            source.text.count("\n", 0, group.start()) + 1,
            f"`{key}` is cited, but is not under `references` in the protocol or in conduct.yaml.",
            suggest_name(key, references),
        )
        for group in CITATION_GROUP.finditer(source.text)
        for key in CITATION_KEY.findall(group[0])
        if key not in references
    ]
