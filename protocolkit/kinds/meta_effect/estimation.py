from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from protocolkit.diagnostics import format_list
from protocolkit.estimation.meta_analysis_rows import (
    INVALID_STUDY_VALUES,
    REPEATED_STUDY,
    has_repeated_studies,
    list_study_labels,
)
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.meta_effect.spec import Details, Options
from protocolkit.plan.model import Analysis
from protocolkit.stats import meta_analysis
from protocolkit.stats.estimate import Estimate, build_chi_square_test, build_test_only_estimate
from protocolkit.stats.inference import LOG, build_wald_estimate
from protocolkit.stats.meta_analysis import StudyEffects
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, compute_critical_value, divide

ZERO_CELL = (
    "a study has a zero cell, and so no finite ratio to weigh; "
    "declare `zero_cells: add-half` or `zero_cells: exclude` to pool the studies"
)
_EFFECT_AND_LIMITS = ("effect", "lower", "upper")
_INTERVAL_WIDTH = 2 * float(compute_critical_value(0.025))  # of a published 95% interval, in standard errors
_MAX_ASYMMETRY = 0.15  # the distance of an effect from the midpoint of its limits, as a fraction of their width


@dataclass(frozen=True)
class _StudyEffects:
    studies: StudyEffects  # those that can be pooled
    zero_cell: Array  # rows whose own ratio is zero or infinite
    failures: tuple[tuple[Array | bool, str], ...]


def _get_pooling_values(sample: Sample, analysis: Analysis[Options], key: str) -> Array:
    """Return the column that `key` names, as logarithms if the file holds ratios."""
    values = sample[analysis.options["columns"][key][0]]
    return as_float_array(np.log(values)) if analysis.options.get("effect_scale") == "ratio" else values


def _compute_study_effects(sample: Sample, analysis: Analysis[Options]) -> _StudyEffects:
    inputs: dict[str, Any] = {
        key: [sample[name] for name in names] for key, names in analysis.options["columns"].items()
    }
    measure = analysis.options["measure"]
    policy = analysis.options.get("zero_cells")
    is_negative = [values < 0 for key in ("events", "sds", "se") for values in inputs.get(key, ())]
    is_invalid = np.any(is_negative, axis=0) if is_negative else inputs["lower"][0] > inputs["upper"][0]
    zero_cell = is_excluded = np.zeros(is_invalid.shape, dtype=bool)
    if "events" in inputs:
        a, c = inputs["events"]
        first_total, second_total = inputs["totals"]
        is_invalid |= (a > first_total) | (c > second_total) | (np.minimum(first_total, second_total) < 1)
        # A study with no events, or only events, has no information about a ratio.
        is_excluded = (a + c == 0) | (a + c == first_total + second_total)
        zero_cell = (
            (a == 0) | (c == 0) | ((measure == "odds_ratio") & ((a == first_total) | (c == second_total)))
        ) & ~is_excluded
        correction = 0.5 * zero_cell * (policy == "add-half")
        compute_log_ratio = (
            meta_analysis.compute_log_risk_ratio if measure == "risk_ratio" else meta_analysis.compute_log_odds_ratio
        )
        effects, variances = compute_log_ratio(
            (a + correction, c + correction), (first_total + 2 * correction, second_total + 2 * correction)
        )
        is_excluded = is_excluded | (zero_cell & (policy != "add-half"))
    elif "means" in inputs:
        compute_difference = (
            meta_analysis.compute_hedges_g if measure == "hedges_g" else meta_analysis.compute_mean_difference
        )
        effects, variances = compute_difference(inputs["means"], inputs["sds"], inputs["totals"])
    elif "se" in inputs:
        effects = _get_pooling_values(sample, analysis, "effect")
        variances = inputs["se"][0] ** 2
    else:
        effects, lower, upper = (_get_pooling_values(sample, analysis, key) for key in _EFFECT_AND_LIMITS)
        variances = np.where((lower <= effects) & (effects <= upper), ((upper - lower) / _INTERVAL_WIDTH) ** 2, np.nan)
    is_invalid |= ~(is_excluded | (np.isfinite(effects + variances) & (variances > 0)))
    studies = StudyEffects.from_arrays(effects, variances, sample.weights * ~(is_excluded | is_invalid))
    failures = (
        (studies.study_count == 0, "no study has the figures to give an effect"),
        ((sample.sum_rows(zero_cell) > 0) & (policy == "stop"), ZERO_CELL),
        (has_repeated_studies(sample, analysis), REPEATED_STUDY),
        (sample.sum_rows(is_invalid) > 0, INVALID_STUDY_VALUES),
    )
    return _StudyEffects(studies, zero_cell, failures)


def _estimate_tau2(studies: StudyEffects, method: str) -> Array:
    return np.where(
        studies.study_count > 1,
        studies.compute_reml_tau2() if method == "reml" else studies.compute_dersimonian_laird_tau2(),
        0.0,
    )


def _build_effect_estimate(
    analysis: Analysis[Options], mean: Array, variance: Array, method: str, df: ArrayOrFloat | None = None
) -> Estimate:
    if analysis.options["measure"].endswith("ratio"):
        return build_wald_estimate(np.exp(mean), np.exp(mean) * np.sqrt(variance), method, link=LOG, df=df)
    return build_wald_estimate(mean, np.sqrt(variance), method, df=df)


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    effects = _compute_study_effects(sample, analysis)
    method = f"meta-{analysis.method}"
    studies = effects.studies
    study_count = effects.studies.study_count
    tau2 = _estimate_tau2(studies, analysis.method)
    common = studies.pool_effects()
    pooled = common if analysis.method == "common" else studies.pool_effects(tau2)
    variance = pooled.variance
    df = None
    if analysis.method == "reml":
        # The Knapp-Hartung variance nears zero if studies agree by chance, so the common-effect variance is its floor.
        variance = np.fmax(variance * divide(pooled.q, study_count - 1), common.variance)
        df = study_count - 1
    estimates = {
        "pooled": _build_effect_estimate(analysis, pooled.mean, variance, method, df),
        "tau2": Estimate(value=tau2, method=method),
        "i2": Estimate(value=tau2 / (tau2 + studies.typical_variance), method="meta-heterogeneity"),
        "heterogeneity": build_test_only_estimate(
            build_chi_square_test("meta-heterogeneity", common.q, study_count - 1)
        ),
    }
    for name in estimates.keys() - ({"pooled"} if analysis.method == "common" else set()):
        estimates[name] = estimates[name].mask_not_estimable(study_count < 2, "it needs at least two studies")
    prediction = replace(
        _build_effect_estimate(analysis, pooled.mean, variance + tau2, "meta-prediction", study_count - 2), se=None
    )
    estimates["prediction_interval"] = prediction.mask_not_estimable(study_count < 3, "it needs at least three studies")
    precisions = studies.variances**-0.5
    estimates["funnel_asymmetry"] = meta_analysis.run_funnel_asymmetry_test(
        studies.effects, precisions, studies.counts, "egger"
    )
    for has_failed, reason in effects.failures:
        estimates = {name: result.mask_not_estimable(has_failed, reason) for name, result in estimates.items()}
    return {name: estimates[name] for name in analysis.estimands}


def compute_details(sample: Sample, analysis: Analysis[Options]) -> Details:
    effects = _compute_study_effects(sample, analysis)
    studies = effects.studies
    labels = np.array(list_study_labels(sample, analysis), dtype=str)
    is_pooled = studies.counts[0] > 0
    result: Details = {
        "studies_pooled": int(is_pooled.sum()),
        "zero_cell_studies": sorted(labels[effects.zero_cell[0]]),
        "uninformative_studies": sorted(labels[~is_pooled & ~effects.zero_cell[0]]),
    }
    if totals := analysis.options["columns"].get("totals"):
        result["participants_pooled"] = int(sum(sample[name][0, is_pooled].sum() for name in totals))
    is_given_ratio = "effect" in analysis.options["columns"] and analysis.options["measure"].endswith("ratio")
    is_logarithm = is_given_ratio and "effect_scale" not in analysis.options
    if is_logarithm and is_pooled.any() and studies.effects[0, is_pooled].min() > 0:
        finding = "every effect is above zero, as plain ratios are; make sure that the file holds logarithms"
        result["checks"] = [{"name": "scale of the effects", "method": "Their signs", "finding": finding}]
    if "lower" in analysis.options["columns"]:
        result.setdefault("checks", []).append(_check_symmetry(sample, analysis, labels))
    return result


def _check_symmetry(sample: Sample, analysis: Analysis[Options], labels: Array) -> dict[str, Any]:
    """Check that published limits are symmetric. Asymmetry suggests a typing error or a wrong `effect_scale`."""
    effects, lower, upper = (_get_pooling_values(sample, analysis, key)[0] for key in _EFFECT_AND_LIMITS)
    asymmetric = sorted(labels[np.abs(effects - (lower + upper) / 2) > _MAX_ASYMMETRY * (upper - lower)])
    finding = f"markedly asymmetric in {format_list(asymmetric)}" if asymmetric else "about symmetric in every study"
    method = "Distance from their midpoint"
    return {
        "name": "symmetry of the published limits",
        "method": method,
        "finding": finding,
        "violated": bool(asymmetric),
    }


def compute_plot_data(sample: Sample, analysis: Analysis[Options]) -> dict[str, Any]:
    """Return each study's effect as an Estimate, its standard error on the pooling scale, and its relative weight."""
    studies = _compute_study_effects(sample, analysis).studies
    is_pooled = studies.counts[0] > 0
    tau2 = 0.0 if analysis.method == "common" else _estimate_tau2(studies, analysis.method)
    effects: ArrayPair = np.where(is_pooled, studies.effects[0], np.nan), studies.variances[0]
    return {
        "labels": list_study_labels(sample, analysis),
        "figures": {key: [sample[name][0] for name in names] for key, names in analysis.options["columns"].items()},
        "effect": _build_effect_estimate(analysis, *effects, ""),
        "se": np.sqrt(effects[1]),
        "weight": studies.pool_effects(tau2).relative_weights[0],
        "around_pooled": lambda errors: _build_effect_estimate(
            analysis, studies.pool_effects(tau2).mean, errors**2, ""
        ),
    }
