import io
import socket
import subprocess
import sys

import docx
import numpy as np
import pytest
from matplotlib.figure import Figure as Canvas
from PIL import Image
from pypdf import PdfReader

from protocolkit import StudyError
from protocolkit.presentation import plotting
from protocolkit.presentation.blocks import Figure, Heading, Paragraph, Row, Table, cite_exhibits
from protocolkit.presentation.markup import parse_markdown
from protocolkit.rendering.article import Article
from protocolkit.rendering.figure_files import build_figure_exporter
from protocolkit.rendering.layout import Layout
from protocolkit.rendering.output_files import render_article_files
from protocolkit.rendering.pagination import compute_page_gaps, find_best_arrangement, find_keep_with_next_rows


def render_files(blocks, formats=("html",), banner="", **layout):
    article = Article(name="report", title="Title", blocks=blocks, references={}, kind="Report", banner=banner)
    return render_article_files(article, formats, Layout(**layout))


def read_pages(output_files):
    return PdfReader(io.BytesIO(output_files["report.pdf"])).pages


def test_render_user_markup_stays_literal_text(tmp_path):
    Image.new("RGB", (4, 4)).save(image_path := tmp_path / "own.png")
    texts = [
        "<script>alert(1)</script>",
        "{{ 7 * 7 }}",
        '<img src="own.png">',
        f"![a]({image_path.name})",
        "[b](own.html)",
    ]
    figure = Figure(texts[0], lambda canvas: canvas.text(0.1, 0.5, r"$\nothing$ <b>"), (3, 1))
    blocks = [
        *parse_markdown("\n\n".join([*texts, "bell\x07"])),
        Heading(texts[2]),
        figure,
        Table("T", ["=1+1"], [["@x"]]),
    ]
    output_files = render_files(blocks, ("pdf", "html", "docx"))
    (page,) = read_pages(output_files)
    docx_paragraphs = [
        paragraph.text for paragraph in docx.Document(io.BytesIO(output_files["report.docx"])).paragraphs
    ]
    assert all(text in " ".join(page.extract_text().split()) and text in docx_paragraphs for text in texts)
    assert r"$\nothing$ <b>" in page.extract_text()
    assert not page.images and "/Annots" not in page
    assert b"<script" not in output_files["report.html"] and b'src="own' not in output_files["report.html"]
    assert output_files["tables/table-1.csv"].decode().splitlines()[1:] == ["'=1+1", "'@x"]


def test_pdf_long_table_repeats_header_and_keeps_all_rows():
    table = Table("Long", ["Name", "Count"], [[f"row{number}x", "1"] for number in range(120)])
    texts = [page.extract_text() for page in read_pages(render_files([table], ["pdf"], banner="SIMULATED"))]
    assert len(texts) > 1
    assert all("Name" in text and "SIMULATED" in text for text in texts)
    assert all(f"row{number}x" in "".join(texts) for number in range(120))


def test_pdf_text_moves_before_figure_that_does_not_fit():
    lines = [Paragraph(f"Line {number}.") for number in range(60)]
    tall = Figure("Tall", lambda canvas: None, (6, 7))
    first, second, *_ = (
        page.extract_text() for page in read_pages(render_files([*lines[:15], tall, *lines[15:]], ["pdf"]))
    )
    assert "Line 30." in first and "Tall" in second


def test_page_gaps_count_table_moved_with_its_heading():
    blocks = {"text": Paragraph("Text"), "heading": Heading("Next"), "table": Table("T", ["A"], [["a"]])}
    page_spans = [{"text": (0, 60)}, {"heading": (0, 10), "table": (10, 100)}]
    assert max(compute_page_gaps(blocks, page_spans)) == pytest.approx(0.4)
    assert max(compute_page_gaps({**blocks, "table": Paragraph("More")}, page_spans)) == 0


def test_best_arrangement_rejects_worse_layout():
    def build_pages(end):
        return [{"text": (0, end)}, {"figure": (0, 700), "more": (720, 900)}]

    blocks = {"text": Paragraph("Text"), "figure": Figure("Tall", print, (6, 7)), "more": Paragraph("More")}
    worse, better = (
        find_best_arrangement(blocks, build_pages(500), lambda _, end=end: build_pages(end)) for end in (400, 880)
    )
    assert (list(worse.order), list(better.order)) == (["text", "figure", "more"], ["text", "more", "figure"])


def test_keep_with_next_rows_cover_short_groups():
    rows = [Row([""], indent=index > 0) for size in (4, 4, 1, 8, 1, 1) for index in range(size)]
    assert sorted(set(range(len(rows))) - find_keep_with_next_rows(rows)) == [3, 7, 8, 10, 11, 12, 13, 14, 16, 18]


@pytest.mark.parametrize("inches", [6, 4.5])
def test_pdf_figure_scales_to_css_width(tmp_path, inches):
    def draw(canvas):
        canvas.text(0.1, 0.5, "left"), canvas.text(0.9, 0.5, "right")

    def record_text(text, page, text_matrix, *_):
        starts.setdefault(text.strip(), (text_matrix[4] * page[0] + page[4]) * scales[-1])

    def record_scale(operator, _, page, __):
        if operator == b"Do":  # WeasyPrint may put a text in a form, whose position pypdf gives within that form
            scales.append(page[0])

    (style := tmp_path / "own.css").write_text(f"figure img {{ width: {inches}in !important }}")
    starts = {}
    scales = [1]
    (page,) = read_pages(render_files([Figure("Wide", draw, (6, 2))], ["pdf"], stylesheet=style))
    page.extract_text(visitor_text=record_text, visitor_operand_before=record_scale)
    assert starts["right"] - starts["left"] == pytest.approx(0.8 * inches * 72, abs=0.5)


def test_layout_applies_logo_stylesheet_and_templates(tmp_path):
    Image.new("RGB", (40, 20), "red").save(logo := tmp_path / "logo.jpg")
    (style := tmp_path / "own.css").write_text("p > strong::after, p::after { content: ' styled' }")
    (tmp_path / "report.html").write_text(
        '{% extends "base.html" %}{% block closing %}Own {{ article.kind }}{% endblock %}'
    )
    letterhead = docx.Document()
    letterhead.sections[0].header.paragraphs[0].text = "Own header"
    letterhead.save(tmp_path / "reference.docx")
    output_files = render_files(
        [Paragraph("Text")], ["pdf", "docx"], paper="letter", logo=logo, stylesheet=style, templates=tmp_path
    )
    (page,) = read_pages(output_files)
    assert (page.mediabox.width, page.mediabox.height, len(page.images)) == (612, 792, 1)
    assert "Text styled" in page.extract_text() and "Own Report" in page.extract_text()
    assert docx.Document(io.BytesIO(output_files["report.docx"])).sections[0].header.paragraphs[0].text == "Own header"
    assert b"image/png" not in render_files([Paragraph("Text")], logo=logo, blinded=True)["report.html"]


@pytest.mark.parametrize(
    ("name", "content", "option", "message"),
    [
        ("own.css", "p { background: url(OWN) }", "stylesheet", "refers to something outside"),
        ("logo.png", "not a picture", "logo", "cannot be read as a picture"),
        ("document.html", "{% if %}", "templates", "template cannot be used"),
        ("reference.docx", "not Word", "templates", "Not a Word file"),
    ],
)
def test_layout_with_invalid_file_raises_study_error(tmp_path, name, content, option, message):
    Image.new("RGB", (4, 4)).save(image_path := tmp_path / "own.png")
    (tmp_path / name).write_text(content.replace("OWN", image_path.as_uri()))
    with pytest.raises(StudyError, match=message):
        render_files(
            [Paragraph("Text")], ["pdf", "docx"], **{option: tmp_path if option == "templates" else tmp_path / name}
        )


@pytest.mark.parametrize(
    "markup",
    [
        '<img src="OWN">',
        '<link rel="attachment" href="OWN">',
        '<svg width="99" height="99"><image width="99" height="99" href="OWN"/></svg>',  # fetched only on printing
    ],
)
def test_template_with_external_url_is_refused_without_fetching(tmp_path, markup):
    Image.new("RGB", (4, 4)).save(image_path := tmp_path / "own.png")
    with socket.create_server(("127.0.0.1", 0)) as server:
        urls = f"http://127.0.0.1:{server.getsockname()[1]}/own.png", image_path.as_uri()
        for url in urls:
            (tmp_path / "document.html").write_text(markup.replace("OWN", url))
            with pytest.raises(StudyError, match="refers to something outside"):
                render_files([Paragraph("Text")], ["pdf"], templates=tmp_path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_supplementary_table_is_last_and_numbered_separately():
    long = Table("Long", ["A"], [["a"]], is_supplementary=True)
    short = Table("Short", ["B"], [["b"]])
    output_files = render_files([*cite_exhibits("See", short, long), Heading("Discussion", 1)], ["pdf"])
    text, supplement = (" ".join(page.extract_text().split()) for page in read_pages(output_files))
    assert "(Tables 1 and S1)" in text and "Discussion" in text and "Table S1. Long" in supplement
    assert "tables/table-s1.csv" in output_files


def test_pdf_without_pango_returns_html_and_logs_advice(monkeypatch, caplog, tmp_path):
    # Like the real package, this one has loaded a module of its own by the time that it fails.
    (package := tmp_path / "weasyprint").mkdir()
    (package / "urls.py").write_text("class FatalURLFetchingError(BaseException): pass")
    (package / "__init__.py").write_text("from . import urls; print('Advice'); raise OSError('no libpango-1.0-0')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    assert list(render_files([Paragraph("Text")], ["pdf"])) == ["report.html"]
    assert "brew install pango" in caplog.text


def test_pdf_worker_exit_raises_study_error(monkeypatch, tmp_path):
    (tmp_path / "weasyprint.py").write_text("import os; os._exit(1)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(StudyError, match="exited with status 1"):
        render_files([Paragraph("Text")], ["pdf"])


def test_scatter_of_million_points_exports_small_svg():
    points = np.random.default_rng(0).normal(size=(2, 1_000_000))
    figure = Figure("Many", lambda canvas: plotting.draw_scatter(canvas.subplots(), *points))
    assert len(build_figure_exporter(figure)("svg")) < 1_000_000


def test_scatter_opacity_does_not_exceed_one():
    plotting.draw_scatter(axes := Canvas().subplots(), *np.zeros((2, 22028)))
    assert axes.collections[0].get_alpha().max() == 1


def test_run_with_json_format_imports_no_rendering_library(studies, tmp_path):
    studies.scans().to_csv(data := tmp_path / "data.csv", index=False)
    script = (
        "import sys; from protocolkit.cli.main import main; main(sys.argv[1:]);"
        "print(sorted({'matplotlib', 'weasyprint', 'jinja2', 'docx'} & set(sys.modules)))"
    )
    command_line = [
        sys.executable,
        "-c",
        script,
        "run",
        studies.diagnostic().path,
        data,
        "--format=json",
        "--out",
        tmp_path / "out",
    ]
    assert subprocess.run(command_line, capture_output=True, text=True, check=True).stdout.endswith("[]\n")
    assert sorted(path.name for path in (tmp_path / "out").glob("[a-z]*")) == ["plan.json", "results.json"]


def test_wide_table_is_split_and_keeps_all_columns():
    cells = [f"{number}.123456" for number in range(100, 130)]
    table = Table(
        "Wide",
        ["Name", *(f"H{number}" for number in range(30))],
        [["first", *cells]],
        spanners=[("", 1), ("Above", 30)],
    )
    output_files = render_files([table], ["pdf", "docx"])
    edges = []
    (page,) = read_pages(output_files)
    text = page.extract_text(
        visitor_text=lambda text, page, text_matrix, *_: edges.append(text_matrix[4] * page[0] + page[4])
    )
    assert all(cell in text for cell in cells) and text.count("first") == text.count("Above") > 1
    assert max(edges) < page.mediabox.width - 60
    assert len(docx.Document(io.BytesIO(output_files["report.docx"])).tables) == text.count("first")


def test_pdf_space_at_margin_leaves_no_word_alone():
    tables = [Table("Counts", ["Name"], [["row"]]) for _ in range(2)]
    text = (
        "Between subgroups by breast density, the test of interaction gave p\u00a0<\u00a00.001 for the difference in "
        "sensitivity (CEM minus tomosynthesis) and p\u00a0=\u00a00.289 for the difference in specificity (CEM minus "
        "tomosynthesis)"
    )
    lines = read_pages(render_files(cite_exhibits(text, *tables), ["pdf"]))[0].extract_text().splitlines()
    assert "(CEM" not in map(str.strip, lines)
