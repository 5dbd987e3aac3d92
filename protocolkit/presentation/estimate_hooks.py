"""How a kind changes its records of results.json before any document prints them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic

from protocolkit.plan.model import Analysis, OptionsT, Plan

if TYPE_CHECKING:
    from protocolkit.presentation.number_format import Record


@dataclass(frozen=True, kw_only=True)
class EstimateHooks(Generic[OptionsT]):
    # Whether estimates with the same suffix express one comparison, and so have one null hypothesis.
    has_shared_tests: bool = False
    # For each estimate that stands for several, the names of those that are printed instead.
    compound_estimates: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Returns all the records, with those blanked that should not be printed.
    withhold_records: Callable[[Plan, Analysis[OptionsT], Mapping[str, Record]], Mapping[str, Record]] | None = None
    # Given the usual records, and the name and merged record of a claimed estimate, returns those that restate it.
    derive_related_records: (
        Callable[[Analysis[OptionsT], Mapping[str, Record], str, Record], Mapping[str, Record]] | None
    ) = None
