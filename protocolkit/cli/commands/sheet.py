"""Write a data-entry workbook and a REDCap data dictionary."""

from __future__ import annotations

import argparse
from pathlib import Path

from protocolkit.api.protocol import load
from protocolkit.cli.options import add_protocol_argument, print_written_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="where to write (default: beside the protocol)")
    parser.add_argument("--format", help=argparse.SUPPRESS)  # every command that writes takes it; these have one each


def run(options: argparse.Namespace) -> int:
    print_written_paths(load(options.protocol).sheet(options.out))
    return 0
