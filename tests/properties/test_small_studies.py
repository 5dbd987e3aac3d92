"""Regression tests of the type I error of default methods, each in a cell where it was too high."""

from dataclasses import replace

import pytest

from benchmarks.validation.regions import TOPICS
from benchmarks.validation.simulation import measure_region


@pytest.mark.parametrize(
    ("name", "clustered", "estimate", "n", "cell", "studies"),
    [
        ("repeatability", True, "within_subject_sd", 15, {}, 2000),
        ("measurement error", True, "mean_absolute_error.read1", 15, {}, 2000),
        (
            "partial verification",
            True,
            "sensitivity_difference",
            30,
            {"test": (0.85, 0.9), "negatives_verified": 0.25},
            250,
        ),
        ("survival", True, "median.B", 15, {"hazard_ratio": 1}, 1000),
        ("one test", True, "ppv_at.0.1", 30, {"test": (0.95, 0.8)}, 2000),
        ("3 raters", False, "positive_agreement", 20, {"kappa": 0.4, "prevalence": 0.2}, 1000),
    ],
)
def test_default_method_in_small_study_controls_type_i_error(name, clustered, estimate, n, cell, studies):
    region = next(r for regions in TOPICS.values() for r in regions if (r.name, r.clustered) == (name, clustered))
    one_cell = replace(region, sizes=(n,), grid={key: (value,) for key, value in cell.items()}, studies=studies)
    result = next(result for result in measure_region(one_cell) if result.estimate == estimate)
    assert result.compute_mean(result.side) < (0.05 if estimate == "positive_agreement" else 0.035)  # it had been 0.12
