from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from protocolkit.diagnostics import format_list, suggest_name
from protocolkit.estimation.method import Method, index_methods
from protocolkit.estimation.model_terms import Term, build_model_terms, check_term_count, resolve_covariate
from protocolkit.estimation.variance_spec import resolve_variance
from protocolkit.plan.analysis_resolver import AnalysisResolver
from protocolkit.plan.levels import parse_finite_number
from protocolkit.plan.model import AnalysisSpec, Estimand, Variable

if TYPE_CHECKING:
    from protocolkit.estimation.assumption_checks import AssumptionCheck

FAMILIES = {"continuous": "linear", "binary": "logistic", "count": "poisson"}
RATIOS = {"logistic": "odds_ratio", "poisson": "rate_ratio"}
_VARIANCE_NOTES = {"-clustered": ("cr3",), "-cr2": ("cr2",)}
_TIME_UNITS = ("years", "months", "weeks", "days", "hours", "minutes", "seconds")
_BINARY_LEVEL_NAMES = {"negative": "absent", "positive": "present"}
_LINEAR_PREDICTOR = {"linear": "mean", "logistic": "log odds of", "poisson": "log mean of"}
METHODS = index_methods(
    Method("linear-regression-hc2", sandwich="HC2"),
    Method("poisson-regression-hc3", sandwich="HC3"),
    Method("linear-regression-cr2", sandwich="CR2"),
    Method("logistic-regression-cr2", sandwich="CR2"),
    Method("poisson-regression-cr2", sandwich="CR2"),
)


class Options(TypedDict):
    predictors: Sequence[str]  # an interaction joins its variables with colons
    predict: Sequence[Mapping[str, float]]  # for each prediction, the value of each predictor's column
    case_control: bool


class Details(TypedDict):
    coefficients: int  # the rank of the design matrix
    checks: list[AssumptionCheck]
    events: NotRequired[int]  # logistic and Poisson models only, as is `firth`
    firth: NotRequired[bool]
    residual_sd: NotRequired[float]  # linear models only


def resolve_spec(resolver: AnalysisResolver) -> AnalysisSpec[Options]:
    remedy = "Derive a binary variable from it, or use `compare-groups`."
    outcome = resolver.resolve_variable("outcome", "continuous", "binary", "count", remedy=remedy)
    family = FAMILIES[outcome.type]
    predictors = _resolve_predictors(resolver, outcome)
    terms = build_model_terms(resolver.used, predictors)
    method_suffix = _select_variance(resolver, family)
    method = f"{family}-regression{method_suffix}"
    subject = outcome.event if family == "logistic" else outcome.label
    estimands = {
        "intercept": Estimand(
            label=f"intercept of the model of {subject}", scale="number", method=method, row="intercept"
        )
    }
    for term in terms:
        is_main = [variable.name for variable, _ in term.factors] == predictors[0].split(":")
        estimands.update(_build_effect_estimands(term, outcome, method, is_main, terms))
    if family == "linear":
        estimands["r_squared"] = Estimand(label="R²", scale="index", method=method, gives="value")
    names = [name for name in predictors if ":" not in name]
    predictions = [
        _resolve_prediction_values(resolver, index, names) for index in range(len(resolver.entry.get("predict", ())))
    ]
    for number, predictor_values in enumerate(predictions, 1):
        estimands[f"prediction.{number}"] = _build_prediction_estimand(outcome, predictor_values, resolver.used, method)
    if resolver.assume:
        _set_assumed_values(resolver, family, terms, estimands)
    return AnalysisSpec(
        title=f"{family.capitalize()} regression of {subject}",
        method=family,
        estimands=estimands,
        needs=(outcome.name, *names),
        outcomes=(outcome.name,),
        notes=(
            *(["firth"] if family == "logistic" else []),
            *_VARIANCE_NOTES.get(method_suffix, ()),
            f"{family}-checks",
        ),
        options={
            "predictors": predictors,
            "predict": predictions,
            "case_control": family == "logistic" and resolver.study.design.is_case_control,
        },
    )


def _select_variance(resolver: AnalysisResolver, family: str) -> str:
    """Return the suffix of the method id, which names the variance. It is empty for the model-based variance."""
    if family != "linear":
        resolver.forbid_keys("variance", because=f"to a {'Poisson' if family == 'poisson' else family} model")
    variance = resolve_variance(resolver, "robust" if resolver.study.design.type == "randomized-trial" else "classical")
    if resolver.shares_participants():
        return "-cr2" if resolver.shares_randomized_clusters() else "-clustered"
    if family == "linear":
        return "-hc2" if variance == "robust" else ""
    return "-hc3" if family == "poisson" else ""


def _resolve_predictors(resolver: AnalysisResolver, outcome: Variable) -> list[str]:
    entries = [tuple(name.strip() for name in entry.split(":")) for entry in resolver.entry["predictors"]]
    name_sets = [frozenset(names) for names in entries]
    for index, names in enumerate(entries):
        key = ("predictors", index)
        for name in names:
            resolve_covariate(resolver, name, key, outcome)
        if len(name_sets[index]) < len(names):
            remedy = f"Derive the square as a variable of its own, with `from: {names[0]} ^ 2`."
            resolver.refuse("schema", key, f"`{':'.join(names)}` names one variable twice.", remedy)
        if name_sets[index] in name_sets[:index]:
            resolver.refuse("schema", key, f"`{':'.join(names)}` is already among the predictors.", "Remove it.")
        lower_order_terms = itertools.combinations(names, len(names) - 1)
        if missing := [
            f"`{':'.join(term)}`" for term in lower_order_terms if term and frozenset(term) not in name_sets
        ]:
            message = f"The interaction `{':'.join(names)}` has no clear meaning without {format_list(missing)}."
            resolver.refuse("schema", key, message, f"Add {format_list(missing)} to `predictors`.")
    predictors = [":".join(names) for names in entries]
    check_term_count(resolver, "predictors", predictors)
    return predictors


def _format_factor(variable: Variable, level: str | None) -> str:
    if level is not None:
        return f"{variable.label} ({level} versus {variable.baseline})"
    unit = variable.unit or "unit"
    return (
        variable.event
        if variable.levels
        else f"{variable.label} (per {unit[:-1] if unit in _TIME_UNITS else f'1 {unit}'})"
    )


def format_level(variable: Variable, label: str) -> str:
    return _BINARY_LEVEL_NAMES.get(label, label) if variable.type == "binary" else label


def _format_reference_value(variable: Variable) -> str:
    value = format_level(variable, variable.baseline or variable.labels[0]) if variable.levels else "0"
    return f"{variable.label} is {value}"


def _build_effect_estimands(
    term: Term, outcome: Variable, method: str, is_main: bool, terms: list[Term]
) -> Iterator[tuple[str, Estimand]]:
    family = FAMILIES[outcome.type]
    names = [variable.name for variable, _ in term.factors]
    row = " × ".join(_format_factor(*factor) for factor in term.factors)
    # A term that is part of an interaction holds only where the other variables of that interaction are zero.
    interactions = [other for other in terms if set(names) < {variable.name for variable, _ in other.factors}]
    if reference_values := dict.fromkeys(
        _format_reference_value(variable)
        for other in interactions
        for variable, _ in other.factors
        if variable.name not in names
    ):
        row += f" where {format_list(reference_values)}"
    subject = outcome.event if family == "logistic" else outcome.label
    is_adjusted = any(not {variable.name for variable, _ in other.factors} & set(names) for other in terms)
    prefix = "adjusted " if is_adjusted else ""
    effect_phrase = f"for {'the interaction ' if names[1:] else ''}{row}"
    yield (
        f"coefficient.{term.name}",
        Estimand(
            label=f"{prefix}difference in {_LINEAR_PREDICTOR[family]} {subject} {effect_phrase}",
            scale="number",
            method=method,
            null=0,
            unit=outcome.unit if family == "linear" else None,
            main=is_main and family == "linear",
            row=row,
        ),
    )
    if ratio := RATIOS.get(family):
        label = f"{prefix}{ratio.replace('_', ' ')} of {subject} {effect_phrase}"
        yield f"{ratio}.{term.name}", Estimand(label=label, scale="ratio", method=method, null=1, main=is_main, row=row)


def _resolve_prediction_values(resolver: AnalysisResolver, index: int, names: list[str]) -> dict[str, float]:
    """Return entry `index` of `predict`, with each level replaced by its index."""
    entry = resolver.entry["predict"][index]
    predictor_values = {}
    for name, text in entry.items():
        key = ("predict", index, name)
        if name not in names:
            resolver.refuse("unknown-name", key, f"`{name}` is not among the predictors.", suggest_name(name, names))
        variable = resolver.used[name]
        value = (
            variable.labels.index(resolver.resolve_level(variable, text, key))
            if variable.levels
            else parse_finite_number(text)
        )
        if value is None:
            resolver.refuse("schema", key, f"`{name}` is {variable.type}, but `{text}` is no number.", "Give a number.")
        predictor_values[name] = float(value)
    if missing := [f"`{name}`" for name in names if name not in entry]:
        message = f"Prediction {index + 1} gives no value of {format_list(missing)}."
        resolver.refuse("schema", ("predict", index), message, "Give a value of every predictor.")
    return predictor_values


def _build_prediction_estimand(
    outcome: Variable, predictor_values: Mapping[str, float], variables: Mapping[str, Variable], method: str
) -> Estimand:
    def format_value(variable: Variable, value: float) -> str:
        amount = (
            format_level(variable, variable.labels[int(value)])
            if variable.levels
            else f"{value:.10g} {variable.unit or ''}".strip()
        )
        return f"{variable.label} is {amount}"

    condition = format_list(format_value(variables[name], value) for name, value in predictor_values.items())
    if outcome.type == "binary":
        label = f"predicted probability of {outcome.event} where {condition}"
        return Estimand(label=label, scale="proportion", method=method, row=condition)
    label = f"predicted mean of {outcome.label} where {condition}"
    return Estimand(label=label, scale="number", method=method, unit=outcome.unit, row=condition)


def select_assumed_term(terms: list[Term], claims: Iterable[tuple[str, str]]) -> Term:
    """Return the term that `assume` describes: the first that a claim names, primary claims first, or else `terms[0]`.

    `claims` has the role and the estimate of each hypothesis about the analysis.
    """
    terms_by_name = {term.name: term for term in terms}
    claimed_names = (
        estimate.split(".", 1)[-1] for _, estimate in sorted(claims, key=lambda claim: claim[0] != "primary")
    )
    return next((terms_by_name[name] for name in claimed_names if name in terms_by_name), terms[0])


def _set_assumed_values(
    resolver: AnalysisResolver, family: str, terms: list[Term], estimands: dict[str, Estimand]
) -> None:
    """Set `assumed` on the `estimands` of the term that `assume` describes."""
    assume = resolver.assume
    term = select_assumed_term(terms, resolver.list_claims())
    if any(other.factors[1:] and term.factors[0] in other.factors for other in terms):
        message = f"`assume` cannot describe `{term.name}`, which is an interaction or part of one."
        remedy = "Derive the product as a variable of its own, and assume its `predictor_sd` and `predictor_r_squared`."
        resolver.refuse("schema", "assume", message, remedy)
    _check_assumed_keys(resolver, family, term, assume)
    coefficient = math.log(assume["odds_ratio"]) if "odds_ratio" in assume else assume["coefficient"]
    if family == "logistic" and abs(coefficient) * max(assume.get("predictor_sd", 1), 1) > 20:
        message = "The assumed effect is too large for a logistic model."
        resolver.refuse("impossible-assumption", "assume", message, "Give it for one unit of the predictor.")
    key = f"coefficient.{term.name}"
    estimands[key] = replace(estimands[key], assumed=coefficient)
    if (key := f"odds_ratio.{term.name}") in estimands:
        estimands[key] = replace(estimands[key], assumed=assume.get("odds_ratio", math.exp(coefficient)))


def _check_assumed_keys(resolver: AnalysisResolver, family: str, term: Term, assume: Mapping[str, Any]) -> None:
    if family == "poisson":
        remedy = "Remove `assume` and set `participants.planned`, or size the study on another analysis."
        resolver.refuse("schema", "assume", "There is no sample size for a Poisson regression.", remedy)
    effect = (
        "odds_ratio"
        if family == "logistic" and ("odds_ratio" in assume or "coefficient" not in assume)
        else "coefficient"
    )
    required_keys = [effect, "sd" if family == "linear" else "event_probability"]
    for key in ("coefficient", "odds_ratio", "sd", "event_probability"):
        if key in assume and key not in required_keys:
            accepted = format_list(f"`{name}`" for name in required_keys)
            message = f"`{key}` does not apply here: this {family} regression takes {accepted}."
            resolver.refuse("schema", ("assume", key), message, "Remove it.")
    variable = term.factors[0][0]
    if not variable.levels:
        required_keys.append("predictor_sd")
    if missing := [f"`{key}`" for key in required_keys if key not in assume]:
        resolver.refuse("schema", "assume", f"`assume` lacks {format_list(missing)}.", f"Add {format_list(missing)}.")
    if variable.levels and assume.get("predictor_sd", 0) > 0.5:
        message = f"`{variable.name}` enters the model as 0 or 1, so its SD cannot exceed 0.5."
        remedy = "Give the square root of q(1 - q), where q is the proportion in the level, or remove `predictor_sd`."
        resolver.refuse("impossible-assumption", ("assume", "predictor_sd"), message, remedy)
    if assume.get("predictor_r_squared") and len(resolver.entry["predictors"]) == 1:
        message = "`predictor_r_squared` needs other predictors, but the model has only one."
        resolver.refuse("impossible-assumption", ("assume", "predictor_r_squared"), message, "Remove it, or list them.")
