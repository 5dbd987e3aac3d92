"""The outside values of docs/validation.md still hold, and its measurements can find a fault."""

from dataclasses import replace

import pytest
from support import ROOT

import protocolkit
from benchmarks.validation.outside import load_checks
from benchmarks.validation.page import render_page
from benchmarks.validation.regions import TOPICS
from benchmarks.validation.simulation import measure_region

CHECKS = list(load_checks())
REGIONS = [region for regions in TOPICS.values() for region in regions]


def find_region(name, clustered, analysis=""):
    return next(
        region
        for region in REGIONS
        if (region.name, region.clustered) == (name, clustered) and analysis in region.analysis
    )


def test_every_result_matches_r():
    assert [check for check in CHECKS if not check.difference <= check.within] == []


def test_every_method_has_r_value():
    plans = [protocolkit.load(path).plan for path in (ROOT / "tests/kinds/contract").glob("*.yaml")]
    analyses = [analysis for plan in plans for analysis in plan.analyses.values()]
    estimands = [estimand for analysis in analyses for estimand in analysis.estimands.values()]
    methods = {method for estimand in estimands for method in (estimand.method, estimand.test) if method}
    methods |= {estimand.claim_method for estimand in estimands if estimand.claim_method}
    methods |= {estimand.safeguard.method for estimand in estimands if estimand.safeguard}
    assert methods - {method for check in CHECKS for method in check.methods} == set()


def test_wald_interval_fails_validation():
    wilson = find_region("one proportion", clustered=False)
    (wilson_result,) = measure_region(wilson)
    (wald_result,) = measure_region(replace(wilson, analysis=f"{wilson.analysis}, method: wald"))
    assert not wilson_result.has_low_coverage and not wilson_result.has_excess_error and wald_result.has_excess_error
    assert (
        "| `wald-proportion` |"
        in render_page([], {"Proportions": [wilson_result, wald_result]}).partition("## Coverage")[0]
    )


def test_every_region_runs():
    for region in REGIONS:
        first_cell = {key: values[:1] for key, values in region.grid.items()}
        assert measure_region(replace(region, sizes=region.sizes[:1], grid=first_cell, studies=2))


@pytest.mark.parametrize(
    ("name", "clustered", "analysis", "cell", "estimate"),
    [
        ("3 raters", True, "icc", {"icc": [0.8], "offsets": [0.2]}, "icc"),
        ("two groups' scores", True, "", {"first_share": [0.33], "shift": [1.2]}, "probability_of_superiority"),
        (
            "partial verification",
            False,
            "",
            {"test": [(0.85, 0.9)], "negatives_verified": [0.25]},
            "sensitivity_difference",
        ),
    ],
)
def test_default_method_covers_where_plain_method_fails(name, clustered, analysis, cell, estimate):
    region = find_region(name, clustered, analysis)
    results = measure_region(replace(region, sizes=region.sizes[:1], grid=cell))
    assert next(result for result in results if result.estimate == estimate).compute_mean("coverage") > 0.91
