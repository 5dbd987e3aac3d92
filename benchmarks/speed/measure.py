"""Time commands, and write the results to docs/performance.md."""

from __future__ import annotations

import compileall
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path

SPEED_DIRECTORY = Path(__file__).parent
ROOT = SPEED_DIRECTORY.parents[1]
EXAMPLES = ROOT / "protocols/examples"
PAGE = ROOT / "docs/performance.md"
PROTOCOLKIT = str(Path(sys.executable).with_name("protocolkit"))


@dataclass(frozen=True, order=True)
class CommandResult:
    seconds: float
    megabytes: float  # the peak of the largest process
    stdout: str

    def __str__(self) -> str:
        return f"{format_seconds(self.seconds)} s, {self.megabytes:,.0f} MB"


def measure_command(command: Sequence[str | Path], directory: Path) -> CommandResult:
    """Run `command` in `directory` under GNU time, since a direct child would inherit this process's peak memory."""
    with tempfile.NamedTemporaryFile("r") as memory:
        start = time.perf_counter()
        arguments = ["time", "--format=%M", f"--output={memory.name}", *map(str, command)]
        process = subprocess.run(arguments, cwd=directory, capture_output=True, text=True, check=False)
        elapsed = time.perf_counter() - start
        if process.returncode:
            sys.exit(f"{' '.join(arguments[3:])} failed:\n{process.stdout}{process.stderr}")
        return CommandResult(elapsed, int(memory.read()) * 1024 / 1e6, process.stdout)


def prepare_environment() -> str:
    """Byte-compile the package, as pip does, and return a description of the machine and its load."""
    compileall.compile_dir(ROOT / "protocolkit", quiet=1)
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"Measured on {date.today()}: {os.cpu_count()} cores of {processor[1] if processor else platform.machine()}, "
        f"{memory:.0f} GB, {platform.freedesktop_os_release()['PRETTY_NAME']}, load average {os.getloadavg()[0]:.1f} "
        f"at the start. Python {platform.python_version()}"
    )


def format_seconds(value: float) -> str:
    return f"{value:.{2 if value < 1 else 1}f}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Print each of `rows` as it is produced, and return the Markdown table."""
    lines = []
    for cells in chain([header, ["---"] * len(header)], rows):
        lines.append(f"| {' | '.join(cells)} |")
        print(lines[-1], flush=True)
    return "\n".join(lines)


def write_section(section: str, *parts: str) -> None:
    """Replace the text between the page's two HTML comments for `section` with `parts`."""
    opening = f"<!-- {section} -->"
    closing = f"<!-- end of {section} -->"
    before, rest = PAGE.read_text(encoding="utf-8").split(opening)
    text = "\n\n".join([opening, *parts, closing])
    PAGE.write_text(before + text + rest.split(closing)[1], encoding="utf-8")
    print(f"\nWrote {PAGE.relative_to(ROOT)}")
