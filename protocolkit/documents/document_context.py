"""The inputs of a document: a Plan, its history and, for a report, the conduct files."""

from __future__ import annotations

import calendar
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from protocolkit.documents.labels import disambiguate_labels
from protocolkit.plan.model import Plan
from protocolkit.plan.study_description import Registration
from protocolkit.planning.size.size_summary import describe_enrolment
from protocolkit.presentation import method_catalog
from protocolkit.presentation.blocks import Anchor, Block, Heading, Paragraph, mark_gap, mark_strong
from protocolkit.presentation.counts import get_person_noun, is_id_cluster
from protocolkit.presentation.grammar import capitalize_first, format_count, format_sentence
from protocolkit.presentation.markup import USER_REFERENCE_PREFIX, parse_inline, parse_markdown
from protocolkit.record.conduct_files import ConductFiles
from protocolkit.record.history import Amendment
from protocolkit.rendering.article import Article
from protocolkit.review.topics import TOPICS

WITHHELD = "[withheld for peer review]"
_SECTION_TOPICS = {topic.heading.casefold(): key for key, topic in TOPICS.items() if topic.heading}


@dataclass(frozen=True, kw_only=True)
class DocumentContext:
    plan: Plan
    fingerprint: str
    is_locked: bool = False
    history: Sequence[Amendment] = ()
    size: Mapping[str, Any] | None = None  # the output of `size --json`
    is_past_tense: bool = False  # true in a report; other documents use the future tense
    reveals_allocation: bool = False  # whether block sizes may be stated: only in a final report
    conduct_files: ConductFiles = field(default_factory=ConductFiles)
    earlier_analyses: Sequence[Mapping[str, Any]] = ()  # of other data: each with its `date`, `rows` and `reason`
    withheld: Mapping[str, str] | None = None  # in a blinded document: the replacement for each withheld name

    def __post_init__(self) -> None:
        object.__setattr__(self, "plan", disambiguate_labels(self.plan))

    @property
    def was(self) -> str:
        return "was" if self.is_past_tense else "will be"

    @property
    def were(self) -> str:
        return "were" if self.is_past_tense else "will be"

    @property
    def is_(self) -> str:
        """The verb for a state or a condition, which a planning document puts in the present tense."""
        return "was" if self.is_past_tense else "is"

    @property
    def are(self) -> str:
        return "were" if self.is_past_tense else "are"

    @property
    def is_review(self) -> bool:
        return self.plan.design.type == "systematic-review"

    @property
    def is_trial(self) -> bool:
        return self.plan.design.type == "randomized-trial"

    @property
    def participant_noun(self) -> str:
        """The noun for `participants` in results and sizes: "cluster" if the rows' id is the cluster."""
        return "cluster" if is_id_cluster(self.plan) else get_person_noun(self.plan)

    @property
    def enrolment(self) -> int | None:
        return self.plan.participants.planned or (self.size or {}).get("participants")

    def format_enrolment(self) -> str:
        """Return the planned enrolment with its noun, or "" if there is none."""
        size = {**(self.size or {}), "participants": self.enrolment}
        if not self.enrolment:
            return ""
        return (
            describe_enrolment(self.plan, size)
            if "clusters" in size
            else format_count(self.enrolment, self.participant_noun)
        )

    @property
    def start_date(self) -> str | None:
        """The actual start date, if conduct.yaml records it."""
        start: str | None = self.conduct_files.conduct.get("period", {}).get("start")
        return start

    def build_user_sections(self, topics: str | None, level: int = 2) -> list[Block]:
        """Return the protocol's `sections` that answer the space-separated `topics` or, with None, no topic."""
        blocks: list[Block] = []
        for heading, text in self.plan.front.sections.items():
            topic = _SECTION_TOPICS.get(heading.strip().casefold())
            if topic in (topics.split() if topics else [None]):
                blocks += [Anchor(topic or ""), Heading(heading, level), *parse_markdown(text, level + 1)]
        return blocks

    def build_article(
        self, name: str, kind: str, blocks: Sequence[Block], banner: str = "", stamp: str = ""
    ) -> Article:
        user_references = {**self.conduct_files.references, **self.plan.front.references}
        references = {
            **method_catalog.get_references(),
            **{USER_REFERENCE_PREFIX + key: parse_inline(text) for key, text in user_references.items()},
        }
        return Article(
            name=name,
            title=self.plan.front.title,
            blocks=blocks,
            references=references,
            kind=kind,
            banner=banner,
            stamp=stamp,
            withheld=self.withheld,
        )

    def build_blinded_copy(self) -> DocumentContext:
        """Return a copy that withholds fields naming people or institutions, and those names wherever they occur."""
        front = self.plan.front
        ethics = self.plan.ethics
        design = self.plan.design
        people = [
            (investigator.name, investigator.affiliation, investigator.email, investigator.orcid)
            for investigator in front.investigators
        ]
        names = [*(name for person in people for name in person), front.sponsor, ethics.committee, ethics.approval]
        names += [front.registration.id, self.fingerprint, *(version.fingerprint for version in self.history)]
        names += [part.strip() for person in people for part in (person[1] or "").split(",") if " " in part.strip()]
        withheld = {name: WITHHELD for name in names if name and len(name) > 2 and name.casefold() != "none"}
        if isinstance(design.centres, tuple):
            withheld.update(
                {name: f"centre {number}" for number, name in enumerate(design.centres, 1) if len(name) > 2}
            )

        def withhold_fields(part: Any, *keys: str) -> Any:
            return replace(part, **{key: WITHHELD for key in keys if getattr(part, key)})

        registration = (
            Registration(id=WITHHELD) if front.registration.registry or front.registration.id else Registration()
        )
        front = replace(front, investigators=(), registration=registration)
        plan = replace(
            self.plan,
            front=withhold_fields(front, "sponsor", "funding", "conflicts", "data_sharing"),
            ethics=withhold_fields(replace(ethics, committee=None), "approval")
            if ethics.approval
            else withhold_fields(ethics, "committee"),
            design=withhold_fields(design, "setting"),
        )
        return replace(self, plan=plan, withheld=withheld)


def format_user_text(text: str | None, gap_subject: str) -> str:
    """Return the user's `text` as a sentence or, if it is empty, a gap for `gap_subject`."""
    return format_sentence(parse_inline(text)) if text else mark_gap(gap_subject)


def build_user_text(text: str | None, gap_subject: str) -> list[Block]:
    """Return the user's `text` as the blocks under a heading or, if it is empty, a gap for `gap_subject`."""
    match parse_markdown(text or "", 3):
        case []:
            return [Paragraph(mark_gap(gap_subject))]
        case [Paragraph(paragraph_text)]:
            return [Paragraph(format_sentence(paragraph_text))]
        case blocks:
            return blocks


def build_labelled_text(label: str, text: str | None, gap_subject: str | None = None, topics: str = "") -> list[Block]:
    """Return `text` after the run-in heading `label`. Without `text`, return a gap for any `gap_subject`."""
    heading = mark_strong(f"{capitalize_first(label)}.")
    if not text:
        return [Paragraph(f"{heading} {mark_gap(gap_subject)}")] if gap_subject else []
    first, *rest = parse_markdown(text, 3) or [Paragraph("")]
    if isinstance(first, Paragraph):
        return [
            Anchor(topics),
            Paragraph(f"{heading} {capitalize_first(first.text) if rest else format_sentence(first.text)}"),
            *rest,
        ]
    return [Anchor(topics), Paragraph(heading), first, *rest]


def format_date(date: str) -> str:
    """Format the ISO `date` 2027-03-01 as "1 March 2027"."""
    if not re.fullmatch(r"\d{4}(-(0[1-9]|1[0-2])(-\d\d)?)?", date):
        return date
    year, *rest = date.split("-")
    return " ".join(
        [*(str(int(day)) for day in rest[1:]), *(calendar.month_name[int(month)] for month in rest[:1]), year]
    )


def format_period(start: str | None, end: str | None) -> str:
    phrases = (
        f"{word} {format_date(date)}" for word, date in (("from", start), ("to" if start else "until", end)) if date
    )
    return " ".join(phrases)
