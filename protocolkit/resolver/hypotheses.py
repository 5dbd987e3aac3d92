"""The `hypotheses` of a protocol, each bound to an estimate that can bear its claim."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from statistics import NormalDist
from typing import Any, Literal, NoReturn

from protocolkit.diagnostics import format_list, suggest_name
from protocolkit.plan.analysis_resolver import UnresolvableError
from protocolkit.plan.hypothesis_text import format_planned_value
from protocolkit.plan.model import SCALE_BOUNDS, Analysis, Claim, Estimand, Hypothesis, Prior
from protocolkit.protocol.document import Document, KeyPath

_WIDTH_OF_95_PERCENT = 2 * NormalDist().inv_cdf(0.975)


def resolve_hypotheses(document: Document, analyses: Mapping[str, Analysis]) -> dict[str, Hypothesis]:
    hypotheses = {}
    for name, entry in document.values.get("hypotheses", {}).items():
        try:
            hypotheses[name] = _HypothesisResolver(document, name, entry).resolve(analyses)
        except UnresolvableError:
            continue
    try:
        sort_hypotheses_for_testing(hypotheses, document.values.get("multiplicity", ""))
    except CycleError as error:
        cycle = error.args[1][1:]
        message = f"{format_list(f'`{name}`' for name in cycle)} can never be tested: each waits for the next."
        remedy = "Remove an `after`. Secondary hypotheses follow the primary ones, and a fixed sequence its own order."
        gated_name = next(name for name in cycle if hypotheses[name].after)
        document.report_error("schema", ("hypotheses", gated_name, "after"), message, remedy)
    return hypotheses


def list_gates(hypothesis: Hypothesis, hypotheses: Mapping[str, Hypothesis], multiplicity: str) -> list[str]:
    """Return the names of the hypotheses that must be supported before `hypothesis` is tested."""
    primary = [other for other in hypotheses.values() if other.role == "primary"]
    if hypothesis.role == "secondary":
        implied = primary
    elif multiplicity == "fixed-sequence" and hypothesis.is_test:
        implied = [other for other in primary[: primary.index(hypothesis)] if other.is_test]
    else:
        implied = []
    return list(dict.fromkeys((*hypothesis.after, *(other.name for other in implied))))


def sort_hypotheses_for_testing(hypotheses: Mapping[str, Hypothesis], multiplicity: str) -> list[Hypothesis]:
    graph = {name: list_gates(hypothesis, hypotheses, multiplicity) for name, hypothesis in hypotheses.items()}
    return [hypotheses[name] for name in TopologicalSorter(graph).static_order() if name in hypotheses]


@dataclass(frozen=True)
class _HypothesisResolver:
    document: Document
    name: str
    values: Mapping[str, Any]

    def refuse(self, rule: str, key_path: KeyPath, message: str, remedy: str) -> NoReturn:
        self.document.report_error(rule, ("hypotheses", self.name, *key_path), message, remedy)
        raise UnresolvableError

    def resolve(self, analyses: Mapping[str, Analysis]) -> Hypothesis:
        analysis, estimate = self._resolve_estimate(analyses)
        if ("hypotheses", self.name) in self.document.invalid_paths:
            raise UnresolvableError
        estimand, study = analysis.estimands[estimate], self.document.values
        claim = self._resolve_claim(estimand)
        self._check_assumption(claim, estimand)
        if claim.form == "half_width" and (unused := [key for key in ("alpha", "beta") if key in self.values]):
            message = f"`{unused[0]}` does not apply to a `half_width` claim, which has no test."
            self.refuse("schema", (unused[0],), message, "Remove it. `confidence` sets the level of the interval.")
        priors = self.values.get("priors", {})
        return Hypothesis(
            name=self.name,
            statement=self.values["statement"],
            analysis=analysis.name,
            estimate=estimate,
            claim=assign_claim_method(claim, estimand),
            role=self.values["role"],
            alpha=self.values.get("alpha", study["alpha"] * claim.sides / 2),
            beta=self.values.get("beta", study["beta"]),
            rationale=self.values.get("rationale"),
            expected=self._resolve_expected(claim, estimand),
            after=tuple(self.values.get("after", ())),
            negligible=self._resolve_negligible(claim, estimand),
            priors={name: self._resolve_prior(name, prior, estimand) for name, prior in priors.items()},
        )

    def _resolve_estimate(self, analyses: Mapping[str, Analysis]) -> tuple[Analysis, str]:
        text = self.values["estimate"]
        name, _, estimate = text.partition(".")
        if name not in analyses:
            if ("analyses", name) in self.document.line_numbers:
                raise UnresolvableError
            known = [f"{other.name}.{key}" for other in analyses.values() for key in other.estimands]
            remedy = f"An estimate is named ANALYSIS.ESTIMATE. {suggest_name(text, known)}"
            self.refuse("unknown-name", ("estimate",), f"`{name}` is not declared under `analyses`.", remedy)
        if estimate not in analyses[name].estimands:
            message = f"The analysis `{name}` gives no estimate `{estimate}`."
            remedy, parts = suggest_name(estimate, analyses[name].estimands), estimate.split(".")
            if (swapped := ".".join([parts[0], *reversed(parts[1:])])) in analyses[name].estimands:
                remedy = f"A pair is named in the declared order. Use `{swapped}`, and reverse the claim's direction."
            self.refuse("unknown-name", ("estimate",), message, remedy)
        return analyses[name], estimate

    def _resolve_claim(self, estimand: Estimand) -> Claim:
        written, name = self.values["claim"], self.values["estimate"]
        if estimand.gives == "value":
            message = f"`{name}` has neither an interval nor a test, so no claim about it can be judged."
            self.refuse("wrong-type", ("estimate",), message, "Name an estimate that has a confidence interval.")
        if estimand.gives == "test":
            if written != "difference" or {"negligible", "priors"} & set(self.values):
                remedy = "Write `claim: difference`, without `negligible` or `priors`."
                self.refuse("wrong-type", ("claim",), f"`{name}` is a test with no value.", remedy)
            return Claim("difference", ())
        if written == "difference":
            if estimand.null is None and estimand.scale == "number":  # such as the mean of a change
                return Claim("differs_from", (0.0,))
            if estimand.null is None:
                remedy = "Say what it is compared with, such as {above: 0.80} or {differs_from: 0.50}."
                self.refuse("wrong-type", ("claim",), f"`{name}` has no value that means no effect.", remedy)
            return Claim("difference", (estimand.null,))
        ((form, value),) = written.items()
        values = tuple(value) if form == "within" else (value,)
        self._check_scale("claim", values, estimand)
        return Claim(form, values)

    def _check_scale(self, key: str, values: tuple[float, ...], estimand: Estimand) -> None:
        low, high = SCALE_BOUNDS[estimand.scale]
        for value in values:
            if not low < value < high:
                span = f"above {low:g} and below {high:g}" if math.isfinite(high) else f"above {low:g}"
                is_percent = high == 1 and low < value / 100 < high and abs(value) > 1
                remedy = f"Write a percentage as a fraction: {value / 100:g}." if is_percent else "Correct the value."
                self.refuse("schema", (key,), f"For the {estimand.label}, {value:g} must lie {span}.", remedy)

    def _resolve_expected(self, claim: Claim, estimand: Estimand) -> Literal["higher", "lower"] | None:
        expected: Literal["higher", "lower"] | None = self.values.get("expected")
        if expected is None:
            return None
        if claim.sides != 2 or not claim.values:
            message = f"`expected` needs a two-sided claim about a value; that of `{self.name}` is `{claim.form}`."
            if not claim.values:
                message = f"`expected` does not apply: `{self.values['estimate']}` is a test with no direction."
            self.refuse("schema", ("expected",), message, "Remove `expected`.")
        assumed = estimand.assumed
        if assumed is not None and (assumed > claim.values[0]) != (expected == "higher"):
            message = (
                f"`expected` is `{expected}`, but `assume` makes the"
                f" {estimand.label} {format_planned_value(assumed, estimand)}."
            )
            remedy = "Correct `expected` or `assume`; a contrast is first minus second."
            self.refuse("impossible-assumption", ("expected",), message, remedy)
        return expected

    def _resolve_negligible(self, claim: Claim, estimand: Estimand) -> tuple[float, float] | None:
        if "negligible" not in self.values:
            return None
        low, high = self.values["negligible"]
        self._check_scale("negligible", (low, high), estimand)
        null = get_no_effect_value(claim, estimand)
        if null is None or not low <= null <= high:
            remedy = "Remove it." if null is None else f"Give a range around {null:g}."
            self.refuse("schema", ("negligible",), "`negligible` must hold the value that means no effect.", remedy)
        return low, high

    def _check_assumption(self, claim: Claim, estimand: Estimand) -> None:
        assumed = estimand.assumed
        if assumed is None or claim.form == "half_width":
            return
        if any(math.isclose(assumed, value, rel_tol=1e-9, abs_tol=1e-12) for value in claim.values):
            problem = "exactly on the boundary of the claim"
        elif claim.is_contradicted_by(assumed):
            problem = "on the wrong side of the claim"
        else:
            return
        message = f"`assume` makes the {estimand.label} {format_planned_value(assumed, estimand)}, which is {problem}."
        remedy = (
            "No study of any size could support it. Correct the claim or `assume`; a contrast is first minus second."
        )
        self.refuse("impossible-assumption", ("claim",), message, remedy)

    def _resolve_prior(self, name: str, prior: Mapping[str, Any], estimand: Estimand) -> Prior:
        key_path, is_proportion = ("priors", name), estimand.scale == "proportion"
        if set(prior) not in ({"mean", "sd"}, {"beta"} if is_proportion else {"interval"}):
            remedy = "Write {mean: ..., sd: ...} or " + ("{beta: [a, b]}." if is_proportion else "{interval: [a, b]}.")
            self.refuse("schema", key_path, f"The prior `{name}` does not suit the {estimand.label}.", remedy)
        if "beta" in prior:
            return Prior("beta", tuple(prior["beta"]))
        if "interval" in prior:
            self._check_scale("priors", tuple(prior["interval"]), estimand)
            low, high = map(math.log, prior["interval"]) if estimand.scale == "ratio" else prior["interval"]
            mean, sd = (low + high) / 2, (high - low) / _WIDTH_OF_95_PERCENT
        else:
            mean, sd = prior["mean"], prior["sd"]
        if not is_proportion:
            return Prior("log-normal" if estimand.scale == "ratio" else "normal", (mean, sd))
        size = mean * (1 - mean) / sd**2 - 1
        if size <= 0:
            message = f"No proportion can have the mean {mean:g} with the SD {sd:g}."
            self.refuse("schema", key_path, message, "Write both as fractions, and choose a smaller SD.")
        return Prior("beta", (mean * size, (1 - mean) * size))


def assign_claim_method(claim: Claim, estimand: Estimand) -> Claim:
    if estimand.claim_method and claim.form != "half_width":
        return replace(claim, method=estimand.claim_method)
    safeguard = estimand.safeguard
    is_needed = safeguard and safeguard.is_needed_by(claim, estimand.null)
    return replace(claim, safeguard=safeguard.method) if safeguard and is_needed else claim


def get_no_effect_value(claim: Claim, estimand: Estimand) -> float | None:
    """Return the null value of `estimand`, or if it has none, the value that `claim` is tested against."""
    if estimand.null is None and claim.form in ("differs_from", "above", "below"):
        return claim.values[0]
    return 0.0 if estimand.null is None and estimand.scale == "number" else estimand.null
