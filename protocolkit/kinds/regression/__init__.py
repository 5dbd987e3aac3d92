"""Linear, logistic and Poisson regression."""

from __future__ import annotations

from typing import TYPE_CHECKING

from protocolkit.estimation.estimator import Estimator
from protocolkit.kinds.interface import Kind, KindTags, SizingModelFactory, Spec
from protocolkit.presentation.estimate_hooks import EstimateHooks
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.kinds.regression.spec import Details, Options


def _load_spec() -> Spec[Options]:
    from protocolkit.kinds.regression import spec

    return Spec(resolve=spec.resolve, methods=spec.METHODS)


def _load_estimator() -> Estimator[Options, Details]:
    from protocolkit.kinds.regression import estimation

    return Estimator(
        estimate=estimation.estimate, compute_details=estimation.details, compute_plot_data=estimation.plot_data
    )


def _load_presenter() -> Presenter[Options, Details]:
    from protocolkit.kinds.regression import presentation, ratio_scale

    return Presenter(
        build_results=presentation.present,
        format_headline=presentation.headline,
        find_contrast=presentation.find_contrast,
        estimate_hooks=EstimateHooks(
            has_shared_tests=True,
            withhold_records=ratio_scale.withhold_extreme_ratios,
            derive_related_records=ratio_scale.derive_twin_record,
        ),
    )


def _load_sizing_model() -> SizingModelFactory[Options]:
    from protocolkit.kinds.regression import sizing

    return sizing.model


KIND = Kind(
    name="regression",
    load_spec=_load_spec,
    load_estimator=_load_estimator,
    load_presenter=_load_presenter,
    load_sizing_model=_load_sizing_model,
    tags=KindTags(has_predictors=True),
)
