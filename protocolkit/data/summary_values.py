"""Test whether the numbers of one row are statistics of other rows."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from protocolkit.data.arrow_arrays import TextArray, filter_texts, match_regex, to_numpy
from protocolkit.data.table import Column

_LEADING_NUMBER = re.compile(r"(-?[0-9]+)(?:[.,]([0-9]+))?(?: ?[%±(].*)?")  # also of "62.5 ± 8" and "12 (40%)"
_MAX_DECIMALS = 10


@dataclass(frozen=True)
class DecimalNumber:
    value: float
    decimals: int

    @classmethod
    def parse(cls, text: str) -> DecimalNumber | None:
        if not (match := _LEADING_NUMBER.fullmatch(text)):
            return None
        decimals = len((match[2] or "").rstrip("0"))
        return cls(float(f"{match[1]}.{match[2] or 0}"), min(decimals, _MAX_DECIMALS))

    def is_rounded_from(self, exact: float) -> bool:
        return abs(self.value - exact) <= 0.5 * 10.0**-self.decimals + 1e-12 * abs(exact)


def parse_numbers(texts: TextArray) -> Column:
    """Return `texts` as numbers under either decimal mark, with NaN for any other text."""
    is_number = match_regex(texts, r"^-?[0-9]{1,15}([.,][0-9]+)?$")
    numbers = np.full(len(texts), np.nan)
    numbers[is_number] = to_numpy(pc.replace_substring(filter_texts(texts, is_number), ",", ".").cast(pa.float64()))
    return numbers


class ColumnStatistics:
    """The statistics that a spreadsheet user puts below a column."""

    def __init__(self, numbers: Column) -> None:
        self.numbers = numbers[~np.isnan(numbers)]

    @cached_property
    def _averages(self) -> list[float]:
        numbers = self.numbers
        return [numbers.mean(), numbers.std(ddof=1), numbers.std(), float(np.median(numbers))]

    def includes(self, number: DecimalNumber) -> bool:
        """Return whether `number` is the sum, count, minimum, maximum, mean, SD or median."""
        numbers = self.numbers
        if len(numbers) < 2:
            return False
        exact = (len(numbers), numbers.min(), numbers.max())
        return number.value in exact or any(map(number.is_rounded_from, (numbers.sum(), *self._averages)))

    def is_proof_of(self, number: DecimalNumber) -> bool:
        """Return whether `number` is a statistic that a record would hardly equal by chance."""
        if len(self.numbers) < 2:
            return False
        if self.is_exceeded_by(number) and number.is_rounded_from(self.numbers.sum()):
            return True
        return self.has_fewer_decimals_than(number) and any(map(number.is_rounded_from, self._averages))

    def has_exact_mean(self, number: DecimalNumber) -> bool:
        """Return whether `number` is the unrounded mean of values that are varied enough for that to be rare."""
        is_varied = len(self.numbers) >= 5 and np.ptp(self.numbers) >= 10
        return bool(is_varied and abs(self._averages[0] - number.value) <= 1e-12 * abs(number.value))

    def is_exceeded_by(self, number: DecimalNumber) -> bool:
        return bool(np.all(self.numbers < number.value))

    def has_fewer_decimals_than(self, number: DecimalNumber) -> bool:
        return number.decimals > 0 and bool(np.all(self.numbers.round(number.decimals - 1) == self.numbers))
