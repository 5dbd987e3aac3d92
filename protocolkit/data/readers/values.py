"""Convert the Python values of a workbook, or of a DataFrame's mixed column, to cells."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from protocolkit.data.arrow_arrays import build_text_array, trim_texts
from protocolkit.data.cells import Cells
from protocolkit.data.table import Column

BOOLEAN_LABELS = {"true": "1", "false": "0"}


def convert_to_text(value: Any) -> str:
    if isinstance(value, float):
        # A spreadsheet shows 15 digits, so that its 0.1 + 0.2 is 0.3.
        return "" if value != value else f"{value + 0.0:.15g}"
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return "" if value is None else str(value)


def build_cells(header: str, values: Sequence[Any], rows: Column) -> Cells:
    typed = np.array([not isinstance(value, str) for value in values], dtype=bool)
    texts = build_text_array([value if type(value) is str else convert_to_text(value) for value in values])
    return Cells(header, trim_texts(texts), rows, typed, BOOLEAN_LABELS if bool in set(map(type, values)) else {})
