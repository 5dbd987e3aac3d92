"""The formats of an .xlsx sheet (ECMA-376, part 1, section 18). Its XML is parsed only if it can hold one."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from functools import cache
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from protocolkit.data.percentages import is_percent_format
from protocolkit.data.readers.sheet_formats import CellStyle, Formula, SheetFormats, is_sparse

BUILTIN_FORMATS = {9: "0%", 10: "0.00%"}

_PLAIN = CellStyle()
_TRUE = ("1", "true")
_NEEDS_PARSING = re.compile(rb"""hidden=["'][1t]|[ ]ht=["']0["']""")
_WIDE_COLUMN = re.compile(rb' r="([A-Z]{2,3})[0-9]')
_ROW_NUMBER = re.compile(rb'<row r="([0-9]+)"')


def read_xlsx_formats(archive: ZipFile, sheet_name: str) -> SheetFormats:
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    sheet = next(element for element in workbook.iterfind("{*}sheets/{*}sheet") if element.get("name") == sheet_name)
    relation = next(value for key, value in sheet.attrib.items() if key.endswith("}id"))
    content = archive.read(find_part(archive, "xl/_rels/workbook.xml.rels", relation))
    styles, struck_conditions = _read_styles(archive)
    struck_strings = _find_struck_strings(archive)
    if not (any(map(any, styles)) or struck_conditions or struck_strings or _may_have_formats(content)):
        return SheetFormats()
    scanner = _Scanner(styles, struck_conditions, struck_strings)
    scanner.scan(content)
    formats = scanner.formats
    # A library that cannot calculate stores 0 for every formula, and asks the spreadsheet to calculate on opening.
    if any(element.get("fullCalcOnLoad") in _TRUE for element in workbook.iterfind("{*}calcPr")):
        for column, formulas in formats.formulas.items():
            if not scanner.nonzero_results[column]:
                formats.uncalculated[column] = list(formulas)
    return formats


def find_part(archive: ZipFile, relationships: str, relation: str) -> str:
    """Return the archive path of the workbook's part with the id `relation`."""
    targets = {
        element.get("Id"): element.get("Target", "") for element in ElementTree.fromstring(archive.read(relationships))
    }
    path = posixpath.normpath(posixpath.join("/xl", targets[relation]))[1:]
    return {name.lower().replace("\\", "/"): name for name in archive.namelist()}[path.lower()]


def _may_have_formats(content: bytes) -> bool:
    if any(marker in content for marker in (b"<f>", b"<f ", b":f>", b":f ", b"<strike")):
        return True
    if (b"hidden=" in content or b'ht="0"' in content) and _NEEDS_PARSING.search(content):
        return True
    last_row = _ROW_NUMBER.match(content, max(content.rfind(b"<row "), 0))
    column_count = max(
        (_get_column_index(letters.decode()) + 1 for letters in set(_WIDE_COLUMN.findall(content))), default=26
    )
    return last_row is None or is_sparse(int(last_row[1]), column_count, content.count(b"</c>"))


def _read_styles(archive: ZipFile) -> tuple[list[CellStyle], set[str]]:
    """Return each cell style, and the ids of the conditional formats that strike through."""
    if "xl/styles.xml" not in archive.namelist():
        return [], set()
    root = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {str(key): code for key, code in BUILTIN_FORMATS.items()}
    codes |= {
        element.get("numFmtId", ""): element.get("formatCode", "") for element in root.iterfind("{*}numFmts/{*}numFmt")
    }
    struck_fonts = {str(index) for index, font in enumerate(root.iterfind("{*}fonts/{*}font")) if _is_struck(font)}
    styles = [
        CellStyle(
            is_percent_format(codes.get(element.get("numFmtId", "0"), "")), element.get("fontId", "0") in struck_fonts
        )
        for element in root.iterfind("{*}cellXfs/{*}xf")
    ]
    return styles, {str(index) for index, element in enumerate(root.iterfind("{*}dxfs/{*}dxf")) if _is_struck(element)}


def _find_struck_strings(archive: ZipFile) -> set[str]:
    """Return the indices of the shared strings of which a part is struck through."""
    content = archive.read("xl/sharedStrings.xml") if "xl/sharedStrings.xml" in archive.namelist() else b""
    strings = ElementTree.fromstring(content) if b"strike" in content else ()
    return {str(index) for index, string in enumerate(strings) if _is_struck(string)}


def _is_struck(element: ElementTree.Element) -> bool:
    return any(strike.get("val", "1") in _TRUE for strike in element.iterfind(".//{*}strike"))


@cache
def _get_column_index(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


class _Scanner:
    """Streams a sheet's XML into SheetFormats."""

    def __init__(self, styles: list[CellStyle], struck_conditions: set[str], struck_strings: set[str]) -> None:
        self.formats = SheetFormats()
        self.nonzero_results: Counter[int] = Counter()  # of formulas, by column
        self.styles = {str(index): style for index, style in enumerate(styles)}
        self.struck_conditions = struck_conditions
        self.struck_strings = struck_strings
        self.shared_formulas: dict[str, Formula] = {}
        self.row = -1
        self.column = -1
        self.cell: dict[str, str] = {}
        self.formula: dict[str, str] = {}
        self.texts: list[str] = []
        self.parser = expat.ParserCreate()

    def scan(self, content: bytes) -> None:
        self.parser.StartElementHandler = self._start_element
        self.parser.Parse(content, True)

    def _start_element(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        if name == "c":
            reference = attributes.get("r")
            self.column = _get_column_index(reference.rstrip("0123456789")) if reference else self.column + 1
            self.cell = attributes
        elif name in ("v", "is"):
            self.formats.add_cell(self.row, self.column, self.styles.get(self.cell.get("s", "0"), _PLAIN))
            self.texts.clear()
            if self.struck_strings and self.cell.get("t") == "s":
                self._collect_text()
        elif name == "strike" and attributes.get("val", "1") in _TRUE and self.cell:
            self.formats.struck[self.column].append(self.row)
        elif name == "row":
            self.row = int(attributes.get("r", self.row + 2)) - 1
            self.column = -1
            if attributes.get("hidden") in _TRUE or attributes.get("ht") == "0":
                self.formats.hidden_rows.append(self.row)
        elif name == "f" and self.cell:
            self.formula = attributes
            self._collect_text()
        elif name == "cfRule":
            self.formats.has_conditional_strike |= attributes.get("dxfId") in self.struck_conditions
        elif name == "extLst":  # its `f` elements are no cells
            self.cell = {}

    def _collect_text(self) -> None:
        """Handle text and closing tags until the cell ends. Few cells need that, and the callbacks are slow."""
        self.texts.clear()
        self.parser.CharacterDataHandler = self.texts.append
        self.parser.EndElementHandler = self._end_element

    def _end_element(self, name: str) -> None:
        name = name.rpartition(":")[2]
        if name == "f":
            text = "".join(self.texts)
            shared_id = self.formula.get("si", "")
            if text or shared_id not in self.shared_formulas:
                self.shared_formulas[shared_id] = Formula.parse(text, self.row)
            self.formats.formulas[self.column][self.row] = self.shared_formulas[shared_id]
            self.texts.clear()
        elif name == "c":
            result = "".join(self.texts).strip()
            if self.cell.get("t") == "s" and result in self.struck_strings:
                self.formats.struck[self.column].append(self.row)
            if not result and self.cell.get("t") != "str":
                self.formats.uncalculated[self.column].append(self.row)
            elif result != "0" and self.row in self.formats.formulas.get(self.column, ()):
                self.nonzero_results[self.column] += 1
            self.parser.CharacterDataHandler = None
            self.parser.EndElementHandler = None
