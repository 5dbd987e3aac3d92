from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import pvariance
from typing import Any

import numpy as np
from scipy import special

from protocolkit.estimation.diagnostic_spec import list_assumed_aucs
from protocolkit.estimation.sizing.formulas import MAX_SAMPLE_SIZE, format_value, solve_sample_size
from protocolkit.estimation.sizing.means import (
    compute_f_power,
    compute_support_probability,
    compute_t_power,
    scale_deviations,
)
from protocolkit.estimation.sizing.model import Formula, SampleSizeUnit, SizingError, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler, compute_binormal_scores
from protocolkit.estimation.sizing.readings import compute_variance_ratio_quantiles
from protocolkit.kinds.reader_study import simulation
from protocolkit.kinds.reader_study.spec import TWO_READER_METHOD, Options, Quantity, iter_quantities
from protocolkit.kinds.reader_study.variance_components import ContrastVariances, VarianceComponents
from protocolkit.plan.model import Analysis, Plan, Variable
from protocolkit.stats.inference import ARCSINE, LOGIT, Link
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, compute_critical_value
from protocolkit.stats.obuchowski_rockette import MAX_TWO_READER_DF, compute_hillis_variance

_MAX_DF = 1e6
_MAX_READERS = 100
_MAX_PRACTICAL_CASES = 1000


@dataclass(frozen=True)
class ReaderStudyModel(SizingModel[Options]):
    cost = 30.0
    has_variance_floor = True
    contrasts_disease_states = True

    @property
    def _modality_count(self) -> int:
        return len(self.analysis.options["modalities"])

    @property
    def _reader_count(self) -> int:
        return int(self.assume.get("readers", len(self.analysis.options["readers"])))

    @property
    def _is_random(self) -> bool:
        return self.analysis.method == "random"

    @property
    def _uses_two_reader_method(self) -> bool:
        return self._reader_count == 2 and self.analysis.uses_method(TWO_READER_METHOD)

    def _select_link(self, target: SizingTarget) -> Link | None:
        """Return the link function of the test of `target`, or None for the identity scale."""
        if self._uses_two_reader_method and target.is_test and target.estimand.scale == "probability":
            return ARCSINE
        return LOGIT if _uses_effective_df(target) else None

    @cached_property
    def _components(self) -> VarianceComponents:
        return VarianceComponents.from_assumptions(self.assume)

    @cached_property
    def _quantities(self) -> dict[str, Quantity]:
        return {quantity.name: quantity for quantity in iter_quantities(self.analysis.options)}

    def _get_variable(self, column: str) -> Variable:
        pivot = self.analysis.pivot
        return self.plan.variables[pivot.value if pivot and column in pivot.columns else column]

    @cached_property
    def _correlations(self) -> tuple[float, float, float]:
        assumed = list_assumed_aucs(self.assume)[: self._modality_count]
        variable = self._get_variable(self.analysis.outcomes[0])
        return simulation.calibrate_score_correlations(self._components, assumed, self.assume["prevalence"], variable)

    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        options = self.analysis.options
        assumed = list_assumed_aucs(self.assume)
        reader_count = len(options["readers"])
        modality_aucs = assumed[: self._modality_count]
        column_aucs: list[Any] = [area for area in modality_aucs for _ in range(reader_count)]
        if self._is_random:
            column_aucs = [
                *simulation.draw_reader_aucs(draw, self._components, modality_aucs, reader_count).reshape(
                    len(column_aucs), -1, 1
                )
            ]
        column_aucs += assumed[self._modality_count :]
        latent = simulation.draw_latent_scores(
            draw, self._correlations, self._modality_count, reader_count, bool(options["standalone"])
        )
        return {
            name: compute_binormal_scores(
                normal, draw.diseased, 1 - area if options["direction"] == "lower" else area, self._get_variable(name)
            )
            for name, normal, area in zip(self.analysis.outcomes, latent, column_aucs, strict=True)
        }

    def get_true_value(self, estimate: str) -> float | None:
        quantity = self._quantities[estimate]
        if quantity.reader is not None and self._is_random:
            raise SizingError(
                "One random reader's AUC is not known in advance. Make the claim about the readers' mean."
            )
        aucs = [list_assumed_aucs(self.assume)[test] for test in quantity.tests]
        return aucs[0] - sum(aucs[1:]) if aucs else None

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        tests = self._quantities[estimate].tests
        assumed = list_assumed_aucs(self.assume)
        if tests:
            assumed[tests[0]] = value + sum(assumed[test] for test in tests[1:])
        else:
            assumed[: self._modality_count] = scale_deviations(assumed[: self._modality_count], value)
        return {"auc": assumed} if all(0 < area < 1 for area in assumed) else None

    def get_sample_size_unit(self, estimate: str) -> SampleSizeUnit:
        return SampleSizeUnit(noun="cases")

    def _get_contrast_variances(self, estimate: str) -> ContrastVariances | None:
        """Return the variances of `estimate`, or None if it is of a single reader or the algorithm."""
        quantity = self._quantities[estimate]
        if quantity.reader is not None or quantity.tests == (self._modality_count,):
            return None
        if len(quantity.tests) == 1 or self._modality_count in quantity.tests:
            return self._components.compute_modality_variances(
                self._is_random, against_algorithm=len(quantity.tests) == 2
            )
        return self._components.compute_difference_variances()

    def _count_comparisons(self, estimate: str) -> tuple[int, int]:
        """Return the modality df of the error term, and the number of comparisons that share alpha."""
        tests = self._quantities[estimate].tests
        if len(tests) == 1 or self._modality_count in tests:
            return 1, 1
        return self._modality_count - 1, math.comb(self._modality_count, 2) if tests else 1

    def _compute_variance_and_df(
        self, target: SizingTarget, contrast: ContrastVariances, n: float, variance_ratio: ArrayOrFloat = 1.0
    ) -> ArrayPair:
        """Return the variance of the readers' mean and its df. `variance_ratio` scales the expected mean square."""
        mean_square = contrast.between * self._is_random + (contrast.error - contrast.covariance) / n
        between = as_float_array(mean_square) * variance_ratio
        rank = self._count_comparisons(target.estimate)[0]
        max_df = MAX_TWO_READER_DF if self._uses_two_reader_method else np.inf
        variance, df = compute_hillis_variance(
            between, as_float_array(contrast.covariance / n), self._reader_count, rank, max_df
        )
        return variance, np.minimum(df, _MAX_DF) if self._is_random else as_float_array(_MAX_DF)

    def _compute_textbook_objective(self, target: SizingTarget, contrast: ContrastVariances, n: float) -> float:
        """Return the power with `n` cases, or the negated half-width for a precision claim."""
        variance, df = map(float, self._compute_variance_and_df(target, contrast, n))
        rank, comparison_count = self._count_comparisons(target.estimate)
        adjusted_target = target.divide_alpha(comparison_count)
        if not target.is_test:
            return -float(compute_critical_value(adjusted_target.tail, df)) * math.sqrt(variance)
        if (truth := self.get_true_value(target.estimate)) is None:
            sum_of_squares = self._modality_count * pvariance(list_assumed_aucs(self.assume)[: self._modality_count])
            return compute_f_power(target.alpha, 2 * sum_of_squares / variance, rank, df)
        return compute_t_power(adjusted_target, truth, math.sqrt(variance), df)

    def _compute_planned_objective(self, target: SizingTarget, contrast: ContrastVariances, n: float) -> float:
        """Return `_compute_textbook_objective`, or the power on the link scale if the planned test has one."""
        link = self._select_link(target)
        return (
            self._compute_link_scale_power(target, contrast, n, link)
            if link
            else self._compute_textbook_objective(target, contrast, n)
        )

    def _format_required_readers(self, target: SizingTarget, contrast: ContrastVariances, objective: float) -> str:
        for reader_count in range(self._reader_count + 1, _MAX_READERS):
            larger_model = replace(
                self, analysis=replace(self.analysis, assume={**self.assume, "readers": reader_count})
            )
            if larger_model._compute_planned_objective(target, contrast, _MAX_PRACTICAL_CASES) >= objective:
                return f": it takes {reader_count} to need fewer than {_MAX_PRACTICAL_CASES:,} cases"
        return ""

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        if (contrast := self._get_contrast_variances(target.estimate)) is None:
            return None
        objective = target.power if target.is_test else -target.claim.values[0]
        r = self._reader_count
        if (
            not self._quantities[target.estimate].tests
            and len(set(list_assumed_aucs(self.assume)[: self._modality_count])) == 1
        ):
            raise SizingError("`assume` gives every modality the same AUC, so there is nothing to find. Correct it.")
        if self._is_random and self._compute_planned_objective(target, contrast, MAX_SAMPLE_SIZE) < objective:
            raise SizingError(
                f"With {r} readers who vary this much, no number of cases is enough."
                f" Add readers{self._format_required_readers(target, contrast, objective)}."
            )
        n = solve_sample_size(lambda n: self._compute_textbook_objective(target, contrast, n), objective)
        variance, df = map(float, self._compute_variance_and_df(target, contrast, n))
        rank, comparison_count = self._count_comparisons(target.estimate)
        values = contrast.between, contrast.error, contrast.covariance
        parts = [
            f"{letter} = {symbol} = {format_value(value)}"
            for letter, symbol, value in zip("BES", contrast.symbols, values, strict=True)
        ]
        if self._is_random:
            df_factor = f"{rank} (r − 1)" if rank > 1 else "(r − 1)"
            lines = [f"V = (B + (E + (r − 1) S) / n) / r, on df = {df_factor} (r V / (B + (E − S) / n))²"]
            if self._uses_two_reader_method:
                lines.append(f"With two readers, df is at most {MAX_TWO_READER_DF * rank:g}")
        else:
            parts = parts[1:]
            lines = ["V = (E + (r − 1) S) / (n r), as the readers are fixed"]
        if comparison_count > 1:
            lines.append(f"Alpha is shared by {comparison_count} pairs of modalities")
        variance_text = f"V = {format_value(variance)}" + (f" and df = {format_value(df)}" if self._is_random else "")
        result = f"the power is {objective:.4g}" if target.is_test else f"the half-width is {format_value(-objective)}"
        lines.append(f"With r = {r} readers and n = {format_value(n)} cases, {variance_text}, and {result}")
        name = "the method of Hillis, Obuchowski and Berbaum (2011)"
        return Formula(name, n, (*self._components.format_lines(), ", ".join(parts), *lines))

    def compute_power(self, target: SizingTarget, n: int) -> float | None:
        """Return the power with `n` cases. The df vary with the readers' mean square, whereas Hillis fixes them."""
        if (contrast := self._get_contrast_variances(target.estimate)) is None:
            return None
        prevalence = self.assume["prevalence"]
        truth = self.get_true_value(target.estimate)
        both_states_probability = max(
            0, 1 - sum(special.bdtr(1, max(n, 1), proportion) for proportion in (prevalence, 1 - prevalence))
        )
        n = max(n - 2, 1)  # the jackknife loses one df in each disease state
        if truth is None or not self._is_random or self._select_link(target):
            return float(both_states_probability * self._compute_planned_objective(target, contrast, n))
        rank, comparison_count = self._count_comparisons(target.estimate)
        variances, dfs = self._compute_variance_and_df(
            target, contrast, n, compute_variance_ratio_quantiles(rank * (self._reader_count - 1))
        )
        margins = compute_critical_value(target.tail / comparison_count, dfs) * np.sqrt(variances)
        se = math.sqrt(self._compute_variance_and_df(target, contrast, n)[0])
        return float(both_states_probability * compute_support_probability(target, truth, se, margins).mean())

    def _compute_link_scale_power(
        self, target: SizingTarget, contrast: ContrastVariances, n: float, link: Link
    ) -> float:
        """Return the power of a claim about one modality on the `link` scale, with effective df where they apply."""
        area = list_assumed_aucs(self.assume)[self._quantities[target.estimate].tests[0]]
        variance_ratio = compute_variance_ratio_quantiles(self._reader_count - 1) if self._is_random else 1.0
        variances, dfs = self._compute_variance_and_df(target, contrast, n, variance_ratio)
        slope = float(link.derivative(as_float_array(area)))
        if _uses_effective_df(target):
            dfs = 1 / (1 / dfs + 1 / _compute_case_df(area, self.assume["prevalence"], n))
        margins = compute_critical_value(target.tail, dfs) * np.sqrt(variances) * slope
        transformed_target = replace(
            target, claim=replace(target.claim, values=tuple(link.forward(as_float_array(target.claim.values))))
        )
        se = math.sqrt(self._compute_variance_and_df(target, contrast, n)[0]) * slope
        return float(
            compute_support_probability(
                transformed_target, float(link.forward(as_float_array(area))), se, margins
            ).mean()
        )

    def compute_half_width(self, target: SizingTarget, n: int) -> float | None:
        contrast = self._get_contrast_variances(target.estimate)
        return None if contrast is None else -self._compute_textbook_objective(target, contrast, n)

    def get_design_choices(self) -> dict[str, list[int]]:
        return {"readers": sorted({4, 6, 8, 10, 15, 20, self._reader_count})}

    def list_caveats(self) -> tuple[str, ...]:
        if "pilot" in self.assume:
            return ("The pilot study had similar readers, a similar mix of cases and the same prevalence.",)
        return ("Without a pilot study the variance components are conventional values, so the size is a rough guide.",)


def _uses_effective_df(target: SizingTarget) -> bool:
    """Return whether a mean AUC is tested with the cases' effective df, as its claim method or its safeguard."""
    return bool(target.claim.method or target.claim.safeguard)


def _compute_case_df(area: float, prevalence: float, n: float) -> float:
    """Return the effective degrees of freedom of `n` cases with binormal scores and an AUC of `area`."""
    scores = special.ndtri((np.arange(500) + 0.5) / 500) + math.sqrt(2) * special.ndtri(area)
    deviations = special.ndtr(scores) - area
    proportions = as_float_array([prevalence, 1 - prevalence])
    second_moment, fourth_moment = (np.mean(deviations**power) * np.sum(proportions ** (1 - power)) for power in (2, 4))
    return float(min(n, 2 * n / (fourth_moment / second_moment**2 - 1)))


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return ReaderStudyModel(plan, analysis)
