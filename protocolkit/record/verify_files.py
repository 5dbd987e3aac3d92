"""The check that the documents, figures and tables in an output directory are those that its run wrote."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

from protocolkit.diagnostics import Finding
from protocolkit.files import translate_os_errors
from protocolkit.record.history import PLAN_FILE
from protocolkit.record.output import is_inside_directory, read_file_hashes
from protocolkit.record.run import RESULTS_FILE
from protocolkit.record.storage import compute_sha256

_REPORTS = ("report.pdf", "report.html", "report.docx")


def check_files(directory: Path, hashes: Mapping[str, str] | None, checks_results: bool) -> list[Finding]:
    """Compare the files in `directory` with `hashes` from plan.json, or with its manifest if that is None.

    An absent file is no finding, since results.json and plan.json are often shared alone.
    """
    hashes = read_file_hashes(directory, "results") if hashes is None else hashes
    findings = []
    for name in dict.fromkeys((*hashes, *_REPORTS)):
        path = directory / name
        if name == PLAN_FILE or (name == RESULTS_FILE and not checks_results):
            continue
        if not (is_inside_directory(directory, name) and path.is_file()) or hashes.get(name) == _hash_file(path):
            continue
        if hashes:
            message = "This is not the file that the run wrote."
            remedy = "Repeat the run with another --out."
            findings.append(Finding(rule="file-differs", file=str(path), message=message, remedy=remedy))
        else:
            message = "This file was not checked: the directory has lost .protocolkit/files.json, which held its hash."
            findings.append(Finding(rule="file-unchecked", severity="warning", file=str(path), message=message))
    return findings


def _hash_file(path: Path) -> str:
    with translate_os_errors(path, "read"):
        content = path.read_bytes()
    if path.name == RESULTS_FILE:  # in the layout of `encode_json`, since version control may change its line ends
        content = (json.dumps(json.loads(content), indent=1, ensure_ascii=False) + "\n").encode(errors="replace")
    return compute_sha256(content)
