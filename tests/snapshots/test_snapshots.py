"""The Plan, size, results and document text of every example and contract protocol, against stored snapshots.

After an intended change, run `UPDATE_SNAPSHOTS=1 pytest tests/snapshots` and review the difference in git.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from document_support import capture_articles, format_article
from support import ROOT, invent_data

import protocolkit
from protocolkit.plan.fingerprint import convert_plan_to_json
from protocolkit.rendering.layout import DOCUMENTS

SNAPSHOT_DIRECTORY = Path(__file__).with_name("expected")
IS_UPDATE = bool(os.environ.get("UPDATE_SNAPSHOTS"))
PROTOCOLS = {
    **{f"example-{path.parent.name}": path for path in sorted(ROOT.glob("protocols/examples/*/protocol.yaml"))},
    **{f"contract-{path.stem}": path for path in sorted(ROOT.glob("tests/kinds/contract/*.yaml"))},
}
NUMBER = re.compile(r"(?<![\w.])-?\d+\.\d+(?:e[-+]?\d+)?|(?<![\w.])-?\d+e[-+]?\d+")


def format_json(value, key_path=""):
    """Return one line for each object of scalars, which keeps a difference readable."""
    entries = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    nested = {key: part for key, part in entries if has_object(part)}
    if not nested:
        return f"{key_path} {json.dumps(round_floats(value), ensure_ascii=False)}\n"
    scalars = {key: part for key, part in value.items() if key not in nested} if isinstance(value, dict) else {}
    parts = [format_json(part, f"{key_path}/{key}") for key, part in nested.items()]
    return "".join([format_json(scalars, key_path) if scalars else "", *parts])


def has_object(value):
    return bool(value) if isinstance(value, dict) else isinstance(value, list) and any(map(has_object, value))


def round_floats(value):
    if isinstance(value, dict):
        return {key: round_floats(part) for key, part in value.items() if part is not None or key == "value"}
    if isinstance(value, list | tuple):
        return [round_floats(part) for part in value]
    return float(f"{value:.7g}") if isinstance(value, float) else value


def is_numerically_equal(actual, expected):
    """The last digits of a float differ between processors."""
    actual_numbers, expected_numbers = ([float(text) for text in NUMBER.findall(each)] for each in (actual, expected))
    has_same_text = NUMBER.sub("#", actual) == NUMBER.sub("#", expected)
    return has_same_text and actual_numbers == pytest.approx(expected_numbers, rel=1e-5, abs=1e-9)


def compute_snapshots(source, directory, monkeypatch):
    """Return the text of each snapshot by file name. Documents are composed, but not drawn."""
    articles = capture_articles(monkeypatch)
    if source.name == "protocol.yaml":
        shutil.copytree(source.parent, directory, ignore=shutil.ignore_patterns("*.ledger", "out"), dirs_exist_ok=True)
    protocol = protocolkit.load(shutil.copyfile(source, directory / "protocol.yaml"))
    if not (directory / "data.csv").exists():
        invent_data(protocol.plan, 60).to_csv(directory / "data.csv", index=False)
    snapshots = {"plan.values": format_json(convert_plan_to_json(protocol.plan))}
    try:
        size = protocol.size()
        snapshots |= {"size.values": format_json(size.to_dict()), "size.txt": f"{size!r}\n"}
    except protocolkit.StudyError as error:
        snapshots["size.txt"] = " ".join(finding.message for finding in error.findings) + "\n"
    protocol.lock()
    for document in DOCUMENTS:
        protocol.render(document, directory / document, ["html"])
        snapshots[f"{document}.txt"] = format_article(articles.pop())
    for prefix, data, look in (("interim-", "interim.csv", 1), ("", "data.csv", None)):
        if (directory / data).exists():
            results = protocol.run(directory / data, look)
            results.render(directory / f"{prefix}out", ["html"])
            values = {key: part for key, part in results.to_dict().items() if key != "software"}
            snapshots[f"{prefix}results.values"] = format_json(values)
            snapshots[f"{prefix}report.txt"] = format_article(articles.pop())
    return snapshots


@pytest.mark.parametrize("name", PROTOCOLS)
def test_output_matches_snapshots(name, tmp_path, monkeypatch):
    snapshots, directory = compute_snapshots(PROTOCOLS[name], tmp_path, monkeypatch), SNAPSHOT_DIRECTORY / name
    if IS_UPDATE:
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        for file_name, text in snapshots.items():
            (directory / file_name).write_text(text, "utf-8")
    assert {path.name for path in directory.iterdir()} == set(snapshots)
    for file_name, actual in snapshots.items():
        expected = (directory / file_name).read_text("utf-8")
        if not (file_name.endswith(".values") and is_numerically_equal(actual, expected)):
            assert actual.splitlines() == expected.splitlines(), file_name


def test_every_snapshot_has_a_protocol():
    assert {path.name for path in SNAPSHOT_DIRECTORY.iterdir()} == set(PROTOCOLS)
