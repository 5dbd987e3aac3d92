"""Apply the value labels and user-missing values of an SPSS, Stata or SAS file."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from protocolkit.data.arrow_arrays import build_text_array, factorize_texts, take_texts
from protocolkit.data.cells import Cells
from protocolkit.data.read_log import ReadLog, quote_name
from protocolkit.data.readers.values import BOOLEAN_LABELS
from protocolkit.data.special_values import Codebook, parse_code_number
from protocolkit.data.table import Column
from protocolkit.plan.levels import fold_text, parse_finite_number
from protocolkit.plan.model import NUMERIC

_UNKNOWN = re.compile(
    r"(\W*\d+\W+)?(unknown|missing( data| value)?|n\W?a\W?|refused|declined|no (answer|data|response|information)"
    r"|(do not|don.?t) know|not (known|done|available|applicable|recorded|reported|stated|answered|measured|assessed)"
    r"|unbekannt|fehlend|keine angabe|inconnue?|manquante?|desconocido|sconosciuto|onbekend)"
)
_MENTIONS_UNKNOWN = re.compile(rf"(?<!\w)({_UNKNOWN.pattern})(?!\w)")
# 10,5 or 1,200.5 or <0.1 or 12 minutes
_MEASUREMENT = re.compile(r"([<>≤≥~=\s]*)(-?(?:[0-9]{1,3}(?:[ .,'][0-9]{3})+|[0-9]*)[.,]?[0-9]*(?<=[0-9]))\s*[^\d\s]*")
_SENTINEL = re.compile(r"-?(9+[5-9]|8{2,}|7{2,}|6{3,})(\.9+)?|-[1-9]")
_SINGLE_DIGIT_SENTINELS = (8, 9)
_EXTENDED_MISSING = re.compile(r"\.[a-zA-Z_]")


def apply_labels(log: ReadLog, codebook: Codebook, cells: Cells) -> Cells:
    """Return `cells` with each code replaced by its label where that decides, and emptied where it is missing."""
    if not cells.labels and not cells.user_missing:
        return cells
    variable = codebook.variable
    texts, codes = factorize_texts(cells.texts)
    unique_texts: list[str] = texts.to_pylist()
    sizes = dict(zip(unique_texts, np.bincount(codes).tolist(), strict=True))
    labels = {text: cells.labels[text] for text in unique_texts if cells.labels.get(text)}
    if cells.labels == BOOLEAN_LABELS and variable.type in NUMERIC:
        # Only a whole column of TRUE and FALSE without a unit is an indicator; among numbers, TRUE is a mistake.
        is_indicator = not variable.unit and set(unique_texts) <= {"", *BOOLEAN_LABELS}
        return _replace_texts(cells, unique_texts, codes, labels) if is_indicator else cells
    declared_labels = {text: label for text, label in labels.items() if codebook.find(label)}
    valid_labels = {text: label for text, label in labels.items() if text not in cells.user_missing}
    is_contradicted = _is_contradicted(codebook, valid_labels, declared_labels)
    replacements = dict(labels if is_contradicted else declared_labels)
    for text in cells.user_missing.intersection(unique_texts).difference(declared_labels):
        replacements[text] = _get_declared_meaning(log, codebook, text)
        if not replacements[text]:
            correction = "missing_date" if variable.type == "date" else None
            description = f"values of {variable.name} read as missing because the file marks them so"
            log.count_adjustment(description, sizes[text], correction)
    for text, label in valid_labels.items():
        is_undeclared = is_contradicted or variable.type == "binary" or not codebook.find(text)
        if text not in declared_labels and is_undeclared and _UNKNOWN.fullmatch(fold_text(label)):
            replacements[text] = ""
            description = f"values of {variable.name} read as missing because of their label in the file"
            log.count_adjustment(description, sizes[text], "value_label")
    if is_contradicted:
        size = sum(sizes[text] for text in labels)
        is_correction = variable.type in NUMERIC and None in map(parse_finite_number, valid_labels.values())
        description = f"values of {variable.name} read by the file's labels, which contradict its codes"
        log.count_adjustment(description, size, "value_label" if is_correction else None)
    elif variable.type in NUMERIC:
        _report_sentinels(log, codebook, cells, unique_texts, codes, replacements)
    return _replace_texts(cells, unique_texts, codes, replacements)


def _is_contradicted(codebook: Codebook, labels: dict[str, str], declared_labels: dict[str, str]) -> bool:
    """Return whether a label shows that the codes are not the values, so that no code can be trusted."""
    if codebook.variable.type in NUMERIC:  # Stata's `encode` numbers the texts 1, 2, 3, and keeps each as the label
        return any(_is_other_measurement(text, label) for text, label in labels.items() if text not in declared_labels)
    pairs = [
        (codebook.find(text), codebook.find(label))
        for text, label in declared_labels.items()
        if codebook.variable.levels
    ]
    return any(code and label and np.isfinite(code.value) and code.value != label.value for code, label in pairs)


def _is_other_measurement(text: str, label: str) -> bool:
    """Return whether `label` is a measurement that the code `text` cannot be. The code 90 can be ">89"."""
    if not (match := _MEASUREMENT.fullmatch(label)):
        return False
    code = parse_finite_number(text)
    number = parse_code_number(match[2])
    if code is None or number is None:
        return True
    return code != number + 1 if match[1].strip() == ">" and code != number else code != number


def _get_declared_meaning(log: ReadLog, codebook: Codebook, text: str) -> str:
    """Return the spelling under which the protocol declares the user-missing value `text`, or "" if it does not."""
    if codebook.find(text):
        return text
    if _EXTENDED_MISSING.fullmatch(text) and (code := codebook.find(text[1:])):
        if fold_text(text[1:]) in map(fold_text, codebook.variable.recode) or not np.isfinite(code.value):
            return text[1:]
        log.corrections.add("extended_missing")
    return ""


def _report_sentinels(
    log: ReadLog, codebook: Codebook, cells: Cells, unique_texts: list[str], codes: Column, replacements: dict[str, str]
) -> None:
    """Report a labelled number that looks like a code for a missing value, such as 999, -1, or 9 after 1 to 5."""
    numbers = {
        text: number
        for text in unique_texts
        if text not in replacements and (number := parse_finite_number(text)) is not None
    }
    labelled = {text for text in numbers if cells.labels.get(text) and not codebook.find(text)}
    others = [number for text, number in numbers.items() if not (text in labelled and _SENTINEL.fullmatch(text))]
    measured = [number for text, number in numbers.items() if text not in labelled] or others
    if not labelled or not measured:
        return
    low = min(measured)
    high = max(measured)
    margin = max(high - low, 5)
    is_scale = any(not _SENTINEL.fullmatch(text) and parse_finite_number(text) != 0 for text in cells.labels)

    def is_sentinel(text: str) -> bool:
        number = numbers[text]
        if text in re.findall(r"-?[0-9.]*[0-9]", cells.labels[text]):  # as in "90 or older"
            return False
        if _MENTIONS_UNKNOWN.search(fold_text(cells.labels[text])):
            return True
        if number == 0:  # as far from the measurements as their range is wide
            return not is_scale and len(measured) >= 3 and low > high - low
        if number in _SINGLE_DIGIT_SENTINELS and max((other for other in others if other < 8), default=8) <= 5:
            return max(numbers.values()) <= 9 and not {"7", "10"} & cells.labels.keys()
        if number > 0 and not is_scale and _SENTINEL.fullmatch(text):
            return True
        is_outside = not min(others, default=low) - 1 < number < max(others, default=high) + 2
        is_far = len(measured) >= 3 and not low - 3 * margin <= number <= high + 3 * margin
        return is_far or (is_outside and bool(_SENTINEL.fullmatch(text)))

    sentinel_indices = [index for index, text in enumerate(unique_texts) if text in labelled and is_sentinel(text)]
    if not sentinel_indices:
        return
    described = replace(
        cells,
        texts=take_texts(build_text_array([f"{text} = {cells.labels.get(text)}" for text in unique_texts]), codes),
    )
    problem = f"{quote_name(codebook.variable)} has a number whose label suggests a code and not a measurement"
    remedy = "Declare it under `missing` or `indeterminate`. If it is a measurement, confirm it: `recode: {999: 999}`."
    log.report_cells(described, np.isin(codes, sentinel_indices), problem, remedy)


def _replace_texts(cells: Cells, unique_texts: list[str], codes: Column, replacements: dict[str, str]) -> Cells:
    """Apply `replacements` to `cells`. A label with a comma counts as text, so `data.decimal` applies to it."""
    is_text = np.array(["," in replacements.get(text, "") for text in unique_texts], dtype=bool)[codes]
    texts = take_texts(build_text_array([replacements.get(text, text) for text in unique_texts]), codes)
    return replace(cells, texts=texts, is_typed=cells.is_typed & ~is_text)
