from __future__ import annotations

from protocolkit.estimation.binary import estimate_row_proportion
from protocolkit.estimation.sample import NO_VALUE, Sample
from protocolkit.kinds.proportion.spec import Options
from protocolkit.plan.model import Analysis
from protocolkit.stats.estimate import Estimate


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    method = analysis.estimands["proportion"].method
    return {"proportion": estimate_row_proportion(sample, sample[analysis.outcomes[0]] == 1, method, NO_VALUE)}
