"""Run the study on simulated data: print its real error rates, and write a mock data file and report."""

from __future__ import annotations

import argparse

from protocolkit.api.protocol import load
from protocolkit.cli.layout_options import add_layout_options, build_layout
from protocolkit.cli.options import (
    add_format_option,
    add_json_option,
    add_out_option,
    add_protocol_argument,
    print_json,
    print_written_paths,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    replicates_help = "how many studies to simulate (default: 10,000, or 2,000 where that would be slow)"
    parser.add_argument("--replicates", type=_parse_count, metavar="N", help=replicates_help)
    participants_help = "how many each enrols (default: the planned or the computed size)"
    parser.add_argument("--participants", type=_parse_count, metavar="N", help=participants_help)
    add_json_option(parser)
    add_out_option(parser)
    add_format_option(parser)
    add_layout_options(parser)


def _parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def run(options: argparse.Namespace) -> int:
    rehearsal = load(options.protocol).rehearse(options.replicates, options.participants)
    if options.json:
        print_json(rehearsal.to_dict())
    else:
        print(rehearsal, end="\n\n", flush=True)
        print_written_paths(rehearsal.render(options.out, options.format, build_layout(options)))
    return 0
