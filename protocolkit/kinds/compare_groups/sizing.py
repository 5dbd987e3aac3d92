from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np

from protocolkit.estimation.comparison_spec import iterate_pairs
from protocolkit.estimation.model_terms import build_model_terms
from protocolkit.estimation.sizing import means
from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.formulas import VarianceTerm, format_value
from protocolkit.estimation.sizing.model import CellProbabilities, Formula, SizingModel, SizingTarget
from protocolkit.estimation.sizing.proportions import (
    build_binary_cells,
    derive_two_proportions_formula,
    solve_first_proportion,
)
from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.estimation.sizing.robust_power import compute_robust_power
from protocolkit.kinds.compare_groups.assumed_values import (
    compute_assumed_contrast,
    compute_normal_superiority,
    list_assumed_sds,
)
from protocolkit.kinds.compare_groups.proportions import MEASURES
from protocolkit.kinds.compare_groups.spec import Options
from protocolkit.plan.model import Analysis, Plan, Variable
from protocolkit.stats.numerics import Array

_MIN_SIZE_FOR_T_APPROXIMATION = 15  # rows per group from which a permutation test has the power of t
_MIN_ROWS_PER_TERM = 100  # with fewer, adjustment mixes the residuals of groups whose SDs differ


class _Groups(SizingModel[Options]):
    @property
    def outcome(self) -> Variable:
        return self.plan.variables[self.analysis.outcomes[0]]

    def parse_estimate_name(self, estimate: str) -> tuple[str, tuple[int, ...]]:
        """Return the measure of `estimate`, and the indexes of the groups that it concerns."""
        measure, dot, rest = estimate.removeprefix("unadjusted_").partition(".")
        if measure in ("mean", "proportion", "median"):
            return measure, (self.analysis.groups.index(rest),)
        pairs = {suffix: (first, second) for suffix, first, second in iterate_pairs(self.analysis.groups)}
        return measure, pairs.get(dot + rest, ())

    def compute_group_sizes(self, n: int) -> list[int]:
        return [math.ceil(n * ratio - 1e-9) for ratio in self.ratios]

    def compute_power(self, target: SizingTarget, n: int) -> float | None:
        return (
            self._compute_cr2_power(target, [np.ones(size) for size in self.compute_group_sizes(n)], 0)
            if self.needs_clusters
            else None
        )

    def list_covariates(self, estimate: str) -> list[str]:
        options = self.analysis.options
        return [] if estimate.startswith("unadjusted_") else [*options["strata"], *options["adjust"]]

    def count_terms(self, estimate: str) -> int:
        return len(build_model_terms(self.plan.variables, self.list_covariates(estimate)))

    def get_means_and_sds(self) -> tuple[list[float], list[float]]:
        return self.assume["means"], list_assumed_sds(self.assume)

    def compute_cluster_power(
        self, target: SizingTarget, cluster_sizes: Sequence[Array], clustering: float
    ) -> float | None:
        """Return None with a cluster-level covariate or with dilution, which the distribution does not model."""
        if self.declared or any(map(self.is_constant_in_cluster, self.list_covariates(target.estimate))):
            return None
        return self._compute_cr2_power(target, cluster_sizes, clustering)

    def _compute_cr2_power(
        self, target: SizingTarget, cluster_sizes: Sequence[Array], clustering: float
    ) -> float | None:
        measure, groups = self.parse_estimate_name(target.estimate)
        is_linear = measure == "risk_difference" or (measure == "mean_difference" and self.outcome.type == "continuous")
        is_one_test = len(self.ratios) == 2 or target.claim.method
        if not (self.needs_clusters and is_linear and is_one_test):
            return None
        first, second = groups
        centres, sds = self.get_means_and_sds()
        return compute_robust_power(
            target,
            centres[first] - centres[second],
            [sds[first], sds[second]],
            [cluster_sizes[first], cluster_sizes[second]],
            clustering,
            self.count_terms(target.estimate),
        )

    def build_pair_formula(
        self,
        target: SizingTarget,
        groups: tuple[int, ...],
        build_formula: Callable[[SizingTarget, float], Formula | None],
    ) -> Formula | None:
        """Scale the formula of a pair to the first group of all. `build_formula` takes the pair's ratio n2 / n1."""
        first, second = (self.ratios[group] for group in groups)
        pair_formula = means.derive_pairwise_formula(
            target, len(self.ratios), lambda pair_target: build_formula(pair_target, second / first)
        )
        if pair_formula is None or first == 1:
            return pair_formula
        step = (
            f"In the first group of all, n = {format_value(pair_formula.n)} /"
            f" {format_value(first)} = {format_value(pair_formula.n / first)}"
        )
        return Formula(pair_formula.name, pair_formula.n / first, (*pair_formula.steps, step))


def _replace_item(values: list[float], index: int, value: float) -> list[float]:
    return [*values[:index], value, *values[index + 1 :]]


class ProportionsModel(_Groups):
    def compute_cell_probabilities(self, group: int, diseased: bool) -> CellProbabilities | None:
        return build_binary_cells(self.assume["proportions"][group])

    def get_means_and_sds(self) -> tuple[list[float], list[float]]:
        return self.assume["proportions"], [math.sqrt(p * (1 - p)) for p in self.assume["proportions"]]

    def dilute(self, dilution: Dilution) -> dict[str, Any]:
        return {"proportions": [dilution.apply(proportion) for proportion in self.assume["proportions"]]}

    def get_true_value(self, estimate: str) -> float | None:
        measure, groups = self.parse_estimate_name(estimate)
        if measure in MEASURES:
            return compute_assumed_contrast(measure, self.assume, self.outcome, *groups)
        return self.assume["proportions"][groups[0]] if measure == "proportion" else super().get_true_value(estimate)

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        measure, groups = self.parse_estimate_name(estimate)
        assumed = list(self.assume["proportions"])
        if measure == "overall":
            updated = means.scale_deviations(assumed, value)
        elif measure == "proportion":
            updated = _replace_item(assumed, groups[0], value)
        else:
            updated = _replace_item(
                assumed, groups[0], solve_first_proportion(assumed[groups[1]], value, MEASURES[measure]) or 0
            )
        return {"proportions": updated} if all(0 < proportion < 1 for proportion in updated) else None

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        measure, groups = self.parse_estimate_name(target.estimate)
        assumed = self.assume["proportions"]
        ratios = self.ratios
        if measure == "overall":
            pooled = sum(proportion * ratio for proportion, ratio in zip(assumed, ratios, strict=True)) / sum(ratios)
            spread = means.compute_weighted_sum_of_squares(assumed, ratios)
            working = (
                f"Σ r (p − p̄)² / (p̄(1 − p̄)) = {format_value(spread)}"
                f" / ({format_value(pooled)} × {format_value(1 - pooled)})"
            )
            return means.derive_f_formula(
                target, VarianceTerm(spread / (pooled * (1 - pooled)), working), len(assumed) - 1, None
            )
        if measure not in MEASURES:
            return None
        first, second = (assumed[group] for group in groups)
        return self.build_pair_formula(
            target,
            groups,
            lambda pair_target, ratio: derive_two_proportions_formula(
                pair_target, first, second, ratio, MEASURES[measure]
            ),
        )


class RowwiseProportionsModel(ProportionsModel):
    """Simulates rows, for strata or covariates, or for a post hoc pair, whose p value depends on all groups."""

    cost: ClassVar[float] = 4.0

    def compute_cell_probabilities(self, group: int, diseased: bool) -> None:
        return None

    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        uniform = draw.open_stream(self.outcome.name).draw_uniform()
        return {self.outcome.name: 1.0 * (uniform < draw.expand_group_values(self.assume["proportions"]))}

    def list_caveats(self) -> tuple[str, ...]:
        no_gain = "No gain from strata or covariates is counted on: they are taken as unrelated to the outcome."
        return (no_gain,) if self.analysis.options["adjustment"] else ()


class MeansModel(_Groups):
    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        normal = draw.open_stream(self.outcome.name).draw_normal()
        values = (
            draw.expand_group_values(self.assume["means"])
            + draw.expand_group_values(list_assumed_sds(self.assume)) * normal
        )
        return {self.outcome.name: means.discretize_values(values, self.outcome)}

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        measure, groups = self.parse_estimate_name(estimate)
        assumed = list(self.assume["means"])
        sds = list_assumed_sds(self.assume)
        if measure == "overall":
            return {"means": means.scale_deviations(assumed, value)}
        if measure == "mean":
            return {"means": _replace_item(assumed, groups[0], value)}
        first, second = groups
        other = NormalDist(assumed[second], sds[second])
        spread = math.hypot(sds[first], sds[second])
        mean: float | None = other.mean + value * (spread / math.sqrt(2) if measure == "hedges_g" else 1)
        if measure == "probability_of_superiority":
            limits = other.mean - 8 * spread, other.mean + 8 * spread
            mean = means.invert_monotone_function(
                lambda candidate: compute_normal_superiority(NormalDist(candidate, sds[first]), other, self.outcome),
                value,
                *limits,
            )
        return None if mean is None else {"means": _replace_item(assumed, first, mean)}

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        measure, groups = self.parse_estimate_name(target.estimate)
        formula = None
        if measure == "overall":
            formula = self._build_overall_formula(target)
        elif measure in ("mean_difference", "shift"):
            formula = self.build_pair_formula(
                target, groups, lambda pair_target, ratio: self._build_t_formula(pair_target, groups, ratio)
            )
        elif target.is_test and target.claim.values == (target.estimand.null,):
            formula = self.build_pair_formula(
                target.replace_null(0),
                groups,
                lambda pair_target, ratio: self._build_t_formula(pair_target, groups, ratio),
            )
            formula = formula and formula.prepend_steps("No effect here is no difference in means")
        return (
            means.adjust_for_rank_efficiency(formula)
            if formula and self.analysis.options["family"] == "ranks"
            else formula
        )

    def _build_t_formula(self, target: SizingTarget, groups: tuple[int, ...], ratio: float) -> Formula:
        (first, sd1), (second, sd2) = (
            (self.assume["means"][group], list_assumed_sds(self.assume)[group]) for group in groups
        )
        symbolic_divisor, numeric_divisor = ("", "") if ratio == 1 else (" / r", f" / {format_value(ratio)}")
        variance = VarianceTerm(
            sd1**2 + sd2**2 / ratio,
            f"SD1² + SD2²{symbolic_divisor} = {format_value(sd1)}² + {format_value(sd2)}²{numeric_divisor}",
        )

        def compute_df(n: float) -> float:
            if sd1 == sd2 or min(n, n * ratio) <= 1:
                return n * (1 + ratio) - 2
            return float(variance.value**2 / (sd1**4 / (n - 1) + (sd2**2 / ratio) ** 2 / (n * ratio - 1)))

        formula = means.derive_t_formula(target, first - second, variance, compute_df)
        return (
            formula
            if ratio == 1
            else formula.prepend_steps(f"r = the second group's size over the first's = {format_value(ratio)}")
        )

    def _compute_noncentrality(self, sizes: list[float]) -> float:
        weights = [size / sd**2 for size, sd in zip(sizes, list_assumed_sds(self.assume), strict=True)]
        return means.compute_weighted_sum_of_squares(self.assume["means"], weights)

    def _build_overall_formula(self, target: SizingTarget) -> Formula:
        ratios = self.ratios
        assumed = ", ".join(map(format_value, self.assume["means"]))
        working = f"Σ r (mean − grand mean)² / SD² over groups of relative size r with means {assumed}"
        effect = VarianceTerm(self._compute_noncentrality(list(ratios)), working)
        return means.derive_f_formula(target, effect, len(ratios) - 1, lambda n: n * sum(ratios) - len(ratios))

    def compute_power(self, target: SizingTarget, n: int) -> float | None:
        method = self.analysis.method
        assumed = self.assume["means"]
        sds = list_assumed_sds(self.assume)
        sizes = self.compute_group_sizes(n)
        if self.outcome.type != "continuous" or self.needs_clusters:
            return super().compute_power(target, n)
        if target.estimate == "overall" and method == "anova" and len(set(sds)) == 1:
            effect = self._compute_noncentrality([float(size) for size in sizes])
            return means.compute_f_power(target.alpha, effect, len(sizes) - 1, sum(sizes) - len(sizes))
        measure, groups = self.parse_estimate_name(target.estimate)
        if measure != "mean_difference" or (len(sizes) > 2 and not target.claim.method):
            return None
        difference = assumed[groups[0]] - assumed[groups[1]]
        sds = [sds[group] for group in groups]
        sizes = [sizes[group] for group in groups]
        if term_count := self.count_terms(target.estimate):
            return self._compute_adjusted_power(target, difference, sds, sizes, term_count)
        method = self.analysis.options["unadjusted_method"]
        if method == "permutation" and min(sizes) < _MIN_SIZE_FOR_T_APPROXIMATION:
            return None
        is_pooled = method in ("student", "anova") or (method == "permutation" and target.claim.values == (0,))
        return means.compute_two_sample_power(target, difference, sds, sizes, is_pooled)

    def _compute_adjusted_power(
        self, target: SizingTarget, difference: float, sds: list[float], sizes: list[int], term_count: int
    ) -> float | None:
        """Return the power after each of `term_count` terms costs one df and adds variance by random imbalance."""
        is_robust = self.analysis.method != "ancova"
        if sds[0] != sds[1] and not (is_robust and sum(sizes) >= _MIN_ROWS_PER_TERM * term_count):
            return None
        if is_robust:
            return compute_robust_power(target, difference, sds, [np.ones(size) for size in sizes], 0, term_count)
        if (df := sum(sizes) - 2 - term_count) < 2:
            return 0.0
        se = sds[0] * math.sqrt((1 / sizes[0] + 1 / sizes[1]) * (1 + term_count / (df - 1)))
        return means.compute_t_power(target, difference, se, df)

    def list_caveats(self) -> tuple[str, ...]:
        rounded = "" if self.outcome.type == "continuous" else ", rounded to the nearest possible value"
        adjusted = ("The SD is what is left after adjustment.",) if self.analysis.options["adjustment"] else ()
        return (f"Outcomes are normal{rounded}.", *adjusted)


class RankOrAdjustedMeansModel(MeansModel):
    """Has the simulation cost of ranks or of an adjusted model."""

    cost: ClassVar[float] = 3.0


class ShiftOrPermutationMeansModel(MeansModel):
    """Has the simulation cost of all between-group differences, or of many permutations."""

    cost: ClassVar[float] = 12.0


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    family = analysis.options["family"]
    is_adjusted = analysis.options["adjustment"] is not None
    claimed = plan.list_claimed_estimates(analysis)
    if family == "binary":
        claims = [entry for entry in plan.hypotheses.values() if entry.analysis == analysis.name]
        is_post_hoc = len(analysis.groups) > 2 and any(
            entry.estimate != "overall" and not entry.claim.method for entry in claims
        )
        return (RowwiseProportionsModel if is_adjusted or is_post_hoc else ProportionsModel)(plan, analysis)
    if "shift" in claimed or analysis.method == "permutation":
        return ShiftOrPermutationMeansModel(plan, analysis)
    return (RankOrAdjustedMeansModel if is_adjusted or family == "ranks" else MeansModel)(plan, analysis)
