"""Conversion of the estimates of one study to strict JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from protocolkit.plan.model import Analysis, Estimand, Plan
from protocolkit.plan.results import EstimateResult
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import ArrayOrFloat, divide

DEFAULT_REASON = "the data are too few, or too uniform, for this method"


def convert_to_json_number(batch_of_one: ArrayOrFloat | None) -> float | None:
    """Return the single value in `batch_of_one` as a float, or None if it is not finite."""
    value = np.nan if batch_of_one is None else float(np.asarray(batch_of_one).item())
    return value + 0.0 if np.isfinite(value) else None


def convert_to_json_types(value: Any) -> Any:
    """Convert the numpy values nested in `value` to JSON types, with None for those that are not finite."""
    if isinstance(value, Mapping):
        return {str(key): convert_to_json_types(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return convert_to_json_types(value.tolist())
    if isinstance(value, list | tuple):
        return [convert_to_json_types(item) for item in value]
    return convert_to_json_number(value) if isinstance(value, float) else value


def _convert_to_json_count(batch_of_one: ArrayOrFloat | None) -> float | None:
    value = convert_to_json_number(batch_of_one)
    return int(value) if value is not None and value.is_integer() else value


def format_reason(plan: Plan, reason: str) -> str:
    """Return an estimator's `reason`, which calls the independent unit a participant, in the terms of the design."""
    return reason.replace("participant", "cluster") if plan.design.is_cluster_randomized else reason


def serialize_estimates(estimates: Mapping[str, Estimate], analysis: Analysis, plan: Plan) -> dict[str, EstimateResult]:
    results = {
        name: serialize_estimate(estimates[name], estimand, plan.confidence)
        for name, estimand in analysis.estimands.items()
    }
    for result in results.values():
        if "reason" in result:
            result["reason"] = format_reason(plan, result["reason"])
    return results


def serialize_estimate(estimate: Estimate, estimand: Estimand, confidence: float) -> EstimateResult:
    """Return the entry of `estimate` in results.json. An infinite value or limit is None, and listed in `infinite`."""
    arrays: dict[str, ArrayOrFloat] = {} if estimand.gives == "test" else {"value": estimate.value}
    if estimand.gives == "interval":
        arrays["lower"], arrays["upper"] = estimate.compute_interval(estimand.confidence or confidence)
    if estimate.test or (estimand.gives == "interval" and estimand.null is not None):
        arrays["p"] = estimate.compute_no_effect_p_value(estimand.null)
    convert = _convert_to_json_count if estimand.scale == "count" else convert_to_json_number
    fields = {key: convert(value) for key, value in arrays.items()}
    optional_fields = {
        "count": _convert_to_json_count(estimate.count),
        "total": _convert_to_json_count(estimate.total),
        **_serialize_test_statistic(estimate, estimand),
    }
    if estimate.se is not None:
        is_ratio = estimand.scale == "ratio"
        optional_fields["log_se" if is_ratio else "se"] = convert_to_json_number(
            divide(estimate.se, estimate.value if is_ratio else 1)
        )
    fields.update({key: value for key, value in optional_fields.items() if value is not None})
    result = cast(EstimateResult, {**fields, "method": estimate.method})
    if estimate.test:
        result["test"] = estimate.test.method
    if estimate.is_p_bound(result.get("p")):
        result["p_is_bound"] = True
    if infinite := [key for key in arrays if np.isinf(arrays[key]).any()]:
        result["infinite"] = infinite
    if any(np.isnan(value).any() for value in arrays.values()):
        result["reason"] = estimate.reason or DEFAULT_REASON
    elif "value" in infinite:
        result["reason"] = estimate.reason or "it is infinite, as its denominator is zero"
    return result


def _serialize_test_statistic(estimate: Estimate, estimand: Estimand) -> dict[str, Any]:
    if test := estimate.test:
        df = (
            [_convert_to_json_count(part) for part in test.df]
            if isinstance(test.df, tuple)
            else _convert_to_json_count(test.df)
        )
        return {"statistic": convert_to_json_number(test.statistic), "df": df}
    statistic = None
    if estimate.statistic and estimand.null is not None:
        with np.errstate(all="ignore"):
            statistic = convert_to_json_number(estimate.statistic(estimand.null))
    df = _convert_to_json_count(estimate.df)
    return {"statistic": statistic, "df": df if df and df > 0 else None}
