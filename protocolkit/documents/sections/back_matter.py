"""The reporting checklist, and the record of what was run."""

from __future__ import annotations

from collections.abc import Sequence

from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.sections.front_matter import format_version
from protocolkit.presentation.blocks import Anchor, Block, Fields, Heading, Paragraph, Table, build_mark
from protocolkit.record.history import PROOF_OF_DATE_NOTE
from protocolkit.review.checklists import build_checklist

_CONDUCT_TOPICS = {"severity", "other-diagnoses", "interval"}
# Items that share a topic with others, but are answered in Results.
_TOPIC_OF_ITEM = {
    ("spectrum", "21a"): "severity",
    ("spectrum", "21b"): "other-diagnoses",
    **{("other-analyses", number): "further-results" for number in ("17", "23", "28")},
}


def build_reporting_checklist(study: DocumentContext, blocks: Sequence[Block]) -> list[Block]:
    """Return the checklist. An item is reported if the protocol answers it and one of `blocks` is anchored to it."""
    anchored = {topic for block in blocks if isinstance(block, Anchor) for topic in block.topics.split()}
    guideline, items = build_checklist(study.plan, for_protocol=not study.is_past_tense)
    rows = []
    for item in items:
        topic = _TOPIC_OF_ITEM.get((item.topic, item.number), item.topic)
        topic = topic if topic in anchored else item.topic
        if topic in anchored and (item.is_answered is not False or topic in _CONDUCT_TOPICS):
            rows.append([item.number, item.subject, build_mark("section", topic), build_mark("page", topic)])
        else:
            is_later = not study.is_past_tense and item.is_answered is None
            rows.append(
                [
                    item.number,
                    item.subject,
                    "To be given in the report" if is_later else build_mark("em", "not reported"),
                    "",
                ]
            )
    table = Table(
        f"{guideline} checklist", ["Item", "Topic", "Where", "Page"], rows, text_columns=3, widths=[8, 44, 40, 8]
    )
    return [
        Heading("Reporting checklist", 1),
        Paragraph(f"{table.ref} gives the place of each item of {guideline}.", "lead-in"),
        table,
    ]


def build_fingerprints(study: DocumentContext, extra_entries: Sequence[tuple[str, str]] = ()) -> list[Block]:
    entries = [
        ("Protocol", format_version(study)),
        ("Plan (SHA-256)", build_mark("code", study.fingerprint)),
        *extra_entries,
    ]
    proof = [Paragraph(PROOF_OF_DATE_NOTE, "note")] if study.history else []
    return [
        Anchor("protocol-access" if study.plan.front.registration.id else ""),
        Heading("Fingerprints and software" if extra_entries else "Fingerprint", 1),
        Fields(entries, "form record"),
        *proof,
    ]
