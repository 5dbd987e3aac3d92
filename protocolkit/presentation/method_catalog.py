"""The name, sentence and sources of each method, from templates/methods."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import yaml

from protocolkit.files import list_package_files
from protocolkit.presentation.markup import mark_citations


def _is_symmetric(record: Mapping[str, Any]) -> bool:
    """Return whether the estimate in `record` lies in the middle of its interval."""
    limits = [record.get("lower"), record.get("upper")]
    return None in limits or math.isclose(record["lower"] + record["upper"], 2 * record["value"])


_ENVIRONMENT = jinja2.Environment(undefined=jinja2.StrictUndefined)
_ENVIRONMENT.tests["symmetric"] = _is_symmetric
_ENVIRONMENT.globals["count_combinations"] = math.comb


@cache
def _get_section(name: str) -> dict[str, Any]:
    return {key: entry for file in _load_files() for key, entry in (file.get(name) or {}).items()}


@cache
def _load_files() -> list[dict[str, Any]]:
    paths = list_package_files(files("protocolkit.templates").joinpath("methods"), ".yaml")
    return [yaml.load(path.read_text("utf-8"), yaml.CSafeLoader) for path in paths]


def get_references() -> dict[str, str]:
    return _get_section("references")


def is_method(method: str) -> bool:
    return method in _get_section("methods")


def is_introductory(method: str) -> bool:
    """Return whether the sentence of `method` introduces the measure that the other methods refine."""
    return bool(_get_section("methods")[method].get("opens"))


def get_method_name(method: str, is_cluster_randomized: bool = False) -> str:
    """Return the printed name of `method`, or `method` itself if it is not a method id."""
    return (
        _substitute_independent_unit(_get_section("methods")[method]["name"], is_cluster_randomized)
        if is_method(method)
        else method
    )


def render_method_sentence(
    method: str, context: Mapping[str, Any], run: Mapping[str, Any] | None = None, is_cluster_randomized: bool = False
) -> str:
    """Render the sentence of `method` with the variables of `context`.

    `run` holds the further variables of reported.yaml. With it, the sentence describes only what ran, and may be empty.
    """
    entry = _get_section("methods")[method]
    if run is not None:
        entry = entry | _get_section("reported").get(method, {})
        context = {**context, **run}
    if "when" in entry and not _ENVIRONMENT.compile_expression(entry["when"])(context):
        return ""
    template = _ENVIRONMENT.from_string(_substitute_independent_unit(entry["sentence"], is_cluster_randomized))
    return mark_citations(re.sub(" +", " ", template.render(context)).strip(), prefix="")


def _substitute_independent_unit(template: str, is_cluster_randomized: bool) -> str:
    """Replace "participant", the independent unit in `template`, with "cluster" if `is_cluster_randomized`."""
    return re.sub(r"\bparticipant(?=s?\b)", "cluster", template) if is_cluster_randomized else template
