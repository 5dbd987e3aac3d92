"""SPSS, Stata and SAS files."""

from __future__ import annotations

import codecs
import io
import subprocess
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from protocolkit.data.arrow_arrays import build_text_array, factorize_texts, take_texts
from protocolkit.data.cells import Cells, Sheet
from protocolkit.data.percentages import should_scale_percentages
from protocolkit.data.read_log import ReadLog
from protocolkit.data.readers import layout
from protocolkit.data.readers.dataframes import build_sheet, convert_series, locate_columns
from protocolkit.data.readers.display_formats import find_time_format, is_sas_percent_format
from protocolkit.data.readers.values import convert_to_text
from protocolkit.plan.levels import parse_finite_number
from protocolkit.plan.model import NUMERIC, Plan, Variable

if TYPE_CHECKING:
    import pandas as pd

STATISTICAL_FORMATS = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
_ICONV_NAMES = {"mac-roman": "macintosh", "utf-8-sig": "utf-8", "shift-jis": "shift_jis"}  # where Python's differ


def read_statistical_file(plan: Plan, log: ReadLog, content: bytes, suffix: str) -> Sheet:
    import pyreadstat

    file_format = STATISTICAL_FORMATS[suffix]
    read_file = getattr(pyreadstat, f"read_{file_format}")
    # The library converts only the commonest date formats.
    options: dict[str, Any] = {"disable_datetime_conversion": True}
    if file_format not in ("por", "xport"):
        options["user_missing"] = True
    if plan.data.encoding and file_format != "por":
        encoding = codecs.lookup(plan.data.encoding).name.replace("_", "-")
        options["encoding"] = _ICONV_NAMES.get(encoding, encoding)
    remedy = "Export it again, or save it as CSV."
    if file_format in ("sav", "por") and _crashes_reader(file_format, content):
        log.raise_error(f"The file cannot be read as {suffix}: its header is damaged.", remedy)
    try:
        _, metadata = read_file(io.BytesIO(content), metadataonly=True, **options)
        layout.check_size(log, metadata.number_rows or 0, metadata.number_columns)
        header = metadata.column_names
        if None in header:
            log.raise_error(f"The file cannot be read as {suffix}: a variable has no name.", remedy)
        column_indices = locate_columns(plan, log, header)
        frame, metadata = read_file(
            io.BytesIO(content), usecols=[header[index] for index in {0, *column_indices.values()}], **options
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError, LookupError) as error:
        log.raise_error(f"The file cannot be read as {suffix}: {str(error)[:100]!r}.", remedy)
    variables = layout.get_column_variables(plan, header)
    return build_sheet(
        column_indices,
        len(frame),
        lambda index: _read_column(log, file_format, frame[header[index]], metadata, variables[index]),
    )


def _crashes_reader(file_format: str, content: bytes) -> bool:
    """Return whether reading the header of `content` kills a subprocess.

    Changing one byte of an SPSS header can cause a segmentation fault in pyreadstat 1.3.9, which cannot be caught.
    """
    program = (
        "import io, sys, pyreadstat\n"
        f"pyreadstat.read_{file_format}(io.BytesIO(sys.stdin.buffer.read()), metadataonly=True, output_format='dict')"
    )
    process = subprocess.run([sys.executable, "-P", "-c", program], input=content, capture_output=True, check=False)
    return process.returncode not in (0, 1)  # an exception gives 1, and is raised again here


def _read_column(
    log: ReadLog, file_format: str, series: pd.Series[Any], metadata: Any, variable: Variable | None
) -> Cells:
    name = str(series.name)
    storage_type = metadata.readstat_variable_types[name]
    labels = metadata.variable_value_labels.get(name, {})
    ranges = metadata.missing_ranges.get(name, ())
    if storage_type == "string":
        user_missing = frozenset(span["lo"].strip() for span in ranges)
        labels = {str(code).strip(): label.strip() for code, label in labels.items()}
        return replace(convert_series(name, series), labels=labels, user_missing=user_missing)
    letters = metadata.missing_user_values.get(name, ())
    is_letter = series.isin(letters).to_numpy()
    numbers = series.mask(is_letter).astype("float32" if storage_type == "float" else "float64")
    display_format = metadata.original_variable_types.get(name) or ""
    if variable and variable.type in NUMERIC and is_sas_percent_format(display_format) and numbers.notna().any():
        rows = np.flatnonzero(numbers.notna()) + 1
        if should_scale_percentages(log, variable, numbers.dropna().to_numpy(), np.zeros(0), rows):
            numbers = (numbers * 100).round(12)
    cells = convert_series(name, numbers)
    time_format = find_time_format(
        file_format, display_format, is_date=variable is not None and variable.type == "date"
    )
    if not (letters or ranges or time_format):
        return replace(cells, labels={_format_code(code): label.strip() for code, label in labels.items()})

    unique_texts, codes = factorize_texts(cells.texts)
    texts: list[str] = unique_texts.to_pylist()
    values = [parse_finite_number(text) for text in texts]
    time_texts = {}
    if time_format:
        time_texts = {
            text: time_format.format_value(value)
            for text, value in zip(texts, values, strict=True)
            if value is not None
        }
    texts = [time_texts.get(text, text) for text in texts]
    user_missing = frozenset(
        text
        for text, value in zip(texts, values, strict=True)
        if value is not None and any(span["lo"] <= value <= span["hi"] for span in ranges)
    )
    codes = codes.copy()
    for letter in letters:
        codes[(series == letter).to_numpy()] = len(texts)
        texts.append(_format_code(letter))
    return replace(
        cells,
        texts=take_texts(build_text_array(texts), codes),
        labels={time_texts.get(text := _format_code(code), text): label.strip() for code, label in labels.items()},
        user_missing=user_missing.union(map(_format_code, letters)),
    )


def _format_code(code: Any) -> str:
    """Return `code` as text. pyreadstat gives Stata's .m as "m", so restore the point to keep it from any level."""
    return f".{code}" if isinstance(code, str) else convert_to_text(code)
