"""Find the ids, or the labels in the first column, whose format differs from the others."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from protocolkit.data.arrow_arrays import filter_texts, match_regex, take_texts
from protocolkit.data.cells import Cells
from protocolkit.data.table import Column

# A word alone never removes a row: it only decides between reading the row and asking the user.
_SUMMARY_WORDS = (
    "(grand |sub)?(totals?|sum|mean|average|avg|median|sd|std|stdev|min|max|minimum|maximum|count|overall|summe|gesamt"
    "|mittelwert|moyenne|somme|totale|totaal|media|promedio)"
)
SUMMARY_LABEL = rf"(?i)^{_SUMMARY_WORDS}\W*(\(.*\)\W*)?$"
WITH_SUMMARY_WORD = rf"(?i)(^| ){_SUMMARY_WORDS}($|[ :(])"
_NO_DIGIT = "^[^0-9]*$"
_MAY_BE_ATYPICAL = "[^0-9]$|[ =:]"  # any other label is typical, even "#12"
_SAMPLE_SIZE = 1000
_PROSE = r"[ :=]|^[*†#]"


@dataclass(frozen=True)
class RowLabels:
    """Row masks. Without a column of labels, all are false."""

    is_numbered: bool  # whether the usual label holds a digit
    is_summary_word: Column
    is_text_label: Column  # without a digit where the usual label has one, or prose with a summary word
    is_prose: Column  # with a space or a sign that the usual label lacks
    is_empty: Column  # where the usual label is not

    @classmethod
    def from_cells(cls, labels: Cells | None, row_count: int) -> RowLabels:
        if labels is None or 2 * labels.is_filled.sum() < row_count:
            return cls(False, *np.zeros((4, row_count), dtype=bool))
        texts = filter_texts(labels.texts, labels.is_filled)
        sample = take_texts(texts, np.linspace(0, len(texts) - 1, min(len(texts), _SAMPLE_SIZE)).round())
        sample = filter_texts(sample, ~match_regex(sample, SUMMARY_LABEL))
        is_numbered = bool(np.sum(~match_regex(sample, _NO_DIGIT)) >= max(2, len(sample) / 2))
        is_plain = bool(np.sum(~match_regex(sample, _PROSE)) >= max(1, len(sample) / 2))
        patterns = [SUMMARY_LABEL, *([_NO_DIGIT] if is_numbered else []), *([_PROSE] if is_plain else [])]
        is_examined = match_regex(labels.texts, _MAY_BE_ATYPICAL).copy()
        is_examined[is_examined] = match_regex(filter_texts(labels.texts, is_examined), "|".join(patterns))
        examined = filter_texts(labels.texts, is_examined)

        def match_labels(pattern: str) -> Column:
            mask = np.zeros(row_count, dtype=bool)
            if len(examined):
                mask[is_examined] = match_regex(examined, pattern)
            return mask

        is_prose = match_labels(_PROSE) & is_plain
        is_wordy = (match_labels(_NO_DIGIT) & is_numbered) | (is_prose & match_labels(WITH_SUMMARY_WORD))
        return cls(is_numbered, match_labels(SUMMARY_LABEL), is_wordy, is_prose, ~labels.is_filled)

    @property
    def is_atypical(self) -> Column:
        return np.asarray(self.is_summary_word | self.is_text_label | self.is_prose | self.is_empty)
