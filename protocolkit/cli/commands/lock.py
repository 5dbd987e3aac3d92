"""Freeze the plan and its sample size in NAME.lock beside the protocol, or record an amendment."""

from __future__ import annotations

import argparse

from protocolkit.api.protocol import load
from protocolkit.cli.options import add_protocol_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    parser.add_argument("--amend", metavar="REASON", help="add the changed protocol as a new version, for this reason")


def run(options: argparse.Namespace) -> int:
    print(load(options.protocol).lock(options.amend))
    return 0
