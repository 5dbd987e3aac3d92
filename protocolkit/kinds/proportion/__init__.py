"""One proportion."""

from __future__ import annotations

from typing import TYPE_CHECKING

from protocolkit.estimation.estimator import Estimator
from protocolkit.kinds.interface import Kind, SizingModelFactory, Spec
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.kinds.proportion.spec import Details, Options


def _load_spec() -> Spec[Options]:
    from protocolkit.kinds.proportion import spec

    return Spec(resolve=spec.resolve_spec)


def _load_estimator() -> Estimator[Options, Details]:
    from protocolkit.kinds.proportion import estimation

    return Estimator(estimate=estimation.compute_estimates)


def _load_presenter() -> Presenter[Options, Details]:
    from protocolkit.kinds.proportion import presentation
    from protocolkit.presentation import estimate_blocks

    return Presenter(build_results=presentation.build_results, format_headline=estimate_blocks.format_default_headline)


def _load_sizing_model() -> SizingModelFactory[Options]:
    from protocolkit.kinds.proportion import sizing

    return sizing.build_sizing_model


KIND = Kind(
    name="proportion",
    load_spec=_load_spec,
    load_estimator=_load_estimator,
    load_presenter=_load_presenter,
    load_sizing_model=_load_sizing_model,
)
