"""The measures of binary tests, and their differences, corrected for partial verification."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from protocolkit.estimation.diagnostic import split_index_test_samples
from protocolkit.estimation.partial_verification import (
    JEFFREYS_PRIOR_WEIGHT,
    MIN_POSTERIOR_DRAWS,
    POSTERIOR_DRAWS,
    UNVERIFIED_LEVEL,
    VerificationStrata,
    build_jeffreys_replicates,
    compute_prior_scale,
)
from protocolkit.estimation.resampling import estimate_from_replicates
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.accuracy.measures import COMPARED_MEASURES, compute_accuracy_measures
from protocolkit.kinds.accuracy.spec import Options
from protocolkit.plan.model import Analysis
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.numerics import Array, as_float_array
from protocolkit.stats.random_stream import RandomStream

_MAX_ROW_DRAWS = 200_000_000  # limits rows times draws, because each clustered row is drawn separately


def compute_corrected_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    def draw_replicates(study: Sample, random_stream: RandomStream) -> Iterator[dict[str, Array]]:
        max_draw_count = POSTERIOR_DRAWS if study.participant is None else _MAX_ROW_DRAWS // study.weights.size
        draw_count = max(MIN_POSTERIOR_DRAWS, min(POSTERIOR_DRAWS, max_draw_count) if sample.batch_size == 1 else 0)
        draws = build_jeffreys_replicates(study, analysis, draw_count, random_stream)
        cells = _add_unobserved_cells(draws.cells, analysis)
        unobserved_count = cells.weights.size - draws.cells.weights.size
        for size in draws.sizes:
            weights = draws.draw(size)()
            prior_weights = compute_prior_scale(study) * random_stream.draw_gamma(
                JEFFREYS_PRIOR_WEIGHT, (size, unobserved_count)
            )
            yield _compute_values(replace(cells, weights=np.hstack([weights, prior_weights])), analysis)

    verification = VerificationStrata.from_sample(sample, analysis)
    values = _compute_values(replace(sample, weights=verification.correct_weights(sample.weights)), analysis)
    methods = {name: estimand.method for name, estimand in analysis.estimands.items() if name in values}
    gaps = {
        suffix: verification.has_unverified_level(part.rows.weights)
        for suffix, part in split_index_test_samples(sample, analysis).items()
    }
    estimates = {}
    for name, estimate in estimate_from_replicates(sample, values, methods, draw_replicates).items():
        relevant_gaps = [gap for suffix, gap in gaps.items() if name.endswith(suffix)] or list(gaps.values())
        estimate = estimate.mask_not_estimable(
            np.isnan(estimate.value), "no verified row counts towards its denominator"
        )
        estimates[name] = estimate.mask_not_estimable(np.any(relevant_gaps, axis=0), UNVERIFIED_LEVEL)
    return estimates


def _compute_values(sample: Sample, analysis: Analysis[Options]) -> dict[str, Array]:
    sides = {}
    for suffix, part in split_index_test_samples(sample, analysis).items():
        states = (part.disease, ~part.disease)
        results = (part.positive, ~part.positive)
        tp, fn, fp, tn = (part.rows.sum_rows(state & result) for state in states for result in results)
        sides[suffix] = compute_accuracy_measures(tp, fn, fp, tn, analysis.options["prevalences"])
    values = {name + suffix: value for suffix, side in sides.items() for name, value in side.items()}
    if len(sides) == 2:
        first, second = sides.values()
        values.update({f"{name}_difference": first[name] - second[name] for name in COMPARED_MEASURES})
        values["prevalence"] = first["prevalence"]
    return values


def _add_unobserved_cells(cells: Sample, analysis: Analysis[Options]) -> Sample:
    """Add a healthy and a diseased cell for each pattern of results that no verified row has.

    Without them, one discordant pair would be significant, because no draw could have the opposite sign.
    """
    names = [*filter(None, [analysis.by]), *analysis.outcomes]
    verified = np.isfinite(cells[str(analysis.reference)][0])
    observed_patterns = set(zip(*(cells[name][0, verified] for name in names), strict=True))
    all_patterns = np.ndindex(*(len(cells.variables[name].levels) for name in names))
    added_cells = as_float_array(
        [(*pattern, disease) for pattern in all_patterns if pattern not in observed_patterns for disease in (0, 1)]
    )
    columns = {
        name: np.append(cells[name], column)[None]
        for name, column in zip(
            (*names, str(analysis.reference)), added_cells.reshape(-1, len(names) + 1).T, strict=True
        )
    }
    return replace(cells, columns=columns, weights=np.pad(cells.weights, ((0, 0), (0, len(added_cells)))))
