import numpy as np
import pytest
from scipy import stats

from protocolkit.stats import post_hoc
from protocolkit.stats.inference import build_wald_estimate


@pytest.mark.parametrize(("groups", "df"), [(3, 1.3), (3, 27), (6, 4.5), (20, 12), (4, 5000)])
def test_studentized_range_matches_scipy(groups, df):
    pair = post_hoc.apply_studentized_range(
        build_wald_estimate(np.array([3.0]), np.ones(1), "", df=np.array([df])), groups, ""
    )
    assert pair.compute_p_value(0) == pytest.approx(stats.studentized_range.sf(3 * np.sqrt(2), groups, df), rel=1e-4)
    margin = pair.compute_interval(0.99)[1].item() - 3
    assert stats.studentized_range.sf(margin * np.sqrt(2), groups, df) == pytest.approx(0.01, rel=1e-4)


def test_studentized_range_of_two_groups_equals_t_tail():
    assert post_hoc.compute_studentized_range_tail(np.array([20.0]), 2, np.array([90.0])) == pytest.approx(
        2 * stats.t.sf(20 / np.sqrt(2), 90), rel=1e-4, abs=0
    )


def test_holm_three_pairs_adjusts_p_values_and_intervals():
    pairs = {p: build_wald_estimate(-stats.norm.isf([p / 2]), np.ones(1), "") for p in (0.04, 0.01, 0.03)}
    adjusted = post_hoc.apply_holm_correction(pairs, 0, "")
    assert [pair.compute_no_effect_p_value(0).item() for pair in adjusted.values()] == pytest.approx([0.06, 0.03, 0.06])
    assert adjusted[0.01].compute_no_effect_p_value(0, "below") == pytest.approx(0.015)
    assert adjusted[0.01].compute_interval(0.97)[1] == pytest.approx(0, abs=1e-9)
