"""Find the mistakes in a protocol, and in a data file without showing any result."""

from __future__ import annotations

import argparse
from pathlib import Path

from protocolkit.api.protocol import load
from protocolkit.cli.options import add_json_option, add_protocol_argument, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    parser.add_argument(
        "data", type=Path, nargs="?", metavar="DATA", help="a data file to check against the dictionary"
    )
    add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    check = load(options.protocol).check(options.data)
    if options.json:
        print_json(check.to_dict())
    else:
        print(check)
    return 0 if check.ok else 1
