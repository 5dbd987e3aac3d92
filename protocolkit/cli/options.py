"""Arguments and output that several commands share."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from protocolkit.rendering.layout import FORMATS, parse_formats


def add_protocol_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("protocol", type=Path, metavar="PROTOCOL", help="the protocol, a YAML file")


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON, and write no document")


def add_out_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("out"), metavar="DIR", help="where to write (default: out)")


def add_format_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        type=_parse_format_option,
        default=("pdf", "html"),
        metavar="LIST",
        help=f"a comma list of {', '.join(FORMATS)} (default: pdf,html)",
    )


def _parse_format_option(text: str) -> set[str]:
    try:
        return parse_formats(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1, allow_nan=False))


def print_written_paths(paths: Iterable[Path]) -> None:
    """Print the `paths` in the first directory by name, and those in other directories as a count."""
    paths_by_directory: dict[Path, list[Path]] = {}
    for path in paths:
        paths_by_directory.setdefault(path.parent, []).append(path)
    for index, (directory, files) in enumerate(paths_by_directory.items()):
        for entry in files if index == 0 or len(files) == 1 else [f"{len(files)} files in {directory}"]:
            print(f"Wrote {entry}")
