"""A copy of the package whose English is reworded wholesale must accept what the original stored."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT, invent_data

import protocolkit

CONTRACTS = sorted(ROOT.glob("tests/kinds/contract/*.yaml"))
# The packages that write display text into a Plan or into results.json.
REWORDED = [
    "kinds",
    "estimation",
    "data",
    "engine",
    "stats",
    "plan/hypothesis_text.py",
    "record/departures.py",
    "record/changes.py",
]
PHRASE = re.compile(r"\b(?!(?:and|or|not|in|is|missing)\b)([A-Za-z]{3,}) (?=[a-z]{2})(?!(?:and|or|not|in|is)\b)")
SCRIPT = """
import json, pathlib, sys
import protocolkit
from protocolkit.plan.fingerprint import compute_plan_fingerprint

outcomes = {}
for path in sorted(pathlib.Path(sys.argv[1]).glob("*/study.yaml")):
    protocol, data = protocolkit.load(path), path.with_name("data.csv")
    outcome = outcomes[path.parent.name] = {"fingerprint": compute_plan_fingerprint(protocol.plan)}
    outcome["verify"] = list(map(str, protocolkit.verify(path.with_name("out"), data).findings))
    outcome["check"] = [finding.rule for finding in protocol.check().findings]
    path.write_text(path.read_text("utf-8") + "\\nsponsor: A sponsor\\n", "utf-8")
    outcome["edited"] = [finding.rule for finding in protocolkit.load(path).check().findings]
    outcome["post_hoc"] = protocolkit.load(path).lock("A sponsor was found").post_hoc
print(json.dumps(outcomes))
"""


def reword_module(path):
    tree = ast.parse(path.read_text("utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = PHRASE.sub(r"\1 reworded ", node.value)
    path.write_text(ast.unparse(tree), "utf-8")


def store_run(directory, contract):
    """Lock `contract`, run it on invented data that are few enough to give reasons, and return its fingerprint."""
    directory.mkdir(parents=True)
    protocol = protocolkit.load(shutil.copy(contract, directory / "study.yaml"))
    data = directory / "data.csv"
    rows = invent_data(protocol.plan, 12)
    data.write_text("An invented file\n" + rows.to_csv(index=False), "utf-8")
    fingerprint = protocol.lock().latest.fingerprint
    protocol.run(data).render(directory / "out", ["json"])
    return fingerprint


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    root = tmp_path_factory.mktemp("rewording")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("protocolkit.planning.size.study_size.compute_known_size", lambda plan: {"participants": 100})
        fingerprints = {path.stem: store_run(root / "studies" / path.stem, path) for path in CONTRACTS}
    package = shutil.copytree(ROOT / "protocolkit", root / "protocolkit", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("schemas", "templates", "protocols"):
        shutil.copytree(ROOT / name, package / name, dirs_exist_ok=True)
    for name in REWORDED:
        for path in (package / name).rglob("*.py") if (package / name).is_dir() else [package / name]:
            reword_module(path)
    call = [sys.executable, "-c", SCRIPT, root / "studies"]
    environment = {**os.environ, "PYTHONPATH": str(root)}
    process = subprocess.run(call, cwd=root, env=environment, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    reworded = json.loads(process.stdout)
    assert sum(reworded[name]["fingerprint"] != fingerprints[name] for name in reworded) > len(CONTRACTS) / 2
    return reworded


@pytest.mark.parametrize("name", [path.stem for path in CONTRACTS])
def test_reworded_source_accepts_stored_lock_and_run_but_notices_edited_protocol(outcomes, name):
    outcome = outcomes[name]
    assert outcome["verify"] == []
    assert not {"lock", "protocol-changed"} & set(outcome["check"])
    assert "protocol-changed" in outcome["edited"]
    assert outcome["post_hoc"] == []
