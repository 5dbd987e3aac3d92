"""The sample size and the rehearsal of a protocol."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from protocolkit.api.render import choose_formats
from protocolkit.diagnostics import Finding, StudyError
from protocolkit.plan.model import Plan
from protocolkit.planning.rehearsal import rates, rehearsal_summary
from protocolkit.planning.size import size_summary
from protocolkit.planning.size.study_size import compute_known_size, compute_study_size
from protocolkit.planning.summary_blocks import SummaryBlock, format_summary_html, format_summary_text
from protocolkit.record.output import write_output_directory
from protocolkit.record.storage import encode_json
from protocolkit.rendering.layout import Layout

if TYPE_CHECKING:
    import pandas as pd

_PROGRESS_DELAY_SECONDS = 1


@dataclass(frozen=True, repr=False)
class _PlanningResult:
    _plan: Plan
    _values: Mapping[str, Any]

    @property
    def participants(self) -> int:
        """The number to enrol, in all groups together."""
        return int(self._values["participants"])

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return dict(self._values)

    def _build_blocks(self) -> Iterable[SummaryBlock]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return format_summary_text(self._build_blocks())

    def _repr_html_(self) -> str:
        return format_summary_html(self._build_blocks())

    def _build_frame(self, columns: list[str]) -> pd.DataFrame:
        import pandas as pd

        entries = self._values["hypotheses"].items()
        rows = [
            {"hypothesis": name, "formula_n": entry.get("formula", {}).get("n"), **entry} for name, entry in entries
        ]
        return pd.DataFrame(rows, columns=["hypothesis", *columns])


class Size(_PlanningResult):
    def _build_blocks(self) -> Iterable[SummaryBlock]:
        return size_summary.build_size_summary(self._plan, self._values)

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each hypothesis that is sized."""
        return self._build_frame(["formula_n", "n", "counts", "participants", "power"])

    def render(self, out: str | PathLike[str] = "out") -> list[Path]:
        """Write size.json, and the derivation as size.txt."""
        return write_output_directory(Path(out), self.render_bytes())

    def render_bytes(self) -> dict[str, bytes]:
        """Return the files of `render` by relative path, and write nothing."""
        return {"size.json": encode_json(self._values), "size.txt": f"{self}\n".encode()}


class Rehearsal(_PlanningResult):
    def _build_blocks(self) -> Iterable[SummaryBlock]:
        return rehearsal_summary.build_rehearsal_summary(self._plan, self._values)

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each hypothesis that is rehearsed."""
        return self._build_frame(["power", "type_i_error", "coverage", "bias"])

    def render(
        self,
        out: str | PathLike[str] = "out",
        formats: str | Iterable[str] = ("pdf", "html"),
        layout: Layout | None = None,
    ) -> list[Path]:
        """Write rehearsal.json and one simulated data file; and, in any format but `json`, that file's report.

        A blinded `layout` writes the report alone, since the other files can name centres.
        """
        layout = layout or Layout()
        return write_output_directory(Path(out), self.render_bytes(formats, layout), layout.blinded)

    def render_bytes(
        self, formats: str | Iterable[str] = ("pdf", "html"), layout: Layout | None = None
    ) -> dict[str, bytes]:
        """Return the files of `render` by relative path, and write nothing."""
        from protocolkit.planning.mock.csv_file import build_mock_csv
        from protocolkit.planning.mock.report import MOCK_FILE_NAME, analyse_mock_csv

        layout = layout or Layout()
        plan = self._plan
        formats = choose_formats(formats, layout)
        files = {MOCK_FILE_NAME: build_mock_csv(plan, self.participants)}
        if formats != {"json"}:
            from protocolkit.documents.rehearsal_report import render_rehearsal_report

            size = compute_known_size(plan)
            if size is None or size["participants"] != self.participants:  # the report must state the rehearsed size
                plan = replace(plan, participants=replace(plan.participants, planned=self.participants))
                size = compute_known_size(plan)
            outcome = analyse_mock_csv(plan, files[MOCK_FILE_NAME], self.participants)
            report = render_rehearsal_report(outcome, size, formats, layout)
            if layout.blinded:
                return report
            files.update(report)
        return {"rehearsal.json": encode_json(self._values), **files}


def _build_unsized_error(unsized: Mapping[str, str]) -> StudyError:
    if not unsized:
        remedy = "Add `hypotheses`, with a test or a `half_width`, and `assume` on the analyses that they name."
        return StudyError(Finding(rule="unsized", message="The protocol has no hypothesis to plan for.", remedy=remedy))
    remedy = "Say under `assume` what you expect to find, or fix the size with `participants.planned`."
    return StudyError(
        *(
            Finding(
                rule="unsized",
                message=f"`{name}` cannot be sized. {reason}",
                remedy=remedy,
                key_path=("hypotheses", name),
            )
            for name, reason in unsized.items()
        )
    )


def _require_size(plan: Plan, brief: bool = False) -> Mapping[str, Any]:
    """Return the sample size of `plan`. Raise StudyError if no hypothesis can be sized."""
    values = compute_study_size(plan, brief)
    if values["participants"] is None:
        raise _build_unsized_error(values["unsized"])
    return values


def build_size(plan: Plan) -> Size:
    return Size(plan, _require_size(plan))


def build_rehearsal(plan: Plan, replicates: int | None = None, participants: int | None = None) -> Rehearsal:
    """Simulate `replicates` studies. `participants` defaults to the planned, or else the computed, size."""
    from tqdm import tqdm

    for name, count in (("replicates", replicates), ("participants", participants)):
        if count is not None and count < 1:
            raise ValueError(f"{name} must be at least 1, not {count}")
    if (participants := participants or plan.participants.planned) is None:
        participants = _require_size(plan, brief=True)["participants"]
    with tqdm(
        desc="Rehearsing", unit=" studies", disable=None, leave=False, delay=_PROGRESS_DELAY_SECONDS
    ) as progress_bar:

        def update_progress(completed: int, total: int) -> None:
            progress_bar.total = total
            progress_bar.update(completed - progress_bar.n)

        return Rehearsal(plan, rates.simulate_rehearsal(plan, participants, replicates, update_progress))
