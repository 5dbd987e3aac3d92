"""Open a workbook of any format, and load the values (with calamine) and the formats of its sheets."""

from __future__ import annotations

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from protocolkit.data.read_log import ReadLog, quote_cell
from protocolkit.data.readers.binary_formats import read_xls_formats, read_xlsb_formats
from protocolkit.data.readers.ods_formats import read_ods_formats
from protocolkit.data.readers.sheet_formats import SheetFormats
from protocolkit.data.readers.xlsx_formats import read_xlsx_formats

MAX_UNPACKED_BYTES = 1_000_000_000
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError)
_CONTENT_ERRORS = (CalamineError, ParseError, ExpatError, struct.error, ValueError, LookupError, StopIteration)


class WorkbookFile:
    def __init__(self, log: ReadLog, content: bytes, suffix: str) -> None:
        self.log = log
        self.content = content
        self.suffix = suffix
        with self._report_errors():
            self.archive = self._open_archive() if content.startswith(b"PK") else None
            is_ods = self.archive is not None and "content.xml" in self.archive.namelist()
            # Calamine loads all the sheets of an OpenDocument workbook on opening it.
            self.ods_formats = read_ods_formats(self.archive) if self.archive and is_ods else None
            for name, formats in (self.ods_formats or {}).items():
                self._check_extent(name, formats)
            self.book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [entry for entry in self.book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
        self.names = [entry.name for entry in sheets]
        self.visible_names = [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible] or self.names

    def load_sheet(self, name: str) -> tuple[CalamineSheet, SheetFormats]:
        with self._report_errors():
            formats = self._read_formats(name)
            self._check_extent(name, formats)
            sheet = self.book.get_sheet_by_name(name, load_merged_cells=self.ods_formats is None)
            if self.ods_formats is None:
                formats.merges = sheet.merged_cell_ranges
        return sheet, formats

    def _read_formats(self, name: str) -> SheetFormats:
        if self.archive is None:
            return read_xls_formats(self.content, name)
        if self.ods_formats is not None:
            return self.ods_formats[name]
        is_binary = "xl/workbook.bin" in self.archive.namelist()
        return (read_xlsb_formats if is_binary else read_xlsx_formats)(self.archive, name)

    def _open_archive(self) -> zipfile.ZipFile:
        archive = zipfile.ZipFile(io.BytesIO(self.content))
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            message = f"The workbook unpacks to {size / 1e9:.1f} GB; the limit is {MAX_UNPACKED_BYTES / 1e9:g} GB."
            self.log.raise_error(message, "Save the sheet with the data as CSV.")
        if damaged := archive.testzip():  # as is a part that understates its size
            raise zipfile.BadZipFile(f"{damaged} is damaged")
        return archive

    def _check_extent(self, name: str, formats: SheetFormats) -> None:
        if formats.has_stray_cell:
            message = (
                f"The sheet {quote_cell(name)} has a stray cell far from the table: its {formats.value_count:,} values "
                f"reach to row {formats.last_row + 1} and column {formats.last_column + 1}."
            )
            self.log.raise_error(
                message, "Delete the rows below the table and the columns to its right. Ctrl+End shows them."
            )

    @contextmanager
    def _report_errors(self) -> Iterator[None]:
        try:
            yield
        except (*_ARCHIVE_ERRORS, *_CONTENT_ERRORS) as error:
            remedy = "Remove any password, and save it again as .xlsx or CSV."
            if self.suffix == ".xls":
                remedy += " Some systems export text or a web page under this ending."
            self.log.raise_error(f"The file cannot be read as a workbook: {str(error)[:100]!r}.", remedy)
