"""Intraclass correlations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from protocolkit.estimation.estimator import Estimator
from protocolkit.kinds.interface import Kind, KindTags, SizingModelFactory, Spec
from protocolkit.presentation.estimate_hooks import EstimateHooks
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.kinds.icc.spec import Details, Options


def _load_spec() -> Spec[Options]:
    from protocolkit.kinds.icc import spec

    return Spec(resolve=spec.resolve_spec, methods=spec.METHODS)


def _load_estimator() -> Estimator[Options, Details]:
    from protocolkit.kinds.icc import estimation

    return Estimator(estimate=estimation.compute_estimates, compute_plot_data=estimation.compute_plot_data)


def _load_presenter() -> Presenter[Options, Details]:
    from protocolkit.kinds.icc import presentation
    from protocolkit.presentation import estimate_blocks

    return Presenter(
        build_results=presentation.build_results,
        format_headline=estimate_blocks.format_default_headline,
        estimate_hooks=EstimateHooks(has_shared_tests=True),
    )


def _load_sizing_model() -> SizingModelFactory[Options]:
    from protocolkit.kinds.icc import sizing

    return sizing.build_sizing_model


KIND = Kind(
    name="icc",
    load_spec=_load_spec,
    load_estimator=_load_estimator,
    load_presenter=_load_presenter,
    load_sizing_model=_load_sizing_model,
    tags=KindTags(measures_reproducibility=True),
)
