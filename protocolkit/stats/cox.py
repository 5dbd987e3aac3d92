"""Cox's model with Efron's rule for ties, over a batch, and its score tests."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from protocolkit.stats.clusters import count_clusters
from protocolkit.stats.estimate import Test, build_f_test
from protocolkit.stats.kaplan_meier import SurvivalCurve
from protocolkit.stats.log_rank import run_score_test
from protocolkit.stats.matrices import (
    compute_cross_products,
    compute_linear_predictor,
    invert_symmetric,
    multiply_matrix_vector,
)
from protocolkit.stats.model_fits import (
    NOT_CONVERGED,
    Basis,
    ModelFit,
    StepHalving,
    compute_cr3,
    solve_by_newton,
    sum_within_clusters,
)
from protocolkit.stats.moments import compute_weighted_sum
from protocolkit.stats.numerics import Array, ArrayOrFloat, ArrayPair, as_float_array, divide
from protocolkit.stats.risk_sets import RiskSets, shift_right

UNBOUNDED = "one of its groups has no events while the other is at risk, or the group follows from the covariates"
_MAX_ITERATIONS = 80
# Each is per event, on a basis of unit variance.
_GAIN_TOLERANCE = 1e-12
_RIDGE = 1e-13
_MIN_INFORMATION = 1e-7


@dataclass(frozen=True)
class CoxClusters:
    starts: Array  # the index of each participant's first row, in input order
    row_count: int
    is_randomized: bool = False

    def sum_by_cluster(self, sets: RiskSets, values: Array) -> Array:
        return sum_within_clusters(sets.restore_row_order(values, self.row_count), self.starts)

    def count_clusters(self, sets: RiskSets) -> Array:
        return count_clusters(self.sum_by_cluster(sets, sets.present[:, None])[:, 0])


@dataclass(frozen=True)
class _PartialLikelihood:
    """The partial likelihood at one linear predictor. `event_weights` serve the test of a trend."""

    sets: RiskSets
    design: Array
    predictor: Array

    @cached_property
    def _centred(self) -> Array:
        return as_float_array(self.predictor - self.predictor.max(axis=-1, keepdims=True, initial=0))

    @cached_property
    def risk(self) -> Array:
        return as_float_array(np.exp(self._centred) * self.sets.present)

    @cached_property
    def _totals(self) -> Array:
        return self.sets.compute_efron_sums(self.risk)

    @cached_property
    def hazard(self) -> Array:
        return as_float_array(self.sets.event / (self._totals + 1e-300))

    @cached_property
    def means(self) -> Array:
        """The means of the terms over the risk set of each event; zero in other rows."""
        return as_float_array(self.sets.compute_efron_sums(self.design * self.risk[:, None]) * self.hazard[:, None])

    @property
    def log_likelihood(self) -> Array:
        return as_float_array(np.sum(self._centred - np.log(self._totals + 1e-300), axis=-1, where=self.sets.event))

    def compute_expected_events(self, event_weights: ArrayOrFloat = 1.0) -> Array:
        return as_float_array(self.risk * self.sets.compute_efron_exposures(self.hazard * event_weights))

    def compute_derivatives(self, event_weights: ArrayOrFloat = 1.0) -> ArrayPair:
        """Return the score and the information."""
        expected = self.compute_expected_events(event_weights)
        events = self.sets.event * event_weights
        information = compute_cross_products(self.design, expected) - compute_cross_products(self.means, events)
        return multiply_matrix_vector(self.design, events - expected), information

    def compute_expected_scores(self, event_weights: ArrayOrFloat = 1.0) -> Array:
        """Return each row's deviation from the risk-set means, summed over its expected events."""
        cumulative_means = self.sets.compute_efron_exposures(self.means * (self.hazard * event_weights)[:, None])
        return as_float_array(
            self.design * self.compute_expected_events(event_weights)[:, None] - cumulative_means * self.risk[:, None]
        )

    def compute_score_residuals(self, event_weights: ArrayOrFloat = 1.0) -> Array:
        observed = (self.design - self.sets.average_over_ties(self.means)) * (self.sets.event * event_weights)[:, None]
        return as_float_array(observed - self.compute_expected_scores(event_weights))


def fit_cox(sets: RiskSets, design: Array, clusters: CoxClusters | None = None) -> ModelFit:
    """Fit `design`, which is in the order of `sets`. The intercept and infinite coefficients are not identified."""
    basis = Basis.from_design(design, 1.0 * sets.present)
    event_count = np.maximum(sets.event.sum(axis=-1), 1)
    slopes, slope_information, converged = _maximize_partial_likelihood(sets, basis.design[:, 1:], event_count)
    information = np.pad(np.where(converged[:, None, None], slope_information, 0), ((0, 0), (1, 0), (1, 0)))
    # Along a direction in which the likelihood is monotone the information vanishes, as it does for an aliased term.
    eigenvalues, eigenvectors = np.linalg.eigh(information)
    is_flat = eigenvalues < _MIN_INFORMATION * event_count[:, None]
    solution = np.pad(np.where(converged[:, None], slopes, 0), ((0, 0), (1, 0)))
    variance = np.where(is_flat, 0, divide(1, eigenvalues))[:, :, None] * np.eye(design.shape[1])
    fit = ModelFit(
        basis=Basis(eigenvectors.mT @ basis.design, basis.to_terms @ eigenvectors, is_flat),
        solution=multiply_matrix_vector(eigenvectors.mT, solution),
        variance=variance,
        unsupported=0 * variance,
        df=None,
        failures=((~converged, NOT_CONVERGED), (sets.event.sum(axis=-1) == 0, "there are no events")),
        unidentified=UNBOUNDED,
    )
    if clusters is None:
        return fit
    likelihood = _PartialLikelihood(sets, fit.basis.design * ~is_flat[:, :, None], fit.predictor)
    row_terms = (
        likelihood.compute_expected_scores(),
        likelihood.compute_expected_events()[:, None],
        likelihood.compute_score_residuals(),
    )
    expected_scores, expected, scores = (sets.restore_row_order(row_term, clusters.row_count) for row_term in row_terms)
    deviations = expected_scores / np.where(expected > 0, expected, 1)
    padded = np.where(is_flat, 1, eigenvalues)[:, :, None] * np.eye(design.shape[1])
    if clusters.is_randomized:
        # Leaving out one of a few clusters also moves the baseline hazard. It enters as an intercept, whose score is
        # the martingale residual, and which is orthogonal to the other terms.
        martingale = sets.restore_row_order(1.0 * sets.event[:, None], clusters.row_count) - expected
        deviations = np.hstack([np.ones_like(expected), deviations])
        scores = np.hstack([martingale, scores])
        padded = np.pad(padded, ((0, 0), (1, 0), (1, 0)))
        padded[:, 0, 0] = event_count
    term_block = np.s_[:, -design.shape[1] :, -design.shape[1] :]
    variance, unsupported = (
        matrix[term_block] for matrix in compute_cr3(deviations, expected[:, 0], scores, padded, clusters.starts)
    )
    return replace(fit, variance=variance, unsupported=unsupported, df=clusters.count_clusters(sets) - fit.basis.rank)


def _maximize_partial_likelihood(sets: RiskSets, design: Array, event_count: Array) -> tuple[Array, Array, Array]:
    """Return the coefficients, the information at them, and which studies converged."""
    batch, terms, _ = design.shape
    step_halving = StepHalving(start := np.zeros((batch, terms)))
    information = np.zeros((batch, terms, terms))
    converged = np.zeros(batch, dtype=bool)

    def compute_step(studies: Array | slice, solution: Array) -> ArrayPair:
        active_design = design[studies]
        scale = event_count[studies]
        likelihood = _PartialLikelihood(
            sets.select_studies(studies), active_design, compute_linear_predictor(solution, active_design)
        )
        score, information[studies] = likelihood.compute_derivatives()
        log_likelihood = likelihood.log_likelihood
        change = multiply_matrix_vector(
            invert_symmetric(information[studies] + _RIDGE * scale[:, None, None] * np.eye(terms)), score
        )
        change, overshot = step_halving.adjust_step(studies, log_likelihood, change)
        converged[studies] = (np.abs(np.sum(change * score, axis=-1)) < _GAIN_TOLERANCE * scale) & ~overshot
        return change, converged[studies]

    solution, _ = solve_by_newton(compute_step, start, _MAX_ITERATIONS, tolerance=0)
    return solution, information, converged


def fit_two_group_log_ratio(sets: RiskSets, first: Array) -> ArrayPair:
    """Return the Cox coefficient of the indicator `first` (infinite if a group has no events) and its standard error.

    It needs only the numbers at risk, which saves time in the thousands of fits of a sample size simulation.
    """
    first_at_risk = sets.compute_efron_sums(1.0 * (first & sets.present))
    second_at_risk = sets.compute_efron_sums(1.0 * sets.present) - first_at_risk
    is_informative = sets.event & (first_at_risk > 0.5 / sets.tied_events) & (second_at_risk > 0.5 / sets.tied_events)
    odds_against = np.where(is_informative, divide(second_at_risk, first_at_risk), np.inf)
    observed = np.sum(first & is_informative, axis=-1)
    events = is_informative.sum(axis=-1)
    is_finite = (observed > 0) & (observed < events)
    information = np.zeros(len(events))

    def compute_step(studies: Array | slice, solution: Array) -> ArrayPair:
        probability = 1 / (1 + odds_against[studies] * np.exp(-solution))
        expected = probability.sum(axis=-1)
        information[studies] = expected - compute_weighted_sum(probability, probability)
        change = np.clip(divide(observed[studies] - expected, information[studies]), -1, 1)
        return change[:, None], ~is_finite[studies]

    solution, _ = solve_by_newton(compute_step, np.zeros((len(events), 1)), _MAX_ITERATIONS)
    unbounded = np.where(events == 0, np.nan, np.where(observed == 0, -np.inf, np.inf))
    return np.where(is_finite, solution[:, 0], unbounded), np.where(is_finite, divide(1, np.sqrt(information)), np.nan)


def run_robust_log_rank_test(sets: RiskSets, members: Array, clusters: CoxClusters, method: str) -> Test:
    """Return the score test with the variance of the cluster score residuals. It uses F, as chi-square is liberal."""
    totals = clusters.sum_by_cluster(
        sets, _PartialLikelihood(sets, 1.0 * members, np.zeros(sets.time.shape)).compute_score_residuals()
    )
    test = run_score_test(method, totals.sum(axis=-1), totals @ totals.mT)
    df = as_float_array(test.df)
    return build_f_test(method, divide(as_float_array(test.statistic), df), df, clusters.count_clusters(sets) - df - 1)


def run_proportional_hazards_test(
    sets: RiskSets, fit: ModelFit, tested: Array, clusters: CoxClusters | None, method: str
) -> Test:
    """Return the score test for a trend of the `tested` terms' effects in one minus the Kaplan-Meier estimate."""
    fitted_count = fit.basis.design.shape[1]
    survival = SurvivalCurve.from_risk_sets(sets, sets.present).survival[:, 1:]
    drift = 1 - sets.take_at_first_tie(shift_right(survival, 1))
    drift = drift - divide(np.sum(drift * sets.event, axis=-1), sets.event.sum(axis=-1) + 1e-300)[:, None]
    terms = np.concatenate(
        [
            fit.basis.design * ~fit.basis.unspanned[:, :, None],
            Basis.from_design(tested, 1.0 * sets.present).design[:, 1:],
        ],
        axis=1,
    )
    likelihood = _PartialLikelihood(sets, terms, fit.predictor)
    (_, information), (score, mixed), (_, squared) = (
        likelihood.compute_derivatives(drift**power) for power in range(3)
    )
    adjustment = mixed[:, fitted_count:, :fitted_count] @ invert_symmetric(
        information[:, :fitted_count, :fitted_count] + fit.basis.padding
    )
    if clusters is None:
        return run_score_test(
            method,
            score[:, fitted_count:],
            squared[:, fitted_count:, fitted_count:] - adjustment @ mixed[:, :fitted_count, fitted_count:],
        )
    residuals = (
        likelihood.compute_score_residuals(drift)[:, fitted_count:]
        - adjustment @ likelihood.compute_score_residuals()[:, :fitted_count]
    )
    totals = clusters.sum_by_cluster(sets, residuals)
    return run_score_test(method, score[:, fitted_count:], totals @ totals.mT)
