"""Expected values are from R's PropCIs, mcnemar.test and binom.test."""

import numpy as np
import pytest

from protocolkit.stats.paired_proportions import (
    compute_paired_design_effect,
    estimate_clustered_tango_difference,
    estimate_tango_difference,
    run_mcnemar_test,
)


def build_batch(*counts):
    return (np.array([float(count)]) for count in counts)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [((34, 13, 100), (0.078306, 0.33507)), ((8, 0, 682), (0.0059556, 0.022974)), ((0, 0, 318), (-0.011936, 0.011936))],
)
def test_tango_matches_r(counts, expected):
    assert np.concatenate(
        estimate_tango_difference(*build_batch(*counts), "tango").compute_interval(0.95)
    ) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("method", "counts", "p"),
    [
        ("mcnemar", (34, 13), 0.0021901),
        ("mcnemar-exact", (34, 13), 0.0030877),
        ("mcnemar-corrected", (22, 53), 0.00053201),
    ],
)
def test_mcnemar_matches_r_and_gives_1_without_discordance(method, counts, p):
    assert run_mcnemar_test(*build_batch(*counts), method).compute_p_value().item() == pytest.approx(p, rel=1e-4)
    assert run_mcnemar_test(*build_batch(0, 0), method).compute_p_value().item() == 1


def test_tango_all_small_tables_inverts_mcnemar():
    first_only, second_only = np.array([(b, c) for b in range(13) for c in range(13 - b)], dtype=float).T
    estimate = estimate_tango_difference(first_only, second_only, np.full_like(first_only, 12), "tango")
    lower, upper = estimate.compute_interval(0.95)
    assert np.all((lower >= -1) & (lower < upper) & (upper <= 1))
    assert estimate.compute_p_value(0) == pytest.approx(
        run_mcnemar_test(first_only, second_only, "mcnemar").compute_p_value()
    )
    assert np.array_equal(estimate.compute_p_value(0) < 0.05, (lower > 0) | (upper < 0))


def test_clustered_tango_duplicated_rows_keep_interval():
    first_only = np.array([[1.0] * 9 + [0] * 21])
    second_only = np.array([[0.0] * 26 + [1] * 4])
    once, thrice = (
        estimate_clustered_tango_difference(k * first_only, k * second_only, np.full((1, 30), k)) for k in (1.0, 3.0)
    )
    assert np.array(thrice.compute_interval(0.95)) == pytest.approx(np.array(once.compute_interval(0.95)))


def test_paired_design_effect_without_discordance_is_maximal():
    zeros = np.zeros((1, 3))
    assert compute_paired_design_effect(zeros, zeros, np.array([[1.0, 2, 5]]))[0].item() == 30 / 8
