"""What the manual shows must work: its protocols, commands and Python, page by page and in order."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT

import protocolkit
from protocolkit.cli.main import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
REFERENCE = runpy.run_path(str(ROOT / "docs/generate_reference.py"))["PAGES"]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def run_line(line, draws, monkeypatch):
    program, *arguments = shlex.split(line, comments=True) or [""]
    if program == "cd":
        monkeypatch.chdir(arguments[0])
    elif program == "protocolkit":
        # The examples' own tests draw their documents.
        quick = arguments[0] in ("run", "rehearse") and not {"--json", "--blinded"} & set(arguments) and not draws
        assert main([*arguments, *(["--format", "json"] if quick else [])]) == 0, line


@each_page
def test_manual_page_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "protocols/examples", tmp_path / "protocols/examples")
    shutil.copytree(ROOT / "protocols/examples/diagnostic-accuracy", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "yaml" and text.startswith("protocolkit:"):
            for name in ("discussion.md", "conduct.yaml"):
                Path(name).unlink(missing_ok=True)
            Path("protocol.yaml").write_text(text, "utf-8")
            assert protocolkit.load("protocol.yaml").check().ok
        elif language == "python":
            exec(text, {"protocolkit": protocolkit})
        elif language == "sh":
            for line in text.replace("\\\n", "").splitlines():
                run_line(line, page.stem == "tutorial", monkeypatch)
        else:
            assert not re.search(r"^protocolkit \w", text, re.MULTILINE), "a command belongs in an sh block"


@each_page
def test_manual_page_links_resolve(page):
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("path", REFERENCE, ids=lambda path: path.stem)
def test_generated_reference_is_current(path):
    assert path.read_text("utf-8") == REFERENCE[path](), "run `make docs`"
