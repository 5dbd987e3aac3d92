"""Forest rows and the funnel asymmetry clause, shared by both kinds of meta-analysis."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from protocolkit.presentation import estimate_blocks
from protocolkit.presentation.analysis_context import AnalysisContext
from protocolkit.presentation.number_format import EstimateFormatter
from protocolkit.presentation.plotting import ForestRow
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array

MAX_FOREST_STUDIES = 80  # more would not be legible on a page; a supplementary table has them all
_MIN_ASYMMETRY_STUDIES = 10


def describe_funnel_asymmetry(context: AnalysisContext, study_count: int) -> str:
    is_underpowered = (
        study_count < _MIN_ASYMMETRY_STUDIES and context.estimates["funnel_asymmetry"].get("p") is not None
    )
    return estimate_blocks.format_estimate_clause(context, "funnel_asymmetry") + (
        f", but has little power with fewer than {_MIN_ASYMMETRY_STUDIES} studies" if is_underpowered else ""
    )


def build_study_forest_rows(
    labels: Sequence[str], study_estimates: Estimate, formatter: EstimateFormatter, weights: Array | None = None
) -> list[ForestRow]:
    """Return a row for each of `labels`. `study_estimates` has one value per study."""
    rows = []
    for index, parts in enumerate(
        zip(study_estimates.value, *study_estimates.compute_interval(formatter.confidence), strict=True)
    ):
        value, lower, upper = (float(part) if np.isfinite(parts[0]) else None for part in parts)
        text = formatter.format_cell({"value": value, "lower": lower, "upper": upper})
        rows.append(ForestRow(labels[index], value, lower, upper, text, None if weights is None else weights[index]))
    return rows
