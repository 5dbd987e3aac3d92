from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy import special

from protocolkit.estimation.model_terms import Term, build_model_terms
from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.formulas import VALUE_ON_BOUNDARY, VarianceTerm, derive_normal_formula, format_value
from protocolkit.estimation.sizing.model import CellProbabilities, Formula, SizingError, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import (
    RowSampler,
    convert_to_variable_scale,
    get_default_scale,
    round_if_count,
)
from protocolkit.kinds.regression.spec import Options, select_assumed_term
from protocolkit.plan.model import Analysis, Plan, Variable
from protocolkit.stats.inference import IDENTITY, LOG
from protocolkit.stats.numerics import Array, as_float_array, bisect, divide

_FORMULA_NAME = "the formula of Hsieh, Bloch and Larsen"


class RegressionModel(SizingModel[Options]):
    """One term has the assumed effect. Another predictor, without effect, explains `predictor_r_squared` of it."""

    cost = 6.0

    @cached_property
    def _term(self) -> Term:
        claims = [
            (hypothesis.role, hypothesis.estimate)
            for hypothesis in self.plan.hypotheses.values()
            if hypothesis.analysis == self.analysis.name
        ]
        return select_assumed_term(build_model_terms(self.plan.variables, self.analysis.options["predictors"]), claims)

    @property
    def _predictor(self) -> Variable:
        return self._term.factors[0][0]

    @property
    def _level_index(self) -> int:
        label = self._term.factors[0][1]
        return self._predictor.labels.index(label) if label else 1

    @property
    def _is_randomized(self) -> bool:
        allocation = self.plan.design.allocation
        return allocation is not None and allocation.variable == self._predictor.name

    @cached_property
    def _level_proportions(self) -> Array:
        """The proportion of rows in each level of the predictor."""
        allocation = self.plan.design.allocation
        if allocation and allocation.ratio_parts and self._is_randomized:
            return as_float_array(allocation.ratio_parts) / sum(allocation.ratio_parts)
        level_count = len(self._predictor.levels)
        sd = self.assume.get("predictor_sd")
        if sd and sd > 0.5:
            raise SizingError("A predictor that is 0 or 1 cannot have an SD above 0.5. Lower `predictor_sd`.")
        proportion = 0.5 - math.sqrt(0.25 - sd**2) if sd else 1 / level_count
        return np.where(np.arange(level_count) == self._level_index, proportion, (1 - proportion) / (level_count - 1))

    @property
    def _coefficient(self) -> float:
        return math.log(self.assume["odds_ratio"]) if "odds_ratio" in self.assume else float(self.assume["coefficient"])

    @cached_property
    def _baseline_log_odds(self) -> float:
        """The log odds at a numeric predictor's mean, or outside the level that has the effect."""
        probability = self.assume["event_probability"]
        if not self._predictor.levels:
            return float(special.logit(probability))
        effects = self._coefficient * (np.arange(len(self._level_proportions)) == self._level_index)
        return float(
            bisect(
                lambda intercept: special.expit(intercept + effects) @ self._level_proportions < probability, -50, 50
            )
        )

    def dilute(self, dilution: Dilution) -> dict[str, Any]:
        """Return the logistic model that is nearest to the diluted risks, as a large study would fit it."""
        if self._predictor.levels:
            terms = as_float_array(np.arange(len(self._level_proportions)) == self._level_index)
            weights = self._level_proportions
        else:
            nodes, weights = hermegauss(40)
            terms = nodes * self.assume["predictor_sd"]
        risks = as_float_array(
            [dilution.apply(risk) for risk in special.expit(self._baseline_log_odds + self._coefficient * terms)]
        )

        def fit_intercept(slope: Array) -> Array:
            return bisect(lambda intercept: (special.expit(intercept + slope * terms) - risks) @ weights < 0, -50, 50)

        def is_slope_too_low(slope: Array) -> Array:
            return np.asarray((special.expit(fit_intercept(slope) + slope * terms) - risks) @ (weights * terms) < 0)

        slope = bisect(is_slope_too_low, -abs(self._coefficient), abs(self._coefficient), steps=40)
        overall = risks @ weights if self._predictor.levels else special.expit(fit_intercept(slope))
        effect = {"odds_ratio": math.exp(slope)} if "odds_ratio" in self.assume else {"coefficient": float(slope)}
        return {**effect, "event_probability": float(overall)}

    @property
    def cell_columns(self) -> tuple[str, ...]:
        return self.analysis.needs

    def compute_cell_probabilities(self, group: int, diseased: bool) -> CellProbabilities | None:
        if (
            self.analysis.method != "logistic"
            or self.analysis.clustered
            or self.analysis.needs[2:]
            or not self._predictor.levels
        ):
            return None
        probabilities = special.expit(
            self._baseline_log_odds + self._coefficient * (np.arange(len(self._level_proportions)) == self._level_index)
        )
        return {
            (event, level): float(proportion * (probability if event else 1 - probability))
            for level, (proportion, probability) in enumerate(zip(self._level_proportions, probabilities, strict=True))
            for event in (0, 1)
        }

    def draw_rows(self, draw: RowSampler) -> Mapping[str, Array]:
        columns, term = (
            self._draw_categorical_predictor(draw) if self._predictor.levels else self._draw_numeric_predictor(draw)
        )
        outcome = self.plan.variables[self.analysis.outcomes[0]]
        stream = draw.open_stream(outcome.name)
        if self.analysis.method == "logistic":
            odds_against = np.exp(-self._baseline_log_odds - self._coefficient * term)
            return {**columns, outcome.name: as_float_array(stream.draw_uniform() * (1 + odds_against) < 1)}
        noise = self.assume["sd"] * stream.draw_normal()
        return {**columns, outcome.name: get_default_scale(outcome)[0] + self._coefficient * term + noise}

    @cached_property
    def _correlated_predictor(self) -> Variable | None:
        others = [self.plan.variables[name] for name in self.analysis.needs[1:] if name != self._predictor.name]
        return min(others, key=lambda other: bool(other.levels)) if self.assume.get("predictor_r_squared") else None

    def _draw_correlated_normals(self, values: Array, draw: RowSampler) -> Array:
        """Return standardized values whose R² on `values` is `predictor_r_squared`."""
        standard = np.nan_to_num(
            divide(values - values.mean(axis=-1, keepdims=True), values.std(axis=-1, keepdims=True))
        )
        explained = self.assume["predictor_r_squared"]
        return as_float_array(math.sqrt(explained) * standard + math.sqrt(1 - explained) * draw.draw_normal())

    def _draw_numeric_predictor(self, draw: RowSampler) -> tuple[dict[str, Array], Array]:
        """Return the columns of the predictors, and the centred term."""
        columns = {}
        sd = self.assume["predictor_sd"]
        if other := self._correlated_predictor:
            columns[other.name] = convert_to_variable_scale(draw.draw_normal(), other)
        draw = self._get_predictor_draw(draw)
        standard = self._draw_correlated_normals(columns[other.name], draw) if other else draw.draw_normal()
        mean = get_default_scale(self._predictor)[0] if self._predictor.range else 5 * sd
        values = round_if_count(mean + sd * standard, self._predictor)
        return {**columns, self._predictor.name: values}, values - mean

    def _draw_level_quantiles(self, draw: RowSampler) -> Array:
        """Return values in (0, 1) that decide the predictor's level. A randomized arm is constant within a cluster."""
        if draw.participant is not None and self._is_randomized:
            return np.broadcast_to((draw.participant + 0.5) / (draw.participant[-1] + 1), draw.shape)
        return self._get_predictor_draw(draw).draw_uniform()

    def _get_predictor_draw(self, draw: RowSampler) -> RowSampler:
        return replace(draw, clustering=1) if self.is_constant_in_cluster(self._predictor.name) else draw

    def _draw_categorical_predictor(self, draw: RowSampler) -> tuple[dict[str, Array], Array]:
        levels = as_float_array(
            np.searchsorted(np.cumsum(self._level_proportions)[:-1], self._draw_level_quantiles(draw))
        )
        columns = {self._predictor.name: levels}
        term = as_float_array(levels == self._level_index)
        if (other := self._correlated_predictor) and other.levels:
            is_copy = draw.draw_uniform() < math.sqrt(self.assume["predictor_r_squared"])
            columns[other.name] = np.where(
                is_copy, term, draw.draw_uniform() < self._level_proportions[self._level_index]
            )
        elif other:
            columns[other.name] = convert_to_variable_scale(self._draw_correlated_normals(term, draw), other)
        return columns, term

    def _is_assumed(self, estimate: str) -> bool:
        return estimate.partition(".")[2] == self._term.name

    def get_true_value(self, estimate: str) -> float:
        if not self._is_assumed(estimate):
            raise SizingError(
                f"`assume` describes the effect of `{self._term.name}`, not `{estimate}`. "
                "Make that claim about a second analysis with the same predictors and its own `assume`."
            )
        return math.exp(self._coefficient) if estimate.startswith("odds_ratio") else self._coefficient

    def solve_assumptions(self, estimate: str, value: float) -> Mapping[str, Any] | None:
        if not self._is_assumed(estimate):
            return None
        coefficient = math.log(value) if estimate.startswith("odds_ratio") else value
        return {"odds_ratio": math.exp(coefficient)} if "odds_ratio" in self.assume else {"coefficient": coefficient}

    def derive_formula(self, target: SizingTarget) -> Formula:
        value = self.get_true_value(target.estimate)
        unexplained = 1 - self.assume.get("predictor_r_squared", 0)
        steps: tuple[str, ...] = ()
        if self._predictor.levels:
            q1 = self._level_proportions[self._level_index]
            q0 = self._level_proportions[self._level_index - 1]
            predictor_sd = math.sqrt(q1 * q0 / (q1 + q0))
            substitution = f"√({format_value(q1)} × {format_value(q0)} / {format_value(q1 + q0)})"
            steps = (
                (
                    "sx = √(q1 q0 / (q1 + q0)) for the shares of the two"
                    f" levels = {substitution} = {format_value(predictor_sd)}"
                ),
            )
        else:
            predictor_sd = self.assume["predictor_sd"]
        information = f"{format_value(predictor_sd)}² × {format_value(unexplained)}"
        if self.analysis.method == "logistic":
            p = self.assume["event_probability"]
            working = f"1 / (p(1 − p) sx² (1 − R²)) = 1 / ({format_value(p)} × {format_value(1 - p)} × {information})"
            variance = VarianceTerm(1 / (p * (1 - p) * predictor_sd**2 * unexplained), working)
            link = LOG if target.estimand.scale == "ratio" else IDENTITY
            return derive_normal_formula(
                f"{_FORMULA_NAME} for logistic regression", target, value, variance, link=link
            ).prepend_steps(*steps)
        if target.is_test and target.claim.form != "within":
            return self._build_correlation_formula(
                target, abs(value - target.claim.values[0]), predictor_sd, unexplained
            ).prepend_steps(*steps)
        sd = self.assume["sd"]
        variance = VarianceTerm(
            sd**2 / (predictor_sd**2 * unexplained), f"s² / (sx² (1 − R²)) = {format_value(sd)}² / ({information})"
        )
        return derive_normal_formula("the normal approximation for a slope", target, value, variance).prepend_steps(
            *steps
        )

    def _build_correlation_formula(
        self, target: SizingTarget, distance: float, predictor_sd: float, unexplained: float
    ) -> Formula:
        if distance == 0:
            raise SizingError(VALUE_ON_BOUNDARY)
        sd = self.assume["sd"]
        z = math.asinh(distance * predictor_sd / sd)
        n = (((target.z_alpha + target.z_beta) / z) ** 2 + 3) / unexplained
        substitution = (
            f"(({format_value(target.z_alpha)} + {format_value(target.z_beta)})²"
            f" / {format_value(z)}² + 3) / {format_value(unexplained)}"
        )
        steps = (
            f"C = asinh(δ sx / s) = asinh({format_value(distance)} × {format_value(predictor_sd)} "
            f"/ {format_value(sd)}) = {format_value(z)}"
            ", which is Fisher's z of the correlation that the slope implies",
            f"n = ((zα + zβ)² / C² + 3) / (1 − R²) = {substitution} = {format_value(n)}",
        )
        return Formula(f"{_FORMULA_NAME} for linear regression", n, steps)

    def list_caveats(self) -> tuple[str, ...]:
        notes = [] if self._predictor.levels else [f"The values of {self._predictor.label} are taken to be normal."]
        if self.analysis.needs[2:]:
            notes.append("The other predictors are taken to have no effect of their own.")
        return tuple(notes)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return RegressionModel(plan, analysis)
