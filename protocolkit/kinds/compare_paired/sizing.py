from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from protocolkit.estimation.binary_spec import compute_discordance_range, resolve_discordance
from protocolkit.estimation.comparison_spec import iterate_pairs
from protocolkit.estimation.sizing import means, proportions
from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.formulas import VarianceTerm, format_value
from protocolkit.estimation.sizing.model import CellProbabilities, Formula, SampleSizeUnit, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler, convert_to_variable_scale, get_default_scale
from protocolkit.kinds.compare_paired.spec import Options, compute_proportion_higher
from protocolkit.plan.model import Analysis, Plan, Variable
from protocolkit.stats.numerics import Array

_MIN_PAIRS_FOR_T_APPROXIMATION = 20  # from this size a permutation test has the power of t


class _Pairs(SizingModel[Options]):
    @property
    def variables(self) -> list[Variable]:
        return [self.plan.variables[name] for name in self.analysis.outcomes]

    def get_sample_size_unit(self, estimate: str) -> SampleSizeUnit:
        return SampleSizeUnit(noun="pairs" if len(self.variables) == 2 else None)


class ProportionsModel(_Pairs):
    @property
    def assumed_proportions(self) -> tuple[float, float, float]:
        first, second = self.assume["proportions"]
        return first, second, resolve_discordance(first, second, self.assume.get("discordance"))

    def compute_cell_probabilities(self, group: int, diseased: bool) -> CellProbabilities:
        return proportions.build_paired_cells(*self.assumed_proportions)

    def dilute(self, dilution: Dilution) -> dict[str, Any]:
        first, second, discordance = self.assumed_proportions
        return {
            "proportions": [dilution.apply(first, 0), dilution.apply(second, 1)],
            "discordance": dilution.apply_to_discordance((first, second), discordance),
        }

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        first, second, discordance = self.assumed_proportions
        if estimate.startswith("proportion."):
            updated = [value, second] if estimate == f"proportion.{self.analysis.outcomes[0]}" else [first, value]
            low, high = compute_discordance_range(*updated)
            return {"proportions": updated, "discordance": min(max(discordance, low), high)} if 0 < value < 1 else None
        difference = discordance * (value - 1) / (value + 1) if estimate == "odds_ratio" else value
        pair = proportions.solve_paired_proportions(second, discordance, difference)
        return dict(zip(("proportions", "discordance"), pair, strict=True)) if pair else None

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        if target.estimate.startswith("proportion."):
            index = self.analysis.outcomes.index(target.estimate.removeprefix("proportion."))
            return proportions.derive_one_proportion_formula(target, self.assumed_proportions[index])
        if target.estimate == "odds_ratio" and not (target.is_test and target.claim.values == (1,)):
            return None
        return proportions.derive_paired_formula(target, *self.assumed_proportions)


class DifferencesModel(_Pairs):
    @property
    def is_rounded(self) -> bool:
        return all(variable.type != "continuous" for variable in self.variables)

    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        """Draw the assumed differences, and add them to base values that keep both measurements within their scale."""
        first, second = self.variables
        differences = self.assume["mean_difference"] + self.assume["sd"] * draw.draw_normal()
        base = convert_to_variable_scale(draw.draw_normal(), second)
        if self.is_rounded:
            max_score = len(second.levels) - 1 if second.levels else math.inf
            differences = np.clip(np.rint(differences), -max_score, max_score)
            base = np.clip(base, -np.minimum(differences, 0), max_score - np.maximum(differences, 0))
        elif first.type == "count":
            counts = convert_to_variable_scale(draw.draw_normal(), first)
            return {first.name: counts, second.name: counts - differences}
        return {first.name: base + differences, second.name: base}

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        if estimate in ("mean_difference", "shift"):
            return {"mean_difference": value}
        if estimate != "proportion_higher":
            return None
        sd = self.assume["sd"]
        mean_difference = means.invert_monotone_function(
            lambda mean: compute_proportion_higher(mean, sd, self.is_rounded), value, -6 * sd, 6 * sd
        )
        return None if mean_difference is None else {"mean_difference": mean_difference}

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        difference = self.assume["mean_difference"]
        sd = self.assume["sd"]
        if target.estimate == "mean_difference":
            return means.derive_one_mean_formula(target, difference, sd)
        if target.estimate == "shift":
            return means.adjust_for_rank_efficiency(means.derive_one_mean_formula(target, difference, sd))
        if target.estimate == "proportion_higher" and target.is_test and target.claim.values == (0.5,):
            formula = means.derive_one_mean_formula(target.replace_null(0), difference, sd)
            return means.adjust_for_rank_efficiency(
                formula.prepend_steps("No effect here is a mean difference of zero")
            )
        return None

    def compute_power(self, target: SizingTarget, n: int) -> float | None:
        if target.estimate == "proportion_higher" and target.claim.values == (0.5,) and not self.is_rounded:
            return means.compute_sign_test_power(
                target.replace_null(0), self.assume["mean_difference"], self.assume["sd"], n
            )
        has_t_power = self.analysis.method == "paired-t" or n >= _MIN_PAIRS_FOR_T_APPROXIMATION
        if target.estimate != "mean_difference" or self.is_rounded or not has_t_power:
            return None
        return means.compute_t_power(target, self.assume["mean_difference"], self.assume["sd"] / math.sqrt(n), n - 1)

    def list_caveats(self) -> tuple[str, ...]:
        return ("Differences are normal" + (", rounded to whole steps." if self.is_rounded else "."),)


class ShiftOrPermutationDifferencesModel(DifferencesModel):
    """Has the simulation cost of all Walsh averages, or of many permutations."""

    cost: ClassVar[float] = 12.0


class RepeatedMeasuresModel(_Pairs):
    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        within_sd = self.assume["sd"] / math.sqrt(2)
        shared = min(within_sd, get_default_scale(self.variables[0])[1]) * draw.draw_normal()
        return {
            variable.name: means.discretize_values(mean + shared + within_sd * draw.draw_normal(), variable)
            for variable, mean in zip(self.variables, self.assume["means"], strict=True)
        }

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        assumed = list(self.assume["means"])
        measure, dot, rest = estimate.partition(".")
        if measure.startswith("overall"):
            return {"means": means.scale_deviations(assumed, value)}
        if measure not in ("mean_difference", "shift"):
            return None
        first, second = next((i, j) for suffix, i, j in iterate_pairs(self.analysis.outcomes) if suffix == dot + rest)
        assumed[first] = assumed[second] + value
        return {"means": assumed}

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        assumed = self.assume["means"]
        sd = self.assume["sd"]
        difference = target.estimand.assumed or 0
        if target.estimate.startswith(("mean_difference.", "shift.")):
            return means.derive_pairwise_formula(
                target, len(assumed), lambda pair_target: means.derive_one_mean_formula(pair_target, difference, sd)
            )
        if not target.estimate.startswith("overall"):
            return None
        spread = means.compute_weighted_sum_of_squares(assumed, [1] * len(assumed))
        df = len(assumed) - 1
        effect = VarianceTerm(
            2 * spread / sd**2, f"2 Σ (mean − grand mean)² / SD² = 2 × {format_value(spread)} / {format_value(sd)}²"
        )
        formula = means.derive_f_formula(target, effect, df, lambda n: df * (n - 1))
        return means.adjust_for_rank_efficiency(formula) if self.analysis.method == "friedman" else formula

    def list_caveats(self) -> tuple[str, ...]:
        return ("Measurements are normal, and every two of them differ with the same SD.",)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    if len(analysis.outcomes) > 2:
        return RepeatedMeasuresModel(plan, analysis)
    if "shift" in analysis.estimands or analysis.method == "permutation":
        return ShiftOrPermutationDifferencesModel(plan, analysis)
    return (ProportionsModel if plan.variables[analysis.outcomes[0]].type == "binary" else DifferencesModel)(
        plan, analysis
    )
