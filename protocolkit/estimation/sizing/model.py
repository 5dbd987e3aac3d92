"""The interface through which a kind supports `size` and `rehearse`.

A `SizingModel` implements `compute_cell_probabilities` or `draw_rows`, `solve_assumptions` and `derive_formula`.
`protocolkit.planning` derives groups, prevalence, clusters, enumeration, widths, interim looks, loss and the mock data
file from these.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic

from protocolkit.estimation.sizing.dilution import Dilution
from protocolkit.estimation.sizing.random_draws import RowSampler
from protocolkit.plan.model import Analysis, Claim, Estimand, OptionsT_co, Plan
from protocolkit.stats.numerics import Array, compute_critical_value

CellProbabilities = Mapping[tuple[float, ...], float]


class SizingError(Exception):
    """The assumptions are impossible or incomplete. The message is a sentence with a remedy."""


@dataclass(frozen=True, kw_only=True)
class SizingTarget:
    """What the study must achieve for one hypothesis."""

    estimate: str
    estimand: Estimand
    claim: Claim
    alpha: float  # the level of its test after multiplicity: 0.05 for a two-sided one, 0.025 for a one-sided one
    power: float
    confidence: float  # of the interval in a claim of precision
    expected: str | None = None  # the side, higher or lower, on which a two-sided test must reject

    @property
    def is_test(self) -> bool:
        return self.claim.form != "half_width"

    @property
    def tail(self) -> float:
        """The probability beyond one critical value, of the test or of the interval."""
        return self.alpha / self.claim.sides if self.is_test else (1 - self.confidence) / 2

    @property
    def z_alpha(self) -> float:
        return float(compute_critical_value(self.tail))

    @property
    def z_beta(self) -> float:
        return float(compute_critical_value(1 - self.power))

    def divide_alpha(self, comparison_count: int) -> SizingTarget:
        """Return the target with Bonferroni's level for `comparison_count` comparisons."""
        return replace(
            self, alpha=self.alpha / comparison_count, confidence=1 - (1 - self.confidence) / comparison_count
        )

    def replace_null(self, null: float) -> SizingTarget:
        """Return the same test with the boundary `null`, which may be on another scale."""
        return replace(self, claim=replace(self.claim, values=(null,)))


@dataclass(frozen=True)
class Formula:
    name: str  # can follow "by": "Connor's formula for paired proportions"
    n: float  # not rounded
    steps: tuple[str, ...]  # lines of plain text, each in symbols and then in numbers, that lead to n by hand

    def prepend_steps(self, *steps: str) -> Formula:
        """Return the formula with `steps` before its own."""
        return replace(self, steps=(*steps, *self.steps))


@dataclass(frozen=True)
class SampleSizeUnit:
    """What n counts. By default, the analysis's units; with `groups`, those of the first group."""

    diseased: bool | None = None  # only those with, or without, the disease
    noun: str | None = None  # in place of the unit's own plural: "pairs", "cases", "events"
    proportion: float | None = None  # n is this proportion of all the groups' units together, as events are


@dataclass(frozen=True)
class SizingModel(ABC, Generic[OptionsT_co]):
    """The data distribution that `analysis.assume` describes. Read numbers only from `assume`, which scenarios vary."""

    plan: Plan
    analysis: Analysis[OptionsT_co]
    declared: SizingModel | None = None  # the model as the protocol states it, where this one has been diluted

    # The time that drawing and analysing one row takes, in units of about 0.1 microseconds. It limits simulations.
    cost: ClassVar[float] = 1.0
    # Estimates that stand for several numbers, as both limits of agreement do. They have no bias and no coverage.
    compound: ClassVar[tuple[str, ...]] = ()
    contrasts_disease_states: ClassVar[bool] = False  # whether its estimates set diseased against healthy rows
    min_n: ClassVar[int] = 2
    has_variance_floor: ClassVar[bool] = False  # whether part of the variance, as of random readers, stays as n grows

    @property
    def has_cluster_variable(self) -> bool:
        """Whether a row is a participant of a randomized cluster. Otherwise any clusters are the rows of one id."""
        return self.plan.design.cluster_variable not in (None, self.plan.participant_id)

    def is_constant_in_cluster(self, name: str) -> bool:
        """Return whether the variable `name` has one value for all the rows of a cluster."""
        variable = self.plan.variables.get(name)
        is_per_id = bool(variable and variable.per_participant) and not self.has_cluster_variable
        return is_per_id or name in self.cluster_strata

    @property
    def cluster_strata(self) -> tuple[str, ...]:
        """The variables within whose levels clusters are randomized."""
        design = self.plan.design
        return design.allocation.strata if design.allocation and design.is_cluster_randomized else ()

    @property
    def needs_clusters(self) -> bool:
        """Whether the planned method has no form without clusters, so that each independent row must be one."""
        return self.analysis.method == "cluster-linear" or self.analysis.uses_method("t-cr2")

    @property
    def assume(self) -> Mapping[str, Any]:
        return self.analysis.assume or {}

    @property
    def ratios(self) -> tuple[float, ...]:
        """The size of each group over that of the first; (1,) without groups."""
        allocations = [self.arms[label] for label in self.analysis.groups] or [1]
        return tuple(allocation / allocations[0] for allocation in allocations)

    @property
    def arms(self) -> dict[str, int]:
        """The terms of the allocation ratio by level, with any randomized arm that this analysis leaves out."""
        design = self.plan.design
        by = self.analysis.by
        if by is None or not self.analysis.groups:
            return {}
        labels = self.plan.variables[by].labels
        if design.allocation and design.allocation.variable == by:
            return dict(zip(labels, design.allocation.ratio_parts or [1] * len(labels), strict=True))
        return dict.fromkeys(self.analysis.groups, 1)

    @property
    def prevalence(self) -> float | None:
        prevalence: float | None = self.assume.get("prevalence") if self.analysis.reference else None
        return prevalence

    @property
    def cell_columns(self) -> tuple[str, ...]:
        return self.analysis.outcomes

    def compute_cell_probabilities(self, group: int, diseased: bool) -> CellProbabilities | None:
        """Return the probability of each joint value of categorical `cell_columns`. Every call has the same keys."""
        return None

    def draw_rows(self, draw: RowSampler) -> Mapping[str, Array]:
        """Draw the columns that the estimator reads, each of `draw.shape`, for a model without cell probabilities.

        The grouping variable and the reference standard are added from `draw`. Any other variable that is left out,
        such as a covariate, gets unrelated values. A pivoted layout gives `analysis.pivot.columns`.
        """
        raise NotImplementedError

    @abstractmethod
    def solve_assumptions(self, estimate: str, value: float) -> Mapping[str, Any] | None:
        """Return the keys of `assume` to replace so that the true value of `estimate` is `value`; None if impossible.

        For a test without a value, 0 is no effect and 1 is the assumed effect.
        """

    def dilute(self, dilution: Dilution) -> Mapping[str, Any]:
        """Return the keys of `assume` to replace so that it describes binary outcomes after `dilution`."""
        raise SizingError(f"`assume` cannot describe `if_missing: {dilution.if_missing}` in `{self.analysis.name}`.")

    def get_true_value(self, estimate: str) -> float | None:
        """Return the true value of `estimate`, or None to compute it from one very large simulated study.

        Override it only where `Estimand.assumed` is not set.
        """
        return self.analysis.estimands[estimate].assumed

    def get_sample_size_unit(self, estimate: str) -> SampleSizeUnit:
        return SampleSizeUnit()

    def derive_formula(self, target: SizingTarget) -> Formula | None:
        """Return the textbook formula, or None for the normal approximation with the large-sample variance."""
        return None

    def compute_power(self, target: SizingTarget, n: int) -> float | None:
        """Return the exact power of the planned test at `n` without clusters, or None to enumerate or simulate it."""
        return None

    def compute_cluster_power(
        self, target: SizingTarget, cluster_sizes: Sequence[Array], clustering: float
    ) -> float | None:
        """Return the planned test's power with these `cluster_sizes` in each group. None has it simulated."""
        return None

    def compute_half_width(self, target: SizingTarget, n: int) -> float | None:
        """Return the half-width at `n`, or None to compute it on data with exactly the assumed counts or moments."""
        return None

    def get_design_choices(self) -> Mapping[str, Sequence[int]]:
        """Return the keys of `assume` that investigators choose, with values to tabulate: {"readers": (4, 6)}."""
        return {}

    def list_caveats(self) -> tuple[str, ...]:
        """Return sentences on the model's assumptions beyond `assume`, such as "Times are exponential."."""
        return ()
