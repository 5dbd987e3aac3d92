"""Write a document from before the data exist: the protocol, ethics submission, analysis plan or registration."""

from __future__ import annotations

import argparse

from protocolkit.api.protocol import load
from protocolkit.cli.layout_options import add_layout_options, build_layout
from protocolkit.cli.options import add_format_option, add_out_option, add_protocol_argument, print_written_paths
from protocolkit.rendering.layout import DOCUMENTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    parser.add_argument(
        "--as", dest="document", choices=DOCUMENTS, default="protocol", help="which document (default: protocol)"
    )
    add_out_option(parser)
    add_format_option(parser)
    add_layout_options(parser)


def run(options: argparse.Namespace) -> int:
    print_written_paths(
        load(options.protocol).render(options.document, options.out, options.format, build_layout(options))
    )
    return 0
