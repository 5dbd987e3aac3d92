"""Shared estimation code of `accuracy`, `compare-accuracy` and `roc`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from protocolkit.estimation.sample import Sample
from protocolkit.plan.model import Analysis
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array

NO_DISEASED_ROWS = "the reference standard is never positive"
NO_HEALTHY_ROWS = "the reference standard is never negative"


@dataclass(frozen=True)
class IndexTestSample:
    """The rows and the test behind one side of a comparison."""

    rows: Sample
    test: str
    disease: Array

    @property
    def positive(self) -> Array:
        return np.asarray(self.rows[self.test] == 1)

    def require_both_states(self, estimate: Estimate) -> Estimate:
        estimate = estimate.mask_not_estimable(self.rows.sum_rows(~self.disease) == 0, NO_HEALTHY_ROWS)
        return estimate.mask_not_estimable(self.rows.sum_rows(self.disease) == 0, NO_DISEASED_ROWS)


def split_index_test_samples(sample: Sample, analysis: Analysis) -> dict[str, IndexTestSample]:
    """Return the sample of each test or group, keyed by the suffix of its estimates' names."""
    disease = sample[str(analysis.reference)] == 1
    tests = analysis.outcomes
    if analysis.groups:
        return {
            f".{group}": IndexTestSample(rows, tests[0], disease)
            for group, rows in sample.split_groups(analysis).items()
        }
    return {f".{test}" if len(tests) > 1 else "": IndexTestSample(sample, test, disease) for test in tests}
