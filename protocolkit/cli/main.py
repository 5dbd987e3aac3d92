"""The `protocolkit` command. Exit status: 0 success, 1 an error in the user's files, 2 a usage error."""

from __future__ import annotations

import argparse
import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict

from protocolkit.cli.commands import check, lock, new, randomize, rehearse, render, run, sheet, size, verify
from protocolkit.cli.options import print_json
from protocolkit.diagnostics import StudyError

COMMANDS = {
    "check": check,
    "lock": lock,
    "new": new,
    "randomize": randomize,
    "rehearse": rehearse,
    "render": render,
    "run": run,
    "sheet": sheet,
    "size": size,
    "verify": verify,
}
EXIT_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="protocolkit", description="A clinical study from one YAML protocol.")
    parser.add_argument("--version", action="store_true", help="print the version and stop")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    # By default, garbage collection takes 9% of this process's time for a report and 8% more at exit, which would
    # miss the target in docs/performance.md.
    atexit.register(gc.freeze)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console may not encode every character. A file or a pipe would get the locale's code page on Windows.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    parser = build_parser()
    options = parser.parse_args(arguments)
    if options.version:
        from importlib.metadata import version

        print(f"protocolkit {version('protocolkit')}")
        return 0
    if "run" not in options:
        parser.error("name a command; --help lists them")
    try:
        status = _run_command(options)
        sys.stdout.flush()
        return status
    except OSError as error:
        # The reader, such as `head`, closed the pipe. Windows reports that as EINVAL.
        if error.errno not in (errno.EPIPE, errno.EINVAL) or error.filename:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return EXIT_INTERRUPTED


def _run_command(options: argparse.Namespace) -> int:
    try:
        return int(options.run(options))
    except StudyError as error:
        if getattr(options, "json", False):
            print_json({"findings": [asdict(finding) for finding in error.findings]})
        else:
            print(error, file=sys.stderr)
        return 1
