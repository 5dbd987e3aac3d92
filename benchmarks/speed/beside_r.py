"""Time commands against equivalent R scripts, check that their results agree, and write docs/performance.md."""

from __future__ import annotations

import argparse
import json
import math
import operator
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import pandas as pd

from benchmarks.speed import invented
from benchmarks.speed.measure import (
    EXAMPLES,
    PROTOCOLKIT,
    SPEED_DIRECTORY,
    CommandResult,
    measure_command,
    prepare_environment,
    print_table,
    write_section,
)

DEMO = EXAMPLES / "diagnostic-accuracy"
TO_JSON = "run protocol.yaml data.csv --format json"
R_VERSIONS = "cat(paste0('R ', getRversion(), ', pROC ', packageVersion('pROC')))"


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    description: str
    protocol: Path
    command: str
    generate_data: Callable[[], pd.DataFrame] | None = None
    locked: bool = False
    r_script: str | None = None  # a file in the directory r/
    tolerance: float = 1e-8  # relative, between the two programs' answers
    min_speedup: float = 0
    max_seconds: float = math.inf
    max_megabytes: float = math.inf

    @property
    def target(self) -> str:
        parts = []
        if ratio := self.min_speedup:
            parts.append(f"{ratio:g}× faster" if ratio >= 1 else f"within {1 / ratio:g}× of R")
        if self.max_seconds < math.inf:
            parts.append(f"{self.max_seconds:g} s")
        if self.max_megabytes < math.inf:
            parts.append(f"under {self.max_megabytes:,.0f} MB")
        return ", ".join(parts)

    @property
    def is_knitted(self) -> bool:
        return str(self.r_script).endswith(".Rmd")


BENCHMARKS = {
    "million": Benchmark(
        description="a million rows: baseline table, paired accuracy, paired DeLong, to JSON",
        protocol=SPEED_DIRECTORY / "protocols/million.yaml",
        generate_data=lambda: invented.generate_paired_scores(1_000_000),
        command=TO_JSON,
        r_script="million.R",
        min_speedup=2,
        max_megabytes=1000,
    ),
    "bootstrap": Benchmark(
        description="2,000 bootstrap replicates of a paired AUC difference, 5,000 rows",
        protocol=SPEED_DIRECTORY / "protocols/bootstrap.yaml",
        generate_data=lambda: invented.generate_paired_scores(5000),
        command=TO_JSON,
        r_script="bootstrap.R",
        tolerance=0.07,  # three Monte Carlo errors of the ratio of two standard errors
        min_speedup=5,
    ),
    "simulation": Benchmark(
        description="10,000 simulated paired ROC studies of 200",
        protocol=SPEED_DIRECTORY / "protocols/simulation.yaml",
        command="rehearse protocol.yaml --replicates 10000 --participants 200 --json",
        r_script="simulation.R",
        tolerance=0.04,  # three Monte Carlo errors of the ratio of two powers near 55%
        min_speedup=10,
    ),
    "report": Benchmark(
        description="the full report of a locked 300-row study; in R, a bare four-page PDF",
        protocol=DEMO / "protocol.yaml",
        generate_data=lambda: pd.read_csv(DEMO / "data.csv", dtype=str, nrows=300),
        locked=True,
        command="run protocol.yaml data.csv",
        r_script="report.Rmd",
        min_speedup=1 / 3,
    ),
    "check": Benchmark(
        description="`check`", protocol=DEMO / "protocol.yaml", command="check protocol.yaml", max_seconds=0.3
    ),
    "intake": Benchmark(
        description="`check` of a million rows of six columns",
        protocol=SPEED_DIRECTORY / "protocols/bootstrap.yaml",
        generate_data=lambda: invented.generate_paired_scores(1_000_000),
        command="check protocol.yaml data.csv",
        max_seconds=2,
    ),
    "readers": Benchmark(
        description="20 readers × 2 modalities × 2,000 cases, to JSON",
        protocol=SPEED_DIRECTORY / "protocols/readers.yaml",
        generate_data=lambda: invented.generate_readings(2000, 20),
        command=TO_JSON,
        max_seconds=2,
    ),
    "size": Benchmark(
        description="`size` of a paired ROC study, by simulation",
        protocol=SPEED_DIRECTORY / "protocols/simulation.yaml",
        command="size protocol.yaml",
        max_seconds=2,
    ),
    "size-clustered": Benchmark(
        description="`size` of the per-lesion example, by simulation",
        protocol=EXAMPLES / "per-lesion/protocol.yaml",
        command="size protocol.yaml",
        max_seconds=5,
    ),
}


def _prepare_commands(benchmark: Benchmark, directory: Path) -> list[list[str]]:
    """Copy the inputs of `benchmark` to `directory`. Return protocolkit's command, followed by R's if it has one."""
    if benchmark.protocol.is_relative_to(EXAMPLES):
        shutil.copytree(benchmark.protocol.parent, directory, dirs_exist_ok=True)
    shutil.copy(benchmark.protocol, directory / "protocol.yaml")
    if benchmark.generate_data:
        benchmark.generate_data().to_csv(directory / "data.csv", index=False)
    if benchmark.locked:
        measure_command([PROTOCOLKIT, "lock", "protocol.yaml"], directory)
    commands = [[PROTOCOLKIT, *benchmark.command.split()]]
    if benchmark.r_script:
        shutil.copy(SPEED_DIRECTORY / "r" / benchmark.r_script, directory)
        knit = ["-e", f"rmarkdown::render('{benchmark.r_script}', quiet = TRUE)"]
        commands.append(["Rscript", *(knit if benchmark.is_knitted else [benchmark.r_script])])
    return commands


def _compare_results(benchmark: Benchmark, directory: Path, own_run: CommandResult, r_run: CommandResult) -> str:
    """Return a summary of how the results agree with R's. Exit if one differs by more than the tolerance."""
    if benchmark.is_knitted:
        return "not compared"
    results = json.loads(
        own_run.stdout if "--json" in benchmark.command else (directory / "out/results.json").read_text()
    )
    r_results = json.loads(r_run.stdout)
    for path, expected in r_results.items():
        actual = reduce(operator.getitem, path.split("/"), results)
        if not math.isclose(actual, expected, rel_tol=benchmark.tolerance, abs_tol=1e-300):
            sys.exit(f"{path} is {actual}, but R gives {expected}.")
    tolerance = f"{benchmark.tolerance:.0%}" if benchmark.tolerance >= 0.01 else benchmark.tolerance
    return f"{len(r_results)} within {tolerance}"


def _measure_benchmark(benchmark: Benchmark, repeats: int) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        commands = _prepare_commands(benchmark, directory)
        runs = [[measure_command(command, directory) for command in commands] for _ in range(repeats)]
        own_run, *r_runs = (statistics.median_high(command_runs) for command_runs in zip(*runs, strict=True))
        is_met = own_run.seconds <= benchmark.max_seconds and own_run.megabytes < benchmark.max_megabytes
        comparison = ["", "", ""]
        if r_runs:
            ratio = r_runs[0].seconds / own_run.seconds
            is_met &= ratio >= benchmark.min_speedup
            speed = f"{ratio:.1f}× faster" if ratio >= 1 else f"{1 / ratio:.1f}× slower"
            comparison = [str(r_runs[0]), speed, _compare_results(benchmark, directory, own_run, r_runs[0])]
    return [benchmark.description, str(own_run), *comparison, benchmark.target, "met" if is_met else "**missed**"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=BENCHMARKS, help="run only these benchmarks, and do not write the page"
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    machine = f"{prepare_environment()}, {measure_command(['Rscript', '-e', R_VERSIONS], SPEED_DIRECTORY).stdout}."
    header = ["work", "protocolkit", "R", "ratio", "answers that agree", "target", "verdict"]
    markdown = print_table(
        header, (_measure_benchmark(BENCHMARKS[name], options.repeats) for name in options.only or BENCHMARKS)
    )
    if not options.only:
        write_section("beside R", markdown, f"{machine} Each figure is the median of {options.repeats} runs.")


if __name__ == "__main__":
    main()
