"""One set of variables for every invented study, so that a check need only name its analysis."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

import protocolkit
from protocolkit.plan.model import Plan

_PROTOCOL = """
protocolkit: 1
title: An invented study
design: {{type: {design}, unit: {unit}, {more_design}}}
{more}
variables:
  id: {{type: id}}
{variables}
analyses:
  it: {{{analysis}}}
"""
_TYPES = {
    "type: nominal, levels: [A, B, C]": "arm",
    "type: nominal, levels: [north, south, west]": "site",
    "type: binary": "disease hit call1 call2 call3 call4 call5 call6 call7 call8",
    "type: continuous": "x y se time read1 read2 read3 read4 read5 read6 read7 read8",
    "type: count": "count tp fp fn tn events1 events2 n1 n2",
    "type: ordinal, levels: [1, 2, 3, 4, 5]": "score1 score2 score3",
}
REFERENCE = "reference_standard: {variable: disease}"
PARTLY_VERIFIED = "reference_standard: {variable: disease, verification: partial, verified_by: [call1]}"


def build_study_plan(
    analysis: str, clustered: bool = False, more: str = "", design: str = "cohort", more_design: str = ""
) -> Plan:
    """Return the Plan of a protocol whose one analysis, `it`, is `analysis`. `more` holds further top-level keys."""
    used_names = set(re.findall(r"\w+", f"{analysis} {more}"))
    variables = "\n".join(
        f"  {name}: {{{kind}}}" for kind, names in _TYPES.items() for name in names.split() if name in used_names
    )
    unit = "lesion" if clustered else "participant"
    text = _PROTOCOL.format(
        design=design, unit=unit, more_design=more_design, more=more, variables=variables, analysis=analysis
    )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "study.yaml")
        path.write_text(text, encoding="utf-8")
        return protocolkit.load(path).plan
