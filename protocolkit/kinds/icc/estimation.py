from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from protocolkit.estimation.readings import (
    NO_COMPLETE_CASES,
    TOO_FEW_CASES,
    bootstrap_statistics,
    compute_readings_plot_data,
    get_reading_columns,
    sum_features,
)
from protocolkit.estimation.sample import Sample
from protocolkit.kinds.icc.spec import JACKKNIFE_METHODS, Options
from protocolkit.plan.model import Analysis
from protocolkit.stats.estimate import Estimate
from protocolkit.stats.inference import widen_interval
from protocolkit.stats.intraclass import (
    Jackknife,
    MeanSquares,
    apply_spearman_brown,
    compute_jackknife,
    iterate_icc_features,
)
from protocolkit.stats.numerics import Array, as_float_array

compute_plot_data = compute_readings_plot_data


def compute_estimates(sample: Sample, analysis: Analysis[Options]) -> dict[str, Estimate]:
    readings = get_reading_columns(sample, analysis)
    form = analysis.method
    mean_squares = MeanSquares.from_totals(sum_features(sample, iterate_icc_features(readings)), form)
    is_random = analysis.uses_method("icc-random-raters")
    single = (
        mean_squares.estimate_for_random_raters("icc-random-raters")
        if is_random
        else mean_squares.estimate_icc("mcgraw-wong")
    )
    if jackknife := next(filter(analysis.uses_method, JACKKNIFE_METHODS), None):
        single = _estimate_by_jackknife(sample, mean_squares, list(iterate_icc_features(readings)), jackknife)
    elif sample.participant is None:
        single = single.attach_test(mean_squares.run_zero_icc_test("icc-f") if form == "absolute" else None)
    else:
        resampled = bootstrap_statistics(
            sample,
            iterate_icc_features(readings),
            lambda sums: {"icc": MeanSquares.from_totals(sums, form).compute_icc()},
        )
        single = widen_interval(resampled["icc"], single)
    single = single.mask_not_estimable(~np.isfinite(single.value), "the cases do not differ from one another")
    single = single.mask_not_estimable(mean_squares.n < 2, TOO_FEW_CASES).mask_not_estimable(
        mean_squares.n == 0, NO_COMPLETE_CASES
    )
    average = single.apply_transform(
        partial(apply_spearman_brown, readings=mean_squares.k),
        partial(apply_spearman_brown, readings=1 / mean_squares.k),
    )
    is_unbounded = np.isinf(average.value)
    return {
        "icc": single,
        "icc_average": average.mask_not_estimable(is_unbounded, "the cases hardly differ on average"),
    }


def _estimate_by_jackknife(
    sample: Sample, mean_squares: MeanSquares, case_features: list[Array], method: str
) -> Estimate:
    """Estimate the ICC by jackknifing cases or participants. The variance over cases is a floor for the latter."""
    if sample.only_values:
        return Estimate(value=mean_squares.compute_icc(), method=method)
    sums = sum_features(sample, case_features)
    unit_count = sample.count_independent_units()
    variance = compute_jackknife(sums, np.stack(np.broadcast_arrays(*case_features)), sample.weights).variance
    jackknife = Jackknife(variance, unit_count - 1)
    if sample.participant is not None:  # few clusters understate the variance between cases, which biases the ICC
        by_participant = np.stack(np.broadcast_arrays(*map(sample.sum_by_participant, case_features)))
        jackknife = compute_jackknife(sums, by_participant, as_float_array(sample.sum_by_participant() > 0))
        jackknife = replace(jackknife, variance=np.maximum(variance, jackknife.variance))
    single = mean_squares.estimate_for_fixed_raters(jackknife, method)
    if np.any(unit_count < 3):
        return replace(single, reason=None).mask_interval(unit_count < 3, "the jackknife needs three participants")
    return single
