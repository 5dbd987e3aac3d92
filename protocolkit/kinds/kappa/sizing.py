"""Each rater reports the true category with probability √kappa, and otherwise an independent draw from `proportions`.

Every pair of raters then has the assumed kappa, whatever the weights.
"""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.formulas import VarianceTerm, derive_normal_formula, format_value
from protocolkit.estimation.sizing.model import CellProbabilities, Formula, SizingModel, SizingTarget
from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.kinds.kappa.spec import Options
from protocolkit.plan.model import Analysis, Plan
from protocolkit.stats.kappa import Ratings
from protocolkit.stats.numerics import Array, as_float_array

_MAX_CELLS = 256


class KappaModel(SizingModel[Options]):
    @property
    def _proportions(self) -> Array:
        return as_float_array(self.assume["proportions"] / np.sum(self.assume["proportions"]))

    def _compute_joint_distribution(self, kappa: float) -> tuple[Array, Array]:
        """Return all combinations of ratings, of shape (cells, raters), and their probabilities at `kappa`."""
        proportions = self._proportions
        copy_probability = math.sqrt(kappa)
        cells = np.array(list(itertools.product(range(len(proportions)), repeat=len(self.analysis.outcomes))))
        conditional_probabilities = copy_probability * np.eye(len(proportions)) + (1 - copy_probability) * proportions
        return cells, proportions @ conditional_probabilities[:, cells].prod(axis=-1)

    def compute_cell_probabilities(self, group: int, diseased: bool) -> CellProbabilities | None:
        rater_count = len(self.analysis.outcomes)
        if rater_count > 2 and len(self._proportions) ** rater_count > _MAX_CELLS:
            return None
        cells, probabilities = self._compute_joint_distribution(self.assume["kappa"])
        return dict(zip(map(tuple, as_float_array(cells).tolist()), probabilities.tolist(), strict=True))

    def draw_rows(self, draw: RowSampler) -> dict[str, Array]:
        thresholds = np.cumsum(self._proportions)[:-1]
        truth = draw.draw_uniform()
        copy_probability = math.sqrt(self.assume["kappa"])
        return {
            name: as_float_array(
                np.searchsorted(
                    thresholds, np.where(draw.draw_uniform() < copy_probability, truth, draw.draw_uniform())
                )
            )
            for name in self.analysis.outcomes
        }

    def dilute(self, dilution: Dilution) -> dict[str, Any]:
        """Return the assumptions after `dilution`, under which two raters agree on every missing case."""
        positive = float(self._proportions[1])
        discordance = 2 * positive * (1 - positive) * (1 - self.assume["kappa"])
        diluted = dilution.apply(positive)
        discordance = dilution.apply_to_discordance([positive] * 2, discordance)
        return {"kappa": 1 - discordance / (2 * diluted * (1 - diluted)), "proportions": [1 - diluted, diluted]}

    def _compute_expected_value(self, estimate: str, kappa: float) -> float:
        proportions = self._proportions
        weights = as_float_array(self.analysis.options["weights"])
        table = kappa * np.diag(proportions) + (1 - kappa) * np.outer(proportions, proportions)
        if estimate == "gwet_ac":
            chance_value = weights.sum() / (len(proportions) * (len(proportions) - 1)) * (1 - proportions @ proportions)
            return float((np.sum(weights * table) - chance_value) / (1 - chance_value))
        specific = np.diag(table) / proportions
        values = {"agreement": np.trace(table), "negative_agreement": specific[0], "positive_agreement": specific[1]}
        return float(values.get(estimate, kappa))

    def get_true_value(self, estimate: str) -> float:
        return self._compute_expected_value(estimate, self.assume["kappa"])

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        value_at_zero = self._compute_expected_value(
            estimate, 0
        )  # every measure is linear in kappa, and is 1 at kappa = 1
        kappa = (value - value_at_zero) / (1 - value_at_zero)
        return {"kappa": kappa} if 0 <= kappa < 1 else None

    def _compute_variance(self, kappa: float) -> VarianceTerm:
        cells, probabilities = self._compute_joint_distribution(kappa)
        ratings = Ratings(list(cells.T[:, None]), 1 - as_float_array(self.analysis.options["weights"]))
        totals = as_float_array([[probabilities @ feature[0] for feature in ratings.iterate_features()]])
        value = ratings.compute_cohen_se(totals, probabilities[None]).item() ** 2
        chance_value = ratings.compute_chance_disagreement(totals)["kappa"].item()
        working = f"Fleiss, Cohen and Everitt's variance at κ = {format_value(kappa)} and chance agreement"
        return VarianceTerm(value, f"{working} {format_value(1 - chance_value)}")

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        if target.estimate != "kappa" or self.analysis.method != "cohen":
            return None
        kappa = self.assume["kappa"]
        name = "the large-sample variance of kappa"
        boundary_variance = self._compute_variance if all(0 <= value < 1 for value in target.claim.values) else None
        formula = derive_normal_formula(name, target, kappa, self._compute_variance(kappa), boundary_variance)
        return formula.prepend_steps(
            "The expected table has κ pi + (1 − κ) pi² on its diagonal, and (1 − κ) pi pj elsewhere"
        )

    def list_caveats(self) -> tuple[str, ...]:
        return ("All raters use the categories equally often, and disagree at random rather than by near misses.",)


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return KappaModel(plan, analysis)
