"""Writes a sample of every stored format, with invented data: `PYTHONPATH=tests python THIS_FILE NEW_FOLDER`.

Add a folder when a format gets a new version. Never change one that a release has written.
"""

import sys
from pathlib import Path

from record_support import Study, build_trial_protocol

import protocolkit

folder = Path(sys.argv[1])
folder.mkdir()
study = Study(folder).edit("  baseline: {kind: describe, variables: [age, site]}\n", "")
study.out = folder / "run"
study.lock_and_run()
study.edit("0.50", "0.55").lock("A higher goal")
study.run()

secret = folder / "secret.txt"
secret.write_text(f"protocolkit secret 1\n{'0123456789abcdef' * 4}\n")
for method in ("block", "minimization"):
    (path := folder / f"{method}.yaml").write_text(
        build_trial_protocol(f"{{variable: arm, method: {method}, ratio: 2:1, strata: [site]}}")
    )
    for number in range(6 if method == "minimization" else 0):
        protocolkit.load(path).randomize(secret=secret, participant=f"P{number}", levels={"site": "north"})
    protocolkit.load(path).randomize(secret=secret, participants=12)
for path in list(folder.rglob(".gitignore")):
    path.unlink()
