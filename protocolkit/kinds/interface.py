"""The interface between a kind of analysis and the rest of the program. It needs no numerical library."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, Literal, TypeAlias

from protocolkit.estimation.estimator import Estimator
from protocolkit.estimation.method import Method, get_method
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import Analysis, AnalysisSpec, DetailsT, OptionsT, Plan
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.estimation.sizing.model import SizingModel

SizingModelFactory: TypeAlias = Callable[[Plan, Analysis[OptionsT]], "SizingModel"]


@dataclass(frozen=True, kw_only=True)
class KindTags:
    """Kind properties for generic code. No tag is in the Plan, where a new field would change old locks."""

    is_descriptive: bool = False  # it supports no claim, and an interim report may show it
    information_unit: Literal["participants", "events"] = "participants"  # what interim looks count
    allows_randomized_clusters: bool = True
    has_time_to_event_outcome: bool = False
    has_predictors: bool = False  # its effects are per unit of a predictor
    has_prespecified_cutoff: bool = False  # the protocol, and not the data, defines a positive test
    measures_reproducibility: bool = False
    measures_correlation: bool = False
    compares_paired_conditions: bool = False  # each participant undergoes all of `outcomes`, in some order
    lists_assumptions_by_side: bool = False  # a list in `assume` has one value for each group or outcome


@dataclass(frozen=True, kw_only=True)
class Spec(Generic[OptionsT]):
    """The parts of a kind that need no data."""

    # Checks the kind's keys, and names each Estimand with its method id.
    resolve: Callable[[AnalysisResolver], AnalysisSpec[OptionsT]]
    # The methods that have a field with a non-default value.
    methods: Mapping[str, Method] = field(default_factory=dict)
    # Whether the analysis is a table of baseline characteristics.
    is_baseline: Callable[[Analysis[OptionsT]], bool] | None = None
    # The readers and the modalities for which `randomize` draws reading orders.
    get_reading_design: Callable[[Analysis[OptionsT]], tuple[Sequence[str], Sequence[str]]] | None = None
    # Among three or more groups, the two-group analysis that decides a claim on the named estimate of a pair.
    select_group_pair: Callable[[Analysis[OptionsT], str], Analysis[OptionsT]] | None = None


@dataclass(frozen=True, kw_only=True)
class Kind(Generic[OptionsT, DetailsT]):
    """Each `load_` function imports its module when it is called, so `check` loads only the specs that it needs."""

    name: str  # the value of `kind` in a protocol
    load_spec: Callable[[], Spec[OptionsT]]
    load_estimator: Callable[[], Estimator[OptionsT, DetailsT]]
    load_presenter: Callable[[], Presenter[OptionsT, DetailsT]]
    load_sizing_model: Callable[[], SizingModelFactory[OptionsT]] | None = None
    tags: KindTags = KindTags()

    @property
    def compares_group_pairs(self) -> bool:
        return self.load_spec().select_group_pair is not None

    def get_method(self, method_id: str) -> Method:
        return get_method(self.load_spec().methods, method_id)
