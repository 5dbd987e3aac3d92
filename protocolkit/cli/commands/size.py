"""Find the sample size at which the planned analyses have their power, and print its derivation."""

from __future__ import annotations

import argparse

from protocolkit.api.protocol import load
from protocolkit.cli.options import add_json_option, add_protocol_argument, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    add_json_option(parser)


def run(options: argparse.Namespace) -> int:
    size = load(options.protocol).size()
    if options.json:
        print_json(size.to_dict())
    else:
        print(size)
    return 0
