"""Stored results must verify in every later release, so no optimization may change the order of random draws."""

import numpy as np
import pytest
from support import run_analyses

from protocolkit.estimation.parallel import run_tasks_in_order
from protocolkit.estimation.sample import Sample

STUDY = """
design: {{type: diagnostic-accuracy, unit: {unit}}}
reference_standard: {{variable: disease}}
variables:
  id: {{type: id}}
  disease: {{type: binary}}
  a: {{type: continuous}}
  b: {{type: continuous}}
  grade: {{type: count}}
analyses:
  it: {analysis}
"""
ROWS = np.arange(2500)
DISEASE = (ROWS * 7 % 11 < 4).astype(int)
A = DISEASE + np.sin(ROWS**2)
B = DISEASE + np.sin(ROWS**2) + np.cos(ROWS**3)
# The standard error or the lower limit. All but those of a part of the curve are as release 0.1.0 gave them.
RELEASED = [
    ("participant", "{kind: roc, tests: [a, b], method: bootstrap}", "auc_difference", "se", 0.0073562834745),
    ("participant", "{kind: roc, test: grade, partial: [0.7, 0.9]}", "partial_auc", "se", 0.00328934422494),
    (
        "participant",
        "{kind: roc, tests: [a, b], at_specificity: 0.9}",
        "sensitivity_at_specificity.b",
        "se",
        0.0200206856661,
    ),
    ("lesion", "{kind: roc, tests: [a, b], partial: [0.8, 1]}", "partial_auc_difference", "se", 0.00344275762300),
    ("lesion", "{kind: roc, test: grade, method: bootstrap}", "auc", "se", 0.00861770859439),
    ("lesion", "{kind: correlation, variables: [grade, b], method: spearman}", "correlation", "lower", 0.742144016672),
    ("lesion", "{kind: correlation, variables: [a, b]}", "correlation", "lower", 0.765487025123),
]


def compute_resampled_field(unit, analysis, estimate, field):
    ids = ROWS if unit == "participant" else ROWS * 2 // 5
    data = {"id": ids, "disease": DISEASE, "a": A.round(6), "b": B.round(6), "grade": np.rint(2 * A + 2)}
    return run_analyses(STUDY.format(unit=unit, analysis=analysis), data)["analyses"]["it"]["estimates"][estimate][
        field
    ]


@pytest.mark.parametrize("cores", [1, 4])
@pytest.mark.parametrize(("unit", "analysis", "estimate", "field", "released"), RELEASED)
def test_bootstrap_any_core_count_matches_released_value(monkeypatch, cores, unit, analysis, estimate, field, released):
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    assert compute_resampled_field(unit, analysis, estimate, field) == pytest.approx(released, rel=1e-9)


def test_run_tasks_in_order_nested_preserves_order_and_errstate():
    def run_nested_tasks(count):
        return list(run_tasks_in_order(lambda index=index: np.float64(index) / 0 for index in range(count)))

    with np.errstate(all="ignore"):  # a warning would fail the test
        actual = list(run_tasks_in_order(lambda count=count: run_nested_tasks(count) for count in range(20)))
    assert list(map(len, actual)) == list(range(20))


@pytest.mark.parametrize("kind", ["icc, raters: [a, b]", "repeatability, variables: [a, b]"])
def test_subgroup_jackknife_does_not_resample(monkeypatch, kind):
    batch_sizes = []
    bootstrap = Sample.build_participant_sampler
    monkeypatch.setattr(
        Sample,
        bootstrap.__name__,
        lambda *arguments: batch_sizes.append(arguments[0].batch_size) or bootstrap(*arguments),
    )
    data = {"id": ROWS // 25, "disease": DISEASE, "a": A + 5, "b": B + 5, "grade": 1}
    actual = run_analyses(STUDY.format(unit="lesion", analysis=f"{{kind: {kind}, subgroups: [disease]}}"), data)
    assert all(
        interaction["p"] is not None
        for interaction in actual["analyses"]["it"]["subgroups"]["disease"]["interaction"].values()
    )
    assert batch_sizes == [1, 1, 1]
