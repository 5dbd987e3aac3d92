"""An Article as a Word file, with real headings, lists, tables, captions and page fields."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any
from zipfile import BadZipFile

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.files import read_bytes
from protocolkit.presentation.blocks import (
    FULL_WIDTH,
    Block,
    Fields,
    Figure,
    Heading,
    Items,
    Paragraph,
    Row,
    Table,
    mark_strong,
)
from protocolkit.presentation.plotting import ACCENT_COLOUR
from protocolkit.rendering.article import Article
from protocolkit.rendering.html_writer import MAX_ASSET_BYTES
from protocolkit.rendering.layout import PAPER_SIZES, Layout
from protocolkit.rendering.table_panels import MAX_LINE_CHARACTERS, MIN_TEXT_COLUMN_CHARACTERS, split_into_panels

FIGURE_SCALE = 0.88  # two of ordinary height then share a page
SERIF = "Times New Roman"
SANS = "Arial"
# Font, size, bold, and the space before and after, in points.
_STYLES = {
    "Normal": (SERIF, 11, False, 0, 6),
    "Title": (SANS, 19, True, 0, 10),
    "Subtitle": (SANS, 10, True, 0, 6),
    "Heading 1": (SANS, 13, True, 16, 5),
    "Heading 2": (SANS, 11, True, 12, 3),
    "Heading 3": (SANS, 10, True, 10, 3),
    "Caption": (SANS, 9, False, 8, 5),
    "List Bullet": (SERIF, 11, False, 0, 3),
    "Numbered": (SERIF, 11, False, 0, 3),
    "Table Text": (SANS, 8.5, False, 2, 2),
    "Note": (SANS, 8, False, 3, 10),
    "Notice": (SANS, 9.5, True, 6, 8),
    "Signature Line": (SANS, 9, False, 26, 4),
    "Header": (SANS, 8, False, 0, 0),
    "Footer": (SANS, 8, False, 0, 0),
}
_PARAGRAPH_STYLES = {"title": "Title", "kicker": "Subtitle", "note": "Note", "notice": "Notice"}


def build_docx(article: Article, layout: Layout, figures: Mapping[str, bytes], logo: bytes | None) -> bytes:
    """Return `article` as a Word file. `figures` holds each figure as PNG, by the id of its block."""
    writer = _DocxWriter(article, _create_document(layout), figures)
    document = writer.document
    section = document.sections[0]
    if article.banner:
        writer.write_text(section.header.add_paragraph(style="Notice"), article.banner)
    footer = section.footer.add_paragraph(f"{article.kind} · page ", style="Footer")
    _add_field(footer, "PAGE")
    if logo:
        document.add_picture(io.BytesIO(logo), height=Mm(14))
    for block_id, block in article.blocks.items():
        _add_bookmark(writer.add_block(block_id, block), block_id)
    properties = document.core_properties
    properties.title = article.title[:255]
    properties.author = properties.last_modified_by = properties.comments = ""
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def _create_document(layout: Layout) -> Any:
    """Return an empty document. A reference.docx in `layout.templates` keeps its styles, page and letterhead."""
    reference_path = path if layout.templates and (path := layout.templates / "reference.docx").exists() else None
    try:
        document: Any = docx.Document(
            io.BytesIO(read_bytes(reference_path, MAX_ASSET_BYTES)) if reference_path else None
        )
    except (BadZipFile, KeyError, ValueError):
        remedy = "Save it from Word as a document (.docx)."
        raise StudyError(
            Finding(rule="template", file=str(reference_path), message="Not a Word file.", remedy=remedy)
        ) from None
    document.element.body.clear_content()
    for name, (font, size, bold, before, after) in _STYLES.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        elif reference_path:
            continue
        style = document.styles[name]
        style.element._remove_rPr()  # its theme font would override a named one
        style.font.name = font
        style.font.size = Pt(size)
        style.font.bold = bold
        style.font.color.rgb = RGBColor.from_string(
            ACCENT_COLOUR[1:] if name in ("Heading 1", "Subtitle") else "000000"
        )
        spacing = style.paragraph_format
        spacing.space_before = Pt(before)
        spacing.space_after = Pt(after)
        spacing.line_spacing = 1.08
    if not reference_path:
        section = document.sections[0]
        (width, height) = PAPER_SIZES[layout.paper]
        section.page_width = Mm(width)
        section.page_height = Mm(height)
        section.left_margin = section.right_margin = (Mm(width) - Inches(FULL_WIDTH)) // 2
    return document


def _create_element(tag: str, **attributes: object) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})


def _add_field(paragraph: Any, instruction: str) -> None:
    """Append the field `instruction`, a page number that the word processor fills in."""
    for part in ("begin", None, "separate", "end"):
        element = _create_element("fldChar", fldCharType=part) if part else _create_element("instrText")
        if part is None:
            element.text = instruction
        elif part == "begin" and instruction != "PAGE":
            element.set(qn("w:dirty"), "true")
        paragraph.add_run()._r.append(element)


def _add_bookmark(paragraph: Any, block_id: str) -> None:
    paragraph._p.insert(
        int(paragraph._p.pPr is not None), _create_element("bookmarkStart", id=block_id[1:], name=block_id)
    )
    paragraph._p.append(_create_element("bookmarkEnd", id=block_id[1:]))


def _add_borders(cell: Any, *sides: str) -> None:
    borders = _create_element("tcBorders")
    borders.extend(_create_element(side, val="single", sz=6, color="000000") for side in sides)
    cell._tc.get_or_add_tcPr().append(borders)


class _DocxWriter:
    def __init__(self, article: Article, document: Any, figures: Mapping[str, bytes]) -> None:
        self.article = article
        self.document = document
        self.figures = figures
        self.style_ids = {name: document.styles[name].style_id for name in _STYLES}  # a look-up by name is slow

    def write_text(self, paragraph: Any, text: str) -> Any:
        for run in self.article.iter_runs(text):
            if "page" in run.styles:
                _add_field(paragraph, f"PAGEREF {run.target} \\h")
                continue
            docx_run = paragraph.add_run(run.text)
            if run.styles:
                docx_run.bold = "strong" in run.styles or None
                docx_run.italic = "em" in run.styles or None
                docx_run.font.highlight_color = WD_COLOR_INDEX.YELLOW if "gap" in run.styles else None
                docx_run.font.name = "Courier New" if "code" in run.styles else None
        return paragraph

    def add_paragraph(self, text: str, style: str = "Normal", paragraph: Any = None) -> Any:
        paragraph = paragraph or self.document.add_paragraph()
        paragraph._p.style = self.style_ids[style]
        return self.write_text(paragraph, text)

    def add_block(self, block_id: str, block: Block) -> Any:
        """Append `block`, and return its first paragraph."""
        label = mark_strong(f"{self.article.labels[block_id]}. ") if block_id in self.article.labels else ""
        match block:
            case Heading():
                heading = self.add_paragraph(block.text, f"Heading {block.level}")
                heading.paragraph_format.page_break_before = block.new_page or None
                return heading
            case Paragraph(style="signature"):
                line = self.add_paragraph(f"{'_' * 92}\n{block.text}", "Signature Line")
                for inches in (2.6, 5.2):
                    line.paragraph_format.tab_stops.add_tab_stop(Inches(inches))
                return line
            case Paragraph():
                paragraph = self.add_paragraph(block.text, _PARAGRAPH_STYLES.get(block.style, "Normal"))
                paragraph.paragraph_format.keep_with_next = block.style == "lead-in" or block.text.endswith(":") or None
                return paragraph
            case Items():
                return self._add_items(block)[0]
            case Fields():
                paragraphs = [self.add_paragraph(f"{mark_strong(f'{name}:')} {text}") for name, text in block.entries]
                return paragraphs[0]
            case Table():
                return self._add_table(block, label)
        assert isinstance(block, Figure)
        figure_paragraph = self.document.add_paragraph()
        picture = figure_paragraph.add_run().add_picture(
            io.BytesIO(self.figures[block_id]), width=Inches(FIGURE_SCALE * block.size[0])
        )
        picture._inline.docPr.set("descr", self.article.plain(block.caption))
        figure_paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        figure_paragraph.paragraph_format.keep_with_next = True
        self.add_paragraph(label + block.caption, "Caption").paragraph_format.keep_together = True
        return figure_paragraph

    def _add_items(self, block: Items) -> list[Any]:
        if not block.numbered:
            return [self.add_paragraph(entry, "List Bullet") for entry in block.entries]
        # Typed numbers, since the citations in the text are fixed and must keep matching them.
        paragraphs = [
            self.add_paragraph(f"{number}.\t{entry}", "Numbered") for number, entry in enumerate(block.entries, 1)
        ]
        for paragraph in paragraphs:
            paragraph.paragraph_format.left_indent = Mm(8)
            paragraph.paragraph_format.first_line_indent = Mm(-8)
        return paragraphs

    def _add_table(self, block: Table, label: str) -> Any:
        caption = self.add_paragraph(label + block.caption, "Caption")
        caption.paragraph_format.keep_with_next = True
        for index, panel in enumerate(parts := split_into_panels(block, self.article.plain), 1):
            self._add_panel(panel)
            self.add_paragraph(block.note if index == len(parts) else "", "Note")
        return caption

    def _add_panel(self, block: Table) -> None:
        table = self.document.add_table(0, len(block.header))
        column_count = len(block.header)
        body = block.body
        table.autofit = False
        for column, fraction in zip(table.columns, self._compute_width_fractions(block), strict=True):
            column.width = Inches(FULL_WIDTH * fraction)
        header_rows = [*([block.spanners] if block.spanners else []), [(text, 1) for text in block.header]]
        rows = [
            [(row.cells[0], column_count)]
            if len(row.cells) == 1
            else [(text, 1) for text in (*row.cells, *[""] * (column_count - len(row.cells)))]
            for row in body
        ]
        for index, (cells, row) in enumerate(
            zip(header_rows + rows, [Row((), bold=True)] * len(header_rows) + body, strict=True)
        ):
            table_row = table.add_row()
            row_properties = ["cantSplit", "tblHeader"] if index < len(header_rows) else ["cantSplit"]
            table_row._tr.get_or_add_trPr().extend(map(_create_element, row_properties))
            is_last = index == len(header_rows) + len(rows) - 1
            keep_with_next = (
                index < len(header_rows) or len(cells) == 1 or (bool(block.note) if is_last else len(rows) <= 10)
            )
            self._fill_cells(table_row.cells, cells, row, block, keep_with_next)
            has_border = {"top": index == 0, "bottom": index == len(header_rows) - 1 or is_last}
            if sides := [side for side in has_border if has_border[side]]:
                for cell in {id(cell._tc): cell for cell in table_row.cells}.values():
                    _add_borders(cell, *sides)

    def _fill_cells(self, cells: Any, entries: Any, row: Row, table: Table, keep_with_next: bool) -> None:
        column_index = 0
        style = "Table Text" if table.caption else "Normal"  # without a caption, it is a form
        for text, span in entries:
            cell = cells[column_index].merge(cells[column_index + span - 1]) if span > 1 else cells[column_index]
            is_bold = row.bold or (len(entries) == 1 and span > 1)
            paragraph = self.add_paragraph(mark_strong(text) if is_bold else text, style, cell.paragraphs[0])
            paragraph.paragraph_format.keep_with_next = keep_with_next or None
            if column_index >= table.text_columns:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER if span > 1 else WD_ALIGN_PARAGRAPH.RIGHT
            elif column_index == 0 and row.indent:
                paragraph.paragraph_format.left_indent = Mm(3)
            column_index += span

    def _compute_width_fractions(self, block: Table) -> list[float]:
        widths = list(block.widths)
        if not widths:
            widths = [3.0 + max(map(len, self.article.plain(text).split()), default=2) for text in block.header]
            for row in (row for row in block.body if len(row.cells) > 1):
                for index, text in enumerate(row.cells):
                    longest = max(map(len, self.article.plain(text).splitlines()), default=0)
                    widths[index] = max(widths[index], 3.0 + min(longest, 32))
            # Words can wrap and numbers cannot, so in a full table the text columns shrink.
            text_widths = widths[: block.text_columns]
            number_widths = widths[block.text_columns :]
            if sum(text_widths) > (
                available_width := max(MAX_LINE_CHARACTERS - sum(number_widths), MIN_TEXT_COLUMN_CHARACTERS)
            ):
                widths = [*(width * available_width / sum(text_widths) for width in text_widths), *number_widths]
        return [width / sum(widths) for width in widths]
