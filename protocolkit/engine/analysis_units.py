"""The units of one analysis: its rows after filtering, roll-up and pivoting."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from protocolkit.data.evaluate import evaluate_condition
from protocolkit.data.flow import apply_exclusions, exclude_placeholders
from protocolkit.data.table import INDETERMINATE, Column, Columns, Table
from protocolkit.diagnostics import Finding, StudyError, format_list
from protocolkit.engine.clusters import get_cluster_codes
from protocolkit.kinds import get_kind
from protocolkit.plan.model import Analysis, Level, Pivot, Plan, Variable
from protocolkit.protocol.expressions import ExpressionError

if TYPE_CHECKING:  # so that `check` of a data file does not import scipy
    from protocolkit.stats.numerics import Array

_BINARY_BY_RANK = np.array([0, np.nan, INDETERMINATE, 1])  # a unit takes the last of these that any row has
_REDUCERS: Mapping[str, np.ufunc] = {"max": np.maximum, "min": np.minimum, "sum": np.add, "mean": np.add}
_MIN_REPEATING_UNITS = 5  # fewer units than this may each repeat one value by coincidence


@dataclass(frozen=True)
class AnalysisUnits:
    variables: Mapping[str, Variable]
    columns: Columns
    participant: Array  # where the design has clusters, ascending (within each randomized cluster)
    left_out: Mapping[str, int]  # rows of the table, by cause
    cluster: Array | None = None  # ascending; only in a cluster-randomized trial

    def filter_rows(self, kept: Array) -> AnalysisUnits:
        if kept.all():
            return self
        columns = {name: column[kept] for name, column in self.columns.items()}
        return self.select_rows(kept, columns)

    def select_rows(self, rows: Array, columns: Columns) -> AnalysisUnits:
        """Return units with the participants and clusters of `rows`, and with `columns` as their values."""
        cluster = None if self.cluster is None else self.cluster[rows]
        return replace(self, columns=columns, participant=self.participant[rows], cluster=cluster)


def build_analysis_units(plan: Plan, table: Table, kept: Array, analysis: Analysis) -> AnalysisUnits:
    """Return the units of `analysis` from the `kept` rows of `table`."""
    kept = drop_placeholders(plan, table, kept, analysis)
    left_out = {}
    declared = dict(plan.variables)
    cluster = get_cluster_codes(plan, table, kept)
    for name, texts in table.id_texts.items():  # a review's studies are named in its filters and figures
        declared[name] = replace(declared[name], levels=tuple(map(Level, texts)))
    population = plan.populations[analysis.population].where if analysis.population else None
    for cause, expression in (("population", population), ("where", analysis.where)):
        if expression:
            condition = _evaluate_filter(expression, declared, table)
            left_out[cause] = int(np.sum(kept & (condition == 0)))
            left_out[f"{cause}_unknown"] = int(np.sum(kept & ~np.isfinite(condition)))
            kept = kept & (condition == 1)
    _check_impossible_rows(plan, table, kept, analysis)
    keys = (*(analysis.rolled_up_to or ()), *(analysis.pivot.across if analysis.pivot else ()))
    if keys:
        is_identified = np.all([np.isfinite(table.columns[name]) for name in keys], axis=0)
        left_out["unit_unknown"] = int(np.sum(kept & ~is_identified))
        kept = kept & is_identified
    rows = np.flatnonzero(kept)
    sort_keys = [table.columns[name] for name in reversed(keys)]
    if keys or plan.design.is_clustered or cluster is not None:
        sort_keys += [table.participant] if cluster is None else [table.participant, cluster]
        rows = rows[np.lexsort([column[rows] for column in sort_keys])]
    is_whole_table = len(rows) == len(table) and not sort_keys
    names = dict.fromkeys((*analysis.variables, *analysis.subgroups, *keys))
    columns = {name: table.columns[name] if is_whole_table else table.columns[name][rows] for name in names}
    variables = {name: declared[name] for name in names}
    units = AnalysisUnits(
        variables, columns, table.participant[rows], left_out, None if cluster is None else cluster[rows]
    )
    if not keys:
        return units
    aggregator = _RowAggregator(table, analysis, table.row_numbers[rows])
    return (
        aggregator.pivot_readings(units, analysis.pivot) if analysis.pivot else aggregator.roll_up_rows(units, keys)[0]
    )


def _evaluate_filter(expression: str, variables: Mapping[str, Variable], table: Table) -> Array:
    try:
        return evaluate_condition(expression, variables, table.columns, len(table))
    except ExpressionError as error:  # it names a study that the file lacks
        message = f"In `{expression}`: {error.message}"
        raise StudyError(Finding(rule=error.rule, file=table.name, message=message, remedy=error.remedy)) from error


def _check_impossible_rows(plan: Plan, table: Table, kept: Array, analysis: Analysis) -> None:
    findings = []
    for expression, reason in analysis.impossible.items():
        rows = table.row_numbers[
            kept & (evaluate_condition(expression, plan.variables, table.columns, len(table)) == 1)
        ]
        if len(rows):
            others = f" (and {len(rows) - 1} more)" if len(rows) > 1 else ""
            message = f"Row {rows[0]}{others}: {reason}."
            remedy = "Correct the row, or leave it out under `exclusions`."
            findings.append(Finding(rule="impossible-value", file=table.name, message=message, remedy=remedy))
    if findings:
        raise StudyError(*findings)


def find_row_errors(plan: Plan, table: Table) -> list[Finding]:
    """Return the errors that selecting each analysis's rows raises. It estimates nothing, so it cannot unblind."""
    kept = apply_exclusions(plan, table)[0]
    findings = list[Finding]()
    for analysis in plan.analyses.values():
        try:
            build_analysis_units(plan, table, kept, analysis)
        except StudyError as error:
            findings += error.findings
    return list(dict.fromkeys(findings))


def _find_unit_starts(columns: Columns, keys: tuple[str, ...]) -> tuple[Array, Array]:
    """Return the index of each unit's first row, and each row's unit index. `columns` must be sorted by `keys`."""
    is_first = np.any([np.diff(columns[name], prepend=np.nan) != 0 for name in keys], axis=0)
    return np.flatnonzero(is_first), np.cumsum(is_first) - 1


def _reduce_by_unit(operation: np.ufunc, values: Array, starts: Array) -> Array:
    return np.asarray(operation.reduceat(values, starts)) if len(values) else values


def _roll_up_column(variable: Variable, values: Array, starts: Array, rollup: str) -> Array:
    if variable.type == "binary":
        ranks = np.select([values == 1, np.isinf(values), np.isnan(values)], [3, 2, 1], 0)
        return np.asarray(_BINARY_BY_RANK[_reduce_by_unit(np.maximum, ranks, starts)])
    result = _reduce_by_unit(_REDUCERS[rollup], values, starts)
    if rollup == "mean":
        result = result / np.diff(starts, append=len(values))
    return np.where(_reduce_by_unit(np.logical_or, np.isinf(values), starts), INDETERMINATE, result)


@dataclass(frozen=True)
class _RowAggregator:
    table: Table
    analysis: Analysis
    row_numbers: Array

    def raise_row_error(self, rows: Array, problem: str, remedy: str) -> NoReturn:
        numbers = format_list(str(number) for number in np.sort(self.row_numbers[rows])[:6])
        message = f"For the analysis `{self.analysis.name}`, rows {numbers} {problem}."
        raise StudyError(Finding(rule="data", file=self.table.name, message=message, remedy=remedy))

    def get_constant_value(self, name: str, values: Array, starts: Array, unit: Array) -> Array:
        """Return the one value of `name` in each unit. Raise StudyError if the rows of a unit differ."""
        highest = _reduce_by_unit(np.fmax, values, starts)
        if (differs := highest > _reduce_by_unit(np.fmin, values, starts)).any():
            problem = f"are one {self.analysis.unit} but differ in `{name}`"
            remedy = "Correct them, or name what tells them apart under `unit`."
            if name in self.analysis.options.get("constant", ()):
                remedy = f"`rollup` applies to outcomes and scores only, so a covariate must be constant. {remedy}"
            self.raise_row_error(unit == differs.argmax(), problem, remedy)
        return highest

    def check_repeated_addends(self, name: str, values: Array, starts: Array, unit: Array) -> None:
        """Raise StudyError if `values` belong to the unit, like an age, so that their sum would count its rows."""
        highest = _reduce_by_unit(np.fmax, values, starts)
        if (highest > _reduce_by_unit(np.fmin, values, starts)).any():
            return
        repeats = (np.bincount(unit, np.isfinite(values), len(starts)) > 1) & (highest != 0)
        if repeats.sum() >= _MIN_REPEATING_UNITS and np.ptp(highest[repeats]) > 0:
            problem = (
                f"repeat one value of `{name}`, as the rows of every {self.analysis.unit} do,"
                " so `rollup: sum` would multiply it by the number of rows"
            )
            self.raise_row_error(unit == repeats.argmax(), problem, f"Declare `{name}` with `per: participant`.")

    def roll_up_rows(self, units: AnalysisUnits, keys: tuple[str, ...]) -> tuple[AnalysisUnits, Array]:
        """Return one row for each combination of `keys`, and the index of its first row in `units`."""
        analysis = self.analysis
        starts, unit = _find_unit_starts(units.columns, keys)
        constant = (*keys, analysis.by, *analysis.options.get("constant", ()))
        columns = {}
        for name in sorted(units.columns, key=lambda name: name != analysis.reference):
            variable = units.variables[name]
            values = units.columns[name]
            is_constant = variable.per_participant or variable.type in ("id", "nominal") or name in constant
            if is_constant or analysis.rollup is None:
                columns[name] = self.get_constant_value(name, values, starts, unit)
                continue
            if analysis.rollup == "sum" and variable.type != "binary":
                self.check_repeated_addends(name, values, starts, unit)
            is_test = name in analysis.outcomes or (analysis.pivot and name == analysis.pivot.value)
            column_starts = starts
            if is_test and analysis.reference and analysis.located:
                is_counted = (columns[analysis.reference][unit] != 1) | (units.columns[analysis.reference] == 1)
                values = values[is_counted]
                column_starts = np.flatnonzero(np.diff(unit[is_counted], prepend=-1))
            columns[name] = _roll_up_column(variable, values, column_starts, analysis.rollup)
        return units.select_rows(starts, columns), starts

    def pivot_readings(self, units: AnalysisUnits, pivot: Pivot) -> AnalysisUnits:
        case_keys = self.analysis.rolled_up_to or ()
        if self.analysis.rollup:
            readings, starts = self.roll_up_rows(units, (*case_keys, *pivot.across))
            return replace(self, row_numbers=self.row_numbers[starts])._spread_columns(readings, pivot, case_keys)
        _, reading = _find_unit_starts(units.columns, (*case_keys, *pivot.across))
        if (repeats := np.flatnonzero(np.diff(reading) == 0)).size:
            problem = f"are the same case with the same {format_list(f'`{name}`' for name in pivot.across)}"
            remedy = "Remove the repeat, choose one with `where`, or name what tells the cases apart under `unit`."
            self.raise_row_error(reading == reading[repeats[0]], problem, remedy)
        return self._spread_columns(units, pivot, case_keys)

    def _spread_columns(self, units: AnalysisUnits, pivot: Pivot, case_keys: tuple[str, ...]) -> AnalysisUnits:
        starts, case = _find_unit_starts(units.columns, case_keys)
        columns = {
            name: self.get_constant_value(name, values, starts, case)
            for name, values in units.columns.items()
            if name != pivot.value and name not in pivot.across
        }
        across = [units.variables[name] for name in pivot.across]
        grid = np.full((*(len(variable.levels) for variable in across), len(starts)), np.nan)
        grid[(*(units.columns[name].astype(int) for name in pivot.across), case)] = units.columns[pivot.value]
        variables = {**units.variables, **pivot.build_variables(units.variables[pivot.value])}
        for name, cell in zip(pivot.columns, pivot.cells, strict=True):
            columns[name] = grid[
                tuple(variable.labels.index(label) for variable, label in zip(across, cell, strict=True))
            ]
        return replace(units.select_rows(starts, columns), variables=variables)


def drop_placeholders(plan: Plan, table: Table, kept: Column, analysis: Analysis) -> Column:
    """Return `kept` without the participants who have no lesion or visit, unless `analysis` counts participants."""
    return kept if is_per_participant(plan, analysis) else exclude_placeholders(table, kept)


def is_per_participant(plan: Plan, analysis: Analysis) -> bool:
    if analysis.rolled_up_to:
        return analysis.rolled_up_to == (plan.participant_id,)
    return get_kind(analysis.kind).tags.is_descriptive and all(
        plan.variables[name].per_participant for name in analysis.variables
    )
