"""The repeatability of a measurement."""

from __future__ import annotations

from typing import TYPE_CHECKING

from protocolkit.estimation.estimator import Estimator
from protocolkit.kinds.interface import Kind, KindTags, SizingModelFactory, Spec
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.kinds.repeatability.spec import Details, Options


def _load_spec() -> Spec[Options]:
    from protocolkit.kinds.repeatability import spec

    return Spec(resolve=spec.resolve_spec, methods=spec.METHODS)


def _load_estimator() -> Estimator[Options, Details]:
    from protocolkit.kinds.repeatability import estimation

    return Estimator(estimate=estimation.compute_estimates, compute_plot_data=estimation.compute_plot_data)


def _load_presenter() -> Presenter[Options, Details]:
    from protocolkit.kinds.repeatability import presentation
    from protocolkit.presentation import estimate_blocks

    return Presenter(build_results=presentation.build_results, format_headline=estimate_blocks.format_default_headline)


def _load_sizing_model() -> SizingModelFactory[Options]:
    from protocolkit.kinds.repeatability import sizing

    return sizing.build_sizing_model


KIND = Kind(
    name="repeatability",
    load_spec=_load_spec,
    load_estimator=_load_estimator,
    load_presenter=_load_presenter,
    load_sizing_model=_load_sizing_model,
    tags=KindTags(measures_reproducibility=True),
)
