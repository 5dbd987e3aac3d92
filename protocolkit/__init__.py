"""From one YAML protocol to the sample size, the documents and the report of a clinical study."""

from protocolkit.api.protocol import Protocol, load, loads
from protocolkit.api.record import verify
from protocolkit.api.starters import new
from protocolkit.diagnostics import Finding, StudyError
from protocolkit.rendering.layout import Layout
from protocolkit.rendering.pdf_client import PdfWorker

__all__ = ["Finding", "Layout", "PdfWorker", "Protocol", "StudyError", "load", "loads", "new", "verify"]
