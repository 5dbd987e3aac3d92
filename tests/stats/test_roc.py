import numpy as np
import pytest

from protocolkit.stats.ranks import Ranking
from protocolkit.stats.roc import RocCurve, merge_collinear_thresholds, split_by_disease

RANDOM = np.random.default_rng(1)
# From the top: (0, 0) up to (0, 0.5), across a tie to (0.5, 0.75), up to (0.5, 1), and along to (1, 1).
CURVE = RocCurve(np.array([[0.0, 1, 0, 1, 2]]), np.array([[2.0, 0, 0, 2, 0]]))


def test_roc_curve_with_ties_matches_worked_example():
    assert CURVE.area.item() == CURVE.compute_partial_area(0, 1).item() == 0.8125
    assert CURVE.compute_partial_area(0.25, 0.75).item() == pytest.approx(0.25 * 0.6875 + 0.25)
    assert [CURVE.interpolate_sensitivity(specificity).item() for specificity in (1, 0.75, 0.5)] == [0.5, 0.625, 1]


def test_youden_index_tie_selects_most_specific_threshold():
    assert [result.item() for result in CURVE.find_max_youden_index()] == [0.5, 4]


def test_merge_collinear_thresholds_preserves_roc_curve():
    disease = RANDOM.random((1, 200)) < 0.4
    ranking = Ranking.from_values((RANDOM.normal(size=(1, 200)) + disease).round(2))
    weights = RANDOM.integers(0, 3, (5, 200))
    merged = merge_collinear_thresholds(ranking, disease)
    full_curve, merged_curve = (
        RocCurve.from_ranking(split_by_disease(ranks, disease), weights) for ranks in (ranking, merged)
    )
    assert merged.rank_count < 0.7 * ranking.rank_count
    assert merged_curve.compute_partial_area(0.6, 0.9) == pytest.approx(full_curve.compute_partial_area(0.6, 0.9))


def test_plot_points_large_curve_are_bounded_and_preserve_area():
    disease = RANDOM.random((1, 100_000)) < 0.3
    curve = RocCurve.from_ranking(
        split_by_disease(Ranking.from_values(RANDOM.normal(size=disease.shape) + disease), disease), np.ones(1)
    )
    x, y = curve.compute_plot_points()
    assert len(x) <= 2002
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(y, x) == pytest.approx(curve.area.item(), abs=1e-4)
