"""Check the rows of a text file that have too many or too few cells. One is read only if no value can be shifted."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from protocolkit.data.readers.layout import get_column_variables
from protocolkit.data.special_values import Codebook
from protocolkit.plan.model import Plan, Variable


@dataclass(frozen=True)
class _Column:
    variable: Variable | None
    can_hold: Callable[[str], bool]

    @property
    def is_typed(self) -> bool:
        return self.variable is not None and self.variable.type != "id"


class RaggedRowChecker:
    def __init__(self, plan: Plan, header: Sequence[str], sample: Sequence[Sequence[str]], separator: str) -> None:
        """`header` ends with its last name. `sample` shows what the undeclared columns hold."""
        self.separator = separator
        self.is_spaced = any(cell.startswith(" ") for row in sample[:1] for cell in row[1:])  # after each separator
        self.has_id = plan.participant_id is not None
        self.columns = [
            _Column(
                variable, build_value_test(plan, variable, [row[index] for row in sample if len(row) >= len(header)])
            )
            for index, variable in enumerate(get_column_variables(plan, header))
        ]
        self.declared_indices = [index for index, column in enumerate(self.columns) if column.variable]

    def is_aligned(self, row: Sequence[str]) -> bool:
        """Return whether every value of `row` is certainly in its column."""
        cells = [cell.strip() for cell in row]
        column_count = len(self.columns)
        if len(cells) < column_count:
            if sum(map(bool, cells)) == 1:  # a note, which is judged later; not a row that was cut short
                return self.has_id and bool(re.search(r"[^\W\d]\S* +\S|:$", cells[0]))
            return sum(map(bool, cells)) > 1 and not self._may_lack_a_cell(cells)
        return not any(cells[column_count:]) and (len(cells) == column_count or not self._may_have_split_a_cell(cells))

    def is_record(self, line: str) -> bool:
        """Return whether `line`, from inside a quoted cell, is a record with mostly valid declared cells."""
        cells = [cell.strip(' "') for cell in line.split(self.separator)]
        is_prose = not self.is_spaced and 2 * line.count(f"{self.separator} ") > line.count(self.separator)
        if is_prose or len(cells) < len(self.columns):
            return False
        typed = [(column, cell) for column, cell in zip(self.columns, cells, strict=False) if column.is_typed]
        validity = [column.can_hold(cell) for column, cell in typed if cell]
        return 2 * sum(validity) >= len(validity)

    def _may_lack_a_cell(self, cells: list[str]) -> bool:
        """Return whether the last value of `cells` could belong to a later column."""
        last = max(index for index, cell in enumerate(cells) if cell)
        later_columns = self.columns[last + 1 : last + 1 + len(self.columns) - len(cells)]
        return any(column.can_hold(cells[last]) for column in later_columns)

    def _may_have_split_a_cell(self, cells: list[str]) -> bool:
        """Return whether two adjacent `cells` could be one value, such as 12,5, that shifts the later ones."""
        for index in range(self.declared_indices[-1], -1, -1):
            column = self.columns[index]
            left = cells[index]
            right = cells[index + 1]
            if left and right and (not column.variable or column.can_hold(left + self.separator + right)):
                return True
            if column.variable and right and not column.can_hold(right):
                return False
        return False


def _is_numeric(text: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?[0-9]*([.,][0-9]{3})*([.,][0-9]+)?", text))


def build_value_test(plan: Plan, variable: Variable | None, sample: list[str]) -> Callable[[str], bool]:
    """Return a lenient test of whether a text is a value of `variable`, or else resembles those in `sample`."""
    if variable is None or variable.type == "id":
        seen = {text.strip() for text in sample} - {""}
        has_numbers = any(map(_is_numeric, seen))
        is_similar = str.isdigit if variable else _is_numeric
        return lambda text: text in seen or (has_numbers and is_similar(text))
    codebook = Codebook(variable, plan.data.missing)

    @cache
    def can_hold(text: str) -> bool:
        if variable.levels or codebook.find(text):
            return codebook.find(text) is not None
        if variable.type == "date":
            return len(re.findall(r"[0-9]+|[a-zA-Z]{3,}", text)) > 2 or (len(text) == 8 and text.isdigit())
        digits = re.sub(r"[\s'’]|[eE][-+]?(?=[0-9])", "", text.removesuffix(variable.unit or ""))
        return bool(digits) and _is_numeric(digits)

    return can_hold
