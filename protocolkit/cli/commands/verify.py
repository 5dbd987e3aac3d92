"""Compute a finished run again from its folder and its data, and name whatever differs."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path

from protocolkit.api.record import verify
from protocolkit.cli.options import add_json_option, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that `run` wrote")
    parser.add_argument("data", type=Path, metavar="DATA", help="the data file")
    add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    verification = verify(options.folder, options.data)
    if options.json:
        print_json({"ok": verification.ok, **asdict(verification)})
    else:
        print(verification)
    return 0 if verification.ok else 1
