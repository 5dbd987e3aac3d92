"""The documents that are written before the data exist."""

from __future__ import annotations

from collections.abc import Iterable

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.record.draft import Draft
from protocolkit.record.effective_plan import EffectivePlan, load_registered_plan, require_no_faults
from protocolkit.rendering.layout import DOCUMENTS, Layout, parse_formats


def choose_formats(formats: str | Iterable[str], layout: Layout) -> set[str]:
    """Parse `formats`. Raise StudyError if it includes `json` and `layout` is blinded."""
    selected_formats = parse_formats(formats)
    if "json" in selected_formats and layout.blinded:
        message = "The format `json` cannot be blinded: it holds the plan, with its names and its fingerprint."
        raise StudyError(Finding(rule="output", message=message, remedy="Leave out `json` or --blinded."))
    return selected_formats


def render_document(
    draft: Draft, document: str, formats: str | Iterable[str], layout: Layout, *, is_preview: bool
) -> dict[str, bytes]:
    """Return the files of `document` by relative path. With `is_preview`, no lock or ledger is read."""
    import msgspec

    from protocolkit.plan.fingerprint import compute_plan_fingerprint
    from protocolkit.planning.size.study_size import compute_known_size
    from protocolkit.record.storage import encode_json

    if document not in DOCUMENTS:
        raise ValueError(f"{document!r} is not one of {', '.join(DOCUMENTS)}")
    formats = choose_formats(formats, layout)
    if is_preview:
        effective = EffectivePlan(
            plan=draft.plan, fingerprint=compute_plan_fingerprint(draft.plan), locked=False, size=None, history=[]
        )
    else:
        effective = load_registered_plan(draft)
    if effective.locked:
        require_no_faults(draft)
    size = effective.size or compute_known_size(effective.plan)
    files = {}
    if formats != {"json"}:
        from protocolkit.documents.document_context import DocumentContext
        from protocolkit.documents.planning_documents import DOCUMENT_BUILDERS
        from protocolkit.record.run_workflow import list_earlier_analyses
        from protocolkit.rendering.output_files import render_article_files

        context = DocumentContext(
            plan=effective.plan,
            fingerprint=effective.fingerprint,
            is_locked=effective.locked,
            history=effective.history,
            size=size,
            earlier_analyses=[] if is_preview else list_earlier_analyses(draft, effective.plan),
        )
        build_article = DOCUMENT_BUILDERS[document]
        files = render_article_files(
            build_article(context.build_blinded_copy() if layout.blinded else context), formats, layout
        )
    if "json" in formats:
        plan = msgspec.to_builtins(effective.plan)
        (plan["design"].get("allocation") or {}).pop("block_sizes", None)  # they are concealed
        files[f"{document}.json"] = encode_json(
            {"sha256": effective.fingerprint, "locked": effective.locked, "plan": plan, "size": size}
        )
    return files
