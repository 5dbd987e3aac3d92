"""What a rule of the review is, and what it finds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from protocolkit.diagnostics import Severity
from protocolkit.plan.model import Plan
from protocolkit.protocol.document import KeyPath

# Pairs of (key path, message). Documents print the message too, so it names no protocol key.
Occurrences = Iterable[tuple[KeyPath, str]]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    when: str
    bias: str
    remedy: str
    find: Callable[[Plan], Occurrences]


def rule(
    name: str, severity: Severity = "warning", *, bias: str, remedy: str
) -> Callable[[Callable[[Plan], Occurrences]], Rule]:
    """Declare a rule. Protocols store `name`, so it never changes. The docstring says when the rule applies."""
    return lambda find: Rule(name, severity, find.__doc__ or "", bias, remedy, find)
