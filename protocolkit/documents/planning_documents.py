"""The documents that `render` writes before the data exist, by the name that users give."""

from collections.abc import Callable, Mapping

from protocolkit.documents.analysis_plan import build_analysis_plan
from protocolkit.documents.document_context import DocumentContext
from protocolkit.documents.ethics import build_ethics_submission
from protocolkit.documents.protocol import build_protocol_document
from protocolkit.documents.registration import build_registration
from protocolkit.rendering.article import Article

DOCUMENT_BUILDERS: Mapping[str, Callable[[DocumentContext], Article]] = {
    "protocol": build_protocol_document,
    "ethics": build_ethics_submission,
    "analysis-plan": build_analysis_plan,
    "registration": build_registration,
}
