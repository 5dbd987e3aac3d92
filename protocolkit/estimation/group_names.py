"""The name of a group in labels and sentences. It needs no numerical library."""

from __future__ import annotations

from protocolkit.plan.levels import parse_finite_number
from protocolkit.plan.model import Variable

_BARE_LEVELS = ("yes", "no", "positive", "negative", "present", "absent", "true", "false")


def format_group_name(by: Variable, level: str) -> str:
    """Return `level`, after the label of `by` where it names nothing alone: "diabetes positive", "stage 2"."""
    is_bare = by.type != "nominal" or parse_finite_number(level) is not None or level.lower() in _BARE_LEVELS
    return f"{by.label} {level}" if is_bare else level
