"""Agreement on categories."""

from __future__ import annotations

from typing import TYPE_CHECKING

from protocolkit.estimation.estimator import Estimator
from protocolkit.kinds.interface import Kind, KindTags, SizingModelFactory, Spec
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.kinds.kappa.spec import Details, Options


def _load_spec() -> Spec[Options]:
    from protocolkit.kinds.kappa import spec

    return Spec(resolve=spec.resolve_spec, methods=spec.METHODS)


def _load_estimator() -> Estimator[Options, Details]:
    from protocolkit.kinds.kappa import estimation

    return Estimator(estimate=estimation.compute_estimates, compute_details=estimation.compute_details)


def _load_presenter() -> Presenter[Options, Details]:
    from protocolkit.kinds.kappa import presentation

    return Presenter(build_results=presentation.build_results, format_headline=presentation.format_headline)


def _load_sizing_model() -> SizingModelFactory[Options]:
    from protocolkit.kinds.kappa import sizing

    return sizing.build_sizing_model


KIND = Kind(
    name="kappa",
    load_spec=_load_spec,
    load_estimator=_load_estimator,
    load_presenter=_load_presenter,
    load_sizing_model=_load_sizing_model,
    tags=KindTags(measures_reproducibility=True),
)
