"""Detect summary, legend and note rows from formulas, column statistics and the format of the ids."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import cache
from typing import Literal

import numpy as np

from protocolkit.data.arrow_arrays import equals_text
from protocolkit.data.cells import Cells, Sheet
from protocolkit.data.readers.layout import get_declared_columns, get_id_key
from protocolkit.data.readers.ragged_rows import build_value_test
from protocolkit.data.row_labels import SUMMARY_LABEL, WITH_SUMMARY_WORD, RowLabels
from protocolkit.data.summary_values import ColumnStatistics, DecimalNumber, parse_numbers
from protocolkit.plan.levels import find_level_index, fold_text
from protocolkit.plan.model import NUMERIC, Plan, Variable

RowKind = Literal["summary", "legend", "note", "doubtful"]

_HEAD_ROWS = 3
_FOOTER_ROWS = 12
_SAMPLE_ROWS = 1000
_MAX_ATYPICAL_ROWS = 1000  # more labels of another shape are a second style of id
_MAX_BLOCK_ROWS = 10_000  # above a subtotal
_WORD = re.compile(r"[^\W\d]|%")
_DASH = re.compile("[-–—]+")  # in a row of units, for a column that has none
_REMARK = re.compile(r"[(\[][^0-9=/]*[)\]]|[^0-9=:]*:[^0-9=:]*")
_ACRONYM = re.compile(r"[A-Z][-A-Z]+( trial| study)?")
_LEGEND = re.compile(r"^[(\[].*[^\W\d].*[)\]]$|\w ?[=:] ?[^\W\d]|[^\W\d] ?= ?\d|^(dd|mm|yy|tt|jj)[a-z]*[-/.][a-z]{2}")


class _Match(IntEnum):
    """How well a row's numbers agree with the statistics of other rows."""

    NONE = 0
    POSSIBLE = 1  # as a record could by chance
    PROBABLE = 2  # a proof in one column of few rows, or an exact mean
    CERTAIN = 3


def classify_rows(plan: Plan, sheet: Sheet) -> dict[int, RowKind]:
    """Return the rows of `sheet` that are no records, or may be none, by position."""
    return _RowClassifier(plan, sheet).classify() if len(sheet.rows) > 1 else {}


def get_label_column(plan: Plan, sheet: Sheet) -> Cells | None:
    """Return the id column, or else the first column if no variable is read from it."""
    if id_key := get_id_key(plan, sheet):
        return sheet.columns[id_key]
    is_declared = any(
        sheet.columns[key].header == sheet.first_column.header
        for key in get_declared_columns(plan)
        if key in sheet.columns
    )
    return None if is_declared else sheet.first_column


class _RowClassifier:
    def __init__(self, plan: Plan, sheet: Sheet) -> None:
        self.sheet = sheet
        self.row_count = len(sheet.rows)
        self.is_review = plan.design.type == "systematic-review"
        self.has_id = get_id_key(plan, sheet) is not None
        self.variables = {
            key: variable
            for key, variable in get_declared_columns(plan).items()
            if key in sheet.columns and variable.type != "id"
        }
        self.can_hold = {key: build_value_test(plan, variable, []) for key, variable in self.variables.items()}
        self.label_column = get_label_column(plan, sheet)
        self.labels = RowLabels.from_cells(self.label_column, self.row_count)
        self.is_atypical = self.labels.is_atypical
        self.atypical_count = int(self.is_atypical.sum())
        self.footer_start = max(self.row_count - _FOOTER_ROWS, 1)
        self.get_numbers = cache(lambda key: parse_numbers(sheet.columns[key].texts))
        self.get_statistics = cache(lambda key: ColumnStatistics(self.get_numbers(key)[~self.is_atypical]))
        self.kinds: dict[int, RowKind] = {}
        self.block_start = 0

    def classify(self) -> dict[int, RowKind]:
        undecided = []
        for position in self._list_candidates():
            values = {key: text for key in self.variables if (text := self.sheet.columns[key].get_text(position))}
            kind = self._classify_by_formulas(position) or self._classify_by_text(position, values)
            match = _Match.NONE if kind else self._match_statistics(position, values)
            if (
                kind := kind
                or self._classify_by_numbers(position, values, match)
                or self._classify_by_unread_formulas(position)
            ):
                self.kinds[position] = kind
                self.block_start = position + 1
            if match and kind != "summary":
                undecided.append(position)
        # A minimum or a rounded mean proves nothing alone, but it does next to a proven summary.
        for position in (*undecided, *reversed(undecided)):
            if self.is_atypical[position] and "summary" in (self.kinds.get(position - 1), self.kinds.get(position + 1)):
                self.kinds[position] = "summary"
        for position in range(self.footer_start, self.row_count):
            if self.kinds.get(position - 1) in ("summary", "doubtful") and self._may_continue_footer(position):
                self.kinds.setdefault(position, "doubtful")
        return self.kinds

    def _may_continue_footer(self, position: int) -> bool:
        """Return whether a row below a summary may be a further one, such as a quartile."""
        column = self.label_column
        if 2 * (self.row_count - position) >= position or "summary" not in self.kinds.values():
            return False
        if column is None or not self.labels.is_numbered:
            return True
        above = [index for index in range(min(position, _SAMPLE_ROWS)) if index not in self.kinds]
        shapes = {re.sub("[0-9]+", "0", column.get_text(index)) for index in above}
        return 0 < 2 * len(shapes) <= len(above) and re.sub("[0-9]+", "0", column.get_text(position)) not in shapes

    def _list_candidates(self) -> list[int]:
        labels = self.labels
        marks = self.sheet.marks
        atypical = np.flatnonzero(self.is_atypical)
        if len(atypical) > _MAX_ATYPICAL_ROWS:
            atypical = np.flatnonzero((labels.is_summary_word | (labels.is_text_label & labels.is_prose)) & self.has_id)
        with_formula = np.flatnonzero(self.sheet.has_row_in(np.append(marks.summary_formulas, marks.unread_formulas)))
        edge_rows = (*range(min(_HEAD_ROWS, self.row_count)), *range(self.footer_start, self.row_count))
        return sorted({*atypical.tolist(), *with_formula.tolist(), *edge_rows})

    def _is_ordinary_id(self, position: int) -> bool:
        return self.labels.is_numbered and not self.is_atypical[position]

    def _is_at_edge(self, position: int) -> bool:
        """Return whether no ordinary label lies above `position`, or none below it."""
        if position >= self.footer_start and self.is_atypical[position + 1 :].all():
            return True
        return position < _HEAD_ROWS and bool(self.is_atypical[:position].all())

    def _follows_gap(self, position: int) -> bool:
        return bool(position > 0 and self.sheet.rows[position] > self.sheet.rows[position - 1] + 1)

    def _classify_by_formulas(self, position: int) -> RowKind | None:
        marks = self.sheet.marks
        row = self.sheet.rows[position]
        if row not in marks.summary_formulas:
            return None
        # A record may hold the column's mean in place of a missing value.
        is_set_apart = self.is_atypical[position] or (position >= self.footer_start and not self.labels.is_numbered)
        return "summary" if is_set_apart and row not in marks.mixed_summary_formulas else "doubtful"

    def _classify_by_unread_formulas(self, position: int) -> RowKind | None:
        is_computed = self.sheet.rows[position] in self.sheet.marks.unread_formulas
        return "doubtful" if is_computed and not self._is_ordinary_id(position) else None

    def _is_value(self, key: str, text: str) -> bool:
        variable = self.variables[key]
        return self.can_hold[key](text) and (bool(variable.levels) or not _DASH.fullmatch(text))

    def _classify_by_text(self, position: int, values: dict[str, str]) -> RowKind | None:
        if self._is_ordinary_id(position) or any(map(self._is_value, values, values.values())):
            return None
        labels = self.labels
        if not values:
            label = self.label_column.get_text(position) if self.label_column else ""
            if not (self.variables and self.is_atypical[position] and label):
                return None
            may_be_name = not (labels.is_numbered or self._follows_gap(position))
            pattern = r"[:=]|^[*†#]" if may_be_name else r"[:=]|^[*†#]|\S+ \S+ \S"
            is_sentence = labels.is_prose[position] and re.search(pattern, label)
            return "note" if is_sentence and self._is_at_edge(position) else "doubtful"
        is_below_header = all(above in self.kinds for above in range(min(position, _HEAD_ROWS + 1)))
        if not (is_below_header or (self.is_atypical[position] and self._is_at_edge(position))):
            return None
        if any(_describes_variable(self.variables[key], text) for key, text in values.items()):
            return "doubtful" if not self.is_atypical[position] and self._may_be_remark(values) else "legend"
        if not is_below_header or not all(_WORD.search(text) or _DASH.fullmatch(text) for text in values.values()):
            return None
        is_second_header = labels.is_text_label[position] and len(set(values.values())) > 1
        return (
            "legend" if (labels.is_empty[position] or is_second_header) and (self.has_id or len(values) > 1) else None
        )

    def _may_be_remark(self, values: dict[str, str]) -> bool:
        """Return whether `values` may be a record's remark in place of its values, such as "(not done)"."""
        texts = {fold_text(text) for text in values.values()}
        units = {fold_text(self.variables[key].unit or "") for key in values}
        return len(texts) == 1 and all(_REMARK.fullmatch(text) and text.strip("()[]") not in units for text in texts)

    def _match_statistics(self, position: int, values: dict[str, str]) -> _Match:
        if self._is_ordinary_id(position) and self.has_id and not (self.is_review or self._has_summary_label(position)):
            return _Match.NONE
        numbers = {
            key: number
            for key, text in values.items()
            if (self.variables[key].type in NUMERIC or not self.can_hold[key](text))
            and (number := DecimalNumber.parse(text))
        }
        if not numbers or not (self.is_atypical[position] or self._may_be_statistic(numbers)):
            return _Match.NONE
        bases = [{key: self.get_statistics(key) for key in numbers}] if self.is_atypical[position] else []
        blocks = []
        if position >= self.footer_start:
            blocks.append(np.delete(np.arange(position), list(self.kinds)))
        elif position == 0:
            blocks.append(np.arange(1, self.row_count))
        is_named = self.labels.is_summary_word[position] or self.labels.is_text_label[position]
        if is_named and position - self.block_start <= _MAX_BLOCK_ROWS:
            blocks.append(np.arange(self.block_start, position))
        bases += [{key: ColumnStatistics(self.get_numbers(key)[block]) for key in numbers} for block in blocks]
        return max((_compare_statistics(numbers, base) for base in bases), default=_Match.NONE)

    def _may_be_statistic(self, numbers: dict[str, DecimalNumber]) -> bool:
        """Return False if a sample of a long table rules out `numbers` as statistics, to avoid parsing it all."""
        if self.row_count <= 2 * _SAMPLE_ROWS:
            return True
        for key, number in numbers.items():
            sample = ColumnStatistics(parse_numbers(self.sheet.columns[key].texts[_HEAD_ROWS:_SAMPLE_ROWS]))
            if sample.is_exceeded_by(number) or sample.has_fewer_decimals_than(number):
                return True
        return False

    def _has_summary_label(self, position: int) -> bool:
        """Return whether an undeclared first column holds a summary label, such as "Total", in this row."""
        return bool(re.match(SUMMARY_LABEL, self.sheet.first_column.get_text(position)))

    def _classify_by_numbers(self, position: int, values: dict[str, str], match: _Match) -> RowKind | None:
        labels = self.labels
        is_word = labels.is_summary_word[position]
        is_named = is_word or labels.is_text_label[position]
        if not (is_named or labels.is_empty[position]):
            return self._classify_unlabelled(position, values, match)
        has_category = self._has_category(values)
        if match == _Match.CERTAIN or (match and is_word and labels.is_numbered):
            return "summary"
        if match == _Match.PROBABLE:
            return "summary" if (is_word or labels.is_prose[position]) and not has_category else "doubtful"
        if not is_named:
            return "doubtful" if match and self._is_at_edge(position) else None
        if is_word and not self.has_id and self._is_category(position):
            return None
        if self.is_review and not (match or is_word) and self._is_study(position, values):
            return None
        has_numbered_ids = self.has_id and labels.is_numbered and not self.is_review
        if has_numbered_ids and (is_word or labels.is_prose[position] or self._has_outlying_number(values)):
            return "doubtful"
        is_in_footer = position >= self.footer_start and self._is_at_edge(position)
        if has_numbered_ids and not (match or is_in_footer) and all(map(self._is_value, values, values.values())):
            return None
        is_rare = self.atypical_count <= min(_FOOTER_ROWS, self.row_count / 3)
        is_unusual = is_rare and ((self.has_id and not self.is_review) or self._is_at_edge(position))
        return "doubtful" if (is_word or is_unusual) and (not has_category or self._holds_sums(values)) else None

    def _is_study(self, position: int, values: dict[str, str]) -> bool:
        """Return whether a label without a year names authors, or is an acronym beside counts that are no sums."""
        label = self.label_column.get_text(position) if self.label_column else ""
        has_counts = any(self.variables[key].type == "count" for key in values)
        return " et al" in label or bool(
            _ACRONYM.fullmatch(label) and has_counts and len(values) == len(self.variables)
        )

    def _holds_sums(self, values: dict[str, str]) -> bool:
        """Return whether each of `values` is its column's sum, as 1 may be of a binary column."""
        return all(
            (number := DecimalNumber.parse(text)) and number.is_rounded_from(self.get_statistics(key).numbers.sum())
            for key, text in values.items()
        )

    def _holds_means_or_counts(self, position: int, values: dict[str, str]) -> bool:
        """Return whether several `values`, all from 10 up, are the rounded means or the counts of the rows above."""
        columns = [(DecimalNumber.parse(text), self.get_numbers(key)[:position]) for key, text in values.items()]
        known = [(number, above[~np.isnan(above)]) for number, above in columns if number and number.value >= 10]
        return 1 < len(known) == len(columns) and (
            all(len(above) and number.is_rounded_from(above.mean()) for number, above in known)
            or all(number.value == len(above) for number, above in known)
        )

    def _classify_unlabelled(self, position: int, values: dict[str, str], match: _Match) -> RowKind | None:
        """Classify a row whose label, if it has one, is not typical of a summary."""
        follows_gap = self._follows_gap(position)
        is_ordinary = self._is_ordinary_id(position)
        if match == _Match.CERTAIN:
            return "summary" if follows_gap and not is_ordinary else "doubtful"
        if self.labels.is_prose[position] and match and self._is_at_edge(position) and not self._has_category(values):
            return "doubtful"
        if follows_gap and match and not is_ordinary and 2 * (self.row_count - position) < position:
            return "doubtful"
        if position < self.row_count - 1 or is_ordinary or self._has_category(values):
            return None
        label = self.label_column.get_text(position) if self.label_column and self.has_id else ""
        is_pooled = self.is_review and re.search(WITH_SUMMARY_WORD, label) and not re.search("[0-9]{4}", label)
        if match and self._holds_means_or_counts(position, values):
            return "doubtful"
        is_large = any((number := DecimalNumber.parse(text)) and number.value >= 10 for text in values.values())
        return "doubtful" if is_pooled or (match == _Match.PROBABLE and position >= 5 and is_large) else None

    def _has_category(self, values: dict[str, str]) -> bool:
        """Return whether a row holds a valid level or date, which a summary seldom does."""
        return any(self.variables[key].type not in NUMERIC and self.can_hold[key](text) for key, text in values.items())

    def _has_outlying_number(self, values: dict[str, str]) -> bool:
        """Return whether a number is far above those of the ordinary rows, or more exact, as a group's summary is."""
        for key, text in values.items():
            if self.variables[key].type in NUMERIC and (number := DecimalNumber.parse(text)):
                column = self.get_statistics(key)
                is_far = column.is_exceeded_by(DecimalNumber(number.value / 2, 0)) and number.value > 0
                if len(column.numbers) > 3 and (is_far or column.has_fewer_decimals_than(number)):
                    return True
        return False

    def _is_category(self, position: int) -> bool:
        """Return whether the label recurs, as "total" does in a column of resection types."""
        column = self.label_column
        return column is not None and bool(equals_text(column.texts, column.get_text(position)).sum() > 1)


def _compare_statistics(numbers: dict[str, DecimalNumber], base: dict[str, ColumnStatistics]) -> _Match:
    if not all(base[key].includes(number) for key, number in numbers.items()):
        return _Match.NONE
    proofs = [key for key, number in numbers.items() if base[key].is_proof_of(number)]
    if len(proofs) > 1 or any(np.count_nonzero(base[key].numbers) >= 5 for key in proofs):
        return _Match.CERTAIN
    is_exact = all(base[key].has_exact_mean(number) for key, number in numbers.items())
    return _Match.PROBABLE if proofs or is_exact else _Match.POSSIBLE


def _describes_variable(variable: Variable, text: str) -> bool:
    """Return whether `text` gives the unit, label, codes or date format of `variable`."""
    normalized = fold_text(text)
    if _LEGEND.search(normalized) or normalized.removeprefix("in ") in (
        fold_text(variable.unit or ""),
        fold_text(variable.label),
    ):
        return True
    choices = re.split(r" ?[/,;|] ?| or ", normalized)
    are_levels = len(choices) > 1 and all(find_level_index(variable, choice) is not None for choice in choices)
    return are_levels and len(choices) >= len(variable.levels)
