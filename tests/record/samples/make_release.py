"""Lock and run every example and contract protocol: `PYTHONPATH=tests python THIS_FILE NEW_DIRECTORY`.

Run it with each release, and never change a directory that a release has written. The data are invented.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from support import ROOT, invent_data

import protocolkit

EXAMPLES = {f"example-{path.parent.name}": path for path in ROOT.glob("protocols/examples/*/protocol.yaml")}
CONTRACTS = {f"contract-{path.stem}": path for path in ROOT.glob("tests/kinds/contract/*.yaml")}


def write_sample(source, directory):
    protocol = protocolkit.load(shutil.copyfile(source, directory / "protocol.yaml"))
    if source in EXAMPLES.values():
        shutil.copytree(source.parent, directory, dirs_exist_ok=True)
    else:
        invent_data(protocol.plan, 60).to_csv(directory / "data.csv", index=False)
    protocol.lock()
    if (directory / "interim.csv").exists():
        protocol.run(directory / "interim.csv", look=1).render(directory / "look", ["json"])
    protocol.run(directory / "data.csv").render(directory / "run", ["json"])


if __name__ == "__main__":
    output_directory = Path(sys.argv[1]).absolute()
    output_directory.mkdir()
    for name, source in {**EXAMPLES, **CONTRACTS}.items():
        with tempfile.TemporaryDirectory() as directory:
            write_sample(source, Path(directory))
            shutil.make_archive(str(output_directory / name), "zip", directory)
