"""Which columns of a REDCap export belong to the form of a checkbox."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

_CHECKBOX = re.compile(r"[a-z][a-z0-9_]*___\w+")
_STATUS_SUFFIX = "_complete"


@dataclass(frozen=True)
class Form:
    """Header keys."""

    status: str | None  # None if the export lacks it
    checkboxes: tuple[str, ...]
    fields: tuple[str, ...]  # the others that certainly belong to it

    @property
    def columns(self) -> tuple[str, ...]:
        return (*filter(None, [self.status]), *self.checkboxes, *self.fields)


def find_form(keys: Sequence[str], key: str) -> Form | None:
    """Return the form of the checkbox column `key`, or None. In `keys`, each form ends with its status column."""
    if not _CHECKBOX.fullmatch(key) or key not in keys:
        return None
    index = keys.index(key)
    ends = [position for position, other in enumerate(keys) if other.endswith(_STATUS_SUFFIX)]
    end = next((position for position in ends if position > index), None)
    if end is None:
        prefix = key.rpartition("___")[0] + "___"
        return Form(None, tuple(other for other in keys if other.startswith(prefix)), ())
    # Without an earlier status column, the fields in front of the first checkbox may be of another form.
    first_checkbox = next(position for position, other in enumerate(keys) if _CHECKBOX.fullmatch(other))
    start = max((position + 1 for position in ends if position < index), default=first_checkbox)
    members = [other for other in keys[start:end] if other and not other.startswith("redcap_")]
    checkboxes = tuple(filter(_CHECKBOX.fullmatch, members))
    return Form(keys[end], checkboxes, tuple(other for other in members if other not in checkboxes))
