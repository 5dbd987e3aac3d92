"""The interface of a kind's computations on a Sample. It needs no numerical library."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic

from protocolkit.plan.model import Analysis, DetailsT, OptionsT, Plan

if TYPE_CHECKING:
    from protocolkit.estimation.sample import Sample
    from protocolkit.stats.estimate import Estimate


@dataclass(frozen=True, kw_only=True)
class Estimator(Generic[OptionsT, DetailsT]):
    """`estimate` takes a batch of studies. The other functions take one real study."""

    # The estimates that `analysis.estimands` names, by name.
    estimate: Callable[[Sample, Analysis[OptionsT]], Mapping[str, Estimate]]
    # Aggregates that results.json stores under `details`.
    compute_details: Callable[[Sample, Analysis[OptionsT]], DetailsT] | None = None
    # Arrays for figures. They can hold single rows, so they are never stored.
    compute_plot_data: Callable[[Sample, Analysis[OptionsT]], Mapping[str, Any]] | None = None
    # Removes, in place, what could identify a participant from the analysis's entry in results.json.
    control_disclosure: Callable[[Plan, Analysis[OptionsT], Sample, dict[str, Any]], None] | None = None
