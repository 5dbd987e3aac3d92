"""Every table that a study of categorical outcomes can give, with its probability."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from protocolkit.engine.claims import compute_claim_p
from protocolkit.estimation.sample import Sample
from protocolkit.estimation.sizing.model import SizingModel, SizingTarget
from protocolkit.planning.simulation.design import SimulationDesign
from protocolkit.planning.simulation.samples import CellTable, build_count_table
from protocolkit.planning.simulation.scenario import compute_model_estimate, is_resampled
from protocolkit.stats.numerics import Array, as_float_array

_TAIL_WIDTH = 6  # counts are enumerated within this multiple of (1 + SD) of their mean
_MIN_PROBABILITY = 1e-10
_MAX_CELLS = 32
_PROBE_TABLES = 30
_PROBE_INCREMENT = 25


class Enumeration:
    """Enumerates tables, merging cells that give the same estimate, such as the two kinds of concordant pair."""

    def __init__(self, model: SizingModel, table: CellTable, is_equivalent: Array) -> None:
        self.model = model
        self.table = table
        self.is_equivalent = is_equivalent  # shape (cells, cells)

    @classmethod
    def from_model(cls, model: SizingModel, design: SimulationDesign, target: SizingTarget) -> Enumeration | None:
        table = build_count_table(model, design)
        if table is None or table.probabilities.size > _MAX_CELLS or is_resampled(model.analysis, target.estimand):
            return None
        # Add rows to each cell of random tables in turn. Two cells are equivalent if the results are always equal.
        # Many tables are needed, since under Holm's method a third group affects the result only in some.
        cell_count = table.probabilities.size
        rng = np.random.default_rng(0)
        counts = rng.integers(3, 30, (_PROBE_TABLES, cell_count)) + _PROBE_INCREMENT * np.eye(cell_count)[:, None]
        estimate = compute_model_estimate(
            model, table.build_sample(model, counts.reshape(-1, cell_count)), target.estimate
        )
        parts = [estimate.value, compute_claim_p(target.claim, estimate, target.estimand), estimate.se]
        results = np.hstack([np.resize(part, (cell_count, _PROBE_TABLES)) for part in parts if part is not None])
        is_equivalent = np.isclose(results[:, None], results[None], rtol=1e-11, atol=0, equal_nan=True).all(axis=-1)
        return cls(model, table, is_equivalent)

    def _list_multinomials(self, design: SimulationDesign) -> list[tuple[int, Array, Array]]:
        """Return the size, distinct cells and cell probabilities of each multinomial of `design`."""
        multinomials = []
        for size, probabilities in self.table.list_multinomials(self.model, design):
            merged = np.bincount(
                (self.is_equivalent & (probabilities > 0)).argmax(axis=1), probabilities, len(probabilities)
            )
            multinomials.append((size, np.flatnonzero(merged), merged[merged > 0]))
        return multinomials

    def estimate_table_count(self, design: SimulationDesign) -> float:
        """Return the approximate number of tables that `design` can give."""
        return math.prod(
            float(min(size + 1, 1 + 10 * math.sqrt(size * probability * (1 - probability))))
            for size, _, probabilities in self._list_multinomials(design)
            for probability in np.sort(probabilities)[:-1]
        )

    def enumerate_tables(self, design: SimulationDesign) -> tuple[Sample, Array]:
        """Return the tables of `design` as one batch, and the probability of each."""
        counts = np.zeros((1, self.table.probabilities.size))
        probabilities = np.ones(1)
        for size, cells, cell_probabilities in self._list_multinomials(design):
            remaining = np.full(len(counts), size)
            order = np.argsort(cell_probabilities)
            for index, cell in enumerate(order[:-1]):
                mean = size * cell_probabilities[cell]
                conditional = cell_probabilities[cell] / cell_probabilities[order[index:]].sum()
                radius = _TAIL_WIDTH * (1 + math.sqrt(mean * (1 - cell_probabilities[cell])))
                cell_counts = np.arange(max(0, int(mean - radius)), min(size, int(mean + radius)) + 1)
                joint = probabilities[:, None] * _compute_binomial_pmf(cell_counts, remaining, conditional)
                table_indices, count_indices = np.nonzero(joint > _MIN_PROBABILITY)
                counts = counts[table_indices]
                probabilities = joint[table_indices, count_indices]
                remaining = remaining[table_indices] - cell_counts[count_indices]
                counts[:, cells[cell]] += cell_counts[count_indices]
            counts[:, cells[order[-1]]] += remaining
        return self.table.build_sample(self.model, counts), probabilities / probabilities.sum()


def _compute_binomial_pmf(counts: Array, sizes: Array, probability: float) -> Array:
    distinct, indices = np.unique(sizes, return_inverse=True)
    failures = distinct[:, None] - counts
    log_coefficients = (
        special.gammaln(distinct[:, None] + 1) - special.gammaln(counts + 1) - special.gammaln(np.abs(failures) + 1)
    )
    log_pmf = log_coefficients + counts * math.log(probability) + failures * math.log1p(-probability)
    return as_float_array(np.exp(np.where(failures >= 0, log_pmf, -np.inf))[indices])
