"""Parse cells as numbers with either decimal mark. Ambiguous numbers are reported."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from protocolkit.data.arrow_arrays import (
    TextArray,
    build_text_array,
    contains_character,
    factorize_texts,
    filter_texts,
    get_max_length,
    get_text_bytes,
    map_texts,
    match_regex,
    take_texts,
    to_numpy,
)
from protocolkit.data.cells import Cells
from protocolkit.data.near_ties import MIN_INEXACT_LENGTH, merge_near_ties
from protocolkit.data.percentages import is_in_percent
from protocolkit.data.read_log import ReadLog, quote_name
from protocolkit.data.special_values import INVALID, Codebook, apply_codes
from protocolkit.data.table import Column

DECIMAL_MARKS = {".": "point", ",": "comma"}
_PLAIN = r"^-?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?$"
_AMBIGUOUS = r"^-?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # 1,234 and 1.234
_NO_NUMBER = r"^[A-Za-z]|^[0-9]+[-/:][0-9]+[-/:.]"  # such as an id or a date
_FULL_WIDTH = {wide: wide - 0xFEE0 for wide in range(0xFF0B, 0xFF1A)}  # digits and signs of East Asian keyboards
_GROUPED = re.compile(r"(-?[1-9][0-9]{0,2}([.,'’ \xa0\u2009\u202f])[0-9]{3}(?:\2[0-9]{3})*)((?!\2)[.,][0-9]*)?")


def _normalize_number(text: str, units: tuple[str, ...]) -> tuple[str, str]:
    """Return `text` without thousands separators and `units`, and the decimal mark that its separator implies."""
    text = next((text.removesuffix(unit).rstrip() for unit in units if unit and text.endswith(unit)), text)
    text = re.sub("^[−–]", "-", text.translate(_FULL_WIDTH).removeprefix("+"))
    if re.fullmatch(_PLAIN, text):
        return text, ""
    if grouped := _GROUPED.fullmatch(text):
        return grouped[1].replace(grouped[2], "") + (grouped[3] or ""), {".": ",", ",": "."}.get(grouped[2], "")
    return "", ""


def _find_plain_numbers(cells: Cells) -> Column:
    """Return the mask of `cells` that match _PLAIN.

    If there are only digits, points, minus signs and `e`, Arrow's cast accepts the same texts. For three columns of a
    million rows it takes 0.06 s of CPU time, and the regular expression 0.21 s.
    """
    content, _ = get_text_bytes(cells.texts)
    if len(content) and ord("-") <= content.min() and np.all(content[content > ord("9")] == ord("e")):
        with suppress(pa.ArrowInvalid):
            _parse_floats(filter_texts(cells.texts, cells.is_filled), False)
            return cells.is_filled.copy()
    return match_regex(cells.texts, _PLAIN).copy()


@dataclass(frozen=True)
class NumberColumn:
    """A numeric column whose decimal mark is not yet determined."""

    codebook: Codebook
    cells: Cells
    values: Column  # the values of the declared codes; NaN for the numbers
    is_number: Column
    texts: TextArray  # of the numbers, in plain form; the next two describe the same cells
    is_text: Column  # not typed
    grouped: dict[str, Column]  # by decimal mark: those whose thousands separator was the other mark
    _mark_masks: dict[str, Column] = field(default_factory=dict)  # the cache of `contains_mark`

    @classmethod
    def from_cells(cls, log: ReadLog, codebook: Codebook, cells: Cells) -> NumberColumn:
        is_number = _find_plain_numbers(cells)
        if marked_codes := [text for text in codebook.by_text if re.fullmatch(_AMBIGUOUS, text)]:
            is_number &= ~to_numpy(pc.is_in(cells.texts, value_set=build_text_array(marked_codes)))
        values = np.full(len(is_number), np.nan)
        texts = cells.texts
        grouped = {mark: np.zeros(len(values), dtype=bool) for mark in DECIMAL_MARKS}
        other_indices = np.flatnonzero(~is_number)
        other_cells = cells.take(other_indices)
        unique_texts, codes = factorize_texts(other_cells.texts)
        values[other_indices], is_uncoded = apply_codes(
            log, codebook, other_cells, *codebook.find_codes(unique_texts, codes)
        )
        if is_uncoded.any():
            units = (codebook.variable.unit or "", "%" if is_in_percent(codebook.variable) else "")
            normalized, indices = map_texts(
                unique_texts, ~match_regex(unique_texts, _NO_NUMBER), partial(_normalize_number, units=units), ("", "")
            )
            plain, marks = zip(*normalized, strict=True)
            codes = indices[codes]
            is_number[other_indices] = is_uncoded & np.array(list(map(bool, plain)))[codes]
            for mark in DECIMAL_MARKS:
                grouped[mark][other_indices] = (np.array(marks) == mark)[codes]
            positions = np.arange(len(values))
            positions[other_indices] = len(values) + codes
            texts = take_texts(pa.concat_arrays([texts, build_text_array(plain)]), positions)
            is_invalid = is_uncoded & ~is_number[other_indices]
            values[other_indices[is_invalid]] = INVALID
            remedy = "Enter the number alone. Or declare the text under `missing`, `indeterminate` or `recode`."
            log.report_cells(
                other_cells, is_invalid, f"{quote_name(codebook.variable)} must be a number, but holds", remedy
            )
        grouped = {mark: mask[is_number] for mark, mask in grouped.items()}
        return cls(
            codebook, cells, values, is_number, filter_texts(texts, is_number), ~cells.is_typed[is_number], grouped
        )

    def contains_mark(self, mark: str) -> Column:
        if mark not in self._mark_masks:
            self._mark_masks[mark] = self.is_text & contains_character(self.texts, mark)
        return self._mark_masks[mark]

    @cached_property
    def is_ambiguous(self) -> Column:
        is_marked = self.contains_mark(".") | self.contains_mark(",")
        if not is_marked.any():
            return np.asarray(is_marked)
        return np.asarray(is_marked & match_regex(self.texts, _AMBIGUOUS) & ~self.grouped["."] & ~self.grouped[","])

    def implies_mark(self, mark: str) -> Column:
        """Return the mask of the numbers whose decimal mark can only be `mark`."""
        if not self.contains_mark(mark).any():
            return self.grouped[mark]
        return np.asarray(self.grouped[mark] | (self.contains_mark(mark) & ~self.is_ambiguous))

    def read_values(
        self, log: ReadLog, declared_mark: str | None, separator: str | None, file_marks: set[str]
    ) -> Column:
        """Return the column's values.

        `declared_mark` is `data.decimal`. `file_marks` holds the decimal marks that any column implies, except the
        declared or default one.
        """
        default = declared_mark or ("." if separator == "," else None)
        mark = self._override_mark(default) if default else self._infer_mark(separator, file_marks)
        other_mark = "," if mark == "." else "."
        numbers = _parse_floats(self.texts, self.contains_mark(",").any())
        if mark is None:
            has_wrong_mark = np.zeros_like(self.is_ambiguous)
            is_undecided = self.is_ambiguous
        else:
            has_wrong_mark = self.implies_mark(other_mark)
            is_undecided = self.contains_mark(other_mark) & ~has_wrong_mark
            is_declared = mark == declared_mark and (other_mark not in file_marks or self._has_thousands(mark))
            if is_declared or self.grouped[mark].any():
                numbers = np.where(is_undecided, np.rint(numbers * 1000), numbers)
                is_undecided = np.zeros_like(is_undecided)
        name = quote_name(self.codebook.variable)
        number_cells = self.cells
        if has_wrong_mark.any() or is_undecided.any() or np.isinf(numbers).any():
            number_cells = self.cells.take(np.flatnonzero(self.is_number))
        problem = f"{name} is read with a decimal {DECIMAL_MARKS[mark or '.']}, but holds"
        setting = f'`decimal: "{other_mark}"` under `data`'
        remedy = f"Use one decimal mark throughout. If that is the {DECIMAL_MARKS[other_mark]}, write {setting}."
        log.report_cells(number_cells, has_wrong_mark, problem, remedy)
        problem = f"{name} has numbers whose mark could be a decimal mark or a thousands separator"
        remedy = 'Name the decimal mark under `data`: `decimal: "."` or `decimal: ","`.'
        if declared_mark:
            remedy = "The file uses both decimal marks. Give the variable a `range` that leaves one reading."
        log.report_cells(number_cells, is_undecided, problem, remedy)
        log.report_cells(number_cells, np.isinf(numbers), f"{name} has numbers too large to hold", "Correct them.")
        if get_max_length(self.texts) >= MIN_INEXACT_LENGTH:
            numbers = merge_near_ties(log, numbers)
        values = self.values.copy()
        values[self.is_number] = self._apply_codes(
            log, np.where(has_wrong_mark | is_undecided | np.isinf(numbers), INVALID, numbers)
        )
        return values

    def _override_mark(self, default: str) -> str:
        """Return `default`, unless this column plainly uses the other mark, as REDCap's calculated fields do."""
        other_mark = "," if default == "." else "."
        if not self.contains_mark(other_mark).any() or self.contains_mark(default).any() or self.grouped[default].any():
            return default
        count = self.implies_mark(other_mark).sum()
        # A few commas among whole numbers may be lists, such as segments "1,2".
        is_plain = count >= max(2, len(self.texts) / 3) if other_mark == "," else count > 0
        return other_mark if is_plain or (not count and self._are_thousands_out_of_range()) else default

    def _has_thousands(self, mark: str) -> bool:
        """Return whether the column implies `mark`, or its `range` rules out reading 1,234 as 1.234."""
        if not self.is_ambiguous.any() or self.implies_mark(mark).any():
            return True
        low, high = self.codebook.variable.range or (-np.inf, np.inf)
        numbers = _parse_floats(filter_texts(self.texts, self.is_ambiguous), True)
        return self.codebook.variable.type == "count" or not np.any((low <= numbers) & (numbers <= high))

    def _infer_mark(self, separator: str | None, file_marks: set[str]) -> str | None:
        """Return the decimal mark implied by this column, or else by `file_marks` or `separator`, or None."""
        counts = {mark: int(self.implies_mark(mark).sum()) for mark in DECIMAL_MARKS}
        if any(counts.values()):
            return max(counts, key=counts.__getitem__)
        if len(file_marks) == 1:
            return min(file_marks)
        if not (separator or file_marks):
            return "."
        used_marks = [mark for mark in DECIMAL_MARKS if self.contains_mark(mark).any()]
        is_decimal_comma = used_marks == [","] and separator == ";" and not file_marks
        if is_decimal_comma:  # beside 95, 1,200 may well be 1200
            is_decimal_comma = not match_regex(self.texts, r"^-?[0-9]{2,}$").any()
        return (
            used_marks[0] if len(used_marks) == 1 and (is_decimal_comma or self._are_thousands_out_of_range()) else None
        )

    def _are_thousands_out_of_range(self) -> bool:
        low, high = self.codebook.variable.range or (-np.inf, np.inf)
        thousands = _parse_floats(filter_texts(self.texts, self.is_ambiguous), True) * 1000
        return not np.any((low <= thousands) & (thousands <= high))

    def _apply_codes(self, log: ReadLog, numbers: Column) -> Column:
        """Replace the `numbers` that are declared codes, such as 999, in place and return them."""
        code_indices = np.flatnonzero(np.isin(numbers, list(self.codebook.by_number)))
        unique_numbers, codes = np.unique(numbers[code_indices], return_inverse=True)
        cells = self.cells.take(np.flatnonzero(self.is_number)[code_indices])
        numbers[code_indices], _ = apply_codes(
            log, self.codebook, cells, [self.codebook.by_number[number] for number in unique_numbers], codes
        )
        return numbers


def _parse_floats(texts: TextArray, has_commas: bool | np.bool_) -> Column:
    return to_numpy((pc.replace_substring(texts, ",", ".") if has_commas else texts).cast(pa.float64()))
