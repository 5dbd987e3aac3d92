"""The whole review of a Plan."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from protocolkit.diagnostics import Finding, Severity, format_list, suggest_name
from protocolkit.plan.model import Plan
from protocolkit.protocol.document import Document, KeyPath
from protocolkit.review import conduct, diagnostic, statistics
from protocolkit.review.checklists import build_checklist
from protocolkit.review.rule import Rule
from protocolkit.review.topics import TOPICS

RULES = {
    value.name: value
    for module in (statistics, conduct, diagnostic)
    for value in vars(module).values()
    if isinstance(value, Rule)
}
PLACEHOLDER_PATTERN = re.compile(r"\bTODO\b")


@dataclass(frozen=True)
class Concern:
    rule: Rule
    key_path: KeyPath
    message: str
    acceptance_reason: str | None  # the investigators' reason why it cannot be avoided

    @property
    def severity(self) -> Severity:
        return "note" if self.acceptance_reason is not None else self.rule.severity


def find_concerns(plan: Plan) -> list[Concern]:
    """Return what the design rules find. Those of severity `warning` are limitations, whether accepted or not."""
    return [
        Concern(rule, key_path, message, plan.accepted.get(rule.name))
        for rule in RULES.values()
        for key_path, message in rule.find(plan)
    ]


def review_plan(plan: Plan, document: Document) -> list[Finding]:
    findings = [
        document.build_finding(
            concern.rule.name,
            concern.key_path,
            f"{concern.message} {concern.rule.bias}",
            concern.rule.remedy if concern.acceptance_reason is None else f"Accepted: {concern.acceptance_reason}",
            concern.severity,
        )
        for concern in find_concerns(plan)
    ]
    return [*findings, *_find_placeholders(document), *_find_unanswered_items(plan, document)]


def check_accepted(document: Document) -> None:
    """Add an error for each entry of `accepted` that names no rule of the review, or gives no reason."""
    acceptable = [*RULES, "checklist-item"]
    for name, reason in document.values.get("accepted", {}).items():
        if name not in acceptable:
            message = f"`{name}` is not a finding that can be accepted."
            document.report_error("unknown-name", ("accepted", name), message, suggest_name(name, acceptable))
        elif not reason.strip():
            document.report_error(
                "schema", ("accepted", name), f"`{name}` has no reason.", "Say why it cannot be avoided."
            )


def _find_placeholders(document: Document) -> Iterator[Finding]:
    for key_path, text in document.iter_texts():
        if PLACEHOLDER_PATTERN.search(text):
            remedy = "Replace each TODO with your own words, or remove it. Until then the protocol cannot be locked."
            yield document.build_finding("placeholder", key_path, "This is still a placeholder.", remedy, "warning")


def _find_unanswered_items(plan: Plan, document: Document) -> Iterator[Finding]:
    if "checklist-item" in plan.accepted:
        return
    topics: dict[str, list[str]] = {}
    for guideline, items in dict(build_checklist(plan, for_protocol) for for_protocol in (False, True)).items():
        for item in items:
            if item.is_answered is False and item.topic != "other-analyses":  # these need only be reported if done
                topics.setdefault(item.topic, []).append(f"{guideline} item {item.number} ({item.subject.lower()})")
    for topic, item_labels in topics.items():
        key = TOPICS[topic].key
        remedy = f"Add `{key}`, or `assume` to an analysis." if topic == "sample-size" else f"Add `{key}`."
        message = f"Not yet answered: {format_list(item_labels)}."
        yield Finding(
            rule="checklist-item",
            severity="note",
            message=message,
            remedy=remedy,
            file=document.source.name,
            line=document.get_line_number(tuple(key.split("."))),
            key_path=tuple(key.split(".")),
        )
