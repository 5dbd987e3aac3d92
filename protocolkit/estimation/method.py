"""The properties of a statistical method that code depends on. It needs no numerical library."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

# The ids of the two tests of whether subgroups differ, which serve every kind.
INTERACTION_SCORE = "interaction-score"
INTERACTION_WALD = "interaction-wald"


@dataclass(frozen=True)
class Method:
    """A Plan stores only `id`. The other fields replace any test of how an id is spelled."""

    id: str
    link: Literal["atanh"] | None = None  # the link under which subgroups are compared, if the scale does not imply it
    # Whether its interval comes from random replicates. With "clustered", the design without clusters needs none.
    resampling: Literal["never", "clustered", "always"] = "never"
    sandwich: Literal["HC2", "HC3", "CR2"] | None = None  # the robust variance of a model fit
    is_wald: bool = False  # whether it is the Wald form of a method that has another
    enumerates_tables: bool = False  # an exact test, whose cost grows with the number of rows
    is_liberal_near_one: bool = False  # whether its lower limit for a high AUC is often too high


def index_methods(*methods: Method) -> dict[str, Method]:
    """Return `methods` by id."""
    return {method.id: method for method in methods}


def get_method(methods: Mapping[str, Method], method_id: str) -> Method:
    """Return the entry of `methods` for `method_id`. An id that is not listed has the default of every field."""
    return methods.get(method_id) or Method(method_id)
