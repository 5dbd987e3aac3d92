"""Helpers for tests of the diagnostic kinds. Each protocol has one analysis, `main`, and variables from TYPES."""

import numpy as np
import pandas as pd
import pytest
from support import load_protocol, run_analyses

from protocolkit.engine.pipeline import compute_analysis_estimates, select_estimands
from protocolkit.estimation.sample import Sample

TYPES = {
    "id": "{type: id}",
    "d": "{type: binary}",
    "a": "{type: binary, indeterminate: [unclear]}",
    "b": "{type: binary}",
    "g": "{type: nominal, levels: [north, south]}",
    "x": "{type: continuous}",
    "y": "{type: continuous}",
    "grade": "{type: ordinal, levels: [1, 2, 3, 4, 5]}",
}


def build_protocol_text(analysis, names=TYPES, design="", standard="", extra_yaml=""):
    variables = "".join(f"  {name}: {TYPES[name]}\n" for name in names)
    return (
        f"design: {{type: diagnostic-accuracy, {design}}}\nreference_standard: {{variable: d, {standard}}}\n"
        f"analyses: {{main: {{{analysis}}}}}\nvariables:\n{variables}{extra_yaml}"
    )


def run_main_analysis(analysis, data, **settings):
    """Return the estimates of the analysis `main` in results.json. If `data` has an `id`, its rows are lesions."""
    settings.setdefault("design", "unit: lesion" if "id" in data else "")
    return run_analyses(build_protocol_text(analysis, list(data), **settings), data)["analyses"]["main"]["estimates"]


def expand_counts(names, counts):
    """Return a table with the columns in `names`, from `counts`, which maps each row's values to its frequency."""
    return pd.DataFrame([values for values, count in counts.items() for _ in range(count)], columns=names.split())


def get_value_and_limits(record):
    return record["value"], record["lower"], record["upper"]


def build_approx(*values):
    return pytest.approx(values if len(values) > 1 else values[0], rel=2e-4)


def estimate_batch(analysis, columns, names, participant=None, **settings):
    """Return the estimates in `names` for a batch of studies."""
    plan = load_protocol(
        build_protocol_text(analysis, design="" if participant is None else "unit: lesion", **settings)
    ).plan
    columns = {name: np.asarray(column, float) for name, column in columns.items()}
    weights = np.ones((1, columns["d"].shape[1]))
    sample = Sample(variables=plan.variables, columns=columns, weights=weights, participant=participant)
    return compute_analysis_estimates(sample, select_estimands(plan.analyses["main"], set(names)))


def draw_binormal_studies(generator, study_count, participant_index, clustering=0.0, prevalence=0.5):
    """Draw scores `x` and `y`, with diseased means of 1.5 and 1.1, and binary tests `a` and `b` with cutoff 0.7."""

    def draw_normal():
        shared = generator.normal(size=(study_count, participant_index[-1] + 1))[:, participant_index]
        return clustering**0.5 * shared + (1 - clustering) ** 0.5 * generator.normal(size=shared.shape)

    disease = generator.random((study_count, len(participant_index))) < prevalence
    common = draw_normal()
    x, y = ((common + draw_normal()) / 2**0.5 + mean * disease for mean in (1.5, 1.1))
    return {"d": disease, "x": x, "y": y, "a": x > 0.7, "b": y > 0.7}


def compute_coverage(estimate, truth):
    lower, upper = estimate.compute_interval(0.95)
    return np.mean((lower <= truth) & (truth <= upper))
