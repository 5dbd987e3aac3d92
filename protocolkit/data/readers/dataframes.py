"""Read the formats whose columns have types: a DataFrame and Parquet."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from protocolkit.data.arrow_arrays import trim_texts
from protocolkit.data.cells import Cells, Sheet
from protocolkit.data.read_log import ReadLog
from protocolkit.data.readers import layout
from protocolkit.data.readers.values import BOOLEAN_LABELS, build_cells
from protocolkit.plan.model import Plan

if TYPE_CHECKING:
    import pandas as pd


def read_frame(plan: Plan, log: ReadLog, frame: pd.DataFrame) -> Sheet:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"The data must be a file's path or a pandas DataFrame, not {type(frame).__name__}.")
    layout.check_size(log, *frame.shape)
    indices = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(indices) if indices else frame
    header = [str(name) for name in frame.columns]
    return build_sheet(
        locate_columns(plan, log, header), len(frame), lambda index: convert_series(header[index], frame.iloc[:, index])
    )


def read_parquet(plan: Plan, log: ReadLog, content: bytes) -> Sheet:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        header = file.schema_arrow.names
        row_count = file.metadata.num_rows
        layout.check_size(log, row_count, len(header))
        column_indices = locate_columns(plan, log, header)
        return build_sheet(
            column_indices, row_count, lambda index: _convert_array(header[index], file.read([header[index]]).column(0))
        )
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        log.raise_error(f"The file cannot be read as Parquet: {str(error)[:100]!r}.", "Export it again.")


def locate_columns(plan: Plan, log: ReadLog, header: Sequence[str]) -> dict[str, int]:
    if not header:
        layout.raise_empty_data(log)
    return layout.locate_declared_columns(plan, log, header)


def build_sheet(column_indices: Mapping[str, int], row_count: int, read_column: Callable[[int], Cells]) -> Sheet:
    cells = {index: read_column(index) for index in {0, *column_indices.values()}}
    columns = {key: cells[index] for key, index in column_indices.items()}
    return Sheet(columns=columns, first_column=cells[0], rows=cells[0].rows, is_empty=np.zeros(row_count, dtype=bool))


def convert_series(header: str, series: pd.Series[Any]) -> Cells:
    if series.dtype.name == "category":
        series = series.astype(object)
    if (
        series.dtype == object
        or series.dtype.kind not in "biufMO"
        or series.dtype.name.startswith(("period", "interval"))
    ):
        return build_cells(
            header, series.astype(object).where(series.notna(), None).tolist(), _build_row_numbers(len(series))
        )
    return _convert_array(header, pa.array(series, from_pandas=True))


def _convert_array(header: str, array: Any) -> Cells:
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    array.validate(full=True)
    data_type = array.type
    rows = _build_row_numbers(len(array))
    is_text = pa.types.is_string(data_type) or pa.types.is_large_string(data_type)
    if pa.types.is_floating(data_type):
        texts = _format_floats(array)
    elif (
        is_text or pa.types.is_integer(data_type) or pa.types.is_boolean(data_type) or pa.types.is_timestamp(data_type)
    ):
        texts = array.cast(pa.large_string())
    else:
        return build_cells(header, array.to_pylist(), rows)
    max_exact_integer = (
        2.0 ** (np.finfo(f"float{data_type.bit_width}").nmant + 1) if pa.types.is_floating(data_type) else np.inf
    )
    labels = BOOLEAN_LABELS if pa.types.is_boolean(data_type) else {}
    return Cells(
        header,
        trim_texts(texts.fill_null("")),
        rows,
        np.full(len(array), not is_text),
        labels,
        frozenset(),
        max_exact_integer,
    )


def _format_floats(array: Any) -> Any:
    """Return the floats of `array` as text, with integers in full, since they may be ids or levels."""
    doubles = array.cast(pa.float64())
    is_integer = pc.and_(pc.equal(doubles, pc.floor(doubles)), pc.less(pc.abs(doubles), 1e15))
    integers = pc.if_else(is_integer, doubles, None).cast(pa.int64()).cast(pa.large_string())
    return pc.coalesce(
        integers, pc.if_else(pc.or_(is_integer, pc.is_nan(doubles)), None, array).cast(pa.large_string())
    )


def _build_row_numbers(row_count: int) -> Any:
    return np.arange(1, row_count + 1)
