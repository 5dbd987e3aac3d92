"""Simulation in chunks of studies. Each chunk has its own seed, so results do not depend on the thread count."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from protocolkit.estimation.parallel import run_tasks_in_order

T = TypeVar("T")

# Work is counted in rows, as `Model.cost` is. No clock is read, so a result is the same on any computer.
_WORK_PER_CHUNK = 200_000
_MAX_STUDIES_PER_CHUNK = 5000


def run_in_chunks(task: Callable[[int, int], T], study_count: int, work: float) -> Iterator[T]:
    """Yield `task(count, chunk_index)` for the chunks of `study_count` studies, in order. `work` is per study."""
    chunk_size = int(np.clip(_WORK_PER_CHUNK / work, 1, _MAX_STUDIES_PER_CHUNK))
    starts = range(0, study_count, chunk_size)
    return run_tasks_in_order(
        partial(task, min(chunk_size, study_count - start), chunk) for chunk, start in enumerate(starts)
    )
