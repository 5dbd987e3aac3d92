"""The report of a rehearsal, marked as simulated on every page."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from importlib.metadata import version
from typing import Any

from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.report import Report
from protocolkit.documents.sections.result_set import ResultSet
from protocolkit.engine.pipeline import StudyResult
from protocolkit.plan.fingerprint import compute_plan_fingerprint
from protocolkit.rendering.layout import Layout
from protocolkit.rendering.output_files import render_article_files


def render_rehearsal_report(
    outcome: StudyResult, size: Mapping[str, Any] | None, formats: Collection[str], layout: Layout
) -> dict[str, bytes]:
    """Return the files by relative path: rehearsal.pdf and so on, rehearsal-figures/ and rehearsal-tables/."""
    study = DocumentContext(
        plan=outcome.plan, fingerprint=compute_plan_fingerprint(outcome.plan), size=size, is_past_tense=True
    )
    values = {
        "protocol": {"sha256": study.fingerprint},
        "data": {"simulated": True},
        "software": {"protocolkit": version("protocolkit")},
        **outcome.values,
    }
    report = Report(
        study.build_blinded_copy() if layout.blinded else study, values, ResultSet(outcome), name="rehearsal"
    )
    return render_article_files(report.build_article(), formats, layout)
