"""Draw a concealed allocation list and reading orders, or allocate one participant by minimization."""

from __future__ import annotations

import argparse
from pathlib import Path

from protocolkit.api.protocol import load
from protocolkit.api.randomize import FORMATS
from protocolkit.cli.options import add_protocol_argument
from protocolkit.diagnostics import Finding, StudyError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_protocol_argument(parser)
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR", help="where to write (default: NAME-allocation beside the protocol)")
    add("--format", choices=FORMATS, default="csv", help="of the lists (default: csv)")
    add("--participants", type=int, metavar="N", help="participants, clusters or cases (default: the sample size)")
    add("--participant", metavar="ID", help="under minimization, the one to allocate")
    add(
        "--with",
        type=_parse_level,
        action="append",
        default=[],
        dest="levels",
        metavar="VARIABLE=LEVEL",
        help="one for each of `strata`",
    )
    add("--secret", type=Path, metavar="FILE", help="the secret of an earlier draw, if it is not in DIR")
    add("--restart", metavar="REASON", help="abandon the allocation that was drawn, and draw another from a new secret")


def _parse_level(text: str) -> tuple[str, str]:
    name, separator, level = text.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"{text!r} is not VARIABLE=LEVEL")
    return name.strip(), level


def run(options: argparse.Namespace) -> int:
    levels = dict(options.levels)
    if len(levels) < len(set(options.levels)):
        raise StudyError(Finding(rule="allocation", message="--with gives one variable two levels."))
    result = load(options.protocol).randomize(
        options.out,
        participants=options.participants,
        participant=options.participant,
        levels=levels,
        secret=options.secret,
        restart=options.restart,
        formats=[options.format],
    )
    print(result)
    return 0
