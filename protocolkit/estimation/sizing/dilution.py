"""Binary results after a policy has counted the missing or indeterminate ones as negative or positive."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.plan.assumptions import list_indeterminate_outcomes
from protocolkit.plan.model import Analysis, Plan
from protocolkit.stats.numerics import Array


@dataclass(frozen=True)
class Dilution:
    """A lost participant lacks every outcome. Each outcome is indeterminate independently of the others."""

    loss: float
    if_missing: str
    indeterminate: tuple[float, ...]  # the proportion for each of `analysis.outcomes`
    if_indeterminate: str

    @classmethod
    def from_analysis(cls, plan: Plan, analysis: Analysis) -> Dilution | None:
        """Return None if no result of `analysis` is expected to be replaced."""
        loss = 0 if analysis.if_missing == "exclude" else plan.participants.expected_loss
        proportion = 0 if analysis.indeterminate == "exclude" else (analysis.assume or {}).get("indeterminate", 0)
        if not (loss or proportion):
            return None
        affected = list_indeterminate_outcomes(analysis, plan.variables)
        indeterminate = tuple(proportion if name in affected else 0.0 for name in analysis.outcomes)
        return cls(loss, analysis.if_missing, indeterminate, analysis.indeterminate)

    @property
    def lost_value(self) -> float:
        return float(self.if_missing == "as-positive")

    def _get_indeterminate_value(self, diseased: bool) -> float:
        return float(not diseased if self.if_indeterminate == "as-errors" else self.if_indeterminate == "as-positive")

    def _apply_loss(self, probability: float) -> float:
        return (1 - self.loss) * probability + self.loss * self.lost_value

    def apply(self, probability: float, outcome_index: int = 0, diseased: bool = False) -> float:
        """Return the probability of a positive result, from that among the determinate results."""
        replaced = self.indeterminate[outcome_index]
        return self._apply_loss((1 - replaced) * probability + replaced * self._get_indeterminate_value(diseased))

    def apply_to_discordance(self, probabilities: Sequence[float], discordance: float, diseased: bool = False) -> float:
        """Return the proportion of discordant pairs, for two outcomes with these `probabilities` of being positive."""
        first_replaced, second_replaced = self.indeterminate[:2]
        first_differs, second_differs = (abs(self._get_indeterminate_value(diseased) - p) for p in probabilities)
        return (1 - self.loss) * (
            (1 - first_replaced) * (1 - second_replaced) * discordance
            + first_replaced * (1 - second_replaced) * second_differs
            + second_replaced * (1 - first_replaced) * first_differs
        )

    def apply_to_rows(self, draw: RowSampler, columns: dict[str, Array], loses_whole_ids: bool) -> dict[str, Array]:
        """Return the outcome `columns` of `draw`, with indeterminate and lost results replaced at random."""
        is_lost = replace(draw.open_stream("loss"), clustering=float(loses_whole_ids)).draw_uniform() < self.loss
        indeterminate_value = np.where(draw.diseased, *map(self._get_indeterminate_value, (True, False)))
        replaced = {}
        for (name, column), proportion in zip(columns.items(), self.indeterminate, strict=True):
            uniform = (
                replace(draw.open_stream(f"indeterminate: {name}"), clustering=0).draw_uniform() if proportion else 1
            )
            replaced[name] = np.where(
                is_lost, self.lost_value, np.where(uniform < proportion, indeterminate_value, column)
            )
        return replaced
