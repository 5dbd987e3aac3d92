"""The result of `check`."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from protocolkit.diagnostics import SEVERITIES, Finding, format_list
from protocolkit.review.evidence import Grade

if TYPE_CHECKING:
    from protocolkit.data.summary import DataSummary

_RULES_PRINTED_LAST = ("protocol-changed", "damaged-record", "data")  # so that they do not scroll off the terminal


@dataclass(frozen=True, kw_only=True, repr=False)
class Check:
    findings: list[Finding]
    hypotheses: list[str] = field(default_factory=list)  # each restated as a sentence
    allocation: str | None = None
    efficacy: Grade | None = None
    evidence: Grade | None = None
    data: DataSummary | None = None  # how complete each variable is

    @property
    def ok(self) -> bool:
        """True if there is no error. Warnings and notes do not count."""
        return all(finding.severity != "error" for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        values = asdict(self)
        for finding in values["findings"]:
            finding["key_path"] = None if finding["key_path"] is None else list(finding["key_path"])
        return values

    def __repr__(self) -> str:
        counts = {severity: sum(finding.severity == severity for finding in self.findings) for severity in SEVERITIES}
        count_texts = [f"{count} {severity}{'s' if count > 1 else ''}" for severity, count in counts.items() if count]
        parts = [
            str(finding)
            for finding in self.findings
            if finding.rule not in ("placeholder", "checklist-item", *_RULES_PRINTED_LAST)
        ]
        if placeholders := [finding for finding in self.findings if finding.rule == "placeholder"]:
            lines = "".join(f"\n  {finding.line:>4} | {finding.excerpt}" for finding in placeholders)
            parts.append(f"{placeholders[0].file}: warning [placeholder] {placeholders[0].remedy}{lines}")
        if items := [
            f"{finding.message} {finding.remedy}" for finding in self.findings if finding.rule == "checklist-item"
        ]:
            parts.append("\n  ".join(["note [checklist-item]", *items]))
        if self.hypotheses:
            parts.append("\n  ".join(["The hypotheses, as they will be tested:", *self.hypotheses]))
        if self.allocation:
            parts.append(self.allocation)
        scales = {"Level of imaging efficacy": self.efficacy, "Highest Oxford level of evidence": self.evidence}
        if grades := [f"{scale}: {grade.level} ({grade.meaning})" for scale, grade in scales.items() if grade]:
            parts.append("\n".join(grades))
        parts += [str(finding) for finding in self.findings if finding.rule in _RULES_PRINTED_LAST]
        if self.data:
            parts.append(str(self.data))
        return "\n\n".join([*parts, f"{format_list(['No errors', *count_texts] if self.ok else count_texts)}."])
