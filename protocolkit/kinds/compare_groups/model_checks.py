"""The checks of a comparison's assumptions, in one real study."""

from __future__ import annotations

import numpy as np

from protocolkit.estimation import assumption_checks
from protocolkit.estimation.group_names import format_group_name
from protocolkit.kinds.compare_groups import adjusted_models, proportions
from protocolkit.kinds.compare_groups.grouped_rows import GroupedSample
from protocolkit.stats import contingency
from protocolkit.stats.matrices import compute_linear_predictor


def run_model_checks(groups: GroupedSample) -> list[assumption_checks.AssumptionCheck]:
    analysis = groups.analysis
    if analysis.options["family"] == "means" and analysis.options["adjustment"]:
        return _check_ancova(groups)
    if analysis.method == "mantel-haenszel":
        test = proportions.build_strata(groups).run_homogeneity_test()
        return [assumption_checks.build_check_from_test("one odds ratio in all strata", test, "different odds ratios")]
    if analysis.options["family"] == "means":
        return _check_means(groups)
    if analysis.method in ("score", "chi-square", "chi-square-yates") and not analysis.clustered:
        return _check_expected_counts(groups)
    return []


def mark_not_assumed(check: assumption_checks.AssumptionCheck) -> assumption_checks.AssumptionCheck:
    """Return a `check` of equal variances as it reads for a method that does not assume them."""
    return {**check, "finding": f"{check['finding']}; the test does not assume them equal", "violated": False}


def _check_means(groups: GroupedSample) -> list[assumption_checks.AssumptionCheck]:
    analysis = groups.analysis
    values = groups.split_by_group(groups.values)
    by = groups.sample.variables[str(analysis.by)]
    checks = [
        assumption_checks.check_normality(
            f"normality in the {format_group_name(by, level)} group", group_values, analysis.clustered
        )
        for level, group_values in zip(analysis.groups, values, strict=True)
    ]
    if analysis.method == "permutation":
        checks = [{**check, "violated": False} for check in checks]
    variances = assumption_checks.check_equal_variance("equal variances", values, analysis.clustered)
    return [*checks, mark_not_assumed(variances) if analysis.method == "welch" else variances]


def _check_ancova(groups: GroupedSample) -> list[assumption_checks.AssumptionCheck]:
    design = adjusted_models.build_group_design(groups)
    is_clustered = groups.analysis.clustered
    group_count = len(groups.samples)
    residuals = groups.values - compute_linear_predictor(
        adjusted_models.fit_linear_model(groups, design).coefficients, design
    )
    variances = assumption_checks.check_equal_variance(
        "equal residual variances", groups.split_by_group(residuals), is_clustered
    )
    checks = [
        assumption_checks.check_normality("normality of the residuals", residuals[0], is_clustered),
        mark_not_assumed(variances) if groups.analysis.method == "ancova-hc2" else variances,
    ]
    for name in groups.analysis.options["adjust"]:
        variable = groups.sample.variables[name]
        column = groups.sample[name][:, None]
        if variable.levels:
            continue
        column = column - column.sum() / max(1, column.size)
        for check_name, added_terms, departure in (
            ("parallel slopes on", design[:, 1:group_count] * column, "different slopes"),
            ("linearity in", column**2, "a curve"),
        ):
            extended_design = np.concatenate([design, added_terms], axis=1)
            terms = range(design.shape[1], extended_design.shape[1])
            test = adjusted_models.compute_joint_test(
                adjusted_models.fit_linear_model(groups, extended_design), terms, "F test of added terms"
            )
            checks.append(assumption_checks.build_check_from_test(f"{check_name} {variable.label}", test, departure))
    return checks


def _check_expected_counts(groups: GroupedSample) -> list[assumption_checks.AssumptionCheck]:
    min_expected = contingency.compute_min_expected_count(proportions.compute_cross_table(groups)).item()
    if np.isinf(min_expected):
        return []
    if min_expected >= contingency.SMALL_EXPECTED_COUNT:
        finding = "all are 5 or more"
    elif "overall" in groups.analysis.estimands:
        finding = "one is under 5, so Fisher's test was used, as planned"
    else:
        finding = "one is under 5, so the p value is only approximate"
    check = {
        "name": "expected counts",
        "method": "Smallest expected count",
        "statistic": min_expected,
        "finding": finding,
    }
    is_violated = min_expected < contingency.SMALL_EXPECTED_COUNT and "overall" not in groups.analysis.estimands
    return [{**check, "violated": is_violated}]
