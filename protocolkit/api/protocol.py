"""A protocol, and the steps that can be taken with it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from protocolkit.api import record
from protocolkit.api.check import Check
from protocolkit.api.data import check_data, normalize_data_source, write_sheets
from protocolkit.api.preview import PREVIEW_NOTE, build_missing_path_error, run_preview
from protocolkit.api.randomize import Randomized, run_randomization
from protocolkit.api.render import render_document
from protocolkit.diagnostics import Finding, StudyError, sort_findings
from protocolkit.plan.hypothesis_text import describe_allocation_ratio, describe_hypothesis
from protocolkit.plan.model import Plan
from protocolkit.protocol.document import Document, read_document
from protocolkit.protocol.source import Source
from protocolkit.record.draft import Draft
from protocolkit.record.effective_plan import get_effective_plan
from protocolkit.record.orphans import locate_protocol
from protocolkit.rendering.layout import Layout
from protocolkit.resolver.plan import resolve_plan
from protocolkit.review.evidence import grade_efficacy, grade_evidence
from protocolkit.review.findings import check_accepted, review_plan

if TYPE_CHECKING:
    import pandas as pd

    from protocolkit.api.planning import Rehearsal, Size
    from protocolkit.api.results import Results
    from protocolkit.record.run_workflow import PreparedRun

_TEXT_NAME = "<text>"  # stands for the file name of a protocol from `loads`


def load(path: str | PathLike[str]) -> Protocol:
    """Read the protocol at `path`. `check()` lists its errors; every other step raises them as a StudyError."""
    return Protocol(Path(path))


def loads(text: str) -> Protocol:
    """Read a protocol from `text`, for a preview. It has no lock or ledger, so no result is preregistered."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}; `load` reads a file")
    return Protocol(None, text)


class Protocol:
    def __init__(self, path: Path | None, text: str = "") -> None:
        """Read the file at `path`, or `text` if `path` is None."""
        self.path = locate_protocol(path) if path else None  # absolute, since the working directory may change
        self._plan: Plan | None = None
        try:
            self._document = read_document(Source.read(path) if path else Source.from_text(_TEXT_NAME, text))
            check_accepted(self._document)
            self._plan = resolve_plan(self._document)
        except StudyError as error:
            self._document = Document(Source(str(path or _TEXT_NAME), ""), findings=list(error.findings))

    def __repr__(self) -> str:
        return f"protocolkit.load({str(self.path)!r})" if self.path else "protocolkit.loads(...)"

    @property
    def _draft(self) -> Draft:
        return Draft(self.path or Path(_TEXT_NAME), self._document, self._plan)

    def _require_path(self, step: str) -> Path:
        if self.path is None:
            raise build_missing_path_error(step)
        return self.path

    def _get_effective_plan(self) -> tuple[Plan, list[Finding]]:
        """Return the plan that `run` would execute, and the findings about the lock."""
        return get_effective_plan(self._draft) if self.path else (self.plan, [PREVIEW_NOTE])

    @property
    def plan(self) -> Plan:
        """The protocol with every default resolved. Its fields are not public, and may change."""
        return self._draft.plan

    def check(self, data: str | PathLike[str] | pd.DataFrame | None = None) -> Check:
        """Return the errors and the review of the design; with `data`, also its problems. It shows no result."""
        try:
            plan, lock_findings = self._get_effective_plan()
        except StudyError as error:
            return Check(findings=list(error.findings))
        check = Check(
            findings=sort_findings([*review_plan(plan, self._document), *lock_findings]),
            hypotheses=[describe_hypothesis(plan, hypothesis) for hypothesis in plan.hypotheses.values()],
            allocation=describe_allocation_ratio(plan),
            efficacy=grade_efficacy(plan),
            evidence=grade_evidence(plan),
        )
        return check if data is None else check_data(plan, check, data)

    def size(self) -> Size:
        """Compute the number to enrol, with its derivation."""
        plan, _ = self._get_effective_plan()
        from protocolkit.api.planning import build_size

        return build_size(plan)

    def rehearse(self, replicates: int | None = None, participants: int | None = None) -> Rehearsal:
        """Simulate the study `replicates` times, to estimate its power, type I error, coverage and bias."""
        plan, _ = self._get_effective_plan()
        from protocolkit.api.planning import build_rehearsal

        return build_rehearsal(plan, replicates, participants)

    def sheet(self, out: str | PathLike[str] | None = None) -> list[Path]:
        """Write a data-entry workbook and a REDCap data dictionary to `out`, by default beside the protocol."""
        plan, _ = self._get_effective_plan()
        return write_sheets(plan, self._require_path("sheet").parent if out is None else Path(out))

    def render(
        self,
        document: str = "protocol",
        out: str | PathLike[str] = "out",
        formats: str | Iterable[str] = ("pdf", "html"),
        layout: Layout | None = None,
    ) -> list[Path]:
        """Write the `protocol`, `ethics`, `analysis-plan` or `registration` document."""
        from protocolkit.record.output import write_output_directory

        layout = layout or Layout()
        return write_output_directory(Path(out), self.render_bytes(document, formats, layout), layout.blinded)

    def render_bytes(
        self, document: str = "protocol", formats: str | Iterable[str] = ("pdf", "html"), layout: Layout | None = None
    ) -> dict[str, bytes]:
        """Return the files of `render` by relative path, and write nothing."""
        return render_document(self._draft, document, formats, layout or Layout(), is_preview=self.path is None)

    def lock(self, amend: str | None = None) -> record.Locked:
        """Freeze the plan in NAME.lock beside the protocol; or, with the reason `amend`, add an amendment."""
        self._require_path("lock")
        return record.lock_draft(self._draft, self.check().findings, amend)

    def randomize(
        self,
        out: str | PathLike[str] | None = None,
        *,
        participants: int | None = None,
        participant: str | None = None,
        levels: Mapping[str, str] | None = None,
        secret: str | PathLike[str] | None = None,
        restart: str | None = None,
        formats: Sequence[str] = ("csv",),
    ) -> Randomized:
        """Write the allocation list and the reading orders; or, under minimization, allocate one `participant`."""
        self._require_path("randomize")
        return run_randomization(
            self._draft,
            out,
            participants=participants,
            participant=participant,
            levels=levels,
            secret=secret,
            restart=restart,
            formats=formats,
        )

    def run(self, data: str | PathLike[str] | pd.DataFrame, look: int | None = None) -> Results:
        """Run the analyses on a data file or a DataFrame, and record the run in the ledger.

        A protocol from `loads` has no ledger, and its results are marked as a preview.
        """
        from protocolkit.api.results import Results

        if self.path is None:
            return Results(run_preview(self._draft, normalize_data_source(data), look), None)
        prepared = prepare_run(self, data, look)
        prepared.write_ledger()
        return Results(prepared.run, prepared)


def prepare_run(protocol: Protocol, data: str | PathLike[str] | pd.DataFrame, look: int | None = None) -> PreparedRun:
    """Run the analyses of `protocol` on `data`, without writing the ledger."""
    from protocolkit.record import run_workflow

    return run_workflow.prepare_run(protocol._draft, normalize_data_source(data), look)
