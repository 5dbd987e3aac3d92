from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, TypedDict

from protocolkit.estimation.numeric_spec import select_single_mean_method
from protocolkit.estimation.readings_spec import require_same_scale
from protocolkit.plan.analysis_resolver import AnalysisResolver, UnresolvableError
from protocolkit.plan.model import NUMERIC, AnalysisSpec, Estimand


class Options(TypedDict):
    scale: str
    multiplier: float  # the distance of each limit from the bias, in SDs


class Details(TypedDict, total=False):
    outside_limits: int
    checks: list[dict[str, Any]]


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    first, second = variables = resolver.resolve_variables("variables", *NUMERIC, remedy="For categories, use `kappa`.")
    require_same_scale(resolver, "variables", variables)
    scale = resolver.entry.get("scale", "difference")
    multiplier = resolver.entry["multiplier"]
    is_ratio = scale == "ratio"
    method_suffix = "-repeated" if resolver.shares_participants() else ""
    pair_label = f"{first.label} {'over' if is_ratio else 'minus'} {second.label}"
    unit = {"difference": first.unit or second.unit, "percent": "%", "ratio": None}[scale]
    assumed = _resolve_assumed_values(resolver, is_ratio, multiplier)

    def build_estimand(name: str, label: str, method: str) -> Estimand:
        is_spread = name in ("sd", "least_detectable_difference")
        label += " on the log scale" if is_ratio and is_spread else ""
        return Estimand(
            label=f"{label} ({pair_label})",
            scale="ratio" if is_ratio and not is_spread else "number",
            method=method,
            null=float(is_ratio) if name == "bias" else None,
            unit=unit,
            main=name in ("bias", "lower_limit", "upper_limit"),
            assumed=assumed.get(name),
            row=label,
        )

    limits_method = f"limits-of-agreement{method_suffix}"
    sd_method = f"differences-sd{method_suffix}"
    slope = build_estimand(
        "proportional_bias", "slope of the difference on the mean", f"proportional-bias{method_suffix}"
    )
    estimands = {
        "bias": build_estimand(
            "bias", "geometric mean ratio" if is_ratio else "bias", select_single_mean_method(resolver)
        ),
        "sd": build_estimand("sd", "SD of the differences", sd_method),
        "lower_limit": build_estimand("lower_limit", "lower limit of agreement", limits_method),
        "upper_limit": build_estimand("upper_limit", "upper limit of agreement", limits_method),
        "limits": replace(build_estimand("limits", "range between the limits of agreement", limits_method), row=None),
        "least_detectable_difference": build_estimand(
            "least_detectable_difference", "least detectable difference", sd_method
        ),
        "proportional_bias": replace(slope, scale="number", null=0, unit=None),
    }
    _check_claims_on_limits(resolver, assumed)
    return AnalysisSpec(
        title=f"Agreement of {first.label} and {second.label}",
        method="bland-altman",
        estimands=estimands,
        needs=(first.name, second.name),
        outcomes=(first.name, second.name),
        notes=(f"bland-altman-{scale}", "constant-spread"),
        options={"scale": scale, "multiplier": multiplier},
    )


def _resolve_assumed_values(resolver: AnalysisResolver, is_ratio: bool, multiplier: float) -> dict[str, float]:
    if not resolver.assume:
        return {}
    bias = resolver.assume["bias"]
    sd = resolver.assume["sd"]
    if is_ratio and (bias <= 0 or sd > 10):
        message = "Under `scale: ratio`, `bias` is a ratio, and `sd` is that of its logarithm."
        resolver.refuse("impossible-assumption", "assume", message, "Write 1 for no bias, and 0.1 for an SD of 10%.")
    return compute_expected_agreement(bias, sd, multiplier, is_ratio)


def compute_expected_agreement(bias: float, sd: float, multiplier: float, is_ratio: bool) -> dict[str, float]:
    half_width = multiplier * sd
    lower, upper = (
        (bias * math.exp(-half_width), bias * math.exp(half_width))
        if is_ratio
        else (bias - half_width, bias + half_width)
    )
    return {
        "bias": bias,
        "sd": sd,
        "lower_limit": lower,
        "upper_limit": upper,
        "limits": bias,
        "least_detectable_difference": half_width,
        "proportional_bias": 0,
    }


def _check_claims_on_limits(resolver: AnalysisResolver, assumed: dict[str, float]) -> None:
    """Reject a claim on `limits` unless it is a `within` claim that contains both `assumed` limits."""
    document = resolver.study.document
    for name, entry in document.values.get("hypotheses", {}).items():
        if entry["estimate"] != f"{resolver.name}.limits" or ("hypotheses", name) in document.invalid_paths:
            continue
        key_path = ("hypotheses", name, "claim")
        claim = entry["claim"]
        if isinstance(claim, str) or "within" not in claim or {"priors", "negligible"} & set(entry):
            message = "`limits` stands for both limits of agreement, so it takes only a `within` claim."
            remedy = "Write {within: [a, b]} without `priors` or `negligible`, or name `lower_limit` or `upper_limit`."
            document.report_error("wrong-type", key_path, message, remedy)
            raise UnresolvableError
        if assumed and not claim["within"][0] < assumed["lower_limit"] < assumed["upper_limit"] < claim["within"][1]:
            limits = f"{assumed['lower_limit']:.4g} and {assumed['upper_limit']:.4g}"
            message = f"`assume` makes the limits of agreement {limits}, which do not both lie inside the claim."
            remedy = "No study of any size could support it. Correct the claim or `assume`."
            document.report_error("impossible-assumption", key_path, message, remedy)
            raise UnresolvableError
