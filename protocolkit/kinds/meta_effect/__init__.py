"""Meta-analysis of effects."""

from __future__ import annotations

from typing import TYPE_CHECKING

from protocolkit.estimation.estimator import Estimator
from protocolkit.kinds.interface import Kind, KindTags, Spec
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.kinds.meta_effect.spec import Details, Options


def _load_spec() -> Spec[Options]:
    from protocolkit.kinds.meta_effect import spec

    return Spec(resolve=spec.resolve_spec)


def _load_estimator() -> Estimator[Options, Details]:
    from protocolkit.kinds.meta_effect import estimation

    return Estimator(
        estimate=estimation.compute_estimates,
        compute_details=estimation.compute_details,
        compute_plot_data=estimation.compute_plot_data,
    )


def _load_presenter() -> Presenter[Options, Details]:
    from protocolkit.kinds.meta_effect import presentation

    return Presenter(build_results=presentation.build_results, format_headline=presentation.format_headline)


KIND = Kind(
    name="meta-effect",
    load_spec=_load_spec,
    load_estimator=_load_estimator,
    load_presenter=_load_presenter,
    tags=KindTags(allows_randomized_clusters=False),
)
