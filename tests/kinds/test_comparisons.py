"""Means, groups, pairs and correlations of invented values. Expected figures are R's, unless a test says otherwise."""

import numpy as np
import pytest
from pytest import approx
from support import find_errors, run_analyses

SIZE = [5.1, 6.3, 4.8, 7.9, 6.6, 5.7, 8.4, 4.2, 5.0, 3.9, 6.1, 4.4, 7.2, 9.8, 6.9, 11.5, 8.8, 10.1]
AGE = [41, 52, 38, 66, 59, 45, 70, 50, 47, 36, 68, 44, 39, 61, 42, 72, 49, 64]
ROWS = {"size": SIZE, "age": AGE, "arm": list("aaaaaaabbbbbcccccc")}
CLUSTERED = {**ROWS, "patient": list("112333412455667888")}
PAIRS = {"size": SIZE[:6], "age": [4.9, 5.2, 5.3, 6.5, 5.9, 3.8], "later": SIZE[12:]}
VARIABLES = {
    "patient": "{type: id}",
    "size": "{type: continuous}",
    "age": "{type: continuous}",
    "later": "{type: continuous}",
    "arm": "{type: nominal, levels: [a, b, c]}",
    "site": "{type: nominal, levels: [x, y, z]}",
    "grade": "{type: ordinal, levels: [10, 20, 30]}",
    "found": "{type: binary}",
    "seen": "{type: binary}",
}
GROUPS = "kind: compare-groups, by: arm"
TWO = f"{GROUPS}, groups: [a, b]"
CLASSICAL = "adjust: [age], variance: classical"


def format_protocol(entry, names=VARIABLES, design="type: cohort", extra_yaml=""):
    variables = ", ".join(f"{name}: {VARIABLES[name]}" for name in names)
    return f"design: {{{design}}}\nvariables: {{{variables}}}\nanalyses: {{it: {{{entry}}}}}\n{extra_yaml}"


def run_comparison(entry, data=ROWS, design="type: cohort", extra_yaml=""):
    return run_analyses(
        format_protocol(entry, data, f"{design}, unit: lesion" if "patient" in data else design, extra_yaml), data
    )


def get_estimates(*arguments, **keywords):
    return run_comparison(*arguments, **keywords)["analyses"]["it"]["estimates"]


def build_stratified_rows(tables):
    """Return the rows of `tables`, each of which holds the events and non-events of arm a, then those of arm b."""
    cells = [(site, *cell) for site in "xyz"[: len(tables)] for cell in (("a", 1), ("a", 0), ("b", 1), ("b", 0))]
    rows = np.repeat(cells, np.ravel(tables), axis=0)
    return dict(zip(("site", "arm", "found"), rows.T, strict=True))


@pytest.mark.parametrize(
    ("entry", "data", "name", "expected"),
    [
        (f"{TWO}, outcome: size", ROWS, "mean_difference", {"lower": 0.2449411, "upper": 3.115059, "p": 0.02613024}),
        (f"{TWO}, outcome: size, method: student", ROWS, "mean_difference", {"lower": 0.1325557, "p": 0.0361231}),
        (
            f"{TWO}, outcome: size, method: mann-whitney",
            ROWS,
            "shift",
            {"value": 1.6, "lower": 0.2, "upper": 3.5, "p": 0.03030303},
        ),
        (f"{GROUPS}, outcome: size", ROWS, "overall", {"statistic": 13.57127, "df": [2, 9.652564], "p": 0.001567542}),
        (
            f"{GROUPS}, outcome: size, method: anova",
            ROWS,
            "mean_difference.a.b",
            {"lower": -0.4652741, "upper": 3.825274, "p": 0.1382009},
        ),
        (f"{GROUPS}, outcome: size, method: kruskal-wallis", ROWS, "overall", {"p": 0.002809205}),
        (f"{GROUPS}, outcome: size, {CLASSICAL}", ROWS, "overall", {"statistic": 97.50244, "p": 6.050641e-09}),
        (f"{TWO}, outcome: size, {CLASSICAL}", ROWS, "mean_difference", {"value": 1.310645, "lower": 0.7837706}),
        (f"{TWO}, outcome: size, {CLASSICAL}", ROWS, "mean.a", {"value": 6.246102, "upper": 6.583168}),
        ("kind: correlation, variables: [size, age]", ROWS, "correlation", {"lower": 0.3429212, "p": 0.00127565}),
        (
            "kind: correlation, variables: [size, age], method: spearman",
            {**ROWS, "size": np.round(SIZE)},
            "correlation",
            {"value": 0.6416949, "p": 0.004095753},
        ),
        ("kind: compare-paired, variables: [size, age]", PAIRS, "mean_difference", {"upper": 1.705195, "p": 0.0722715}),
        (
            "kind: compare-paired, variables: [size, age], method: wilcoxon",
            PAIRS,
            "shift",
            {"value": 0.8, "p": 0.09375},
        ),
        ("kind: compare-paired, variables: [size, age, later]", PAIRS, "overall", {"p": 0.002653341}),
        ("kind: compare-paired, variables: [size, age, later]", PAIRS, "overall_uncorrected", {"p": 6.99779e-05}),
        (
            "kind: compare-paired, variables: [size, age, later], method: friedman",
            {name: np.round(column) for name, column in PAIRS.items()},
            "overall",
            {"p": 0.003565811},
        ),
        ("kind: mean, variable: size", CLUSTERED, "mean", {"se": 0.7517619, "df": 7}),
        (f"{TWO}, outcome: size", CLUSTERED, "mean_difference", {"se": 0.66876, "df": 4}),
        (
            f"{TWO}, outcome: found, strata: [site]",
            build_stratified_rows([(8, 12, 3, 17), (5, 2, 4, 9), (0, 6, 1, 4)]),
            "odds_ratio",
            {"value": 3.061576, "lower": 1.011135, "upper": 9.270033, "p": 0.04135252},
        ),
    ],
)
def test_comparison_estimates_match_r(entry, data, name, expected):
    actual = get_estimates(entry, data)[name]
    for key, value in expected.items():
        assert actual[key] == approx(value, rel=2e-5), key


@pytest.mark.parametrize("entry", [f"{TWO}, outcome: size", f"{GROUPS}, outcome: size", f"{TWO}, outcome: grade"])
def test_clusters_of_one_row_equal_unclustered_analysis(entry):
    data = {**ROWS, "grade": np.digitize(SIZE, [5, 6.5]) * 10 + 10}
    name = (
        "overall"
        if "groups: [" not in entry
        else "mean_difference"
        if "size" in entry
        else "probability_of_superiority"
    )
    key = "se" if "grade" in entry else "p"  # with clusters, that interval is on the logit scale
    assert get_estimates(entry, {**data, "patient": range(18)})[name][key] == approx(
        get_estimates(entry, data)[name][key]
    )


@pytest.mark.parametrize("outcome", ["size", "grade", "found"])
def test_overall_p_with_duplicated_rows_is_unchanged(outcome):
    data = {**ROWS, "patient": range(18), "grade": np.digitize(SIZE, [5.5, 7]) * 10 + 10, "found": np.greater(SIZE, 6)}
    copied = {name: np.repeat(column, 4) for name, column in data.items()}
    original_p, duplicated_p = (
        get_estimates(f"{GROUPS}, outcome: {outcome}", rows)["overall"]["p"] for rows in (data, copied)
    )
    assert duplicated_p == approx(original_p)


def test_adjustment_with_one_stratum_equals_unadjusted():
    actual = get_estimates(f"{TWO}, outcome: found, strata: [site]", build_stratified_rows([(8, 12, 3, 17)]))
    for name in ("risk_difference", "risk_ratio", "proportion.a"):
        for key in ("value", "lower", "upper"):
            assert actual[name][key] == approx(actual[f"unadjusted_{name}"][key])
    ranks = get_estimates(f"{TWO}, outcome: size, method: brunner-munzel, strata: [site]", {**ROWS, "site": ["y"] * 18})
    adjusted = ranks["probability_of_superiority"]
    unadjusted = ranks["unadjusted_probability_of_superiority"]
    assert (adjusted["value"], adjusted["se"]) == approx((unadjusted["value"], unadjusted["se"]))


def test_adjustment_with_simpsons_paradox_gives_null_effect():
    data = build_stratified_rows([(18, 2, 72, 8), (24, 56, 6, 14)])
    data["grade"] = 10 + 10 * data["found"].astype(int)
    for key in ("strata", "adjust"):
        actual = get_estimates(f"{TWO}, outcome: found, {key}: [site]", data)
        assert (actual["risk_difference"]["value"], actual["risk_ratio"]["value"]) == approx((0, 1), abs=1e-9)
        assert actual["unadjusted_risk_difference"]["value"] == approx(-0.36)
    ranks = get_estimates(f"{TWO}, outcome: grade, strata: [site]", data)["probability_of_superiority"]
    assert (ranks["value"], ranks["p"]) == approx((0.5, 1))


def test_infinite_stratified_odds_ratio_has_finite_lower_limit():
    actual = get_estimates(
        f"{TWO}, outcome: found, strata: [site]", build_stratified_rows([(10, 0, 5, 5), (9, 0, 4, 6)])
    )
    assert actual["odds_ratio"]["infinite"] == ["value", "upper"]
    assert actual["odds_ratio"]["lower"] > 1


def test_case_control_study_gives_only_odds_ratios():
    data = build_stratified_rows([(20, 10, 10, 20), (8, 4, 10, 20)])
    actual = get_estimates(f"{TWO}, outcome: found, adjust: [site]", data, design="type: case-control")
    assert actual["odds_ratio"]["value"] == approx(4)  # that of both strata, and not the marginal one
    assert {name for name, record in actual.items() if record["value"] is not None} == {
        "odds_ratio",
        "unadjusted_odds_ratio",
    }


def test_number_needed_with_nonsignificant_difference_has_infinite_upper_limit():
    actual = get_estimates(f"{TWO}, outcome: found", build_stratified_rows([(5, 15, 9, 11)]))
    number_needed = actual["number_needed_to_treat"]
    assert (number_needed["value"], number_needed["lower"]) == approx((5, -1 / actual["risk_difference"]["lower"]))
    assert number_needed["infinite"] == ["upper"]


def test_superiority_with_separated_groups_has_interval():
    data = {"arm": list("aaaaaabbbbbb"), "grade": [30] * 6 + [10, 20] * 3}
    actual = get_estimates(f"{TWO}, outcome: grade", data)
    assert actual["probability_of_superiority"]["lower"] == approx(6 / (6 + 1.959964**2))
    assert (actual["median.a"]["value"], actual["median.b"]["value"]) == (30, 15)


def test_paired_differences_with_rounding_error_are_tied():
    entry = "kind: compare-paired, variables: [size, age], method: wilcoxon"
    tenths = {"size": np.array([13, 2, 24, 7, 51, 9]), "age": np.array([12, 1, 25, 4, 48, 2])}
    decimals = {name: column / 10 for name, column in tenths.items()}
    assert get_estimates(entry, decimals)["shift"]["p"] == get_estimates(entry, tenths)["shift"]["p"]


@pytest.mark.parametrize(("method", "name"), [("permutation", "mean_difference"), ("mann-whitney", "shift")])
@pytest.mark.parametrize(("step", "verdict"), [(-1e-6, "supported"), (1e-6, "not-supported")])
def test_margin_verdict_agrees_with_interval(method, name, step, verdict):
    entry = f"{TWO}, outcome: size, method: {method}"
    margin = get_estimates(entry)[name]["lower"] + step
    claim = f"hypotheses: {{H: {{statement: Higher, estimate: it.{name}, claim: {{above: {margin}}}}}}}"
    assert run_comparison(entry, extra_yaml=claim)["hypotheses"]["H"]["verdict"] == verdict


def test_assumption_checks_flag_simulated_violations():
    random = np.random.default_rng(0)
    age = random.normal(size=200)
    data = {"arm": list("ab") * 100, "age": age, "size": age**2 + random.lognormal(size=200)}
    for entry in (f"{TWO}, outcome: size, adjust: [age]", "kind: correlation, variables: [age, size]"):
        checks = {check["name"]: check for check in run_comparison(entry, data)["analyses"]["it"]["details"]["checks"]}
        flagged = {name for name, check in checks.items() if check["p"] < 0.001}
        assert flagged in ({"normality of the residuals", "linearity in age"}, {"linearity", "normality of size"})


@pytest.mark.parametrize(
    ("entry", "design", "claim", "rule"),
    [
        ("kind: mean, variable: grade", "", "", "wrong-type"),
        ("kind: mean, variable: size, sd: 2", "", "", "schema"),
        ("kind: correlation, variables: [size, grade], method: pearson", "", "", "wrong-type"),
        ("kind: compare-paired, variables: [size, grade]", "", "", "wrong-type"),
        ("kind: compare-paired, variables: [size, age], method: wilcoxon", ", unit: lesion", "", "unclustered-method"),
        (
            "kind: compare-paired, variables: [found, seen], assume: {proportions: [0.9, 0.6], discordance: 0.2}",
            "",
            "",
            "impossible-assumption",
        ),
        (f"{TWO}, outcome: grade, method: welch", "", "", "wrong-type"),
        (f"{TWO}, outcome: grade, adjust: [age]", "", "", "wrong-type"),
        (f"{TWO}, outcome: size, adjust: [size]", "", "", "wrong-type"),
        (f"{TWO}, outcome: size, interval: wald", "", "", "schema"),
        (f"{TWO}, outcome: size, assume: {{means: [1, 2, 3], sd: 1}}", "", "", "schema"),
        (f"{TWO}, outcome: found, method: fisher", ", unit: lesion", "", "unclustered-method"),
        (f"{GROUPS}, outcome: size, assume: {{means: [1, 1, 1], sd: 1}}", "", "overall", "impossible-assumption"),
        (
            f"{TWO}, outcome: grade, assume: {{means: [20, 20], sd: 5}}",
            "",
            "probability_of_superiority",
            "impossible-assumption",
        ),
    ],
)
def test_check_with_invalid_comparison_reports_rule(entry, design, claim, rule):
    extra_yaml = f"hypotheses: {{H: {{statement: Differs, estimate: it.{claim}, claim: difference}}}}" if claim else ""
    assert [
        finding.rule
        for finding in find_errors(format_protocol(entry, design=f"type: cohort{design}", extra_yaml=extra_yaml))
    ] == [rule]


@pytest.mark.parametrize("name", ["risk_difference", "risk_ratio", "odds_ratio"])
def test_standardization_near_separation_has_p_close_to_fisher(name):
    """11 of 12 against 1 of 12: Fisher's p is 0.0001, and Wald's for the adjusted difference was 5e-19."""
    data = {"arm": list("a" * 12 + "b" * 12), "found": [0] + [1] * 12 + [0] * 11, "age": AGE[:12] + AGE[6:]}
    actual = get_estimates(f"{TWO}, outcome: found, adjust: [age]", data)[name]
    assert 1e-5 < actual["p"] < 0.01
    assert name != "risk_difference" or actual["upper"] < 1
