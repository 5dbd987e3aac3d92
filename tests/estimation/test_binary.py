from dataclasses import replace

import numpy as np
import pytest
from diagnostic_support import compute_coverage, draw_binormal_studies
from scipy.special import ndtr

from protocolkit.estimation.binary import estimate_group_contrast, estimate_paired_difference, estimate_row_proportion
from protocolkit.estimation.sample import Sample

PARTICIPANT_INDEX = np.repeat(np.arange(30), np.tile([1, 3, 8], 10))
STUDIES = draw_binormal_studies(np.random.default_rng(1), 3000, PARTICIPANT_INDEX, clustering=0.5)
ROWS = Sample(variables={}, columns={}, weights=np.ones((1, len(PARTICIPANT_INDEX))), participant=PARTICIPANT_INDEX)
TRUE_SENSITIVITY = ndtr(0.8)


@pytest.fixture(autouse=True)
def ignore_floating_point_errors():
    with np.errstate(all="ignore"):
        yield


def test_proportion_clustered_rows_cover_only_with_cluster_variance():
    diseased = ROWS.filter_rows(STUDIES["d"])
    assert (
        0.93 < compute_coverage(estimate_row_proportion(diseased, STUDIES["a"], "wilson", ""), TRUE_SENSITIVITY) < 0.97
    )
    assert (
        compute_coverage(
            estimate_row_proportion(replace(diseased, participant=None), STUDIES["a"], "wilson", ""), TRUE_SENSITIVITY
        )
        < 0.9
    )


def test_paired_difference_clustered_rows_has_nominal_coverage():
    estimate = estimate_paired_difference(ROWS.filter_rows(STUDIES["d"]), STUDIES["a"], STUDIES["b"], None, "")
    assert 0.94 < compute_coverage(estimate, TRUE_SENSITIVITY - ndtr(0.4)) < 0.98


@pytest.mark.parametrize(
    "is_within_participants", [True, False], ids=["groups within participants", "groups of participants"]
)
@pytest.mark.parametrize("measure", ["difference", "ratio", "odds_ratio"])
def test_group_contrast_clustered_equal_groups_covers_null(measure, is_within_participants):
    is_first = (np.arange(len(PARTICIPANT_INDEX)) if is_within_participants else PARTICIPANT_INDEX) % 2 == 0
    estimate = estimate_group_contrast(
        ROWS.filter_rows(is_first), ROWS.filter_rows(~is_first), STUDIES["a"], measure, "score", ""
    )
    assert 0.93 < compute_coverage(estimate, 0 if measure == "difference" else 1) < 0.99


def test_binary_estimates_empty_sample_report_reason():
    is_event = STUDIES["a"][:1]
    empty_sample = ROWS.filter_rows(np.zeros(len(PARTICIPANT_INDEX)))
    for rows in (empty_sample, replace(empty_sample, participant=None)):
        full_sample = replace(rows, weights=ROWS.weights)
        for estimate in (
            estimate_row_proportion(rows, is_event, "wilson", "it is empty"),
            estimate_paired_difference(rows, is_event, ~is_event, "mcnemar", "it is empty"),
            estimate_group_contrast(rows, full_sample, is_event, "ratio", "score", "it is empty"),
        ):
            assert estimate.reason == "it is empty"
            assert np.isnan(
                [estimate.value, *estimate.compute_interval(0.95), estimate.compute_no_effect_p_value(0.5)]
            ).all()


def test_group_contrast_ratio_without_events_keeps_declared_test():
    rows = replace(ROWS, participant=None)
    is_first = PARTICIPANT_INDEX < 15
    no_events = np.zeros((1, len(PARTICIPANT_INDEX)), dtype=bool)
    estimate = estimate_group_contrast(
        rows.filter_rows(is_first), rows.filter_rows(~is_first), no_events, "ratio", "score", "", "fisher"
    )
    assert np.isnan(estimate.value).all()
    assert estimate.compute_no_effect_p_value(1).item() == 1
