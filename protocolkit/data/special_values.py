"""Look up the cells that are declared as missing, indeterminate or recoded."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from protocolkit.data.arrow_arrays import TextArray, build_text_array, filter_texts, map_texts, match_regex, to_numpy
from protocolkit.data.cells import Cells
from protocolkit.data.read_log import ReadLog, quote_name
from protocolkit.data.redcap_names import get_choice_code
from protocolkit.data.table import INDETERMINATE, Column
from protocolkit.plan.levels import find_level_index, fold_text, parse_finite_number, parse_iso_date
from protocolkit.plan.model import Level, Variable

INVALID = -np.inf  # a cell that has been reported; no Table holds one


def parse_code_number(text: str) -> float | None:
    """Return `text` as a number, or None. A comma may be a decimal mark, but 1,000 is never read as 1."""
    normalized = text.replace("−", "-")
    return parse_finite_number(normalized if normalized[-4:-3] == "," else normalized.replace(",", "."))


@dataclass(frozen=True)
class Code:
    value: float
    adjustment: str = ""


@dataclass(frozen=True)
class Codebook:
    """The declared meanings of the texts in one column."""

    variable: Variable
    missing_everywhere: tuple[str, ...]

    @cached_property
    def _declared_codes(self) -> dict[str, Code]:
        """The codes before any `recode`. Later entries take precedence, so a declared level is never missing."""
        variable = self.variable
        missing = Code(np.nan, f"values of {variable.name} read as missing by their code")
        return {
            **dict.fromkeys(("", "na"), Code(np.nan)),
            **dict.fromkeys(map(fold_text, (*self.missing_everywhere, *variable.missing)), missing),
            **dict.fromkeys(map(fold_text, variable.indeterminate), Code(INDETERMINATE)),
            **{fold_text(text): Code(index) for index, level in enumerate(variable.levels) for text in level.spellings},
        }

    @cached_property
    def by_text(self) -> dict[str, Code]:
        counted_as = f"values of {self.variable.name} recoded"
        recoded = {
            fold_text(text): Code(self._parse_recode_target(target), counted_as)
            for text, target in self.variable.recode.items()
        }
        return {**self._build_redcap_codes(), **self._declared_codes, **recoded}

    def _build_redcap_codes(self) -> dict[str, Code]:
        variable = self.variable
        choices = [*enumerate(variable.levels), *((INDETERMINATE, Level(text)) for text in variable.indeterminate)]
        uses = Counter(fold_text(get_choice_code(level)) for _, level in choices)
        return {code: Code(value) for value, level in choices if uses[code := fold_text(get_choice_code(level))] == 1}

    @cached_property
    def by_number(self) -> dict[float, Code]:
        """The codes by numeric value, so that 999.0 matches 999. A number with two meanings is omitted."""
        meanings: dict[float, set[Code]] = {}
        for text, code in self.by_text.items():
            if (number := parse_code_number(text)) is not None:
                meanings.setdefault(number, set()).add(code)
        return {number: codes.pop() for number, codes in meanings.items() if len(codes) == 1}

    def _parse_recode_target(self, text: str) -> float:
        if code := self._declared_codes.get(fold_text(text)):
            return code.value
        variable = self.variable
        parse = parse_iso_date if variable.type == "date" else parse_finite_number
        value = find_level_index(variable, text) if variable.levels else parse(text)
        return INVALID if value is None else value

    def find(self, text: str) -> Code | None:
        # An apostrophe is what keeps a level such as ++ from being a formula in a CSV file.
        if code := self.by_text.get(fold_text(text)) or self.by_text.get(fold_text(re.sub(r"^'(?=[=+@-])", "", text))):
            return code
        return None if (number := parse_code_number(text)) is None else self.by_number.get(number)

    def find_codes(self, unique_texts: TextArray, codes: Column) -> tuple[list[Code | None], Column]:
        """Apply `find` to `unique_texts`. Return the results, and each row's index into them.

        Arrow first filters out the texts that cannot be codes, since a wrong column may have a million unique texts.
        """
        is_known = to_numpy(pc.is_in(pc.ascii_lower(unique_texts), value_set=build_text_array(list(self.by_text))))
        is_candidate = is_known | match_regex(unique_texts, r"[^ -~]|^['+]|^[-0-9.,]+([eE][-+]?[0-9]+)?$")
        is_plain = match_regex(unique_texts, r"^-?[0-9]+(\.[0-9]+)?$") & ~is_known
        is_candidate[is_plain] = np.isin(
            to_numpy(filter_texts(unique_texts, is_plain).cast(pa.float64())), list(self.by_number)
        )
        entries, positions = map_texts(unique_texts, is_candidate, self.find, None)
        return entries, positions[codes]


def apply_codes(
    log: ReadLog, codebook: Codebook, cells: Cells, entries: list[Code | None], indices: Column
) -> tuple[Column, Column]:
    """Return the value of each cell, and the mask of the cells that are not codes. `indices` points into `entries`."""
    sizes = np.bincount(indices, minlength=len(entries))
    for code, size in zip(entries, sizes, strict=True):
        if code and code.adjustment:
            log.count_adjustment(code.adjustment, size)
    values = np.array([code.value if code else np.nan for code in entries], dtype=float)[indices]
    problem = f"{quote_name(codebook.variable)} has a `recode` to a value that it cannot hold"
    log.report_cells(cells, values == INVALID, problem, "Correct the `recode` in the protocol.")
    return values, np.array([code is None for code in entries], dtype=bool)[indices]
