"""Small invented workbooks for tests."""

import io
import zipfile

import openpyxl


def xlsx(rows, edit=lambda sheet: None):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(stream)
    return stream.getvalue()


def ods(cells, styles=""):
    """Each of `cells` is the XML of a row, or of its cells."""
    rows = "".join(row if "<table:table-row" in row else f"<table:table-row>{row}</table:table-row>" for row in cells)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        table = f'<table:table table:name="Data">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:document-content>{styles}{table}</office:document-content>")
    return stream.getvalue()


def replace_in_part(content, part, old, new):
    """Return the archive `content` with the bytes `old` replaced by `new` in its member `part`."""
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(stream, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new) if name == part else source.read(name))
    return stream.getvalue()
