"""An Article as one self-contained HTML page, which is also what the PDF is printed from."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files

import jinja2
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup, escape

from protocolkit.diagnostics import Finding, StudyError
from protocolkit.files import read_bytes
from protocolkit.presentation.blocks import BLOCK_KINDS
from protocolkit.rendering.article import Article, TextRun
from protocolkit.rendering.layout import Layout
from protocolkit.rendering.pagination import Arrangement, find_keep_with_next_rows, is_kept_whole
from protocolkit.rendering.table_panels import split_into_panels

PageRenderer = Callable[
    [Mapping[str, bytes], Arrangement], str
]  # the HTML, given each figure as SVG by the id of its block

MAX_ASSET_BYTES = 10_000_000
_INTERVAL = re.compile(r"\[\S{1,12} to \S{1,12}\]")  # kept on one line
_SPACE_BEFORE = re.compile(r"([ \u00a0])(<(?:a|strong|em)\b[^>]*>)")
_TAGS = {"strong": "strong", "em": "em", "code": "code", "gap": "mark"}


def _build_data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def build_page_renderer(article: Article, layout: Layout, logo: bytes | None) -> PageRenderer:
    """Return a function that renders `article`. A PDF calls it several times, so templates and text are cached."""
    template_directories = [*([str(layout.templates)] if layout.templates else []), str(files("protocolkit.templates"))]
    environment = SandboxedEnvironment(
        loader=jinja2.FileSystemLoader(template_directories),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["text"] = cache(lambda text: _render_inline_text(article, text))
    environment.filters["kind"] = lambda block: BLOCK_KINDS[type(block)]
    environment.filters["kept"] = find_keep_with_next_rows
    environment.tests["whole"] = is_kept_whole
    custom_css = (
        read_bytes(layout.stylesheet, MAX_ASSET_BYTES).decode("utf-8-sig", "replace") if layout.stylesheet else ""
    )

    def render_page(figures: Mapping[str, bytes], arrangement: Arrangement) -> str:
        try:
            return environment.select_template([f"{article.name}.html", "document.html"]).render(
                article=article,
                arrangement=arrangement,
                panels=split_into_panels,
                paper=layout.paper,
                pictures={key: _build_data_url(svg, "image/svg+xml") for key, svg in figures.items()},
                logo=logo and _build_data_url(logo, "image/png"),
                own_style=Markup(custom_css.replace("</", "<\\/")),
            )
        except (jinja2.TemplateError, UnicodeDecodeError) as error:
            if layout.templates is None:
                raise
            file = getattr(error, "filename", None) or str(layout.templates)
            line = getattr(error, "lineno", None)
            message = f"A template cannot be used: {error}."
            remedy = "Correct it, or leave out `--templates`."
            raise StudyError(Finding(rule="template", file=file, line=line, message=message, remedy=remedy)) from None

    return render_page


def _render_inline_text(article: Article, text: str) -> Markup:
    """Return `text` as HTML. A space moves into the next element, or WeasyPrint can leave a word alone on a line."""
    return Markup(_SPACE_BEFORE.sub(r"\2\1", "".join(map(_render_run, article.iter_runs(text)))))


def _render_run(run: TextRun) -> Markup:
    html = Markup(_INTERVAL.sub(r'<span class="brief">\g<0></span>', str(escape(run.text))).replace("\n", "<br>"))
    if run.target:
        html = Markup('<a class="{}" href="#{}">{}</a>').format(run.styles[-1], run.target, html)
    for tag in filter(None, map(_TAGS.get, run.styles)):
        html = Markup("<{0}>{1}</{0}>").format(tag, html)
    return html
