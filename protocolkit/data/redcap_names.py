"""Convert the protocol's names and codes to ones that REDCap accepts, so that its export can be read back."""

from __future__ import annotations

import re
import unicodedata

from protocolkit.plan.model import Level

_MAX_NAME_LENGTH = 100
_MAX_FORM_NAME_LENGTH = 64
_RESERVED_FIELD_NAMES = frozenset(
    "case class focus action new return switch submit continue enum catch throw document super elements instance "  # noqa: SIM905
    "event_id hidden_edit_flag".split()
)


def build_redcap_name(text: str) -> str:
    """Return `text` in snake case: `Diamètre (mm)` is `diametre_mm`. Other symbols become hexadecimal code points."""
    letters = [char for char in unicodedata.normalize("NFKD", text.strip().lower()) if not unicodedata.combining(char)]
    words = re.sub(r"[\s_.,:;/()\[\]'’\"?–—-]+", "_", re.sub("^-", "minus_", "".join(letters)))
    name = re.sub(r"[^a-z0-9_]", lambda match: f"x{ord(match[0]):x}", words).strip("_")
    return (name if name[:1].isalpha() else f"v_{name}")[:_MAX_NAME_LENGTH].rstrip("_")


def build_field_name(header: str) -> str:
    """Return the REDCap name of `header`, with a suffix if REDCap reserves it, as it does a form's `_complete`."""
    name = build_redcap_name(header)
    is_reserved = name in _RESERVED_FIELD_NAMES or name.endswith("_complete")
    return f"{name[: _MAX_NAME_LENGTH - 6]}_field" if is_reserved else name


def build_form_name(text: str) -> str:
    return build_redcap_name(text)[:_MAX_FORM_NAME_LENGTH].rstrip("_")


def get_choice_code(level: Level) -> str:
    """Return an integer spelling of `level`, or else any that REDCap accepts, or else its label's REDCap name."""
    usable = [text for text in level.spellings if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.]*", text)]
    return min(usable, key=lambda text: not text.isdigit(), default=build_redcap_name(level.label))
