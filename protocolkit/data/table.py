"""The typed table that every reader gives and every analysis takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any]
Columns = Mapping[str, Column]

# Missing is NaN. Indeterminate is infinite, so that arithmetic which overlooks it cannot give a plausible number.
INDETERMINATE = np.inf


@dataclass(frozen=True, kw_only=True)
class Table:
    """One float column for each variable, derived ones included.

    A level is its index (binary: 0 and 1), a date its days since 1970, and an id its rank among the sorted ids.
    """

    columns: Columns
    participant: Column  # integers that are equal for the rows of one participant
    row_numbers: Column  # as the user's spreadsheet shows them
    name: str
    sha256: str
    adjustments: Mapping[str, int] = field(default_factory=dict)  # what reading skipped or changed, in words, counted
    id_texts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by code; only of a review's studies
    headers: frozenset[str] = frozenset()  # the normalized header of every column of the file, declared or not
    corrections: frozenset[str] = frozenset()  # the keys of CORRECTIONS that apply to this file
    placeholders: Column | None = None  # mask of the rows that stand for a participant without any lesion or visit
    file_rows: Mapping[str, Any] = field(default_factory=dict)  # `flow.file` of results.json; empty if none was skipped

    def __len__(self) -> int:
        return len(self.participant)


def count_distinct(codes: Column) -> int:
    return int(np.count_nonzero(np.bincount(codes)))
