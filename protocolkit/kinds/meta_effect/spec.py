from __future__ import annotations

from typing import Any, NotRequired, TypedDict, cast

from protocolkit.estimation.meta_analysis_spec import filter_expressible_conditions, resolve_study_options
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.model import NUMERIC, AnalysisSpec, Estimand

MEASURE_LABELS = {
    "risk_ratio": "risk ratio",
    "odds_ratio": "odds ratio",
    "mean_difference": "mean difference",
    "hedges_g": "standardized mean difference",
}
_MAX_LOGARITHM = 15
_COLUMN_KEYS = ("events", "means", "sds", "totals", "effect", "se", "lower", "upper")


class Options(TypedDict):
    study: str
    may_repeat: bool  # whether the data's key allows several rows for one study
    measure: str
    columns: dict[str, list[str]]  # the variables, by protocol key
    effect_scale: NotRequired[str]  # present only if the data hold ratios, and not their logarithms
    zero_cells: NotRequired[str]


class Details(TypedDict):
    studies_pooled: int
    zero_cell_studies: list[str]
    uninformative_studies: list[str]
    participants_pooled: NotRequired[int]
    checks: NotRequired[list[dict[str, Any]]]


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    measure = resolver.entry["measure"]
    method = resolver.resolve_method("reml", "dersimonian-laird", "common")
    is_ratio = measure.endswith("ratio")
    columns = _resolve_columns(resolver, is_ratio)
    distinct = [name for key, names in columns.items() if key not in ("totals", "sds") for name in names]
    options = cast(Options, {**resolve_study_options(resolver, distinct), "measure": measure, "columns": columns})
    unit = resolver.used[distinct[0]].unit if measure == "mean_difference" else None
    effect: dict[str, Any] = {"scale": "ratio" if is_ratio else "number", "unit": unit}
    measure_label = MEASURE_LABELS[measure]
    pooling_method = f"meta-{method}"
    estimands = {
        "pooled": Estimand(
            label=f"pooled {measure_label}", method=pooling_method, null=int(is_ratio), main=True, **effect
        )
    }
    if method != "common":
        label = f"{measure_label} predicted for a new study"
        estimands["prediction_interval"] = Estimand(label=label, method="meta-prediction", **effect)
        label = f"variance between studies (τ²{', on the log scale' if is_ratio else ''})"
        estimands["tau2"] = Estimand(label=label, scale="number", method=pooling_method, gives="value")
    label = "share of the variation that is due to heterogeneity (I²)"
    estimands["i2"] = Estimand(label=label, scale="proportion", method="meta-heterogeneity", gives="value")
    for name, label, test in (
        ("heterogeneity", "Q test of heterogeneity", "meta-heterogeneity"),
        ("funnel_asymmetry", "Egger test of funnel asymmetry", "egger"),
    ):
        estimands[name] = Estimand(label=label, scale="number", method=test, gives="test")
    scale = _resolve_effect_scale(resolver, is_ratio and "effect" in columns)
    notes = [f"meta-{scale}-effects"] if scale else []
    if "lower" in columns:
        notes.append("meta-limits")
    if scale == "ratio":  # a plan without this option holds logarithms
        options["effect_scale"] = scale
    if "events" in columns:
        options["zero_cells"] = resolver.entry.get("zero_cells", "stop")
        notes.append(f"meta-zero-{options['zero_cells']}")
    elif "means" in columns and measure == "hedges_g":
        notes.append("meta-hedges")
    return AnalysisSpec(
        title=f"Pooled {measure_label}",
        method=method,
        estimands=estimands,
        needs=tuple(resolver.used),
        notes=tuple(notes),
        impossible=filter_expressible_conditions(resolver, _build_impossible_conditions(columns, scale)),
        options=options,
    )


def _resolve_columns(resolver: AnalysisResolver, is_ratio: bool) -> dict[str, list[str]]:
    """Return the variable names by protocol key, for the data layout that the analysis uses."""
    if set(_COLUMN_KEYS[4:]) & set(resolver.entry):
        resolver.forbid_keys(*_COLUMN_KEYS[:4], "zero_cells", because="beside `effect`, `se`, `lower` or `upper`")
        if "se" in resolver.entry:
            resolver.forbid_keys("lower", "upper", because="beside `se`")
        spread_keys = ("lower", "upper") if {"lower", "upper"} & set(resolver.entry) else ("se",)
        return {key: [resolver.resolve_variable(key, *NUMERIC).name] for key in ("effect", *spread_keys)}
    keys = ("events", "totals") if is_ratio else ("means", "sds", "totals")
    forbidden_keys = [key for key in _COLUMN_KEYS if key not in keys]
    if not is_ratio:
        forbidden_keys.append("zero_cells")
    resolver.forbid_keys(*forbidden_keys, because=f"to `measure: {resolver.entry['measure']}`")
    resolver.require_keys(*keys)
    return {key: [variable.name for variable in resolver.resolve_variables(key, *NUMERIC)] for key in keys}


def _resolve_effect_scale(resolver: AnalysisResolver, is_given_ratio: bool) -> str | None:
    if not is_given_ratio:
        resolver.forbid_keys("effect_scale", because="unless `effect` names a risk ratio or an odds ratio")
    elif "effect_scale" not in resolver.entry:
        message = f"`effect_scale` is not set, and `{resolver.entry['effect']}` may hold ratios or their logarithms."
        remedy = (
            "Add `effect_scale: ratio` for values such as 0.75, or `effect_scale: log` for their natural logarithms."
        )
        resolver.refuse("schema", "effect", message, remedy)
    return resolver.entry.get("effect_scale")


def _build_impossible_conditions(columns: dict[str, list[str]], scale: str | None) -> dict[str, str]:
    conditions = {
        f"{name} < 1": f"`{name}` is under 1, so a group has no participants" for name in columns.get("totals", ())
    }
    for name in (*columns.get("sds", ()), *columns.get("se", ())):
        conditions[f"{name} < 0"] = f"`{name}` is negative, which a standard deviation or error cannot be"
    if spreads := columns.get("sds") or columns.get("se"):
        conditions[" and ".join(f"{name} == 0" for name in spreads)] = (
            "the study has no variance, so its weight would be infinite"
        )
    for events, total in zip(columns.get("events", ()), columns.get("totals", ()), strict=False):
        conditions[f"{events} < 0 or {events} > {total}"] = (
            f"`{events}` does not lie between 0 and its total, `{total}`"
        )
    for name in (name for key in ("effect", "lower", "upper") for name in columns.get(key, ())):
        if scale == "log":
            conditions[f"abs({name}) > {_MAX_LOGARITHM}"] = f"`{name}` is too large to be the logarithm of a ratio"
        elif scale == "ratio":
            conditions[f"{name} <= 0"] = (
                f"`{name}` is zero or negative, which a ratio under `effect_scale: ratio` cannot be"
            )
    if "lower" in columns:
        (effect,) = columns["effect"]
        (lower,) = columns["lower"]
        (upper,) = columns["upper"]
        conditions[f"{lower} >= {upper}"] = f"the lower limit `{lower}` is not below the upper limit `{upper}`"
        conditions[f"{lower} < {upper} and ({effect} < {lower} or {effect} > {upper})"] = (
            f"`{effect}` lies outside its confidence limits, `{lower}` and `{upper}`"
        )
    return conditions
