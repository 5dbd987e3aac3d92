import pandas as pd
from support import load_protocol

from protocolkit.data.flow import apply_exclusions
from protocolkit.data.loader import read_table


def compute_flow(text, data):
    plan = load_protocol(text).plan
    kept, flow = apply_exclusions(plan, read_table(plan, pd.DataFrame(data)))
    return kept.tolist(), flow


def test_flow_counts_first_exclusion_and_keeps_unknown_rows():
    kept, flow = compute_flow(
        """
        design: {type: cohort, unit: lesion}
        variables: {id: {type: id}, size: {type: continuous}}
        exclusions:
          - {reason: Small, when: size < 5}
          - {reason: Any over 50, when: size > 50, unit: participant}
          - {reason: Under 10, when: size < 10}
        analyses: {all: {kind: describe, variables: [size]}}
        """,
        {"id": list("AABBBCD"), "size": [2, 20, 3, 60, 20, None, 7]},
    )
    assert kept == [False, True, False, False, False, True, False]
    counts = [(step["rows"], step["participants"], step["unknown"]) for step in flow["excluded"]]
    assert counts == [(2, 0, 1), (2, 1, 1), (1, 1, 1)]
    assert (flow["rows"], flow["participants"], flow["analysed"], flow["analysed_participants"]) == (7, 4, 2, 2)


def test_flow_of_trial_is_counted_by_arm():
    _, flow = compute_flow(
        """
        design: {type: randomized-trial, allocation: {method: simple, variable: arm}}
        variables: {arm: {type: nominal, levels: [new, old]}, withdrew: {type: binary}}
        exclusions: [{reason: Withdrew, when: withdrew, stage: follow-up}]
        analyses: {all: {kind: describe, variables: [arm]}}
        """,
        {"arm": ["new", "new", "old", "old", "old"], "withdrew": [1, 0, 0, 0, 0]},
    )
    assert flow["by_arm"] == {"new": 2, "old": 3}
    assert flow["excluded"][0]["by_arm"] == {"new": 1, "old": 0}
    assert flow["analysed_by_arm"] == {"new": 1, "old": 3}
