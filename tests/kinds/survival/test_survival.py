"""Expected values are from R's survival package on the invented, heavily tied rows of `DATA`."""

import numpy as np
import pandas as pd
import pytest
from document_support import build_result_blocks
from support import find_errors, load_protocol, run_analyses

from protocolkit.data.loader import read_table
from protocolkit.diagnostics import StudyError
from protocolkit.engine.pipeline import analyse_study

ROW = np.arange(40)
DATA = {
    "id": ROW // 2,
    "arm": np.where(ROW % 3 == 0, "a", "b"),
    "x": ROW * 7 % 11,
    "t": ROW * 13 % 17 + 4 * (ROW % 3 != 0),
    "e": 1 * (ROW % 5 != 4),
}
TWO = "by: arm, groups: [a, b]"


def format_protocol(keys, clustered=False, extra_yaml=""):
    return f"""
    design: {{type: cohort{", unit: eye" if clustered else ""}}}
    variables:
      id: {{type: {"id" if clustered else "count"}}}
      arm: {{type: nominal, levels: [a, b, c], baseline: b}}
      x: {{type: continuous}}
      t: {{type: continuous}}
      e: {{type: binary}}
    analyses:
      s: {{kind: survival, time: t, event: e, {keys}}}
    {extra_yaml}
    """


def run_survival(keys, clustered=False, **changes):
    return run_analyses(format_protocol(keys, clustered), {**DATA, **changes})["analyses"]["s"]


def get_value_and_limits(record):
    return [record[key] for key in ("value", "lower", "upper")]


def test_curves_log_rank_and_cox_match_r():
    actual = run_survival(f"{TWO}, at: [5]")["estimates"]
    assert get_value_and_limits(actual["median.a"]) == [9, 3, 13]
    assert get_value_and_limits(actual["survival.a.5"]) == pytest.approx([0.6428571, 0.3433069, 0.8331068])
    assert actual["overall"]["statistic"] == pytest.approx(3.615791)
    assert get_value_and_limits(actual["hazard_ratio"]) == pytest.approx([2.129286, 0.9661516, 4.692698])


def test_adjusted_cox_model_and_checks_match_r():
    actual = run_survival(f"{TWO}, adjust: [x]")
    assert get_value_and_limits(actual["estimates"]["hazard_ratio"]) == pytest.approx([2.1261539, 0.9585035, 4.7162378])
    assert [check["p"] for check in actual["details"]["checks"]] == pytest.approx([0.4821339, 0.716966], rel=1e-5)


def test_survival_with_empty_group_leaves_other_groups_unchanged():
    actual = run_survival("by: arm")["estimates"]
    assert get_value_and_limits(actual["hazard_ratio.a"]) == pytest.approx([2.129286, 0.9661516, 4.692698])
    assert (actual["overall"]["statistic"], actual["overall"]["df"]) == (pytest.approx(3.615791), 1)
    assert "no rows" in actual["hazard_ratio.c"]["reason"]


def test_survival_with_clusters_uses_robust_variances():
    actual = run_survival(f"{TWO}, adjust: [x]", clustered=True)["estimates"]
    assert actual["overall"]["statistic"] == pytest.approx(2.741808)
    jackknife_se = 0.4970386
    assert actual["hazard_ratio"]["log_se"] == pytest.approx(jackknife_se, rel=0.1)
    assert actual["hazard_ratio"]["df"] == 18
    curve = run_survival("at: [9]", clustered=True)["estimates"]["survival.9"]
    assert curve["se"] == pytest.approx(0.08436823 * np.sqrt(20 / 19))


def test_hazard_ratio_without_events_in_group_has_one_limit_and_log_rank_p():
    events_in_b_only = DATA["e"] * (DATA["arm"] == "b")
    actual = run_survival(f"{TWO}, at: [5, 99]", e=events_in_b_only)["estimates"]
    ratio = actual["hazard_ratio"]
    inverse = run_survival("by: arm, groups: [b, a]", e=events_in_b_only)["estimates"]["hazard_ratio"]
    assert (ratio["value"], ratio["lower"], ratio["p"]) == (0, 0, pytest.approx(actual["overall"]["p"]))
    assert get_value_and_limits(inverse) == [None, pytest.approx(1 / ratio["upper"]), None]
    at_risk = np.sum((DATA["arm"] == "a") & (DATA["t"] >= 5))
    assert get_value_and_limits(actual["survival.a.5"]) == pytest.approx([1, 0.025 ** (1 / at_risk), 1])
    assert "not reached" in actual["median.a"]["reason"]
    assert "followed" in actual["survival.a.99"]["reason"]
    assert "no events" in run_survival(f"{TWO}, adjust: [x]", e=events_in_b_only)["estimates"]["hazard_ratio"]["reason"]


@pytest.mark.parametrize(("group", "is_unreached"), [("a", True), ("b", False), ("c", False)])
def test_median_cell_says_not_reached_only_for_curve_above_half(group, is_unreached):
    plan = load_protocol(format_protocol("by: arm")).plan
    data = pd.DataFrame({**DATA, "e": DATA["e"] * (DATA["arm"] == "b")})
    table = build_result_blocks(analyse_study(plan, read_table(plan, data)), "s")[1]
    assert table.rows[1][1 + "abc".index(group)].startswith("not reached") == is_unreached


def test_covariate_level_without_events_equals_excluding_its_rows():
    censored = DATA["e"] == 0
    adjusted = run_survival(f"{TWO}, adjust: [x]", x=1 * censored)["estimates"]["hazard_ratio"]
    assert get_value_and_limits(adjusted) == pytest.approx(
        get_value_and_limits(run_survival(f"{TWO}, where: e")["estimates"]["hazard_ratio"])
    )


def test_negative_time_raises_error_with_row_number():
    with pytest.raises(StudyError, match=r"Row 4\b.*negative"):
        run_survival(TWO, t=np.where(ROW == 3, -1, DATA["t"]))


@pytest.mark.parametrize(
    ("keys", "expected_text"),
    [
        ("adjust: [x]", "without `by`"),
        (f"{TWO}, adjust: [arm]", "another part"),
        ("unit: participant", "rolled up"),
        ("by: arm, assume: {hazard_ratio: 2, event_probability: 0.5}", "two `groups`"),
    ],
)
def test_check_with_invalid_survival_keys_reports_error(keys, expected_text):
    (error,) = find_errors(format_protocol(keys, clustered=True))
    assert expected_text in error.message


def test_size_with_unequal_groups_matches_schoenfeld_formula():
    keys = f"{TWO}, assume: {{hazard_ratio: 0.8, event_probability: 0.5, first_group_share: 0.25}}"
    claim = "hypotheses: {H: {statement: It differs, estimate: s.hazard_ratio, claim: difference}}"
    size = load_protocol(format_protocol(keys, extra_yaml=claim)).size().to_dict()
    assert size["hypotheses"]["H"]["formula"]["n"] == np.ceil(2.801585**2 / (0.25 * 0.75 * np.log(0.8) ** 2))
    assert size["groups"]["b"] == pytest.approx(3 * size["groups"]["a"], abs=3)
