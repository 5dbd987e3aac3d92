"""Limits of memory, code pages, closed pipes and stray files, as other systems have them."""

import errno
import os
import platform
import subprocess
import sys
import tracemalloc

import pytest
from support import PROTOCOL_HEADER, ROOT, find_errors

from protocolkit import StudyError
from protocolkit.cli import main as cli
from protocolkit.files import list_package_files, read_bytes
from protocolkit.presentation.blocks import Paragraph
from protocolkit.rendering import pdf_client
from protocolkit.rendering.article import Article
from protocolkit.rendering.layout import Layout
from protocolkit.rendering.output_files import render_article_files

STUDY = """\
design: {type: cohort}
variables: {size: {type: continuous}}
hypotheses: {H1: {statement: It grows, estimate: main.mean, claim: {above: 0}}}
analyses: {main: {kind: mean, variable: size, assume: {mean: 1, sd: 2}}}
"""


def test_read_bytes_reserves_no_more_than_the_file_needs(tmp_path):
    (path := tmp_path / "data.csv").write_bytes(b"size\n1\n2\n")
    assert read_bytes(path, limit=1 << 60) == b"size\n1\n2\n"


def test_read_bytes_refuses_an_oversized_file_unread(tmp_path):
    with (path := tmp_path / "data.csv").open("wb") as stream:
        stream.truncate(20_000_000)
    tracemalloc.start()
    with pytest.raises(StudyError, match="larger than the limit"):
        read_bytes(path, limit=10_000_000)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 1_000_000


@pytest.mark.skipif(sys.platform == "win32", reason="it needs /dev/zero")
def test_read_bytes_refuses_an_endless_stream():
    with pytest.raises(StudyError, match="larger than the limit"):
        read_bytes(ROOT / "/dev/zero", limit=3_000_000)


def test_redirected_output_is_utf_8_under_any_code_page(tmp_path):
    (tmp_path / "study.yaml").write_text(PROTOCOL_HEADER + STUDY, "utf-8")
    call = [sys.executable, "-m", "protocolkit", "size", "study.yaml"]
    environment = {"PYTHONIOENCODING": "cp1252"}
    output = subprocess.run(call, cwd=tmp_path, env=os.environ | environment, capture_output=True, check=True).stdout
    assert "α" in output.decode("utf-8")


@pytest.mark.parametrize("code", [errno.EPIPE, errno.EINVAL])
def test_closed_pipe_exits_without_traceback(code, monkeypatch, capfd):
    def fail(options):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(cli, "_run_command", fail)
    monkeypatch.setattr(os, "dup2", lambda *descriptors: None)
    assert (cli.main(["check", "study.yaml"]), capfd.readouterr().err) == (1, "")


def test_list_package_files_skips_hidden_and_foreign_files(tmp_path):
    for name in (".DS_Store", "._roc.json", "Thumbs.db", "roc.json", "icc.json"):
        (tmp_path / name).touch()
    assert [path.name for path in list_package_files(tmp_path, ".json")] == ["icc.json", "roc.json"]


def test_pango_failure_shows_its_cause_and_advises_conda_forge(monkeypatch, caplog, tmp_path):
    (tmp_path / "weasyprint.py").write_text("raise OSError('error 0x7e in libgobject')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    article = Article(name="report", title="Title", blocks=[Paragraph("Text")], references={}, kind="Report")
    assert list(render_article_files(article, ["pdf"], Layout())) == ["report.html"]
    assert "error 0x7e in libgobject" in caplog.text and "conda-forge" in caplog.text


def test_pdf_worker_searches_homebrew_on_macos(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setenv("DYLD_FALLBACK_LIBRARY_PATH", "/own")
    assert pdf_client._build_environment("")["DYLD_FALLBACK_LIBRARY_PATH"].split(":")[:2] == [
        "/own",
        "/opt/homebrew/lib",
    ]


@pytest.mark.parametrize(
    ("entries", "split"),
    [
        ("[Platelets above 50,000 per µL]", "`Platelets above 50` and `000 per µL`"),
        ("[Adults, Creatinine under 1,5 mg/dL]", "`Creatinine under 1` and `5 mg/dL`"),
        ("[1,5, 12]", "`1` and `5`"),
        ("[1,000]", "`1` and `000`"),
    ],
)
def test_number_split_at_its_comma_is_an_error(entries, split):
    (finding,) = find_errors(f"{STUDY}participants: {{inclusion: {entries}}}")
    assert split in finding.message


@pytest.mark.parametrize(
    "entries", ["[1,2,3]", "[01,02]", "[T1,T2, T3]", "['50,000 per µL', 18]", "[Over 18, 2 scans]"]
)
def test_list_with_ordinary_commas_is_accepted(entries):
    assert find_errors(f"{STUDY}participants: {{inclusion: {entries}}}") == []
