"""Run the prespecified analyses on a data file, and write the results and the report."""

from __future__ import annotations

import argparse
from contextlib import nullcontext
from pathlib import Path

from protocolkit.api.protocol import load, prepare_run
from protocolkit.cli.layout_options import add_layout_options, build_layout
from protocolkit.cli.options import add_format_option, add_out_option, add_protocol_argument, print_written_paths
from protocolkit.diagnostics import format_list
from protocolkit.rendering.pdf_client import PdfWorker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    parser.add_argument("data", type=Path, metavar="DATA", help="the data file")
    parser.add_argument("--look", type=int, metavar="K", help="which interim look this is (default: the last)")
    add_out_option(parser)
    add_format_option(parser)
    add_layout_options(parser)


def run(options: argparse.Namespace) -> int:
    with PdfWorker() if "pdf" in options.format else nullcontext() as pdf_worker:
        prepared = prepare_run(load(options.protocol), options.data, options.look)
        from protocolkit.api.results import write_prepared_run

        print_written_paths(
            write_prepared_run(prepared, options.out, options.format, build_layout(options, pdf_worker))
        )
    values = prepared.run.values
    if not (values["protocol"]["prespecified_version"] or values["data"].get("simulated")):
        print("No plan was locked before these data were analysed, so no analysis counts as prespecified.")
    if earlier := prepared.run.inputs.settings.earlier_analyses:
        dates = format_list(dict.fromkeys(analysis.run.time[:10] for analysis in earlier))
        print(f"The data were also analysed on {dates}, which the results list as a departure from the plan.")
        if not all(analysis.reason for analysis in earlier):
            print("Give the reason under `earlier_analyses` in conduct.yaml, and run again.")
    return 0
