"""A commented first protocol for each design."""

from __future__ import annotations

from importlib.resources import files
from os import PathLike
from pathlib import Path

from protocolkit.diagnostics import Finding, StudyError, suggest_name
from protocolkit.files import list_package_files, write_atomically
from protocolkit.protocol.schema import list_kind_names

_STARTERS = files("protocolkit.protocols").joinpath("starters")


def list_designs() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in list_package_files(_STARTERS, ".yaml"))


def new(folder: str | PathLike[str], design: str) -> Path:
    """Write `protocol.yaml` for `design` in `folder`, with the schema for editors. It never replaces one."""
    if design not in list_designs():
        message = f"There is no starter for `{design}`."
        raise StudyError(Finding(rule="unknown-name", message=message, remedy=suggest_name(design, list_designs())))
    path = Path(folder, "protocol.yaml")
    if path.exists():
        raise StudyError(
            Finding(rule="file", file=str(path), message="It exists already.", remedy="Name a new folder.")
        )
    for name in ("protocol.json", *(f"kinds/{kind}.json" for kind in list_kind_names())):
        write_atomically(Path(folder, ".schema", name), files("protocolkit.schemas").joinpath(name).read_bytes())
    parts = ["parts/opening", design, *([] if design == "systematic-review" else ["parts/participants"])]
    write_atomically(path, b"".join(_STARTERS.joinpath(f"{part}.yaml").read_bytes() for part in parts))
    return path
