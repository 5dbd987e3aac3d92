"""The parent's end of the PDF worker process: its start, its requests and their timeout."""

from __future__ import annotations

import os
import pickle
import platform
import sys
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from importlib.resources import files
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, Any, Self, cast

from protocolkit.diagnostics import Finding, StudyError

if TYPE_CHECKING:
    from subprocess import Popen

DEFAULT_TIMEOUT_SECONDS = 600
MAX_DOCUMENTS_PER_PROCESS = 10  # the worker retains about 0.7 MB for each report, even after garbage collection
# The loader's own defaults, and Homebrew's directory on Apple silicon, which it does not search.
_MACOS_LIBRARY_PATH = "/opt/homebrew/lib:/usr/local/lib:/usr/lib"


class PdfWorker:
    """A process that lays out PDFs, one request at a time. Threads may share it, and it restarts after a failure.

    `timeout` is the longest time that one layout may take, in seconds. Close it, or use it in a `with` statement.
    """

    def __init__(self, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> None:
        if not 0 < timeout <= threading.TIMEOUT_MAX:
            raise ValueError(f"timeout must be a positive, finite number of seconds, not {timeout!r}")
        self.timeout = timeout
        self._lock = threading.Lock()
        self._resources = ExitStack()
        self._is_closed = False
        self._document_count = 0
        self._process = self._start_process()  # WeasyPrint loads while the caller is still computing

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def close(self) -> None:
        """End the process. A render that still uses it fails."""
        self._is_closed = True
        self._process.kill()  # ends a request that holds the lock
        with self._lock:
            self._stop_process()

    def send_request(self, html: str, figures: Mapping[str, bytes] | None) -> dict[str, Any]:
        """Return the response of `pdf_worker.handle_request`. Raise StudyError if the process exits or times out."""
        with self._lock:
            if self._is_closed:
                raise ValueError("The PdfWorker is closed.")
            if self._process.poll() is not None or self._document_count >= MAX_DOCUMENTS_PER_PROCESS:
                self._stop_process()
                self._process = self._start_process()
                self._document_count = 0
            if figures is not None:
                self._document_count += 1
            process = self._process
            has_timed_out = threading.Event()

            def kill_process() -> None:
                has_timed_out.set()
                process.kill()
                process.wait()

            timer = threading.Timer(self.timeout, kill_process)
            timer.start()
            try:
                pickle.dump((html, figures), cast(IO[bytes], process.stdin))
                cast(IO[bytes], process.stdin).flush()
                return cast(dict[str, Any], pickle.load(cast(IO[bytes], process.stdout)))
            except (EOFError, OSError, pickle.UnpicklingError):  # a closed pipe is EINVAL on Windows
                status = process.wait()  # the timer still bounds this wait
            finally:
                timer.cancel()
                timer.join()
            cause = f"exited with status {status}, perhaps for lack of memory"
            if has_timed_out.is_set():
                cause = f"exceeded its timeout of {self.timeout:g} s"
            message = f"The PDF worker {cause}. No files were written."
            raise StudyError(Finding(rule="file", message=message, remedy="`--format html` needs no layout."))

    def _start_process(self) -> Popen[bytes]:
        from subprocess import PIPE, Popen

        # A killed process would leave a stylesheet's fonts in the system's temporary directory.
        environment = _build_environment(self._resources.enter_context(TemporaryDirectory()))
        # -P keeps the script's directory off the module path, where its files could hide the standard library's.
        command = [sys.executable, "-P", str(files("protocolkit.rendering") / "pdf_worker.py")]
        return self._resources.enter_context(Popen(command, stdin=PIPE, stdout=PIPE, env=environment))

    def _stop_process(self) -> None:
        self._process.kill()
        with suppress(OSError):  # closing flushes what a dead process never read
            cast(IO[bytes], self._process.stdin).close()
        self._resources.close()


def _build_environment(temporary_directory: str) -> dict[str, str]:
    environment = {**os.environ, "TMPDIR": temporary_directory}
    if platform.system() == "Darwin":
        paths = (environment.get("DYLD_FALLBACK_LIBRARY_PATH"), _MACOS_LIBRARY_PATH)
        environment["DYLD_FALLBACK_LIBRARY_PATH"] = ":".join(filter(None, paths))
    return environment
