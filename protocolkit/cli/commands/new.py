"""Start a study: write a commented protocol to fill in."""

from __future__ import annotations

import argparse
from pathlib import Path

from protocolkit.api.starters import list_designs, new


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the study's folder, which is made if need be")
    parser.add_argument(
        "--design", required=True, choices=list_designs(), metavar="TYPE", help=", ".join(list_designs())
    )


def run(options: argparse.Namespace) -> int:
    path = new(options.folder, options.design)
    print(f"Wrote {path}\nReplace each TODO in it, then run: protocolkit check {path}")
    return 0
