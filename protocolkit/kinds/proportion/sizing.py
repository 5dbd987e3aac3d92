from __future__ import annotations

from typing import Any

from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.model import CellProbabilities, Formula, SizingModel, SizingTarget
from protocolkit.estimation.sizing.proportions import build_binary_cells, derive_one_proportion_formula
from protocolkit.kinds.proportion.spec import Options
from protocolkit.plan.model import Analysis, Plan


class ProportionModel(SizingModel[Options]):
    def compute_cell_probabilities(self, group: int, diseased: bool) -> CellProbabilities:
        return build_binary_cells(self.assume["proportion"])

    def solve_assumptions(self, estimate: str, value: float) -> dict[str, Any] | None:
        return {"proportion": value} if 0 < value < 1 else None

    def dilute(self, dilution: Dilution) -> dict[str, Any]:
        return {"proportion": dilution.apply(self.assume["proportion"])}

    def derive_formula(self, target: SizingTarget) -> Formula:
        return derive_one_proportion_formula(target, self.assume["proportion"])


def build_sizing_model(plan: Plan, analysis: Analysis[Options]) -> SizingModel[Options]:
    return ProportionModel(plan, analysis)
