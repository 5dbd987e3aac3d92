"""The formats of the sheets of an OpenDocument workbook."""

from __future__ import annotations

import re
from xml.parsers import expat
from zipfile import ZipFile

from protocolkit.data.readers.sheet_formats import CellStyle, Formula, SheetFormats

_OTHER_SHEET = re.compile(r"\[\$?[^.\]]+\.[^\]]*\]")
_MAX_REPEATS = 1_048_576
_CELLS = ("table:table-cell", "table:covered-table-cell")


def read_ods_formats(archive: ZipFile) -> dict[str, SheetFormats]:
    """Return the formats of every sheet, by name."""
    scanner = _Scanner()
    for part in ("styles.xml", "content.xml"):
        if part in archive.namelist():
            parser = expat.ParserCreate()
            parser.StartElementHandler = scanner.start_element
            parser.Parse(archive.read(part), True)
    return scanner.sheets


class _Scanner:
    def __init__(self) -> None:
        self.sheets: dict[str, SheetFormats] = {}
        self.formats = SheetFormats()
        self.struck_styles: set[str] = set()
        self.style_name = ""
        self.column_styles: list[str] = []
        self.rows = range(0)
        self.column = 0

    def start_element(self, name: str, attributes: dict[str, str]) -> None:
        if name in _CELLS:
            columns = range(self.column, self.column + int(attributes.get("table:number-columns-repeated", 1)))
            self.column = columns.stop
            if "office:value-type" in attributes or "table:formula" in attributes:
                self._add_cells(columns, attributes)
        elif name == "table:table-row":
            self.rows = range(self.rows.stop, self.rows.stop + int(attributes.get("table:number-rows-repeated", 1)))
            self.column = 0
            if attributes.get("table:visibility", "visible") != "visible" and self.rows.start < _MAX_REPEATS:
                self.formats.hidden_rows.extend(self.rows[:_MAX_REPEATS])
        elif name == "table:table":
            self.formats = self.sheets.setdefault(attributes.get("table:name", ""), SheetFormats())
            self.column_styles = []
            self.rows = range(0)
        elif name == "table:table-column":
            count = min(int(attributes.get("table:number-columns-repeated", 1)), 16_384)
            self.column_styles += [attributes.get("table:default-cell-style-name", "")] * count
        else:
            self._read_style(name, attributes)

    def _read_style(self, name: str, attributes: dict[str, str]) -> None:
        if name == "style:style":
            self.style_name = attributes.get("style:name", "")
            if attributes.get("style:parent-style-name") in self.struck_styles:
                self.struck_styles.add(self.style_name)
        elif name == "style:text-properties" and (line := attributes.get("style:text-line-through-style")):
            (self.struck_styles.discard if line == "none" else self.struck_styles.add)(self.style_name)
        elif name == "text:span" and attributes.get("text:style-name") in self.struck_styles:
            self.formats.struck[self.column - 1].append(self.rows.start)
        elif name == "calcext:condition":
            style_name = attributes.get("calcext:apply-style-name", "").replace("_", "_5f_").replace(" ", "_20_")
            self.formats.has_conditional_strike |= style_name in self.struck_styles

    def _add_cells(self, columns: range, attributes: dict[str, str]) -> None:
        formats = self.formats
        top = self.rows.start
        if len(self.rows) * len(columns) > _MAX_REPEATS:  # only its extent matters, as it will be refused
            formats.add_cell(self.rows[-1], columns[-1], CellStyle())
            return
        if (span := int(attributes.get("table:number-rows-spanned", 1))) > 1:
            formats.merges.append(((top, columns.start), (top + span - 1, columns.start)))
        text = attributes.get("table:formula")
        formula = text and Formula.parse(re.sub(r"\[\.|(?<=:)\.|\]", "", _OTHER_SHEET.sub("other!A1", text)), top)
        for column in columns:
            default = self.column_styles[column] if column < len(self.column_styles) else ""
            is_struck = attributes.get("table:style-name", default) in self.struck_styles
            style = CellStyle(attributes.get("office:value-type") == "percentage", is_struck)
            for row in self.rows:
                formats.add_cell(row, column, style)
                if formula:
                    formats.formulas[column][row] = formula
