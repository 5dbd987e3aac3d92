"""Random numbers that only the holder of a secret can predict, and that no library's release can change."""

from __future__ import annotations

import hmac
import json
from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


class KeyedRandom:
    """HMAC-SHA-256 of a counter. docs/allocation.md specifies it, so that a list can be audited without this code."""

    def __init__(self, key: bytes) -> None:
        self.key = key
        self.count = 0

    def derive_stream(self, *purpose: str | int) -> KeyedRandom:
        """Return an independent stream for `purpose`, which does not depend on earlier draws."""
        return KeyedRandom(hmac.digest(self.key, json.dumps(purpose, separators=(",", ":")).encode(), "sha256"))

    def draw_integer(self, limit: int) -> int:
        """Return an integer in [0, `limit`). The remainder of 256 bits is uniform to within `limit` / 2^256."""
        self.count += 1
        return int.from_bytes(hmac.digest(self.key, str(self.count).encode(), "sha256")) % limit

    def choose_item(self, items: Sequence[Item]) -> Item:
        return items[self.draw_integer(len(items))]

    def shuffle_items(self, items: Iterable[Item]) -> list[Item]:
        order = list(items)
        for last in range(len(order) - 1, 0, -1):
            other = self.draw_integer(last + 1)
            order[last], order[other] = order[other], order[last]
        return order
