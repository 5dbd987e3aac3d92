"""Findings about a user's files, and the exception that carries them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Literal

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
MAX_CHOICES_LISTED = 12


@dataclass(frozen=True, kw_only=True)
class Finding:
    rule: str
    message: str
    remedy: str = ""
    severity: Severity = "error"
    file: str | None = None
    line: int | None = None
    excerpt: str | None = None
    # The keys and list indices that lead to the value. Not compared, so that one line does not repeat a message.
    key_path: tuple[str | int, ...] | None = field(default=None, compare=False)

    def __str__(self) -> str:
        location = ":".join(str(part) for part in (self.file, self.line) if part)
        lines = [f"{location}{': ' if location else ''}{self.severity} [{self.rule}] {self.message}"]
        if self.excerpt:
            lines.append(f"  {self.line:>4} | {self.excerpt}")
        if self.remedy:
            lines.append(f"  {self.remedy}")
        return "\n".join(lines)


class StudyError(Exception):
    """Errors that the user can correct. Commands print the findings and exit with status 1."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.findings))

    def prefix_remedies(self, sentence: str) -> StudyError:
        """Return a copy with `sentence` before each remedy."""
        return StudyError(*(replace(finding, remedy=f"{sentence} {finding.remedy}") for finding in self.findings))

    def _render_traceback_(self) -> list[str]:
        """Return the lines that IPython shows instead of a traceback."""
        return str(self).splitlines()


def sort_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Return `findings` without duplicates, sorted by severity and then by line."""
    return sorted(dict.fromkeys(findings), key=lambda finding: (SEVERITIES.index(finding.severity), finding.line or 0))


def format_list(items: Iterable[str], last: str = "and") -> str:
    """Join `items` with commas, and with the conjunction `last` before the final one."""
    *leading_items, last_item = list(items) or [""]
    return f"{', '.join(leading_items)} {last} {last_item}" if leading_items else last_item


def suggest_name(word: str, choices: Iterable[str]) -> str:
    """Return the remedy for the unknown name `word`: the closest of `choices`, or else a list of them."""
    choices_by_casefold = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(word.casefold(), choices_by_casefold, n=1):
        return f"Did you mean `{choices_by_casefold[nearest[0]]}`?"
    if not choices_by_casefold:
        return "None is declared."
    quoted_choices = [f"`{choice}`" for choice in choices_by_casefold.values()]
    if len(quoted_choices) > MAX_CHOICES_LISTED:
        quoted_choices[MAX_CHOICES_LISTED:] = [f"{len(quoted_choices) - MAX_CHOICES_LISTED} more"]
    return f"Choose from {format_list(quoted_choices)}."
