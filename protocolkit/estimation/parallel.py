"""A thread pool whose results equal those of serial execution."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import TypeVar

import numpy as np

T = TypeVar("T")

_MAX_THREADS = 4
_LARGE_BLOCK_BYTES = 30_000_000
_is_within_task = ContextVar("is_within_task", default=False)


def run_tasks_in_order(tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
    """Yield the results of `tasks` in order.

    `tasks` is iterated in the caller's thread, so it may draw random numbers.
    """
    if _is_within_task.get():  # a nested call runs serially
        yield from (task() for task in tasks)
        return
    # Once it has freed a block this large, glibc keeps smaller ones for reuse. That saves a quarter of the time.
    np.empty(_LARGE_BLOCK_BYTES, dtype=np.uint8)
    thread_count = min(_MAX_THREADS, os.cpu_count() or 1)
    context = copy_context()  # which holds numpy's `errstate`
    context.run(_is_within_task.set, True)
    with ThreadPoolExecutor(thread_count) as pool:
        pending: deque[Future[T]] = deque()
        for task in tasks:
            pending.append(pool.submit(context.copy().run, task))
            if len(pending) > thread_count:  # no more are queued, so memory is bounded and Ctrl-C is prompt
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
