"""The quick part of benchmarks/validation/combinations: its coverage, its generators, and that its checks can fail."""

import ast
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT

from benchmarks.validation.combinations import cache, decisions, measurement, options
from benchmarks.validation.combinations.covering_array import (
    CoveringArray,
    build_covering_array,
    list_all_pairs,
    list_pairs,
)
from benchmarks.validation.combinations.enrolment import Rows
from benchmarks.validation.combinations.forms import FORMS
from benchmarks.validation.combinations.measurement import get_check_refusal, measure_combination
from benchmarks.validation.combinations.options import Combination
from benchmarks.validation.combinations.protocols import draw_columns, load_protocol
from benchmarks.validation.combinations.summary import Summary
from benchmarks.validation.page import render_page
from protocolkit.engine import claims, pipeline
from protocolkit.kinds import KINDS

QUICK_COMBINATIONS = [
    Combination("two-means", "cluster-randomized", "2:1", "none", "exclude", "single"),
    Combination("two-proportions", "none", "1:1:1", "none", "as-negative", "bonferroni"),
    Combination("accuracy", "none", "none", "spending", "indeterminate", "all-required"),
    Combination("proportion", "none", "1:1", "classical", "as-positive", "nested"),
    Combination("mean", "rows", "1:1", "spending", "none", "holm"),
    Combination("survival", "none", "1:1:1", "none", "exclude", "fixed-sequence"),
]


@pytest.fixture(scope="module")
def covering_array():
    return build_covering_array([get_check_refusal])


def test_covering_array_covers_or_refuses_every_pair(covering_array):
    covered = {pair for combination in covering_array.combinations for pair in list_pairs(combination)}
    assert covered == set(list_all_pairs()) - set(covering_array.refused_pairs)


def test_check_refuses_only_filling_of_non_binary_outcomes(covering_array):
    non_binary = [name for name, form in FORMS.items() if form.variables.get("y") != "binary"]
    policies = ("as-negative", "as-positive")
    expected = {(("form", name), ("missing", policy)) for name in non_binary for policy in policies}
    assert set(covering_array.refused_pairs) == expected
    assert covering_array.refused_combinations == {}


def test_covering_array_with_three_way_refusal_still_covers_its_pairs():
    def get_refusal(combination):
        return "refused" if combination[1:4] == ("rows", "2:1", "spending") else None

    array = build_covering_array([get_refusal])
    assert array.refused_combinations and not array.refused_pairs
    assert {pair for combination in array.combinations for pair in list_pairs(combination)} == set(list_all_pairs())


def test_forms_include_every_kind_that_can_be_sized():
    kinds = {name for name, kind in KINDS.items() if kind.load_sizing_model}
    assert {form.kind for form in FORMS.values()} == kinds


def test_combinations_import_no_planning_or_sizing_module():
    for path in (ROOT / "benchmarks/validation/combinations").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
                assert {"planning", "sizing"}.isdisjoint(".".join(names).split(".")), path.name
    # Indirect imports count too.
    program = "import sys, benchmarks.validation.combinations.measurement; print(*sys.modules, sep='.')"
    modules = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True)
    assert {"planning", "sizing"}.isdisjoint(modules.stdout.strip().split("."))


@pytest.mark.parametrize("clusters", ["rows", "cluster-randomized"])
def test_generated_outcomes_have_assumed_intraclass_correlation(clusters):
    combination = Combination("proportion", clusters)
    rows = Rows(combination, 400, 400 if clusters == "rows" else 40, 1000, np.random.default_rng(0))
    is_same_cluster = np.diff(rows.cluster) == 0
    for values in (rows.draw_normal(), rows.draw_uniform() < 0.2):
        neighbours = values[:, :-1][:, is_same_cluster].ravel(), values[:, 1:][:, is_same_cluster].ravel()
        assert np.corrcoef(*neighbours)[0, 1] == pytest.approx(combination.icc, abs=0.01)


@pytest.mark.parametrize(
    "combination",
    [
        Combination("accuracy", "rows", "none", "spending", "as-negative", "holm"),
        Combination("two-means", "cluster-randomized", "2:1", "classical", "indeterminate", "nested"),
        Combination("survival", "none", "1:1:1", "spending", "exclude", "fixed-sequence"),
    ],
    ids=lambda combination: combination.name,
)
def test_decide_batch_matches_analyse_for_every_study(combination, tmp_path):
    participant_count = 60 if combination.form == "accuracy" else 180
    cluster_count = participant_count // (10 if combination.clusters == "cluster-randomized" else 1)
    rows = Rows(combination, participant_count, cluster_count, 30, np.random.default_rng(0))
    plan = decisions.select_claimed_estimands(load_protocol(combination, tmp_path).plan)
    batch = decisions.Batch(plan, rows, draw_columns(combination, rows, (True, True)))
    expected = np.stack([decisions.decide_study(batch, index, decisions.Diagnostics()) for index in range(30)], axis=-1)
    assert 0.1 < expected.mean() < 0.9
    assert np.array_equal(decisions.decide_batch(batch), expected)


@pytest.mark.parametrize("combination", QUICK_COMBINATIONS, ids=lambda combination: combination.name)
def test_combination_meets_error_and_power_limits(combination):
    assert measure_combination(combination).list_failures() == []


def test_measurement_without_multiplicity_correction_fails_on_type_i_error(monkeypatch):
    monkeypatch.setattr(claims, "_adjust_family_p_values", lambda *_: {})
    combination = Combination("paired-means", multiplicity="bonferroni")
    assert "type I error" in measure_combination(combination).list_failures()


@pytest.mark.parametrize(("factor", "expected"), [(0.8, "low power"), (1.35, "excess power")])
def test_measurement_with_wrong_size_fails_on_power(monkeypatch, factor, expected):
    combination = Combination("mean")
    size = measurement.compute_size(combination)
    monkeypatch.setattr(measurement, "compute_size", lambda _: {"participants": round(factor * size["participants"])})
    assert measure_combination(combination).list_failures() == [expected]


def test_measurement_with_more_loss_than_rehearsed_fails_on_rehearsal(monkeypatch):
    def draw_with_more_loss(combination, rows, true_claims):
        columns = draw_columns(combination, rows, true_claims)
        return {**columns, "y1": np.where(rows.draw_participant_flags(2 * options.LOSS), np.nan, columns["y1"])}

    monkeypatch.setattr(measurement, "draw_columns", draw_with_more_loss)
    assert "rehearsal" in measure_combination(Combination("mean")).list_failures()


def test_measurement_with_overstated_information_fails_and_is_listed_on_page(monkeypatch):
    compute_information = pipeline.compute_information
    monkeypatch.setattr(pipeline, "compute_information", lambda *arguments: 1.1 * compute_information(*arguments))
    result = measure_combination(Combination("mean", looks="spending"))
    assert result.list_failures() == ["information"]
    array = CoveringArray([result.combination])
    assert "| `mean,none,1:1,spending,none,single` |" in render_page([], {}, Summary(array, [result]))


def test_load_or_measure_repeats_measurement_only_after_source_change(monkeypatch, tmp_path):
    expected = cache.load_or_measure(Combination("mean"), tmp_path)
    monkeypatch.setattr(cache, "measure_combination", lambda _: "measured again")
    assert cache.load_or_measure(Combination("mean"), tmp_path) == expected
    monkeypatch.setattr(cache, "_hash_sources", lambda: "another hash")
    assert cache.load_or_measure(Combination("mean"), tmp_path) == "measured again"
