"""ROC curves and the areas under them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from protocolkit.estimation.estimator import Estimator
from protocolkit.kinds.interface import Kind, KindTags, SizingModelFactory, Spec
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.kinds.roc.spec import Details, Options


def _load_spec() -> Spec[Options]:
    from protocolkit.kinds.roc import spec

    return Spec(resolve=spec.resolve_spec, methods=spec.METHODS)


def _load_estimator() -> Estimator[Options, Details]:
    from protocolkit.kinds.roc import estimation

    return Estimator(
        estimate=estimation.compute_estimates,
        compute_details=estimation.compute_details,
        compute_plot_data=estimation.compute_plot_data,
    )


def _load_presenter() -> Presenter[Options, Details]:
    from protocolkit.kinds.accuracy import presentation as accuracy_presentation
    from protocolkit.kinds.roc import presentation

    return Presenter(
        build_results=presentation.build_results,
        format_headline=presentation.format_headline,
        find_contrast=accuracy_presentation.find_contrast,
        describe_options=presentation.describe_directions,
    )


def _load_sizing_model() -> SizingModelFactory[Options]:
    from protocolkit.kinds.roc import sizing

    return sizing.build_sizing_model


KIND = Kind(
    name="roc",
    load_spec=_load_spec,
    load_estimator=_load_estimator,
    load_presenter=_load_presenter,
    load_sizing_model=_load_sizing_model,
    tags=KindTags(lists_assumptions_by_side=True),
)
