"""Write docs/validation.md: `python -m benchmarks.validation`."""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tqdm import tqdm

from benchmarks.validation import outside
from benchmarks.validation.combinations.summary import measure_covering_array
from benchmarks.validation.page import format_cell, render_page
from benchmarks.validation.regions import TOPICS
from benchmarks.validation.simulation import RegionResult, measure_region_adaptively

PAGE = Path(__file__).parents[2] / "docs/validation.md"


def _measure_region_at(key: tuple[str, int]) -> list[RegionResult]:
    topic, index = key
    return measure_region_adaptively(TOPICS[topic][index])


def _print_cells(name: str) -> None:
    regions = [region for regions in TOPICS.values() for region in regions if region.name == name]
    if not regions:
        sys.exit(f"No study is called {name!r}. Choose one from the first column of a table in {PAGE}.")
    for result in (result for region in regions for result in measure_region_adaptively(region)):
        print(f"{result.estimate}, clustered" if result.clustered else result.estimate)
        for cell, rates in result.cells:
            print(f"  {format_cell(cell)}:", *(f"{key} {rate:.1%}" for key, rate in vars(rates).items() if rate >= 0))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.validation", description="Write docs/validation.md.")
    parser.add_argument("--cells", metavar="STUDY", help="only print every cell of the studies with this name")
    parser.add_argument("--ask-r", action="store_true", help="only recompute and store the outside values; needs R")
    options = parser.parse_args()
    if options.cells:
        return _print_cells(options.cells)
    if options.ask_r:
        return outside.compute_r_values()
    checks = list(outside.load_checks())
    if mismatches := [
        f"{check.estimate} of {{{check.analysis}}}" for check in checks if not check.difference <= check.within
    ]:
        sys.exit("\n  ".join(["These differ from R, so the page was not written:", *mismatches]))
    region_keys = [(topic, index) for topic, regions in TOPICS.items() for index in range(len(regions))]
    topics: dict[str, list[RegionResult]] = {topic: [] for topic in TOPICS}
    with ProcessPoolExecutor() as pool:
        for (topic, _), results in zip(
            tqdm(region_keys, disable=None), pool.map(_measure_region_at, region_keys), strict=True
        ):
            topics[topic] += results
        combinations = measure_covering_array(
            lambda task, arguments: tqdm(pool.map(task, arguments), total=len(arguments), disable=None)
        )
    PAGE.write_text(render_page(checks, topics, combinations), encoding="utf-8")
    if failed_rows := combinations.list_failed_rows():
        sys.exit(f"Wrote {PAGE}, which lists {len(failed_rows)} failed combinations of design options.")
    return print(f"Wrote {PAGE}")


if __name__ == "__main__":
    main()
