"""Bias and limits of agreement of two measurements."""

from __future__ import annotations

from typing import TYPE_CHECKING

from protocolkit.estimation.estimator import Estimator
from protocolkit.kinds.interface import Kind, KindTags, SizingModelFactory, Spec
from protocolkit.presentation.estimate_hooks import EstimateHooks
from protocolkit.presentation.presenter import Presenter

if TYPE_CHECKING:
    from protocolkit.kinds.bland_altman.spec import Details, Options


def _load_spec() -> Spec[Options]:
    from protocolkit.kinds.bland_altman import spec

    return Spec(resolve=spec.resolve_spec)


def _load_estimator() -> Estimator[Options, Details]:
    from protocolkit.kinds.bland_altman import estimation

    return Estimator(
        estimate=estimation.compute_estimates,
        compute_details=estimation.compute_details,
        compute_plot_data=estimation.compute_plot_data,
    )


def _load_presenter() -> Presenter[Options, Details]:
    from protocolkit.kinds.bland_altman import presentation

    return Presenter(
        build_results=presentation.build_results,
        format_headline=presentation.format_headline,
        estimate_hooks=EstimateHooks(
            compound_estimates={"limits": ("lower_limit", "upper_limit")},
            derive_related_records=presentation.derive_limit_records,
        ),
    )


def _load_sizing_model() -> SizingModelFactory[Options]:
    from protocolkit.kinds.bland_altman import sizing

    return sizing.build_sizing_model


KIND = Kind(
    name="bland-altman",
    load_spec=_load_spec,
    load_estimator=_load_estimator,
    load_presenter=_load_presenter,
    load_sizing_model=_load_sizing_model,
    tags=KindTags(measures_reproducibility=True),
)
