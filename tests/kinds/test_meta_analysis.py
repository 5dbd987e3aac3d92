"""Expected values are from R's metafor, lme4 and lm on these invented studies."""

import numpy as np
import pytest
from scipy import special, stats
from support import find_errors, run_analyses

from protocolkit.diagnostics import StudyError

TRIALS = {
    "a": [4, 12, 0, 30, 9, 0],
    "c": [11, 10, 5, 61, 30, 0],
    "n1": [50, 120, 40, 300, 90, 20],
    "n2": [52, 118, 40, 310, 85, 20],
    "s1": [30] * 6,
    "s2": [25] * 6,
}
TABLES = {
    "tp": [41, 88, 15, 60, 102, 73, 25, 210],
    "fn": [8, 30, 9, 4, 12, 3, 0, 21],
    "fp": [9, 14, 16, 22, 10, 31, 12, 40],
    "tn": [70, 160, 44, 58, 131, 90, 37, 305],
}
COUNTS = "kind: meta-effect, events: [a, c], totals: [n1, n2]"
MEANS = "kind: meta-effect, means: [a, c], sds: [s1, s2], totals: [n1, n2]"
ACCURACY = "kind: meta-accuracy, tp: tp, fp: fp, fn: fn, tn: tn"


def build_protocol_text(keys, names, extra_yaml=""):
    return f"""
    design: {{type: systematic-review}}
    variables: {{study: {{type: id}}, {", ".join(f"{name}: {{type: continuous}}" for name in names)}}}
    analyses:
      m: {{study: study, {keys}}}
    {extra_yaml}
    """


def run_meta_analysis(keys, data, extra_yaml="", **changes):
    labels = [f"S{index}" for index in range(len(next(iter(data.values()))))]
    return run_analyses(build_protocol_text(keys, data, extra_yaml), {"study": labels, **data, **changes})["analyses"][
        "m"
    ]


def get_value_and_limits(record):
    return [record[key] for key in ("value", "lower", "upper")]


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("risk_ratio", [0.4739150, 0.2065843, 1.0871854, 0.2109027, 0.572098808, 8.6901571, 0.6549612]),
        ("odds_ratio", [0.4046179, 0.1475509, 1.1095533, 0.3622379, 0.636157502, 9.9336310, 0.6321799]),
    ],
)
def test_reml_with_knapp_hartung_matches_metafor(measure, expected):
    result = run_meta_analysis(f"{COUNTS}, measure: {measure}, zero_cells: add-half", TRIALS)
    estimates = result["estimates"]
    heterogeneity = [
        estimates["tau2"]["value"],
        estimates["i2"]["value"],
        estimates["heterogeneity"]["statistic"],
        estimates["funnel_asymmetry"]["p"],
    ]
    assert [*get_value_and_limits(estimates["pooled"]), *heterogeneity] == pytest.approx(expected, rel=1e-5)
    assert (result["details"]["zero_cell_studies"], result["details"]["uninformative_studies"]) == (["S2"], ["S5"])


@pytest.mark.parametrize(
    ("method", "expected"),
    [("dersimonian-laird", [0.5034010, 0.2919519, 0.8679940]), ("common", [0.4992060, 0.3671755, 0.6787125])],
)
def test_dersimonian_laird_and_common_effect_match_metafor(method, expected):
    result = run_meta_analysis(f"{COUNTS}, measure: risk_ratio, zero_cells: exclude, method: {method}", TRIALS)
    assert get_value_and_limits(result["estimates"]["pooled"]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("measure", "expected"), [("mean_difference", [-10.869803, 6.913109]), ("hedges_g", [-0.3918652, 0.2490993])]
)
def test_pooled_differences_match_metafor(measure, expected):
    pooled = run_meta_analysis(f"{MEANS}, measure: {measure}, method: dersimonian-laird", TRIALS)["estimates"]["pooled"]
    assert [pooled["value"], pooled["se"]] == pytest.approx(expected)


def test_zero_cell_without_policy_gives_no_estimate():
    pooled = run_meta_analysis(f"{COUNTS}, measure: risk_ratio", TRIALS)["estimates"]["pooled"]
    assert pooled["value"] is None and "zero_cells" in pooled["reason"]


def test_identical_studies_keep_common_effect_standard_error():
    result = run_meta_analysis(
        "kind: meta-effect, measure: mean_difference, effect: y, se: s", {"y": [2] * 4, "s": [1] * 4}
    )
    assert (result["estimates"]["pooled"]["se"], result["estimates"]["tau2"]["value"]) == (0.5, 0)


@pytest.mark.parametrize(
    ("keys", "data", "change"),
    [
        (f"{COUNTS}, measure: risk_ratio", TRIALS, {"a": [4, 121, 1, 1, 1, 1]}),
        (f"{MEANS}, measure: hedges_g", TRIALS, {"s1": [1, -1, 1, 1, 1, 1]}),
        (
            "kind: meta-effect, measure: odds_ratio, effect: s2, effect_scale: log, se: s1",
            TRIALS,
            {"s2": [1, 40, 1, 1, 1, 1]},
        ),
        (ACCURACY, TABLES, {"fn": [1, -1, 1, 1, 1, 1, 1, 1]}),
    ],
)
def test_impossible_row_raises_study_error(keys, data, change):
    with pytest.raises(StudyError, match=r"Row 2\b"):
        run_meta_analysis(keys, data, **change)


def test_repeated_study_is_not_pooled():
    result = run_meta_analysis(f"{MEANS}, measure: hedges_g", TRIALS, "data: {key: [study, n1]}", study=list("AABCDE"))
    assert "several rows" in result["estimates"]["pooled"]["reason"]


def test_columns_of_another_measure_are_refused():
    (error,) = find_errors(build_protocol_text(f"{COUNTS}, measure: hedges_g", TRIALS))
    assert "`events` does not apply" in error.message


def test_bivariate_model_is_close_to_laplace_approximation():
    estimates = run_meta_analysis(ACCURACY, TABLES)["estimates"]
    t_to_z_ratio = stats.t.ppf(0.975, len(TABLES["tp"]) - 1) / stats.norm.ppf(0.975)  # lme4's limits take z
    for name, laplace in (
        ("sensitivity", special.logit([0.8946535, 0.8118295, 0.9435568])),
        ("specificity", special.logit([0.8424437, 0.7748524, 0.8925572])),
    ):
        expected = special.expit(laplace[0] + t_to_z_ratio * (laplace - laplace[0]))
        assert get_value_and_limits(estimates[name]) == pytest.approx(expected, abs=0.003)
    assert estimates["positive_lr"]["value"] == pytest.approx(
        estimates["sensitivity"]["value"] / (1 - estimates["specificity"]["value"])
    )
    assert estimates["funnel_asymmetry"]["p"] == pytest.approx(0.3077112)


def test_bivariate_model_without_heterogeneity_gives_binomial_errors():
    estimates = run_meta_analysis(ACCURACY, {"tp": [40] * 5, "fn": [10] * 5, "fp": [10] * 5, "tn": [90] * 5})[
        "estimates"
    ]
    assert [estimates["sensitivity"][key] for key in ("value", "se")] == pytest.approx([0.8, np.sqrt(0.16 / 250)])
    assert estimates["negative_lr"]["log_se"] == pytest.approx(np.sqrt(1 / 50 - 1 / 250 + 1 / 450 - 1 / 500))


def test_bivariate_model_with_perfect_sensitivity_estimates_specificity():
    estimates = run_meta_analysis(ACCURACY, TABLES, fn=[0] * 8)["estimates"]
    assert (
        get_value_and_limits(estimates["sensitivity"]) == [1, None, None]
        and "100%" in estimates["sensitivity"]["reason"]
    )
    assert estimates["specificity"]["value"] == pytest.approx(0.8419891, rel=1e-5)


def test_where_filter_accepts_only_existing_study_labels():
    keys = f"{MEANS}, measure: mean_difference"
    expected = run_meta_analysis(keys, {name: values[1:] for name, values in TRIALS.items()})["estimates"]["pooled"]
    assert get_value_and_limits(
        run_meta_analysis(f'{keys}, where: study != "S0"', TRIALS)["estimates"]["pooled"]
    ) == pytest.approx(get_value_and_limits(expected))
    with pytest.raises(StudyError, match="S9"):
        run_meta_analysis(f'{keys}, where: study != "S9"', TRIALS)


RATIOS = {"y": [0.55, 0.8, 0.62, 0.71], "low": [0.4, 0.61, 0.35, 0.6], "high": [0.76, 1.05, 1.1, 0.84]}
PUBLISHED = "kind: meta-effect, measure: risk_ratio, effect: y"
WITH_LIMITS = f"{PUBLISHED}, effect_scale: ratio, lower: low, upper: high"


def test_published_ratios_pool_equally_in_every_layout():
    logs = {name: np.log(values) for name, values in RATIOS.items()}
    se = (logs["high"] - logs["low"]) / (2 * stats.norm.ppf(0.975))
    expected = run_meta_analysis(f"{PUBLISHED}, effect_scale: log, se: se", {"y": logs["y"], "se": se})["estimates"][
        "pooled"
    ]
    assert 0.55 < expected["value"] < 0.8
    for keys, columns in (
        (WITH_LIMITS, RATIOS),
        (WITH_LIMITS.replace("scale: ratio", "scale: log"), logs),
        (f"{PUBLISHED}, effect_scale: ratio, se: se", {"y": RATIOS["y"], "se": se}),
    ):
        assert run_meta_analysis(keys, columns)["estimates"]["pooled"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("low", 0, "zero or negative"),
        ("y", 1.2, "outside its"),
        ("high", 0.5, "not below"),
        ("high", 0.61, "not below"),
    ],
)
def test_impossible_published_ratio_names_its_row(name, value, message):
    with pytest.raises(StudyError, match=rf"Row 2\b.*{message}"):
        run_meta_analysis(WITH_LIMITS, RATIOS, **{name: [RATIOS[name][0], value, *RATIOS[name][2:]]})


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (f"{PUBLISHED}, se: low", "`effect_scale` is not set"),
        (f"{WITH_LIMITS}, se: low", "`lower` does not apply"),
        (f"{PUBLISHED}, effect_scale: log, lower: low", "lacks `upper`"),
        (WITH_LIMITS.replace("risk_ratio", "mean_difference"), "`effect_scale` does not apply"),
    ],
)
def test_incomplete_or_conflicting_effect_keys_are_refused(keys, expected):
    assert expected in find_errors(build_protocol_text(keys, RATIOS))[0].message


@pytest.mark.parametrize(("first_ratio", "is_violated"), [(0.55, False), (0.75, True)])
def test_asymmetric_published_limits_are_reported(first_ratio, is_violated):
    (check,) = run_meta_analysis(WITH_LIMITS, RATIOS, y=[first_ratio, *RATIOS["y"][1:]])["details"]["checks"]
    assert check["violated"] == ("S0" in check["finding"]) == is_violated
