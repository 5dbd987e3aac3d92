"""Conversion of columns to the design matrix that the fits of `protocolkit.stats` take."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from protocolkit.estimation.model_terms import Term, build_model_terms
from protocolkit.estimation.sample import Sample
from protocolkit.stats.numerics import Array


def compute_term_values(term: Term, columns: Mapping[str, Array]) -> Array:
    values = np.ones(1)
    for variable, level in term.factors:
        column = columns[variable.name]
        values = values * (column if level is None else column == variable.labels.index(level))
    return values


def stack_with_intercept(columns: Sequence[Array]) -> Array:
    """Stack an intercept and `columns` into the shape (batch, 1 + columns, rows)."""
    return np.stack(np.broadcast_arrays(np.ones((1, 1)), *columns), axis=1)


def build_design_matrix(sample: Sample, predictors: Iterable[str], first: Sequence[Array] = ()) -> Array:
    """Return the intercept, the columns in `first` (such as group indicators), then the terms of `predictors`."""
    terms = build_model_terms(sample.variables, predictors)
    return stack_with_intercept([*first, *(compute_term_values(term, sample.columns) for term in terms)])


def get_cluster_starts(sample: Sample) -> Array | None:
    """Return the `clusters` argument of a fit."""
    return None if sample.participant is None else sample.participant_starts
