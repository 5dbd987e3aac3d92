"""The interface through which a kind contributes to documents. It imports no numerical library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic

from protocolkit.plan.model import Analysis, DetailsT, OptionsT, Plan
from protocolkit.presentation.estimate_hooks import EstimateHooks

if TYPE_CHECKING:
    from protocolkit.presentation.analysis_context import AnalysisContext
    from protocolkit.presentation.blocks import Block, Table
    from protocolkit.presentation.contrasts import Contrast


@dataclass(frozen=True, kw_only=True)
class Presenter(Generic[OptionsT, DetailsT]):
    """`estimate_blocks` has a default for `build_results` and for `format_headline`."""

    # Its part of Results: prose that cites each table and figure, and then those.
    build_results: Callable[[AnalysisContext[OptionsT, DetailsT]], Sequence[Block]]
    # Its main result for the abstract: a sentence or two without citations.
    format_headline: Callable[[AnalysisContext[OptionsT, DetailsT]], str]
    # For one subgroup variable, any tables beyond the one that every kind gets.
    build_subgroup_tables: Callable[[AnalysisContext[OptionsT, DetailsT], str], list[Table]] | None = None
    # The names of the estimates that Results prints, where that is not all of them.
    list_printed_estimates: Callable[[AnalysisContext[OptionsT, DetailsT]], list[str]] | None = None
    # The two sides that the named estimate compares, if it has any.
    find_contrast: Callable[[AnalysisContext[OptionsT, DetailsT], str], Contrast | None] | None = None
    # Returns the analysis with fuller labels than a stored Plan may hold.
    relabel_estimands: Callable[[Plan, Analysis[OptionsT]], Analysis[OptionsT]] | None = None
    # A sentence for Methods about its options. The last argument is "were" or "will be".
    describe_options: Callable[[Plan, Analysis[OptionsT], str], str] | None = None
    estimate_hooks: EstimateHooks[OptionsT] = field(default_factory=EstimateHooks)
