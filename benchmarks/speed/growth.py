"""Time every kind and command at a usual size and at 10 and 100 times that, and write docs/performance.md."""

from __future__ import annotations

import argparse
import contextlib
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat
import yaml

import protocolkit
from benchmarks.speed import invented
from benchmarks.speed.measure import (
    EXAMPLES,
    PROTOCOLKIT,
    SPEED_DIRECTORY,
    format_seconds,
    measure_command,
    prepare_environment,
    print_table,
    write_section,
)

SCALES = (1, 10, 100)
PARTICIPANTS = 300
STUDIES = 10
REPLICATES = 100
# Each command with its Python equivalent. Those with `{n}` or a data file grow with the study.
STEPS: dict[str, Callable[[protocolkit.Protocol, int], Any]] = {
    "new starter --design cohort": lambda protocol, n: protocolkit.new("another", "cohort"),
    "check protocol.yaml": lambda protocol, n: protocol.check(),
    "size protocol.yaml": lambda protocol, n: protocol.size(),
    "sheet protocol.yaml": lambda protocol, n: protocol.sheet(),
    "lock protocol.yaml": lambda protocol, n: protocol.lock(),
    "render protocol.yaml": lambda protocol, n: protocol.render(),
    "randomize protocol.yaml --participants {n}": lambda protocol, n: protocol.randomize(participants=n),
    f"rehearse protocol.yaml --participants {{n}} --replicates {REPLICATES} --json": (
        lambda protocol, n: protocol.rehearse(REPLICATES, n)
    ),
    "check protocol.yaml data.csv": lambda protocol, n: protocol.check("data.csv"),
    "run protocol.yaml data.csv --format json": lambda protocol, n: protocol.run("data.csv").render(formats="json"),
    "verify out data.csv": lambda protocol, n: protocolkit.verify("out", "data.csv"),
    "run protocol.yaml data.csv": lambda protocol, n: protocol.run("data.csv").render(),
}
EXAMPLE_LABELS = {"non-inferiority-trial": "independent", "per-lesion": "clustered"}
INTERFACES = ("command", "Python")
FILE_ROWS = 100_000
WRITERS: dict[str, Callable[[pd.DataFrame, str], Any]] = {
    "csv": partial(pd.DataFrame.to_csv, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xlsx": partial(pd.DataFrame.to_excel, index=False),
}


def _time_call(step: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = step(*arguments)
    return time.perf_counter() - start, result


def _format_series(times: Sequence[float]) -> str:
    return " · ".join(map(format_seconds, times))


@contextlib.contextmanager
def _use_temporary_directory() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        yield


def _measure_kind(protocol: dict[str, Any], tables: Sequence[pd.DataFrame], report_indices: Sequence[int]) -> list[str]:
    """Return the analysis time of each of `tables`, and the report's time and size for those in `report_indices`."""
    analysis_times = []
    reports = []
    with _use_temporary_directory():
        Path("protocol.yaml").write_text(yaml.safe_dump(protocol, sort_keys=False))
        loaded = protocolkit.load("protocol.yaml")
        loaded.run(tables[0])  # imports are not timed
        for index, data in enumerate(tables):
            data.to_csv("data.csv", index=False)
            elapsed, results = _time_call(loaded.run, "data.csv")
            analysis_times.append(elapsed)
            if results.to_frame()["value"].isna().all():
                sys.exit(f"Nothing was estimated, so the time means nothing:\n{results}")
            if index in report_indices:
                elapsed, _ = _time_call(results.render)
                reports.append(f"{format_seconds(elapsed)} ({Path('out/report.pdf').stat().st_size / 1000:,.0f} kB)")
    return [_format_series(analysis_times), " · ".join(reports)]


def _measure_kinds(only: Sequence[str]) -> Iterator[list[str]]:
    cohorts = [
        [invented.generate_cohort(PARTICIPANTS * scale, clustered) for scale in SCALES] for clustered in (False, True)
    ]
    for file in ("cohort.yaml", "review.yaml"):
        protocol = yaml.safe_load((SPEED_DIRECTORY / "protocols" / file).read_text())
        for name, analysis in protocol["analyses"].items():
            if only and name not in only:
                continue
            single = {**protocol, "analyses": {name: analysis}}
            if file == "review.yaml":
                cells = [
                    *_measure_kind(single, [invented.generate_studies(STUDIES * scale) for scale in SCALES], (0, 2)),
                    "",
                    "",
                ]
            else:
                clustered = {**single, "design": {**protocol["design"], "unit": "lesion"}}
                cells = [*_measure_kind(single, cohorts[0], (0, 2)), *_measure_kind(clustered, cohorts[1], (2,))]
            yield [name.replace("_", " "), *cells]


def _copy_example(name: str, scale: int, directory: Path) -> int:
    """Copy example `name` to `directory` with its participants repeated `scale` times. Return their number."""
    shutil.copytree(EXAMPLES / name, directory)
    data = pd.read_csv(directory / "data.csv", dtype=str, keep_default_na=False)
    id_column = data.columns[0]
    larger = pd.concat(data.assign(**{id_column: data[id_column] + f"-{copy}"}) for copy in range(scale))
    larger.to_csv(directory / "data.csv", index=False)
    return larger[id_column].nunique()


def _measure_commands() -> Iterator[list[str]]:
    times = {key: [] for key in product(STEPS, EXAMPLE_LABELS, INTERFACES)}
    for name, scale in product(EXAMPLE_LABELS, SCALES):
        with _use_temporary_directory():
            for interface in INTERFACES:
                n = _copy_example(name, scale, Path(interface))
                if scale > 1:  # at the usual size, locking is one of the steps
                    protocolkit.load(f"{interface}/protocol.yaml").lock()
            for command, step in STEPS.items():
                if scale == 1 or "{n}" in command or "data.csv" in command:
                    cost = measure_command([PROTOCOLKIT, *command.format(n=n).split()], Path("command"))
                    times[command, name, "command"].append(cost.seconds)
                    with contextlib.chdir("Python"):
                        times[command, name, "Python"].append(_time_call(step, protocolkit.load("protocol.yaml"), n)[0])
    for command in STEPS:
        label = command.replace(" protocol.yaml", "").replace("{n}", "N")
        yield [f"`{label}`", *(_format_series(series) for key, series in times.items() if key[0] == command)]


def _measure_file_formats() -> Iterator[list[str]]:
    data = invented.generate_cohort(FILE_ROWS, clustered=False)
    with _use_temporary_directory():
        for suffix, write in WRITERS.items():
            write(data, file := f"data.{suffix}")
            yield [
                f".{suffix}",
                str(measure_command([PROTOCOLKIT, "check", SPEED_DIRECTORY / "protocols/cohort.yaml", file], Path())),
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", default=[], help="analyses, `commands` or `files`; the page is not written"
    )
    only = parser.parse_args().only
    machine = prepare_environment()
    tables = []
    if not only or set(only) - {"commands", "files"}:
        header = ["analysis", "run", "report at 1× · 100×", "run, clustered", "report, clustered, at 100×"]
        tables.append(print_table(header, _measure_kinds(only)))
    if not only or "commands" in only:
        header = [f"{rows}, {interface}" for rows in EXAMPLE_LABELS.values() for interface in INTERFACES]
        tables.append(print_table(["step", *header], _measure_commands()))
    if not only or "files" in only:
        tables.append(print_table(["file", f"`check` of {FILE_ROWS:,} rows of ten columns"], _measure_file_formats()))
    if not only:
        write_section("growth", *tables, f"{machine}. Each figure is from one run.")


if __name__ == "__main__":
    main()
