"""The formats of Excel's binary workbooks, .xls and .xlsb. Of a formula, only the position is read."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from zipfile import ZipFile

from protocolkit.data.percentages import is_percent_format
from protocolkit.data.readers.sheet_formats import CellStyle, SheetFormats
from protocolkit.data.readers.xlsx_formats import BUILTIN_FORMATS, find_part

# The record types and flags of [MS-XLSB].
_ROW_HEADER = 0
_CELLS_WITH_VALUE = range(2, 12)
_CELLS_WITH_FORMULA = range(8, 12)
_FONT = 43
_NUMBER_FORMAT = 44
_STYLE = 47
_SHEET = 156
_BEGIN_CELL_STYLES = 617
_ROW_IS_HIDDEN = 0x10
_FONT_IS_STRUCK = 0x08
# Those of [MS-XLS].
_XLS_FORMULA = 0x0006
_XLS_END = 0x000A
_XLS_SHEET = 0x0085


def read_xls_formats(content: bytes, sheet_name: str) -> SheetFormats:
    import xlrd

    try:
        workbook = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        sheet = workbook.sheet_by_name(sheet_name)
        codes = {key: entry.format_str or "" for key, entry in workbook.format_map.items()}
        styles = [
            CellStyle(
                is_percent_format(codes.get(style.format_key, "")),
                bool(workbook.font_list[style.font_index].struck_out),
            )
            for style in workbook.xf_list
        ]
        document = xlrd.compdoc.CompDoc(content, logfile=io.StringIO(), ignore_workbook_corruption=True)
        stream = document.get_named_stream("Workbook") or document.get_named_stream("Book")
    except Exception as error:  # xlrd has no single error class for a damaged file
        raise ValueError(str(error)) from error
    formats = SheetFormats(hidden_rows=sorted(row for row, row_info in sheet.rowinfo_map.items() if row_info.hidden))
    for row in range(sheet.nrows):
        for column, value in enumerate(sheet.row_values(row)):
            if value != "":
                formats.add_cell(row, column, styles[sheet.cell_xf_index(row, column)])
    # xlrd gives a formula's result as if it had been entered.
    worksheets = [
        body for record_type, body in _iterate_xls_records(stream, 0) if record_type == _XLS_SHEET and body[5] == 0
    ]
    for record_type, body in _iterate_xls_records(stream, struct.unpack_from("<I", worksheets[sheet.number])[0]):
        if record_type == _XLS_FORMULA:
            row, column = struct.unpack_from("<HH", body)
            formats.unread_formulas[column].add(row)
    return formats


def _iterate_xls_records(stream: bytes, offset: int) -> Iterator[tuple[int, bytes]]:
    """Yield the type and body of each record from `offset` to the end of its substream."""
    while True:
        record_type, size = struct.unpack_from("<HH", stream, offset)
        if record_type == _XLS_END:
            return
        yield record_type, stream[offset + 4 : offset + 4 + size]
        offset += 4 + size


def read_xlsb_formats(archive: ZipFile, sheet_name: str) -> SheetFormats:
    relations = {}
    for record_type, body in _iterate_records(archive.read("xl/workbook.bin")):
        if record_type == _SHEET:
            relation, offset = _read_string(body, 8)
            relations[_read_string(body, offset)[0]] = relation
    content = archive.read(find_part(archive, "xl/_rels/workbook.bin.rels", relations[sheet_name]))
    styles = dict(enumerate(_read_xlsb_styles(archive)))
    formats = SheetFormats()
    row = 0
    for record_type, body in _iterate_records(content):
        if record_type == _ROW_HEADER:
            row = struct.unpack_from("<I", body)[0]
            if body[11] & _ROW_IS_HIDDEN:
                formats.hidden_rows.append(row)
        elif record_type in _CELLS_WITH_VALUE:
            column, style = struct.unpack_from("<II", body)
            formats.add_cell(row, column, styles.get(style & 0xFFFFFF, CellStyle()))
            if record_type in _CELLS_WITH_FORMULA:
                formats.unread_formulas[column].add(row)
    return formats


def _read_xlsb_styles(archive: ZipFile) -> list[CellStyle]:
    codes = dict(BUILTIN_FORMATS)
    struck_fonts = []
    styles = list[CellStyle]()
    for record_type, body in _iterate_records(
        archive.read("xl/styles.bin") if "xl/styles.bin" in archive.namelist() else b""
    ):
        if record_type == _NUMBER_FORMAT:
            codes[struct.unpack_from("<H", body)[0]] = _read_string(body, 2)[0]
        elif record_type == _FONT:
            struck_fonts.append(bool(body[2] & _FONT_IS_STRUCK))
        elif record_type == _BEGIN_CELL_STYLES:  # those before it are the named styles
            styles.clear()
        elif record_type == _STYLE:
            _, number_format, font = struct.unpack_from("<HHH", body)
            styles.append(CellStyle(is_percent_format(codes.get(number_format, "")), struck_fonts[font]))
    return styles


def _iterate_records(content: bytes) -> Iterator[tuple[int, bytes]]:
    offset = 0
    while offset < len(content):
        record_type, offset = _read_varint(content, offset)
        size, offset = _read_varint(content, offset)
        yield record_type, content[offset : offset + size]
        offset += size


def _read_varint(content: bytes, offset: int) -> tuple[int, int]:
    """Return the number at `offset`, which has 7 bits in each byte, and the offset after it."""
    value = 0
    for index in range(4):
        value |= (content[offset + index] & 0x7F) << (7 * index)
        if content[offset + index] < 0x80:
            break
    return value, offset + index + 1


def _read_string(body: bytes, offset: int) -> tuple[str, int]:
    length = struct.unpack_from("<i", body, offset)[0]  # -1 for none
    end = offset + 4 + 2 * max(length, 0)
    return body[offset + 4 : end].decode("utf-16-le"), end
