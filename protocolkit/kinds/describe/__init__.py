"""Descriptive summaries."""

from __future__ import annotations

from typing import TYPE_CHECKING

from protocolkit.estimation.estimator import Estimator
from protocolkit.kinds.interface import Kind, KindTags, Spec
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.kinds.describe.spec import Details, Options


def _load_spec() -> Spec[Options]:
    from protocolkit.kinds.describe import spec

    return Spec(resolve=spec.resolve_spec, is_baseline=spec.is_baseline)


def _load_estimator() -> Estimator[Options, Details]:
    from protocolkit.kinds.describe import disclosure, estimation

    return Estimator(
        estimate=estimation.compute_estimates,
        compute_details=estimation.compute_details,
        control_disclosure=disclosure.withhold_small_groups,
    )


def _load_presenter() -> Presenter[Options, Details]:
    from protocolkit.kinds.describe import presentation

    return Presenter(build_results=presentation.build_results, format_headline=presentation.format_headline)


KIND = Kind(
    name="describe",
    load_spec=_load_spec,
    load_estimator=_load_estimator,
    load_presenter=_load_presenter,
    tags=KindTags(is_descriptive=True),
)
