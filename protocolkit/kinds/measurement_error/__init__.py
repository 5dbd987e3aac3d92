"""The error of a measurement against a reference."""

from __future__ import annotations

from typing import TYPE_CHECKING

from protocolkit.estimation.estimator import Estimator
from protocolkit.kinds.interface import Kind, KindTags, Spec
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.kinds.measurement_error.spec import Details, Options


def _load_spec() -> Spec[Options]:
    from protocolkit.kinds.measurement_error import spec

    return Spec(resolve=spec.resolve_spec)


def _load_estimator() -> Estimator[Options, Details]:
    from protocolkit.kinds.measurement_error import estimation

    return Estimator(estimate=estimation.compute_estimates, compute_plot_data=estimation.compute_plot_data)


def _load_presenter() -> Presenter[Options, Details]:
    from protocolkit.kinds.measurement_error import presentation
    from protocolkit.presentation import estimate_blocks

    return Presenter(build_results=presentation.build_results, format_headline=estimate_blocks.format_default_headline)


KIND = Kind(
    name="measurement-error",
    load_spec=_load_spec,
    load_estimator=_load_estimator,
    load_presenter=_load_presenter,
    tags=KindTags(measures_reproducibility=True),
)
