"""One worker over many documents and threads."""

import io
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import pytest
from pypdf import PdfReader

from protocolkit import Layout, PdfWorker, StudyError
from protocolkit.presentation.blocks import Figure, Paragraph, Table
from protocolkit.rendering import pdf_client
from protocolkit.rendering.article import Article
from protocolkit.rendering.figure_files import build_figure_exporter
from protocolkit.rendering.output_files import render_article_files

# A substitute for WeasyPrint that hangs or exits on request, and otherwise prints the id of its process.
FAKE_WEASYPRINT = """
import os, time, types
urls = types.SimpleNamespace(FatalURLFetchingError=LookupError)
class URLFetcher:
    def __init__(self, **options): pass
class HTML:
    pages = []
    def __init__(self, string, url_fetcher):
        if "HANG" in string: time.sleep(600)
        if "CRASH" in string: os._exit(3)
    def render(self): return self
    def write_pdf(self): return str(os.getpid()).encode()
"""


@pytest.fixture(scope="module")
def worker():
    with PdfWorker() as worker:
        yield worker


@pytest.fixture
def fake_weasyprint(monkeypatch, tmp_path):
    (tmp_path / "weasyprint.py").write_text(FAKE_WEASYPRINT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def render_files(blocks, worker, **options):
    article = Article(name="report", title="Title", blocks=blocks, references={}, kind="Report")
    return render_article_files(article, ["pdf", "html"], Layout(pdf_worker=worker, **options))


def build_figure(label):
    return Figure("Caption", lambda canvas: canvas.subplots().set_title(label), (3, 2))


def extract_text(files):
    return PdfReader(io.BytesIO(files["report.pdf"])).pages[0].extract_text()


def read_memory_bytes(worker):
    status = Path(f"/proc/{worker._process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmRSS:\s+(\d+)", status)[1])


def test_reused_worker_with_same_html_prints_new_figure(worker):
    for label in ("Alpha", "Beta"):
        assert label in extract_text(render_files([build_figure(label)], worker))


def test_reused_worker_refuses_blocked_url_each_time_then_recovers(worker, tmp_path):
    stylesheet = tmp_path / "style.css"
    stylesheet.write_text(f"p {{ background: url({(tmp_path / 'image.png').as_uri()}) }}")
    for _ in range(2):
        with pytest.raises(StudyError, match="refers to something outside"):
            render_files([Paragraph("Text")], worker, stylesheet=stylesheet)
    assert "Text" in extract_text(render_files([Paragraph("Text")], worker))


def test_concurrent_renders_equal_serial_renders(worker):
    def render_figure(label):
        return render_files([build_figure(label)], worker)

    labels = ["Alpha", "Beta", "Gamma", "Delta"]
    expected = [render_figure(label) for label in labels]
    with ThreadPoolExecutor(len(labels)) as executor:
        assert list(executor.map(render_figure, labels)) == expected


def test_figure_keeps_its_style_when_another_thread_finishes_drawing():
    first_started, second_started, first_finished = (threading.Event() for _ in range(3))

    def draw_first(canvas):
        first_started.set()
        second_started.wait(0.5)  # times out, unless the two drawings overlap

    def draw_second(canvas):
        second_started.set()
        first_finished.wait()
        canvas.subplots()

    second = Figure("Second", draw_second, (3, 2))
    with ThreadPoolExecutor(2) as executor:
        first_future = executor.submit(build_figure_exporter(Figure("First", draw_first, (3, 2))), "svg")
        first_future.add_done_callback(lambda _: first_finished.set())
        first_started.wait()
        actual = executor.submit(build_figure_exporter(second), "svg").result()
    assert actual == build_figure_exporter(second)("svg")


def test_figure_ignores_and_preserves_caller_settings():
    expected = build_figure_exporter(build_figure("Alpha"))("svg")
    with matplotlib.rc_context({"axes.facecolor": "red", "font.size": 30}):
        assert build_figure_exporter(build_figure("Alpha"))("svg") == expected
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_reused_worker_frees_each_layout(worker, monkeypatch):
    monkeypatch.setattr(pdf_client, "MAX_DOCUMENTS_PER_PROCESS", 100)
    memory_bytes = []
    for index in range(8):
        render_files([Table("Long", ["Name", "Count"], [[f"row {row}", str(index)] for row in range(80)])], worker)
        memory_bytes.append(read_memory_bytes(worker))
    assert memory_bytes[-1] - memory_bytes[2] < 8_000_000


@pytest.mark.usefixtures("fake_weasyprint")
@pytest.mark.parametrize(
    ("text", "timeout", "message"), [("HANG", 0.1, "timeout of 0.1 s"), ("CRASH", 60, "exited with status 3")]
)
def test_worker_after_failure_raises_study_error_and_restarts(text, timeout, message):
    with PdfWorker() as worker:
        first_pid, second_pid = (render_files([Paragraph("Text")], worker)["report.pdf"] for _ in range(2))
        assert first_pid == second_pid
        worker.timeout = timeout
        with pytest.raises(StudyError, match=message):
            render_files([Paragraph(text)], worker)
        worker.timeout = 60
        assert render_files([Paragraph("Text")], worker)["report.pdf"] != first_pid


@pytest.mark.usefixtures("fake_weasyprint")
def test_worker_replaces_process_after_max_documents(monkeypatch):
    monkeypatch.setattr(pdf_client, "MAX_DOCUMENTS_PER_PROCESS", 2)
    with PdfWorker() as worker:
        pids = [render_files([Paragraph("Text")], worker)["report.pdf"] for _ in range(4)]
    assert pids[0] == pids[1] != pids[2] == pids[3]


@pytest.mark.usefixtures("fake_weasyprint")
def test_closed_worker_has_no_process_and_refuses_requests():
    with PdfWorker() as worker:
        pass
    assert worker._process.returncode is not None
    with pytest.raises(ValueError, match="closed"):
        render_files([Paragraph("Text")], worker)


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf")])
def test_worker_with_invalid_timeout_raises_value_error(timeout):
    with pytest.raises(ValueError, match="timeout"):
        PdfWorker(timeout)
