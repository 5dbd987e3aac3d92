"""The worked example of docs/architecture.md, installed in a copy of the package. The data are invented."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT

LISTING = re.compile(r"^`([\w/.-]+)`\n\n```\w+\n(.*?)^```", re.DOTALL | re.MULTILINE)
PROTOCOL = """
protocolkit: 1
title: An invented study
design: {type: cross-sectional}
variables:
  titre: {type: continuous}
analyses:
  main: {kind: geometric-mean, variable: titre}
"""


def install_example(directory):
    """Copy the package into `directory`, and follow the steps of "Adding a kind" there."""
    package = shutil.copytree(ROOT / "protocolkit", directory / "protocolkit")
    for name in ("schemas", "templates", "protocols"):
        shutil.copytree(ROOT / name, package / name)
    for name, text in LISTING.findall((ROOT / "docs/architecture.md").read_text("utf-8")):
        path = package / name.removeprefix("protocolkit/")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
    with (package / "kinds/__init__.py").open("a", encoding="utf-8") as file:
        file.write("from protocolkit.kinds import geometric_mean\nKINDS['geometric-mean'] = geometric_mean.KIND\n")
    schema = json.loads((package / "schemas/protocol.json").read_bytes())
    analysis = schema["$defs"]["analysis"]
    analysis["properties"]["kind"]["enum"].append("geometric-mean")
    condition = {"properties": {"kind": {"const": "geometric-mean"}}, "required": ["kind"]}
    analysis["allOf"].append({"if": condition, "then": {"$ref": "kinds/geometric-mean.json"}})
    (package / "schemas/protocol.json").write_text(json.dumps(schema), "utf-8")


def test_example_kind_is_estimated_and_reported(tmp_path):
    install_example(tmp_path)
    (tmp_path / "study.yaml").write_text(PROTOCOL, "utf-8")
    (tmp_path / "data.csv").write_text("titre\n1\n10\n100\n", "utf-8")
    command = [sys.executable, "-m", "protocolkit", "run", "study.yaml", "data.csv", "--format", "html,json"]
    subprocess.run(command, cwd=tmp_path, check=True)
    result = json.loads((tmp_path / "out/results.json").read_bytes())["analyses"]["main"]
    assert result["estimates"]["geometric_mean"]["value"] == pytest.approx(10)
    report = (tmp_path / "out/report.html").read_text("utf-8")
    assert "The geometric SD was 10.00." in report
    assert "t intervals of the logarithms" in report
