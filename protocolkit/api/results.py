"""The results of a run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from protocolkit.api.preview import PREVIEW_BANNER, PREVIEW_STAMP, build_missing_path_error
from protocolkit.api.render import choose_formats
from protocolkit.diagnostics import StudyError
from protocolkit.record.output import check_output_directory, write_output_directory
from protocolkit.record.run import RESULTS_FILE, Run
from protocolkit.record.run_directory import check_replaceable
from protocolkit.record.run_workflow import PreparedRun
from protocolkit.record.storage import encode_json
from protocolkit.rendering.layout import Layout

if TYPE_CHECKING:
    import pandas as pd

    from protocolkit.documents.report import Report
    from protocolkit.rendering.article import Article

_FRAME_COLUMNS = ["value", "lower", "upper", "se", "count", "total", "p", "method", "reason"]


@dataclass(frozen=True, repr=False)
class Results:
    _run: Run
    _prepared: PreparedRun | None  # None for a preview

    def to_dict(self) -> dict[str, Any]:
        """Return the content of results.json."""
        return self._run.values

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each estimate."""
        import pandas as pd

        rows = [
            {"analysis": name, "estimate": key, **estimate}
            for name, analysis in self._run.values["analyses"].items()
            for key, estimate in analysis["estimates"].items()
        ]
        return pd.DataFrame(rows, columns=["analysis", "estimate", *_FRAME_COLUMNS])

    def render(
        self,
        out: str | PathLike[str] = "out",
        formats: str | Iterable[str] = ("pdf", "html"),
        layout: Layout | None = None,
    ) -> list[Path]:
        """Write results.json and the plan; and, in any format but `json`, the report with its figures and tables.

        A blinded `layout` writes the report alone.
        """
        layout = layout or Layout()
        return write_output_directory(Path(out), self._build_files(Path(out), formats, layout), layout.blinded)

    def render_bytes(
        self, formats: str | Iterable[str] = ("pdf", "html"), layout: Layout | None = None
    ) -> dict[str, bytes]:
        """Return the files of `render` by relative path, and write nothing. A preview has no plan.json."""
        layout = layout or Layout()
        formats = choose_formats(formats, layout)
        documents = {}
        if formats != {"json"}:
            documents = self._render_article(
                self._build_report(self._get_size(), layout.blinded).build_article(), formats, layout
            )
        if layout.blinded:
            return documents
        return (
            self._run.build_files(documents)
            if self._prepared
            else {RESULTS_FILE: encode_json(self._run.values), **documents}
        )

    def _build_files(self, directory: Path, formats: str | Iterable[str], layout: Layout) -> dict[str, bytes]:
        """Return the files of `render`, after checking that they may replace the run in `directory`."""
        if self._prepared is None:
            raise build_missing_path_error("Results.render").prefix_remedies(
                "`render_bytes` returns a preview's report."
            )
        formats = choose_formats(formats, layout)
        if not layout.blinded:
            check_replaceable(directory, self._run.values, self._prepared.fingerprints)
        return self.render_bytes(formats, layout)

    def _render_article(self, article: Article, formats: set[str], layout: Layout) -> dict[str, bytes]:
        from protocolkit.rendering.output_files import render_article_files

        if self._prepared is None:
            article.banner = " · ".join(filter(None, [PREVIEW_BANNER, article.banner]))
            article.stamp = " · ".join(filter(None, [PREVIEW_STAMP, article.stamp]))
        return render_article_files(article, formats, layout)

    def _get_size(self) -> Mapping[str, Any] | None:
        """Return the locked or computed sample size. Without one, the report has a gap and is still written."""
        from protocolkit.planning.size.study_size import compute_known_size

        try:
            return self._run.size or compute_known_size(self._run.result.plan)
        except StudyError:
            return None

    def _build_report(self, size: Mapping[str, Any] | None = None, blinded: bool = False) -> Report:
        from protocolkit.documents.document_context import DocumentContext
        from protocolkit.documents.report import Report
        from protocolkit.documents.sections.result_set import ResultSet
        from protocolkit.record.conduct_files import ConductFiles

        run = self._run
        conduct_files = ConductFiles()
        if self._prepared:
            conduct_files = ConductFiles.load(self._prepared.protocol_path, run.inputs.plan.front.references)
        context = DocumentContext(
            plan=run.result.plan,
            fingerprint=run.values["protocol"]["sha256"],
            is_locked=run.values["protocol"]["locked"],
            history=run.history,
            size=size,
            is_past_tense=True,
            conduct_files=conduct_files,
        )
        post_hoc = ResultSet(run.post_hoc, is_post_hoc=True) if run.post_hoc else None
        return Report(
            context.build_blinded_copy() if blinded else context, run.complete_values, ResultSet(run.result), post_hoc
        )

    def __repr__(self) -> str:
        summary = self._build_report().format_summary_text()
        return summary if self._prepared else f"{PREVIEW_BANNER}\n{summary}"

    def _repr_html_(self) -> str:
        """Return the report's Results section for a notebook, in an iframe that isolates its stylesheet."""
        html = self._render_article(self._build_report().build_results_article(), {"html"}, Layout(figures=()))[
            "report.html"
        ].decode()
        return f'<div><iframe srcdoc="{escape(html)}" style="width: 100%; height: 44em; border: 0"></iframe></div>'


def write_prepared_run(prepared: PreparedRun, directory: Path, formats: Iterable[str], layout: Layout) -> list[Path]:
    """Build the files of `prepared`, check `directory`, record the run in the ledger, then write the files."""
    files = Results(prepared.run, prepared)._build_files(directory, formats, layout)
    check_output_directory(directory, files, layout.blinded)
    prepared.write_ledger()
    return write_output_directory(directory, files, layout.blinded)
