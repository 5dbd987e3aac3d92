"""The options of every command that writes a document."""

from __future__ import annotations

import argparse
from pathlib import Path

from protocolkit.rendering.layout import FIGURE_FORMATS, PAPER_SIZES, Layout
from protocolkit.rendering.pdf_client import PdfWorker


def add_layout_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the look of documents")
    group.add_argument("--paper", type=str.lower, choices=PAPER_SIZES, default="a4", help="the page size (default: a4)")
    group.add_argument("--blinded", action="store_true", help="withhold authors and institutions, for peer review")
    group.add_argument(
        "--figures",
        type=_parse_figure_formats,
        default=Layout().figures,
        metavar="LIST",
        help=f"the formats of the figure files: a comma list of {', '.join(FIGURE_FORMATS)} (default: pdf)",
    )
    group.add_argument("--templates", type=Path, metavar="DIR", help="a folder of your own templates")
    group.add_argument("--stylesheet", type=Path, metavar="CSS", help="a stylesheet to apply after the built-in one")
    group.add_argument("--logo", type=Path, metavar="IMAGE", help="a PNG or JPEG picture for the first page")


def _parse_figure_formats(text: str) -> tuple[str, ...]:
    try:
        return Layout(figures=tuple(part.strip().lower() for part in text.split(","))).figures
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def build_layout(options: argparse.Namespace, pdf_worker: PdfWorker | None = None) -> Layout:
    settings = {key: value for key, value in vars(options).items() if key in vars(Layout())}
    return Layout(**settings, pdf_worker=pdf_worker)
