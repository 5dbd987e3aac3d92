"""One estimate of one analysis under the assumptions: simulated, or at exactly the assumed values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from protocolkit.engine.pipeline import compute_analysis_estimates, select_estimands
from protocolkit.estimation.sample import DEFAULT_REPLICATES, Sample
from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.model import SizingError, SizingModel
from protocolkit.kinds import get_kind
from protocolkit.plan.model import Analysis, Claim, Estimand, Plan
from protocolkit.planning.simulation.design import SimulationDesign
from protocolkit.planning.simulation.samples import build_count_table, derive_seed, simulate_sample
from protocolkit.stats.estimate import Estimate

_WORK_AT_ASSUMED_VALUES = 100_000
_MAX_STUDIES_AT_ASSUMED_VALUES = 200
_WORK_PER_RESAMPLE = 0.15
_MIN_RESAMPLED_ROWS = 50
_REDUCED_REPLICATES = 400
_RESAMPLING_WORK_FACTOR = 30
_TRUE_VALUE_WORK = 200_000
_ROUGH_TRUE_VALUE_WORK = 10_000


def can_be_sized(kind: str) -> bool:
    return get_kind(kind).load_sizing_model is not None


def build_sizing_model(plan: Plan, analysis: Analysis) -> SizingModel | None:
    """Return the sizing model of `analysis`, or None if it has no `assume` or its kind cannot be sized."""
    load_sizing_model = get_kind(analysis.kind).load_sizing_model
    if not analysis.assume or load_sizing_model is None:
        return None
    return load_sizing_model()(plan, analysis)


def replace_assumptions(
    model: SizingModel, changes: Mapping[str, Any], true_values: Mapping[str, float | None]
) -> SizingModel:
    """Return `model` with `changes` to `assume`. Only the estimates in `true_values` keep a known true value."""
    estimands = {
        name: replace(estimand, assumed=true_values.get(name)) for name, estimand in model.analysis.estimands.items()
    }
    analysis = replace(model.analysis, assume={**model.assume, **changes}, estimands=estimands)
    return replace(model, analysis=analysis, declared=None)


def dilute_model(model: SizingModel) -> SizingModel:
    """Return `model` as its analysis sees it, once `if_missing` and `indeterminate` have replaced results."""
    if (dilution := Dilution.from_analysis(model.plan, model.analysis)) is None:
        return model
    return replace(replace_assumptions(model, model.dilute(dilution), {}), declared=model)


def replace_true_value(model: SizingModel, estimate: str, value: float) -> SizingModel | None:
    """Return `model` with assumptions under which `estimate` equals `value`, or None if there are none."""
    changes = model.solve_assumptions(estimate, value)
    has_value = model.analysis.estimands[estimate].gives != "test"
    return None if changes is None else replace_assumptions(model, changes, {estimate: value if has_value else None})


def get_null_boundaries(claim: Claim) -> tuple[float, ...]:
    """Return the true values on the boundary of the null hypothesis of `claim`."""
    return () if claim.form == "half_width" else claim.values or (0.0,)


def compute_study_work(model: SizingModel, design: SimulationDesign, estimate: str, only_values: bool = False) -> float:
    """Return the cost of simulating and analysing one study of `design`, in the units of `Model.cost`."""
    table = build_count_table(model, design)
    estimand = model.analysis.estimands[estimate]
    work = model.cost * (table.probabilities.size if table else design.row_count)
    kind = get_kind(model.analysis.kind)
    if any(kind.get_method(method).enumerates_tables for method in (estimand.method, estimand.test) if method):
        work += design.row_count / 4
    if is_resampled(model.analysis, estimand, design) and not only_values:
        work = (
            max(work, _MIN_RESAMPLED_ROWS)
            * _WORK_PER_RESAMPLE
            * model.analysis.options.get("replicates", DEFAULT_REPLICATES)
        )
    return float(work)


def is_resampled(analysis: Analysis, estimand: Estimand, design: SimulationDesign | None = None) -> bool:
    """Return whether the interval of `estimand` is resampled in `design`, which by default has no clusters."""
    resampling = get_kind(analysis.kind).get_method(estimand.method).resampling
    if resampling == "clustered":
        return bool(design and design.clusters)
    return resampling == "always"


def compute_model_estimate(model: SizingModel, sample: Sample, estimate: str) -> Estimate:
    return compute_analysis_estimates(sample, select_estimands(model.analysis, {estimate}))[estimate]


def estimate_at_assumed_values(
    model: SizingModel, design: SimulationDesign, estimate: str, work_factor: int = 1
) -> Estimate:
    """Return `estimate` in a small batch of studies with the assumed counts or moments. Callers take a median."""
    budget = work_factor * _WORK_AT_ASSUMED_VALUES
    analysis = model.analysis
    if is_resampled(analysis, analysis.estimands[estimate], design):
        # A bootstrap interval is noisy, so use more studies with fewer replicates each.
        budget *= _RESAMPLING_WORK_FACTOR
        if "replicates" in analysis.options:
            analysis = replace(analysis, options={**analysis.options, "replicates": _REDUCED_REPLICATES})
        model = replace(model, analysis=analysis)
    study_count = int(np.clip(budget / compute_study_work(model, design, estimate), 5, _MAX_STUDIES_AT_ASSUMED_VALUES))
    return compute_model_estimate(
        model, simulate_sample(model, design, study_count, derive_seed(model, "assumed"), matched=True), estimate
    )


def compute_true_value(model: SizingModel, estimate: str, is_rough: bool = False) -> float | None:
    """Return the value of `estimate` under the assumptions of `model`, or None for a test that has no value."""
    if model.analysis.estimands[estimate].gives == "test":
        return None
    if (closed_form := model.get_true_value(estimate)) is not None:
        return closed_form
    small_design = SimulationDesign.from_sizes(model, tuple(round(1000 * ratio) + 1 for ratio in model.ratios))
    scale = max(
        1.0,
        (_ROUGH_TRUE_VALUE_WORK if is_rough else _TRUE_VALUE_WORK) / compute_study_work(model, small_design, estimate),
    )
    large_design = SimulationDesign.from_sizes(model, tuple(round(size * scale) for size in small_design.sizes))
    result = estimate_at_assumed_values(model, large_design, estimate)
    if not np.isfinite(value := float(np.mean(result.value))):
        label = model.analysis.estimands[estimate].label
        raise SizingError(
            f"The {label} cannot be estimated under `assume`, because {result.reason or 'it is infinite'}."
        )
    return value
