"""Print the measurements of combinations: `python -m benchmarks.validation.combinations`."""

from __future__ import annotations

import argparse
import sys

from benchmarks.validation.combinations.cache import load_or_measure
from benchmarks.validation.combinations.covering_array import FACTOR_LEVELS
from benchmarks.validation.combinations.options import Combination
from benchmarks.validation.combinations.protocols import format_protocol
from benchmarks.validation.combinations.summary import MEASUREMENT_HEADER, format_measurement, measure_covering_array


def parse_combination(name: str) -> Combination:
    levels = name.split(",")
    if len(levels) > len(FACTOR_LEVELS):
        raise argparse.ArgumentTypeError(f"expected at most {len(FACTOR_LEVELS)} levels; got {len(levels)}")
    for level, (factor, allowed) in zip(levels, FACTOR_LEVELS.items(), strict=False):
        if level not in allowed:
            raise argparse.ArgumentTypeError(f"{factor} must be one of {', '.join(allowed)}; got {level!r}")
    return Combination(*levels)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.validation.combinations", description=__doc__)
    parser.add_argument(
        "combinations",
        nargs="*",
        type=parse_combination,
        metavar="COMBINATION",
        help=f"levels of {','.join(FACTOR_LEVELS)}, joined by commas; the default is the whole covering array",
    )
    parser.add_argument("--protocol", action="store_true", help="only print the protocol of each COMBINATION")
    options = parser.parse_args()
    if options.protocol:
        print(*map(format_protocol, options.combinations), sep="\n")
        return 0
    results = [*map(load_or_measure, options.combinations)] or measure_covering_array().measurements
    print(*MEASUREMENT_HEADER, sep="\t")
    for result in results:
        print(*(["refused", result] if isinstance(result, str) else format_measurement(result)), sep="\t")
    return int(any(isinstance(result, str) or result.list_failures() for result in results))


if __name__ == "__main__":
    sys.exit(main())
