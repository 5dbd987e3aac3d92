"""Rendering options. They belong to a command, and are never keys of a protocol."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from protocolkit.rendering.pdf_client import PdfWorker

PAPER_SIZES = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}  # millimetres
FIGURE_FORMATS = ("pdf", "svg", "png", "tiff")
DOCUMENTS = ("protocol", "ethics", "analysis-plan", "registration")
FORMATS = ("pdf", "html", "docx", "json")


def _check_choices(names: Iterable[str], choices: Collection[str]) -> None:
    for name in names:
        if name not in choices:
            raise ValueError(f"{name!r} is not one of {', '.join(choices)}")


def parse_formats(formats: str | Iterable[str]) -> set[str]:
    names = {name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)}
    _check_choices(names or [""], FORMATS)
    return names


@dataclass(frozen=True, kw_only=True)
class Layout:
    paper: str = "a4"
    blinded: bool = False  # for peer review: nothing that names the investigators or their institutions
    figures: tuple[str, ...] = ("pdf",)  # the formats of the separate figure files
    templates: Path | None = None  # a directory whose templates override the built-in ones
    stylesheet: Path | None = None
    logo: Path | None = None
    pdf_worker: PdfWorker | None = None  # without one, each PDF starts and ends a process of its own

    def __post_init__(self) -> None:
        _check_choices([self.paper], PAPER_SIZES)
        _check_choices(self.figures, FIGURE_FORMATS)
