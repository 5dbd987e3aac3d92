"""A sample split by group, with the operations that all families of methods share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb

import numpy as np

from protocolkit.estimation.comparison_spec import iterate_pairs
from protocolkit.estimation.sample import EMPTY_GROUP, Sample
from protocolkit.kinds.compare_groups.spec import Options
from protocolkit.plan.model import Analysis, Variable
from protocolkit.stats import post_hoc
from protocolkit.stats.estimate import Estimate, Test, build_test_only_estimate
from protocolkit.stats.moments import clear_unweighted_values
from protocolkit.stats.numerics import Array, as_float_array
from protocolkit.stats.ranks import Ranking

EMPTY_COMPARED_GROUP = "a group has no rows"
NO_SHARED_STRATUM = "no stratum holds both groups"


@dataclass(frozen=True)
class GroupedSample:
    sample: Sample
    analysis: Analysis[Options]

    @property
    def outcome(self) -> Variable:
        return self.sample.variables[self.analysis.outcomes[0]]

    @cached_property
    def values(self) -> Array:
        return clear_unweighted_values(self.sample[self.outcome.name], self.sample.weights)

    @cached_property
    def samples(self) -> list[Sample]:
        return list(self.sample.split_groups(self.analysis).values())

    @cached_property
    def sizes(self) -> list[Array]:
        return [sample.sum_rows() for sample in self.samples]

    @cached_property
    def nonempty_samples(self) -> list[Sample]:
        """The samples of the non-empty groups, or all samples if fewer than two are non-empty.

        Empty groups enter no test and no multiplicity adjustment.
        """
        samples = [sample for sample, size in zip(self.samples, self.sizes, strict=True) if size.any()]
        return samples if len(samples) > 1 else self.samples

    @cached_property
    def strata(self) -> Ranking:
        """Each row's joint level of the `strata`, among those that occur."""
        joint = np.zeros((1, 1))
        for name in self.analysis.options["strata"]:
            joint = joint * len(self.sample.variables[name].levels) + np.nan_to_num(self.sample[name], posinf=0)
        return Ranking.from_values(joint)

    def split_by_group(self, values: Array) -> list[Array]:
        """Return the `values` of each group, for a batch of one study."""
        return [values[0][sample.weights[0] > 0] for sample in self.samples]

    def has_measure(self, *measures: str) -> bool:
        """Return whether the analysis has an estimand of any of `measures`."""
        return any(name.partition(".")[0] in measures for name in self.analysis.estimands)

    def estimate_groups(self, measure: str, estimate_group: Callable[[int], Estimate]) -> dict[str, Estimate]:
        """Return `estimate_group(index)` for each group that has an estimand of `measure`."""
        return {
            name: estimate_group(group).mask_not_estimable(self.sizes[group] == 0, EMPTY_GROUP)
            for group, level in enumerate(self.analysis.groups)
            if (name := f"{measure}.{level}") in self.analysis.estimands
        }

    def estimate_pairs(self, measure: str, estimate_contrast: Callable[[int, int], Estimate]) -> dict[str, Estimate]:
        """Return all pairs if any is an estimand, because their p values are adjusted together."""
        if not self.has_measure(measure):
            return {}
        return {
            measure + suffix: estimate_contrast(first, second).mask_not_estimable(
                self.sizes[first] * self.sizes[second] == 0, EMPTY_COMPARED_GROUP
            )
            for suffix, first, second in iterate_pairs(self.analysis.groups)
        }

    def estimate_holm_pairs(
        self, measure: str, estimate_contrast: Callable[[int, int], Estimate], null: float, method: str = "holm-pairs"
    ) -> dict[str, Estimate]:
        pairs = self.estimate_pairs(measure, estimate_contrast)
        return (
            post_hoc.apply_holm_correction(pairs, null, method, comb(len(self.nonempty_samples), 2))
            if len(pairs) > 1
            else pairs
        )

    def estimate_overall(self, compute_test: Callable[[], Test]) -> dict[str, Estimate]:
        if not self.has_measure("overall"):
            return {}
        result = replace(
            build_test_only_estimate(compute_test()),
            reason="a group has too few rows, or too little variation, for this test",
        )
        return {
            "overall": result.mask_not_estimable(
                np.count_nonzero(as_float_array(self.sizes), axis=0) < 2, "only one group has rows"
            )
        }


def build_null_test(estimate: Estimate, null: float) -> Test:
    """Return the test of `estimate` against `null`, for other measures of the same contrast to share."""
    return estimate.test or Test(method=estimate.method, tails=lambda: estimate.tails(null))
