"""Survival in cluster-randomized trials of few clusters."""

import numpy as np

from benchmarks.validation.simulation import Region, RowSampler, Studies

TRIAL = {"design": "randomized-trial", "more_design": "allocation: {variable: arm, method: cluster}"}


def draw_trial(rows: RowSampler, first_share):
    """Draw a trial in which both arms have the median 1, and follow-up ends between 1 and 4."""
    event_time = -np.log2(rows.draw_uniform())
    end_time = rows.generator.uniform(1, 4, event_time.shape)
    columns = {"arm": rows.assign_groups(first_share, 1 - first_share), "time": np.minimum(event_time, end_time)}
    return Studies({**columns, "hit": event_time <= end_time}, {"hazard_ratio": 1, "overall": None})


REGIONS = [
    Region(
        "survival, randomized clusters",
        "kind: survival, time: time, event: hit, by: arm, groups: [A, B]",
        draw_trial,
        {"first_share": (0.5, 0.33)},
        sizes=(8, 12, 20),
        clustered=True,
        protocol=TRIAL,
    )
]
