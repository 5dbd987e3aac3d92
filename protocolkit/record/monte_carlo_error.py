"""How far two runs of a resampled method can differ when only their random numbers differ."""

from __future__ import annotations

import math
from statistics import NormalDist

from protocolkit.estimation.partial_verification import MIN_POSTERIOR_DRAWS, POSTERIOR_DRAWS
from protocolkit.estimation.sample import DEFAULT_REPLICATES
from protocolkit.kinds import get_kind
from protocolkit.plan.model import Analysis
from protocolkit.plan.results import EstimateResult
from protocolkit.stats.contingency import RANDOM_TABLE_COUNT
from protocolkit.stats.permutation import MAX_PERMUTATIONS

_TEST_REPLICATES = {
    "permutation": MAX_PERMUTATIONS,
    "permutation-paired": MAX_PERMUTATIONS,
    "fisher-table": RANDOM_TABLE_COUNT,
}
_METHOD_REPLICATES = {"begg-greenes-draws": POSTERIOR_DRAWS, "begg-greenes-clustered-draws": MIN_POSTERIOR_DRAWS}
# Five standard errors of the difference between two runs, as a multiple of the standard error of one.
_ERROR_MULTIPLE = 5 * math.sqrt(2)
_MAX_KURTOSIS = 15  # that of a chi-square on one df, which a posterior of a zero cell approaches


def compute_tolerances(record: EstimateResult, analysis: Analysis, level: float) -> dict[str, float]:
    """Return the absolute tolerance of each key of the stored estimate `record` that depends on random numbers.

    The result is empty if nothing in `record` is resampled. `level` is the confidence level of its limits.
    """
    if (test := record.get("test", record.get("method", ""))) in _TEST_REPLICATES:
        return {"p": _compute_p_tolerance(record.get("p") or 0, _TEST_REPLICATES[test])}
    if get_kind(analysis.kind).get_method(record.get("method", "")).resampling == "never":
        return {}
    replicates = _METHOD_REPLICATES.get(record["method"], analysis.options.get("replicates", DEFAULT_REPLICATES))
    tolerances = {
        "p": 2 * _compute_p_tolerance((record.get("p") or 0) / 2, replicates),
        "se": _ERROR_MULTIPLE * (record.get("se") or 0) * math.sqrt((_MAX_KURTOSIS - 1) / (4 * replicates)),
        "log_se": math.inf,  # the replicates of a ratio need not have a finite variance
    }
    lower = record.get("lower")
    upper = record.get("upper")
    if lower is None or upper is None:
        return tolerances
    tail = (1 - level) / 2
    z = NormalDist().inv_cdf(1 - tail)
    # The error of a normal percentile, as a fraction of the interval's width. Skewness can double it.
    fraction = _ERROR_MULTIPLE * math.sqrt(tail * (1 - tail) / replicates) / (NormalDist().pdf(z) * z)
    if "log_se" in record and lower > 0:
        relative = (upper / lower) ** fraction - 1
        return {**tolerances, "lower": lower * relative, "upper": upper * relative}
    return {**tolerances, "lower": fraction * (upper - lower), "upper": fraction * (upper - lower)}


def _compute_p_tolerance(p: float, replicates: int) -> float:
    """Return the binomial tolerance of `p`, with a second term for counts near zero."""
    return _ERROR_MULTIPLE * math.sqrt(p * (1 - p) / replicates) + _ERROR_MULTIPLE**2 / (4 * replicates)
