"""Operations on Arrow arrays of text.

The conversions use buffers because `pa.array` and `Array.to_numpy` import pandas. That takes 0.26 s of CPU time, and
the million-row target in docs/performance.md has a margin of 0.35 s.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from os.path import commonprefix
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from protocolkit.data.table import Column

TextArray: TypeAlias = Any  # an Arrow array of large strings, without nulls; Arrow has no type annotations
ValueT = TypeVar("ValueT")
PADDING = " \t\r\n\x0b\x0c\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u2060\u3000\ufeff"
_LEADING_BYTES = np.array([2**64 - 256 ** (8 - count) for count in range(9)], dtype=np.uint64)  # masks


def build_text_array(strings: Sequence[str]) -> TextArray:
    encoded = [string.encode(errors="replace") for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return pa.LargeStringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def to_numpy(array: Any) -> Column:
    """Return a read-only view of `array`, which holds numbers or booleans and no nulls."""
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(bool)
    return np.from_dlpack(array)


def get_text_bytes(texts: TextArray) -> tuple[Column, Column]:
    """Return the concatenated UTF-8 of `texts`, and the `len(texts) + 1` offsets of their boundaries."""
    _, offsets, content = texts.buffers()
    edges = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return np.frombuffer(content or b"", np.uint8)[edges[0] : edges[-1]], edges - edges[0] if edges[0] else edges


def take_texts(texts: TextArray, positions: Column) -> TextArray:
    buffer = pa.py_buffer(np.ascontiguousarray(positions, dtype=np.int64))
    return texts.take(pa.Array.from_buffers(pa.int64(), len(positions), [None, buffer]))


def filter_texts(texts: TextArray, mask: Column) -> TextArray:
    return texts if mask.all() else take_texts(texts, np.flatnonzero(mask))


def factorize_texts(texts: TextArray) -> tuple[TextArray, Column]:
    """Return the unique values of `texts`, and the index of each row among them."""
    encoded = texts.dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices)


def map_texts(
    texts: TextArray, mask: Column, function: Callable[[str], ValueT], default: ValueT
) -> tuple[list[ValueT], Column]:
    """Apply `function` to the texts in `mask`. Return `[default, *results]` and each text's index into that list."""
    return [default, *map(function, filter_texts(texts, mask).to_pylist())], np.cumsum(mask) * mask


def match_regex(texts: TextArray, pattern: str) -> Column:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def contains_character(texts: TextArray, character: str) -> Column:
    return to_numpy(pc.match_substring(texts, character))


def equals_text(texts: TextArray, text: str) -> Column:
    return to_numpy(pc.equal(texts, build_text_array([text])[0]))


def is_filled(texts: TextArray) -> Column:
    return np.asarray(to_numpy(pc.binary_length(texts)) > 0)


def get_max_length(texts: TextArray) -> int:
    """Return the length in bytes of the longest of `texts`, or 0 if there is none."""
    return int(to_numpy(pc.binary_length(texts)).max(initial=0))


def trim_texts(texts: TextArray) -> TextArray:
    """Strip whitespace and zero-width characters from both ends of `texts`."""
    return pc.utf8_trim(texts, PADDING)


def rank_texts(texts: TextArray) -> Column:
    """Return the dense rank of each of `texts` in byte order, from 0.

    Sort by integer keys first: for a million ids this takes 0.19 s of CPU time, and `pc.rank` alone 0.52 s.
    """
    order = np.argsort(_compute_sort_keys(texts))
    ordered = take_texts(texts, order)
    dense_ranks = np.zeros(len(texts), dtype=np.int64)
    if to_numpy(pc.less_equal(ordered[:-1], ordered[1:])).all():
        dense_ranks[order[1:]] = np.cumsum(to_numpy(pc.not_equal(ordered[:-1], ordered[1:])))
    else:
        dense_ranks[order] = to_numpy(pc.rank(ordered, tiebreaker="dense")) - 1
    return dense_ranks


def _compute_sort_keys(texts: TextArray) -> Column:
    """Return, as an integer, the eight bytes of each text that follow the common prefix of the non-empty `texts`."""
    extremes = pc.min_max(filter_texts(texts, is_filled(texts))).as_py().values()
    prefix_length = len(commonprefix([(text or "").encode() for text in extremes]))  # noqa: RUF071 (these are no paths)
    content, offsets = get_text_bytes(texts)
    padded = np.pad(content, (0, prefix_length + 8))
    windows = np.ndarray(len(content) + 1, ">u8", padded, offset=prefix_length, strides=(1,))
    return np.asarray(windows[offsets[:-1]] & _LEADING_BYTES[np.clip(np.diff(offsets) - prefix_length, 0, 8)])
