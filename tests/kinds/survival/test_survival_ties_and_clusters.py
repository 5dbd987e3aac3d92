"""Times that differ only by rounding error, and trials of few randomized clusters. Data are invented."""

import numpy as np
import pytest
from support import load_protocol, run_analyses

from protocolkit.engine.pipeline import compute_analysis_estimates
from protocolkit.estimation.sample import Sample

DERIVED = """
design: {type: cohort}
variables:
  first_day: {type: continuous}
  last_day: {type: continuous}
  years: {type: continuous, from: last_day / 365.25 - first_day / 365.25}
  died: {type: binary}
analyses: {main: {kind: survival, time: years, event: died, at: [0.273785078713, 1]}}
"""
TRIAL = """
design: {type: randomized-trial, allocation: {variable: arm, method: cluster, cluster: site}}
variables:
  site: {type: nominal, levels: [1, 2, 3, 4, 5, 6]}
  arm: {type: nominal, levels: [A, B]}
  time: {type: continuous}
  died: {type: binary}
analyses: {main: {kind: survival, time: time, event: died, by: arm, groups: [A, B]}}
"""


@pytest.mark.parametrize("order", [1, -1])
def test_derived_times_with_rounding_error_are_tied(order):
    first_day = np.array([0, 500, 4000, 9000, 0, 0])
    columns = {"first_day": first_day, "last_day": first_day + np.repeat([100, 400], [4, 2])}
    died = [*[1, 1, 0, 0][::order], 0, 0]
    estimates = run_analyses(DERIVED, {**columns, "died": died})["analyses"]["main"]["estimates"]
    assert [estimates[f"survival.{time}"]["value"] for time in (0.273785078713, 1)] == pytest.approx([4 / 6] * 2)


def test_hazard_ratio_of_six_unequal_clusters_holds_level():
    plan = load_protocol(TRIAL).plan
    random = np.random.default_rng(1)
    study_count = 2000
    cluster = np.repeat(np.arange(6), [8, 12, 20, 25, 35, 14])
    frailty = np.exp(0.3 * random.standard_normal((study_count, 6)))[:, cluster]
    time = random.exponential(1 / frailty)
    columns = {"arm": 1.0 * (cluster % 2)[None], "time": np.minimum(time, 1.5), "died": 1.0 * (time < 1.5)}
    sample = Sample(variables=plan.variables, columns=columns, weights=np.ones((1, len(cluster))), participant=cluster)
    estimates = compute_analysis_estimates(sample, plan.analyses["main"])
    assert 0.025 < np.mean(estimates["hazard_ratio"].compute_p_value(1) < 0.05) < 0.06
    assert np.mean(estimates["overall"].compute_no_effect_p_value(None) < 0.05) < 0.06
