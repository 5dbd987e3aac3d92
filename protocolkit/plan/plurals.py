"""The plural of a unit that the protocol names."""

from __future__ import annotations

import re

_IRREGULAR = {"vertebra": "vertebrae", "tooth": "teeth", "foot": "feet", "child": "children", "woman": "women"}


def pluralize_noun(noun: str) -> str:
    if noun in _IRREGULAR:
        return _IRREGULAR[noun]
    if noun.endswith("sis"):
        return f"{noun[:-2]}es"
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"
