"""The columns of the mock file, redrawn until the derived variables have their target values.

For example, if `mr` is derived from `mr_score >= 4` and must be positive in a row, the score is redrawn until it is.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from protocolkit.data.convert import find_invalid_values
from protocolkit.data.evaluate import evaluate_condition, evaluate_term
from protocolkit.plan.formulas import compile_derivation, sort_derived_variables
from protocolkit.plan.model import Plan, Variable
from protocolkit.planning.mock.random_values import clip_and_round, draw_plausible_values
from protocolkit.planning.mock.row_structure import RowStructure, list_expression_sources, list_variable_sources
from protocolkit.stats.numerics import Array, bisect

_MAX_STALLED_ROUNDS = 40
_SEARCH_BOUND = 1e6

ColumnValues = dict[str, Array]


@dataclass(frozen=True)
class _Constraint:
    """A condition on the rows, which is met by redrawing the columns `sources`."""

    sources: list[str]
    find_violations: Callable[[ColumnValues], Array]
    repair: Callable[[Array, list[str]], None] | None = None


class MockColumns:
    def __init__(self, plan: Plan, structure: RowStructure, rng: np.random.Generator) -> None:
        self.plan = plan
        self.structure = structure
        self.random = rng
        self.targets: ColumnValues = dict(structure.key_columns)  # for both recorded and derived variables
        self._constraints: list[_Constraint] = []
        self._fixed_names = set(structure.key_columns)
        self._constrained_sources: set[str] = set()
        self._proposals: dict[str, Callable[[], Array]] = {}
        self._derived = [
            (variable, compile_derivation(variable, plan.variables))
            for variable in sort_derived_variables(plan.variables)
        ]
        names = (name for name, variable in plan.variables.items() if not variable.formula)
        self.recorded = {
            name: structure.key_columns[name] if name in self._fixed_names else self._draw_column(name, 1)
            for name in names
        }

    def _draw_column(self, name: str, spread: float) -> Array:
        if name in self._proposals and spread < 2:
            return self._proposals[name]()
        grain = self.structure.grains[name]
        participant = self.structure.indices["participant"]
        arrival = participant[self.structure.find_first_rows(grain)] / self.structure.count_groups("participant")
        return draw_plausible_values(self.plan, self.plan.variables[name], self.random, arrival, spread)[
            self.structure.indices[grain]
        ]

    def _broadcast_within_grain(self, name: str, values: Array) -> Array:
        grain = self.structure.grains[name]
        return np.asarray(values[self.structure.find_first_rows(grain)][self.structure.indices[grain]])

    def evaluate_columns(self) -> ColumnValues:
        """Return the recorded columns and the variables derived from them."""
        columns = dict(self.recorded)
        for variable, term in self._derived:
            columns[variable.name] = evaluate_term(term, columns, len(self.structure))
        return columns

    def get_known_values(self, name: str) -> Array | None:
        """Return the values of `name` if an earlier constraint has fixed them, or else None."""
        if name in self.targets:
            return self.targets[name]
        return (
            self.evaluate_columns()[name] if set(list_variable_sources(self.plan, name)) <= self._fixed_names else None
        )

    def add_constraint(self, name: str, values: Array, redraw: Callable[[], Array] | None = None) -> None:
        """Constrain `name` to `values`. `redraw` gives new values if an earlier constraint depends on `name`."""
        variable = self.plan.variables[name]
        resolution = float(np.std(values)) / 10
        values = clip_and_round(values, variable, resolution)
        self.targets[name] = values
        if variable.formula:
            self._add_derived_constraint(variable, values, resolution)
            return
        self.recorded[name] = self._broadcast_within_grain(name, values)
        self.targets[name] = self.recorded[name]
        if redraw and name in self._constrained_sources:
            self._proposals[name] = lambda: self._broadcast_within_grain(
                name, clip_and_round(redraw(), variable, resolution)
            )
        else:
            self._fixed_names.add(name)

    def _add_derived_constraint(self, variable: Variable, target: Array, resolution: float) -> None:
        name = variable.name
        source_names = list_variable_sources(self.plan, variable.name)
        self._constrained_sources.update(source_names)
        if variable.levels:
            self._constraints.append(_Constraint(source_names, lambda values: values[name] != target))
            return
        is_integer = all(self.plan.variables[source].type != "continuous" for source in source_names)
        tolerance = max(resolution, 0.5 * is_integer)
        repair = partial(self._solve_for_source, name, target)
        self._constraints.append(
            _Constraint(source_names, lambda values: ~(np.abs(values[name] - target) <= tolerance), repair)
        )

    def _solve_for_source(self, name: str, target: Array, rows: Array, free_sources: list[str]) -> None:
        """Solve for one of `free_sources` so that `name` equals `target` in `rows`; redrawing cannot hit a number."""
        if not (numeric := [source for source in free_sources if not self.plan.variables[source].levels]):
            return
        source = max(
            numeric, key=lambda candidate_name: self.structure.count_groups(self.structure.grains[candidate_name])
        )
        variable = self.plan.variables[source]
        previous = self.recorded[source]
        low, high = variable.range or (1 / _SEARCH_BOUND, _SEARCH_BOUND)

        def is_below(candidate: Array) -> Array:
            self.recorded[source] = candidate
            return np.asarray(self.evaluate_columns()[name] < target)

        start = np.full(len(previous), float(low))
        is_below_at_start = is_below(start)
        solved = bisect(lambda candidate: is_below(candidate) == is_below_at_start, start, high, steps=40)
        solved = clip_and_round(solved, variable, min(float(np.std(previous)), float(np.std(target))) / 10)
        self.recorded[source] = self._broadcast_within_grain(source, np.where(rows, solved, previous))

    def add_expression_constraint(self, expression: str, rows: Array) -> None:
        """Constrain `expression` to be true in `rows`, and in no others."""

        def find_violations(values: ColumnValues) -> Array:
            is_true = evaluate_condition(expression, self.plan.variables, values, len(self.structure)) == 1
            return np.asarray(is_true != rows)

        self._constraints.append(_Constraint(list_expression_sources(self.plan, expression), find_violations))

    def _list_validity_constraints(self) -> list[_Constraint]:
        """Return the constraints that the file must meet to pass `check`."""

        def is_invalid(variable: Variable, values: ColumnValues) -> Array:
            column = values[variable.name]
            violations = [is_violated for is_violated, _, _ in find_invalid_values(variable, column)]
            return np.asarray(np.any([*violations, (column == -1) & bool(variable.levels)], axis=0))

        def is_true(expression: str, values: ColumnValues) -> Array:
            return np.asarray(evaluate_condition(expression, self.plan.variables, values, len(self.structure)) == 1)

        impossible_expressions = dict.fromkeys(
            expression for analysis in self.plan.analyses.values() for expression in analysis.impossible
        )
        return [
            *(
                _Constraint(list_variable_sources(self.plan, variable.name), partial(is_invalid, variable))
                for variable, _ in self._derived
            ),
            *(
                _Constraint(list_expression_sources(self.plan, expression), partial(is_true, expression))
                for expression in impossible_expressions
            ),
        ]

    def solve_constraints(self) -> None:
        """Satisfy the constraints. In a conflict, validity takes precedence, and then the earlier constraint."""
        validity_constraints = self._list_validity_constraints()
        if not self._satisfy_constraints([*self._constraints, *validity_constraints], self._fixed_names):
            for constraint in reversed(self._constraints):
                self._satisfy_constraints([constraint], self._fixed_names)
        self._satisfy_constraints(validity_constraints, set(self.structure.key_columns))

    def _satisfy_constraints(self, constraints: Iterable[_Constraint], fixed_names: set[str]) -> bool:
        """Redraw sources outside `fixed_names` until all `constraints` hold. Return False if progress stalls."""
        active_constraints = [
            (constraint, free_sources)
            for constraint in constraints
            if (free_sources := [source for source in constraint.sources if source not in fixed_names])
        ]
        min_failures = np.inf
        stalled_rounds = 0
        while stalled_rounds < _MAX_STALLED_ROUNDS:
            failures = 0
            values = self.evaluate_columns()
            for constraint, free_sources in active_constraints:
                if not (rows := constraint.find_violations(values)).any():
                    continue
                failures += int(rows.sum())
                for name in free_sources:
                    grain = self.structure.grains[name]
                    is_redrawn = self.structure.aggregate_any(grain, rows)[self.structure.indices[grain]]
                    self.recorded[name] = np.where(
                        is_redrawn, self._draw_column(name, 1 + stalled_rounds / 10), self.recorded[name]
                    )
                if constraint.repair:
                    constraint.repair(rows, free_sources)
                values = self.evaluate_columns()
            if not failures:
                return True
            min_failures, stalled_rounds = (
                (failures, 0) if failures < min_failures else (min_failures, stalled_rounds + 1)
            )
        return False
