"""The AUC of invented noise, rolled up from eight segments to the participant."""

import numpy as np
import pytest
from support import find_errors, run_analyses

STUDY = """
design: {{type: diagnostic-accuracy, unit: segment}}
reference_standard: {{variable: disease}}
variables: {{id: {{type: id}}, disease: {{type: binary}}, a: {{type: continuous}}, b: {{type: continuous}}}}
analyses:
  main: {{kind: {analysis}, unit: participant}}
"""
INDEX = np.arange(1600)
COLUMNS = {"id": INDEX // 8, "disease": 1 * (INDEX % 16 == 0), "a": np.sin(INDEX**2), "b": np.sin(INDEX**3)}
parametrize_analyses = pytest.mark.parametrize(
    ("analysis", "name"),
    [("roc, tests: [a, b]", "auc.a"), ("reader-study, ratings: {ct: {a: a, b: b}}, readers: fixed", "auc.ct")],
)


@parametrize_analyses
def test_auc_of_noise_by_default_includes_one_half(analysis, name):
    auc = run_analyses(STUDY.format(analysis=analysis), COLUMNS)["analyses"]["main"]["estimates"][name]
    assert auc["lower"] < 0.5 < auc["upper"] and auc["p"] > 0.05


@parametrize_analyses
def test_located_auc_has_no_null_value(analysis, name):
    text = STUDY.format(analysis=f"{analysis}, located: true")
    estimates = run_analyses(text, COLUMNS)["analyses"]["main"]["estimates"]
    assert estimates[name]["upper"] < 0.3
    assert all("difference" in key for key, record in estimates.items() if "p" in record)
    hypothesis = f"hypotheses: {{H1: {{statement: Invented, estimate: main.{name}, claim: difference}}}}"
    assert "no value that means no effect" in find_errors(text + hypothesis)[0].message
